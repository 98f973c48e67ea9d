"""The layout of an output directory, its lock, and its content-addressed copies of files."""

import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import click
from filelock import FileLock, Timeout

from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.file_io import TEMPORARY_SUFFIX, write_file_atomically
from featurebook.gradebook.database import Gradebook

DATABASE_NAME = "gradebook.sqlite"
HIDDEN_PREFIX = ".featurebook"
# The marker of format versions 1 and 2, which `migrations.output_directory` converts.
LEGACY_LEDGER_NAME = f"{HIDDEN_PREFIX}.json"
TOP_LEVEL_OUTPUT = re.compile(
    r"gradebook\.sqlite(-journal)?|(adjustments|grades|gradebook(-.+)?)\.csv|report\.html"
    r"|(feedback(-.+)?|backup-format-\d+)\.zip"
)
NESTED_OUTPUT = re.compile(r"(results|feedback)/.*-[0-9a-f]{10}\.(json|html)|copies/[0-9a-f]{64}")


class OutputDirectory:
    """The output directory passed as `--out`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.database_path = path / DATABASE_NAME
        self.adjustments_path = path / "adjustments.csv"

    @property
    def exists(self) -> bool:
        """Whether the directory contains a gradebook, in any format version."""
        return self.database_path.exists() or (self.path / LEGACY_LEDGER_NAME).exists()

    def require_class(self) -> None:
        """Raise `UserError` unless a class has been graded into this directory."""
        if not self.exists:
            raise UserError(
                f"{self.path} holds no graded class: there is no {DATABASE_NAME}. Create one with "
                f"`featurebook grade submissions.zip --out {self.path}`."
            )

    def require_no_orphaned_copies(self) -> None:
        """Raise `UserError` if copies/ contains stored files, which implies a deleted database."""
        if any(NESTED_OUTPUT.fullmatch(f"copies/{p.name}") for p in self.path.glob("copies/*")):
            raise UserError(
                f"{self.database_path} is missing. Restore it from a backup, or grade the "
                "submissions into a new --out directory and copy adjustments.csv there."
            )

    @contextlib.contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Hold the directory's exclusive file lock, blocking until other processes release it."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / f"{HIDDEN_PREFIX}-grading.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            click.echo(f"Waiting for another run that is writing to {self.path}.", err=True)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def create_database(self, populate: Callable[[Gradebook], None] | None = None) -> None:
        """Create the database atomically, by building a temporary file and renaming it."""
        temporary_path = self.path / f"{HIDDEN_PREFIX}-database{TEMPORARY_SUFFIX}"
        temporary_path.unlink(missing_ok=True)
        Path(f"{temporary_path}-journal").unlink(missing_ok=True)
        try:
            with contextlib.closing(Gradebook(temporary_path, create=True)) as gradebook:
                if populate:
                    with gradebook.transaction():
                        populate(gradebook)
            temporary_path.replace(self.database_path)
        finally:
            temporary_path.unlink(missing_ok=True)

    def open_database(self) -> contextlib.closing[Gradebook]:
        """Open the existing database, for use in a `with` statement."""
        return contextlib.closing(Gradebook(self.database_path))

    def store_copy(self, content: str | bytes) -> str:
        """Save `content` in copies/, and return the SHA-256 digest that names it."""
        sha256 = compute_digest(content)
        if not self.get_copy_path(sha256).exists():
            write_output(self.get_copy_path(sha256), content)
        return sha256

    def get_copy_path(self, sha256: str) -> Path:
        """Return the path of a stored copy."""
        return self.path / "copies" / sha256

    def read_code_cells(self, code_sha256: str) -> list[str]:
        """Return a graded notebook's code cells. Format version 1 stored none."""
        path = self.get_copy_path(code_sha256)
        return path.read_bytes().decode(errors="replace").split("\0") if path.is_file() else []

    def get_result_path(self, slug: str) -> Path:
        """Return the path of a submission's exported results."""
        return self.path / "results" / f"{slug}.json"

    def get_feedback_path(self, slug: str) -> Path:
        """Return the path of a feedback page."""
        return self.path / "feedback" / f"{slug}.html"

    def remove_temporary_files(self) -> None:
        """Delete the partial files of a killed run. The caller holds the lock."""
        for name in (".", "results", "feedback", "copies"):
            for path in list((self.path / name).glob(f"*{TEMPORARY_SUFFIX}")):
                path.unlink(missing_ok=True)


def is_output_file(path: Path) -> bool:
    """Return whether `path` belongs to any output directory, and so is not a submission."""
    if path.name.startswith(HIDDEN_PREFIX) or path.suffix == TEMPORARY_SUFFIX:
        return True
    if TOP_LEVEL_OUTPUT.fullmatch(path.name):
        return OutputDirectory(path.parent).exists
    is_nested_output = NESTED_OUTPUT.fullmatch(f"{path.parent.name}/{path.name}")
    return bool(is_nested_output) and OutputDirectory(path.parent.parent).exists


def build_slug(name: str, unique_key: str) -> str:
    """Return a short file name stem that is safe and distinct on any file system."""
    words = "-".join(re.findall(r"\w+", name))[:50] or "submission"
    return f"{words}-{compute_digest(unique_key)[:10]}"


def write_output(path: Path, content: str | bytes) -> None:
    """Write a file atomically, or raise `UserError`."""
    try:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        write_file_atomically(path, data)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. What was graded is kept. Fix the cause, or "
            "close the file if another program has it open, and run the same command to continue."
        ) from error
