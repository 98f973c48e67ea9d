"""Tests the set-up cell of downloaded notebooks, run as a script in a separate interpreter."""

import os
import subprocess
import sys
import zipfile

import pytest
from submission_builders import ROOT, build_solution, get_sources

from featurebook.course.layout import Course
from featurebook.release.setup_cell import render_setup_cell

# Sets Python's default encoding to ASCII, which is stricter than any Windows code page.
NOT_UTF_8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def run_script(code, directory, **environment):
    (directory / "cell.py").write_text(code, encoding="utf-8")
    env = os.environ | {"PYTHONIOENCODING": "utf-8", "TMPDIR": str(directory)} | environment
    command = [sys.executable, "cell.py"]
    return subprocess.run(command, cwd=directory, env=env, capture_output=True, encoding="utf-8")


@pytest.fixture
def course(tmp_path):
    files = {
        "autograder/settings.yml": "seed: 1\ncourse_id: test\nlibraries: [Orchard==1.0]",
        "data/fruit.csv": "pêche,桃",
        "chapters/_style.py": "COLOUR = 'doré'",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text, encoding="utf-8")
    return Course(tmp_path)


def build_lesson_script(course, code):
    return f"{render_setup_cell(course, 'chapters/one', '%run _style.py', code, [])}\n{code}"


def test_tables_and_scripts_load_with_ascii_default_encoding(course):
    code = build_lesson_script(course, "print(COLOUR, (DATA / 'fruit.csv').read_text('utf-8'))")
    process = run_script(code, course.root, **NOT_UTF_8)
    assert process.stdout == "doré pêche,桃\n", process.stderr


def test_checks_run_with_ascii_default_encoding(tmp_path):
    cells = [
        cell for cell in build_solution("least-squares")["cells"] if cell["cell_type"] == "code"
    ]
    tagged = ["".join(cell["source"]) for cell in cells if cell["metadata"].get("tags")]
    code = [tagged[0], "import numpy as np, pandas as pd", *tagged[1:3]]
    code += [
        f"print(grader.check({question_id!r}).passed_all)"
        for question_id in get_sources("least-squares").solution
    ]
    process = run_script("\n".join(code), tmp_path, **NOT_UTF_8)
    assert process.returncode == 0, process.stderr
    assert process.stdout.splitlines()[1:4] == ["True", "True", "False"]


def test_missing_library_is_installed_only_on_colab(course):
    with zipfile.ZipFile(course.root / "orchard-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("orchard.py", "TREES = 3")
        wheel.writestr("orchard-1.0.dist-info/METADATA", "Name: orchard\nVersion: 1.0\n")
        wheel.writestr("orchard-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("orchard-1.0.dist-info/RECORD", "")
    subprocess.run([sys.executable, "-m", "venv", "venv"], cwd=course.root, check=True)
    python = course.root / "venv/bin/python"
    env = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(course.root)}
    code = build_lesson_script(course, "import orchard\nprint(orchard.TREES)")

    def run_with_prefix(prefix):
        return subprocess.run(
            [python, "-c", prefix + code], env=env, capture_output=True, text=True
        )

    assert run_with_prefix("").stderr.endswith("%pip install Orchard==1.0\n")
    assert run_with_prefix("import sys; sys.modules['google.colab'] = sys\n").stdout.endswith(
        "minute)\n3\n"
    )


def test_setup_cell_has_few_lines():
    course = Course(ROOT)
    handout = next(
        cell for cell in build_solution()["cells"] if "setup" in cell["metadata"].get("tags", [])
    )
    for text in ["".join(handout["source"]), build_lesson_script(course, "")]:
        assert text.startswith("# @title Set-up")
        assert len(text.splitlines()) <= 12
