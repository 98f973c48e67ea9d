"""Verifies an assignment, and builds the three files that `featurebook release` writes."""

from featurebook.course.layout import Course
from featurebook.course.settings import read_settings
from featurebook.course.sources import read_sources
from featurebook.errors import UserError
from featurebook.grading.grader import Grader
from featurebook.release.autograder_zip import build_autograder_zip
from featurebook.release.notebooks import (
    build_standalone_notebook,
    fill_answers,
    fill_student_id,
    serialize_notebook,
)
from featurebook.release.verify import (
    find_inconsistencies,
    find_misgraded_answers,
    find_names_missing_from_page,
    find_score_errors,
    find_unpublished_lessons,
)
from featurebook.submissions.submitted_files import SubmittedFile


def build_release_files(course: Course, name: str, grader: Grader) -> dict[str, bytes]:
    """Return each release file's content by relative path. Raise `UserError` if checks fail."""
    sources = read_sources(course, name)
    questions = grader.get_questions(name)
    handout = build_standalone_notebook(course, f"exercises/{name}", questions)
    # With `require_student`, the solution notebook also needs a student id.
    student_id = "solution" if read_settings(course).require_student else ""
    filled_notebooks = [
        fill_student_id(fill_answers(handout, answers), student_id)
        for answers in (sources.solution, {})
    ]
    student, solution, unanswered = (
        serialize_notebook(notebook).encode() for notebook in (handout, *filled_notebooks)
    )

    errors = [
        *find_inconsistencies(sources, questions, handout),
        *find_unpublished_lessons(course, sources),
    ]
    if not errors:
        files = [SubmittedFile.from_bytes(f"{name}.ipynb", text) for text in (solution, unanswered)]
        solution_results, handout_results = (grader.grade_files([file], name) for file in files)
        errors += find_names_missing_from_page(sources, solution_results)
        errors += find_score_errors(solution_results, handout_results)
        errors = errors or find_misgraded_answers(sources, questions)
    if errors:
        raise UserError(
            "\n".join(["Nothing was released.", *(f"{name} {error}" for error in errors)])
        )

    assignment = grader.get_assignment(name)
    return {
        f"{name}/student/{name}.ipynb": student,
        f"{name}/solution/{name}.ipynb": solution,
        f"{name}/autograder.zip": build_autograder_zip(
            course, assignment, grader.manifests, grader.limits
        ),
    }
