"""The data that adapters read from downloads and gradebook exports."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from featurebook.lms.csv_io import normalize_id
from featurebook.submissions.submitted_files import FilesByPath

LMS_NUMBER = re.compile(r"([0-9]{1,6}|[0-9]{1,3}[., ][0-9]{3}(?=[.,]))(?:[.,]([0-9]{1,2}|0{4,5}))?")


@dataclass(frozen=True)
class Submitter:
    """A student or group, as identified in a download."""

    lms_user_id: str  # Unique within the source, and the same in every download.
    name: str
    student_id: str = ""  # The value of the `student_id` column in grades.csv.
    sis_id: str = ""
    email: str = ""


@dataclass(frozen=True)
class DownloadedAttempt:
    """Files that were submitted together."""

    files: FilesByPath
    submitters: tuple[Submitter, ...] = ()  # Empty for a local file.
    # The sort key of a student's attempts. If 0, attempts are sorted by download order.
    lms_sequence: int = 0
    is_late: bool = False
    # The LMS ids of this and earlier attempts, used to match a group whose members changed.
    lms_submission_ids: tuple[str, ...] = ()
    owner_warning: str = ""  # Set if the file name parses to more than one user id.


@dataclass(frozen=True)
class Download:
    """The current attempts at one assignment, from one source."""

    source: str
    path: str
    attempts: list[DownloadedAttempt]
    # The sort key of an assignment's downloads. None if the download has no ordering metadata.
    sequence: int | None = None
    assignment: str | None = None


@dataclass(frozen=True)
class RosterEntry:
    """A student's row in a gradebook export."""

    row_index: int
    lms_user_id: str
    name: str
    sis_id: str = ""
    email: str = ""
    group_names: tuple[str, ...] = ()
    is_late: bool = False
    is_draft: bool = False
    is_locked: bool = False  # The LMS ignores an uploaded score for this row.
    is_test_student: bool = False


@dataclass(frozen=True)
class ScoreColumn:
    """A writable score column of an LMS gradebook export."""

    index: int
    id: str  # Stable across exports, even if the column is renamed.
    heading: str
    title: str
    max_points: str  # As written in the export.
    is_default: bool = False  # Whether this is the grade column of a single-assignment export.


@dataclass(frozen=True)
class LmsGradebookExport:
    """A parsed LMS gradebook export or worksheet. No row is shorter than `header`."""

    source: str
    header: list[str]
    rows: list[list[str]]
    delimiter: str
    roster: list[RosterEntry]
    columns: list[ScoreColumn]
    has_bom: bool = False
    _indexes: dict[str, dict[str, list[RosterEntry]]] = field(
        default_factory=dict, init=False, compare=False
    )

    def get_column(self, column_id: str) -> ScoreColumn | None:
        """Return the score column with this id, if there is one."""
        return next((column for column in self.columns if column.id == column_id), None)

    def get_cell(self, entry: RosterEntry, column: ScoreColumn) -> str:
        """Return the text of a student's cell."""
        return self.rows[entry.row_index][column.index].strip()

    def find_entries(self, attribute: str, value: str) -> list[RosterEntry]:
        """Return the roster entries whose `attribute` equals or, for a tuple, contains `value`."""
        if attribute not in self._indexes:
            index = defaultdict(list)
            for entry in self.roster:
                found = getattr(entry, attribute)
                keys: Iterable[str] = found if isinstance(found, tuple) else [found]
                for key in {normalize_id(key) for key in keys if key}:
                    index[key].append(entry)
            self._indexes[attribute] = dict(index)
        return self._indexes[attribute].get(normalize_id(value), [])

    def find_student(self, attribute: str, value: str) -> list[RosterEntry]:
        """Return the first `find_entries` match as a list, or `[]` if multiple students match."""
        entries = self.find_entries(attribute, value)
        return entries[:1] if len({entry.lms_user_id for entry in entries}) == 1 else []


def parse_lms_number(text: str) -> float | None:
    """Parse a number with either decimal mark. Return None if invalid or ambiguous (`1,000`)."""
    if not (match := LMS_NUMBER.fullmatch(text.strip())):
        return None
    integer_part = re.sub("[., ]", "", match[1])
    return float(f"{integer_part}.{match[2] or 0}")
