"""Finds Podman or Docker, and builds the grader's image with Gradescope's `setup.sh`."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import click

from featurebook.course.layout import Course
from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.file_io import write_file_atomically
from featurebook.release.autograder_zip import get_grader_files, get_setup_files
from featurebook.sandbox.runtime_locks import RUNTIME_NAMES, read_runtime_lock

BASE_IMAGE_VARIABLE = "FEATUREBOOK_BASE_IMAGE"
DOCKERFILE = """\
FROM {base_image}
COPY source /autograder/source
RUN bash /autograder/source/setup.sh
"""
# Grader files that are part of the image's cache key. All files are resent at container start.
IMAGE_INPUTS = ("/locks/", "/runtimes.py", "/readable_paths.py", "/chroot.py", "/image_setup.py")
NO_ENGINE_MESSAGE = """\
{context} neither Docker nor Podman is installed. You can
  - install Docker Desktop or Podman Desktop (on Linux, the package `podman`), start it and run
    this again,
  - upload autograder.zip to Gradescope (see `featurebook release`), or
  - pass --trust to run a notebook that you trust, such as your own, with no isolation."""
NOT_RUNNING_MESSAGE = """\
{name} is installed but does not answer. Start it (open Docker Desktop, or run
`podman machine start`) and run this again. It said:
{stderr}"""


def find_container_engine(isolation_error: str | None = None) -> str:
    """Return the path of Podman or Docker, whichever is running. Raises `UserError` if neither."""
    message = ""
    for engine in filter(None, map(shutil.which, ("podman", "docker"))):
        process = _run_captured_command(engine, "info")
        if process.returncode == 0:
            return engine
        message = NOT_RUNNING_MESSAGE.format(name=Path(engine).stem, stderr=process.stderr.strip())
    context = "--container was given, but"
    if isolation_error:
        context = f"This machine cannot isolate students' code ({isolation_error}), and"
    raise UserError(message or NO_ENGINE_MESSAGE.format(context=context))


def build_image(engine: str, course: Course) -> str:
    """Return the name of the course's image, after building it if it does not exist."""
    python_version = read_runtime_lock(RUNTIME_NAMES[-1]).python_version
    base_image = os.environ.get(BASE_IMAGE_VARIABLE) or "python:{}.{}-slim".format(*python_version)
    dockerfile = DOCKERFILE.format(base_image=base_image)
    setup_files, grader_files = get_setup_files(course), get_grader_files()
    key = compute_digest(
        dockerfile,
        *(text for name, text in setup_files.items() if name != "run_autograder"),
        *(text for name, text in grader_files.items() if any(map(name.count, IMAGE_INPUTS))),
    )
    image = f"localhost/featurebook:{key[:12]}"
    if _run_captured_command(engine, "image", "inspect", image).returncode == 0:
        return image

    click.echo("Building the grader's image. This takes a few minutes, once.", err=True)
    files = {f"source/{name}": text for name, text in (setup_files | grader_files).items()}
    with tempfile.TemporaryDirectory() as directory:
        for name, text in (files | {"Dockerfile": dockerfile}).items():
            write_file_atomically(Path(directory, name), text.encode())  # Bytes preserve LF.
        command = [engine, "build", "--force-rm", "--tag", image, directory]
        if subprocess.run(command, stdout=2).returncode:
            raise UserError(
                "The grader's image could not be built, for the reason above. Building needs the "
                f"internet, to fetch {base_image} and the libraries. Check that, and `libraries` "
                "in autograder/settings.yml. To start from another Debian or Ubuntu image, set "
                f"{BASE_IMAGE_VARIABLE}."
            )
    return image


def _run_captured_command(*command: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
