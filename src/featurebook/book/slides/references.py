"""Resolves the `embed`, `source` and `value` references of a slide against a lesson element.

Each function takes the labelled element, and the `selector` text after the label's colon.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent

from bs4 import Tag
from markupsafe import Markup
from pygments import highlight  # type: ignore[import-untyped]
from pygments.formatters import HtmlFormatter  # type: ignore[import-untyped]
from pygments.lexers import PythonLexer  # type: ignore[import-untyped]

from featurebook.errors import UserError
from featurebook.templating import render_template

OUTPUT_SELECTOR = ".cell_output :is(img, table, pre)"
# The lookbehind excludes the digits of a name, such as `x2`.
NUMBER_PATTERN = re.compile(r"(?<![\w.])[-−+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?%?")
# Matches a comma or period that ends a display equation, but not that of `\,` or `\right.`.
FINAL_PUNCTUATION_PATTERN = re.compile(
    r"(?<!\\)(?<!\\right)[,.](?=(\s|\\end\{\w+\})*\\\]\s*</div>)"
)
IMAGE_SIZE_PATTERN = re.compile(r"width: (?P<width>[\d.]+)px; height: (?P<height>[\d.]+)px")
# The minimum aspect ratio at which a figure is placed below the slide's text, not beside it.
WIDE_ASPECT_RATIO = 1.9


@dataclass(frozen=True)
class Embed:
    """Lesson content on a slide. `layout` is a CSS class for the slide."""

    html: Markup
    layout: str = ""
    notes: Sequence[Markup] = ()


def resolve_embed(element: Tag, selector: str) -> list[Embed]:
    """Return a cell's outputs, a section's content, or else the element itself."""
    if element.css.match(".cell"):
        parts = list(element.select(OUTPUT_SELECTOR))
    elif element.name == "section":
        parts = list(element.css.filter(":not(h1, h2, h3, h4, h5, h6, span)"))
    else:
        parts = [element]
    if not parts:
        raise UserError("the labelled block has no text, table or image output.")
    if selector:
        if not selector.isdecimal() or not 1 <= int(selector) <= len(parts):
            raise UserError(f"expected an output number from 1 to {len(parts)}, got `{selector}`.")
        parts = [parts[int(selector) - 1]]
    return [render_element(part) for part in parts]


def resolve_source(element: Tag, selector: str) -> list[Embed]:
    """Return a cell's code, or only the line or `FIRST ... LAST` range that `selector` matches."""
    code = element.select_one(".cell_input pre")
    if code is None:
        raise UserError("the labelled block is not a code cell that the page shows.")
    lines = code.text.splitlines()
    if selector:
        first_text, _, last_text = selector.partition(" ... ")
        lines = lines[_find_unique_index(lines, first_text) :]
        last_indexes = [index for index, line in enumerate(lines) if last_text in line]
        if not last_indexes:
            raise UserError(f"no line from `{first_text}` onward contains `{last_text}`.")
        lines = lines[: last_indexes[0] + 1]
    code_html = highlight(dedent("\n".join(lines)), PythonLexer(), HtmlFormatter())
    return [Embed(html=Markup(code_html))]


def resolve_value(element: Tag, selector: str) -> str:
    """Return the table cell at `ROW | COLUMN`, or the first number after the text `selector`."""
    parts = element.select(OUTPUT_SELECTOR) if element.css.match(".cell") else [element]
    if " | " in selector:
        return _find_table_value(element, *selector.split(" | ", 1))
    text = " ".join(" ".join(part.get_text(" ") for part in parts).split())
    selector = " ".join(selector.split())
    match_count = text.count(selector) if selector else len(NUMBER_PATTERN.findall(text))
    if match_count != 1:
        description = f"`{selector}`" if selector else "a number"
        raise UserError(f"expected {description} once, found it {match_count} times in: {text}")
    number = NUMBER_PATTERN.search(text, text.index(selector) + len(selector))
    if number is None:
        raise UserError(f"no number follows `{selector}` in: {text}")
    return number[0]


def render_element(element: Tag) -> Embed:
    """Convert a lesson page's `element` to an `Embed` with the matching slide layout."""
    if element.css.match(".practice.quiz"):
        return _render_quiz(element)
    if element.css.match(".practice.explorer"):
        return Embed(html=Markup(element.text), layout="practice explorer")  # Unescapes the form.
    if element.css.match(".practice.drill"):
        raise UserError("a slide cannot show a drill.")
    if image := (element if element.name == "img" else element.select_one("img")):
        return _render_image(image)
    if element.css.match("div.math"):
        return Embed(html=Markup(FINAL_PUNCTUATION_PATTERN.sub("", element.decode())))
    if element.css.match(".admonition-guess-first"):
        return Embed(html=Markup(element.decode()), layout="guess")
    return Embed(html=Markup(element.decode()))


def _find_unique_index(lines: Sequence[str], text: str) -> int:
    indexes = [index for index, line in enumerate(lines) if text in line]
    if len(indexes) != 1:
        raise UserError(f"expected 1 line that contains `{text}`, found {len(indexes)}.")
    return indexes[0]


def _find_table_value(element: Tag, row_name: str, column_name: str) -> str:
    rows = [[cell.text.strip() for cell in row.select("th, td")] for row in element.select("tr")]
    values = [
        value
        for row in rows[1:]
        if row[0] == row_name
        for heading, value in zip(rows[0], row, strict=False)
        if heading == column_name
    ]
    if len(values) != 1:
        raise UserError(
            f"expected 1 table cell in row `{row_name}` and column `{column_name}`, "
            f"found {len(values)}."
        )
    return values[0]


def _render_image(image: Tag) -> Embed:
    size = IMAGE_SIZE_PATTERN.search(str(image.get("style")))
    is_wide = size and float(size["width"]) >= WIDE_ASPECT_RATIO * float(size["height"])
    # reveal.js loads a `data-src` only when its slide is within the view distance.
    html = Markup('<img data-src="{}" alt="{}">').format(image["src"], image.get("alt", ""))
    return Embed(html=html, layout="figure wide" if is_wide else "figure")


def _render_quiz(quiz: Tag) -> Embed:
    choices = [
        {
            "letter": _select_inner_html(choice, "label > b"),
            "text": _select_inner_html(choice, "label > span"),
            "explanation": _select_inner_html(choice, ".feedback"),
            "is_correct": bool(choice.select(".feedback.correct")),
        }
        for choice in quiz.select(".quiz-choice")
    ]
    question = _select_inner_html(quiz, "[id$=-question]")
    html = render_template("deck-quiz.html", question=question, choices=choices)
    note_template = Markup("<div class='explanation'><b>{letter}</b> {explanation}</div>")
    notes = [note_template.format(**choice) for choice in choices]
    return Embed(html=Markup(html), layout="quiz", notes=notes)


def _select_inner_html(parent: Tag, selector: str) -> Markup:
    return Markup("".join(tag.decode_contents() for tag in parent.select(selector)))
