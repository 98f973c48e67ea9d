"""Encodes queries for a worker, and validates its replies, which student code can forge."""

import io
import json
import pickle
from typing import Any, NamedTuple

from featurebook.checks.model import Outcome
from featurebook.checks.serialization import MAX_MESSAGE_LENGTH, is_serialized_value
from featurebook.sandbox.portable_pickle import PortablePickler

MAX_CANDIDATES = 5  # The maximum that `DefinitionHistory.list_candidates` returns.
MAX_JSON_ITEMS = 500_000  # A parsed list can use 30 times the memory of its JSON text.
# Keyed by `id(arguments)`. Each entry references `arguments`, so that the id is not reused.
_pickled_arguments_cache: dict[int, tuple[object, bytes]] = {}


class ProtocolError(Exception):
    """A worker sent a malformed reply."""


class Query(NamedTuple):
    """A request to read a variable or call a function, in one of the answer's candidates."""

    name: str  # Such as `rss` or `model.predict`.
    candidate_index: int
    pickled_arguments: bytes  # The arguments and the view.
    has_view: bool


def create_query(
    name: str, candidate_index: int = 0, arguments: object = None, view: object = None
) -> Query:
    """Return a query. With no `arguments`, it reads a variable."""
    if view:
        return Query(name, candidate_index, _pickle_value((arguments, view)), has_view=True)
    # A test's arguments are the same for every student, and tables are slow to pickle.
    if id(arguments) not in _pickled_arguments_cache:
        _pickled_arguments_cache[id(arguments)] = arguments, _pickle_value((arguments, None))
    return Query(name, candidate_index, _pickled_arguments_cache[id(arguments)][1], has_view=False)


def parse_reply(message: bytes) -> dict[str, Any]:
    """Return a reply as a dict. Raises `ProtocolError` if it is malformed or too large."""
    if sum(map(message.count, (b",", b"[", b"{"))) > MAX_JSON_ITEMS:
        raise ProtocolError
    try:
        reply = json.loads(message, parse_int=lambda digits: int(digits[:MAX_MESSAGE_LENGTH]))
    except (ValueError, RecursionError):
        raise ProtocolError from None
    if not isinstance(reply, dict):
        raise ProtocolError
    return reply


def read_outcome(reply: dict[str, Any]) -> Outcome:
    """Return the outcome in a reply to a query. Raises `ProtocolError` if there is none."""
    referenced_names = read_strings(reply.get("referenced_names"))
    text = read_string(reply.get("text"))
    match reply:
        case {"kind": "stub" | "missing" as kind}:
            return Outcome(kind)
        case {"kind": "value", "value": value} if is_serialized_value(value):
            return Outcome(
                "value",
                value,
                text=text,
                changed_arguments=bool(reply.get("changed_arguments")),
                referenced_names=referenced_names,
            )
        case {"kind": "error"} if error_types := read_strings(reply.get("error_types")):
            return Outcome(
                "error",
                error_types=error_types,
                text=text,
                line=read_string(reply.get("line")),
                referenced_names=referenced_names,
                undefined_name=read_string(reply.get("undefined_name")),
            )
    raise ProtocolError


def read_references(reply: dict[str, Any]) -> dict[str, list[tuple[str, ...]]]:
    """Return, for each function, the global names that each of its candidates refers to."""
    return {
        name: list(map(read_strings, candidates[:MAX_CANDIDATES]))
        for name, candidates in reply.items()
        if candidates and isinstance(candidates, list)
    }


def read_integer(value: object, minimum: int = 1) -> int:
    """Return `value` if it is an integer in [`minimum`, 1e7), and otherwise `minimum`."""
    return value if isinstance(value, int) and minimum <= value < 1e7 else minimum


def read_string(value: object) -> str:
    """Return `value`, truncated, or an empty string if `value` is not a string."""
    return value[: 2 * MAX_MESSAGE_LENGTH] if isinstance(value, str) else ""


def read_strings(value: object) -> tuple[str, ...]:
    """Return a list of strings as a tuple, or an empty tuple if `value` is not a list."""
    return tuple(map(read_string, value)) if isinstance(value, list) else ()


def _pickle_value(value: object) -> bytes:
    buffer = io.BytesIO()
    PortablePickler(buffer, pickle.DEFAULT_PROTOCOL).dump(value)
    return buffer.getvalue()
