"""Loads the gradebook's rows as objects."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from featurebook.errors import UserError
from featurebook.gradebook.adjustments import load_active_adjustments
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import (
    Attempt,
    AutogradeResult,
    GradebookSnapshot,
    LmsColumn,
    StoredFile,
    Student,
    Submission,
)
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.grading.results import GradingResults
from featurebook.lms.models import LmsGradebookExport
from featurebook.lms.registry import parse_export

Members = dict[int, tuple[Student, ...]]  # By submission id.


@dataclass
class SnapshotLoader:
    """Loads snapshots of one output directory, parsing each result and export only once."""

    directory: OutputDirectory
    _results: dict[int, AutogradeResult] = field(default_factory=dict)
    _exports: dict[str, LmsGradebookExport] = field(default_factory=dict)

    def load_snapshot(self, gradebook: Gradebook) -> GradebookSnapshot:
        """Read every row that a grade depends on, in one transaction."""
        with gradebook.transaction():
            students = _load_students(gradebook).values()
            return GradebookSnapshot(
                submissions=self.load_submissions(gradebook),
                roster_students={
                    (student.source, student.lms_user_id): student
                    for student in students
                    if student.origin == "roster"
                },
                adjustments=load_active_adjustments(gradebook),
                lms_columns=self.load_lms_columns(gradebook),
            )

    def load_submissions(self, gradebook: Gradebook) -> list[Submission]:
        """Read every submission that has an attempt, oldest first."""
        attempts = _load_attempts(gradebook)
        results = self._load_results(gradebook)
        members, all_members = _replay_memberships(gradebook)
        return [
            Submission(
                id=row["id"],
                assignment=row["assignment"],
                source=row["source"],
                slug=row["slug"],
                name=row["name"],
                absolute_path=row["absolute_path"],
                declared_student=row["declared_student"],
                needs_autograding=bool(row["needs_autograding"]),
                inputs_sha256=row["inputs_sha256"],
                course_root=row["course_root"],
                is_built_in_course=bool(row["is_built_in_course"]),
                flags=json.loads(row["flags_json"]),
                file_statuses=json.loads(row["file_statuses_json"]),
                attempts=tuple(attempts[row["id"]]),
                results=tuple(results[row["id"]]),
                members=members[row["id"]],
                former_members=tuple(
                    student
                    for student in all_members[row["id"]]
                    if student not in members[row["id"]]
                ),
            )
            for row in gradebook.query("SELECT * FROM submission ORDER BY id")
            if row["id"] in attempts
        ]

    def load_lms_columns(self, gradebook: Gradebook) -> dict[str, LmsColumn]:
        """Read each assignment's LMS column, with its stored export."""
        columns = {}
        for row in gradebook.query("SELECT * FROM lms_column ORDER BY id"):
            sha256 = row["export_sha256"]
            path = self.directory.get_copy_path(sha256)
            if sha256 not in self._exports:
                self._exports[sha256] = parse_export(path.read_bytes(), str(path))
            export = self._exports[sha256]
            if not (column := export.get_column(row["lms_column_id"])):
                raise UserError(f"{path} is damaged. Restore it from the gradebook export.")
            columns[row["assignment"]] = LmsColumn(
                row["assignment"], sha256, export, column, overwrite=bool(row["overwrite"])
            )
        return columns

    def _load_results(self, gradebook: Gradebook) -> dict[int, list[AutogradeResult]]:
        # Ids only increase and rows are never updated, so only newer rows need parsing.
        last_id = max(self._results, default=0)
        for row in gradebook.query("SELECT * FROM autograde_result WHERE id > ?", last_id):
            self._results[row["id"]] = AutogradeResult(
                results=GradingResults.from_dict(json.loads(row["result_json"])),
                path=row["path"],
                is_late=bool(row["is_late"]),
                is_tied=bool(row["is_tied"]),
                fingerprint=row["fingerprint"],
                code_sha256=row["code_sha256"],
                tests_sha256=row["tests_sha256"],
                structure_sha256=row["structure_sha256"],
                answer_hashes=json.loads(row["answer_hashes_json"]),
            )
        results = defaultdict(list)
        sql = "SELECT id, submission_id FROM autograde_result ORDER BY submission_id, id"
        for result_id, submission_id in gradebook.query(sql):
            results[submission_id].append(self._results[result_id])
        return results


def _load_students(gradebook: Gradebook) -> dict[int, Student]:
    return {row["id"]: Student(**row) for row in gradebook.query("SELECT * FROM student")}


def _load_attempts(gradebook: Gradebook) -> dict[int, list[Attempt]]:
    files = defaultdict(list)
    for row in gradebook.query("SELECT * FROM file ORDER BY id"):
        file = StoredFile(row["path"], row["name"], row["sha256"], row["upload_order"])
        files[row["attempt_id"]].append(file)
    attempts = defaultdict(list)
    for row in gradebook.query(
        """SELECT attempt.*, import.lms_sequence AS import_sequence, import.position
        FROM attempt JOIN import ON import.id = import_id
        ORDER BY attempt.lms_sequence DESC, import_sequence DESC, position DESC, attempt.id DESC"""
    ):
        attempt = Attempt(
            id=row["id"],
            import_rank=(row["import_sequence"], row["position"]),
            lms_sequence=row["lms_sequence"],
            is_late=bool(row["is_late"]),
            lms_submission_ids=tuple(row["lms_submission_ids"].split()),
            owner_warning=row["owner_warning"],
            files=tuple(files[row["id"]]),
        )
        attempts[row["submission_id"]].append(attempt)
    return dict(attempts)


def _replay_memberships(gradebook: Gradebook) -> tuple[Members, Members]:
    """Return two maps by submission id: current members, and current and former members.

    Imports are replayed oldest first. Each import sets the members of its submissions, and clears
    the members of any other submission to which a listed student belonged.
    """
    students = _load_students(gradebook)
    imports: dict[tuple[int, str], Members] = defaultdict(lambda: defaultdict(tuple))
    for row in gradebook.query(
        """SELECT import_id, assignment, submission_id, student_id
        FROM submission_member JOIN import ON import.id = import_id
        ORDER BY lms_sequence, position, submission_member.rowid"""
    ):
        listed = imports[row["import_id"], row["assignment"]]
        listed[row["submission_id"]] += (students[row["student_id"]],)
    members: Members = defaultdict(tuple)
    all_members: Members = defaultdict(tuple)
    last_submission_ids: dict[tuple[str, int], int] = {}
    for (_, assignment), listed in imports.items():
        for submission_id, group in listed.items():
            for student in group:
                previous_id = last_submission_ids.get((assignment, student.id), submission_id)
                if previous_id not in listed and student in members[previous_id]:
                    members[previous_id] = ()
                last_submission_ids[assignment, student.id] = submission_id
            members[submission_id] = group
            all_members[submission_id] = tuple(dict.fromkeys(all_members[submission_id] + group))
    return members, all_members
