"""Reads the Python version, library versions and check results in a notebook's saved outputs.

These values select a runtime and can flag cases for manual grading. They never award points.
"""

import re
from dataclasses import dataclass, field
from itertools import islice

# Each pattern starts with a literal, so that searching a 50 MB notebook is fast.
# The set-up cell prints this line.
VERSION_RECORD = re.compile(
    rb"Running on Python (\d)\.(\d\d?)[\w.+]{0,20} with "
    rb"((?:[\w-]{1,40} \d[\w.+]{0,40}(?:, )?){1,20})"
)
KERNEL_VERSION = re.compile(rb'"language_info".{0,600}?"version": ?"(\d)\.(\d\d?)', re.DOTALL)
CHECK_SUMMARY_END = re.compile(rb" public checks passed")
CHECK_SUMMARY_START = re.compile(rb" (\w+): (\d+) of (\d+)$")
MAX_MATCHES = 1000


@dataclass(frozen=True)
class SavedOutputs:
    """The versions and check results saved in a notebook. An unrecorded field is empty."""

    python_version: tuple[int, int] | None = None
    library_versions: dict[str, str] = field(default_factory=dict)
    passed_checks: dict[str, bool] = field(default_factory=dict)  # By question id.


def read_saved_outputs(content: bytes) -> SavedOutputs:
    """Return the versions and `grader.check` results in the bytes of a notebook file."""
    matches = islice(VERSION_RECORD.finditer(content), MAX_MATCHES)
    records = {match.groups() for match in matches}
    passed_checks = _read_check_results(content)
    if len(records) == 1:  # Conflicting version records are ignored.
        ((major, minor, libraries),) = records
        versions = dict(re.findall(r"([\w-]+) (\d[\w+]*(?:\.\w+)*)", libraries.decode()))
        return SavedOutputs((int(major), int(minor)), versions, passed_checks)
    start = max(0, content.rfind(b'"language_info"'))
    kernel = KERNEL_VERSION.match(content, start)
    return SavedOutputs(kernel and (int(kernel[1]), int(kernel[2])), {}, passed_checks)


def _read_check_results(content: bytes) -> dict[str, bool]:
    """Map each question id in `content` to whether any of its saved checks passed."""
    passed_checks: dict[str, bool] = {}
    for end in islice(CHECK_SUMMARY_END.finditer(content), MAX_MATCHES):
        if start := CHECK_SUMMARY_START.search(content, max(0, end.start() - 100), end.start()):
            question_id = start[1].decode()
            passed_checks[question_id] = passed_checks.get(question_id) or start[2] == start[3]
    return passed_checks
