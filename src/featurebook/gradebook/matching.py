"""Finds the stored submission that a downloaded attempt belongs to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from featurebook.gradebook.models import StoredFile, Submission
from featurebook.lms.file_listing import format_path
from featurebook.lms.models import Download, DownloadedAttempt
from featurebook.submissions.submitted_files import get_base_name


@dataclass(frozen=True)
class CopiedAttempt:
    """A downloaded attempt whose files have been copied into the output directory."""

    attempt: DownloadedAttempt
    files: tuple[StoredFile, ...]

    @property
    def user_ids(self) -> frozenset[str]:
        return frozenset(submitter.lms_user_id for submitter in self.attempt.submitters)


AttemptKeys = Callable[[CopiedAttempt], Iterable[Hashable]]
SubmissionKeys = Callable[[Submission], Iterable[Hashable]]


def match_submissions(
    copied_attempts: Sequence[CopiedAttempt], existing: Sequence[Submission]
) -> dict[frozenset[str], Submission]:
    """Map the user ids of each attempt to the matching submission in `existing`, if any.

    The keys, in priority order, are the current LMS submission id, earlier LMS submission ids,
    the member set, and any common member. A match must be one-to-one.
    """

    def list_user_ids(submission: Submission) -> list[str]:
        return [student.lms_user_id for student in submission.members]

    def list_lms_ids(submission: Submission) -> list[str]:
        return [id_ for attempt in submission.attempts for id_ in attempt.lms_submission_ids]

    key_functions: list[tuple[AttemptKeys, SubmissionKeys]] = [
        (lambda copied: copied.attempt.lms_submission_ids[:1], list_lms_ids),
        (lambda copied: copied.attempt.lms_submission_ids[1:], list_lms_ids),
        (lambda copied: [copied.user_ids], lambda s: [frozenset(list_user_ids(s))]),
        (lambda copied: copied.user_ids, list_user_ids),
    ]
    matches: dict[frozenset[str], Submission] = {}
    for get_attempt_keys, get_submission_keys in key_functions:
        matched_ids = {submission.id for submission in matches.values()}
        index = index_submissions(
            (s for s in existing if s.id not in matched_ids), get_submission_keys
        )
        found: dict[frozenset[str], dict[int, Submission]] = defaultdict(dict)
        for copied in (a for a in copied_attempts if a.user_ids not in matches):
            for key in get_attempt_keys(copied):
                found[copied.user_ids] |= {s.id: s for s in index.get(key, ())}
        claim_counts = Counter(id_ for submissions in found.values() for id_ in submissions)
        for user_ids, submissions in found.items():
            if len(submissions) == 1 and claim_counts[min(submissions)] == 1:
                matches[user_ids] = submissions[min(submissions)]
    return matches


def find_moved_files(
    download: Download,
    copied_attempts: Sequence[CopiedAttempt],
    existing: Sequence[Submission],
    claimed_ids: set[int],
) -> dict[str, list[Submission]]:
    """Return the submissions that had the same relative path and content in another input.

    A single match could be another student's identical file, so its old path must not exist.
    """
    paths = {resolve_path(copied.files[0].path) for copied in copied_attempts}
    index = index_submissions(
        (s for s in existing if s.id not in claimed_ids and s.absolute_path not in paths),
        lambda s: [(get_base_name(s.absolute_path), s.attempts[0].files[0].sha256)],
    )
    moved = {}
    for file in (copied.files[0] for copied in copied_attempts):
        relative_path = file.path.removeprefix(f"{download.path}/")
        # Format version 1 stored no digest.
        name = get_base_name(file.path)
        candidates = index.get((name, file.sha256), []) + index.get((name, ""), [])
        if found := [s for s in candidates if s.absolute_path.endswith(f"/{relative_path}")]:
            moved[file.path] = found
    if len(moved) > 1:
        return moved
    return {
        path: [submission for submission in found if not _is_on_disk(submission.absolute_path)]
        for path, found in moved.items()
    }


def find_submission_by_owner(
    candidates: Sequence[Submission], assignment: str, student: str
) -> Submission | None:
    """Return the newest candidate matching `assignment` and `student`. Empty values match any."""
    for submission in reversed(candidates):
        assignments = {submission.assignment, assignment} - {""}
        students = {submission.declared_student, student} - {""}
        if len(assignments) < 2 and len(students) < 2:
            return submission
    return None


def index_submissions(
    submissions: Iterable[Submission], get_keys: SubmissionKeys
) -> dict[Hashable, list[Submission]]:
    """Group `submissions` under each of the keys that `get_keys` returns for them."""
    index = defaultdict(list)
    for submission in submissions:
        for key in get_keys(submission):
            index[key].append(submission)
    return dict(index)


def resolve_path(path: str) -> str:
    """Return the absolute form of `path`, which may refer to a zip member."""
    return format_path(Path(path).resolve())


def _is_on_disk(absolute_path: str) -> bool:
    """Return whether the file at `absolute_path`, or its containing zip, exists."""
    path = Path(absolute_path)
    return any(candidate.is_file() for candidate in (path, *path.parents))
