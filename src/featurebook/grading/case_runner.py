"""Runs an assignment's test cases against one student's answers."""

from collections.abc import Sequence
from functools import partial

from featurebook.checks.evaluation import evaluate_answer
from featurebook.checks.model import TestCaseResult
from featurebook.checks.runner import STUDENT_ID_CALL, TestCaseFailure
from featurebook.checks.variants import normalize_student_id
from featurebook.grading.answer_resolution import AnswerResolver, PublicCheck
from featurebook.grading.otter_api import OtterCase, OtterTest
from featurebook.grading.results import CaseResult, QuestionResult, replace_surrogates

MAX_STUDENT_ID_LENGTH = 200

CaseResults = dict[OtterCase, TestCaseResult]


def read_student_id(tests: Sequence[OtterTest], resolver: AnswerResolver) -> str | None:
    """Return `STUDENT`, or `None` if there are no variants. Call it before any hidden case."""
    if not any(test.question.variants for test in tests):
        return None
    student_id = normalize_student_id(evaluate_answer(resolver, STUDENT_ID_CALL).value)
    return replace_surrogates(student_id[:MAX_STUDENT_ID_LENGTH])


def collect_public_checks(
    tests: Sequence[OtterTest], resolver: AnswerResolver
) -> dict[str, list[PublicCheck]]:
    """Return the public cases as callables, keyed by the name of the tested answer."""
    checks: dict[str, list[PublicCheck]] = {}
    for test in tests:
        for case in test.cases:
            if not case.hidden:
                checks.setdefault(case.names[0], []).append(partial(_is_passed, case, resolver))
    return checks


def run_cases(tests: Sequence[OtterTest], resolver: AnswerResolver, *, hidden: bool) -> CaseResults:
    """Run the hidden cases if `hidden` is true, and otherwise the public cases."""
    cases = [case for test in tests for case in test.cases if case.hidden == hidden]
    resolver.prefetch_queries(call for case in cases for call in case.calls)
    return {case: run_case(case, resolver) for case in cases}


def run_case(case: OtterCase, resolver: AnswerResolver) -> TestCaseResult:
    """Run one case. Any exception but `TestCaseFailure` is an error of the test or the grader."""
    try:
        return case.run(resolver)
    except TestCaseFailure as failure:
        return failure.result


def list_failed_scored_cases(test: OtterTest, results: CaseResults) -> list[OtterCase]:
    """Return the failed cases that have nonzero `points` and no `needs_manual_grade` flag."""
    return [
        case
        for case in test.cases
        if case.points and not (results[case].passed or results[case].needs_manual_grade)
    ]


def build_question_result(test: OtterTest, results: CaseResults) -> QuestionResult:
    """Convert the results of a question's cases to their stored form."""
    question, last_result = test.question, results[test.cases[-1]]
    return QuestionResult(
        id=question.id,
        title=question.title,
        cases=tuple(_build_case_result(case, results[case]) for case in test.cases),
        lesson=question.lesson,
        names=question.names,
        writing=last_result.writing,
        measured=last_result.measured,
        has_variants=bool(question.variants),
    )


def _build_case_result(case: OtterCase, result: TestCaseResult) -> CaseResult:
    points = sum(item.points for item in result.writing.rubric) if result.writing else case.points
    return CaseResult(
        name=case.name,
        hidden=case.hidden,
        points=float(points),
        passed=result.passed,
        message=replace_surrogates(result.message),
        lesson=result.lesson,
        mistake=result.mistake,
        needs_manual_grade=result.needs_manual_grade,
        evidence=replace_surrogates(result.evidence),
        matches_other_variant=result.matches_other_variant,
    )


def _is_passed(case: OtterCase, resolver: AnswerResolver) -> bool:
    return run_case(case, resolver).passed
