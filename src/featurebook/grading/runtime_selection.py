"""Chooses the runtime whose result is a notebook's score.

A notebook whose recorded versions match a runtime runs only on that runtime. Any other notebook
runs on the closest runtime, and again on the next if a failure may be version-dependent. Only the
public checks select between the two results, so that the hidden cases allow no second attempt.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from featurebook.grading.assignment import Assignment
from featurebook.grading.notebook_grading import grade_on_runtime
from featurebook.grading.notebook_run import RunConfig
from featurebook.grading.otter_api import OtterTest
from featurebook.grading.results import CaseResult, GradingResults, QuestionResult
from featurebook.limits import Limits
from featurebook.sandbox.runners import Runner
from featurebook.submissions.notebook_parser import ParsedNotebook

RUNTIME_DEPENDENT_MESSAGE = (
    "This answer gives different results on different library versions, and the notebook does not "
    "record versions that the grader has. So it needs manual grading."
)


def grade_on_selected_runtime(
    runner: Runner,
    notebook: ParsedNotebook,
    assignment: Assignment,
    tests: Sequence[OtterTest],
    limits: Limits,
) -> GradingResults:
    """Return one runtime's results. Cases that pass only on another need manual grading."""
    recorded = notebook.saved_outputs.library_versions
    distances = {
        name: _measure_distance(recorded, runner.runtimes.get_library_versions(name))
        for name in runner.runtimes.names
    }
    closest, *others = sorted(distances, key=distances.__getitem__)
    is_match = bool(recorded) and not any(distances[closest])
    config = RunConfig(runner, closest, notebook, assignment, limits)
    first = grade_on_runtime(config, tests, has_matching_versions=is_match)
    if not first.version_dependent_cases or not others or first.seconds_left <= 0:
        return first.results

    # One time budget covers both runtimes, so that Gradescope's own timeout is never reached.
    limits = replace(limits, submission_seconds=first.seconds_left)
    config = replace(config, runtime_name=others[0], limits=limits)
    second = grade_on_runtime(config, tests, has_matching_versions=False)
    chosen, other = first.results, second.results
    # Students see public feedback at once, so a hidden failure alone must not change the runtime.
    has_public_failure = any(not case.hidden for case in first.version_dependent_cases)
    if has_public_failure and _count_public_passes(other) > _count_public_passes(chosen):
        chosen, other = other, chosen
    return _flag_runtime_dependent_cases(chosen, other)


def _measure_distance(recorded: Mapping[str, str], pinned: Mapping[str, str]) -> tuple[int, int]:
    """Count the libraries whose major versions differ, then those whose minor versions do."""
    pairs = [
        (version.split("."), pinned[library].split("."))
        for library, version in recorded.items()
        if library in pinned
    ]
    major_count = sum(actual[:1] != expected[:1] for actual, expected in pairs)
    return major_count, sum(actual[:2] != expected[:2] for actual, expected in pairs)


def _count_public_passes(results: GradingResults) -> int:
    cases = (case for question in results.questions for case in question.cases)
    return sum(case.passed for case in cases if not case.hidden)


def _flag_runtime_dependent_cases(chosen: GradingResults, other: GradingResults) -> GradingResults:
    questions = tuple(
        _flag_question(question, other_question, other.runtime)
        for question, other_question in zip(chosen.questions, other.questions, strict=True)
    )
    if questions == chosen.questions:
        return chosen
    issue = f"An answer fails on the {chosen.runtime} runtime and passes on {other.runtime}."
    environment_issue = f"{chosen.environment_issue} {issue}".strip()
    return replace(chosen, questions=questions, environment_issue=environment_issue)


def _flag_question(chosen: QuestionResult, other: QuestionResult, runtime: str) -> QuestionResult:
    """Flag the cases that fail only in `chosen`, if `other` has a higher attainable score."""
    if _get_attainable_score(other) <= _get_attainable_score(chosen):
        return chosen
    cases = (
        _flag_case(case, runtime)
        if _is_scored_failure(case) and not _is_scored_failure(other_case)
        else case
        for case, other_case in zip(chosen.cases, other.cases, strict=True)
    )
    return replace(chosen, cases=tuple(cases))


def _get_attainable_score(question: QuestionResult) -> float:
    return sum(case.points for case in question.cases if not _is_scored_failure(case))


def _is_scored_failure(case: CaseResult) -> bool:
    return bool(case.points) and not case.passed and not case.needs_manual_grade


def _flag_case(case: CaseResult, runtime: str) -> CaseResult:
    return CaseResult(
        name=case.name,
        hidden=case.hidden,
        points=case.points,
        passed=False,
        message=RUNTIME_DEPENDENT_MESSAGE,
        needs_manual_grade=True,
        evidence=f"It does not fail on the {runtime} runtime.\n{case.evidence or case.message}",
    )
