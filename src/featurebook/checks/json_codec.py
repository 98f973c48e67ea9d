"""Encodes a compiled question, including its call arguments, as ASCII JSON, and decodes it.

Unlike a pickle, the JSON decodes to the same values under other versions of NumPy and pandas. An
object with no JSON type is encoded as a constructor call: `{"$": [name, *args], **kwargs}`.
"""

import dataclasses
import datetime
import json
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from . import model, views

_ITERABLE_TYPES = (tuple, set, frozenset, bytes)
_TEXT_TYPES = (Fraction, Decimal, complex, pd.Timedelta)
_ISO_FORMAT_TYPES = (datetime.date, datetime.time, datetime.datetime)


def _build_index(values: Any, dtype: str | None, name: Any) -> Any:
    # The default dtype of strings is "str" in pandas 3, and "object" before it.
    local_dtype = pd.Series([""]).dtype if dtype == "str" else dtype
    return pd.Index(values, local_dtype, name=name, tupleize_cols=False)


def _build_series(values: Any, index: Any, name: Any) -> Any:
    return pd.Series(values.array, index, values.dtype, name)


def _build_dataframe(columns: list[Any], index: Any, column_names: Any) -> Any:
    # Labels are set last, because either axis can have duplicates.
    positions = pd.RangeIndex(len(index))
    series = [_build_series(column, positions, None) for column in columns]
    table = pd.DataFrame(dict(enumerate(series)), positions)
    return table.set_axis(index).set_axis(column_names, axis=1)


_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    **{name: item for name, item in vars(model).items() if isinstance(item, type)},
    **{cls.__name__: cls for cls in (*_ITERABLE_TYPES, *_TEXT_TYPES, range, datetime.timedelta)},
    **{cls.__name__: cls.fromisoformat for cls in _ISO_FORMAT_TYPES},
    **{name: getattr(pd, name) for name in ("Interval", "Period", "RangeIndex", "DatetimeIndex")},
    "dict": dict,
    "Counter": Counter,
    "render_figure": lambda: views.render_figure,
    "missing": lambda name: getattr(pd, name),
    "Timestamp": lambda text, zone: pd.Timestamp(text, tz=zone),
    "array": lambda items, dtype, shape: np.array(items, dtype).reshape(shape),
    "scalar": lambda array: array[()],
    "Categorical": pd.Categorical.from_codes,
    "Index": _build_index,
    "MultiIndex": pd.MultiIndex.from_arrays,
    "Series": _build_series,
    "DataFrame": _build_dataframe,
}


def dumps(value: object) -> str:
    """Encode `value` as JSON. Raise `TypeError` for an unsupported type."""
    return json.dumps(_encode_value(value), separators=(",", ":"))


def loads(text: str) -> Any:
    """Decode the output of `dumps`."""
    return json.loads(text, object_hook=_decode_object)


def _decode_object(data: dict[str, Any]) -> Any:
    if "$" not in data:
        return data
    name, *args = data.pop("$")
    return _CONSTRUCTORS[name](*args, **data)


def _encode_call(name: str, /, *args: object, **kwargs: object) -> dict[str, Any]:
    return {"$": [name, *map(_encode_value, args)], **_encode_value(kwargs)}


def _encode_value(value: Any) -> Any:
    value_type = type(value)
    if value is None or value_type in (bool, int, float, str):
        return value
    if value_type is list:
        return list(map(_encode_value, value))
    if value_type is dict and all(type(key) is str and key != "$" for key in value):
        return {key: _encode_value(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and value_type.__module__ == model.__name__:
        non_default_fields = {
            field.name: getattr(value, field.name)
            for field in dataclasses.fields(value)
            if getattr(value, field.name) is not field.default
        }
        return _encode_call(value_type.__name__, **non_default_fields)
    if value is views.render_figure:
        return _encode_call("render_figure")
    return _encode_numpy(value) or _encode_pandas(value) or _encode_builtin(value)


def _encode_builtin(value: Any) -> dict[str, Any]:
    value_type, name = type(value), type(value).__name__
    if value_type in _ITERABLE_TYPES:
        return _encode_call(
            name, sorted(value, key=repr) if value_type in (set, frozenset) else list(value)
        )
    if value_type in _TEXT_TYPES or value_type in _ISO_FORMAT_TYPES:
        return _encode_call(name, str(value))
    match value:
        case Counter():
            return _encode_call("Counter", dict(value))
        case dict():
            return _encode_call("dict", list(value.items()))
        case range():
            return _encode_call("range", value.start, value.stop, value.step)
        case datetime.timedelta():
            return _encode_call("timedelta", value.days, value.seconds, value.microseconds)
    raise TypeError(f"the type {name} is not supported")


def _encode_numpy(value: Any) -> dict[str, Any] | None:
    if isinstance(value, np.generic):
        return _encode_call("scalar", np.array(value))
    if not isinstance(value, np.ndarray):
        return None
    items = value.astype("int64") if value.dtype.kind in "mM" else value
    return _encode_call("array", items.ravel().tolist(), value.dtype.str, list(value.shape))


def _encode_pandas(value: Any) -> dict[str, Any] | None:
    match value:
        case pd.DataFrame():
            columns = [pd.Index(column, column.dtype) for _, column in value.items()]
            return _encode_call("DataFrame", columns, value.index, value.columns)
        case pd.Series():
            return _encode_call(
                "Series", pd.Index(value, value.dtype, name=None), value.index, value.name
            )
        case pd.Categorical():
            return _encode_call("Categorical", value.codes, value.categories, value.ordered)
        case pd.RangeIndex():
            return _encode_call("RangeIndex", value.start, value.stop, value.step, name=value.name)
        case pd.MultiIndex():
            return _encode_call(
                "MultiIndex", list(map(value.get_level_values, range(value.nlevels)))
            )
        case pd.CategoricalIndex():
            return _encode_call("Index", value.array, None, value.name)
        case pd.DatetimeIndex() if value.freq:
            return _encode_call("DatetimeIndex", pd.DatetimeIndex(value, freq=None), value.freqstr)
        case pd.Index():
            return _encode_call("Index", value.tolist(), str(value.dtype), value.name)
        case pd.Timestamp():
            return _encode_call("Timestamp", value.isoformat(), value.tz and str(value.tz))
        case pd.Interval():
            return _encode_call("Interval", value.left, value.right, value.closed)
        case pd.Period():
            return _encode_call("Period", str(value), value.freqstr)
        case _ if value is pd.NA or value is pd.NaT:
            return _encode_call("missing", str(value).strip("<>"))
    return None


def is_identical_value(left: Any, right: Any) -> bool:
    """Return whether two call arguments have the same type, dtype, labels and values."""
    if type(left) is not type(right):
        return False
    match left:
        case pd.DataFrame() | pd.Series():
            return (
                all(
                    axis.identical(other) for axis, other in zip(left.axes, right.axes, strict=True)
                )
                and left.equals(right)
                and (left.ndim == 2 or left.name == right.name)
            )
        case pd.Index() | pd.Categorical():
            return bool(left.dtype == right.dtype and left.equals(right))
        case np.ndarray():
            if (left.dtype, left.shape) != (right.dtype, right.shape):
                return False
            if left.dtype == object:
                return is_identical_value(left.tolist(), right.tolist())
            return bool(left.tobytes() == right.tobytes())
        case list() | tuple():
            return len(left) == len(right) and all(map(is_identical_value, left, right))
        case dict():
            return is_identical_value(list(left.items()), list(right.items()))
    return left is right or repr(left) == repr(right) or (left == right) is True
