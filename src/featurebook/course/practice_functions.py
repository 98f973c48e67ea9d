"""Loads the functions in a course's `chapters/practice/`, and draws problems from its drills."""

import inspect
import runpy
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, Protocol, TypeVar

from featurebook.course.layout import Course
from featurebook.errors import UserError

PRACTICE_DIRECTORY = "chapters/practice"
PUBLISHED_PROBLEM_COUNT = 24
MAX_DRAWS = 5000


class DrawnProblem(Protocol):
    """The members of `featurebook.release.practice.Problem` that this module uses."""

    @property
    def question(self) -> str: ...

    @property
    def is_ambiguous(self) -> bool: ...


ProblemT = TypeVar("ProblemT", bound=DrawnProblem)


def load_public_functions(path: Path) -> dict[str, Callable[..., Any]]:
    """Run `path`, and return the public functions that it defines, keyed by hyphenated name."""
    # Unlike an import, `run_path` writes no bytecode in the course and bypasses the module cache.
    return {
        key.replace("_", "-"): value
        for key, value in runpy.run_path(str(path), run_name=path.stem).items()
        if inspect.isfunction(value) and value.__module__ == path.stem and not key.startswith("_")
    }


def load_practice_function(
    directive: str, name: str, course: Course
) -> tuple[str, Callable[..., Any]]:
    """Return the title and the function of `name`. `directive` is "drill" or "explorer"."""
    path = course.root / PRACTICE_DIRECTORY / f"{directive}s.py"
    if not path.exists():
        raise UserError(f"The {directive} `{name}` needs a function in {path}. Create that file.")
    functions = load_public_functions(path)
    if name not in functions:
        raise UserError(f"{path} has no {directive} `{name}`. Use one of: {', '.join(functions)}.")
    if not (title := inspect.getdoc(functions[name])):
        raise UserError(f"The {directive} `{name}` has no title. Give its function a docstring.")
    return title.splitlines()[0].removesuffix("."), functions[name]


def draw_distinct_problems(draw: Callable[[Random], ProblemT], seed: str) -> Iterator[ProblemT]:
    """Yield distinct, unambiguous problems, in an order that depends only on `seed`."""
    rng, seen_questions = Random(seed), set()
    for _ in range(MAX_DRAWS):
        problem = draw(rng)
        if not problem.is_ambiguous and problem.question not in seen_questions:
            seen_questions.add(problem.question)
            yield problem


def draw_published_problems(name: str, draw: Callable[[Random], ProblemT]) -> list[ProblemT]:
    """Return the problems that the site publishes for the drill `name`."""
    problems = list(islice(draw_distinct_problems(draw, name), PUBLISHED_PROBLEM_COUNT))
    if len(problems) < PUBLISHED_PROBLEM_COUNT:
        raise UserError(
            f"The drill `{name}` gave {len(problems)} usable problems and needs "
            f"{PUBLISHED_PROBLEM_COUNT}. Draw from more numbers, and check that no mistake always "
            "gives the same value as another answer."
        )
    return problems
