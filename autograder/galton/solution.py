"""The solution to the Galton assignment. Each `# %%` section is one answer cell."""

from pathlib import Path

import numpy as np
import pandas as pd

# The names that the handout's given cells define.
galton = pd.read_csv(Path(__file__).parents[2] / "data" / "galton.csv")
if mine.shuffle:
    galton = galton.sample(frac=1, random_state=mine.shuffle, ignore_index=True)


# %% q1
def fit_line(x, y):
    slope = np.corrcoef(x, y)[0, 1] * np.std(y) / np.std(x)
    return np.mean(y) - slope * np.mean(x), slope


# %% q2
def rmse(y, y_hat):
    return np.sqrt(np.mean((y - y_hat) ** 2))


# %% q3
def fit_linear(X, y):
    design = np.column_stack([np.ones(len(X)), X])
    return np.linalg.lstsq(design, y, rcond=None)[0]


# %% q4
def add_female_dummy(families):
    result = families.copy()
    result["gender=female"] = (families["gender"] == "female").astype(int)
    return result


# %% q5
from_parents = mine.father * mine.father_height + mine.mother * mine.mother_height
parents_gap = mine.father * mine.father_taller - mine.mother * mine.mother_shorter
q5_daughter_intercept = mine.intercept + mine.female
q5_daughter_height = q5_daughter_intercept + from_parents
q5_cousin_gap = parents_gap - mine.female
q5_recoded_dummy = -mine.female


# %% q6
def mark_test_rows(labels, every):
    family_numbers = {}
    for label in labels:
        if label not in family_numbers:
            family_numbers[label] = len(family_numbers) + 1
    return [family_numbers[label] % every == 0 for label in labels]


# %% q7
children = add_female_dummy(galton)
held_out = np.array(mark_test_rows(list(galton["family"]), 5), dtype=bool)
X4 = children[["father", "gender=female"]].to_numpy(dtype=float)
y4 = children["childHeight"].to_numpy(dtype=float)
b4 = np.array(fit_linear(X4[~held_out], y4[~held_out]))
q7_no_mother_rmse = rmse(y4[held_out], b4[0] + X4[held_out] @ b4[1:])

# %% q8
q8_model_2_daughters = "too tall"
q8_costlier_to_drop = "gender"
q8_split_siblings = "too low"
