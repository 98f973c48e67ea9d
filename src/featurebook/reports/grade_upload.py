"""Builds `gradebook.csv`: the LMS's export, with each assignment's scores in its column."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.exported_scores import (
    ExportedScore,
    load_exported_scores,
    record_exported_scores,
)
from featurebook.gradebook.lms_columns import get_max_points
from featurebook.gradebook.models import LmsColumn
from featurebook.gradebook.scoring import Grade
from featurebook.lms.csv_io import format_csv
from featurebook.lms.models import RosterEntry, parse_lms_number
from featurebook.lms.registry import get_adapters
from featurebook.reports.warning_codes import ReportWarning, WarningCode


@dataclass
class GradeUploads:
    """The grade upload files by name, with their summaries, instructions and warnings."""

    files: dict[str, bytes] = field(default_factory=dict)
    summaries: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    warnings: list[ReportWarning] = field(default_factory=list)


def build_grade_uploads(
    gradebook: Gradebook, lms_columns: Mapping[str, LmsColumn], grades: Sequence[Grade]
) -> GradeUploads:
    """Write scores into a copy of each LMS export, and record them in `exported_score`.

    The most recently given export becomes `gradebook.csv`, and any other `gradebook-NAME.csv`.
    """
    uploads = GradeUploads(warnings=_find_missing_column_warnings(lms_columns, grades))
    by_export: dict[object, list[LmsColumn]] = defaultdict(list)
    for lms_column in reversed(list(lms_columns.values())):
        is_shared = get_adapters()[lms_column.export.source].has_course_wide_export
        by_export[lms_column.export_sha256 if is_shared else lms_column.assignment].append(
            lms_column
        )
    for columns in by_export.values():
        export = columns[0].export
        adapter = get_adapters()[export.source]
        name = f"gradebook-{columns[0].assignment}.csv" if uploads.files else "gradebook.csv"
        rows = [list(row) for row in export.rows]
        entered_count = 0
        for lms_column in sorted(columns, key=lambda c: c.column.index):
            filler = _ColumnFiller(lms_column, rows, load_exported_scores(gradebook, lms_column))
            filler.fill_column([g for g in grades if g.assignment == lms_column.assignment])
            record_exported_scores(gradebook, lms_column, filler.exported)
            uploads.warnings += filler.warnings
            uploads.summaries.append(filler.summarize_upload())
            entered_count += len(filler.max_scores)
        table = adapter.build_grade_upload(export, rows, [c.column for c in columns])
        encoding = "utf-8-sig" if export.has_bom else "utf-8"
        uploads.files[name] = format_csv(table, export.delimiter).encode(encoding)
        if entered_count:
            uploads.steps.append(adapter.grade_upload_steps.format(file=name))
    return uploads


def _find_missing_column_warnings(
    lms_columns: Mapping[str, LmsColumn], grades: Sequence[Grade]
) -> list[ReportWarning]:
    """Return the warnings for assignments that have no column."""
    unbound = [grade for grade in grades if grade.assignment not in lms_columns]
    warnings = [ReportWarning(WarningCode.MISSING, g) for g in unbound if not g.is_reported]
    if lms_columns:
        for assignment in sorted({grade.assignment for grade in unbound} - {""}):
            detail = "No score was entered."
            warnings.append(ReportWarning(WarningCode.NO_LMS_COLUMN, None, detail, assignment))
    return warnings


@dataclass
class _ColumnFiller:
    lms_column: LmsColumn
    rows: list[list[str]]
    history: Mapping[str, Sequence[ExportedScore]]
    exported: dict[str, float] = field(default_factory=dict)  # By `lms_user_id`.
    max_scores: list[float] = field(default_factory=list)  # The `max_score` of each grade entered.
    warnings: list[ReportWarning] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._adapter = get_adapters()[self.lms_column.export.source]
        self._max_points = get_max_points(self.lms_column.column)

    def fill_column(self, grades: Sequence[Grade]) -> None:
        claims: dict[RosterEntry, list[Grade]] = defaultdict(list)
        for grade in grades:
            unmatched = [m.display_id or "none" for m in grade.members if not m.roster_entry]
            if not grade.is_reported and unmatched:
                self._add_warning(WarningCode.MISSING, grade)
            elif unmatched:
                detail = f"No row matches this id: {', '.join(unmatched)}."
                self._add_warning(WarningCode.NOT_IN_GRADEBOOK, grade, detail)
            elif not grade.members:
                self._add_warning(WarningCode.NOT_IN_GRADEBOOK, grade, "The file's name has no id.")
            for member in grade.members:
                if member.roster_entry:
                    claims[member.roster_entry].append(grade)
        for entry, claimants in claims.items():
            if len(claimants) > 1:
                detail = f"{len(claimants)} submissions are {entry.name}'s, so none was entered."
                for grade in claimants:
                    self._add_warning(WarningCode.NOT_IN_GRADEBOOK, grade, detail)
            elif claimants[0].is_reported:
                self._enter_score(entry, claimants[0])
            else:
                self._report_missing_submission(entry, claimants[0])

    def summarize_upload(self) -> str:
        scale = "out of"
        if set(self.max_scores) - {self._max_points}:
            scale = f"scaled from {self.max_scores[0]:g} to its"
        return (
            f"Entered {len(self.max_scores) or 'nothing'} in the {self._adapter.title} column "
            f"'{self.lms_column.column.heading}', {scale} {self._max_points:g} points."
        )

    def _report_missing_submission(self, entry: RosterEntry, grade: Grade) -> None:
        cell = self.lms_column.export.get_cell(entry, self.lms_column.column)
        if exemption := self._adapter.exemptions.get(cell.casefold()):
            self._add_warning(WarningCode.EXEMPT, grade, f"The student {exemption}.")
        elif entry.is_test_student:
            self._add_warning(
                WarningCode.EXEMPT, grade, f"This is {self._adapter.title}'s test student."
            )
        else:
            self._add_warning(
                WarningCode.MISSING, grade, f"The gradebook keeps {cell}." if cell else ""
            )

    def _enter_score(self, entry: RosterEntry, grade: Grade) -> None:
        column, scorecard = self.lms_column.column, grade.scorecard
        cell = self.lms_column.export.get_cell(entry, column)
        exemption = self._adapter.exemptions.get(cell.casefold())
        if exemption or scorecard.final_score is None or not scorecard.max_score:
            if cell:
                detail = f"Kept {cell}: the student {exemption or 'has no final score here'}."
                self._add_warning(WarningCode.LMS_SCORE_KEPT, grade, detail)
            return
        points = scorecard.final_score / scorecard.max_score * self._max_points
        new_cell = self._adapter.format_score(points, column, self._max_points)
        score, cell_score = float(new_cell.replace(",", ".")), parse_lms_number(cell)
        earlier = [s for s in self.history.get(entry.lms_user_id, ()) if s.score == cell_score]
        is_replaceable = not cell or any(exported.is_confirmed for exported in earlier)
        if cell_score != score:
            if entry.is_locked:
                detail = f"{entry.name}'s grade cannot be changed. The score is {new_cell}."
                self._add_warning(WarningCode.LMS_SKIPS_SCORE, grade, detail)
                return
            if not is_replaceable and not self.lms_column.overwrite:
                code = WarningCode.LMS_SCORE_UNCONFIRMED if earlier else WarningCode.LMS_SCORE_KEPT
                self._add_warning(code, grade, f"Kept {cell}. The score here is {new_cell}.")
                return
            self.rows[entry.row_index][column.index] = new_cell
            if cell:
                detail = f"Replaced {cell} with {new_cell}."
                self._add_warning(WarningCode.LMS_SCORE_REPLACED, grade, detail)
            if not score and self._adapter.zero_score_warning:
                self._add_warning(
                    WarningCode.LMS_SKIPS_SCORE, grade, self._adapter.zero_score_warning
                )
        if cell_score != score or is_replaceable:
            self.exported[entry.lms_user_id] = score
        self.max_scores.append(scorecard.max_score)

    def _add_warning(self, code: WarningCode, grade: Grade, detail: str = "") -> None:
        self.warnings.append(ReportWarning(code, grade, detail))
