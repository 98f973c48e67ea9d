"""Loads grades for the web UI, and saves manual adjustments."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from featurebook.checks.model import Criterion
from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.gradebook.adjustments import append_adjustment, build_revision, undo_adjustment
from featurebook.gradebook.adjustments_sync import merge_adjustments_file
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import (
    WHOLE_CLASS,
    Adjustment,
    AdjustmentTarget,
    AdjustmentType,
    ScoreBasis,
)
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.gradebook.rubrics import load_rubrics, save_rubric_item
from featurebook.gradebook.scorecard import QuestionGrade, compute_rubric_score
from featurebook.gradebook.scoring import Grade, compute_grades
from featurebook.gradebook.snapshot import SnapshotLoader
from featurebook.gradebook.student_lookup import StudentLookup, UnresolvedRowError, find_result


class EditConflictError(UserError):
    """The adjustment or answer changed after the page was rendered."""

    def __init__(self) -> None:
        super().__init__(
            "The score or the answer was changed elsewhere. This is how it stands now."
        )


class AboveMaximumError(UserError):
    """A score is above its maximum, and was not confirmed as extra credit."""

    def __init__(self, points: float, max_score: float) -> None:
        super().__init__(
            f"{points:g} is above the maximum of {max_score:g}. To give it as extra credit, tick "
            "Extra credit and save again."
        )


@dataclass(frozen=True)
class Decision:
    """A grader's form input for one subject: a question id, `total`, `override` or `file`."""

    subject: str
    version: str  # The result of `get_version` when the page was rendered.
    points: float | None = None
    reason: str = ""
    rubric: tuple[Criterion, ...] = ()
    file_name: str = ""
    is_extra_credit: bool = False


class ManualGradingService:
    """Opens a session on one output directory for each request. It is thread-safe."""

    def __init__(self, directory: OutputDirectory) -> None:
        self.directory = directory
        self.loader = SnapshotLoader(directory)
        self.export_error = ""  # The error message of the last export, or empty on success.

    @contextlib.contextmanager
    def open_session(self) -> Iterator["GradingSession"]:
        """Merge any edit to adjustments.csv, then hold a transaction until the block ends."""
        with self.directory.open_database() as gradebook:
            csv_error = ""
            try:
                merge_adjustments_file(gradebook, self.loader)
            except UserError as error:  # An invalid CSV file must not block grading in the web UI.
                csv_error = str(error)
            with gradebook.transaction():
                yield GradingSession(gradebook, self.loader, csv_error or self.export_error)


class GradingSession:
    """The grades, adjustments and rubrics of a gradebook, within one transaction."""

    def __init__(self, gradebook: Gradebook, loader: SnapshotLoader, export_error: str) -> None:
        self.directory = loader.directory
        self.export_error = export_error
        self._gradebook = gradebook
        self._loader = loader
        self._reload_grades()

    def list_answers(self, assignment: str, question_id: str) -> list[Grade]:
        """Return a grade for each distinct answer to `question_id`, sorted by anonymous key."""
        answers: dict[object, Grade] = {}
        for grade in sorted(self.grades.values(), key=lambda g: (g.is_individual, g.url_key)):
            scorecard = grade.scorecard
            question = scorecard.questions.get(question_id)
            if grade.assignment == assignment and question and scorecard.has_question_scores:
                owner = (grade.submission or grade).slug
                answers.setdefault((owner, question.basis, _get_id(question.adjustment)), grade)
        return sorted(answers.values(), key=lambda grade: grade.url_key)

    def save_decision(self, grade: Grade, decision: Decision, *, for_group: bool = False) -> None:
        """Save `decision` as an adjustment to `grade`. Repeated requests are idempotent.

        With `for_group`, the adjustment targets the group unless the member has an individual one.
        """
        adjustment = self._build_adjustment(grade, decision)
        current = list_adjustments(grade, decision.subject)
        if decision.version != get_version(grade, decision.subject):
            is_stale = any(a in grade.scorecard.stale_adjustments for a in current)
            if not is_stale and current and _is_same_decision(current[-1], adjustment):
                return
            raise EditConflictError
        if adjustment.type is AdjustmentType.TOTAL:
            self._append_adjustment(adjustment)
            return
        previous = current[-1] if current and not current[-1].target.is_class else None
        is_shared = not previous or previous.target.student_id is None
        if grade.is_individual and grade.submission and is_shared:
            if for_group:
                target = AdjustmentTarget(grade.assignment, grade.submission.id)
                adjustment = replace(adjustment, target=target, student_label=grade.submission.slug)
            else:
                previous = None
        is_blank = adjustment.points is None and not (adjustment.reason or adjustment.file_name)
        if previous and (is_blank or adjustment.file_name != previous.file_name):
            self.undo_adjustment(previous.id)
            previous = None
        if previous:
            adjustment = replace(
                adjustment,
                target=previous.target,
                student_label=previous.student_label,
                extra_cells=previous.extra_cells,
                replaces_id=previous.id,
            )
        if not is_blank:
            self._append_adjustment(adjustment)

    def add_class_total(self, assignment: str, decision: Decision) -> None:
        """Add `decision.points` to every score in `assignment`. The operation is idempotent."""
        adjustment = Adjustment(
            target=AdjustmentTarget(assignment),
            student_label=WHOLE_CLASS,
            type=AdjustmentType.TOTAL,
            points=decision.points,
            reason=decision.reason,
        )
        current = self.list_class_adjustments(assignment)
        if decision.version == hash_adjustments(current):
            self._append_adjustment(adjustment)
        elif not current or not _is_same_decision(current[-1], adjustment):
            raise EditConflictError

    def list_class_adjustments(self, assignment: str) -> list[Adjustment]:
        """Return the active class-wide adjustments of an assignment."""
        return [a for a in self.adjustments.values() if a.target == AdjustmentTarget(assignment)]

    def undo_adjustment(self, adjustment_id: int) -> None:
        """Deactivate adjustment `adjustment_id`. Does nothing if it is already undone."""
        if adjustment := self.adjustments.get(adjustment_id):
            undo_adjustment(self._gradebook, adjustment, "page")
            self._reload_grades()
            return
        sql = "SELECT 1 FROM adjustment WHERE replaces_id = ? AND type = 'undo'"
        if not self._gradebook.query(sql, adjustment_id):
            raise EditConflictError

    def confirm_adjustment(self, grade: Grade, subject: str, version: str) -> None:
        """Update the `basis` of the adjustment for `subject`, keeping its points and reason."""
        current = list_adjustments(grade, subject)
        if not current:
            raise EditConflictError
        adjustment = current[-1]
        if adjustment not in grade.scorecard.stale_adjustments and not adjustment.review_note:
            return
        if version != get_version(grade, subject):
            raise EditConflictError
        basis = grade.get_basis(adjustment.type, adjustment.question_id)
        if adjustment.target.is_class:
            basis = ScoreBasis(max_score=basis.max_score)
        self._append_adjustment(
            replace(build_revision(adjustment, "page"), basis=basis, review_note="")
        )

    def set_rubric_points(self, assignment: str, question_id: str, item: Criterion) -> None:
        """Change an item's points, in the rubric and in every score that includes the item."""
        save_rubric_item(self._gradebook, assignment, question_id, item)
        for grade in self.list_answers(assignment, question_id):
            question = grade.scorecard.questions[question_id]
            if not (adjustment := question.adjustment) or adjustment.id not in self.adjustments:
                continue
            follows_rubric = question.is_scored_by_rubric or question.is_stale
            rubric = tuple(item if old.text == item.text else old for old in adjustment.rubric)
            if follows_rubric and rubric != adjustment.rubric:
                points = compute_rubric_score(question.question, rubric)
                revision = replace(build_revision(adjustment, "page"), points=points, rubric=rubric)
                append_adjustment(self._gradebook, revision)
                del self.adjustments[adjustment.id]
        self._reload_grades()

    def _build_adjustment(self, grade: Grade, decision: Decision) -> Adjustment:
        question = grade.scorecard.questions.get(decision.subject)
        if not grade.scorecard.questions:
            raise UserError("No submission for this assignment has been graded yet.")
        adjustment_type = AdjustmentType.SCORE if question else AdjustmentType(decision.subject)
        question_id = decision.subject.casefold() if question else ""
        if adjustment_type in (AdjustmentType.SCORE, AdjustmentType.OVERRIDE):
            max_score = question.max_score if question else grade.scorecard.max_score
            _validate_score(decision, max_score, question)
        file_sha256 = ""
        if adjustment_type is AdjustmentType.FILE:
            try:
                file_sha256 = find_result(grade, decision.file_name).code_sha256
            except UnresolvedRowError:
                raise EditConflictError from None
        return Adjustment(
            target=grade.get_target(adjustment_type),
            student_label=StudentLookup.get_label(grade),
            type=adjustment_type,
            question_id=question_id,
            points=decision.points,
            reason=decision.reason,
            rubric=decision.rubric,
            file_name=decision.file_name,
            file_sha256=file_sha256,
            basis=grade.get_basis(adjustment_type, question_id),
        )

    def _append_adjustment(self, adjustment: Adjustment) -> None:
        append_adjustment(self._gradebook, adjustment)
        self._reload_grades()

    def _reload_grades(self) -> None:
        snapshot = self._loader.load_snapshot(self._gradebook)
        grades = compute_grades(snapshot)
        self.grades = {grade.url_key: grade for grade in grades}
        self.adjustments = {adjustment.id: adjustment for adjustment in snapshot.adjustments}
        self.rubrics = load_rubrics(self._gradebook, grades)


def list_adjustments(grade: Grade, subject: str) -> list[Adjustment]:
    """Return the grade's adjustments on a question id, `total`, `override` or `file`."""
    scorecard = grade.scorecard
    own = (a for a in scorecard.adjustments if a not in scorecard.orphaned)
    return [adjustment for adjustment in own if adjustment.subject == subject.casefold()]


def get_version(grade: Grade, subject: str) -> str:
    """Return a digest of the basis and adjustments of `subject`, to detect concurrent edits."""
    question = grade.scorecard.questions.get(subject)
    adjustment_type = AdjustmentType.SCORE if question else AdjustmentType(subject)
    basis = grade.get_basis(adjustment_type, subject.casefold())
    return compute_digest(repr(basis), hash_adjustments(list_adjustments(grade, subject)))[:16]


def hash_adjustments(adjustments: Sequence[Adjustment]) -> str:
    """Return a digest of `adjustments` that is independent of rubric item points."""
    decisions = [
        ([item.text for item in a.rubric] or a.points, a.reason, a.file_name) for a in adjustments
    ]
    return compute_digest(repr(decisions))[:16]


def _validate_score(decision: Decision, max_score: float, question: QuestionGrade | None) -> None:
    points = decision.points or 0
    if points < 0:
        raise UserError(f"A score cannot be {points:g}. To take points off, add to the total.")
    is_unchanged = question is not None and question.manual_score == points
    if points > max_score and not decision.is_extra_credit and not is_unchanged:
        raise AboveMaximumError(points, max_score)


def _is_same_decision(first: Adjustment, second: Adjustment) -> bool:
    return hash_adjustments([first]) == hash_adjustments([second])


def _get_id(adjustment: Adjustment | None) -> int | None:
    return adjustment.id if adjustment else None
