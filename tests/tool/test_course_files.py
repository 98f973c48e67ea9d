"""Error messages for invalid settings and course files."""

import pytest
from small_course import COURSE_FILES, write_files

from featurebook.course.layout import Course
from featurebook.course.settings import read_settings
from featurebook.course.sources import read_sources
from featurebook.errors import UserError
from featurebook.limits import Limits

REQUIRED = "seed: 1\ncourse_id: a\n"


def parse_settings(directory, text):
    return read_settings(Course(write_files(directory, {"autograder/settings.yml": text})))


def test_settings_accept_empty_sections_and_non_string_scalars(tmp_path):
    settings = parse_settings(tmp_path, "seed: 2024-01-31\ncourse_id: 101\nlibraries:\nlimits:\n")
    assert (settings.seed, settings.course_id) == ("2024-01-31", "101")
    assert (settings.libraries, settings.limits, settings.require_student) == ((), Limits(), False)


def test_limits_override_only_named_defaults(tmp_path):
    settings = parse_settings(tmp_path, REQUIRED + "limits: {cell_seconds: 60, memory_mb: 900}")
    assert settings.limits == Limits(cell_seconds=60, memory_mb=900)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1", "Run `featurebook upgrade`"),
        ("course_id: a", "seed is missing"),
        ("seed: 1\ncourse_id: ''", "course_id: String should have at least 1 character"),
        ("", "The file must hold `name: value` lines"),
        (REQUIRED + "limit: {}", "There is no setting 'limit'. Use seed, course_id"),
        (REQUIRED + "limits: {cell_second: 1}", "There is no limit 'cell_second'"),
        (REQUIRED + "limits: cell_seconds:9", "limits must hold `name: value` lines"),
        (REQUIRED + "limits: {cell_seconds: 0}", "limits.cell_seconds: .* greater than 0, not 0"),
        (REQUIRED + "limits: {memory_mb: 1.5}", "limits.memory_mb: .* integer, not 1.5"),
        (REQUIRED + "limits: {memory_mb: true}", "limits.memory_mb"),
        (REQUIRED + "require_student: maybe", "require_student: .* boolean, not 'maybe'"),
        (REQUIRED + "libraries: xgboost", "libraries must be a list"),
    ],
)
def test_invalid_setting_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        parse_settings(tmp_path, text)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_non_utf8_data_file_is_named(tmp_path, encoding):
    course = Course(write_files(tmp_path, {"data/towns.csv": "town\nOrléans".encode(encoding)}))
    with pytest.raises(UserError, match=r"towns\.csv: line \d is not UTF-8"):
        course.read_data_files('pd.read_csv(DATA / "towns.csv")')


@pytest.mark.parametrize("file_name", ["solution.py", "mistakes.yml"])
def test_non_utf8_assignment_file_is_named(tmp_path, file_name):
    files = COURSE_FILES | {f"autograder/doubling/{file_name}": "\n# Orléans".encode("latin-1")}
    with pytest.raises(UserError, match=f"{file_name}: line 2 is not UTF-8"):
        read_sources(Course(write_files(tmp_path, files)), "doubling")


def test_removed_keyword_error_suggests_upgrade(tmp_path):
    path = "autograder/doubling/questions.py"
    questions = COURSE_FILES[path].replace("hidden),", "hidden, any_column_order=True),")
    with pytest.raises(UserError, match="Run `featurebook upgrade`"):
        read_sources(Course(write_files(tmp_path, COURSE_FILES | {path: questions})), "doubling")
