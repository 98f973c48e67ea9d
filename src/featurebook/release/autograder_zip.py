"""Packs `autograder.zip`, for Gradescope and for stock `otter run`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from featurebook.course.layout import Course
from featurebook.course.libraries import read_course_requirements
from featurebook.file_io import create_zip
from featurebook.grading.assignment import Assignment
from featurebook.limits import Limits
from featurebook.submissions.notebook_parser import AssignmentManifest

PACKAGE_DIRECTORY = Path(__file__).parents[1]
GRADER_FILE_PATTERNS = ("*.py", "checks/**/*", "grading/**/*", "sandbox/**/*", "submissions/**/*")


def get_setup_files(course: Course) -> dict[str, str]:
    """Return the Gradescope scripts and requirements by file name, with CRLF converted to LF."""
    scripts = sorted(PACKAGE_DIRECTORY.glob("release/gradescope/[!.]*"))
    files = {path.name: path.read_text(encoding="utf-8") for path in scripts}
    return files | {
        "libraries.txt": "".join(f"{line}\n" for line in read_course_requirements(course))
    }


def get_grader_files() -> dict[str, str]:
    """Return the grader's source under files/, which stock otter copies next to the notebook."""
    return {
        f"files/featurebook/{name.as_posix()}": path.read_text(encoding="utf-8")
        for pattern in GRADER_FILE_PATTERNS
        for path in sorted(PACKAGE_DIRECTORY.glob(pattern))
        if path.is_file()
        and "__pycache__" not in (name := path.relative_to(PACKAGE_DIRECTORY)).parts
        if not path.name.startswith(".")
    }


def build_autograder_zip(
    course: Course, assignment: Assignment, manifests: Sequence[AssignmentManifest], limits: Limits
) -> bytes:
    """Return the contents of an assignment's `autograder.zip`."""
    files = get_setup_files(course) | get_grader_files()
    files |= {f"tests/{question_id}.py": test for question_id, test in assignment.tests.items()}
    files["otter_config.json"] = json.dumps({"show_hidden": True})
    files["assignment.json"] = json.dumps(
        {
            "assignment": {key: item for key, item in vars(assignment).items() if key != "tests"},
            "manifests": list(map(asdict, manifests)),
            "limits": asdict(limits),
        }
    )
    return create_zip(files)
