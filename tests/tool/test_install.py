"""The wheel, `featurebook init`, and the course that it writes."""

import re
import zipfile

import pytest
import tomllib
import yaml
from installations import install_course_wheel, read_files
from packaging.requirements import Requirement
from submission_builders import NAME, ROOT, build_with_cells, run_featurebook, to_bytes

from featurebook.sandbox.runners import get_isolation_error
from featurebook.sandbox.runtime_locks import get_pinned_versions

TOP_LEVEL_NAMES = """
    .github .gitignore LICENSE Makefile README.md _config.yml _toc.yml autograder chapters data
    environment.yml exercises index.md submit.md vendor
""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("init") / "mon cours d'été"
    process = run_featurebook("init", directory)
    assert process.returncode == 0, process.stderr
    return directory


@pytest.fixture(scope="module")
def installed(course, tmp_path_factory):
    return install_course_wheel(course, tmp_path_factory.mktemp("env"))


def read_requirements(path):
    return [line for line in path.read_text().splitlines() if not line.startswith("#")]


def read_course_settings(course):
    return yaml.safe_load((course / "autograder/settings.yml").read_text())


def test_init_writes_only_course_and_pinned_tool(course):
    assert sorted(path.name for path in course.iterdir()) == TOP_LEVEL_NAMES
    assert [path.name for path in course.glob("autograder/*") if path.is_file()] == ["settings.yml"]
    assert (course / "autograder/exam_bank/leaks.py").is_file()
    wheel, *pins = read_requirements(course / "vendor/requirements.txt")
    assert zipfile.is_zipfile(course / wheel)
    assert pins == read_requirements(ROOT / "requirements.lock")
    assert "is not empty" in run_featurebook("init", course).stderr


def test_course_pages_have_no_broken_links(course):
    links = [
        page.parent / target
        for page in course.rglob("*.md")
        for target in re.findall(r"\]\(([\w./-]+\.md)[#)]", page.read_text())
    ]
    toc = re.findall(r"(?:file|root): (\S+)", (course / "_toc.yml").read_text())
    assert len(links) > len(toc) > 20
    assert [
        path for path in (*links, *(course / f"{n}.md" for n in toc)) if not path.exists()
    ] == []


def test_new_course_has_its_own_hidden_cases(course, tmp_path):
    tests = []
    for directory, output_directory in (
        (course / "chapters", tmp_path / "theirs"),
        (ROOT, tmp_path / "ours"),
    ):
        process = run_featurebook(
            "release", "--out", output_directory, "--assignment", NAME, cwd=directory
        )
        assert process.returncode == 0, process.stderr
        tests.append(
            zipfile.ZipFile(output_directory / NAME / "autograder.zip").read("tests/q1.py")
        )
    assert tests[0] != tests[1]


def test_installed_wheel_creates_same_course_with_new_seed(course, installed, tmp_path):
    assert installed("init", tmp_path).returncode == 0
    one, other = read_files(course), read_files(tmp_path)
    assert one.keys() == other.keys()
    assert [name for name in one if one[name] != other[name]] == ["autograder/settings.yml"]
    for key in ("seed", "course_id"):
        assert (
            len({read_course_settings(directory)[key] for directory in (course, tmp_path, ROOT)})
            == 3
        )
    assert read_course_settings(course)["require_student"] is True


def test_version_matches_pyproject(installed):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert installed("--version").stdout.split()[-1] == version


def test_manual_is_at_path_in_course_readme(course, installed):
    (page,) = re.findall(r"`\.venv/(share/.*?)`", (course / "README.md").read_text())
    assert (installed.prefix / page).is_file()


@pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")
def test_installed_wheel_grades_and_hides_solutions(installed, tmp_path):
    assert [
        path for name in ("solution.py", "*.xz") for path in installed.packages.rglob(name)
    ] == []
    # A path that starts with `//` bypasses redirection to the notebook's private /tmp.
    read_solution = f"open('/{installed.prefix}/share/featurebook/autograder/{NAME}/solution.py')"
    (tmp_path / "hw.ipynb").write_bytes(to_bytes(build_with_cells(read_solution)))
    process = installed("grade", "hw.ipynb", "--out", "out", cwd=tmp_path)
    assert "PermissionError" in process.stdout or "FileNotFoundError" in process.stdout, (
        process.stderr
    )
    assert "Failed" not in process.stdout


def test_latest_runtime_matches_site_versions():
    environment = {"python_version": "3.13", "python_full_version": "3.13.0"}
    pins = map(Requirement, read_requirements(ROOT / "requirements-dev.lock"))
    site_versions = {
        (pin.name, str(pin.specifier).removeprefix("=="))
        for pin in pins
        if not pin.marker or pin.marker.evaluate(environment)
    }
    runtime_versions = set(get_pinned_versions("latest", (3, 13)).items())
    assert {name for name, _ in runtime_versions - site_versions} == {"pytz"}
