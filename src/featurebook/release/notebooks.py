"""Converts a MyST page to a notebook that runs without the course's other files."""
# mypy: disable-error-code="no-untyped-call"

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode, v4

from featurebook.checks.model import Question
from featurebook.course.compiler import build_questions
from featurebook.course.layout import Course, reject_conflict_markers
from featurebook.course.sources import read_sources
from featurebook.digest import compute_digest
from featurebook.errors import UserError, wrap_author_errors
from featurebook.release.markdown import convert_myst_to_markdown
from featurebook.release.setup_cell import render_setup_cell

Notebook = dict[str, Any]

DISPLAY_TAG_PATTERN = re.compile("hide-|remove-")
CHECK_ALL_SOURCE = """\
# Your work is graded as it stands here, after the last cell. This repeats every public check.
grader.check_all()"""
NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
# JupyterLab and VS Code read `jupyter` to collapse a cell, and Colab reads `cellView`.
SETUP_CELL_METADATA = {"tags": ["setup"], "jupyter": {"source_hidden": True}, "cellView": "form"}
CELL_ID_LENGTH = 12


def build_download_json(course: Course, page: str) -> str:
    """Return the `.ipynb` text that students download for a page such as `chapters/rmse`."""
    directory, _, name = page.partition("/")
    questions: Sequence[Question] = []
    if directory == "exercises":
        questions = build_questions(course, read_sources(course, name))
    return serialize_notebook(build_standalone_notebook(course, page, questions))


def build_standalone_notebook(course: Course, page: str, questions: Sequence[Question]) -> Notebook:
    """Build the notebook for `page`. `questions` is empty for a lesson.

    A cell tagged with a question id is that question's answer cell, and gets a `grader.check`
    cell after it.
    """
    page_path = course.root / f"{page}.md"
    with wrap_author_errors(page_path):
        reject_conflict_markers(page_path)
        page_cells = jupytext.reads(page_path.read_text(encoding="utf-8"), "md:myst").cells
    page_code = "\n".join(
        cell.source for cell in page_cells if cell.cell_type == "code" and not _is_setup_cell(cell)
    )
    if not any(map(_is_setup_cell, page_cells)) and (questions or "DATA" in page_code):
        raise UserError(f"{page}.md has no cell tagged setup. Copy one from another page.")

    cells = []
    for cell in page_cells:
        question_ids = [tag for tag in _get_tags(cell) if not DISPLAY_TAG_PATTERN.match(tag)]
        if cell.cell_type != "code":
            # A cell that has only labels or slides converts to blank lines.
            if markdown := convert_myst_to_markdown(cell.source, page, course).strip("\n"):
                cells.append(v4.new_markdown_cell(markdown))
        elif _is_setup_cell(cell):
            source = render_setup_cell(course, page, cell.source, page_code, questions)
            cells.append(v4.new_code_cell(source, metadata=SETUP_CELL_METADATA))
        elif questions and question_ids:
            cells.append(v4.new_code_cell(cell.source, metadata={"tags": question_ids}))
            for question_id in question_ids:
                cells.append(v4.new_code_cell(f'grader.check("{question_id}")'))
        else:
            cells.append(v4.new_code_cell(cell.source))
    if questions:
        cells.append(v4.new_code_cell(CHECK_ALL_SOURCE))
    _assign_cell_ids(cells)
    notebook: Notebook = v4.new_notebook(cells=cells, metadata=NOTEBOOK_METADATA)
    return notebook


def fill_answers(handout: Notebook, answers: Mapping[str, str]) -> Notebook:
    """Return a copy of `handout` whose answer cells contain `answers`, keyed by question id."""
    notebook: NotebookNode = nbformat.from_dict(handout)
    for cell in notebook.cells:
        for question_id in answers.keys() & _get_tags(cell):
            cell.source = answers[question_id].strip()
    return notebook


def fill_student_id(handout: Notebook, student_id: str) -> Notebook:
    """Return a copy of `handout` with its empty `STUDENT`, if it has one, set to `student_id`."""
    notebook: NotebookNode = nbformat.from_dict(handout)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = "".join(cell.source).replace('STUDENT = ""', f'STUDENT = "{student_id}"')
    return notebook


def serialize_notebook(notebook: Notebook) -> str:
    """Return the notebook as `.ipynb` text, formatted as Jupyter saves it."""
    return f"{v4.writes(nbformat.from_dict(notebook))}\n"


def _assign_cell_ids(cells: Sequence[NotebookNode]) -> None:
    """Derive each cell's id from its tags or else its source, and never from its index.

    nbgitpuller merges a republished notebook line by line and keeps the student's side of each
    conflict. An id that moved to another cell would then occur twice in the student's copy.
    """
    keys = [" ".join(_get_tags(cell)) or cell.source for cell in cells]
    key_counts = Counter(keys)
    id_counts = Counter[str]()
    for cell, key, previous_key in zip(cells, keys, ["", *keys], strict=False):
        # Identical cells are distinguished by their predecessors, and then by occurrence.
        context = previous_key if key_counts[key] > 1 else ""
        cell_id = compute_digest(key, context)[:CELL_ID_LENGTH]
        id_counts[cell_id] += 1
        cell.id = cell_id if id_counts[cell_id] == 1 else f"{cell_id}-{id_counts[cell_id]}"


def _get_tags(cell: NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))


def _is_setup_cell(cell: NotebookNode) -> bool:
    return "setup" in _get_tags(cell)
