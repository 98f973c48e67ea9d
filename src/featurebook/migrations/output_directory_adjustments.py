"""Converts a format version 2 `adjustments.csv` to typed adjustments that give the same grades.

In version 2, a `total` row for a student with no autograde result set the score, unless autograded
students had an identical row, which made it a bonus. The legacy notes file records the bonus flag
(`was_bonus`) and the answer digest (`seen`) of each row.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from featurebook.digest import compute_digest
from featurebook.gradebook.adjustments import append_adjustment
from featurebook.gradebook.adjustments_csv import (
    AdjustmentRow,
    parse_adjustments,
    raise_for_problems,
)
from featurebook.gradebook.adjustments_sync import DELIMITER_SETTING, MERGED_SHA256_SETTING
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import Adjustment, AdjustmentType, ScoreBasis
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.gradebook.rubrics import load_rubrics, save_rubric_item
from featurebook.gradebook.scoring import Grade, compute_grades
from featurebook.gradebook.snapshot import SnapshotLoader
from featurebook.gradebook.student_lookup import StudentLookup, UnresolvedRowError, find_result
from featurebook.lms.csv_io import normalize_id
from featurebook.migrations.output_directory_records import Json, LegacyDirectory

CHANGED_ANSWER_NOTE = "The submission has changed since this was decided."


@dataclass(frozen=True)
class _LegacyRow:
    row: AdjustmentRow
    grade: Grade
    adjustment: Adjustment

    @property
    def notes_key(self) -> str:
        """The row's key in `seen`, `tops` and `was_bonus`."""
        submission = self.grade.submission
        owner = submission.slug if submission else self.grade.slug
        if self.row.type is AdjustmentType.TOTAL:
            owner = normalize_id(self.row.student)
        return f"{owner} {_hash_decision(self.row)}"

    @property
    def is_positive_total(self) -> bool:
        return self.row.type is AdjustmentType.TOTAL and (self.row.points or 0) > 0

    @property
    def points_and_reason(self) -> tuple[float | None, list[str]]:
        return self.row.points, self.row.reason.casefold().split()


def migrate_adjustments(
    gradebook: Gradebook, directory: OutputDirectory, legacy: LegacyDirectory
) -> None:
    """Insert an adjustment for each CSV row, and the rubric points edited in the web UI."""
    loader, notes = SnapshotLoader(directory), defaultdict(dict, legacy.notes)
    path = directory.adjustments_path
    if (content := path.read_bytes() if path.exists() else b"").strip():
        file = parse_adjustments(content, path)
        choices = [row for row in file.rows if row.type is AdjustmentType.FILE]
        others = [row for row in file.rows if row.type is not AdjustmentType.FILE]
        for rows in (choices, others):  # A score is based on the chosen file.
            grades = compute_grades(loader.load_snapshot(gradebook))
            resolved = _resolve_rows(rows, grades, notes, directory)
            for adjustment in _convert_rows(resolved, notes):
                append_adjustment(gradebook, adjustment)
        gradebook.set_setting(DELIMITER_SETTING, file.delimiter)
        gradebook.set_setting(MERGED_SHA256_SETTING, compute_digest(content))
    _migrate_rubric_points(gradebook, compute_grades(loader.load_snapshot(gradebook)), notes)


def _hash_decision(row: AdjustmentRow) -> str:
    earned = [item.text for item in row.rubric] or row.points
    return compute_digest(repr((row.subject, earned, row.reason, row.file_name)))[:16]


def _resolve_rows(
    rows: Sequence[AdjustmentRow], grades: Sequence[Grade], notes: Json, directory: OutputDirectory
) -> list[_LegacyRow]:
    lookup = StudentLookup(grades)
    assignments = {g.submission.slug: g.assignment for g in grades if g.submission}
    resolved, problems = [], []
    for row in rows:
        original_slug = notes["meant"].get(f"{normalize_id(row.student)} {_hash_decision(row)}")
        matches = lookup.find_matches(row.student)
        # Students with no submission were listed only if no submission had their id.
        submitted = {match.grade.assignment for match in matches if match.grade.submission}
        assignment = assignments.get(original_slug) or (
            min(submitted) if len(submitted) == 1 else ""
        )
        scoped = replace(row, assignment=assignment)
        try:
            grade = lookup.find_match(scoped).grade
            # Version 2 used the first matching file.
            if row.type is AdjustmentType.FILE and grade.submission:
                results = grade.submission.results
                named = (r.label for r in results if row.file_name in (r.results.file, r.path))
                scoped = replace(scoped, file_name=next(named, row.file_name))
                scoped = replace(scoped, file_name=find_result(grade, scoped.file_name).label)
            adjustment = replace(lookup.resolve_row(scoped), csv_key=row.csv_key)
            resolved.append(_LegacyRow(row, grade, adjustment))
        except UnresolvedRowError as error:
            problems.append(f"{row.description}: {error}")
    raise_for_problems(problems, directory.adjustments_path)
    return resolved


def _convert_rows(rows: Sequence[_LegacyRow], notes: Json) -> list[Adjustment]:
    def is_total_without_submission(row: _LegacyRow) -> bool:
        return row.is_positive_total and notes["seen"].get(row.notes_key) == ""

    bonus_keys = {
        repr(row.points_and_reason)
        for row in rows
        if row.is_positive_total
        and row.grade.scorecard.is_autograded
        and not is_total_without_submission(row)
    }
    by_grade: dict[str, list[_LegacyRow]] = defaultdict(list)
    for row in rows:
        by_grade[row.grade.slug].append(row)
    adjustments = []
    overridden = set()
    decided = set()
    for row in rows:
        adjustment, scorecard = row.adjustment, row.grade.scorecard
        key = adjustment.target, adjustment.subject
        if adjustment.type is not AdjustmentType.TOTAL and key in decided:
            continue  # An exact duplicate was allowed.
        decided.add(key)
        is_bonus = row.is_positive_total and (
            notes["was_bonus"].get(row.notes_key) or repr(row.points_and_reason) in bonus_keys
        )
        is_total = adjustment.type is AdjustmentType.TOTAL and adjustment.points is not None
        is_first = adjustment.target not in overridden
        if scorecard.is_autograded and is_total_without_submission(row) and is_first:
            # The row has been stale since the submission was imported. An empty `answer_sha256`
            # keeps it stale.
            overridden.add(adjustment.target)
            basis = ScoreBasis(answer_sha256="", max_score=scorecard.max_score)
            adjustment = replace(adjustment, type=AdjustmentType.OVERRIDE, basis=basis)
        elif is_total and not scorecard.is_autograded:
            if (adjustment.points or 0) >= 0 and not is_bonus and is_first:
                overridden.add(adjustment.target)
                adjustment = _convert_to_override(row, by_grade[row.grade.slug])
        elif adjustment.type is not AdjustmentType.TOTAL:
            adjustment = _convert_decision(row, notes)
        if row.row.subject in notes["saved"].get(row.grade.slug, {}):
            adjustment = replace(adjustment, origin="page")
        adjustments.append(adjustment)
    return adjustments


def _convert_to_override(row: _LegacyRow, siblings: Sequence[_LegacyRow]) -> Adjustment:
    """Convert a `total` row to an override: its points plus the question scores in `siblings`."""
    scores = {
        s.row.subject: s.row.points or 0 for s in siblings if s.row.type is AdjustmentType.SCORE
    }
    return replace(
        row.adjustment,
        type=AdjustmentType.OVERRIDE,
        points=(row.row.points or 0) + sum(scores.values()),
        basis=row.grade.get_basis(AdjustmentType.OVERRIDE),
    )


def _convert_decision(row: _LegacyRow, notes: Json) -> Adjustment:
    """Convert a question score or file choice, preserving whether it was active or stale."""
    adjustment, grade = row.adjustment, row.grade
    current_digest = grade.result.code_sha256
    questions = {id_.casefold(): q for id_, q in grade.scorecard.questions.items()}
    if question := questions.get(adjustment.question_id):
        max_score, points = question.max_score, adjustment.points or 0
        first_max_score = notes["tops"].get(row.notes_key, max_score)
        if adjustment.rubric and max_score:
            adjustment = replace(adjustment, points=min(points, max_score))
        elif max_score < min(first_max_score, points):
            return replace(adjustment, basis=replace(adjustment.basis, max_score=first_max_score))
        if writing := question.question.writing:
            rubric = ", ".join(
                f"Criterion(text={item.text!r}, points={float(item.points)!r})"
                for item in writing.rubric
            )
            rubric_repr = f"({rubric},)" if len(writing.rubric) == 1 else f"({rubric})"
            current_digest = compute_digest(writing.text, writing.png, rubric_repr)
    if notes["seen"].get(row.notes_key, current_digest) != current_digest:
        return replace(adjustment, review_note=CHANGED_ANSWER_NOTE)
    return adjustment


def _migrate_rubric_points(gradebook: Gradebook, grades: Sequence[Grade], notes: Json) -> None:
    for (assignment, question_id), rubric in load_rubrics(gradebook, grades).items():
        for item in rubric:
            points = notes["worth"].get(f"{assignment} {question_id} {item.text}")
            if points is not None:
                save_rubric_item(gradebook, assignment, question_id, replace(item, points=points))
