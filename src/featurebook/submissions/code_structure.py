"""Hashes a notebook's syntax trees, ignoring comments, prints and identifiers."""

import ast
import builtins
import contextlib
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from featurebook.digest import compute_digest
from featurebook.submissions.definitions import parse_cell

# A one-line formula has about 20 nodes. Independent solutions below this size often coincide.
MIN_NODE_COUNT = 100
IDENTIFIER_FIELDS = {"id", "arg", "name", "asname"}
END_OF_NODE = ")"


class _HashedStatement(NamedTuple):
    name: str  # The name of the function or class that the statement defines, if any.
    node_count: int
    digest: str


def hash_code_structure(cells: Iterable[str], function_names: Collection[str]) -> str:
    """Return a digest of `cells`, or "" if `function_names` total under `MIN_NODE_COUNT` nodes."""
    statements = [statement for cell in cells for statement in _hash_statements(cell)]
    node_counts = {
        statement.name: statement.node_count
        for statement in statements
        if statement.name in function_names
    }
    if sum(node_counts.values()) < MIN_NODE_COUNT:
        return ""
    return compute_digest(*(statement.digest for statement in statements))


@lru_cache(256)  # Most cells come from the handout, and so repeat across submissions.
def _hash_statements(cell: str) -> list[_HashedStatement]:
    # repr raises ValueError for an integer with too many digits.
    with contextlib.suppress(RecursionError, ValueError):
        if tree := parse_cell(cell):
            return [
                _HashedStatement(
                    name=str(getattr(node, "name", "")),
                    node_count=tokens.count(END_OF_NODE),
                    digest=compute_digest(*tokens),
                )
                for node in tree.body
                if (tokens := list(_tokenize_tree(node, {})))
            ]
    return [_HashedStatement("", 0, compute_digest(*re.sub("#.*", "", cell).split()))]


def _tokenize_tree(node: object, identifier_indexes: dict[str, int]) -> Iterator[str]:
    """Yield the tree as tokens, with each identifier replaced by its order of first use."""
    match node:
        case (
            ast.Expr(ast.Constant() | ast.Name() | ast.Call(ast.Name("print" | "display")))
            | ast.Assign([ast.Name("STUDENT")])
            | ast.Pass()
            | ast.expr_context()
        ):
            return
        case list():
            for item in node:
                yield from _tokenize_tree(item, identifier_indexes)
        case ast.AST():
            yield type(node).__name__
            for field, value in ast.iter_fields(node):
                is_identifier = field in IDENTIFIER_FIELDS and isinstance(value, str)
                if is_identifier and not hasattr(builtins, value):
                    value = identifier_indexes.setdefault(value, len(identifier_indexes))
                yield from _tokenize_tree(value, identifier_indexes)
            yield END_OF_NODE
        case _:
            yield repr(node)
