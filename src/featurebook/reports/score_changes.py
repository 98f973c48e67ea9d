"""Tracks which scores have changed with a new file or new tests."""

from collections.abc import Sequence
from typing import Any

from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.scoring import Grade
from featurebook.reports.warning_codes import ReportWarning, WarningCode

TRACKED_COLUMNS = ("code_sha256", "score", "max_score")


def update_score_history(gradebook: Gradebook, grades: Sequence[Grade]) -> list[ReportWarning]:
    """Update `score_history`, and return a warning for each grade whose score changed."""
    stored = {row["slug"]: dict(row) for row in gradebook.query("SELECT * FROM score_history")}
    warnings = []
    for grade in grades:
        last = stored.get(grade.slug)
        if last and grade.scorecard.status == "error":  # The next run retries the submission.
            continue
        row = _build_row(grade, last)
        if row != last:
            gradebook.insert("score_history", on_conflict="REPLACE", **row)
        if detail := _describe_change(row):
            if grade.scorecard.pending_subjects:
                detail += " Some points need manual grading."
            warnings.append(ReportWarning(WarningCode.SCORE_CHANGED, grade, detail))
    return warnings


def _build_row(grade: Grade, last: dict[str, Any] | None) -> dict[str, Any]:
    scorecard = grade.scorecard
    row = {
        "slug": grade.slug,
        "code_sha256": grade.result.code_sha256,
        "auto_score": grade.result.results.score,
        "score": scorecard.current_score,
        "max_score": scorecard.max_score if scorecard.has_score else 0,
    }
    if not last:
        return row | {f"previous_{column}": None for column in TRACKED_COLUMNS}
    is_rescaled = bool(row["max_score"] and last["max_score"] not in (0, row["max_score"]))
    is_regraded = any(row[column] != last[column] for column in ("code_sha256", "auto_score"))
    has_changed_fraction = _get_score_fraction(row, "") != _get_score_fraction(last, "")
    prefix = "" if (is_regraded or is_rescaled) and has_changed_fraction else "previous_"
    return row | {f"previous_{column}": last[prefix + column] for column in TRACKED_COLUMNS}


def _get_score_fraction(row: dict[str, Any], prefix: str) -> float | None:
    """Return the score as a fraction of the maximum, or None if the maximum is 0."""
    max_score = row[f"{prefix}max_score"]
    return round(row[f"{prefix}score"] / max_score, 4) if max_score else None


def _describe_change(row: dict[str, Any]) -> str:
    if row["previous_score"] is None or _get_score_fraction(
        row, "previous_"
    ) == _get_score_fraction(row, ""):
        return ""

    def format_score(prefix: str) -> str:
        score, max_score = row[f"{prefix}score"], row[f"{prefix}max_score"]
        if not max_score:
            return "no score"
        if row["max_score"] == row["previous_max_score"]:
            return f"{score:g}"
        return f"{score:g} of {max_score:g} ({score / max_score:.1%})"

    code = "the same code" if row["code_sha256"] == row["previous_code_sha256"] else "other code"
    return f"From {format_score('previous_')} to {format_score('')}, on {code}."
