"""The steps of `featurebook grade`: collect, import, autograde, and export."""

import contextlib
import gc
import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from featurebook.errors import UserError
from featurebook.gradebook.adjustments_sync import merge_adjustments_file
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.exported_scores import confirm_uploaded_scores
from featurebook.gradebook.lms_columns import ColumnChooser, save_columns
from featurebook.gradebook.models import GradebookSnapshot, LmsColumn, Submission
from featurebook.gradebook.output_directory import OutputDirectory, is_output_file
from featurebook.gradebook.scoring import compute_grades
from featurebook.gradebook.snapshot import SnapshotLoader
from featurebook.gradebook.student_lookup import StudentLookup
from featurebook.gradebook.submission_rows import remove_submission
from featurebook.grading.formatting import format_results_as_text
from featurebook.lms.inputs import CollectionResult, InputOptions, ZipContents, collect_submissions
from featurebook.lms.models import Download, LmsGradebookExport, ScoreColumn
from featurebook.lms.registry import LOCAL_FILES, get_adapters, parse_export
from featurebook.migrations.output_directory import migrate_output_directory
from featurebook.reports.class_report import group_warnings
from featurebook.reports.exports import ExportSummary, require_unedited_files, write_exports
from featurebook.reports.results_json import write_results_json
from featurebook.submissions.candidates import CandidateReader
from featurebook.submissions.course_check import WRONG_COURSE_ADVICE, require_matching_course

if TYPE_CHECKING:  # These imports are slow, and a run without PATHS needs neither.
    from featurebook.course.layout import Course
    from featurebook.grading.grader import Grader

LOCAL_LINKS_NOTICE = (
    "Feedback links to lessons on this machine only. Set course.url in _config.yml."
)


@dataclass(frozen=True)
class GradeOptions:
    """The arguments of `featurebook grade`."""

    out: Path
    paths: Sequence[Path] = ()
    jobs: int | None = None
    assignment: str | None = None
    source: str | None = None
    zip_contents: ZipContents | None = None
    latest: bool = False
    remove: Sequence[str] = ()
    gradebook: Path | None = None
    column: str | None = None
    overwrite: bool = False
    uploaded: bool = False


@dataclass(frozen=True)
class RunOutcome:
    """The output text of a run, and its error message, which is empty on success."""

    output: str
    error: str = ""


@dataclass(frozen=True)
class _ExportArgument:
    """The LMS gradebook export passed as `--gradebook`."""

    path: Path
    content: bytes
    export: LmsGradebookExport


@contextlib.contextmanager
def open_gradebook(directory: OutputDirectory) -> Iterator[Gradebook]:
    """Lock an output directory and open its gradebook, migrating or creating it if needed."""
    with directory.acquire_lock():
        if notice := migrate_output_directory(directory):
            click.echo(notice, err=True)
        if not directory.exists:
            directory.require_no_orphaned_copies()
            directory.create_database()
        with directory.open_database() as gradebook:
            gradebook.check_integrity()
            yield gradebook


@contextlib.contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Disable garbage collection, which would only rescan objects that stay reachable."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_pause_garbage_collection()
def update_class(options: GradeOptions) -> RunOutcome:
    """Apply adjustments, removals and any new export, without grading anything."""
    directory = OutputDirectory(options.out)
    directory.require_class()
    given = _read_export_argument(options)
    loader = SnapshotLoader(directory)
    error = ""
    with open_gradebook(directory) as gradebook:
        merge_adjustments_file(gradebook, loader, defer_unresolved=True)
        _remove_submissions(gradebook, loader, options)
        if given:
            snapshot = loader.load_snapshot(gradebook)
            columns = _choose_columns(given, options, snapshot, downloads=[], titles={})
            error = _save_export(gradebook, loader, given, columns, options)
        _apply_upload_options(gradebook, loader, options, graded_assignments=())
        summary = write_exports(gradebook, loader)
    return RunOutcome("\n".join([f"{_format_count(summary)}.", *_format_summary(summary)]), error)


def grade_class(options: GradeOptions, course: "Course", grader: "Grader") -> RunOutcome:
    """Add the submissions under `options.paths` to the class, grade them, and export."""
    from featurebook.gradebook.autograding import Autograder, save_results
    from featurebook.gradebook.importing import Importer

    directory = OutputDirectory(options.out)
    loader = SnapshotLoader(directory)
    given = _read_export_argument(options)
    reader = CandidateReader(grader.manifests, grader.limits)
    with contextlib.ExitStack() as stack:
        gradebook = stack.enter_context(open_gradebook(directory)) if directory.exists else None
        snapshot = (
            loader.load_snapshot(gradebook) if gradebook else GradebookSnapshot([], {}, [], {})
        )
        input_options = _build_input_options(options, reader, snapshot, given)
        collection = stack.enter_context(collect_submissions(options.paths, input_options))
        downloads = collection.downloads
        _require_original_course(downloads, snapshot, reader, course, grader)
        assignments = {download.assignment for download in downloads if download.assignment}
        titles = {name: grader.get_assignment(name).title for name in assignments}
        columns = _choose_columns(given, options, snapshot, downloads, titles) if given else {}

        # Input validation is complete, so invalid input never creates the output directory.
        gradebook = gradebook or stack.enter_context(open_gradebook(directory))
        require_unedited_files(gradebook, directory, ["grades.csv", "report.html"])
        if assignments <= {submission.assignment for submission in snapshot.submissions}:
            # Merge before importing, so that CSV rows are based on the previously stored answers.
            merge_adjustments_file(gradebook, loader, defer_unresolved=True)
        _remove_submissions(gradebook, loader, options)
        with gradebook.transaction():
            importer = Importer(gradebook, loader, reader, options.assignment, options.latest)
            imported = importer.import_downloads(downloads)
            _record_unused_files(gradebook, options.paths, collection)
            error = _save_export(gradebook, loader, given, columns, options) if given else ""
        _apply_upload_options(gradebook, loader, options, assignments)

        def save_submission(submission: Submission) -> None:
            # If the process is killed before the write, the next export restores the results file.
            directory.get_result_path(submission.slug).unlink(missing_ok=True)
            save_results(gradebook, submission)
            write_results_json(directory, submission)

        snapshot = loader.load_snapshot(gradebook)
        chosen_code = {a.file_sha256 for a in snapshot.adjustments if a.file_sha256}
        autograder = Autograder(
            grader, directory, str(course.root), course.is_fallback, chosen_code
        )
        graded = autograder.grade_submissions(
            [
                submission
                for submission in snapshot.submissions
                if submission.id in imported.submission_ids or submission.needs_autograding
            ],
            job_count=options.jobs or _count_cores(),
            save=save_submission,
        )
        summary = write_exports(gradebook, loader)

    lines = [*_format_header(summary, graded, autograder.reused_ids), *_format_summary(summary)]
    for path in dict.fromkeys(imported.outdated_paths):
        lines.append(
            f"A newer download than {path} is already in {options.out}, and its attempts count. "
            "If this one is the newest, run the command again with --latest."
        )
    adapters = (get_adapters().get(download.source) for download in downloads)
    if course.is_unpublished and any(a and a.feedback_upload_steps for a in adapters):
        lines.append(LOCAL_LINKS_NOTICE)
    return RunOutcome("\n".join(lines), _describe_grader_errors(graded) or error)


def _read_export_argument(options: GradeOptions) -> _ExportArgument | None:
    if not (path := options.gradebook):
        return None
    if path.resolve() == (options.out / "gradebook.csv").resolve():
        raise UserError(f"{path} is where the filled copy goes. Move it, or change --out.")
    content = path.read_bytes()
    return _ExportArgument(path, content, parse_export(content, str(path)))


def _build_input_options(
    options: GradeOptions,
    reader: CandidateReader,
    snapshot: GradebookSnapshot,
    given: _ExportArgument | None,
) -> InputOptions:
    exports = [lms_column.export for lms_column in snapshot.lms_columns.values()]
    roster_ids: dict[str, set[str]] = defaultdict(set)
    for export in [*exports, given.export] if given else exports:
        roster_ids[export.source].update(entry.lms_user_id for entry in export.roster)
    sources = {submission.source for submission in snapshot.submissions} - {LOCAL_FILES}
    export_path = given.path.resolve() if given else None
    return InputOptions(
        reader=reader,
        is_excluded=lambda path: is_output_file(path) or path.resolve() == export_path,
        assignment=options.assignment,
        source=options.source,
        zip_contents=options.zip_contents,
        roster_ids=dict(roster_ids),
        recorded_source=sources.pop() if len(sources) == 1 else None,
    )


def _require_original_course(
    downloads: Sequence[Download],
    snapshot: GradebookSnapshot,
    reader: CandidateReader,
    course: "Course",
    grader: "Grader",
) -> None:
    own_roots = {s.course_root for s in snapshot.submissions if not s.is_built_in_course}
    if course.is_fallback and (other_roots := own_roots - {"", str(course.root)}):
        raise UserError(
            f"This class was graded with the course at {min(other_roots)}, and here there is only "
            f"the built-in course. {WRONG_COURSE_ADVICE}"
        )
    require_matching_course(
        [attempt.files for download in downloads for attempt in download.attempts],
        reader,
        course_root=course.root,
        is_built_in=course.is_fallback,
        get_question_ids=lambda name: grader.get_assignment(name).tests,
    )


def _choose_columns(
    given: _ExportArgument,
    options: GradeOptions,
    snapshot: GradebookSnapshot,
    downloads: Sequence[Download],
    titles: Mapping[str, str],
) -> dict[str, ScoreColumn]:
    """Return each assignment's score column. Called before grading, to fail fast if ambiguous."""
    stored = [s for s in snapshot.submissions if s.source != LOCAL_FILES]
    if not stored and all(download.source == LOCAL_FILES for download in downloads):
        name = min(downloads[0].attempts[0].files) if downloads else options.out
        raise UserError(
            f"{name} is not from a complete LMS download, so there are no ids to find in "
            f"{given.path}. Download the submissions again and keep their names, or grade without "
            "--gradebook."
        )
    all_titles = {s.assignment: s.assignment for s in stored if s.assignment}
    all_titles |= {s.assignment: s.results[0].results.title for s in stored if s.has_graded_file}
    all_titles |= titles
    if options.assignment and options.assignment not in all_titles:
        raise UserError(
            f"{options.out} has no download for '{options.assignment}'. It has "
            f"{', '.join(sorted(all_titles))}."
        )
    chooser = ColumnChooser(
        export=given.export,
        file_name=str(given.path),
        titles=all_titles,
        current=snapshot.lms_columns,
        requested=options.column,
        overwrite=options.overwrite,
    )
    return chooser.choose_columns([options.assignment] if options.assignment else list(titles))


def _save_export(
    gradebook: Gradebook,
    loader: SnapshotLoader,
    given: _ExportArgument,
    columns: Mapping[str, ScoreColumn],
    options: GradeOptions,
) -> str:
    """Store the export with its columns. Return an error message if it matches no submitter."""
    with gradebook.transaction():
        if not any(
            get_adapters()[student.source].match_roster(student.to_submitter(), given.export)
            for submission in loader.load_submissions(gradebook)
            if submission.assignment in columns
            for student in submission.members
        ):
            return (
                f"No submission has the id of a student in {given.path}, so it was not filled in. "
                "Use the same course's download, with its file names unchanged. An anonymous "
                "download has no such ids: enter its scores from grades.csv."
            )
        sha256 = loader.directory.store_copy(given.content)
        lms_columns = [
            LmsColumn(assignment, sha256, given.export, column, overwrite=False)
            for assignment, column in columns.items()
        ]
        save_columns(gradebook, lms_columns)
    return ""


def _apply_upload_options(
    gradebook: Gradebook,
    loader: SnapshotLoader,
    options: GradeOptions,
    graded_assignments: Collection[str],
) -> None:
    """Apply `--overwrite` and `--uploaded`, which persist until the next `--gradebook` import."""
    if not options.overwrite and not options.uploaded:
        return
    with gradebook.transaction():
        columns = loader.load_lms_columns(gradebook)
        if options.uploaded:
            for lms_column in columns.values():
                confirm_uploaded_scores(gradebook, lms_column, trust_all=True)
        if options.overwrite:
            # Update only this run's assignments, to protect the LMS scores of other assignments.
            named = [options.assignment] if options.assignment else graded_assignments
            for assignment in named or list(columns)[-1:]:
                sql = "UPDATE lms_column SET overwrite = 1 WHERE assignment = ?"
                gradebook.execute(sql, assignment)


def _remove_submissions(
    gradebook: Gradebook, loader: SnapshotLoader, options: GradeOptions
) -> None:
    if not options.remove:
        return
    with gradebook.transaction():
        lookup = StudentLookup(compute_grades(loader.load_snapshot(gradebook)))
        for name in options.remove:
            matches = lookup.find_matches(name, options.assignment or "")
            ids = {match.grade.submission.id for match in matches if match.grade.submission}
            if len(ids) != 1:
                raise UserError(
                    f"--remove {name} names {len(ids)} submissions. Give the `submission` of one "
                    "row of grades.csv."
                )
            remove_submission(gradebook, ids.pop())


def _record_unused_files(
    gradebook: Gradebook, paths: Sequence[Path], collection: CollectionResult
) -> None:
    key = ascii(sorted(map(str, paths)))
    gradebook.execute("DELETE FROM unused_file WHERE input = ?", key)
    for path in collection.unused_paths:
        gradebook.insert("unused_file", input=key, path=path, is_system=False)
    for path in collection.system_paths:
        gradebook.insert("unused_file", input=key, path=path, is_system=True)


def _format_header(
    summary: ExportSummary, graded: Sequence[Submission], reused_ids: Collection[int]
) -> list[str]:
    """Return the submission count or, if `graded` has one submission, its feedback text."""
    grades = [g for g in summary.grades if g.submission and g.submission.id == graded[0].id]
    if len(graded) > 1 or not grades:
        reused_count = sum(s.id in reused_ids and s.has_graded_file for s in graded)
        reused = f" ({reused_count} unchanged since the last run)" if reused_count else ""
        return [f"{_format_count(summary)}{reused}."]
    scorecard = grades[0].scorecard
    lines = [format_results_as_text(grades[0].result.results), ""]
    if scorecard.adjustments and scorecard.has_score:
        lines.append(f"With adjustments: {scorecard.current_score:g} of {scorecard.max_score:g}.")
    if len(summary.grades) > 1:
        lines.append(f"{_format_count(summary)}.")
    return lines


def _format_count(summary: ExportSummary) -> str:
    has_score = {(g.submission or g).slug: g.scorecard.has_score for g in summary.grades}
    return f"Graded {sum(has_score.values())} of {len(has_score)}"


def _format_summary(summary: ExportSummary) -> list[str]:
    groups = group_warnings(summary.warnings)
    counts = [f"  {code.value.title}: {len(warnings)}" for code, warnings in groups.items()]
    return [*counts, *summary.lines]


def _describe_grader_errors(graded: Sequence[Submission]) -> str:
    selected = (submission.results[0].results for submission in graded)
    if not (errors := [results for results in selected if results.status == "error"]):
        return ""
    return (
        f"The grader failed on {len(errors)} of {len(graded)}, which have no score. Run the same "
        f"command to try those again. The first: {errors[0].reason}"
    )


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
