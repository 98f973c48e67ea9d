"""Computes a call's expected outcome from the solution, and the outcome of each known mistake."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from featurebook.authoring import Arguments
from featurebook.checks.comparison import ERROR_PREFIX_LENGTH, is_correct
from featurebook.checks.evaluation import evaluate_in_namespace
from featurebook.checks.json_codec import dumps, is_identical_value, loads
from featurebook.checks.model import Outcome, TestCall
from featurebook.checks.serialization import (
    SerializedValue,
    get_kind,
    get_max_magnitude,
    is_finite_number,
    iter_leaves,
    replace_leaves,
)
from featurebook.course.sources import Namespace
from featurebook.errors import UserError

UNDEFINED_NAME_MESSAGE = re.compile(r"name '\w+' is not defined|module '[\w.]+' has no attribute")
# A number below this fraction of max(a result's largest magnitude, 1e6) may be rounding error.
ROUNDING_ERROR_SHARE = 1e-9
MIN_VARIABLE_MAGNITUDE = 1e-12  # A smaller nonzero variable needs an explicit `within`.
SENSITIVITY_SCALE = 1e-11  # The relative perturbation that distinguishes rounding error.
CONFIRMATION_SCALES = (0.01, 0.1, 0.3, 0.6)  # The relative perturbations of confirmation calls.


class InvalidSolutionError(UserError):
    """The solution's outcome cannot serve as an expected value."""


def compute_expected_outcomes(
    call: TestCall,
    solution: Namespace,
    mistake_namespaces: Mapping[str, Namespace],
    may_raise: type[Exception] | None = None,
) -> TestCall:
    """Return `call` with `expected` from `solution`, and the outcome of each failing mistake."""
    call = replace(call, expected=_evaluate_solution(call, solution, may_raise))
    failing_outcomes = {}
    for mistake_id, namespace in mistake_namespaces.items():
        outcome = _evaluate_call(call, namespace)
        if UNDEFINED_NAME_MESSAGE.match(outcome.text):
            raise UserError(f"the code of {mistake_id} in mistakes.yml fails: {outcome.text}")
        if outcome.kind == "error":
            # Only the prefix is compared. The rest can list a set, whose order varies by process.
            outcome = replace(outcome, text=outcome.text[:ERROR_PREFIX_LENGTH])
        if not is_correct(call, outcome):
            failing_outcomes[mistake_id] = outcome
    return replace(call, mistakes=failing_outcomes)


def require_serializable_arguments(arguments: Arguments) -> None:
    """Raise `UserError` unless every argument is unchanged by a JSON round trip."""
    for name, argument in arguments.items():
        try:
            if not is_identical_value(loads(dumps(argument)), argument):
                raise TypeError(f"this {type(argument).__name__} changes when it is serialized")
        except (TypeError, ValueError) as error:
            raise UserError(
                f"the argument {name} cannot be passed: {error}. Use numbers, text, dates, lists, "
                "dicts, arrays, Series, DataFrames or a Formula."
            ) from error


def generate_perturbed_calls(calls: Sequence[Arguments]) -> Iterator[Arguments]:
    """Yield copies of `calls` with perturbed floats, to rule out coincidental diagnoses."""
    rng = np.random.RandomState(0)
    for scale in CONFIRMATION_SCALES:
        for arguments in calls:
            perturbed = _perturb_value(arguments, scale, rng)
            if not is_identical_value(perturbed, arguments):
                yield perturbed


def _evaluate_solution(
    call: TestCall, solution: Namespace, may_raise: type[Exception] | None
) -> Outcome:
    outcome = _evaluate_call(call, solution)
    if may_raise and may_raise.__name__ in outcome.error_types:
        return Outcome("error", error_types=(may_raise.__name__,))
    if outcome.kind == "error":
        raise InvalidSolutionError(
            f"the solution's {call.name} raised {outcome.error_types[0]}: {outcome.text}"
        )
    if outcome.kind != "value" or outcome.value is None:
        raise InvalidSolutionError(f"solution.py gives no answer for {call.name}.")
    for leaf in iter_leaves(outcome.value):
        _require_comparable_leaf(call, leaf)
    return Outcome("value", outcome.value)


def _require_comparable_leaf(call: TestCall, leaf: SerializedValue) -> None:
    subject = f"the solution's {call.name}"
    if get_kind(leaf) == "other":
        raise InvalidSolutionError(
            f"{subject} gives an object ({leaf['text']}) that cannot be compared. Give the "
            "question a view that converts it to numbers, text or a table."
        )
    if isinstance(leaf, float) and not math.isfinite(leaf):
        context = f" for {call.arguments}" if call.arguments else ""
        raise InvalidSolutionError(f"{subject} gives NaN or infinity{context}.")
    if call.is_variable and not call.within and _is_near_zero(leaf, MIN_VARIABLE_MAGNITUDE):
        raise InvalidSolutionError(
            f"{subject} holds {leaf:g}, which may be rounding error. Set a tolerance with within=."
        )


def _is_near_zero(leaf: SerializedValue, threshold: float) -> bool:
    return is_finite_number(leaf) and bool(0 < abs(leaf) < threshold)


def _evaluate_call(call: TestCall, namespace: Namespace) -> Outcome:
    """Evaluate `call`, and keep only the fields of its outcome that a handout may contain."""
    outcome = evaluate_in_namespace(namespace, call.name, call.arguments, call.view)
    if outcome.kind != "value":  # Omits `line`, which could leak solution code from a mistake.
        return Outcome(outcome.kind, error_types=outcome.error_types, text=outcome.text)
    value = _zero_rounding_errors(outcome.value, call, namespace)
    return Outcome("value", value, changed_arguments=outcome.changed_arguments)


def _zero_rounding_errors(
    value: SerializedValue, call: TestCall, namespace: Namespace
) -> SerializedValue:
    """Replace with 0 each near-zero number in `value` that is numerically unstable.

    A number is unstable if perturbing the arguments by SENSITIVITY_SCALE changes it by over 1%.
    A p-value of 1e-30 is stable, and a residual of 1e-16 is not.
    """
    threshold = ROUNDING_ERROR_SHARE * max(get_max_magnitude(value), 1e6)
    leaves = list(iter_leaves(value))
    if not call.arguments or not any(_is_near_zero(leaf, threshold) for leaf in leaves):
        return value
    arguments = _perturb_value(
        call.arguments, SENSITIVITY_SCALE, np.random.RandomState(0), exact=True
    )
    perturbed_value = evaluate_in_namespace(namespace, call.name, arguments, call.view).value
    perturbed_leaves = list(iter_leaves(perturbed_value))
    if len(perturbed_leaves) != len(leaves):
        return value
    for index, (leaf, perturbed) in enumerate(zip(leaves, perturbed_leaves, strict=True)):
        is_small = is_finite_number(leaf) and abs(leaf) < threshold
        if is_small and is_finite_number(perturbed) and abs(leaf - perturbed) > abs(leaf) / 100:
            leaves[index] = 0.0
    return replace_leaves(value, iter(leaves))


def _perturb_value(
    value: Any, scale: float, rng: np.random.RandomState, exact: bool = False
) -> Any:
    """Multiply each float in `value` by a log-normal factor, and round to 4 significant digits.

    With `exact`, nothing is rounded, and integers in sequences are perturbed too. A scalar integer,
    such as a degree, is never changed.
    """

    def perturb_item(item: Any) -> Any:
        return _perturb_value(item, scale, rng, exact)

    match value:
        case float():
            perturbed = value * math.exp(scale * rng.normal())
            return type(value)(perturbed if exact else f"{perturbed:.4g}")
        case np.ndarray() if value.dtype.kind in ("fi" if exact else "f"):
            array = np.reshape([perturb_item(float(item)) for item in value.flat], value.shape)
            return array if exact else array.astype(value.dtype)
        case pd.Series() if isinstance(value.dtype, np.dtype):
            return pd.Series(perturb_item(value.to_numpy()), value.index, name=value.name)
        case pd.DataFrame() if value.columns.is_unique:
            table = value.copy()
            for name, column in value.items():
                table[name] = perturb_item(column).array
            return table
        case list() | tuple() if type(value) in (list, tuple):
            return type(value)(
                perturb_item(float(item) if exact and type(item) is int else item) for item in value
            )
        case dict() if type(value) is dict:
            return {key: perturb_item(item) for key, item in value.items()}
    return value
