"""Starts workers on any of a course's runtimes: sandboxed, or unsandboxed for trusted code.

This module imports nothing slow, so that a zygote can start while the grader loads its tests.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from featurebook.errors import UserError
from featurebook.limits import Limits
from featurebook.sandbox.processes import ForkingLauncher, SpawningLauncher, Worker
from featurebook.sandbox.readable_paths import list_readable_paths
from featurebook.sandbox.runtime_locks import RUNTIME_NAMES
from featurebook.sandbox.runtimes import Runtime, RuntimeManager


class Runner:
    """Starts each runtime when a notebook first needs it.

    It is safe to share between threads, unless `one_runtime_at_a_time` is set to save memory.
    """

    def __init__(
        self,
        runtimes: RuntimeManager,
        *,
        trust: bool,
        private_paths: Iterable[Path] = (),
        one_runtime_at_a_time: bool = False,
    ) -> None:
        self.runtimes = runtimes
        self._trust, self._private_paths = trust, list(private_paths)
        self._one_runtime_at_a_time = one_runtime_at_a_time
        self._launchers: dict[str, ForkingLauncher | SpawningLauncher] = {}
        self._locks = {name: threading.Lock() for name in runtimes.names}

    def start_worker(
        self, runtime_name: str, files: Mapping[str, bytes], modules: list[str], limits: Limits
    ) -> contextlib.AbstractContextManager[Worker]:
        """Yield a worker that has imported `modules`, with `files` in its working directory."""
        return self.start_runtime(runtime_name).start_worker(files, modules, limits)

    def start_runtime(self, name: str) -> ForkingLauncher | SpawningLauncher:
        """Return the launcher of runtime `name`, installing and starting it on first use."""
        with self._locks[name]:
            if name not in self._launchers:
                if self._one_runtime_at_a_time:
                    self.stop_runtimes()
                self._launchers[name] = self._create_launcher(self.runtimes.install_runtime(name))
            return self._launchers[name]

    def load_slow_libraries(self) -> None:
        """Start importing `SLOW_MODULES` in each running runtime, before a notebook needs them."""
        for launcher in list(self._launchers.values()):
            launcher.load_slow_libraries()

    def stop_runtimes(self) -> None:
        """Stop every zygote. A later worker starts its runtime again."""
        while self._launchers:
            self._launchers.popitem()[1].close()

    def _create_launcher(self, runtime: Runtime) -> ForkingLauncher | SpawningLauncher:
        if sys.platform != "linux":
            return SpawningLauncher(runtime)
        if not self._trust:
            _reject_readable_private_paths(runtime, self._private_paths)
        use_chroot = not self._trust and not _has_landlock()
        return ForkingLauncher(runtime, trust=self._trust, use_chroot=use_chroot)


@contextlib.contextmanager
def open_runner(
    *,
    trust: bool = False,
    private: Iterable[Path] = (),
    eager: bool = False,
    libraries: Sequence[str] = (),
    runtime_names: Sequence[str] = RUNTIME_NAMES,
    one_runtime_at_a_time: bool = False,
) -> Iterator[Runner]:
    """Yield a runner whose runtimes have the course's `libraries`.

    Raises `UserError` unless `trust` is set or the sandbox can deny access to the `private` paths.
    `eager` installs the first runtime and imports its slow libraries immediately.
    """
    if not trust and (error := get_isolation_error()):
        raise UserError(f"This machine cannot isolate students' code: {error}.")
    runner = Runner(
        RuntimeManager(libraries, runtime_names),
        trust=trust,
        private_paths=private,
        one_runtime_at_a_time=one_runtime_at_a_time,
    )
    try:
        if eager or runner.runtimes.is_installed(runtime_names[0]):
            runner.start_runtime(runtime_names[0])
        if eager:
            runner.load_slow_libraries()
        yield runner
    finally:
        runner.stop_runtimes()


def get_isolation_error() -> str | None:
    """Return why this machine cannot sandbox code, or `None` if it can."""
    if sys.platform != "linux":
        return "that takes Linux"
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, RuntimeError, OSError):
        return "libseccomp is not installed"
    if os.geteuid() != 0 and not _has_landlock():
        return "its kernel has no Landlock, and you are not root"
    return None


def _reject_readable_private_paths(runtime: Runtime, private_paths: Iterable[Path]) -> None:
    readable_paths = {path.resolve() for path in list_readable_paths(runtime)}
    for path in private_paths:
        if shared := readable_paths.intersection((path.resolve(), *path.resolve().parents)):
            raise UserError(f"{path} is inside {min(shared)}, which students' code reads. Move it.")


def _has_landlock() -> bool:
    import ctypes

    import landlock

    ctypes.set_errno(0)
    try:
        return bool(landlock.landlock_abi_version())
    # landlock raises `ValueError` formatting its error for a kernel release such as 6.6.105+.
    except (landlock.LandlockError, ValueError):
        return False
