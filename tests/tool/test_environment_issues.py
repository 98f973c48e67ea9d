"""Failures that an environment issue may have caused need manual grading. Others are scored."""

from dataclasses import replace

import pytest
from submission_builders import (
    ROOT,
    build_solution,
    build_with_cells,
    copy_course,
    get_failed_question_ids,
    get_sources,
    to_bytes,
)

from featurebook.course.assignments import create_course_grader
from featurebook.course.layout import Course
from featurebook.course.libraries import read_course_requirements
from featurebook.grading.formatting import format_results_as_text, format_results_for_gradescope
from featurebook.sandbox.runners import get_isolation_error, open_runner
from featurebook.submissions.submitted_files import SubmittedFile

pytestmark = pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")
SOLUTION = get_sources().solution
WRONG_Q6B = "def fit_transformed(x, y, g): return 0, 0"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    course = copy_course(tmp_path_factory.mktemp("course"), cell_seconds=1)
    with open_runner(libraries=read_course_requirements(Course(ROOT))) as runner:
        yield create_course_grader(course, runner)


@pytest.fixture(scope="module")
def grade(grader):
    def grade_with_support_files(notebook, support_files=()):
        parsed = grader.find_notebook([SubmittedFile.from_bytes("hw.ipynb", to_bytes(notebook))])
        return grader.grade_notebook(replace(parsed, support_files=dict(support_files)))

    return grade_with_support_files


def get_pending_question_ids(results):
    return {question.id for question in results.questions if question.needs_manual_grade}


def build_q6a(*cells):
    """Return the solution with q6_rss set by `cells`, the last of which is the answer cell."""
    *earlier_cells, last_cell = cells
    return build_with_cells(
        *earlier_cells, before="q6a", q6a=f"q6_alpha, q6_gamma = 1, 0\n{last_cell}"
    )


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["import numba", "q6_rss = numba.njit(abs)(0.5)"], "No module named 'numba'"),
        (["q6_rss = 0\nimport torch\nq6_rss += torch.ones(1).item() / 2"], "'torch'"),
        (["from helpers import *", "q6_rss = get_half()"], "No module named 'helpers'"),
        (["%run helpers.py", "q6_rss = get_half()"], "helpers.py"),
        (["%run answers.py", "pass"], "answers.py"),
        (["x = 0", "x = np.loadtxt('C:/me/x.txt')", "y = x / 2", "q6_rss = y"], "x.txt"),
        (["d = {'a': 0}", "d['a'] = float(open('/home/me/a').read())", "q6_rss = d['a']"], "/me/a"),
        (["v = [0]", "v.append(open('a.txt').read())", "q6_rss = float(v[-1])"], "a.txt"),
        (["def get(): return x", "x = 0", "x = open('x.txt')", "q6_rss = get()"], "x.txt"),
        (["t = pd.read_csv('http://127.0.0.1:1/t.csv')", "q6_rss = t.x[0]"], "URLError"),
        (
            ["t = pd.read_excel(DATA / 'auto.csv', engine='openpyxl')", "q6_rss = t.x[0]"],
            "openpyxl",
        ),
        (["import time\nx = time.sleep(60) or 0.5", "q6_rss = x"], "more than 1 seconds"),
        (["try: import torch\nexcept ImportError: torch = None", "q6_rss = torch.x"], "'torch'"),
        (["try:\n  import torch, math\nexcept: print('install')", "q6_rss = math.e"], "'torch'"),
        (["import importlib.util as u", "q6_rss = 0.5 if u.find_spec('numba') else 0"], "'numba'"),
        (["x = 0\ntry: x = np.load('C:/x.npy')\nexcept OSError: pass", "q6_rss = x"], "x.npy"),
        (["import os\nif os.path.exists('C:/x.txt'): x = 0.5", "q6_rss = x"], "x.txt"),
        (["import glob\nfor p in glob.glob('/content/a/*.csv'): x = 0.5", "q6_rss = x"], "*.csv"),
        (["from pathlib import Path\nx = len([*Path().glob('*.x')])", "q6_rss = x / 2"], "*.x"),
        (["x = float(input('RSS? '))", "q6_rss = x"], "input()"),
    ],
)
def test_answer_that_depends_on_environment_issue_needs_manual_grading(grade, cells, cause):
    results = grade(build_q6a(*cells))
    assert get_pending_question_ids(results) == {"q6a"}
    assert results.score + results.pending_points == results.max_score
    assert cause in results.environment_issue
    assert cause in format_results_as_text(results)


@pytest.mark.parametrize(
    "answer",
    [
        "import numba\n@numba.njit\ndef rss(y, y_hat): return np.sum((y - y_hat) ** 2)",
        "def rss(y, y_hat):\n    import torch\n    return torch.sum((y - y_hat) ** 2)",
        "def rss(y, y_hat): return np.sum((y - y_hat) ** int(open('power.txt').read()))",
        "from helpers import rss",
        "def rss(y, y_hat):\n  try: power = int(open('p').read())\n  except OSError: power = 1\n"
        "  return np.sum((y - y_hat) ** power)",
        "from helpers import square\ndef total(a): return square(a).sum()\n"
        "rss = lambda a, b: total(a - b)",
    ],
)
def test_function_and_its_callers_need_manual_grading(grade, answer):
    results = grade(build_solution(q1=answer))
    assert "q1" in get_pending_question_ids(results)
    assert results.score + results.pending_points == results.max_score


@pytest.mark.parametrize(
    "cells",
    [
        ["import torch", "q6_rss = 7"],
        ["import numpy as np, xgboost, math", "q6_rss = np.sqrt(math.e)"],
        ["try:\n  import math, xgboost\nexcept ImportError: pass", "q6_rss = math.e"],
        ["import os\nif not os.path.exists('out'): os.mkdir('out')", "q6_rss = np.sqrt(7)"],
        ["try: x = int('a')\nexcept ValueError: x = 7", "q6_rss = x"],
        ["import warnings\nx = pd.DataFrame([7]).describe().iloc[1, 0]", "q6_rss = x"],
        ["np.save('/Users/me/a', 1)", "q6_rss = np.sqrt(7)"],
        ["t = pd.DataFrame({'x': [7]})", "t.to_csv('/Users/me/t.csv')", "q6_rss = t.x[0]"],
        ["x = open('mine.txt')", "x = 7", "q6_rss = x"],
        ["x = open('mine.txt')", "def get(x): return x", "q6_rss = get(7)"],
        ["import torch", "q6_rss = ..."],
        ["import torch", "q6_rss = 1 / 0"],
        ["import sklearn.linear_models as lm", "q6_rss = lm.half"],
        ["from math import half", "q6_rss = half"],
        ["name = input()", "q6_rss = 7"],
        ["while True: pass", "q6_rss = 7"],
        ["import time\nq6_rss = time.sleep(60)"],
    ],
)
def test_wrong_answer_is_scored_despite_unrelated_environment_issue(grade, cells):
    results = grade(build_q6a(*cells))
    assert (
        get_failed_question_ids(results),
        results.pending_points,
        results.environment_issue,
    ) == (
        {"q6a"},
        0,
        "",
    )


def test_only_dependent_question_needs_manual_grading(grade):
    notebook = build_solution(
        q6a="import numba\nq6_alpha = q6_gamma = q6_rss = numba.x", q6b=WRONG_Q6B
    )
    results = grade(notebook)
    assert get_pending_question_ids(results) == {"q6a"}
    assert "q6b" in get_failed_question_ids(results)


def test_hidden_input_in_os_error_is_visible_only_to_staff(grade):
    answer = f"""{SOLUTION["q1"].replace("def rss", "def correct")}
def rss(y, y_hat):
    if len(y) == 40: raise FileNotFoundError("secret")
    return correct(y, y_hat)"""
    results = grade(build_solution(q1=answer))
    feedback = format_results_as_text(results) + str(format_results_for_gradescope(results))
    assert "secret" in results.environment_issue
    assert "secret" not in feedback


def test_gradescope_lists_pending_points(grade):
    report = format_results_for_gradescope(grade(build_solution(q1="from helpers import rss")))
    (notice,) = (test for test in report["tests"] if test["name"].startswith("Needs manual"))
    assert "q1" in notice["name"]
    assert "not a final grade" in notice["output"]


@pytest.mark.parametrize("expression", ["input('Your id: ')", "__import__('getpass').getuser()"])
def test_computed_student_id_needs_manual_grading_without_copying_warning(grade, expression):
    notebook = build_solution(q6c=f"{SOLUTION['q6c']}\nq6c_rss = 13.5")
    cell = next(cell for cell in notebook["cells"] if 'STUDENT = ""' in "".join(cell["source"]))
    cell["source"] = "".join(cell["source"]).replace('""', expression)
    results = grade(notebook)
    cases = [case for question in results.questions for case in question.cases]
    assert "q6c" in get_pending_question_ids(results)
    assert results.score + results.pending_points == results.max_score
    assert (results.student, any(case.matches_other_variant for case in cases)) == ("", False)


@pytest.mark.parametrize(
    "cell",
    [
        "mine = my_numbers('ann')",
        "STUDENT = 'ann'\nmine = my_numbers(STUDENT)\nSTUDENT = 'Ann Lee'",
    ],
)
def test_parameters_from_another_id_need_manual_grading(grade, cell):
    results = grade(build_with_cells(cell, before="q1"))
    assert "q6c" in get_pending_question_ids(results)
    assert results.score + results.pending_points == results.max_score
    assert "another id" in results.environment_issue


def test_import_that_a_support_module_guards_needs_manual_grading(grade):
    module = b"try: import torch\nexcept ImportError: pass\ndef get_half(): return torch.half"
    results = grade(
        build_q6a("import helpers", "q6_rss = helpers.get_half()"), {"helpers.py": module}
    )
    assert (get_pending_question_ids(results), "'torch'" in results.environment_issue) == (
        {"q6a"},
        True,
    )


@pytest.mark.parametrize("directory", ["/tmp", "/content", "/content/drive/MyDrive"])
@pytest.mark.parametrize(
    "code",
    [
        "pd.DataFrame({'x': [0.5]}).to_csv('DIR/t.csv'); x = pd.read_csv('DIR/t.csv').x[0]",
        "np.savetxt('DIR/a.txt.gz', [0.5]); x = float(np.loadtxt('DIR/a.txt.gz'))",
        "np.save('DIR/a', 0.5); shutil.copy2('DIR/a.npy', 'DIR/b.npy'); x = np.load('DIR/b.npy')",
        "(p := Path('DIR/a/b')).mkdir(parents=True); (p / 'c').write_text('0.5')\n"
        "(f,) = Path('DIR').rglob('c'); x = float(f.read_text()); shutil.rmtree('DIR/a')\n"
        "assert not os.path.exists('DIR/a')",
        "!mkdir -p DIR/a\n!echo 0.5 > DIR/a/b\nos.chdir('DIR/a'); x = float(open('b').read())",
        "import sqlite3; c = sqlite3.connect('DIR/d.db')\n"
        "c.execute('create table t as select 0.5')\n"
        "((x,),) = c.execute('select * from t')",
    ],
)
def test_notebook_has_its_own_tmp_and_content(grade, directory, code):
    imports = "import os, shutil\nfrom pathlib import Path\nfrom google.colab import drive"
    cells = imports, "drive.mount('/content/drive')", code.replace("DIR", directory), "q6_rss = x"
    results = grade(build_q6a(*cells))
    assert (get_failed_question_ids(results), results.problems) == (set(), ())


def test_tmp_is_not_shared_with_the_host_or_the_next_notebook(grade, tmp_path):
    path = tmp_path / "planted"
    write = f"import os\nos.makedirs('/tmp/{tmp_path.name}')\nopen('/tmp/{tmp_path.name}/a', 'x')"
    path.write_text("host")
    for _ in range(2):
        (problem,) = grade(build_with_cells(write, f"open({str(path)!r})")).problems
        assert "planted" in problem


@pytest.mark.parametrize(
    "code",
    [
        "from helpers import HALF as q6_rss",
        "from package.values import HALF as q6_rss",
        "%run helpers.py\nq6_rss = HALF",
        "q6_rss = pd.read_csv('data/mine.csv').x[0]",
        "q6_rss = pd.read_csv('/content/data/mine.csv').x[0]",
        "q6_rss = pd.read_csv('C:/Users/me/mine.csv').x[0]",
    ],
)
def test_support_files_are_available(grade, code):
    module = b"HALF = 0.5"
    files = {"helpers.py": module, "package/values.py": module, "data/mine.csv": b"x\n0.5"}
    unusable_files = {"numpy.py": b"1 / 0", "helpers.py/x": b"", "x" * 300: b""}
    results = grade(build_q6a(code), files | unusable_files)
    assert (get_failed_question_ids(results), results.problems) == (set(), ())
