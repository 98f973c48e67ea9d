"""Tests per-student variants in the bundled course and in a course with different settings."""

import statistics
from functools import cache
from itertools import compress

import pytest
from assignment_tools import ASSIGNMENT_NAMES, COURSE, build_assignment, create_course_with_settings

from featurebook.authoring import Choice
from featurebook.checks.runner import evaluate_test_case
from featurebook.checks.variants import get_variant_index
from featurebook.course.compiler import suppress_output
from featurebook.course.variants import draw_variants

VARIANT_COUNT = 41
# Maps each variant index, except the book variant's, to a student id.
STUDENT_IDS = {get_variant_index(f"s{n}", VARIANT_COUNT): f"s{n}" for n in range(400)}

for_each_assignment = pytest.mark.parametrize("name", ASSIGNMENT_NAMES)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Return a course with settings equivalent to the output of `featurebook init`."""
    directory = tmp_path_factory.mktemp("course")
    return create_course_with_settings(directory, seed=7, course_id="another", require_student=True)


@cache
def run_solution(name, course, variant_index):
    return build_assignment(name, course).sources.run_solution(variant_index)


def evaluate_hidden_cases(question, namespace, **overrides):
    with suppress_output():
        return [
            evaluate_test_case(question, index, namespace | overrides)
            for index, case in enumerate(question.cases)
            if case.hidden
        ]


@for_each_assignment
def test_variants_depend_on_course_id_and_not_on_seed(name, course, tmp_path):
    bundled_variants, other_variants = draw_variants(COURSE, name), draw_variants(course, name)
    assert len(bundled_variants) == len(STUDENT_IDS) + 1 == VARIANT_COUNT
    assert bundled_variants[0] == other_variants[0]
    assert not [parameters for parameters in bundled_variants[1:] if parameters in other_variants]
    reseeded_course = create_course_with_settings(tmp_path, seed=8, course_id="another")
    assert draw_variants(reseeded_course, name) == other_variants


@pytest.mark.parametrize(
    ("name", "is_bundled_course"),
    [(name, False) for name in ASSIGNMENT_NAMES]
    # Exclude `pipelines`, the slowest assignment.
    + [(name, True) for name in ASSIGNMENT_NAMES if name != "pipelines"],
)
def test_known_mistakes_are_named_in_every_variant(name, is_bundled_course, course):
    course = COURSE if is_bundled_course else course
    assignment = build_assignment(name, course)
    for mistake in assignment.sources.mistakes:
        question = assignment.questions[mistake.question]
        if not question.variants:
            continue
        for variant_index, student_id in STUDENT_IDS.items():
            namespace = mistake.run_code(run_solution(name, course, variant_index))
            results = evaluate_hidden_cases(question, namespace, STUDENT=student_id)
            failures = [result for result in results if not result.passed]
            named_ids = {result.mistake and result.mistake.id for result in failures}
            assert named_ids == {mistake.id}, assignment.sources.variants[variant_index]


@for_each_assignment
@pytest.mark.parametrize("source", ["book", "classmate"])
def test_median_score_of_copied_variables_is_at_most_a_third(name, course, source):
    assignment = build_assignment(name, course)
    questions = [assignment.questions[spec.id] for spec in assignment.answers_specs]
    points = [case.points for question in questions for case in question.cases if case.hidden]
    scores, flagged_count = [], 0
    for variant_index, student_id in STUDENT_IDS.items():
        copied_index = 0 if source == "book" else variant_index % len(STUDENT_IDS) + 1
        solution = run_solution(name, course, copied_index)
        results = []
        for question in questions:
            answers = {answer_name: solution[answer_name] for answer_name in question.names}
            results += evaluate_hidden_cases(question, answers, STUDENT=student_id)
        scores.append(sum(compress(points, (result.passed for result in results))))
        flagged_count += any(result.matches_other_variant for result in results)
    cases = [case for question in assignment.questions.values() for case in question.cases]
    assert statistics.median(scores) <= sum(case.points for case in cases) / 3
    assert flagged_count >= 0.75 * len(STUDENT_IDS)


@for_each_assignment
def test_wrong_choice_or_rounding_is_not_matched_to_other_variant(name, course):
    assignment = build_assignment(name, course)
    answers = [(spec, answer) for spec in assignment.answers_specs for answer in spec.answers]
    for variant_index, student_id in STUDENT_IDS.items():
        solution = run_solution(name, course, variant_index)
        for spec, answer in answers:
            if isinstance(answer, Choice):
                values = answer.choices
            else:
                values = [round(solution[answer.name], 2), float(f"{solution[answer.name]:.2g}")]
            for value in values:
                overrides = {"STUDENT": student_id, answer.name: value}
                results = evaluate_hidden_cases(
                    assignment.questions[spec.id], solution, **overrides
                )
                assert not any(result.matches_other_variant for result in results), overrides


@pytest.mark.parametrize(
    "student_id", ["ada@example.edu", " ADA@Example.edu\n", "ada @ example.edu"]
)
def test_student_id_ignores_case_and_whitespace(course, student_id):
    solution = run_solution("galton", course, get_variant_index("ada@example.edu", VARIANT_COUNT))
    question = build_assignment("galton", course).questions["q5"]
    results = evaluate_hidden_cases(question, solution, STUDENT=student_id)
    assert [result.passed for result in results] == [True] * 4


@pytest.mark.parametrize("blank_id", [{}, {"STUDENT": ""}, {"STUDENT": "  "}, {"STUDENT": ...}])
def test_blank_id_selects_book_variant_or_needs_manual_grading(course, blank_id):
    namespace = run_solution("least-squares", COURSE, 0) | blank_id
    optional_id_question = build_assignment("least-squares").questions["q6c"]
    assert [namespace[name] for name in optional_id_question.names] == [18, 9, 2, 3, 20]
    assert all(result.passed for result in evaluate_hidden_cases(optional_id_question, namespace))

    questions = build_assignment("least-squares", course).questions
    answered = evaluate_hidden_cases(questions["q6c"], namespace)
    assert all(result.needs_manual_grade for result in answered)
    stubs = dict.fromkeys(questions["q6c"].names, ...)
    unanswered = evaluate_hidden_cases(questions["q6c"], namespace, **stubs)
    assert not any(result.needs_manual_grade or result.passed for result in unanswered)
    assert "STUDENT is" in evaluate_test_case(questions["q6c"], 5, namespace).message
    for question_id in ("q5", "q6a"):  # These questions have the same answers in every variant.
        results = evaluate_hidden_cases(questions[question_id], namespace)
        assert all(result.passed for result in results)
