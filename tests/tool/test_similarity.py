"""The report's warnings about shared ids, other variants and similar code."""

import json
import re
from collections import Counter

import pytest
from lms_models import read_zip_members
from small_course import SCORES_4, build_notebook, read_files, write_files
from submission_builders import NAME, copy_course

from featurebook.demo import write_synthetic_class
from featurebook.submissions.code_structure import hash_code_structure

SIMILAR_CODE = "similar_code"
FIT = """
def fit(x, y):
    x_mean, y_mean = sum(x) / len(x), sum(y) / len(y)
    top = sum((a - x_mean) * (b - y_mean) for a, b in zip(x, y))
    bottom = sum((a - x_mean) ** 2 for a in x)
    if bottom == 0:
        raise ValueError("every x is the same")
    slope = top / bottom
    intercept = y_mean - slope * x_mean
    residuals = [b - intercept - slope * a for a, b in zip(x, y)]
    return intercept, slope, sum(r * r for r in residuals)
"""


def read_code_cells(content):
    return ["".join(c["source"]) for c in json.loads(content)["cells"] if c["cell_type"] == "code"]


def test_renamed_copy_is_reported_but_shared_short_functions_are_not(grade, tmp_path):
    course = copy_course(tmp_path / "course", cell_seconds=1)
    files = read_zip_members(write_synthetic_class(course, NAME, tmp_path, 32).download)
    files = {
        n: c for n, c in files.items() if re.search(r"student0(0[147]|1[0356]|2[4578]|3\d)", n)
    }
    functions = Counter(
        c for notebook in files.values() for c in read_code_cells(notebook) if c.startswith("def ")
    )
    assert functions.most_common()[0][1] > 5
    setup, *cells = read_code_cells(next(c for name, c in files.items() if "student001" in name))
    cells = [re.sub(r"\by_hat\b", "guess", f"# Mine\n{cell}\nprint('done')") for cell in cells]
    files["copier_20001_600001_hw.ipynb"] = build_notebook(setup, *cells).replace(
        "synthetic001", "c"
    )
    write_files("in", files)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(course.root)
        run = grade(str(tmp_path / "in"), out=str(tmp_path / "out"))
    warnings = run.warnings
    assert warnings[SIMILAR_CODE] == ["copier: The same as syntheticstudent001."]
    assert warnings["same_student_id"] == ["syntheticstudent024: The same as syntheticstudent025."]
    assert warnings["blank_student_id"] == ["syntheticstudent031"]
    assert "syntheticstudent028" in [line.split(":")[0] for line in warnings["other_variant"]]
    for page in read_files("out/feedback").values():
        assert not re.search(rb"same as synth|another (version|student)|other numbers", page)


@pytest.mark.parametrize(
    ("old", "new", "is_similar"),
    [
        ("top", "numerator", True),
        ("    slope =", "    print(top, bottom)  # Check\n\n    slope =", True),
        ("(x, y):", '(x, y):\n    """Least squares."""', True),
        ("def fit", "%time z = 1\ndef fit", False),
        ("** 2", "** 3", False),
        ("sum(r", "max(r", False),
        ("top / bottom", "bottom / top", False),
    ],
)
def test_structure_hash_ignores_only_comments_prints_and_names(old, new, is_similar):
    assert hash_code_structure([FIT], ["fit"])
    assert (
        hash_code_structure([FIT.replace(old, new)], ["fit"]) == hash_code_structure([FIT], ["fit"])
    ) == is_similar


@pytest.mark.parametrize("cell", ["type Vector = list[float]", f"big = 0x{'f' * 4000}"], ids=len)
def test_unusual_syntax_does_not_stop_grading(grade, cell):
    unusual = build_notebook("def double(x): return x + x", "double_ten = 20", cell)
    run = grade(write_files("in", {"ann.ipynb": unusual, "bo.ipynb": SCORES_4}))
    assert run.get_scores() == {"ann.ipynb": "4", "bo.ipynb": "4"}


def test_short_functions_have_no_structure_hash():
    cells = [
        "def rmse(y, y_hat):\n    return np.sqrt(np.mean((y - y_hat) ** 2))",
        "def rss(y, y_hat):\n    return np.sum((y - y_hat) ** 2)",
        "def slope(b_main, b_product, other):\n    return b_main + b_product * other",
        FIT,  # Provided by the handout, and not part of any answer.
    ]
    assert hash_code_structure(cells, ["rmse", "rss", "slope"]) == ""
