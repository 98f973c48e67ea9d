"""Reads the JSON files of an output directory in format version 1 or 2, without changing them.

Version 2 stored a `record` with each result. Version 1 stored only the result, so the rest of its
record is recovered from grades.csv, report.html and feedback.zip.
"""

import contextlib
import json
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from featurebook.errors import UserError
from featurebook.gradebook.output_directory import LEGACY_LEDGER_NAME
from featurebook.grading.results import GradingResults
from featurebook.lms.csv_io import iterate_tables, normalize_id, unescape_formula
from featurebook.lms.models import parse_lms_number
from featurebook.lms.registry import get_adapters, parse_export
from featurebook.submissions.submitted_files import SubmittedFile, get_base_name

LEGACY_NOTES_NAME = ".featurebook-marking.json"
LEGACY_FORMAT = 1  # The `format` key in both versions.

Json = dict[str, Any]


@dataclass
class LegacyDirectory:
    """The contents of a legacy output directory, in the version 2 schema."""

    ledger: Json
    notes: Json
    records: list[Json]  # Each of its `works` has a `result` of type `GradingResults`.
    export: bytes = b""


def read_legacy_directory(directory: Path) -> LegacyDirectory:
    """Read every file, or raise `UserError` naming one that is damaged."""
    notes_path = directory / LEGACY_NOTES_NAME
    legacy = LegacyDirectory(
        ledger=_read_json(directory / LEGACY_LEDGER_NAME),
        notes=_read_json(notes_path) if notes_path.exists() else {},
        records=[],
    )
    if sha256 := legacy.ledger.get("export"):
        legacy.export = (directory / "copies" / sha256).read_bytes()
    version_1_results = {}
    for path in sorted(directory.glob("results/*.json")):
        try:
            stored = _read_json(path, "extra_data")
            results = GradingResults.from_dict(stored["result"])
            if "record" not in stored:
                version_1_results[path.stem] = results
                continue
            first, *others = stored["record"]["works"]
            first["result"] = results
            for work in others:
                work["result"] = GradingResults.from_dict(work["result"])
            legacy.records.append(stored["record"])
        except (UserError, LookupError, TypeError, ValueError):
            if path.stem in legacy.ledger.get("scores", {}):  # Skip user-created files.
                raise UserError(
                    f"{path} is damaged. Restore it, or delete it to leave that submission out."
                ) from None
    if version_1_results:
        _recover_version_1(directory, legacy, version_1_results)
    return legacy


def _read_json(path: Path, key: str = "") -> Json:
    try:
        document = json.loads(path.read_bytes())
        stored = dict(document[key] if key else document)
        if stored["format"] != LEGACY_FORMAT:
            raise ValueError(f"unknown format {stored['format']!r}")
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{path} is damaged ({error}), so nothing was changed. Restore it from a backup, or "
            "grade the submissions into a new --out directory and copy adjustments.csv there."
        ) from None
    return stored


def _recover_version_1(
    directory: Path, legacy: LegacyDirectory, results_by_slug: dict[str, GradingResults]
) -> None:
    report_path = directory / "report.html"
    report = BeautifulSoup(report_path.read_bytes() if report_path.exists() else b"", "html.parser")
    text = report.get_text()
    course = re.search(r"The tests are those of .*? in the (built-in )?course at (.*)\.", text)
    graded_items = (
        item for item in report.select("li > bdi") if str(item.next_sibling) == ": graded"
    )
    paths = {get_base_name(item.get_text()): item.get_text() for item in graded_items}
    rows_by_slug = _read_grade_rows(directory / "grades.csv")
    feedback_names = _read_feedback_names(directory / "feedback.zip")
    for slug, results in results_by_slug.items():
        rows = rows_by_slug.get(slug, [])
        label = (rows[0]["submission"] if rows else "") or results.file or slug
        path = paths.get(label, label)
        is_late = bool(rows and rows[0]["late"])
        students = [{"name": r["student"], "id": r["student_id"]} for r in rows if r["student"]]
        page_path = directory / "feedback" / f"{slug}.html"
        returned_as = feedback_names.get(page_path.read_bytes() if page_path.exists() else b"", [])
        # Students with the same name can have identical pages, so prefer a file name with the
        # student id. A Moodle group directory contains no student id.
        own_names = [name for name in returned_as for s in students if f"_{s['id']}_" in name]
        feedback_name = next(iter([*own_names, *returned_as]), "")
        files = {path: {"name": get_base_name(path)}}
        stored_score = legacy.ledger.get("scores", {}).get(slug, [None, ""])
        record = {
            "stem": slug,
            "name": ", ".join(student["name"] for student in students) or label,
            "works": [{"result": results, "path": path, "late": is_late, "code": stored_score[1]}],
            "attempts": [{"files": files, "late": is_late, "return_as": feedback_name}],
            "assignment": results.assignment,
            "lms": _detect_lms(path, feedback_name) if students else "",
            "students": students,
            "flags": {"several": " ".join(results.notes)} if results.notes else {},
            "course": course[2] if course else "",
            "built_in": bool(course and course[1]),
        }
        legacy.records.append(record)
    unused = [
        item.get_text()
        for box in report.select("details")
        if box.summary and box.summary.get_text().startswith("Files not used")
        for item in box.select("bdi")
    ]
    legacy.ledger.setdefault("unused", {}).setdefault("", unused)
    column = re.search(r"Entered \d+ in the \w+ column '(.*)', (?:out of|scaled from)", text)
    if column and (directory / "gradebook.csv").is_file() and not legacy.export:
        _recover_export(directory / "gradebook.csv", legacy, heading=column[1])


def _detect_lms(path: str, feedback_name: str) -> str:
    if "_assignsubmission_" in path + feedback_name:
        return "Moodle"
    files = {path: SubmittedFile.from_bytes(path, b"")}
    return "Canvas" if get_adapters()["canvas"].find_download_roots(files) else "Gradescope"


def _read_grade_rows(path: Path) -> dict[str, list[dict[str, str]]]:
    """Return the rows of grades.csv by slug. A spreadsheet may have re-saved the file."""
    rows: dict[str, list[dict[str, str]]] = defaultdict(list)
    for table in iterate_tables(path.read_bytes() if path.is_file() else b""):
        if {"feedback", "student", "student_id"} < set(table.header):
            for cells in table.rows.values():
                row = defaultdict(
                    str, zip(table.header, map(unescape_formula, cells), strict=False)
                )
                rows[row["feedback"].removeprefix("feedback/").removesuffix(".html")].append(row)
    return rows


def _read_feedback_names(path: Path) -> dict[bytes, list[str]]:
    """Return the member names of the feedback zip at `path`, by member content."""
    names = defaultdict(list)
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            names[archive.read(name)].append(name)
    return names


def _recover_export(path: Path, legacy: LegacyDirectory, heading: str) -> None:
    """Set `legacy.export` from the gradebook.csv at `path`, and record its autograded scores."""
    content = path.read_bytes()
    export = parse_export(content, str(path))
    column = next((column for column in export.columns if column.heading == heading), None)
    if not column:
        raise UserError(f"{path} has been edited, and lacks the column '{heading}'. Move it away.")
    max_points = parse_lms_number(column.max_points) or 0
    computed = {
        (
            normalize_id(student["id"]),
            float(f"{results.score / results.max_score * max_points:.2f}"),
        )
        for record in legacy.records
        if (results := record["works"][0]["result"]).max_score
        for student in record["students"]
    }
    entered = {
        entry.lms_user_id: [score]
        for entry in export.roster
        for id_ in (entry.lms_user_id, entry.sis_id)
        if (normalize_id(id_), score := parse_lms_number(export.get_cell(entry, column)))
        in computed
    }
    assignments = (record["assignment"] for record in legacy.records if record["lms"])
    legacy.export = content
    legacy.ledger["column"] = column.index
    legacy.ledger["assignment"] = next(filter(None, assignments), None)
    legacy.ledger["entered"] = {heading: entered}
