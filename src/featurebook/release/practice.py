"""The public classes with which a course defines drills and explorers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from math import floor
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Answer = float | Fraction | str


def to_fraction(value: float | Fraction) -> Fraction:
    """Convert a number to a fraction. A float keeps 12 digits, so 0.8249999999999999 is 33/40."""
    return value if isinstance(value, Fraction) else Fraction(f"{value:.12g}")


def format_rounded(value: float | Fraction, places: int = 2) -> str:
    """Format `value` to `places` decimal places. Ties round away from zero: 33/40 is 0.83."""
    scale = Fraction(10) ** places
    magnitude = floor(abs(to_fraction(value)) * scale + Fraction(1, 2)) / scale
    sign = "−" if value < 0 and magnitude else ""
    return f"{sign}{float(magnitude):.{max(places, 0)}f}"


@dataclass(frozen=True)
class Blank:
    """One answer field of a problem: a text input, or a menu if `options` is given."""

    label: str
    answer: Answer
    mistakes: Mapping[str, Answer] = field(default_factory=dict)
    """Maps the hint for each known mistake to the answer that the mistake gives."""
    options: Sequence[str] = ()

    def to_number(self, answer: Answer) -> float:
        """Convert an answer to a number. An option converts to its index in `options`."""
        return self.options.index(answer) if isinstance(answer, str) else float(answer)


@dataclass(frozen=True)
class Problem:
    """One variant of a drill. All its text is Markdown."""

    question: str
    blanks: Sequence[Blank]
    solution: str
    places: int = 2

    @property
    def tolerance(self) -> float:
        """The absolute tolerance: 0.6 * 10**-places, to allow for intermediate rounding."""
        return 0.6 * 10.0**-self.places

    @property
    def is_ambiguous(self) -> bool:
        """Whether one input could match two of a blank's correct and mistaken answers."""
        return any(
            abs(blank.to_number(left) - blank.to_number(right)) <= 2 * self.tolerance
            for blank in self.blanks
            for left, right in combinations([blank.answer, *blank.mistakes.values()], 2)
        )


@dataclass(frozen=True)
class Control:
    """An explorer's input. `start` is the initially selected item of `options`."""

    label: str
    options: Sequence[Any]
    start: Any
    kind: Literal["slider", "buttons", "menu"]


@dataclass(frozen=True)
class State:
    """An explorer's output for one combination of options. Its text is plain, not Markdown."""

    text: str
    table: Sequence[Sequence[str]] = ()
    """Rows of cells. The first row and the first column are headings."""
    figures: Mapping[str, "Figure"] = field(default_factory=dict)
    """Maps alt text to its figure."""


@dataclass(frozen=True)
class Explorer:
    """An interactive view: its controls, and the function that computes each state."""

    controls: Sequence[Control]
    show: Callable[..., State]
    """Called with one option of each control, in the order of `controls`."""
