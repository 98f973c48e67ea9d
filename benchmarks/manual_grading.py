"""Times manual grading in a large class: showing the next answer, and applying adjustments.

Run it with `python benchmarks/manual_grading.py`. It grades a few synthetic projects, and copies
their results to make up each class. It exits with status 1 if applying adjustments misses a target:
2 seconds for 400 students, and at most ten times that for 4,000. The pages need Chromium on PATH.
"""

import csv
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from playwright.sync_api import Page, sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from project_course import enlarge_class

FEATUREBOOK = Path(sys.executable).with_name("featurebook")
SMALL_CLASS_SIZE, LARGE_CLASS_SIZE = 400, 4000
MAX_SECONDS, MAX_RATIO = 2, 10
# Measures the time from a key press to one frame after the next answer and its figure render.
MEASURE_KEY_PRESS = """async () => {
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "f", bubbles: true }));
  await document.querySelector("article:not([hidden]) img")?.decode();
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""


def time_command(*arguments: object) -> float:
    """Run `featurebook` with `arguments`, and return the elapsed seconds."""
    start = time.perf_counter()
    subprocess.run([FEATUREBOOK, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_question_page(page: Page, url: str, answer_count: int) -> None:
    """Print the latency of moving to the next answer, at two answers a second."""
    page.goto(url)
    latencies = []
    for _ in range(answer_count):
        time.sleep(0.5)
        latencies.append(page.evaluate(MEASURE_KEY_PRESS))
    page.get_by_text("Saved.", exact=True).wait_for()
    median, maximum = statistics.median(latencies), max(latencies)
    print(f"{page.title()}: the next answer in {median:.0f} ms (slowest {maximum:.0f} ms)")


def time_question_pages(out: Path, answer_count: int) -> None:
    """Time each question page of `featurebook mark`."""
    command = [FEATUREBOOK, "mark", "--out", out, "--no-browser"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.search(r"http\S+", server.stdout.readline())[0])
            for url in page.locator(".queues a").evaluate_all("links => links.map(a => a.href)"):
                time_question_page(page, url, answer_count)
    finally:
        server.terminate()
        server.communicate()


def read_grades(out: Path) -> list[dict[str, str]]:
    """Return the rows of grades.csv."""
    with (out / "grades.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def time_adjustments(out: Path, repeat_count: int) -> float:
    """Return the median seconds to apply a score to every answer that needs manual grading."""
    time_command("grade", "--out", out)
    pending = [
        (row["student_id"], column)
        for row in read_grades(out)
        for column, cell in row.items()
        if cell == "waiting" and column != "status"
    ]
    durations = []
    for repeat in range(repeat_count):
        rows = [f"{student},{question},{repeat / 10},Graded" for student, question in pending]
        (out / "adjustments.csv").write_text("\n".join(["student,question,points,reason", *rows]))
        durations.append(time_command("grade", "--out", out))
        assert {row["status"] for row in read_grades(out)} == {"graded"}
    seconds = statistics.median(durations)
    print(f"{len(pending)} adjustments for {len(read_grades(out))} students: {seconds:.2f} s")
    return seconds


@click.command(help=__doc__)
@click.option("--graded", default=10, show_default=True, help="How many to grade, and not copy.")
@click.option("--answers", default=30, show_default=True, help="To grade in each page. 0 skips.")
@click.option("--repeats", default=3, show_default=True)
def main(graded: int, answers: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as directory:
        options = ["--assignment", "bikeshare", "--students", graded, "--no-accidents"]
        time_command("demo", "--out", directory, *options)

        def copy_class(name: str, student_count: int) -> Path:
            out = shutil.copytree(Path(directory, "synthetic-results"), Path(directory, name))
            enlarge_class(out, student_count)
            return out

        if answers:
            time_question_pages(copy_class("pages", SMALL_CLASS_SIZE), answers)
        small = time_adjustments(copy_class("small", SMALL_CLASS_SIZE), repeats)
        large = time_adjustments(copy_class("large", LARGE_CLASS_SIZE), repeats)
    print(f"Ratio: {large / small:.1f}")
    if small > MAX_SECONDS or large > MAX_RATIO * small:
        raise click.ClickException("A target was missed.")


if __name__ == "__main__":
    main()
