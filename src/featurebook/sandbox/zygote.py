"""A Python process with the libraries imported, which forks one sandboxed worker for each run.

It starts from a fresh `exec` with an empty environment and never receives a test, a solution or a
submission, so a worker's memory cannot contain them. Its standard input is the control socket,
and its argument is the JSON configuration from `ForkingLauncher`.
"""

import gc
import json
import os
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from featurebook.limits import Limits
from featurebook.sandbox.preloads import preload_modules, warm_up_libraries

WorkerMain = Callable[[Connection, dict[str, Any]], None]


def main(config: dict[str, Any]) -> None:
    """Fork workers until the grader disconnects."""
    control_socket = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    gc.disable()
    _serve_fork_requests(control_socket, _prepare_worker(config))
    shutil.rmtree(config["scratch_root"], ignore_errors=True)  # The grader may have been killed.
    os._exit(0)  # The grader is waiting, and interpreter shutdown takes about 0.3 seconds.


def _prepare_worker(config: dict[str, Any]) -> WorkerMain:
    """Create the shell and seccomp filter before forking, and return the worker entry point."""
    from featurebook.sandbox.isolation import apply_sandbox
    from featurebook.sandbox.shell import create_shell
    from featurebook.sandbox.syscalls import create_seccomp_filter
    from featurebook.sandbox.worker import serve_requests

    shell = create_shell(config["scratch_root"])
    warm_up_libraries()
    seccomp_filter = create_seccomp_filter() if config["sandboxed"] else None
    readable_paths = list(map(Path, config["readable_paths"]))
    chroot = config["chroot"] and Path(config["chroot"])

    def run_worker(connection: Connection, request: dict[str, Any]) -> None:
        directory = Path(request["scratch"])
        try:
            os.dup2(1, 2)
            os.closerange(3, connection.fileno())
            os.closerange(connection.fileno() + 1, 1024)
            if seccomp_filter:
                limits = Limits(**request["limits"])
                directory = apply_sandbox(directory, limits, readable_paths, chroot, seccomp_filter)
        except Exception:
            connection.send_bytes(json.dumps({"error": traceback.format_exc()}).encode())
            raise
        gc.enable()
        serve_requests(connection, shell, directory)

    return run_worker


def _serve_fork_requests(control_socket: socket.socket, run_worker: WorkerMain) -> None:
    """Fork for each request that carries a socket. Any other request releases a worker's pid."""
    running_pids: set[int] = set()
    released_pids: set[int] = set()
    try:
        while (received := socket.recv_fds(control_socket, 65536, 1))[0]:
            request, descriptors = json.loads(received[0]), received[1]
            if descriptors:
                preload_modules(request.get("modules", []))
                gc.freeze()  # Otherwise each worker's first collection copies every page.
                pid = os.fork()
                if pid == 0:
                    control_socket.close()
                    _run_child(descriptors[0], request, run_worker)
                os.setpgid(pid, pid)
                os.close(descriptors[0])
                if "imports" not in request:
                    running_pids.add(pid)
                control_socket.send(str(pid).encode())
            else:
                # A pid is reaped only once released, so the grader never signals a reused pid.
                running_pids.remove(request["release"])
                released_pids.add(request["release"])
            released_pids = {pid for pid in released_pids if not os.waitpid(pid, os.WNOHANG)[0]}
    except ConnectionError:
        pass
    finally:  # The grader has disconnected, or was killed.
        for pid in running_pids:
            os.killpg(pid, signal.SIGKILL)


def _run_child(descriptor: int, request: dict[str, Any], run_worker: WorkerMain) -> NoReturn:
    """Run as a worker or, if the request has `imports`, as a second zygote."""
    try:
        os.setpgid(0, 0)
        if "imports" in request:
            preload_modules(request["imports"])
            _serve_fork_requests(socket.socket(fileno=descriptor), run_worker)
        else:
            run_worker(Connection(descriptor), request)
    finally:
        os._exit(1)


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv.pop()))
    finally:
        sys.stderr = sys.__stderr__  # The shell discards output, which would hide a traceback.
