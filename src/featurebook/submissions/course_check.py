"""Stops a run that would grade a class against another course's tests."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from featurebook.errors import UserError
from featurebook.submissions.candidates import CandidateReader
from featurebook.submissions.notebook_parser import CHECK_CALL, ParsedNotebook, read_stamps
from featurebook.submissions.selection import select_notebook
from featurebook.submissions.submitted_files import FilesByPath

WRONG_COURSE_ADVICE = "Nothing was graded. Run this command in your own course's directory."


def require_matching_course(
    attempts: Sequence[FilesByPath],
    reader: CandidateReader,
    *,
    course_root: Path,
    is_built_in: bool,
    get_question_ids: Callable[[str], Collection[str]],
) -> None:
    """Raise `UserError` if most of `attempts` were issued by another course.

    The built-in course is only a default, so with `is_built_in` the notebooks must also have its
    current checksum and check only its questions.
    """
    course_id = next((manifest.course for manifest in reader.manifests), "")
    kind = "built-in course" if is_built_in else "course"
    description = f"the {kind} {course_id} at {course_root}"
    other_courses: Counter[str] = Counter()
    notebook_count = 0
    unknown_checks: list[set[str]] = []
    for files in attempts:
        if not is_built_in and 2 * notebook_count >= len(attempts):
            return
        selection = select_notebook([files], reader)
        if not (notebook := selection.notebook):
            other_courses.update(
                {
                    candidate.other_course
                    for candidate in selection.candidates
                    if candidate.other_course
                }
            )
            continue
        notebook_count += 1
        if is_built_in:
            _require_current_checksum(notebook, description)
            checked_ids = set(CHECK_CALL.findall("\n".join(notebook.cells)))
            if unknown_ids := checked_ids.difference(get_question_ids(notebook.manifest.name)):
                unknown_checks.append(unknown_ids)
    if other_courses.total() > notebook_count:
        raise UserError(
            f"These notebooks were issued by the course {other_courses.most_common()[0][0]}, and "
            f"the tests here are those of {description}. {WRONG_COURSE_ADVICE} If this is that "
            "directory, restore the course_id in autograder/settings.yml."
        )
    if len(unknown_checks) > max(notebook_count / 2, 1):
        raise UserError(
            f"These notebooks check {min(unknown_checks[0])}, which is not a question of "
            f"{description}. {WRONG_COURSE_ADVICE}"
        )


def _require_current_checksum(notebook: ParsedNotebook, course_description: str) -> None:
    checksums = {checksum for _, checksum in read_stamps(notebook.cells)}
    accepted = [notebook.manifest.checksum, *notebook.manifest.compatible_checksums]
    if checksums and checksums.isdisjoint(accepted):
        raise UserError(
            f"{notebook.file} is from another edition of {notebook.manifest.name} than that of "
            f"{course_description}, so its answers may differ. {WRONG_COURSE_ADVICE}"
        )
