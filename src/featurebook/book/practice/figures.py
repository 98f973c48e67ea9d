"""Renders Matplotlib figures as inline SVG that inherits the page's text color."""

import io
import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_STYLE = {
    # The width in points is about a phone's width in CSS pixels, so text is not scaled down.
    "figure.figsize": (4.3, 3.5),
    "font.size": 12,
    "figure.subplot.left": 0.16,
    "figure.subplot.right": 0.97,
    "figure.subplot.bottom": 0.16,
    "figure.subplot.top": 0.84,
    # Each color has a contrast ratio of at least 3:1 on the light and dark themes.
    "axes.prop_cycle": "cycler(color=['#2f86c9', '#d55e00', '#009e73', '#858585'])",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "legend.frameon": False,
    "savefig.transparent": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "featurebook",  # A fixed salt makes element ids deterministic.
}
# Matches the XML prolog, metadata, indentation, <style> (which would apply to the whole page) and
# group ids (which would repeat across figures).
STRIPPED_MARKUP_PATTERN = re.compile(
    r'\A.*?(?=<svg)|<(style|metadata)\b.*?</\1>|(?<=<g) id="[^"]*"|(?<=\n) +', re.DOTALL
)


def use_figure_style() -> AbstractContextManager[None]:
    """Return a context manager that applies FIGURE_STYLE to Matplotlib."""
    # Deferred, so that a build that renders no explorer does not import Matplotlib.
    import matplotlib.style

    return matplotlib.style.context(FIGURE_STYLE, after_reset=True)


def render_inline_svg(figure: "Figure") -> str:
    """Return the figure as an `<svg>` element, with black replaced by `currentColor`."""
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg")
    return STRIPPED_MARKUP_PATTERN.sub("", buffer.getvalue()).replace("#000000", "currentColor")
