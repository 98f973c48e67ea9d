"""Enforces a worker's limits from outside its process, where student code cannot disable them."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from featurebook.limits import MB, Limits
from featurebook.sandbox.processes import GraderError, Worker

POLL_SECONDS = 0.1
# A step whose wall-clock time is this many times its timeout was starved of CPU.
STARVATION_FACTOR = 30
# A notebook's disk limit, as a multiple of the per-step limit.
NOTEBOOK_WRITE_FACTOR = 5
SLEEPING_STATUSES = (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED)


@dataclass
class _Step:
    """The timeout and resource usage of one monitored cell or call."""

    timeout: float
    start_time: float = field(default_factory=time.monotonic)
    seconds_used: float = 0.0
    last_cpu_seconds: float | None = None
    initial_disk_usage: float = math.inf


class Watchdog:
    """Kills the worker when a step exceeds a limit, and records the limit in `violation`."""

    def __init__(self, worker: Worker, limits: Limits) -> None:
        self.violation = ""  # Completes the sentence "Your code ...".
        self.seconds_used = 0.0  # As of the last poll, and exact once closed.
        self._worker, self._limits = worker, limits
        self._process = psutil.Process(worker.pid)
        self._initial_memory = _get_private_memory(self._process)
        self._step: _Step | None = None
        self._seconds_outside_cpu = 0.0  # Time spent sleeping or in child processes.
        self._error: GraderError | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._poll_worker_until_closed, daemon=True)
        self._thread.start()

    @contextlib.contextmanager
    def monitor_step(self, timeout: float) -> Iterator[None]:
        """Enforce the limits within the block. Raises `GraderError` if the worker is starved."""
        self._step = _Step(timeout)
        try:
            yield
        finally:
            self._step = None
            if self._error:
                raise self._error

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._update_seconds_used()

    def get_memory_usage(self, *children: psutil.Process) -> int:
        """Return the bytes in use beyond the preloaded libraries, which every fork shares."""
        running = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
        fork_count = 1 + sum(child.cmdline() == self._process.cmdline() for child in running)
        total = sum(map(_get_private_memory, (self._process, *running)))
        return total - fork_count * self._initial_memory

    def _update_seconds_used(self) -> None:
        seconds = _get_cpu_seconds(self._process) + self._seconds_outside_cpu
        self.seconds_used = max(self.seconds_used, seconds)

    def _poll_worker_until_closed(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            self._update_seconds_used()
            if not (step := self._step):
                continue
            try:
                self.violation = self._find_violation(step)
            except psutil.Error:
                continue  # A child process exited during the poll.
            if time.monotonic() - step.start_time > max(step.timeout * STARVATION_FACTOR, 60):
                self._error = GraderError("the machine was too busy to run the notebook")
            if self.violation or self._error:
                self._worker.kill()
                return

    def _find_violation(self, step: _Step) -> str:
        limits = self._limits
        # Measure from the step's baseline, to exclude earlier steps' writes between two polls.
        disk_usage = _measure_disk_usage(self._worker.scratch_directory, limits)
        step.initial_disk_usage = min(step.initial_disk_usage, disk_usage)
        if disk_usage > min(step.initial_disk_usage + 1, NOTEBOOK_WRITE_FACTOR):
            return f"wrote more than {limits.scratch_mb} MB or {limits.scratch_files} files"
        if step.last_cpu_seconds is None:  # Most steps end before a second poll.
            step.last_cpu_seconds = _get_cpu_seconds(self._process)
            return ""
        if self._process.status() == psutil.STATUS_ZOMBIE:
            self._worker.kill()  # Its children would keep the connection open.
        children = self._process.children(recursive=True)
        processes = [self._process, *children]
        if len(processes) >= limits.processes:
            return f"reached the limit of {limits.processes} processes"
        cpu_seconds = sum(map(_get_cpu_seconds, processes))
        is_sleeping = all(process.status() in SLEEPING_STATUSES for process in processes)
        elapsed = max(cpu_seconds - step.last_cpu_seconds, POLL_SECONDS if is_sleeping else 0.0)
        step.last_cpu_seconds = cpu_seconds
        step.seconds_used += elapsed
        if is_sleeping or children:
            self._seconds_outside_cpu += elapsed
        if step.seconds_used > step.timeout:
            return f"ran for more than {step.timeout:g} seconds, as a loop that never ends would"
        if children and self.get_memory_usage(*children) > limits.memory_mb * MB:
            return describe_memory_violation(limits)
        return ""


def describe_memory_violation(limits: Limits) -> str:
    """Return the `violation` text for code that ran out of memory."""
    return f"needed more than {limits.memory_mb} MB of memory, as a loop that never ends might"


def _get_cpu_seconds(process: psutil.Process) -> float:
    try:
        return float(sum(process.cpu_times()[:4]))
    except psutil.Error:
        return 0.0


def _get_private_memory(process: psutil.Process) -> int:
    """Estimate unshared bytes. An exact measurement needs a capability that a container lacks."""
    try:
        memory = process.memory_info()
    except psutil.NoSuchProcess:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))


def _measure_disk_usage(directory: Path, limits: Limits) -> float:
    """Return the larger of the directory's size and file count, as a fraction of its limit."""
    total_size = file_count = 0
    pending = [str(directory)]
    while pending and file_count <= limits.scratch_files * NOTEBOOK_WRITE_FACTOR:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                total_size += entry.stat(follow_symlinks=False).st_size
                file_count += 1
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return max(total_size / (limits.scratch_mb * MB), file_count / limits.scratch_files)
