"""Parses every file of an attempt, to find the gradable notebooks."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from featurebook.limits import MB, Limits
from featurebook.submissions.archives import ArchiveWalker
from featurebook.submissions.file_status import FileStatus
from featurebook.submissions.notebook_parser import (
    AssignmentManifest,
    ParsedNotebook,
    parse_notebook,
)
from featurebook.submissions.notebook_reader import InvalidSubmissionError, read_cells
from featurebook.submissions.submitted_files import FilesByPath, is_notebook_path
from featurebook.submissions.support_files import find_imported_names, get_module_name

CANDIDATE_EXTENSION = re.compile(r"\.(ipynb|zip|py)(\.txt|\.json)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    """A submitted file or a member of a submitted zip, with its notebook or its error."""

    name: str  # The name shown to the student, such as `hw.zip/hw.ipynb`.
    path: str  # The path in the input, unique within the attempt.
    submitted_path: str  # The key in the attempt of this file, or of the zip that contains it.
    attempt_index: int  # 0 for the latest attempt.
    status: FileStatus
    upload_order: int = 0
    notebook: ParsedNotebook | None = None
    error: str = ""
    other_course: str = ""

    @property
    def answer_count(self) -> int:
        return self.notebook.answer_count if self.notebook else 0


@dataclass(frozen=True)
class CandidateReader:
    """Parses files as notebooks for `assignment`, or for any assignment if that is None."""

    manifests: Sequence[AssignmentManifest]
    limits: Limits
    assignment: str | None = None

    def read_attempt(
        self, files: FilesByPath, attempt_index: int = 0, *, checkpoints: bool = False
    ) -> list[Candidate]:
        """Return a candidate for each file, or with `checkpoints` for each valid checkpoint."""
        walker = ArchiveWalker(self.limits, checkpoints=checkpoints)
        status = FileStatus.CHECKPOINT if checkpoints else FileStatus.NOT_SELECTED
        code_limit_mb = 2 * self.limits.code_mb
        code_size = 0
        path_counts: Counter[str] = Counter()
        candidates = []
        for submitted_path, submitted in files.items():
            for file, content in walker.walk_file(submitted):
                path = submitted_path + file.name.removeprefix(submitted.name)
                path_counts[path] += 1
                if path_counts[path] > 1:  # A zip can contain duplicate member names.
                    path += f" ({path_counts[path]})"
                candidate = Candidate(
                    name=file.name,
                    path=path,
                    submitted_path=submitted_path,
                    attempt_index=attempt_index,
                    status=status,
                    upload_order=file.upload_order,
                )
                parsed = self._parse_candidate(candidate, content)
                code_size += sum(map(len, parsed.notebook.cells)) if parsed.notebook else 0
                if code_size > code_limit_mb * MB:
                    error = (
                        f"The versions of the work here pass the limit of {code_limit_mb} MB of "
                        "code between them. Hand in only the one that should count."
                    )
                    rejected = replace(candidate, status=FileStatus.UNREADABLE, error=error)
                    return [] if checkpoints else [rejected]
                candidates.append(parsed)
        if checkpoints:
            return [candidate for candidate in candidates if candidate.notebook]
        return _mark_imported_modules(candidates)

    def _parse_candidate(
        self, candidate: Candidate, content: bytes | InvalidSubmissionError
    ) -> Candidate:
        try:
            if isinstance(content, InvalidSubmissionError):
                raise content
            cells = read_cells(candidate.name, content, self.limits)
            notebook = parse_notebook(candidate.name, cells, self.manifests, self.assignment)
        except InvalidSubmissionError as error:
            status = error.file_status
            if status is FileStatus.UNREADABLE and not CANDIDATE_EXTENSION.search(candidate.name):
                status = FileStatus.NO_ANSWERS  # A PDF or a table is not a damaged notebook.
            return replace(candidate, status=status, error=str(error), other_course=error.course)
        return replace(candidate, notebook=notebook)


def _mark_imported_modules(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Exclude from selection each script that a gradable notebook imports or runs."""
    if not any(get_module_name(candidate.name) for candidate in candidates):
        return list(candidates)
    imported_names = find_imported_names(
        cell
        for candidate in candidates
        if candidate.notebook and is_notebook_path(candidate.name)
        for cell in candidate.notebook.cells
    )
    return [
        replace(candidate, status=FileStatus.SUPPORT, notebook=None, error="")
        if get_module_name(candidate.name) in imported_names
        else candidate
        for candidate in candidates
    ]
