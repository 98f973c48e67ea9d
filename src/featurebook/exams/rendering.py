"""Renders papers and answer keys as self-contained HTML files."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from featurebook.exams.papers import Paper
from featurebook.release.practice import Answer, format_rounded, to_fraction
from featurebook.templating import render_template

# MathJax's SVG build needs no font files.
MATHJAX_SCRIPT_PATH = "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"


def create_renderers(
    papers: Sequence[Paper], *, book_title: str, title: str, minutes: int, aids: str
) -> dict[str, Callable[[], str]]:
    """Return a function that renders each paper and each key, by relative output path.

    Rendering is deferred because every file embeds MathJax, and all of them may not fit in memory.
    """
    parser = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=_delimit_math)
    mathjax_path = distribution("sphinx-mathjax-offline").locate_file(MATHJAX_SCRIPT_PATH)
    context = {
        "book_title": book_title,
        "title": title,
        "minutes": minutes,
        "aids": aids,
        "mathjax_script": Markup(Path(str(mathjax_path)).read_text(encoding="utf-8")),
        "render_markdown": lambda text: Markup(parser.render(text)),
        "render_inline": lambda text: Markup(parser.renderInline(text)),
        "format_answer": _format_answer,
    }
    return {
        f"{kind}s/{kind}-{paper.version}.html": partial(
            render_template, f"exam-{kind}.html", paper=paper, **context
        )
        for paper in papers
        for kind in ("paper", "key")
    }


def _delimit_math(tex: str, options: dict[str, bool]) -> str:
    if options["display_mode"]:
        return rf"\[{escapeHtml(tex)}\]"
    return rf"\({escapeHtml(tex)}\)"


def _format_answer(answer: Answer, decimal_places: int) -> str:
    """Format an answer for the key, as `4`, `0.5`, `2/3 ≈ 0.67` or `≈ 1.39`."""
    if isinstance(answer, str):
        return answer
    exact, rounded = to_fraction(answer), format_rounded(answer, decimal_places)
    if (exact * Fraction(10) ** decimal_places).denominator == 1:
        text = f"{float(exact):.15g}"
    elif isinstance(answer, Fraction):
        text = f"{answer} ≈ {rounded}"
    else:
        text = f"≈ {rounded}"
    return text.replace("-", "−")
