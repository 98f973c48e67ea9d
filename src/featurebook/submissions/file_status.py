"""The outcomes of file selection. The values of both enums are stored, so they never change."""

from enum import Enum


class FileStatus(str, Enum):
    """The outcome for one file. Each value is the text that the class report shows."""

    SELECTED = "counts"
    NOT_SELECTED = "passed over for another version"
    DUPLICATE = "the same code as the file that counts"
    SUPPORT = "a module that the notebook imports"
    CHECKPOINT = "a checkpoint that Jupyter saved"
    # When no file can be graded, the first matching status below is the reason for the rejection.
    UNREADABLE = "cannot be read"
    OTHER_COURSE = "from another course"
    OTHER_ASSIGNMENT = "for another assignment"
    LESSON = "a lesson's notebook"
    NO_ANSWERS = "holds no work"


class SelectionFlag(str, Enum):
    """A reason to review which file was selected."""

    UNANSWERED = "untouched"  # The selected file answers no question.
    MULTIPLE_VERSIONS = "several"  # Other files or attempts have different code.
    UNREADABLE_FILE = "unreadable"  # A file that may contain the answers is damaged or too large.
    CHECKPOINT = "checkpoint"  # A checkpoint answers more questions than the selected file.
    NON_CODE_ANSWER = "not code"  # An answer is in a Markdown or raw cell.
