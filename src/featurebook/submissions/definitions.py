"""Finds the global names that a cell binds outside any function or class."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

MAX_PARSED_LENGTH = 20_000  # Parsing takes up to 600 times a cell's size in memory.
MAX_LINE_LENGTH = 500  # The number of characters scanned per line of an unparsable cell.
MAX_DEFINITIONS = 10_000
MAGIC = re.compile(r"^([ \t]*)(?:%time +|([%!].*))", re.MULTILINE)
LONG_STRING = re.compile(r"""(\"{3}|'{3})[\s\S]*?\1""")
BLOCK = re.compile(r"(?:async +)?(def|class) +(\w+)")
ASSIGNMENT = re.compile(r"[(\[]?(\w[\w, *]*)(?:[)\]] *)?(?::[^=]*)?=(?!=)(.*[^,]|)$")
IMPORT = re.compile(r"(?:from +\S+ +)?import +(.*)")
NAME = re.compile(r"[^\W\d]\w*")
_parser_lock = threading.Lock()  # Neither the warning filters nor ast.parse are thread-safe.


@dataclass(frozen=True)
class Definition:
    """One binding of a global name."""

    name: str
    line: int  # 1-based, within the cell.
    parameters: tuple[str, ...] | None = None  # None unless the value is a `def` or a `lambda`.
    is_stub: bool = False  # The value is the handout's placeholder, such as `...`.
    reads: frozenset[str] = frozenset()  # The names that an assignment's value uses.
    is_literal: bool = False  # The assigned expression reads no name.


def find_definitions(cell: str) -> tuple[Definition, ...]:
    """Return the cell's definitions in order. Invalid Python is searched line by line."""
    parsed = _parse_definitions(cell) if len(cell) <= MAX_PARSED_LENGTH else None
    return (
        tuple(islice(_scan_cell_definitions(cell), MAX_DEFINITIONS)) if parsed is None else parsed
    )


def parse_cell(cell: str) -> ast.Module | None:
    """Parse `cell` with `pass` for each magic. Return `None` if it is too long or invalid."""
    if len(cell) > MAX_PARSED_LENGTH:
        return None
    for source in dict.fromkeys([cell, MAGIC.sub(_replace_magic, cell)]):
        try:
            with _parser_lock, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def _replace_magic(match: re.Match[str]) -> str:
    indent, magic = match.groups()
    return f"{indent}pass" if magic else indent


@lru_cache(maxsize=128)  # Most cells are identical across submissions.
def _parse_definitions(cell: str) -> tuple[Definition, ...] | None:
    return tuple(_walk_bindings(tree)) if (tree := parse_cell(cell)) else None


def _walk_bindings(root: ast.AST) -> Iterator[Definition]:
    pending = [root]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                is_stub = all(map(_is_no_op, node.body))
                yield Definition(node.name, node.lineno, _get_parameter_names(node.args), is_stub)
            case ast.ClassDef():
                yield Definition(node.name, node.lineno)
            case ast.alias():
                yield Definition(node.asname or node.name.partition(".")[0], node.lineno)
            case ast.Name(ctx=ast.Store()):
                yield Definition(node.id, node.lineno)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                if node.value:
                    pending.append(node.value)
                    reads = frozenset(
                        child.id for child in ast.walk(node.value) if isinstance(child, ast.Name)
                    )
                    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                        yield from _walk_assignment(target, node.value, reads)
            case ast.Lambda() | ast.comprehension():
                pass  # Their names are local.
            case _:
                pending += reversed(list(ast.iter_child_nodes(node)))


def _walk_assignment(
    target: ast.expr, value: ast.expr, reads: frozenset[str]
) -> Iterator[Definition]:
    match target, value:
        case ast.Tuple(elts=targets), ast.Tuple(elts=values) if len(targets) == len(values):
            for pair in zip(targets, values, strict=True):
                yield from _walk_assignment(*pair, reads)
        case ast.Name(id=name), ast.Lambda(args=arguments, body=body):
            yield Definition(name, target.lineno, _get_parameter_names(arguments), _is_blank(body))
        case _:
            for binding in _walk_bindings(target):
                yield Definition(
                    binding.name, binding.line, None, _is_blank(value), reads, not reads
                )


def _get_parameter_names(arguments: ast.arguments) -> tuple[str, ...]:
    return tuple(
        argument.arg
        for argument in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
    )


def _is_blank(value: ast.expr) -> bool:
    match value:
        case ast.Constant(value=str(text)):
            return text.strip() in ("", "...")
    return isinstance(value, ast.Constant) and value.value is ...


def _is_no_op(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Return(value=ast.Constant(value=value)):
            return value is ...
    return False


def _scan_cell_definitions(cell: str) -> Iterator[Definition]:
    code = LONG_STRING.sub(lambda match: "str" + "\n" * match[0].count("\n"), cell)
    block_indent = None  # The indent of the `def` or `class` that encloses the current line.
    for line_number, raw_line in enumerate(code.split("\n"), 1):
        line = raw_line[:MAX_LINE_LENGTH].partition("#")[0].rstrip()
        text = line.lstrip()
        indent = len(line) - len(text)
        if not text or (block_indent is not None and indent > block_indent):
            continue
        block_indent = indent if BLOCK.match(text) else None
        yield from _scan_line_definitions(text.removeprefix("%time "), line_number)


def _scan_line_definitions(text: str, line_number: int) -> Iterator[Definition]:
    if match := BLOCK.match(text):
        yield Definition(
            match[2], line_number, _parse_parameter_names(text[match.end() :], match[1] == "def")
        )
    elif match := IMPORT.match(text):
        for part in match[1].split(","):
            for name in NAME.findall(part.rpartition(" as ")[2])[:1]:
                yield Definition(name, line_number)
    elif "=" in text and (match := ASSIGNMENT.match(text)):
        value = match[2].strip()
        parameters = _parse_parameter_names(
            value.removeprefix("lambda"), bool(re.match(r"lambda\b", value))
        )
        reads = frozenset(NAME.findall(value))
        for name in dict.fromkeys(part.strip(" *") for part in match[1].split(",")):
            if name.isidentifier():
                yield Definition(name, line_number, parameters, value in ("...", '""', "''"), reads)


def _parse_parameter_names(text: str, is_function: bool) -> tuple[str, ...] | None:
    head = text.partition(")" if text.startswith("(") else ":")[0]
    return tuple(re.findall(r"(?:^|[(,]) *(\w+)", head)) if is_function else None
