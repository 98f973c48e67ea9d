"""Tests `--container`, and grading on a host without sandbox support."""

import os
import re
import signal
import socket
import subprocess
import time

import pytest
import requests
from containers import build_course_image, create_podman_environment, run_command
from small_course import (
    COURSE_FILES,
    DAMAGED,
    SCORES_3,
    SCORES_4,
    build_notebook,
    read_csv_rows,
    read_files,
    write_files,
)
from submission_builders import FEATUREBOOK, ROOT, run_featurebook
from test_sandbox import PROBE_CELL

CLASS = {"class/ann.ipynb": SCORES_4, "class/bo, é.ipynb": SCORES_3, "class/cy.ipynb": DAMAGED}
GRADE = ("grade", "class", "--out", "out")


@pytest.fixture
def course(tmp_path):
    # Use the bundled course's `libraries`, so that its container image is reused.
    libraries = re.search(r"^libraries:.*", (ROOT / "autograder/settings.yml").read_text(), re.M)
    settings = {"autograder/settings.yml": f"seed: 1\ncourse_id: test\n{libraries[0]}\n"}
    return write_files(tmp_path / "my course: 1, été", COURSE_FILES | settings | CLASS)


@pytest.fixture
def no_seccomp_variables(tmp_path):
    """Return environment variables that make `import pyseccomp` fail."""
    write_files(tmp_path / "lacks", {"pyseccomp.py": "raise RuntimeError('no libseccomp')"})
    return {"PYTHONPATH": str(tmp_path / "lacks")}


@pytest.fixture(params=[True], ids=["landlock"])
def env(request, tmp_path):
    variables = create_podman_environment(tmp_path, landlock=request.param)
    image = build_course_image(ROOT, variables)
    yield os.environ | variables | {"IMAGE": image}
    wait_until(lambda: not list_containers(image))


def list_containers(image):
    return run_command("podman", "ps", "--all", "--quiet", "--filter", f"ancestor={image}").split()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def read_scores(course):
    return [row["score"] or row["status"] for row in read_csv_rows(course / "out" / "grades.csv")]


def test_missing_container_engine_is_reported(course, no_seccomp_variables, tmp_path):
    process = run_featurebook(
        *GRADE, cwd=course, env=os.environ | no_seccomp_variables | {"PATH": str(tmp_path)}
    )
    assert process.returncode == 1
    assert "install Docker Desktop or Podman" in process.stderr
    assert not (course / "out" / "grades.csv").exists()


@pytest.mark.skipif(os.name != "posix", reason="The mock Docker is a shell script.")
@pytest.mark.parametrize(
    ("failing_commands", "message"),
    [("*", "does not answer"), ("image|build", "could not be built"), ("run", "container stopped")],
)
def test_failing_container_engine_is_reported_and_nothing_is_scored(
    course, tmp_path, failing_commands, message
):
    script = f"#!/bin/sh\ncase $1 in {failing_commands}) echo 'Its own words' >&2; exit 1;; esac"
    write_files(tmp_path / "bin", {"docker": script}).joinpath("docker").chmod(0o755)
    variables = os.environ | {"PATH": str(tmp_path / "bin")}
    process = run_featurebook(*GRADE, "--container", cwd=course, env=variables)
    assert process.returncode == 1
    assert message in process.stderr
    assert "Its own words" in process.stderr
    assert not (course / "out" / "grades.csv").exists()


@pytest.mark.container
def test_container_gives_same_outputs_as_local_sandbox(course, env, no_seccomp_variables):
    assert run_featurebook("grade", "class", "--out", "here", cwd=course).returncode == 0
    process = run_featurebook(*GRADE, cwd=course, env=env | no_seccomp_variables)
    assert process.returncode == 0, process.stderr
    assert "Building" not in process.stderr
    assert read_scores(course) == ["4", "3", "rejected"]
    local_files, container_files = read_files(course / "here"), read_files(course / "out")
    assert local_files.keys() == container_files.keys()
    for name in local_files:
        if name.startswith(("feedback/", "grades.csv")):
            assert local_files[name] == container_files[name]


@pytest.mark.container
@pytest.mark.parametrize("env", [True, False], ids=["landlock", "no-landlock"], indirect=True)
def test_student_code_is_sandboxed_inside_container(course, env):
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = {
            "scratch": "open('mine', 'w').close()",
            "root": "assert os.getuid() == 0",
            "course": f"open('/' + {str(course / 'autograder/doubling/solution.py')!r})",
            "grader": "open('/root/files/featurebook/errors.py')",
            "pipe": "open('/proc/1/fd/1', 'w')",
            "signal": "os.kill(1, 0)",
            "library": "open(os.__file__, 'r+')",
            "network": f"socket.create_connection({server.getsockname()})",
        }
        probe_notebook = build_notebook(
            PROBE_CELL.format(attempts=attempts), "def double(x): return 2 * x"
        )
        write_files(course, {"spy.ipynb": probe_notebook})
        process = run_featurebook(
            "grade", "spy.ipynb", "--out", "out", "--container", cwd=course, env=env
        )
    assert "reached <scratch>" in process.stdout, process.stderr


@pytest.mark.container
@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_interrupted_run_leaves_no_container_and_resumes(course, env, stop_signal):
    write_files(course, {"class/di.ipynb": build_notebook("while True: pass", "double_ten = 20")})
    command = [FEATUREBOOK, *GRADE, "--container", "--jobs", "1"]
    with subprocess.Popen(command, cwd=course, env=env, start_new_session=True) as process:
        wait_until(lambda: len(list(course.glob("out/results/*.json"))) >= 3)
        (container,) = list_containers(env["IMAGE"])
        template = "{{.HostConfig.NetworkMode}} {{.Mounts}}"
        assert run_command("podman", "inspect", "--format", template, container).split() == [
            "none",
            "[]",
        ]
        os.killpg(process.pid, stop_signal)  # Signal the process group, like a terminal.
    wait_until(lambda: not list_containers(env["IMAGE"]))
    assert len(list(course.glob("out/results/*.json"))) == 3

    write_files(course, {"class/di.ipynb": SCORES_4})
    process = run_featurebook(*GRADE, "--container", cwd=course, env=env)
    assert "2 unchanged" in process.stdout
    assert read_scores(course) == ["4", "3", "rejected", "4"]


@pytest.mark.container
def test_submit_page_uses_container_without_isolation(course, env, no_seccomp_variables):
    config = f"{COURSE_FILES['_config.yml']}\nonly_build_toc_files: true"
    book = {"_config.yml": config, "_toc.yml": "format: jb-book\nroot: index", "index.md": "# Sums"}
    write_files(course, book)
    command = [FEATUREBOOK, "serve", "--port", "0"]
    options = {
        "cwd": course,
        "env": env | no_seccomp_variables,
        "stdout": subprocess.PIPE,
        "text": True,
    }
    with subprocess.Popen(command, **options) as process:
        try:
            url = re.search(r"http\S+", process.stdout.readline())[0]
            reply = requests.post(f"{url}grade", files={"file": ("a.ipynb", SCORES_3)})
            assert len(list_containers(env["IMAGE"])) == 1
        finally:
            process.send_signal(signal.SIGINT)
    assert "scored 3 of 4" in reply.json()["summary"]
