"""Property-based tests of the parsers for submitted files and worker replies."""

import json
import os

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st
from submission_builders import build_solution, get_sources, to_bytes, zip_files

from featurebook.checks.runner import TestCaseFailure, run_test_case
from featurebook.checks.serialization import serialize_value
from featurebook.course.compiler import build_questions
from featurebook.course.layout import get_bundled_course
from featurebook.course.settings import read_settings
from featurebook.grading.failures import FailedStatement, find_root_cause, select_reported_failures
from featurebook.grading.protocol import ProtocolError, parse_reply, read_integer, read_outcome
from featurebook.limits import Limits
from featurebook.sandbox.statements import split_unparsable_cell
from featurebook.submissions.notebook_parser import AssignmentManifest
from featurebook.submissions.notebook_reader import InvalidSubmissionError
from featurebook.submissions.selection import find_notebook
from featurebook.submissions.submitted_files import SubmittedFile

fuzz_settings = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "150")), derandomize=True, deadline=None
)

COURSE_ID = read_settings(get_bundled_course()).course_id
MANIFESTS = [AssignmentManifest("least-squares", ["rss"], ["q6_alpha"], course=COURSE_ID)]
NOTEBOOK = to_bytes(build_solution())
SAMPLES = {
    "notebook": NOTEBOOK,
    "zip": zip_files({"a.ipynb": NOTEBOOK, "b.zip": zip_files({"c.py": "def rss(): ..."})}),
}
QUESTIONS = [
    question
    for name in get_bundled_course().assignments
    for question in build_questions(get_bundled_course(), get_sources(name))
]

keys = st.sampled_from(["cells", "cell_type", "source", "kind", "items", "labels", "text"])
strings = st.sampled_from(["code", "def rss(y):", "q6_alpha = ...", "\ud800", "\0", "line", "x"])
json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | strings,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=3),
)
scalars = (
    st.none() | st.booleans() | st.floats() | st.integers(-(10**6), 10**6) | st.text(max_size=3)
)
# Tables go through the real serializer, so they have a shape that the reply reader accepts.
tables = st.integers(0, 3).flatmap(
    lambda width: st.builds(
        lambda columns, rows: serialize_value(pd.DataFrame(rows, columns=columns, dtype=object)),
        st.lists(strings, min_size=width, max_size=width),
        st.lists(st.lists(scalars, min_size=width, max_size=width), max_size=3),
    )
)
ANSWER_CELL = {"cell_type": "code", "source": "def rss(y): return 1"}


def read_code_cells(name, content):
    """Return the cells that would be graded, or None if the file is rejected by name."""
    try:
        return find_notebook([SubmittedFile.from_bytes(name, content)], MANIFESTS, Limits()).cells
    except InvalidSubmissionError as rejection:
        assert name in str(rejection) or "unzipped" in str(rejection)


@fuzz_settings
@given(
    st.sampled_from(list(SAMPLES)),
    st.lists(st.tuples(st.integers(-400, 400), st.integers(0, 255)), max_size=6),
    st.none() | st.integers(0, 40_000),
)
def test_corrupted_file_is_parsed_or_rejected(kind, changes, length):
    sample = SAMPLES[kind]
    content = bytearray(sample)
    for position, byte in changes:
        content[position] = byte
    cells = read_code_cells("hw.ipynb", bytes(content[:length]))
    if content[:length] == sample:
        assert "def rss(y, y_hat):" in "".join(cells)
    elif cells:  # Each changed byte can corrupt at most one cell.
        originals = [read_code_cells("hw.ipynb", NOTEBOOK), ["def rss(): ..."]]
        assert min(len(set(original) - set(cells)) for original in originals) <= len(changes)


VALID_STATEMENTS = [
    "a = 1",
    "b = [\n    1,\n2,\n]",
    'c = """\nx = (\n"""',
    "if a:\n    d = 1\n\n# Or\nelse:\n    d = 2",
    "@e\ndef f():\n    return 1",
    "try:\n    g = 1\nfinally:\n    pass",
]
INVALID_STATEMENTS = [
    "x = = 1",
    "print 'x'",
    "x = 'open",
    "x = (1",
    "x = 1)",
    "def x(:\n    return 1",
    "It's x",
]


@fuzz_settings
@given(st.lists(st.sampled_from(VALID_STATEMENTS + INVALID_STATEMENTS), min_size=1, max_size=6))
def test_syntax_error_does_not_affect_other_statements(statements):
    parts = [part for _, part in split_unparsable_cell("\n".join(statements), lambda code: code)]
    assert [part for part in parts if part in VALID_STATEMENTS] == [
        s for s in statements if s in VALID_STATEMENTS
    ]


@fuzz_settings
@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from(["", *"abcd"])), max_size=6))
def test_undefined_name_is_traced_to_reported_failure(assignments):
    failures = [
        FailedStatement(
            cell, f"{name} = {dependency or '1 / 0'}", 1, "Error", range(1, 2), dependency
        )
        for cell, (name, dependency) in enumerate(assignments, 1)
    ]
    for name in "abcd":
        cause = find_root_cause(name, failures)
        assert (
            cause in select_reported_failures(failures, failures)
            if name in dict(assignments)
            else cause is None
        )


@fuzz_settings
@given(
    st.lists(st.fixed_dictionaries({"cell_type": strings, "source": strings | st.lists(strings)}))
)
def test_well_formed_cells_with_any_text_are_parsed(cells):
    parsed = read_code_cells("hw.ipynb", json.dumps({"cells": [*cells, ANSWER_CELL]}).encode())
    assert len(parsed) == 1 + sum(cell["cell_type"] == "code" for cell in cells)
    assert parsed[-1] == ANSWER_CELL["source"]
    "".join(parsed).encode()  # Raises UnicodeEncodeError if a lone surrogate remains.


@fuzz_settings
@given(st.fixed_dictionaries({"cell_type": st.just("code"), "source": json_values}) | json_values)
def test_cell_is_rejected_only_if_malformed(cell):
    parsed = read_code_cells("hw.ipynb", json.dumps({"cells": [cell, ANSWER_CELL]}).encode())
    if not isinstance(cell, dict):
        assert parsed is None
    elif isinstance(cell.get("source", ""), str):
        assert parsed is not None
    assert parsed is None or parsed[-1] == ANSWER_CELL["source"]


@fuzz_settings
@given(st.text("'\"\n\r #%()=,rsdef", max_size=40), st.integers(1, 20))
@example("(", 3000)
def test_script_with_any_trailing_text_is_parsed(text, repeat_count):
    cells = read_code_cells("hw.py", f"def rss(y): ...\n{text * repeat_count}".encode())
    assert cells[0].startswith("def rss(y): ...")


def test_script_above_cell_limit_is_rejected():
    assert read_code_cells("hw.py", b"def rss(y): ...\n" + b"# %%\nx\n" * Limits().cells) is None


def assert_every_case_gives_feedback(question, outcome):
    class Environment:
        def evaluate_answer(self, name, arguments, view):
            return outcome

    for index in range(len(question.cases)):
        try:
            run_test_case(question, index, Environment())
        except TestCaseFailure as failure:
            assert failure.result.message


@fuzz_settings
@given(st.sampled_from(QUESTIONS), tables)
def test_any_table_in_reply_gets_feedback(question, table):
    outcome = read_outcome(parse_reply(json.dumps({"kind": "value", "value": table}).encode()))
    assert outcome.value["kind"] == "DataFrame"
    assert_every_case_gives_feedback(question, outcome)


@fuzz_settings
@given(
    st.sampled_from(QUESTIONS),
    st.fixed_dictionaries(
        {"kind": st.sampled_from(["value", "value", "error", "stopped"]), "value": json_values},
        optional=dict.fromkeys(
            ["error_types", "text", "line", "referenced_names", "cause"], json_values
        ),
    ),
)
def test_any_reply_raises_protocol_error_or_gets_feedback(question, document):
    reply = parse_reply(json.dumps(document).encode())
    assert read_integer(reply.get("line")) >= 1
    try:
        outcome = read_outcome(reply)
    except ProtocolError:
        assert reply["kind"] != "value" or not isinstance(reply["value"], str | float | None)
        return
    assert outcome.cause == ""
    assert_every_case_gives_feedback(question, outcome)
