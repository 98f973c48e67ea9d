"""Splits a cell into the smallest statements that can fail independently."""

import ast
import builtins
import codeop
import contextlib
import importlib.util
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

IMPORT_NODES = (ast.Import, ast.ImportFrom)
BLOCK_NODES = (ast.If, ast.For, ast.With, ast.FunctionDef)
RECOVERABLE_ERRORS = (ImportError, OSError)
GUARD_NAME = "__suppress_error__"  # A builtin context manager that suppresses these errors.
CONDITIONAL_NODES = (ast.BoolOp, ast.IfExp, ast.Lambda, ast.comprehension, ast.NamedExpr)
STATEMENT_START = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")


def split_imports(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements, with `import a, b` as `import a` and `import b`."""
    for node in nodes:
        if isinstance(node, IMPORT_NODES):
            for alias in node.names:
                single = type(node)(**{**dict(ast.iter_fields(node)), "names": [alias]})
                yield ast.copy_location(single, alias)
        else:
            yield node


def split_unparsable_cell(
    source: str, transform_magics: Callable[[str], str]
) -> Iterator[tuple[int, str]]:
    """Yield the line offset and source of each statement in a cell that has a syntax error."""
    lines = textwrap.dedent(source).split("\n")
    start = 0
    while start < len(lines):
        end = _find_statement_end(lines, start, transform_magics)
        yield start, "\n".join(lines[start:end])
        start = end


def _find_statement_end(
    lines: list[str], start: int, transform_magics: Callable[[str], str]
) -> int:
    """Return the statement's exclusive end index. Invalid code ends after its indented lines."""

    def is_complete(end: int) -> bool:
        code = transform_magics("\n".join(["pass", *lines[start:end], ""]))
        return codeop.compile_command(code, symbol="exec") is not None

    ends = [index for index in range(start + 1, len(lines)) if STATEMENT_START.match(lines[index])]
    ends.append(len(lines))
    with contextlib.suppress(SyntaxError, ValueError):
        return next(filter(is_complete, ends), ends[0])
    with contextlib.suppress(SyntaxError, ValueError):
        if is_complete(start + 1):  # The error is an indent in the next line.
            return start + 1
    return ends[0]


def has_top_level_await(node: ast.AST) -> bool:
    """Return whether `node` awaits outside a function, which makes Jupyter use an event loop."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    if isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) or getattr(
        node, "is_async", False
    ):
        return True
    return any(map(has_top_level_await, ast.iter_child_nodes(node)))


def has_undefined_name(statement: ast.stmt, namespace: dict[str, Any]) -> bool:
    """Return whether `statement` is certain to raise `NameError`."""
    if not isinstance(statement, ast.Assign | ast.Expr):
        return False
    nodes = list(ast.walk(statement.value))
    if any(isinstance(node, CONDITIONAL_NODES) for node in nodes):
        return False
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return bool(names.difference(namespace, vars(builtins)))


def guard_nested_statements(statement: ast.stmt) -> None:
    """Rewrite a block so that an import, or a call such as `savefig`, can fail independently.

    In a function only imports are guarded, since the function could be an answer.
    """
    if not isinstance(statement, BLOCK_NODES):
        return
    guarded_nodes = (
        IMPORT_NODES if isinstance(statement, ast.FunctionDef) else (*IMPORT_NODES, ast.Expr)
    )
    for body in (statement.body, getattr(statement, "orelse", [])):
        children, body[:] = list(split_imports(body)), []
        for child in children:
            if isinstance(child, guarded_nodes):
                name = ast.copy_location(ast.Name(GUARD_NAME, ast.Load()), child)
                flag = ast.copy_location(ast.Constant(guarded_nodes is IMPORT_NODES), child)
                guard = ast.copy_location(ast.Call(name, [flag], []), child)
                child = ast.copy_location(ast.With([ast.withitem(guard)], [child]), child)
            elif not isinstance(statement, ast.FunctionDef):
                guard_nested_statements(child)
            body.append(child)


def find_missing_imports(statement: ast.stmt) -> list[tuple[ModuleNotFoundError, int]]:
    """Return the error and line of each import that would fail when a function is called."""
    body = statement.body if isinstance(statement, ast.FunctionDef) else []
    packages = {
        (getattr(child, "module", None) or alias.name).partition(".")[0]: child.lineno
        for child in body
        if isinstance(child, IMPORT_NODES)
        for alias in child.names
    }
    return [
        (ModuleNotFoundError(f"No module named {name!r}"), line)
        for name, line in packages.items()
        if name not in sys.modules and not importlib.util.find_spec(name)
    ]


def is_recoverable_failure(statement: ast.stmt, error: BaseException | None) -> bool:
    """Return whether `guard_nested_statements` might let `statement` finish."""
    return isinstance(statement, BLOCK_NODES) and isinstance(error, RECOVERABLE_ERRORS)
