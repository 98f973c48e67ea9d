"""The solution to the pipelines assignment. Each `# %%` section is one answer cell."""

# ruff: noqa: E402, F811
# Each section has its own imports, so that it runs alone in a notebook.

from pathlib import Path

import numpy as np
import pandas as pd

# The names that the handout's given cells define.
DATA = Path(__file__).parents[2] / "data"
bikes = pd.read_csv(DATA / "bikeshare.csv", usecols=["hour", "temperature", "rentals"])
evenings = bikes[bikes["hour"] == 17]
given_temperature = evenings["temperature"].to_numpy(dtype=float)
given_rentals = evenings["rentals"].to_numpy(dtype=float)
given_knots = np.array([-10.0, 10.0, 20.0, 40.0])
payroll = pd.read_csv(
    DATA / "san_diego_salaries_2017.csv", usecols=["Job Title", "Overtime Pay"]
).iloc[::10]
given_titles = payroll["Job Title"].tolist()
given_overtime = payroll["Overtime Pay"].to_numpy(dtype=float)
given_folds = np.arange(len(payroll)) % 5


# %% q1
def cycle_columns(t, period, pairs):
    angle = 2 * np.pi * t / period
    columns = []
    for k in range(1, pairs + 1):
        columns += [np.sin(k * angle), np.cos(k * angle)]
    return np.column_stack(columns)


# %% q2
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer


def predict_spline(x, y, knots, x_new):
    spline = SplineTransformer(knots=knots.reshape(-1, 1), include_bias=False)
    model = make_pipeline(spline, LinearRegression()).fit(x.reshape(-1, 1), y)
    return model.predict(x_new.reshape(-1, 1))


# %% q3
q3_standardised_pay = (max(mine.part_time) - np.mean(mine.part_time)) / np.std(
    mine.part_time, ddof=1
)

# %% q4
q4_intercept = mine.intercept + mine.guard
q4_clerk = mine.intercept - q4_intercept
q4_diver = mine.intercept + mine.diver - q4_intercept

# %% q5
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def predict_overtime(train, new):
    categories = ("categories", OneHotEncoder(handle_unknown="ignore"), ["Job Title", "Status"])
    numbers = ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), ["Base Pay"])
    model = make_pipeline(ColumnTransformer([categories, numbers]), Ridge(alpha=1))
    return model.fit(train, train["Overtime Pay"]).predict(new)


# %% q6a
q6a_leaking_step = "selection"

# %% q6b
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline


def honest_predictions(X, y, k):
    # Scaling changes neither the selection nor a least squares prediction, so it is omitted.
    model = make_pipeline(SelectKBest(f_regression, k=k), LinearRegression())
    return cross_val_predict(model, X, y, cv=KFold(4))


# %% q7
q7_ridge_total = mine.rss + mine.alpha * sum(weight**2 for weight in mine.weights)
q7_kilometres = "more"

# %% q8
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def score_penalties(X, y, groups, alphas):
    search = GridSearchCV(
        make_pipeline(StandardScaler(), Ridge()),
        {"ridge__alpha": alphas},
        scoring="neg_root_mean_squared_error",
        cv=LeaveOneGroupOut(),
    )
    return -search.fit(X, y, groups=groups).cv_results_["mean_test_score"]


# %% q9
def encode_targets(categories, y, folds, smooth):
    codes = pd.Categorical(categories).codes  # An integer for each row's category.
    encoded = np.zeros(len(y))
    for fold in set(folds):
        others = folds != fold
        totals = np.bincount(codes, weights=y * others)  # One sum for each category.
        counts = np.bincount(codes, weights=others)
        values = (totals + smooth * y[others].mean()) / (counts + smooth)
        encoded[~others] = values[codes[~others]]
    return encoded


# %% q10
q10_best_alpha = 10
at_temperature = predict_spline(
    given_temperature, given_rentals, given_knots, np.array([float(mine.temperature)])
)
q10_spline_rentals = np.array(at_temperature)[0]

# %% q11
encodings = np.array(encode_targets(given_titles, given_overtime, given_folds, mine.smooth))
q11_encoding_rmse = np.sqrt(np.mean((given_overtime - encodings) ** 2))

# %% q12
q12_small_alpha = "variance"
q12_best_score = "too low"
q12_unseen_title = "nothing"
