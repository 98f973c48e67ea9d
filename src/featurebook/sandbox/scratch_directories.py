"""Creates each worker's scratch directory, and removes stale directories of killed graders."""

import contextlib
import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

SCRATCH_ROOT_PREFIX = "featurebook-runs-"
# Subdirectories of a scratch directory, named to avoid colliding with a student's `data` or `tmp`.
DATA_DIRECTORY = ".course-tables"
TEMPORARY_DIRECTORY = ".tmp"
INVALID_PATH_ERRORS = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


@contextlib.contextmanager
def create_scratch_root(parent: Path | None = None) -> Iterator[Path]:
    """Yield a locked root for scratch directories, after deleting unlocked (stale) roots."""
    for other_root in Path(parent or tempfile.gettempdir()).glob(f"{SCRATCH_ROOT_PREFIX}*"):
        with _lock_directory(other_root, blocking=False) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(other_root, ignore_errors=True)
    while True:
        with (
            tempfile.TemporaryDirectory(
                prefix=SCRATCH_ROOT_PREFIX, dir=parent, ignore_cleanup_errors=True
            ) as name,
            _lock_directory(root := Path(name), blocking=True),
        ):
            if root.exists():  # Otherwise another grader deleted it before it was locked.
                root.chmod(0o711)  # Under root, each worker runs as a different user.
                yield root
                return


@contextlib.contextmanager
def create_scratch_directory(root: Path, files: Mapping[str, bytes]) -> Iterator[Path]:
    """Yield a new directory under `root` that contains `files`, keyed by relative path."""
    with tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as name:
        directory = Path(name)
        (directory / DATA_DIRECTORY).mkdir()
        (directory / TEMPORARY_DIRECTORY).mkdir()
        for relative_path, content in files.items():
            _write_file(directory / relative_path, content)
        yield directory


def _write_file(path: Path, content: bytes) -> None:
    """Write `content` to `path`, ignoring `INVALID_PATH_ERRORS` caused by zip member names."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        if error.errno not in INVALID_PATH_ERRORS:
            raise


@contextlib.contextmanager
def _lock_directory(directory: Path, *, blocking: bool) -> Iterator[bool]:
    """Yield whether the lock was acquired. The kernel releases the lock on process exit."""
    is_acquired = False
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                descriptor = os.open(directory, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if blocking else fcntl.LOCK_NB))
                is_acquired = True
        yield is_acquired
