"""Deferring and skipping plots changes no answer."""

import dataclasses

import pytest
from notebook_sessions import EMPTY_ASSIGNMENT, run_cells

from featurebook.sandbox.runners import get_isolation_error, open_runner

pytestmark = pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")


@pytest.fixture(scope="module")
def runner():
    with open_runner() as runner:
        yield runner


FIGURE = """import io, matplotlib.pyplot as plt
figure, axes = plt.subplots(1, 2, figsize=(4, 2))
axes[1].plot([1, 2], [1e4, 3e4])
axes[1].set(xlabel="Across", ylabel="Up")
figure.tight_layout()
figure.subplots_adjust(top=0.7)
plt.savefig("mine.png")
plt.show()
def png():
    figure.savefig(out := io.BytesIO(), format="png")
    return [hash(out.getvalue()) % 10**9, len(out.getvalue())]
def saved():
    return __import__("os").stat("mine.png")[6]"""


def test_deferred_figure_renders_identically_later(runner):
    with (
        run_cells(runner, FIGURE) as (deferred, _),
        run_cells(runner, FIGURE, "figure.canvas") as (immediate, _),
    ):
        assert (
            deferred.evaluate_answer("saved", {}).value
            == 0
            < immediate.evaluate_answer("saved", {}).value
        )
        assert (
            deferred.evaluate_answer("png", {}).value == immediate.evaluate_answer("png", {}).value
        )
        assert deferred.evaluate_answer("png", {}).value[1] > 5000


def test_deferred_seaborn_grid_has_same_layout(runner):
    grid = """import io, pandas as pd, seaborn as sns
table = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1e4, 3e4, 2e4, 5e4], "kind": list("abab")})
figure = sns.relplot(table, x="x", y="y", hue="kind").figure
def png():
    figure.savefig(out := io.BytesIO(), format="png")
    return list(figure.axes[0].get_position().extents)"""
    with (
        run_cells(runner, grid) as (deferred, _),
        run_cells(runner, grid, "figure.canvas") as (immediate, _),
    ):
        actual, expected = (
            resolver.evaluate_answer("png", {}).value for resolver in (deferred, immediate)
        )
    assert actual == pytest.approx(expected, abs=0.03)
    assert actual[2] < 0.89  # The layout reserves space for the legend.


@pytest.mark.parametrize("inspects_figures", [True, False])
def test_error_band_is_fully_resampled_only_if_observable(runner, inspects_figures):
    cell = """import numpy as np, seaborn as sns
means = []
def mean(values):
    means.append(1)
    return np.mean(values)
def draw(**options):
    means.clear()
    ax = sns.barplot(x=[1, 1, 1], y=[1, 2, 4], estimator=mean, **options)
    sns.regplot(x=[1, 1, 1], y=[1, 2, 4], x_estimator=mean, fit_reg=False, ax=ax, **options)
    return len(means)
counts = [draw(), draw(seed=np.random.default_rng(0)), len(sns.algorithms.bootstrap([1, 2]))]"""
    assignment = dataclasses.replace(EMPTY_ASSIGNMENT, inspects_figures=inspects_figures)
    with run_cells(runner, cell, assignment=assignment) as (resolver, _):
        in_a_cell, shared, direct = resolver.evaluate_answer("counts", None).value
        in_a_call = resolver.evaluate_answer("draw", {}).value
    assert (in_a_cell > 2000, shared > 2000, in_a_call > 2000, direct) == (
        inspects_figures,
        1,
        1,
        10000,
    )


@pytest.mark.parametrize(
    "inspection",
    [
        "assert plt.imread('mine.png').std() > 0",
        "import os; assert os.path.getsize('mine.png') > 5000",
        "assert open('mine.png', 'rb').read(4) == b'\\x89PNG'",
        "assert axes[1].get_position().y0 > 0.2",
        "(c := plt.gca().figure.canvas).draw(); assert min(bytes(c.buffer_rgba())) == 0",
        "assert png()[1] > 5000",
    ],
)
def test_figure_is_rendered_when_notebook_reads_it(runner, inspection):
    with run_cells(runner, FIGURE, inspection) as (_, problems):
        assert problems == []


@pytest.mark.parametrize(
    ("cell", "lines"),
    [
        (
            "figure = plt.figure()\nplt.plot([1])\nfor n in (1, 2):\n    plt.plot([n])\nplt.show()",
            3,
        ),
        ("plt.plot([1])\nfigure = plt.gcf()\nplt.plot([2])", 2),
        ("sns.lineplot(x=[1, 2], y=[1, 2], ax=figure.gca())", 1),
        ("plt.figure(figure)\nplt.plot([1])", 1),
        ("plt.plot([1])\nprint(plt.gca().lines[0])", 0),
    ],
)
def test_plot_reachable_from_a_name_is_built(runner, cell, lines):
    imports = "import matplotlib.pyplot as plt, seaborn as sns\nfigure = plt.figure()"
    with run_cells(runner, imports, cell, "n = len(figure.gca().lines)") as (resolver, problems):
        assert (problems, resolver.evaluate_answer("n", None).value) == ([], lines)


def test_plot_is_skipped_only_if_no_answer_depends_on_it(runner):
    imports, invalid_plot = "import matplotlib.pyplot as plt\nx = 1", "plt.plot([1], [1, 2])"
    with run_cells(runner, imports, invalid_plot, f"{invalid_plot}\nx = 2", "plt.plot(typo)") as (
        resolver,
        problems,
    ):
        assert [problem[:11] for problem in problems] == ["Code cell 3", "Code cell 4"]
        assert resolver.evaluate_answer("x", None).value == 1


@pytest.mark.parametrize(("names", "is_built"), [("x, y = n, 2", False), ("x, y = n, x", True)])
def test_plotting_loop_is_skipped_and_still_binds_names(runner, names, is_built):
    loop = f"for n in (1, 3):\n    {names}\n    plt.plot(x, y, no_such_option=1)"
    with run_cells(runner, "import matplotlib.pyplot as plt\nx = 0", loop) as (resolver, problems):
        assert (bool(problems), resolver.evaluate_answer("x", None).value) == (
            is_built,
            1 if is_built else 3,
        )
