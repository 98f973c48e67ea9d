"""Resolves a data file by base name when a notebook's path or URL is unavailable in the sandbox."""

import builtins
import functools
import io
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import IPython.core.interactiveshell
import numpy as np
import pandas as pd

from featurebook.sandbox.patching import patch_attribute

READ_FUNCTIONS = [
    (builtins, "open"),
    (io, "open"),
    (IPython.core.interactiveshell, "io_open"),
    (Path, "open"),
    (pd, "read_csv"),  # Patched for URLs. It reads local files through `open`.
    (np, "loadtxt"),
    (np, "genfromtxt"),
]
EXISTENCE_FUNCTIONS = [
    (os.path, "exists"),
    (os.path, "isfile"),
    (Path, "exists"),
    (Path, "is_file"),
]
PATH_KEYWORDS = ("file", "filepath_or_buffer", "fname")
# Matches a duplicate-file suffix, such as ` (1)` or `-copy`, or a URL's query string.
NAME_SUFFIX = re.compile(r"( ?\(\d+\)|-copy\d*| copy)(?=\.\w+$)|\?.*")

_file_by_name: dict[str, Path] = {}


def install_table_fallback(should_report_existing: Callable[[], bool]) -> None:
    """Patch `READ_FUNCTIONS` and `EXISTENCE_FUNCTIONS` to use the fallback files.

    `should_report_existing` gives the result of an existence check on a missing table path.
    """
    for owner, name in READ_FUNCTIONS:
        patch_attribute(owner, name, _wrap_reader(getattr(owner, name)))
    for owner, name in EXISTENCE_FUNCTIONS:
        wrapper = _wrap_existence_check(getattr(owner, name), should_report_existing)
        patch_attribute(owner, name, wrapper)


def register_fallback_files(paths: Iterable[Path]) -> None:
    """Register `paths` by normalized base name. On a name collision, the later path is used."""
    _file_by_name.update({_normalize_name(path): path for path in paths})


def _normalize_name(path: object) -> str:
    return NAME_SUFFIX.sub("", re.split(r"[/\\]", str(path))[-1].lower())


def _find_fallback_file(path: object) -> Path | None:
    return _file_by_name.get(_normalize_name(path)) if isinstance(path, str | os.PathLike) else None


def _wrap_existence_check(
    check_existence: Callable[..., bool], should_report_existing: Callable[[], bool]
) -> Callable[..., bool]:
    @functools.wraps(check_existence)
    def check_existence_with_fallback(path: Any, **kwargs: Any) -> bool:
        if check_existence(path, **kwargs):
            return True
        return bool(_find_fallback_file(path)) and should_report_existing()

    return check_existence_with_fallback


def _wrap_reader(read_file: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(read_file)
    def read_file_with_fallback(*args: Any, **kwargs: Any) -> Any:
        args = (*(kwargs.pop(keyword) for keyword in PATH_KEYWORDS if keyword in kwargs), *args)
        try:
            return read_file(*args, **kwargs)
        except OSError:
            path, *other_args = args or [None]
            mode: object = "r"
            if read_file.__name__ == "open":
                mode = kwargs.get("mode", other_args[0] if other_args else "r")
            is_read_only = set(str(mode)) <= set("rbt")
            if not is_read_only or not (fallback_file := _find_fallback_file(path)):
                raise
            return read_file(fallback_file, *other_args, **kwargs)

    return read_file_with_fallback
