"""`featurebook release`, and how stock otter and the Gradescope entry point grade its output."""

import json
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient
from published import extract_all_text
from submission_builders import (
    FEATUREBOOK,
    NAME,
    ROOT,
    build_solution,
    build_with_mistake,
    copy_course,
    get_sources,
    run_featurebook,
    to_bytes,
)

from featurebook.authoring import Written
from featurebook.course.compiler import build_questions
from featurebook.course.layout import Course
from featurebook.release.notebooks import fill_student_id
from featurebook.sandbox.runners import get_isolation_error

ASSIGNMENTS = Course(ROOT).assignments
requires_sandbox = pytest.mark.skipif(get_isolation_error(), reason="This machine has no sandbox.")


def run_stock_otter(released, name, content, directory):
    (directory / "hw.ipynb").write_bytes(content)
    command = [FEATUREBOOK.with_name("otter"), "run", "-a", released / name / "autograder.zip"]
    subprocess.run([*command, "hw.ipynb"], cwd=directory, check=True, capture_output=True)
    return extract_scores(json.loads((directory / "results.json").read_text()))


def run_gradescope(released, name, files, directory):
    zipfile.ZipFile(released / name / "autograder.zip").extractall(directory / "source")
    for part in ("submission", "results"):
        (directory / part).mkdir()
    for file, content in files.items():
        (directory / "submission" / file).write_bytes(content)
    command = [sys.executable, "-m", "featurebook.grading.gradescope", directory]
    subprocess.run(command, cwd=directory / "source" / "files", check=True)
    return json.loads((directory / "results" / "results.json").read_text())


def extract_scores(results):
    return {
        test["name"]: (test["score"], test["max_score"])
        for test in results["tests"]
        if test.get("max_score")
    }


@pytest.mark.slow
def test_release_is_reproducible(released, tmp_path):
    run_featurebook("release", "--out", tmp_path, cwd=ROOT)
    files = [path.relative_to(released) for path in released.rglob("*.*")]
    assert len(files) == 3 * len(ASSIGNMENTS)
    assert [f for f in files if (released / f).read_bytes() != (tmp_path / f).read_bytes()] == []


@pytest.mark.parametrize("name", ASSIGNMENTS)
@pytest.mark.slow
def test_stock_otter_gives_solution_full_score(released, name, tmp_path):
    content = (released / name / "solution" / f"{name}.ipynb").read_bytes()
    scores = run_stock_otter(released, name, content, tmp_path)
    assert scores.keys() == {
        q.id for q in get_sources(name).questions if not isinstance(q, Written)
    }
    assert all(score == maximum > 0 for score, maximum in scores.values())


def test_stock_otter_gives_handout_zero(released, tmp_path):
    content = (released / NAME / "student" / f"{NAME}.ipynb").read_bytes()
    assert {score for score, _ in run_stock_otter(released, NAME, content, tmp_path).values()} == {
        0
    }


@requires_sandbox
@pytest.mark.parametrize("name", ASSIGNMENTS)
@pytest.mark.slow
def test_gradescope_entry_point_matches_stock_otter_on_every_question(released, name, tmp_path):
    assignment = get_sources(name)
    last_mistake_by_question = {
        mistake.question: assignment.build_answer_cell(mistake) for mistake in assignment.mistakes
    }
    mistakes = dict(list(last_mistake_by_question.items())[1::2])
    content = to_bytes(fill_student_id(build_solution(name, **mistakes), "Ada@example.edu"))
    gradescope_scores = extract_scores(
        run_gradescope(released, name, {"hw (1).ipynb": content}, tmp_path)
    )
    assert gradescope_scores == run_stock_otter(released, name, content, tmp_path)
    assert (
        0
        < sum(score for score, _ in gradescope_scores.values())
        < sum(max_score for _, max_score in gradescope_scores.values())
    )


@requires_sandbox
def test_gradescope_shows_only_public_results_before_publication(released, tmp_path):
    results = run_gradescope(
        released, NAME, {"a.ipynb": to_bytes(build_with_mistake("tie-in-training"))}, tmp_path
    )
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    deferred = [test for test in results["tests"] if test["visibility"] == "after_published"]
    assert len(visible) == len(deferred) == len(results["tests"]) / 2
    assert {(test["status"], "score" in test) for test in visible} == {("passed", False)}
    assert "expecting a tie in training" in json.dumps(deferred)
    assert results["output_format"] == results["test_output_format"] == "text"


@requires_sandbox
def test_gradescope_reports_rejection_reason(released, tmp_path):
    results = run_gradescope(released, NAME, {"hw.pdf": b"%PDF-1.4"}, tmp_path)
    assert "hw.pdf is a PDF" in results["output"]


def test_autograder_zip_has_pinned_requirements_and_executable_scripts(released):
    archive = zipfile.ZipFile(released / NAME / "autograder.zip")
    requirements = archive.read("requirements.txt").decode().splitlines()
    assert all("==" in line and "featurebook" not in line for line in requirements)
    for script in ("setup.sh", "run_autograder"):
        assert archive.getinfo(script).external_attr >> 16 & 0o111


@pytest.mark.parametrize("name", ASSIGNMENTS)
@pytest.mark.slow
def test_handout_executes_standalone_and_checks_give_feedback(released, name, tmp_path):
    notebook = nbformat.read(released / name / "student" / f"{name}.ipynb", 4)
    first_mistake = next(
        mistake for mistake in get_sources(name).mistakes if "def " in mistake.code
    )
    for source in (first_mistake.code, f'grader.check("{first_mistake.question}")'):
        notebook.cells.append(nbformat.v4.new_code_cell(source))
    (tmp_path / "tests").mkdir()
    (tmp_path / "other.ipynb").write_text("not JSON")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    *blank_outputs, mistake_output = [
        c.outputs[0].data for c in notebook.cells if c.source.startswith("grader.")
    ]
    assert all("not answered yet" in output["text/plain"] for output in blank_outputs)
    assert notebook.cells[-3].outputs[0].data["text/plain"].count("✗") == len(blank_outputs)
    assert re.search(
        r"you returned[\s\S]+expected[\s\S]+Likely mistake", mistake_output["text/plain"]
    )
    assert f'<a href="{Course(ROOT).config["url"]}chapters/' in mistake_output["text/html"]
    assert {path.name for path in tmp_path.iterdir()} == {"tests", "other.ipynb", ".OTTER_LOG"}


def test_site_contains_no_solution_or_hidden_case(site):
    text = extract_all_text(path.read_bytes() for path in site.rglob("*") if path.is_file())
    assert "Likely mistake" in text  # Confirms that `text` includes the decoded public checks.
    assert "hidden=True" not in text.replace("source_hidden", "")
    for name in ASSIGNMENTS:
        assignment = get_sources(name)
        secrets = [
            line.strip()
            for answer in assignment.solution.values()
            for line in answer.splitlines()
            if re.match(r"q\d\w* = |    return .{25}", line)
        ]
        for question in build_questions(Course(ROOT), assignment):
            hidden = [case for case in question.cases if case.hidden]
            secrets += [case.hint for case in hidden if case.hint]
            expected = str([call.expected.value for case in hidden for call in case.calls])
            public = str([call.expected for call in question.get_calls(hidden=False)])
            numbers = re.findall(r"\d+\.\d{12,}", expected)
            secrets += [n for n in numbers if len(set(n)) > 9 and n not in public][:3]
        assert len(secrets) > 15
        assert [secret for secret in secrets if secret in text] == []
    test_rows = (ROOT / "autograder/bikeshare/held_back.csv").read_text().splitlines()[1:]
    assert not {row[:10] for row in test_rows}.intersection(
        re.findall(r"2011-\d\d-\d\d(?=,\d)", text)
    )
    assert not set(test_rows).intersection(text.splitlines())
    assert "2011-01-01,0,Sat" in text


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "exercises/least-squares.md",
            "q6_gamma = ...",
            "q6_gamma = 0",
            "q6a: the untouched handout earns 1",
        ),
        (
            "exercises/least-squares.md",
            "def rss(y, y_hat)",
            "def rss(y_hat, y)",
            "q1: the stub defines rss(y_hat, y)",
        ),
        ("exercises/least-squares.md", "[q8]", "[q9]", "q9: questions.py has no such question"),
        (
            "autograder/least-squares/solution.py",
            "q6_gamma = 0",
            "q6_gamma = 0 * len(auto)",
            "q6a: the solution fails",
        ),
        (
            "autograder/least-squares/mistakes.yml",
            "np.mean((y",
            "np.sum((y",
            "q1: the mistake rss-mean loses no points",
        ),
        (
            "autograder/least-squares/solution.py",
            "# %% q1\ndef rss(y, y_hat):\n    return np.sum(",
            "from math import fsum\n# %% q1\ndef rss(y, y_hat):\n    return fsum(",
            "from math import fsum\nNotebooks do not get those lines. Add it to exercises/",
        ),
        ("chapters/polynomials.md", "## Powers are columns", "## Powers", "q2: there is no lesson"),
        (
            "autograder/settings.yml",
            "limits: {}",
            "limits: {cell_second: 5}",
            "no limit 'cell_second'",
        ),
        ("_toc.yml", "chapters/polynomials", "chapters/other", "q2: its feedback links to"),
        ("exercises/least-squares.md", "[q8]", "[q8", "Failed to load"),
        ("exercises/least-squares.md", "## Q2", "<<<<<<< yours\n## Q2", "has both versions"),
        ("exercises/least-squares.md", "*2 points.*", "*3 points.*", "q1: the prompt says 3"),
        ("exercises/least-squares.md", '"levels off"', '"flat"', "offer the choice 'levels off'"),
        ("autograder/least-squares/alternatives.yml", '"Cubic"', '"line"', "is marked wrong"),
        ("autograder/least-squares/questions.py", "s_zy / q6c_s_zz", "s_zy", "does not give"),
    ],
)
@pytest.mark.slow
def test_release_rejects_inconsistent_assignment_and_names_question(
    tmp_path, file, old, new, message
):
    path = copy_course(tmp_path).root / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    process = run_featurebook("release", "--out", "out", "--assignment", NAME, cwd=tmp_path)
    assert (process.returncode, (tmp_path / "out").exists()) == (1, False)
    assert message in process.stderr
    assert "Traceback" not in process.stderr
