"""Seeded fuzzing of the adapters' parsers. FUZZ_ROUNDS sets the number of rounds."""

import contextlib
import os
import random
import re

import pytest
from test_lms_formats import GERMAN, GRADEBOOK, GROUPS, METADATA, WORKSHEET

from featurebook.errors import UserError
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import AutogradeResult, LmsColumn
from featurebook.gradebook.roster import Member
from featurebook.gradebook.scorecard import Scorecard
from featurebook.gradebook.scoring import Grade
from featurebook.grading.results import CaseResult, GradingResults, QuestionResult
from featurebook.lms.adapter import DownloadContext
from featurebook.lms.csv_io import iterate_tables
from featurebook.lms.models import parse_lms_number
from featurebook.lms.registry import get_adapters, parse_export
from featurebook.reports.grade_upload import build_grade_uploads
from featurebook.submissions.submitted_files import SubmittedFile

ROUND_COUNT = int(os.environ.get("FUZZ_ROUNDS", 300))
FRAGMENTS = [
    *"_/.,;\"'-:&*[{ \t\r\n\0\ufeff019éछा学²٣",
    *("_12_", "_LATE", "anon_", "_text.html", "_assignsubmission_file", "submission_1/"),
    *("ID", "Grade", "Group", "EX", "Points Possible", "Participant ", "9" * 5000, "\udcff"),
]
EMPTY_FILE = SubmittedFile.from_bytes("", b"")


def draw_text(rng, fragments=FRAGMENTS):
    return "".join(rng.choices(fragments, k=rng.randrange(6)))


def mutate_text(rng, text):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        text = text[:start] + draw_text(rng) + text[start + rng.choice([0, 1, 5, 60]) :]
    return text.encode(errors="surrogateescape")


def read_attempts(source, files):
    adapter = get_adapters()[source]
    roots = adapter.find_download_roots(files)
    claimed = {path: files[path] for path in roots}
    return adapter.read_download(min(roots.values()), claimed, DownloadContext()).attempts


def test_user_id_is_parsed_from_any_student_and_file_name():
    rng = random.Random(1)
    for _ in range(ROUND_COUNT):
        user_id, late = str(rng.randrange(1, 10**7)), rng.choice(["", "_LATE"])
        file_name = f"{draw_text(rng).replace('/', '_')}.ipynb"
        name = draw_text(rng, ["a", "é", "छा", "学", "_b", "c7", "late7", "anon7"])
        full_name = re.sub("[_/\r\n]", " ", draw_text(rng))
        for source, path in [
            ("canvas", f"x/{name}{late}_{user_id}_4567_{file_name}"),
            ("moodle", f"x/{full_name}_{user_id}_assignsubmission_file/{file_name}"),
            ("moodle", f"x/{full_name}_{user_id}_assignsubmission_file_{file_name}"),
        ]:
            [attempt] = read_attempts(source, {path: EMPTY_FILE})
            assert attempt.submitters[0].lms_user_id == user_id, path
            assert attempt.is_late == (source == "canvas" and bool(late))


def test_mutated_gradescope_metadata_gives_submitters_or_user_error():
    rng, parsed_count = random.Random(2), 0
    for _ in range(ROUND_COUNT):
        files = dict.fromkeys(["submission_1/hw.ipynb", draw_text(rng), draw_text(rng)], EMPTY_FILE)
        files["submission_metadata.yml"] = SubmittedFile.from_bytes("", mutate_text(rng, METADATA))
        with contextlib.suppress(UserError):
            assert read_attempts("gradescope", files)[0].submitters
            parsed_count += 1
    assert parsed_count > ROUND_COUNT / 50


def build_grade(entry):
    cases = (CaseResult("a", True, 3, True), CaseResult("b", True, 1, False))
    results = GradingResults("graded", questions=(QuestionResult("q", "", cases),))
    member = Member(entry.name, entry.lms_user_id, (1,), entry)
    result, scorecard = AutogradeResult(results, ""), Scorecard.from_results(results)
    return Grade("doubling", "slug", "label", None, (member,), result, scorecard)


@pytest.mark.parametrize("text", [GRADEBOOK, WORKSHEET, GROUPS, GERMAN], ids=range(4))
def test_mutated_export_is_rejected_or_changed_in_one_blank_cell(text):
    rng, entered_count = random.Random(3), 0
    gradebook = Gradebook(None, create=True)
    for _ in range(ROUND_COUNT):
        with contextlib.suppress(UserError):
            export = parse_export(mutate_text(rng, text), "export.csv")
            if not export.columns or not export.roster:
                continue
            column, entry = export.columns[-1], export.roster[0]
            columns = {"doubling": LmsColumn("doubling", "", export, column, overwrite=False)}
            [content] = build_grade_uploads(gradebook, columns, [build_grade(entry)]).files.values()
            table = next(t for t in iterate_tables(content) if t.delimiter == export.delimiter)
            adapter = get_adapters()[export.source]
            unchanged = adapter.build_grade_upload(export, export.rows, [column])
            if changed := [row for row in table.rows.values() if row not in unchanged]:
                [row] = changed
                original = export.rows[entry.row_index]
                assert not export.get_cell(entry, column)
                assert len(set(row) - set(original)) <= 1
                entered_count += 1
    gradebook.close()
    assert entered_count > ROUND_COUNT / 20


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, 100) for text in ["100", " 100.00", "100,0", "100.00000"]),
        *((text, 1000.5) for text in ["1,000.50", "1.000,50", "1 000,5"]),
        *((text, None) for text in ["1,000", "1.000", "", "nan", "1e9", "²", "-5"]),
    ],
)
def test_number_is_parsed_in_any_locale_unless_ambiguous(text, expected):
    assert parse_lms_number(text) == expected
