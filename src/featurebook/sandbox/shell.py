"""An IPython shell that runs a notebook non-interactively, one statement at a time."""

import ast
import builtins
import contextlib
import inspect
import random
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any, Protocol

import numpy as np
from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from traitlets.config import Config

from featurebook.sandbox.deferred_rendering import DeferredRenderer
from featurebook.sandbox.magics import install_magics
from featurebook.sandbox.missing_resources import (
    install_missing_resource_hooks,
    instrument_handlers,
)
from featurebook.sandbox.patches import MockOtterNotebook, install_patches
from featurebook.sandbox.patching import do_nothing, patch_attribute
from featurebook.sandbox.path_redirection import install_path_redirection
from featurebook.sandbox.skipped_plots import install_plot_hook, skip_trailing_plots
from featurebook.sandbox.statements import (
    GUARD_NAME,
    RECOVERABLE_ERRORS,
    find_missing_imports,
    guard_nested_statements,
    has_top_level_await,
    has_undefined_name,
    is_recoverable_failure,
    split_imports,
    split_unparsable_cell,
)
from featurebook.sandbox.table_fallback import install_table_fallback

CONTINUED_MAGIC = re.compile(r"^[ \t]*[%!](?:.*\\\n)+.*", re.MULTILINE)


class StatementSupervisor(Protocol):
    """Decides which statements run, and receives their errors. Lines are 1-based in the cell."""

    continue_on_error: bool
    needs_second_run: bool  # Set if a run with `continue_on_error` might end differently.

    def start_statement(self, line: int, column: int, last_line: int) -> bool:
        """Return whether the statement should run."""

    def finish_statement(self, error: BaseException | None, line: int) -> None:
        """Receive the error that the statement raised, if any."""


class _SilentDisplayHook(DisplayHook):
    write_output_prompt = do_nothing
    prompt_count = 0  # The cell's number in `Out`.

    def compute_format_data(self, result: object) -> tuple[dict[str, Any], dict[str, Any]]:
        return {}, {}


class NotebookShell(InteractiveShell):
    """Runs a cell one top-level statement at a time, under a `StatementSupervisor`."""

    displayhook: _SilentDisplayHook
    supervisor: StatementSupervisor
    renderer: DeferredRenderer
    _current_line = 0  # The running statement may be a magic with a body, such as `%%time`.
    _magic_error: BaseException | None = None  # Caught by a magic such as `%run`.
    _import_error: BaseException | None = None  # Suppressed inside a function.

    ask_exit = do_nothing

    def run_cell(self, raw_cell: str, *_args: object, **_kwargs: object) -> ExecutionResult:
        # IPython drops a cell's leading blank lines, and the student's editor counts them.
        blank_line_count = raw_cell.count("\n", 0, len(raw_cell) - len(raw_cell.lstrip()))
        source, line_offset = (
            raw_cell.split("\n", blank_line_count)[-1],
            self._current_line + blank_line_count,
        )
        filename = self.compile.cache("\n" * line_offset + source)
        error = self._run_source(source, line_offset, filename)
        if error and self.supervisor.continue_on_error:
            for start, statement in split_unparsable_cell(source, self.transform_cell):
                # The `pass` prefix keeps an unexpected indent an `IndentationError`.
                prefix = "pass\n" if start else ""
                offset = line_offset + start - prefix.count("\n")
                error = self._run_source(prefix + statement, offset, filename)
                self._report_syntax_error(error, statement, line_offset + start)
        else:
            self._report_syntax_error(error, source, line_offset)
        return ExecutionResult(None)  # type: ignore[no-untyped-call]

    @contextlib.contextmanager
    def suppress_error(self, in_function: bool) -> Iterator[None]:
        """Guard a statement that `guard_nested_statements` rewrote."""
        try:
            yield
        except RECOVERABLE_ERRORS as error:
            if in_function:
                self._import_error = error
            else:
                self.supervisor.finish_statement(error, self._find_error_line(error))

    def should_report_existing(self) -> bool:
        """Report a fallback file as existing only with `continue_on_error`: code may create it."""
        self.supervisor.needs_second_run = True
        return self.supervisor.continue_on_error

    def showtraceback(self, *_args: object, **_kwargs: object) -> None:
        self._magic_error = sys.exc_info()[1]

    def enable_matplotlib(self, gui: object = None) -> tuple[None, str]:
        """Keep the Agg backend, so that `%pylab` still imports its names."""
        return None, "agg"

    def _run_source(self, source: str, line_offset: int, filename: str) -> Exception | None:
        """Run each statement. Return the error if `source` cannot be parsed."""
        try:
            statements = self._parse_source(source, line_offset)
        except Exception as error:
            return error
        if self.renderer.is_deferred:
            skip_trailing_plots(statements)
        outer_line, supervisor = self._current_line, self.supervisor
        needs_event_loop = ("await" in source or "async" in source) and any(
            map(has_top_level_await, statements)
        )
        displayed = [] if source.rstrip().endswith(";") else statements[-1:]
        for node in split_imports(
            [statement for statement in statements if not isinstance(statement, ast.Pass)]
        ):
            self._current_line = node.lineno
            if not supervisor.start_statement(node.lineno, node.col_offset, node.end_lineno or 0):
                supervisor.needs_second_run |= not has_undefined_name(node, self.user_ns)
                continue
            if "except" in source:
                instrument_handlers(node)
            missing = find_missing_imports(node)
            if supervisor.continue_on_error:
                guard_nested_statements(node)
                for error_and_line in missing:
                    supervisor.finish_statement(*error_and_line)
            failure = self._execute_statement(
                node, filename, is_displayed=node in displayed, needs_event_loop=needs_event_loop
            )
            supervisor.finish_statement(failure, self._find_error_line(failure) if failure else 0)
            supervisor.needs_second_run |= bool(missing) or is_recoverable_failure(node, failure)
        self._current_line = outer_line
        return None

    def _parse_source(self, source: str, line_offset: int) -> list[ast.stmt]:
        """Parse as plain Python first, since transforming magics takes 10% of the run time."""
        with contextlib.suppress(SyntaxError, ValueError):
            body = ast.parse("\n" * line_offset + source).body
            # One line, such as `ls -l`, can be a magic without its %.
            if "\n" in source.strip() or not any(
                isinstance(statement, ast.Expr) for statement in body
            ):
                return body
        # Join continued magics here, since IPython's join would shift subsequent line numbers.
        source = CONTINUED_MAGIC.sub(
            lambda match: match[0].replace("\\\n", " ") + "\n" * match[0].count("\n"), source
        )
        try:
            code: str = self.transform_cell(source)  # type: ignore[no-untyped-call]
        except SyntaxError:  # `ast.parse` raises the same error with the correct line number.
            code = source
        return ast.parse("\n" * line_offset + code).body

    def _execute_statement(
        self, node: ast.stmt, filename: str, *, is_displayed: bool, needs_event_loop: bool
    ) -> BaseException | None:
        tree: ast.mod = ast.Module([node], [])
        mode = "exec"
        if is_displayed and isinstance(node, ast.Expr):  # Its value becomes `_`.
            tree, mode = ast.Expression(node.value), "eval"
        try:
            with self.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
                code = self.compile(tree, filename, mode)  # type: ignore[arg-type]
            sys.displayhook(
                self.loop_runner(self._await_code(code))
                if needs_event_loop
                else eval(code, self.user_ns)
            )
            return self._magic_error
        except UnboundLocalError as error:
            return (self._import_error or error).with_traceback(error.__traceback__)
        except BaseException as error:
            return error
        finally:
            self._magic_error = self._import_error = None

    async def _await_code(self, code: CodeType) -> object:
        value = eval(code, self.user_ns)
        return await value if code.co_flags & inspect.CO_COROUTINE else value

    def _find_error_line(self, error: BaseException) -> int:
        frames = traceback.walk_tb(error.__traceback__)
        return next(
            (line for frame, line in frames if frame.f_globals is self.user_ns), self._current_line
        )

    def _report_syntax_error(self, error: Exception | None, source: str, line_offset: int) -> None:
        if error and self.supervisor.start_statement(
            line_offset + 1, 0, line_offset + source.count("\n") + 1
        ):
            self.supervisor.finish_statement(
                error, getattr(error, "lineno", None) or line_offset + 1
            )
            self.supervisor.needs_second_run = True


def create_shell(ipython_directory: str) -> NotebookShell:
    """Create the shell and apply every patch. Called once, before any student code runs."""
    config = Config({"HistoryManager": {"enabled": False}})
    shell = NotebookShell.instance(
        config=config, ipython_dir=ipython_directory, displayhook_class=_SilentDisplayHook
    )
    NotebookShell.__name__ = "ZMQInteractiveShell"  # Code checks this name to detect Jupyter.
    shell.display_formatter.active_types = []  # type: ignore[union-attr]
    sys.displayhook = shell.displayhook
    install_magics(shell)
    shell.builtin_trap.activate()
    shell.renderer = DeferredRenderer()
    install_path_redirection()
    install_patches()
    install_table_fallback(shell.should_report_existing)
    install_missing_resource_hooks()
    install_plot_hook()
    vars(builtins)[GUARD_NAME] = shell.suppress_error
    return shell


def initialize_namespace(data_directory: Path, my_numbers: Callable[[object], object]) -> None:
    """Define `DATA`, `grader` and `my_numbers`, and seed the random number generators."""
    # As builtins, these names remain defined after `%reset` or deletion of the set-up cell.
    vars(builtins).update(
        DATA=data_directory,
        grader=MockOtterNotebook(),
        my_numbers=my_numbers,
    )
    random.seed(0)
    np.random.seed(0)
    # Make the entropy source of an unseeded `default_rng()` deterministic.
    patch_attribute(np.random.bit_generator, "randbits", random.Random(0).getrandbits)
