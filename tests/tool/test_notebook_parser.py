"""Tests notebook parsing: cell extraction, name definitions and notebook classification."""

import json
import tracemalloc
from functools import cache

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from submission_builders import (
    ROOT,
    build_handout,
    build_solution,
    find_cell_index,
    get_sources,
    to_bytes,
)

from featurebook.authoring import Function
from featurebook.course.layout import Course
from featurebook.limits import MB, Limits
from featurebook.release.notebooks import build_download_json
from featurebook.submissions.definitions import find_definitions
from featurebook.submissions.notebook_parser import AssignmentManifest
from featurebook.submissions.notebook_reader import InvalidSubmissionError, read_cells
from featurebook.submissions.selection import find_notebook
from featurebook.submissions.submitted_files import SubmittedFile

LIMITS = Limits()


@cache
def build_manifest(name):
    questions = get_sources(name).questions
    functions = [q.name for q in questions if isinstance(q, Function)]
    return AssignmentManifest(
        name, functions, [n for q in questions for n in q.names if n not in functions]
    )


def parse_file(notebook, name="least-squares"):
    stamped = to_bytes(notebook).replace(b"# Handout of course", b"#")
    return find_notebook(
        [SubmittedFile.from_bytes("hw.ipynb", stamped)], [build_manifest(name)], LIMITS
    )


@pytest.mark.parametrize("after", ["", "\n)"], ids=["valid", "syntax error"])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("a = 1\n\nb: float = 2", [("a", 1), ("b", 3)]),
        ("a, *b = c\n(d, e) = f", [("a", 1), ("b", 1), ("d", 2), ("e", 2)]),
        ("import numpy as np, os.path\nfrom a import b as c", [("np", 1), ("os", 1), ("c", 2)]),
        ("def f(x):\n    y = 1\nclass C:\n    z = 2\nw = 3", [("f", 1), ("C", 3), ("w", 5)]),
        ("if a == 1:\n    b = 2", [("b", 2)]),
        ("%%time\n!ls\n%time a = 1\nb = 2", [("a", 3), ("b", 4)]),
        ("f(\n    a=1,\n)\nb.c = d[e] = 2\n# g = 1", []),
        ('a = """\nb = 1\n"""\nc = 2', [("a", 1), ("c", 4)]),
    ],
)
def test_definitions_lists_bound_names(cell, expected, after):
    assert [(found.name, found.line) for found in find_definitions(cell + after)] == expected


def test_blocks_bind_names_and_comprehensions_do_not():
    cell = "for a in z:\n  b += 1\nwith z as c: d = e = [f for f in z]\nprint(g := 1)\nh: int"
    assert [found.name for found in find_definitions(cell)] == list("abcdeg")


@pytest.mark.parametrize("after", ["", "\n)"], ids=["valid", "syntax error"])
def test_definitions_record_parameters_and_read_names(after):
    function, lambda_, value = find_definitions(
        "def f(x, y=1): 0\ng = lambda z: z\nf = f(a)" + after
    )
    assert (function.parameters, lambda_.parameters) == (("x", "y"), ("z",))
    assert (value.parameters, value.reads) == (None, {"f", "a"})


@pytest.mark.parametrize(
    ("cell", "stubs"),
    [
        ("def f():\n    'Doc.'\n    ...\ndef g(): pass\ndef h(): return ...", [True] * 3),
        ("def f(): return 0\ndef g():\n    ...\n    return x", [False] * 2),
        ("a = ...  # Yours\nb: str = ''\nc = '...'\nd, e = ..., 0", [True] * 4 + [False]),
    ],
)
def test_stubs_are_detected(cell, stubs):
    assert [found.is_stub for found in find_definitions(cell)] == stubs


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("ab=(,:'\" \n%.+\0", max_size=8), st.sampled_from([1, 50, 2400, 9000]))
def test_definitions_lines_are_within_any_cell(text, times):
    cell = text * times
    for found in find_definitions(cell):
        assert found.name in cell and 1 <= found.line <= cell.count("\n") + 1


@pytest.mark.parametrize("name", Course(ROOT).assignments)
def test_handout_has_no_answers_and_solution_has_all(name):
    blank, full = parse_file(build_handout(name), name), parse_file(build_solution(name), name)
    assert (blank.answer_count, blank.misplaced_answers) == (0, {})
    assert (full.answer_count, full.notes) == (len(build_manifest(name).names), ())


@pytest.mark.parametrize(("kind", "called"), [("markdown", "Markdown"), ("raw", "raw")])
def test_answer_in_non_code_cell_is_reported(kind, called):
    notebook = build_solution()
    number = find_cell_index(notebook, "q1")
    notebook["cells"][number]["cell_type"] = kind
    work = parse_file(notebook)
    assert work.notes == (work.misplaced_answers["rss"],) and "def rss" not in "".join(work.cells)
    assert f"in a {called} cell" in work.notes[0] and f"cell {number + 1} from" in work.notes[0]


def test_answer_in_markdown_is_reported_when_stub_remains():
    notebook = build_handout()
    texts = ["```python\nq6_alpha = 2\n```", "Write it like this:\n\nq6_gamma = 1"]
    notebook["cells"] += [{"cell_type": "markdown", "source": text} for text in texts]
    assert parse_file(notebook).misplaced_answers.keys() == {"q6_alpha"}


def test_notebook_without_code_cells_reports_answer_locations():
    with pytest.raises(InvalidSubmissionError, match="rss is in a raw cell"):
        parse_file({"cells": [{"cell_type": "raw", "source": "def rss(y, h):\n    return 1"}]})


def test_lesson_is_rejected_but_its_setup_cell_is_allowed():
    lesson = json.loads(build_download_json(Course(ROOT), "chapters/rmse"))
    lesson["cells"].append({"cell_type": "code", "source": "def rmse(y, h): return 1"})
    with pytest.raises(InvalidSubmissionError, match="is a lesson's notebook"):
        parse_file(lesson, "galton")
    notebook = build_solution("galton")
    notebook["cells"][find_cell_index(notebook, "setup")] = lesson["cells"][
        find_cell_index(lesson, "setup")
    ]
    assert parse_file(notebook, "galton").answer_count == len(build_manifest("galton").names)


def test_nbformat_3_parses_to_same_code():
    old = nbformat.writes(nbformat.reads(json.dumps(build_solution()), 4), version=3)
    assert "worksheets" in old and parse_file(old).cells == parse_file(build_solution()).cells


def build_with_output(output):
    notebook = build_solution()
    notebook["cells"][find_cell_index(notebook, "q1")]["outputs"] = ["HERE"]
    return to_bytes(notebook).replace(b'"HERE"', output)


@pytest.mark.parametrize(
    "output",
    [
        b'{"text": [%s""]}' % (b'"1\\n",' * 400_000),
        b'{"source": "%s", "cells": [{"x": NaN\n}, -Infinity,\r\n1e999]}' % (b"A" * 3 * MB),
        b'["\\ud83d", %s, "%s"]' % (b"9" * 30, "é".encode() * MB),
    ],
    ids=["short lines", "long string", "odd values"],
)
def test_large_notebook_parses_to_same_code(output):
    content = build_with_output(output)
    assert read_cells("hw", content, LIMITS) == read_cells("hw", to_bytes(build_solution()), LIMITS)
    with pytest.raises(InvalidSubmissionError, match="cut off"):
        read_cells("hw", content[:-9], LIMITS)


def test_outputs_are_not_kept_in_memory():
    def measure_peak_memory(lines):
        content = build_with_output(b'[%s""]' % (b'"a short line\\n",' * lines))
        tracemalloc.start()
        try:
            read_cells("hw", content, LIMITS)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Each line uses 17 bytes in the file, and would use 70 bytes as a `str` in a list.
    assert (measure_peak_memory(400_000) - measure_peak_memory(140_000)) / 260_000 < 35


@pytest.mark.parametrize(
    ("start", "piece", "reason"),
    [
        (b'{"cells": [', b"{},", "too much to read"),
        (b'{"cells": [{"source": [', b'"",', "too much to read"),
        (b'{"cells": ', b"[", "damaged"),
        (b'{"cells": ', b"1", "too much to read"),
        (b'{"metadata": ', b"[[", "too much to read"),
    ],
)
def test_pathological_notebook_is_rejected(start, piece, reason):
    with pytest.raises(InvalidSubmissionError, match=reason):
        read_cells("hw", start + piece * 2_200_000, LIMITS)
