"""Writes the rows that describe submissions, their members, attempts and results."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import (
    AutogradeResult,
    StoredFile,
)
from featurebook.gradebook.output_directory import build_slug
from featurebook.lms.models import DownloadedAttempt, Submitter


@dataclass(frozen=True)
class ImportRecord:
    """A row of the `import` table."""

    id: int
    rank: tuple[int, int]


def insert_submission(
    gradebook: Gradebook, source: str, assignment: str, name: str, unique_key: str
) -> int:
    """Insert a submission with a unique slug, and return its id."""
    while gradebook.query("SELECT 1 FROM submission WHERE slug = ?", build_slug(name, unique_key)):
        unique_key += "+"
    slug = build_slug(name, unique_key)
    return gradebook.insert(
        "submission", source=source, assignment=assignment, name=name, slug=slug
    )


def insert_import(
    gradebook: Gradebook, source: str, assignment: str, path: str, sha256: str, lms_sequence: int
) -> ImportRecord:
    """Insert an `import` row, ranked last among the rows with the same `lms_sequence`."""
    [(position,)] = gradebook.query("SELECT coalesce(max(position), 0) + 1 FROM import")
    import_id = gradebook.insert(
        "import",
        source=source,
        assignment=assignment,
        path=path,
        sha256=sha256,
        lms_sequence=lms_sequence,
        position=position,
    )
    return ImportRecord(import_id, (lms_sequence, position))


def upsert_student(gradebook: Gradebook, source: str, origin: str, student: Submitter) -> int:
    """Insert a student or update their details, and return their id."""
    key = (source, origin, student.lms_user_id)
    if student.sis_id and student.email == student.lms_user_id:
        # Rekey an existing row from SIS id to email address, preserving its row id.
        gradebook.execute(
            """UPDATE OR IGNORE student SET lms_user_id = ?3
            WHERE source = ?1 AND origin = ?2 AND lms_user_id = ?4 AND email = '' """,
            *key,
            student.sis_id,
        )
    gradebook.execute(
        """INSERT INTO student (source, origin, lms_user_id, name, display_id, sis_id, email)
        VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (source, origin, lms_user_id) DO UPDATE SET
        name = excluded.name, display_id = excluded.display_id, sis_id = excluded.sis_id,
        email = excluded.email""",
        *key,
        *(student.name, student.student_id, student.sis_id, student.email),
    )
    sql = "SELECT id FROM student WHERE source = ? AND origin = ? AND lms_user_id = ?"
    return int(gradebook.query(sql, *key)[0]["id"])


def insert_member(
    gradebook: Gradebook, import_id: int, submission_id: int, source: str, submitter: Submitter
) -> None:
    """Record that a download lists `submitter` as a member of a submission."""
    gradebook.insert(
        "submission_member",
        on_conflict="IGNORE",
        import_id=import_id,
        submission_id=submission_id,
        student_id=upsert_student(gradebook, source, "download", submitter),
    )


def insert_attempt(
    gradebook: Gradebook,
    submission_id: int,
    import_id: int,
    attempt: DownloadedAttempt,
    files: Iterable[StoredFile],
) -> None:
    """Insert an attempt and its files."""
    attempt_id = gradebook.insert(
        "attempt",
        submission_id=submission_id,
        import_id=import_id,
        lms_sequence=attempt.lms_sequence,
        is_late=attempt.is_late,
        lms_submission_ids=" ".join(attempt.lms_submission_ids[:1]),
        owner_warning=attempt.owner_warning,
    )
    for file in files:
        gradebook.insert(
            "file",
            attempt_id=attempt_id,
            path=file.path,
            name=file.name,
            sha256=file.sha256,
            upload_order=file.upload_order,
        )


def insert_result(gradebook: Gradebook, submission_id: int, result: AutogradeResult) -> None:
    """Insert `result`. The selected file's result must be inserted first."""
    gradebook.insert(
        "autograde_result",
        submission_id=submission_id,
        path=result.path,
        is_late=result.is_late,
        is_tied=result.is_tied,
        fingerprint=result.fingerprint,
        code_sha256=result.code_sha256,
        tests_sha256=result.tests_sha256,
        structure_sha256=result.structure_sha256,
        answer_hashes_json=json.dumps(result.answer_hashes),
        result_json=json.dumps(result.results.to_dict()),
    )


def remove_submission(gradebook: Gradebook, submission_id: int) -> None:
    """Delete a submission's attempts, results and members. Its adjustments are preserved."""
    for table in ("attempt", "autograde_result", "submission_member"):
        gradebook.execute(f"DELETE FROM {table} WHERE submission_id = ?", submission_id)
    gradebook.execute(
        """DELETE FROM submission WHERE id = ?1
        AND NOT EXISTS (SELECT 1 FROM adjustment WHERE submission_id = ?1)""",
        submission_id,
    )
