"""The examples in docs/guides/practice.md, built and downloaded in a minimal course."""

import io
import os
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from featurebook.course.layout import Course
from featurebook.errors import UserError
from featurebook.release.practice_markdown import format_practice_directive

GUIDE = (Path(__file__).parents[2] / "docs/guides/practice.md").read_text(encoding="utf-8")
PAGE = "# Page\n\n" + "\n".join(re.findall(r"```markdown\n(.*?)```", GUIDE, re.DOTALL))
DRILLS, EXPLORERS = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
QUIZ = re.search(r"\{quiz\}\n(.*?):::", PAGE, re.DOTALL)[1]


@pytest.fixture
def course(tmp_path):
    files = {
        "_config.yml": "course: {url: 'https://example.org/book'}",
        "index.md": PAGE,
        "data/table.csv": "x\n1\n",
        "chapters/practice/drills.py": DRILLS,
        "chapters/practice/explorers.py": EXPLORERS,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return Course(tmp_path)


def build_page(course):
    """Build the course with Sphinx, and return its parsed page and its warnings."""
    settings = {
        "extensions": ["myst_parser", "featurebook.book.practice"],
        "myst_enable_extensions": ["colon_fence", "dollarmath"],
    }
    output_directory, warnings = course.root / "_build", io.StringIO()
    with docutils_namespace():
        Sphinx(
            course.root,
            None,
            output_directory,
            output_directory / ".trees",
            "html",
            settings,
            None,
            warnings,
        ).build()
    html = (output_directory / "index.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser"), warnings.getvalue()


def replace_text(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    os.utime(path, (path.stat().st_atime, path.stat().st_mtime + 60))


def test_guide_examples_build_and_rebuild_after_edit(course):
    page, warnings = build_page(course)
    assert not warnings
    assert [label.text.split() for label in page.select(".quiz label")] == [
        ["A.", "2."],
        ["B.", "3."],
    ]
    assert len(page.select("#drill-midpoint > template")) == 24
    assert page.select_one("#explorer-power [role=img] svg")
    assert not list(course.root.rglob("__pycache__"))
    replace_text(course.root / "chapters/practice/drills.py", "Find a midpoint", "Halve it")
    assert "Drill: Halve it" in build_page(course)[0].text


def test_page_is_rebuilt_when_data_changes(course):
    table = course.root / "data/table.csv"
    replace_text(
        course.root / "chapters/practice/drills.py", '"Midpoint"', f"open({str(table)!r}).read()"
    )
    build_page(course)
    replace_text(table, "x", "changed")
    assert "changed" in build_page(course)[0].select_one(".drill label").text


def test_unknown_drill_is_reported_with_line_number(course):
    (course.root / "index.md").write_text("# Page\n\n:::{drill} middle\n:::\n")
    assert re.search(
        r"index.md:3.*no drill `middle`. Use one of: midpoint\.", build_page(course)[1]
    )


def test_downloaded_quiz_has_explanations_in_details_element(course):
    question, answer = format_practice_directive("quiz", "", QUIZ, "index", course).split(
        "<details>"
    )
    assert "- **A.** 2.\n- **B.** 3." in question
    assert "intercept" not in question and "[x]" not in question
    assert "**B is right.**\nOne for each" in answer and "**A is wrong.**\nThat leaves" in answer


def test_downloaded_drill_has_first_published_problems(course):
    text = format_practice_directive("drill", "midpoint", "", "index", course)
    assert text.count("<summary>Worked solution</summary>") == 3
    assert "(https://example.org/book/index.html#drill-midpoint)" in text
    assert build_page(course)[0].select(".drill-question p")[1].text in text


def test_downloaded_explorer_is_link(course):
    link = "[Raise the power](https://example.org/book/index.html#explorer-power)"
    assert link in format_practice_directive("explorer", "power", "", "index", course)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (QUIZ.replace("[x]", "[ ]"), r"one `- \[x\]` choice"),
        (QUIZ.replace("[ ]", "[x]"), r"one `- \[x\]` choice"),
        (QUIZ[QUIZ.index("- [") :], "needs a question"),
        (QUIZ + "- [ ] 4", "'4' needs an explanation"),
    ],
)
def test_invalid_quiz_error_states_requirement(course, body, message):
    with pytest.raises(UserError, match=f"index.md: .*{message}"):
        format_practice_directive("quiz", "", body, "index", course)


def test_rejects_mistake_equal_to_correct_answer(course):
    replace_text(course.root / "chapters/practice/drills.py", "(b - a) / 2", "(b + a) / 2")
    with pytest.raises(UserError, match="gave 0 usable problems"):
        format_practice_directive("drill", "midpoint", "", "index", course)
