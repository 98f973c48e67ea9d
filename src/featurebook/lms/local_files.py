"""Groups local (non-LMS) files: each notebook, script or zip is one submission."""

import contextlib
from collections import defaultdict
from collections.abc import Collection

from featurebook.limits import MB
from featurebook.lms.models import DownloadedAttempt
from featurebook.submissions.candidates import Candidate, CandidateReader
from featurebook.submissions.file_status import FileStatus
from featurebook.submissions.notebook_reader import InvalidSubmissionError
from featurebook.submissions.submitted_files import (
    FilesByPath,
    get_base_name,
    get_directory,
    has_gradable_extension,
    is_notebook_path,
    is_zip_path,
)
from featurebook.submissions.support_files import find_imported_names, get_module_name

MAX_FILES_INSPECTED = 100


def group_local_files(
    files: FilesByPath, reader: CandidateReader, named_paths: Collection[str]
) -> list[DownloadedAttempt]:
    """Return an attempt for each submission in `files`, with the submitted file first.

    A file in `named_paths` is always a submission. The only notebook in a directory also gets
    the modules that it imports and, if it is the only submission there, the other files.
    """
    directories: dict[str, FilesByPath] = defaultdict(dict)
    for path in sorted(files):
        directories[get_directory(path)][path] = files[path]
    attempts = []
    for siblings in directories.values():
        modules = _find_imported_modules(siblings, reader)
        submitted = [
            path
            for path in siblings
            if path not in modules
            and (
                path in named_paths
                or has_gradable_extension(path)
                or any(c.notebook for c in reader.read_attempt({path: files[path]}))
            )
        ]
        notebooks = [path for path in submitted if is_notebook_path(path)]
        for path in submitted:
            attempt_files = {path: files[path]}
            if notebooks == [path]:
                attached = siblings if submitted == [path] else sorted(modules)
                attempt_files |= {sibling: files[sibling] for sibling in attached}
            attempts.append(DownloadedAttempt(attempt_files))
    return attempts


def find_separate_submissions(members: FilesByPath, reader: CandidateReader) -> list[str]:
    """Return the members of a zip that could each be a different student's submission.

    Excludes blank handouts in the directory of an answered notebook, and scripts that are
    incomplete, imported, or exported from a notebook.
    """
    paths = [path for path in members if has_gradable_extension(path)][:MAX_FILES_INSPECTED]
    if len(paths) < 2:
        return paths
    candidates: list[Candidate] = []
    remaining_size = reader.limits.zip_mb * MB
    for path in paths:
        remaining_size -= members[path].size
        if remaining_size >= 0:
            candidates += reader.read_attempt({path: members[path]})
    notebook_stems = {_get_stem(path) for path in paths if is_notebook_path(path)}
    answered_directories = {get_directory(c.path) for c in candidates if c.answer_count}
    modules = _find_imported_modules(members, reader)

    def is_separate(candidate: Candidate) -> bool:
        if not (notebook := candidate.notebook):
            is_unusable = candidate.status in (FileStatus.UNREADABLE, FileStatus.OTHER_COURSE)
            return is_unusable and is_notebook_path(candidate.name)
        if not candidate.answer_count:
            return get_directory(candidate.path) not in answered_directories
        if is_notebook_path(candidate.name) or not notebook_stems:
            return True
        is_complete = candidate.answer_count == len(notebook.manifest.names)
        is_export = _get_stem(candidate.path) in notebook_stems
        return is_complete and not is_export and candidate.path not in modules

    return list(dict.fromkeys(c.submitted_path for c in candidates if is_separate(c)))


def _get_stem(path: str) -> str:
    return f"{get_directory(path)}/{get_base_name(path).partition('.')[0]}"


def _find_imported_modules(files: FilesByPath, reader: CandidateReader) -> set[str]:
    """Return the scripts in `files` that a notebook in `files` imports transitively."""
    scripts = {path: name for path in files if (name := get_module_name(path))}
    if not scripts:
        return set()
    imported_names: set[str] = set()
    for path in (path for path in files if is_notebook_path(path) and not is_zip_path(path)):
        for candidate in reader.read_attempt({path: files[path]}):
            if candidate.notebook:
                imported_names |= find_imported_names(candidate.notebook.cells)
    modules: set[str] = set()
    while found := {path for path, name in scripts.items() if name in imported_names} - modules:
        modules |= found
        for path in (path for path in found if files[path].size <= reader.limits.code_mb * MB):
            with contextlib.suppress(InvalidSubmissionError):
                imported_names |= find_imported_names([files[path].read().decode(errors="replace")])
    return modules
