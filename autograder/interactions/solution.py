"""The solution to the interactions assignment. Each `# %%` section is one answer cell."""

from pathlib import Path

import numpy as np
import pandas as pd

# The names that the handout's given cells define.
ads = pd.read_csv(Path(__file__).parents[2] / "data" / "advertising.csv")
my_ads = ads.head(mine.markets)
credit = pd.read_csv(Path(__file__).parents[2] / "data" / "credit.csv")


def given_with_product(first, second):
    return np.column_stack([first, second, first * second])


def given_coefficients(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y, rcond=None)[0]


# %% q1
def dummy_columns(values, categories, reference):
    columns = {}
    for category in categories:
        if category != reference:
            columns[category] = [int(value == category) for value in values]
    return pd.DataFrame(columns)


# %% q2
def interaction_slope(b_main, b_product, other):
    return b_main + b_product * other


# %% q3
def group_lines(b0, b1, b2, b3):
    return (b0, b1), (b0 + b2, b1 + b3)


# %% q4
def t_statistics(X, y):
    n, p = X.shape
    design = np.column_stack([np.ones(n), X])
    estimates = np.linalg.lstsq(design, y, rcond=None)[0]
    variance = np.sum((y - design @ estimates) ** 2) / (n - p - 1)
    return estimates / np.sqrt(variance * np.diag(np.linalg.inv(design.T @ design)))


# %% q5
def rejects_zero(t):
    return abs(t) > 2


# %% q6
q6_columns = 1 + 2 * (mine.districts - 1)
q6_degrees_of_freedom = mine.flats - q6_columns - 1
q6_t_against_one = (mine.estimate - mine.tested) / mine.se
q6_terms_to_keep = "all three"

# %% q7
b_ads = given_coefficients(given_with_product(ads["TV"], ads["radio"]), ads["sales"])
q7_radio_slope = interaction_slope(b_ads[2], b_ads[3], mine.tv)
X_paper = given_with_product(my_ads["TV"], my_ads["newspaper"])
t_paper = np.array(t_statistics(X_paper, my_ads["sales"].to_numpy(copy=True)))
q7_newspaper_t = t_paper[3]

# %% q8
is_student = dummy_columns(list(credit["Student"]), ["No", "Yes"], "No")["Yes"].to_numpy(float)
b_credit = given_coefficients(given_with_product(credit["Rating"], is_student), credit["Balance"])
q8_student_gap = interaction_slope(b_credit[2], b_credit[3], mine.rating)

# %% q9
q9_student_slope = "cannot tell"
q9_dummy_meaning = "rating 0"
q9_radio_causes = "not shown"
