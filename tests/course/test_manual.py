"""Tests the tutorial's commands, the README's example output and the manual's links."""

import re
import shlex

import pytest
from markdown_it import MarkdownIt
from small_course import read_csv_rows
from submission_builders import ROOT, build_solution, run_featurebook, to_bytes

from featurebook.sandbox.runners import get_isolation_error

CODE_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [*ROOT.glob("docs/**/*.md"), *(ROOT / f"{name}.md" for name in ("README", "CONTRIBUTING"))]
requires_isolation = pytest.mark.skipif(
    get_isolation_error(), reason="This machine has no isolation."
)


def read_code_blocks(name):
    return CODE_BLOCK.findall((ROOT / name).read_text("utf-8"))


def read_late_student_score(directory):
    rows = read_csv_rows(directory / "graded/gradebook.csv")
    return next(float(row["galton (1001)"]) for row in rows if row["ID"] == "10002")


@requires_isolation
def test_tutorial_runs_from_init_to_gradebook(tmp_path):
    directory, output = tmp_path / "clone", ""
    directory.mkdir()
    for language, text in read_code_blocks("docs/tutorial.md"):
        if language == "text":
            assert text in output
        elif language == "csv":
            score_before_penalty = read_late_student_score(directory)
            with (directory / "graded/adjustments.csv").open("a") as file:
                file.write(text)
        else:
            for program, *arguments in map(shlex.split, text.splitlines()):
                if program == "cd":
                    directory = (directory / arguments[0]).resolve()
                else:
                    process = run_featurebook(*arguments, cwd=directory)
                    assert process.returncode == 0, process.stderr
                    output = process.stdout
    expected = score_before_penalty - 2 / 22 * 100
    assert read_late_student_score(directory) == pytest.approx(expected, abs=0.011)
    assert (directory / "graded/feedback.zip").is_file()
    assert (directory / "release/galton/student/galton.ipynb").is_file()


@requires_isolation
def test_readme_example_matches_actual_feedback(tmp_path):
    blocks = dict(read_code_blocks("README.md"))
    (tmp_path / "hw.ipynb").write_bytes(to_bytes(build_solution(q6b=blocks["python"])))
    output = run_featurebook(
        "grade", tmp_path / "hw.ipynb", "--out", tmp_path / "out", cwd=ROOT
    ).stdout
    assert " ".join(blocks["text"].split()) in " ".join(output.split())


def parse_page(path):
    """Return the page's link targets and heading anchors."""
    tokens = MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    children = [child for token in tokens for child in token.children or ()]
    links = [child.attrs["href"] for child in children if child.type == "link_open"]
    headings = [
        tokens[index + 1].content
        for index, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
    return links, {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings}


def test_manual_has_no_broken_links_or_unlisted_pages():
    broken = []
    for page in PAGES:
        for link in parse_page(page)[0]:
            if "://" not in link:
                name, _, anchor = link.partition("#")
                target = page.parent / name if name else page
                if not target.exists() or (anchor and anchor not in parse_page(target)[1]):
                    broken.append(f"{page.name}: {link}")
    listed = {ROOT / link.partition("#")[0] for link in parse_page(ROOT / "README.md")[0]}
    assert (broken, set(PAGES) - listed - {ROOT / "README.md"}) == ([], set())
