"""Applies adjustments to one submission's autograde results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from featurebook.checks.model import Criterion
from featurebook.gradebook.models import (
    Adjustment,
    AdjustmentType,
    AutogradeResult,
    ScoreBasis,
)
from featurebook.grading.results import CaseResult, FailureGroups, GradingResults, QuestionResult

PRECISION = 5  # Decimal places of every sum of points.


def compute_rubric_score(question: QuestionResult, earned: Iterable[Criterion]) -> float:
    """Return the automatic score plus the `earned` points, clamped to [0, `max_score`]."""
    points = question.score + sum(item.points for item in earned)
    return round(min(max(points, 0), question.max_score), PRECISION)


@dataclass(frozen=True)
class QuestionGrade:
    """One question's result, with the adjustment that applies to it."""

    question: QuestionResult
    basis: ScoreBasis
    adjustment: Adjustment | None = None

    @property
    def max_score(self) -> float:
        return self.basis.max_score or 0

    @cached_property
    def is_stale(self) -> bool:
        """Whether the manual score was given for another answer, automatic score or maximum."""
        adjustment = self.adjustment
        if not adjustment or adjustment.points is None or not self.max_score:
            return False
        return adjustment.basis.has_changed_field(self.basis)

    @cached_property
    def manual_score(self) -> float | None:
        """The manual score, or None if it is absent or stale, or `max_score` is 0."""
        if not self.adjustment or self.is_stale or not self.max_score:
            return None
        return self.adjustment.points

    @cached_property
    def needs_manual_grade(self) -> bool:
        if self.manual_score is not None or not self.max_score:
            return False
        return self.is_stale or self.question.needs_manual_grade

    @cached_property
    def score(self) -> float:
        """`manual_score` if it is not None, otherwise the automatic score."""
        return self.question.score if self.manual_score is None else self.manual_score

    @property
    def is_blank(self) -> bool:
        """Whether the answer is a written answer with no text and no figure."""
        writing = self.question.writing
        return bool(writing and writing.is_blank)

    @cached_property
    def is_scored_by_rubric(self) -> bool:
        """Whether `manual_score` equals the score computed from the earned rubric items."""
        if not self.adjustment or self.manual_score is None or not self.question.writing:
            return False
        rubric_score = compute_rubric_score(self.question, self.adjustment.rubric)
        return abs(self.manual_score - rubric_score) < 0.001

    @property
    def earned_items(self) -> tuple[Criterion, ...]:
        return self.adjustment.rubric if self.adjustment and self.is_scored_by_rubric else ()

    @property
    def passed_messages(self) -> list[str]:
        """The distinct messages of the test cases that passed."""
        cases = self.question.cases
        return list(dict.fromkeys(case.message for case in cases if case.passed and case.message))

    @property
    def undecided_messages(self) -> list[str]:
        """The distinct messages of the cases that need manual grading."""
        cases = (case for case in self.question.cases if case.needs_manual_grade)
        return list(dict.fromkeys(case.message for case in cases if case.message))

    def group_failures(self) -> tuple[FailureGroups, FailureGroups]:
        """Group the failed test cases, excluding cases that need manual grading."""
        failed = tuple(c for c in self.question.cases if not c.passed and not c.needs_manual_grade)
        return replace(self.question, cases=failed).group_failures() if failed else ([], [])


@dataclass(frozen=True)
class Scorecard:
    """The autograde results and adjustments from which one score is computed."""

    results: GradingResults
    questions: dict[str, QuestionGrade]
    code_sha256: str = ""
    totals: tuple[Adjustment, ...] = ()
    override: Adjustment | None = None
    file_choice: Adjustment | None = None
    needs_file_choice: bool = False
    # Totals and overrides of a superseded group submission, which need manual reassignment.
    orphaned: tuple[Adjustment, ...] = ()
    is_missing: bool = False

    @classmethod
    def from_results(cls, results: GradingResults) -> "Scorecard":
        """Return the scorecard of results that have no adjustments."""
        return cls(results, build_question_grades(AutogradeResult(results, path=""), []))

    @property
    def is_autograded(self) -> bool:
        return bool(self.results.questions)

    @cached_property
    def has_question_scores(self) -> bool:
        """Whether the questions were autograded, or at least one has manual points."""
        if self.is_autograded:
            return True
        adjustments = (question.adjustment for question in self.questions.values())
        is_begun = any(a and a.points is not None for a in adjustments)
        return is_begun and self.results.status != "error"

    @property
    def has_score(self) -> bool:
        """Whether a provisional or final score exists, from questions or an override."""
        return self.has_question_scores or self.override is not None

    @cached_property
    def max_score(self) -> float:
        return round(sum(question.max_score for question in self.questions.values()), PRECISION)

    @property
    def basis(self) -> ScoreBasis:
        """The current `ScoreBasis`, used to detect a stale override."""
        return ScoreBasis(answer_sha256=self.code_sha256, max_score=self.max_score)

    @property
    def is_override_stale(self) -> bool:
        return bool(self.override and self.override.basis.has_changed_field(self.basis))

    @cached_property
    def pending_subjects(self) -> list[str]:
        """The question ids and adjustment types that need manual grading or confirmation."""
        if not self.has_score:
            return []
        pending = []
        if self.is_override_stale:
            pending.append(AdjustmentType.OVERRIDE.value)
        elif not self.override:
            pending += [id_ for id_, grade in self.questions.items() if grade.needs_manual_grade]
            if self.needs_file_choice:
                pending.append(AdjustmentType.FILE.value)
        return list(dict.fromkeys([*pending, *(a.subject for a in self.orphaned)]))

    @cached_property
    def stale_adjustments(self) -> list[Adjustment]:
        """The adjustments whose basis has changed, and which need confirmation."""
        stale = [grade.adjustment for grade in self.questions.values() if grade.is_stale]
        if self.is_override_stale:
            stale.append(self.override)
        if self.needs_file_choice:
            stale.append(self.file_choice)
        return [adjustment for adjustment in stale if adjustment]

    @cached_property
    def adjustments(self) -> list[Adjustment]:
        """Every adjustment that applies, stale or not, oldest first."""
        scores = (grade.adjustment for grade in self.questions.values())
        found = [*scores, *self.totals, self.override, self.file_choice, *self.orphaned]
        return sorted(filter(None, found), key=lambda adjustment: adjustment.id)

    @cached_property
    def status(self) -> str:
        """`graded`, `waiting`, `rejected`, `error` or `missing`."""
        if self.has_score:
            return "waiting" if self.pending_subjects else "graded"
        return "missing" if self.is_missing else self.results.status

    @cached_property
    def current_score(self) -> float:
        """The provisional score, including totals and excluding stale scores, clamped at 0."""
        if not self.has_score:
            return 0
        if self.override and not self.is_override_stale:
            points = self.override.points or 0
        else:
            points = sum(question.score for question in self.questions.values())
        points += sum(total.points or 0 for total in self.totals)
        return round(max(points, 0), PRECISION)

    @property
    def final_score(self) -> float | None:
        """`current_score` if `status` is "graded", otherwise None."""
        return self.current_score if self.status == "graded" else None


def build_question_grades(
    result: AutogradeResult, adjustments: Sequence[Adjustment]
) -> dict[str, QuestionGrade]:
    """Pair each question with the last of `adjustments` that scores it."""
    by_question = {a.question_id: a for a in adjustments if a.type is AdjustmentType.SCORE}
    return {
        question.id: QuestionGrade(
            question=question,
            basis=ScoreBasis(
                answer_sha256=result.answer_hashes.get(question.id, ""),
                auto_score=question.score,
                max_score=question.max_score,
            ),
            adjustment=by_question.get(question.id.casefold()),
        )
        for question in result.results.questions
    }


def build_placeholder_result(template: GradingResults) -> AutogradeResult:
    """Return the questions of `template`, unscored, for a submission with no autograde result."""
    questions = tuple(
        QuestionResult(
            id=question.id,
            title=question.title,
            cases=(
                CaseResult(
                    "",
                    hidden=True,
                    points=question.max_score,
                    passed=False,
                    needs_manual_grade=True,
                ),
            ),
        )
        for question in template.questions
    )
    return AutogradeResult(replace(template, questions=questions), path="")
