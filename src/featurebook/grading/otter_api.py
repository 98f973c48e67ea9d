"""Loads test files through otter's undocumented internals, which require a pinned version."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from featurebook.checks.model import Question, TestCall, TestCaseResult

PACKAGE_ALIAS = "_otter_test_files"


@dataclass(frozen=True, eq=False)
class OtterCase:
    """One test case of an otter test file."""

    name: str
    hidden: bool
    points: float
    calls: tuple[TestCall, ...]
    names: tuple[str, ...]  # The student's functions or variables that it tests.
    run: Callable[[Any], TestCaseResult]  # Takes the student's namespace. Raises on failure.


@dataclass(frozen=True)
class OtterTest:
    """One question's otter test file."""

    question: Question
    cases: list[OtterCase]


def load_test(question_id: str, source: str) -> OtterTest:
    """Load the source of an exception-style test file that `render_otter_test` wrote."""
    source = source.replace("from otter.test_files ", f"from {PACKAGE_ALIAS}.exception_test ", 1)
    test_file_class = _import_exception_test().ExceptionTestFile
    otter_cases = test_file_class.from_string(source, f"tests/{question_id}.py").test_cases
    question: Question = otter_cases[0].body.test_func.__globals__["QUESTION"]
    cases = []
    for otter_case, case in zip(otter_cases, question.cases, strict=True):
        names = tuple(dict.fromkeys(call.name.partition(".")[0] for call in case.calls))
        cases.append(
            OtterCase(
                name=otter_case.name,
                hidden=otter_case.hidden,
                points=otter_case.points,
                calls=case.calls,
                names=names or tuple(name.partition(".")[0] for name in question.names),
                run=otter_case.body.test_func,
            )
        )
    return OtterTest(question, cases)


@cache
def _import_exception_test() -> Any:
    """Import only otter's `exception_test`. `import otter` would double the start-up time."""
    spec = importlib.util.find_spec("otter")
    if not spec or not spec.origin:
        raise ModuleNotFoundError("otter-grader is not installed")
    package = sys.modules[PACKAGE_ALIAS] = ModuleType(PACKAGE_ALIAS)
    package.__path__ = [str(Path(spec.origin).with_name("test_files"))]
    return importlib.import_module(f"{PACKAGE_ALIAS}.exception_test")
