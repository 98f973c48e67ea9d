"""Formats grading results as terminal text and as Gradescope's `results.json`."""

import textwrap
from typing import Any

from featurebook.grading.results import GradingResults, QuestionResult


def format_results_as_text(results: GradingResults) -> str:
    """Return the complete feedback text, hidden cases included, without control characters."""
    if results.status == "graded":
        total = f"{results.title}: {results.score:g} of {results.max_score:g}"
        if results.pending_points:
            total += f", and {results.pending_points:g} more need manual grading"
        if blank_note := describe_blank_answers(results):
            total += f". {blank_note}"
        parts = [total, _format_notes(results), *map(_format_question, results.questions)]
    else:
        parts = [f"Not graded. {results.reason}"]
    text = "\n\n".join(filter(None, parts))
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def describe_blank_answers(results: GradingResults) -> str:
    """Return a sentence that names the written questions with no answer, or ""."""
    blank_ids = [
        question.id
        for question in results.questions
        if question.writing and question.writing.is_blank
    ]
    return f"Written answers that are blank: {', '.join(blank_ids)}." if blank_ids else ""


def format_results_for_gradescope(results: GradingResults) -> dict[str, Any]:
    """Return `results.json`. Points and hidden cases are shown once grades are published."""
    formats = {"output_format": "text", "test_output_format": "text", "stdout_visibility": "hidden"}
    if results.status != "graded":
        score = {"score": 0} if results.status == "rejected" else {}
        return {**formats, **score, "output": format_results_as_text(results)}
    tests = []
    for question in results.questions:
        tests.append(_build_public_test(question))
        if not question.writing:  # Gradescope adds the points of a manual question itself.
            tests.append(_build_hidden_test(question))
    if pending_ids := [
        question.id
        for question in results.questions
        if question.needs_manual_grade and not question.writing
    ]:
        tests.insert(0, _build_manual_grading_notice(pending_ids))
    return {**formats, "score": results.score, "output": _format_notes(results), "tests": tests}


def _build_manual_grading_notice(question_ids: list[str]) -> dict[str, Any]:
    """Return a failed test that lists `question_ids`, since Gradescope has no pending score."""
    return {
        "name": f"Needs manual grading: {', '.join(question_ids)}",
        "status": "failed",
        "output": "The autograder's score is not a final grade. It omits points that the course "
        "staff must decide. Each question below gives the cause.",
        "visibility": "after_published",
    }


def _build_public_test(question: QuestionResult) -> dict[str, Any]:
    failures = _format_failures(question, hidden=False)
    scoring = "This is graded manually." if question.writing else "Hidden cases decide the points."
    return {
        "name": f"{question.id}: public checks",
        "status": "failed" if failures else "passed",
        "output": failures or f"Passed. {scoring}\n{_format_remarks(question)}".strip(),
        "visibility": "visible",
    }


def _build_hidden_test(question: QuestionResult) -> dict[str, Any]:
    parts = [_format_measurement(question), _format_failures(question, hidden=True)]
    return {
        "name": question.id,
        "score": question.score,
        "max_score": question.max_score,
        "status": "passed" if question.score == question.max_score else "failed",
        "output": "\n".join(filter(None, parts)) or "All hidden cases passed.",
        "visibility": "after_published",
    }


def _format_question(question: QuestionResult) -> str:
    score = f"{question.score:g} of {question.max_score:g}"
    if question.needs_manual_grade:
        score = "needs manual grading"
    parts = [_format_remarks(question), _format_measurement(question), _format_failures(question)]
    body = textwrap.indent("\n".join(filter(None, parts)), "  ")
    return f"{question.id} {question.title}: {score}\n{body}".strip()


def _format_notes(results: GradingResults) -> str:
    return "\n\n".join([*results.notes, *results.problems])


def _format_remarks(question: QuestionResult) -> str:
    return "\n".join(case.message for case in question.cases if case.passed and case.message)


def _format_measurement(question: QuestionResult) -> str:
    if not question.measured:
        return ""
    return f"On the hidden data, your {question.measured.label} is {question.measured.value:.4g}."


def _format_failures(question: QuestionResult, *, hidden: bool | None = None) -> str:
    distinct, repeated = question.group_failures(hidden=hidden)
    blocks = []
    for case_names, case in distinct:
        heading = "Failed hidden case" if case.hidden else "Failed public check"
        if case.needs_manual_grade:
            heading = "Needs manual grading"
        message = case.message
        if case.lesson:
            message += f"\nReread: {case.lesson.title}\n{case.lesson.url}"
        blocks.append(f"{heading}: {case_names}\n{textwrap.indent(message, '  ')}")
    if repeated:
        case_names = "; ".join(names for names, _ in repeated)
        blocks.append(f"Also failed for the same reason: {case_names}")
    return "\n".join(blocks)
