"""The service inside the `--container` container. `container/remote.py` is its client."""

import contextlib
import json
import os
import pickle
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import psutil

from featurebook.grading.grader import Grader
from featurebook.grading.image_setup import read_course_libraries
from featurebook.limits import MB, Limits
from featurebook.sandbox.runners import Runner, open_runner
from featurebook.submissions.notebook_parser import ParsedNotebook

RESERVED_MB = 900  # For the grader and each runtime's zygotes.
_output_lock = threading.Lock()


def serve_requests(runner: Runner, requests: BinaryIO, responses: BinaryIO) -> None:
    """Grade pickled `requests` until a `None` sentinel, writing JSON lines to `responses`."""
    graders: dict[str, Grader] = {}
    pool = None
    while request := pickle.load(requests):
        request_id, notebook, new_assignment = request
        if new_assignment:
            assignment, limits = new_assignment
            load_assignment = {assignment.name: assignment}.__getitem__
            graders[assignment.name] = Grader([notebook.manifest], load_assignment, limits, runner)
        grader = graders[notebook.manifest.name]
        pool = pool or ThreadPoolExecutor(_get_job_count(grader.limits))
        pool.submit(_handle_request, request_id, grader, notebook, responses)


def _get_job_count(limits: Limits) -> int:
    """Limit the jobs by memory, since Docker's virtual machine may be smaller than its host."""
    available_mb = psutil.virtual_memory().total // MB - RESERVED_MB
    return max(1, min(os.cpu_count() or 1, available_mb // limits.memory_mb))


def _handle_request(
    request_id: int, grader: Grader, notebook: ParsedNotebook, responses: BinaryIO
) -> None:
    try:
        line = json.dumps([request_id, grader.grade_notebook(notebook).to_dict()])
        with _output_lock:
            responses.write(f"{line}\n".encode())
            responses.flush()
    except BaseException:  # Exit, or the client would block indefinitely on this response.
        traceback.print_exc()
        os._exit(1)


def main() -> None:
    """Serve standard input, whose first message is `open_runner`'s `eager`."""
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Redirect stdout to stderr, so that `print` cannot corrupt `responses`.
    eager = pickle.load(sys.stdin.buffer)
    with open_runner(eager=eager, libraries=read_course_libraries()) as runner:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):  # The client was killed.
            serve_requests(runner, sys.stdin.buffer, responses)
        os._exit(0)  # Stopping the container kills any code that is still running.


if __name__ == "__main__":
    main()
