"""Finds the code that answers a question, and hashes each answer to detect a change."""

from collections.abc import Collection, Sequence

from featurebook.digest import compute_digest
from featurebook.gradebook.models import AutogradeResult
from featurebook.grading.results import GradingResults
from featurebook.submissions.definitions import find_definitions


def find_defining_cells(cells: Sequence[str], names: Collection[str]) -> list[str]:
    """Return the cells that define any of `names`."""
    mentioning = (cell for cell in cells if any(name in cell for name in names))
    return [cell for cell in mentioning if any(d.name in names for d in find_definitions(cell))]


def hash_answers(
    results: GradingResults, cells: Sequence[str], earlier: AutogradeResult | None = None
) -> dict[str, str]:
    """Return a digest of each answer: its text or figure, or else the cells that define it.

    `earlier` is a previous result of the same code. Its figure digests are reused, because PNG
    bytes vary with the matplotlib version.
    """
    earlier_figures = {
        question.id: earlier.answer_hashes[question.id]
        for question in (earlier.results.questions if earlier else ())
        if earlier and question.writing and question.writing.png
    }
    hashes = {}
    for question in results.questions:
        writing = question.writing
        if writing and writing.png and question.id in earlier_figures:
            hashes[question.id] = earlier_figures[question.id]
        elif writing and not writing.is_blank:
            hashes[question.id] = compute_digest(writing.text, writing.png)
        else:
            hashes[question.id] = compute_digest(*find_defining_cells(cells, question.names))
    return hashes
