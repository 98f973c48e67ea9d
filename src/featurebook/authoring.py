"""The question types that `autograder/NAME/questions.py` uses.

See docs/reference/question-types.md. In every type, `lesson` is a page in `chapters/`, written as
`page` or `page#heading-anchor`.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, get_args

from featurebook.checks.model import Criterion, Formula, IgnoreOption

__all__ = [
    "Answers",
    "Choice",
    "Criterion",
    "Formula",
    "Function",
    "Hidden",
    "Number",
    "Rung",
    "Scored",
    "Value",
    "Written",
]

Arguments = dict[str, Any]  # One call's arguments by name, in the function's parameter order.


@dataclass(frozen=True)
class _BaseQuestion:
    id: str
    title: str
    lesson: str


@dataclass(frozen=True)
class _SingleAnswerQuestion(_BaseQuestion):
    name: str

    @property
    def names(self) -> list[str]:
        """The global names that the student must define."""
        return [self.name.partition(".")[0]]


@dataclass(frozen=True)
class Hidden:
    """A hidden test case: all of its `calls` must pass to earn its `points`."""

    name: str
    calls: Sequence[Arguments]
    hint: str
    points: float = 1


@dataclass(frozen=True)
class Function(_SingleAnswerQuestion):
    """A question that asks for a function. The solution supplies every expected value."""

    public: Sequence[Arguments]
    hidden: Sequence[Hidden]
    may_raise: type[Exception] | None = None
    keeps_arguments: bool = False  # Whether mutating an argument fails a call.
    _: KW_ONLY
    ignore: Sequence[IgnoreOption] = ()
    within: float = 0.0  # The absolute tolerance.
    view: str = ""  # The function in judging.py that converts a result to comparable data.
    confirm: Sequence[Arguments] = ()  # Public calls that only confirm a diagnosis.

    def __post_init__(self) -> None:
        if not all(isinstance(call, dict) for call in self.calls):
            raise TypeError("public and hidden calls are lists of dicts, as in [{'x': 2}].")
        _validate_ignore(self.ignore)

    @property
    def calls(self) -> list[Arguments]:
        """The public, confirmation and hidden calls."""
        return [*self.public, *self.confirm, *(call for case in self.hidden for call in case.calls)]


@dataclass(frozen=True)
class _BaseAnswer:
    name: str
    _: KW_ONLY
    lesson: str = ""  # Overrides the question's lesson.
    builds_on: Sequence[str] = ()  # Overrides the question's `builds_on`.


@dataclass(frozen=True)
class Number(_BaseAnswer):
    """A numeric variable, compared with an absolute tolerance of `within`."""

    hint: str
    within: float = 0.0
    points: float = 1
    follows: str = ""  # An expression that derives this answer from the question's earlier answers.


@dataclass(frozen=True)
class Choice(_BaseAnswer):
    """A string variable that must equal an item of `choices`, case-insensitively."""

    choices: Sequence[str]
    hint: str
    points: float = 1


@dataclass(frozen=True)
class Value(_BaseAnswer):
    """A variable of any other type, such as a DataFrame or, with a `view`, a fitted model."""

    hint: str
    _: KW_ONLY
    points: float = 1
    ignore: Sequence[IgnoreOption] = ()
    within: float = 0.0
    view: str = ""

    def __post_init__(self) -> None:
        _validate_ignore(self.ignore)


AnswerSpec = Number | Choice | Value


@dataclass(frozen=True)
class Answers(_BaseQuestion):
    """A question that asks for variables. Its public checks test only their format."""

    answers: Sequence[AnswerSpec]
    builds_on: Sequence[str] = ()  # The ids of the `Function` questions that `answers` depend on.

    @property
    def names(self) -> list[str]:
        """The global names that the student must define."""
        return [answer.name for answer in self.answers]


@dataclass(frozen=True)
class Rung:
    """Points for a score that meets `threshold`. Feedback shows the first failed rung's `hint`."""

    threshold: float
    points: float = 1
    hint: str = ""


@dataclass(frozen=True, kw_only=True)
class Scored(_SingleAnswerQuestion):
    """A question that earns points by the answer's score on hidden data."""

    measure: str  # The function in judging.py that computes the score.
    label: str
    rungs: Sequence[Rung]
    public: Arguments  # Keyword arguments of `measure`.
    hidden: Arguments
    higher_is_better: bool = False
    too_good: float | None = None  # A score that meets this threshold is flagged in the report.

    def __post_init__(self) -> None:
        thresholds = [rung.threshold for rung in self.rungs]
        if not thresholds or thresholds != sorted({*thresholds}, reverse=not self.higher_is_better):
            raise ValueError(
                f"rungs must be distinct and listed from the easiest up, but got {thresholds} "
                f"with higher_is_better={self.higher_is_better}."
            )


@dataclass(frozen=True)
class Written(_SingleAnswerQuestion):
    """A manually graded question: text in a string or, with `figure`, a matplotlib figure."""

    rubric: Sequence[Criterion]
    figure: bool = False

    def __post_init__(self) -> None:
        texts = [criterion.text for criterion in self.rubric]
        if not texts or len(set(texts)) < len(texts):
            raise ValueError("rubric needs one Criterion or more, each with a different text.")


QuestionSpec = Function | Answers | Scored | Written


def _validate_ignore(ignore: Sequence[str]) -> None:
    options = get_args(IgnoreOption)
    if not set(ignore) <= set(options):
        raise ValueError(f"ignore is a list of any of {list(options)}, not {ignore!r}.")
