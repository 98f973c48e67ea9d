"""The questions of the pipelines assignment: test inputs, points and generic hints."""

import numpy as np
import pandas as pd

from featurebook.authoring import Answers, Choice, Function, Hidden, Number

TITLES = ["Lifeguard", "Clerk II", "Diver", "Clerk I", "Ranger", "Librarian"]
# On a sparse matrix, Ridge uses an iterative solver whose predictions are slightly inexact.
SPARSE_SOLVER_TOLERANCE = 40


def floats(*values):
    return np.array(values, dtype=float)


def build_payroll(*rows):
    """Return a table of (title, status, base pay) rows, each with an optional overtime pay."""
    columns = ["Job Title", "Status", "Base Pay", "Overtime Pay"]
    return pd.DataFrame(rows, columns=columns[: len(rows[0])])


def draw_selection_inputs(rng, row_count, column_count, k):
    X = rng.normal(2, 1, (row_count, column_count)) * rng.uniform(0.5, 5, column_count)
    return {"X": X, "y": rng.normal(size=row_count), "k": k}


def questions(rng):
    def draw_cycle(row_count, period, pairs):
        t = rng.uniform(-period, 2 * period, row_count)
        return {"t": t, "period": period, "pairs": pairs}

    def draw_spline(knot_count, new_range):
        """Draw a well-conditioned fit. `new_range` is in units of the span of the knots."""
        knots = rng.uniform(-9, -3) + np.cumsum(rng.uniform(1.5, 4, knot_count))
        x = np.linspace(knots[:-1], knots[1:], 6).ravel()
        x = rng.permutation([*x, *x[:3]])
        x_new = knots[0] + np.ptp(knots) * rng.permutation(np.linspace(*new_range, 7))
        y = 2 * np.sin(x) + rng.normal(size=len(x))
        return {"x": x, "y": y, "knots": knots, "x_new": x_new}

    def draw_employees(titles, statuses, missing_count):
        row_count = len(titles)
        pay = rng.permutation(np.linspace(30_000, 80_000, row_count) + rng.uniform(0, 9000))
        pay[:missing_count] = np.nan
        columns = {
            "Benefits": rng.randint(1000, 9000, row_count),
            "Base Pay": pay.round(),
            "Status": np.resize(statuses, row_count).tolist(),
            "Job Title": rng.permutation(titles).tolist(),
        }
        return pd.DataFrame(columns, index=rng.permutation(row_count) + 10)

    def draw_payroll(new_titles, new_statuses=("FT", "PT"), missing_counts=(0, 0)):
        train = draw_employees(TITLES + TITLES[:3] * 2, ["FT", "FT", "PT"], missing_counts[0])
        overtime = (
            0.8 * train["Base Pay"].fillna(40_000)
            + 9000 * (train["Status"] == "FT")
            + rng.uniform(-20_000, 0, len(train))
        )
        train.insert(1, "Overtime Pay", overtime.round())
        new = draw_employees(new_titles, new_statuses, missing_counts[1])
        return {"train": train, "new": new.assign(**{"Base Pay": 1.3 * new["Base Pay"]})}

    def draw_tuning_inputs(group_sizes, labels, alphas):
        groups = rng.permutation(np.repeat(labels, group_sizes))
        X = rng.normal(1, 1, (len(groups), 3)) * [0.1, 1, 30]
        y = X @ [10, -1, 0.03] + rng.normal(size=len(groups))
        return {"X": X, "y": y, "groups": groups.tolist(), "alphas": alphas}

    def draw_encoding_inputs(category_sizes, fold_numbers, smooth):
        categories = rng.permutation(np.repeat(TITLES[: len(category_sizes)], category_sizes))
        return {
            "categories": categories.tolist(),
            "y": rng.normal(0, 2, len(categories)),
            "folds": rng.permutation(np.resize(fold_numbers, len(categories))),
            "smooth": smooth,
        }

    return [
        Function(
            "q1",
            "Columns for a cycle",
            "bins-splines-cycles#cycles",
            "cycle_columns",
            public=[
                {"t": floats(2, 6, 15), "period": 24, "pairs": 1},
                {"t": floats(1, 5), "period": 12, "pairs": 3},
            ],
            hidden=[
                Hidden(
                    "One pair",
                    [draw_cycle(6, 7, 1), draw_cycle(1, 365.25, 1)],
                    "One period is one full turn. A time can be negative, or more than a period.",
                ),
                Hidden(
                    "Several pairs",
                    [draw_cycle(5, 24, 2), draw_cycle(9, 360, 5)],
                    "Pair k uses k times the angle. Each sine is followed by its own cosine.",
                ),
            ],
        ),
        Function(
            "q2",
            "A spline",
            "bins-splines-cycles#splines",
            "predict_spline",
            public=[
                {
                    "x": floats(1, 2, 3, 4, 5, 6, 7, 8),
                    "y": floats(1, 5, 8, 6, 4, 5, 4, 7),
                    "knots": floats(0, 3, 9),
                    "x_new": floats(2.5, 6, 11),
                },
                {
                    "x": floats(0, 1, 2, 3, 4, 5, 6, 7),
                    "y": floats(9, 4, 3, 5, 8, 6, 2, 1),
                    "knots": floats(0, 2, 7),
                    "x_new": floats(3.5),
                },
            ],
            hidden=[
                Hidden(
                    "Between the knots",
                    [draw_spline(4, (0.1, 0.9)), draw_spline(6, (0.05, 0.95))],
                    "Use the knots that you are given. They need not be evenly spaced.",
                ),
                Hidden(
                    "Beyond the knots",
                    [draw_spline(3, (-0.4, 1.4))],
                    "Use the given knots. Beyond the outer ones, the prediction stays level.",
                ),
            ],
        ),
        Answers(
            "q3",
            "Pay within a group",
            "features#standardising-within-a-group",
            [
                Number(
                    "q3_standardised_pay",
                    "Find the mean and the SD of the part-time employees alone.",
                    within=0.005,
                )
            ],
        ),
        Answers(
            "q4",
            "Another reference",
            "reference-category#changing-the-reference",
            [
                Number("q4_intercept", "The intercept is the prediction for the reference."),
                Number(
                    "q4_clerk",
                    "The prediction for a clerk must not change.",
                    follows="mine.intercept - q4_intercept",
                ),
                Number(
                    "q4_diver",
                    "The prediction for a diver must not change.",
                    follows="mine.intercept + mine.diver - q4_intercept",
                ),
            ],
        ),
        Function(
            "q5",
            "One pipeline for the table",
            "pipelines#one-pipeline-for-the-whole-table",
            "predict_overtime",
            within=SPARSE_SOLVER_TOLERANCE,
            public=[
                {
                    "train": build_payroll(
                        ("clerk", "PT", 30_000.0, 1000),
                        ("diver", "FT", 80_000.0, 19_000),
                        ("guard", "FT", np.nan, 8000),
                        ("clerk", "FT", 40_000.0, 4000),
                        ("guard", "PT", 50_000.0, 3000),
                    ),
                    "new": build_payroll(
                        ("guard", "PT", 70_000.0),
                        ("pilot", "FT", 90_000.0),
                        ("diver", "FT", np.nan),
                    ),
                }
            ],
            hidden=[
                Hidden(
                    "Known categories",
                    [draw_payroll(TITLES[1:5]), draw_payroll(TITLES[:1])],
                    "Select the three columns by name, and fit every step to train alone.",
                    points=2,
                ),
                Hidden(
                    "Unseen categories",
                    [draw_payroll(["Pilot", "Diver", "Clerk", "Ranger"], ["FT", "Seasonal", "PT"])],
                    "A title or a status that train lacks gets 0 in all of that column's dummies.",
                ),
                Hidden(
                    "Missing pay",
                    [draw_payroll(TITLES[2:], missing_counts=(4, 1))],
                    "Fill missing pay with the training mean first, and standardise second.",
                ),
            ],
        ),
        Answers(
            "q6a",
            "Find the leak",
            "pipelines#leakage",
            [
                Choice(
                    "q6a_leaking_step",
                    ["scaling", "selection", "folds"],
                    "Which step uses the targets of rows that are later held out?",
                )
            ],
        ),
        Function(
            "q6b",
            "Repair it",
            "pipelines#leakage",
            "honest_predictions",
            public=[
                {
                    "X": floats([1, 4], [2, 1], [3, 7], [4, 2], [5, 8], [6, 3], [7, 5], [8, 9]),
                    "y": floats(2, 1, 9, 3, 4, 8, 7, 6),
                    "k": 1,
                }
            ],
            # The public call has too few columns to distinguish feature selection rules.
            confirm=[draw_selection_inputs(np.random.RandomState(0), 13, 9, 2)],
            hidden=[
                Hidden(
                    "Other tables",
                    [draw_selection_inputs(rng, 22, 12, 3), draw_selection_inputs(rng, 16, 40, 2)],
                    "In each of the four folds, choose k columns and fit on the other rows alone.",
                    points=3,
                )
            ],
        ),
        Answers(
            "q7",
            "The ridge penalty",
            "ridge-words#a-penalty-on-large-weights",
            [
                Number("q7_ridge_total", "Work out the penalty, and add it to the RSS."),
                Choice(
                    "q7_kilometres",
                    ["more", "less", "the same"],
                    "What weight would the column need now, to give the same predictions?",
                ),
            ],
        ),
        Function(
            "q8",
            "Tuning ridge on whole groups",
            "tuning#grid-search",
            "score_penalties",
            public=[
                {
                    "X": floats([1, 40], [2, 10], [3, 70], [4, 20], [5, 80], [6, 30], [7, 50]),
                    "y": floats(2, 1, 9, 3, 8, 7, 12),
                    "groups": ["a", "b", "a", "c", "b", "c", "a"],
                    "alphas": [1, 10],
                }
            ],
            hidden=[
                Hidden(
                    "Two groups",
                    [draw_tuning_inputs([9, 6], ["May", "June"], [30, 0.5])],
                    "Fit the scaler inside each fold. Keep the scores in the order of alphas.",
                    points=2,
                ),
                Hidden(
                    "More groups",
                    [draw_tuning_inputs([2, 5, 1, 3, 4, 2], [3, 1, 8, 5, 13, 21], [4])],
                    "Each group is one fold, whatever its size. Average the folds' RMSEs.",
                    points=2,
                ),
            ],
        ),
        Function(
            "q9",
            "A target encoder that does not leak",
            "encoding#cross-fitting",
            "encode_targets",
            public=[
                {
                    "categories": ["clerk", "diver", "clerk", "guard"],
                    "y": floats(2, 8, 4, 10),
                    "folds": np.array([0, 0, 1, 1]),
                    "smooth": 1,
                },
                {
                    "categories": ["a", "a", "b", "a", "b", "a", "c"],
                    "y": floats(1, 3, 10, 5, 14, 6, 20),
                    "folds": np.array([0, 1, 2, 0, 1, 2, 0]),
                    "smooth": 2,
                },
            ],
            hidden=[
                Hidden(
                    "Common categories",
                    [
                        draw_encoding_inputs([9, 7, 8], [0, 1, 2], 3),
                        draw_encoding_inputs([8, 9], [1, 2], 0.5),
                    ],
                    "Take the total, the count and the overall mean from the other folds alone.",
                    points=2,
                ),
                Hidden(
                    "Rare categories",
                    [draw_encoding_inputs([6, 1, 2, 1, 3, 1], [0, 1, 2, 3, 4], 2.5)],
                    "Use only the other folds. They may have no row of this row's category.",
                    points=2,
                ),
            ],
        ),
        Answers(
            "q10",
            "Reading the rush hour",
            "tuning#validation-curves",
            [
                Number(
                    "q10_spline_rentals",
                    "Pass your temperature as x_new, in an array of one item.",
                    within=0.05,
                    builds_on=["q2"],
                    lesson="bins-splines-cycles#splines",
                ),
                Number(
                    "q10_best_alpha",
                    "Find the lowest point of the second plot, and give its penalty.",
                    builds_on=["q1", "q8"],
                ),
            ],
        ),
        Answers(
            "q11",
            "Scoring the encoding",
            "encoding#cross-fitting",
            [
                Number(
                    "q11_encoding_rmse",
                    "Encode with your own smooth, and compare every row with given_overtime.",
                    within=0.5,
                    builds_on=["q9"],
                ),
            ],
        ),
        Answers(
            "q12",
            "What the results mean",
            "tuning#nested-cross-validation",
            [
                Choice(
                    "q12_small_alpha",
                    ["bias", "variance"],
                    "Does a small penalty make a model stiff, or let it follow its sample?",
                    lesson="cross-validation#bias-and-variance",
                ),
                Choice(
                    "q12_best_score",
                    ["too low", "too high", "fair"],
                    "Every score has some luck in it. What kind does the winner tend to have?",
                ),
                Choice(
                    "q12_unseen_title",
                    ["everything", "something", "nothing"],
                    "Whose target went into each triangle? Would you have it for a new employee?",
                    lesson="encoding#how-target-encoding-leaks",
                ),
            ],
        ),
    ]
