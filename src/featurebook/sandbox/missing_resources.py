"""Records failed library and file lookups in student code, even if no exception propagates.

Code that guards an import or a read may take a different branch in the sandbox than locally.
"""

import ast
import builtins
import functools
import glob
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

from featurebook.sandbox.patching import patch_attribute

HOOK_NAME = "__record_handled_error__"
IMPORT_SYSTEM = ("importlib", "_frozen_importlib")
LOOKUP_FUNCTIONS = [
    *((os.path, name) for name in ("exists", "isfile", "isdir")),
    *((Path, name) for name in ("exists", "is_file", "is_dir", "glob", "rglob")),
    (glob, "glob"),
    (os, "listdir"),
]

_descriptions: list[str] = []


def install_missing_resource_hooks() -> None:
    """Install the import and file lookup hooks. Call after other `LOOKUP_FUNCTIONS` patches."""
    sys.meta_path.append(_MissingModuleRecorder())
    vars(builtins)[HOOK_NAME] = _record_handled_error
    for owner, name in LOOKUP_FUNCTIONS:
        patch_attribute(owner, name, _wrap_lookup(getattr(owner, name)))


def instrument_handlers(statement: ast.stmt) -> None:
    """Make each `except` clause in `statement` record the error that it handles."""
    for handler in [node for node in ast.walk(statement) if isinstance(node, ast.ExceptHandler)]:
        call = ast.Expr(ast.Call(ast.Name(HOOK_NAME, ast.Load()), [], []))
        handler.body.insert(0, ast.fix_missing_locations(ast.copy_location(call, handler.body[0])))


def pop_missing_resource() -> str:
    """Return the first description that was recorded since the last call, or an empty string."""
    description = _descriptions[0] if _descriptions else ""
    _descriptions.clear()
    return description


def _record_description(description: str) -> None:
    if not _descriptions:
        _descriptions.append(description)


def _is_student_frame(frame: FrameType | None) -> bool:
    """Return whether the frame is in a cell or a submitted module, and not in a library."""
    while frame and frame.f_globals.get("__name__", "").startswith(IMPORT_SYSTEM):
        frame = frame.f_back
    if not frame:
        return False
    is_cell = frame.f_globals.get("__name__") == "__main__"
    return is_cell or frame.f_code.co_filename.startswith(os.environ["HOME"])


class _MissingModuleRecorder:
    """The last finder in `sys.meta_path`, called only when all other finders have failed."""

    def find_spec(self, name: str, path: object = None, _target: object = None) -> None:
        if path is None and _is_student_frame(sys._getframe(1)):
            _record_description(f"No module named {name!r}")


def _record_handled_error() -> None:
    error = sys.exc_info()[1]
    if isinstance(error, OSError) and not isinstance(error, FileExistsError):
        _record_description(f"{type(error).__name__}: {error}")


def _wrap_lookup(look_up: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(look_up)
    def record_failed_lookup(*args: Any, **kwargs: Any) -> Any:
        result = look_up(*args, **kwargs)
        if result is True or not _is_student_frame(sys._getframe(1)):
            return result
        is_iterator = not isinstance(result, bool | list)
        if not (matches := list(result) if is_iterator else result):
            _record_description(f"Found nothing at {'/'.join(map(str, args))}")
        return iter(matches) if is_iterator else result

    return record_failed_lookup
