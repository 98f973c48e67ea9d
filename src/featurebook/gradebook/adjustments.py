"""Reads and appends to the `adjustment` table."""

import json
import sqlite3
from dataclasses import replace
from typing import Literal

from featurebook.checks.model import Criterion
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import Adjustment, AdjustmentTarget, AdjustmentType, ScoreBasis
from featurebook.lms.csv_io import normalize_id


def load_active_adjustments(gradebook: Gradebook) -> list[Adjustment]:
    """Return the adjustments that have not been replaced or undone, oldest first."""
    sql = """SELECT * FROM adjustment AS this WHERE type != 'undo'
        AND NOT EXISTS (SELECT 1 FROM adjustment WHERE replaces_id = this.id) ORDER BY id"""
    return [_read_row(row) for row in gradebook.query(sql)]


def load_all_adjustments(gradebook: Gradebook) -> list[Adjustment]:
    """Return all adjustments, including replaced and undone rows, oldest first."""
    return [_read_row(row) for row in gradebook.query("SELECT * FROM adjustment ORDER BY id")]


def get_revision(gradebook: Gradebook) -> int:
    """Return the id of the newest adjustment, or 0."""
    return int(gradebook.query("SELECT coalesce(max(id), 0) FROM adjustment")[0][0])


def append_adjustment(gradebook: Gradebook, adjustment: Adjustment) -> int:
    """Insert `adjustment`, and return its id."""
    csv_key = adjustment.csv_key or build_csv_key(
        adjustment.student_label, adjustment.subject, adjustment.points, adjustment.file_name
    )
    return gradebook.insert(
        "adjustment",
        replaces_id=adjustment.replaces_id,
        assignment=adjustment.target.assignment,
        submission_id=adjustment.target.submission_id,
        student_id=adjustment.target.student_id,
        type=adjustment.type.value,
        question_id=adjustment.question_id,
        points=adjustment.points,
        reason=adjustment.reason,
        rubric_json=json.dumps([[item.text, item.points] for item in adjustment.rubric]),
        file_name=adjustment.file_name,
        file_sha256=adjustment.file_sha256,
        answer_sha256=adjustment.basis.answer_sha256,
        auto_score=adjustment.basis.auto_score,
        max_score=adjustment.basis.max_score,
        grader=adjustment.grader,
        review_note=adjustment.review_note,
        origin=adjustment.origin,
        student_label=adjustment.student_label,
        csv_key=csv_key,
        extra_cells_json=json.dumps(adjustment.extra_cells),
    )


def build_revision(previous: Adjustment, origin: Literal["csv", "page"]) -> Adjustment:
    """Return a copy of `previous` with `replaces_id` set, for the caller to modify and append."""
    return replace(previous, id=0, replaces_id=previous.id, origin=origin, csv_key="")


def undo_adjustment(
    gradebook: Gradebook, adjustment: Adjustment, origin: Literal["csv", "page"]
) -> None:
    """Append a row that deactivates `adjustment`."""
    undo = Adjustment(
        target=adjustment.target,
        student_label=adjustment.student_label,
        type=AdjustmentType.UNDO,
        origin=origin,
        replaces_id=adjustment.id,
    )
    append_adjustment(gradebook, undo)


def build_csv_key(student: str, subject: str, points: float | None, file_name: str) -> str:
    """Return the key that identifies a CSV row without an id. The key excludes `reason`."""
    return json.dumps([normalize_id(student), subject, format_points(points), file_name])


def format_points(points: float | None) -> str:
    """Return `points` with no trailing zeros, or an empty string for None."""
    return "" if points is None else f"{points:.10g}"


def _read_row(row: sqlite3.Row) -> Adjustment:
    return Adjustment(
        target=AdjustmentTarget(row["assignment"], row["submission_id"], row["student_id"]),
        student_label=row["student_label"],
        type=AdjustmentType(row["type"]),
        question_id=row["question_id"],
        points=row["points"],
        reason=row["reason"],
        rubric=tuple(Criterion(text, points) for text, points in json.loads(row["rubric_json"])),
        file_name=row["file_name"],
        file_sha256=row["file_sha256"],
        basis=ScoreBasis(row["answer_sha256"], row["auto_score"], row["max_score"]),
        grader=row["grader"],
        review_note=row["review_note"],
        origin=row["origin"],
        csv_key=row["csv_key"],
        extra_cells=json.loads(row["extra_cells_json"]),
        replaces_id=row["replaces_id"],
        id=row["id"],
    )
