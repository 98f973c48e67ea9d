"""Selects the file to grade from a submission's attempts.

The latest attempt that answers any question is used. Within it, `_Rank` orders the files.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from featurebook.limits import Limits
from featurebook.submissions.candidates import Candidate, CandidateReader
from featurebook.submissions.file_status import FileStatus, SelectionFlag
from featurebook.submissions.notebook_parser import AssignmentManifest, ParsedNotebook
from featurebook.submissions.notebook_reader import SAVE_AGAIN, InvalidSubmissionError
from featurebook.submissions.submitted_files import (
    FilesByPath,
    SubmittedFile,
    get_base_name,
    has_gradable_extension,
    is_checkpoint_path,
    is_notebook_path,
)
from featurebook.submissions.support_files import collect_support_files, remove_repeat_suffix

MAX_ERRORS_SHOWN = 5


class _Rank(NamedTuple):
    """The sort key of a candidate. The highest is selected."""

    attempt: tuple[bool, int]
    answer_count: int
    is_notebook: bool
    has_handout_name: bool
    upload_order: int
    name: str


# The reason shown to the student, keyed by the first field of `_Rank` in which two files differ.
RANK_REASONS = {
    "attempt": "it is in the latest upload that has answers",
    "answer_count": "it answers the most questions",
    "is_notebook": "it is the notebook, and they answer as many questions",
    "has_handout_name": "it has the handout's name, and they answer as many questions",
    "upload_order": "it was handed in last, and they answer as many questions",
    "name": "its name sorts last, and they answer as many questions",
}


@dataclass(frozen=True)
class Selection:
    """The outcome of selection: a notebook, or else the reason for rejecting the submission."""

    notebook: ParsedNotebook | None
    rejection: str
    candidate: Candidate | None  # The selected file, or the file that `rejection` is about.
    candidates: tuple[Candidate, ...]
    flags: dict[SelectionFlag, str]  # Maps each flag to its message for the student.

    def is_tied_with(self, other: Candidate) -> bool:
        """Return whether only upload order or name ranks the selected file above `other`."""
        if not self.candidate or other.status is not FileStatus.NOT_SELECTED:
            return False
        selected_rank = _rank_candidate(self.candidate)._replace(upload_order=0, name="")
        return selected_rank == _rank_candidate(other)._replace(upload_order=0, name="")


def find_notebook(
    files: Iterable[SubmittedFile],
    manifests: Sequence[AssignmentManifest],
    limits: Limits,
    assignment: str | None = None,
) -> ParsedNotebook:
    """Select among files that were submitted together, or raise `InvalidSubmissionError`."""
    attempt = {str(index): file for index, file in enumerate(files)}
    selection = select_notebook([attempt], CandidateReader(manifests, limits, assignment))
    if not selection.notebook:
        status = selection.candidate.status if selection.candidate else FileStatus.NO_ANSWERS
        raise InvalidSubmissionError(selection.rejection, status)
    return selection.notebook


def select_notebook(
    attempts: Sequence[FilesByPath], reader: CandidateReader, chosen: Candidate | None = None
) -> Selection:
    """Select the file to grade from `attempts`, which are ordered latest first.

    `chosen` is a candidate of an earlier selection that is to be selected instead.
    """
    candidates = _read_candidates(attempts, reader, checkpoints=False)
    best = max(
        (candidate for candidate in candidates if candidate.notebook),
        key=_rank_candidate,
        default=None,
    )
    if not (best and best.notebook and best.answer_count == len(best.notebook.manifest.names)):
        candidates += _read_candidates(attempts, reader, checkpoints=True)
    invalid = min(
        (candidate for candidate in candidates if candidate.error), key=_rank_error, default=None
    )
    may_contain_answers = invalid and invalid.status not in (
        FileStatus.LESSON,
        FileStatus.NO_ANSWERS,
    )
    if best and not best.answer_count and may_contain_answers:
        best = None  # Reject instead of scoring 0, since `invalid` may contain the answers.
    best = chosen or best
    candidates += _list_unread_files(attempts, candidates)
    checkpoint_note = _describe_checkpoint_with_more_answers(candidates, best)

    if not best or not best.notebook:
        reason = invalid.error if invalid else f"No notebook was handed in. {SAVE_AGAIN}"
        flags = {SelectionFlag.CHECKPOINT: checkpoint_note} if checkpoint_note else {}
        rejection = f"{reason} {checkpoint_note}".strip()
        return Selection(None, rejection, invalid, tuple(candidates), flags)

    candidates = [_update_status(candidate, best) for candidate in candidates]
    flags = _build_flags(candidates, best, best.notebook, is_chosen=bool(chosen))
    if checkpoint_note:
        flags[SelectionFlag.CHECKPOINT] = checkpoint_note
    files = attempts[best.attempt_index].values()
    notebook = replace(
        best.notebook,
        notes=tuple(flags.values()),
        support_files=collect_support_files(files, best.name, reader.limits),
    )
    return Selection(notebook, "", best, tuple(candidates), flags)


def _read_candidates(
    attempts: Sequence[FilesByPath], reader: CandidateReader, *, checkpoints: bool
) -> list[Candidate]:
    return [
        candidate
        for index, files in enumerate(attempts)
        for candidate in reader.read_attempt(files, index, checkpoints=checkpoints)
    ]


def _list_unread_files(
    attempts: Sequence[FilesByPath], candidates: Sequence[Candidate]
) -> list[Candidate]:
    read_paths = {(candidate.attempt_index, candidate.submitted_path) for candidate in candidates}
    return [
        Candidate(
            name=file.name,
            path=path,
            submitted_path=path,
            attempt_index=index,
            status=FileStatus.CHECKPOINT if is_checkpoint_path(path) else FileStatus.UNREADABLE,
        )
        for index, files in enumerate(attempts)
        for path, file in files.items()
        if (index, path) not in read_paths
    ]


def _rank_candidate(candidate: Candidate) -> _Rank:
    stem = remove_repeat_suffix(get_base_name(candidate.name)).partition(".")[0]
    notebook = candidate.notebook
    return _Rank(
        attempt=(candidate.answer_count > 0, -candidate.attempt_index),
        answer_count=candidate.answer_count,
        is_notebook=is_notebook_path(candidate.name),
        has_handout_name=bool(notebook and stem.casefold() == notebook.manifest.name.casefold()),
        upload_order=candidate.upload_order,
        name=candidate.name,
    )


def _rank_error(candidate: Candidate) -> tuple[int, bool]:
    return list(FileStatus).index(candidate.status), not has_gradable_extension(candidate.name)


def _update_status(candidate: Candidate, best: Candidate) -> Candidate:
    if (candidate.attempt_index, candidate.path) == (best.attempt_index, best.path):
        return replace(candidate, status=FileStatus.SELECTED)
    if candidate.notebook and best.notebook and candidate.notebook.cells == best.notebook.cells:
        return replace(candidate, status=FileStatus.DUPLICATE)
    return candidate


def _describe_checkpoint_with_more_answers(
    candidates: Sequence[Candidate], best: Candidate | None
) -> str:
    """Return a note naming a checkpoint with a higher `answer_count` than `best`, or "".

    A checkpoint can contain answers that the student removed, so it is never auto-selected.
    """
    answer_count = best.answer_count if best else 0
    checkpoints = [
        candidate
        for candidate in candidates
        if candidate.status is FileStatus.CHECKPOINT and candidate.answer_count > answer_count
    ]
    if not checkpoints:
        return ""
    return (
        f"{max(checkpoints, key=_rank_candidate).name} has more answers. It is a checkpoint that "
        "Jupyter saved, so it was not graded. If it is your work, hand it in or ask for it to "
        "count."
    )


def _build_flags(
    candidates: Sequence[Candidate], best: Candidate, notebook: ParsedNotebook, *, is_chosen: bool
) -> dict[SelectionFlag, str]:
    flags = {}
    if is_chosen:
        flags[SelectionFlag.MULTIPLE_VERSIONS] = (
            f"Graded {best.name}, which the course staff chose."
        )
    elif explanation := _explain_selection(candidates, best):
        flags[SelectionFlag.MULTIPLE_VERSIONS] = explanation
    errors = dict.fromkeys(
        f"Not used: {candidate.error}"
        for candidate in candidates
        if candidate.status is FileStatus.UNREADABLE
        and candidate.error
        and candidate.attempt_index <= best.attempt_index
    )
    if errors:
        flags[SelectionFlag.UNREADABLE_FILE] = " ".join(list(errors)[:MAX_ERRORS_SHOWN])
    if notebook.misplaced_answers:
        flags[SelectionFlag.NON_CODE_ANSWER] = " ".join(
            dict.fromkeys(notebook.misplaced_answers.values())
        )
    elif not best.answer_count:
        flags[SelectionFlag.UNANSWERED] = (
            f"{best.name} answers no question. Was it saved before it was handed in?"
        )
    return flags


def _explain_selection(candidates: Sequence[Candidate], best: Candidate) -> str:
    """Return why `best` was selected, or an empty string if there was no alternative."""
    same_code = (FileStatus.SELECTED, FileStatus.DUPLICATE)
    other_code = (FileStatus.NOT_SELECTED, FileStatus.OTHER_COURSE, FileStatus.OTHER_ASSIGNMENT)
    latest_index = min(
        candidate.attempt_index for candidate in candidates if candidate.status in same_code
    )
    alternatives = [
        candidate
        for candidate in candidates
        if candidate.status in other_code
        or (candidate.attempt_index < latest_index and candidate.status != FileStatus.CHECKPOINT)
    ]
    if not alternatives:
        return ""
    second = max(alternatives, key=_rank_candidate)
    best_rank, second_rank = _rank_candidate(best), _rank_candidate(second)
    if second.attempt_index == best.attempt_index:
        second_rank = second_rank._replace(attempt=best_rank.attempt)
        second_name = second.name
    elif second.attempt_index > best.attempt_index:
        second_name = f"the earlier {second.name}"
    else:
        second_name = f"the later {second.name}"
    differing = (
        field for field in _Rank._fields if getattr(best_rank, field) != getattr(second_rank, field)
    )
    reason = RANK_REASONS[next(differing, "name")]
    version_count = len(
        {tuple(other.notebook.cells) if other.notebook else other.error for other in alternatives}
    )
    if version_count > 1:
        second_name += f" and {version_count - 1} more"
    note = f"Graded {best.name}, not {second_name}: {reason}."
    most_complete = max(alternatives, key=lambda candidate: candidate.answer_count)
    if most_complete.answer_count > best.answer_count:
        note += f" The earlier {most_complete.name} answers more questions."
    return note
