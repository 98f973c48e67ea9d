"""Rejects a handout that contains an answer, before the site publishes it."""

import nbformat

from featurebook.course.assignments import create_course_grader
from featurebook.course.layout import Course
from featurebook.course.libraries import read_course_requirements
from featurebook.course.settings import read_settings
from featurebook.course.sources import AssignmentSources, read_sources
from featurebook.errors import UserError
from featurebook.release.notebooks import Notebook, fill_student_id, serialize_notebook
from featurebook.sandbox.runners import get_isolation_error, open_runner
from featurebook.sandbox.runtime_locks import AUTHORING_RUNTIMES
from featurebook.submissions.definitions import find_definitions
from featurebook.submissions.submitted_files import SubmittedFile

STUB_LINE_PREFIXES = ("#", '"""', "def ", "import ", "from ")


def reject_leaked_answers(course: Course, name: str, handout_json: str) -> None:
    """Raise `UserError` if the handout of the assignment `name` contains an answer."""
    sources = read_sources(course, name)
    handout = nbformat.reads(handout_json, 4)  # type: ignore[no-untyped-call]
    leaked_ids = _find_copied_solutions(sources, handout)
    # Only grading can distinguish an alternative correct answer from starter code.
    if not leaked_ids and _has_starter_code(sources, handout):
        leaked_ids = _find_scoring_questions(course, name, handout)
    if leaked_ids:
        raise UserError(
            f"exercises/{name}.md holds the answer to {', '.join(leaked_ids)}, which students "
            "would see. Replace it with `...`."
        )


def _find_copied_solutions(sources: AssignmentSources, handout: Notebook) -> list[str]:
    """Return the ids of the questions whose solution is in `handout`, even as a comment."""
    handout_lines = {
        line.strip("# ") for cell in handout["cells"] for line in cell["source"].splitlines()
    }
    question_ids = []
    for question_id, code in sources.solution.items():
        lines = filter(None, map(str.strip, code.splitlines()))
        body_lines = {line for line in lines if not line.startswith(STUB_LINE_PREFIXES)}
        if body_lines and body_lines <= handout_lines:
            question_ids.append(question_id)
    return question_ids


def _has_starter_code(sources: AssignmentSources, handout: Notebook) -> bool:
    answer_names = {name for spec in sources.questions for name in spec.names}
    return any(
        definition.name in answer_names and not definition.is_stub
        for cell in handout["cells"]
        if cell["cell_type"] == "code"
        for definition in find_definitions(cell["source"])
    )


def _find_scoring_questions(course: Course, name: str, handout: Notebook) -> list[str]:
    """Grade `handout`, and return the ids of the questions that earn points."""
    if read_settings(course).require_student:  # An empty id would defer variables' points.
        handout = fill_student_id(handout, "solution")
    file = SubmittedFile.from_bytes(f"{name}.ipynb", serialize_notebook(handout).encode())
    with open_runner(
        trust=bool(get_isolation_error()),
        libraries=read_course_requirements(course),
        runtime_names=AUTHORING_RUNTIMES,
    ) as runner:
        results = create_course_grader(course, runner).grade_files([file], name)
    return [question.id for question in results.questions if question.score]
