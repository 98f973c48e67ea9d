"""Kills `featurebook grade` at random points and fills its disk, then verifies the output.

Run it with `python benchmarks/stress.py --students 2000`. It grades the class about three times
over, and stops at the first fault. The small disk is a tmpfs in a private namespace, so it needs
Linux, `unshare` and `nsenter`, but not root.
"""

import contextlib
import csv
import json
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click

FEATUREBOOK = Path(sys.executable).with_name("featurebook")
SUMMARY_BYTES = 32_768
CAPTURE_OUTPUT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def start_grading(directory: Path, out: Path) -> subprocess.Popen[str]:
    download, gradebook = (
        directory / "synthetic-submissions.zip",
        directory / "synthetic-gradebook.csv",
    )
    launcher = []
    # SQLite resolves symlinks, so the grader cannot access the tmpfs through a /proc path.
    if match := re.fullmatch(r"/proc/(\d+)/root(.*)", str(out)):
        launcher = [
            "nsenter",
            f"--target={match[1]}",
            "--user",
            "--mount",
            "--preserve-credentials",
            f"--wd={Path.cwd()}",
        ]
        out = Path(match[2])
    command = [*launcher, FEATUREBOOK, "grade", download, "--gradebook", gradebook, "--out", out]
    return subprocess.Popen(command, **CAPTURE_OUTPUT)


def grade_to_completion(directory: Path, out: Path) -> dict[str, bytes]:
    """Run to completion, check that no finished result is regraded, and return the exports."""
    finished_count = sum("tests" in json.loads(p.read_bytes()) for p in out.glob("results/*.json"))
    process = start_grading(directory, out)
    output, _ = process.communicate()
    assert process.returncode == 0, output
    # A kill can occur between saving a result and exporting it, so `reused` may be larger.
    reused = re.search(r"\((\d+) unchanged", output)
    assert (int(reused[1]) if reused else 0) >= finished_count, "A result was computed again."
    return read_exports(out)


def read_exports(out: Path) -> dict[str, bytes]:
    """Read every file in `out` except the lock and the database, which depends on write order."""
    excluded = (".lock", ".sqlite", ".sqlite-journal")
    files = (path for path in out.rglob("*") if path.is_file() and path.suffix not in excluded)
    return {str(path.relative_to(out)): path.read_bytes() for path in files}


def check_partial_output(out: Path, baseline: dict[str, bytes]) -> int:
    """Check that each export in `out` equals its `baseline` entry, and return the result count."""
    files = {name: data for name, data in read_exports(out).items() if ".featurebook" not in name}
    differing = [name for name, data in files.items() if baseline[name] != data]
    assert not differing, f"These differ from an uninterrupted run's: {differing}"
    return sum(name.startswith("results/") for name in files)


def check_resumed_output(directory: Path, out: Path, baseline: dict[str, bytes]) -> None:
    differing = {name for name, _ in grade_to_completion(directory, out).items() ^ baseline.items()}
    assert not differing, f"These differ from an uninterrupted run's: {sorted(differing)}"


def check_expected_scores(directory: Path, grades: bytes) -> None:
    expected_rows = csv.DictReader((directory / "synthetic-scores.csv").read_text().splitlines())
    expected = {
        row["student_id"]: row["score"] for row in expected_rows if row["status"] != "missing"
    }
    rows = csv.DictReader(grades.decode().splitlines())
    actual = {row["student_id"]: row["score"] or row["score_so_far"] for row in rows}
    assert actual == expected, f"Unexpected scores: {actual.items() ^ expected.items()}"


def run_kill_trials(
    directory: Path, baseline: dict[str, bytes], kills: int, rng: random.Random
) -> None:
    out, total = directory / "killed", sum(name.startswith("results/") for name in baseline)
    result_count = 0
    # The last trial kills the process at about the time that it writes the summary files.
    for kill_after in [*sorted(rng.choices(range(total), k=kills - 1)), total]:
        process = start_grading(directory, out)
        while len(list(out.glob("results/*.json"))) < kill_after and process.poll() is None:
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.1))
        signal_number = rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
        process.send_signal(signal_number)
        signal_time = time.monotonic()
        process.communicate()
        seconds = time.monotonic() - signal_time
        previous_count, result_count = result_count, check_partial_output(out, baseline)
        assert result_count >= max(previous_count, kill_after), "Finished work was lost."
        print(f"{signal_number.name} took {seconds:.1f} s, and kept {result_count} of {total}.")
    check_resumed_output(directory, out, baseline)


@contextlib.contextmanager
def mount_small_disk(mount_point: Path, size: int) -> Iterator[Path]:
    mount_point.mkdir()
    script = f'mount -t tmpfs -o size={size} tmpfs "$0" && echo mounted && cat'
    # As root, the grader would switch to user ids that this namespace does not map.
    identity = ["--map-user=1000", "--map-group=1000", "--keep-caps"]
    command = ["unshare", *identity, "--mount", "sh", "-c", script, mount_point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, **CAPTURE_OUTPUT) as mount_process:
        assert (line := mount_process.stdout.readline()) == "mounted\n", line
        yield Path(f"/proc/{mount_process.pid}/root{mount_point}")


def run_disk_full_trials(
    directory: Path, baseline: dict[str, bytes], fills: int, rng: random.Random
) -> None:
    required_bytes = sum(-(-len(data) // 4096) * 4096 for data in baseline.values())
    required_bytes += (directory / "baseline" / "gradebook.sqlite").stat().st_size
    size = 2 * required_bytes
    with mount_small_disk(directory / "disk", size) as disk:
        out, filler = disk / "out", disk / "filler"
        # The last trial has enough free space for every file except the summaries.
        for free_bytes in [
            *sorted(rng.choices(range(required_bytes), k=fills - 1)),
            required_bytes - SUMMARY_BYTES,
        ]:
            filler.write_bytes(bytes(size - min(free_bytes, required_bytes - SUMMARY_BYTES)))
            process = start_grading(directory, out)
            output, _ = process.communicate()
            assert process.returncode == 1 and re.search("No space left|disk is full", output), (
                output
            )
            assert "Traceback" not in output, output
            result_count = check_partial_output(out, baseline)
            print(f"The disk filled at {free_bytes // 1024} KB: {result_count} results kept.")
        filler.unlink()
        check_resumed_output(directory, out, baseline)


@click.command(help=__doc__)
@click.option("--students", default=200, show_default=True)
@click.option("--assignment", default="least-squares", show_default=True)
@click.option("--kills", default=8, show_default=True)
@click.option("--fills", default=3, show_default=True)
@click.option("--accidents/--no-accidents", default=True, help="Including infinite loops.")
@click.option("--seed", default=0, show_default=True)
def main(
    students: int, assignment: str, kills: int, fills: int, accidents: bool, seed: int
) -> None:
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        demo = [FEATUREBOOK, "demo", "--no-grade", "--out", directory, "--assignment", assignment]
        demo += ["--students", str(students), "--accidents" if accidents else "--no-accidents"]
        subprocess.run(demo, check=True, stdout=subprocess.DEVNULL)
        baseline = grade_to_completion(directory, directory / "baseline")
        check_expected_scores(directory, baseline["grades.csv"])
        run_kill_trials(directory, baseline, kills, rng)
        run_disk_full_trials(directory, baseline, fills, rng)
    print("Every score is as expected, and both resumed runs give an uninterrupted run's exports.")


if __name__ == "__main__":
    main()
