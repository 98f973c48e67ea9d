"""Loads the judgement questions in a course's private `autograder/exam_bank/`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from featurebook.course.layout import Course
from featurebook.course.practice_functions import load_public_functions
from featurebook.errors import UserError, wrap_author_errors
from featurebook.exams.judgement import JudgementQuestion, Plot

BANK_DIRECTORY = "autograder/exam_bank"
PLOT_STYLE = {
    "figure.figsize": (6.8, 2.3),  # In inches: the text width of an A4 page.
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "savefig.transparent": True,
    "svg.hashsalt": "featurebook",  # A fixed salt makes element ids deterministic.
}


@dataclass(frozen=True)
class BankEntry:
    """A public function of a bank file. It generates the versions of one question."""

    name: str
    path: Path
    function: Callable[[Random], object]

    @property
    def source_location(self) -> str:
        return f"{self.path}, line {inspect.unwrap(self.function).__code__.co_firstlineno}"

    @property
    def title(self) -> str:
        """The first line of the function's docstring."""
        if not (docstring := inspect.getdoc(self.function)):
            raise UserError(f"{self.source_location}: `{self.name}` needs a docstring, its title.")
        return docstring.splitlines()[0].removesuffix(".")

    def generate_question(self, rng: Random) -> JudgementQuestion:
        """Call `function` with `rng`. Raise `UserError`, with the file and line, on failure."""
        with wrap_author_errors(self.path):
            question = self.function(rng)
        if not isinstance(question, JudgementQuestion):
            raise UserError(
                f"{self.source_location}: `{self.name}` must return a JudgementQuestion, not "
                f"{type(question).__name__}. Start a helper's name with `_`."
            )
        return question

    def render_plot(self, plot: Plot) -> str:
        """Return one of this question's plots as an `<svg>` element."""
        # Deferred, so that a paper without plots does not import Matplotlib or Sphinx.
        import matplotlib.style
        from matplotlib.figure import Figure

        from featurebook.book.practice.figures import render_inline_svg

        style = matplotlib.style.context(["grayscale", PLOT_STYLE], after_reset=True)
        with style, wrap_author_errors(self.path):
            figure = Figure()
            plot.draw(figure)
            return render_inline_svg(figure)


def load_bank(course: Course) -> list[BankEntry]:
    """Return the bank's entries, ordered by file name and line. A course may have no bank."""
    entries: dict[str, BankEntry] = {}
    for path in sorted((course.root / BANK_DIRECTORY).glob("[!._]*.py")):
        with wrap_author_errors(path):
            functions = load_public_functions(path)
        for name, function in functions.items():
            entry = BankEntry(name=name, path=path, function=function)
            if name in entries:
                raise UserError(
                    f"{entry.source_location}: `{name}` is already defined in "
                    f"{entries[name].source_location}. Rename one of them."
                )
            try:
                inspect.signature(function).bind(Random())
            except TypeError as error:
                raise UserError(
                    f"{entry.source_location}: `{name}` must take one argument, `rng`. "
                    "Start a helper's name with `_`."
                ) from error
            entries[name] = entry
    return list(entries.values())
