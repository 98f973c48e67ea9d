"""Tests the bundled course's synthetic class, and its report and feedback pages in a browser."""

import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from click.testing import CliRunner
from small_course import read_csv_rows
from submission_builders import copy_course

from featurebook.cli import main
from featurebook.course.layout import get_bundled_course

COURSE = get_bundled_course()


def run_demo(directory, assignment, student_count):
    """Run `featurebook demo` in a course copy. Large classes use a shorter cell timeout."""
    copy_course(directory)
    if student_count > 10:
        (directory / "autograder/settings.yml").write_text(
            "seed: 7\ncourse_id: test\nlimits: {cell_seconds: 3}"
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        options = ["--out", "demo", "--assignment", assignment, "--students", str(student_count)]
        process = CliRunner().invoke(main, ["demo", *options], catch_exceptions=False)
    assert process.exit_code == 0, process.output
    return directory / "demo"


def assert_expected_scores(directory):
    expected_rows = read_csv_rows(directory / "synthetic-scores.csv")
    grades = read_csv_rows(directory / "synthetic-results/grades.csv")
    assert [(r["student"], r["status"], r["score"] or r["score_so_far"]) for r in grades] == [
        (row["student"], row["status"], row["score"])
        for row in expected_rows
        if row["status"] != "missing"
    ]
    return expected_rows


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return run_demo(tmp_path_factory.mktemp("course"), "least-squares", 20)


def test_grades_and_upload_equal_expected_scores(directory):
    expected_rows = assert_expected_scores(directory)
    assert len({row["accident"] for row in expected_rows}) == 10
    assert len({row["score"] for row in expected_rows}) > 5
    max_score = float(read_csv_rows(directory / "synthetic-results/grades.csv")[0]["max_score"])
    uploaded = read_csv_rows(directory / "synthetic-results/gradebook.csv")[1:]
    assert {row["ID"]: row["least-squares (1001)"] for row in uploaded} == {
        expected["student_id"]: f"{float(expected['score']) / max_score * 100:.2f}"
        for expected in expected_rows
        if expected["score"]
    } | {
        expected["student_id"]: "EX"
        for expected in expected_rows
        if expected["accident"] == "excused"
    }
    with zipfile.ZipFile(directory / "synthetic-submissions.zip") as download:
        assert len(set(map(download.read, download.namelist()))) == len(download.namelist())


@pytest.mark.parametrize("name", sorted(set(COURSE.assignments) - {"least-squares"}))
@pytest.mark.slow
def test_other_assignments_equal_expected_scores(tmp_path, name):
    assert len(assert_expected_scores(run_demo(tmp_path, name, 4))) == 4


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (375, "dark")])
def test_pages_are_accessible_responsive_and_self_contained(directory, browser, width, scheme):
    results = directory / "synthetic-results"
    damaged, syntax_error = (next(results.glob(f"feedback/*student00{n}-*")) for n in (8, 9))
    with browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda event: requests.append(event))
        for path in (results / "report.html", damaged, syntax_error):
            requests.clear()
            page.goto(path.as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert requests == [path.as_uri()]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            audit = Axe().run(page)
            assert not audit.violations_count, audit.generate_report()


def test_report_lists_actions_and_sorts_by_keyboard(directory, browser):
    scores = [row["score"] for row in read_csv_rows(directory / "synthetic-results/grades.csv")]
    ascending = sorted(filter(None, scores), key=float)
    with browser.new_page() as page:
        page.goto((directory / "synthetic-results/report.html").as_uri())
        assert page.locator("#action-count").inner_text() == "3 things to do"
        codes = page.locator(".action").evaluate_all("groups => groups.map(g => g.dataset.code)")
        assert codes == ["rejected", "missing", "limit_exceeded"]
        for order in (ascending, ascending[::-1]):
            page.get_by_role("button", name="Score").press("Enter")
            assert page.locator("#students td:nth-child(3)").all_inner_texts() == [*order, ""]
        page.locator("#students tbody a").first.click()
        assert page.locator(".score strong").inner_text() == ascending[-1]
