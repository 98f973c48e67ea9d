"""Exam questions: read a residual plot."""

from random import Random

import numpy as np

from featurebook.exams.judgement import Criterion, JudgementQuestion, Plot

POINT_COUNT = 70


def residual_patterns(rng: Random) -> JudgementQuestion:
    """Match residual plots to their remedies."""
    position = np.linspace(0, 1, POINT_COUNT)
    residuals_by_pattern = {
        "curve": 26 * (position - 0.5) ** 2 + _draw_noise(rng),
        "funnel": (0.2 + 3.6 * position) * _draw_noise(rng),
        "band": 1.8 * _draw_noise(rng),
    }
    patterns = rng.sample(list(residuals_by_pattern), 3)
    curve, funnel = (f"Plot {'ABC'[patterns.index(name)]}" for name in ("curve", "funnel"))
    fitted = rng.randrange(20, 55, 5) + 40 * position

    def draw(figure):
        axes = figure.subplots(1, 3, sharey=True)
        for ax, letter, pattern in zip(axes, "ABC", patterns, strict=True):
            _plot_residuals(ax, fitted, _remove_trend(fitted, residuals_by_pattern[pattern]))
            ax.set(title=f"Plot {letter}", xlabel="Fitted value")
        axes[0].set_ylabel("Residual")

    return JudgementQuestion(
        lesson="residuals.md",
        question="Three straight lines were fitted, each to its own data with one input and a"
        " positive target. These are their residual plots. Two of the models need a change."
        " For each of those two, name the plot, describe what is wrong, and say what you would"
        " change.",
        plot=Plot("Three plots of residuals against fitted values, labelled A, B and C.", draw),
        answers=[f"Curve: {curve}", f"Funnel: {funnel}"],
        rubric=[
            Criterion(f"{curve} is curved: positive at both ends and negative in the middle."),
            Criterion(f"For {curve}, add a column that bends, such as a square or a spline."),
            Criterion(f"{funnel} is a funnel: the spread grows with the fitted value."),
            Criterion(f"For {funnel}, fit the log (or the square root) of the target."),
        ],
    )


def residual_outlier(rng: Random) -> JudgementQuestion:
    """Read an outlier from a residual plot."""
    outlier_fitted = rng.randrange(140, 280, 20)
    outlier_residual = rng.choice([-80, -60, 60, 80])
    actual = outlier_fitted + outlier_residual
    direction = "too low" if outlier_residual > 0 else "too high"
    fitted = np.linspace(103, 297, POINT_COUNT)
    residuals = _remove_trend(fitted, 9 * _draw_noise(rng)) - outlier_residual / POINT_COUNT

    def draw(figure):
        ax = figure.add_subplot(xlabel="Fitted daily orders", ylabel="Residual (orders)")
        _plot_residuals(ax, [*fitted, outlier_fitted], [*residuals, outlier_residual])
        ax.set(xticks=range(100, 301, 20), yticks=range(-100, 101, 20))
        ax.grid(color="0.75", linewidth=0.4)

    return JudgementQuestion(
        lesson="residuals.md",
        question="A model predicts each shop's daily orders. One shop stands out in its residual"
        " plot. Was the prediction for that shop too high or too low, and about how many orders"
        " did it really have? A colleague wants to delete its row to lower the RMSE. What would"
        " you do first, and when would deleting it be right?",
        plot=Plot("Residuals against fitted daily orders, on a grid.", draw),
        answers=[direction.capitalize(), f"{actual} orders"],
        rubric=[
            Criterion(f"The prediction was {direction}: a residual is actual minus fitted."),
            Criterion(
                f"About {actual} orders (within 10): the fitted {outlier_fitted},"
                f" {'plus' if outlier_residual > 0 else 'minus'} {abs(outlier_residual)}."
            ),
            Criterion(
                "Check the row first. Delete it only if it is an error that cannot be corrected,"
                " or not a shop that the model is for. A real row may point to a missing feature."
            ),
        ],
    )


def _draw_noise(rng):
    """Return normal noise, stratified in blocks of 10 values to prevent spurious patterns."""
    quantiles = [-1.64, -1.04, -0.67, -0.39, -0.13, 0.13, 0.39, 0.67, 1.04, 1.64]
    values = [value for _ in range(POINT_COUNT // 10) for value in rng.sample(quantiles, 10)]
    return np.array([value + rng.uniform(-0.25, 0.25) for value in values])


def _remove_trend(fitted, values):
    """Return `values` with mean 0 and no linear trend, as least-squares residuals have."""
    return values - np.polyval(np.polyfit(fitted, values, 1), fitted)


def _plot_residuals(ax, fitted, residuals):
    ax.axhline(0, color="black", linewidth=0.8, linestyle="--")
    ax.plot(fitted, residuals, "o", color="black", markersize=2.8)
