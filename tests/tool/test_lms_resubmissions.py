"""Tests changes to LMS attempts, groups, ids and column names between runs."""

import pytest
from lms_models import build_gradescope_files, write_dated_zip
from small_course import SCORES_2, SCORES_3, SCORES_4, write_files

HEADER = "student,question,points,reason\n"
COLUMN = "HW (8)"
EXPORT = "Student,ID,SIS User ID,HW (8)\nPoints Possible,,,4\nAnn,101,ann,\nBo,102,bo,\n"
WORKSHEET = """\
Identifier,Full name,Group,Grade,Maximum Grade
Participant 11,Bo,Blue,,4
Participant 13,Di,Red,,4
"""
MOODLE_GROUPS = {
    "Red_11_assignsubmission_file/hw.ipynb": SCORES_4,
    "Blue_12_assignsubmission_file/hw.ipynb": SCORES_3,
}
MOODLE_FILE = "Ann_11_assignsubmission_file/hw.ipynb"


def write_export(day, *submissions):
    return write_dated_zip(f"day-{day}.zip", build_gradescope_files(*submissions), day)


def get_group_slug(run, student_id):
    return run.get_row(student_id)["feedback"].removeprefix("feedback/").removesuffix(".html")


def test_gradescope_export_order_ignores_file_dates(grade):
    earlier, later = (100, SCORES_4, "ann", 105), (105, SCORES_2, "ann", 100)
    assert grade(write_export(1, later)).get_scores("student") == {"ann": "2"}
    assert grade(write_export(2, earlier)).get_scores("student") == {"ann": "4"}
    run = grade(write_export(3, later))
    assert run.get_scores("student") == {"ann": "4"} and "--latest" in run.output
    assert grade("day-3.zip", "--latest").get_scores("student") == {"ann": "2"}
    assert grade(write_export(4, (300, SCORES_3, "ann", 100, 105))).get_row("ann")["score"] == "3"
    assert grade(write_export(9, (100, SCORES_4, "ann"))).get_row("ann")["score"] == "3"


@pytest.mark.parametrize(
    ("first", "second", "scores"),
    [
        ([(100, SCORES_4, "ann")], [(100, SCORES_4, "ann bo")], "44"),
        ([(100, SCORES_4, "ann"), (150, SCORES_2, "bo")], [(100, SCORES_4, "ann bo", 150)], "44"),
        ([(100, SCORES_4, "ann"), (150, SCORES_2, "bo")], [(200, SCORES_3, "ann bo")], "33"),
        ([(200, SCORES_2, "ann bo", 100)], [(100, SCORES_4, "ann"), (200, SCORES_2, "bo")], "42"),
    ],
    ids=["partner added", "merged", "merged by new upload", "split"],
)
def test_regrouped_students_have_one_row_each(grade, first, second, scores):
    write_files(".", {"export.csv": EXPORT})
    old_export, new_export = write_export(1, *first), write_export(2, *second)
    grade(old_export, "--gradebook", "export.csv")
    for export in (new_export, old_export):
        run = grade(export)
        assert run.get_scores("student") == dict(zip(["ann", "bo"], scores, strict=True))
        assert list(run.read_upload(COLUMN).values()) == [f"{score}.00" for score in scores]


@pytest.mark.parametrize("new_id", [100, 200])
@pytest.mark.parametrize("options", [[], ["--gradebook", "export.csv"]])
def test_removed_partner_is_missing(grade, new_id, options):
    write_files(".", {"export.csv": EXPORT})
    run = grade(write_export(1, (100, SCORES_2, "ann bo")), *options)
    slug = get_group_slug(run, "ann")
    write_files("out", {"adjustments.csv": f"{HEADER}{slug},q2,1,\n{slug},total,-1,Late\n"})
    run = grade(write_export(2, (new_id, SCORES_2, "ann")))
    assert run.get_scores("student") == {"ann": "2"}
    assert run.warnings["missing"] == ["bo (bo)"]
    assert not options or run.read_upload(COLUMN) == {"101": "2.00"}


def test_added_partner_shares_submission_adjustments(grade):
    grade(write_export(1, (100, SCORES_2, "ann")))
    write_files("out", {"adjustments.csv": f"{HEADER}ann,q2,1,Right idea\n"})
    run = grade(write_export(2, (100, SCORES_2, "ann bo")))
    assert run.get_scores("student") == {"ann": "3", "bo": "3"}


def test_total_of_dissolved_group_needs_review(grade):
    slug = get_group_slug(grade(write_export(1, (100, SCORES_4, "ann bo"))), "ann")
    write_files("out", {"adjustments.csv": f"{HEADER}{slug},total,-1,Late\n"})
    run = grade(write_export(2, (200, SCORES_4, "ann"), (210, SCORES_3, "bo")))
    assert run.get_scores("student") == {"ann": "waiting", "bo": "waiting"}
    assert len(run.warnings["stale_adjustment"]) == 2
    write_files("out", {"adjustments.csv": f"{HEADER}bo,total,-1,Late\n"})
    assert grade().get_scores("student") == {"ann": "4", "bo": "2"}


def test_group_member_can_be_adjusted_alone(grade):
    grade(write_export(1, (100, SCORES_2, "ann bo cy")))
    write_files("out", {"adjustments.csv": f"{HEADER}hw.ipynb,q2,1,For all\nbo,total,-2,Absent"})
    run = grade()
    assert run.get_scores("student") == {"ann": "3", "bo": "1", "cy": "3"}
    assert "Absent" in run.read_feedback("bo") and "Absent" not in run.read_feedback("ann")


def test_two_accounts_with_one_sis_id_are_not_entered(grade):
    write_files(".", {"export.csv": EXPORT})
    export = write_export(1, (100, SCORES_4, "ann"), (150, SCORES_2, "ANN"))
    run = grade(export, "--gradebook", "export.csv")
    assert len(run.warnings["not_in_gradebook"]) == 2 and run.read_upload(COLUMN) == {}


def test_override_under_roster_id_applies_to_gradescope_submission(grade):
    write_files(".", {"export.csv": EXPORT})
    grade(write_export(1, (100, SCORES_2, "ann")), "--gradebook", "export.csv")
    write_files("out", {"adjustments.csv": f"{HEADER}102,override,3,On paper\n"})
    assert grade().get_row("102")["score"] == "3"
    run = grade(write_export(5, (200, SCORES_4, "bo")))
    assert run.get_scores("student") == {"ann": "2", "bo": "3"}


@pytest.mark.parametrize("row", ["total,-2,Late", "q2,0,Copied"])
def test_moodle_group_adjustment_is_preserved_after_worksheet_import(grade, row):
    grade(write_files("in", MOODLE_GROUPS))
    rows = f"{HEADER}11,{row}\n12,total,1,\n"
    write_files(".", {"sheet.csv": WORKSHEET, "out/adjustments.csv": rows})
    for _ in range(2):
        assert grade("--gradebook", "sheet.csv").get_scores("student") == {"Di": "2", "Bo": "4"}
        write_files("out", {"adjustments.csv": f"{rows}\n"})


def test_moodle_id_resolves_to_participant_after_worksheet_import(grade):
    write_files(".", {"sheet.csv": WORKSHEET})
    grade(write_files("in", MOODLE_GROUPS), "--gradebook", "sheet.csv")
    write_files("out", {"adjustments.csv": f"{HEADER}11,q2,1,In lab\n13,q2,1,In lab\n"})
    assert grade().get_scores("student") == {"Di": "3", "Bo": "2"}


@pytest.mark.parametrize("directories", [["in", "in", "in"], ["mon", "wed", "fri"]], ids=str)
def test_extracted_moodle_download_that_restores_a_file_is_selected(grade, directories):
    for directory, score in zip(directories, "242", strict=True):
        write_files(directory, {MOODLE_FILE: SCORES_2 if score == "2" else SCORES_4})
        assert grade(directory).get_scores("student") == {"Ann": score}


def test_unchanged_old_moodle_directory_does_not_become_latest(grade):
    grade(write_files("mon", {MOODLE_FILE: SCORES_2}))
    grade(write_files("fri", {MOODLE_FILE: SCORES_4}))
    assert grade("mon").get_scores("student") == {"Ann": "4"}


def test_moodle_zips_are_ordered_by_download_time(grade):
    """Moodle's zip_writer.php sets each member's timestamp to the download time."""
    monday_files = {MOODLE_FILE: SCORES_2, MOODLE_FILE.replace("hw", "old"): SCORES_3}
    friday = write_dated_zip("friday.zip", {MOODLE_FILE: SCORES_2}, day=5)
    for download in (friday, write_dated_zip("monday.zip", monday_files, day=1)):
        assert grade(download).get_row("11")["score"] == "2"
    assert grade(write_dated_zip("sunday.zip", monday_files, day=7)).get_row("11")["score"] == "3"


def test_renamed_canvas_column_keeps_its_assignment(grade):
    export = EXPORT.replace("HW (8)", "HW (8),Quiz (9)").replace(",4\n", ",4,4\n")
    write_files(".", {"export.csv": export})
    files = {"ann_101_901_hw.ipynb": SCORES_2, "bo_102_902_hw.ipynb": SCORES_2}
    grade(write_files("in", files), "--gradebook", "export.csv", "--column", "8")
    export = export.replace("HW", "Week 3").replace("ann,", "ann,2.00").replace("bo,", "bo,2.00")
    write_files(".", {"export.csv": export})
    run = grade(write_files("new", {"ann_101_950_hw.ipynb": SCORES_4}), "--gradebook", "export.csv")
    assert run.read_upload("Week 3 (8)") == {"101": "4.00", "102": "2.00"}
