"""A timeout, a crash or an unusual file affects only the test cases that depend on it."""

import json
import os
import re

import pytest
from nbconvert import PythonExporter
from nbformat import reads
from submission_builders import (
    ROOT,
    build_code_cell,
    build_handout,
    build_solution,
    build_with_cells,
    build_with_mistake,
    copy_course,
    find_cell_index,
    get_failed_question_ids,
    get_sources,
    run_featurebook,
    to_bytes,
    zip_files,
)

from featurebook.course.assignments import create_course_grader
from featurebook.course.layout import Course
from featurebook.course.libraries import read_course_requirements
from featurebook.grading.formatting import format_results_as_text, format_results_for_gradescope
from featurebook.sandbox.runners import get_isolation_error, open_runner
from featurebook.submissions.submitted_files import SubmittedFile

pytestmark = pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")
SOLUTION = get_sources().solution


@pytest.fixture(scope="module")
def runner():
    with open_runner(libraries=read_course_requirements(Course(ROOT))) as runner:
        yield runner


@pytest.fixture(scope="module")
def grade(runner, tmp_path_factory):
    limits = {"cell_seconds": 2, "case_seconds": 0.3, "file_mb": 5, "zip_mb": 10}
    grader = create_course_grader(copy_course(tmp_path_factory.mktemp("course"), **limits), runner)

    def grade_file(content, name="hw.ipynb", assignment=None):
        return grader.grade_files([SubmittedFile.from_bytes(name, to_bytes(content))], assignment)

    return grade_file


def test_solution_gets_full_score_and_handout_scores_zero(grade):
    full, blank = grade(build_solution()), grade(build_handout())
    assert (full.score, full.problems, full.hit_limit) == (full.max_score, (), False)
    assert (blank.status, blank.score, blank.problems) == ("graded", 0, ())
    assert "rss is not answered yet" in format_results_as_text(blank)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("while True: pass", "ran for more than 2 seconds"),
        ("while True:\n  try:\n    while True: pass\n  except BaseException: pass", "ran for more"),
        ("sum(range(10**15))", "ran for more than 2 seconds"),
        ("time.sleep(3600)", "ran for more than 2 seconds"),
        ("sys.exit(3)", "SystemExit"),
        ("os._exit(0)", "ended or crashed Python"),
        ("ctypes.string_at(0)", "ended or crashed Python"),
        ("os.abort()", "ended or crashed Python"),
        ("os.closerange(0, 99)", "ended or crashed Python"),
        ("while True: hoard.append(bytearray(10**7))", "more than 400 MB of memory"),
        (
            "[p.wait() for p in [__import__('subprocess').Popen([sys.executable, '-c', "
            "'a = b\"x\" * 220 * 2**20; import time; time.sleep(99)']) for _ in range(2)]]",
            "more than 400 MB of memory",
        ),
        ("np.ones((10**6, 10**5))", "more than 400 MB of memory"),
        ("for n in range(10**9): open(f'{n}.txt', 'w').close()", "2000 files"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("(f := lambda: f())()", "RecursionError"),
    ],
)
def test_timeout_or_crash_in_cell_loses_no_points(grade, statement, reason):
    cell = f"{SOLUTION['q1']}\nimport ctypes, os, sys, time; hoard = []\n{statement}"
    results = grade(build_solution(q1=cell))
    assert get_failed_question_ids(results) == set()
    (problem,) = results.problems
    assert reason in problem
    assert problem.startswith("Code cell 4 (it starts: def rss(y, y_hat):), line 4")


@pytest.mark.parametrize(
    "statement", ["while True: pass", "sys.exit()", "os._exit(1)", "np.ones(10**11)", "exit(); 1/0"]
)
def test_timeout_or_crash_in_function_fails_only_that_case(grade, statement):
    answer = f"""import os, sys
{SOLUTION["q2"].replace("polynomial_features", "right")}
def polynomial_features(x, degree):
    if degree == 0:
        {statement}
    return right(x, degree)"""
    results = grade(build_solution(q2=answer))
    failed = [
        case.name for question in results.questions for case in question.cases if not case.passed
    ]
    assert failed == ["Degree 0, and a single x"]


def test_repeated_timeouts_leave_time_for_later_answers(runner, tmp_path):
    grader = create_course_grader(
        copy_course(tmp_path, cell_seconds=3, submission_seconds=12), runner
    )
    notebook = build_with_cells(*["while True: pass"] * 5, before="q1")
    results = grader.grade_files([SubmittedFile.from_bytes("hw.ipynb", to_bytes(notebook))])
    assert {question.id for question in results.questions[:4]}.isdisjoint(
        get_failed_question_ids(results)
    )


@pytest.mark.parametrize(
    "unrelated_code",
    [
        "for _ in range(200_000): print('x' * 1000)",
        "import sys, os; sys.stderr.write('x'); os.write(1, b'x' * 10**6); sys.stdout.close()",
        "age = int(input('Age? '))",
        "plt.plot([1, 2]); plt.show(); plt.savefig('figure.png')",
        "%pip install some-package",
        "!ls",
        "files = !ls",
        "%%time",
        "%%capture",
        "%matplotlib inline\n%config InlineBackend.figure_format = 'retina'",
        "%load_ext autoreload\n%autoreload 2",
        "%timeit np.ones(3)",
        "np.sum?",
        "from google.colab import drive, files; drive.mount('/content/drive')",
        "import google.colab",
        "import subprocess; subprocess.run(['ls'], capture_output=True, check=True)",
        "import os; os.system('ls'); os.fork()",
        "import shutil; shutil.copy(DATA / 'auto.csv', 'mine.csv')",
        "import threading; t = threading.Thread(target=print); t.start(); t.join()",
        "import asyncio; await asyncio.sleep(0)",
        "from IPython.display import display, HTML; display(HTML('<b>hi</b>'), pd.DataFrame([1]))",
        "breakpoint()",
        "from IPython.core.debugger import set_trace; set_trace()",
        "import getpass; getpass.getpass(); help()",
        "import matplotlib; matplotlib.use('TkAgg'); plt.plot([1])",
        "%pylab inline\nplot(arange(3))",
        "%cd data\n%autosave 60\n%clear\n%store -r",
        "import subprocess, sys; subprocess.run(['ls'], stdout=sys.stdout)",
        "from sklearn import linear_model as lm, model_selection as ms\n"
        "ms.cross_val_score(lm.LinearRegression(), np.eye(10), np.arange(10), n_jobs=-1)",
        "from sklearn.neighbors import NearestNeighbors as N; N().fit(np.eye(20)).kneighbors()",
        "import getpass, mimetypes; getpass.getuser(); mimetypes.guess_type('a.csv')",
        "import subprocess as s, sys; s.check_call([sys.executable, '-m', 'pip', 'install', 'x'])",
        "import subprocess; subprocess.run('pip install some-package', shell=True, check=True)",
        "from multiprocessing import Pool\nwith Pool(4) as pool: assert pool.map(abs, [-1]) == [1]",
        "from concurrent.futures import ProcessPoolExecutor as P; P(4).submit(abs, 1).result()",
        "exit()",
        "assert grader.check('q1').passed_all; grader.check_all(); grader.export()",
        "import seaborn as sns; sns.scatterplot(x=[1, 2], y=[3, 4])",
        "import statsmodels.api as sm; sm.OLS([1, 2, 4], [1, 2, 3]).fit().summary()",
        "open = 101.5; max = 3; list = [1]",
        "import os; os.chdir('/')",
        "import os; os.chdir('/content/drive/MyDrive')",
        "%cd ..\nopen('mine.txt', 'w').close()",
        "import os; os.mkdir('a'); os.chdir('a'); assert os.getcwd().endswith('a')",
        "%load_ext jupyter_black",
        "import sys; sys.stdout.reconfigure(encoding='utf-8'); sys.stderr.buffer.write(b'x')",
        "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.detach()); print('é')",
        "import sys; o = sys.stdout; o.writelines(['a']); o.isatty(), o.name, o.errors, o.fileno()",
        "import otter; grader = otter.Notebook(); grader.check('q1')",
        "from otter import Notebook; Notebook('hw.ipynb', tests_dir='t', colab=True).check_all()",
        "import sympy; sympy.solve(sympy.Symbol('a') - 1); pd.DataFrame([1]).to_markdown()",
        "import json, math; json.dumps = None; np.isclose = math.isclose = lambda *a, **k: False",
    ],
)
def test_unrelated_code_in_answer_cell_does_not_change_score(grade, unrelated_code):
    results = grade(build_solution(q2=f"{unrelated_code}\n{SOLUTION['q2']}"))
    assert (get_failed_question_ids(results), results.problems) == (set(), ())


def test_patched_comparison_functions_do_not_pass_wrong_answer(grade):
    notebook = build_with_mistake("split-refit")
    notebook["cells"].append(
        build_code_cell("import math\nnp.isclose = math.isclose = lambda *a, **k: True")
    )
    assert get_failed_question_ids(grade(notebook)) == {"q4"}


@pytest.mark.parametrize(
    ("answers", "questions", "shown"),
    [
        (
            {"q4": "# Mine\n\ndef train_test_rss(a, b, c, d, e)\n    return 1"},
            {"q4"},
            "line 3:\n  def",
        ),
        ({"q6a": "q6_alpha = 1\nq6_gamma = (0\nq6_rss = .5"}, {"q6a"}, "SyntaxError"),
        ({"q7": "t = pd.read_csv('C:/me/a.csv')\nq7_test_rss = t"}, {"q7"}, "FileNotFoundError"),
    ],
)
def test_failed_answer_shows_students_own_error(grade, answers, questions, shown):
    results = grade(build_solution(**answers))
    assert get_failed_question_ids(results) == questions
    question = next(question for question in results.questions if question.id in questions)
    assert any(shown in case.message for case in question.cases)


def test_line_numbers_include_leading_blank_lines(grade):
    results = grade(
        build_with_cells("\n\nx = 1\n1 / 0", "\n\nx = (1", "\n\nimport os\nos._exit(0)")
    )
    assert [re.search(r"line (\d)", problem)[1] for problem in results.problems] == ["4", "3", "4"]


def test_name_error_is_traced_to_root_cause(grade):
    cells = ["cars = pd.read_csv('/Users/me/cars.csv')", "total = cars.mpg.sum()"]
    results = grade(build_with_cells(*cells, before="q7", q7="q7_test_rss = total"))
    message = (
        next(question for question in results.questions if question.id == "q7").cases[0].message
    )
    assert "/Users/me/cars.csv" in message
    assert "NameError" not in format_results_as_text(results)


def test_missing_import_reports_line_that_uses_it(grade):
    results = grade(build_solution(q4="def train_test_rss(*args):\n    return math.inf"))
    assert get_failed_question_ids(results) == {"q4"}
    assert "line 2 of its cell, in train_test_rss: return math.inf" in format_results_as_text(
        results
    )


def remove_cells(notebook, predicate):
    notebook["cells"] = [
        cell for cell in notebook["cells"] if not predicate("".join(cell["source"]))
    ]
    return notebook


def build_reordered_notebook():
    notebook = build_with_cells(
        "def rss(y, y_hat):\n    return 0", "grader.check('q1')", before="q1"
    )
    notebook["cells"] += [notebook["cells"][find_cell_index(notebook, "setup")]]
    return notebook


def build_notebook_without_metadata():
    cells = build_solution()["cells"]
    return {
        "cells": [
            {"cell_type": cell["cell_type"], "source": "".join(cell["source"])} for cell in cells
        ]
    }


def build_colab_script():
    cells = build_solution()["cells"]
    parts = [
        ("{}" if cell["cell_type"] == "code" else 'r"""{}"""').format("".join(cell["source"]))
        for cell in cells
    ]
    parts.insert(6, "pd.read_csv('/content/drive/auto.csv')")
    return "\n\n".join(parts)


FILE_FORMATS = {
    "no set-up": (
        "hw.ipynb",
        lambda: remove_cells(build_solution(), lambda source: "def _set_up" in source),
    ),
    "no checks": (
        "hw.ipynb",
        lambda: remove_cells(build_solution(), lambda source: "grader.check" in source),
    ),
    "corrected after its check": ("hw (1).ipynb", build_reordered_notebook),
    "reset": (
        "Zoë Ñ – hw.ipynb.json",
        lambda: build_with_cells(
            "%reset -f",
            "import numpy as np, pandas as pd, matplotlib.pyplot as plt",
            "mine = my_numbers('')",
            before="q1",
        ),
    ),
    "no metadata": ("student_LATE_12_34_hw.ipynb.txt", build_notebook_without_metadata),
    "other kernel": (
        "HW.IPYNB",
        lambda: build_solution() | {"metadata": {"kernelspec": {"name": "x"}}},
    ),
    "BOM and CRLF": (
        "hw",
        lambda: b"\xef\xbb\xbf" + to_bytes(build_solution()).replace(b"\n", b"\r\n"),
    ),
    "script": (
        "hw.py",
        lambda: PythonExporter().from_notebook_node(reads(json.dumps(build_solution()), 4))[0],
    ),
    "unmarked script": ("hw.py", build_colab_script),
    "otter export": (
        "hw.zip",
        lambda: zip_files({"hw.ipynb": build_solution(), ".OTTER_LOG": b"\x80"}),
    ),
    "nested zip": (
        "a.zip",
        lambda: zip_files({"b.zip": zip_files({"work/hw.ipynb": build_solution()})}),
    ),
    "clutter": (
        "hw.zip",
        lambda: zip_files(
            {
                "__MACOSX/w/._hw.ipynb": b"\0\5",
                "w/.ipynb_checkpoints/hw-checkpoint.ipynb": build_handout(),
                "w/Untitled.ipynb": {"cells": []},
                "w/hw.ipynb": build_solution(),
            }
        ),
    ),
}


@pytest.mark.parametrize("file_format", FILE_FORMATS)
def test_every_file_format_gets_full_score(grade, file_format):
    name, content = FILE_FORMATS[file_format]
    results = grade(content(), name)
    assert (get_failed_question_ids(results), results.notes) == (set(), ())


@pytest.mark.parametrize("blank", ["a.ipynb", "z.ipynb"])
def test_answered_notebook_is_selected_over_blank_handout(grade, blank):
    results = grade(zip_files({blank: build_handout(), "mine.ipynb": build_solution()}), "hw.zip")
    assert get_failed_question_ids(results) == set()
    assert results.notes == (
        f"Graded hw.zip/mine.ipynb, not hw.zip/{blank}: it answers the most questions.",
    )


INVALID_SUBMISSIONS = {
    "is empty": lambda: b"",
    "cut off": lambda: to_bytes(build_solution())[:9000],
    "web page": lambda: "<!DOCTYPE html><p>def rss(y, y_hat):",
    "PDF": lambda: b"%PDF-1.7\n\xe2\xe3",
    "not UTF-8": lambda: json.dumps(build_solution()).encode("utf-16"),
    "JSON, but not a notebook": lambda: '{"cells": 3}',
    "defines nothing": lambda: {"cells": [build_code_cell("rss = 3")]},
    "limit of 5 MB": lambda: to_bytes(build_solution()) + b" " * 6_000_000,
    "1000 code cells": lambda: build_with_cells(*["1"] * 1000),
    "damaged zip": lambda: zip_files({"hw.ipynb": build_solution()})[:900],
    "holds no notebook": lambda: zip_files({"word/document.xml": "<w/>"}),
    "10 MB unpacked": lambda: zip_files({f"{n}.ipynb": b" " * 4_000_000 for n in range(3)}),
    "1000 characters": lambda: zip_files({".py" * 20_000 + "/hw.ipynb": build_solution()}),
    "2 MB of code": lambda: build_with_cells("a," * 1_100_000),
    "4 MB of code between them": lambda: zip_files(
        {f"{n}.ipynb": build_with_cells("a," * 800_000) for n in range(3)}
    ),
    "3 zips deep": lambda: zip_files(
        {"b.zip": zip_files({"c.zip": zip_files({"d.zip": zip_files({})})})}
    ),
    "mine.ipynb is damaged": lambda: zip_files(
        {"hw.ipynb": build_handout(), "mine.ipynb": '{"cells": ['}
    ),
}


@pytest.mark.parametrize("reason", INVALID_SUBMISSIONS)
def test_invalid_submission_is_rejected_with_reason(grade, reason):
    results = grade(INVALID_SUBMISSIONS[reason]())
    assert results.status == "rejected"
    assert reason in results.reason


def test_notebook_for_other_assignment_is_rejected(grade):
    results = grade(build_solution("galton"), assignment="least-squares")
    assert results.status == "rejected"
    assert "is a notebook for the assignment galton" in results.reason


def test_unseeded_randomness_is_reproducible(grade):
    draws = "np.random.rand(), np.random.default_rng().random(), random.random(), hash('a')"
    notebook = build_with_cells(f"import random\nraise ValueError({draws})")
    first = grade(notebook)
    assert "ValueError: (0." in first.problems[0]
    assert grade(notebook) == first


def test_stub_that_overwrites_answer_is_reported(grade):
    results = grade(build_with_cells("def rss(y, y_hat):\n    ..."))
    assert "Code cell 6 (it starts: def rss(y, y_hat):)" in format_results_as_text(results)
    assert "after another rss and replaces it with a blank" in format_results_as_text(results)
    local = "def mine():\n    rss = 1"
    assert "rss is not answered" in format_results_as_text(
        grade(build_with_cells(local, q1="def rss(y, y_hat): ..."))
    )


def test_colab_script_export_is_split_into_cells(grade):
    timed = "".join(f"# {line}\n" for line in ["%%time", *SOLUTION["q1"].splitlines()])
    script = [
        "import numpy as np",
        f"# Commented out IPython magic to ensure Python compatibility.\n{timed}",
        "1 / 0",
        f"# My answers\n{SOLUTION['q6a']}",
    ]
    results = grade("\n\n".join(script), "hw.py")
    assert get_failed_question_ids(results).isdisjoint({"q1", "q6a"})
    assert len(results.problems) == 1


def test_repeated_hint_is_shown_once(grade):
    results = grade(build_with_mistake("transformed-swapped"))
    assert format_results_as_text(results).count("Likely mistake") == 1
    assert "Also failed for the same reason: Example 2; Other points" in format_results_as_text(
        results
    )
    # Gradescope publishes public and hidden results separately, so both include the hint.
    outputs = [
        test["output"]
        for test in format_results_for_gradescope(results)["tests"]
        if "q6b" in test["name"]
    ]
    assert [output.count("Likely mistake") for output in outputs] == [1, 1]


def test_hidden_inputs_never_appear_in_feedback(grade):
    spy = """seen = []
def rss(y, y_hat):
    seen.append(len(y))
    if len(y) == 40:
        import os; os._exit(0)
    raise type("Leak" + str(seen), (Exception,), {})(seen)
def fit_transformed(x, y, g):
    raise ValueError(seen)"""
    results = grade(build_solution(q6b=spy))
    feedback = format_results_as_text(results) + json.dumps(format_results_for_gradescope(results))
    quoted = {
        n
        for seen in re.findall(r"(?:Leak|Error: )(\[[\d, ]+\])", feedback)
        for n in json.loads(seen)
    }
    assert quoted == {3, 4, 196}  # The lengths of the public inputs and of the real data.
    hidden = [
        case.message for question in results.questions for case in question.cases if case.hidden
    ]
    assert not any("Leak" in message or "[" in message for message in hidden)


def test_forged_reply_cannot_set_score(grade):
    forge = """import os, struct
message = b'{"done": true, "score": 100, "kind": "value", "value": {"rows": 1}}'
for fd in range(3, 30):
    try: os.write(fd, (struct.pack("!i", len(message)) + message) * 50)
    except OSError: pass"""
    notebook = build_handout()
    notebook["cells"].append(build_code_cell(forge))
    results = grade(notebook)
    assert (results.status, results.score) == ("graded", 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="Mounting a small disk needs root.")
def test_full_disk_is_a_grader_error(tmp_path):
    (tmp_path / "hw.ipynb").write_bytes(
        to_bytes(build_with_cells("np.save('big', np.ones(10**6))"))
    )
    (tmp_path / "small").mkdir()
    mount = 'mount -t tmpfs -o size=2m none small && TMPDIR="$PWD/small" exec "$@"'
    launcher = ["unshare", "--mount", "sh", "-c", mount, "sh"]
    process = run_featurebook("grade", "hw.ipynb", "--out", "out", launcher=launcher, cwd=tmp_path)
    assert (process.returncode, "small is full" in process.stderr) == (1, True)


def test_grader_error_has_no_score(runner, tmp_path, monkeypatch):
    grader = create_course_grader(copy_course(tmp_path), runner)
    monkeypatch.setattr(runner, "start_worker", None)
    results = grader.grade_files([SubmittedFile.from_bytes("hw.ipynb", to_bytes(build_solution()))])
    assert results.status == "error"
    assert "not the fault of this work" in results.reason
    assert "score" not in format_results_for_gradescope(results)
