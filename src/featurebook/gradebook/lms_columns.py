"""Maps each assignment to a score column of an LMS gradebook export."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from featurebook.errors import UserError
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.exported_scores import confirm_uploaded_scores
from featurebook.gradebook.models import LmsColumn
from featurebook.gradebook.submission_rows import upsert_student
from featurebook.lms.models import LmsGradebookExport, ScoreColumn, Submitter, parse_lms_number
from featurebook.lms.registry import get_adapters


@dataclass(frozen=True)
class ColumnChooser:
    """Chooses score columns in the export passed as `--gradebook`."""

    export: LmsGradebookExport
    file_name: str
    titles: Mapping[str, str]  # By name, for each assignment with LMS submissions.
    current: Mapping[str, LmsColumn]
    requested: str | None = None  # From `--column`.
    overwrite: bool = False

    def choose_columns(self, assignments: Collection[str]) -> dict[str, ScoreColumn]:
        """Return the column of each assignment that the export covers, or raise `UserError`.

        If `assignments` is empty, every assignment in `titles` is a candidate.
        """
        if not self.export.columns:
            raise UserError(
                f"{self.file_name} has no column that is marked out of some points. Give the "
                "assignment points in the LMS and export it again, without editing it."
            )
        is_course_wide = get_adapters()[self.export.source].has_course_wide_export
        known = {
            assignment: column
            for assignment, current in self.current.items()
            if current.export.source == self.export.source
            and (column := self.export.get_column(current.column.id))
        }
        chosen = dict(known) if is_course_wide else {}
        targets = sorted(assignments or self.titles)
        if not assignments and is_course_wide and (new := [a for a in targets if a not in known]):
            targets = new
        if len(targets) > 1 and (self.requested or not is_course_wide):
            raise UserError(
                f"A column takes one assignment, and this could be for {', '.join(targets)}. "
                "Give --assignment NAME, or grade the downloads one at a time."
            )
        for assignment in targets:
            if self.requested:
                column = self._find_requested_column(assignment, self.requested)
                chosen = self._release_column(chosen, column, assignment)
            elif assignment in known:
                column = known[assignment]
            else:
                matches = self._match_title(assignment, taken=chosen.values())
                if len(matches) != 1 and chosen and not assignments:
                    continue  # Not requested in this run. Reported as `NO_LMS_COLUMN`.
                column = self._require_single_column(matches, f"is clearly {assignment}'s")
            chosen.pop(assignment, None)
            chosen[assignment] = column
        for column in chosen.values():
            get_max_points(column, self.file_name)
        return chosen

    def _find_requested_column(self, assignment: str, requested: str) -> ScoreColumn:
        matches = [
            column
            for column in self.export.columns
            if requested.strip().casefold()
            in (column.heading.casefold(), column.title.casefold(), column.id.casefold())
        ]
        return self._require_single_column(matches, f"is named '{requested}', for {assignment}")

    def _release_column(
        self, chosen: dict[str, ScoreColumn], column: ScoreColumn, assignment: str
    ) -> dict[str, ScoreColumn]:
        for owner in (name for name in chosen if chosen[name] == column and name != assignment):
            if not self.overwrite:
                raise UserError(
                    f"The column '{column.heading}' takes the scores of {owner}. Choose another "
                    f"--column for {assignment}, or add --overwrite to give it this one."
                )
        return {name: other for name, other in chosen.items() if other != column}

    def _match_title(self, assignment: str, taken: Collection[ScoreColumn]) -> list[ScoreColumn]:
        """Return the columns not in `taken` that match the name or title of `assignment`.

        A column with scores for more than half of the roster requires an exact match, because it
        may belong to a quiz on the same topic.
        """
        columns = [column for column in self.export.columns if column not in taken]
        if defaults := [column for column in columns if column.is_default]:
            return defaults
        is_only_column = len(self.export.columns) == 1 and len(self.titles) == 1
        if is_only_column and columns and not self._count_scores(columns[0]):
            return columns
        names = {
            _normalize_title(assignment),
            _normalize_title(self.titles.get(assignment, assignment)),
        }
        return [
            column
            for column in columns
            if (title := _normalize_title(column.title)) in names
            or (
                any(name in title for name in names)
                and self._count_scores(column) <= len(self.export.roster) / 2
            )
        ]

    def _count_scores(self, column: ScoreColumn) -> int:
        not_scores = ("", *get_adapters()[self.export.source].exemptions)
        cells = (self.export.get_cell(entry, column) for entry in self.export.roster)
        return sum(cell.casefold() not in not_scores for cell in cells)

    def _require_single_column(self, matches: list[ScoreColumn], description: str) -> ScoreColumn:
        if len(matches) == 1:
            return matches[0]
        choices = "".join(f'\n  --column "{c.heading}"' for c in matches or self.export.columns)
        raise UserError(
            f"No single column of {self.file_name} {description}. Choose with one of{choices}"
        )


def save_columns(gradebook: Gradebook, columns: Collection[LmsColumn]) -> None:
    """Store `columns` and their export's roster, and confirm the uploaded scores."""
    for lms_column in columns:
        export = lms_column.export
        if get_adapters()[export.source].has_course_wide_export:
            sql = "DELETE FROM lms_column WHERE lms_column_id = ?"
            gradebook.execute(sql, lms_column.column.id)
        gradebook.insert(
            "lms_column",
            on_conflict="REPLACE",
            assignment=lms_column.assignment,
            export_sha256=lms_column.export_sha256,
            lms_column_id=lms_column.column.id,
            overwrite=lms_column.overwrite,
        )
        for entry in export.roster:
            student = Submitter(
                lms_user_id=entry.lms_user_id,
                name=entry.name,
                student_id=entry.lms_user_id,
                sis_id=entry.sis_id,
                email=entry.email,
            )
            upsert_student(gradebook, export.source, "roster", student)
        confirm_uploaded_scores(gradebook, lms_column)


def get_max_points(column: ScoreColumn, file_name: str = "the export") -> float:
    """Return the maximum points of `column`. Raise `UserError` if zero or not numeric."""
    if max_points := parse_lms_number(column.max_points):
        return max_points
    raise UserError(
        f"'{column.heading}' in {file_name} is out of '{column.max_points}' points, which scores "
        "cannot be scaled to. Write a number above 0 there, such as 100.00."
    )


def _normalize_title(title: str) -> str:
    """Return the words of `title`, each with a space on both sides."""
    return re.sub(r"[\W_]+", " ", f" {title.casefold()} ")
