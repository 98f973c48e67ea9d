"""The rows of the gradebook, as immutable objects. `schema.sql` describes their fields."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from featurebook.checks.model import Criterion
from featurebook.grading.results import GradingResults
from featurebook.lms.models import LmsGradebookExport, ScoreColumn, Submitter

WHOLE_CLASS = "*"  # The `student` of an adjustment that applies to every student with a score.
# Sentinel values of `StoredFile.sha256` for files with no stored copy.
OVERSIZED = "oversized"
UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Student:
    """A student or group from a download, or a student from a gradebook export."""

    id: int
    source: str
    origin: Literal["download", "roster"]
    lms_user_id: str
    name: str
    display_id: str
    sis_id: str
    email: str

    def to_submitter(self) -> Submitter:
        """Convert to a `Submitter`, the type that LMS adapters accept."""
        return Submitter(self.lms_user_id, self.name, self.display_id, self.sis_id, self.email)


@dataclass(frozen=True)
class StoredFile:
    """A submitted file, and the digest of its copy."""

    path: str
    name: str
    sha256: str
    upload_order: int = 0


@dataclass(frozen=True)
class Attempt:
    """Files that were submitted together."""

    id: int
    import_rank: tuple[int, int]
    lms_sequence: int
    is_late: bool
    lms_submission_ids: tuple[str, ...]
    owner_warning: str
    files: tuple[StoredFile, ...]


@dataclass(frozen=True)
class AutogradeResult:
    """The grader's results for one file of a submission."""

    results: GradingResults
    path: str  # The path of the submitted notebook, or of the zip that contains it.
    is_late: bool = False
    is_tied: bool = False  # Whether this file has the same rank as the selected file.
    fingerprint: str = ""  # The cache key of `results`.
    code_sha256: str = ""
    tests_sha256: str = ""
    structure_sha256: str = ""
    answer_hashes: dict[str, str] = field(default_factory=dict)  # By question id.

    @property
    def label(self) -> str:
        """The file name and digest prefix that identify this result in adjustments.csv."""
        return f"{self.results.file} #{self.code_sha256[:6]}"


@dataclass(frozen=True)
class Submission:
    """One student's or group's attempts at an assignment, and their results."""

    id: int
    assignment: str
    source: str
    slug: str
    name: str
    absolute_path: str
    declared_student: str
    needs_autograding: bool
    inputs_sha256: str
    course_root: str
    is_built_in_course: bool
    flags: dict[str, str]  # By the value of `SelectionFlag`.
    file_statuses: list[tuple[str, str]]  # Each path, with the value of its `FileStatus`.
    attempts: tuple[Attempt, ...]  # Sorted from newest to oldest.
    results: tuple[AutogradeResult, ...]  # Index 0 is the selected file's result.
    members: tuple[Student, ...]  # The members listed in the newest download.
    former_members: tuple[Student, ...]

    @property
    def is_superseded(self) -> bool:
        """Whether the submission has former members and no current members."""
        return bool(self.former_members) and not self.members

    @property
    def has_graded_file(self) -> bool:
        return any(result.results.questions for result in self.results)


class AdjustmentType(str, Enum):
    """The kind of adjustment. Except for `SCORE`, the value is the CSV `question` field."""

    SCORE = "score"  # Sets a question's score, or only its comment if `points` is None.
    TOTAL = "total"  # Adds points to an existing score. Has no effect without a score.
    OVERRIDE = "override"  # Sets the score, before totals are added.
    FILE = "file"  # Chooses the file that is graded.
    UNDO = "undo"  # Deactivates the adjustment with id `replaces_id`.


@dataclass(frozen=True)
class ScoreBasis:
    """The values that an adjustment stores for staleness detection. None fields are ignored."""

    answer_sha256: str | None = None
    auto_score: float | None = None
    max_score: float | None = None

    def has_changed_field(self, current: "ScoreBasis") -> bool:
        """Return whether any non-None field differs from `current`, which defines staleness."""
        return (
            self.answer_sha256 not in (None, current.answer_sha256)
            or self.auto_score not in (None, current.auto_score)
            or self.max_score not in (None, current.max_score)
        )


@dataclass(frozen=True)
class AdjustmentTarget:
    """The submission or student that an adjustment applies to, or the class if both are None."""

    assignment: str
    submission_id: int | None = None
    student_id: int | None = None

    @property
    def is_class(self) -> bool:
        return self.submission_id is None and self.student_id is None


@dataclass(frozen=True)
class Adjustment:
    """A manual score, comment, total, override, file selection or undo record."""

    target: AdjustmentTarget
    student_label: str
    type: AdjustmentType
    question_id: str = ""  # Case-folded.
    points: float | None = None
    reason: str = ""
    rubric: tuple[Criterion, ...] = ()  # The items that were earned, with their points.
    file_name: str = ""
    file_sha256: str = ""
    basis: ScoreBasis = field(default_factory=ScoreBasis)
    grader: str = ""
    review_note: str = ""
    origin: Literal["csv", "page"] = "page"
    csv_key: str = ""
    extra_cells: dict[str, str] = field(default_factory=dict)  # User-defined CSV columns.
    replaces_id: int | None = None
    id: int = 0

    @property
    def subject(self) -> str:
        """The value of the `question` column in adjustments.csv."""
        return self.question_id if self.type is AdjustmentType.SCORE else self.type.value


@dataclass(frozen=True)
class LmsColumn:
    """The column of an LMS gradebook export that stores one assignment's scores."""

    assignment: str
    export_sha256: str
    export: LmsGradebookExport
    column: ScoreColumn
    overwrite: bool


@dataclass(frozen=True)
class GradebookSnapshot:
    """Every row that a grade depends on."""

    submissions: list[Submission]
    roster_students: dict[tuple[str, str], Student]  # By source and `lms_user_id`.
    adjustments: list[Adjustment]  # Active adjustments, oldest first.
    lms_columns: dict[str, LmsColumn]  # By assignment, in insertion order.
