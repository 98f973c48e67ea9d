"""Runs one test case of any type of question.

`env` is the student's namespace, or an object that evaluates answers in another process. See
`evaluation.evaluate_answer`.
"""

import base64
from dataclasses import replace
from typing import Any

from .comparison import is_correct
from .diagnosis import MIN_EVIDENCE_BITS, diagnose_failure, estimate_evidence_bits
from .evaluation import evaluate_answer
from .messages import describe_failed_call
from .model import AnswerFormat, Question, TestCall, TestCaseResult, Variant, Writing
from .scoring import evaluate_scored_case
from .variants import BOOK_VARIANT, STUDENT_VARIABLE, get_variant_index

STUDENT_ID_CALL = TestCall(STUDENT_VARIABLE, AnswerFormat("id"))
MAX_WRITING_LENGTH = 20_000
PNG_SIGNATURE = b"\x89PNG"

# Results by (question id, case index), for `grader.check` to display. Otter stores only text.
LATEST_RESULTS: dict[tuple[str, int], TestCaseResult] = {}


class TestCaseFailure(AssertionError):
    """Reports a failed test case to otter. `result` has the details."""

    def __init__(self, result: TestCaseResult) -> None:
        message = result.message
        if result.lesson:
            message += f"\nReread: {result.lesson.title}\n{result.lesson.url}"
        super().__init__(message)
        self.result = result


def run_test_case(question: Question, index: int, env: Any) -> TestCaseResult:
    """Run the case at `index` as otter expects: raise `TestCaseFailure` unless it passes."""
    LATEST_RESULTS.pop((question.id, index), None)
    result = evaluate_test_case(question, index, env)
    if isinstance(env, dict):
        LATEST_RESULTS[question.id, index] = result
    if not result.passed:
        raise TestCaseFailure(result)
    return result


def evaluate_test_case(question: Question, index: int, env: Any) -> TestCaseResult:
    """Return the result of the case at `index`."""
    case = question.cases[index]
    if question.scoring:
        return evaluate_scored_case(question, question.scoring, index, env)
    if case.hidden and question.rubric:
        return _collect_written_answer(question, env)
    if case.hidden and question.variants:
        return _evaluate_variant_case(question, index, env)
    return _evaluate_calls(question, index, env)


def _evaluate_calls(question: Question, index: int, env: Any) -> TestCaseResult:
    case = question.cases[index]
    is_format_check = case.calls[0].is_format_check
    for call in case.calls:
        actual = evaluate_answer(env, call)
        if is_correct(call, actual):
            continue
        if is_format_check:
            message = describe_failed_call(call, actual)
            return TestCaseResult(passed=False, message=message, is_format_check=True)
        evidence = describe_failed_call(call, actual) if case.hidden else ""
        return replace(diagnose_failure(question, case, call, actual, env), evidence=evidence)
    return TestCaseResult(passed=True, is_format_check=is_format_check)


def _evaluate_variant_case(question: Question, index: int, env: Any) -> TestCaseResult:
    """Evaluate a hidden case against the variant that the student's id selects."""
    student_id = evaluate_answer(env, STUDENT_ID_CALL).value
    variant_index = get_variant_index(student_id, len(question.variants))
    (call,) = question.cases[index].calls
    actual = evaluate_answer(env, call)
    if variant_index == BOOK_VARIANT and question.requires_student_id and actual.kind == "value":
        message = f"{STUDENT_VARIABLE} is blank, so these points need manual grading."
        return TestCaseResult(passed=False, message=message, needs_manual_grade=True)
    variant = question.variants[variant_index]
    result = _evaluate_calls(_apply_variant(question, variant), index, env)
    # Any diagnosis is likelier than another variant, and a choice matches some variant by chance.
    if not result.is_undiagnosed or isinstance(actual.value, str):
        return result
    return _check_other_variants(question, variant, result, env)


def _apply_variant(question: Question, variant: Variant) -> Question:
    calls = iter(variant.calls)
    cases = [
        replace(case, calls=(next(calls),)) if case.hidden else case for case in question.cases
    ]
    return replace(question, cases=tuple(cases), variants=(variant,))


def _check_other_variants(
    question: Question, variant: Variant, result: TestCaseResult, env: Any
) -> TestCaseResult:
    """Return `result`, annotated if the answers are correct for a variant other than `variant`."""
    observations = [(call, evaluate_answer(env, call)) for call in variant.calls]
    numeric = [(call, actual) for call, actual in observations if not isinstance(actual.value, str)]
    if sum(estimate_evidence_bits(actual) for _, actual in numeric) < MIN_EVIDENCE_BITS:
        return result
    matching_indices = [
        index
        for index, other in enumerate(question.variants)
        if all(is_correct(call, evaluate_answer(env, call)) for call in other.calls)
    ]
    if BOOK_VARIANT in matching_indices:
        message = (
            f"This is right for the book's numbers, but your {STUDENT_VARIABLE} gives you others. "
            "Run all the cells again, and redo it with the numbers that they print."
        )
        return replace(result, message=message, lesson=None, matches_other_variant=True)
    # A single wrong number can match one of the other variants by chance.
    wrong_count = sum(not is_correct(call, actual) for call, actual in numeric)
    return replace(result, matches_other_variant=bool(matching_indices) and wrong_count > 1)


def _collect_written_answer(question: Question, env: Any) -> TestCaseResult:
    """Return the answer for manual grading.

    A blank answer also needs manual grading, because the student may have answered in another cell.
    """
    (call,) = question.get_calls(hidden=False)
    actual = evaluate_answer(env, call)
    answer = actual.value if is_correct(call, actual) else ""
    if call.view:
        writing = Writing(question.rubric, png=answer if _is_png(answer) else "")
    else:
        text = answer[:MAX_WRITING_LENGTH].strip().encode(errors="replace").decode()
        if len(answer) > MAX_WRITING_LENGTH:
            text += f"\n[Cut at {MAX_WRITING_LENGTH:,} characters]"
        writing = Writing(question.rubric, text=text)
    message = "This is graded manually."
    if writing.is_blank:
        message = f"This is blank: {call.name} holds no answer. The public check says why."
    return TestCaseResult(passed=False, message=message, needs_manual_grade=True, writing=writing)


def _is_png(base64_text: str) -> bool:
    try:
        return base64.b64decode(base64_text, validate=True).startswith(PNG_SIGNATURE)
    except ValueError:
        return False
