"""Flags cases for manual grading when the parameters changed or an answer is ambiguous."""

import json
from collections.abc import Mapping
from typing import Any

from featurebook.checks.evaluation import evaluate_answer
from featurebook.checks.model import TestCaseResult
from featurebook.checks.variants import VARIANTS_FILE, select_variant
from featurebook.grading.answer_resolution import AnswerResolver
from featurebook.grading.assignment import Assignment
from featurebook.grading.case_runner import CaseResults, list_failed_scored_cases, run_case
from featurebook.grading.otter_api import OtterTest
from featurebook.grading.results import ParameterStatus
from featurebook.submissions.notebook_parser import CHECK_CALL, ParsedNotebook
from featurebook.submissions.packed_files import read_shown_parameters

OUTDATED_PARAMETERS_MESSAGE = (
    "This notebook gave you other numbers than the tests now have, which is not your fault. Any "
    "answer that does not fit the new ones needs manual grading. Tell your instructor if any does."
)
AMBIGUOUS_ANSWER_MESSAGE = (
    "Your notebook holds two answers here, because of an error or a name that is used again. "
    "They do not score the same, so these points need manual grading."
)


def compare_parameters(
    notebook: ParsedNotebook, assignment: Assignment, student_id: str | None
) -> tuple[ParameterStatus, dict[str, Any]]:
    """Return the handout parameters' status relative to `versions.py`, and their values."""
    if student_id is None:
        return "current", {}
    variants = json.loads(assignment.tables[VARIANTS_FILE])
    shown = read_shown_parameters(notebook.cells, student_id)
    code = "\n".join(notebook.code)
    if not shown and CHECK_CALL.search(code) and "my_numbers(" not in code:
        shown = variants[0]  # The handout was issued before the assignment had variants.
    current = select_variant(variants, student_id)
    if any(current.get(name) != value for name, value in shown.items()):
        return "outdated", shown
    return "current" if shown or not student_id else "unknown", shown


def flag_outdated_parameters(
    test: OtterTest, results: CaseResults, resolver: AnswerResolver, shown: Mapping[str, Any]
) -> CaseResults:
    """Return the failed cases that need manual grading because the student saw other parameters.

    Unanswered cases are excluded.
    """
    if not test.question.variants:
        return {}
    evidence = f"Their notebook showed them {json.dumps(shown)[:2000]}"
    return {
        case: TestCaseResult(
            False, OUTDATED_PARAMETERS_MESSAGE, needs_manual_grade=True, evidence=evidence
        )
        for case in list_failed_scored_cases(test, results)
        if evaluate_answer(resolver, case.calls[0]).kind == "value"
    }


def flag_ambiguous_answers(
    test: OtterTest, results: CaseResults, resolver: AnswerResolver
) -> CaseResults:
    """Return the failed cases that a higher-scoring candidate passes, for manual grading.

    Awarding the higher score would allow two attempts, and the lower could reject a correct answer.
    """
    if not (failed_cases := list_failed_scored_cases(test, results)):
        return {}
    score = sum(case.points for case in test.cases if results[case].passed)
    for alternative in resolver.list_alternatives(test.question.names):
        passed = [case for case in test.cases if case.points and run_case(case, alternative).passed]
        if sum(case.points for case in passed) > score:
            return {
                case: TestCaseResult(
                    False,
                    AMBIGUOUS_ANSWER_MESSAGE,
                    needs_manual_grade=True,
                    evidence="One of their two answers passes. The other fails:\n"
                    + (results[case].evidence or results[case].message),
                )
                for case in failed_cases
                if case in passed
            }
    return {}
