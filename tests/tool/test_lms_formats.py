"""Each LMS's download and gradebook formats, through `featurebook grade`."""

import csv
import io
import re
import zipfile
from pathlib import Path

import pytest
from lms_models import build_gradescope_files
from small_course import (
    BLANK,
    DAMAGED,
    HALVING,
    SCORES_2,
    SCORES_3,
    SCORES_4,
    build_zip,
    write_files,
)

from featurebook import lms
from featurebook.lms.registry import get_adapters

CANVAS = {
    "studenta_11_901_hw.ipynb": SCORES_4,
    "studenta_LATE_12_902_2_3_hw.ipynb": SCORES_3,
    "studentc_13_903_hw.ipynb": DAMAGED,
    "studentd_14_904_hw.ipynb": SCORES_2,
    "dropped_99_905_hw.ipynb": BLANK,
}
GRADEBOOK = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),HW 2: Doubling (8),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Student, A",11,007,a1,S1,4.50,,90.00
"Student, Á",12,008,a2,S1,EX,6.00,
"Student, Ç",13,009,c,S1,,,
"Student, D",14,010,d,S1,,EX,
"Student, E",15,011,e,S1,,,
"Student, F",16,012,f,S1,,3.00,
"""
FILLED = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW 2: Doubling (8)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"Student, A",11,007,a1,S1,10.00
"Student, Á",12,008,a2,S1,6.00
"Student, D",14,010,d,S1,EX
"Student, F",16,012,f,S1,3.00
"""
WORKSHEET = """\ufeff\
Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 5,Student A,Submitted for grading,,100.00,-,"Two
lines"
Participant 6,Student A,Submitted for grading - 2 hours late,,100.00,-,
Participant 7,Student C,No submission,,100.00,-,
"""
GROUPS = """\
Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (grade)
Participant 5,Student A,Submitted,Team: one,,4.00,-
Participant 6,Student B,Submitted,Team: one,,4.00,-
Participant 7,Student C,Submitted,Team two,,4.00,-
"""
GERMAN = GROUPS.replace("Participant ", "Teilnehmer/in").replace(
    GROUPS.splitlines()[0], "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Geändert"
)
METADATA = """\
---
submission_1:
  :submitters:
  - {":name": Student A, ":sid": '007', ":email": a@example.com}
  :created_at: 2027-01-01 10:00:00.000000000 Z
...
submission_2:
  :submitters:
  - {":name": Student A, ":sid": 008, ":email": b@example.com}
  - {":name": Student E, ":sid": '011', ":email": e@example.com}
submission_10:
  :submitters:
  - {":name": Student A, ":sid": '007', ":email": a@example.com}
"""


def parse_csv(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def read_upload_rows(delimiter=","):
    return parse_csv(Path("out/gradebook.csv").read_bytes().decode(errors="replace"), delimiter)


@pytest.fixture(params=["zipped", "unpacked", "zip in a directory", "each file"])
def write_download(request, grade):
    """Return a function that writes a download in one layout, and returns its paths."""

    def write_download(files):
        if request.param in ("zipped", "zip in a directory"):
            write_files("in", {"download.zip": build_zip(files)})
            return ["in/download.zip" if request.param == "zipped" else "in"]
        write_files("in", files)
        return ["in"] if request.param == "unpacked" else list(map(str, Path("in").iterdir()))

    return write_download


def test_canvas_download_fills_gradebook(grade, write_download):
    write_files(".", {"book.csv": GRADEBOOK})
    run = grade(*write_download(CANVAS), "--gradebook", "book.csv")
    assert run.get_scores("student_id") == {
        "11": "4",
        "12": "3",
        "13": "rejected",
        "14": "2",
        "99": "0",
    }
    assert read_upload_rows() == parse_csv(FILLED)
    assert "'HW 2: Doubling (8)', scaled from 4 to its 10 points" in run.output
    warnings = run.warnings
    assert warnings.pop("rejected")[0].startswith("Student, Ç: ")
    assert warnings.pop("unanswered")[0].startswith("dropped: ")
    assert warnings == {
        "missing": ["Student, E (15)", "Student, F (16): The gradebook keeps 3.00."],
        "not_in_gradebook": ["dropped: No row matches this id: 99."],
        "lms_score_kept": [
            "Student, Á: Kept 6.00. The score here is 7.50.",
            "Student, D: Kept EX: the student is excused.",
        ],
        "late": ["Student, Á"],
    }
    with zipfile.ZipFile("out/feedback.zip") as archive:
        page = archive.read("studenta_LATE_12_902_feedback.ipynb").decode()
    assert "<strong>3<" in page and "<bdi>Student, " in page
    assert "course.url" not in run.output


def test_local_lesson_links_are_reported(grade):
    write_files(".", {"_config.yml": "course: {url: 'http://127.0.0.1:8000/'}"})
    assert "Set course.url in _config.yml" in grade(write_files("in", CANVAS)).output


def test_latest_gradable_attempt_is_selected(grade):
    files = {
        "worse_1_99_hw.ipynb": SCORES_4,
        "worse_LATE_1_100_hw-1.ipynb": SCORES_2,
        "damaged_2_101_hw.ipynb": SCORES_3,
        "damaged_LATE_2_102_hw-1.ipynb": DAMAGED,
        "handout_3_103_hw.ipynb": SCORES_4,
        "handout_3_104_handout.ipynb": BLANK,
        "handout_3_105_notes.pdf": "%PDF",
        "cut_4_106_hw.ipynb": DAMAGED,
        "cut_4_107_handout.ipynb": BLANK,
        "other_5_108_hw.ipynb": HALVING,
        "typed_6_text.html": "<p>Sorry</p>",
    }
    run = grade(write_files("in", files))
    no_score = dict.fromkeys(["cut", "other", "typed"], "rejected")
    assert run.get_scores("student") == {"worse": "2", "damaged": "3", "handout": "4", **no_score}
    assert run.warnings["late"] == ["worse"]
    assert "earlier hw.ipynb answers more questions" in run.warnings["multiple_versions"][2]
    assert run.warnings["rejected"][1].endswith("Hand in the one for doubling.")
    assert all(f"in/{name}: " in run.report.text for name in files)


def test_download_nested_in_zip_is_detected(grade):
    archive = build_zip({"submissions.zip": build_zip(CANVAS), "book.csv": GRADEBOOK})
    write_files(".", {"Archive.zip": archive, "book.csv": GRADEBOOK})
    assert grade("Archive.zip", "--gradebook", "book.csv").exit_code == 0
    assert read_upload_rows() == parse_csv(FILLED)


def test_truncated_download_is_named_in_error(grade):
    write_files(".", {"part.zip": build_zip(CANVAS)[:500], "book.csv": GRADEBOOK})
    assert "part.zip is not from a complete" in grade("part.zip", "--gradebook", "book.csv").output


@pytest.mark.parametrize(("title", "code"), [("Doubling quiz", 1), ("Doubling", 0)])
def test_scored_column_matches_only_by_exact_title(grade, title, code):
    export = f"Student,ID,{title} (7),HW 2 (8)\nPoints Possible,,5,5\nA,11,3,\n"
    write_files(".", {"book.csv": export})
    run = grade(write_files("in", CANVAS), "--gradebook", "book.csv")
    assert (run.exit_code, '--column "HW 2 (8)"' in run.output) == (code, bool(code))


def test_evenly_split_download_requires_assignment_option(grade):
    write_files("in", {"a_1_2_hw.ipynb": SCORES_4, "b_3_4_hw.ipynb": HALVING})
    assert "--assignment NAME" in grade("in").output
    assert grade("in", "--assignment", "halving").get_scores("student") == {
        "a": "rejected",
        "b": "7",
    }


def test_utf8_member_names_without_flag_are_decoded(grade):
    name = "छात्र学生".encode()
    content = build_zip({f"{'x' * len(name)}_1_2_hw.ipynb": SCORES_4}).replace(
        b"x" * len(name), name
    )
    write_files(".", {"in.zip": content})
    assert grade("in.zip", "--source", "canvas").get_scores("student") == {"छात्र学生": "4"}


def test_anonymous_ids_are_graded_but_not_matched(grade):
    write_files("in", {"anon_00011_5_hw.ipynb": SCORES_4, "LATE_anon_aB3xZ_6_hw.ipynb": SCORES_2})
    assert grade("in").get_scores("student_id") == {"anon_00011": "4", "anon_aB3xZ": "2"}
    write_files(".", {"book.csv": GRADEBOOK})
    run = grade("in", "--gradebook", "book.csv")
    assert (
        run.exit_code == 1 and "anonymous" in run.output and not Path("out/gradebook.csv").exists()
    )
    assert run.warnings["late"] == ["anon_aB3xZ"]


@pytest.mark.parametrize("separator", ["/", "_/", "_"])
def test_moodle_download_fills_worksheet_and_feedback_zip(grade, separator):
    files = {
        f"Student A_5_assignsubmission_file{separator}hw.ipynb": SCORES_4,
        f"Student A_5_assignsubmission_file{separator}x_6_1_handout.ipynb": BLANK,
        f"Student A_5_assignsubmission_onlinetext{separator}onlinetext.html": "<p>Done</p>",
        f"Student A_6_assignsubmission_file{separator}hw.ipynb": SCORES_3,
    }
    write_files(".", {"in.zip": build_zip(files), "sheet.csv": WORKSHEET})
    run = grade("in.zip", "--gradebook", "sheet.csv")
    assert run.get_scores("student_id") == {"5": "4", "6": "3"}
    expected = WORKSHEET.replace("grading,,", "grading,100.00,").replace("late,,", "late,75.00,")
    assert read_upload_rows() == parse_csv(expected)
    assert (run.warnings["late"], run.warnings["missing"]) == (["Student A"], ["Student C (7)"])
    with zipfile.ZipFile("out/feedback.zip") as archive:
        # Split each directory name on underscores, as Moodle's feedback importer does.
        pages = {tuple(n.split("_", 4)[1:]): archive.read(n) for n in archive.namelist()}
    assert b"<strong>3<" in pages["6", "assignsubmission", "file", "/feedback.html"]
    assert len(pages) == 2


@pytest.mark.parametrize(
    ("worksheet", "options"), [(GROUPS, []), (GERMAN, ["--column", "Bewertung"])]
)
def test_moodle_group_id_is_not_matched_to_participant(grade, worksheet, options):
    directories = {"Team one_7": SCORES_3, "Renamed team_5": SCORES_4}
    write_files(".", {"sheet.csv": worksheet})
    for directory, notebook in directories.items():
        write_files(f"in/{directory}_assignsubmission_file", {"hw.ipynb": notebook})
    run = grade("in", "--gradebook", "sheet.csv", *options)
    assert [row[4] for row in read_upload_rows()[1:]] == ["3.00", "3.00", ""]
    assert len(run.warnings["not_in_gradebook"]) == 1


def test_old_moodle_group_directory_matches_member(grade):
    write_files(".", {"sheet.csv": GROUPS})
    write_files("in", {"Team one-Student B_6_assignsubmission_file_/hw.ipynb": SCORES_2})
    grade("in", "--gradebook", "sheet.csv")
    assert [row[4] for row in read_upload_rows()[1:]] == ["", "2.00", ""]


def test_gradescope_submitters_match_canvas_by_sis_id(grade, write_download):
    files = {
        "submission_metadata.yml": METADATA,
        "submission_1/hw.ipynb": SCORES_2,
        "submission_2/hw.ipynb": SCORES_3,
        "submission_2/Student D_14_assignsubmission_file/x_14_1_notes.txt": "",
        "submission_10/hw.ipynb": SCORES_4,
    }
    write_files(".", {"book.csv": GRADEBOOK})
    paths = write_download({f"assignment_1_export/{name}": text for name, text in files.items()})
    run = grade(*paths, "--gradebook", "book.csv")
    assert run.get_scores("student_id") == {"007": "4", "008": "3", "011": "3"}
    assert [row[5] for row in read_upload_rows()[3:]] == ["10.00", "6.00", "EX", "7.50", "3.00"]
    assert "unused_file" not in run.warnings


def convert_to_semicolons(text):
    rows = [[re.sub(r"^(\d+)\.", r"\1,", cell) for cell in row] for row in parse_csv(text)]
    written = io.StringIO()
    csv.writer(written, delimiter=";").writerows(rows)
    return written.getvalue()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("\ufeff" + GRADEBOOK, "\ufeff" + FILLED),
        (convert_to_semicolons(GRADEBOOK), convert_to_semicolons(FILLED)),
        ("Week 2,,\n\n" + GRADEBOOK.replace("\n", "\r\n,,,\r\n"), FILLED),
        (re.sub(r"^Student.*Section|Points \w+", lambda m: m[0].upper(), GRADEBOOK), FILLED),
        (GRADEBOOK.replace(",\n", "\n"), FILLED),
        (GRADEBOOK.encode("cp1252"), FILLED),
        (GRADEBOOK.encode("utf-16"), FILLED),
    ],
    ids=["BOM", "semicolons", "title and blank rows", "capitals", "short rows", "cp1252", "UTF-16"],
)
def test_spreadsheet_saved_export_gives_same_upload(grade, content, expected):
    write_files(".", {"book.csv": content})
    grade(write_files("in", CANVAS), "--gradebook", "book.csv")
    delimiter = ";" if ";" in expected else ","
    assert read_upload_rows(delimiter) == parse_csv(expected, delimiter)


def test_ambiguous_column_stops_before_grading(grade):
    write_files(".", {"book.csv": GRADEBOOK.replace("Quiz", "Doubling quiz")})
    command = [write_files("in", {"a_11_1_hw.ipynb": SCORES_2}), "--gradebook", "book.csv"]
    run = grade(*command)
    assert run.exit_code == 1 and not run.out.exists()
    assert run.output.endswith('--column "Doubling quiz (7)"\n  --column "HW 2: Doubling (8)"\n')
    for name in ("Doubling quiz (7)", "doubling QUIZ", "7"):
        grade(*command, "--column", name, "--overwrite")
        assert (read_upload_rows()[0][5:], read_upload_rows()[2][5:]) == (
            ["Doubling quiz (7)"],
            ["2.50"],
        )


@pytest.mark.parametrize(
    "scores", [("4", "3"), ("8.125", "6.375"), ("A-", "B"), ("complete", ""), ("", "85%")]
)
def test_only_column_is_not_used_if_it_has_scores(grade, scores):
    export = "Student,ID,Section,Midterm (7)\nPoints Possible,,,4\nA,11,S,{}\nB,12,S,{}\nC,13,S,\n"
    command = [write_files("in", {"a_11_1_hw.ipynb": SCORES_2}), "--gradebook", "book.csv"]
    write_files(".", {"book.csv": export.format(*scores)})
    run = grade(*command)
    assert run.exit_code == 1 and '--column "Midterm (7)"' in run.output and not run.out.exists()
    write_files(".", {"book.csv": export.format("", "EX")})
    assert "Entered 1 in the Canvas column 'Midterm (7)', out of 4" in grade(*command).output


def test_exempt_students_are_not_reported_missing(grade):
    extra_rows = (
        '"Student, G",17,,g,S1,,ex,\n"Student, H",18,,h,S1,,N/A,\n"Student, Test",19,,f3,S1,,,\n'
    )
    write_files(".", {"book.csv": GRADEBOOK + extra_rows})
    warnings = grade(write_files("in", CANVAS), "--gradebook", "book.csv").warnings
    assert [line[:10] for line in warnings["missing"]] == ["Student, E", "Student, F"]
    assert warnings["exempt"] == [
        "Student, G (17): The student is excused.",
        "Student, H (18): The student is not set this assignment.",
        "Student, Test (19): This is Canvas's test student.",
    ]


@pytest.mark.parametrize(
    ("worksheet", "draft", "options"),
    [
        (GROUPS, "Draft (not submitted)", []),
        (GERMAN, "Entwurf (nicht abgegeben)", ["--column", "Bewertung"]),
    ],
)
def test_moodle_draft_is_graded_and_reported(grade, worksheet, draft, options):
    write_files(".", {"sheet.csv": worksheet.replace("C,Submitted", f"C,{draft}")})
    write_files(
        "in", {f"Team {n}_assignsubmission_file/hw.ipynb": SCORES_2 for n in ("one_1", "two_2")}
    )
    run = grade("in", "--gradebook", "sheet.csv", *options)
    assert run.warnings["draft"] == ["Student C"] and read_upload_rows()[3][4] == "2.00"


def test_worksheet_columns_can_be_reordered(grade):
    write_files(".", {"sheet.csv": "Grade,Status,Maximum Grade,Identifier\n,,8,Participant 5\n"})
    grade(
        write_files("in", {"A_5_assignsubmission_file/hw.ipynb": SCORES_2}),
        "--gradebook",
        "sheet.csv",
    )
    assert read_upload_rows()[1] == ["4.00", "", "8", "Participant 5"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("book.csv", "name,score\na,1\n", "is not a complete gradebook export"),
        ("book.csv", GRADEBOOK[:-22], "Export it again"),
        ("book.csv", GRADEBOOK.replace("10.00", "0.00"), "out of '0.00' points"),
        ("book.csv", GRADEBOOK.replace("10.00", "1.000"), "out of '1.000' points"),
        ("book.csv", WORKSHEET.replace("100.00", "Fail"), "no column that is marked out of"),
        ("book.csv", WORKSHEET.replace(" 5", " 11"), "No submission has the id"),
        ("book.zip", build_zip(CANVAS), "--gradebook takes the exported CSV"),
        ("out/gradebook.csv", GRADEBOOK, "is where the filled copy goes"),
    ],
    ids=range(8),
)
def test_unusable_export_reports_cause(grade, name, text, message):
    write_files(".", {name: text})
    before = Path(name).read_bytes()
    run = grade(write_files("in", {"a_LATE_11_1_hw.ipynb": SCORES_2}), "--gradebook", name)
    assert run.exit_code == 1 and message in run.output and Path(name).read_bytes() == before


def test_gradescope_submitters_match_moodle_by_email(grade):
    worksheet = (
        "Identifier,Full name,Email address,Status,Grade,Maximum grade\n"
        "Participant 5,Ann,Ann@Example.edu,No submission,,4\n"
        "Participant 6,Bo,bo@example.edu,No submission,,4\n"
    )
    write_files(".", {"sheet.csv": worksheet})
    files = build_gradescope_files((100, SCORES_3, "ann"))
    run = grade(write_files("in", files), "--gradebook", "sheet.csv")
    assert [row[4] for row in read_upload_rows()[1:]] == ["3.00", ""]
    assert run.warnings["missing"] == ["Bo (6)"]


def test_scores_that_moodle_skips_are_reported(grade):
    worksheet = (
        "Identifier,Full name,Grade,Maximum grade,Grade can be changed\n"
        "Participant 5,Ann,,4,No\nParticipant 6,Bo,,4,Yes\nParticipant 7,Cy,,4,Yes\n"
    )
    notebooks = {"Ann_5": SCORES_4, "Bo_6": BLANK, "Cy_7": SCORES_3}
    write_files(".", {"sheet.csv": worksheet})
    write_files("in", {f"{n}_assignsubmission_file/hw.ipynb": notebooks[n] for n in notebooks})
    run = grade("in", "--gradebook", "sheet.csv")
    assert [row[2] for row in read_upload_rows()[1:]] == ["", "0.00", "3.00"]
    assert [line.partition(":")[0] for line in run.warnings["lms_skips_score"]] == ["Ann", "Bo"]
    assert "Entered 2 in" in run.output


def test_new_adapter_requires_only_one_module(grade, tmp_path, monkeypatch):
    source = """
from featurebook.lms.adapter import LmsAdapter
from featurebook.lms.models import Download, DownloadedAttempt, Submitter

class ExampleAdapter(LmsAdapter):
    name, title = "example", "Example"

    def find_download_roots(self, files):
        return {path: path.rpartition("/")[0] for path in files if "@attempt" in path}

    def read_download(self, root, files, context):
        attempts = []
        for path, file in files.items():
            login, _, number = file.name.removesuffix(".ipynb").partition("@attempt")
            submitter = Submitter(login, login, student_id=login, sis_id=login)
            attempts.append(DownloadedAttempt({path: file}, (submitter,), int(number)))
        return Download(self.name, root, attempts)

ADAPTER = ExampleAdapter()
"""
    write_files(".", {"plugin/example.py": source, "book.csv": GRADEBOOK})
    monkeypatch.setattr(lms, "__path__", [*lms.__path__, str(tmp_path / "plugin")])
    get_adapters.cache_clear()
    try:
        write_files("in", {"007@attempt10.ipynb": SCORES_3, "007@attempt9.ipynb": SCORES_4})
        run = grade("in", "--gradebook", "book.csv")
    finally:
        get_adapters.cache_clear()
    assert run.get_scores("student_id") == {"007": "3"}
    assert run.read_upload("HW 2: Doubling (8)")["11"] == "7.50"
