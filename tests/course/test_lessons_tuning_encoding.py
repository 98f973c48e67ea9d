"""The lessons on tuning and encoding: their prose against outputs and independent computations."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from site_pages import ROOT
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_validate, learning_curve, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from statsmodels.stats.outliers_influence import variance_inflation_factor

from featurebook.course.layout import Course
from featurebook.course.practice_functions import load_practice_function

AUTO = pd.read_csv(ROOT / "data/auto.csv")
CREDIT = pd.read_csv(ROOT / "data/credit.csv")
INPUTS, MPG = AUTO.loc[:, "cylinders":"year"].to_numpy(), AUTO["mpg"].to_numpy()
CV_OPTIONS = {
    "cv": KFold(5, shuffle=True, random_state=0),
    "scoring": "neg_root_mean_squared_error",
}


def build_ridge(degree, alpha):
    powers = PolynomialFeatures(degree, include_bias=False)
    return make_pipeline(StandardScaler(), powers, StandardScaler(), Ridge(alpha))


def compute_ridge_rmses(degree, alpha):
    """Return the mean training RMSE and the mean held-out RMSE."""
    model = build_ridge(degree, alpha)
    scores = cross_validate(model, INPUTS, MPG, return_train_score=True, **CV_OPTIONS)
    return -scores["train_score"].mean(), -scores["test_score"].mean()


def parse_output(page, name, pattern):
    return re.search(pattern, page(f"chapters/{name}").outputs, re.DOTALL).groups()


@pytest.mark.parametrize(
    ("name", "pattern", "sentence"),
    [
        ("tuning", r"(\d+) weights", "fit learned {} weights"),
        ("tuning", r"\] mean (\S+)", "The mean, {} mpg"),
        ("tuning", r"degree = (\d).*alpha = (\d+)", r"at degree {} and \(\alpha = {}\)"),
        ("tuning", r"best RMSE (\S+)", "Is {} mpg the error to expect"),
        ("tuning", r"the winner +(\S+)", "the winner’s averages {},"),
        ("tuning", r"nested RMSE (\S+)", "Report {} mpg"),
        ("tuning", r"RMSE (\S+), with", "Lasso scores {} against"),
        ("tuning", r"with (\d+) columns", "needs only {} columns"),
        ("encoding", r"diver: (\d+)", "(80 + 2 × 50) / 3 = {},"),
        ("encoding", r"clerk: (\d+)", "(3 × 30 + 2 × 50) / 5 = {}."),
        (
            "encoding",
            r"validated R² (\S+)\s+test R² +(\S+)",
            "promises {}, and new employees get {}.",
        ),
        ("encoding", r"test R² +\S+\s+cross-validated R² (\S+)", "The score is now {},"),
        ("encoding", r"training R² 1\.00, test R² (\d)\.00", r"the test \(R^2\) is {}."),
        ("encoding", r"fit_transform.*?test R² (\S+)", "is back up to {}."),
        ("encoding", r"False: R² (\S+).*True: R² (\S+)", r"lifts \(R^2\) from {} to {}."),
        ("encoding", r"coefficient (\S+)", "about {} dollars higher"),
        ("encoding", r"Unchanged\s+(\S+).*?Log\s+(\S+)", r"log lifts \(R^2\) from {} to {}."),
        (
            "encoding",
            r"Unchanged\s+\S+\s+(\S+)\s+Log\s+\S+\s+(\S+)",
            r"lowers \(R^2\) from {} to {},",
        ),
        ("encoding", r"SE (\S+),.*SE (\S+),", "falls from {} to {},"),
    ],
)
def test_sentence_matches_output(page, name, pattern, sentence):
    assert sentence.format(*parse_output(page, name, pattern)) in page(f"chapters/{name}").prose


def test_validation_curve_has_minimum_at_alpha_10_and_degree_4_is_no_better():
    alphas = [0.001, 0.01, 0.1, 1, 10, 100, 1000]
    training, held_out = np.transpose([compute_ridge_rmses(3, alpha) for alpha in alphas])
    assert alphas[held_out.argmin()] == 10
    assert all(np.diff(training) > 0)
    assert min(compute_ridge_rmses(4, alpha)[1] for alpha in [1, 10, 100]) > held_out.min()


def test_learning_curves_converge_only_for_the_linear_inputs():
    gaps = []
    for model in [LinearRegression(), build_ridge(3, 10)]:
        _, training, held_out = learning_curve(
            model, INPUTS, MPG, train_sizes=[310], shuffle=True, random_state=0, **CV_OPTIONS
        )
        gaps.append(training.mean() - held_out.mean())
    assert gaps[0] < 0.15 and gaps[1] > 0.3


def test_baseline_comparisons_match_outputs(page):
    pattern = (
        r"best RMSE (\S+).*nested RMSE (\S+).*trees' RMSE (\S+).*linear RMSE (\S+).*RMSE (\S+)"
    )
    best, nested, car_trees, bike_linear, bike_trees = map(
        float, parse_output(page, "tuning", pattern)
    )
    assert best < nested <= car_trees
    assert 1 - bike_trees / bike_linear == pytest.approx(1 / 3, abs=0.04)


def test_lasso_explorer_matches_lesson_and_plots_every_kept_weight(page):
    explorer = load_practice_function("explorer", "lasso-path", Course(ROOT))[1]()
    alpha, rmse, count = parse_output(page, "tuning", r"best alpha (\S+)\s+RMSE (\S+), with (\d+)")
    text = explorer.show(float(alpha)).text
    assert f"keeps {count} of 83" in text and f"RMSE is {rmse} mpg" in text
    kept_counts = []
    for option in explorer.controls[0].options:
        state = explorer.show(option)
        (axes,) = (figure.axes[0] for figure in state.figures.values())
        weights = axes.lines[-1].get_ydata()
        assert f"keeps {len(weights)} of" in state.text
        assert np.array_equal(np.clip(weights, *axes.get_ylim()), weights)
        kept_counts.append(len(weights))
    assert all(np.diff(kept_counts) < 0)


def test_encoding_examples_match_computation(page):
    salaries = pd.read_csv(ROOT / "data/san_diego_salaries_2017.csv")
    train, _ = train_test_split(salaries, train_size=1000, random_state=0)
    holder_counts = train["Job Title"].value_counts()
    phrases = [
        f"has {len(holder_counts)} titles, and {(holder_counts == 1).sum()} of them",
        "turns 0, 3 and 8 into {:.0f}, {:.0f} and {:.0f}".format(
            *stats.yeojohnson(np.array([0.0, 3, 8]), lmbda=0.5)
        ),
        f"that fold’s mean, also {np.mean([20, 30, 70]):.0f}",
    ]
    assert [phrase for phrase in phrases if phrase not in page("chapters/encoding").prose] == []
    assert min(AUTO["horsepower"].skew(), CREDIT["Income"].skew()) > 1


def test_vifs_match_statsmodels(page):
    design = sm.add_constant(CREDIT[["Age", "Limit", "Rating"]]).to_numpy()
    vifs = [variance_inflation_factor(design, index) for index in (1, 2, 3)]
    printed = re.findall(r"VIF +(\S+)", page("chapters/encoding").outputs)
    assert printed == [f"{vif:.1f}" for vif in vifs]
    assert f"a VIF of about {round(vifs[1], -1):.0f}" in page("chapters/encoding").prose
