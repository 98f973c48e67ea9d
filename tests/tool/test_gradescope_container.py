"""The released zips, run as Gradescope runs them: in a container with 768 MB and half a CPU."""

import json
import zipfile

import pytest
from containers import build_course_image, create_podman_environment, run_autograder
from submission_builders import NAME, ROOT, build_solution, build_with_cells, to_bytes
from test_runtime_selection import IDIOMS

from featurebook.course.layout import Course
from featurebook.limits import MB, Limits

pytestmark = pytest.mark.container

CHILDREN = """import subprocess, sys
code = "import time; hoard = b'x' * 300_000_000; time.sleep(5)"
for child in [subprocess.Popen([sys.executable, "-c", code]) for _ in range(4)]:
    assert child.wait() == 0, "the kernel ended it for want of memory"
"""


@pytest.fixture(params=[True, False], ids=["landlock", "no-landlock"])
def landlock(request):
    return request.param


@pytest.fixture
def submit(released, landlock, tmp_path):
    env = create_podman_environment(tmp_path, landlock=landlock)
    image = build_course_image(ROOT, env)

    def submit_file(content, name=NAME, file="hw.ipynb", archive=None, **options):
        archive = archive or released / name / "autograder.zip"
        files = {file: to_bytes(content)}
        results, output = run_autograder(image, archive, files, tmp_path / "run", env, **options)
        assert isinstance(results["score"], int | float)  # Gradescope requires a numeric `score`.
        return results, output

    return submit_file


def list_failed_questions(results):
    scored_tests = [test for test in results.get("tests", ()) if "score" in test]
    assert results["score"] == pytest.approx(sum(test["score"] for test in scored_tests))
    assert results["score"] > 0, results["output"]
    return [test["name"] for test in scored_tests if test["score"] < test["max_score"]]


@pytest.mark.parametrize("name", Course(ROOT).assignments)
def test_solution_earns_all_automatic_points(submit, released, name):
    results, _ = submit((released / name / "solution" / f"{name}.ipynb").read_bytes(), name)
    assert list_failed_questions(results) == []


@pytest.mark.parametrize("runtime", IDIOMS)
def test_version_specific_answers_score_as_on_command_line(submit, runtime):
    """The second notebook has no version record, so grading starts both runtimes."""
    results, _ = submit(build_solution("galton", **IDIOMS[runtime]), "galton")
    assert (results["score"], list_failed_questions(results)) == (22, [])


def test_limits_apply_and_chroot_is_prebuilt(submit, landlock):
    cgroup = "memory.max memory/memory.limit_in_bytes cpu.max cpu/cpu.cfs_quota_us"
    # A chroot created during this run has a later mtime than the submission.
    find_new_chroots = (
        "find /var/cache/featurebook -mindepth 1 -maxdepth 1 -newer /autograder/submission"
    )
    after_command = (
        f"{find_new_chroots} -printf 'a new chroot'; cd /sys/fs/cgroup; cat {cgroup} 2>/dev/null"
    )
    probe = "import os; raise LookupError('in chroot', not os.path.exists('/var'))"
    results, output = submit(build_with_cells(probe), after_command=after_command)
    assert f"('in chroot', {not landlock})" in results["output"]
    assert output.split()[:2] == [str(768 * MB), "50000"]


@pytest.mark.parametrize(
    "code",
    [
        "hoard = []\nwhile True: hoard.append(np.ones(10**6))",
        "import os, seaborn\nhoard = []\nwhile True: hoard.append(os.urandom(10**6))",
        CHILDREN,
    ],
    ids=["arrays", "with-libraries", "in-children"],
)
def test_memory_exhaustion_fails_only_its_cell(submit, code):
    results, _ = submit(build_with_cells(code))
    assert list_failed_questions(results) == []
    assert "memory" in results["output"].lower()


@pytest.mark.parametrize("line", ["1\n", "x" * 10**6], ids=["short-lines", "long-lines"])
def test_file_just_under_size_limit_is_graded(submit, line):
    notebook, limit = build_solution(), Limits().file_mb * MB
    count = (limit - MB // 2) // (len(json.dumps(line)) + 2)
    cell = next(cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": [line] * count}]
    content = json.dumps(notebook)
    assert 0.96 * limit < len(content) < limit
    assert list_failed_questions(submit(content)[0]) == []


def test_rejected_file_scores_zero_with_reason(submit):
    results, _ = submit(b"%PDF-1.4", file="hw.pdf")
    assert results["score"] == 0
    assert "hw.pdf is a PDF" in results["output"]


def test_grader_failure_is_labelled_as_no_grade(submit, released, tmp_path):
    with (
        zipfile.ZipFile(released / NAME / "autograder.zip") as original,
        zipfile.ZipFile(tmp_path / "broken.zip", "w") as broken,
    ):
        for name in original.namelist():
            broken.writestr(name, "1 / 0" if name == "tests/q1.py" else original.read(name))
    results, output = submit(build_solution(), archive=tmp_path / "broken.zip")
    assert "This 0 is not a grade" in results["output"]
    assert "ZeroDivisionError" in output
