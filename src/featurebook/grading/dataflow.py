"""Finds the global names whose values depend on failed statements, by static analysis."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from featurebook.grading.failures import FailedStatement
from featurebook.submissions.definitions import find_definitions, parse_cell

IDENTIFIER = re.compile(r"[^\W\d]\w*")
MISSING_MODULE = re.compile(r"No module named '(\w+)")
OUTPUT_METHOD = re.compile(r"to_|save|write|show|plot")  # Non-mutating method prefixes.
DEFINITION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class _Statement:
    lines: range
    read_names: set[str]  # For a function, the globals that its body reads.
    bound_names: set[str]
    mutated_names: set[str]
    node: ast.stmt | None = None  # None for a whole cell that cannot be parsed.


def trace_affected_names(
    cells: Sequence[str],
    causes_by_failure: Mapping[FailedStatement, str],
    initial_causes: Mapping[str, str],
) -> dict[str, str]:
    """Map each name that depends on `causes_by_failure` or `initial_causes` to its cause."""
    causes = dict(initial_causes)
    reads_by_function: dict[str, set[str]] = {}
    imported_names: set[str] = set()

    def find_cause(names: Iterable[str]) -> str:
        reachable = _find_reachable_names(names, reads_by_function)
        return next((cause for name, cause in causes.items() if name in reachable), "")

    for cell_number, source in enumerate(cells, 1):
        failures = [failure for failure in causes_by_failure if failure.cell_number == cell_number]
        for statement in _analyze_cell(source):
            own_failures = [
                failure
                for failure in failures
                if _has_overlap(failure.skipped_lines, statement.lines)
            ]
            cause = causes_by_failure[own_failures[0]] if own_failures else ""
            cause = cause or find_cause(statement.read_names)
            is_import = isinstance(statement.node, ast.Import | ast.ImportFrom)
            is_function = isinstance(statement.node, DEFINITION_NODES) or isinstance(
                getattr(statement.node, "value", None), ast.Lambda
            )
            for name in statement.bound_names:
                reads_by_function[name] = statement.read_names if is_function else set()
                if is_import or is_function or isinstance(statement.node, ast.Assign):
                    causes.pop(name, None)  # Any other binding may be conditional.
            if is_import:
                imported_names |= statement.bound_names
            if cause:
                changed_names = statement.bound_names | (statement.mutated_names - imported_names)
                changed_names -= _find_successful_imports(statement, own_failures)
                causes |= dict.fromkeys(sorted(changed_names), cause)
    # A function reads its globals when it is called, which may be after they changed.
    return causes | {name: cause for name in reads_by_function if (cause := find_cause([name]))}


def _find_successful_imports(
    statement: _Statement, failures: Sequence[FailedStatement]
) -> set[str]:
    """Return the names that `statement` imports although another of its imports is missing."""
    missing = {name for failure in failures for name in MISSING_MODULE.findall(failure.message)}
    nodes = ast.walk(statement.node) if statement.node else ()
    imports = sorted(
        (
            (alias.lineno, alias.col_offset),
            (getattr(node, "module", None) or alias.name).partition(".")[0],
            alias.asname or alias.name.partition(".")[0],
        )
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    )
    if missing.isdisjoint(module for _, module, _ in imports):
        return set()
    if not isinstance(statement.node, ast.Import):  # Inside a block, a failure skips the rest.
        imports = list(takewhile(lambda item: item[1] not in missing, imports))
    return {name for _, module, name in imports if module not in missing}


def _has_overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


def _find_reachable_names(
    names: Iterable[str], reads_by_function: Mapping[str, set[str]]
) -> set[str]:
    reachable: set[str] = set()
    pending = set(names)
    while pending:
        reachable.add(name := pending.pop())
        pending |= reads_by_function.get(name, set()) - reachable
    return reachable


def _analyze_cell(source: str) -> Iterator[_Statement]:
    cell_definitions = find_definitions(source)
    if not (module := parse_cell(source)):
        lines = range(1, source.count("\n") + 2)
        bound_names = {definition.name for definition in cell_definitions}
        yield _Statement(lines, set(IDENTIFIER.findall(source)), bound_names, set())
        return
    for node in module.body:
        first_line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        lines = range(first_line, (node.end_lineno or first_line) + 1)
        bound_names = {item.name for item in cell_definitions if item.line in lines}
        mutated_names = set() if isinstance(node, DEFINITION_NODES) else _find_mutated_names(node)
        yield _Statement(lines, _find_read_names(node), bound_names, mutated_names, node)


def _find_read_names(statement: ast.stmt) -> set[str]:
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local_names = {node.arg for node in nodes if isinstance(node, ast.arg)}
    if not isinstance(statement, DEFINITION_NODES):
        local_names = set()
    else:
        local_names |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    # The keyword of `lambda x=x: ...` or `def f(x=x)` reads the global of the same name.
    defaults = (node for node in nodes if isinstance(node, ast.arguments))
    default_names = {
        node.id for item in defaults for node in ast.walk(item) if isinstance(node, ast.Name)
    }
    loaded_names = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    return (loaded_names - local_names) | default_names


def _find_mutated_names(statement: ast.stmt) -> set[str]:
    """Return the `x` of each `x[0] = ...`, `x.a = ...` and `x.method(...)` statement."""
    targets: list[ast.expr] = []
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                targets.append(node)
            case ast.Expr(ast.Call(ast.Attribute(owner, method))):
                if not OUTPUT_METHOD.match(method):
                    targets.append(owner)
    names = set()
    for target in targets:
        while isinstance(target, ast.Subscript | ast.Attribute):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names
