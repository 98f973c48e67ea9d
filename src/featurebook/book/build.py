"""Builds the site in a subprocess, unless it is already up to date."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from featurebook.book import digests
from featurebook.course.layout import Course
from featurebook.errors import UserError

NOTEBOOK_ARCHIVE_NAME = "featurebook-notebooks.zip"
# Runs `jupyter-book` with `sys.executable`, independently of PATH.
JUPYTER_BOOK_COMMAND = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
BUILD_FAILED_MESSAGE = "The site build failed. Fix this error and try again:"
TRACEBACK_PATTERN = re.compile(
    r"^(Traceback .*\n(  .*\n)+|The above exception .*\n+)", re.MULTILINE
)
# Matches Sphinx's status lines, such as "reading sources... [ 50%] index", with any color codes.
PROGRESS_PATTERN = re.compile(
    r"(?P<phase>executing lessons|reading sources|writing output)\.\.\. .*?\[ *(?P<percent>\d+)%\]"
)


def build_site(course: Course, output_directory: Path) -> Path:
    """Build the site into `output_directory/_build` if outdated. Return the HTML directory."""
    site_directory = output_directory / "_build" / "html"
    if digests.is_site_current(course, site_directory):
        return site_directory
    # Deferred imports keep the up-to-date case fast.
    from filelock import FileLock

    from featurebook.course.settings import read_settings

    read_settings(course)  # Reports invalid or unmigrated settings before the lessons execute.
    print("Building the site. The first build takes about a minute.", file=sys.stderr)
    # Concurrent builds would corrupt each other's caches.
    with FileLock(site_directory.with_suffix(".lock")):
        _run_jupyter_book(course, output_directory)
    return site_directory


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """Exit with a UserError's message, which Jupyter Book would print between tracebacks."""
    try:
        yield
    except UserError as error:
        sys.exit(f"\n{BUILD_FAILED_MESSAGE}\n{error}")


def _run_jupyter_book(course: Course, output_directory: Path) -> None:
    options = ["--path-output", str(output_directory), "--warningiserror"]
    # stderr goes to a file, because a full pipe would block the build while stdout is read.
    with tempfile.TemporaryFile() as stderr_file:
        with subprocess.Popen(
            [*JUPYTER_BOOK_COMMAND, "build", str(course.root), *options],
            stdout=subprocess.PIPE,
            stderr=stderr_file,
            env=os.environ | {"PYTHONIOENCODING": "utf-8:backslashreplace"},
            encoding="utf-8",
            errors="replace",
        ) as process:
            _show_progress(process.stdout or ())
        stderr_file.seek(0)
        stderr_text = stderr_file.read().decode(errors="replace").replace("\r\n", "\n")
    if process.returncode:
        # Jupyter Book's stderr ends with a generic RuntimeError, which omits the cause.
        cause = TRACEBACK_PATTERN.sub("", stderr_text).partition("RuntimeError: \n")[0]
        cause = cause.replace(BUILD_FAILED_MESSAGE, "").strip()
        raise UserError(f"{BUILD_FAILED_MESSAGE}\n{cause}")


def _show_progress(sphinx_output: Iterable[str]) -> None:
    """Consume Sphinx's output, and show a progress bar on stderr for each build phase."""
    from tqdm import tqdm

    matches = filter(None, map(PROGRESS_PATTERN.search, sphinx_output))
    for phase, phase_matches in groupby(matches, key=lambda match: match["phase"]):
        bar_format = "{desc:<18}{percentage:3.0f}% |{bar:30}| {elapsed}"
        with tqdm(desc=phase.capitalize(), total=100, bar_format=bar_format) as progress_bar:
            for match in phase_matches:
                progress_bar.update(int(match["percent"]) - progress_bar.n)
