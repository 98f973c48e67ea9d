"""The public classes with which `autograder/exam_bank/` defines judgement questions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from featurebook.checks.model import Criterion

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Criterion", "JudgementQuestion", "Plot"]


@dataclass(frozen=True)
class Plot:
    """A figure that is printed below a question."""

    alt_text: str
    draw: Callable[["Figure"], object]
    """Draws on an empty figure that is as wide as the page, in a greyscale style."""

    def __post_init__(self) -> None:
        if not callable(self.draw):
            raise TypeError(f"draw must be a function that takes a Figure, not {self.draw!r}.")


@dataclass(frozen=True, kw_only=True)
class JudgementQuestion:
    """One version of a question that is answered in writing. All its text is Markdown."""

    lesson: str
    """The file name of the lesson that the question examines, such as `residuals.md`."""
    question: str
    answers: Sequence[str]
    """The short answers in the answer key's summary, such as `Model B`."""
    rubric: Sequence[Criterion]
    plot: Plot | None = None

    def __post_init__(self) -> None:
        for name, text in {"lesson": self.lesson, "question": self.question}.items():
            if not isinstance(text, str) or not text.strip():
                raise ValueError(f"{name} must be a non-empty string, not {text!r}.")
        if not _is_list_of(self.answers, str):
            raise ValueError(f"answers must be a non-empty list of strings, not {self.answers!r}.")
        if not _is_list_of(self.rubric, Criterion):
            raise ValueError(f"rubric must be a non-empty list of Criterion, not {self.rubric!r}.")
        for item in self.rubric:
            has_points = isinstance(item.points, int | float) and item.points > 0
            if not isinstance(item.text, str) or not has_points:
                raise ValueError(f"A rubric item needs text and points above 0, not {item!r}.")
        if not isinstance(self.plot, Plot | None):
            raise TypeError(f"plot must be a Plot, not {self.plot!r}.")

    @property
    def points(self) -> float:
        return sum(criterion.points for criterion in self.rubric)


def _is_list_of(value: object, item_type: type) -> bool:
    if not isinstance(value, list | tuple) or not value:
        return False
    return all(isinstance(item, item_type) for item in value)
