"""The per-student parameters of the least squares assignment."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

BOOK = {"x": [-1, 0, 1, 2], "y": [2, 6, 4, 12], "shuffle": 0}

AUTO = pd.read_csv(Path(__file__).parents[2] / "data" / "auto.csv")
SLOPES = [0.5, 1.5, 2.5, 3, 4, 5]
RESIDUALS = np.array(list(product(range(-3, 4), repeat=4)))


def draw(rng):
    """Draw the points of Q6c, and the seed of the train/test split of `AUTO`."""
    return draw_points(rng) | {"shuffle": draw_shuffle_seed(rng)}


def draw_points(rng):
    """Draw four points with small integer coordinates, whose means are multiples of 0.5."""
    while True:
        x = np.sort(rng.randint(-3, 4, 4))
        z = x**2
        if z.sum() % 2 or x.min() >= 0 or len(set(x)) < 3 or z.var() in (0, 9 / 4):
            continue
        fitted = rng.choice([-1, 1]) * rng.choice(SLOPES) * z + rng.choice(
            [-4, -2, 1, 2, 5, 6, 8, 9]
        )
        orthogonal_residuals = RESIDUALS[(RESIDUALS.sum(axis=1) == 0) & (RESIDUALS @ z == 0)]
        residuals = orthogonal_residuals[rng.randint(len(orthogonal_residuals))]
        y = fitted + residuals
        is_simple = np.all(y % 1 == 0) and y.sum() % 2 == 0 and np.abs(y).max() <= 30
        if is_simple and residuals @ residuals not in (0, 20):
            return {"x": x, "y": y.astype(int)}


def draw_shuffle_seed(rng):
    """Draw a seed for which the correct, mistaken and quadratic RSS values differ by over 5."""
    while True:
        seed = rng.randint(1, 10_000)
        order = np.random.RandomState(seed).permutation(len(AUTO))
        x, y = AUTO["horsepower"].to_numpy()[order] / 100, AUTO["mpg"].to_numpy()[order]
        train, test = slice(0, None, 2), slice(1, None, 2)
        rss_values = [
            np.sum(
                (
                    y[scored_rows]
                    - np.polyval(np.polyfit(z[fit_rows], y[fit_rows], degree), z[scored_rows])
                )
                ** 2
            )
            for z, degree, fit_rows, scored_rows in [
                (1 / x, 1, train, test),
                (1 / x, 1, train, train),
                (1 / x, 1, test, test),
                (x, 2, train, test),
            ]
        ]
        if np.diff(np.sort(rss_values)).min() > 5:
            return seed
