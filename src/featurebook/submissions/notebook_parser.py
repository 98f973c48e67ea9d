"""Identifies a notebook's course and assignment, and counts its answers."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from featurebook.submissions.definitions import Definition, find_definitions, parse_cell
from featurebook.submissions.file_status import FileStatus
from featurebook.submissions.notebook_reader import InvalidSubmissionError, NotebookContents
from featurebook.submissions.packed_files import strip_packed_files
from featurebook.submissions.saved_outputs import SavedOutputs

STAMP = re.compile(r"^# Handout of course (.{0,200}?), edition ([0-9a-f]+)\. *$", re.MULTILINE)
LESSON_MARKER = re.compile(
    r"^# (Lesson notebook|It unpacks any tables into the temporary)", re.MULTILINE
)
CHECK_CALL = re.compile(r'^grader\.check\("(\w+)"\)$', re.MULTILINE)
CODE_FENCE = re.compile(r"^```.*", re.MULTILINE)


@dataclass(frozen=True)
class AssignmentManifest:
    """The names that an assignment asks for, by which its notebooks are identified."""

    name: str
    functions: list[str]
    variables: list[str]
    course: str = ""  # The course's id.
    checksum: str = ""  # A digest of the questions and the solution.
    compatible_checksums: list[str] = field(default_factory=list)  # From earlier handout versions.

    @property
    def names(self) -> set[str]:
        return {*self.functions, *self.variables} - {"STUDENT"}


@dataclass(frozen=True)
class ParsedNotebook:
    """A submitted notebook that can be graded."""

    manifest: AssignmentManifest
    file: str
    cells: list[str]
    notes: tuple[str, ...] = ()  # Messages included in the student's feedback.
    # A message for each name whose answer is in a Markdown or raw cell.
    misplaced_answers: dict[str, str] = field(default_factory=dict)
    # The files submitted beside the notebook, by POSIX path relative to its directory.
    support_files: dict[str, bytes] = field(default_factory=dict)
    saved_outputs: SavedOutputs = field(default_factory=SavedOutputs)

    @cached_property
    def code(self) -> list[str]:
        return strip_packed_files(self.cells)

    @cached_property
    def answer_count(self) -> int:
        """The number of the assignment's names that are defined as something other than `...`."""
        return len(_find_answered_names(self.manifest.names, self.code))


def format_stamp(course: str, checksum: str) -> str:
    """Return the line in a handout's set-up cell that identifies its course and version."""
    return f"# Handout of course {course}, edition {checksum}."


def read_stamps(cells: Iterable[str]) -> list[tuple[str, str]]:
    """Return each stamp's course id and checksum. A pasted set-up cell adds a second stamp."""
    return [
        (course.strip(), checksum) for cell in cells for course, checksum in STAMP.findall(cell)
    ]


def parse_notebook(
    name: str,
    cells: NotebookContents,
    manifests: Sequence[AssignmentManifest],
    assignment: str | None,
) -> ParsedNotebook:
    """Match the cells of the file `name` to the manifest whose names they define.

    Raises `InvalidSubmissionError` unless they are for this course, and for `assignment` if given.
    """
    code = strip_packed_files(cells.code)
    stamps = read_stamps(code)
    _reject_other_course(name, {course for course, _ in stamps if course}, manifests)
    all_names = {answer_name for manifest in manifests for answer_name in manifest.names}
    matches = list(_find_named_definitions(all_names, code))
    counts = {manifest.name: _count_matching_names(manifest, matches) for manifest in manifests}
    ranked = sorted(
        manifests,
        key=lambda manifest: (counts[manifest.name], manifest.name == assignment),
        reverse=True,
    )
    # A lesson defines a few of the same names, and a student may have copied its set-up cell.
    source = "\n".join(code)
    defines_most_names = any(counts[item.name] > 0.5 * len(item.names) for item in manifests)
    if not (stamps or CHECK_CALL.search(source) or defines_most_names) and LESSON_MARKER.search(
        source
    ):
        page = f"the assignment {assignment}" if assignment else "the assignment"
        raise InvalidSubmissionError(
            f"{name} is a lesson's notebook, which is not graded. Download the notebook from "
            f"the page of {page}, and hand that in.",
            FileStatus.LESSON,
        )
    if not any(counts.values()):
        messages = (
            message
            for manifest in ranked
            for message in _find_misplaced_answers(manifest, [], cells).values()
        )
        advice = next(messages, "Hand in the assignment's own notebook, with its names unchanged.")
        reason = f"{name} defines nothing that {assignment or 'an assignment'} asks for."
        raise InvalidSubmissionError(f"{reason} {advice}", FileStatus.NO_ANSWERS)
    manifest = ranked[0]
    if assignment not in (None, manifest.name):
        raise InvalidSubmissionError(
            f"{name} is a notebook for the assignment {manifest.name}. Hand in the one for "
            f"{assignment}.",
            FileStatus.OTHER_ASSIGNMENT,
        )
    return ParsedNotebook(
        manifest,
        name,
        cells.code,
        misplaced_answers=_find_misplaced_answers(manifest, matches, cells),
        saved_outputs=cells.saved_outputs,
    )


def _reject_other_course(
    name: str, stamped_courses: set[str], manifests: Sequence[AssignmentManifest]
) -> None:
    if stamped_courses and stamped_courses.isdisjoint(item.course for item in manifests):
        own_course = next((manifest.course for manifest in manifests), "another course")
        raise InvalidSubmissionError(
            f"{name} was handed out by the course {max(stamped_courses)}, and these tests belong "
            f"to {own_course}. Download this course's notebook, copy your answers into it, and "
            "hand that in.",
            FileStatus.OTHER_COURSE,
            max(stamped_courses),
        )


def _find_named_definitions(names: Collection[str], cells: Iterable[str]) -> Iterator[Definition]:
    for cell in cells:
        if any(name in cell for name in names):  # A substring test avoids most parsing.
            yield from (
                definition for definition in find_definitions(cell) if definition.name in names
            )


def _find_answered_names(names: Collection[str], cells: Iterable[str]) -> set[str]:
    matches = _find_named_definitions(names, cells)
    return {definition.name for definition in matches if _is_answer(definition)}


def _is_answer(definition: Definition) -> bool:
    """Return whether `definition` is neither a stub nor a rebinding such as `rss = rss(...)`."""
    return not definition.is_stub and definition.name not in definition.reads


def _count_matching_names(manifest: AssignmentManifest, matches: Iterable[Definition]) -> int:
    """Count the `manifest.names` in `matches`, except functions defined as plain variables."""
    names = {
        definition.name
        for definition in matches
        if definition.parameters is not None or definition.name not in manifest.functions
    }
    return len(names & manifest.names)


def _find_misplaced_answers(
    manifest: AssignmentManifest, matches: Sequence[Definition], cells: NotebookContents
) -> dict[str, str]:
    """Return a message for each unanswered name whose answer is in a Markdown or raw cell."""
    unanswered = manifest.names - {item.name for item in matches if _is_answer(item)}
    defined = {definition.name for definition in matches}
    messages: dict[str, str] = {}
    for cell_number, cell_type, text in cells.text_cells:
        code = CODE_FENCE.sub("", text)
        names = _find_answered_names(unanswered, [code])
        if names and not parse_cell(code):
            names -= defined  # While the stub exists, a cell with prose is the question's own text.
        first_line = code.strip().partition("\n")[0][:60]
        messages |= dict.fromkeys(
            sorted(names),
            f"The answer to {', '.join(sorted(names))} is in a {cell_type} cell, so it was not "
            f"run. That is cell {cell_number} from the top (it starts: {first_line}). Change its "
            "type to Code, run it, save, and hand the notebook in again.",
        )
    return messages
