"""Writes every export from the gradebook."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.gradebook.adjustments_sync import merge_adjustments_file, write_adjustments_file
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.output_directory import OutputDirectory, write_output
from featurebook.gradebook.rubrics import load_rubrics
from featurebook.gradebook.scoring import Grade, compute_grades
from featurebook.gradebook.snapshot import SnapshotLoader
from featurebook.reports.class_report import render_class_report
from featurebook.reports.feedback import render_grade_feedback
from featurebook.reports.feedback_upload import build_feedback_uploads
from featurebook.reports.grade_upload import build_grade_uploads
from featurebook.reports.grades_csv import format_grades_csv
from featurebook.reports.results_json import write_results_json
from featurebook.reports.score_changes import update_score_history
from featurebook.reports.warning_codes import ReportWarning, WarningCode
from featurebook.reports.warnings import find_warnings

STALE_EXPORT_ADVICE = (
    "If any score has changed there since your export, first run this with a new export."
)


@dataclass(frozen=True)
class ExportSummary:
    """The grades that were exported, and the lines to print about them."""

    grades: list[Grade]
    warnings: list[ReportWarning]
    lines: list[str]


def write_exports(gradebook: Gradebook, loader: SnapshotLoader) -> ExportSummary:
    """Merge `adjustments.csv`, then bring every export up to date. The caller holds the lock."""
    directory = loader.directory
    notices = []
    with gradebook.transaction():
        merge_adjustments_file(gradebook, loader)
        snapshot = loader.load_snapshot(gradebook)
        grades = compute_grades(snapshot)
        reported = [grade for grade in grades if grade.is_reported]
        grade_uploads = build_grade_uploads(gradebook, snapshot.lms_columns, grades)
        require_unedited_files(
            gradebook, directory, ["grades.csv", "report.html", *grade_uploads.files]
        )
        score_changes = update_score_history(gradebook, reported)
        rubrics = load_rubrics(gradebook, grades)
        unused_files = gradebook.query("SELECT DISTINCT path, is_system FROM unused_file")
    # Write adjustments.csv after the commit, so that it never contains a rolled-back id.
    with gradebook.transaction():
        try:
            write_adjustments_file(gradebook, directory, grades)
        except UserError as error:  # On Windows, a spreadsheet locks the file while it is open.
            notices.append(f"adjustments.csv was applied, but not updated. {error}")

    pages = {grade.slug: render_grade_feedback(grade) for grade in reported}
    feedback_uploads = build_feedback_uploads(reported, pages)
    warnings = [
        *find_warnings(snapshot, grades, rubrics),
        *grade_uploads.warnings,
        *feedback_uploads.warnings,
        *score_changes,
        *(
            ReportWarning(WarningCode.UNUSED_FILE, None, subject=row["path"])
            for row in unused_files
            if not row["is_system"]
        ),
    ]
    test_sources = _describe_test_sources(grades)
    report = render_class_report(
        grades,
        warnings,
        system_paths=[row["path"] for row in unused_files if row["is_system"]],
        upload_summaries=grade_uploads.summaries,
        test_sources=test_sources,
    )
    summaries = {
        "grades.csv": format_grades_csv(reported).encode(errors="replace"),
        **grade_uploads.files,
        **feedback_uploads.files,
        "report.html": report.encode(errors="replace"),
    }
    _write_submission_files(gradebook, directory, reported, pages)
    _replace_summaries(gradebook, directory, summaries)
    directory.remove_temporary_files()

    lines = [*test_sources, *grade_uploads.summaries, *notices]
    lines += [f"Wrote {directory.path / name}" for name in summaries]
    if pending_count := sum(grade.scorecard.status == "waiting" for grade in grades):
        lines.append(
            f"To grade the {pending_count} waiting: featurebook mark --out {directory.path}"
        )
    if grade_uploads.steps:
        lines += [*grade_uploads.steps, STALE_EXPORT_ADVICE]
    return ExportSummary(reported, warnings, [*lines, *feedback_uploads.steps])


def require_unedited_files(
    gradebook: Gradebook, directory: OutputDirectory, names: Sequence[str]
) -> None:
    """Raise `UserError` if any of the named files exists with content that was not generated."""
    for name in names:
        if (directory.path / name).exists() and not _is_generated(gradebook, directory, name):
            raise UserError(
                f"{directory.path / name} would be overwritten, and it has been edited or is not "
                f"from `featurebook grade`. To change a score, add a row to "
                f"{directory.adjustments_path} or use `featurebook mark`. Then move {name} "
                "elsewhere, and run this again."
            )


def _is_generated(gradebook: Gradebook, directory: OutputDirectory, name: str) -> bool:
    path = directory.path / name
    sql = "SELECT 1 FROM generated_file WHERE name = ? AND sha256 = ?"
    return path.is_file() and bool(gradebook.query(sql, name, compute_digest(path.read_bytes())))


def _write_submission_files(
    gradebook: Gradebook,
    directory: OutputDirectory,
    grades: Sequence[Grade],
    pages: Mapping[str, str],
) -> None:
    """Write the feedback pages and missing results files, and delete files of removed grades."""
    for slug, page in pages.items():
        write_output(directory.get_feedback_path(slug), page)
    submissions = {grade.submission.slug: grade.submission for grade in grades if grade.submission}
    for slug, submission in submissions.items():
        if submission.results and not directory.get_result_path(slug).exists():
            write_results_json(directory, submission)
    for [slug] in gradebook.query("SELECT slug FROM score_history"):
        if slug not in pages:
            directory.get_feedback_path(slug).unlink(missing_ok=True)
            if slug not in submissions:
                directory.get_result_path(slug).unlink(missing_ok=True)
            gradebook.execute("DELETE FROM score_history WHERE slug = ?", slug)


def _replace_summaries(
    gradebook: Gradebook, directory: OutputDirectory, summaries: Mapping[str, bytes]
) -> None:
    """Write `summaries`, and delete obsolete generated files.

    Old and new digests both remain in `generated_file` until all writes finish, for crash safety.
    """
    require_unedited_files(gradebook, directory, list(summaries))
    current = {(name, compute_digest(content)) for name, content in summaries.items()}
    with gradebook.transaction():
        for name, sha256 in current:
            gradebook.insert("generated_file", on_conflict="IGNORE", name=name, sha256=sha256)
    for name, content in summaries.items():
        write_output(directory.path / name, content)
    with gradebook.transaction():
        for name, sha256 in gradebook.query("SELECT name, sha256 FROM generated_file"):
            if name not in summaries and _is_generated(gradebook, directory, name):
                (directory.path / name).unlink()
            if (name, sha256) not in current:
                sql = "DELETE FROM generated_file WHERE name = ? AND sha256 = ?"
                gradebook.execute(sql, name, sha256)


def _describe_test_sources(grades: Sequence[Grade]) -> list[str]:
    assignments: dict[str, set[str]] = defaultdict(set)
    for submission in (grade.submission for grade in grades):
        if submission and submission.course_root and submission.assignment:
            kind = "built-in course" if submission.is_built_in_course else "course"
            assignments[f"{kind} at {submission.course_root}"].add(submission.assignment)
    return [
        f"The tests are those of {', '.join(sorted(names))} in the {course}."
        for course, names in assignments.items()
    ]
