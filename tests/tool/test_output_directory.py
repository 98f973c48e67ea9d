"""Later runs add submissions to an output directory and preserve its existing data."""

import base64
import contextlib
import json
import lzma
import re
import shutil
import sqlite3
import threading
import time
from pathlib import Path

import pytest
from small_course import (
    DAMAGED,
    HALVING,
    SCORES_2,
    SCORES_3,
    SCORES_4,
    build_zip,
    read_exports,
    read_files,
    write_files,
)
from submission_builders import NAME, build_solution, copy_course, find_cell_index, to_bytes

from featurebook.authoring import Answers
from featurebook.checks.serialization import serialize_value
from featurebook.checks.variants import get_variant_index
from featurebook.course.layout import Course
from featurebook.course.sources import read_sources
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.release.notebooks import build_download_json, fill_answers, fill_student_id

CANVAS = {"ann_101_901_hw.ipynb": SCORES_4, "bo_102_902_hw.ipynb": SCORES_3}
EXPORT = "Student,ID,Section,HW (8)\nPoints Possible,,,4\nAnn,101,S,\nBo,102,S,\nCy,103,S,\n"
PLAIN = {
    "ann.ipynb": SCORES_4,
    "hw.ipynb": SCORES_3,
    "x/same.ipynb": SCORES_2,
    "y/same.ipynb": SCORES_2,
}


@pytest.fixture
def first_exports(grade):
    write_files(".", {"download.zip": build_zip(CANVAS), "export.csv": EXPORT})
    assert grade("download.zip", "--gradebook", "export.csv").exit_code == 0
    Path("download.zip").unlink()
    Path("export.csv").unlink()
    return read_exports("out")


def test_exports_are_rebuilt_from_database_alone(grade, first_exports):
    shutil.rmtree("autograder")
    shutil.rmtree("out/feedback")
    shutil.rmtree("out/results")
    for name in ("grades.csv", "gradebook.csv", "feedback.zip", "report.html"):
        Path("out", name).unlink()
    assert grade().exit_code == 0 and read_exports("out") == first_exports


def test_late_notebook_is_added_to_class_and_upload(grade, first_exports):
    write_files(".", {"cy_LATE_103_950_hw.ipynb": SCORES_2})
    run = grade("cy_LATE_103_950_hw.ipynb")
    assert run.get_scores("student") == {"Ann": "4", "Bo": "3", "Cy": "2"}
    assert run.read_upload("HW (8)") == {"101": "4.00", "102": "3.00", "103": "2.00"}
    assert run.warnings == {"late": ["Cy"]} and "Graded 3 of 3." in run.output
    exports = read_exports("out")
    assert all(
        exports[n] == data
        for n, data in first_exports.items()
        if n.startswith(("results", "feedback/"))
    )


@pytest.mark.parametrize(
    "files",
    [
        {"download.zip": build_zip(CANVAS)[:200]},
        {"ann_101_950_hw.ipynb": DAMAGED},
        {"ann_101_950_hw.ipynb": HALVING},
        {"from-email.ipynb": SCORES_2},
    ],
    ids=["cut-off download", "damaged resubmission", "other assignment", "no id"],
)
@pytest.mark.parametrize("options", [[], ["--gradebook", "export.csv"]])
def test_later_input_does_not_lose_grades(grade, first_exports, files, options):
    write_files(".", files | {"export.csv": EXPORT})
    run = grade(*files, *options)
    rows = [(r["student"], r["score"]) for r in run.rows if r["assignment"] == "doubling"]
    is_other_assignment = HALVING in files.values()
    assert run.exit_code == int(bool(options) and is_other_assignment)
    assert rows[:2] == [("Ann", "4"), ("Bo", "3")]
    assert (
        run.read_upload("HW (8)") == {"101": "4.00", "102": "3.00"}
        and first_exports.keys() <= read_exports("out").keys()
    )


def test_truncated_download_leaves_no_row_once_complete(grade):
    write_files(".", {"download.zip": build_zip(CANVAS)[:200]})
    assert grade("download.zip").get_scores() == {"download.zip": "rejected"}
    write_files(".", {"download.zip": build_zip(CANVAS)})
    assert grade("download.zip").get_scores("student") == {"ann": "4", "bo": "3"}
    assert len(read_files("out/feedback")) == 2


def test_latest_canvas_attempt_is_selected_in_any_import_order(grade, first_exports):
    write_files(
        ".",
        {"new.zip": build_zip({"ann_101_950_hw.ipynb": SCORES_2}), "old.zip": build_zip(CANVAS)},
    )
    for download in ("new.zip", "old.zip"):
        run = grade(download)
        assert run.get_scores("student") == {"Ann": "2", "Bo": "3"}
        assert run.warnings["score_changed"] == ["Ann: From 4 to 2, on other code."]


def test_built_in_course_does_not_regrade_own_course(grade, first_exports, tmp_path_factory):
    out = Path("out").resolve()
    with contextlib.chdir(write_files(tmp_path_factory.mktemp("downloads"), CANVAS)):
        run = grade(".", out=str(out))
    assert (
        run.exit_code == 1
        and f"course at {out.parent}" in run.output
        and read_exports(out) == first_exports
    )


def test_corrupt_first_attempt_is_attributed_to_same_student(grade):
    write_files(".", {"ann_101_901_hw.ipynb": DAMAGED, "ann_101_902_hw.ipynb": SCORES_2})
    grade(write_files("in", {"bo_102_903_hw.ipynb": SCORES_4, "cy_103_904_hw.ipynb": SCORES_4}))
    grade("ann_101_901_hw.ipynb")
    assert grade("ann_101_902_hw.ipynb").get_scores("student") == {"ann": "2", "bo": "4", "cy": "4"}


@pytest.mark.parametrize("notebook", [SCORES_2, SCORES_3])
def test_same_name_in_other_directory_is_separate_submission(grade, notebook):
    before = grade(write_files("in", PLAIN)).get_scores()
    write_files("late", {"hw.ipynb": notebook})
    for paths in (["late"], ["in", "late"], ["late/hw.ipynb"]):
        scores = grade(*paths).get_scores()
        assert scores.pop("late/hw.ipynb") and scores == before


def test_moved_or_zipped_files_keep_their_submissions(grade):
    before = grade(write_files("in", PLAIN)).get_scores()
    write_files(".", {"class.zip": build_zip(PLAIN)})
    assert grade("class.zip", "--source", "files").get_scores() == before
    assert grade(write_files("moved", PLAIN)).get_scores() == before
    write_files("moved", {"hw.ipynb": SCORES_4})
    assert grade("moved").get_scores() == before | {"hw.ipynb": "4"}


def test_score_is_preserved_when_file_becomes_corrupt(grade):
    grade(write_files("in", {"a.ipynb": SCORES_4}))
    for _ in range(2):
        run = grade(write_files("in", {"a.ipynb": DAMAGED}))
        assert (
            run.get_scores() == {"a.ipynb": "4"}
            and run.read_feedback("a.ipynb").count("is damaged") == 1
        )
        assert "unreadable_file" in run.warnings


def test_different_tests_are_reported(grade, first_exports):
    questions = Path("autograder/doubling/questions.py")
    questions.write_text(questions.read_text().replace('"q2"', '"q3"').replace("=2", "=6"))
    solution = Path("autograder/doubling/solution.py")
    solution.write_text(solution.read_text().replace("q2", "q3"))
    run = grade(write_files("late", {"cy_103_950_hw.ipynb": SCORES_4}))
    assert run.warnings["different_tests"] == ["Cy: Not the tests of 2 others."]


def test_concurrent_run_waits_for_lock(grade, first_exports):
    write_files(".", {"cy_103_950_hw.ipynb": SCORES_2})
    is_locked, exports_while_locked = threading.Event(), []

    def hold_lock():
        with OutputDirectory(Path("out")).acquire_lock():
            is_locked.set()
            time.sleep(1)
            exports_while_locked.append(read_exports("out"))

    thread = threading.Thread(target=hold_lock)
    thread.start()
    is_locked.wait()
    run = grade("cy_103_950_hw.ipynb")
    thread.join()
    assert exports_while_locked == [first_exports] and len(run.get_scores()) == 3


def test_missing_gradebook_reports_how_to_create_one(grade):
    run = grade()
    assert run.exit_code == 1 and "holds no graded class" in run.output and not run.out.exists()


def test_subset_of_stored_attempt_is_not_new_attempt(grade):
    files = {"ann_101_901_hw.ipynb": SCORES_4, "ann_101_902_draft.ipynb": SCORES_2}
    grade(write_files("in", files | {"bo_102_903_hw.ipynb": SCORES_2}))
    assert grade("in/ann_101_902_draft.ipynb").get_scores("student_id")["101"] == "4"


def test_file_overwritten_by_other_student_keeps_both_rows(grade, monkeypatch):
    monkeypatch.chdir(copy_course(Path("course")).root)
    for id_ in ("ann", "bo", "bo"):
        run = grade(
            write_files("mail", {"hw.ipynb": to_bytes(fill_student_id(build_solution(), id_))})
        )
    assert run.get_scores() == {"hw.ipynb": "28", "hw.ipynb (bo)": "28"}


def build_hand_answered_notebook(id_, *, has_setup_cell=True, **answers):
    """Return the current course's handout, with the correct hand answers as literals."""
    course = Course(Path.cwd())
    sources = read_sources(course, NAME)
    names = sources.run_solution(get_variant_index(id_, len(sources.variants)))
    hand_questions = (q for q in sources.questions if isinstance(q, Answers))
    typed = {
        q.id: "\n".join(f"{n} = {serialize_value(names[n])!r}" for n in q.names)
        for q in hand_questions
    }
    handout = json.loads(build_download_json(course, f"exercises/{NAME}"))
    notebook = fill_student_id(fill_answers(handout, sources.solution | typed | answers), id_)
    if not has_setup_cell:
        del notebook["cells"][find_cell_index(notebook, "setup")]
    return to_bytes(notebook)


def test_outdated_parameters_need_manual_grading(grade, monkeypatch):
    monkeypatch.chdir(copy_course(Path("course").resolve()).root)
    path = Path("autograder", NAME, "versions.py")
    original = path.read_text()
    before_change = {
        "ann": build_hand_answered_notebook("ann"),
        "bare": build_hand_answered_notebook("bo", has_setup_cell=False),
        "book": build_hand_answered_notebook(""),
    }
    before_change["lazy"] = build_hand_answered_notebook("di", q6c="", q7="")
    path.write_text(f"{original}\nfirst = draw\ndef draw(rng): return first(rng) and first(rng)\n")
    files = before_change | {"late": build_hand_answered_notebook("cy")}
    run = grade(write_files("in", {f"{name}.ipynb": text for name, text in files.items()}))
    assert list(run.get_scores().values()) == ["waiting", "waiting", "28", "28", "22"]
    assert run.get_row("lazy.ipynb")["q6c"] == run.get_row("lazy.ipynb")["q7"] == "0"
    assert run.warnings["outdated_parameters"] == ["ann.ipynb", "bare.ipynb"]
    for name in ("ann.ipynb", "bare.ipynb"):
        assert "other numbers than the tests" in run.read_feedback(name)
        assert "Likely mistake" not in run.read_feedback(name)
    path.write_text(original)
    run = grade("in")
    assert list(run.get_scores().values()) == ["28", "28", "28", "28", "22"]
    assert "outdated_parameters" not in run.warnings


@pytest.mark.parametrize(
    "files",
    [b"", b"\xff", b'"data/versions.json": 5', b'"data/versions.json": "[1, 2]"', b" " * 2**26],
    ids=range(5),
)
def test_corrupt_setup_cell_does_not_change_score(grade, monkeypatch, files):
    monkeypatch.chdir(copy_course(Path("course")).root)
    packed = base64.b64encode(lzma.compress(files, preset=0))
    notebook = re.sub(
        rb'(?<=packed = \\")[^\\]+', packed, to_bytes(fill_student_id(build_solution(), "ann"))
    )
    assert packed in notebook
    assert grade(write_files("in", {"ann.ipynb": notebook})).get_scores() == {"ann.ipynb": "28"}


def test_mistyped_assignment_leaves_no_rows_after_next_run(grade, first_exports):
    write_files(".", {"download.zip": build_zip(CANVAS)})
    run = grade("download.zip", "--assignment", "halving")
    assert [row["status"] for row in run.rows if row["assignment"] == "halving"] == ["rejected"] * 2
    assert grade("download.zip").get_scores("student") == {"Ann": "4", "Bo": "3"}
    assert read_exports("out") == first_exports


def test_corrected_source_replaces_submissions(grade):
    grade(write_files("in", CANVAS), "--source", "files")
    assert grade("in", "--source", "canvas").get_scores("student") == {"ann": "4", "bo": "3"}


def test_remove_deletes_submission_and_its_exports(grade, first_exports):
    own_files = {"results/mine-0123456789.json": b"{}", "feedback/mine-0123456789.html": b""}
    write_files("out", own_files | {"adjustments.csv": "student,question,points,reason\n102,q1,2,"})
    run = grade("--remove", "102")
    assert run.get_scores("student") == {"Ann": "4"}
    assert run.warnings["missing"] == ["Bo (102)", "Cy (103)"]
    assert run.warnings["unapplied_adjustment"] == ["102: q1 2"]
    assert own_files.items() <= read_files("out").items() and not list(Path("out").glob("*/bo-*"))
    assert "names 0 submissions" in grade("--remove", "102").output


def set_newer_version(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:50]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8192]), "is damaged"),
        (lambda path: path.write_bytes(b"not a database" * 400), "is damaged"),
        (set_newer_version, "has format version 99"),
    ],
    ids=["empty", "header only", "truncated", "other content", "newer"],
)
def test_unreadable_database_error_names_file(grade, first_exports, damage, message):
    damage(Path("out/gradebook.sqlite"))
    before = read_files("out")
    for paths in ([], [write_files("in", CANVAS)]):
        run = grade(*paths)
        assert run.exit_code == 1 and f"out/gradebook.sqlite {message}" in run.output
        assert read_files("out") == before


def test_deleted_database_is_not_recreated_empty(grade, first_exports):
    Path("out/gradebook.sqlite").unlink()
    run = grade(write_files("in", CANVAS))
    assert run.exit_code == 1 and "gradebook.sqlite is missing" in run.output
    assert not Path("out/gradebook.sqlite").exists()
