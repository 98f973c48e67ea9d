"""The results of grading one submission, and their stored form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from featurebook.checks.model import Criterion, Lesson, Measured, Mistake, Writing

# Whether the parameters that the notebook showed equal the current output of `versions.py`.
ParameterStatus = Literal["current", "outdated", "unknown"]

# The JSON key of each stored field. The keys are a documented format, so they never change.
CASE_KEYS = {
    "name": "name",
    "hidden": "hidden",
    "points": "points",
    "passed": "passed",
    "message": "message",
    "lesson": "lesson",
    "mistake": "mistake",
    "needs_manual_grade": "waiting",
    "evidence": "evidence",
    "matches_other_variant": "other_version",
}
QUESTION_KEYS = {
    "id": "id",
    "title": "title",
    "cases": "cases",
    "lesson": "lesson",
    "names": "names",
    "writing": "writing",
    "measured": "measured",
    "has_variants": "own_numbers",
}
RESULTS_KEYS = {
    "status": "status",
    "reason": "reason",
    "assignment": "assignment",
    "title": "title",
    "file": "file",
    "questions": "questions",
    "notes": "notes",
    "problems": "problems",
    "hit_limit": "hit_limit",
    "environment_issue": "lacked",
    "student": "student",
    "parameter_status": "numbers",
    "runtime": "runtime",
}


@dataclass(frozen=True)
class CaseResult:
    """The result of one test case. Only staff may see `evidence` and `matches_other_variant`."""

    name: str
    hidden: bool
    points: float
    passed: bool
    message: str = ""
    lesson: Lesson | None = None
    mistake: Mistake | None = None
    needs_manual_grade: bool = False
    evidence: str = ""  # The failing input, with the expected and actual values.
    matches_other_variant: bool = False  # The answer is correct for another student's parameters.


# One entry per distinct failure message: the joined case names, and the first case's result.
FailureGroups = list[tuple[str, CaseResult]]


@dataclass(frozen=True)
class QuestionResult:
    """The results of one question's test cases."""

    id: str
    title: str
    cases: tuple[CaseResult, ...]
    lesson: Lesson | None = None
    names: tuple[str, ...] = ()  # The functions or variables that the question asks for.
    writing: Writing | None = None
    measured: Measured | None = None
    has_variants: bool = False  # The expected values depend on the student's parameters.

    @property
    def needs_manual_grade(self) -> bool:
        return any(case.needs_manual_grade for case in self.cases)

    @property
    def score(self) -> float:
        return round(sum(case.points for case in self.cases if case.passed), 5)

    @property
    def max_score(self) -> float:
        return round(sum(case.points for case in self.cases), 5)

    def group_failures(self, *, hidden: bool | None = None) -> tuple[FailureGroups, FailureGroups]:
        """Return the distinct failure groups, and the groups that repeat an earlier `mistake`.

        `hidden` selects the hidden or the public cases. `None` selects both.
        """
        groups: dict[tuple[bool, str], list[CaseResult]] = {}
        for case in self.cases:
            if hidden in (None, case.hidden) and not case.passed:
                groups.setdefault((case.hidden, case.message), []).append(case)
        distinct: FailureGroups = []
        repeated: FailureGroups = []
        for cases in groups.values():
            group = "; ".join(case.name for case in cases), cases[0]
            mistake = cases[0].mistake
            if mistake and any(mistake == shown.mistake for _, shown in distinct):
                repeated.append(group)
            else:
                distinct.append(group)
        return distinct, repeated


@dataclass(frozen=True)
class GradingResults:
    """The results of one submission.

    Status `rejected` means an invalid file, and `error` a failure of the grader. Neither has a
    score.
    """

    status: Literal["graded", "rejected", "error"]
    reason: str = ""
    assignment: str = ""
    title: str = ""
    file: str = ""
    questions: tuple[QuestionResult, ...] = ()
    notes: tuple[str, ...] = ()  # Feedback messages, such as the reason for the file selection.
    problems: tuple[str, ...] = ()  # Statements that failed or were stopped.
    hit_limit: bool = False  # A cell or a case ran out of time or memory, or crashed Python.
    environment_issue: str = ""  # The environment issues that may have caused failures, if any.
    student: str | None = None  # The normalized `STUDENT`. None if the assignment has no variants.
    parameter_status: ParameterStatus = "current"
    runtime: str = ""  # The name of the runtime that the notebook was graded on.

    @property
    def score(self) -> float:
        return round(sum(question.score for question in self.questions), 5)

    @property
    def max_score(self) -> float:
        return round(sum(question.max_score for question in self.questions), 5)

    @property
    def pending_points(self) -> float:
        """The points that need manual grading."""
        cases = (case for question in self.questions for case in question.cases)
        return round(sum(case.points for case in cases if case.needs_manual_grade), 5)

    def to_dict(self) -> dict[str, Any]:
        """Return the stored form, which `json.dumps` accepts."""
        stored = _to_stored_keys(asdict(self), RESULTS_KEYS)
        stored["questions"] = [
            _to_stored_keys(question, QUESTION_KEYS)
            | {"cases": [_to_stored_keys(case, CASE_KEYS) for case in question["cases"]]}
            for question in stored["questions"]
        ]
        return stored

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "GradingResults":
        """Read the stored form of any release. A missing key gets its field's default.

        Raises `LookupError`, `TypeError` or `ValueError` if `stored` is malformed.
        """
        fields = _to_field_names(stored, RESULTS_KEYS)
        fields["questions"] = tuple(map(_read_question, fields.get("questions", ())))
        return cls(**fields)


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which student code and file names can contain but UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _to_stored_keys(fields: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    return {keys[name]: value for name, value in fields.items()}


def _to_field_names(stored: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    """Map JSON keys to field names, and lists to tuples. `null` leaves a field's default."""
    fields = {name: stored[key] for name, key in keys.items() if dict(stored).get(key) is not None}
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()
    }


def _read_question(stored: Mapping[str, Any]) -> QuestionResult:
    fields = _to_field_names(stored, QUESTION_KEYS)
    fields["cases"] = tuple(map(_read_case, fields["cases"]))
    if lesson := fields.get("lesson"):
        fields["lesson"] = Lesson(**lesson)
    if writing := fields.get("writing"):
        rubric = tuple(Criterion(**criterion) for criterion in writing["rubric"])
        fields["writing"] = Writing(**writing | {"rubric": rubric})
    if measured := fields.get("measured"):
        fields["measured"] = Measured(**measured | {"rungs": tuple(measured["rungs"])})
    return QuestionResult(**fields)


def _read_case(stored: Mapping[str, Any]) -> CaseResult:
    fields = _to_field_names(stored, CASE_KEYS)
    if lesson := fields.get("lesson"):
        fields["lesson"] = Lesson(**lesson)
    if mistake := fields.get("mistake"):
        fields["mistake"] = Mistake(**mistake | {"lesson": Lesson(**mistake["lesson"])})
    return CaseResult(**fields)
