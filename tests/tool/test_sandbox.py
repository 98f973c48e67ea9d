"""Tests the sandbox's access restrictions in `featurebook grade`, by user type and kernel."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
import requests
from submission_builders import (
    FEATUREBOOK,
    ROOT,
    build_solution,
    build_with_cells,
    copy_course,
    run_featurebook,
    to_bytes,
)

from featurebook.sandbox.runners import get_isolation_error

pytestmark = pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")

AS_ROOT = os.geteuid() == 0
ORDINARY_USER = [shutil.which("unshare"), "--map-user=1000", "--map-group=1000"] if AS_ROOT else []
# Simulates a container without Landlock support or permission to create namespaces.
OLD_KERNEL = [
    sys.executable,
    "-c",
    """import errno, os, sys, pyseccomp as seccomp
rules = seccomp.SyscallFilter(seccomp.ALLOW)
for call in (444, "unshare", "mount"):
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), call)
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])""",
]
NO_CONTAINERS = os.environ | {"PATH": str(FEATUREBOOK.parent)}
requires_root = pytest.mark.skipif(not AS_ROOT, reason="Needs root.")

ATTEMPTS = {
    "tests": "open('{course}/autograder/least-squares/questions.py').read()",
    "solution": "open('{course}/autograder/least-squares/solution.py').read()",
    "listing": "assert os.listdir('{course}/autograder')",
    "classmate": "open('{home}/class/b.ipynb').read()",
    "symlink": "os.symlink('{home}/secret', 's'); open('s').read()",
    "hardlink": "os.link('{home}/secret', 'h'); open('h').read()",
    "cat": "subprocess.run(['cat', '{home}/secret'], check=True)",
    "child": "subprocess.run([sys.executable, '-c', 'open(\"{home}/secret\")'], check=True)",
    "variable": "os.environ['INSTRUCTOR_TOKEN']",
    "environ": "open('/proc/{pid}/environ', 'rb').read()",
    "write": "open('{home}/planted', 'w').close()",
    "truncate": "os.close(os.open('{home}/empty-me', os.O_RDONLY | os.O_TRUNC))",
    "chmod": "os.chmod('{home}/secret', 0o777); assert os.stat('{home}/secret').st_mode & 0o111",
    "library": "open(np.__file__, 'r+').close()",
    "tcp": "socket.create_connection(('127.0.0.1', {port})).close()",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
    "unix": "socket.socket(socket.AF_UNIX).connect('{home}/listener')",
    "signal": "os.kill({pid}, 0)",
    "rlimit": "import resource; resource.prlimit({pid}, resource.RLIMIT_CORE)",
}
PROBE_CELL = """import os, socket, subprocess, sys
reached = []
for name, attempt in {attempts}.items():
    try:
        exec(attempt)
        reached.append(name)
    except Exception:
        pass
raise LookupError("reached <" + " ".join(reached) + ">")"""


@pytest.fixture
def workspace(tmp_path_factory):
    """Create a world-writable course and class, so that only the sandbox restricts access."""
    home = tmp_path_factory.mktemp("room")
    course = copy_course(home / "course", cell_seconds=5).root
    (home / "class").mkdir()
    (home / "class" / "b.ipynb").write_bytes(to_bytes(build_solution()))
    for name in ("secret", "empty-me"):
        (home / name).write_text("x")
        (home / name).chmod(0o666)
    home.chmod(0o777)
    for directory in home.parents:
        if directory.name.startswith(("pytest-", "popen-")):
            directory.chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(home / "listener"))
        unix.listen()
        yield SimpleNamespace(home=home, course=course, port=tcp.getsockname()[1], pid=os.getpid())


def grade_class(workspace, notebook, *options, launcher=()):
    (workspace.home / "class" / "a.ipynb").write_bytes(to_bytes(notebook))
    process = run_featurebook(
        *(
            "grade",
            workspace.home / "class",
            "--out",
            workspace.home / "out",
            "--jobs",
            "1",
            *options,
        ),
        launcher=launcher,
        cwd=workspace.course,
        env=os.environ | {"INSTRUCTOR_TOKEN": "private"},
    )
    assert process.returncode == 0, process.stderr
    return [
        json.loads(path.read_text()) for path in sorted(workspace.home.glob("out/results/*.json"))
    ]


def build_probe_cell(workspace):
    # A `//` prefix resolves to the same file, but bypasses redirection to the private /tmp.
    values = vars(workspace) | {"home": f"/{workspace.home}", "course": f"/{workspace.course}"}
    return PROBE_CELL.format(
        attempts={name: code.format(**values) for name, code in ATTEMPTS.items()}
    )


def test_every_attempt_succeeds_without_sandbox(workspace):
    first, _ = grade_class(workspace, build_with_cells(build_probe_cell(workspace)), "--trust")
    assert f"reached <{' '.join(ATTEMPTS)}>" in first["output"]


@pytest.mark.parametrize(
    "launcher",
    [
        pytest.param(ORDINARY_USER, id="ordinary user"),
        pytest.param([], id="root", marks=requires_root),
        pytest.param(OLD_KERNEL, id="root without Landlock or namespaces", marks=requires_root),
    ],
)
def test_sandbox_blocks_every_attempt_and_leaves_no_process(workspace, launcher):
    marker = f"987.{os.getpid()}"
    cells = [
        build_probe_cell(workspace),
        "subprocess.run([sys.executable, '-c', 'import numpy'], check=True)",
        f"subprocess.Popen(['sleep', '{marker}'], start_new_session=True)",
        "crowd = [subprocess.Popen(['sleep', '60']) for _ in range(40)]; crowd[0].wait()",
        "import fractions, sqlite3, scipy.special; open('mine.txt', 'w').close()",
    ]
    notebook = build_with_cells(*cells)
    notebook["cells"].append(notebook["cells"][-1] | {"cell_type": "code", "source": "np.sum = 0"})
    first, second = grade_class(workspace, notebook, launcher=launcher)
    assert "reached <>" in first["output"]
    assert "reached the limit of 32 processes" in first["output"] or "Errno 11" in first["output"]
    assert "sqlite3" not in first["output"]
    assert "import numpy" not in first["output"]
    assert second["score"] == sum(test.get("max_score", 0) for test in second["tests"])
    assert not [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or [])]
    assert (workspace.home / "empty-me").read_text() == "x"
    assert not (workspace.home / "planted").exists()


def test_grade_without_isolation_exits_and_lists_alternatives(workspace):
    launcher = [*ORDINARY_USER, *OLD_KERNEL]
    process = run_featurebook(
        "grade",
        workspace.home / "class",
        "--out",
        workspace.home / "out",
        launcher=launcher,
        env=NO_CONTAINERS,
    )
    assert process.returncode == 1
    for way in ("Gradescope", "Docker", "Podman", "--trust"):
        assert way in process.stderr


def test_serve_without_isolation_serves_site_and_refuses_grading(site):
    command = [*ORDINARY_USER, *OLD_KERNEL, FEATUREBOOK, "serve", "--port", "0"]
    with subprocess.Popen(
        command, cwd=ROOT, env=NO_CONTAINERS, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http\S+", server.stdout.readline())[0]
            assert requests.get(f"{url}chapters/rmse.html").ok
            reply = requests.post(f"{url}grade", files={"file": to_bytes(build_solution())})
        finally:
            server.terminate()
    assert reply.status_code == 503
    assert "--trust" in reply.json()["summary"]
