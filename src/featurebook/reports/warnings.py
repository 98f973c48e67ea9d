"""Computes the class report's warnings from the current grades."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from featurebook.checks.model import Criterion
from featurebook.gradebook.models import Adjustment, AdjustmentType, GradebookSnapshot
from featurebook.gradebook.rubrics import describe_rubric_mismatch
from featurebook.gradebook.scorecard import QuestionGrade
from featurebook.gradebook.scoring import Grade
from featurebook.reports.similarity import find_similar_submissions
from featurebook.reports.warning_codes import ReportWarning, WarningCode
from featurebook.submissions.file_status import SelectionFlag

# Returns the warning's detail, which can be empty, or None if it does not apply to the grade.
GradeCheck = Callable[[Grade], str | None]


def find_warnings(
    snapshot: GradebookSnapshot,
    grades: Sequence[Grade],
    rubrics: Mapping[tuple[str, str], Sequence[Criterion]],
) -> Iterator[ReportWarning]:
    """Yield the warnings about grades, adjustments, rubrics and similar submissions."""
    for grade in (grade for grade in grades if grade.is_reported):
        for code, check in GRADE_CHECKS.items():
            if (detail := check(grade)) is not None:
                yield ReportWarning(code, grade, detail)
    yield from _find_adjustment_warnings(snapshot, grades)
    yield from _find_rubric_mismatches(grades, rubrics)
    by_assignment = defaultdict(list)
    for grade in (grade for grade in grades if grade.scorecard.is_autograded):
        by_assignment[grade.assignment].append(grade)
    for group in by_assignment.values():
        yield from _find_different_tests(group)
        yield from _find_blank_student_ids(group)
    yield from find_similar_submissions(grades)


def describe_adjustment(adjustment: Adjustment) -> str:
    """Return a summary such as `total -2` or `q1 1.5`."""
    if adjustment.type is AdjustmentType.FILE:
        return f"file {adjustment.file_name}"
    if adjustment.points is None:
        return f"{adjustment.subject} comment"
    sign = "+" if adjustment.type is AdjustmentType.TOTAL else ""
    return f"{adjustment.subject} {adjustment.points:{sign}g}"


def _check_status(status: str) -> GradeCheck:
    return lambda g: g.scorecard.results.reason if g.scorecard.status == status else None


def _check_flag(flag: SelectionFlag) -> GradeCheck:
    """Return a check for selection `flag`, suppressed by a file choice or an override."""

    def check_grade(grade: Grade) -> str | None:
        is_decided = grade.scorecard.file_choice or grade.scorecard.override
        return (
            grade.submission.flags.get(flag.value) if grade.submission and not is_decided else None
        )

    return check_grade


def _list_unreviewed_deductions(grade: Grade) -> list[QuestionGrade]:
    """Return the questions with a score below `max_score` and no manual score."""
    if grade.scorecard.override or not grade.scorecard.is_autograded:
        return []
    questions = grade.scorecard.questions.values()
    return [q for q in questions if q.manual_score is None and q.score < q.max_score]


def _check_outdated_parameters(grade: Grade) -> str | None:
    if grade.result.results.parameter_status != "outdated":
        return None
    pending = (q for q in _list_unreviewed_deductions(grade) if q.needs_manual_grade)
    return "" if any(q.question.has_variants for q in pending) else None


def _check_environment_issue(grade: Grade) -> str | None:
    if not (issue := grade.result.results.environment_issue):
        return None
    return issue if _list_unreviewed_deductions(grade) else None


def _check_pending_subjects(grade: Grade) -> str | None:
    scorecard = grade.scorecard
    decided_before = {a.subject for a in [*scorecard.stale_adjustments, *scorecard.orphaned]}
    descriptions = [
        "choose between files with different scores" if subject == "file" else subject
        for subject in scorecard.pending_subjects
        if subject.casefold() not in decided_before
    ]
    return ", ".join(descriptions) or None


def _check_stale_adjustments(grade: Grade) -> str | None:
    scorecard = grade.scorecard
    pending = {subject.casefold() for subject in scorecard.pending_subjects}
    stale = [describe_adjustment(a) for a in scorecard.stale_adjustments if a.subject in pending]
    orphaned = [
        f"{describe_adjustment(adjustment)} for a former group (undo it, and enter it again for "
        "whoever should have it)"
        for adjustment in scorecard.orphaned
    ]
    return "; ".join([*stale, *orphaned]) or None


def _check_migrated_adjustments(grade: Grade) -> str | None:
    noted = (a for a in grade.scorecard.adjustments if a.review_note)
    return " ".join(f"{describe_adjustment(a)}: {a.review_note}" for a in noted) or None


def _check_override(grade: Grade) -> str | None:
    scorecard = grade.scorecard
    if not scorecard.override or scorecard.is_override_stale or not scorecard.is_autograded:
        return None
    return f"{describe_adjustment(scorecard.override)}. The tests give {scorecard.results.score:g}."


def _check_above_maximum(grade: Grade) -> str | None:
    scorecard = grade.scorecard
    excesses = [
        f"{id_} {question.score:g} of {question.max_score:g}"
        for id_, question in scorecard.questions.items()
        if question.score > question.max_score
    ]
    # A class-wide bonus is extra credit by definition.
    class_bonus = sum(total.points or 0 for total in scorecard.totals if total.target.is_class)
    if round(scorecard.current_score - max(class_bonus, 0), 5) > scorecard.max_score:
        excesses.append(f"total {scorecard.current_score:g} of {scorecard.max_score:g}")
    return "; ".join(excesses) or None


def _check_draft(grade: Grade) -> str | None:
    entries = (member.roster_entry for member in grade.members)
    return "" if grade.submission and any(e and e.is_draft for e in entries) else None


def _check_owner(grade: Grade) -> str | None:
    if not grade.submission or any(member.roster_entry for member in grade.members):
        return None
    return grade.submission.attempts[0].owner_warning or None


def _check_limit(grade: Grade) -> str | None:
    results = grade.result.results
    return f"The tests give {results.score:g}." if results.hit_limit else None


def _check_suspicious_metric(grade: Grade) -> str | None:
    details = [
        f"{id_}: {measured.label} {measured.value:.4g}."
        for id_, question in grade.scorecard.questions.items()
        if (measured := question.question.measured)
        and measured.too_good
        and question.manual_score is None
    ]
    return " ".join(details) or None


def _check_adjustments(grade: Grade) -> str | None:
    scorecard = grade.scorecard
    if not scorecard.has_score:
        return None
    written = [q.adjustment for q in scorecard.questions.values() if q.question.writing]
    excluded = [*written, *scorecard.stale_adjustments, *scorecard.orphaned]
    own = (a for a in scorecard.adjustments if not a.target.is_class and a not in excluded)
    return "; ".join(map(describe_adjustment, own)) or None


def _check_late_submission(grade: Grade) -> str | None:
    if not grade.is_late:
        return None
    totals = grade.scorecard.totals if grade.scorecard.has_score else ()
    deductions = [total for total in totals if (total.points or 0) < 0]
    return "; ".join(f"{describe_adjustment(d)} {d.reason}".strip() for d in deductions)


def _check_other_variant(grade: Grade) -> str | None:
    question_ids = [
        question.id
        for question in grade.result.results.questions
        if any(case.matches_other_variant for case in question.cases)
        and not any(case.mistake for case in question.cases)
    ]
    return ", ".join(question_ids) or None


GRADE_CHECKS: dict[WarningCode, GradeCheck] = {
    WarningCode.GRADER_ERROR: _check_status("error"),
    WarningCode.OUTDATED_PARAMETERS: _check_outdated_parameters,
    WarningCode.ENVIRONMENT_ISSUE: _check_environment_issue,
    WarningCode.NEEDS_MANUAL_GRADE: _check_pending_subjects,
    WarningCode.STALE_ADJUSTMENT: _check_stale_adjustments,
    WarningCode.MIGRATED_ADJUSTMENT: _check_migrated_adjustments,
    WarningCode.OVERRIDE_WITH_SUBMISSION: _check_override,
    WarningCode.ABOVE_MAXIMUM: _check_above_maximum,
    WarningCode.REJECTED: _check_status("rejected"),
    WarningCode.DRAFT: _check_draft,
    WarningCode.UNANSWERED: _check_flag(SelectionFlag.UNANSWERED),
    WarningCode.UNREADABLE_FILE: _check_flag(SelectionFlag.UNREADABLE_FILE),
    WarningCode.CHECKPOINT: _check_flag(SelectionFlag.CHECKPOINT),
    WarningCode.NON_CODE_ANSWER: _check_flag(SelectionFlag.NON_CODE_ANSWER),
    WarningCode.MULTIPLE_VERSIONS: _check_flag(SelectionFlag.MULTIPLE_VERSIONS),
    WarningCode.AMBIGUOUS_OWNER: _check_owner,
    WarningCode.LIMIT_EXCEEDED: _check_limit,
    WarningCode.TOO_GOOD: _check_suspicious_metric,
    WarningCode.ADJUSTED: _check_adjustments,
    WarningCode.LATE: _check_late_submission,
    WarningCode.OTHER_VARIANT: _check_other_variant,
}


def _find_adjustment_warnings(
    snapshot: GradebookSnapshot, grades: Sequence[Grade]
) -> Iterator[ReportWarning]:
    """Yield warnings for class-wide adjustments, and for adjustments that apply to no grade."""
    applied_ids = {a.id for grade in grades for a in grade.scorecard.adjustments}
    for adjustment in snapshot.adjustments:
        detail = describe_adjustment(adjustment)
        if adjustment.target.is_class:
            subject = f"Everyone with a score in {adjustment.target.assignment}"
            yield ReportWarning(WarningCode.ADJUSTED, None, detail, subject)
        elif adjustment.id not in applied_ids:
            subject = adjustment.student_label
            yield ReportWarning(WarningCode.UNAPPLIED_ADJUSTMENT, None, detail, subject)


def _find_rubric_mismatches(
    grades: Sequence[Grade], rubrics: Mapping[tuple[str, str], Sequence[Criterion]]
) -> Iterator[ReportWarning]:
    questions = {
        (grade.assignment, question.id): question
        for grade in grades
        for question in grade.result.results.questions
    }
    for (assignment, question_id), rubric in rubrics.items():
        if detail := describe_rubric_mismatch(rubric, questions[assignment, question_id].max_score):
            yield ReportWarning(WarningCode.RUBRIC_SUM, None, detail, f"{assignment} {question_id}")


def _find_different_tests(grades: Sequence[Grade]) -> Iterator[ReportWarning]:
    """Yield a warning for each grade whose `tests_sha256` differs from the most common value."""
    by_tests = defaultdict(list)
    for grade in grades:
        by_tests[grade.result.tests_sha256].append(grade)
    majority, *others = sorted(by_tests.values(), key=len, reverse=True)
    for grade in (grade for group in others for grade in group):
        detail = f"Not the tests of {len(majority)} others."
        yield ReportWarning(WarningCode.DIFFERENT_TESTS, grade, detail)


def _find_blank_student_ids(grades: Sequence[Grade]) -> Iterator[ReportWarning]:
    if any(grade.result.results.student for grade in grades):
        blank = (grade for grade in grades if grade.result.results.student == "")
        yield from (ReportWarning(WarningCode.BLANK_STUDENT_ID, grade) for grade in blank)
