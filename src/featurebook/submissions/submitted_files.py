"""A lazily read file of a submission, and predicates on its path."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CHECKPOINT_DIRECTORY = ".ipynb_checkpoints/"
SYSTEM_FILE = re.compile(
    r"(^|/)((__MACOSX|__pycache__|site-packages|\.(?!ipynb_checkpoints/)[\w-]+)/|\._|\.DS_Store$)"
)
GRADABLE_EXTENSION = re.compile(r"\.(ipynb|zip|py)\b", re.IGNORECASE)


@dataclass(frozen=True)
class SubmittedFile:
    """A file whose content is read on demand. `name` is the path shown to the student."""

    name: str
    size: int
    read: Callable[[], bytes]
    upload_order: int = 0  # Higher for a later upload, if the LMS numbers its files.

    @classmethod
    def from_path(cls, path: Path, name: str = "") -> "SubmittedFile":
        return cls(name or path.name, path.stat().st_size, path.read_bytes)

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> "SubmittedFile":
        return cls(name, len(content), lambda: content)


# Files by their POSIX path in the input, through any zip: `in.zip/ann/hw.ipynb`.
FilesByPath = dict[str, SubmittedFile]


def get_base_name(path: str) -> str:
    """Return the last component of a POSIX path."""
    return path.rpartition("/")[2]


def get_directory(path: str) -> str:
    """Return a POSIX path without its last component."""
    return path.rpartition("/")[0]


def has_gradable_extension(path: str) -> bool:
    """Return whether `path` names a notebook, script or zip, even as in `hw.ipynb.txt`."""
    return bool(GRADABLE_EXTENSION.search(get_base_name(path)))


def is_notebook_path(path: str) -> bool:
    """Return whether `path` names a notebook, even as in `hw.ipynb.json`."""
    return ".ipynb" in get_base_name(path).lower()


def is_zip_path(path: str) -> bool:
    """Return whether `path` has the extension `.zip`."""
    return path.lower().endswith(".zip")


def is_system_path(path: str) -> bool:
    """Return whether macOS, Python or an editor created `path`."""
    return bool(SYSTEM_FILE.search(path.replace("\\", "/")))


def is_checkpoint_path(path: str) -> bool:
    """Return whether `path` is in one of Jupyter's checkpoint directories."""
    return CHECKPOINT_DIRECTORY in path.replace("\\", "/")


def list_directory_files(directory: Path) -> list[SubmittedFile]:
    """List the regular files under `directory`, named by relative path, except system files."""
    paths = {path.relative_to(directory).as_posix(): path for path in sorted(directory.rglob("*"))}
    return [
        SubmittedFile.from_path(path, name)
        for name, path in paths.items()
        if path.is_file() and not path.is_symlink() and not is_system_path(name)
    ]
