"""Runs the upload steps that `featurebook grade` prints against models of Canvas and Moodle."""

import ast
import io
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from lms_models import Canvas, Moodle
from markdown_it import MarkdownIt
from project_course import ANSWERS, PROJECT_FILES
from small_course import (
    DAMAGED,
    HALVING,
    SCORES_2,
    SCORES_3,
    SCORES_4,
    build_notebook,
    build_zip,
    write_files,
)

DOUBLING, QUIZ = "Doubling (8)", "Quiz (7)"


@pytest.fixture
def canvas():
    canvas = Canvas([101, 102, 103, 104], {QUIZ: 5, DOUBLING: 100})
    for user, notebook in {101: SCORES_4, 102: SCORES_3, 103: DAMAGED}.items():
        canvas.submit_files(user, {"hw.ipynb": notebook})
    return canvas


def grade_download(canvas, grade, *options):
    write_files(".", {"download.zip": canvas.build_download(), "export.csv": canvas.build_export()})
    return grade("download.zip", "--gradebook", "export.csv", *options)


def test_canvas_import_keeps_scores_entered_after_export(canvas, grade):
    canvas.scores[101, QUIZ] = "2.00"
    run = grade_download(canvas, grade)
    canvas.scores |= {
        (101, QUIZ): "4.00",
        (102, QUIZ): "5.00",
        (103, DOUBLING): "60",
        (104, DOUBLING): "EX",
    }
    assert "Grades > Import" in run.output
    canvas.import_grades("out/gradebook.csv")
    assert canvas.get_column(DOUBLING) == ["100.00", "75.00", "60", "EX"]
    assert canvas.get_column(QUIZ) == ["4.00", "5.00", "", ""]
    assert canvas.points == {QUIZ: 5, DOUBLING: 100}


@pytest.mark.parametrize("manual_score", ["95.00", "0.00", "B+", "8.125"])
def test_only_blank_or_uploaded_score_is_replaced(canvas, grade, manual_score):
    grade_download(canvas, grade)
    canvas.import_grades("out/gradebook.csv")
    canvas.scores[101, DOUBLING] = manual_score
    canvas.submit_files(102, {"hw.ipynb": SCORES_2})
    for _ in range(2):
        run = grade_download(canvas, grade)
        assert run.warnings["lms_score_kept"] == [
            f"Student, 101: Kept {manual_score}. The score here is 100.00."
        ]
    assert run.warnings["lms_score_replaced"] == ["Student, 102: Replaced 75.00 with 50.00."]
    canvas.import_grades("out/gradebook.csv")
    assert canvas.get_column(DOUBLING) == [manual_score, "50.00", "", ""]
    grade_download(canvas, grade, "--overwrite")
    canvas.import_grades("out/gradebook.csv")
    assert canvas.get_column(DOUBLING)[0] == "100.00"
    canvas.scores[101, DOUBLING] = manual_score
    assert "lms_score_kept" in grade_download(canvas, grade).warnings


def extract_visible_text(name, content):
    """Return the text that a student sees when the file is opened by its extension."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return extract_visible_text("feedback.html", archive.read("feedback.html"))
    if name.endswith(".py"):
        assert ast.parse(content).body == []
        return content.decode()
    if name.lower().endswith(".ipynb"):
        document = nbformat.reads(content.decode(), 4)
        nbformat.validate(document)
        content = MarkdownIt().render("\n\n".join(cell.source for cell in document.cells))
    page = BeautifulSoup(content, "html.parser")
    assert not page(["img", "script"])
    return page.text


def test_canvas_feedback_has_submitted_file_type(canvas, grade):
    error_cell = "raise ValueError('a\\n\\n![x](y) <script>')"
    notebook = build_notebook(error_cell, "def double(x): return x * x", "double_ten = 20")
    canvas.students += [105, 106]
    canvas.submit_files(101, {"hw.IPYNB": notebook, "scratch.py": "x = 1", "notes.pdf": "%PDF"})
    canvas.submit_files(102, {"hw.zip": build_zip({"hw.ipynb": notebook})})
    canvas.submit_files(
        104, {"hw.py": f"{error_cell}\n\ndef double(x): return x * x\n\ndouble_ten = 20"}
    )
    canvas.submit_files(105, {"hw.pdf": "%PDF"})
    canvas.submit_files(106, {"hw.ipynb": notebook})
    grade_download(canvas, grade)
    canvas.submit_files(106, {"final.ipynb": DAMAGED})
    run = grade_download(canvas, grade)
    assert "Re-Upload Submissions" in run.output
    canvas.upload_feedback("out/feedback.zip")
    texts = {user: extract_visible_text(*file) for user, [file] in canvas.comments.items()}
    assert "damaged" in texts.pop(103) and "final.ipynb is damaged" in texts[106]
    assert texts.keys() == {101, 102, 104, 106} and canvas.comments[101][0][0] == "hw.IPYNB"
    for text in texts.values():
        assert "3 of 4 points" in text and "That is x times x." in text and "![x](y)" in text
    assert run.warnings["feedback_not_returned"][0].startswith("Student, 105")


def test_moodle_upload_steps_work_in_printed_order(grade):
    moodle, wrong_order = Moodle([5, 6, 7]), Moodle([5, 6, 7])
    write_files(
        ".",
        {
            "in.zip": moodle.build_download({5: SCORES_4, 6: SCORES_2}),
            "sheet.csv": moodle.build_worksheet(),
        },
    )
    steps = grade("in.zip", "--gradebook", "sheet.csv").output
    assert steps.index("Upload grading worksheet") < steps.index("Upload multiple feedback files")
    wrong_order.upload_feedback("out/feedback.zip")
    wrong_order.upload_grades("out/gradebook.csv")
    assert wrong_order.grades == {}
    moodle.upload_grades("out/gradebook.csv")
    moodle.upload_feedback("out/feedback.zip")
    assert moodle.grades == {5: 100, 6: 50}
    assert "2 of 4" in extract_visible_text("feedback.html", moodle.files[6]["feedback.html"])

    moodle.set_grade(7, 40)
    write_files(
        ".", {"out/adjustments.csv": "student,question,points,reason\n6,total,3,Extra credit"}
    )
    assert "Allow updating records that have been modified more recently" in grade().output
    moodle.upload_grades("out/gradebook.csv")
    assert moodle.grades[6] == 50
    moodle.upload_grades("out/gradebook.csv", allow_newer=True)
    assert moodle.grades == {5: 100, 6: 100, 7: 40}


def test_score_that_was_computed_but_never_uploaded_is_kept(canvas, grade):
    grade_download(canvas, grade)
    write_files("out", {"adjustments.csv": "student,question,points,reason\n102,total,-1,Late"})
    grade()
    canvas.import_grades("out/gradebook.csv")
    canvas.scores[102, DOUBLING] = "75.00"
    run = grade_download(canvas, grade)
    assert run.read_upload(DOUBLING)["102"] == "75.00"
    assert run.warnings["lms_score_unconfirmed"] == [
        "Student, 102: Kept 75.00. The score here is 50.00."
    ]
    assert grade("--uploaded").read_upload(DOUBLING)["102"] == "50.00"


def test_latest_score_is_kept_if_export_shows_no_upload(canvas, grade):
    grade_download(canvas, grade)
    canvas.scores[102, DOUBLING] = "75.00"
    canvas.submit_files(102, {"hw.ipynb": SCORES_2})
    assert grade_download(canvas, grade).read_upload(DOUBLING) == {"101": "100.00", "102": "75.00"}


def test_uploaded_option_keeps_scores_that_were_never_computed(canvas, grade):
    canvas.scores[101, DOUBLING] = "90.00"
    assert grade_download(canvas, grade, "--uploaded").read_upload(DOUBLING)["101"] == "90.00"


@pytest.fixture
def weeks(grade):
    """Set up three assignments whose Canvas column headings differ from their titles."""
    write_files(".", PROJECT_FILES)
    canvas = Canvas([101, 102], {"Week 1 (1)": 4, "Week 2 (2)": 7, "Week 3 (3)": 9})
    project = build_notebook(*ANSWERS.values())
    for week, notebook in enumerate([SCORES_3, HALVING, project], 1):
        for user in canvas.students:
            canvas.submit_files(user, {"hw.ipynb": notebook})
        write_files(".", {f"week{week}.zip": canvas.build_download()})
    write_files(".", {"export.csv": canvas.build_export()})
    return canvas


@pytest.mark.parametrize("columns_given", [(1, 2, 3), (1, 3), (3,)], ids=str)
def test_each_assignment_is_exported_to_its_own_column(weeks, grade, columns_given):
    for week in (1, 2, 3):
        options = ["--gradebook", "export.csv", "--column", f"Week {week}"]
        assert grade(f"week{week}.zip", *(options if week in columns_given else [])).exit_code == 0
    rows = "student,question,points,reason,assignment\n101,q3,1,,project\n101,q4,2,,\n"
    write_files("out", {"adjustments.csv": rows})
    run = grade()
    weeks.import_grades("out/gradebook.csv")
    expected = {1: ["3.00", "3.00"], 2: ["7.00", "7.00"], 3: ["7.00", ""]}
    for week, cells in expected.items():
        assert weeks.get_column(f"Week {week} ({week})") == (
            cells if week in columns_given else ["", ""]
        )
    assert len(run.warnings.get("no_lms_column", [])) == 3 - len(columns_given)
    assert len(list(run.out.glob("feedback*.zip"))) == 3


def test_column_of_other_assignment_is_rejected(weeks, grade):
    options = ["--gradebook", "export.csv", "--column", "Week 1"]
    grade("week1.zip", *options)
    run = grade("week2.zip", *options)
    assert run.exit_code == 1 and "takes the scores of doubling" in run.output
    grade("week2.zip")
    grade("week3.zip")
    assert "--assignment NAME" in grade("--gradebook", "export.csv", "--column", "2").output
    run = grade("--gradebook", "export.csv", "--column", "2", "--assignment", "halving")
    assert run.read_upload("Week 1 (1)") == {"101": "3.00", "102": "3.00"}
    assert run.read_upload("Week 2 (2)") == {"101": "7.00", "102": "7.00"}


def test_overwrite_applies_only_to_graded_assignment(weeks, grade):
    weeks.scores |= {(101, "Week 1 (1)"): "1.00", (101, "Week 2 (2)"): "1.00"}
    write_files(".", {"export.csv": weeks.build_export()})
    for week in ("1", "2"):
        grade(f"week{week}.zip", "--gradebook", "export.csv", "--column", week)
    run = grade("week1.zip", "--overwrite")
    assert run.read_upload("Week 1 (1)")["101"] == "3.00"
    assert run.read_upload("Week 2 (2)")["101"] == "1.00"
