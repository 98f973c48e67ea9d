"""Time `run_autograder` on each solution, in a container with Gradescope's 768 MB and half a CPU.

Run it as root with `python benchmarks/gradescope.py`. It needs Podman, runc and debootstrap, and
builds the image if the tests have not. The time includes starting and removing the container.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests" / "support"))

from containers import build_course_image, create_podman_environment, run_autograder, run_command  # noqa: E402

GOAL_SECONDS = 5
REPEAT_COUNT = 3


def time_autograder(release_directory: Path, image: str, env: dict[str, str]) -> float:
    files = {path.name: path.read_bytes() for path in release_directory.glob("solution/*")}
    with tempfile.TemporaryDirectory() as directory:
        start = time.perf_counter()
        results, output = run_autograder(
            image, release_directory / "autograder.zip", files, Path(directory), env
        )
        elapsed = time.perf_counter() - start
    if not results["score"]:
        sys.exit(f"{release_directory.name} was not graded. {results['output']}\n{output}")
    return elapsed


def main() -> None:
    medians = []
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        run_command(
            sys.executable, "-m", "featurebook", "release", "--out", directory / "release", cwd=ROOT
        )
        for landlock in (True, False):
            env = create_podman_environment(directory, landlock=landlock)
            image = build_course_image(ROOT, env)
            for release_directory in sorted((directory / "release").iterdir()):
                medians.append(
                    statistics.median(
                        time_autograder(release_directory, image, env) for _ in range(REPEAT_COUNT)
                    )
                )
                kernel = "Landlock" if landlock else "no Landlock"
                print(f"{release_directory.name:15} {kernel:12} {medians[-1]:5.1f} s")
    if max(medians) >= GOAL_SECONDS:
        sys.exit(f"The goal is under {GOAL_SECONDS} s.")


if __name__ == "__main__":
    main()
