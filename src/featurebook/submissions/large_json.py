"""Streams selected keys from a large JSON file. `json.loads` can use 25 times the memory."""

import io
import re
from collections.abc import Collection
from operator import itemgetter
from typing import Any

from featurebook.limits import MB

DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
MAX_KEPT_VALUES = 500_000
MAX_SKIPPED_BRACKETS = 4_000_000
# Python's `int` rejects more than 4300 digits, and ijson does not handle that error.
LONG_NUMBER = b"0" * 4301
DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
# Python emits these non-standard JSON tokens. At the end of a line they cannot be inside a string.
NOT_A_NUMBER = re.compile(rb"NaN(?=,?\r?\n)|Infinity(?=,?\r?\n)")


class JsonTooComplexError(Exception):
    """The document exceeds `MAX_KEPT_VALUES`, `MAX_SKIPPED_BRACKETS` or the digit limit."""


def read_keys(content: bytes, keys: Collection[str]) -> Any:
    """Return the document with only `keys`, at any depth. Raises `ValueError` on invalid JSON."""
    import ijson

    if LONG_NUMBER in content.translate(DIGITS_AS_ZEROS):
        raise JsonTooComplexError
    if b"NaN" in content or b"Infinity" in content:
        content = NOT_A_NUMBER.sub(b"0", content)
    # `buf_size` trades rescans of long strings against the memory for one buffer's events.
    events = ijson.basic_parse(io.BytesIO(content), buf_size=MB)
    depth_changes = filter(None, map(DEPTH_CHANGE.get, map(itemgetter(0), events)))
    value_budget, bracket_budget = iter(range(MAX_KEPT_VALUES)), iter(range(MAX_SKIPPED_BRACKETS))

    def read_value(event: str, scalar: object, *, is_kept: bool = True) -> Any:
        if next(value_budget, None) is None:
            raise JsonTooComplexError
        if event not in DEPTH_CHANGE:
            return scalar
        if not is_kept:
            depth = 1
            for change, _ in zip(depth_changes, bracket_budget, strict=False):
                if not (depth := depth + change):
                    return None
            raise JsonTooComplexError
        children = iter(events.__next__, (event.replace("start", "end"), None))
        if event == "start_array":
            return [read_value(*item) for item in children]
        pairs = ((key, read_value(*next(events), is_kept=key in keys)) for _, key in children)
        return {key: item for key, item in pairs if key in keys}

    try:
        return read_value(*next(events))
    except (ijson.JSONError, ArithmeticError) as error:
        raise ValueError from error
