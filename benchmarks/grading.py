"""Benchmarks each grading mode against stock otter in one run, and checks that scores are equal.

`python benchmarks/grading.py` runs the main parts. Name parts to run only those:
plain, exploring, trust, container, project, cold, submit and check, or the slower cells, cores,
scale, gradebook, release and baseline, which run only when named.
"""

import contextlib
import csv
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import nbformat
import otter.api
import psutil
import requests
from nbclient import NotebookClient

from featurebook.checks.variants import select_variant
from featurebook.course.compiler import suppress_output
from featurebook.course.layout import find_course
from featurebook.course.sources import read_sources

BIN = Path(sys.executable).parent
COURSE = find_course()
LEAST_SQUARES = "least-squares"
PROJECT = "bikeshare"
DOWNLOAD = "synthetic-submissions.zip"
# Stock otter starts a new process per submission, so a sample is enough to measure throughput.
OTTER_SAMPLE_SIZE = 5
ROUND_COUNT = 3
TEMPORARY_ROOT = tempfile.TemporaryDirectory(prefix="featurebook-benchmark-")
# Typical data exploration cells that students add to the Galton notebook.
EXPLORATION_CELLS = [
    "import seaborn as sns\n"
    "sns.lmplot(data=galton, x='father', y='childHeight', hue='gender')\n"
    "plt.savefig('lines.png', dpi=150, bbox_inches='tight')",
    "sns.pairplot(galton[['father', 'mother', 'childHeight', 'gender']], hue='gender')",
    "import statsmodels.formula.api as smf\n"
    "ols = smf.ols('childHeight ~ father + mother + gender', galton).fit()\n"
    "print(ols.summary())",
    "figure, axes = plt.subplots()\n"
    "axes.hist(ols.resid, bins=30)\n"
    "figure.tight_layout()\n"
    "figure.savefig('residuals.png')",
]


def create_directory() -> Path:
    return Path(tempfile.mkdtemp(dir=TEMPORARY_ROOT.name))


def time_command(program: str | Path, *arguments: object, cwd: Path = COURSE.root) -> float:
    """Return the wall-clock seconds of a command, start-up included."""
    start = time.perf_counter()
    subprocess.run([BIN / program, *map(str, arguments)], cwd=cwd, check=True, capture_output=True)
    return time.perf_counter() - start


def measure_median_time(program: str, *arguments: object, cwd: Path = COURSE.root) -> float:
    return statistics.median(time_command(program, *arguments, cwd=cwd) for _ in range(3))


@contextlib.contextmanager
def sample_memory() -> Iterator[list[int]]:
    """Record each second the megabytes that child processes use, counting shared pages once."""
    samples, done = [], threading.Event()

    def record_samples() -> None:
        while not done.wait(1):
            with contextlib.suppress(psutil.Error):
                children = psutil.Process().children(recursive=True)
                samples.append(sum(child.memory_full_info().pss for child in children) >> 20)

    threading.Thread(target=record_samples, daemon=True).start()
    yield samples
    done.set()


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@cache
def get_release_directory() -> Path:
    time_command("featurebook", "release", "--out", output_directory := create_directory())
    return output_directory


@cache
def create_synthetic_class(name: str, student_count: int, accidents: bool = False) -> Path:
    options = ["--assignment", name, "--students", student_count, "--no-grade"]
    options += [] if accidents else ["--no-accidents"]
    time_command("featurebook", "demo", "--out", output_directory := create_directory(), *options)
    return output_directory


def append_cells(class_directory: Path, cells: list[str]) -> Path:
    """Return a copy of `class_directory` with `cells` appended to each notebook."""
    output_directory = Path(
        shutil.copytree(class_directory, create_directory(), dirs_exist_ok=True)
    )
    with (
        zipfile.ZipFile(class_directory / DOWNLOAD) as source_zip,
        zipfile.ZipFile(output_directory / DOWNLOAD, "w") as target_zip,
    ):
        for file in source_zip.namelist():
            notebook = json.loads(source_zip.read(file))
            notebook["cells"] += map(nbformat.v4.new_code_cell, cells)
            target_zip.writestr(file, json.dumps(notebook))
    return output_directory


def time_grading(
    class_directory: Path, jobs: int, *options: object
) -> tuple[float, list[dict[str, str]]]:
    output_directory = create_directory()
    seconds = time_command(
        "featurebook",
        "grade",
        class_directory / DOWNLOAD,
        "--out",
        output_directory,
        "--jobs",
        jobs,
        *options,
    )
    grades = read_rows(output_directory / "grades.csv")
    actual = {row["student_id"]: row["score"] or row.get("score_so_far") for row in grades}
    expected = {
        row["student_id"]: row["score"]
        for row in read_rows(class_directory / "synthetic-scores.csv")
    }
    assert _drop_blank_scores(actual) == _drop_blank_scores(expected), (
        "A score differs from the expected one."
    )
    return seconds, grades


def _drop_blank_scores(scores: dict[str, str]) -> dict[str, str]:
    return {student: score for student, score in scores.items() if score}


def time_otter(name: str, class_directory: Path) -> tuple[float, dict[str, dict[str, float]]]:
    """Return otter's median seconds on `OTTER_SAMPLE_SIZE` submissions, and their scores."""
    archive = zipfile.ZipFile(class_directory / DOWNLOAD)
    autograder, directory = (
        str(get_release_directory() / name / "autograder.zip"),
        create_directory(),
    )
    seconds, scores = [], {}
    for file in archive.namelist()[:OTTER_SAMPLE_SIZE]:
        start = time.perf_counter()
        result = otter.api.grade_submission(
            archive.extract(file, directory), autograder, quiet=True
        )
        seconds.append(time.perf_counter() - start)
        scores[file] = {
            question_id: result.get_score(question_id) for question_id in result.test_files
        }
    return statistics.median(seconds), scores


def compare_with_otter(label: str, name: str, class_directory: Path) -> None:
    """Time featurebook and otter in alternating rounds, to cancel drift in CPU speed."""
    rounds = []
    for _ in range(ROUND_COUNT):
        seconds, grades = time_grading(class_directory, jobs=1)
        otter_seconds, scores = time_otter(name, class_directory)
        rows_by_file = {row["submission"]: row for row in grades}
        for file, otter_scores in scores.items():
            points = {
                question_id: float(rows_by_file[file][question_id].replace("waiting", "0"))
                for question_id in otter_scores
            }
            assert otter_scores == points, f"{file} differs."
        rounds.append((seconds / len(grades), otter_seconds, otter_seconds * len(grades) / seconds))
    actual, otter_times, ratios = zip(*rounds, strict=True)
    print(
        f"{label}, {len(grades)} with one job: {statistics.median(actual):.3f} s each; "
        f"otter {statistics.median(otter_times):.2f} s; {statistics.median(ratios):.1f} times "
        f"({min(ratios):.1f} to {max(ratios):.1f})"
    )


def benchmark_plain() -> None:
    for name in COURSE.assignments:
        if name != PROJECT:
            compare_with_otter(name, name, create_synthetic_class(name, 200))


def benchmark_cells() -> None:
    """Time the students' own cells in this process, with no sandbox, plot, test or output."""
    class_directory, sources = create_synthetic_class("tfidf", 200), read_sources(COURSE, "tfidf")
    archive = zipfile.ZipFile(class_directory / DOWNLOAD)
    notebooks = [nbformat.reads(archive.read(file).decode(), 4) for file in archive.namelist()]
    code = [
        [cell.source for cell in notebook.cells if cell.cell_type == "code"][1:]
        for notebook in notebooks
    ]
    code = [[cell for cell in cells if not re.search(r"plt\.|grader\.", cell)] for cells in code]
    provided_names = {
        "my_numbers": lambda student_id: SimpleNamespace(
            **select_variant(sources.variants, student_id)
        )
    }
    rounds = []
    for _ in range(ROUND_COUNT):
        start = time.perf_counter()
        for cells in code:
            names = dict(provided_names)
            for cell in cells:
                with suppress_output(), contextlib.suppress(Exception):
                    exec(cell, names)
        bare_seconds = time.perf_counter() - start
        rounds.append(
            (
                bare_seconds / 200,
                time_grading(class_directory, jobs=1)[0] / 200,
                time_otter("tfidf", class_directory)[0],
            )
        )
    bare_seconds, actual, otter_seconds = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"tfidf's own cells: {bare_seconds:.3f} s each; "
        f"graded, {actual:.3f} s; by otter, {otter_seconds:.2f} s"
    )


def benchmark_exploring() -> None:
    compare_with_otter(
        "galton, exploring",
        "galton",
        append_cells(create_synthetic_class("galton", 100), EXPLORATION_CELLS),
    )
    assigned_plots = [re.sub(r"(?m)^sns\.", "grid = sns.", cell) for cell in EXPLORATION_CELLS]
    compare_with_otter(
        "galton, plots in variables",
        "galton",
        append_cells(create_synthetic_class("galton", 100), assigned_plots),
    )


def benchmark_trust() -> None:
    seconds, _ = time_grading(create_synthetic_class(LEAST_SQUARES, 200), 1, "--trust")
    print(f"--trust, 200 with one job: {seconds / 200:.3f} s each")


def benchmark_container() -> None:
    if not (shutil.which("docker") or shutil.which("podman")):
        return print("--container: not run, since there is neither Docker nor Podman")
    first, second = (
        time_grading(create_synthetic_class(LEAST_SQUARES, 1), 1, "--container")[0]
        for _ in range(2)
    )
    seconds, _ = time_grading(create_synthetic_class(LEAST_SQUARES, 200), 1, "--container")
    print(
        f"--container, 200 with one job: {seconds / 200:.3f} s each; one alone {second:.1f} s, "
        f"and {first:.1f} s the first time, which builds the image if there is none"
    )


def benchmark_project() -> None:
    seconds, _ = time_grading(create_synthetic_class(PROJECT, 400), jobs=2)
    print(f"{PROJECT}, 400 with two jobs: {seconds:.1f} s")
    print(f"{PROJECT}, its slowest public check: {max(time_public_checks(PROJECT)):.2f} s")


def benchmark_cores() -> None:
    """Compare grading times with 1 and 2 jobs, without the overhead of memory sampling."""
    pairs = [
        [time_grading(create_synthetic_class(LEAST_SQUARES, 200), jobs)[0] for jobs in (1, 2)]
        for _ in range(5)
    ]
    one, two = map(statistics.median, zip(*pairs, strict=True))
    ratios = [alone / together for alone, together in pairs]
    print(
        f"200: one job {one:.1f} s, two jobs {two:.1f} s; {statistics.median(ratios):.2f} times "
        f"({min(ratios):.2f} to {max(ratios):.2f})"
    )


def benchmark_scale() -> None:
    for student_count, jobs in ((200, 2), (2000, 2)):
        class_directory = create_synthetic_class(LEAST_SQUARES, student_count)
        with sample_memory() as memory:
            seconds, _ = time_grading(class_directory, jobs)
        print(f"{student_count} with {jobs} job(s): {seconds:.1f} s, peak {max(memory)} MB")


def benchmark_gradebook() -> None:
    class_directory = create_synthetic_class(LEAST_SQUARES, 400, accidents=True)
    seconds, _ = time_grading(
        class_directory, 2, "--gradebook", class_directory / "synthetic-gradebook.csv"
    )
    otter_seconds, _ = time_otter(LEAST_SQUARES, create_synthetic_class(LEAST_SQUARES, 200))
    print(
        f"400 with accidents, download to gradebook: {seconds:.1f} s; "
        f"otter, at its rate with one job: {otter_seconds * 400:.0f} s"
    )


def benchmark_cold() -> None:
    for name in (LEAST_SQUARES, PROJECT):
        notebook, root = (
            get_release_directory() / name / "solution" / f"{name}.ipynb",
            create_directory(),
        )
        autograder = get_release_directory() / name / "autograder.zip"
        zipfile.ZipFile(autograder).extractall(root / "source")
        for part in ("submission", "results"):
            (root / part).mkdir()
        (root / "submission" / notebook.name).write_bytes(notebook.read_bytes())
        entry_point = ("python", "-m", "featurebook.grading.gradescope", root)
        gradescope = measure_median_time(*entry_point, cwd=root / "source" / "files")
        command = statistics.median(
            time_command("featurebook", "grade", notebook, "--out", create_directory())
            for _ in range(3)
        )
        otter_seconds = time_command("otter", "run", "-a", autograder, notebook, cwd=root)
        print(
            f"{name}, one cold: Gradescope's entry {gradescope:.2f} s, grade {command:.2f} s; "
            f"otter run {otter_seconds:.2f} s; "
            f"{otter_seconds / gradescope:.1f} and {otter_seconds / command:.1f} times"
        )


def benchmark_release() -> None:
    """Time `featurebook release`, and `otter assign` on a smaller, five-question assignment."""
    raw, code = nbformat.v4.new_raw_cell, nbformat.v4.new_code_cell
    cells = [raw("# ASSIGNMENT CONFIG\ngenerate: true\nexport_cell: false")]
    cells.append(code("import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd"))
    for index in range(5):
        cells += [raw(f"# BEGIN QUESTION\nname: q{index}"), raw("# BEGIN SOLUTION")]
        cells += [code(f"def f{index}(x):\n    return np.sum(x) # SOLUTION"), raw("# END SOLUTION")]
        cells += [raw("# BEGIN TESTS"), code(f"assert f{index}([1, 2]) == 3")]
        cells += [code(f"# HIDDEN\nassert f{index}([2]) == 2"), raw("# END TESTS")]
        cells.append(raw("# END QUESTION"))
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
    directory = create_directory()
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), directory / "hw.ipynb")
    otter_seconds = measure_median_time("otter", "assign", "hw.ipynb", "dist", cwd=directory)
    print(f"otter assign: {otter_seconds:.2f} s")
    for name in COURSE.assignments:
        seconds = measure_median_time(
            "featurebook", "release", "--out", directory, "--assignment", name
        )
        print(f"release {name}: {seconds:.2f} s; {otter_seconds / seconds:.1f} times")
    seconds = measure_median_time("featurebook", "release", "--out", directory)
    print(f"release all {len(COURSE.assignments)}: {seconds:.2f} s")


def benchmark_submit() -> None:
    archive = zipfile.ZipFile(create_synthetic_class(LEAST_SQUARES, 10) / DOWNLOAD)
    command = [BIN / "featurebook", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        url = re.findall(r"http\S+", server.stdout.readline())[0]
        time.sleep(10)  # Simulate the page load time, during which the grader initializes.
        replies = [
            requests.post(f"{url}grade", files={"file": (name, archive.read(name))})
            for name in archive.namelist()
        ]
        server.terminate()
    assert all("page" in reply.json() for reply in replies)
    times = [reply.elapsed.total_seconds() for reply in replies]
    print(f"Submit page: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
    print(f"--help: {measure_median_time('featurebook', '--help'):.2f} s")


@cache
def time_public_checks(name: str) -> list[float]:
    notebook = nbformat.read(get_release_directory() / name / "solution" / f"{name}.ipynb", 4)
    NotebookClient(notebook).execute(cwd=create_directory())
    checks = (cell for cell in notebook.cells if cell.source.startswith("grader.check("))
    timestamps = (
        list(map(datetime.fromisoformat, cell.metadata.execution.values())) for cell in checks
    )
    return [(max(cell_times) - min(cell_times)).total_seconds() for cell_times in timestamps]


def benchmark_check() -> None:
    times = [
        seconds
        for name in COURSE.assignments
        if name != PROJECT
        for seconds in time_public_checks(name)
    ]
    print(f"grader.check: median {statistics.median(times):.3f} s, slowest {max(times):.3f} s")


def benchmark_baseline() -> None:
    """Compare with the `featurebook` command in $BASELINE_FEATUREBOOK, such as the last release.

    Each version grades its own synthetic class, in its own course. The two take turns.
    """
    program = Path(os.environ["BASELINE_FEATUREBOOK"])
    course_root = program.parents[2]
    for name in COURSE.assignments:
        if name == PROJECT or not (course_root / "autograder" / name).is_dir():
            continue
        baseline_class = create_directory()
        options = "--assignment", name, "--students", 200, "--no-grade", "--no-accidents"
        time_command(program, "demo", "--out", baseline_class, *options, cwd=course_root)
        rounds = []
        for _ in range(ROUND_COUNT):
            arguments = baseline_class / DOWNLOAD, "--out", create_directory(), "--jobs", 1
            baseline = time_command(program, "grade", *arguments, cwd=course_root)
            rounds.append((time_grading(create_synthetic_class(name, 200), jobs=1)[0], baseline))
        current, baseline = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name}, 200 with one job: {current:.1f} s; the baseline, {baseline:.1f} s")


DEFAULT_PARTS = ("plain", "exploring", "trust", "container", "project", "cold", "submit", "check")

if __name__ == "__main__":
    parts = {
        name.removeprefix("benchmark_"): function
        for name, function in dict(globals()).items()
        if name.startswith("benchmark_")
    }
    names = sys.argv[1:] or DEFAULT_PARTS
    if unknown := set(names) - set(parts):
        sys.exit(f"Unknown part {min(unknown)}. The parts are {', '.join(parts)}.")
    with TEMPORARY_ROOT:
        for name in names:
            parts[name]()
