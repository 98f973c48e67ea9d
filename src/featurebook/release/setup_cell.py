"""Renders the set-up cell, which makes a downloaded notebook self-contained."""

import base64
import json
import lzma
import re
from collections.abc import Sequence
from pathlib import Path

from featurebook import checks
from featurebook.checks.model import Question
from featurebook.course.compiler import strip_hidden_data
from featurebook.course.layout import Course
from featurebook.course.otter_tests import render_otter_test
from featurebook.course.settings import read_settings
from featurebook.course.sources import compute_assignment_checksum
from featurebook.course.variants import collect_data_files, draw_variants
from featurebook.release.libraries import find_imported_libraries, get_requirement
from featurebook.submissions.notebook_parser import format_stamp
from featurebook.templating import render_template

# Differs from `featurebook.checks`, because stock otter runs the set-up cell in the same process
# as the hidden tests, which may come from a later release.
CHECKS_PACKAGE = "featurebook_checks"
CHECKS_IMPORT = "import numpy\nimport otter\nimport pandas"


def render_setup_cell(
    course: Course, page: str, source: str, code: str, questions: Sequence[Question]
) -> str:
    """Return the set-up cell of `page`, with its tables, scripts and public tests embedded.

    `source` is the page's own set-up cell, and `code` is all its other code.
    """
    name = Path(page).name
    scripts = read_run_scripts(course, page, source)
    variants = draw_variants(course, name) if page.startswith("exercises/") else []
    tables = collect_data_files(course, code, variants)
    files = {f"data/{table_name}": text for table_name, text in tables.items()} | scripts
    all_code = [*scripts.values(), code]
    checks_package = handout_stamp = None
    if questions:
        checks_package = CHECKS_PACKAGE
        checksum = compute_assignment_checksum(course, name)
        handout_stamp = format_stamp(read_settings(course).course_id, checksum)
        all_code.append(CHECKS_IMPORT)
        files |= _collect_check_files(questions)
    requirements = {
        module: get_requirement(course, library)
        for module, library in find_imported_libraries("\n".join(all_code)).items()
    }
    files["unpack.py"] = render_template(
        "unpack.py.jinja", requirements=requirements, checks=checks_package
    )
    return render_template(
        "setup_cell.py.jinja",
        packed=base64.b64encode(lzma.compress(json.dumps(files).encode())).decode(),
        checks=checks_package,
        scripts=scripts,
        stamp=handout_stamp,
    ).strip()


def read_run_scripts(course: Course, page: str, source: str) -> dict[str, str]:
    """Return the text of each script that `source` runs with `%run`, by file name."""
    names = re.findall(r"^%run (\S+)", source, re.MULTILINE)
    paths = ((course.root / page).parent / name for name in names)
    return {path.name: path.read_text(encoding="utf-8").strip() for path in paths}


def _collect_check_files(questions: Sequence[Question]) -> dict[str, str]:
    """Return the source of the `checks` package and of each question's public tests."""
    files = {
        f"{CHECKS_PACKAGE}/{path.name}": path.read_text(encoding="utf-8")
        for path in sorted(Path(checks.__file__).parent.glob("*.py"))
    }
    for question in questions:
        public_question = strip_hidden_data(question)
        files[f"tests/{question.id}.py"] = render_otter_test(public_question, CHECKS_PACKAGE)
    return files
