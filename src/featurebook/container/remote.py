"""A grader that runs students' code in a container, and all other steps on the host.

Notebooks are sent to the container's standard input, and results are read from its output. No
directory is shared, so the container cannot read the course, and no path or owner is mapped.
"""

import contextlib
import itertools
import json
import pickle
import subprocess
import tempfile
import threading
from concurrent.futures import FIRST_COMPLETED, Future, wait

from featurebook.course.assignments import create_course_grader
from featurebook.course.layout import Course
from featurebook.errors import UserError
from featurebook.file_io import create_zip
from featurebook.grading.assignment import Assignment
from featurebook.grading.grader import Grader
from featurebook.grading.results import GradingResults
from featurebook.limits import Limits
from featurebook.release.autograder_zip import get_grader_files
from featurebook.sandbox.runners import Runner
from featurebook.sandbox.runtimes import RuntimeManager
from featurebook.submissions.notebook_parser import ParsedNotebook

# Linux capabilities that the grader needs to sandbox each run as another user. Workers drop them.
CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID", "SYS_CHROOT")
RUN_OPTIONS = (
    *("--rm", "--interactive", "--network=none", "--log-driver=none", "--workdir=/root"),
    *("--security-opt=no-new-privileges", "--cap-drop=ALL", "--env=OPENBLAS_NUM_THREADS=1"),
    "--env=FEATUREBOOK_RUNTIMES=/opt/featurebook/runtimes",
    *(f"--cap-add={name}" for name in CAPABILITIES),
)
# The grader is sent at each start, so that a code change needs no image rebuild.
BOOTSTRAP_CODE = (
    "import io, os, pickle, runpy, sys, zipfile;"
    "zipfile.ZipFile(io.BytesIO(pickle.load(sys.stdin.buffer))).extractall();"
    "sys.path[0] = os.path.abspath('files');"
    "runpy.run_module('featurebook.grading.container_service', run_name='__main__')"
)
# Bash remains PID 1, to reap the orphaned processes of students' code.
COMMAND = ("-c", '/opt/featurebook/grader/bin/python -c "$0"; exit $?', BOOTSTRAP_CODE)


class ContainerClient:
    """The client of `grading/container_service.py`. Safe to share between threads."""

    def __init__(self, engine: str, image: str, eager: bool) -> None:
        self.image = image
        self._stderr_file = tempfile.TemporaryFile()  # noqa: SIM115
        # The container exits on stdin EOF, even if this process is killed. It must not get SIGINT.
        self._process = subprocess.Popen(
            [engine, "run", *RUN_OPTIONS, "--entrypoint=bash", image, *COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr_file,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._lock = threading.Lock()
        self._request_ids = itertools.count()
        self._sent_assignments: dict[str, Assignment] = {}
        self._pending_results: dict[int, Future[GradingResults]] = {}
        self._stopped: Future[GradingResults] = Future()
        threading.Thread(target=self._read_responses, daemon=True).start()
        self._send_message(create_zip(get_grader_files()))
        self._send_message(eager)

    def grade_notebook(
        self, notebook: ParsedNotebook, assignment: Assignment, limits: Limits
    ) -> GradingResults:
        """Grade `notebook` in the container. Raises `UserError` if the container has stopped."""
        result: Future[GradingResults] = Future()
        with self._lock:
            request_id = next(self._request_ids)
            self._pending_results[request_id] = result
            is_new = self._sent_assignments.get(assignment.name) is not assignment
            self._sent_assignments[assignment.name] = assignment
            self._send_message((request_id, notebook, (assignment, limits) if is_new else None))
        wait([result, self._stopped], return_when=FIRST_COMPLETED)
        return (result if result.done() else self._stopped).result()

    def close(self) -> None:
        with self._lock:
            self._send_message(None)  # A sentinel, in case the engine does not forward EOF.
        with contextlib.suppress(OSError):
            self._input.close()
        self._stopped.exception()
        self._stderr_file.close()

    def _send_message(self, message: object) -> None:
        with contextlib.suppress(OSError, ValueError):  # `_read_responses` reports an exit.
            pickle.dump(message, self._input, protocol=5)
            self._input.flush()

    def _read_responses(self) -> None:
        try:
            for line in self._output:  # JSON, since the container's output is untrusted.
                request_id, result = json.loads(line)
                self._pending_results.pop(request_id).set_result(GradingResults.from_dict(result))
            self._process.wait()
        finally:
            self._stderr_file.seek(0)
            stderr = self._stderr_file.read()[-2000:].decode(errors="replace")
            message = (
                "The grader's container stopped. Check that Docker or Podman is running and has "
                f"2 GB of memory, then run the same command to go on.\n{stderr}"
            )
            self._stopped.set_exception(UserError(message.strip()))


class ContainerGrader(Grader):
    """Loads assignments on this machine, and runs notebooks in the container."""

    def __init__(self, course: Course, client: ContainerClient) -> None:
        unused_runner = Runner(RuntimeManager(requirements=()), trust=False)
        local_grader = create_course_grader(course, unused_runner)
        super().__init__(
            local_grader.manifests, local_grader.get_assignment, local_grader.limits, unused_runner
        )
        self._client = client

    def _compute_runtime_fingerprint(self) -> str:
        return self._client.image

    def grade_notebook(self, notebook: ParsedNotebook) -> GradingResults:
        return self._client.grade_notebook(
            notebook, self.get_assignment(notebook.manifest.name), self.limits
        )
