"""Writes files atomically, and creates reproducible zips."""

import io
import os
import shutil
import threading
import zipfile
from collections.abc import Mapping
from pathlib import Path

from featurebook.digest import compute_digest

TEMPORARY_SUFFIX = ".featurebook-partial"  # A killed run may leave a file with this suffix.


def write_file_atomically(path: Path, content: bytes, *, sync: bool = False) -> None:
    """Replace `path` with `content` if they differ. With `sync`, call `fsync` before renaming."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name is unique per thread, and deterministic so that a rerun overwrites a stale file.
    temporary_path = path.with_name(
        f".{compute_digest(path.name, threading.current_thread().name)[:16]}{TEMPORARY_SUFFIX}"
    )
    try:
        temporary_path.write_bytes(content)
        if sync:
            with temporary_path.open("ab") as file:
                os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def create_zip(files: Mapping[str, str | bytes]) -> bytes:
    """Return a zip of `files` in the given order, with fixed timestamps. Scripts are executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name.encode(errors="replace").decode())
            entry.external_attr = (0o100755 if content[:2] == "#!" else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
