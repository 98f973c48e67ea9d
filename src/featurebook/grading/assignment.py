"""Defines `Assignment`, the compiled assignment data that the grader reads."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Assignment:
    """A compiled assignment. It contains expected values and no solution code."""

    name: str
    title: str
    question_ids: list[str]  # In handout order.
    tests: dict[str, str]  # The source of each otter test file, by question id.
    tables: dict[str, str]  # The contents of the notebook's DATA directory, by file name.
    imports: list[str]  # The handout's imports, which are preloaded once for the whole class.
    inspects_figures: bool  # A question may inspect a figure that a cell builds.
