"""Decks built from a small course: authored slides, default slides and broken references."""

import json

import pytest
from bs4 import BeautifulSoup
from submission_builders import ROOT

from featurebook.book.build import build_site
from featurebook.course.layout import Course
from featurebook.errors import UserError

QUIZ = ":::{quiz}\nIs `<b>` a tag?\n\n- [x] Yes.\n\n  It is.\n- [ ] No.\n\n  Look again.\n:::\n"
LESSON = f"""\
---
jupytext:
  text_representation: {{extension: .md, format_name: myst}}
kernelspec: {{display_name: Python 3, language: python, name: python3}}
---
# Squares

You will learn to measure a field.

## Area

Farmers care about the **area**.

(area)=
$$A = s^2.$$

(sides)=
| Field | Side | Area |
|---|---|---|
| North | 3 | 9 |
| South | 4 | 16 |

```{{code-cell}} ipython3
with open("../executions.log", "a") as log:
    print("executed", file=log)
```

(calculation)=
```{{code-cell}} ipython3
side = 1.5
for power in [2, 3]:
    result = -side**power
    print(f"power {{power}}: x2 = {{result}}")
```

## Recap

- Square the side.

## Practice

{QUIZ}"""
SLIDES = """
:::{slide} Zebras need {value}`sides: South | Area` units
For a side $s < 5$:
{embed}`area`
:::

:::{slide} Code
{source}`calculation: result = ... print`
{embed}`calculation`
So $y = {value}`calculation: power 3`$.
:::

:::{slide} Vote
:optional:
{embed}`quiz-1`
:::
"""
BARE_LESSON = f"""\
# Bare

An introduction with a **term**.

## Picture

![A square](square.svg)

$$x = 1$$

## Recap

- Be brief.

## Practice

{QUIZ}"""
TOC = """
format: jb-book
root: index
parts:
  - {caption: "Ann's <fields>", chapters: [file: chapters/squares]}
  - {caption: Bare, chapters: [file: chapters/bare]}
  - {caption: "?", chapters: [file: chapters/odd]}
  - {caption: Reference, chapters: [file: chapters/words]}
"""
QUIZ_TEXT = "Is <b> a tag? A. Yes. B. No. A. Right. It is."
ERRORS_BY_REFERENCE = {
    "{embed}`missing`": "has no label `missing`",
    "{embed}`calculation: 2`": "output number from 1 to 1",
    "See {embed}`area`": "alone on a line",
    "{source}`area`": "not a code cell",
    "{source}`calculation: power`": "found 3",
    "{source}`calculation: result = ... side = 1`": "no line from",
    "{value}`calculation: power`": "found it 2 times",
    "{value}`calculation`": "expected a number once",
    "{value}`calculation: -3.375`": "no number follows",
    "{value}`sides: East | Area`": "row `East`",
    "{vaule}`calculation`": "only the roles",
}


def build_course(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(exist_ok=True)
        # Skip unchanged files to preserve their mtime.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
    return build_site(Course(root), root)


def select_texts(path, selector=".body"):
    html = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    return [" ".join(element.text.split()) for element in html.select(selector)]


@pytest.fixture(scope="module")
def course_root(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@pytest.fixture
def site_directory(course_root):
    """Restore the course's original files, and rebuild the site incrementally."""
    files = {
        "_config.yml": (ROOT / "_config.yml").read_text(encoding="utf-8"),
        "_toc.yml": TOC,
        "index.md": "# Home\n\n:::{decks}\n:::\n",
        "autograder/settings.yml": "seed: 1\ncourse_id: test",
        "chapters/squares.md": LESSON + SLIDES,
        "chapters/bare.md": BARE_LESSON,
        "chapters/square.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
        "chapters/odd.md": f"# Odd\n\n## Empty\n\n## Recap\n\n{QUIZ}",
        "chapters/words.md": "# Words\n\nNo lesson.\n",
    }
    return build_course(course_root, files)


def test_each_part_with_lessons_has_deck(site_directory):
    deck_names = {path.stem for path in site_directory.glob("slides/*")}
    assert deck_names == {"anns-fields", "bare", "part-3"}
    titles = select_texts(site_directory / "index.html", ".decks li > a:first-child")
    assert titles == ["Ann's <fields>", "Bare", "?"]


def test_authored_slides_resolve_references(site_directory):
    deck = site_directory / "slides/anns-fields.html"
    assert select_texts(deck, "h2") == ["Squares", "Zebras need 16 units", "Code", "Vote"]
    assert select_texts(deck)[2:] == [
        r"For a side \(s < 5\): \[A = s^2\]",
        'result = -side**power print(f"power {power}: x2 = {result}") '
        r"power 2: x2 = -2.25 power 3: x2 = -3.375 So \(y = −3.375\).",
        QUIZ_TEXT,
    ]
    assert select_texts(deck, "[data-optional] h2") == ["Vote"]
    opening, area, _, quiz = select_texts(deck, ".notes")
    assert "You will learn" in opening and "Farmers care" in area and "Look again" in quiz


def test_lesson_without_slide_text_has_title_figures_quizzes_and_recap(site_directory):
    deck = site_directory / "slides/bare.html"
    assert select_texts(deck, "h2") == ["Bare", "Picture", "What do you think?", "Recap"]
    assert select_texts(deck)[1:] == ["", "", QUIZ_TEXT, "Be brief."]
    assert len(select_texts(deck, "img[data-src='../_images/square.svg']")) == 1


def test_slide_text_is_absent_from_page_search_and_download(site_directory):
    paths = [path for path in site_directory.rglob("*.*") if path.is_file()]
    assert [path.name for path in paths if b"Zebras" in path.read_bytes()] == ["anns-fields.html"]
    notebook = json.loads((site_directory / "downloads/chapters/squares.ipynb").read_bytes())
    cell_types = [cell["cell_type"] for cell in notebook["cells"]]
    assert cell_types == ["markdown", "code", "code", "markdown"]


def test_slide_edit_rebuilds_one_deck_without_execution(course_root, site_directory):
    original_mtime = (site_directory / "slides/bare.html").stat().st_mtime_ns
    lesson = LESSON.replace("```{code-cell}", "(logging)=\n```{code-cell}", 1)
    slides = ":::{slide} First\n{source}`logging`\n:::\n:::{slide} Last\n{embed}`recap`\n:::\n"
    build_course(
        course_root, {"chapters/squares.md": lesson + slides, "chapters/odd.md": "# Odd\n"}
    )
    deck = site_directory / "slides/anns-fields.html"
    assert select_texts(deck, "h2") == ["Squares", "First", "Last"]
    assert select_texts(deck)[-1] == "Square the side."
    assert (course_root / "executions.log").read_text() == "executed\n"
    assert (site_directory / "slides/bare.html").stat().st_mtime_ns == original_mtime
    assert not (site_directory / "slides/part-3.html").exists()


def test_broken_references_fail_build_with_file_and_line(course_root, site_directory):
    lesson = "\n".join([LESSON, ":::{slide} Broken", *ERRORS_BY_REFERENCE, ":::"])
    with pytest.raises(UserError) as error:
        build_course(course_root, {"chapters/squares.md": lesson})
    messages = str(error.value).splitlines()[1:]
    for message, (reference, expected) in zip(messages, ERRORS_BY_REFERENCE.items(), strict=True):
        assert f"squares.md:{lesson.splitlines().index(reference) + 1}: " in message
        assert expected in message
