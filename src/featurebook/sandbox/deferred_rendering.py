"""Defers the rendering and layout of figures while cells run, since they are never displayed.

Rendering takes half the run time of a notebook that plots with seaborn. Figures are still built,
and the deferred layout is applied when a figure is saved as an answer.
"""

import functools
import inspect
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib.pyplot as plt
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from featurebook.sandbox.patching import patch_attribute

# Code that matches this pattern might read an image, a saved file or the position of an artist.
READS_RENDERED_OUTPUT = re.compile(
    r"canvas|renderer|_extent|tightbbox|\.bbox|get_position|subplotpars|layout_engine|draw_"
    r"|get_size_inches|get_fig(width|height)|get_offset_text|\.trans[A-Z]\w*\.|get_\w*transform"
    r"|\.lines\b|\.collections\b|get_lines|get_children"
    r"|animation|imread|imageio|skimage|cv2|PIL|Image|getsize|st_size|read_bytes|fromfile|subprocess"
    r"|\bopen\(|= *_+\b|\b_+[.\[]|\(_+\)|Out\["
)
# Magics that set whether Jupyter closes figures after each cell. Only `matplotlib inline` does.
BACKEND_MAGIC = re.compile(
    r"^ *%(?:config.*close_figures *= *False|matplotlib +(?:(inline)|\w))", re.MULTILINE
)
MARGINS = ("left", "right", "bottom", "top", "wspace", "hspace")
MAX_LINE_LENGTH = 2000  # Longer lines are embedded data, which would give false matches.


class DeferredRenderer:
    """Patches matplotlib's figures. The patches are inactive until `defer_rendering` is called."""

    def __init__(self) -> None:
        self.is_deferred = False
        self._pending_layouts: WeakKeyDictionary[Figure, list[Callable[[Figure], None]]] = (
            WeakKeyDictionary()
        )
        self._wrap_method(FigureCanvasAgg, "draw", self._draw_figure_unless_deferred)
        self._wrap_method(Figure, "draw", self._draw_figure_unless_deferred)
        self._wrap_method(Figure, "savefig", self._save_figure)
        self._wrap_method(Figure, "tight_layout", self._apply_tight_layout)
        self._wrap_method(Figure, "subplots_adjust", self._adjust_subplots)

    def defer_rendering(self, code: str, *, inspects_figures: bool) -> None:
        """Start deferring, unless `code` might read a rendered figure.

        `inspects_figures` is true if a question may ask for a figure that a cell builds.
        """
        lines = (line for line in code.split("\n") if len(line) <= MAX_LINE_LENGTH)
        self._closes_figures = all(BACKEND_MAGIC.findall(code)[-1:])
        self.is_deferred = self._closes_figures and not any(
            map(READS_RENDERED_OUTPUT.search, lines)
        )
        if not inspects_figures and "seaborn" in sys.modules:
            # Leave `seaborn.algorithms.bootstrap` unpatched, since an answer might call it.
            bootstrap = functools.partial(
                self._run_bootstrap, sys.modules["seaborn"].algorithms.bootstrap
            )
            patch_attribute(
                sys.modules["seaborn.regression"], "algo", SimpleNamespace(bootstrap=bootstrap)
            )
            patch_attribute(sys.modules["seaborn._statistics"], "bootstrap", bootstrap)

    def finish_cell(self) -> None:
        """Close the cell's figures, as Jupyter's inline backend does."""
        if self._closes_figures:
            plt.close("all")

    def resume_rendering(self) -> None:
        """Clear `is_deferred`, so that subsequent draw calls render."""
        self.is_deferred = False

    def _run_bootstrap(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Call `original` with `n_boot=2` while deferred, unless `seed` is a shared generator."""
        is_skippable = self.is_deferred and isinstance(kwargs.get("seed"), int | None)
        return original(*args, **kwargs | ({"n_boot": 2} if is_skippable else {}))

    def _draw_figure_unless_deferred(self, original: Any, *args: Any, **kwargs: Any) -> None:
        if not self.is_deferred:
            original(*args, **kwargs)

    def _save_figure(self, original: Any, figure: Figure, fname: Any, **kwargs: Any) -> None:
        if self.is_deferred and is_image_path(fname):
            Path(fname).write_bytes(b"")  # A missing directory is still an error.
            return
        was_deferred, self.is_deferred = self.is_deferred, False
        try:
            for apply_layout in self._pending_layouts.pop(figure, []):
                apply_layout(figure)
            original(figure, fname, **kwargs)
        finally:
            self.is_deferred = was_deferred

    def _apply_tight_layout(self, original: Any, figure: Figure, *args: Any, **kwargs: Any) -> None:
        if self.is_deferred:
            inspect.signature(original).bind(figure, *args, **kwargs)  # Validates the arguments.
            margins = {side: getattr(figure.subplotpars, side) for side in MARGINS}
            layout_steps = self._pending_layouts.setdefault(
                figure, [lambda target: target.subplots_adjust(**margins)]
            )
            layout_steps.append(lambda target: original(target, *args, **kwargs))
        else:
            original(figure, *args, **kwargs)

    def _adjust_subplots(self, original: Any, figure: Figure, *args: Any, **kwargs: Any) -> None:
        original(figure, *args, **kwargs)
        if figure in self._pending_layouts:  # Reapply the adjustment after the deferred layout.
            self._pending_layouts[figure].append(lambda target: original(target, *args, **kwargs))

    @staticmethod
    def _wrap_method(owner: type, name: str, wrapper: Callable[..., None]) -> None:
        @functools.wraps(getattr(owner, name))
        def call_wrapper(*args: Any, **kwargs: Any) -> None:
            wrapper(original, *args, **kwargs)

        original = patch_attribute(owner, name, call_wrapper)


def is_image_path(target: object) -> bool:
    """Return whether `target` names a file in a format that notebooks do not read as text."""
    return isinstance(target, str | os.PathLike) and str(target).endswith((".png", ".jpg", ".pdf"))
