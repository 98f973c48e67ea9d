"""The solution to the least squares assignment. Each `# %%` section is one answer cell."""

from pathlib import Path

import numpy as np
import pandas as pd

# The names that the handout's given cells define.
auto = pd.read_csv(Path(__file__).parents[2] / "data" / "auto.csv")
if mine.shuffle:
    auto = auto.sample(frac=1, random_state=mine.shuffle)
power_train = auto["horsepower"].to_numpy(dtype=float)[0::2] / 100
power_test = auto["horsepower"].to_numpy(dtype=float)[1::2] / 100
mpg_train = auto["mpg"].to_numpy(dtype=float)[0::2]
mpg_test = auto["mpg"].to_numpy(dtype=float)[1::2]


# %% q1
def rss(y, y_hat):
    return np.sum((y - y_hat) ** 2)


# %% q2
def polynomial_features(x, degree):
    return np.column_stack([x**power for power in range(degree + 1)])


# %% q3
def fit_polynomial(x, y, degree):
    return np.linalg.lstsq(polynomial_features(x, degree), y, rcond=None)[0]


# %% q4
def train_test_rss(x_train, y_train, x_test, y_test, degree):
    coefficients = fit_polynomial(x_train, y_train, degree)
    train = rss(y_train, polynomial_features(x_train, degree) @ coefficients)
    test = rss(y_test, polynomial_features(x_test, degree) @ coefficients)
    return train, test


# %% q5
q5_linear_train = "cubic"
q5_linear_test = "line"
q5_nonlinear_train = "cubic"
q5_nonlinear_test = "unknown"

# %% q6a
q6_alpha = 1
q6_gamma = 0
q6_rss = 1 / 2


# %% q6b
def fit_transformed(x, y, g):
    z = g(x)
    if np.all(z == z[0]):
        raise ValueError("every g(x) is the same, so no slope is best")
    z_centred = z - z.mean()
    alpha = np.sum(z_centred * (y - y.mean())) / np.sum(z_centred**2)
    return alpha, y.mean() - alpha * z.mean()


# %% q6c
zs, ys = np.array(mine.x) ** 2, np.array(mine.y)
q6c_s_zy = np.sum((zs - zs.mean()) * (ys - ys.mean()))
q6c_s_zz = np.sum((zs - zs.mean()) ** 2)
q6c_alpha = q6c_s_zy / q6c_s_zz
q6c_gamma = ys.mean() - q6c_alpha * zs.mean()
q6c_rss = np.sum((ys - q6c_alpha * zs - q6c_gamma) ** 2)

# %% q7
reciprocal_alpha, reciprocal_gamma = fit_transformed(power_train, mpg_train, lambda x: 1 / x)
q7_test_rss = rss(mpg_test, reciprocal_alpha / power_test + reciprocal_gamma)

# %% q8
hp, economy = auto[["horsepower", "mpg"]].to_numpy(dtype=float).T
models = {"line": (hp, 1), "quadratic": (hp, 2), "reciprocal": (1 / hp, 1)}
test_scores = {}
for model, (column, degree) in models.items():
    curve = np.polyfit(column[0::2], economy[0::2], degree)
    test_scores[model] = np.sum((economy[1::2] - np.polyval(curve, column[1::2])) ** 2)
q8_best = pd.Series(test_scores).idxmin()
q8_extrapolate = "rises"
