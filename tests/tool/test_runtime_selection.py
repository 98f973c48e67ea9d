"""A notebook is graded on the library versions that it was written with."""

import copy
import json
from functools import cache

import pytest
from kernels import execute_notebook
from small_course import read_csv_rows
from submission_builders import (
    ROOT,
    build_solution,
    get_failed_question_ids,
    get_sources,
    run_featurebook,
    to_bytes,
    zip_files,
)

from featurebook.course.assignments import create_course_grader
from featurebook.course.layout import Course
from featurebook.course.libraries import read_course_requirements
from featurebook.grading.formatting import format_results_for_gradescope
from featurebook.sandbox.runners import get_isolation_error, open_runner
from featurebook.submissions.submitted_files import SubmittedFile

pytestmark = pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")

# Galton answers that are correct on one runtime and fail on the other.
IDIOMS = {
    "colab": {
        "q1": """import statsmodels.api as sm
def fit_line(x, y):
    params = sm.OLS(pd.Series(y), sm.add_constant(pd.Series(x, name="x"))).fit().params
    return params[0], params[1]""",
        "q2": "def rmse(y, y_hat):\n    return np.sqrt(np.mean((y - y_hat) ** 2))\n"
        "pd.to_datetime(['2011-01-01'], infer_datetime_format=True)",
        "q4": """def add_female_dummy(families):
    out = families.copy()
    out["gender=female"] = 0
    out["gender=female"][out["gender"] == "female"] = 1
    print(f"{out["gender"].size} rows")
    return out""",
    },
    "latest": {
        "q4": """def add_female_dummy(families):
    assert families["gender"].dtype == "str"
    return families.assign(**{"gender=female": (pd.col("gender") == "female") * 1})""",
    },
}
# Correct on pandas 3. On pandas 2, this answer mutates its argument without raising.
COPY_ON_WRITE = """def add_female_dummy(families):
    out = families.copy(deep=False)
    out["gender=female"] = (out["gender"] == "female").astype(int)
    column = families["gender"]
    column.iloc[0] = "changed"
    return out"""
ON_PANDAS_2 = "pd.__version__.startswith('2')"


@pytest.fixture(scope="module")
def runner():
    with open_runner(libraries=read_course_requirements(Course(ROOT))) as runner:
        yield runner


@pytest.fixture(scope="module")
def grade(runner):
    grader = create_course_grader(Course(ROOT), runner)
    return lambda notebook: grader.grade_files(
        [SubmittedFile.from_bytes("hw.ipynb", to_bytes(notebook))]
    )


@pytest.fixture(scope="module")
def get_executed_galton(runner):
    @cache
    def execute_on_runtime(name):
        return execute_notebook(
            build_solution("galton", **IDIOMS[name]), runner.runtimes.install_runtime(name).python
        )

    return lambda name: copy.deepcopy(execute_on_runtime(name))


def replace_answer(notebook, question_id, source):
    (cell,) = (
        cell for cell in notebook["cells"] if question_id in cell["metadata"].get("tags", ())
    )
    cell["source"] = source
    return notebook


def replace_in_outputs(notebook, old, new):
    text = json.dumps(notebook)
    assert old in text
    return json.loads(text.replace(old, new))


def remove_version_record(notebook):
    return replace_in_outputs(notebook, "Running on Python", "")


@pytest.mark.parametrize("runtime", IDIOMS)
def test_executed_notebook_gets_full_score_on_its_own_runtime(grade, get_executed_galton, runtime):
    notebook = get_executed_galton(runtime)
    assert "✗" not in json.dumps(notebook["cells"][-2:], ensure_ascii=False)
    results = grade(notebook)
    assert (results.runtime, results.score, results.problems) == (runtime, 22, ())


@pytest.mark.parametrize(("runtime", "other"), [("colab", "latest"), ("latest", "colab")])
def test_recorded_versions_allow_no_second_runtime(grade, get_executed_galton, runtime, other):
    results = grade(replace_answer(get_executed_galton(runtime), "q4", IDIOMS[other]["q4"]))
    assert (results.runtime, results.pending_points) == (runtime, 0)
    assert "q4" in get_failed_question_ids(results)


@pytest.mark.parametrize(
    ("answers", "runtime"),
    [(IDIOMS["colab"], "colab"), (IDIOMS["latest"], "latest"), ({"q4": COPY_ON_WRITE}, "latest")],
)
def test_notebook_without_version_record_gets_full_score(grade, answers, runtime):
    results = grade(build_solution("galton", **answers))
    assert (results.runtime, results.score, results.environment_issue) == (runtime, 22, "")


def test_unrelated_mistake_does_not_prevent_the_second_runtime(grade):
    mistake = "def fit_line(x, y): return np.polyfit(x, y, 1)"
    results = grade(build_solution("galton", q1=mistake, **IDIOMS["latest"]))
    assert (results.runtime, get_failed_question_ids(results), results.pending_points) == (
        "latest",
        {"q1"},
        0,
    )


def test_project_with_removed_pandas_keyword_gets_full_score(grade):
    answer = get_sources("bikeshare").solution["q4"]
    old_idiom = answer.replace('["date"])', '["date"], infer_datetime_format=True)')
    assert old_idiom != answer
    assert grade(build_solution("bikeshare", q4=old_idiom)).score == 22


def test_canvas_download_of_executed_notebooks_gets_full_score(get_executed_galton, tmp_path):
    files = {
        "ann_101_9001_galton.ipynb": get_executed_galton("colab"),
        "bo_102_9002_galton.ipynb": get_executed_galton("latest"),
        "cy_103_9003_galton.ipynb": remove_version_record(get_executed_galton("colab")),
        "di_104_9004_galton.ipynb": remove_version_record(get_executed_galton("latest")),
    }
    (tmp_path / "submissions.zip").write_bytes(zip_files(files))
    process = run_featurebook(
        "grade", tmp_path / "submissions.zip", "--out", tmp_path / "out", cwd=ROOT
    )
    assert process.returncode == 0, process.stderr
    assert [row["score"] for row in read_csv_rows(tmp_path / "out/grades.csv")] == ["22"] * 4


def build_runtime_dependent_solution(first, second):
    answers = get_sources("galton").solution["q8"]
    guess = f"q8_costlier_to_drop = {first!r} if {ON_PANDAS_2} else {second!r}"
    return build_solution("galton", q8=f"{answers}\n{guess}")


def test_runtime_dependent_answer_gets_no_automatic_points(grade):
    results = grade(build_runtime_dependent_solution("mother", "gender"))
    assert (results.runtime, get_failed_question_ids(results)) == ("colab", {"q8"})
    assert results.score + results.pending_points == 22
    assert "passes on latest" in results.environment_issue


def test_visible_feedback_does_not_reveal_result_on_other_runtime(grade):
    def get_visible_feedback(notebook):
        report = format_results_for_gradescope(grade(notebook))
        return report["output"], [
            test for test in report["tests"] if test["visibility"] == "visible"
        ]

    correct_second, both_wrong = (
        build_runtime_dependent_solution("mother", name) for name in ("gender", "mother")
    )
    assert get_visible_feedback(correct_second) == get_visible_feedback(both_wrong)


REMOVED_FROM_NUMPY = "def rmse(y, y_hat):\n    return np.float_(np.mean((y - y_hat) ** 2)) ** 0.5"


def test_error_on_versions_that_no_runtime_has_needs_manual_grading(grade, get_executed_galton):
    notebook = replace_in_outputs(get_executed_galton("colab"), "with numpy 2", "with numpy 1")
    results = grade(replace_answer(notebook, "q2", REMOVED_FROM_NUMPY))
    assert results.score < results.score + results.pending_points == 22
    assert "numpy 1." in results.environment_issue


def test_error_also_in_saved_output_is_scored(grade, get_executed_galton):
    notebook = replace_in_outputs(get_executed_galton("colab"), "with numpy 2", "with numpy 1")
    notebook = replace_in_outputs(notebook, " public checks passed", "0 public checks passed")
    results = grade(replace_answer(notebook, "q2", REMOVED_FROM_NUMPY))
    assert (results.pending_points, "q2" in get_failed_question_ids(results)) == (0, True)


@pytest.mark.parametrize(("version", "is_held"), [("3.14.1", True), ("3.12.4", False)])
def test_syntax_error_needs_manual_grading_only_for_newer_student_python(grade, version, is_held):
    answer = "def mark_test_rows(labels, every):\n    return t'{labels}'"
    notebook = build_solution("galton", q6=answer)
    notebook["metadata"]["language_info"] = {"name": "python", "version": version}
    results = grade(notebook)
    assert "q6" in get_failed_question_ids(results)
    assert (results.score + results.pending_points == 22) == is_held
    assert ("Python 3.14" in results.environment_issue) == is_held
