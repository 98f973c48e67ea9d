"""Handouts from earlier releases are still graded. Never regenerate the files in stored/."""

import json
import re

import pytest
from small_course import write_files
from submission_builders import ROOT, run_featurebook

from featurebook.sandbox.runners import get_isolation_error

STORED = ROOT / "tests" / "stored"


@pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")
def test_version_1_handout_is_graded(tmp_path):
    process = run_featurebook("grade", STORED / "handed-in.ipynb", "--out", tmp_path, cwd=ROOT)
    assert "22 of 28" in process.stdout
    assert "alpha and gamma swapped" in process.stdout


@pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")
def test_student_id_in_handout_without_variants_loses_no_points(tmp_path):
    notebook = json.loads((STORED / "handed-in.ipynb").read_bytes())
    notebook["cells"].append({"cell_type": "code", "source": "STUDENT = 'Ann Lee'"})
    write_files(tmp_path, {"ann.ipynb": json.dumps(notebook)})
    process = run_featurebook("grade", tmp_path / "ann.ipynb", "--out", tmp_path / "out", cwd=ROOT)
    score, waiting = re.search(r"(\d+) of 28, and (\d+) more need", process.stdout).groups()
    assert int(score) + int(waiting) >= 22 and "your STUDENT gives" not in process.stdout
