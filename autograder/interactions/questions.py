"""The questions and test inputs of the interactions assignment."""

import numpy as np

from featurebook.authoring import Answers, Choice, Function, Hidden, Number

REGIONS = ["East", "North", "North East", "South", "South West", "West"]


def floats(*values):
    return np.array(values, dtype=float)


def questions(rng):
    def draw_categories(category_count, reference, absent=()):
        """Draw unsorted categories. `reference` and `absent` are indices into `categories`."""
        first, *others = sorted(rng.permutation(REGIONS)[:category_count].tolist())
        categories = [*rng.permutation(others).tolist(), first]
        present = [name for index, name in enumerate(categories) if index not in absent]
        values = rng.permutation(present * 2 + present[:1]).tolist()
        return {"values": values, "categories": categories, "reference": categories[reference]}

    def draw_numbers(**scales):
        return {name: scale * rng.uniform(2.1, 9) for name, scale in scales.items()}

    def draw_regression(n, p):
        """Draw a regression with correlated, uncentred and well-conditioned columns."""
        basis = np.linalg.qr(np.column_stack([np.ones(n), rng.normal(size=(n, p + 1))]))[0]
        orthogonal, noise = np.sqrt(n) * basis[:, 1:-1], np.sqrt(n) * basis[:, -1]
        signs = (-1) ** np.arange(p)
        X = 2 * orthogonal @ (np.eye(p) + 0.4) + rng.uniform(1, 4, p) * signs
        slopes = rng.uniform(0.5, 2, p) * signs
        y = rng.uniform(5, 9) + X @ slopes + rng.uniform(1.5, 3) * noise
        return {"X": X, "y": y}

    def draw_regression_with_repeats(n, p):
        """Draw a regression in which some rows of X repeat, with different targets."""
        arguments, rows = draw_regression(n, p), rng.permutation([*range(n), 0, 0, 0, 1, 2, 2])
        return {"X": arguments["X"][rows], "y": arguments["y"][rows] + rng.normal(size=len(rows))}

    def draw_t_values(*ranges):
        return [{"t": round(rng.uniform(low, high), 5)} for low, high in ranges]

    return [
        Function(
            "q1",
            "Dummy columns",
            "dummies#more-than-two-categories",
            "dummy_columns",
            public=[
                {
                    "values": ["bus", "walk", "car", "bus"],
                    "categories": ["walk", "car", "bus"],
                    "reference": "car",
                },
                {
                    "values": ["low", "high", "low"],
                    "categories": ["low", "medium", "high"],
                    "reference": "low",
                },
            ],
            confirm=[
                {"values": values, "categories": ["ant", "a", "of", "an"], "reference": reference}
                for values in (["of"], ["an", "of", "a", "an"], ["a", "ant", "a", "an", "of"])
                for reference in ("ant", "of", "an")
            ],
            hidden=[
                Hidden(
                    "Other categories",
                    [
                        draw_categories(2, 0),
                        draw_categories(4, 3),
                        draw_categories(6, 2) | {"reference": "North East"},
                        {
                            "values": rng.permutation(list("aAbBa")).tolist(),
                            "categories": list("bAaB"),
                            "reference": "b",
                        },
                    ],
                    "Match whole names, keep the order given, and leave out only the reference.",
                    points=2,
                ),
                Hidden(
                    "Categories that do not occur",
                    [
                        draw_categories(4, 1, absent=[2]),
                        draw_categories(3, 0, absent=[0]),
                        draw_categories(3, 2, absent=[0, 1]),
                    ],
                    "Any category can be missing from the values, even the reference.",
                ),
            ],
        ),
        Function(
            "q2",
            "A slope that depends",
            "interactions#the-slope-depends-on-the-other-input",
            "interaction_slope",
            public=[
                {"b_main": 2, "b_product": 3, "other": 4},
                {"b_main": 5, "b_product": -0.5, "other": 20},
            ],
            confirm=[
                {"b_main": b_main, "b_product": b_product, "other": other}
                for b_main in (-7.125, 0, 9.375)
                for b_product, other in ((-2.2, -1 / 3), (0, 4.5), (1.7, 0), (0.3, -8))
            ],
            hidden=[
                Hidden(
                    "Other numbers",
                    [
                        draw_numbers(b_main=1, b_product=1, other=1),
                        draw_numbers(b_main=-1, b_product=1, other=-1),
                        draw_numbers(b_main=1, b_product=-1, other=10),
                        draw_numbers(b_main=1, b_product=1, other=0),
                        draw_numbers(b_main=-1, b_product=0, other=1),
                        *(draw_numbers(b_main=0.004, b_product=0.0002, other=5) for _ in range(3)),
                    ],
                    "Collect the terms that contain the input. Any number can be negative or 0.",
                )
            ],
        ),
        Function(
            "q3",
            "A line for each group",
            "group-lines#a-dummy-times-a-number",
            "group_lines",
            public=[{"b0": 20, "b1": 2, "b2": 10, "b3": 3}, {"b0": 7, "b1": 1, "b2": -4, "b3": 5}],
            confirm=[
                {"b0": -1.25, "b1": b1, "b2": 6.5 * b3, "b3": b3}
                for b1 in (-7.125, 0, 9.375)
                for b3 in (-2.2, 0, 1.7)
            ],
            hidden=[
                Hidden(
                    "Other coefficients",
                    [draw_numbers(b0=1, b1=1, b2=1, b3=1), draw_numbers(b0=10, b1=1, b2=-1, b3=1)],
                    "Put D = 0 into the equation, then D = 1, and collect the terms each time.",
                ),
                Hidden(
                    "Falling and parallel lines",
                    [
                        draw_numbers(b0=-1, b1=-1, b2=-1, b3=-1),
                        draw_numbers(b0=1, b1=-1, b2=1, b3=0),
                    ],
                    "Any coefficient can be negative or 0. The line for D = 0 always comes first.",
                ),
            ],
        ),
        Function(
            "q4",
            "t statistics",
            "t-statistics#the-t-statistic",
            "t_statistics",
            public=[
                {"X": floats([0], [1], [2], [3], [4]), "y": floats(9, 4, 6, 1, 0)},
                {
                    "X": floats([0, 1], [1, 0], [2, 2], [3, 1], [4, 3], [5, 2]),
                    "y": floats(3, 8, 4, 12, 9, 15),
                },
            ],
            hidden=[
                Hidden(
                    "One and two columns",
                    [
                        draw_regression(12, 1),
                        draw_regression(20, 2),
                        draw_regression_with_repeats(6, 2),
                    ],
                    "Print the estimates, the RSS and the SEs, and check each step in turn.",
                    points=2,
                ),
                Hidden(
                    "More columns, and few rows",
                    [draw_regression(30, 3), draw_regression(16, 5), draw_regression(4, 2)],
                    "Take n and p from the shape of X. One degree of freedom is enough.",
                    points=2,
                ),
            ],
        ),
        Function(
            "q5",
            "The working rule",
            "t-statistics#the-working-rule",
            "rejects_zero",
            public=[{"t": 3.1}, {"t": 0.4}, {"t": -5.0}, {"t": 2.0}, {"t": 1.98}],
            # Values on both sides of each threshold that a student might have used.
            confirm=[
                {"t": sign * round(threshold + step, 4)}
                for threshold in (0, 1, 1.5, 1.65, 1.9, 1.96, 2, 2.5, 3, 30)
                for step in (-0.0001, 0, 0.0001)
                for sign in (1, -1)
            ],
            hidden=[
                Hidden(
                    "Either sign",
                    [*draw_t_values((2.1, 2.9), (-2.9, -2.1), (1.1, 1.9), (-1.9, -1.1), (9, 40))],
                    "The rule asks how far t is from 0, in either direction.",
                ),
                Hidden(
                    "On and near the boundary",
                    [
                        *({"t": t} for t in (2.0, -2.0, 0.0)),
                        *draw_t_values(
                            (2.001, 2.004), (-2.004, -2.001), (1.996, 1.999), (-1.99, -1.97)
                        ),
                    ],
                    "Use the working rule exactly as the lesson states it, and do not round t.",
                ),
            ],
        ),
        Answers(
            "q6",
            "Counting and deciding",
            "t-statistics#the-exact-test",
            [
                Number("q6_columns", "List the columns: the area, the dummies, the products."),
                Number(
                    "q6_degrees_of_freedom",
                    "Every fitted coefficient uses up one.",
                    follows="mine.flats - q6_columns - 1",
                ),
                Number(
                    "q6_t_against_one",
                    "Count SEs, with a sign, from your own tested value. It need not be 1.",
                    0.005,
                    lesson="t-statistics#the-t-statistic",
                ),
                Choice(
                    "q6_terms_to_keep",
                    ["product only", "product and price", "all three"],
                    "What would a model without one of its main terms be claiming?",
                    lesson="interactions#keep-the-main-terms",
                ),
            ],
        ),
        Answers(
            "q7",
            "Advertising",
            "interactions#tv-and-radio",
            [
                Number(
                    "q7_radio_slope",
                    "Start from radio's own coefficient, unrounded.",
                    0.0005,
                    builds_on=["q2"],
                ),
                Number(
                    "q7_newspaper_t",
                    "Fit three columns to my_ads, and take the product's t.",
                    0.005,
                    builds_on=["q4"],
                    lesson="t-statistics#reading-a-regression-table",
                ),
            ],
        ),
        Answers(
            "q8",
            "The gap between the lines",
            "group-lines#the-gap-between-the-lines",
            [Number("q8_student_gap", "Predict both groups at that rating, and subtract.", 0.5, 2)],
            builds_on=["q1", "q2", "q3"],
        ),
        Answers(
            "q9",
            "What the results mean",
            "group-lines#students-and-credit-card-debt",
            [
                Choice(
                    "q9_student_slope",
                    ["steeper", "equal", "cannot tell"],
                    "Which coefficient is the difference between the slopes, and what is its t?",
                ),
                Choice(
                    "q9_dummy_meaning",
                    ["every rating", "the mean rating", "rating 0"],
                    "Write the gap as a formula. When is only the dummy's coefficient left?",
                ),
                Choice(
                    "q9_radio_causes",
                    ["shown", "not shown"],
                    "Think about how the budgets came to differ between markets.",
                ),
            ],
        ),
    ]
