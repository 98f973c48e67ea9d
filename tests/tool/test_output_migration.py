"""Output directories from earlier releases migrate to the same grades.

Never regenerate the files in stored/: they were written by the releases themselves.
"""

import itertools
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from lms_models import build_gradescope_files, read_zip_members
from project_course import PROJECT_FILES
from small_course import SCORES_2, SCORES_3, SCORES_4, read_csv_rows, read_files, write_files
from submission_builders import ROOT

from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.migrations.output_directory import migrate_output_directory

STORED = ROOT / "tests" / "stored"
# Maps each stored output directory to the input path of its last grading run.
INPUTS = {
    "canvas-1": "submissions.zip",
    "moodle-1": "moodle.zip",
    "plain-1": "plain",
    "marked-2": "in",
    "canvas": "inputs/canvas-late.zip",
    "rubric": "inputs/project.zip",
    "gradescope": "inputs/gradescope-2.zip",
    "moodle": "inputs/moodle.zip",
    "several": "inputs/halving.zip",
    "files": "inputs/files",
}
# Version 2 also kept a row for each student's former Gradescope group.
FORMER_GROUP_PREFIX = "inputs/gradescope-1.zip"


@pytest.fixture(autouse=True)
def _extract_stored_directories(grade):
    write_files(".", PROJECT_FILES)
    for name in ("output-folders-1", "output-folder-2", "output-directories-2"):
        with zipfile.ZipFile(STORED / f"{name}.zip") as archive:
            archive.extractall()


def read_grades(out):
    """Return the score and student identity columns of grades.csv in `out`."""
    grades = []
    for row in read_csv_rows(f"{out}/grades.csv"):
        if row["submission"].startswith(FORMER_GROUP_PREFIX):
            continue
        # Version 2 exported 0 for each question when the total score was overridden.
        ignored = {"note", "feedback"}
        if row["note"].startswith(("Nothing was", "cy_103_903", "di_104_906")):
            ignored |= {"q1", "q2", "q3", "q4"}
        if row["status"] == "rejected":
            ignored.add("assignment")
        grades.append(
            sorted((key, cell) for key, cell in row.items() if cell and key not in ignored)
        )
    return sorted(grades)


def read_upload(out):
    path = Path(out, "gradebook.csv")
    return read_csv_rows(path) if path.exists() else None


@pytest.mark.parametrize("out", INPUTS)
def test_migration_keeps_grades_with_and_without_inputs(grade, out):
    before = read_files(out)
    expected_grades, expected_upload = read_grades(out), read_upload(out)
    for paths in ([], [INPUTS[out]]):
        run = grade(*paths, out=out)
        assert run.exit_code == 0, run.output
        assert read_grades(out) == expected_grades
        if out != "canvas-1":  # Version 1 uploaded every column and row.
            assert read_upload(out) == expected_upload
        assert ("score_changed" in run.warnings) == (out == "canvas")
        assert ("migrated_adjustment" in run.warnings) == (out == "canvas")
    replaced = {n: data for n, data in before.items() if not is_kept_in_place(n)}
    assert read_zip_members(f"{out}/backup-format-2.zip") == replaced


def is_kept_in_place(name):
    return name.startswith("copies/") or name.endswith(".lock")


def test_totals_become_typed_adjustments(grade):
    run = grade(out="canvas")
    rows = read_csv_rows("canvas/adjustments.csv")
    overrides = {
        r["student"]: (r["points"], r["confirm"]) for r in rows if r["question"] == "override"
    }
    assert overrides == {"103": ("2", ""), "104": ("3", ""), "107": ("2.5", "needed")}
    assert run.warnings["missing"] == ["Ed (105)"]
    assert [line.partition(":")[0] for line in run.warnings["migrated_adjustment"]] == ["Hal"]


def test_migrated_manual_score_becomes_stale_when_answer_changes(grade):
    run = grade(write_files("late", {"bo_LATE_102_990_hw.ipynb": SCORES_3}), out="canvas")
    assert run.get_row("102")["status"] == "waiting"


def test_rubric_items_and_changed_points_are_migrated(grade):
    run = grade(out="rubric")
    assert "Earned 1: Says what was tried Earned 0.5: Is clear" in run.read_feedback("101")
    with OutputDirectory(Path("rubric")).open_database() as gradebook:
        points = dict(gradebook.query("SELECT text, points FROM rubric_item"))
    assert points == {"Gives a reason": 1.5, "Is clear": 0.5}


def test_saving_pre_migration_spreadsheet_changes_nothing(grade):
    content = Path("canvas/adjustments.csv").read_bytes()
    expected = grade(out="canvas").get_scores("student")
    write_files("canvas", {"adjustments.csv": content + b"\n"})
    assert grade(out="canvas").get_scores("student") == expected


def test_migrated_group_keeps_adjustments_after_regrouping(grade):
    files = build_gradescope_files((100, SCORES_2, "ann bo"), (140, SCORES_4, "di ed", 130))
    run = grade(write_files("new", files), out="gradescope")
    assert run.get_scores("student_id") == {"ann": "3", "bo": "1", "di": "4", "ed": "4", "106": "3"}


@pytest.mark.parametrize("name", [".featurebook.json", ".featurebook-marking.json", "results/bo-*"])
def test_truncated_legacy_file_error_names_file(grade, name):
    [path] = Path("canvas").glob(name)
    path.write_bytes(path.read_bytes()[:40])
    before = read_files("canvas")
    run = grade(out="canvas")
    assert run.exit_code == 1 and f"{path} is damaged" in run.output
    assert {n: d for n, d in read_files("canvas").items() if not n.endswith(".lock")} == before


def migrate_until_killed(out, step_count):
    """Migrate in a child process killed at step `step_count`. Return whether it completed."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 0
    steps = itertools.count()

    def add_kill_point(owner, name, interval):
        original, calls = getattr(owner, name), itertools.count()

        def call_or_exit_process(*arguments, **keywords):
            if next(calls) % interval == 0 and next(steps) == step_count:
                os._exit(9)
            return original(*arguments, **keywords)

        setattr(owner, name, call_or_exit_process)

    try:
        for name in ("write_bytes", "replace", "unlink"):
            add_kill_point(Path, name, interval=1)
        add_kill_point(Gradebook, "execute", interval=40)
        migrate_output_directory(OutputDirectory(Path(out)))
    finally:
        os._exit(0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="The test kills a forked process.")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_migration_recovers_from_kill_at_any_step(grade):
    expected = read_grades("canvas"), read_upload("canvas")
    for step_count in itertools.count():
        out = shutil.copytree("canvas", f"killed-{step_count}")
        if migrate_until_killed(out, step_count):
            break
        assert grade(out=out).exit_code == 0
        assert (read_grades(out), read_upload(out)) == expected
        assert ".featurebook-marking.json" in read_zip_members(f"{out}/backup-format-2.zip")
    assert step_count > 10


def test_version_1_result_alone_gives_feedback(grade):
    result = (STORED / "result-1.json").read_bytes()
    ledger = (STORED / "ledger-1.json").read_bytes()
    write_files(
        "out", {".featurebook.json": ledger, "results/handed-in-ipynb-0987cda90a.json": result}
    )
    page = grade().read_feedback("handed-in.ipynb")
    assert "22 of 28" in page and "Reread: Transformed least squares > The formulas" in page


def test_version_1_canvas_class_accepts_late_files_and_adjustments(grade):
    write_files(
        "late", {"studente_LATE_15_950_hw.ipynb": SCORES_2, "studentb_12_951_hw.ipynb": SCORES_4}
    )
    write_files("canvas-1", {"adjustments.csv": "student,question,points,reason\n11,total,-1,Late"})
    run = grade("late", out="canvas-1")
    scores = {"11": "3", "12": "4", "13": "rejected", "14": "2", "15": "2"}
    assert run.get_scores("student_id") == scores
    assert run.read_upload("HW 2 (8)") == {"11": "7.50", "12": "10.00", "14": "EX", "15": "5.00"}
    assert run.warnings["score_changed"] == ["Student, B: From 3 to 4, on other code."]
    returned = read_zip_members("canvas-1/feedback.zip")
    assert len(returned) == 5 and "studentd_14_904_feedback.py" in returned


def test_edited_version_1_upload_is_not_overwritten(grade):
    path = Path("canvas-1/gradebook.csv")
    edited = path.read_bytes().replace(b"7.50", b"9.25")
    path.write_bytes(edited)
    assert "has been edited" in grade(out="canvas-1").output and path.read_bytes() == edited
    path.unlink()
    assert grade(out="canvas-1").exit_code == 0 and b"9.25" in path.read_bytes()


def test_version_1_plain_files_are_matched_after_move(grade):
    grade(out="plain-1")
    write_files("late", {"a.ipynb": SCORES_2})
    assert len(grade("late", out="plain-1").rows) == 4
    Path("plain").rename("moved")
    scores = grade("moved", out="plain-1").get_scores()
    assert (len(scores), scores["a.ipynb"], scores["late/a.ipynb"]) == (4, "4", "2")


def test_version_1_moodle_students_with_same_name_are_not_merged(grade):
    names = read_zip_members("moodle-1/feedback.zip").keys()
    grade(out="moodle-1")
    pages = read_zip_members("moodle-1/feedback.zip")
    assert pages.keys() == names
    assert b"<strong>3<" in pages["Student A_6_assignsubmission_file_/feedback.html"]
