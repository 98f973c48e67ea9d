"""A failed statement or a rebound name affects only the answers that depend on it."""

import contextlib
import random
import re
import socket
from dataclasses import replace
from functools import partial

import pytest
from small_course import write_files
from submission_builders import (
    ROOT,
    build_code_cell,
    build_solution,
    build_with_cells,
    copy_course,
    get_failed_question_ids,
    get_sources,
    to_bytes,
)

from featurebook.checks.variants import load_student_parameters
from featurebook.course.assignments import create_course_grader
from featurebook.course.layout import Course
from featurebook.course.libraries import read_course_requirements
from featurebook.grading.formatting import format_results_as_text, format_results_for_gradescope
from featurebook.grading.otter_api import load_test
from featurebook.sandbox.runners import get_isolation_error, open_runner
from featurebook.submissions.submitted_files import SubmittedFile

pytestmark = pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")
SOLUTION = get_sources().solution


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    course = copy_course(tmp_path_factory.mktemp("course"), cell_seconds=0.6, case_seconds=0.2)
    with open_runner(libraries=read_course_requirements(Course(ROOT))) as runner:
        yield create_course_grader(course, runner)


@pytest.fixture(scope="module")
def grade(grader):
    return lambda notebook: grader.grade_files(
        [SubmittedFile.from_bytes("hw.ipynb", to_bytes(notebook))]
    )


def build_with_trailing_cells(*cells, **answers):
    notebook = build_solution(**answers)
    notebook["cells"] += map(build_code_cell, cells)
    return notebook


def get_messages(results, question_id):
    return "\n".join(
        case.message
        for question in results.questions
        if question.id == question_id
        for case in question.cases
    )


@pytest.mark.parametrize(
    ("above", "line", "error"),
    [
        ("import torch", 1, "ModuleNotFoundError"),
        ("print(rss(1, 2))", 1, "NameError"),
        ("print 'hello'", 1, "SyntaxError"),
        ("x = (1 +", 1, "SyntaxError"),
        ("x = 1\n  y = 2", 2, "IndentationError"),
        ("def draft(y):\n    a = 1\n  return a", 3, "IndentationError"),
        ("def draft(y):", 1, "Error"),
        ("Here's my answer to the first question:", 1, "SyntaxError"),
        ("return 1", 1, "SyntaxError"),
        ('!ls\nx = """\na = (\n"""\nif x:\n    pass\nelse:\n    pass\nx = = 1', 9, "SyntaxError"),
        ("%no_such_magic", 1, "UsageError"),
        ("%%time\nx = 1\n1 / 0", 3, "ZeroDivisionError"),
        ("%%time\nx = = 1", 2, "SyntaxError"),
        ("%%capture out\n\nimport torch", 3, "ModuleNotFoundError"),
        ("while True: pass", 1, "a loop that never ends"),
        ("%%time\nwhile True: pass", 2, "a loop that never ends"),
        ("import os; os._exit(0)", 1, "crashed"),
        ("raise SystemExit", 1, "SystemExit"),
    ],
)
def test_answer_after_failed_statement_is_graded(grade, above, line, error):
    results = grade(build_solution(q1=f"{above}\n{SOLUTION['q1']}"))
    assert get_failed_question_ids(results) == set()
    (problem,) = results.problems
    assert f"line {line}:" in problem
    assert error in problem


@pytest.mark.parametrize(
    "imports", ["import torch, numpy as mine", "from numpy import no_such_thing, ma as mine"]
)
def test_names_in_import_list_fail_independently(grade, imports):
    answer = f"{imports}\ndef rss(y, y_hat):\n    return mine.sum((y - y_hat) ** 2)"
    assert get_failed_question_ids(grade(build_solution(q1=answer))) == set()


@pytest.mark.parametrize(
    "cell",
    [
        "if __name__ == '__main__':\n    import torch, math\n    q6_rss = math.fabs(0.5)",
        "for n in (1, 2):\n    if n:\n        np.save('/Users/me/n', n)\n    q6_rss = 1 / n",
    ],
)
def test_import_or_os_error_does_not_abort_enclosing_block(grade, cell):
    results = grade(build_solution(q6a=f"q6_alpha, q6_gamma = 1, 0\n{cell}"))
    assert (get_failed_question_ids(results), len(results.problems), results.pending_points) == (
        set(),
        1,
        0,
    )


def test_missing_import_in_function_fails_only_if_used(grade):
    answer = "def rss(y, y_hat):\n    import torch\n    return {}.sum((y - y_hat) ** 2)"
    assert get_failed_question_ids(grade(build_solution(q1=answer.format("np")))) == set()
    assert "No module named 'torch'" in get_messages(
        grade(build_solution(q1=answer.format("torch"))), "q1"
    )


def test_syntax_error_affects_only_its_own_variable(grade):
    results = grade(build_solution(q6a="q6_alpha = 1\nq6_gamma = (0\nq6_rss = .5"))
    (question,) = (question for question in results.questions if question.id == "q6a")
    assert get_failed_question_ids(results) == {"q6a"}
    assert 0 < question.max_score - question.score <= question.max_score / 2
    assert "line 2:\n  q6_gamma = (0\nSyntaxError" in get_messages(results, "q6a")
    assert "q6_rss could not" not in format_results_as_text(results)


@pytest.mark.parametrize(
    "answers",
    [
        {"q1": f"def rss(y, y_hat): ...\nimport torch\n{SOLUTION['q1']}"},
        {"q6a": f"q6_alpha = q6_gamma = ...\nq6_rss = None\n1 / 0\n{SOLUTION['q6a']}"},
    ],
)
def test_answer_after_failure_replaces_stub_before_it(grade, answers):
    assert get_failed_question_ids(grade(build_solution(**answers))) == set()


@pytest.mark.parametrize(
    "later",
    [
        "rss = rss(mpg_test, mpg_train)",
        "del rss, q7_test_rss",
        "np = 5",
        "sum = range = 3",
        "polynomial_features = polynomial_features(power, 2)",
        "for rss in [1.0, 2.0]: pass",
        "from math import dist as rss",
        "POWER = 3",
        "SIGNS[1] = 1",
        "def gaps(a): return a",
        "gaps = None; np = None; rss = None",
        "%reset -f",
    ],
)
def test_last_definition_is_graded_after_names_are_rebound(grade, later):
    answer = """POWER, SIGNS = 2, [1, -1]
def rss(y, y_hat):
    return sum(gaps(y, y_hat) ** POWER)
def gaps(y, y_hat):
    return SIGNS[0] * np.asarray(y) + SIGNS[1] * y_hat"""
    if "SIGNS" in later:
        helper = answer.index("def gaps")
        answer = f"{answer[helper:]}\n{answer[:helper]}"
    assert get_failed_question_ids(grade(build_with_trailing_cells(later, q1=answer))) == set()


def test_helper_redefined_later_is_used(grade):
    answer = "def gaps(y, y_hat): return y\ndef rss(y, y_hat): return np.sum(gaps(y, y_hat) ** 2)"
    corrected = "def gaps(y, y_hat): return y - y_hat"
    notebook = build_with_cells(corrected, q1=answer)
    notebook["cells"].append(build_code_cell("gaps = 0"))
    assert get_failed_question_ids(grade(notebook)) == set()


def test_earlier_definition_is_not_a_candidate(grade):
    assert "q1" in get_failed_question_ids(
        grade(build_with_trailing_cells("def rss(y, y_hat): return 0", "rss = 1"))
    )


def test_rebinding_does_not_change_feedback(grade):
    wrong = "def rss(y, y_hat): return np.mean((y - y_hat) ** 2)"
    assert grade(build_with_trailing_cells("rss = np = 5", q1=wrong)) == grade(
        build_solution(q1=wrong)
    )


def test_hidden_cases_run_on_one_candidate(grade):
    """Each candidate passes the public checks and a different subset of the hidden cases."""
    halves = [
        f"def polynomial_features(x, degree):\n    assert {only}\n    return right(x, degree)"
        for only in ("degree != 0", "len(x) < 500 and degree >= 0")
    ]
    correct = SOLUTION["q2"].replace("polynomial_features", "right")
    both = grade(build_solution(q2=f"{correct}\n{halves[0]}\n1 / 0\n{halves[1]}"))
    assert get_failed_question_ids(both) == {"q2"}


@pytest.mark.parametrize(
    ("above", "below", "is_lost", "is_held"),
    [(1, 7, False, False), (7, 1, True, True), (7, 8, True, False)],
)
@pytest.mark.parametrize("failure", ["1 / 0", "import torch"])
def test_correct_value_only_after_failure_needs_manual_grading(
    grade, above, below, failure, is_lost, is_held
):
    results = grade(
        build_solution(q6a=f"{SOLUTION['q6a']}\nq6_alpha = {above}\n{failure}\nq6_alpha = {below}")
    )
    assert (get_failed_question_ids(results), bool(results.pending_points)) == (
        {"q6a"} if is_lost else set(),
        is_held,
    )
    assert [note.split()[0] for note in results.notes] == ["q6_alpha"]


def test_visible_feedback_does_not_reveal_correct_candidate(grade):
    def get_visible_feedback(below):
        report = format_results_for_gradescope(
            grade(build_solution(q6a=f"q6_alpha = 7\n1 / 0\nq6_alpha = {below}"))
        )
        return report["output"], [
            test for test in report["tests"] if test["visibility"] == "visible"
        ]

    assert get_visible_feedback(1) == get_visible_feedback(8)


def test_points_of_higher_scoring_candidate_need_manual_grading(grade):
    """The second candidate passes more public checks than the first, but no hidden case."""
    calls = [call["y"].tolist() for call in get_sources().questions[0].public]
    answer = f"""{SOLUTION["q1"].replace("def rss", "def right")}
def rss(y, y_hat): return -1 if list(y) == {calls[0]} else right(y, y_hat)
1 / 0
def rss(y, y_hat): return right(y, y_hat) if list(y) in {calls} else -1"""
    question = grade(build_solution(q1=answer)).questions[0]
    assert all(case.needs_manual_grade if case.hidden else case.passed for case in question.cases)


def test_disk_usage_of_one_statement_is_not_attributed_to_the_next(grade):
    many = "import os\nfor n in range(1500): os.mkdir(f'{}{{n}}')"
    slow = f"import time\ntime.sleep(0.35)\n{SOLUTION['q1']}"
    results = grade(build_with_cells(many.format("a"), many.format("b"), before="q1", q1=slow))
    assert not [problem for problem in results.problems if "sleep" in problem]


MODULE_WRITTEN_TWICE = (
    "%%writefile h.py\ndef half(): return 0.4",
    "import h\nfrom h import half",
    "%%writefile h.py\ndef half(): return 0.5",
)


@pytest.mark.parametrize(
    "cells",
    [
        ("0.25 + 0.25", "q6_rss = _"),
        ("import asyncio", "await asyncio.sleep(0, 0.5)", "q6_rss = _"),
        ("%%time\n0.25 + 0.25", "q6_rss = _"),
        ("0.5", "7;", "%%capture\n8", "q6_rss = _"),
        ("plt.hist([1, 2], bins=2, density=False)", "q6_rss = _[0][0] / 2"),
        ("half = 0.5", "q6_rss = float(In[-2].split()[-1]) * ('q6_rss' in In[len(In) - 1])"),
        ("took = %timeit -n 1000000 -r 99 -o sum(range(999))", "q6_rss = 0.5 + (took.best < 0)"),
        (
            "import warnings\nwith warnings.catch_warnings(record=True) as seen: np.log(0)",
            "q6_rss = len(seen) / 2",
        ),
        ("0.5", "", "7", "q6_rss = Out[max(Out) - 1]"),
        ("!mkdir -p a/b", "!cp {DATA}/auto.csv a/b/c.csv", "open('a/b/c.csv'); q6_rss = .5"),
        ("%mkdir a", "!echo 0.5 > a/b", "q6_rss = float(open('a/b').read())"),
        (
            "import os; os.mkdir('w'); os.chdir('w')",
            "%%writefile h.py\nq6_rss = .5",
            "from h import *",
        ),
        (*MODULE_WRITTEN_TWICE, "import importlib; importlib.reload(h); q6_rss = h.half()"),
        ("%load_ext autoreload\n%autoreload 2", *MODULE_WRITTEN_TWICE, "q6_rss = half()"),
        *(
            (backend, "figure = plt.figure()", "plt.plot([1])", "q6_rss = len(figure.axes) / 2")
            for backend in ("%matplotlib widget", "%config InlineBackend.close_figures=False")
        ),
        (
            "%matplotlib qt",
            "%matplotlib inline",
            "f = plt.figure()",
            "q6_rss = len(plt.get_fignums()) + .5",
        ),
        ("import asyncio as a", "task = a.create_task(a.sleep(0, 0.5))\nq6_rss = await task"),
        ("import asyncio as a\nasync def f(): return await a.sleep(0, 0.5)\nq6_rss = a.run(f())",),
        ("async def f(): yield 0.5", "(q6_rss,) = [x async for x in f()]"),
        ("if type(get_ipython()).__name__ == 'ZMQInteractiveShell': q6_rss = 0.5",),
        ("ls -l", "pwd", "q6_rss = 0.5"),
        ("from __future__ import annotations", "def f(x: Unknown): return x", "q6_rss = f(0.5)"),
        ("get_ipython().run_cell('q6_rss = 0.5')",),
    ],
)
def test_ipython_features_are_supported(grade, cells):
    results = grade(build_with_trailing_cells("del q6_rss", *cells))
    assert (get_failed_question_ids(results), results.problems) == (set(), ())


def test_student_data_directory_does_not_shadow_course_tables(grade):
    own = "import os\nos.mkdir('data')\npd.DataFrame({'mpg': [1]}).to_csv('data/auto.csv')"
    results = grade(build_with_cells(own, before="q1"))
    assert (get_failed_question_ids(results), results.problems) == (set(), ())


def test_variables_are_read_before_function_calls(grade):
    answer = f"{SOLUTION['q1'].replace('def rss', 'def right')}\n"
    answer += (
        "def rss(y, y_hat):\n    global q6_rss\n    q6_rss = right(y, y_hat)\n    return q6_rss"
    )
    assert (
        get_failed_question_ids(grade(build_with_trailing_cells("q6_rss = 0.5", q1=answer)))
        == set()
    )


@pytest.mark.parametrize(
    "answer",
    [
        "@logged\ndef rss(y, h): return sum(gaps(y, h) ** 2)",
        "@bare\ndef rss(y, h): return sum(gaps(y, h) ** 2)",
        "class A:\n  def go(s, y, h): return sum(gaps(y, h) ** 2)\nrss = lambda *a: A().go(*a)",
        "class A:\n  def go(s, y, h): return sum(gaps(y, h) ** 2)\nrss = A().go",
        "class A:\n  def __call__(s, *a): return sum(gaps(*a) ** 2)\nclass B(A): pass\nrss = B()",
    ],
)
def test_names_used_through_decorator_or_class_are_restored(grade, answer):
    helpers = """import functools
def bare(f): return lambda *a: f(*a)
def logged(f): return functools.wraps(f)(bare(f))
def gaps(y, h): return np.asarray(y) - h"""
    assert (
        get_failed_question_ids(
            grade(build_with_trailing_cells("gaps = sum = 0", q1=f"{helpers}\n{answer}"))
        )
        == set()
    )


@pytest.mark.parametrize("used", ["np", "torch"])
def test_missing_import_in_function_is_reported_at_its_line(grade, used):
    answer = f"def rss(y, y_hat):\n    import torch\n    return {used}.sum((y - y_hat) ** 2)"
    first, *calls = grade(build_with_cells("a = 1\nb = 2\nrss(np.ones(1), 1)", q1=answer)).problems
    assert first.endswith("line 2:\n  import torch\nModuleNotFoundError: No module named 'torch'")
    assert bool(calls) == (used == "torch")
    for call in calls:  # The calls of `rss` in the student's cells and in a given cell.
        assert re.search(r"(rss|given_\w+)\(.*\n.*No module named 'torch'", call)


@pytest.mark.parametrize("above", ["%%time\n", "\n\n\n", "x = = 1\n\n", "%pip install a \\\n  b\n"])
def test_line_numbers_match_the_editor(grade, above):
    line = above.count("\n") + 2
    results = grade(build_with_cells(f"{above}def rss(y, y_hat):\n    return np.sqr(y)", q1=""))
    assert f"line {line} of its cell, in rss: return np.sqr(y)" in get_messages(results, "q1")
    results = grade(build_with_cells(f"{above}a = 1\nif a:\nb = 2"))
    assert f"after 'if' statement on line {line}" in results.problems[-1]


def test_error_in_run_script_is_reported(grade):
    (problem,) = grade(build_with_cells("%%writefile h.py\n1 / 0", "a = 1\n%run h.py")).problems
    assert problem.endswith("line 2:\n  %run h.py\nZeroDivisionError: division by zero")


def test_function_can_call_answer_whose_name_was_rebound(grade):
    assert get_failed_question_ids(
        grade(build_with_cells("rss = rss(np.ones(2), np.ones(2))"))
    ) == {"q7"}


def test_student_id_after_failure_selects_variant(grade):
    notebook = build_solution()
    cell = next(cell for cell in notebook["cells"] if 'STUDENT = ""' in "".join(cell["source"]))
    cell["source"] = "import torch\n" + "".join(cell["source"]).replace('= ""', '= "ann"')
    results = grade(notebook)
    assert (get_failed_question_ids(results), results.student) == (set(), "ann")


def test_forked_processes_do_not_reply(grade):
    forks = "import os\nme = os.getpid()\nfor _ in range(3): os.fork()\n1 / (os.getpid() == me)"
    results = grade(build_with_cells(forks))
    assert (get_failed_question_ids(results), results.problems) == (set(), ())


@pytest.mark.parametrize(
    "read",
    [
        "pd.read_csv('auto.csv')",
        r"pd.read_csv(r'C:\Users\Zoë\Downloads\Auto (1).csv')",
        "pd.read_csv(filepath_or_buffer='/content/drive/MyDrive/auto.csv')",
        "pd.read_csv('http://127.0.0.1:PORT/data/auto.csv?raw=true')",
        "pd.read_csv(open('../data/auto.csv', encoding='utf-8'))",
        "pd.read_csv(io.StringIO(pathlib.Path('~/auto.csv').expanduser().read_text()))",
        "pd.DataFrame(np.genfromtxt('mine/auto.csv', delimiter=',', names=True, usecols=range(4)))",
        "pd.read_csv(io.BytesIO(google.colab.files.upload()['auto.csv']))",
    ],
)
def test_table_path_falls_back_to_course_table(grade, read):
    cell = f"import google.colab, io, pathlib\nmpg_test = {read}['mpg'].to_numpy()[1::2]"
    with socket.create_server(("127.0.0.1", 0)) as site:
        cell = cell.replace("PORT", str(site.getsockname()[1]))
        results = grade(build_with_cells("del mpg_test", cell, before="q7"))
    assert (get_failed_question_ids(results), results.problems, results.environment_issue) == (
        set(),
        (),
        "",
    )


@pytest.mark.parametrize("found", ["os.path.exists(p)", "os.path.isfile(p)", "Path(p).exists()"])
def test_existence_check_falls_back_to_course_table(grade, found):
    start = "import os\nfrom pathlib import Path\np = 'auto.csv'"
    read = f"if {found}: mpg_test = pd.read_csv(p)['mpg'].to_numpy()[1::2]"
    results = grade(build_with_cells("del mpg_test", start, read, before="q7"))
    assert (get_failed_question_ids(results), results.problems) == (set(), ())
    make = f"if not {found}: pd.DataFrame({{'mpg': [0.5]}}).to_csv(p)"
    results = grade(build_with_trailing_cells(start, make, "q6_rss = pd.read_csv(p)['mpg'][0]"))
    assert (get_failed_question_ids(results), results.pending_points, results.notes) == (
        set(),
        0,
        (),
    )
    results = grade(
        build_with_trailing_cells(start, make, "assert len(pd.read_csv(p)) == 1", "1 / 0")
    )
    assert ["ZeroDivisionError" in problem for problem in results.problems] == [True]


@pytest.mark.parametrize("total", ["np.sum((y - y_hat) ^ 2)", "float(sum(y - y_hat)) ^ 2"])
def test_caret_operator_gets_a_hint(grade, total):
    results = grade(build_solution(q1=f"def rss(y, y_hat): return {total}"))
    assert "a power is written with **" in get_messages(results, "q1")


def test_write_to_missing_directory_does_not_overwrite_table(grade):
    cells = ["pd.DataFrame().to_csv('/Users/me/auto.csv')", "open('/Users/me/auto.csv', 'w')"]
    results = grade(build_with_cells(*cells))
    assert (get_failed_question_ids(results), len(results.problems)) == (set(), 2)


def test_timeout_is_attributed_to_callee(grader):
    cells = [
        SOLUTION["q1"],
        "def polynomial_features(x, degree):\n    while True: pass",
        SOLUTION["q3"],
    ]
    notebook = {"cells": list(map(build_code_cell, ["import numpy as np", *cells]))}
    results = grader.grade_files([SubmittedFile.from_bytes("hw.ipynb", to_bytes(notebook))])
    assert "a loop that never ends" in get_messages(results, "q2")
    assert "uses your polynomial_features, which does not pass q2" in get_messages(results, "q3")


FAILURES = ["import torch", "1 / 0", "x = = 1", "print(not_yet)", "import os, nowhere"]
OVERWRITING_STATEMENTS = """
    rss = 3 | del rss | np = 5 | sum = 3 | q6_alpha = 9 | q6_alpha = ... | q6c_rss += 1
    def rss(y, y_hat): ... | def rss(y, y_hat): return 0 | polynomial_features = None | del q8_best
    mpg_test = mpg_test * 2 | mpg_test[:] = 0 | q8_best = 'line' | q5_linear_test = None
    def fit_polynomial(x, y, degree): return np.polyfit(x, y, degree) | q7_test_rss = 0
"""


def compute_plain_scores(cells, tests, data):
    """Return the scores if a failure ends its cell, and only the final state is tested."""
    namespace = {"DATA": data, "my_numbers": partial(load_student_parameters, data)}
    for cell in cells:
        with contextlib.suppress(Exception):
            exec(cell, namespace)
    scores = dict.fromkeys(tests, 0)
    for question, cases in tests.items():
        for case in cases:
            with contextlib.suppress(AssertionError):
                case.run(namespace)
                scores[question] += case.points
    return scores


@pytest.mark.parametrize("seed", range(30))
def test_score_is_never_below_plain_jupyter_semantics(grader, seed, tmp_path):
    rng = random.Random(seed)
    statements = [
        statement.strip()
        for line in OVERWRITING_STATEMENTS.strip().split("\n")
        for statement in line.split("|")
    ]
    notebook = grader.find_notebook(
        [SubmittedFile.from_bytes("hw.ipynb", to_bytes(build_solution()))]
    )
    cells = [
        cell
        for cell in notebook.cells
        if not any(keyword in cell for keyword in ("grader", "plt.show", "_set_up"))
    ]
    for _ in range(rng.randint(2, 6)):
        index = rng.randrange(2, len(cells))
        extra = [rng.choice(FAILURES)] * (rng.random() < 0.8) + rng.sample(statements, 2)
        cells[index] = "\n".join(rng.choice([[cells[index], *extra], [*extra, cells[index]]]))
    assignment = grader.get_assignment(notebook.manifest.name)
    tests = {
        question_id: load_test(question_id, text).cases
        for question_id, text in assignment.tests.items()
    }
    before = compute_plain_scores(cells, tests, write_files(tmp_path, assignment.tables))
    assert any(before.values())
    results = grader.grade_notebook(replace(notebook, cells=cells))
    assert [
        question.id
        for question in results.questions
        if question.score < round(before[question.id], 5)
    ] == []
