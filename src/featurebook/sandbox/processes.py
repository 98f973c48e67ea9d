"""Starts the worker processes of one runtime: forked from a zygote, or spawned."""

import contextlib
import json
import multiprocessing
import os
import secrets
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from featurebook.limits import Limits
from featurebook.sandbox.chroot import create_chroot
from featurebook.sandbox.preloads import SLOW_MODULES
from featurebook.sandbox.readable_paths import list_readable_paths
from featurebook.sandbox.runtimes import Runtime
from featurebook.sandbox.scratch_directories import create_scratch_directory, create_scratch_root

# The only environment variables that a sandboxed worker inherits.
INHERITED_VARIABLES = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
START_TIMEOUT_SECONDS = 120
ZYGOTE_EXITED = "the process that starts each run has stopped"


class GraderError(Exception):
    """An internal failure of the grader, not caused by the submission."""


@dataclass(frozen=True)
class Worker:
    """The grader's handle on a process that runs one notebook."""

    pid: int
    connection: Connection
    scratch_directory: Path
    kill: Callable[[], None]


class ForkingLauncher:
    """Forks each worker from a zygote. With `trust`, workers are not sandboxed."""

    def __init__(self, runtime: Runtime, *, trust: bool, use_chroot: bool) -> None:
        readable_paths = list_readable_paths(runtime)
        chroot = create_chroot(readable_paths) if use_chroot else None
        self._cleanup = contextlib.ExitStack()
        self._scratch_root = self._cleanup.enter_context(
            create_scratch_root(chroot and chroot / "tmp")
        )
        config = {
            "sandboxed": not trust,
            "scratch_root": self._scratch_root,
            "readable_paths": readable_paths,
            "chroot": chroot,
        }
        self._base_zygote = _ZygoteClient()
        with self._base_zygote.remote_socket as remote_socket:
            self._process = _start_module(
                runtime, "zygote", config, trust=trust, stdin=remote_socket.fileno()
            )
        self._slow_zygote: _ZygoteClient | None = None
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def start_worker(
        self, files: Mapping[str, bytes], modules: list[str], limits: Limits
    ) -> Iterator[Worker]:
        """Yield a worker that has imported `modules`, and kill it afterwards."""
        zygote = self.load_slow_libraries() if SLOW_MODULES[0] in modules else self._base_zygote
        connection, remote_connection = multiprocessing.Pipe()
        with connection, create_scratch_directory(self._scratch_root, files) as directory:
            with remote_connection:
                request = {"scratch": directory, "limits": asdict(limits), "modules": modules}
                pid = zygote.request_fork(request, remote_connection.fileno())

            def kill_process_group() -> None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)

            try:
                yield Worker(pid, connection, directory, kill_process_group)
            finally:
                kill_process_group()
                zygote.release_pid(pid)

    def load_slow_libraries(self) -> "_ZygoteClient":
        """Start the second zygote, which imports `SLOW_MODULES`, unless it is running."""
        with self._lock:
            if not self._slow_zygote:
                self._slow_zygote = _ZygoteClient()
                with self._slow_zygote.remote_socket as remote_socket:
                    request = {"imports": SLOW_MODULES}
                    self._base_zygote.request_fork(request, remote_socket.fileno())
            return self._slow_zygote

    def close(self) -> None:
        """Disconnect, so that each zygote kills its workers and exits."""
        with self._cleanup:
            for zygote in filter(None, (self._slow_zygote, self._base_zygote)):
                zygote.disconnect()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self._process.kill()  # The zygote may still be importing libraries.
            self._process.wait()


class _ZygoteClient:
    """The grader's end of a zygote's control socket."""

    def __init__(self) -> None:
        self._socket, self.remote_socket = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._lock = threading.Lock()

    def request_fork(self, request: object, descriptor: int) -> int:
        message = json.dumps(request, default=str).encode()
        with self._lock:
            try:
                socket.send_fds(self._socket, [message], [descriptor])
                return int(self._socket.recv(32))
            except (OSError, ValueError):
                raise GraderError(ZYGOTE_EXITED) from None

    def release_pid(self, pid: int) -> None:
        try:
            self._socket.send(json.dumps({"release": pid}).encode())
        except OSError:  # The zygote and its workers exited: a grader error, not a student error.
            raise GraderError(ZYGOTE_EXITED) from None

    def disconnect(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()


class SpawningLauncher:
    """Spawns an interpreter per trusted worker, since macOS and Windows cannot safely fork."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @contextlib.contextmanager
    def start_worker(
        self, files: Mapping[str, bytes], modules: list[str], limits: Limits
    ) -> Iterator[Worker]:
        """Yield a worker that has imported `modules`, and kill it afterwards."""
        with contextlib.ExitStack() as stack:
            root = stack.enter_context(create_scratch_root())
            directory = stack.enter_context(create_scratch_directory(root, files))
            # A loopback socket is the only IPC channel that is portable across all platforms.
            server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            token = secrets.token_hex()
            config = {"port": server.getsockname()[1], "scratch": directory, "modules": modules}
            process = stack.enter_context(
                _start_module(
                    self._runtime, "spawned_worker", config, trust=True, stdin=subprocess.PIPE
                )
            )

            def kill_process_tree() -> None:
                with contextlib.suppress(psutil.Error):
                    for child in psutil.Process(process.pid).children(recursive=True):
                        child.kill()
                process.kill()

            stack.callback(kill_process_tree)
            assert process.stdin
            with process.stdin:
                process.stdin.write(token.encode())
            server.settimeout(START_TIMEOUT_SECONDS)
            client_socket, _ = server.accept()
            client_socket.setblocking(True)
            connection = stack.enter_context(Connection(client_socket.detach()))
            # On Windows `process` is only a launcher, so the worker sends its own pid.
            received_token, pid = connection.recv_bytes(100).split()
            if not secrets.compare_digest(received_token, token.encode()):
                raise GraderError("another program connected in place of the worker")
            yield Worker(int(pid), connection, directory, kill_process_tree)

    def load_slow_libraries(self) -> None:
        """Do nothing, since each worker imports its own libraries."""

    def close(self) -> None:
        """Do nothing, since no process outlives its worker."""


def _start_module(
    runtime: Runtime, module: str, config: object, *, trust: bool, stdin: int
) -> "subprocess.Popen[bytes]":
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in INHERITED_VARIABLES or (trust and not name.startswith("PYTHON"))
    }
    launcher = Path(__file__).with_name("launcher.py")
    arguments = f"featurebook.sandbox.{module}", json.dumps(config, default=str)
    return subprocess.Popen(
        [runtime.python, "-P", launcher, *arguments],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        cwd=runtime.virtual_environment,
        env={
            "PATH": "/usr/bin:/bin",
            "HOME": str(runtime.virtual_environment),  # Each worker overrides `HOME`.
            **inherited,
            **runtime.environment_variables,
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "MALLOC_ARENA_MAX": "1",  # Each arena counts 64 MB against the memory limit.
        },
        start_new_session=True,
    )
