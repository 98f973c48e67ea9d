"""Canvas: Download Submissions, the gradebook's export and import, and Re-Upload Submissions.

The formats follow `lib/content_zipper.rb` and `lib/gradebook_importer.rb` in canvas-lms.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

from featurebook.errors import UserError
from featurebook.lms.adapter import DownloadContext, FeedbackTarget, LmsAdapter
from featurebook.lms.csv_io import CsvTable
from featurebook.lms.feedback_formats import FEEDBACK_CONVERTERS
from featurebook.lms.models import (
    Download,
    DownloadedAttempt,
    LmsGradebookExport,
    RosterEntry,
    ScoreColumn,
    Submitter,
)
from featurebook.submissions.submitted_files import FilesByPath, get_base_name, get_directory

NUMBER = "[1-9][0-9]{0,19}"
ATTACHMENT = rf"_(?:(?P<attachment>{NUMBER})_|(?=(?:text|link)\.html$))"
STUDENT_FILE = re.compile(rf"(?P<name>[^\s.]*?)(?P<late>_LATE|_late)?_(?P<id>{NUMBER}){ATTACHMENT}")
ANONYMOUS_FILE = re.compile(rf"(?P<late>LATE_)?(?P<id>(?P<name>anon_[A-Za-z0-9]+)){ATTACHMENT}")
# Canvas removes numbers from the middle of a group's name, but not from its end.
NUMBERED_GROUP_FILE = re.compile(
    rf"(?P<name>[^\s.]*?_[0-9]+)(?P<late>)_(?P<id>{NUMBER}){ATTACHMENT}"
)
OTTER_TIMESTAMP = re.compile(r"[0-9]{4}_[0-9]{2}_[0-9]{2}T")
DOWNLOAD_NAME = re.compile(r"submissions( ?\([0-9]+\))?\.zip")

# Canvas's gradebook import treats these headings as case-sensitive.
IDENTITY_HEADINGS = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)
POINTS_POSSIBLE = "Points Possible"
COLUMN_HEADING = re.compile(r"(?P<title>.*?)\s*(?:\((?P<id>[0-9]+)\))?", re.DOTALL)
TEST_STUDENT_NAMES = ("Student, Test", "Test Student")  # Created by Student View.


@dataclass(frozen=True)
class _FileName:
    """The parts of `<user name>[_LATE]_<user id>_<attachment id>_<original name>`."""

    user_name: str
    user_id: str
    attachment_id: int  # 0 for a text or link entry.
    is_late: bool
    original_name: str
    other_user_id: str = ""  # The alternative user id, if the file name is ambiguous.

    @property
    def is_anonymous(self) -> bool:
        return self.user_id.startswith("anon_")


class CanvasAdapter(LmsAdapter):
    """The Canvas adapter. A download is a flat zip of each student's current attempt."""

    name = "canvas"
    title = "Canvas"
    grade_upload_steps = "In Canvas, upload {file} at Grades > Import."
    feedback_upload_steps = "In Canvas, upload {file} at the assignment's Re-Upload Submissions."
    exemptions = MappingProxyType({"ex": "is excused", "n/a": "is not set this assignment"})
    has_course_wide_export = True

    def find_download_roots(self, files: FilesByPath) -> dict[str, str]:
        return {path: get_directory(path) for path in files if _parse_file_name(path)}

    def is_unambiguous(self, root: str, files: FilesByPath, context: DownloadContext) -> bool:
        """Return whether `files` are from Canvas, not just named like `stat_20_1_hw.ipynb`."""
        names = list(_parse_file_names(files, context.roster_ids).values())
        if _find_conflict(names):
            return False
        if DOWNLOAD_NAME.fullmatch(get_base_name(root)):
            return True
        if any(n.is_late or n.is_anonymous or n.user_id in context.roster_ids for n in names):
            return True
        return len({name.user_name for name in names}) > 1  # A prescribed prefix would be constant.

    def read_download(self, root: str, files: FilesByPath, context: DownloadContext) -> Download:
        names = _parse_file_names(files, context.roster_ids)
        conflict = _find_conflict([name for name in names.values() if name.other_user_id])
        if conflict:
            raise UserError(
                f"Cannot tell which number is the user id in the file names of {conflict}, in "
                f"{root or '.'}. Give --gradebook with the Canvas export, whose ids settle it."
            )
        # Two downloads that were extracted into one directory can differ in lateness.
        grouped: dict[tuple[str, bool], dict[str, _FileName]] = defaultdict(dict)
        for path, name in names.items():
            grouped[name.user_id, name.is_late][path] = name
        return Download(self.name, root, [_build_attempt(g, files) for g in grouped.values()])

    def read_export(self, table: CsvTable) -> LmsGradebookExport | None:
        canonical = {heading.casefold(): heading for heading in IDENTITY_HEADINGS}
        header = [canonical.get(cell.strip().casefold(), cell) for cell in table.header]
        if "ID" not in header or {"Student", "LastName"}.isdisjoint(header):
            return None
        rows = [list(row) for row in table.rows.values()]
        roster: list[RosterEntry] = []
        columns: list[ScoreColumn] = []
        for index, row in enumerate(rows):
            cells = {heading: cell.strip() for heading, cell in zip(header, row, strict=False)}
            if row[0].strip().casefold() == POINTS_POSSIBLE.casefold():
                row[0] = row[0].replace(row[0].strip(), POINTS_POSSIBLE)
                columns = _read_columns(header, row)
            elif cells["ID"]:
                roster.append(_read_roster_entry(index, cells))
        delimiter = ";" if table.delimiter == ";" else ","
        return LmsGradebookExport(self.name, header, rows, delimiter, roster, columns)

    def format_score(self, points: float, column: ScoreColumn, max_points: float) -> str:
        has_decimal_comma = re.search(r",[0-9]{1,2}$", column.max_points)
        return f"{points:.2f}".replace(".", "," if has_decimal_comma else ".")

    def build_grade_upload(
        self, export: LmsGradebookExport, rows: list[list[str]], columns: Sequence[ScoreColumn]
    ) -> list[list[str]]:
        """Return only the identity columns and `columns`, for the rows that have a score.

        Canvas imports every changed cell, including blank cells.
        """
        identity = [i for i, heading in enumerate(export.header) if heading in IDENTITY_HEADINGS]
        scores = sorted(column.index for column in columns)
        filled_rows = [row for row in rows if any(row[index].strip() for index in scores)]
        return [[row[i] for i in identity + scores] for row in [export.header, *filled_rows]]

    def build_feedback_files(self, target: FeedbackTarget, page: str) -> dict[str, bytes]:
        """Convert `page` to a submitted file's type, because Canvas reuses that file's name."""
        user_ids = [submitter.lms_user_id for submitter in target.submitters]
        names = _parse_file_names(target.paths, user_ids).values()
        for extension, convert in FEEDBACK_CONVERTERS.items():
            for name in names:
                if name.attachment_id and name.original_name.lower().endswith(extension):
                    return {f"{_format_upload_prefix(name)}_feedback{extension}": convert(page)}
        return {}


def _parse_file_name(path: str, roster_ids: Collection[str] = ()) -> _FileName | None:
    file_name = get_base_name(path)
    match = ANONYMOUS_FILE.match(file_name) or STUDENT_FILE.match(file_name)
    if not match or OTTER_TIMESTAMP.match(file_name, match.start("id")):
        return None
    other_user_id = ""
    group = NUMBERED_GROUP_FILE.match(file_name)
    if group and not match["late"] and group.start("id") == match.start("attachment"):
        # team_1_12345_67890_hw is user 12345's, but ann_117_9017_2027_hw is user 117's.
        in_roster = [found for found in (match, group) if found["id"] in roster_ids]
        if len(in_roster) == 1:
            match = in_roster[0]
        else:
            other_user_id = group["id"]
    return _FileName(
        user_name=match["name"] or match["id"],
        user_id=match["id"],
        attachment_id=int(match["attachment"] or 0),
        is_late=bool(match["late"]),
        original_name=file_name[match.end() :],
        other_user_id=other_user_id,
    )


def _parse_file_names(paths: Collection[str], roster_ids: Collection[str]) -> dict[str, _FileName]:
    return {path: name for path in paths if (name := _parse_file_name(path, roster_ids))}


def _find_conflict(names: Sequence[_FileName]) -> str:
    """Return two user names that share a user id, indicating a parse error, or an empty string."""
    user_names: dict[str, str] = {}
    for name in names:
        if user_names.setdefault(name.user_id, name.user_name) != name.user_name:
            return f"{user_names[name.user_id]} and {name.user_name}"
    return ""


def _build_attempt(names: dict[str, _FileName], files: FilesByPath) -> DownloadedAttempt:
    last_path = max(names, key=lambda path: names[path].attachment_id)
    last = names[last_path]
    owner_warning = ""
    if all(name.other_user_id == last.other_user_id != "" for name in names.values()):
        owner_warning = (
            f"{get_base_name(last_path)} was read as Canvas user {last.user_id}'s. "
            f"Its name could also mean user {last.other_user_id}."
        )
    return DownloadedAttempt(
        files={
            path: replace(files[path], name=name.original_name, upload_order=name.attachment_id)
            for path, name in names.items()
        },
        submitters=(Submitter(last.user_id, last.user_name, student_id=last.user_id),),
        lms_sequence=last.attachment_id,
        is_late=last.is_late,
        owner_warning=owner_warning,
    )


def _format_upload_prefix(name: _FileName) -> str:
    """Return the feedback file name prefix, with numeric parts of `user_name` escaped.

    Canvas parses the first two numbers in the file name as the user id and attachment id.
    """
    parts = [] if name.is_anonymous else [re.sub(r"(^|_)(?=[0-9]+(_|$))", "n", name.user_name)]
    if name.is_late:
        parts.append("LATE")
    return "_".join([*parts, name.user_id, str(name.attachment_id)])


def _read_columns(header: Sequence[str], points_row: Sequence[str]) -> list[ScoreColumn]:
    columns = []
    for index, (heading, points) in enumerate(zip(header, points_row, strict=False)):
        match = COLUMN_HEADING.fullmatch(heading.strip())
        if match and points.strip()[:1].isdigit():
            column = ScoreColumn(
                index=index,
                id=match["id"] or match["title"],
                heading=heading.strip(),
                title=match["title"],
                max_points=points.strip(),
            )
            columns.append(column)
    return columns


def _read_roster_entry(row_index: int, cells: dict[str, str]) -> RosterEntry:
    name = ", ".join(filter(None, map(cells.get, ("Student", "LastName", "FirstName"))))
    sis_id = cells.get("SIS User ID", "")
    return RosterEntry(
        row_index=row_index,
        lms_user_id=cells["ID"],
        name=name,
        sis_id=sis_id,
        email=cells.get("SIS Login ID", ""),  # Many institutions use the address as the login.
        is_test_student=name in TEST_STUDENT_NAMES and not sis_id,
    )


ADAPTER = CanvasAdapter()
