"""Converts any answer to JSON data, so that no student object takes part in a comparison.

Numbers, strings and sequences become the JSON types. Anything else becomes a dict with a `kind`:

    kind                  other keys
    set                   items
    dict                  labels, items
    Series                labels (the index), items, dtypes
    DataFrame             labels (the index), items (the rows), dtypes, columns
    time, duration, ...   text
    other                 text (the name of an unsupported type)
"""

import datetime
import math
from collections.abc import Iterator, Mapping, MappingView, Set
from decimal import Decimal
from itertools import count
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

SerializedValue: TypeAlias = Any

MAX_ITEMS = 50_000
MAX_DEPTH = 12
MAX_MESSAGE_LENGTH = 300
MAX_INTEGER = 10**300  # An integer must be convertible to a float.

_CONTAINER_KEYS = {
    "set": {"items"},
    "dict": {"labels", "items"},
    "Series": {"labels", "items", "dtypes"},
    "DataFrame": {"labels", "items", "dtypes", "columns"},
}


class _SizeLimitError(Exception):
    """A value exceeds `MAX_ITEMS` or `MAX_DEPTH`."""


def serialize_value(value: object) -> SerializedValue:
    """Convert `value` to JSON data. A value above the size limits gets the kind `other`."""
    try:
        return _serialize_nested_value(value, depth=0, item_counter=count())
    except (_SizeLimitError, OverflowError):
        return {"kind": "other", "text": f"very large {type(value).__name__}"}


def _serialize_nested_value(value: Any, depth: int, item_counter: Iterator[int]) -> SerializedValue:
    if depth > MAX_DEPTH or next(item_counter) > MAX_ITEMS:
        raise _SizeLimitError
    if value is None or type(value) in (float, str, bool):
        return value
    shape = getattr(value, "shape", ())
    if type(shape) is tuple and math.prod(shape) > MAX_ITEMS:
        raise _SizeLimitError

    def serialize_items(items: Any) -> list[SerializedValue]:
        return [_serialize_nested_value(item, depth + 1, item_counter) for item in items]

    match value:
        case np.ndarray() if value.dtype.kind in "mM":  # `tolist` would turn these into integers.
            return serialize_items(value) if value.ndim else _serialize_scalar(value[()])
        case np.ndarray():
            return _serialize_nested_value(value.tolist(), depth, item_counter)
        case list() | tuple() | range() | MappingView() | pd.Index():
            return serialize_items(value)
        case pd.api.extensions.ExtensionArray():
            return serialize_items(value)
        case pd.Series():
            return {
                "kind": "Series",
                "labels": serialize_items(_get_index_labels(value.index)),
                "items": serialize_items(value),
                "dtypes": [_describe_dtype(value.dtype)],
            }
        case pd.DataFrame():
            return {
                "kind": "DataFrame",
                "items": serialize_items(value.to_numpy(object).tolist()),
                "dtypes": list(map(_describe_dtype, value.dtypes)),
                "labels": serialize_items(_get_index_labels(value.index)),
                "columns": serialize_items(value.columns),
            }
        case Mapping():
            return {
                "kind": "dict",
                "labels": serialize_items(value),
                "items": serialize_items(value.values()),
            }
        case Set():
            return {"kind": "set", "items": sorted(serialize_items(value), key=repr)}
        case _ if is_sparse(value):
            return _serialize_nested_value(value.toarray(), depth, item_counter)
    return _serialize_scalar(value)


def _serialize_scalar(value: Any) -> SerializedValue:
    match value:
        case _ if value is pd.NA or value is pd.NaT:
            return math.nan
        case np.bool_():
            return bool(value)
        case datetime.date() | np.datetime64():
            return {"kind": "time", "text": str(pd.Timestamp(value)).removesuffix(" 00:00:00")}
        case datetime.timedelta() | np.timedelta64():
            return {"kind": "duration", "text": str(pd.Timedelta(value))}
        case Integral() if abs(int(value)) < MAX_INTEGER:
            return int(value)
        case Real() | Decimal():
            return float(value)
        case str():
            return str.__str__(value)  # Bypasses a subclass's `__str__`.
        case pd.Interval() | pd.Period() | datetime.time() | bytes():
            return {"kind": type(value).__name__, "text": str(value)}
        case _ if getattr(value, "is_comparable", False) is True:  # A SymPy number.
            return float(value)
    return {"kind": "other", "text": type(value).__name__}


def _get_index_labels(index: Any) -> Any:
    """Return `index`, or an empty list if it is pandas' default `RangeIndex`."""
    is_default = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
    return [] if is_default and index.name is None else index


def _describe_dtype(dtype: Any) -> str:
    """Describe a categorical dtype. Any other dtype is evident from the values, and gives ""."""
    if not isinstance(dtype, pd.CategoricalDtype):
        return ""
    return f"ordered categories {dtype.categories.tolist()}" if dtype.ordered else "categorical"


def is_sparse(value: object) -> bool:
    """Return whether `value` is a SciPy sparse matrix, without importing SciPy."""
    return type(value).__module__.startswith("scipy.sparse")


def is_serialized_value(value: object, depth: int = 0) -> bool:
    """Return whether untrusted data has a structure that `serialize_value` can produce."""
    match value:
        case list():
            return depth <= MAX_DEPTH + 1 and all(
                is_serialized_value(item, depth + 1) for item in value
            )
        case {"kind": str(kind), **fields} if kind in _CONTAINER_KEYS:
            return (
                fields.keys() == _CONTAINER_KEYS[kind]
                and all(isinstance(items, list) for items in fields.values())
                and all(is_serialized_value(items, depth) for items in fields.values())
                and _has_consistent_shape(fields)
            )
        case {"kind": str(), "text": str(), **extra_fields}:
            return not extra_fields
        case int():
            return abs(value) < MAX_INTEGER
    return value is None or isinstance(value, float | str)


def _has_consistent_shape(fields: dict[Any, Any]) -> bool:
    items, column_count = fields["items"], len(fields.get("columns", [""]))
    if fields.get("labels") and len(fields["labels"]) != len(items):
        return False
    if len(fields.get("dtypes", [""])) != column_count:
        return False
    return "columns" not in fields or all(
        type(row) is list and len(row) == column_count for row in items
    )


def get_kind(value: SerializedValue) -> str:
    """Return the value's `kind`, or "" for a JSON scalar or list."""
    return value["kind"] if isinstance(value, dict) else ""


def strip_labels(value: SerializedValue) -> SerializedValue:
    """Return the values of a Series or the rows of a DataFrame. Other values are unchanged."""
    return value["items"] if get_kind(value) in ("Series", "DataFrame") else value


def get_labelled_items(value: SerializedValue) -> list[tuple[SerializedValue, SerializedValue]]:
    """Return the (label, item) pairs of a dict, Series or DataFrame."""
    return list(zip(value["labels"] or range(len(value["items"])), value["items"], strict=True))


def iter_leaves(value: SerializedValue) -> Iterator[SerializedValue]:
    """Yield every scalar in `value`, depth first, excluding labels."""
    value = value.get("items", value) if isinstance(value, dict) else value
    if isinstance(value, list):
        for item in value:
            yield from iter_leaves(item)
    else:
        yield value


def replace_leaves(value: SerializedValue, leaves: Iterator[SerializedValue]) -> SerializedValue:
    """Return `value` with its scalars taken from `leaves`, in the order of `iter_leaves`."""
    if get_kind(value) in _CONTAINER_KEYS:
        return {**value, "items": replace_leaves(value["items"], leaves)}
    if isinstance(value, list):
        return [replace_leaves(item, leaves) for item in value]
    return next(leaves)


def is_finite_number(value: SerializedValue) -> bool:
    """Return whether `value` is a finite int or float. A bool is not a number here."""
    return type(value) in (int, float) and math.isfinite(value)


def get_max_magnitude(value: SerializedValue) -> float:
    """Return the largest absolute value of the finite numbers in `value`, or 0."""
    return max(map(abs, filter(is_finite_number, iter_leaves(value))), default=0.0)
