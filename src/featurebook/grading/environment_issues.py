"""Flags test cases for manual grading if the grader's environment may have made them fail.

An environment issue is a statement or call that may have worked on the student's machine. Only the
answers that depend on an issue are flagged. Any other wrong answer is scored automatically.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from featurebook.checks.model import Outcome, TestCaseResult
from featurebook.checks.variants import STUDENT_VARIABLE
from featurebook.grading.answer_resolution import AnswerResolver
from featurebook.grading.case_runner import CaseResults, list_failed_scored_cases
from featurebook.grading.dataflow import trace_affected_names
from featurebook.grading.error_classification import is_missing_resource_error
from featurebook.grading.failures import FailedStatement
from featurebook.grading.notebook_run import RunConfig
from featurebook.grading.otter_api import OtterCase, OtterTest
from featurebook.grading.version_dependence import find_library_errors
from featurebook.sandbox.runtime_locks import read_runtime_lock
from featurebook.submissions.definitions import find_definitions

MISSING_RESOURCE = "it needs a library or a file that the grader does not have."
KEYBOARD_INPUT = "it uses input(), and the grader cannot know what was typed."
COMPUTED_STUDENT_ID = (
    f"{STUDENT_VARIABLE} is not written out in the notebook, so the grader cannot know which "
    "numbers were shown."
)
MISMATCHED_STUDENT_ID = (
    f"the notebook's numbers come from another id than the one in {STUDENT_VARIABLE}."
)
# Statements that bind names dynamically. If such a statement fails, any name may be undefined.
BINDS_UNKNOWN_NAMES = re.compile(r"import \*|%run\b|%load\b|\bexec\(")


@dataclass(frozen=True)
class EnvironmentIssue:
    """The reason that a failed case needs manual grading. `cause` never quotes a hidden result."""

    cause: str
    detail: str = ""  # Included only in the staff-visible `evidence`.

    def flag_case_result(self, result: TestCaseResult) -> TestCaseResult:
        """Return `result` with `needs_manual_grade` set and its hint replaced by `cause`."""
        return TestCaseResult(
            False,
            f"The grader could not check this answer, so it needs manual grading: {self.cause}",
            needs_manual_grade=True,
            measured=result.measured,
            evidence="\n".join(filter(None, [self.cause, self.detail, result.evidence])),
        )


class EnvironmentIssueFinder:
    """Finds the environment issues of one notebook, after its test cases have run."""

    def __init__(self, config: RunConfig, resolver: AnswerResolver, student_id: str | None) -> None:
        self._student_id = student_id
        self._config, self._notebook, self._resolver = config, config.notebook, resolver

    @cached_property
    def has_computed_student_id(self) -> bool:
        """Whether `STUDENT` is assigned something other than a literal, such as `input()`."""
        assignments = [
            definition
            for cell in self._notebook.code
            if STUDENT_VARIABLE in cell
            for definition in find_definitions(cell)
            if definition.name == STUDENT_VARIABLE
        ]
        return any(definition.reads for definition in assignments[-1:])

    def find_issues(
        self, test: OtterTest, results: CaseResults
    ) -> dict[OtterCase, EnvironmentIssue]:
        """Map each failed case of `test` that an environment issue affects to that issue."""
        issues = {
            case: self._find_issue(test, case) for case in list_failed_scored_cases(test, results)
        }
        return {case: issue for case, issue in issues.items() if issue}

    def find_version_issues(
        self, test: OtterTest, results: CaseResults
    ) -> dict[OtterCase, EnvironmentIssue]:
        """Return an issue for each failed case whose exception may depend on library versions.

        Call this only if the notebook's library versions are unknown or match no runtime.
        """
        saved = self._notebook.saved_outputs
        # Without a saved check, only versions that are known to differ justify a review.
        if not saved.passed_checks.get(test.question.id, bool(saved.library_versions)):
            return {}
        failed_names = {
            name
            for case in test.cases
            if not case.hidden and not results[case].passed
            for name in case.names
        }
        versions = ", ".join(map(" ".join, saved.library_versions.items())) or "not recorded"
        issue = EnvironmentIssue(
            "it raises an error on the grader's library versions, and may not on those that it "
            "was written with.",
            f"The student's versions: {versions}.",
        )
        return {
            case: issue
            for case in list_failed_scored_cases(test, results)
            if any(
                name in failed_names and find_library_errors(name, self._resolver)
                for name in case.names
            )
        }

    def _find_issue(self, test: OtterTest, case: OtterCase) -> EnvironmentIssue | None:
        outcomes = [outcome for name in case.names for outcome in self._resolver.outcomes[name]]
        for name in case.names:
            if cause := self._affected_names.get(name):
                return EnvironmentIssue(cause)
        for outcome in outcomes:
            if is_missing_resource_error(outcome.error_types, outcome.text):
                detail = f"{outcome.error_types[0]}: {outcome.text}"
                return EnvironmentIssue(MISSING_RESOURCE, detail)
        for name in case.names:
            if detail := self._resolver.get_missing_resource(name):
                return EnvironmentIssue(MISSING_RESOURCE, detail)
        if _has_undefined_answer(outcomes):
            for failure, cause in self._causes_by_failure.items():
                if BINDS_UNKNOWN_NAMES.search(failure.code):
                    return EnvironmentIssue(cause)
        is_answered = any(outcome.kind == "value" for outcome in outcomes)
        if test.question.variants and is_answered:
            if self.has_computed_student_id:
                return EnvironmentIssue(COMPUTED_STUDENT_ID)
            if (
                self._resolver.parameter_ids
                and self._student_id not in self._resolver.parameter_ids
            ):
                return EnvironmentIssue(MISMATCHED_STUDENT_ID)
        return None

    @cached_property
    def _affected_names(self) -> dict[str, str]:
        cells = self._notebook.code
        if not self._causes_by_failure and not any("input(" in cell for cell in cells):
            return {}
        return trace_affected_names(cells, self._causes_by_failure, {"input": KEYBOARD_INPUT})

    @cached_property
    def _causes_by_failure(self) -> dict[FailedStatement, str]:
        return {
            failure: f"{cause}\n{failure}"
            for failure in (*self._resolver.failures, *self._resolver.guarded_failures)
            if (cause := self._classify_failure(failure))
        }

    def _classify_failure(self, failure: FailedStatement) -> str:
        """Return the environment issue that may have caused `failure`, or an empty string."""
        if failure.lacks_resource:
            return MISSING_RESOURCE
        if failure.exceeded_limit and not self._has_answer_definition(failure.cell_source):
            return "it depends on a cell that exceeded one of the grader's limits."
        if failure.error_type == "SyntaxError":
            name = self._config.runtime_name
            actual = self._config.runner.runtimes.get_interpreter(name).version
            recorded = self._notebook.saved_outputs.python_version
            expected = recorded or read_runtime_lock(name).python_version
            if actual < expected:
                return "it may need Python {}.{}, and the grader has {}.{}.".format(
                    *expected, *actual
                )
        return ""

    def _has_answer_definition(self, cell_source: str) -> bool:
        names = self._notebook.manifest.names
        return any(definition.name in names for definition in find_definitions(cell_source))


def _has_undefined_answer(outcomes: Sequence[Outcome]) -> bool:
    return any(item.kind in ("missing", "stub") or item.undefined_name for item in outcomes)
