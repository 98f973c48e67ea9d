"""Tracks exported scores, to distinguish them from scores entered manually in the LMS."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import LmsColumn
from featurebook.lms.models import parse_lms_number

COLUMN_CONDITION = "assignment = ? AND lms_column_id = ?"


@dataclass(frozen=True)
class ExportedScore:
    """A score that was written to gradebook.csv for one student."""

    score: float
    batch: int
    is_confirmed: bool
    is_withdrawn: bool


def load_exported_scores(
    gradebook: Gradebook, lms_column: LmsColumn
) -> dict[str, list[ExportedScore]]:
    """Return a column's scores by `lms_user_id`, the most recently written last."""
    scores = defaultdict(list)
    sql = f"SELECT * FROM exported_score WHERE {COLUMN_CONDITION} ORDER BY batch"
    for row in gradebook.query(sql, lms_column.assignment, lms_column.column.id):
        exported = ExportedScore(
            score=row["score"],
            batch=row["batch"],
            is_confirmed=bool(row["is_confirmed"]),
            is_withdrawn=bool(row["is_withdrawn"]),
        )
        scores[row["lms_user_id"]].append(exported)
    return dict(scores)


def record_exported_scores(
    gradebook: Gradebook, lms_column: LmsColumn, scores: Mapping[str, float]
) -> None:
    """Insert, as one batch, the `scores` that differ from each student's last exported score."""
    history = load_exported_scores(gradebook, lms_column)
    batch = 1 + max((exported[-1].batch for exported in history.values()), default=0)
    for lms_user_id, (*_, latest) in history.items():
        if latest.is_withdrawn == (lms_user_id in scores):
            gradebook.execute(
                f"""UPDATE exported_score SET is_withdrawn = ?
                WHERE {COLUMN_CONDITION} AND lms_user_id = ?""",
                *(
                    not latest.is_withdrawn,
                    lms_column.assignment,
                    lms_column.column.id,
                    lms_user_id,
                ),
            )
    for lms_user_id, score in scores.items():
        if lms_user_id not in history or history[lms_user_id][-1].score != score:
            gradebook.execute(
                """INSERT INTO exported_score (assignment, lms_column_id, lms_user_id, score, batch)
                VALUES (?, ?, ?, ?, ?) ON CONFLICT (assignment, lms_column_id, lms_user_id, score)
                DO UPDATE SET batch = excluded.batch""",
                *(lms_column.assignment, lms_column.column.id, lms_user_id, score, batch),
            )


def confirm_uploaded_scores(
    gradebook: Gradebook, lms_column: LmsColumn, *, trust_all: bool = False
) -> None:
    """Set `is_confirmed` on exported scores that were uploaded to the LMS, and so are replaceable.

    A score is confirmed if it equals its LMS cell and either was already confirmed, or is the
    student's latest exported score and its batch has positive `upload_evidence`. An
    earlier score may never have been uploaded, so it is confirmed only with `trust_all`.
    """
    export, column = lms_column.export, lms_column.column
    cells = {entry.lms_user_id: export.get_cell(entry, column) for entry in export.roster}
    history = load_exported_scores(gradebook, lms_column)
    # A blank cell is evidence that the batch was not uploaded, unless the score is 0, which Moodle
    # skips.
    upload_evidence: Counter[int] = Counter()
    for lms_user_id, (*_, latest) in history.items():
        cell = cells.get(lms_user_id)
        if cell == "" and latest.score and not latest.is_withdrawn:
            upload_evidence[latest.batch] -= 1
        elif cell and parse_lms_number(cell) == latest.score:
            upload_evidence[latest.batch] += 1
    sql = f"""UPDATE exported_score SET is_confirmed = ?
        WHERE {COLUMN_CONDITION} AND lms_user_id = ? AND score = ?"""
    for lms_user_id, scores in history.items():
        for exported in scores:
            is_uploaded = exported is scores[-1] and upload_evidence[exported.batch] > 0
            is_in_cell = parse_lms_number(cells.get(lms_user_id, "")) == exported.score
            is_confirmed = is_in_cell and (exported.is_confirmed or is_uploaded or trust_all)
            if is_confirmed != exported.is_confirmed:
                key = (lms_column.assignment, column.id, lms_user_id, exported.score)
                gradebook.execute(sql, is_confirmed, *key)
