"""The questions and test inputs of the Galton assignment."""

import numpy as np
import pandas as pd

from featurebook.authoring import Answers, Choice, Function, Hidden, Number


def floats(*values):
    return np.array(values, dtype=float)


def questions(rng):
    def draw_line(n, slope, centre=0):
        """Draw well-spaced points whose noise cannot change the sign of the fitted slope.

        The intercept is far from 0, where a minimiser's error would exceed the relative tolerance.
        """
        x = rng.permutation(np.linspace(-4, 4, n) + rng.uniform(0, 4 / n, n))
        y = rng.uniform(40, 50) + slope * (centre + x + rng.uniform(-2, 2, n))
        return {"x": centre + x, "y": y}

    def pair(n, scale=1):
        return {"y": scale * rng.normal(3, 4, n), "y_hat": scale * rng.normal(1, 4, n)}

    def draw_regression(n, p):
        """Draw a regression with correlated, uncentred and well-conditioned columns."""
        orthogonal = np.linalg.qr(np.column_stack([np.ones(n), rng.normal(size=(n, p))]))[0][:, 1:]
        signs = (-1) ** np.arange(p)
        X = 2 * np.sqrt(n) * orthogonal @ (np.eye(p) + 0.4) + rng.uniform(1, 4, p) * signs
        slopes = rng.uniform(0.5, 2, p) * signs
        y = rng.uniform(5, 9) + X @ slopes + rng.normal(size=n)
        return {"X": X, "y": y}

    def draw_regression_with_repeats(n, p):
        """Draw a regression in which some rows of X repeat, with different targets."""
        arguments, rows = draw_regression(n, p), rng.permutation([*range(n), 0, 0, 0, 1, 2, 2])
        return {"X": arguments["X"][rows], "y": arguments["y"][rows] + rng.normal(size=len(rows))}

    def draw_children(sons, daughters, index=None):
        n = sons + daughters
        columns = {
            "father": rng.normal(69, 2.5, n).round(1),
            "gender": rng.permutation(["male"] * sons + ["female"] * daughters).tolist(),
            "metres": rng.normal(1.7, 0.1, n),
        }
        return pd.DataFrame(columns, index=index)

    def draw_family_labels(family_count, every, shuffled=False):
        """Draw family labels. As in the real table, 136 and 136A are different families."""
        numbers = rng.permutation(150)[:family_count]
        names = [f"{number}{suffix}" for number in numbers for suffix in ("", "A")][:family_count]
        labels = np.repeat(names, rng.randint(2, 5, family_count))
        return {
            "labels": (rng.permutation(labels) if shuffled else labels).tolist(),
            "every": every,
        }

    # Rounding to integers produces duplicate residuals.
    rounded_pair = {name: values.round() for name, values in pair(20).items()}
    exact_values = rng.normal(size=4).round(2)
    return [
        Function(
            "q1",
            "The least squares line",
            "galton-line#what-makes-a-line-the-best",
            "fit_line",
            public=[
                {"x": floats(1, 2, 3), "y": floats(5, 13, 9)},
                {"x": floats(60, 64, 68, 72), "y": floats(70, 66, 68, 64)},
            ],
            hidden=[
                Hidden(
                    "Other points",
                    [draw_line(12, 0.4, centre=69), draw_line(30, 2.5)],
                    "The line passes through the point of means, whatever order the rows are in.",
                ),
                Hidden(
                    "Falling lines, repeats and two points",
                    [
                        draw_line(9, -1.5, centre=-6),
                        draw_line(2, 3, centre=5),
                        draw_line(5, 2) | {"x": floats(1, 4, 1, 2, 4)},
                    ],
                    "A slope can be negative, values of x can repeat, and two points are enough.",
                ),
            ],
        ),
        Function(
            "q2",
            "RMSE",
            "rmse#three-summaries-of-the-residuals",
            "rmse",
            public=[
                {"y": floats(66, 70), "y_hat": floats(67, 63)},
                {"y": floats(2, -1, 0, 6), "y_hat": floats(0, 1, 3, 2)},
            ],
            confirm=[
                {"y": floats(-5.5, -7, 0.25), "y_hat": floats(-4, 2.5, 8)},
                {"y": floats(-3, -1.5), "y_hat": floats(-9, -2.25)},
                {"y": floats(1.5), "y_hat": floats(4)},
            ],
            hidden=[
                Hidden(
                    "Longer arrays",
                    [pair(11), pair(40), pair(7, 0.01), rounded_pair],
                    "Try three points by hand, with residuals of both signs, and compare.",
                ),
                Hidden(
                    "One point, and a perfect fit",
                    [pair(1), {"y": exact_values, "y_hat": exact_values}, pair(3)],
                    "Does it work for arrays of any length, and when every residual is 0?",
                ),
            ],
        ),
        Function(
            "q3",
            "Several features",
            "two-parents#the-same-fit-in-numpy",
            "fit_linear",
            public=[
                {"X": floats([0, 0], [1, 0], [1, 1], [2, 3]), "y": floats(5, 7, 10, 18)},
                {"X": floats([1, 2], [2, 1], [3, 4], [4, 3], [5, 5]), "y": floats(9, 4, 8, 7, 6)},
                {"X": floats([1], [2], [4]), "y": floats(4, 8, 9)},
            ],
            hidden=[
                Hidden(
                    "Two and three features",
                    [
                        draw_regression(20, 2),
                        draw_regression(30, 3),
                        draw_regression_with_repeats(6, 2),
                    ],
                    "Choose all the coefficients together, to make the MSE smallest.",
                    points=2,
                ),
                Hidden(
                    "Any number of features",
                    [draw_regression(8, 1), draw_regression(25, 5), draw_regression(4, 3)],
                    "p columns give p + 1 coefficients, even for one column or only p + 1 rows.",
                ),
            ],
        ),
        Function(
            "q4",
            "A dummy for daughters",
            "gender-dummy#making-the-column",
            "add_female_dummy",
            keeps_arguments=True,
            ignore=["index", "column order"],
            public=[
                {
                    "families": pd.DataFrame(
                        {"father": [70, 70, 66], "gender": ["male", "female", "female"]}
                    )
                },
                {"families": pd.DataFrame({"gender": ["female", "male"]}, index=[7, 3])},
                {"families": pd.DataFrame({"gender": ["male", "male"], "mother": [64, 61]})},
            ],
            confirm=[
                {
                    "families": pd.DataFrame(
                        {"inches": [-1 / 3, 200 / 3, 0], "gender": genders}, index
                    )
                }
                for genders in (["female"] * 3, ["female", "male", "female"])
                for index in ([2, 0, 1], [50, 51, 52])
            ],
            hidden=[
                Hidden(
                    "Other tables",
                    [
                        {"families": draw_children(4, 5)},
                        {"families": draw_children(8, 6).assign(family="12A").iloc[:, ::-1]},
                        {"families": pd.concat([draw_children(2, 2)] * 2, ignore_index=True)},
                    ],
                    "Keep every row and column, add one column, and leave the argument as it was.",
                ),
                Hidden(
                    "Rows picked from a larger table",
                    [
                        {"families": draw_children(3, 3, index=rng.permutation(6) + 20)},
                        {"families": draw_children(5, 4, index=range(8, -1, -1))},
                        {"families": draw_children(2, 3, index=list("edcab"))},
                        {"families": draw_children(3, 3, index=[4, 4, 9, 2, 2, 2])},
                    ],
                    "Any index can come, even with repeats. pandas matches rows by their index.",
                ),
                Hidden(
                    "Only sons, or only daughters",
                    [{"families": draw_children(3, 0)}, {"families": draw_children(0, 1)}],
                    "The column is needed even when every row has the same gender.",
                ),
            ],
        ),
        Answers(
            "q5",
            "Reading the third model",
            "gender-dummy#fitting-the-third-model",
            [
                Number("q5_daughter_intercept", "Set the dummy to 1, and collect terms.", 0.005),
                Number(
                    "q5_daughter_height",
                    "Put all three features into the equation.",
                    0.005,
                    follows="q5_daughter_intercept + mine.father * mine.father_height"
                    " + mine.mother * mine.mother_height",
                ),
                Number("q5_cousin_gap", "Take one equation from the other, term by term.", 0.005),
                Number("q5_recoded_dummy", "Which group is the reference now?", 0.005),
            ],
        ),
        Function(
            "q6",
            "Keeping families whole",
            "galton-data#one-row-for-each-child",
            "mark_test_rows",
            public=[
                {"labels": ["9", "9", "10", "10", "10", "12", "13"], "every": 2},
                {"labels": ["7", "7", "2", "7", "5A", "1", "5A"], "every": 3},
            ],
            hidden=[
                Hidden(
                    "Siblings in neighbouring rows",
                    [
                        draw_family_labels(13, 5),
                        draw_family_labels(9, 2),
                        draw_family_labels(12, 4),
                    ],
                    "Count families, not rows, in the order in which they first appear.",
                    points=2,
                ),
                Hidden(
                    "Siblings apart, and few families",
                    [
                        draw_family_labels(10, 3, shuffled=True),
                        draw_family_labels(8, 2, shuffled=True),
                        draw_family_labels(3, 4),
                    ],
                    "A family keeps its number when it appears again. The test set can be empty.",
                ),
            ],
        ),
        Answers(
            "q7",
            "A model without the mother",
            "rmse#a-running-table-of-rmse",
            [
                Number(
                    "q7_no_mother_rmse",
                    "Fit two columns to the training children, and score the test children.",
                    0.0005,
                    points=2,
                )
            ],
            builds_on=["q2", "q3", "q4", "q6"],
        ),
        Answers(
            "q8",
            "What the results mean",
            "gender-dummy#the-error-falls-sharply",
            [
                Choice(
                    "q8_model_2_daughters",
                    ["too short", "about right", "too tall"],
                    "Find the daughters on the plot. Which side of zero are they on?",
                ),
                Choice(
                    "q8_costlier_to_drop",
                    ["mother", "gender", "same"],
                    "Two of your models each lack one of model 3's columns. Compare them.",
                ),
                Choice(
                    "q8_split_siblings",
                    ["too low", "fair", "too high"],
                    "What would the fit already know about a test child whose sister it had seen?",
                ),
            ],
        ),
    ]
