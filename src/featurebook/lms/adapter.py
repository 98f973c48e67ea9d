"""The interface that each LMS module implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from featurebook.lms.csv_io import CsvTable
from featurebook.lms.models import (
    Download,
    LmsGradebookExport,
    RosterEntry,
    ScoreColumn,
    Submitter,
)
from featurebook.submissions.submitted_files import FilesByPath


@dataclass(frozen=True)
class DownloadContext:
    """The roster ids and zip timestamp that adapters use to parse a download."""

    roster_ids: Collection[str] = ()  # The `lms_user_id` of each student in this LMS's export.
    zip_timestamp: int | None = None  # As YYYYMMDDhhmmss, if the download is a zip.


@dataclass(frozen=True)
class FeedbackTarget:
    """The attempt to which a feedback page is returned."""

    submitters: Sequence[Submitter]
    paths: Sequence[str]  # The paths of the attempt's files in the download.


class LmsAdapter(ABC):
    """One LMS's download, roster, grade upload and feedback upload.

    `find_download_roots` and `read_download` are required. The defaults of the other methods
    describe an LMS that has no gradebook export and no feedback upload.
    """

    name: str  # The value of `--source`. Stored in the database, so it must not change.
    title: str
    grade_upload_steps = ""  # A format string, where `{file}` is the upload file name.
    feedback_upload_steps = ""
    exemptions: Mapping[str, str] = {}  # Lower-case cell values that excuse a student.
    has_course_wide_export = False  # One export has a column for every assignment.
    has_stable_content = False  # Downloading an unchanged class again gives identical files.
    zero_score_warning = ""  # Set if the upload can skip a score of 0.

    @abstractmethod
    def find_download_roots(self, files: FilesByPath) -> dict[str, str]:
        """Map each path that matches this LMS's naming scheme to its download's root directory."""

    def is_unambiguous(self, root: str, files: FilesByPath, context: DownloadContext) -> bool:
        """Return whether `files` certainly come from this LMS. If not, `--source` is required."""
        return True

    @abstractmethod
    def read_download(self, root: str, files: FilesByPath, context: DownloadContext) -> Download:
        """Group the files that `find_download_roots` mapped to `root` into attempts."""

    def read_export(self, table: CsvTable) -> LmsGradebookExport | None:
        """Return the gradebook export in `table`, or None if the header is not this LMS's."""
        return None

    def match_roster(self, submitter: Submitter, export: LmsGradebookExport) -> list[RosterEntry]:
        """Return the roster entries that match `submitter`. `export` may be from another LMS."""
        if export.source == self.name:
            return export.find_student("lms_user_id", submitter.lms_user_id)
        by_sis_id = export.find_student("sis_id", submitter.sis_id)
        return by_sis_id or export.find_student("email", submitter.email)

    def format_score(self, points: float, column: ScoreColumn, max_points: float) -> str:
        """Format `points` as a cell value for the grade upload."""
        return f"{points:.2f}"

    def build_grade_upload(
        self, export: LmsGradebookExport, rows: list[list[str]], columns: Sequence[ScoreColumn]
    ) -> list[list[str]]:
        """Return the table to upload, given the export's `rows` with `columns` filled in."""
        return [export.header, *rows]

    def build_feedback_files(self, target: FeedbackTarget, page: str) -> dict[str, bytes]:
        """Return the feedback zip members for `page`, or an empty dict if unsupported."""
        return {}
