"""The per-student parameters of the Galton assignment."""

from pathlib import Path

import numpy as np
import pandas as pd

BOOK = {
    "intercept": 21.736,
    "father": 0.393,
    "mother": 0.318,
    "female": -5.215,
    "father_height": 72,
    "mother_height": 61,
    "father_taller": 3,
    "mother_shorter": 2,
    "shuffle": 0,
}

GALTON = pd.read_csv(Path(__file__).parents[2] / "data" / "galton.csv")
X = np.column_stack([np.ones(len(GALTON)), GALTON["father"], GALTON["gender"] == "female"])
HEIGHT = GALTON["childHeight"].to_numpy()


def draw(rng):
    """Draw the parameters, with coefficients near `BOOK`'s so that predictions are realistic."""
    father, mother = rng.uniform(0.36, 0.45), rng.uniform(0.26, 0.34)
    father_taller = rng.randint(3, 7)
    return {
        "intercept": round(69.2 - 69.2 * father - 64.1 * mother + rng.uniform(-0.5, 0.5), 3),
        "father": round(father, 3),
        "mother": round(mother, 3),
        "female": round(rng.choice([rng.uniform(-5.9, -5.25), rng.uniform(-5.18, -4.5)]), 3),
        "father_height": rng.randint(65, 76),
        "mother_height": rng.randint(59, 69),
        "father_taller": father_taller,
        "mother_shorter": rng.randint(2, father_taller),
        "shuffle": draw_shuffle_seed(rng),
    }


def draw_shuffle_seed(rng):
    """Draw a seed for which fitting or scoring the wrong rows changes the RMSE by over 0.002."""
    while True:
        seed = rng.randint(1, 10_000)
        order = np.random.RandomState(seed).permutation(len(GALTON))
        x, y = X[order], HEIGHT[order]
        is_test = pd.factorize(GALTON["family"].to_numpy()[order])[0] % 5 == 4
        rmses = [
            np.sqrt(
                np.mean(
                    (y - x @ np.linalg.lstsq(x[fit_rows], y[fit_rows], rcond=None)[0])[scored_rows]
                    ** 2
                )
            )
            for fit_rows, scored_rows in [
                (~is_test, is_test),
                (~is_test, ~is_test),
                (is_test, is_test),
                (is_test | ~is_test, is_test),
            ]
        ]
        if np.diff(np.sort(rmses)).min() > 0.002:
            return seed
