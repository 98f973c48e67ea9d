"""Skips a plot that ends a cell and is not assigned to a name, since no code could read it.

Its arguments are still evaluated. No later statement in the cell affects an answer, so suppressing
an exception from the plotting library cannot change the results.
"""

import ast
import builtins
import re
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt

from featurebook.sandbox.deferred_rendering import is_image_path
from featurebook.sandbox.patching import do_nothing

# Functions that change no setting and, without `jitter`, do not use NumPy's global generator.
PLOT_FUNCTIONS = {
    "plt": """
        figure subplot plot scatter hist bar barh boxplot step errorbar fill_between axhline axvline
        title suptitle xlabel ylabel xlim ylim xticks yticks legend grid text annotate tight_layout
    """.split(),  # noqa: SIM905
    "sns": """
        lmplot regplot residplot pairplot jointplot relplot displot scatterplot lineplot histplot
        kdeplot boxplot violinplot barplot countplot heatmap
    """.split(),  # noqa: SIM905
}
HOOK_NAME = "__select_plot_function__"


def skip_trailing_plots(body: list[ast.stmt]) -> bool:
    """Rewrite the trailing plot calls in place, and return whether `body` only plots and prints."""
    for statement in reversed(body):
        if isinstance(statement, ast.If):
            if not skip_trailing_plots(statement.body) & skip_trailing_plots(statement.orelse):
                return False
        elif isinstance(statement, ast.For) and not statement.orelse:
            # A plotting loop may assign its own temporary variables.
            steps = [step for step in statement.body if not _is_loop_local_assignment(step)]
            if not all(_match_plot_call(step) or _is_display_only(step) for step in steps):
                return False
            skip_trailing_plots(steps)
        elif call := _match_plot_call(statement):
            hook = ast.copy_location(ast.Name(HOOK_NAME, ast.Load()), call)
            call.func = ast.copy_location(ast.Call(hook, [call.func], []), call)
        elif not _is_display_only(statement):
            return False
    return True


def install_plot_hook() -> None:
    """Define the builtin that the rewritten calls use."""
    vars(builtins)[HOOK_NAME] = _select_plot_function


def _select_plot_function(plot: Callable[..., Any]) -> Callable[..., Any]:
    """Return a no-op, unless `plot` would draw on an open figure that a name may refer to."""
    library = str(getattr(plot, "__module__", "")).partition(".")[0]
    return do_nothing if library in ("matplotlib", "seaborn") and not plt.get_fignums() else plot


def _match_plot_call(statement: ast.stmt) -> ast.Call | None:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(module), name)) as call):
            keywords = [keyword.arg for keyword in call.keywords]
            has_side_effects = any(
                keyword in (None, "ax", "num") or "jitter" in str(keyword) for keyword in keywords
            )
            if name in PLOT_FUNCTIONS.get(module, ()) and not has_side_effects:
                return None if name == "figure" and call.args else call
    return None


def _is_display_only(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("plt"), "show" | "close"))):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("plt"), "savefig"), [ast.Constant(file)])):
            return is_image_path(file)
        case ast.Expr(ast.Call(ast.Name("print" | "display"))):
            return _collect_names(statement).isdisjoint(PLOT_FUNCTIONS)
    return False


def _is_loop_local_assignment(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name() | ast.Tuple() as target], value):
            finds_figure = re.search(r"\b(gcf|gca|pyplot|matplotlib)\b", ast.unparse(value))
            return not finds_figure and _collect_names(value).isdisjoint(
                {*_collect_names(target), *PLOT_FUNCTIONS}
            )
    return False


def _collect_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
