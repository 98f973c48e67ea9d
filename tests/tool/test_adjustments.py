"""Adjustments in `adjustments.csv` are applied to every export, subject to staleness detection."""

import random
import sqlite3
from pathlib import Path

import pytest
from small_course import (
    DAMAGED,
    HALVING,
    SCORES_2,
    SCORES_3,
    SCORES_4,
    build_notebook,
    read_csv_rows,
    read_exports,
    replace_in_file,
    write_files,
)

from featurebook.checks.model import Criterion
from featurebook.gradebook.adjustments_csv import format_adjustments, parse_adjustments
from featurebook.gradebook.models import Adjustment, AdjustmentTarget, AdjustmentType
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.lms.csv_io import iterate_tables

CANVAS = {
    "ann_101_901_hw.ipynb": SCORES_4,
    "bo_102_902_hw.ipynb": SCORES_2,
    "cy_103_903_hw.ipynb": DAMAGED,
}
EXPORT = (
    "Student,ID,Section,HW (8)\nPoints Possible,,,8\nAnn,101,S,\nBo,102,S,\nCy,103,S,\nDi,104,S,\n"
)
COLUMN = "HW (8)"
HEADER = "student,question,points,reason\n"
ROWS = "102,q2,1.5,Right idea\nann_101_901_hw.ipynb,total,-1,Two days late\n"
ADJUSTED_SCORES = {"Ann": "3", "Bo": "3.5", "Cy": "rejected"}
CSV_PATH = Path("out/adjustments.csv")
QUESTIONS_PATH = "autograder/doubling/questions.py"
WRONG_Q2 = build_notebook("def double(x): return x + x", "double_ten = 7")


@pytest.fixture
def adjust(grade):
    """Grade the class, and return a function that replaces adjustments.csv and applies it."""
    write_files(".", {"export.csv": EXPORT})
    grade(write_files("in", CANVAS), "--gradebook", "export.csv")

    def apply_rows(rows, header=HEADER):
        write_files("out", {"adjustments.csv": header + rows})
        return grade()

    return apply_rows


def test_adjustments_are_in_every_export_and_preserved_on_regrade(grade, adjust):
    adjust(ROWS)
    replace_in_file("autograder/settings.yml", "seed: 1", "seed: 2")
    run = grade("in")
    assert run.get_scores("student") == ADJUSTED_SCORES
    assert (run.get_row("102")["q2"], run.get_row("102")["note"]) == ("1.5", "q2: Right idea")
    assert run.read_upload(COLUMN) == {"101": "6.00", "102": "7.00"}
    assert "3.5 of 4" in run.read_feedback("102")
    assert "The tests gave 0. Right idea" in run.read_feedback("102")
    assert "-1 on your total, from the course staff: Two days late" in run.read_feedback("101")
    assert run.warnings["adjusted"] == ["Ann: total -1", "Bo: q2 1.5"]
    assert run.warnings.keys() == {"rejected", "missing", "adjusted"}


def test_file_is_read_in_any_spreadsheet_format(grade, adjust):
    for content in [
        "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
        (HEADER + ROWS).replace(",", ";").replace("1.5", "1,5"),
        (HEADER + ROWS).replace(",", "\t"),
        "Week 2,,,\n\n" + HEADER.upper() + ",,,\n" + ROWS.replace("q2", " Q2 ") + ",,,\n",
        'Reason,Marker,Points,Question,Student\n,x,"1,50",q2,0102.0\n,,−1,Total,101\n',
        HEADER + "102,q2,1.5\n101,total,-3,Late\n101,total,+2,Extension\n102,q2,1.5\n",
        (HEADER + ROWS).replace("Right", "Zoë’s").encode("utf-16"),
        (HEADER + ROWS).replace("Right", "Chloë’s").encode("cp1252"),
    ]:
        write_files("out", {"adjustments.csv": content})
        run = grade()
        assert run.get_scores("student") == ADJUSTED_SCORES
    assert run.get_row("102")["note"] == "q2: Chloë’s idea"


def test_custom_columns_grader_and_delimiter_are_preserved(adjust):
    adjust("102;q2;1,5;Oral;JL;Room 4\n", header="student;question;points;reason;grader;Where\n")
    header, row = CSV_PATH.read_text("utf-8-sig").splitlines()
    assert header.endswith(";Where") and row == "102;q2;1,5;Oral;;;doubling;JL;;1;Room 4"


def test_invalid_row_is_named_and_nothing_is_applied(adjust):
    for row, message in {
        "999,q1,1,x": "Row 4 (999, q1): no student",
        ",q1,1,x": "Row 4 (, q1): no student",
        "101,q9,1,x": "Row 4 (101, q9): there is no such question. The questions are q1, q2, total",
        "101,,1,x": "no such question",
        "101,q1,,x": "Row 4 (101, q1): `points` is ''",
        "101,q1,nan,x": "`points` is 'nan'",
        "101,override,unchanged,x": "`points` is 'unchanged'",
        "101,q1,-1,x": "To take points off",
        "101,q1,1,5,x": "expected 4 fields, found 5",
        "102,q2,2,x": "row 2 decides the same thing",
        "*,override,2,x": "* takes only a question or total",
        '101,q1,1,"x': "a closing quotation mark",
    }.items():
        before = read_exports("out") | {"adjustments.csv": (HEADER + ROWS + row).encode()}
        run = adjust(ROWS + row)
        assert run.exit_code == 1 and message in run.output
        assert read_exports("out") == before


def test_numeric_reason_is_accepted(adjust):
    assert adjust("102,q2,1,2\n").get_row("102")["note"] == "q2: 2"


def test_row_can_reference_submission_imported_in_same_run(grade):
    grade(write_files("in", {"a.ipynb": SCORES_4}))
    write_files(".", {"out/adjustments.csv": HEADER + "b.ipynb,total,-9,Late", "b.ipynb": SCORES_2})
    assert grade("b.ipynb").get_scores() == {"a.ipynb": "4", "b.ipynb": "0"}


def test_editing_and_deleting_rows_keeps_history(grade, adjust):
    adjust(ROWS)
    replace_in_file(CSV_PATH, ",-1,", ",-2,")
    assert grade().get_row("101")["score"] == "2"
    CSV_PATH.write_text(CSV_PATH.read_text().splitlines()[0])
    assert grade().get_scores("student") == {"Ann": "4", "Bo": "2", "Cy": "rejected"}
    with OutputDirectory(Path("out")).open_database() as gradebook:
        types = [row["type"] for row in gradebook.query("SELECT type FROM adjustment")]
        assert types == ["score", "total", "total", "undo", "undo"]
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            gradebook.execute("DELETE FROM adjustment")


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("")])
def test_missing_or_empty_file_is_rewritten(grade, adjust, damage):
    adjust(ROWS)
    damage(CSV_PATH)
    assert grade().get_scores("student") == ADJUSTED_SCORES
    assert len(read_csv_rows(CSV_PATH)) == 2


def test_saving_open_spreadsheet_again_does_not_duplicate_rows(adjust):
    header = CSV_PATH.read_text()
    for rows, score in [
        ("101,total,-1,Late\n", "3"),
        ("101,total,-1,Late.\n", "3"),
        ("101,total,-2,Late.\n", "2"),
        ("", "4"),
    ]:
        assert adjust(rows, header).get_row("101")["score"] == score


def test_copied_row_with_same_id_is_new_adjustment(grade, adjust):
    adjust("101,total,-1,Late\n")
    header, row = CSV_PATH.read_text().splitlines()
    CSV_PATH.write_text("\n".join([header, row.replace("101", "102"), row]))
    assert grade().get_scores("student") == {"Ann": "3", "Bo": "1", "Cy": "rejected"}


def test_total_never_creates_score(adjust):
    run = adjust("103,total,2,Attendance bonus\n104,total,1.5,Attendance bonus\n")
    assert run.get_scores("student") == {"Ann": "4", "Bo": "2", "Cy": "rejected"}
    assert run.warnings["missing"] == ["Di (104)"]
    assert run.read_upload(COLUMN).keys() == {"101", "102"}


def test_class_total_applies_to_every_score(grade, adjust):
    run = adjust("*,total,1,Typo in q2\n103,override,2,On paper\n")
    assert run.get_scores("student") == {"Ann": "5", "Bo": "3", "Cy": "3"}
    assert run.warnings["missing"] == ["Di (104)"] and "above_maximum" not in run.warnings
    run = grade(write_files("late", {"di_LATE_104_950_hw.ipynb": SCORES_3}))
    assert run.get_row("104")["score"] == "4"


def test_individual_score_overrides_class_question_score(adjust):
    run = adjust("101,q2,0.5,Copied\n*,q2,2,Unfair question\n")
    assert run.get_scores("student") == {"Ann": "2.5", "Bo": "4", "Cy": "rejected"}


def test_override_is_preserved_after_submission_import_and_reason_edit(grade, adjust):
    assert adjust("104,override,3,From the printout\n").get_row("104")["score"] == "3"
    run = grade(write_files("late", {"di_LATE_104_950_hw.ipynb": SCORES_4}))
    assert run.warnings["override_with_submission"] == ["Di: override 3. The tests give 4."]
    replace_in_file(CSV_PATH, "printout", "printout.")
    assert grade().read_upload(COLUMN)["104"] == "6.00"
    assert adjust("104,override,3,Printout\n104,total,-1,Late\n").get_row("104")["score"] == "2"
    assert adjust("").get_row("104")["score"] == "4"


def test_override_of_rejected_submission_shows_no_question_scores(adjust):
    run = adjust("103,override,3,Read on paper\n")
    row, page = run.get_row("103"), run.read_feedback("103")
    assert (row["score"], row["q1"], row["q2"]) == ("3", "", "")
    assert "3 of 4 points" in page and "Read on paper" in page
    assert "✗" not in page and "q1" not in page
    assert "rejected" not in run.warnings
    pass_rate = run.report.find(lambda row: row.name == "tr" and "The function" in row.text)
    assert "100%" in pass_rate.text


def test_missing_submission_can_be_scored_by_question(adjust):
    assert adjust("104,q1,2,Oral\n").get_row("104")["status"] == "waiting"
    assert adjust("104,q1,2,Oral\n104,q2,0,Oral\n").get_row("104")["score"] == "2"


def write_resubmission(notebook):
    return write_files("new", {"bo_102_950_hw.ipynb": notebook})


def change_expected_answer():
    replace_in_file("autograder/doubling/solution.py", "double_ten = 20", "double_ten = 7")
    return "in"


def lower_max_score():
    replace_in_file(QUESTIONS_PATH, "points=2", "points=1")
    return "in"


@pytest.mark.parametrize(
    "change",
    [
        lambda: write_resubmission(SCORES_2),
        lambda: write_resubmission(SCORES_4),
        change_expected_answer,
        lower_max_score,
    ],
    ids=["other wrong answer", "right answer", "automatic score", "maximum"],
)
def test_stale_score_is_not_entered_until_confirmed(grade, adjust, change):
    write_files("in", {"bo_102_910_hw.ipynb": WRONG_Q2})
    grade("in/bo_102_910_hw.ipynb")
    adjust("102,q2,0.5,Right idea\n")
    run = grade(change())
    assert (run.get_row("102")["status"], run.get_row("102")["q2"]) == ("waiting", "waiting")
    assert "102" not in run.read_upload(COLUMN) and "Right idea" not in run.read_feedback("102")
    assert run.warnings["stale_adjustment"] == ["Bo: q2 0.5"]
    replace_in_file(CSV_PATH, "Right idea", "Right idea.")
    assert grade().get_row("102")["status"] == "waiting"
    assert adjust("102,q2,0.5,Typed again\n").get_row("102")["status"] == "waiting"
    replace_in_file(CSV_PATH, ",needed,", ",yes,")
    run = grade()
    assert run.get_row("102")["score"] == "2.5" and "stale_adjustment" not in run.warnings


def test_score_is_preserved_when_other_answer_changes(grade, adjust):
    adjust("102,q2,1.5,Right idea\n")
    notebook = build_notebook("def double(x): return x * x", "double_ten = ...")
    assert grade(write_resubmission(notebook)).get_row("102")["score"] == "2.5"


def test_row_added_before_resubmission_applies_to_previous_answer(grade, adjust):
    write_files("out", {"adjustments.csv": HEADER + "102,q2,1.5,Right idea\n"})
    assert grade(write_resubmission(SCORES_4)).get_row("102")["status"] == "waiting"


def test_dropped_question_counts_zero_and_makes_override_stale(grade, adjust):
    adjust("102,q2,1.5,Right idea\n104,override,3,On paper\n")
    replace_in_file(QUESTIONS_PATH, "points=2", "points=0")
    scores = grade("in").get_scores("student")
    assert (scores["Bo"], scores["Di"]) == ("2", "waiting")


def test_earlier_attempt_can_be_chosen_until_next_upload(grade, adjust):
    grade(write_files("new", {"ann_LATE_101_950_hw.ipynb": SCORES_2}))
    header = "student,question,points,reason,file\n"
    assert "must hold one of: hw.ipynb #" in adjust("101,file,,x,hw.ipynb", header).output
    run = adjust("101,file,,Sent by mistake,ann_101_901_hw.ipynb", header)
    assert (run.get_row("101")["score"], run.get_row("101")["late"]) == ("4", "")
    assert "the course staff chose" in run.read_feedback("101")
    assert "Sent by mistake" in run.read_feedback("101")
    assert run.warnings["score_changed"] == ["Ann: From 2 to 4, on other code."]
    run = grade(write_files("newer", {"ann_LATE_101_960_hw.ipynb": SCORES_3}))
    assert run.get_row("101")["status"] == "waiting"


def test_score_change_states_current_score(grade, adjust):
    run = grade(write_files("new", {"ann_101_950_hw.ipynb": SCORES_2}))
    assert run.warnings["score_changed"] == ["Ann: From 4 to 2, on other code."]
    assert adjust("101,q2,1,\n").warnings["score_changed"] == ["Ann: From 4 to 3, on other code."]
    assert "score_changed" not in adjust("101,q2,2,\n").warnings


def test_late_warning_lists_penalty(grade, adjust):
    grade(write_files("late", {"di_LATE_104_950_hw.ipynb": SCORES_4}))
    run = adjust("104,total,-1,Two days late\n")
    assert run.warnings["late"] == ["Di: total -1 Two days late"]
    assert "No penalty" not in run.report.text


def test_score_above_maximum_is_reported(adjust):
    assert adjust("102,q2,45,\n").warnings["above_maximum"] == ["Bo: q2 45 of 2; total 47 of 4"]


def test_adjustments_are_scoped_to_their_assignment(grade, adjust):
    adjust("101,total,-1,Late\n104,override,3,On paper\n")
    run = grade(
        write_files("next", {"ann_101_961_hw.ipynb": HALVING, "di_104_962_hw.ipynb": HALVING})
    )
    scores = {(row["student_id"], row["assignment"]): row["score"] for row in run.rows}
    assert (scores["101", "doubling"], scores["104", "doubling"]) == ("3", "3")
    assert (scores["101", "halving"], scores["104", "halving"]) == ("7", "7")
    for row in ("101,total,-2,Late\n", "*,total,1,Bonus\n"):
        assert "this could be for doubling or halving" in adjust(row).output


def test_formatted_adjustment_round_trips_without_formula_prefix():
    rng = random.Random(1)

    def draw_text():
        return ("".join(rng.choices([*'=+-@,;"\n\t aé', "; "], k=rng.randrange(6))) + "z").strip()

    for _ in range(300):
        adjustment = Adjustment(
            target=AdjustmentTarget("doubling"),
            student_label=draw_text(),
            type=AdjustmentType.SCORE,
            question_id="q1",
            points=rng.choice([None, 0, 1.25]),
            reason=draw_text(),
            rubric=tuple(Criterion(draw_text(), n / 2) for n in range(rng.randrange(3))),
            extra_cells={draw_text(): draw_text()},
            id=7,
        )
        delimiter = rng.choice(",;")
        content = format_adjustments([adjustment], [], 7, delimiter)
        [row] = parse_adjustments(content, CSV_PATH).rows
        assert row.student == adjustment.student_label
        for field in ("points", "reason", "rubric", "extra_cells", "id"):
            assert getattr(row, field) == getattr(adjustment, field)
        table = next(table for table in iterate_tables(content) if table.delimiter == delimiter)
        assert not any(cell.startswith(tuple("=+-@")) for cell in [*table.header, *table.rows[2]])
