"""The questions and test inputs of the bike-share project."""

from pathlib import Path

import numpy as np
import pandas as pd

from featurebook.authoring import Answers, Criterion, Function, Hidden, Rung, Scored, Value, Written

DIRECTORY = Path(__file__).parent


def floats(*values):
    return np.array(values, dtype=float)


def questions(rng):
    train = pd.read_csv(DIRECTORY.parents[1] / "data" / "bikeshare.csv")
    held_back = pd.read_csv(DIRECTORY / "held_back.csv")

    def draw_days(day_count, k, shuffled=False):
        """Draw non-consecutive dates, each with a random number of rows."""
        dates = np.sort(rng.permutation(train["date"].unique().tolist())[:day_count])
        rows = np.repeat(dates, rng.randint(1, 5, day_count))
        return {"dates": (rng.permutation(rows) if shuffled else rows).tolist(), "k": k}

    def draw_regression(fold_sizes, p, repeats=False):
        folds = rng.permutation(np.repeat(range(len(fold_sizes)), fold_sizes))
        X = rng.normal(size=(len(folds), p)) + rng.uniform(1, 3, p)
        X = X.round() if repeats else X
        y = rng.uniform(5, 9) + X @ rng.uniform(1, 2, p) + rng.normal(size=len(X)) * (1 + folds)
        return {"X": X, "y": y, "folds": folds}

    collinear = draw_regression([12, 15, 9], 1)
    dummy = np.resize([0.0, 1.0], 36)
    collinear["X"] = np.column_stack([collinear["X"], dummy, 1 - dummy])
    return [
        Answers(
            "q1",
            "Leaks and bad readings",
            "pipelines#leakage",
            [
                Value(
                    "q1_leaking_columns",
                    "Which columns could nobody know until the hour was over?",
                    points=2,
                    view="as_names",
                ),
                Value(
                    "q1_bad_day",
                    "Look at the smallest and largest value of each weather column.",
                    view="as_day",
                ),
            ],
        ),
        Function(
            "q2",
            "Folds of whole days",
            "cross-validation#folds-that-keep-groups-whole",
            "day_folds",
            public=[
                {"dates": ["2011-05-01"] * 2 + ["2011-05-02"] + ["2011-05-05"] * 2, "k": 2},
                {"dates": [f"2011-06-0{day}" for day in (9, 3, 9, 4, 7, 3, 1)], "k": 3},
            ],
            hidden=[
                Hidden(
                    "Days in order",
                    [draw_days(12, 5), draw_days(7, 2), draw_days(4, 4)],
                    "Count days, not rows, and start from 0. Some dates are missing.",
                ),
                Hidden(
                    "Days mixed up",
                    [draw_days(9, 3, shuffled=True), draw_days(11, 4, shuffled=True)],
                    "Number the days in the order in which they first appear.",
                ),
            ],
        ),
        Function(
            "q3",
            "Cross-validated RMSE",
            "cross-validation#k-folds",
            "cross_validated_rmse",
            public=[
                {
                    "X": floats([0], [1], [2], [3], [4]),
                    "y": floats(1, 4, 3, 8, 7),
                    "folds": np.array([0, 1, 0, 1, 0]),
                },
                {
                    "X": floats([1], [2], [4], [5], [7], [8], [9]),
                    "y": floats(9, 7, 8, 4, 5, 1, 2),
                    "folds": np.array([0, 0, 1, 1, 1, 2, 2]),
                },
            ],
            hidden=[
                Hidden(
                    "Folds of unequal sizes",
                    [
                        draw_regression([8, 14, 11], 2),
                        draw_regression([6, 9, 7, 12, 10], 3),
                        draw_regression([20, 25], 1, True),
                        draw_regression([4, 5] * 5, 2),
                    ],
                    "Predict every row once, from a fit without its fold. There can be any "
                    "number of folds.",
                    points=2,
                ),
                Hidden(
                    "Columns that add up to the intercept's",
                    [collinear],
                    "With a dummy for every category, XᵀX has no inverse. lstsq still works.",
                ),
            ],
        ),
        Scored(
            "q4",
            "Your features",
            "residuals#residuals-against-each-input",
            "make_features",
            measure="rmse_on_new_days",
            label="RMSE",
            public={"train": train},
            hidden={"train": train, "test": held_back},
            rungs=[
                Rung(120, 2, "Start with the columns that are numbers already."),
                Rung(92, 3, "Do rentals follow a straight line in each of your inputs?"),
                Rung(
                    69,
                    5,
                    "Plot rentals through a few single days. Have they all one shape? If your "
                    "columns allow for that, see whether the public check warns of anything.",
                ),
                Rung(
                    48,
                    4,
                    "Does the weather matter as much at night as by day? Is warmer always "
                    "better? Does the season matter at a given temperature?",
                ),
            ],
            too_good=28,  # Gradient-boosted trees have an RMSE of 33.
        ),
        Written(
            "q5",
            "A residual plot",
            "residuals#residuals-against-fitted-values",
            "q5_figure",
            figure=True,
            rubric=[
                Criterion("Plots the final model's residuals against fitted values or an input"),
                Criterion("Labels both axes in words, with units"),
                Criterion("Has a title that says what the plot shows about the model"),
            ],
        ),
        Written(
            "q6",
            "Your choices",
            "cross-validation#choosing-spends-the-test-set",
            "q6_choices",
            rubric=[
                Criterion("Says which features helped most, and why they make sense", 2),
                Criterion("Backs the choices with cross-validated RMSEs"),
                Criterion("Says what was done about the bad readings, and why"),
                Criterion("Names a place where the model still misses"),
            ],
        ),
    ]
