"""Keeps grades correct when `versions.py` has changed since the handout was issued."""

from collections.abc import Sequence
from dataclasses import replace

from featurebook.gradebook.models import AutogradeResult, Submission
from featurebook.grading.results import GradingResults, QuestionResult

UNKNOWN_PARAMETERS_MESSAGE = (
    "Your notebook may have given you other numbers than the tests now have. These points need "
    "manual grading."
)


def reuse_autograded_questions(
    results: GradingResults, earlier: Sequence[GradingResults]
) -> GradingResults:
    """Replace questions that need manual grading with their autograded results in `earlier`.

    Applies only if `parameter_status` is "outdated". `earlier` must be results of the same code.
    """
    if results.parameter_status != "outdated":
        return results
    decided = {
        (question.id, question.max_score): question
        for old in earlier
        for question in old.questions
        if question.has_variants and not question.needs_manual_grade
    }
    questions = (
        decided.get((q.id, q.max_score), q) if q.needs_manual_grade else q
        for q in results.questions
    )
    return replace(results, questions=tuple(questions))


def flag_unknown_parameters(submissions: Sequence[Submission]) -> Sequence[Submission]:
    """Change `parameter_status` from "unknown" to "outdated" if any submission is "outdated".

    `submissions` must share an assignment. The status is "unknown" if the setup cell is missing.
    """
    selected = (submission.results[0].results for submission in submissions if submission.results)
    if not any(results.parameter_status == "outdated" for results in selected):
        return submissions
    return [replace(s, results=tuple(map(_flag_result, s.results))) for s in submissions]


def _flag_result(result: AutogradeResult) -> AutogradeResult:
    if result.results.parameter_status != "unknown":
        return result
    questions = tuple(map(_defer_failed_cases, result.results.questions))
    results = replace(result.results, questions=questions, parameter_status="outdated")
    return replace(result, results=results)


def _defer_failed_cases(question: QuestionResult) -> QuestionResult:
    cases = (
        replace(
            case,
            message=UNKNOWN_PARAMETERS_MESSAGE,
            mistake=None,
            needs_manual_grade=True,
            matches_other_variant=False,
        )
        if question.has_variants and case.points and not case.passed
        else case
        for case in question.cases
    )
    return replace(question, cases=tuple(cases))
