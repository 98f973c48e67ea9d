"""Replaces the interactive, multiprocessing and Colab APIs that the sandbox cannot support."""

import builtins
import concurrent.futures
import contextlib
import getpass
import io
import mimetypes
import multiprocessing.pool
import os
import pdb
import pydoc
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import IPython.core.debugger
import matplotlib
import matplotlib.pyplot as plt
import threadpoolctl  # type: ignore[import-untyped]

from featurebook.sandbox.patching import do_nothing, patch_attribute
from featurebook.sandbox.path_redirection import redirect_path, redirect_paths_in_command

INSTALL_COMMAND = re.compile(r"\b(pip3?|conda|mamba)\b.*\binstall\b")
_original_popen_init = subprocess.Popen.__init__


class MockOtterNotebook:
    """Replaces otter's `grader`. The tests run later, in the grader's own process."""

    passed_all = True

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        pass

    def __getattr__(self, _name: str) -> Callable[..., "MockOtterNotebook"]:
        return MockOtterNotebook


def install_patches() -> None:
    """Apply every patch, once in the zygote."""
    matplotlib.use("agg")
    sys.stdout = sys.stderr = _NullTextStream()
    google = MagicMock()
    google.colab.files.upload = _mock_upload
    google.colab.drive.mount = _mock_drive_mount
    otter = MagicMock(
        Notebook=MockOtterNotebook, __version__="7.0.0", __spec__=ModuleSpec("otter", None)
    )
    for name in ("otter", "otter.check", "otter.check.notebook", "otter.test_files", "otter.utils"):
        sys.modules[name] = otter
    sys.modules["google.colab"] = google.colab
    sys.modules.setdefault("google", google)
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # Makes scikit-learn's `n_jobs=-1` serial.
    os.environ.setdefault("USER", "student")
    for owner, name, replacement in [
        # The sandbox has no display.
        (matplotlib, "use", do_nothing),
        (plt, "show", lambda *_args, **_kwargs: plt.close("all")),
        # The sandbox has no interactive standard input.
        (builtins, "input", _mock_input),
        (getpass, "getpass", _mock_input),
        (pydoc.Helper, "interact", do_nothing),
        (pdb, "set_trace", do_nothing),
        (IPython.core.debugger, "set_trace", do_nothing),
        (sys, "breakpointhook", do_nothing),
        # Process pools need shared memory. A single-thread pool gives the same results.
        (multiprocessing.context.BaseContext, "Lock", staticmethod(threading.Lock)),
        (multiprocessing, "Pool", _create_thread_pool),
        (multiprocessing.context.BaseContext, "Pool", staticmethod(_create_thread_pool)),
        (concurrent.futures, "ProcessPoolExecutor", _create_thread_executor),
        # Both read /proc or /etc. threadpoolctl is unnecessary, since the thread count is 1.
        (threadpoolctl.ThreadpoolController, "_load_libraries", do_nothing),
        (mimetypes, "knownfiles", []),
        # Package installation is unavailable, and the student's local directories do not exist.
        (subprocess.Popen, "__init__", _start_process),
        (os, "system", _run_shell_command),
        (os, "chdir", partial(_change_directory_within_scratch, os.chdir)),
    ]:
        patch_attribute(owner, name, replacement)


class _NullTextStream(io.TextIOWrapper):
    """A text stream that discards its output, and cannot be closed or detached."""

    write = staticmethod(len)
    close = do_nothing

    def __init__(self) -> None:
        super().__init__(_NullByteStream(), encoding="utf-8", errors="replace")

    def detach(self) -> Any:
        return self.buffer


class _NullByteStream(io.RawIOBase):
    name = "<stdout>"
    write: Any = staticmethod(len)
    close = do_nothing

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1


def _mock_upload(*_args: object, **_kwargs: object) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in sorted(vars(builtins)["DATA"].iterdir())}


def _mock_drive_mount(mountpoint: str, *_args: object, **_kwargs: object) -> None:
    with contextlib.suppress(OSError):  # `mountpoint` may be outside /content.
        for name in ("MyDrive", "My Drive"):
            Path(mountpoint, name, "Colab Notebooks").mkdir(parents=True, exist_ok=True)


def _mock_input(*_args: object, **_kwargs: object) -> str:
    return "1"  # Both int() and float() accept it.


def _start_process(process: Any, args: Any, *other_args: Any, **kwargs: Any) -> None:
    if INSTALL_COMMAND.search(str(args)):
        args, kwargs["shell"] = "exit", True
    if kwargs.get("cwd"):
        kwargs["cwd"] = redirect_path(kwargs["cwd"])
    _original_popen_init(process, redirect_paths_in_command(args), *other_args, **kwargs)


def _run_shell_command(command: str) -> int:
    return subprocess.call(command, shell=True) << 8  # `os.system` returns a wait status.


def _change_directory_within_scratch(change_directory: Callable[[str], None], path: str) -> None:
    with contextlib.suppress(FileNotFoundError, PermissionError):
        if Path(redirect_path(path)).resolve().is_relative_to(Path.home().resolve()):
            change_directory(path)


def _create_thread_pool(
    processes: object = None, initializer: Any = None, initargs: Any = (), **_: object
) -> multiprocessing.pool.ThreadPool:
    return multiprocessing.pool.ThreadPool(1, initializer, initargs)


def _create_thread_executor(
    *_args: object, initializer: Any = None, initargs: Any = (), **_: object
) -> concurrent.futures.Executor:
    return concurrent.futures.ThreadPoolExecutor(1, initializer=initializer, initargs=initargs)
