"""Finds submissions that share code or a `STUDENT`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from featurebook.gradebook.scoring import Grade
from featurebook.reports.warning_codes import ReportWarning, WarningCode


def find_similar_submissions(grades: Sequence[Grade]) -> Iterator[ReportWarning]:
    """Yield a warning for each group with the same `STUDENT`, code digest or structure digest."""
    for group in _group_grades(grades, lambda grade: grade.result.results.student or ""):
        yield _build_warning(WarningCode.SAME_STUDENT_ID, group)
    scored = [grade for grade in grades if grade.result.results.score]  # Skip blank handouts.
    for group in _group_grades(scored, lambda grade: grade.result.code_sha256):
        yield _build_warning(WarningCode.DUPLICATE_CODE, group)
    for group in _group_grades(grades, lambda grade: grade.result.structure_sha256):
        if len({grade.result.code_sha256 for grade in group}) > 1:
            yield _build_warning(WarningCode.SIMILAR_CODE, group)


def _group_grades(grades: Sequence[Grade], get_key: Callable[[Grade], str]) -> list[list[Grade]]:
    """Return the groups of two or more submissions to one assignment that share a key."""
    groups: dict[tuple[str, str], dict[int, Grade]] = defaultdict(dict)
    for grade in grades:
        if grade.submission and (key := get_key(grade)):
            groups[grade.assignment, key].setdefault(grade.submission.id, grade)
    return [list(group.values()) for group in groups.values() if len(group) > 1]


def _build_warning(code: WarningCode, group: Sequence[Grade]) -> ReportWarning:
    first, *others = group
    return ReportWarning(code, first, f"The same as {'; '.join(g.name for g in others)}.")
