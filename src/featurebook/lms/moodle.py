"""Moodle: Download all submissions, the offline grading worksheet, and feedback files.

The formats follow `mod/assign/classes/downloader.php` and `mod/assign/feedback/` in Moodle.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from featurebook.lms.adapter import DownloadContext, FeedbackTarget, LmsAdapter
from featurebook.lms.csv_io import CsvTable
from featurebook.lms.feedback_formats import convert_to_html
from featurebook.lms.models import (
    Download,
    DownloadedAttempt,
    LmsGradebookExport,
    RosterEntry,
    ScoreColumn,
    Submitter,
)
from featurebook.submissions.submitted_files import FilesByPath

MARKER = "_assignsubmission_"
# The default group has no id. In the flat layout, the file's name follows in the same component.
SUBMISSION_PATH = re.compile(
    rf"(?:(?P<root>.*?)/)??(?P<name>[^/]*?)(?:_(?P<id>[0-9]+))?{MARKER}[a-z0-9]+_?/?(?P<file>.*)",
    re.DOTALL,
)
PARTICIPANT = re.compile(r"\D+([0-9]+)\s*")  # "Participant 12", in any language.
# Moodle's worksheet upload treats these headings as case-sensitive.
ENGLISH_HEADINGS = (
    *("Identifier", "Full name", "ID number", "Email address", "Status", "Group", "Grade"),
    *("Grade can be changed", "Last modified (grade)", "Feedback comments"),
)
MIN_COLUMN_COUNT = 6
# The status "Draft (not submitted)", from Moodle's language packs.
DRAFT_STATUS = re.compile(r"(Draft|Entwurf|Brouillon|Borrador|Kladwerk|下書き|草稿|مسودة) ?[(（]")
LATE_STATUS = re.compile(r"\blate\b", re.IGNORECASE)
REMOVED_FROM_PATHS = re.compile(r"""[&<>"`|':\\/]""")


class MoodleAdapter(LmsAdapter):
    """The Moodle adapter. A download has a directory per student's or group's current attempt."""

    name = "moodle"
    title = "Moodle"
    grade_upload_steps = (
        "In Moodle, upload {file} at Upload grading worksheet, before any feedback files.\n"
        'After any earlier upload, tick "Allow updating records that have been modified more '
        'recently".'
    )
    feedback_upload_steps = (
        "In Moodle, upload {file} last, at Upload multiple feedback files in a zip."
    )
    zero_score_warning = "Moodle 5.3 skips a grade of 0 in an uploaded worksheet."

    def find_download_roots(self, files: FilesByPath) -> dict[str, str]:
        return {path: match["root"] or "" for path in files if (match := _match_path(path))}

    def read_download(self, root: str, files: FilesByPath, context: DownloadContext) -> Download:
        """Group `files` by submitter. `sequence` is the zip timestamp, set at download time."""
        grouped: dict[Submitter, FilesByPath] = defaultdict(dict)
        for path, file in files.items():
            if match := _match_path(path):
                student_id = match["id"] or ""
                submitter = Submitter(student_id or match["name"], match["name"], student_id)
                grouped[submitter][path] = replace(file, name=match["file"])
        attempts = [DownloadedAttempt(group, (owner,)) for owner, group in grouped.items()]
        return Download(self.name, root, attempts, sequence=context.zip_timestamp)

    def read_export(self, table: CsvTable) -> LmsGradebookExport | None:
        canonical = {heading.casefold(): heading for heading in ENGLISH_HEADINGS}
        header = [canonical.get(cell.strip().casefold(), cell) for cell in table.header]
        rows = [list(row) for row in table.rows.values()]
        if "Identifier" in header:
            roster, columns = _read_english_worksheet(header, rows)
        elif _is_translated_worksheet(header, rows):
            roster, columns = _read_translated_worksheet(header, rows)
        else:
            return None
        delimiter = ";" if table.delimiter == ";" else ","
        return LmsGradebookExport(self.name, header, rows, delimiter, roster, columns)

    def match_roster(self, submitter: Submitter, export: LmsGradebookExport) -> list[RosterEntry]:
        """Match by group name first, because a group id can collide with a participant id."""
        if export.source != self.name:
            return []
        name = _normalize_name(submitter.name)
        if members := export.find_entries("group_names", name):
            return members
        # Older versions name the directory `<group>-<member>`, with the member's id.
        return [
            entry
            for entry in export.find_student("lms_user_id", submitter.lms_user_id)
            if not entry.group_names
            or name == _normalize_name(entry.name)
            or name.startswith(tuple(f"{group}-" for group in entry.group_names))
        ]

    def format_score(self, points: float, column: ScoreColumn, max_points: float) -> str:
        """Format `points`, capped at `max_points` because Moodle skips higher grades."""
        return f"{min(points, max_points):.2f}"

    def build_feedback_files(self, target: FeedbackTarget, page: str) -> dict[str, bytes]:
        submitter = target.submitters[0]
        owner = "_".join(filter(None, [submitter.name, submitter.student_id]))
        # Older versions require the trailing underscore, and newer ones accept it.
        return {f"{owner}{MARKER}file_/feedback.html": convert_to_html(page)}


def _match_path(path: str) -> re.Match[str] | None:
    return SUBMISSION_PATH.fullmatch(path) if MARKER in path else None


def _normalize_name(name: str) -> str:
    """Return a student's or group's name as it appears in a download, without letter case."""
    return REMOVED_FROM_PATHS.sub("", name.replace("_", " ")).strip().casefold()


def _read_english_worksheet(
    header: Sequence[str], rows: Sequence[Sequence[str]]
) -> tuple[list[RosterEntry], list[ScoreColumn]]:
    roster = []
    max_points = ""
    for index, row in enumerate(rows):
        cells = defaultdict(str)
        for heading, cell in zip(header, row, strict=False):
            cells[heading.strip().casefold()] = cell.strip()
        if not (participant := PARTICIPANT.fullmatch(cells["identifier"])):
            continue
        max_points = max_points or cells["maximum grade"]
        entry = RosterEntry(
            row_index=index,
            lms_user_id=participant[1],
            name=cells["full name"] or cells["identifier"],
            sis_id=cells["id number"],
            email=cells["email address"],
            group_names=(_normalize_name(cells["group"]),) if "Group" in header else (),
            is_late=bool(LATE_STATUS.search(cells["status"])),
            is_draft=bool(DRAFT_STATUS.search(cells["status"])),
            is_locked=cells["grade can be changed"].casefold() == "no",
        )
        roster.append(entry)
    if "Grade" not in header or not max_points[:1].isdigit():
        return roster, []
    index = header.index("Grade")
    return roster, [ScoreColumn(index, "Grade", "Grade", "Grade", max_points, is_default=True)]


def _is_translated_worksheet(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Return whether the table is a localized worksheet, with `PARTICIPANT` ids in column 0."""
    if not rows or len(header) < MIN_COLUMN_COUNT or not all(header[:MIN_COLUMN_COUNT]):
        return False
    return "ID" not in header[1:] and all(PARTICIPANT.fullmatch(row[0]) for row in rows)


def _read_translated_worksheet(
    header: Sequence[str], rows: Sequence[Sequence[str]]
) -> tuple[list[RosterEntry], list[ScoreColumn]]:
    """Read columns by position: identifier, name, ..., status, [group], grade, maximum."""
    columns = []
    for index in range(2, len(header) - 1):
        max_points = {row[index + 1].strip() for row in rows}
        if len(max_points) == 1 and min(max_points)[:1].isdigit():
            heading = header[index].strip()
            columns.append(ScoreColumn(index, heading, heading, heading, min(max_points)))
    # The cell before the grade is the group's name or, without groups, the status. A status
    # matches no directory's name, so `match_roster` then compares the student's own name.
    group_index = columns[0].index - 1 if columns else 0
    roster = [
        RosterEntry(
            row_index=index,
            lms_user_id=participant[1],
            name=row[1].strip(),
            email=next((cell.strip() for cell in row[2:group_index] if "@" in cell), ""),
            group_names=(_normalize_name(row[group_index]),),
            is_draft=any(DRAFT_STATUS.search(cell) for cell in row[2 : group_index + 1]),
        )
        for index, row in enumerate(rows)
        if (participant := PARTICIPANT.fullmatch(row[0]))
    ]
    return roster, columns


ADAPTER = MoodleAdapter()
