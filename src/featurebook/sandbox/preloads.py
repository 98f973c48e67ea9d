"""Libraries that are slow to import, and so are loaded before a notebook's time limit starts."""

import contextlib
import importlib
import io

SLOW_MODULES = [
    "scipy.linalg",
    "scipy.optimize",
    "scipy.stats",
    "seaborn",
    "sklearn.compose",
    "sklearn.feature_extraction.text",
    "sklearn.feature_selection",
    "sklearn.impute",
    "sklearn.linear_model",
    "sklearn.metrics",
    "sklearn.model_selection",
    "sklearn.pipeline",
    "sklearn.preprocessing",
    "statsmodels.api",
    "statsmodels.formula.api",
]
PACKAGES = {name.partition(".")[0] for name in SLOW_MODULES}


def select_preloads(code: str) -> list[str]:
    """Return `SLOW_MODULES` if `code` names any of `PACKAGES`, independently of run order."""
    return SLOW_MODULES if any(package in code for package in PACKAGES) else []


def preload_modules(modules: list[str]) -> None:
    """Import `modules`. Errors are suppressed, since the student's own import raises them."""
    for module in modules:
        with contextlib.suppress(Exception):
            importlib.import_module(module)


def warm_up_libraries() -> None:
    """Trigger the libraries' lazy initialization once, so that no fork repeats it."""
    import matplotlib.pyplot as plt
    import numpy as np
    import pandas as pd

    preload_modules(["numpy.ma", "numpy.polynomial", "IPython.core.logger"])
    table = pd.read_csv(io.StringIO("a,b,c\n1,2.5,x\n2,3.5,y"))
    np.linalg.lstsq(table[["a", "b"]].to_numpy(float), table["c"] == "x", rcond=None)
    plt.scatter(table["a"], table["b"], label="a")
    plt.plot(table["a"], "o")
    plt.axhline(0)
    plt.legend()
    plt.close("all")
