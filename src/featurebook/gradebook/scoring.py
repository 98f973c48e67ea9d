"""Computes every grade from a `GradebookSnapshot`. The functions have no side effects."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from featurebook.gradebook.models import (
    Adjustment,
    AdjustmentTarget,
    AdjustmentType,
    AutogradeResult,
    GradebookSnapshot,
    ScoreBasis,
    Submission,
)
from featurebook.gradebook.outdated_parameters import flag_unknown_parameters
from featurebook.gradebook.output_directory import build_slug
from featurebook.gradebook.roster import Member, Roster
from featurebook.gradebook.scorecard import (
    Scorecard,
    build_placeholder_result,
    build_question_grades,
)
from featurebook.grading.results import GradingResults
from featurebook.lms.registry import LOCAL_FILES
from featurebook.submissions.submitted_files import get_base_name

NOT_SUBMITTED = AutogradeResult(GradingResults("rejected", "Nothing was handed in."), path="")
NOT_YET_GRADED = GradingResults("error", "Grading was interrupted before this submission.")
WHOLE_SCORE_TYPES = (AdjustmentType.TOTAL, AdjustmentType.OVERRIDE)


@dataclass(frozen=True)
class Grade:
    """The grade of a submission, an individually adjusted group member, or a non-submitter."""

    assignment: str
    slug: str  # The file name stem of the feedback page.
    label: str  # The value of the `submission` column in grades.csv.
    submission: Submission | None
    members: tuple[Member, ...]
    result: AutogradeResult  # The result of the active file.
    scorecard: Scorecard
    is_individual: bool = False  # Whether one group member is graded separately.

    @cached_property
    def name(self) -> str:
        return "; ".join(member.name for member in self.members) or self.label

    @property
    def url_key(self) -> str:
        """An identifier for URLs, which reveals neither the name nor the roster order."""
        return self.slug[-10:]

    @property
    def is_late(self) -> bool:
        entries = (member.roster_entry for member in self.members)
        return self.result.is_late or any(entry and entry.is_late for entry in entries)

    @property
    def is_reported(self) -> bool:
        """Whether the grade has a row in grades.csv and a feedback page."""
        return self.scorecard.status != "missing"

    def get_target(self, adjustment_type: AdjustmentType) -> AdjustmentTarget:
        """Return the target of a new adjustment of `adjustment_type` to this grade.

        Question scores and file choices belong to the submission. A single student's totals and
        overrides belong to the student, and so still apply if the student joins a group.
        """
        submission = self.submission
        follows_student = len(self.members) == 1 and adjustment_type in WHOLE_SCORE_TYPES
        if not submission or self.is_individual or follows_student:
            return AdjustmentTarget(self.assignment, student_id=self.members[0].student_ids[0])
        return AdjustmentTarget(self.assignment, submission_id=submission.id)

    def get_basis(self, adjustment_type: AdjustmentType, question_id: str = "") -> ScoreBasis:
        """Return the `ScoreBasis` that a new adjustment stores for staleness detection."""
        if adjustment_type is AdjustmentType.OVERRIDE:
            return ScoreBasis(max_score=self.scorecard.max_score)
        if adjustment_type is AdjustmentType.FILE and self.submission:
            return _get_file_basis(self.submission.results)
        questions = self.scorecard.questions
        bases = (grade.basis for id_, grade in questions.items() if id_.casefold() == question_id)
        return next(bases, ScoreBasis())


def compute_grades(snapshot: GradebookSnapshot) -> list[Grade]:
    """Return a grade for every submission, then for every known student without a submission."""
    adjustments: dict[AdjustmentTarget, list[Adjustment]] = defaultdict(list)
    for adjustment in snapshot.adjustments:
        adjustments[adjustment.target].append(adjustment)
    # A submission with no detected assignment defaults to the assignment of its adjustments, or
    # else to the gradebook's only assignment.
    adjusted_for = {target.submission_id: target.assignment for target in adjustments}
    names = {submission.assignment for submission in snapshot.submissions} - {""}
    default = names.pop() if len(names) == 1 else ""
    by_assignment: dict[str, list[Submission]] = defaultdict(list)
    for submission in snapshot.submissions:
        assignment = submission.assignment or adjusted_for.get(submission.id, default)
        by_assignment[assignment].append(submission)
    labels = _build_labels(snapshot.submissions)
    grades: list[Grade] = []
    for assignment, submissions in by_assignment.items():
        scorer = _AssignmentScorer(
            assignment=assignment,
            template=_find_template(submissions),
            roster=Roster(snapshot.lms_columns.get(assignment), snapshot.roster_students),
            adjustments=adjustments,
            labels=labels,
        )
        grades += scorer.grade_class(flag_unknown_parameters(submissions))
    return sorted(grades, key=_get_sort_key)


@dataclass
class _AssignmentScorer:
    assignment: str
    template: GradingResults | None
    roster: Roster
    adjustments: dict[AdjustmentTarget, list[Adjustment]]
    labels: dict[int, str]

    def grade_class(self, submissions: Sequence[Submission]) -> list[Grade]:
        orphaned: dict[int, list[Adjustment]] = defaultdict(list)
        for submission in (s for s in submissions if s.is_superseded):
            own = self._find_adjustments(submission_id=submission.id)
            for student in submission.former_members:
                orphaned[student.id] += [a for a in own if a.type in WHOLE_SCORE_TYPES]
        grades = [
            grade
            for submission in submissions
            if not submission.is_superseded
            for grade in self._grade_submission(submission, orphaned)
        ]
        graded_ids = {id_ for g in grades for member in g.members for id_ in member.student_ids}
        former_students = (student for s in submissions for student in s.former_members)
        former_members = [m for s in former_students for m in self.roster.find_members(s)]
        for member in [*former_members, *self.roster.list_members()]:
            if graded_ids.isdisjoint(member.student_ids):
                graded_ids.update(member.student_ids)
                grades.append(self._grade_missing_submission(member))
        return grades

    def _grade_submission(
        self, submission: Submission, orphaned: dict[int, list[Adjustment]]
    ) -> Iterator[Grade]:
        members = [m for student in submission.members for m in self.roster.find_members(student)]
        # A submitter that maps to no single member is a group, so its adjustments are shared.
        group_ids = {student.id for student in submission.members}
        group_ids.difference_update(*(member.student_ids for member in members))
        shared = self._find_adjustments(submission_id=submission.id, student_ids=group_ids)
        unassigned = {a.id: a for s in submission.members for a in orphaned.get(s.id, ())}

        def build_grade(group: Sequence[Member], adjustments: Sequence[Adjustment]) -> Grade:
            results = submission.results
            if submission.needs_autograding:
                results = (AutogradeResult(NOT_YET_GRADED, submission.attempts[0].files[0].path),)
            result, scorecard = self._build_scorecard(results, adjustments)
            return Grade(
                assignment=self.assignment,
                slug=submission.slug,
                label=self.labels[submission.id],
                submission=submission,
                members=tuple(group),
                result=result,
                scorecard=replace(scorecard, orphaned=tuple(unassigned.values())),
            )

        own = [self._find_adjustments(student_ids=member.student_ids) for member in members]
        if len(members) <= 1:
            yield build_grade(members, shared + own[0] if own else shared)
            return
        if rest := [member for member, found in zip(members, own, strict=True) if not found]:
            yield build_grade(rest, shared)
        for member, found in zip(members, own, strict=True):
            if found:
                slug = build_slug(member.name, f"{submission.slug}/{member.student_ids[0]}")
                yield replace(build_grade([member], shared + found), slug=slug, is_individual=True)

    def _grade_missing_submission(self, member: Member) -> Grade:
        adjustments = self._find_adjustments(student_ids=member.student_ids)
        result, scorecard = self._build_scorecard([NOT_SUBMITTED], adjustments)
        return Grade(
            assignment=self.assignment,
            slug=build_slug(member.name, f"missing/{self.assignment}/{member.student_ids[0]}"),
            label="",
            submission=None,
            members=(member,),
            result=result,
            scorecard=replace(scorecard, is_missing=True),
        )

    def _find_adjustments(
        self, submission_id: int | None = None, student_ids: Iterable[int] = ()
    ) -> list[Adjustment]:
        targets = [AdjustmentTarget(self.assignment, student_id=id_) for id_ in student_ids]
        if submission_id is not None:
            targets.append(AdjustmentTarget(self.assignment, submission_id))
        found = (adjustment for t in targets for adjustment in self.adjustments.get(t, ()))
        return sorted(found, key=lambda adjustment: adjustment.id)

    def _build_scorecard(
        self, results: Sequence[AutogradeResult], adjustments: Sequence[Adjustment]
    ) -> tuple[AutogradeResult, Scorecard]:
        """Return the active result and its scorecard. The last adjustment per subject applies."""
        last_by_type = {adjustment.type: adjustment for adjustment in adjustments}
        file_choice = last_by_type.get(AdjustmentType.FILE)
        result, needs_file_choice = _choose_result(results, file_choice)
        class_wide = self.adjustments.get(AdjustmentTarget(self.assignment), [])
        scored = result.results
        if scored.questions:
            questions = build_question_grades(result, [*class_wide, *adjustments])
        elif self.template:
            questions = build_question_grades(build_placeholder_result(self.template), adjustments)
            scored = replace(scored, title=self.template.title)
        else:
            questions = {}
        scorecard = Scorecard(
            results=scored,
            questions=questions,
            code_sha256=result.code_sha256,
            totals=tuple(a for a in [*class_wide, *adjustments] if a.type is AdjustmentType.TOTAL),
            override=last_by_type.get(AdjustmentType.OVERRIDE),
            file_choice=file_choice,
            needs_file_choice=needs_file_choice,
        )
        return result, scorecard


def _choose_result(
    results: Sequence[AutogradeResult], choice: Adjustment | None
) -> tuple[AutogradeResult, bool]:
    """Return the active result, and whether the file needs manual selection or confirmation."""
    selected = results[0]
    if not choice:
        score = selected.results.score
        return selected, any(other.is_tied and other.results.score != score for other in results)
    chosen = next((result for result in results if result.code_sha256 == choice.file_sha256), None)
    return chosen or selected, not chosen or choice.basis.has_changed_field(
        _get_file_basis(results)
    )


def _get_file_basis(results: Sequence[AutogradeResult]) -> ScoreBasis:
    """Return the basis of a `FILE` adjustment: the digest of the automatically selected code."""
    return ScoreBasis(answer_sha256=results[0].code_sha256 if results else "")


def _find_template(submissions: Sequence[Submission]) -> GradingResults | None:
    """Return the first graded results with the most common `max_score`, or None."""
    graded = [s.results[0].results for s in submissions if s.results]
    graded = [results for results in graded if results.questions]
    if not graded:
        return None
    [(max_score, _)] = Counter(results.max_score for results in graded).most_common(1)
    return next(results for results in graded if results.max_score == max_score)


def _build_labels(submissions: Sequence[Submission]) -> dict[int, str]:
    """Label an LMS submission with its file's base name, or its path if that name repeats."""
    paths = {
        s.id: s.results[0].path if s.results else s.attempts[0].files[0].path
        for s in submissions
        if s.source != LOCAL_FILES and not s.is_superseded
    }
    name_counts = Counter(map(get_base_name, paths.values()))
    labels = {submission.id: submission.name for submission in submissions}
    for submission_id, path in paths.items():
        name = get_base_name(path)
        labels[submission_id] = name if name_counts[name] == 1 else path
    return labels


def _get_sort_key(grade: Grade) -> tuple[int, str, str]:
    if not grade.submission:
        return 2, "", grade.assignment
    if grade.submission.source == LOCAL_FILES:
        return 1, grade.submission.absolute_path, grade.assignment
    return 0, grade.submission.name.casefold(), grade.assignment
