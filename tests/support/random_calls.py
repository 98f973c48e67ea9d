"""Random arguments that each prompt allows, and a comparison of two functions on them.

This is independent of questions.py and featurebook.checks, so it can find gaps in them.
"""

import copy
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

CALL_COUNT = 150
# Reduced call counts for slow functions, such as functions that fit a pipeline.
CALL_COUNTS = {
    "predict_spline": 15,
    "predict_overtime": 5,
    "honest_predictions": 8,
    "score_penalties": 5,
    "encode_targets": 30,
}
WORDS = ["a", "an", "ant", "i", "it", "it's", "of", "off", "sea", "season", "up", "zone"]


@dataclass(frozen=True)
class RaisedError:
    error_type: type


def _draw_size(rng, minimum=1):
    return int(minimum + rng.choice([0, 1, 2, rng.integers(3, 30)]))


def _draw_numbers(rng, n):
    return rng.normal(rng.choice([-5, 0, 5]), rng.choice([0.3, 3]), n)


def _draw_numbers_with_zeros(rng, n):
    return (_draw_numbers(rng, n) * (rng.random(n) > 0.15)).tolist()


def _draw_x_values(rng, n, min_distinct):
    """Draw `n` evenly spaced values, possibly repeated, so that fits are well conditioned."""
    levels = np.linspace(-2, 2, rng.choice([n, rng.integers(min_distinct, n + 1)])) + rng.uniform(
        -1, 1
    )
    return rng.permutation(np.resize(levels, n))


def _draw_targets_and_predictions(rng):
    y = _draw_numbers(rng, _draw_size(rng))
    return y, y + _draw_numbers(rng, len(y)) * (rng.random() > 0.1)


def _draw_line(rng):
    n = _draw_size(rng, 2)
    return _draw_x_values(rng, n, 2), _draw_numbers(rng, n)


def _draw_polynomial(rng):
    degree = int(rng.integers(1, 5))
    n = _draw_size(rng, degree + 1)
    return _draw_x_values(rng, n, degree + 1), _draw_numbers(rng, n), degree


def _draw_train_test_split(rng):
    x, y, degree = _draw_polynomial(rng)
    n = _draw_size(rng)
    return x, y, rng.uniform(-2, 2, n), _draw_numbers(rng, n), degree


def _draw_transformed_inputs(rng):
    x, y = _draw_line(rng)
    if rng.random() < 0.2:  # Use integers, so that exact and tolerance-based checks of S_zz agree.
        return rng.choice([-1.0, 1.0], len(y)) * rng.integers(4), y, np.square
    return x, y, rng.choice([np.exp, np.negative, lambda x: (x - 0.1) ** 3, lambda x: 1 / (x + 9)])


def _draw_regression(rng, extra_rows):
    p = int(rng.integers(1, 6))
    n = _draw_size(rng, p + 1 + extra_rows)
    return rng.normal(rng.choice([-2, 2]), 2, (n, p)), _draw_numbers(rng, n)


def _draw_children(rng):
    n = _draw_size(rng)
    columns = {
        "mother": _draw_numbers(rng, n),
        "gender": rng.choice(["male", "female"], n).tolist(),
    }
    return (pd.DataFrame(columns, index=rng.permutation(n) + rng.choice([0, 50])),)


def _draw_categories(rng):
    categories = rng.permutation(WORDS)[: rng.integers(2, 7)].tolist()
    return rng.choice(categories, _draw_size(rng)).tolist(), categories, str(rng.choice(categories))


def _draw_tokens(rng):
    return rng.choice(WORDS, _draw_size(rng)).tolist()


def _draw_documents(rng):
    documents = [_draw_tokens(rng) for _ in range(rng.integers(1, 6))]
    return documents + [list(documents[0])] * rng.integers(2)


def _draw_word_and_documents(rng):
    documents = _draw_documents(rng)
    return str(rng.choice(documents[rng.integers(len(documents))])), documents


def _draw_scores(rng):
    words = rng.permutation(WORDS)[: rng.integers(1, 13)].tolist()
    values = rng.integers(0, rng.choice([3, 100]), len(words)) / rng.choice([10, 10_000])
    return pd.Series(values, words), int(rng.integers(len(words)) + 1)


def _draw_cycle(rng):
    period = float(rng.choice([7, 24, rng.uniform(1, 400)]))
    return period * _draw_numbers(rng, _draw_size(rng)), period, int(rng.integers(1, 7))


def _draw_spline(rng):
    knots = np.cumsum(rng.uniform(1, 3, rng.integers(2, 7))) - 5
    x = rng.permutation(np.linspace(knots[0], knots[-1], 8 * len(knots)))
    x_new = rng.uniform(knots[0] - 2, knots[-1] + 2, _draw_size(rng))
    return x, _draw_numbers(rng, len(x)), knots, x_new


def _draw_employees(rng, row_count, titles, statuses):
    pay = rng.uniform(1e4, 1e5, row_count)
    pay[2:][rng.random(row_count)[2:] < 0.3] = np.nan
    columns = {
        "Job Title": rng.choice(titles, row_count).tolist(),
        "Status": rng.choice(statuses, row_count).tolist(),
        "Base Pay": pay,
        "Total Pay": rng.uniform(1e4, 1e5, row_count),
    }
    return pd.DataFrame(columns, index=rng.permutation(row_count))


def _draw_payroll(rng):
    train = _draw_employees(rng, _draw_size(rng, 12), WORDS[:4], ["FT", "PT"])
    train["Overtime Pay"] = rng.uniform(0, 3e4, len(train))
    return train, _draw_employees(rng, _draw_size(rng), WORDS[:6], ["FT", "PT", "Seasonal"])


def _draw_selection(rng):
    k, n = int(rng.integers(1, 4)), _draw_size(rng, 12)
    return rng.normal(2, 2, (n, k + _draw_size(rng))), _draw_numbers(rng, n), k


def _draw_tuning(rng):
    X, y = _draw_regression(rng, extra_rows=8)
    groups = rng.permutation(np.resize(WORDS[: rng.integers(2, 5)], len(y))).tolist()
    return X, y, groups, (10 ** rng.uniform(-1, 2, rng.integers(2, 4))).tolist()


def _draw_encoding(rng):
    n = _draw_size(rng, 2)
    folds = rng.permutation(np.resize(rng.permutation(6)[: rng.integers(2, 7)], n))
    categories = rng.choice(WORDS[: rng.integers(1, 9)], n).tolist()
    return categories, _draw_numbers(rng, n), folds, rng.uniform(0.1, 9)


ARGUMENT_GENERATORS = {
    "rss": _draw_targets_and_predictions,
    "polynomial_features": lambda rng: (
        _draw_x_values(rng, _draw_size(rng), 1),
        int(rng.integers(6)),
    ),
    "fit_polynomial": _draw_polynomial,
    "train_test_rss": _draw_train_test_split,
    "fit_transformed": _draw_transformed_inputs,
    "fit_line": _draw_line,
    "rmse": _draw_targets_and_predictions,
    "fit_linear": lambda rng: _draw_regression(rng, extra_rows=0),
    "add_female_dummy": _draw_children,
    "mark_test_rows": lambda rng: (_draw_tokens(rng), int(rng.integers(2, 7))),
    "dummy_columns": _draw_categories,
    "interaction_slope": lambda rng: _draw_numbers_with_zeros(rng, 3),
    "group_lines": lambda rng: _draw_numbers_with_zeros(rng, 4),
    "t_statistics": lambda rng: _draw_regression(rng, extra_rows=1),
    "rejects_zero": lambda rng: [
        float(rng.choice([-1, 1]) * rng.choice([0, 2, rng.normal(2, 0.05), rng.exponential(5)]))
    ],
    "term_frequency": lambda rng: (str(rng.choice(WORDS)), _draw_tokens(rng)),
    "inverse_document_frequency": _draw_word_and_documents,
    "tfidf_table": lambda rng: [_draw_documents(rng)],
    "top_words": _draw_scores,
    "cycle_columns": _draw_cycle,
    "predict_spline": _draw_spline,
    "predict_overtime": _draw_payroll,
    "honest_predictions": _draw_selection,
    "score_penalties": _draw_tuning,
    "encode_targets": _draw_encoding,
}


@cache
def generate_calls(name):
    rng = np.random.default_rng(1)
    return [ARGUMENT_GENERATORS[name](rng) for _ in range(CALL_COUNTS.get(name, CALL_COUNT))]


def find_difference(spec, reference, candidate, rtol=1e-3):
    """Return arguments on which the functions differ in a way that the prompt forbids, or None."""
    for index, arguments in enumerate(generate_calls(spec.name)):
        expected = _run_reference(spec.name, reference, index)
        if not _has_equivalent_results(expected, _call_function(candidate, arguments), spec, rtol):
            return arguments
    return None


@cache
def _run_reference(name, reference, index):
    return _call_function(reference, generate_calls(name)[index])


def _call_function(function, arguments):
    copies = copy.deepcopy(arguments)
    try:
        result = function(*copies)
    except Exception as error:
        return RaisedError(type(error)), True
    tables = [pair for pair in zip(copies, arguments, strict=True) if _is_table(pair[0])]
    return result, all(after.equals(before) for after, before in tables)


def _has_equivalent_results(reference, candidate, spec, rtol):
    (expected, expected_unchanged), (actual, actual_unchanged) = reference, candidate
    if expected is None or actual is None:
        return expected is actual
    if isinstance(expected, RaisedError) or isinstance(actual, RaisedError):
        return type(actual) is type(expected) and issubclass(actual.error_type, expected.error_type)
    if spec.keeps_arguments and actual_unchanged != expected_unchanged:
        return False
    if _is_table(expected):
        arrange = sorted if "column order" in spec.ignore else list
        if not _is_table(actual) or arrange(map(str, actual.columns)) != arrange(
            map(str, expected.columns)
        ):
            return False
        return all(_is_close(expected[column], actual[column], rtol) for column in expected)
    return _is_close(expected, actual, rtol)


def _is_close(expected, actual, rtol):
    if isinstance(expected, tuple) and len({np.shape(item) for item in expected}) > 1:
        return isinstance(actual, tuple) and all(
            map(_is_close, expected, actual, [rtol] * len(expected))
        )
    expected = np.asarray(expected)
    try:
        if expected.dtype.kind in "OU":
            return np.asarray(actual).tolist() == expected.tolist()
        actual = np.asarray(actual, dtype=float)
    except (TypeError, ValueError):
        return False
    return actual.shape == expected.shape and np.allclose(
        actual, expected, rtol, rtol / 10, equal_nan=True
    )


def _is_table(value):
    return isinstance(value, pd.DataFrame)
