"""Benchmarks site builds on a copy of the course, relative to executing the lessons alone.

Run it with `python benchmarks/site.py`. It prints a Markdown table, and takes about five minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jupytext
from nbclient import NotebookClient

from featurebook.course.layout import get_bundled_course

EDITED_PAGE = "chapters/rmse.md"
# The build step of `featurebook serve`. It runs in a new process, to include import time.
BUILD_SCRIPT = """
from pathlib import Path
from featurebook.book.build import build_site
from featurebook.course.layout import Course
build_site(Course(Path.cwd()), Path.cwd())
"""


def execute_lessons(directory: Path) -> None:
    """Execute the lessons sequentially, each in a new kernel, without building the site."""
    for path in sorted(directory.glob("chapters/*.md")):
        if "{code-cell}" in (text := path.read_text(encoding="utf-8")):
            notebook = jupytext.reads(text, "md:myst")
            NotebookClient(notebook).execute(cwd=path.parent, stderr=subprocess.DEVNULL)


def edit_page_and_build_site(directory: Path, appended_text: str = "") -> None:
    """Append `appended_text` to EDITED_PAGE, and build the site."""
    with (directory / EDITED_PAGE).open("a", encoding="utf-8") as page:
        page.write(appended_text)
    subprocess.run([sys.executable, "-c", BUILD_SCRIPT], cwd=directory, check=True)


def measure_time(action: Callable[[], None]) -> tuple[float, float]:
    """Return the wall time of `action`, and its CPU time including child processes."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    action()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        ignore = shutil.ignore_patterns(".*", "_build")
        shutil.copytree(get_bundled_course().root, directory, ignore=ignore, dirs_exist_ok=True)
        steps = {
            "Bare execution": lambda: execute_lessons(directory),
            "Cold build": lambda: edit_page_and_build_site(directory),
            "After an edit to prose": lambda: edit_page_and_build_site(
                directory, "\nOne more sentence.\n"
            ),
            "After an edit to code": lambda: edit_page_and_build_site(
                directory, "\n```{code-cell} ipython3\n1\n```\n"
            ),
            "After an edit to a heading": lambda: edit_page_and_build_site(
                directory, "\n## One more section\n"
            ),
            "With no edit": lambda: edit_page_and_build_site(directory),
        }
        times = {step: measure_time(action) for step, action in steps.items()}
    print(f"| On {os.cpu_count()} cores | Wall s | CPU s | Wall time as a share of |")
    print("|---|--:|--:|---|")
    for index, (step, (wall, cpu)) in enumerate(times.items()):
        baseline = "Bare execution" if index < 2 else "Cold build"
        ratio = wall / times[baseline][0]
        print(f"| {step} | {wall:.1f} | {cpu:.1f} | {baseline.lower()}: {ratio:.3f} |")


if __name__ == "__main__":
    main()
