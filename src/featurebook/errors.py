"""The error that commands report without a traceback."""

import contextlib
import traceback
from collections.abc import Iterator
from pathlib import Path


class UserError(Exception):
    """An error that the user can correct. The message gives the cause and the remedy."""


@contextlib.contextmanager
def wrap_author_errors(source: Path | str) -> Iterator[None]:
    """Convert any exception to a `UserError` that names the course file `source` and the line."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(source)]
        location = f"{source}{''.join(lines[-1:])}"
        raise UserError(f"Failed to load {location}. {type(error).__name__}: {error}") from error
