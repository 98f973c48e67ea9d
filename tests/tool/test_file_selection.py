"""Tests collecting submissions from input paths, and selecting each submission's file to grade."""

import random
import re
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
    replace_in_file,
    write_files,
)

from featurebook.errors import UserError
from featurebook.limits import Limits
from featurebook.lms.adapter import FeedbackTarget
from featurebook.lms.inputs import InputOptions, collect_submissions
from featurebook.lms.registry import get_adapters
from featurebook.submissions.candidates import CandidateReader
from featurebook.submissions.course_check import require_matching_course
from featurebook.submissions.file_status import FileStatus, SelectionFlag
from featurebook.submissions.notebook_parser import AssignmentManifest, format_stamp
from featurebook.submissions.selection import find_notebook, select_notebook
from featurebook.submissions.submitted_files import SubmittedFile

MANIFESTS = [
    AssignmentManifest("doubling", ["double"], ["double_ten", "STUDENT"], "stat-1", "abc"),
    AssignmentManifest("halving", ["half"], ["half_ten"], "stat-1", "def"),
]
READER = CandidateReader(MANIFESTS, Limits(file_mb=1))
SCRIPT = "def double(x):\n    return 0\n"
CANVAS = {"ann_117_9017_hw.ipynb": SCORES_4, "bob_118_9020_hw.ipynb": SCORES_3}
CHECKPOINT = ".ipynb_checkpoints/hw-checkpoint.ipynb"
HELPER_MODULE = (
    "def twice(x):\n    return 2 * x\n\ndef double(x):\n    return 0\n\ndouble_ten = 0\n"
)
IMPORTS_HELPER = build_notebook(
    "from helpers import twice", "def double(x): return twice(x)", "double_ten = 20"
)


@pytest.fixture(autouse=True)
def _change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def collect_files(files, path="in", **options):
    write_files("in", files)
    input_options = InputOptions(READER, is_excluded=lambda _: False, **options)
    return collect_submissions([Path(path)], input_options)


def list_attempts(collection):
    """Return the attempts keyed by student id, or by path for plain files."""
    return {
        attempt.submitters[0].student_id
        if attempt.submitters
        else next(iter(attempt.files)): attempt
        for download in collection.downloads
        for attempt in download.attempts
    }


def select_notebooks(files, **options):
    with collect_files(files, **options) as collection:
        attempts = list_attempts(collection).items()
        return {key: select_notebook([attempt.files], READER) for key, attempt in attempts}


def build_attempt(files):
    contents = {
        name: text if isinstance(text, bytes) else text.encode() for name, text in files.items()
    }
    return {name: SubmittedFile.from_bytes(name, content) for name, content in contents.items()}


def test_canvas_files_of_one_student_are_one_attempt():
    extra_files = {
        "bob_118_9021_draft.ipynb": SCORES_2,
        "bob_118_9022_hw.ipynb - Colab.pdf": "%PDF",
    }
    selection = select_notebooks(CANVAS | extra_files)["118"]
    statuses = [FileStatus.SELECTED, FileStatus.NOT_SELECTED, FileStatus.NO_ANSWERS]
    assert [candidate.status for candidate in selection.candidates] == statuses
    assert selection.flags.keys() == {SelectionFlag.MULTIPLE_VERSIONS}


def test_tie_is_resolved_by_handout_file_name(grade):
    files = {"ann_117_9018_doubling.ipynb": SCORES_3, "ann_117_9019_draft.ipynb": SCORES_4}
    run = grade(write_files("in", files | {"bob_118_9020_hw.ipynb": SCORES_3}))
    assert run.get_row("117")["score"] == "3" and "the handout's name" in run.read_feedback("117")


@pytest.mark.parametrize(
    ("other", "score"),
    [(SCORES_3, "waiting"), (SCORES_4.replace("x + x", "2 * x"), "4")],
    ids=["differs", "equal"],
)
def test_tied_files_need_a_choice_only_if_scores_differ(grade, other, score):
    run = grade(write_files("in", CANVAS | {"ann_117_9019_other.ipynb": other}))
    assert run.get_scores("student_id")["117"] == score
    write_files(
        "out", {"adjustments.csv": "student,question,points,reason,file\n117,file,,,hw.ipynb"}
    )
    assert grade().get_scores("student_id")["117"] == "4"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("final.ipynb", DAMAGED, "final.ipynb is damaged or was cut off"),
        ("final.ipynb", "", "final.ipynb is empty"),
        ("final.zip", build_zip({"hw.ipynb": SCORES_4})[:40], "is a damaged zip"),
        ("final.ipynb", SCORES_4 + " " * 2**20, "larger than the limit"),
    ],
    ids=["truncated", "empty", "zip", "oversized"],
)
def test_corrupt_file_submitted_with_draft_is_flagged(name, content, reason):
    draft, damaged = build_attempt({"draft.ipynb": SCORES_2}), build_attempt({name: content})
    for attempts in ([draft | damaged], [damaged, draft]):
        selection = select_notebook(attempts, READER)
        assert selection.notebook.file == "draft.ipynb"
        assert reason in selection.flags[SelectionFlag.UNREADABLE_FILE]
        assert reason in " ".join(selection.notebook.notes)


def test_oversized_file_is_rejected_until_limit_is_raised(grade):
    settings = Path("autograder/settings.yml")
    original = settings.read_text()
    settings.write_text(original.replace("{", "{file_mb: 1, "))
    run = grade(write_files("in", {"a.ipynb": SCORES_4 + " " * 2**20}))
    assert "larger than the limit of 1 MB" in run.get_row("a.ipynb")["note"]
    settings.write_text(original)
    assert grade("in").get_scores() == {"a.ipynb": "4"}


def test_files_without_answers_are_not_flagged():
    others = {"__init__.py": "", "data.zip": build_zip({"a.csv": "1"}), "hw.ipynb.pdf": "%PDF"}
    assert not select_notebooks({"ann.zip": build_zip({"hw.ipynb": SCORES_4} | others)})[
        "in/ann.zip"
    ].flags


@pytest.mark.parametrize(
    "pattern", ["s{n}_11{n}_901{n}_hw.ipynb", "S_1{n}_assignsubmission_file/a.ipynb"]
)
def test_duplicate_download_is_deduplicated(grade, pattern):
    files = {pattern.format(n=n): SCORES_4 for n in range(2)}
    write_files("in", {"a.zip": build_zip(files), "a (1).zip": build_zip(files)} | files)
    run = grade("in")
    assert list(run.get_scores().values()) == ["4", "4"] and "multiple_versions" not in run.warnings


@pytest.mark.parametrize("suffix", ["-Copy1", " copy 2", " (1)", "_fixed"])
def test_copy_in_extracted_download_is_attributed_to_same_student(suffix):
    selections = select_notebooks(CANVAS | {f"ann_117_9017_hw{suffix}.ipynb": SCORES_4 + "\n"})
    assert selections.keys() == {"117", "118"} and not selections["117"].flags


@pytest.mark.parametrize(
    "names",
    [
        ["a/dsc_80_1_hw.ipynb", "b/dsc_80_1_hw.ipynb"],
        ["a/dsc_80_1_hw.ipynb", "b/dsc_80_2_hw.ipynb"],
        ["a/ann_180_3001_hw.ipynb", "b/bob_180_3002_hw.ipynb"],
        ["ann_180_3001_hw.ipynb", "bob_180_3002_hw.ipynb"],
        ["dsc_80_1_ann.ipynb", "dsc_80_2_bob.ipynb"],
        ["stat_140_12345_hw.ipynb", "stat_140_67890_hw.ipynb"],
        ["hw_1_2_a.ipynb", "hw_1_2_a (1).ipynb", "other.ipynb"],
    ],
    ids=lambda names: names[-1],
)
def test_canvas_like_names_require_source_option(names):
    with pytest.raises(UserError, match="--source canvas, or --source files"):
        select_notebooks(dict.fromkeys(names, SCORES_4))
    assert sorted(select_notebooks({}, source="files")) == sorted(f"in/{name}" for name in names)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"submissions.zip": build_zip({"ann_117_9017_hw.ipynb": SCORES_4})}, {}),
        ({"ann_LATE_117_9017_hw.ipynb": SCORES_4}, {}),
        ({"ann_117_9017_hw.ipynb": SCORES_4}, {"roster_ids": {"canvas": {"117"}}}),
        ({"ann_117_9017_hw.ipynb": SCORES_4}, {"recorded_source": "canvas"}),
        ({"ann_117_9017_hw.ipynb": SCORES_4}, {"source": "canvas"}),
    ],
    ids=["zip name", "late", "roster", "earlier run", "option"],
)
def test_single_canvas_file_is_recognized_with_evidence(files, options):
    assert select_notebooks(files, **options).keys() == {"117"}


@pytest.mark.parametrize(
    "files",
    [
        dict.fromkeys(["hw_2027_11_15T10_30_00.ipynb", "hw_2027_11_16T09_00_00.ipynb"], SCORES_4),
        dict.fromkeys(["a/dsc_80_01_hw.ipynb", "b/dsc_80_01_hw.ipynb"], SCORES_4),
        dict.fromkeys(["ann.zip", "bob.zip"], build_zip({"dsc_80_1_hw.ipynb": SCORES_4})),
    ],
    ids=["otter timestamps", "leading zero", "inside a zip"],
)
def test_other_numbered_names_are_plain_files(files):
    assert sorted(select_notebooks(files)) == [f"in/{name}" for name in files]


def test_ambiguous_input_stops_before_creating_output(grade):
    run = grade(write_files("in", {"dsc_80_1_ann.ipynb": SCORES_4, "dsc_80_2_bob.ipynb": SCORES_2}))
    assert run.exit_code == 1 and "--source" in run.output and not run.out.exists()
    assert "Choose canvas, gradescope, moodle, files" in grade("in", "--source", "x").output
    assert "named as in a Moodle download" in grade("in", "--source", "moodle").output


@pytest.mark.parametrize("path", ["in", "in/x.zip"])
@pytest.mark.parametrize(
    "files",
    [
        {f"group_{number}.ipynb": SCORES_4 for number in (1, 2, 3)},
        {f"Untitled{number}.ipynb": SCORES_4 for number in ("", 1, 2)},
        {"hw.ipynb": SCORES_4, "hw-Copy1.ipynb": SCORES_2},
        {"ann/hw.ipynb": SCORES_4, "bob/hw.ipynb": BLANK},
        {"ann.ipynb": SCORES_4, "bob.ipynb": DAMAGED},
        {"ann.ipynb": SCORES_4, "bob.py": f"{SCRIPT}double_ten = 20"},
        dict.fromkeys(["ann.zip", "bob.zip"], build_zip({"hw.ipynb": SCORES_4})),
    ],
    ids=lambda files: list(files)[-1],
)
def test_zip_of_several_notebooks_requires_zip_contents_option(files, path):
    with pytest.raises(UserError, match=r"--zip-contents submission .* --zip-contents class"):
        select_notebooks({"x.zip": build_zip(files)}, path=path)
    assert len(select_notebooks({}, path=path, zip_contents="class")) == len(files)
    assert select_notebooks({}, path=path, zip_contents="submission").keys() == {"in/x.zip"}
    expected_count = len(files) if path == "in/x.zip" else 1
    assert len(select_notebooks({}, path=path, source="files")) == expected_count


@pytest.mark.parametrize(
    "others",
    [
        {"handout.ipynb": BLANK, "Untitled.ipynb": build_notebook("1")},
        {"hw.py": f"{SCRIPT}double_ten = 20", "scratch.py": SCRIPT},
        {CHECKPOINT: SCORES_2, "data_1_2_x.csv": "1"},
    ],
    ids=["handout", "scripts", "checkpoint and data"],
)
def test_zip_with_one_answered_notebook_is_one_submission(others):
    selections = select_notebooks(
        {"x.zip": build_zip({"hw.ipynb": SCORES_4} | others)}, path="in/x.zip"
    )
    assert selections["in/x.zip"].notebook.file == "x.zip/hw.ipynb"


@pytest.mark.parametrize(
    "files",
    [
        {"ann.zip": build_zip({"hw/a.ipynb": IMPORTS_HELPER, "hw/helpers.py": HELPER_MODULE})},
        {"a_LATE_1_10_hw.ipynb": IMPORTS_HELPER, "a_LATE_1_11_helpers-1.py": HELPER_MODULE},
        {"ann/hw.ipynb": IMPORTS_HELPER, "ann/helpers.py": HELPER_MODULE},
    ],
    ids=["zip", "canvas", "directory"],
)
def test_imported_module_is_graded_with_notebook(grade, files):
    run = grade(write_files("in", files))
    assert list(run.get_scores().values()) == ["4"] and run.warnings.keys() <= {"late"}


def test_regrade_uses_stored_support_files(grade):
    grade(
        write_files(
            "in", {"a_LATE_1_10_hw.ipynb": IMPORTS_HELPER, "a_LATE_1_11_helpers.py": HELPER_MODULE}
        )
    )
    replace_in_file("autograder/doubling/solution.py", "= 20", "= 7")
    assert grade("in/a_LATE_1_10_hw.ipynb").get_scores("student_id") == {"1": "2"}


def test_support_files_are_relative_to_notebook_and_within_limits():
    members = {
        "hw/a.ipynb": SCORES_4,
        "hw/data/x.csv": "1",
        "hw/notes.ipynb": "",
        "hw/__pycache__/helpers.pyc": "",
        "hw/../escape.py": "",
        "hw/large.csv": "0" * 2**20,
        "other/y.csv": "2",
    }
    files = build_attempt({"ann.zip": build_zip(members), "z (1).csv": "3"}).values()
    support_files = find_notebook(
        files, MANIFESTS, Limits(file_mb=2, scratch_files=4)
    ).support_files
    assert support_files == {"data/x.csv": b"1", "y.csv": b"2", "z.csv": b"3", "z (1).csv": b"3"}


def test_shared_directory_attaches_no_files():
    selections = select_notebooks(
        {"a.ipynb": IMPORTS_HELPER, "b.ipynb": SCORES_4, "helpers.py": HELPER_MODULE}
    )
    assert [selection.notebook.support_files for selection in selections.values()] == [{}, {}]


def build_canvas_name(user, user_id, attachment_id, file_name, is_late):
    """Name a student's or group's file as `lib/content_zipper.rb` in canvas-lms does."""
    user = re.sub(r"_(\d+)_", r"\1", user).lower()
    prefix = re.sub(r"\W", "", "_".join([user, "LATE", user_id] if is_late else [user, user_id]))
    return f"{prefix}_{attachment_id}_{file_name}"


@pytest.mark.parametrize("has_roster", [False, True])
def test_canvas_names_give_user_lateness_and_feedback_name(has_roster):
    rng = random.Random(1)
    users = ["Lee, Ann", "O'Neil-Ó, B", "Team 1", "Lab_2_B", "7", "3_amigos", "Group_01", "A_B"]
    if has_roster:  # The roster is required to distinguish a group's numeric suffix from a user id.
        users += ["Team_1", "team_12", "Fall_2027"]
    file_names = ["hw.ipynb", "2_hw.ipynb", "01_hw.ipynb", "2027_01_15.ipynb", "20271234_hw.ipynb"]
    names = {
        str(id_): build_canvas_name(
            rng.choice(users), str(id_), id_ + 70_000, rng.choice(file_names), id_ % 5 == 0
        )
        for id_ in range(12_000, 12_200)
    }
    roster_ids = {"canvas": names} if has_roster else {}
    with collect_files(
        dict.fromkeys(names.values(), SCORES_4), roster_ids=roster_ids
    ) as collection:
        attempts = list_attempts(collection)
    assert {id_: [*a.files] for id_, a in attempts.items()} == {
        i: [f"in/{n}"] for i, n in names.items()
    }
    for user_id, attempt in attempts.items():
        assert attempt.is_late == (int(user_id) % 5 == 0)
        target = FeedbackTarget(attempt.submitters, list(attempt.files))
        [feedback_name] = get_adapters()["canvas"].build_feedback_files(target, "")
        # Canvas's upload takes the first two numbers as the user id and the attachment id.
        numbers = list(filter(str.isdigit, feedback_name.split("_")))
        assert numbers == [user_id, str(int(user_id) + 70_000)]


def test_gradebook_resolves_ambiguous_group_name(grade):
    files = {"team_1_12345_67890_hw.ipynb": SCORES_3, "solo_7_67891_hw.ipynb": SCORES_4}
    assert (
        "could also mean user 12345"
        in grade(write_files("in", files)).warnings["ambiguous_owner"][0]
    )
    write_files(
        ".", {"export.csv": "Student,ID,Doubling (8)\nPoints Possible,,4\nA,7,\nB,12345,\n"}
    )
    run = grade("in", "--gradebook", "export.csv")
    assert run.get_scores("student_id") == {"7": "4", "12345": "3"} and not run.warnings


def test_groups_that_would_share_a_user_id_require_gradebook():
    files = {"team_1_12345_67890_hw.ipynb": SCORES_3, "lab_1_12346_67891_hw.ipynb": SCORES_4}
    with pytest.raises(UserError, match="Give --gradebook"):
        select_notebooks(files, source="canvas")


@pytest.mark.parametrize(
    ("path", "student_id"),
    [  # Path formats from Moodle's `mod/assign/classes/downloader.php`.
        ("Ann Lee_5_assignsubmission_file/sub/x_11_222_hw.ipynb", "5"),
        ("Ann Lee_5_assignsubmission_file_x_11_222_hw.ipynb", "5"),
        ("Participant_5_assignsubmission_file/hw.ipynb", "5"),
        ("Team 1 2_7_assignsubmission_file/hw.ipynb", "7"),
        ("Default group_assignsubmission_file/hw.ipynb", ""),
    ],
)
def test_moodle_paths_give_participant_id(path, student_id):
    assert (
        select_notebooks({"a.zip": build_zip({path: SCORES_4})})[student_id].candidate.answer_count
        == 2
    )


@pytest.mark.parametrize(
    ("latest", "attempt_index", "note"),
    [
        (SCORES_2, 0, "The earlier hw.ipynb answers more questions."),
        (BLANK, 1, "it is in the latest upload that has answers"),
        (HALVING, 1, "it is in the latest upload that has answers"),
        ("%PDF", 1, "it is in the latest upload that has answers"),
    ],
    ids=["partial", "blank", "other assignment", "pdf"],
)
def test_latest_attempt_with_answers_is_selected(latest, attempt_index, note):
    attempts = [build_attempt({"hw-1.ipynb": latest}), build_attempt({"hw.ipynb": SCORES_4})]
    selection = select_notebook(attempts, CandidateReader(MANIFESTS, Limits(), "doubling"))
    assert selection.candidate.attempt_index == attempt_index
    assert note in selection.flags[SelectionFlag.MULTIPLE_VERSIONS]


def test_any_gradable_candidate_can_be_chosen():
    archive = build_zip({"old.ipynb": SCORES_4, "cut.ipynb": DAMAGED})
    attempts = [
        build_attempt({"hw.ipynb": SCORES_2, "more.zip": archive}),
        build_attempt({"hw.ipynb": SCORES_3}),
    ]
    candidates = [c for c in select_notebook(attempts, READER).candidates if c.notebook]
    assert len(candidates) == 3
    for candidate in candidates:
        notebook = select_notebook(attempts, READER, chosen=candidate).notebook
        assert notebook.cells == candidate.notebook.cells and "staff chose" in notebook.notes[0]


@pytest.mark.parametrize("layout", ["zip", "directory", "moodle", "canvas zip"])
def test_answered_checkpoint_is_graded_only_when_selected(grade, layout):
    files = {"hw.ipynb": BLANK, CHECKPOINT: SCORES_4}
    layouts = {
        "zip": {"hw.zip": build_zip(files)},
        "directory": files,
        "moodle": {f"A_5_assignsubmission_file/{name}": text for name, text in files.items()},
        "canvas zip": {"submissions.zip": build_zip({"ann_117_9017_hw.zip": build_zip(files)})},
    }
    run = grade(write_files("in", layouts[layout]))
    [row] = run.rows
    assert row["score"] == "0" and run.warnings.keys() == {"unanswered", "checkpoint"}
    file_name = f"hw.zip/{CHECKPOINT}" if "zip" in layout else CHECKPOINT
    choice = f"{row['submission']},file,,,{file_name}"
    write_files(
        "out",
        {"adjustments.csv": "student,question,points,reason,file\n" + choice},
    )
    run = grade()
    assert list(run.get_scores().values()) == ["4"] and "checkpoint" not in run.warnings


@pytest.mark.parametrize("others", [{}, {"hw.ipynb": DAMAGED}])
def test_rejection_mentions_answered_checkpoint(others):
    attempt = build_attempt({"hw.zip": build_zip({CHECKPOINT: SCORES_4} | others)})
    assert "hw-checkpoint.ipynb has more answers" in select_notebook([attempt], READER).rejection


def test_older_checkpoint_is_not_flagged_or_graded():
    checkpoints = {
        ".ipynb_checkpoints/ann_117_9017_hw-checkpoint.ipynb": SCORES_2,
        ".ipynb_checkpoints/cy_119_9030_hw-checkpoint.ipynb": SCORES_4,
    }
    selections = select_notebooks(CANVAS | checkpoints)
    assert selections.keys() == {"117", "118"} and not selections["117"].flags
    assert selections["117"].candidates[-1].status is FileStatus.CHECKPOINT


@pytest.mark.parametrize(
    ("cell", "is_unanswered"),
    [
        ("STUDENT = 'ann@example.edu'", True),
        ("double = double(3)", True),
        ("def other():\n    double_ten = 20", True),
        ("double_ten: int = 20", False),
        ("double = lambda x: 2 * x", False),
    ],
)
def test_handout_is_unanswered_until_a_name_is_defined(cell, is_unanswered):
    notebook = build_notebook("def double(x):\n    '''Twice.'''\n    ...", "double_ten = ...", cell)
    flags = select_notebook([build_attempt({"hw.ipynb": notebook})], READER).flags
    assert (SelectionFlag.UNANSWERED in flags) == is_unanswered


@pytest.mark.parametrize("source", ["files", "canvas", "moodle"])
def test_every_file_is_classified_exactly_once(source):
    rng = random.Random(2)
    directories = ["", "a/", "b/", "A_5_assignsubmission_file/", ".ipynb_checkpoints/", "__MACOSX/"]
    prefixes = ["", "ann_117_9017_", "ann_LATE_117_9018_", "bob_118_9020_", "dsc_80_1_", "._"]
    suffixes = ["hw.ipynb", "hw-checkpoint.ipynb", "hw-Copy1.ipynb", "x.py", "x.pdf", "x.zip"]
    required = {"cy_119_9030_hw.ipynb", "C_6_assignsubmission_file/hw.ipynb"}
    for index in range(40):
        names = {"".join(map(rng.choice, (directories, prefixes, suffixes))) for _ in range(6)}
        files = {
            f"{index}/{name}": rng.choice([SCORES_4, BLANK, DAMAGED])
            for name in sorted(names | required)
        }
        with collect_files(files, path=f"in/{index}", source=source) as collection:
            paths = [p for d in collection.downloads for a in d.attempts for p in a.files]
        paths += collection.unused_paths + collection.system_paths
        expected = {re.sub("(__MACOSX)/.*", r"\1", f"in/{name}") for name in files}
        assert sorted(paths) == sorted(expected)


def build_stamped_notebook(course, checksum="abc"):
    return build_notebook(f"# Set-up\n{format_stamp(course, checksum)}\n", "double_ten = 20")


def check_course(notebooks, is_built_in):
    attempts = [build_attempt({f"{index}.ipynb": text}) for index, text in enumerate(notebooks)]
    require_matching_course(
        attempts,
        READER,
        course_root=Path("here"),
        is_built_in=is_built_in,
        get_question_ids=lambda _: ["q1"],
    )
    return [select_notebook([attempt], READER) for attempt in attempts]


def test_own_course_grades_any_checksum_and_rejects_other_course():
    two_stamps = build_notebook(
        format_stamp("old", "1"), format_stamp("stat-1", "abc"), "double_ten = 20"
    )
    own = [SCORES_4, build_stamped_notebook(""), build_stamped_notebook("stat-1", "0f"), two_stamps]
    other, *rest = check_course([build_stamped_notebook("econ-2"), *own], is_built_in=False)
    assert all(selection.notebook for selection in rest) and not other.notebook
    assert re.search("econ-2.*stat-1. Download this course's notebook", other.rejection)


@pytest.mark.parametrize("is_built_in", [False, True])
@pytest.mark.parametrize(
    "rest", [[], [SCORES_4, DAMAGED, DAMAGED, build_notebook(format_stamp("econ-2", "1"))]]
)
def test_majority_from_other_course_stops_run(rest, is_built_in):
    with pytest.raises(UserError, match=r"course econ-2, .* course stat-1 at here"):
        check_course([build_stamped_notebook("econ-2"), *rest], is_built_in)


@pytest.mark.parametrize("course", ["", "stat-1"])
def test_built_in_course_requires_current_checksum(course):
    notebooks = [SCORES_4, build_stamped_notebook(course)]
    assert all(selection.notebook for selection in check_course(notebooks, is_built_in=True))
    with pytest.raises(UserError, match=r"2\.ipynb is from another edition of doubling"):
        check_course([*notebooks, build_stamped_notebook(course, "0f")], is_built_in=True)


def test_other_course_creates_no_output(grade):
    notebook = build_stamped_notebook("econ-2")
    run = grade(write_files("in", {"a.ipynb": notebook, "b.ipynb": notebook}))
    assert run.exit_code == 1 and "econ-2" in run.output and not run.out.exists()
