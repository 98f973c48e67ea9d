"""A course with two minimal assignments, and fixtures that run `featurebook grade` in it."""

import contextlib
import csv
import io
import json
import re
import threading
import zipfile
from dataclasses import dataclass
from multiprocessing.dummy import DummyProcess
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from featurebook import container
from featurebook.cli import main
from featurebook.course.layout import Course
from featurebook.sandbox import runners

QUESTIONS = """
from featurebook.authoring import Answers, Function, Hidden, Number

def questions(rng):
    hidden = [Hidden("Two", [{{"x": 2}}], "Try 2."), Hidden("Nine", [{{"x": 9}}], "Try 9.")]
    return [
        Function("q1", "The function", "sums", "{function}", [{{"x": 4}}], hidden),
        Answers("{id}", "By hand", "sums", [Number("{function}_ten", "Again.", points={points})]),
    ]
"""
MISTAKES = """
- {id: squared, question: q1, title: squaring, hint: That is x times x., lesson: sums,
   code: "def double(x): return x * x"}
"""
COURSE_FILES = {
    "_toc.yml": "",
    "_config.yml": "course: {url: 'https://course.example/'}",
    "chapters/sums.md": "# Sums",
    "exercises/doubling.md": "# Twice as much",
    "exercises/halving.md": "# Half as much",
    "autograder/settings.yml": "seed: 1\ncourse_id: test\nlimits: {cell_seconds: 0.5}",
    "autograder/doubling/questions.py": QUESTIONS.format(function="double", id="q2", points=2),
    "autograder/doubling/solution.py": (
        "# %% q1\ndef double(x): return 2 * x\n# %% q2\ndouble_ten = 20\n"
    ),
    "autograder/doubling/mistakes.yml": MISTAKES,
    "autograder/halving/questions.py": QUESTIONS.format(function="half", id="q3", points=5),
    "autograder/halving/solution.py": "# %% q1\ndef half(x): return x / 2\n# %% q3\nhalf_ten = 5\n",
    "autograder/halving/mistakes.yml": "",
}


def build_notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


# The suffix of each name is the notebook's score out of 4.
SCORES_4 = build_notebook("def double(x): return x + x", "double_ten = 20")
SCORES_3 = build_notebook("def double(x): return x * x", "double_ten = 20")
SCORES_2 = build_notebook("def double(x): return x + x", "double_ten = ...")
BLANK = build_notebook("def double(x): ...", "double_ten = ...")
HALVING = build_notebook("def half(x): return x / 2", "half_ten = 5")
DAMAGED = SCORES_4[:30]


def write_files(directory, files):
    for name, content in files.items():
        path = Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def build_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def read_files(directory):
    files = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def read_exports(directory):
    """Read every file except the lock and the database, whose bytes depend on write order."""
    files = read_files(directory).items()
    return {name: data for name, data in files if not re.search(r"\.(sqlite|lock)$", name)}


def read_csv_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def replace_in_file(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


@dataclass
class CommandResult:
    """The result of a `featurebook grade` run, with access to its output files."""

    exit_code: int
    output: str
    out: Path

    @property
    def rows(self):
        return read_csv_rows(self.out / "grades.csv")

    def get_scores(self, by="submission"):
        """Return each row's score, or its status if unscored, keyed by the column `by`."""
        assert self.exit_code == 0, self.output
        scores = {row[by]: row["score"] or row["status"] for row in self.rows}
        assert len(scores) == len(self.rows)
        return scores

    def get_row(self, name):
        [row] = [row for row in self.rows if name in (row["submission"], row["student_id"])]
        return row

    def read_feedback(self, name):
        html = (self.out / self.get_row(name)["feedback"]).read_text("utf-8")
        return " ".join(BeautifulSoup(html, "html.parser").main.text.split())

    def read_upload(self, heading, file_name="gradebook.csv"):
        """Return the non-empty cells of the Canvas column `heading`, keyed by user id."""
        rows = read_csv_rows(self.out / file_name)
        return {row["ID"]: row[heading] for row in rows if row["ID"] and row[heading]}

    @property
    def report(self):
        return BeautifulSoup((self.out / "report.html").read_text("utf-8"), "html.parser")

    @property
    def warnings(self):
        """The report's warning lines, keyed by warning code."""
        return {
            group["data-code"]: [" ".join(item.text.split()) for item in group("li")]
            for group in self.report.select("[data-code]")
        }


@pytest.fixture(scope="module")
def warm_runner(tmp_path_factory):
    libraries = container.read_course_requirements(
        Course(write_files(tmp_path_factory.mktemp("c"), COURSE_FILES))
    )
    with runners.open_runner(
        trust=bool(runners.get_isolation_error()), libraries=libraries
    ) as runner:
        yield runner


@pytest.fixture
def grade(warm_runner, tmp_path, monkeypatch):
    """Return a function that runs the command in a new course, with a shared sandbox."""
    monkeypatch.setattr(container, "open_runner", lambda **_: contextlib.nullcontext(warm_runner))
    monkeypatch.setattr(container, "get_isolation_error", lambda: None)
    monkeypatch.chdir(write_files(tmp_path, COURSE_FILES))

    def run_grade(*arguments, out="out"):
        result = CliRunner().invoke(
            main, ["grade", *arguments, "--out", out], catch_exceptions=False
        )
        # Wait for worker threads left by a failed run, which process exit would terminate.
        for job in threading.enumerate():
            if isinstance(job, DummyProcess):
                job.join()
        return CommandResult(result.exit_code, result.output, Path(out))

    return run_grade
