"""`featurebook upgrade` from 0.1, from 0.2.2, and between two builds of one version."""

import csv
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from filelock import FileLock
from installations import (
    V0_2_WHEEL,
    create_v0_1_course,
    install_course_wheel,
    install_wheel,
    read_files,
)
from submission_builders import NAME, ROOT, run_featurebook

from featurebook.book.build import build_site
from featurebook.course.layout import Course
from featurebook.migrations.course import migrate_questions_source
from featurebook.scaffold.settings_file import upgrade_settings
from featurebook.scaffold.upgrade import LOCK_PATH

SETTINGS = "autograder/settings.yml"
LESSON = "chapters/rmse.md"


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def append_text(path, text):
    path.write_text(path.read_text() + text)


def read_settings(course_root):
    return yaml.safe_load((course_root / SETTINGS).read_text())


def find_differing_paths(left_root, right_root):
    left, right = read_files(left_root), read_files(right_root)
    return {path for path in left | right if left.get(path) != right.get(path)}


def assert_success(process):
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.fixture(scope="module")
def course_templates(tmp_path_factory):
    directory = tmp_path_factory.mktemp("courses")
    create_v0_1_course(directory / "v0_1")
    assert_success(run_featurebook("init", directory / "current"))
    return directory


@pytest.fixture
def v0_1_course(course_templates, tmp_path):
    return shutil.copytree(course_templates / "v0_1", tmp_path / "v0_1")


@pytest.fixture
def current_course(course_templates, tmp_path):
    return shutil.copytree(course_templates / "current", tmp_path / "current")


@pytest.fixture(scope="module")
def run_newer_build(course_templates, tmp_path_factory):
    """Return a runner for a build with the current version number and modified course files."""
    installation = install_course_wheel(
        course_templates / "current", tmp_path_factory.mktemp("env")
    )
    course_root = installation.prefix / "share/featurebook"
    for page in (LESSON, "chapters/dummies.md", "chapters/tfidf.md"):
        append_text(course_root / page, "\nUpstream edit.\n")
    (course_root / "chapters/more.md").write_text("# More\n")
    (course_root / "chapters/image.png").write_bytes(b"\0upstream")
    (course_root / "chapters/features.md").unlink()
    replace_text(course_root / SETTINGS, "libraries: [", "libraries: [six, ")
    return installation


def test_unmodified_v0_1_course_matches_new_course_and_keeps_seed(v0_1_course, current_course):
    seed = read_settings(v0_1_course)["seed"]
    assert_success(run_featurebook("upgrade", cwd=v0_1_course / "chapters"))
    top_level_names = {path.name for path in v0_1_course.iterdir()} - {"_build"}
    assert top_level_names == {path.name for path in current_course.iterdir()}
    assert find_differing_paths(v0_1_course, current_course) == {
        SETTINGS,
        "vendor/last-upgrade.diff",
    }
    settings = read_settings(v0_1_course)
    assert re.fullmatch(r"course-\w{12}", settings["course_id"])
    own_values = {"seed": seed, "require_student": False, "course_id": settings["course_id"]}
    assert settings == read_settings(current_course) | own_values

    upgraded_files = read_files(v0_1_course)
    assert "already at" in run_featurebook("upgrade", cwd=v0_1_course).stdout
    assert read_files(v0_1_course) == upgraded_files


@pytest.mark.parametrize(
    "arguments", [["release", "--out", "out"], ["exam", "--out", "out"], ["serve", "--port", "0"]]
)
def test_v0_1_course_error_suggests_upgrade(v0_1_course, arguments):
    process = run_featurebook(*arguments, cwd=v0_1_course)
    assert process.returncode == 1
    assert "Run `featurebook upgrade`" in process.stderr


@pytest.mark.slow
def test_v0_2_course_upgrades_then_builds_and_grades(current_course, tmp_path):
    run_v0_2 = install_wheel(V0_2_WHEEL, tmp_path / "env")
    course_root = tmp_path / "v0_2"
    assert_success(run_v0_2("init", course_root))
    replace_text(course_root / "_config.yml", "http://127.0.0.1:8000/", "https://example.edu/")
    replace_text(course_root / LESSON, "\n# ", "\n# Week 2: ")
    old_settings = read_settings(course_root)
    release_arguments = ["release", "--assignment", NAME, "--out"]
    assert_success(run_v0_2(*release_arguments, tmp_path / "old-release", cwd=course_root))

    assert_success(run_featurebook("upgrade", cwd=course_root))
    assert find_differing_paths(course_root, current_course) == {
        *("_config.yml", LESSON, SETTINGS),
        *("vendor/earlier-builds.txt", "vendor/last-upgrade.diff"),
    }
    assert read_settings(course_root).items() >= old_settings.items()

    assert_success(run_featurebook(*release_arguments, tmp_path / "new-release", cwd=course_root))
    for release_name in ("old-release", "new-release"):
        solution_path = tmp_path / release_name / NAME / "solution" / f"{NAME}.ipynb"
        output_directory = tmp_path / f"{release_name}-grades"
        assert_success(
            run_featurebook("grade", solution_path, "--out", output_directory, cwd=course_root)
        )
        with (output_directory / "grades.csv").open(encoding="utf-8-sig") as grades_file:
            (row,) = csv.DictReader(grades_file)
        assert float(row["score"]) == float(row["max_score"]) > 0

    # All pages are built, but only LESSON is executed. The `site` fixture executes the others.
    config = yaml.safe_load((course_root / "_config.yml").read_text())
    for path in set(course_root.glob("chapters/*.md")) - {course_root / "chapters/rmse.md"}:
        config["execute"]["exclude_patterns"].append(f"chapters/{path.name}")
        # Slides embed cell outputs, which a lesson has only after execution.
        path.write_text(re.sub(r"(?ms)^:::\{slide\}.*?^:::$", "", path.read_text()))
    (course_root / "_config.yml").write_text(yaml.safe_dump(config))
    site_directory = build_site(Course(course_root), course_root)
    assert "Week 2: " in (site_directory / "chapters/rmse.html").read_text()
    assert "https://example.edu/" in (site_directory / "downloads/chapters/rmse.ipynb").read_text()


def test_v0_1_course_keeps_url_and_deleted_assignment_without_conflict(v0_1_course):
    replace_text(v0_1_course / "_config.yml", "http://127.0.0.1:8000/", "https://example.edu/")
    shutil.rmtree(v0_1_course / "autograder/tfidf")
    assert_success(run_featurebook("upgrade", cwd=v0_1_course))
    upstream_config = (ROOT / "_config.yml").read_text()
    expected_config = upstream_config.replace("http://127.0.0.1:8000", "https://example.edu")
    assert (v0_1_course / "_config.yml").read_text() == expected_config
    assert not (v0_1_course / "autograder/tfidf").exists()


@pytest.mark.parametrize(
    "path",
    [
        "_config.yml",
        "chapters/residuals.md",
        "data/bikeshare.csv",
        f"autograder/{NAME}/attempts.yml",
    ],
)
def test_release_rejects_file_with_conflict_markers(current_course, tmp_path, path):
    (current_course / path).touch()
    append_text(current_course / path, "<<<<<<< yours\na\n=======\nb\n>>>>>>> new in featurebook\n")
    arguments = ["release", "--out", tmp_path / "out", "--assignment", NAME]
    process = run_featurebook(*arguments, cwd=current_course)
    assert process.returncode == 1
    assert path in process.stderr
    assert "<<<<<<<" in process.stderr


def test_v0_1_requirements_are_migrated_to_settings(v0_1_course):
    requirements = "# Local\n--pre\nXGBoost==3.0.0  # For week 3\n"
    append_text(v0_1_course / "autograder/requirements.txt", requirements)
    assert_success(run_featurebook("upgrade", cwd=v0_1_course))
    assert read_settings(v0_1_course)["libraries"] == ["sotu==0.1.2", "--pre", "XGBoost==3.0.0"]


def test_v0_1_heading_references_become_myst_slugs(v0_1_course):
    (v0_1_course / "chapters/local.md").write_text("# Local\n## Pat's line\n## Pat s line again\n")
    path = v0_1_course / "autograder/local/mistakes.yml"
    path.parent.mkdir()
    path.write_text("- lesson: local#pat-s-line\n- lesson: local#pat-s-line-again\n")
    assert_success(run_featurebook("upgrade", cwd=v0_1_course))
    assert path.read_text() == "- lesson: local#pats-line\n- lesson: local#pat-s-line-again\n"


def test_any_column_order_is_migrated_in_instructor_assignment(v0_1_course):
    path = v0_1_course / "autograder/local/questions.py"
    path.parent.mkdir()
    path.write_text('Function("q1", any_column_order=True)  # Any order.\n')
    process = run_featurebook("upgrade", cwd=v0_1_course)
    assert path.read_text() == 'Function("q1", ignore=["column order"])  # Any order.\n'
    assert "autograder/local/questions.py  (+1 -1 lines)" in process.stdout


@pytest.mark.parametrize("prefix", ["", "\ufeff", "# any_column_order=True\r\n"])
@pytest.mark.parametrize(
    ("arguments", "expected_ignore"),
    [
        ("any_column_order=True", ["column order"]),
        ("any_column_order=False", None),
        ("any_column_order = False, ignore=['index']", ["index"]),
        ("ignore=('index',), any_column_order=True", ["index", "column order"]),
        (
            "\n  any_column_order=True,  # Why.\n  ignore=NAMES + NAMES,\n",
            ["a", "a", "column order"],
        ),
        ("any_column_order=len(NAMES) > 0", ["column order"]),
        ("any_column_order=not NAMES, ignore=NAMES", ["a"]),
    ],
)
def test_any_column_order_becomes_ignore_item(prefix, arguments, expected_ignore):
    source = f"{prefix}options = dict(title='β₁', {arguments})\n".encode()
    migrated_source = migrate_questions_source(source)
    namespace = {"NAMES": ["a"]}
    exec(migrated_source, namespace)
    assert namespace["options"].pop("ignore", None) == expected_ignore
    assert namespace["options"] == {"title": "β₁"}
    assert migrated_source.startswith(prefix.encode())
    assert migrate_questions_source(migrated_source) == migrated_source


def test_locally_modified_and_added_files_are_kept(v0_1_course):
    modified_paths = ["src/featurebook/cli.py", "docs/teaching.md", "autograder/setup.sh"]
    added_paths = ["tests/test_local.py", "chapters/local.md"]
    for path in modified_paths:
        append_text(v0_1_course / path, "# Local.\n")
    for path in added_paths:
        (v0_1_course / path).write_text("# Local.\n")
    replace_text(v0_1_course / SETTINGS, "#  cell_seconds: 60", "  cell_seconds: 45  # Laptops.")
    files_before = read_files(v0_1_course)
    process = run_featurebook("upgrade", cwd=v0_1_course)
    files_after = read_files(v0_1_course)
    assert all(files_after[path] == files_before[path] for path in modified_paths + added_paths)
    assert all(path in process.stdout.partition("No longer used")[2] for path in modified_paths)
    assert files_after[SETTINGS].startswith(files_before[SETTINGS])


def test_upstream_changes_are_merged_and_conflicts_marked(current_course, run_newer_build):
    root = current_course
    replace_text(root / LESSON, "\n# ", "\n# Week 2: ")
    (root / LESSON).write_bytes((root / LESSON).read_bytes().replace(b"\n", b"\r\n"))
    append_text(root / "chapters/dummies.md", "\nLocal edit.\n")
    (root / "chapters/tfidf.md").unlink()
    (root / "chapters/image.png").write_bytes(b"\0local")
    old_settings, old_lesson = read_settings(root), (root / LESSON).read_bytes()

    process = run_newer_build("upgrade", cwd=root)
    assert (root / LESSON).read_bytes() == old_lesson + b"\r\nUpstream edit.\r\n"
    assert f"{LESSON}  (+2 -0 lines)" in process.stdout
    assert "+Upstream edit." in (root / "vendor/last-upgrade.diff").read_text()
    conflict = "<<<<<<< yours\nLocal edit.\n=======\nUpstream edit.\n>>>>>>> new in featurebook\n"
    assert (root / "chapters/dummies.md").read_text().endswith(conflict)
    assert process.returncode == 1
    assert process.stderr.split("\n  ")[1:] == ["chapters/dummies.md\n"]
    assert (root / "chapters/more.md").exists()
    assert not (root / "chapters/tfidf.md").exists()
    assert not (root / "chapters/features.md").exists()
    assert (root / "chapters/image.png").read_bytes() == b"\0local"
    assert read_settings(root) == old_settings | {"libraries": ["six", *old_settings["libraries"]]}

    replace_text(root / "chapters/dummies.md", conflict, "Local edit.\n")
    resolved_files = read_files(root)
    assert_success(run_newer_build("upgrade", cwd=root))
    assert "is older" in run_featurebook("upgrade", cwd=root).stderr
    assert read_files(root) == resolved_files


# Runs `upgrade`, and exits with status 9 before the first rename or removal that matches the
# pattern in argv[2] and is not yet in the log at argv[1].
INTERRUPTED_UPGRADE_SCRIPT = """
import os, re, sys
from pathlib import Path
from featurebook.cli import main

def exit_before_new_operation(event, arguments):
    if event in ("os.rename", "os.remove"):
        path = str(arguments[1] if event == "os.rename" else arguments[0])
        operation = f"{event} {path}\\n"
        if re.search(sys.argv[2], path) and operation not in log_path.read_text():
            log_path.write_text(log_path.read_text() + operation)
            os._exit(9)

log_path = Path(sys.argv[1])
log_path.touch()
sys.addaudithook(exit_before_new_operation)
main(["upgrade"])
"""


def test_repeatedly_interrupted_upgrade_matches_uninterrupted_upgrade(v0_1_course, tmp_path):
    append_text(v0_1_course / SETTINGS, "course_id: local\n")
    replace_text(v0_1_course / "README.md", "A course module", "My module")
    replace_text(v0_1_course / "_config.yml", "title: Features", "title: My features")
    reference_course = shutil.copytree(v0_1_course, tmp_path / "reference")
    assert "README.md" in run_featurebook("upgrade", cwd=reference_course).stderr
    path_pattern = r"v0_1/(vendor/|_toc|autograder/(settings|setup)|pyproject)"
    command = [sys.executable, "-c", INTERRUPTED_UPGRADE_SCRIPT, tmp_path / "log", path_pattern]
    interruption_count = 0
    while (
        process := subprocess.run(command, cwd=v0_1_course, capture_output=True)
    ).returncode == 9:
        interruption_count += 1
    assert interruption_count >= 8
    assert b"README.md" in process.stderr
    assert read_files(v0_1_course) == read_files(reference_course)


def test_concurrent_upgrade_is_rejected_and_changes_nothing(v0_1_course):
    files_before = read_files(v0_1_course)
    with FileLock(v0_1_course / LOCK_PATH):
        process = run_featurebook("upgrade", cwd=v0_1_course)
    assert process.returncode == 1
    assert "Another `featurebook upgrade` is running" in process.stderr
    assert read_files(v0_1_course) == files_before


@pytest.mark.parametrize(
    ("corrupt_course", "message"),
    [
        (lambda root: next(root.glob("vendor/*.whl")).unlink(), "is missing"),
        (lambda root: next(root.glob("vendor/*.whl")).write_text("truncated"), "is corrupt"),
        (lambda root: append_text(root / SETTINGS, "seed: [\n"), "settings.yml"),
        (lambda root: (root / "_toc.yml").unlink(), "not in a course"),
    ],
)
def test_invalid_course_is_rejected_unchanged(current_course, corrupt_course, message):
    corrupt_course(current_course)
    files_before = read_files(current_course)
    process = run_featurebook("upgrade", cwd=current_course)
    assert message in process.stderr
    assert "Traceback" not in process.stderr
    assert read_files(current_course) == files_before


@pytest.mark.parametrize(
    "local_text",
    [
        "seed: 1",
        "{seed: 1}",
        "---\nseed: 1\n...\n",
        "seed: 0123  # Octal in YAML 1.1.",
        "seed: 1e3\nrequire_student: no",
        "seed: '1'\ncourse_id: ''",
        "seed: 2027-01-08",
        "libraries:\nseed: 1",
        "libraries: []  # None yet.\nseed: 1",
        "libraries: [a]\nseed: 1",
        "libraries:\n- a  # Week 2.\nseed: 1",
        "seed: 1\nlibraries:\n  # Week 2.\n  - 'a'\n",
    ],
)
def test_upgrade_settings_adds_libraries_and_preserves_values_and_comments(local_text):
    added = ["b[all]>=1,<2 ; os_name == 'posix'", "d @ https://example.org/d.whl?raw=1"]
    upgraded_text = upgrade_settings(
        local=local_text, base="seed: 0", upstream=(ROOT / SETTINGS).read_text(), libraries=added
    )
    before, after = yaml.safe_load(local_text), yaml.safe_load(upgraded_text)
    assert after["libraries"] == ["sotu==0.1.2", *added, *(before.get("libraries") or [])]
    assert after["seed"] == before["seed"]
    assert after["require_student"] is False
    assert re.fullmatch(r"course-\w{12}", after["course_id"])
    assert all(comment in upgraded_text for comment in re.findall("#.*", local_text))
