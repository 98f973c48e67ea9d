"""The questions and test inputs of the least squares assignment."""

import numpy as np

from featurebook.authoring import Answers, Choice, Formula, Function, Hidden, Number

SQUARE = Formula("square", "x ** 2")
RECIPROCAL = Formula("reciprocal", "1 / x")
MEANS_HINT = "The fitted line passes through the point of means."
MODEL_CHOICES = ["line", "cubic", "same", "unknown"]


def floats(*values):
    return np.array(values, dtype=float)


def questions(rng):
    def draw_spaced_values(n, low=-2.0, high=2.5):
        """Draw `n` shuffled values on a jittered grid, so that fits are well-conditioned."""
        grid = np.linspace(low, high, n) + rng.uniform(0, 0.4 * (high - low) / n, n)
        return rng.permutation(grid)

    def draw_targets(x):
        return rng.uniform(2, 5) + rng.uniform(1, 2) * x - x**2 + rng.normal(size=len(x))

    def draw_pair(n, scale=1):
        return {"y": scale * rng.normal(3, 4, n), "y_hat": scale * rng.normal(1, 4, n)}

    def draw_integer_pair(n):
        """Draw integer-valued `y` and `y_hat`, so that some residuals are duplicates."""
        return {name: rng.randint(9, size=n).astype(float) for name in ("y", "y_hat")}

    def draw_repeated_values(n, repeats):
        """Draw x with unequal repeat counts, so that a fit to the group means differs."""
        values = draw_spaced_values(n)
        return rng.permutation([*values, *np.resize(values[[0, 0, 1]], repeats)])

    def draw_fit(n, degree, repeats=0):
        x = draw_repeated_values(n, repeats)
        return {"x": x, "y": draw_targets(x), "degree": degree}

    def draw_split(n_train, n_test, degree, shift=0, repeats=0):
        x_train = draw_repeated_values(n_train, repeats)
        x_test = np.append(draw_spaced_values(n_test, -1.5, 2), x_train[[0] * repeats])
        train = {"x_train": x_train, "y_train": draw_targets(x_train)}
        return train | {"x_test": x_test, "y_test": draw_targets(x_test) + shift, "degree": degree}

    def draw_transformed_inputs(n, g, low=0.5):
        x = draw_spaced_values(n, low, 4)
        return {"x": x, "y": draw_targets(x), "g": g}

    def draw_grouped_inputs(*x):
        return {
            "x": rng.permutation(floats(*x)),
            "y": draw_targets(draw_spaced_values(len(x))),
            "g": SQUARE,
        }

    exact_values = draw_spaced_values(5)
    large_x = np.sort(draw_spaced_values(8, 50, 200))  # Nearly equal reciprocals.
    return [
        Function(
            "q1",
            "RSS",
            "rmse#three-summaries-of-the-residuals",
            "rss",
            public=[
                {"y": floats(3, 5, 10), "y_hat": floats(4, 5, 7)},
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
                    [
                        draw_pair(12),
                        draw_pair(40),
                        draw_pair(9, 0.01),
                        draw_pair(6, 0.01),
                        draw_integer_pair(20),
                    ],
                    "Try four points by hand, with residuals of both signs, and compare.",
                ),
                Hidden(
                    "One point, and a perfect fit",
                    [draw_pair(1), {"y": exact_values, "y_hat": exact_values}, draw_pair(2)],
                    "Does it work for arrays of any length, and when every residual is 0?",
                ),
            ],
        ),
        Function(
            "q2",
            "Polynomial columns",
            "polynomials#powers-are-columns",
            "polynomial_features",
            public=[{"x": floats(2, 3), "degree": 2}, {"x": floats(-1, 0, 0.5), "degree": 3}],
            confirm=[{"x": floats(1.5, -0.75, 1.5), "degree": degree} for degree in (0, 1, 4)]
            + [{"x": floats(-4 / 3), "degree": 2}],
            hidden=[
                Hidden(
                    "Other degrees",
                    [
                        {"x": draw_repeated_values(5, 2), "degree": 1},
                        {"x": draw_spaced_values(6), "degree": 5},
                    ],
                    "There is a row for each x, and a column for each power from 0 to the degree.",
                ),
                Hidden(
                    "Degree 0, and a single x",
                    [
                        {"x": draw_spaced_values(4), "degree": 0},
                        {"x": draw_spaced_values(3)[:1], "degree": 4},
                    ],
                    "The result is two-dimensional even when it has one row or one column.",
                ),
            ],
        ),
        Function(
            "q3",
            "Fitting a polynomial",
            "polynomials#fitting-the-coefficients",
            "fit_polynomial",
            public=[
                {"x": floats(0, 1, 2, 3), "y": floats(1, 6, 15, 28), "degree": 2},
                {"x": floats(0, 1, 2, 3), "y": floats(1, 2, 2, 5), "degree": 1},
            ],
            hidden=[
                Hidden(
                    "Noisy points",
                    [draw_fit(15, 1), draw_fit(20, 2), draw_fit(6, 2, repeats=3)],
                    "No curve passes through all of these points. Yours must minimise the RSS.",
                ),
                Hidden(
                    "Higher degrees",
                    [draw_fit(25, 4), draw_fit(4, 3)],
                    "Any degree d gives d + 1 coefficients, even from only d + 1 points.",
                ),
            ],
        ),
        Function(
            "q4",
            "Training and test RSS",
            "train-test#two-sets-of-rows",
            "train_test_rss",
            public=[
                {
                    "x_train": floats(0, 1, 2),
                    "y_train": floats(0, 2, 1),
                    "x_test": floats(3, 4, 5),
                    "y_test": floats(4, 2, 5),
                    "degree": 1,
                },
                {
                    "x_train": floats(-1, 0, 1, 2),
                    "y_train": floats(2, 0, 2, 4),
                    "x_test": floats(-2, 0.5, 1.5, 3),
                    "y_test": floats(5, 1, 4, 9),
                    "degree": 2,
                },
            ],
            hidden=[
                Hidden(
                    "Other degrees",
                    [draw_split(20, 20, 3), draw_split(12, 12, 1), draw_split(5, 4, 2, repeats=4)],
                    "Fit once, to the training rows, and score both sets with that one fit.",
                    points=2,
                ),
                Hidden(
                    "Sets of different sizes",
                    [draw_split(18, 7, 2), draw_split(9, 14, 4, shift=5), draw_split(40, 1, 2)],
                    "The test set can have more rows than the training set, or only one.",
                ),
            ],
        ),
        Answers(
            "q5",
            "Line or cubic?",
            "train-test",
            [
                Choice(
                    "q5_linear_train", MODEL_CHOICES, "Which curves can each model choose from?"
                ),
                Choice(
                    "q5_linear_test", MODEL_CHOICES, "What do the cubic's extra columns fit here?"
                ),
                Choice(
                    "q5_nonlinear_train",
                    MODEL_CHOICES,
                    "Does the truth enter the training argument?",
                ),
                Choice(
                    "q5_nonlinear_test", MODEL_CHOICES, "Picture a slight bend, then a sharp one."
                ),
            ],
        ),
        Answers(
            "q6a",
            "Three points by hand",
            "transformed-least-squares#the-full-calculation",
            [
                Number("q6_alpha", "Write out the column z first, then centre z and y.", 0.005),
                Number("q6_gamma", MEANS_HINT, 0.005, follows="2 / 3 - q6_alpha * 2 / 3"),
                Number(
                    "q6_rss",
                    "Predict all three points, then square each residual.",
                    0.005,
                    follows="q6_gamma**2 + 2 * (1 - q6_alpha - q6_gamma) ** 2 + 1 / 2",
                ),
            ],
        ),
        Function(
            "q6b",
            "Any transformation",
            "any-transformation#the-same-recipe-for-any-g",
            "fit_transformed",
            may_raise=ValueError,
            public=[
                {"x": floats(1, 2, 4), "y": floats(3, 9, 33), "g": SQUARE},
                {"x": floats(1, 2, 4), "y": floats(9, 6, 3), "g": RECIPROCAL},
                {"x": floats(-2, 2, 2), "y": floats(1, 2, 6), "g": SQUARE},
            ],
            confirm=[
                {"x": floats(*x), "y": floats(-4.1, 2.53, -7.27)[: len(x)], "g": SQUARE}
                for x in [
                    (0, 0),
                    (1, 1, 1),
                    (1, -1),
                    (-1, -1),
                    (3, 3),
                    (0, 1),
                    (-3, 1.5, 1.5),
                    (3, -3, 3),
                ]
            ],
            hidden=[
                Hidden(
                    "Other points",
                    [
                        draw_transformed_inputs(9, SQUARE, low=-3),
                        draw_transformed_inputs(2, SQUARE),
                    ],
                    "Compare your two sums with the hand calculation. x can be negative.",
                ),
                Hidden(
                    "Other transformations",
                    [
                        draw_transformed_inputs(12, Formula("log", "np.log(x)")),
                        draw_transformed_inputs(7, Formula("cube", "x ** 3"), low=-2),
                        {
                            "x": floats(3, -3, 1, 3),
                            "y": draw_targets(draw_spaced_values(4)),
                            "g": SQUARE,
                        },
                        draw_grouped_inputs(0, 1, -1, 1, 2, 3, -3, 3, 3),
                        draw_grouped_inputs(-2, 2, 2, 2, 2, 0.5, 1, 1),
                    ],
                    "Use the g that is passed in. Some of its values may repeat.",
                    points=2,
                ),
                Hidden(
                    "No slope to find",
                    [
                        # The mean of these g(x) is exact, so a check for `s_zz == 0` passes.
                        {
                            "x": floats(3, -3, -3, 3),
                            "y": draw_spaced_values(4),
                            "g": Formula("abs", "abs(x)"),
                        },
                        {"x": floats(2, 2, 2, 2), "y": draw_spaced_values(4), "g": RECIPROCAL},
                        {"x": floats(1, 1, 3, 1), "y": draw_spaced_values(4), "g": SQUARE},
                        {
                            "x": floats(2, -2, 2),
                            "y": draw_spaced_values(3),
                            "g": Formula("cube", "x ** 3"),
                        },
                        {"x": floats(1, 5, 7), "y": floats(3, 9, 3), "g": SQUARE},  # Slope 0.
                        {
                            "x": large_x,
                            "y": 20_000 / large_x + draw_spaced_values(8, 40, 60),
                            "g": RECIPROCAL,
                        },
                    ],
                    "Raise ValueError when every g(x) is the same, and only then. Values that "
                    "are close but not equal do have a slope.",
                ),
            ],
        ),
        Answers(
            "q6c",
            "New points by hand",
            "transformed-least-squares#the-full-calculation",
            [
                Number("q6c_s_zy", "Multiply centred z by centred y, row by row.", 0.005, 0.5),
                Number("q6c_s_zz", "Square x, centre that column, then square again.", 0.005, 0.5),
                Number(
                    "q6c_alpha",
                    "The slope is a ratio of your two sums.",
                    0.005,
                    follows="q6c_s_zy / q6c_s_zz",
                ),
                Number(
                    "q6c_gamma",
                    MEANS_HINT,
                    0.005,
                    follows="np.mean(mine.y) - q6c_alpha * np.mean(np.square(mine.x))",
                ),
                Number(
                    "q6c_rss",
                    "Predict all four points, then square each residual.",
                    0.005,
                    follows="np.sum((mine.y - q6c_alpha * np.square(mine.x) - q6c_gamma) ** 2)",
                ),
            ],
        ),
        Answers(
            "q7",
            "The reciprocal on real cars",
            "any-transformation#fuel-economy-and-the-reciprocal",
            [Number("q7_test_rss", "Fit to the training cars, and score the test cars.", 0.5, 2)],
            builds_on=["q1", "q6b"],
        ),
        Answers(
            "q8",
            "What the results mean",
            "train-test#back-to-the-cars",
            [
                Choice(
                    "q8_best",
                    ["line", "quadratic", "reciprocal"],
                    "Compare the three on cars that none of them was fitted to.",
                ),
                Choice(
                    "q8_extrapolate",
                    ["falls", "levels off", "rises"],
                    "Look at the right-hand end of the curve, and at the sign of the x² term.",
                ),
            ],
        ),
    ]
