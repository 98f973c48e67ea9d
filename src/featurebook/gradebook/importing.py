"""Records the submitters, attempts and files of downloads in the gradebook."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from featurebook.checks.variants import normalize_student_id
from featurebook.digest import compute_digest
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.matching import (
    CopiedAttempt,
    find_moved_files,
    find_submission_by_owner,
    index_submissions,
    match_submissions,
    resolve_path,
)
from featurebook.gradebook.models import OVERSIZED, UNREADABLE, StoredFile, Submission
from featurebook.gradebook.snapshot import SnapshotLoader
from featurebook.gradebook.submission_rows import (
    ImportRecord,
    insert_attempt,
    insert_import,
    insert_member,
    insert_submission,
    remove_submission,
)
from featurebook.limits import MB
from featurebook.lms.models import Download, DownloadedAttempt
from featurebook.lms.registry import LOCAL_FILES, get_adapters
from featurebook.submissions.candidates import CandidateReader
from featurebook.submissions.notebook_reader import InvalidSubmissionError
from featurebook.submissions.selection import select_notebook
from featurebook.submissions.submitted_files import SubmittedFile, get_base_name

STUDENT_ASSIGNMENT = re.compile(r"""^STUDENT *= *["']([^"'\\\n]{1,200})["']""", re.MULTILINE)


@dataclass
class ImportResult:
    """The imported submission ids, and the paths of outdated downloads."""

    submission_ids: set[int] = field(default_factory=set)
    outdated_paths: list[str] = field(default_factory=list)  # Superseded by a newer download.


class _StoredLocalFiles:
    """The stored local-file submissions, indexed by name and path once per run."""

    def __init__(self, submissions: Sequence[Submission]) -> None:
        self.submissions = submissions
        self.used_names = {submission.name for submission in submissions}
        self.by_path = index_submissions(submissions, lambda s: [s.absolute_path])


@dataclass
class Importer:
    """Adds downloads to the gradebook. Importing is idempotent."""

    gradebook: Gradebook
    loader: SnapshotLoader
    reader: CandidateReader
    assignment: str | None = None  # From `--assignment`.
    is_latest: bool = False  # From `--latest`.
    result: ImportResult = field(default_factory=ImportResult)
    _assignments_by_file: dict[tuple[str, str], str] = field(default_factory=dict)

    def import_downloads(self, downloads: Sequence[Download]) -> ImportResult:
        """Copy the files of `downloads`, then record the downloads in one transaction."""
        copied_attempts = [[self._copy_files(attempt) for attempt in d.attempts] for d in downloads]
        name_counts = Counter(
            get_base_name(copied.files[0].path) for group in copied_attempts for copied in group
        )
        with self.gradebook.transaction():
            submissions = self.loader.load_submissions(self.gradebook)
            stored = _StoredLocalFiles([s for s in submissions if s.source == LOCAL_FILES])
            for download, group in zip(downloads, copied_attempts, strict=True):
                if download.source == LOCAL_FILES:
                    self._import_local_files(download, group, name_counts, stored)
                else:
                    self._import_lms_download(download, group)
            self._remove_reassigned_submissions()
        return self.result

    def _copy_files(self, attempt: DownloadedAttempt) -> CopiedAttempt:
        files = (
            StoredFile(path, file.name, self._copy_file(file), file.upload_order)
            for path, file in attempt.files.items()
        )
        return CopiedAttempt(attempt, tuple(files))

    def _copy_file(self, file: SubmittedFile) -> str:
        """Store a copy of `file` and return its digest, or return `OVERSIZED` or `UNREADABLE`."""
        if file.size > self.reader.limits.file_mb * MB:
            return OVERSIZED
        try:
            return self.loader.directory.store_copy(file.read())
        except InvalidSubmissionError:
            return UNREADABLE

    def _import_lms_download(
        self, download: Download, copied_attempts: Sequence[CopiedAttempt]
    ) -> None:
        assignment = download.assignment or self._get_latest_assignment(download.source)
        # Backfill `assignment` in rows of this source whose assignment could not be detected.
        for table in ("submission", "import"):
            sql = f"UPDATE {table} SET assignment = ? WHERE assignment = '' AND source = ?"
            self.gradebook.execute(sql, assignment, download.source)
        record = self._record_import(download, assignment, copied_attempts)
        existing = [
            submission
            for submission in self.loader.load_submissions(self.gradebook)
            if (submission.source, submission.assignment) == (download.source, assignment)
        ]
        matches = match_submissions(copied_attempts, existing)
        created_ids: dict[frozenset[str], int] = {}
        for copied in copied_attempts:
            submission = matches.get(copied.user_ids)
            name = ", ".join(submitter.name for submitter in copied.attempt.submitters)
            if submission:
                submission_id = submission.id
            elif not (submission_id := created_ids.get(copied.user_ids, 0)):
                unique_key = f"{download.source}/{assignment}/{sorted(copied.user_ids)}"
                submission_id = insert_submission(
                    self.gradebook, download.source, assignment, name, unique_key
                )
                created_ids[copied.user_ids] = submission_id
            for submitter in copied.attempt.submitters:
                insert_member(self.gradebook, record.id, submission_id, download.source, submitter)
            self._record_attempt(submission_id, submission, record, copied, assignment)
            if submission and _is_overridden(submission, record, copied):
                self.result.outdated_paths.append(download.path)

    def _import_local_files(
        self,
        download: Download,
        copied_attempts: Sequence[CopiedAttempt],
        name_counts: Counter[str],
        stored: _StoredLocalFiles,
    ) -> None:
        record = self._record_import(download, "", copied_attempts)
        moved = find_moved_files(
            download, copied_attempts, stored.submissions, self.result.submission_ids
        )
        for copied in copied_attempts:
            path = copied.files[0].path
            absolute_path = resolve_path(path)
            candidates = stored.by_path.get(absolute_path) or moved.get(path, [])
            assignment, student = self._identify_file(copied, candidates)
            submission = find_submission_by_owner(candidates, assignment, student)
            if submission:
                submission_id = submission.id
                assignment = assignment or submission.assignment
                student = student or submission.declared_student
            else:
                base_name = get_base_name(path)
                names = [base_name] if name_counts[base_name] == 1 else []
                if candidates:
                    names.append(f"{base_name} ({student or assignment})")
                name = next(
                    (n for n in [*names, path] if n not in stored.used_names), absolute_path
                )
                stored.used_names.add(name)
                submission_id = insert_submission(
                    self.gradebook, LOCAL_FILES, assignment, name, name
                )
            self.gradebook.update(
                "submission",
                submission_id,
                assignment=assignment,
                absolute_path=absolute_path,
                declared_student=student,
            )
            self._record_attempt(submission_id, submission, record, copied, assignment)

    def _identify_file(
        self, copied: CopiedAttempt, candidates: Sequence[Submission]
    ) -> tuple[str, str]:
        """Return the assignment and `STUDENT` of a local file. Either is empty if unknown."""
        for submission in candidates:
            is_unchanged = submission.attempts[0].files[0].sha256 == copied.files[0].sha256
            if is_unchanged and submission.has_graded_file:
                return self.assignment or submission.assignment, submission.declared_student
        if not (notebook := select_notebook([copied.attempt.files], self.reader).notebook):
            return self.assignment or "", ""
        students = STUDENT_ASSIGNMENT.findall("\n".join(notebook.code))
        student = normalize_student_id(students[-1]) if students else ""
        return self.assignment or notebook.manifest.name, student.encode(errors="replace").decode()

    def _get_latest_assignment(self, source: str) -> str:
        sql = "SELECT assignment FROM import WHERE source = ? ORDER BY position DESC LIMIT 1"
        return next((row["assignment"] for row in self.gradebook.query(sql, source)), "")

    def _record_import(
        self, download: Download, assignment: str, copied_attempts: Sequence[CopiedAttempt]
    ) -> ImportRecord:
        """Find or insert the `import` row of `download`. An existing row keeps its rank."""
        path = resolve_path(download.path)
        sha256 = compute_digest(*sorted(_describe_attempt(download, a) for a in copied_attempts))
        earlier = self.gradebook.query(
            "SELECT * FROM import WHERE assignment = ? AND source = ? ORDER BY position",
            assignment,
            download.source,
        )
        if download.source == LOCAL_FILES:  # A local file's current content is its latest attempt.
            comparable = earlier[-1:]
        elif download.sequence is None:  # Without a sequence, a reimport must have the same path.
            comparable = [row for row in earlier if row["path"] == path][-1:]
        elif get_adapters()[download.source].has_stable_content:
            comparable = earlier
        else:
            comparable = [row for row in earlier if row["lms_sequence"] == download.sequence]
        known = [row for row in comparable if row["sha256"] == sha256]
        if known and not self.is_latest:
            return ImportRecord(known[-1]["id"], (known[-1]["lms_sequence"], known[-1]["position"]))
        sequence = download.sequence or 0
        if download.sequence is None or self.is_latest:
            sequence = max([sequence, *(row["lms_sequence"] for row in earlier)])
        return insert_import(self.gradebook, download.source, assignment, path, sha256, sequence)

    def _record_attempt(
        self,
        submission_id: int,
        submission: Submission | None,
        record: ImportRecord,
        copied: CopiedAttempt,
        assignment: str,
    ) -> None:
        self.result.submission_ids.add(submission_id)
        for file in copied.files:
            self._assignments_by_file[file.path, file.sha256] = assignment
        downloaded = copied.attempt
        contents = _get_contents(copied.files)
        for attempt in submission.attempts if submission else ():
            if attempt.is_late != downloaded.is_late:
                continue
            stored_contents = _get_contents(attempt.files)
            if downloaded.lms_sequence and contents < stored_contents:
                return  # The files are a proper subset of a stored attempt's files.
            if contents == stored_contents:
                ids = dict.fromkeys(downloaded.lms_submission_ids[:1] + attempt.lms_submission_ids)
                if record.rank > attempt.import_rank:
                    self.gradebook.update(
                        "attempt", attempt.id, import_id=record.id, lms_submission_ids=" ".join(ids)
                    )
                    if submission and attempt is not submission.attempts[0]:
                        self.gradebook.update("submission", submission_id, needs_autograding=True)
                return
        insert_attempt(self.gradebook, submission_id, record.id, downloaded, copied.files)
        self.gradebook.update("submission", submission_id, needs_autograding=True)

    def _remove_reassigned_submissions(self) -> None:
        """Remove a submission whose files this run has assigned to other submissions.

        Reassignment is caused by a corrected --source, --assignment or --zip-contents, or by a
        truncated zip. A submission with adjustments, or a score for another assignment, is kept.
        """
        rows = self.gradebook.query("SELECT submission_id FROM adjustment")
        kept_ids = self.result.submission_ids | {row["submission_id"] for row in rows}
        submissions = self.loader.load_submissions(self.gradebook)
        if not (others := [s for s in submissions if s.id not in kept_ids]):
            return
        zip_assignments = {
            path[: match.end() - 1]: assignment
            for (path, _), assignment in self._assignments_by_file.items()
            for match in re.finditer(r"(?i)\.zip/", path)
        }
        for submission in others:
            assignments = {
                self._assignments_by_file.get((file.path, file.sha256))
                or zip_assignments.get(file.path)
                for attempt in submission.attempts
                for file in attempt.files[:1]
            }
            is_reassigned = None not in assignments and not submission.is_superseded
            loses_score = submission.has_graded_file and assignments != {submission.assignment}
            if is_reassigned and not loses_score:
                remove_submission(self.gradebook, submission.id)


def _is_overridden(submission: Submission, record: ImportRecord, copied: CopiedAttempt) -> bool:
    """Return whether a newer download gives this submission other files or members."""
    latest = submission.attempts[0]
    if copied.attempt.lms_sequence or record.rank >= latest.import_rank:
        return False
    user_ids = {student.lms_user_id for student in submission.members}
    is_same = _get_contents(latest.files) == _get_contents(copied.files)
    return not is_same or user_ids != copied.user_ids


def _get_contents(files: Iterable[StoredFile]) -> frozenset[StoredFile]:
    return frozenset(replace(file, path="") for file in files)


def _describe_attempt(download: Download, copied: CopiedAttempt) -> str:
    files = (f"{f.path.removeprefix(download.path)} {f.sha256}" for f in copied.files)
    return "\n".join([*sorted(copied.user_ids), *sorted(files)])
