"""Writes an exam's files. Only unmodified files from an earlier run are replaced or deleted."""

from collections.abc import Callable, Mapping
from pathlib import Path

from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.file_io import write_file_atomically


def write_exam(output_directory: Path, renderers: Mapping[str, Callable[[], str]]) -> None:
    """Write each renderer's HTML to its relative path, replacing the previous exam."""
    renderers_by_path = {output_directory / name: render for name, render in renderers.items()}
    for path in renderers_by_path:
        if (path.exists() or path.is_symlink()) and not _has_valid_checksum(path):
            raise UserError(
                f"{path} would be overwritten, but it was edited or was not written by "
                "`featurebook exam`. Move it, or choose another --out. Nothing was written."
            )
    # Deleting first ensures that an interrupted run cannot pair a stale key with a new paper.
    for directory in {path.parent for path in renderers_by_path}:
        for path in list(directory.glob("*.html")):
            if _has_valid_checksum(path):
                path.unlink()
    for path, render_html in renderers_by_path.items():
        content = render_html().encode()
        write_file_atomically(path, _format_checksum_line(path, content) + b"\n" + content)


def _format_checksum_line(path: Path, content: bytes) -> bytes:
    """Return the checksum comment. It digests `path.name`, so a renamed copy is never deleted."""
    return f"<!-- featurebook exam {compute_digest(path.name, content)} -->".encode()


def _has_valid_checksum(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    first_line, _, content = path.read_bytes().partition(b"\n")
    return first_line == _format_checksum_line(path, content)
