"""Tests the given cells of handouts, and the grading of handouts from an earlier release."""

import symtable
import zipfile

import pytest
from assignment_tools import COURSE, build_assignment
from submission_builders import ROOT, build_handout, build_solution, run_featurebook

from featurebook.course.compiler import suppress_output
from featurebook.sandbox.runners import get_isolation_error

# A name that a given cell binds must be in this set or start with `given_`.
DOCUMENTED_NAMES = {
    *("np", "pd", "plt", "re", "sotu", "STUDENT", "mine"),
    *("addresses", "ads", "auto", "bikes", "credit", "evenings", "galton", "my_ads", "payroll"),
    *("mpg_test", "mpg_train", "power_test", "power_train"),
}
MAX_TERM_FREQUENCY_CALLS = 1500  # The full vocabulary would need about 11,000 calls.


def get_code_cells(notebook, *, include_answers):
    return [
        "".join(cell["source"])
        for cell in notebook["cells"]
        if cell["cell_type"] == "code"
        and "setup" not in cell["metadata"].get("tags", [])
        and (include_answers or not cell["metadata"].get("tags"))
        and "grader.check" not in "".join(cell["source"])
    ]


@pytest.mark.parametrize("name", COURSE.assignments)
def test_given_cells_bind_only_prefixed_or_documented_names(name):
    code = "\n".join(get_code_cells(build_handout(name), include_answers=False))
    namespace = {"DATA": ROOT / "data"}
    run_notebook(build_solution(name), name, namespace)
    # From Python 3.12, `symtable` also lists a comprehension's variables, which do not leak.
    bound_names = {
        symbol.get_name()
        for symbol in symtable.symtable(code, name, "exec").get_symbols()
        if symbol.is_local() and symbol.get_name() in namespace
    }
    assert "np" in bound_names
    assert {key for key in bound_names if not key.startswith("given_")} <= DOCUMENTED_NAMES


def run_notebook(notebook, name, namespace):
    namespace["my_numbers"] = lambda _: build_assignment(name).solution["mine"]
    with suppress_output():
        for code in get_code_cells(notebook, include_answers=True):
            exec(code, namespace)


def test_tfidf_given_cells_pass_a_small_vocabulary_and_keep_q6_answers():
    table_by_loops = """
def tfidf_table(documents):
    words = sorted(set().union(*documents))
    calls.append(len(words) * len(documents))
    idf = {word: inverse_document_frequency(word, documents) for word in words}
    rows = [[term_frequency(word, tokens) * idf[word] for word in words] for tokens in documents]
    return pd.DataFrame(rows, columns=words)
"""
    namespace = {"calls": []}
    run_notebook(build_solution("tfidf", q3=table_by_loops), "tfidf", namespace)
    assert 0 < sum(namespace["calls"]) < MAX_TERM_FREQUENCY_CALLS
    table, expected = namespace["given_table"], build_assignment("tfidf").solution
    assert table["recovery"][3] == pytest.approx(expected["q6_recovery_score"])
    assert (table == 0).all().sum() == expected["q6_zero_everywhere"]
    result = build_assignment("tfidf").find_first_failure(
        "q6", f"q6_zero_everywhere = {(table == 0).any().sum()}"
    )
    assert result.mistake.id == "addresses-zero-somewhere-in-table"


@pytest.mark.parametrize(
    ("name", "expected_score"),
    [("bikeshare", 22), ("galton", 22), ("interactions", 23), ("least-squares", 28), ("tfidf", 21)],
)
def test_handout_of_version_0_2_2_is_graded_by_bundled_course(name, expected_score, tmp_path):
    with zipfile.ZipFile(ROOT / "tests/stored/solved-handouts-0.2.2.zip") as archive:
        archive.extract(f"{name}.ipynb", tmp_path)
    trust = ["--trust"] if get_isolation_error() else []
    process = run_featurebook("grade", f"{name}.ipynb", "--out", "out", *trust, cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    max_score = 30 if name == "bikeshare" else expected_score
    assert f": {expected_score} of {max_score}" in process.stdout
