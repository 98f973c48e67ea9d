"""Redirects a notebook's `/tmp` and `/content` paths into its scratch directory.

Landlock cannot mount anything, so paths are rewritten in Python's file functions and in commands.
Isolation does not depend on redirection: access to a path that is not rewritten is denied.
"""

import functools
import glob
import os
import re
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from featurebook.sandbox.patching import patch_every_reference
from featurebook.sandbox.scratch_directories import TEMPORARY_DIRECTORY

ONE_PATH_FUNCTIONS = (
    *(open, sqlite3.connect, os.open, os.stat, os.lstat, os.access, os.listdir, os.scandir),
    *(os.mkdir, os.rmdir, os.remove, os.unlink, os.chdir, os.chmod, os.utime),
)
TWO_PATH_FUNCTIONS = (os.rename, os.replace)
PATH_KEYWORDS = ("file", "path", "src", "dst")
PATH_IN_COMMAND = re.compile(r"""(?<![^\s'"=<>])/(?:tmp|content)\b[^\s'";|&<>]*""")

# The first matching prefix applies. Empty until a worker has a scratch directory.
_target_by_prefix: dict[str, str] = {}


def install_path_redirection() -> None:
    """Wrap the file functions. The wrappers are inactive until `set_redirection_root` is called."""
    wrappers: dict[object, object] = {
        function: _wrap_file_function(function, 1) for function in ONE_PATH_FUNCTIONS
    }
    wrappers |= {function: _wrap_file_function(function, 2) for function in TWO_PATH_FUNCTIONS}
    patch_every_reference(wrappers)
    # Python 3.13's `Path.glob` keeps its own references, as class attributes.
    globber = getattr(glob, "_StringGlobber", None)
    for name in ("lstat", "scandir"):
        if globber and getattr(globber, name, None) in wrappers:
            setattr(globber, name, staticmethod(getattr(os, name)))


def set_redirection_root(scratch_directory: Path) -> None:
    """Map `/content`, Colab's working directory, to `scratch_directory`, and `/tmp` inside it."""
    # The scratch directory is itself under /tmp, and a runtime's paths may be too.
    for path in (str(scratch_directory), sys.prefix, sys.base_prefix, *sys.path):
        if path.startswith(("/tmp/", "/content/")):
            _target_by_prefix[path] = path
    _target_by_prefix["/tmp"] = str(scratch_directory / TEMPORARY_DIRECTORY)
    _target_by_prefix["/content"] = str(scratch_directory)


def redirect_path(path: Any) -> Any:
    """Return the redirected `path`. Other values, such as file descriptors, are unchanged."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if isinstance(text, str) and text.startswith(("/tmp", "/content")):
        for prefix, target in _target_by_prefix.items():
            if text == prefix or text.startswith(f"{prefix}/"):
                return path if target == prefix else target + text[len(prefix) :]
    return path


def redirect_paths_in_command(command: Any) -> Any:
    """Redirect the paths in a shell command or in a list of arguments."""
    if isinstance(command, str):
        return PATH_IN_COMMAND.sub(lambda match: redirect_path(match[0]), command)
    if isinstance(command, list | tuple):
        return [redirect_paths_in_command(redirect_path(argument)) for argument in command]
    return command


def _wrap_file_function(function: Callable[..., Any], path_count: int) -> Callable[..., Any]:
    @functools.wraps(function)
    def call_with_redirected_paths(*args: Any, **kwargs: Any) -> Any:
        for keyword in kwargs.keys() & PATH_KEYWORDS:
            kwargs[keyword] = redirect_path(kwargs[keyword])
        return function(*map(redirect_path, args[:path_count]), *args[path_count:], **kwargs)

    return call_with_redirected_paths
