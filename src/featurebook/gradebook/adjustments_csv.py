"""Parses and formats `adjustments.csv`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from featurebook.checks.model import Criterion
from featurebook.errors import UserError
from featurebook.gradebook.adjustments import build_csv_key, format_points
from featurebook.gradebook.models import Adjustment, AdjustmentType
from featurebook.lms.csv_io import (
    CsvTable,
    escape_formula,
    format_csv,
    iterate_tables,
    normalize_id,
    unescape_formula,
)

REQUIRED_COLUMNS = ("student", "question", "points", "reason")
COLUMNS = (*REQUIRED_COLUMNS, "rubric", "file", "assignment", "grader", "confirm")
# The revision (newest adjustment id) is in the heading, so sorting or deleting rows preserves it.
ID_HEADING = re.compile(r"id \(revision ([0-9]{1,18})\)")
COMMENT_ONLY = "unchanged"  # The `points` value of a comment-only row.
CONFIRMATION_NEEDED, CONFIRMED = "needed", "yes"
NUMBER = r"[-+]?(?:[0-9]{1,6}(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?0?[0-9])?"
RUBRIC_ITEM = re.compile(rf"(.+?) \[({NUMBER})\](?:; |$)", re.DOTALL)
TYPES_BY_SUBJECT = {
    kind.value: kind
    for kind in (AdjustmentType.TOTAL, AdjustmentType.OVERRIDE, AdjustmentType.FILE)
}


@dataclass(frozen=True)
class AdjustmentRow:
    """A parsed CSV row whose student and question are not yet resolved."""

    number: int
    student: str
    subject: str  # A case-folded question id, `total`, `override` or `file`.
    points: float | None = None
    reason: str = ""
    rubric: tuple[Criterion, ...] = ()
    file_name: str = ""
    assignment: str = ""
    grader: str = ""
    is_confirmed: bool = False
    id: int | None = None
    extra_cells: dict[str, str] = field(default_factory=dict)

    @property
    def type(self) -> AdjustmentType:
        return TYPES_BY_SUBJECT.get(self.subject, AdjustmentType.SCORE)

    @property
    def csv_key(self) -> str:
        return build_csv_key(self.student, self.subject, self.points, self.file_name)

    @property
    def description(self) -> str:
        """The row number, student and subject, formatted for error messages."""
        return f"Row {self.number} ({self.student}, {self.subject})"


@dataclass(frozen=True)
class AdjustmentsFile:
    """The parsed `adjustments.csv`. `revision` is 0 if the file has no revision heading."""

    rows: list[AdjustmentRow]
    revision: int
    delimiter: str


def parse_adjustments(content: bytes, path: Path) -> AdjustmentsFile:
    """Parse the file's content, or raise `UserError` naming each malformed row."""
    for table in iterate_tables(content):
        headings = [cell.strip().casefold() for cell in table.header]
        if all(headings.count(name) == 1 for name in REQUIRED_COLUMNS):
            break
    else:
        raise UserError(
            f"{path} needs one column for each of the headings {', '.join(REQUIRED_COLUMNS)}, and "
            "a closing quotation mark for each opening one. Correct it and save it as CSV UTF-8."
        )
    revision = 0
    for index, heading in enumerate(headings):
        if match := ID_HEADING.fullmatch(heading):
            revision, headings[index] = int(match[1]), ID_HEADING.pattern
    rows, problems = [], []
    for number in table.rows:
        try:
            rows.append(_parse_row(table, headings, number))
        except ValueError as problem:
            problems.append(str(problem))
    raise_for_problems(problems, path)
    return AdjustmentsFile(rows, revision, table.delimiter)


def raise_for_problems(problems: Sequence[str], path: Path) -> None:
    """Raise `UserError` listing `problems`, if there are any."""
    if problems:
        lines = "".join(f"\n  {problem}" for problem in problems)
        raise UserError(f"No edit to {path} was applied, and none is lost. Correct it:{lines}")


def format_adjustments(
    adjustments: Sequence[Adjustment], stale_ids: Collection[int], revision: int, delimiter: str
) -> bytes:
    """Return `adjustments` as CSV bytes, with a BOM so that Excel uses UTF-8."""
    extra_headings = list(dict.fromkeys(name for a in adjustments for name in a.extra_cells))
    rows = [[*COLUMNS, f"id (revision {revision})", *map(escape_formula, extra_headings)]]
    for adjustment in adjustments:
        points = format_points(adjustment.points) or COMMENT_ONLY
        rubric = "; ".join(f"{item.text} [{item.points:g}]" for item in adjustment.rubric)
        text_cells = [
            *(adjustment.reason, rubric, adjustment.file_name),
            *(adjustment.target.assignment, adjustment.grader),
            CONFIRMATION_NEEDED if adjustment.id in stale_ids else "",
            str(adjustment.id),
            *(adjustment.extra_cells.get(heading, "") for heading in extra_headings),
        ]
        rows.append(
            [
                escape_formula(adjustment.student_label),
                escape_formula(adjustment.subject),
                points.replace(".", ",") if delimiter == ";" else points,
                *map(escape_formula, text_cells),
            ]
        )
    return format_csv(rows, delimiter).encode("utf-8-sig", "replace")


def parse_points(text: str) -> float | None:
    """Parse a number with either decimal mark or a typographic minus. Return None if invalid."""
    text = text.strip().replace("−", "-").replace("–", "-")
    return float(text.replace(",", ".")) if re.fullmatch(NUMBER, text) else None


def _parse_row(table: CsvTable, headings: Sequence[str], number: int) -> AdjustmentRow:
    fields = table.rows[number]
    values = [unescape_formula(field).strip().replace("\r\n", "\n") for field in fields]
    cells = dict.fromkeys([*COLUMNS, ID_HEADING.pattern], "")
    extra_cells = {}
    for heading, original, value in zip(headings, table.header, values, strict=False):
        if heading in cells:
            cells[heading] = value
        elif value:
            extra_cells[unescape_formula(original).strip()] = value
    id_text = normalize_id(cells[ID_HEADING.pattern])
    row = AdjustmentRow(
        number=number,
        student=cells["student"],
        subject=cells["question"].casefold(),
        points=parse_points(cells["points"]),
        reason=cells["reason"],
        rubric=tuple(
            Criterion(text, parse_points(points) or 0)
            for text, points in RUBRIC_ITEM.findall(cells["rubric"])
        ),
        file_name=cells["file"],
        assignment=cells["assignment"],
        grader=cells["grader"],
        is_confirmed=cells["confirm"].casefold() == CONFIRMED,
        id=int(id_text) if re.fullmatch("[0-9]{1,18}", id_text) else None,
        extra_cells=extra_cells,
    )
    quoting_advice = f"Quote a field that contains '{table.delimiter}'."
    is_comment = cells["points"].casefold() == COMMENT_ONLY and row.type != AdjustmentType.OVERRIDE
    if any(values[len(headings) :]):
        problem = f"expected {len(headings)} fields, found {len(fields)}. {quoting_advice}"
    elif cells["rubric"] and not row.rubric:
        problem = f"'{cells['rubric']}' is in the column `rubric`. {quoting_advice}"
    elif row.file_name and row.type is not AdjustmentType.FILE:
        problem = f"'{row.file_name}' is in the column `file`. {quoting_advice}"
    elif row.points is None and not is_comment and row.type is not AdjustmentType.FILE:
        problem = f"`points` is '{cells['points']}'. Write a number, such as 1.5."
    elif (row.points or 0) < 0 and row.type is not AdjustmentType.TOTAL:
        problem = (
            f"a score cannot be {cells['points']}. To take points off, use the question total."
        )
    elif cells["confirm"].casefold() not in ("", CONFIRMATION_NEEDED, CONFIRMED):
        problem = f"`confirm` is '{cells['confirm']}'. Write {CONFIRMED}, or leave it as it was."
    else:
        return row
    raise ValueError(f"{row.description}: {problem}")
