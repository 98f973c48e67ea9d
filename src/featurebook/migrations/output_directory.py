"""Migrates an output directory from the JSON files of format versions 1 and 2 to the database.

The atomic rename of the completed database is the commit point, so an interrupted migration can
be rerun.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from featurebook.digest import compute_digest
from featurebook.file_io import create_zip, write_file_atomically
from featurebook.gradebook.answers import hash_answers
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.exported_scores import confirm_uploaded_scores, record_exported_scores
from featurebook.gradebook.lms_columns import save_columns
from featurebook.gradebook.models import AutogradeResult, LmsColumn, StoredFile
from featurebook.gradebook.output_directory import LEGACY_LEDGER_NAME, OutputDirectory
from featurebook.gradebook.submission_rows import (
    insert_attempt,
    insert_import,
    insert_member,
    insert_result,
)
from featurebook.lms.adapter import DownloadContext
from featurebook.lms.models import DownloadedAttempt, Submitter, parse_lms_number
from featurebook.lms.registry import LOCAL_FILES, get_adapters, parse_export
from featurebook.migrations.output_directory_adjustments import migrate_adjustments
from featurebook.migrations.output_directory_records import (
    LEGACY_NOTES_NAME,
    Json,
    LegacyDirectory,
    read_legacy_directory,
)
from featurebook.submissions.submitted_files import SubmittedFile

BACKUP_NAME = "backup-format-2.zip"
SUMMARY_NAMES = ("grades.csv", "gradebook.csv", "feedback.zip", "report.html")
LEGACY_NAMES = (LEGACY_NOTES_NAME, ".featurebook-marking.lock", LEGACY_LEDGER_NAME)
SCORE_CHANGE = re.compile(r"From ([0-9.]+)(?: of ([0-9.]+))? .*on (the same|different) work")
GRADESCOPE_DIRECTORY = re.compile(r"(?:^|/)submission_([0-9]+)/")


def migrate_output_directory(directory: OutputDirectory) -> str:
    """Migrate a legacy `directory` and return a notice, or else "". The caller holds the lock."""
    if not (directory.path / LEGACY_LEDGER_NAME).exists():
        return ""
    backup_path = directory.path / BACKUP_NAME
    if not directory.database_path.exists():
        legacy = read_legacy_directory(directory.path)
        write_file_atomically(backup_path, _build_backup(directory.path), sync=True)
        directory.create_database(
            lambda gradebook: _populate_gradebook(gradebook, directory, legacy)
        )
    for name in LEGACY_NAMES:
        (directory.path / name).unlink(missing_ok=True)
    return f"Migrated {directory.path} to the current format. Its old files are in {backup_path}."


def _build_backup(directory: Path) -> bytes:
    """Zip every file that the migration or later exports replace. copies/ never changes."""
    names = (LEGACY_LEDGER_NAME, LEGACY_NOTES_NAME, "adjustments.csv", *SUMMARY_NAMES)
    paths = [directory / name for name in names]
    paths += sorted([*directory.glob("results/*.json"), *directory.glob("feedback/*.html")])
    return create_zip(
        {p.relative_to(directory).as_posix(): p.read_bytes() for p in paths if p.is_file()}
    )


def _populate_gradebook(
    gradebook: Gradebook, directory: OutputDirectory, legacy: LegacyDirectory
) -> None:
    submission_ids = {
        record["stem"]: _insert_submission(gradebook, directory, record)
        for record in legacy.records
    }
    _insert_attempts(gradebook, legacy, submission_ids)
    if legacy.export:
        _insert_lms_column(gradebook, directory, legacy)
    _insert_score_history(gradebook, legacy)
    for sha256 in legacy.ledger.get("summaries", ()):
        for name in SUMMARY_NAMES:
            gradebook.insert("generated_file", on_conflict="IGNORE", name=name, sha256=sha256)
    for key, is_system in (("unused", False), ("ignored", True)):
        for inputs, paths in legacy.ledger.get(key, {}).items():
            for path in map(_escape_text, paths):
                gradebook.insert(
                    "unused_file", input=ascii([inputs]), path=path, is_system=is_system
                )
    migrate_adjustments(gradebook, directory, legacy)


def _get_source(record: Json) -> str:
    return str(record["lms"]).lower() or LOCAL_FILES


def _escape_text(text: str) -> str:
    """Escape the lone surrogates of a file name that is not UTF-8, as `format_path` does."""
    return text.encode(errors="backslashreplace").decode()


def _insert_submission(gradebook: Gradebook, directory: OutputDirectory, record: Json) -> int:
    selected = record["works"][0]
    is_local = not record["lms"]
    # The legacy format appended the slug to the path of a local file that another student's file
    # overwrote.
    absolute_path = record.get("who", "").removesuffix(f" {record['stem']}")
    absolute_path = absolute_path or Path(selected["path"]).resolve().as_posix()
    submission_id = gradebook.insert(
        "submission",
        assignment=record["assignment"] or "",
        source=_get_source(record),
        slug=record["stem"],
        name=_escape_text(record["name"]),
        absolute_path=_escape_text(absolute_path) if is_local else "",
        declared_student=_escape_text(selected["result"].student or "") if is_local else "",
        needs_autograding=False,
        course_root=record["course"],
        is_built_in_course=record["built_in"],
        flags_json=json.dumps(record["flags"]),
        file_statuses_json=json.dumps(record.get("fates", [])),
    )
    for work in record["works"]:
        result = AutogradeResult(
            results=work["result"],
            path=_escape_text(work["path"]),
            is_late=work["late"],
            code_sha256=work["code"],
            tests_sha256=work.get("tests", ""),
            structure_sha256=work.get("shape", ""),
            answer_hashes=hash_answers(work["result"], directory.read_code_cells(work["code"])),
        )
        insert_result(gradebook, submission_id, result)
    return submission_id


def _insert_attempts(
    gradebook: Gradebook, legacy: LegacyDirectory, submission_ids: dict[str, int]
) -> None:
    """Insert each attempt with its own `import` row, sorted by the legacy `age` field."""
    attempts = [(r, attempt) for r in legacy.records for attempt in reversed(r["attempts"])]
    attempts.sort(key=lambda pair: pair[1].get("age", []) if pair[0]["lms"] else [])
    moodle_sequence = 0
    emails = defaultdict(set)
    for record in legacy.records:
        if len(record["students"]) == 1 and "@" in record.get("who", ""):
            emails[record["students"][0]["id"]].add(record["who"])
    for record, stored in attempts:
        source, submission_id = _get_source(record), submission_ids[record["stem"]]
        attempt, files = _convert_attempt(record, stored)
        if source == "gradescope":
            attempt = replace(attempt, submitters=_recover_accounts(record, emails))
        sequence = 0
        if source == "gradescope":  # `age[0]` is the export's highest submission id.
            sequence = stored.get("age", [0])[0]
        elif source == "moodle":  # `age` is a file timestamp, which is reliable only in a zip.
            if any(".zip/" in path.lower() for path in stored["files"]):
                moodle_sequence = int("".join(f"{part:02}" for part in stored.get("age", [0])))
            sequence = moodle_sequence
        assignment = "" if source == LOCAL_FILES else record["assignment"] or ""
        imported = insert_import(gradebook, source, assignment, "", "", sequence)
        for submitter in attempt.submitters:
            insert_member(gradebook, imported.id, submission_id, source, submitter)
        insert_attempt(gradebook, submission_id, imported.id, attempt, files)


def _convert_attempt(record: Json, stored: Json) -> tuple[DownloadedAttempt, Sequence[StoredFile]]:
    files = [
        StoredFile(_escape_text(path), _escape_text(file["name"]), file.get("copy", ""))
        for path, file in stored["files"].items()
    ]
    students = record["students"]
    submitters = [
        Submitter(s["id"] or s["name"], _escape_text(s["name"]), student_id=s["id"])
        for s in students
    ]
    attempt = DownloadedAttempt({}, tuple(submitters), is_late=stored["late"])
    source = _get_source(record)
    if source == "gradescope":
        ids = tuple(GRADESCOPE_DIRECTORY.findall(files[0].path)[:1])
        return replace(attempt, lms_submission_ids=ids), files
    if source == LOCAL_FILES:
        return attempt, files
    # The adapter recovers each original file name and upload order from the stored paths.
    adapter = get_adapters()[source]
    named = {file.path: SubmittedFile.from_bytes(file.name, b"") for file in files}
    context = DownloadContext(roster_ids=[student["id"] for student in students])
    if source == "moodle" and not adapter.find_download_roots(named):
        named = {stored.get("return_as", ""): SubmittedFile.from_bytes("", b"")}
    parsed = adapter.read_download("", named, context).attempts
    if not parsed:
        return attempt, files
    by_path = {path: file for group in parsed for path, file in group.files.items()}
    files = [
        replace(file, name=found.name, upload_order=found.upload_order)
        if (found := by_path.get(file.path)) and ".ipynb_checkpoints/" not in file.path
        else file
        for file in files
    ]
    return replace(
        attempt, submitters=parsed[0].submitters, lms_sequence=parsed[0].lms_sequence
    ), files


def _recover_accounts(record: Json, emails: Mapping[str, set[str]]) -> tuple[Submitter, ...]:
    """Return a Gradescope record's members. `emails` has the known addresses of each SIS id.

    A record stores email addresses and SIS ids separately, so the mapping is known only for
    students with an individual submission. Other students are keyed by SIS id until the next
    import.
    """
    accounts = record.get("who", "").split()
    submitters = []
    for student in record["students"]:
        sis_id, name = student["id"], student["name"]
        email = min(emails.get(sis_id, set()).intersection(accounts), default="")
        submitters.append(Submitter(email or sis_id or name, name, sis_id, sis_id, email))
    return tuple(submitters)


def _insert_lms_column(
    gradebook: Gradebook, directory: OutputDirectory, legacy: LegacyDirectory
) -> None:
    ledger = legacy.ledger
    export = parse_export(legacy.export, "The stored gradebook export")
    column = next(column for column in export.columns if column.index == ledger["column"])
    assignments = (record["assignment"] for record in legacy.records if record["lms"])
    lms_column = LmsColumn(
        assignment=ledger["assignment"] or next(filter(None, assignments), ""),
        export_sha256=directory.store_copy(legacy.export),
        export=export,
        column=column,
        overwrite=ledger.get("overwrite", False),
    )
    save_columns(gradebook, [lms_column])
    # Batch n contains each student's n-th score. The last batch is read from gradebook.csv.
    batches: dict[int, dict[str, float]] = defaultdict(dict)
    entered: dict[str, list[float]] = {}
    for heading, scores in ledger["entered"].items():
        if heading.strip() == column.heading or heading.strip().endswith(f"({column.id})"):
            entered |= scores
    for lms_user_id, scores in entered.items():
        for index, score in enumerate(scores):
            batches[index][lms_user_id] = score
    for batch in [*batches.values(), _read_last_upload(directory, legacy, lms_column, entered)]:
        record_exported_scores(gradebook, lms_column, batch)
    confirm_uploaded_scores(gradebook, lms_column, trust_all=True)


def _read_last_upload(
    directory: OutputDirectory,
    legacy: LegacyDirectory,
    lms_column: LmsColumn,
    entered: dict[str, list[float]],
) -> dict[str, float]:
    path = directory.path / "gradebook.csv"
    content = path.read_bytes() if path.is_file() else b""
    if compute_digest(content) not in legacy.ledger.get("summaries", ()):
        return {}
    upload = parse_export(content, str(path))
    if not (column := upload.get_column(lms_column.column.id)):
        return {}
    scores = {e.lms_user_id: parse_lms_number(upload.get_cell(e, column)) for e in upload.roster}
    return {id_: s for id_, s in scores.items() if s is not None and s in entered.get(id_, ())}


def _insert_score_history(gradebook: Gradebook, legacy: LegacyDirectory) -> None:
    """Insert a `score_history` row for each slug in the legacy `scores` mapping.

    Each value is `[auto score, code, auto maximum, score, maximum, last change]`.
    """
    results = {record["stem"]: record["works"][0]["result"] for record in legacy.records}
    for slug, stored in legacy.ledger.get("scores", {}).items():
        auto_score, code_sha256 = stored[0] or 0, stored[1]
        if len(stored) >= 6:
            score, max_score, change = stored[3], stored[4], SCORE_CHANGE.match(stored[5])
        else:
            score, change = auto_score, None
            max_score = results[slug].max_score if slug in results else 0
        previous: Json = {}
        if change:
            previous = {
                "previous_score": float(change[1]),
                "previous_max_score": float(change[2] or max_score),
                "previous_code_sha256": code_sha256 if change[3] == "the same" else "",
            }
        gradebook.insert(
            "score_history",
            slug=slug,
            code_sha256=code_sha256,
            auto_score=auto_score,
            score=score,
            max_score=max_score,
            **previous,
        )
