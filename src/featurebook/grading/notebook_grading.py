"""Grades one notebook on one runtime."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from featurebook.grading.answer_resolution import AnswerResolver
from featurebook.grading.case_runner import (
    CaseResults,
    build_question_result,
    collect_public_checks,
    read_student_id,
    run_cases,
)
from featurebook.grading.environment_issues import EnvironmentIssue, EnvironmentIssueFinder
from featurebook.grading.manual_review import (
    OUTDATED_PARAMETERS_MESSAGE,
    compare_parameters,
    flag_ambiguous_answers,
    flag_outdated_parameters,
)
from featurebook.grading.notebook_run import RunConfig
from featurebook.grading.otter_api import OtterCase, OtterTest
from featurebook.grading.results import GradingResults, replace_surrogates
from featurebook.grading.version_dependence import find_version_dependent_cases

BLANK_STUDENT_ID_NOTE = (
    "STUDENT is blank, so the tests could not score some questions. Unless you fill it in and hand "
    "in again, those points need manual grading."
)


@dataclass(frozen=True)
class RuntimeResults:
    """The results on one runtime, with the inputs to the decision to retry on another runtime."""

    results: GradingResults
    version_dependent_cases: list[OtterCase]  # Failed cases that might pass on other versions.
    seconds_left: float


def grade_on_runtime(
    config: RunConfig, tests: Sequence[OtterTest], *, has_matching_versions: bool
) -> RuntimeResults:
    """Run the notebook and its test cases.

    `has_matching_versions` is true if the notebook's recorded library versions match the runtime's.
    """
    notebook, assignment = config.notebook, config.assignment
    with contextlib.closing(AnswerResolver(config)) as resolver:
        problems = resolver.run_notebook()
        resolver.choose_candidates(collect_public_checks(tests, resolver))
        # Public feedback quotes student output, so public cases run before hidden inputs are sent.
        results = run_cases(tests, resolver, hidden=False)
        student_id = read_student_id(tests, resolver)
        notes = [*notebook.notes, *resolver.describe_ambiguous_variables()]
        parameter_status, shown_parameters = compare_parameters(notebook, assignment, student_id)
        if parameter_status == "outdated":
            notes.append(OUTDATED_PARAMETERS_MESSAGE)
        results |= run_cases(tests, resolver, hidden=True)
        hit_limit = resolver.hit_limit
        if _is_required_student_id_missing(tests, results):
            notes.insert(0, BLANK_STUDENT_ID_NOTE)

        finder = EnvironmentIssueFinder(config, resolver, student_id)
        issues: dict[OtterCase, EnvironmentIssue] = {}
        for test in tests:
            results |= flag_ambiguous_answers(test, results, resolver)
            if parameter_status == "outdated":
                results |= flag_outdated_parameters(test, results, resolver, shown_parameters)
            issues |= finder.find_issues(test, results)
        version_dependent_cases = []
        if not has_matching_versions:
            cases = find_version_dependent_cases(tests, results, resolver, notebook.code)
            version_dependent_cases = [case for case in cases if case not in issues]
            for test in tests:
                issues = finder.find_version_issues(test, results) | issues
        results |= {case: issue.flag_case_result(results[case]) for case, issue in issues.items()}
    if student_id and finder.has_computed_student_id:
        student_id = ""  # A computed `STUDENT` may have had another value in the student's run.
    grading_results = GradingResults(
        "graded",
        assignment=assignment.name,
        title=assignment.title,
        file=replace_surrogates(notebook.file),
        questions=tuple(build_question_result(test, results) for test in tests),
        student=student_id,
        notes=tuple(map(replace_surrogates, notes)),
        problems=tuple(map(replace_surrogates, problems)),
        hit_limit=hit_limit,
        parameter_status=parameter_status,
        environment_issue=replace_surrogates(_summarize_issues(list(issues.values()))),
        runtime=config.runtime_name,
    )
    return RuntimeResults(grading_results, version_dependent_cases, resolver.seconds_left)


def _is_required_student_id_missing(tests: Sequence[OtterTest], results: CaseResults) -> bool:
    return any(
        results[case].needs_manual_grade
        for test in tests
        if test.question.requires_student_id
        for case in test.cases
    )


def _summarize_issues(issues: Sequence[EnvironmentIssue]) -> str:
    """Return the distinct causes on one line, for staff."""
    texts = (" ".join(f"{issue.cause} {issue.detail}".split()) for issue in issues)
    return " ".join(text[0].upper() + text[1:] for text in dict.fromkeys(texts))
