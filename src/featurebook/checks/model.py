"""The data in a test file, which never includes solution code, and the results of running it.

The field names of `Lesson`, `Mistake`, `Criterion`, `Writing` and `Measured` are JSON keys in
stored results.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np

from .serialization import SerializedValue

View = Callable[[Any], Any]  # Converts an answer to comparable data, in the student's process.
IgnoreOption = Literal["case", "column order", "dtype", "index", "order"]
Parameters = dict[str, Any]  # One variant's parameter values, exposed as `mine`.


@dataclass(frozen=True)
class Formula:
    """A function of `x` to pass as an argument, such as `Formula("square", "x ** 2")`."""

    name: str
    expression: str

    def to_function(self) -> Callable[[Any], Any]:
        """Return a callable that evaluates `expression` on a number or a sequence."""

        def evaluate_expression(x: Any) -> Any:
            x = np.asarray(x) if isinstance(x, list | tuple) else x
            return eval(self.expression, {"np": np, "x": x})

        evaluate_expression.__name__ = evaluate_expression.__qualname__ = self.name
        return evaluate_expression


@dataclass(frozen=True)
class JudgingFunction:
    """The function `name` in `source`, the text of an assignment's `judging.py`."""

    source: str
    name: str

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _load_judging_module(self.source)[self.name](*args, **kwargs)


@cache
def _load_judging_module(source: str) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": "judging"}
    exec(compile(source, "judging.py", "exec"), namespace)
    return namespace


@dataclass(frozen=True)
class Outcome:
    """The result of reading a variable or calling a function."""

    kind: Literal["value", "error", "stub", "missing", "stopped"]
    value: SerializedValue = None
    error_types: tuple[str, ...] = ()  # The exception's class, then its base classes.
    text: str = ""  # The exception's message, why the call was stopped, or the value's type.
    line: str = ""  # The student's source line that raised the exception.
    changed_arguments: bool = False
    referenced_names: tuple[str, ...] = ()  # The globals that the function uses, transitively.
    undefined_name: str = ""  # The name that a `NameError` reports.
    cause: str = ""  # The failure in an earlier cell that explains this outcome.

    @property
    def is_unanswered(self) -> bool:
        return self.kind in ("stub", "missing")


@dataclass(frozen=True)
class AnswerFormat:
    """The format that a public check requires of a variable. It omits the expected value."""

    kind: Literal["number", "choice", "table", "text", "figure", "id", "any"]
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class TestCall:
    """One function call, or one variable if `arguments` is None, with its expected outcome."""

    name: str
    expected: Outcome | AnswerFormat
    arguments: dict[str, Any] | None = None
    view: View | None = None
    within: float = 0.0  # The absolute tolerance.
    ignore: tuple[IgnoreOption, ...] = ()
    keeps_arguments: bool = False  # Whether mutating an argument fails the call.
    follows: str = ""  # An expression that computes this answer from earlier answers.
    # By mistake id, the outcome of each known mistake that fails this call.
    mistakes: dict[str, Outcome] = field(default_factory=dict)

    @property
    def is_variable(self) -> bool:
        return self.arguments is None

    @property
    def is_format_check(self) -> bool:
        return isinstance(self.expected, AnswerFormat)


@dataclass(frozen=True)
class Lesson:
    """A link to a lesson, or to one of its sections."""

    title: str
    url: str


@dataclass(frozen=True)
class TestCase:
    """Calls that must all pass to earn `points`."""

    name: str
    calls: tuple[TestCall, ...]
    hidden: bool = False
    points: float = 0
    hint: str = ""
    lesson: Lesson | None = None  # Overrides the question's lesson.
    builds_on: tuple[str, ...] = ()  # The ids of the dependencies that it uses. Empty means all.


@dataclass(frozen=True)
class Mistake:
    """A known mistake, with the title, hint and lesson shown in feedback."""

    id: str
    title: str
    hint: str
    lesson: Lesson


@dataclass(frozen=True)
class Criterion:
    """One item of a rubric."""

    text: str
    points: float = 1


@dataclass(frozen=True)
class ScoringConfig:
    """The measure and thresholds of a scored question, which has one hidden case per threshold."""

    name: str  # The student's function, or a method such as `model.predict`.
    measure: JudgingFunction
    label: str
    thresholds: tuple[float, ...]  # Ordered from least to most strict.
    higher_is_better: bool
    too_good: float | None
    public_arguments: dict[str, Any]  # Keyword arguments of `measure`.
    hidden_arguments: dict[str, Any]


@dataclass(frozen=True)
class Variant:
    """One set of per-student parameters, with the corresponding call of each hidden case."""

    parameters: Parameters
    calls: tuple[TestCall, ...]


@dataclass(frozen=True)
class Question:
    """A compiled question: its test cases, and the data that diagnosis needs."""

    id: str
    title: str
    lesson: Lesson
    names: tuple[str, ...]  # The functions or variables that the student must define.
    cases: tuple[TestCase, ...]
    mistakes: tuple[Mistake, ...] = ()
    confirmation_calls: tuple[TestCall, ...] = ()  # Public calls that only confirm a diagnosis.
    dependencies: tuple["Question", ...] = ()  # Earlier questions that its answers may use.
    scoring: ScoringConfig | None = None
    rubric: tuple[Criterion, ...] = ()
    # Index 0 has the book's parameters. Empty if the answers are the same in every variant.
    variants: tuple[Variant, ...] = ()
    requires_student_id: bool = False

    def get_calls(self, *, hidden: bool) -> list[TestCall]:
        """Return the calls of the public cases and, with `hidden`, of the hidden cases too."""
        return [call for case in self.cases if hidden or not case.hidden for call in case.calls]


@dataclass(frozen=True)
class Writing:
    """A written answer or a figure, for manual grading."""

    rubric: tuple[Criterion, ...]
    text: str = ""
    png: str = ""  # The figure, in base64.

    @property
    def is_blank(self) -> bool:
        return not self.text and not self.png


@dataclass(frozen=True)
class Measured:
    """A scored question's measurement on the hidden data."""

    label: str
    value: float
    rungs: tuple[float, ...]  # The thresholds, ordered from least to most strict.
    too_good: bool = False


@dataclass(frozen=True)
class TestCaseResult:
    """The result of one test case."""

    passed: bool
    message: str = ""
    lesson: Lesson | None = None
    mistake: Mistake | None = None
    needs_manual_grade: bool = False
    is_format_check: bool = False  # Only the answer's format was checked.
    is_undiagnosed: bool = False  # The answer is wrong, and no cause was found.
    writing: Writing | None = None
    measured: Measured | None = None
    # The remaining fields are visible to staff only.
    evidence: str = ""
    matches_other_variant: bool = False
