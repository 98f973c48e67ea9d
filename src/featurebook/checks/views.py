"""Built-in views, which convert an answer to data in the student's process."""

import base64
import io
import math
from typing import Any

import numpy as np
import pandas as pd

from .serialization import SerializedValue, is_sparse

MAX_MATRIX_SIZE = 2_500_000
FIGURE_PIXELS = 900  # The length of the longer side.


class InvalidAnswerError(Exception):
    """A view cannot convert the answer. The message tells the student why."""


def render_figure(answer: Any) -> str:
    """Return a figure, axes or seaborn grid as a base64 PNG, or "" if nothing is drawn on it."""
    artist = answer
    if isinstance(artist, np.ndarray) and artist.size:  # The axes of `plt.subplots`.
        artist = artist.flat[0]
    if isinstance(artist, list | tuple) and artist:  # The lines of `plt.plot`.
        artist = artist[0]
    figure = getattr(artist, "figure", None)
    if figure is None or not hasattr(figure, "savefig"):
        raise InvalidAnswerError(
            f"it is of type {type(answer).__name__}, not a matplotlib figure. Start the plot with "
            "fig, ax = plt.subplots(), and give fig as the answer."
        )
    if not any(axes.has_data() for axes in figure.axes):
        return ""
    png = io.BytesIO()
    dpi = FIGURE_PIXELS / max(figure.get_size_inches())
    figure.savefig(png, format="png", dpi=dpi, facecolor="white", bbox_inches="tight")
    return base64.b64encode(png.getvalue()).decode()


def encode_matrix(answer: Any) -> list[Any]:
    """Return numeric data as [shape, column names or None, base64 of its float64 values]."""
    if answer is None:
        raise InvalidAnswerError("it is None, which a function gives when it reaches no return.")
    shape = answer.shape if hasattr(answer, "shape") else np.shape(answer)
    if math.prod(shape) > MAX_MATRIX_SIZE:
        raise InvalidAnswerError(
            f"its shape is {shape}, which is past the limit of {MAX_MATRIX_SIZE:,} numbers."
        )
    column_names = None
    if isinstance(answer, pd.DataFrame):
        column_names = list(map(str, answer.columns))
        columns = [_to_floats(column, f"its column {name!r}") for name, column in answer.items()]
        values = np.column_stack(columns) if columns else np.empty(shape)
    else:
        values = _to_floats(answer.toarray() if is_sparse(answer) else answer, "it")
    return [list(values.shape), column_names, base64.b64encode(values.tobytes()).decode()]


def decode_matrix(encoded: SerializedValue) -> Any:
    """Invert `encode_matrix`. Return a DataFrame if the answer was one, else an array or float."""
    shape, column_names, base64_text = encoded
    values = np.frombuffer(base64.b64decode(base64_text)).reshape(shape)
    if column_names is None:
        return values.copy()[()]
    return pd.DataFrame(values, columns=column_names, copy=True)


def _to_floats(values: Any, subject: str) -> Any:
    """Convert `values` to a float array. `subject` names them in the error message."""
    try:
        if isinstance(values, pd.Series) and values.dtype.kind not in "mM":
            return values.to_numpy(float, na_value=np.nan)
        if np.asarray(values).dtype.kind not in "mMc":
            return np.asarray(values, float)
    except (TypeError, ValueError):
        pass
    raise InvalidAnswerError(f"{subject} holds text, dates or something else that is not a number.")
