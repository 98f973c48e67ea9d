"""Lists the files of an input directory or zip, without reading them."""

import contextlib
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from featurebook.submissions.archives import list_zip_members, open_zip
from featurebook.submissions.notebook_reader import InvalidSubmissionError
from featurebook.submissions.submitted_files import (
    CHECKPOINT_DIRECTORY,
    FilesByPath,
    SubmittedFile,
    get_base_name,
    is_checkpoint_path,
    is_system_path,
)

CHECKPOINT_PATH = re.compile(rf"{re.escape(CHECKPOINT_DIRECTORY)}([^/]*?)(?:-checkpoint)?(\.\w+)$")


@dataclass
class FileListing:
    """The files under `root`, each named by its base name."""

    root: str
    files: FilesByPath = field(default_factory=dict)
    checkpoints: FilesByPath = field(default_factory=dict)
    system_paths: list[str] = field(default_factory=list)
    skipped_paths: list[str] = field(default_factory=list)  # Symbolic links, pipes and devices.
    disk_paths: dict[str, Path] = field(default_factory=dict)  # Empty for a zip.
    zip_timestamp: int | None = None  # The newest member's timestamp, as YYYYMMDDhhmmss.

    def add_disk_file(self, path: Path) -> None:
        """Add a regular file that is not a checkpoint."""
        key = format_path(path)
        self.files[key] = SubmittedFile.from_path(path, get_base_name(key))
        self.disk_paths[key] = path


def format_path(path: Path) -> str:
    """Return `path` in POSIX form, with any byte that is not UTF-8 escaped."""
    return path.as_posix().encode(errors="backslashreplace").decode()


def get_checkpoint_original(path: str) -> str:
    """Return the path of the file that a checkpoint was saved from."""
    return CHECKPOINT_PATH.sub(r"\1\2", path)


def list_directory(root: Path, is_excluded: Callable[[Path], bool]) -> FileListing:
    """List `root` recursively. Symbolic links may come from a student's zip, so are skipped."""
    listing = FileListing(format_path(root))

    def visit_directory(directory: Path, *, in_checkpoints: bool) -> None:
        for path in sorted(directory.iterdir()):
            name = f"{path.name}/" if path.is_dir() else path.name
            key = format_path(path)
            if is_system_path(name):
                listing.system_paths.append(key)
            elif path.is_symlink() or not (path.is_dir() or path.is_file()):
                listing.skipped_paths.append(f"{key} (a link or special file, which is not read)")
            elif path.is_dir():
                visit_directory(path, in_checkpoints=in_checkpoints or is_checkpoint_path(name))
            elif in_checkpoints:
                listing.checkpoints[key] = SubmittedFile.from_path(path, get_base_name(key))
            elif not is_excluded(path):
                listing.add_disk_file(path)

    visit_directory(root, in_checkpoints=False)
    return listing


def list_zip(root: str, source: str | io.BytesIO, stack: contextlib.ExitStack) -> FileListing:
    """List a zip, which `stack` closes. A damaged zip gives an empty listing."""
    listing = FileListing(root)
    try:
        archive = stack.enter_context(open_zip(root, source))
    except InvalidSubmissionError:
        return listing
    if dates := [member.date_time for member in archive.infolist()]:
        listing.zip_timestamp = int("".join(f"{part:02}" for part in max(dates)))
    for member in list_zip_members(archive):
        path = f"{root}/{member.name}"
        files = listing.checkpoints if is_checkpoint_path(member.name) else listing.files
        while path in files:  # A zip can contain duplicate member names.
            path += "~"
        if is_system_path(member.name):
            listing.system_paths.append(path)
        else:
            files[path] = replace(member, name=get_base_name(member.name))
    return listing
