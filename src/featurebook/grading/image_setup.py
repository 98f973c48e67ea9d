"""Installs the runtimes in the image for Gradescope or `--container`. Called by `setup.sh`.

It runs on the image's own Python, which may be 3.10, with only the installers available.
"""

import subprocess
from pathlib import Path

from featurebook.sandbox.chroot import create_chroot
from featurebook.sandbox.readable_paths import list_readable_paths
from featurebook.sandbox.runtimes import RuntimeManager

SOURCE_DIRECTORY = Path("/autograder/source")
GRADER_ENVIRONMENT = Path("/opt/featurebook/grader")


def read_course_libraries(source_directory: Path = SOURCE_DIRECTORY) -> list[str]:
    """Return the course's own requirements, from the unpacked `autograder.zip`."""
    return (source_directory / "libraries.txt").read_text(encoding="utf-8").splitlines()


def prepare_image() -> None:
    """Install each runtime and its chroot, and byte-compile the grader, at image build time."""
    manager = RuntimeManager(read_course_libraries())
    runtimes = [manager.install_runtime(name) for name in manager.names]
    for runtime in runtimes:
        create_chroot(list_readable_paths(runtime))
    # The grader's own process runs on the newest runtime, so the image needs no third runtime.
    GRADER_ENVIRONMENT.symlink_to(runtimes[-1].virtual_environment)
    package = Path(__file__).parents[1]
    subprocess.run([runtimes[-1].python, "-m", "compileall", "-q", package], check=True)


if __name__ == "__main__":
    prepare_image()
