"""Merges edits to `adjustments.csv` into the gradebook, and writes the file back.

Edits are computed as the diff between the file and the active adjustments. Adjustments saved in
the web UI after the file's revision are excluded from the diff, so a stale copy of the file cannot
delete or revert them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from featurebook.digest import compute_digest
from featurebook.gradebook.adjustments import (
    append_adjustment,
    build_revision,
    format_points,
    get_revision,
    load_active_adjustments,
    load_all_adjustments,
    undo_adjustment,
)
from featurebook.gradebook.adjustments_csv import (
    AdjustmentRow,
    AdjustmentsFile,
    format_adjustments,
    parse_adjustments,
    raise_for_problems,
)
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import Adjustment, AdjustmentType, ScoreBasis
from featurebook.gradebook.output_directory import OutputDirectory, write_output
from featurebook.gradebook.scoring import Grade, compute_grades
from featurebook.gradebook.snapshot import SnapshotLoader
from featurebook.gradebook.student_lookup import StudentLookup, UnresolvedRowError
from featurebook.lms.csv_io import normalize_id

MERGED_SHA256_SETTING = "adjustments_csv_sha256"
DELIMITER_SETTING = "adjustments_csv_delimiter"

History = list[Adjustment]  # An adjustment and its revisions, oldest first.


def merge_adjustments_file(
    gradebook: Gradebook, loader: SnapshotLoader, *, defer_unresolved: bool = False
) -> None:
    """Apply the file's edits in one transaction, or raise `UserError` and apply none.

    With `defer_unresolved`, a new row that names no known student or question is left for a later
    merge. A missing or empty file changes nothing.
    """
    path = loader.directory.adjustments_path
    with gradebook.transaction():
        if not (content := _read_unmerged_content(gradebook, loader.directory)):
            return
        file = parse_adjustments(content, path)
        merge = _Merge(gradebook, loader, file)
        merge.apply_rows()
        problems = merge.conflicts if defer_unresolved else merge.conflicts | merge.unresolved
        raise_for_problems([problems[number] for number in sorted(problems)], path)
        gradebook.set_setting(DELIMITER_SETTING, file.delimiter)
        if not merge.unresolved:
            gradebook.set_setting(MERGED_SHA256_SETTING, compute_digest(content))


def write_adjustments_file(
    gradebook: Gradebook,
    directory: OutputDirectory,
    grades: Sequence[Grade],
) -> None:
    """Write the active adjustments, unless the file has unmerged edits. Needs a transaction."""
    if _read_unmerged_content(gradebook, directory):
        return
    stale_ids = {a.id for grade in grades for a in grade.scorecard.stale_adjustments}
    delimiter = gradebook.get_setting(DELIMITER_SETTING, ",")
    adjustments = load_active_adjustments(gradebook)
    content = format_adjustments(adjustments, stale_ids, get_revision(gradebook), delimiter)
    write_output(directory.adjustments_path, content)
    gradebook.set_setting(MERGED_SHA256_SETTING, compute_digest(content))


def _read_unmerged_content(gradebook: Gradebook, directory: OutputDirectory) -> bytes:
    path = directory.adjustments_path
    content = path.read_bytes() if path.exists() else b""
    is_merged = compute_digest(content) == gradebook.get_setting(MERGED_SHA256_SETTING)
    return b"" if is_merged or not content.strip() else content


@dataclass
class _Merge:
    gradebook: Gradebook
    loader: SnapshotLoader
    file: AdjustmentsFile
    # Error messages by row number.
    conflicts: dict[int, str] = field(default_factory=dict)
    unresolved: dict[int, str] = field(default_factory=dict)

    def apply_rows(self) -> None:
        histories = _group_histories(load_all_adjustments(self.gradebook))
        matches = _match_rows(self.file.rows, histories)
        kept = {history[0].id for history in matches.values()}
        for history in histories:
            current = history[-1]
            is_active = current.type is not AdjustmentType.UNDO
            if history[0].id not in kept and is_active and not self._is_newer_than_file(current):
                undo_adjustment(self.gradebook, current, "csv")
        # A score's basis depends on the active file, so apply the `FILE` rows first.
        choices = [row for row in self.file.rows if row.type is AdjustmentType.FILE]
        others = [row for row in self.file.rows if row.type is not AdjustmentType.FILE]
        for rows in filter(None, [choices, others]):
            self._apply_batch(rows, matches)

    def _is_newer_than_file(self, adjustment: Adjustment) -> bool:
        """Return whether `adjustment` was saved in the web UI after the CSV file's revision."""
        return adjustment.origin == "page" and adjustment.id > self.file.revision

    def _apply_batch(self, rows: Sequence[AdjustmentRow], matches: dict[int, History]) -> None:
        snapshot = self.loader.load_snapshot(self.gradebook)
        grades = compute_grades(snapshot)
        lookup = StudentLookup(grades)
        grades_by_adjustment = {a.id: g for g in grades for a in g.scorecard.adjustments}
        row_numbers = {history[-1].id: number for number, history in matches.items()}
        decided = {
            (adjustment.target, adjustment.subject): (adjustment, row_numbers.get(adjustment.id))
            for adjustment in snapshot.adjustments
        }
        for row in sorted(rows, key=lambda row: row.number not in matches):
            history = matches.get(row.number, [])
            if any(map(self._is_newer_than_file, history[1:])):
                if not any(_has_same_content(row, version) for version in history):
                    self._report_page_conflict(row)
                continue
            if history and history[-1].type is not AdjustmentType.UNDO:
                current = history[-1]
                revised = self._revise_adjustment(
                    row, current, grades_by_adjustment.get(current.id)
                )
                decided[current.target, current.subject] = revised, row.number
                continue
            try:
                adjustment = lookup.resolve_row(row)
            except UnresolvedRowError as error:
                self.unresolved[row.number] = f"{row.description}: {error}"
                continue
            key = adjustment.target, adjustment.subject
            if key not in decided or adjustment.type is AdjustmentType.TOTAL:
                append_adjustment(self.gradebook, adjustment)
                decided[key] = adjustment, row.number
            elif not _has_same_content(row, decided[key][0]):
                self._report_duplicate(row, other_row_number=decided[key][1])

    def _revise_adjustment(
        self, row: AdjustmentRow, current: Adjustment, grade: Grade | None
    ) -> Adjustment:
        """Apply `row` to `current`. Only changed points or a confirmation update `basis`."""
        is_confirmed = row.is_confirmed and row.id in (None, current.id)
        if _has_same_content(row, current) and not is_confirmed:
            return current
        revision = replace(
            build_revision(current, "csv"),
            reason=row.reason,
            grader=row.grader,
            extra_cells=row.extra_cells,
        )
        has_new_points = format_points(row.points) != format_points(current.points)
        if has_new_points:
            revision = replace(revision, points=row.points, rubric=row.rubric)
        if grade and (has_new_points or is_confirmed):
            basis = grade.get_basis(current.type, current.question_id)
            if current.target.is_class:
                basis = ScoreBasis(max_score=basis.max_score)
            revision = replace(revision, basis=basis, review_note="")
        append_adjustment(self.gradebook, revision)
        return revision

    def _report_duplicate(self, row: AdjustmentRow, other_row_number: int | None) -> None:
        if other_row_number is None:
            self._report_page_conflict(row)
        else:
            self.conflicts[row.number] = (
                f"{row.description}: row {other_row_number} decides the same thing. Delete one "
                "of them."
            )

    def _report_page_conflict(self, row: AdjustmentRow) -> None:
        self.conflicts[row.number] = (
            f"{row.description}: this was changed in `featurebook mark` after the file was opened. "
            "Delete the row and run the command again, then reopen the file to edit it."
        )


def _group_histories(adjustments: Sequence[Adjustment]) -> list[History]:
    histories: dict[int, History] = {}  # By the id of the newest version.
    for adjustment in adjustments:
        earlier = histories.pop(adjustment.replaces_id) if adjustment.replaces_id else []
        histories[adjustment.id] = [*earlier, adjustment]
    return list(histories.values())


def _match_rows(rows: Sequence[AdjustmentRow], histories: Sequence[History]) -> dict[int, History]:
    """Return the matching adjustment history by row number. Each history matches at most one row.

    A row matches by `id` unless its student, question, file or assignment was edited. A row
    without an `id` matches by `csv_key`, which excludes `reason`.
    """
    by_id = {version.id: (version, history) for history in histories for version in history}
    by_key: dict[str, list[History]] = defaultdict(list)
    for history in sorted(histories, key=lambda h: h[-1].type is AdjustmentType.UNDO):
        for key in {version.csv_key for version in history}:
            by_key[key].append(history)
    matches: dict[int, History] = {}
    matched_ids: set[int] = set()

    def try_match_row(row: AdjustmentRow, history: History) -> None:
        is_unmatched = row.number not in matches and history[0].id not in matched_ids
        if is_unmatched and row.assignment in ("", history[0].target.assignment):
            matches[row.number] = history
            matched_ids.add(history[0].id)

    for row in rows:
        if row.id in by_id:
            version, history = by_id[row.id]
            shown = (normalize_id(version.student_label), version.subject, version.file_name)
            if shown == (normalize_id(row.student), row.subject, row.file_name):
                try_match_row(row, history)
    for row in rows:
        for history in by_key.get(row.csv_key, ()):
            try_match_row(row, history)
    return matches


def _has_same_content(row: AdjustmentRow, adjustment: Adjustment) -> bool:
    return (
        format_points(row.points) == format_points(adjustment.points)
        and row.reason == adjustment.reason
        and row.file_name == adjustment.file_name
        and row.grader in ("", adjustment.grader)
        and row.extra_cells == adjustment.extra_cells
    )
