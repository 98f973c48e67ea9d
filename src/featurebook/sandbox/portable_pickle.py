"""Pickles test arguments so that a runtime with another version of pandas can load them."""

import pickle
from typing import Any

import numpy as np
import pandas as pd

from featurebook.checks import json_codec


class PortablePickler(pickle.Pickler):
    """Encodes pandas objects with `json_codec`, so strings get the runtime's default dtype."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, pd.DataFrame):  # JSON is too slow for large numeric columns.
            columns = [_unwrap_column(column) for _, column in value.items()]
            return build_data_frame, (columns, value.index, value.columns)
        if type(value).__module__.partition(".")[0] == "pandas":
            return json_codec.loads, (json_codec.dumps(value),)
        return NotImplemented


def build_data_frame(columns: list[Any], index: Any, labels: Any) -> Any:
    """Rebuild a pickled DataFrame, in the worker."""
    table = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(index)))
    table.index, table.columns = index, labels
    return table


def _unwrap_column(column: Any) -> Any:
    is_numeric = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    return column.to_numpy() if is_numeric else column.reset_index(drop=True)
