"""The kinds of warning in the class report.

To add a kind, add a `WarningCode` member and a check in `warnings.py`. A member's lower-case name
is used in the report's `data-code` attributes and in the manual, so it must not change.
"""

from dataclasses import dataclass
from enum import Enum

from featurebook.gradebook.scoring import Grade


@dataclass(frozen=True)
class WarningText:
    """The title and advice text of a warning code. Backticks delimit inline code."""

    title: str
    advice: str
    needs_action: bool = True


class WarningCode(Enum):
    """The warning codes, in the order in which the report lists them."""

    GRADER_ERROR = WarningText(
        "Grader failed",
        "This is not the student's fault, and there is no score. Run the same command again.",
    )
    OUTDATED_PARAMETERS = WarningText(
        "Issued with other numbers",
        "versions.py has changed, so answers that do not fit its numbers need manual grading. "
        "Restore it as these students had it, and give `featurebook grade` their files again.",
    )
    ENVIRONMENT_ISSUE = WarningText(
        "Needed something that the grader lacks",
        "The answers may be right. Grade them in `featurebook mark`, or remove the cause and "
        "grade again.",
    )
    NEEDS_MANUAL_GRADE = WarningText(
        "Needs manual grading",
        "No score is entered until these are decided in `featurebook mark`.",
    )
    STALE_ADJUSTMENT = WarningText(
        "Changed since it was graded manually",
        "The answer, its automatic score or its maximum has changed, so no score is entered. "
        "Confirm or undo each in `featurebook mark`, or write yes in the column `confirm` of "
        "adjustments.csv.",
    )
    UNAPPLIED_ADJUSTMENT = WarningText(
        "Adjustments that apply to no score",
        "Undo these, or enter them again for the right student.",
    )
    MIGRATED_ADJUSTMENT = WarningText(
        "Check these manual scores",
        "They still count as they did before the upgrade. Confirm or undo each.",
    )
    OVERRIDE_WITH_SUBMISSION = WarningText(
        "An override replaces a graded submission",
        "The override is entered. Undo it if the submission should count.",
    )
    ABOVE_MAXIMUM = WarningText(
        "Above the maximum", "These scores count. Check that they are meant as extra credit."
    )
    RUBRIC_SUM = WarningText(
        "A rubric does not sum to the maximum",
        "Change the items' points in `featurebook mark`, unless this is meant.",
    )
    REJECTED = WarningText(
        "Rejected", "These have no score. Ask for the right file, or give an `override`."
    )
    MISSING = WarningText("Missing", "These have no submission, and no score was entered.")
    NO_LMS_COLUMN = WarningText(
        "No gradebook column",
        "Run `featurebook grade` with `--assignment`, `--gradebook` and `--column`.",
    )
    NOT_IN_GRADEBOOK = WarningText("Not in the gradebook", "Enter these in the LMS manually.")
    LMS_SCORE_KEPT = WarningText(
        "Kept in the gradebook",
        "`--overwrite` replaces scores that others entered. It never replaces an excusal.",
    )
    LMS_SCORE_UNCONFIRMED = WarningText(
        "Kept in the gradebook, unless you give --uploaded",
        "An earlier gradebook.csv held these scores. If you uploaded it, run the command again "
        "with `--uploaded` to replace them. If not, a person entered them.",
    )
    LMS_SKIPS_SCORE = WarningText(
        "The upload may skip these scores", "Check them in the LMS, and enter them there if needed."
    )
    DIFFERENT_TESTS = WarningText(
        "Graded with different tests",
        "The tests changed between runs. Give the whole class's files again to regrade them.",
    )
    DRAFT = WarningText(
        "Left as a draft in the LMS", "These were graded and entered like any other submission."
    )
    UNANSWERED = WarningText(
        "Untouched handout", "These score 0. The student may have submitted the wrong file."
    )
    UNREADABLE_FILE = WarningText(
        "A damaged file was not used", "It may hold the real answers. Ask for it again."
    )
    CHECKPOINT = WarningText(
        "A checkpoint has more answers", "You can choose it in `featurebook mark`."
    )
    NON_CODE_ANSWER = WarningText(
        "An answer is not in a code cell", "It was not run, and may be right."
    )
    AMBIGUOUS_OWNER = WarningText(
        "A file name fits two user ids", "Give the download again with `--gradebook`."
    )
    LIMIT_EXCEEDED = WarningText(
        "Timed out or crashed",
        "Some code exceeded a limit or ended Python. The rest was graded as usual.",
    )
    TOO_GOOD = WarningText(
        "Far better than expected", "Check that the model does not see what it should predict."
    )
    FEEDBACK_NOT_RETURNED = WarningText(
        "Feedback to send yourself", "These pages are not in feedback.zip."
    )
    UNUSED_FILE = WarningText(
        "Files not used", "They answer no assignment, and nothing says whose they are."
    )
    SCORE_CHANGED = WarningText(
        "Score changed", "From before the last new file or new tests, to now.", needs_action=False
    )
    LMS_SCORE_REPLACED = WarningText(
        "Replaced in the gradebook", "Check these before you upload.", needs_action=False
    )
    ADJUSTED = WarningText(
        "Adjustments", "All but the scores of written answers.", needs_action=False
    )
    MULTIPLE_VERSIONS = WarningText(
        "Several files or attempts",
        "One counts. You can choose another in `featurebook mark`.",
        needs_action=False,
    )
    LATE = WarningText(
        "Late", "A penalty applies only if you, or the LMS, add one.", needs_action=False
    )
    EXEMPT = WarningText("No work expected", "Nothing was entered for these.", needs_action=False)
    SAME_STUDENT_ID = WarningText(
        "Same STUDENT",
        "These notebooks give one id, so they have the same numbers.",
        needs_action=False,
    )
    BLANK_STUDENT_ID = WarningText(
        "Blank STUDENT",
        "These have the book's numbers, and others in the class have their own.",
        needs_action=False,
    )
    OTHER_VARIANT = WarningText(
        "Right for other numbers",
        "These answers fit another variant of the question, and not this student's.",
        needs_action=False,
    )
    DUPLICATE_CODE = WarningText(
        "Duplicated code",
        "Every code cell is the same. That may be group work, or one file submitted twice.",
        needs_action=False,
    )
    SIMILAR_CODE = WarningText(
        "Same code apart from comments, prints and names",
        "Whole notebooks are compared, and only if they hold a fair amount of the student's code. "
        "Students who work together, or from one source, can end up with the same code.",
        needs_action=False,
    )


@dataclass(frozen=True)
class ReportWarning:
    """A report entry about `grade` or, if `grade` is None, about `subject`."""

    code: WarningCode
    grade: Grade | None
    detail: str = ""
    subject: str = ""
