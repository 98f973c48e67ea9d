"""Compares an actual outcome with the expected outcome, within a call's tolerances."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from .model import AnswerFormat, IgnoreOption, Outcome, TestCall
from .serialization import (
    SerializedValue,
    get_kind,
    get_labelled_items,
    get_max_magnitude,
    is_finite_number,
    iter_leaves,
    replace_leaves,
    strip_labels,
)
from .variants import normalize_student_id

# The tolerances exceed a numerical minimiser's error, and are far below a wrong formula's error.
RELATIVE_TOLERANCE = 1e-4
ABSOLUTE_TOLERANCE = 1e-5
MAX_TOLERANCE_SHARE = 0.01  # Caps the absolute tolerance at this fraction of the expected value.
MAX_INTEGER_TOLERANCE = 0.25  # A count that is off by one fails, however large it is.
MAX_ROUNDING_SHARE = 0.05  # An answer of 1 for 1.4 is more likely a mistake than a rounding.
MAX_ROUNDED_DECIMALS = 6
ERROR_PREFIX_LENGTH = 24  # The compared message prefix, which names the operation but no operands.

Predicate = Callable[[SerializedValue, SerializedValue], bool]


def is_correct(call: TestCall, actual: Outcome) -> bool:
    """Return whether `actual` passes `call`."""
    expected = call.expected
    if isinstance(expected, AnswerFormat):
        return actual.kind == "value" and _has_format(actual.value, expected)
    if expected.kind == "error":
        return expected.error_types[0] in actual.error_types
    return is_equal_outcome(call, actual, expected)


def is_equal_outcome(call: TestCall, actual: Outcome, expected: Outcome) -> bool:
    """Return whether two outcomes of `call` are the same value or the same error."""
    if actual.kind != expected.kind:
        return False
    if actual.kind == "error":
        return (
            actual.error_types[:1] == expected.error_types[:1]
            and actual.text[:ERROR_PREFIX_LENGTH] == expected.text[:ERROR_PREFIX_LENGTH]
        )
    if call.keeps_arguments and actual.changed_arguments != expected.changed_arguments:
        return False
    return is_equal_value(call, actual.value, expected.value)


def is_equal_value(call: TestCall, actual: SerializedValue, expected: SerializedValue) -> bool:
    """Return whether two values are equal under `call.within` and `call.ignore`."""
    if actual == expected:
        return True
    comparator = _Comparator(call.within, frozenset(call.ignore), get_max_magnitude(expected))
    return comparator.has_equal_values(actual, expected)


def is_rounded(call: TestCall, actual: Outcome, to_integer: Callable[[float], int]) -> bool:
    """Return whether a failed `actual` is the expected value with fewer decimal places.

    `to_integer` is the rounding mode, such as `round` or `math.trunc`.
    """
    expected = call.expected
    if isinstance(expected, AnswerFormat) or actual.kind != "value" or expected.kind != "value":
        return False
    if is_equal_value(call, actual.value, expected.value):  # Failed only by argument mutation.
        return False
    loose_call = replace(call, within=MAX_ROUNDING_SHARE * get_max_magnitude(expected.value))
    if not is_equal_value(loose_call, actual.value, expected.value):
        return False
    exact_call = replace(call, within=0)
    for decimals in range(MAX_ROUNDED_DECIMALS + 1):
        scale = 10**decimals
        rounded = (
            to_integer(leaf * scale) / scale if is_finite_number(leaf) else leaf
            for leaf in iter_leaves(expected.value)
        )
        if is_equal_value(exact_call, actual.value, replace_leaves(expected.value, rounded)):
            return True
    return False


def reorder_columns(table: SerializedValue, reference: SerializedValue) -> SerializedValue:
    """Return `table` with its columns in the order of `reference`, and any others last."""
    columns = reference["columns"]
    ranks = [columns.index(name) if name in columns else len(columns) for name in table["columns"]]
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    return {
        **table,
        "columns": [table["columns"][index] for index in order],
        "dtypes": [table["dtypes"][index] for index in order],
        "items": [[row[index] for index in order] for row in table["items"]],
    }


def _has_format(value: SerializedValue, answer_format: AnswerFormat) -> bool:
    match answer_format.kind:
        case "number":
            return is_finite_number(value)
        case "choice":
            choices = map(_normalize_text, answer_format.choices)
            return isinstance(value, str) and _normalize_text(value) in choices
        case "table":
            return get_kind(value) == "DataFrame"
        case "text" | "figure":
            return isinstance(value, str) and any(map(str.isalnum, value))
        case "id":
            return bool(normalize_student_id(value))
    return value is not None and get_kind(value) != "other"


def _normalize_text(text: str) -> list[str]:
    return text.casefold().split()


@dataclass(frozen=True)
class _Comparator:
    """Compares serialized values recursively."""

    within: float
    ignore: frozenset[IgnoreOption]
    max_magnitude: float  # The largest absolute value of the numbers in the expected value.

    def has_equal_values(self, actual: SerializedValue, expected: SerializedValue) -> bool:
        if isinstance(expected, int | float):
            return isinstance(actual, int | float) and self._is_close(actual, expected)
        if isinstance(expected, list):
            items = strip_labels(actual)
            return isinstance(items, list) and self._has_equal_items(items, expected)
        if isinstance(expected, str) and isinstance(actual, str) and "case" in self.ignore:
            return _normalize_text(actual) == _normalize_text(expected)
        match get_kind(expected), get_kind(actual):
            case "set", "set":
                return _has_perfect_matching(
                    actual["items"], expected["items"], self.has_equal_values
                )
            case "dict", "dict" | "Series":
                return _has_perfect_matching(
                    get_labelled_items(actual), get_labelled_items(expected), self._is_equal_pair
                )
            case ("Series", "Series") | ("DataFrame", "DataFrame"):
                return self._is_equal_table(actual, expected)
            case "Series", "":
                return (
                    ("index" in self.ignore or not expected["labels"])
                    and self._has_equal_dtypes([""], expected["dtypes"])
                    and self.has_equal_values(actual, expected["items"])
                )
        return bool(actual == expected)

    def _is_close(self, actual: float, expected: float) -> bool:
        if not math.isfinite(expected):  # Only a known mistake can expect NaN or infinity.
            return str(actual) == str(expected)
        # A minimiser's error in a coefficient near 0 scales with the other coefficients.
        absolute = ABSOLUTE_TOLERANCE + min(
            ABSOLUTE_TOLERANCE * self.max_magnitude, RELATIVE_TOLERANCE
        )
        absolute = min(absolute, MAX_TOLERANCE_SHARE * (abs(expected) or self.max_magnitude or 1))
        relative = RELATIVE_TOLERANCE * abs(expected)
        if isinstance(expected, int):
            relative = min(relative, MAX_INTEGER_TOLERANCE)
        return abs(actual - expected) <= max(self.within + absolute, relative)

    def _has_equal_items(
        self, actual: list[SerializedValue], expected: list[SerializedValue], labelled: bool = False
    ) -> bool:
        """Compare two lists of items or, with `labelled`, of (label, item) pairs."""
        if "order" not in self.ignore:
            has_equal_values = self._is_equal_pair if labelled else self.has_equal_values
            return len(actual) == len(expected) and all(map(has_equal_values, actual, expected))
        inner = replace(self, ignore=self.ignore - {"order"})  # Nested sequences stay ordered.
        has_equal_values = inner._is_equal_pair if labelled else inner.has_equal_values
        return _has_perfect_matching(actual, expected, has_equal_values)

    def _has_equal_labels(self, actual: SerializedValue, expected: SerializedValue) -> bool:
        if actual == expected:
            return True
        return replace(self, within=0, ignore=self.ignore & {"case"}).has_equal_values(
            actual, expected
        )

    def _is_equal_pair(self, actual: SerializedValue, expected: SerializedValue) -> bool:
        return self._has_equal_labels(actual[0], expected[0]) and self.has_equal_values(
            actual[1], expected[1]
        )

    def _is_equal_table(self, actual: SerializedValue, expected: SerializedValue) -> bool:
        if "columns" in expected:
            if "column order" in self.ignore:
                actual = reorder_columns(actual, expected)
            if not self._has_equal_labels(actual["columns"], expected["columns"]):
                return False
        if not self._has_equal_dtypes(actual["dtypes"], expected["dtypes"]):
            return False
        if self._is_index_compared(actual, expected):
            return self._has_equal_items(
                get_labelled_items(actual), get_labelled_items(expected), labelled=True
            )
        return self._has_equal_items(actual["items"], expected["items"])

    def _is_index_compared(self, actual: SerializedValue, expected: SerializedValue) -> bool:
        """Return whether the index labels of `actual` and `expected` must be equal.

        An expected default index accepts any index, except a permutation of the default.
        """
        if "index" in self.ignore:
            return False
        if expected["labels"]:
            return True
        default, labels = list(range(len(expected["items"]))), actual["labels"]
        is_permuted = labels != default and sorted(map(repr, labels)) == sorted(map(repr, default))
        return is_permuted and "order" not in self.ignore

    def _has_equal_dtypes(
        self, actual: list[SerializedValue], expected: list[SerializedValue]
    ) -> bool:
        return "dtype" in self.ignore or all(
            expected_dtype in ("", dtype)
            for dtype, expected_dtype in zip(actual, expected, strict=True)
        )


def _has_perfect_matching(
    actual: list[SerializedValue], expected: list[SerializedValue], has_equal_values: Predicate
) -> bool:
    """Return whether the items of `actual` and `expected` can be paired so that each pair is equal.

    Equality within a tolerance is not transitive, so a greedy pairing can fail where another
    succeeds. This is bipartite matching by breadth-first augmenting paths.
    """
    if len(actual) != len(expected):
        return False
    # After sorting, the first unmatched item is usually the match.
    actual, expected = sorted(actual, key=repr), sorted(expected, key=repr)
    unmatched = list(range(len(actual)))
    expected_by_actual: dict[int, int] = {}

    def augment_matching(start: int) -> bool:
        # Each entry is an index in `expected`, and the indices in `actual` on the path to it.
        queue: deque[tuple[int, tuple[int, ...]]] = deque([(start, ())])
        visited: set[int] = set()
        while queue:
            expected_index, path = queue.popleft()
            item = expected[expected_index]
            free = next(
                (index for index in unmatched if has_equal_values(actual[index], item)), None
            )
            if free is not None:
                unmatched.remove(free)
                partners = [start, *(expected_by_actual[index] for index in path)]
                expected_by_actual.update(zip((*path, free), partners, strict=True))
                return True
            for index, partner in expected_by_actual.items():
                if index not in visited and has_equal_values(actual[index], item):
                    visited.add(index)
                    queue.append((partner, (*path, index)))
        return False

    return all(map(augment_matching, range(len(expected))))
