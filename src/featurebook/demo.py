"""Generates a synthetic Canvas download from known mistakes and submission edge cases."""

import ast
import contextlib
import random
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from nbformat.v4 import new_code_cell
from tqdm import tqdm

from featurebook.authoring import Scored, Written
from featurebook.checks.evaluation import evaluate_in_namespace
from featurebook.checks.model import Question
from featurebook.checks.runner import evaluate_test_case
from featurebook.checks.variants import select_variant
from featurebook.course.compiler import build_questions, suppress_output
from featurebook.course.layout import Course
from featurebook.course.sources import AssignmentSources, read_questions, read_sources
from featurebook.file_io import create_zip
from featurebook.lms.csv_io import format_csv
from featurebook.release.notebooks import (
    Notebook,
    build_standalone_notebook,
    fill_answers,
    fill_student_id,
    serialize_notebook,
)

# Edge cases by student number modulo ACCIDENT_PERIOD. The values appear in synthetic-scores.csv.
ACCIDENT_PERIOD = 40
ACCIDENTS = {
    2: "late",
    3: "extra files",
    5: "zipped",
    6: "missing",
    8: "damaged",
    9: "syntax error",
    11: "exit",
    12: "excused",
    22: "late",
    25: "shared id",
    28: "another's numbers",
    31: "no id",
}
# An infinite loop consumes the full cell timeout, so LOOP_PERIOD exceeds ACCIDENT_PERIOD.
LOOP_PERIOD, LOOP_STUDENT_NUMBER = 200, 14
# No answer depends on these cells, so they do not affect the score.
EXTRA_CELLS = {"exit": "exit()", "endless loop": "while True:\n    pass"}
UNSCORED_STATUSES = {"missing": "missing", "excused": "missing", "damaged": "rejected"}
FIRST_USER_ID, FIRST_ATTACHMENT_ID = 10_000, 500_000


@dataclass(frozen=True)
class SyntheticClassFiles:
    """The paths of a generated class."""

    download: Path
    gradebook: Path
    expected_scores: Path


def choose_default_assignment(course: Course) -> str:
    """Return an assignment with no written answers, so that the demo ends with final scores."""
    for name in course.assignments:
        if not any(isinstance(question, Written) for question in read_questions(course, name)):
            return name
    return min(course.assignments, default="")


def write_synthetic_class(
    course: Course,
    assignment: str,
    directory: Path,
    student_count: int,
    *,
    with_accidents: bool = True,
) -> SyntheticClassFiles:
    """Write a download, a gradebook export and the expected scores.

    The output is deterministic, and a larger class starts with the students of a smaller one.
    """
    paths = SyntheticClassFiles(
        download=directory / "synthetic-submissions.zip",
        gradebook=directory / "synthetic-gradebook.csv",
        expected_scores=directory / "synthetic-scores.csv",
    )
    sources = read_sources(course, assignment)
    questions = build_questions(course, sources)
    alternatives = _read_alternatives(sources, questions)
    handout = build_standalone_notebook(course, f"exercises/{assignment}", questions)
    identity_headings = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    gradebook_rows = [
        [*identity_headings, "Quiz (1000)", f"{assignment} (1001)"],
        ["    Points Possible", "", "", "", "", "10.00", "100.00"],
    ]
    expected_rows = [["student", "student_id", "accident", "status", "score"]]
    numbers = tqdm(range(1, student_count + 1), "Making the class", unit=" student", disable=None)
    directory.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(paths.download, "w") as download:
        for number in numbers:
            name, user_id = f"Synthetic Student {number:03}", str(FIRST_USER_ID + number)
            accident = _get_edge_case(number) if with_accidents else ""
            answers = _sample_answers(sources, alternatives, accident, random.Random(number))
            notebook = _set_student_id(fill_answers(handout, answers), number, accident)
            if accident in UNSCORED_STATUSES:
                status, score = UNSCORED_STATUSES[accident], ""
            else:
                status, score = _compute_expected_score(course, sources, notebook, questions)
            expected_rows.append([name, user_id, accident, status, score])
            identity = [name, user_id, f"{number:08}", f"synthetic{number:03}", "Synthetic"]
            gradebook_rows.append([*identity, "10.00", "EX" if accident == "excused" else ""])
            prefix = f"syntheticstudent{number:03}{'_LATE' if accident == 'late' else ''}_{user_id}"
            files = _build_files(sources, handout, notebook, accident)
            for attachment_id, file_name in enumerate(files, FIRST_ATTACHMENT_ID + 2 * number):
                member = zipfile.ZipInfo(f"{prefix}_{attachment_id}_{file_name}")
                download.writestr(member, files[file_name], zipfile.ZIP_DEFLATED)
    paths.gradebook.write_bytes(format_csv(gradebook_rows).encode())
    paths.expected_scores.write_bytes(format_csv(expected_rows).encode())
    return paths


def _read_alternatives(
    sources: AssignmentSources, questions: Sequence[Question]
) -> dict[str, list[str]]:
    """Return the alternative answers to the reference solution, by question id."""
    alternatives = sources.read_alternatives()
    for question in questions:
        if question.variants:  # Alternatives are valid only for the default parameters.
            alternatives.pop(question.id, None)
    for question_id, attempts in sources.read_alternatives("attempts.yml").items():
        alternatives[question_id] = [*alternatives.get(question_id, []), *attempts]
    return alternatives


def _get_edge_case(student_number: int) -> str:
    if student_number % LOOP_PERIOD == LOOP_STUDENT_NUMBER:
        return "endless loop"
    return ACCIDENTS.get(student_number % ACCIDENT_PERIOD, "")


def _sample_answers(
    sources: AssignmentSources,
    alternatives: dict[str, list[str]],
    accident: str,
    rng: random.Random,
) -> dict[str, str]:
    error_rate = rng.betavariate(1.2, 5)
    scored_ids = [question.id for question in sources.questions if isinstance(question, Scored)]
    answers = {}
    for question_id, solution in sources.solution.items():
        mistakes = [mistake for mistake in sources.mistakes if mistake.question == question_id]
        if rng.random() >= error_rate:
            alternative_rate = 0.9 if question_id in scored_ids else 0.3
            if alternatives.get(question_id) and rng.random() < alternative_rate:
                answers[question_id] = rng.choice(alternatives[question_id])
            else:
                answers[question_id] = solution
        elif mistakes and rng.random() < 0.9:  # Otherwise the answer is left blank.
            weights = [1 / rank for rank in range(1, len(mistakes) + 1)]
            answers[question_id] = sources.build_answer_cell(rng.choices(mistakes, weights)[0])
    if accident == "syntax error":
        # The grader runs a cell's valid statements, so choose a single-statement cell.
        solution_cells = sources.solution
        ids = [id_ for id_, code in solution_cells.items() if len(ast.parse(code).body) == 1]
        question_id = rng.choice(ids or list(solution_cells))
        answers[question_id] = f"{solution_cells[question_id]})"
    return answers


def _build_files(
    sources: AssignmentSources, handout: Notebook, notebook: Notebook, accident: str
) -> dict[str, bytes]:
    """Return the files that the student submits, by name."""
    if accident in EXTRA_CELLS:
        notebook = _insert_cell(notebook, EXTRA_CELLS[accident])
    file_name, content = f"{sources.name}.ipynb", serialize_notebook(notebook).encode()
    if accident == "extra files":
        draft = fill_answers(handout, dict([next(iter(sources.solution.items()))]))
        return {file_name: content, "draft.ipynb": serialize_notebook(draft).encode()}
    if accident == "zipped":
        return {"homework.zip": create_zip({f"homework/{file_name}": content})}
    if accident == "damaged":
        return {file_name: content[: len(content) // 2]}
    return {} if accident in UNSCORED_STATUSES else {file_name: content}


def _set_student_id(notebook: Notebook, number: int, accident: str) -> Notebook:
    own_id, classmate_id = f"synthetic{number:03}", f"synthetic{number - 1:03}"
    if accident == "another's numbers":
        # The notebook shows the student's own numbers, but `mine` holds the classmate's.
        own_numbers = f"STUDENT = {own_id!r}\nmy_numbers(STUDENT)"
        return _insert_cell(fill_student_id(notebook, classmate_id), own_numbers)
    student_id = {"no id": "", "shared id": classmate_id}.get(accident, own_id)
    return _insert_cell(fill_student_id(notebook, student_id), f"student_number = {number}")


def _insert_cell(notebook: Notebook, code: str) -> Notebook:
    """Return a copy of `notebook` with a new code cell in the middle."""
    cells = list(notebook["cells"])
    cell = new_code_cell(code, id=f"extra-{len(cells)}")  # type: ignore[no-untyped-call]
    cells.insert(len(cells) // 2, cell)
    return notebook | {"cells": cells}


class _NotebookEnvironment:
    """A hashable wrapper of a notebook's namespace, usable as a measurement cache key."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.evaluate_answer = partial(evaluate_in_namespace, namespace)


def _compute_expected_score(
    course: Course, sources: AssignmentSources, notebook: Notebook, questions: Sequence[Question]
) -> tuple[str, str]:
    """Return the expected status and score, computed independently of the grader."""
    import matplotlib.pyplot as plt

    def get_parameters(student_id: str) -> SimpleNamespace:
        return SimpleNamespace(**select_variant(sources.variants, student_id))

    plt.switch_backend("agg")
    namespace: dict[str, Any] = {
        "DATA": course.root / "data",
        "display": print,
        "grader": SimpleNamespace(check=str),
        "my_numbers": get_parameters,
    }
    skipped_tags = {"setup", *(question.id for question in questions if question.rubric)}
    with suppress_output():
        for cell in notebook["cells"]:
            tags = cell["metadata"].get("tags", [])
            if cell["cell_type"] == "code" and skipped_tags.isdisjoint(tags):
                with contextlib.suppress(Exception):
                    exec("".join(cell["source"]), namespace)
        plt.close("all")
        environment = _NotebookEnvironment(namespace)
        outcomes = [
            (case.points, evaluate_test_case(question, index, environment))
            for question in questions
            for index, case in enumerate(question.cases)
            if case.points
        ]
    has_written_answer = any(question.rubric for question in questions)
    is_pending = has_written_answer or any(result.needs_manual_grade for _, result in outcomes)
    score = round(sum(points for points, result in outcomes if result.passed), 5)
    return "waiting" if is_pending else "graded", f"{score:g}"
