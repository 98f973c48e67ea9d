"""Represents failed statements, and finds the root cause of an undefined answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from featurebook.submissions.definitions import find_definitions

MAX_REPORTED_PER_CELL, MAX_REPORTED = 3, 40


@dataclass(frozen=True)
class FailedStatement:
    """A top-level statement that raised an exception or was stopped."""

    cell_number: int  # 1-based, among the code cells.
    cell_source: str
    line: int
    message: str
    skipped_lines: range = range(0)  # The lines that did not run to completion.
    undefined_name: str = ""  # The name that a `NameError` reports.
    error_type: str = ""  # Empty if the statement was stopped.
    lacks_resource: bool = False  # A required library, file or magic is unavailable.
    exceeded_limit: bool = False

    def __str__(self) -> str:
        lines = self.cell_source.split("\n")
        first_line = next((line.strip() for line in lines if line.strip()), "")[:60]
        return (
            f"Code cell {self.cell_number} (it starts: {first_line}), line {self.line}:\n"
            f"  {self.code}\n{self.message}"
        )

    @property
    def code(self) -> str:
        """The line that failed."""
        lines = self.cell_source.split("\n")
        return lines[min(self.line, len(lines)) - 1].strip()[:200]

    def has_skipped_definition(self, name: str) -> bool:
        """Return whether one of the skipped lines binds `name`."""
        return name in self.cell_source and any(
            definition.name == name and definition.line in self.skipped_lines
            for definition in find_definitions(self.cell_source)
        )


def find_root_cause(name: str, failures: Sequence[FailedStatement]) -> FailedStatement | None:
    """Return the failure that left `name` undefined, following `NameError`s back to the first."""
    cause = None
    for failure in reversed(failures):
        if name and failure.has_skipped_definition(name):
            cause, name = failure, failure.undefined_name
    return cause


def select_reported_failures(
    failures: Sequence[FailedStatement], first_run_failures: Sequence[FailedStatement]
) -> list[FailedStatement]:
    """Return the failures to show the student.

    Excludes a `NameError` that is caused by another failure, and a line that fails only in the
    `continue_on_error` run.
    """

    def is_first_run_failure(failure: FailedStatement) -> bool:
        return any(
            other.cell_number == failure.cell_number and failure.line in other.skipped_lines
            for other in first_run_failures
        )

    root_failures = (
        failure
        for index, failure in enumerate(failures)
        if failure.lacks_resource or is_first_run_failure(failure)
        if not find_root_cause(failure.undefined_name, failures[:index])
    )
    groups = groupby(root_failures, key=lambda failure: failure.cell_number)
    capped = (failure for _, group in groups for failure in islice(group, MAX_REPORTED_PER_CELL))
    return list(islice(capped, MAX_REPORTED))


def find_overwriting_stub(name: str, cells: Sequence[str]) -> FailedStatement | None:
    """Return the stub definition of `name` that overwrites an earlier non-stub one, if any."""
    matches = [
        (cell_number, source, definition)
        for cell_number, source in enumerate(cells, 1)
        if name in source
        for definition in find_definitions(source)
        if definition.name == name
    ]
    if all(definition.is_stub for *_, definition in matches[:-1]):
        return None
    cell_number, source, last_definition = matches[-1]
    message = (
        f"This comes after another {name} and replaces it with a blank. Keep only your answer."
    )
    return FailedStatement(cell_number, source, last_definition.line, message)
