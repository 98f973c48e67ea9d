"""Finds the student, group or class that a row of `adjustments.csv` names."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from featurebook.gradebook.adjustments_csv import AdjustmentRow
from featurebook.gradebook.models import (
    WHOLE_CLASS,
    Adjustment,
    AdjustmentTarget,
    AdjustmentType,
    AutogradeResult,
    ScoreBasis,
)
from featurebook.gradebook.roster import Member
from featurebook.gradebook.scoring import Grade
from featurebook.lms.csv_io import normalize_id
from featurebook.lms.registry import LOCAL_FILES
from featurebook.submissions.submitted_files import get_base_name


class UnresolvedRowError(Exception):
    """A CSV row does not resolve to exactly one student and question."""


@dataclass(frozen=True)
class Match:
    """A lookup result: one `member` of `grade`, or the whole submission if `member` is None."""

    grade: Grade
    member: Member | None


class StudentLookup:
    """An index of grades by id, submission name and file name."""

    def __init__(self, grades: Sequence[Grade]) -> None:
        self._grades = grades
        self._member_counts: Counter[str] = Counter()
        # Lookup precedence is `_exact`, then `_normalized`, then `_aliases`.
        self._exact: dict[str, dict[object, Match]] = defaultdict(dict)
        self._normalized: dict[str, dict[object, Match]] = defaultdict(dict)
        self._aliases: dict[str, dict[object, Match]] = defaultdict(dict)
        for grade in grades:
            for member in grade.members:
                match = Match(grade, member)
                self._exact[member.display_id][grade.slug, member] = match
                self._normalized[normalize_id(member.display_id)][grade.slug, member] = match
                for alias in member.aliases:
                    self._aliases[normalize_id(alias)][grade.slug, member] = match
            if grade.submission:
                self._index_submission(grade)

    def _index_submission(self, grade: Grade) -> None:
        assert grade.submission
        submission, match = grade.submission, Match(grade, None)
        self._member_counts[submission.slug] += len(grade.members)
        for name in (grade.label, submission.slug):
            self._exact[name].setdefault(submission.id, match)
        paths = [file.path for attempt in submission.attempts for file in attempt.files]
        for name in (grade.label, *paths, *map(get_base_name, paths)):
            self._normalized[normalize_id(name)].setdefault(submission.id, match)
        member_ids = {id_ for member in grade.members for id_ in member.student_ids}
        if not grade.is_individual:
            for group in (s for s in submission.members if s.id not in member_ids):
                self._aliases[normalize_id(group.display_id)].setdefault(submission.id, match)

    def find_matches(self, name: str, assignment: str = "") -> list[Match]:
        """Return the matches for `name`, restricted to `assignment` if it is not empty."""
        key = normalize_id(name)
        for found in (self._exact.get(name), self._normalized.get(key), self._aliases.get(key)):
            matches = [m for m in (found or {}).values() if assignment in ("", m.grade.assignment)]
            if matches and name:
                return matches
        return []

    @staticmethod
    def get_label(grade: Grade) -> str:
        """Return the CSV `student` value for an adjustment to `grade` saved in the web UI."""
        submission = grade.submission
        if submission and submission.source == LOCAL_FILES:
            return grade.label
        is_single = not submission or grade.is_individual or len(grade.members) == 1
        if is_single and grade.members[0].display_id:
            return grade.members[0].display_id
        return submission.slug if submission else grade.name

    def resolve_row(self, row: AdjustmentRow) -> Adjustment:
        """Convert `row` to an `Adjustment`, or raise `UnresolvedRowError`."""
        adjustment = Adjustment(
            target=AdjustmentTarget(row.assignment),
            student_label=row.student,
            type=row.type,
            question_id=row.subject if row.type is AdjustmentType.SCORE else "",
            points=row.points,
            reason=row.reason,
            rubric=row.rubric,
            file_name=row.file_name,
            grader=row.grader,
            origin="csv",
            extra_cells=row.extra_cells,
        )
        if row.student == WHOLE_CLASS:
            grade = self._find_class(row)
            max_score = grade.get_basis(row.type, adjustment.question_id).max_score
            target = AdjustmentTarget(grade.assignment)
            return replace(adjustment, target=target, basis=ScoreBasis(max_score=max_score))
        match = self.find_match(row)
        is_choice = row.type is AdjustmentType.FILE
        return replace(
            adjustment,
            target=self._get_target(match, row),
            basis=match.grade.get_basis(row.type, adjustment.question_id),
            file_sha256=find_result(match.grade, row.file_name).code_sha256 if is_choice else "",
        )

    def find_match(self, row: AdjustmentRow) -> Match:
        """Return the unique match for the student and subject of `row`."""
        if not (matches := self.find_matches(row.student, row.assignment)):
            scope = f" for the assignment '{row.assignment}'" if row.assignment else ""
            raise UnresolvedRowError(
                f"no student has this student_id or submission in grades.csv{scope}."
            )
        subject_matches = _filter_matches_by_subject(matches, row)
        if len(subject_matches) > 1:
            labels = " or ".join(match.grade.label or match.grade.name for match in subject_matches)
            raise UnresolvedRowError(f"this could be {labels}. Write one of those as the student.")
        return subject_matches[0]

    def _find_class(self, row: AdjustmentRow) -> Grade:
        if row.type not in (AdjustmentType.TOTAL, AdjustmentType.SCORE):
            raise UnresolvedRowError(f"{WHOLE_CLASS} takes only a question or total.")
        matches = {
            grade.assignment: Match(grade, None)
            for grade in self._grades
            if grade.scorecard.is_autograded and row.assignment in ("", grade.assignment)
        }
        if not matches:
            raise UnresolvedRowError("no submission has been graded for this assignment.")
        return _filter_matches_by_subject(list(matches.values()), row)[0].grade

    def _get_target(self, match: Match, row: AdjustmentRow) -> AdjustmentTarget:
        grade, submission = match.grade, match.grade.submission
        if submission and self._member_counts[submission.slug] > 1:
            if match.member:
                return AdjustmentTarget(grade.assignment, student_id=match.member.student_ids[0])
            return AdjustmentTarget(grade.assignment, submission_id=submission.id)
        # Reuse the target of an existing adjustment with this subject, so the merge detects the
        # conflict.
        for existing in grade.scorecard.adjustments if row.type != AdjustmentType.TOTAL else ():
            is_own = not existing.target.is_class and existing not in grade.scorecard.orphaned
            if is_own and existing.subject == row.subject:
                return existing.target
        return grade.get_target(row.type)


def find_result(grade: Grade, file_name: str) -> AutogradeResult:
    """Return the graded file that `file_name` names, or raise `UnresolvedRowError`."""
    results = grade.submission.results if grade.submission else ()
    results = tuple(result for result in results if result.results.questions)
    matches = [
        result
        for result in results
        if file_name in (result.label, result.results.file, result.path, get_base_name(result.path))
    ]
    if len(matches) != 1:
        choices = "; ".join(result.label for result in results) or "nothing, as none was graded"
        raise UnresolvedRowError(f"the column `file` must hold one of: {choices}.")
    return matches[0]


def _filter_matches_by_subject(matches: Sequence[Match], row: AdjustmentRow) -> list[Match]:
    """Return the `matches` that have `row.subject`. Raise unless they share one assignment."""

    def list_subjects(match: Match) -> list[str]:
        question_ids = [id_.casefold() for id_ in match.grade.scorecard.questions]
        return [*question_ids, "total", "override", "file"] if question_ids else []

    subject_matches = [match for match in matches if row.subject in list_subjects(match)]
    if not subject_matches:
        subjects = ", ".join(list_subjects(matches[0]))
        known = subjects or "known only once a submission for its assignment has been graded"
        raise UnresolvedRowError(f"there is no such question. The questions are {known}.")
    if len(assignments := {match.grade.assignment for match in subject_matches}) > 1:
        raise UnresolvedRowError(
            f"this could be for {' or '.join(sorted(assignments))}. Write one of those in a "
            "column named assignment."
        )
    return subject_matches
