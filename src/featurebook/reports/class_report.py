"""Renders `report.html`: score statistics, warnings and common mistakes."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from featurebook.checks.model import Lesson, Measured, Mistake
from featurebook.gradebook.scorecard import QuestionGrade
from featurebook.gradebook.scoring import Grade
from featurebook.reports.grades_csv import format_question_score
from featurebook.reports.warning_codes import ReportWarning, WarningCode
from featurebook.templating import render_template

BIN_COUNT = 10


@dataclass(frozen=True)
class QuestionStatistics:
    """The class's score statistics for one question."""

    id: str
    title: str
    lesson: Lesson | None
    max_score: float
    scores: list[float]  # Excludes answers that need manual grading.
    full_score_count: int
    pending_count: int
    measurements: list[Measured]
    values_by_rung: list[list[float]]  # Measured values, indexed by the number of rungs reached.


@dataclass(frozen=True)
class MistakeCount:
    """A known mistake, and the grades whose results contain it."""

    question_id: str
    mistake: Mistake
    grades: list[Grade]


@dataclass(frozen=True)
class AssignmentStatistics:
    """The class's score statistics for one assignment, including provisional scores."""

    title: str
    score_count: int
    status_counts: Counter[str]
    max_score: float
    mean: float
    median: float
    histogram: list[int]
    questions: list[QuestionStatistics]
    mistakes: list[MistakeCount]


def group_warnings(warnings: Sequence[ReportWarning]) -> dict[WarningCode, list[ReportWarning]]:
    """Group warnings by code, in the order of `WarningCode`."""
    groups: dict[WarningCode, list[ReportWarning]] = {code: [] for code in WarningCode}
    for warning in warnings:
        groups[warning.code].append(warning)
    return {code: group for code, group in groups.items() if group}


def render_class_report(
    grades: Sequence[Grade],
    warnings: Sequence[ReportWarning],
    *,
    system_paths: Sequence[str],
    upload_summaries: Sequence[str],
    test_sources: Sequence[str],
) -> str:
    """Render the report for `grades`, which include students with no submission."""
    by_assignment: dict[str, list[Grade]] = defaultdict(list)
    for grade in grades:
        by_assignment[grade.assignment].append(grade)
    exempt_slugs = {w.grade.slug for w in warnings if w.grade and w.code is WarningCode.EXEMPT}
    return render_template(
        "report.html",
        grades=[grade for grade in grades if grade.is_reported],
        submissions={g.submission.id: g.submission for g in grades if g.submission}.values(),
        warning_groups=group_warnings(warnings),
        action_count=sum(warning.code.value.needs_action for warning in warnings),
        assignments=[
            _compute_statistics([grade for grade in group if grade.slug not in exempt_slugs])
            for group in by_assignment.values()
            if any(grade.scorecard.has_score for grade in group)
        ],
        has_several_assignments=len(by_assignment.keys() - {""}) > 1,
        system_paths=system_paths,
        upload_summaries=upload_summaries,
        test_sources=test_sources,
        format_question_score=format_question_score,
    )


def _compute_statistics(grades: Sequence[Grade]) -> AssignmentStatistics:
    scored = [grade for grade in grades if grade.scorecard.has_score]
    scorecards = [grade.scorecard for grade in scored]
    scores = [scorecard.current_score for scorecard in scorecards]
    scaled_scores = (round(s.current_score / (s.max_score or 1) * BIN_COUNT, 6) for s in scorecards)
    bins = Counter(min(int(scaled_score), BIN_COUNT - 1) for scaled_score in scaled_scores)
    by_question: dict[str, list[QuestionGrade]] = defaultdict(list)
    for scorecard in (s for s in scorecards if s.has_question_scores):
        for id_, question in scorecard.questions.items():
            if not question.needs_manual_grade or id_ in scorecard.pending_subjects:
                by_question[id_].append(question)
    return AssignmentStatistics(
        title=scorecards[0].results.title,
        score_count=len(scored),
        status_counts=Counter(grade.scorecard.status for grade in grades),
        max_score=statistics.mode(scorecard.max_score for scorecard in scorecards),
        mean=statistics.fmean(scores),
        median=statistics.median(scores),
        histogram=[bins[index] for index in range(BIN_COUNT)],
        questions=[_compute_question_statistics(group) for group in by_question.values()],
        mistakes=_count_mistakes(scored),
    )


def _count_mistakes(grades: Sequence[Grade]) -> list[MistakeCount]:
    counts: dict[tuple[str, str], MistakeCount] = {}
    for grade in grades:
        for question in grade.result.results.questions:
            mistakes = {case.mistake.id: case.mistake for case in question.cases if case.mistake}
            for mistake in mistakes.values():
                count = MistakeCount(question.id, mistake, [])
                counts.setdefault((question.id, mistake.id), count).grades.append(grade)
    return sorted(counts.values(), key=lambda c: (-len(c.grades), c.question_id, c.mistake.id))


def _compute_question_statistics(grades: Sequence[QuestionGrade]) -> QuestionStatistics:
    questions = [grade.question for grade in grades]
    # Results in format version 1 name a lesson only in their failed cases.
    lessons = [q.lesson for q in questions] + [case.lesson for q in questions for case in q.cases]
    decided = [grade for grade in grades if not grade.needs_manual_grade]
    measurements = [question.measured for question in questions if question.measured]
    rung_count = len(measurements[0].rungs) if measurements else 0
    values_by_rung: list[list[float]] = [[] for _ in range(rung_count + 1)]
    for question in questions:
        if question.measured:
            reached = sum(case.hidden and case.passed for case in question.cases)
            values_by_rung[min(reached, rung_count)].append(question.measured.value)
    return QuestionStatistics(
        id=questions[0].id,
        title=questions[0].title,
        lesson=next(filter(None, lessons), None),
        max_score=statistics.mode(grade.max_score for grade in grades),
        scores=[grade.score for grade in decided],
        full_score_count=sum(grade.score >= grade.max_score for grade in decided),
        pending_count=len(grades) - len(decided),
        measurements=measurements,
        values_by_rung=values_by_rung,
    )
