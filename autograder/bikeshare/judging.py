"""The project's views and measure. Handouts embed this file, so it must contain no answer."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd

INPUTS = ["date", "hour", "weekday", "holiday", "weather", "temperature", "humidity", "wind"]
COLUMNS = [*INPUTS, "casual", "members", "rentals"]
READINGS = ["temperature", "humidity", "wind"]
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
MAX_COLUMNS = 150
MAX_MAGNITUDE = 1e30
FOLD_COUNT = 5
MIN_PATTERN_SHARE = 0.03  # The minimum fraction of squared error that a reported pattern explains.

# The thresholds that separate designed columns from predictions. See `find_prediction_columns`.
MAX_COLUMN_RANK = 3
MAX_MODEL_RANK = 8
MAX_RANK_ERROR = 0.02
MIN_SINGLE_COLUMN_RMSE = 50
# RMSE ratios below which a difference is ignored.
MIN_PREDICTION_GAIN = 1.02
MIN_LOOKUP_GAIN = 1.08
MIN_LEAK_GAIN = 1.15

RAW_TABLE_HINT = (
    "Its table has only the eight columns that the question lists, with the date as text. Changes "
    "that you made to bikes are not in it, so make them inside the function."
)
PREDICTION_REVIEW = (
    "Some of your columns behave like another model's predictions, or like rentals looked up in a "
    "table. The points are for features that you designed."
)
PREDICT_CALL_REVIEW = (
    "make_features calls predict, so it may use another model's predictions. The points are for "
    "features that you designed."
)
LOOKUP_REVIEW = (
    "Your features predict the held-back hours much better than near copies of those hours, as "
    "looked-up rentals would. The points are for features that you designed."
)


# Views for Q1.


def as_day(answer):
    """Convert `answer` to a date in 2011."""
    days = np.ravel(answer)
    text = str(days[0]) if len(days) == 1 else ""
    day = pd.to_datetime(text, errors="coerce") if "/" not in text else pd.NaT
    if day.year != 2011:
        raise ValueError('it should be one day of 2011, written as in "2011-05-01".')
    return day.date()


def as_names(answer):
    """Convert `answer` to a sorted list of column names."""
    items = answer.split(",") if isinstance(answer, str) else answer
    names = sorted({str(name).strip().lower() for name in items})
    for name in names:
        if name not in COLUMNS:
            raise ValueError(f"the table has no column {name!r}.")
    return names


# The measure for Q4.


def rmse_on_new_days(make_features, train, test=None):
    """Score `make_features` on `test` or, without `test`, by cross-validation on `train`."""
    X = compute_features(make_features, train, train)
    if test is None:
        return estimate_score(make_features, X, train)
    return compute_test_score(make_features, X, train, test)


def estimate_score(make_features, X, train):
    """Return the cross-validated RMSE and remarks. Raise `ValueError` if a leakage check fails."""
    reject_outcome_columns(X, train)
    reject_row_dependence(make_features, X, train)
    moved_rows, X_moved = compute_moved_features(make_features, train)
    residuals, moved_residuals = compute_fold_residuals(X.to_numpy(), train, moved_rows, X_moved)
    reject_prediction_columns(make_features, X, train)
    reject_target_lookup(residuals[moved_rows], moved_residuals)
    remarks = check_rare_inputs(make_features, train) + describe_patterns(residuals, train)
    return compute_rmse(residuals), remarks


def compute_test_score(make_features, X, train, test):
    """Return the RMSE on `test`, with a review request if a lookup or prediction is detected."""
    y, y_test = train["rentals"].to_numpy(float), test["rentals"].to_numpy(float)
    X_test = compute_test_features(make_features, X, test, train)
    rmse = compute_rmse(y_test - predict_least_squares(X.to_numpy(), y, X_test))
    no_features_rmse = compute_rmse(y_test - y.mean())
    if rmse >= no_features_rmse:
        return rmse
    try:
        designed = ~find_prediction_columns(make_features, X, train)
        X_near = compute_test_features(make_features, X, perturb_rows(test, train), train)
    except Exception as error:
        return {
            "score": rmse,
            "verified_score": no_features_rmse,
            "review_reason": "make_features failed on made-up hours, so it could not be checked "
            "for another model's predictions.",
            "review_evidence": describe_error(error),
        }

    # Averaging the two opposite perturbations cancels their effect on a smooth feature.
    X_near = (X_near[: len(test)] + X_near[len(test) :]) / 2
    X_both = np.vstack([X_test, X_near])[:, designed]
    predictions = predict_least_squares(X.to_numpy()[:, designed], y, X_both)
    designed_rmse, near_rmse = (compute_rmse(y_test - part) for part in np.split(predictions, 2))
    if near_rmse > MIN_LOOKUP_GAIN * designed_rmse:
        return {
            "score": rmse,
            "verified_score": near_rmse,
            "review_reason": LOOKUP_REVIEW,
            "review_evidence": f"The RMSE rises to {near_rmse:.1f} when each date moves by a week "
            "and each weather reading by one step.",
        }
    if not designed.all():
        return {
            "score": rmse,
            "verified_score": designed_rmse,
            "review_reason": PREDICTION_REVIEW,
            "review_evidence": f"Without {describe_columns(X.columns[~designed])}, the RMSE is "
            f"{designed_rmse:.1f}.",
        }
    if has_predict_reference(make_features):
        return {
            "score": rmse,
            "verified_score": no_features_rmse,
            "review_reason": PREDICT_CALL_REVIEW,
            "review_evidence": "make_features, or a helper of it, refers to `predict`.",
        }
    return rmse


# Least squares.


def compute_rmse(residuals):
    return float(np.sqrt(np.mean(residuals**2)))


def predict_least_squares(X, y, X_new):
    """Fit least squares with an intercept to `X` and `y`, and predict the rows of `X_new`."""
    is_varying = np.ptp(X, axis=0) > 0
    X, X_new = X[:, is_varying], X_new[:, is_varying]
    mean, sd = X.mean(axis=0), X.std(axis=0)  # Scaling only reduces the rounding error.
    weights = np.linalg.lstsq((X - mean) / sd, y - y.mean(), rcond=1e-10)[0]
    return y.mean() + (X_new - mean) / sd @ weights


def compute_fold_residuals(X, train, moved_rows, X_moved):
    """Return the out-of-fold residuals of all rows, and of `moved_rows` with `X_moved`."""
    y = train["rentals"].to_numpy(float)
    residuals, moved_residuals = y.copy(), y[moved_rows]
    folds = pd.factorize(train["date"])[0] % FOLD_COUNT
    for fold in range(FOLD_COUNT):
        in_fold = folds == fold
        moved_in_fold = in_fold[moved_rows]
        X_new = np.vstack([X[in_fold], X_moved[moved_in_fold]])
        predictions = predict_least_squares(X[~in_fold], y[~in_fold], X_new)
        residuals[in_fold] -= predictions[: in_fold.sum()]
        moved_residuals[moved_in_fold] -= predictions[in_fold.sum() :]
    return residuals, moved_residuals


# Calling the student's function.


def compute_features(make_features, rows, train, allow_missing=False):
    """Return the student's columns for `rows` as a DataFrame.

    A value that is not finite raises `ValueError` or, with `allow_missing`, becomes NaN.
    """
    table = rows[INPUTS].reset_index(drop=True)
    try:
        result = make_features(table)
    except Exception as failure:
        reject_unavailable_column(failure, train)
        if failure.error == "InvalidAnswerError" and len(rows) > 24:
            # The result may exceed the size limit. Retry with 24 rows to check MAX_COLUMNS.
            compute_features(make_features, rows.head(24), train)
        raise
    X = validate_shape(result, len(rows), len(train))
    values = X.to_numpy()
    if allow_missing:
        return X.where(np.abs(values) <= MAX_MAGNITUDE)
    if np.isnan(values).any():
        raise ValueError(
            f"{describe_first_match(np.isnan(values), X, table)} is NaN.", "features-nan"
        )
    too_large = np.abs(values) > MAX_MAGNITUDE
    if too_large.any():
        raise ValueError(
            f"{describe_first_match(too_large, X, table)} is {values[too_large][0]:g}. Look "
            "for a division by 0, the log of 0, or a very high power."
        )
    return X


def reject_unavailable_column(failure, train):
    """Raise `ValueError` if `failure` is caused by reading a column outside `INPUTS`."""
    message = str(failure)
    outcomes = [name for name in train if name not in INPUTS and repr(name) in message]
    if failure.error == "KeyError" and outcomes and "not found in axis" not in message:
        reason = f"make_features asks for the column {outcomes[0]!r}, which it is not given."
        raise ValueError(reason, "features-leak") from None
    if failure.error == "KeyError" or ".dt accessor" in message:
        raise ValueError(f"make_features raised {message}\n{RAW_TABLE_HINT}") from None


def validate_shape(result, row_count, train_row_count):
    """Return `result` as a DataFrame with `row_count` rows, or raise `ValueError`."""
    if np.ndim(result) not in (1, 2):
        raise ValueError(
            f"make_features gave the shape {np.shape(result)}, and not rows and columns."
        )
    X = pd.DataFrame(result)
    if len(X) != row_count:
        reason = f"make_features was given {row_count:,} rows, and gave the shape {X.shape}."
        if len(X) == train_row_count:
            raise ValueError(reason, "features-argument-ignored")
        raise ValueError(
            f"{reason} It must return one row for each, with none dropped or added. To deal with a "
            "bad reading, replace the value and keep the row."
        )
    if X.shape[1] > MAX_COLUMNS:
        raise ValueError(f"make_features gave {X.shape[1]:,} columns.", "features-too-many")
    return X


def compute_test_features(make_features, X, rows, train):
    """Return the features of `rows` as an array, with the training mean for missing values.

    A failed call is retried for each day, so that one failing row does not fail the whole test.
    """
    try:
        parts = [compute_features(make_features, rows, train, allow_missing=True)]
    except Exception as failure:
        if getattr(failure, "error", None) == "":  # A timeout or a crash, which would recur.
            raise
        parts = []
        for _, day in rows.groupby((rows["date"] != rows["date"].shift()).cumsum()):
            try:
                parts.append(compute_features(make_features, day, train, allow_missing=True))
            except Exception:
                parts.append(pd.DataFrame(np.nan, range(len(day)), X.columns))
        if all(part.isna().to_numpy().all() for part in parts):
            raise failure from None
    for part in parts:
        require_same_columns(X, part)
    values = np.vstack(parts)
    return np.where(np.isnan(values), X.to_numpy().mean(axis=0), values)


def describe_first_match(mask, X, table):
    """Describe the row and column of the first true entry of `mask`."""
    row, column = np.argwhere(mask)[0]
    return f"At {table['hour'][row]}:00 on {table['date'][row]}, your column {X.columns[column]!r}"


def describe_error(error):
    return str(error.args[0] if isinstance(error, ValueError) else error)


def describe_columns(names):
    if len(names) == 1:
        return f"the column {names[0]!r}"
    return f"the column {names[0]!r} and {len(names) - 1} more"


# Dependence on other rows, and inputs outside the training range.


def require_same_columns(X, X_other):
    if list(X.columns) == list(X_other.columns):
        return
    reason = (
        f"make_features gave {X.shape[1]} columns for all your days, and {X_other.shape[1]} for "
        "other rows."
    )
    missing = [name for name in X.columns if name not in X_other.columns]
    if missing and isinstance(missing[0], str):
        reason += f" {missing[0]!r} is missing."
    elif X.shape[1] == X_other.shape[1]:
        reason += " They differ in name or order."
    raise ValueError(reason, "features-depend-on-rows")


def reject_row_dependence(make_features, X, train):
    """Raise `ValueError` if a row's features change with the other rows, or with their order."""
    subset = np.flatnonzero(train["date"].isin(train["date"].unique()[[100, 101, 102, 103, 170]]))
    X_subset = compute_features(make_features, train.iloc[subset], train)
    require_same_columns(X, X_subset)
    order = np.random.RandomState(0).permutation(len(subset))
    X_shuffled = compute_features(make_features, train.iloc[subset[order]], train)
    require_same_columns(X, X_shuffled)
    subset_values, shuffled_values = X_subset.to_numpy(), X_shuffled.to_numpy()
    changed_by_order = ~np.isclose(shuffled_values, subset_values[order])
    has_same_rows = sorted(shuffled_values.tolist()) == sorted(subset_values.tolist())
    if changed_by_order.any() and has_same_rows:
        raise ValueError(
            "Given shuffled rows, make_features did not keep them in that order.",
            "features-reordered",
        )
    changed_by_subset = ~np.isclose(subset_values, X.to_numpy()[subset])
    for changed in (changed_by_subset, changed_by_order):
        if changed.any():
            name = X.columns[changed.any(axis=0)][0]
            raise ValueError(
                f"For the same hour, your column {name!r} changed when other rows came with it.",
                "features-depend-on-rows",
            )


def check_rare_inputs(make_features, train):
    """Return a warning if `make_features` fails on values or combinations absent from `train`."""
    rows = train.iloc[::27].reset_index(drop=True)
    rows["weather"] = np.resize(train["weather"].value_counts().index[:3], len(rows))
    for name in ("temperature", "wind"):
        rows.loc[0, name] = train[name].max() + 1
    rows.loc[1, "temperature"] = train["temperature"].min() - 1
    try:
        compute_features(make_features, rows, train)
    except Exception as error:
        return (
            "Warning: make_features failed on made-up hours, with weather a little beyond yours or "
            f"in new combinations. {describe_error(error)}\nThe held-back days may have such "
            "hours, which would be predicted badly. Give bins open ends, and unseen categories a "
            "default.\n"
        )
    return ""


# Target leakage: outcome columns, and lookups by date or by row.


def compute_correlations(X, outcome):
    """Return the correlation of each column of `X` with `outcome`. It is NaN for a constant."""
    centred = X.to_numpy() - X.to_numpy().mean(axis=0)
    outcome = outcome.to_numpy() - outcome.mean()
    return outcome @ centred / np.linalg.norm(centred, axis=0) / np.linalg.norm(outcome)


def reject_outcome_columns(X, train):
    """Raise `ValueError` if a column is a copy of the target or of one of its parts."""
    for name in train.columns.difference(INPUTS):
        for column in X.columns[np.abs(compute_correlations(X, train[name])) > 0.999]:
            reason = f"Your column {column!r} matches {name!r} on your own days."
            raise ValueError(reason, "features-leak")


def shift_dates(dates, days):
    return (pd.to_datetime(dates) + pd.Timedelta(days=days)).dt.strftime("%Y-%m-%d")


def shift_readings(rows, train, step):
    """Return `rows` with each weather reading moved by `step` among the values in `train`."""
    shifted = rows.copy()
    for name in READINGS:
        values = np.unique(train[name])
        indices = np.searchsorted(values, rows[name]) + step
        shifted[name] = values[np.clip(indices, 0, len(values) - 1)]
    return shifted


def compute_moved_features(make_features, train):
    """Return the indices and features of rows shifted by 7 days to dates absent from `train`."""
    shifted_dates = shift_dates(train["date"], 7)
    is_unseen = ~shifted_dates.isin(train["date"]) & (shifted_dates < train["date"].max())
    indices = np.flatnonzero(is_unseen & (train["holiday"] == 0))
    rows = shift_readings(train.assign(date=shifted_dates).iloc[indices], train, 1)
    try:
        return indices, compute_features(make_features, rows, train).to_numpy()
    except Exception as error:
        raise ValueError(
            "make_features failed on dates that your table lacks, like the held-back days. "
            f"{describe_error(error)}\nDoes it look something up by the date?"
        ) from None


def reject_target_lookup(residuals, moved_residuals):
    """Raise `ValueError` if the RMSE ratio of moved to original rows is at least MIN_LEAK_GAIN."""
    before, after = compute_rmse(residuals), compute_rmse(moved_residuals)
    if after >= MIN_LEAK_GAIN * before:
        raise ValueError(
            "When some of your hours are moved a week on, with almost the same weather, their "
            f"RMSE rises from {before:.0f} to {after:.0f}. A column that looks up the rentals of "
            "a day, or of a few days, leaks the target across the folds, so cross-validation "
            "cannot estimate your rung. Points that depend on such a column need manual grading.",
            "features-leak",
        )


def perturb_rows(rows, train):
    """Return two perturbed copies of `rows`, concatenated: shifted by -1 step and by +1 step.

    A step is 7 days for a date, and the adjacent value in `train` for a reading. Designed features
    are nearly invariant to the shift, but a lookup keyed on those inputs no longer matches.
    """
    copies = []
    for step in (-1, 1):
        dates = shift_dates(rows["date"], 7 * step)
        in_year = dates.str.startswith("2011")
        dates = dates.where(in_year, shift_dates(rows["date"], -7 * step))
        copies.append(shift_readings(rows.assign(date=dates), train, step))
    return pd.concat(copies, ignore_index=True)


# Columns that are another model's predictions.


def reject_prediction_columns(make_features, X, train):
    """Raise `ValueError` if the fit relies on columns that `find_prediction_columns` finds."""
    try:
        is_prediction = find_prediction_columns(make_features, X, train)
    except Exception as error:
        raise ValueError(
            "make_features failed on made-up hours, which combine your table's values in new "
            f"ways. {describe_error(error)}\nGive unseen combinations a default. Until then, your "
            "points need manual grading."
        ) from None
    if is_prediction.any():
        raise ValueError(
            f"Your fit relies on {describe_columns(X.columns[is_prediction])}, which looks like "
            "another model's predictions or the mean rentals of many small groups. A column that "
            "is fitted to all your rentals leaks the target across the folds, so cross-validation "
            "cannot estimate your rung. Points that depend on such a column need manual grading.",
            "features-leak",
        )
    if has_predict_reference(make_features):
        raise ValueError(
            f"{PREDICT_CALL_REVIEW} As it is, your points need manual grading.", "features-leak"
        )


def has_predict_reference(make_features):
    """Return whether `make_features` references `predict`. Rank tests can miss such a model."""
    return "predict" in make_features.referenced_names


def find_prediction_columns(make_features, X, train):
    """Return a mask of the columns that behave like a fitted model's predictions.

    A designed column is a sum of at most MAX_COLUMN_RANK products of single-input functions, so
    its matrix for one input against the others has at most that rank. Trees, nearest neighbours
    and group means have higher rank. A smooth model can have low rank, so a column whose own RMSE
    is below MIN_SINGLE_COLUMN_RMSE is also flagged. The mask is all False unless dropping the
    flagged columns raises the RMSE by a factor above MIN_PREDICTION_GAIN.
    """
    values, y = X.to_numpy(), train["rentals"].to_numpy(float)
    tables = tabulate_columns(make_features, X, train)
    has_high_rank = np.zeros(X.shape[1], bool)
    for name, matrices in tables.items():
        is_high = compute_rank_error(matrices, MAX_COLUMN_RANK) > MAX_RANK_ERROR
        # A bin of a formula, such as the apparent temperature, has high rank and is designed.
        has_high_rank |= is_high if name == "time" else is_high & ~is_indicator(matrices)
    is_tabulated = ~find_aggregate_columns(make_features, X, train)
    mask = (has_high_rank & is_tabulated) | find_single_predictors(values, train["rentals"])

    # A model can be encoded in many low-rank columns, such as a dummy for each leaf of a tree.
    simple = ~mask & is_tabulated
    matrices = tables["time"][simple]
    X_grid = matrices.reshape(simple.sum(), tables["time"][0].size).T
    fitted = predict_least_squares(values[:, simple], y, X_grid).reshape(1, *matrices.shape[1:])
    if compute_rank_error(fitted, MAX_MODEL_RANK)[0] > MAX_RANK_ERROR:
        mask |= simple
    if not mask.any():
        return mask
    rmse_with, rmse_without = (
        compute_rmse(y - predict_least_squares(columns, y, columns))
        for columns in (values, values[:, ~mask])
    )
    return mask & (rmse_without > MIN_PREDICTION_GAIN * rmse_with)


def find_single_predictors(values, rentals):
    """Return a mask of the columns, or column sums, with an RMSE below MIN_SINGLE_COLUMN_RMSE.

    Multiplying a column by dummies splits it into parts that are never nonzero in the same row.
    """
    is_nonzero = (values != 0).astype(np.float32)
    overlaps = is_nonzero.T @ is_nonzero > 0
    column_count = values.shape[1]
    groups = np.eye(column_count, dtype=bool)  # Row i masks column i and later disjoint columns.
    is_blocked = overlaps.copy()
    for index in range(column_count):
        is_joinable = ~is_blocked[:, index] & (np.arange(column_count) < index)
        groups[is_joinable, index] = True
        is_blocked[is_joinable] |= overlaps[index]
    groups = np.vstack([np.eye(column_count, dtype=bool), groups])
    correlations = compute_correlations(pd.DataFrame(values @ groups.T), rentals)
    rmse = rentals.std(ddof=0) * np.sqrt(np.abs(1 - correlations**2))
    return groups[rmse < MIN_SINGLE_COLUMN_RMSE].any(axis=0)


def compute_rank_error(matrices, rank):
    """Return the error of each matrix's best approximation of `rank`, relative to its variation."""
    error = np.linalg.norm(np.linalg.svd(matrices, compute_uv=False)[:, rank:], axis=1)
    variation = np.linalg.norm(matrices - matrices.mean(axis=(1, 2), keepdims=True), axis=(1, 2))
    is_constant = np.ptp(matrices, axis=(1, 2)) == 0
    return error / np.where(is_constant, np.inf, variation)


def is_indicator(matrices):
    """Return whether each matrix has at most two distinct values in each of its columns."""
    low, high = matrices.min(axis=1, keepdims=True), matrices.max(axis=1, keepdims=True)
    return ((matrices == low) | (matrices == high)).all(axis=(1, 2))


def find_aggregate_columns(make_features, X, train):
    """Return a mask of the columns that aggregate other rows, such as a day's mean temperature.

    Such columns cannot be tabulated on synthetic rows. Linearly rescaled columns are excluded.
    """
    indices = np.union1d(np.arange(0, len(train), 5), find_category_rows(train))
    X_sample = compute_features(make_features, train.iloc[indices], train, allow_missing=True)
    require_same_columns(X, X_sample)
    sample, full = pd.DataFrame(X_sample.to_numpy()), pd.DataFrame(X.to_numpy()[indices])
    return (sample.corrwith(full) < 1 - 1e-6).to_numpy()


def find_category_rows(train):
    """Return the indices of rows that together contain every category, for `get_dummies`."""
    is_first = ~train.duplicated(["hour", "weekday"]) | ~train.duplicated(["weather", "holiday"])
    return np.flatnonzero(is_first)


def tabulate_columns(make_features, X, train):
    """Return, by input name, an array of features indexed by column, level and context."""
    grids = build_input_grids(train)
    rows = pd.concat([*grids.values(), train.iloc[find_category_rows(train)]], ignore_index=True)
    X_grid = compute_features(make_features, rows, train, allow_missing=True)
    require_same_columns(X, X_grid)
    values = np.where(X_grid.isna(), X.to_numpy().mean(axis=0), X_grid)
    tables, start = {}, 0
    for name, grid in grids.items():
        shape = X.shape[1], grid["level"].nunique(), grid["context"].nunique()
        tables[name] = values[start : start + len(grid)].T.reshape(shape)
        start += len(grid)
    return tables


def build_input_grids(train):
    """Return, by input name, rows that cross its levels with contexts: values of the other inputs.

    Hour and weekday form a single input, `time`. Each date is consistent with its weekday.
    """
    rng = np.random.RandomState(0)
    is_ordinary = (train["holiday"] == 0) & (train["weather"] != "heavy rain/snow")
    ordinary = train[is_ordinary & (train["humidity"] > 0)]
    mondays = pd.date_range("2011-01-03", "2011-12-19", freq="7D")
    mondays = mondays[mondays.day <= 22]  # Each of these weeks lies in one month.
    # With 8 contexts for each hour, a column that is 0 at all other hours is still tabulated.
    contexts = ordinary.groupby("hour").sample(8, random_state=rng)[INPUTS]
    contexts["monday"] = rng.choice(mondays, len(contexts))
    contexts["context"] = range(len(contexts))
    percentiles = np.linspace(5, 95, 8)
    levels = {
        "time": {"hour": np.arange(48) % 24, "weekday": np.resize(WEEKDAYS, 48)},
        "date": {"monday": mondays[1::5]},
        **{
            name: {name: np.percentile(ordinary[name], percentiles, method="nearest")}
            for name in ("temperature", "humidity")
        },
    }
    grids = {}
    for name, columns in levels.items():
        others = contexts[::6] if name == "time" else contexts
        grid = pd.DataFrame(columns).reset_index(names="level")
        grid = grid.merge(others.drop(columns=list(columns)), how="cross")
        offsets = pd.to_timedelta([WEEKDAYS.index(day) for day in grid["weekday"]], unit="D")
        grids[name] = grid.assign(date=(grid["monday"] + offsets).dt.strftime("%Y-%m-%d"))
    return grids


# Patterns in the residuals.


def describe_patterns(residuals, train):
    """Describe the two groupings of the hours whose mean residuals differ most."""
    residuals = pd.Series(residuals)
    groupings = build_groupings(train)

    def measure_pattern(*names):
        """Return the chance-adjusted fraction of squared error explained, and the group means."""
        keys = [groupings[name] for name in names]
        groups = residuals.groupby(keys, observed=True).agg(["mean", "size"])
        share = (groups["size"] * groups["mean"] ** 2).sum() / (residuals**2).sum()
        return share - 2 * len(groups) / len(residuals), groups.loc[groups["size"] >= 20, "mean"]

    patterns = {(name,): measure_pattern(name) for name in groupings}
    for pair in combinations(groupings, 2):  # A pair's share excludes both individual shares.
        share, means = measure_pattern(*pair)
        patterns[pair] = share - sum(max(patterns[name,][0], 0) for name in pair), means
    strongest = sorted(patterns.values(), key=lambda pattern: -pattern[0])[:2]
    lines = [describe_extremes(means) for share, means in strongest if share > MIN_PATTERN_SHARE]
    if not lines:
        return "No strong pattern is left in the residuals, among those that this check looks for."
    return "\n".join(["Where your model still misses, in rentals an hour:", *lines])


def build_groupings(train):
    """Return a label for each row of `train` under each grouping."""
    is_day_off = train["weekday"].isin(["Sat", "Sun"]) | (train["holiday"] == 1)
    labels = {
        "hour": "at " + train["hour"].astype(str) + ":00",
        "day": np.where(is_day_off, "on weekends and holidays", "on working days"),
        "weather": "in " + train["weather"] + " weather",
        "month": "in " + pd.to_datetime(train["date"]).dt.month_name(),
        "temperature": label_bins(train["temperature"], [5, 13, 21, 29], " °C"),
        "humidity": label_bins(train["humidity"], [40, 60, 80], "%"),
    }
    return {name: pd.Categorical(values) for name, values in labels.items()}


def label_bins(values, edges, unit):
    inner = [f"{low} to {high}{unit}" for low, high in pairwise(edges)]
    ranges = [f"below {edges[0]}{unit}", *inner, f"{edges[-1]}{unit} or more"]
    labels = np.array([f"when the {values.name} is {text}" for text in ranges])
    return labels[np.digitize(values, edges)]


def describe_extremes(means):
    low, high = (" ".join(np.atleast_1d(label)) for label in (means.idxmax(), means.idxmin()))
    return f"- It is {means.max():.0f} too low {low}, and {-means.min():.0f} too high {high}."
