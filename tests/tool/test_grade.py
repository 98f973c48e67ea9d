"""Tests `featurebook grade` on plain files: submission detection and output files."""

import contextlib
import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from small_course import (
    BLANK,
    DAMAGED,
    HALVING,
    SCORES_2,
    SCORES_3,
    SCORES_4,
    build_notebook,
    build_zip,
    read_exports,
    read_files,
    replace_in_file,
    write_files,
)
from submission_builders import run_featurebook

from featurebook.grading.grader import Grader

CLASS = {"in/a.ipynb": SCORES_4, "in/b.ipynb": SCORES_3, "in/c.ipynb": DAMAGED}


@pytest.fixture
def graded_files(monkeypatch):
    """Return a list that records the name of each file passed to `Grader.grade_notebook`."""
    files, grade_notebook = [], Grader.grade_notebook

    def record_and_grade_notebook(self, notebook):
        files.append(notebook.file)
        return grade_notebook(self, notebook)

    monkeypatch.setattr(Grader, "grade_notebook", record_and_grade_notebook)
    return files


def test_single_notebook_prints_feedback_and_writes_exports(grade):
    write_files(".", {"hw.ipynb": SCORES_3})
    run = grade("hw.ipynb")
    assert "Twice as much: 3 of 4" in run.output and "That is x times x." in run.output
    [row] = run.rows
    expected = {"submission": "hw.ipynb", "status": "graded", "score": "3", "max_score": "4"}
    assert row.items() >= (expected | {"q1": "1", "q2": "2"}).items()
    assert "https://course.example/chapters/sums.html" in (run.out / row["feedback"]).read_text()
    [result] = [json.loads(text) for text in read_files("out/results").values()]
    assert (result["score"], result["extra_data"]["format"]) == (3, 1)


def test_directory_has_one_submission_per_file(grade):
    files = {
        "a/hw.ipynb": SCORES_4,
        "b/hw.ipynb": SCORES_3,
        "b/HW.ipynb": SCORES_2,
        "script.py": "def double(x):\n    return 2 * x\n",
        "no-extension": SCORES_4,
        "drafts.zip": build_zip({"1.ipynb": SCORES_2, "2.ipynb": SCORES_2, "3.ipynb": SCORES_4}),
        "cut.ipynb": DAMAGED,
        "essay.pdf": "%PDF",
        ".ipynb_checkpoints/hw.ipynb": BLANK,
    }
    before = read_files(write_files("in", files))
    Path("in/link.ipynb").symlink_to(Path("autograder/doubling/solution.py").resolve())
    run = grade("in", "in/a/hw.ipynb", "--source", "files")
    assert run.get_scores() == {
        "in/a/hw.ipynb": "4",
        "in/b/hw.ipynb": "3",
        "HW.ipynb": "2",
        "script.py": "2",
        "no-extension": "4",
        "drafts.zip": "4",
        "cut.ipynb": "rejected",
    }
    assert len({name.casefold() for name in read_files("out/feedback")}) == 7
    unused = [line.split()[0] for line in run.warnings["unused_file"]]
    assert unused == ["in/link.ipynb", "in/essay.pdf"]
    assert "in/.ipynb_checkpoints" in run.report.text
    Path("in/link.ipynb").unlink()
    assert read_files("in") == before


def test_assignments_can_be_mixed_or_restricted(grade):
    write_files("in", {"a.ipynb": SCORES_3, "b.ipynb": HALVING})
    columns = ("assignment", "score", "max_score", "q1", "q2", "q3")
    assert [[row[c] for c in columns] for row in grade("in").rows] == [
        ["doubling", "3", "4", "1", "2", ""],
        ["halving", "7", "7", "2", "", "5"],
    ]
    only = grade("in", "--assignment", "halving", out="halving-only")
    assert only.get_scores() == {"a.ipynb": "rejected", "b.ipynb": "7"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chapters"], "There is no notebook, script or zip in chapters"),
        (["chapters", "--assignment", "x"], "Choose one of doubling, halving"),
        (["chapters", "--column", "x"], "--column needs --gradebook"),
    ],
)
def test_invalid_arguments_write_nothing(grade, arguments, message):
    run = grade(*arguments)
    assert run.exit_code and message in run.output and not run.out.exists()


def test_student_text_is_escaped_in_csv_and_html(grade):
    markup = build_notebook(
        "raise ValueError('<script>x</script>')", "def double(x): return '<img>'"
    )
    names = ["=1+1.ipynb", " @x.ipynb", "a;-1.ipynb", "<img src=x>.ipynb", "字" * 80 + ".ipynb"]
    write_files("in", dict.fromkeys([*names, os.fsdecode(b"\xff.ipynb")], markup))
    run = grade("in")
    assert {"'=1+1.ipynb", "' @x.ipynb", "a;'-1.ipynb"} < run.get_scores().keys()
    assert not run.report("img") and len(run.report("script")) == 1
    for row in run.rows:
        page = (run.out / row["feedback"]).read_text("utf-8")
        assert "&lt;script&gt;" in page and "<script" not in page and "<img" not in page


def test_result_is_reused_until_code_tests_or_limits_change(grade, graded_files):
    write_files(".", CLASS)
    grade("in")
    first = read_exports("out")
    graded_files.clear()
    assert "2 unchanged" in grade("in").output
    assert not graded_files and read_exports("out") == first

    write_files(".", {"in/b.ipynb": SCORES_2})
    assert grade("in").warnings["score_changed"] == ["b.ipynb: From 3 to 2, on other code."]
    assert graded_files == ["b.ipynb"]

    replace_in_file("autograder/doubling/solution.py", "20", "21")
    assert grade("in").warnings["score_changed"][0] == "a.ipynb: From 4 to 2, on the same code."

    graded_files.clear()
    replace_in_file("autograder/settings.yml", "0.5", "0.6")
    assert len(grade("in").warnings["score_changed"]) == 2
    assert len(graded_files) == 2


def test_grader_error_gives_no_score_and_is_retried(grade, warm_runner, monkeypatch):
    write_files(".", CLASS)
    with monkeypatch.context() as patch:
        patch.setattr(warm_runner, "start_worker", None)
        run = grade("in")
    assert run.exit_code == 1 and "The grader failed on 2 of 3" in run.output
    assert [(row["status"], row["score"]) for row in run.rows[:2]] == [("error", "")] * 2
    assert grade("in").get_scores() == {"a.ipynb": "4", "b.ipynb": "3", "c.ipynb": "rejected"}


@pytest.mark.parametrize("out", ["in/out", "in"])
def test_output_directory_inside_input_is_not_graded(grade, out):
    write_files("in", {"a_1_2_hw.ipynb": SCORES_4, "b_3_4_hw.ipynb": SCORES_3})
    grade("in", out=out)
    first = read_exports("in")
    assert grade("in", out=out).get_scores("student_id") == {"1": "4", "3": "3"}
    assert read_exports("in") == first and f"{out}/feedback.zip"[3:] in first
    assert not grade("in", out="elsewhere").warnings


def test_edited_export_is_not_overwritten(grade):
    write_files(".", {"a.ipynb": SCORES_4})
    grade("a.ipynb")
    replace_in_file("out/grades.csv", "graded", "checked")
    before = read_files("out")
    run = grade("a.ipynb")
    assert run.exit_code == 1 and "has been edited" in run.output and read_files("out") == before
    assert "add a row to out/adjustments.csv" in run.output


def test_disk_full_at_any_write_is_recoverable(grade, monkeypatch):
    write_files("in", {"a_1_2_hw.ipynb": SCORES_4, "b_3_4_hw.ipynb": DAMAGED})
    grade("in", out="unbroken")
    uninterrupted, write_bytes = read_exports("unbroken"), Path.write_bytes
    for allowed_writes in itertools.count():
        writes = itertools.count()

        def write_until_disk_full(path, data, allowed_writes=allowed_writes, writes=writes):
            if next(writes) < allowed_writes:
                return write_bytes(path, data)
            write_bytes(path, data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_bytes", write_until_disk_full)
            run = grade("in", "--jobs", "1", out=f"out{allowed_writes}")
        if run.exit_code == 0:
            break
        assert "No space left on device" in run.output and "same command" in run.output
        assert read_exports(run.out).items() <= uninterrupted.items()
        grade("in", out=f"out{allowed_writes}")
        assert read_exports(run.out) == uninterrupted
    assert allowed_writes > 8


def read_score(result_path):
    with contextlib.suppress(FileNotFoundError):
        return json.loads(result_path.read_text())["score"]


@pytest.mark.skipif(sys.platform != "linux", reason="The sandbox takes Linux.")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_run_keeps_finished_results(grade, graded_files, signal_number):
    replace_in_file("autograder/settings.yml", "0.5", "600")
    write_files(".", CLASS)
    before = (grade("in").out / "grades.csv").read_bytes()
    replace_in_file("autograder/doubling/solution.py", "20", "21")
    write_files(
        ".", {"in/c.ipynb": build_notebook("import time; time.sleep(600)", "double_ten = 1")}
    )
    [result_path] = Path("out/results").glob("b-*.json")
    command = [Path(sys.executable).with_name("featurebook"), "grade", "in", "--out", "out"]
    with subprocess.Popen([*command, "--jobs", "1"], stderr=subprocess.PIPE) as process:
        while read_score(result_path) != 1 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal_number)
        try:
            assert b"Traceback" not in process.communicate(timeout=100)[1]
        finally:
            process.kill()
    assert process.returncode and Path("out/grades.csv").read_bytes() == before
    graded_files.clear()
    write_files(".", {"in/c.ipynb": DAMAGED})
    assert len(grade("in").warnings["score_changed"]) == 2 and not graded_files


def test_report_starts_with_statistics_and_action_count(grade):
    notebooks = [SCORES_4, SCORES_3, SCORES_3, SCORES_2, BLANK, DAMAGED]
    run = grade(write_files("in", {f"{n}.ipynb": notebook for n, notebook in enumerate(notebooks)}))
    histogram, questions, mistakes, _ = (
        [row.get_text("|", strip=True) for row in rows("tr")] for rows in run.report("tbody")
    )
    assert [band for band in histogram if not band.endswith("|0")] == [
        *("90–100%|1", "70–79%|2", "50–59%|1", "0–9%|1")
    ]
    assert questions == ["q1: The function|Sums|40%|1.2 of 2", "q2: By hand|Sums|60%|1.2 of 2"]
    assert mistakes == ["q1: squaring|1.ipynb|2.ipynb|2|Sums"]
    figures = run.report.select_one(".figures").get_text("|", strip=True)
    assert figures == "Final scores|5 of 6|Mean|2.4 of 4|Median|3|Rejected|1"
    assert [heading.text for heading in run.report("h2")[:2]] == ["Twice as much", "2 things to do"]
    assert run.warnings["duplicate_code"] == ["1.ipynb: The same as 2.ipynb."]
    page = (run.out / run.rows[1]["feedback"]).read_text("utf-8")
    assert page.partition("<details>")[0].count("That is x times x.") == 1


QUESTIONS, SOLUTION = "autograder/doubling/questions.py", "autograder/doubling/solution.py"
MISTAKES, SETTINGS = "autograder/doubling/mistakes.yml", "autograder/settings.yml"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (SOLUTION, "= 20", "= 'twenty'", "in solution.py, double_ten is 'twenty', but"),
        (SOLUTION, "= 20", "= (20", "solution.py. SyntaxError"),
        (SOLUTION, "= 20", "= twenty", "solution.py, line 4. NameError"),
        (QUESTIONS, "points=", "point=", "questions.py, line 8. TypeError"),
        (QUESTIONS, '[{"x": 4}]', '{"x": 4}', "calls are lists of dicts"),
        (QUESTIONS, '"q2"', '"q1"', "two questions with the id q1"),
        (QUESTIONS, "=2)])", "=2)], ['q11'])", "builds_on has q11"),
        (MISTAKES, "x * x", "x *", "the code of squared in mistakes.yml. SyntaxError"),
        (MISTAKES, "x * x", "x * z", "name 'z' is not defined"),
        (SETTINGS, "seed", "sede", "no setting 'sede'"),
        (
            SETTINGS,
            "limits: {cell_seconds: 0.5}",
            "limits:\ncell_seconds: 9",
            "no setting 'cell_seconds'",
        ),
        (SETTINGS, "{cell_seconds: 0.5}", "cell_seconds:9", "must hold `name: value` lines"),
        ("_config.yml", "https://", "", "the site's full URL"),
        ("_config.yml", "url", "ulr", "the site's full URL"),
    ],
)
def test_course_error_is_reported_before_grading(grade, file, old, new, message):
    replace_in_file(file, old, new)
    run = grade(write_files("in", CLASS))
    assert (run.exit_code, (run.out / "grades.csv").exists()) == (1, False)
    assert message in run.output


def test_indistinguishable_assignments_are_rejected(grade):
    shutil.copytree("autograder/doubling", "autograder/copy")
    shutil.copy("exercises/doubling.md", "exercises/copy.md")
    assert "cannot be told apart" in grade(write_files("in", CLASS)).output


def test_dropped_question_lists_changed_scores(grade):
    grade(
        write_files(
            "in", {"a.ipynb": SCORES_4, "b.ipynb": SCORES_3, "c.ipynb": SCORES_2, "d.ipynb": BLANK}
        )
    )
    replace_in_file(QUESTIONS, "points=2", "points=0")
    for _ in range(2):
        run = grade("in")
        assert run.warnings["score_changed"] == [
            "b.ipynb: From 3 of 4 (75.0%) to 1 of 2 (50.0%), on the same code.",
            "c.ipynb: From 2 of 4 (50.0%) to 2 of 2 (100.0%), on the same code.",
        ]
    assert "q2: By hand|Sums|Dropped" in run.report.get_text("|", strip=True)
    assert "not counted" in run.read_feedback("c.ipynb")


def test_built_in_course_rejects_other_courses_notebooks(grade, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("downloads"))
    own_notebook, other_notebook = (
        build_notebook("def rss(y, h): ...", f'grader.check("{q}")') for q in ("q1", "q9")
    )
    run = grade(
        write_files(
            "own", {"a.ipynb": own_notebook, "b.ipynb": own_notebook, "c.ipynb": other_notebook}
        )
    )
    assert "least-squares in the built-in course" in run.output
    assert "least-squares in the built-in course" in run.report.text
    run = grade(
        write_files("foreign", {"a.ipynb": other_notebook, "b.ipynb": other_notebook}), out="other"
    )
    assert (run.exit_code, "your own course's directory" in run.output) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="The sandbox takes Linux.")
def test_non_latin_file_name_prints_as_cp1252(grade):
    write_files(".", {"李明.ipynb": SCORES_4[:30]})
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    process = run_featurebook("grade", "李明.ipynb", "--out", "out", env=environment)
    assert process.returncode == 0, process.stderr
    assert r"\u674e\u660e.ipynb is damaged" in process.stdout


def test_environment_issue_is_reported_with_cause_and_no_score(grade):
    files = {
        "library.ipynb": build_notebook(
            "from laptop_only import double as d\ndef double(x): return d(x)", "double_ten = 20"
        ),
        "file.ipynb": build_notebook("def double(x): return open('mine.csv')"),
        "unused.ipynb": build_notebook(
            "import laptop_only", "def double(x): return x + x", "double_ten = 20"
        ),
    }
    run = grade(write_files("in", files))
    scores = {"file.ipynb": "waiting", "library.ipynb": "waiting", "unused.ipynb": "4"}
    assert run.get_scores() == scores
    file_line, library_line = run.warnings["environment_issue"]
    assert "mine.csv" in file_line and "laptop_only" in library_line
    write_files("out", {"adjustments.csv": "student,question,points,reason\nlibrary.ipynb,q1,2,"})
    assert grade().warnings["environment_issue"] == [file_line]
