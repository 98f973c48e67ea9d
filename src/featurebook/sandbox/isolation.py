"""Confines a newly forked worker with resource limits, Landlock or a chroot, and seccomp."""

import contextlib
import ctypes
import os
import posix
import resource
import signal
from pathlib import Path
from typing import Any

import psutil
from landlock import FSAccess, Ruleset

from featurebook.limits import MB, Limits

PR_SET_PDEATHSIG, PR_SET_KEEPCAPS, PR_SET_CHILD_SUBREAPER = 1, 8, 36
PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE = 47, 2
CAPABILITY_VERSION, CAP_DAC_OVERRIDE = 0x20080522, 1

_libc = ctypes.CDLL(None, use_errno=True)


def apply_sandbox(
    scratch_directory: Path,
    limits: Limits,
    readable_paths: list[Path],
    chroot: Path | None,
    seccomp_filter: Any,
) -> Path:
    """Confine this process, and return `scratch_directory` relative to the new root."""
    is_root = os.geteuid() == 0
    _set_resource_limits(limits, is_root)
    with contextlib.suppress(OSError):  # The out-of-memory killer should choose this process.
        Path("/proc/self/oom_score_adj").write_text("1000")
    if chroot:
        _drop_privileges(scratch_directory, chroot)
        scratch_directory = "/" / scratch_directory.relative_to(chroot)
    else:
        ruleset = _create_landlock_ruleset(scratch_directory, readable_paths)
        if is_root:
            _drop_privileges(scratch_directory, chroot=None)
        ruleset.apply()
    _libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    _libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Reparents orphans, for the watchdog to count.
    seccomp_filter.load()
    return scratch_directory


def _set_resource_limits(limits: Limits, is_root: bool) -> None:
    # The kernel counts tasks by user. An ordinary user's other programs share the count, so
    # without root RLIMIT_NPROC only caps a fork bomb, and the watchdog enforces the exact limit.
    other_task_count = 0 if is_root else _count_system_tasks()
    for resource_id, value in {
        resource.RLIMIT_AS: psutil.Process().memory_info().vms + limits.memory_mb * MB,
        resource.RLIMIT_CPU: int(limits.submission_seconds + limits.cell_seconds) + 1,
        resource.RLIMIT_FSIZE: limits.scratch_mb * MB,
        resource.RLIMIT_NPROC: other_task_count + limits.processes,
        resource.RLIMIT_NOFILE: 256,
        resource.RLIMIT_CORE: 0,
    }.items():
        hard_limit = resource.getrlimit(resource_id)[1]
        limit = value if hard_limit == resource.RLIM_INFINITY else min(value, hard_limit)
        resource.setrlimit(resource_id, (limit, limit))


def _count_system_tasks() -> int:
    return int(Path("/proc/loadavg").read_text().split()[3].split("/")[1])


def _create_landlock_ruleset(scratch_directory: Path, readable_paths: list[Path]) -> Any:
    ctypes.set_errno(0)  # The landlock package treats any leftover errno as a failure.
    ruleset = Ruleset()
    for path in readable_paths:
        listing = FSAccess.READ_DIR if path.is_dir() else 0
        ruleset.allow(path, rules=FSAccess.READ_FILE | FSAccess.EXECUTE | listing)
    ruleset.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    ruleset.allow(scratch_directory)
    return ruleset


def _drop_privileges(scratch_directory: Path, chroot: Path | None) -> None:
    """Switch to a per-run user id, which isolates concurrent runs from each other."""
    user_id = 40_000 + os.getpid() % 20_000
    for path in (scratch_directory, *scratch_directory.rglob("*")):
        os.chown(path, user_id, user_id)
    if chroot:
        os.chroot(chroot)
        posix.chdir("/")  # `os.chdir` is patched to stay in the scratch directory.
    os.setgroups([])
    os.setgid(user_id)
    _libc.prctl(PR_SET_KEEPCAPS, int(not chroot), 0, 0, 0)
    os.setuid(user_id)
    if not chroot:
        # Retain CAP_DAC_OVERRIDE to read the root-only runtime directory. Landlock limits access.
        header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0)
        mask = 1 << CAP_DAC_OVERRIDE  # Effective, permitted and inheritable.
        if _libc.capset(header, (ctypes.c_uint32 * 6)(mask, mask, mask)):
            raise PermissionError("capset failed: root here lacks CAP_DAC_OVERRIDE")
        # Python subprocesses of the notebook also need the capability to read the runtime.
        _libc.prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0)
