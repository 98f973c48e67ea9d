"""Creates the grader for a course's assignments."""

from functools import partial

from featurebook.authoring import Function, Scored
from featurebook.course.compiler import build_questions
from featurebook.course.layout import Course, read_text_file
from featurebook.course.libraries import find_imported_modules
from featurebook.course.otter_tests import render_otter_test
from featurebook.course.settings import read_settings
from featurebook.course.sources import (
    compute_assignment_checksum,
    read_questions,
    read_sources,
    split_solution,
)
from featurebook.course.variants import collect_data_files
from featurebook.errors import UserError
from featurebook.grading.assignment import Assignment
from featurebook.grading.grader import Grader
from featurebook.sandbox.runners import Runner
from featurebook.submissions.definitions import find_definitions
from featurebook.submissions.notebook_parser import AssignmentManifest

# The checksums, in earlier releases, of bundled assignments whose expected values have not changed
# since. Remove an assignment's entry when its expected values change.
COMPATIBLE_CHECKSUMS = {
    "bikeshare": ["43407afa"],
    "galton": ["8bacce43"],
    "interactions": ["5fda4e15"],
    "least-squares": ["a2e189fc"],
    "tfidf": ["25a9ee8c"],
}


def create_course_grader(course: Course, runner: Runner) -> Grader:
    """Return a grader that compiles each assignment on first use.

    An authoring error is therefore raised only when a submission for that assignment is graded.
    """
    limits = read_settings(course).limits
    manifests = _build_manifests(course)
    return Grader(manifests, partial(_load_assignment, course, manifests), limits, runner)


def _load_assignment(course: Course, manifests: list[AssignmentManifest], name: str) -> Assignment:
    sources = read_sources(course, name)
    questions = build_questions(course, sources)
    answer_names = {answer_name for question in questions for answer_name in question.names}
    for manifest in manifests:
        if manifest.name != name and answer_names <= manifest.names:
            raise UserError(
                f"{manifest.name} asks for every name that {name} does, so their notebooks "
                "cannot be told apart. Give the newer assignment names of its own."
            )
    page = f"exercises/{name}"
    page_text = read_text_file(course.root / f"{page}.md")
    public_calls = [call for question in questions for call in question.get_calls(hidden=False)]
    return Assignment(
        name,
        title=next(iter(course.read_headings(page).values()), name),
        question_ids=[question.id for question in questions],
        tests={
            question.id: render_otter_test(question, "featurebook.checks") for question in questions
        },
        tables=collect_data_files(course, page_text, sources.variants),
        imports=find_imported_modules(page_text),
        inspects_figures=any(call.view and call.is_variable for call in public_calls),
    )


def _build_manifests(course: Course) -> list[AssignmentManifest]:
    course_id = read_settings(course).course_id

    def build_manifest(name: str, functions: list[str], variables: list[str]) -> AssignmentManifest:
        checksum = compute_assignment_checksum(course, name)
        compatible = COMPATIBLE_CHECKSUMS.get(name, []) if course.is_fallback else []
        return AssignmentManifest(name, functions, variables, course_id, checksum, compatible)

    manifests, invalid_assignments = [], []
    for name in course.assignments:
        try:
            specs = read_questions(course, name)
        except UserError:
            invalid_assignments.append(name)
            continue
        called_names = {spec.name for spec in specs if isinstance(spec, Function | Scored)}
        answer_names = [answer_name for spec in specs for answer_name in spec.names]
        functions = [answer_name for answer_name in answer_names if answer_name in called_names]
        variables = [answer_name for answer_name in answer_names if answer_name not in called_names]
        manifests.append(build_manifest(name, functions, variables))
    if invalid_assignments:
        # An invalid assignment needs a manifest, so that grading its submissions raises the error.
        used_names = set().union(*(_find_solution_names(course, valid.name) for valid in manifests))
        for name in invalid_assignments:
            variables = sorted(_find_solution_names(course, name) - used_names)
            manifests.append(build_manifest(name, [], variables))
    return manifests


def _find_solution_names(course: Course, name: str) -> set[str]:
    """Return the names that the answer sections of `solution.py` define, without running it."""
    path = course.root / "autograder" / name / "solution.py"
    code = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    sections = split_solution(code).values()
    return {definition.name for section in sections for definition in find_definitions(section)}
