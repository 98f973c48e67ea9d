"""Builds `feedback.zip`: the feedback pages, named as the LMS's upload expects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from featurebook.file_io import create_zip
from featurebook.gradebook.scoring import Grade
from featurebook.lms.adapter import FeedbackTarget
from featurebook.lms.registry import get_adapters
from featurebook.reports.warning_codes import ReportWarning, WarningCode


@dataclass
class FeedbackUploads:
    """The feedback zips by file name, upload instructions, and warnings for omitted pages."""

    files: dict[str, bytes] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    warnings: list[ReportWarning] = field(default_factory=list)


def build_feedback_uploads(grades: Sequence[Grade], pages: Mapping[str, str]) -> FeedbackUploads:
    """Build a feedback zip for each assignment. `pages` maps each slug to its HTML.

    The newest assignment's zip is named `feedback.zip`, and the others `feedback-NAME.zip`.
    """
    uploads = FeedbackUploads()
    members: dict[str, dict[str, bytes]] = defaultdict(dict)
    steps: dict[str, set[str]] = defaultdict(set)
    first_submission_ids: dict[str, int] = {}
    for grade in grades:
        submission = grade.submission
        adapter = get_adapters().get(submission.source) if submission else None
        if not submission or not adapter or not adapter.feedback_upload_steps:
            continue
        if grade.scorecard.status == "error":
            continue
        target = FeedbackTarget(
            submitters=[student.to_submitter() for student in submission.members],
            paths=[file.path for file in submission.attempts[0].files],
        )
        if grade.is_individual:
            detail = "They have adjustments that the rest of their group does not."
        elif files := adapter.build_feedback_files(target, pages[grade.slug]):
            members[grade.assignment] |= files
            first_id = first_submission_ids.get(grade.assignment, submission.id)
            first_submission_ids[grade.assignment] = min(first_id, submission.id)
            if grade.scorecard.final_score is not None:
                steps[grade.assignment].add(adapter.feedback_upload_steps)
            continue
        else:
            detail = "They submitted no type of file that can hold feedback."
        uploads.warnings.append(ReportWarning(WarningCode.FEEDBACK_NOT_RETURNED, grade, detail))
    for assignment in sorted(members, key=first_submission_ids.__getitem__, reverse=True):
        name = f"feedback-{assignment}.zip" if uploads.files else "feedback.zip"
        uploads.files[name] = create_zip(members[assignment])
        uploads.steps += [step.format(file=name) for step in sorted(steps[assignment])]
    return uploads
