"""A reference model of grading, implemented independently from docs/reference/gradebook.md."""

from dataclasses import dataclass, field

DAMAGED = "damaged"  # Sentinel for an attempt whose file cannot be parsed.


@dataclass(eq=False)
class ModelSubmission:
    members: list[str] = field(default_factory=list)
    former_members: set[str] = field(default_factory=set)
    attempts: list = field(default_factory=list)  # Oldest first: answers by question, or DAMAGED.


@dataclass(eq=False)
class ModelAdjustment:
    tag: str
    owner: object  # A student, a ModelSubmission or "*".
    subject: str
    points: float
    basis: tuple = ()


@dataclass
class ModelAssignment:
    max_scores: dict[str, float]
    correct_answers: dict[str, str]
    submissions: list[ModelSubmission] = field(default_factory=list)
    adjustments: list[ModelAdjustment] = field(default_factory=list)

    @property
    def max_score(self):
        return sum(self.max_scores.values())

    def find_submission(self, student):
        return next((s for s in self.submissions if student in s.members), None)

    def get_answers(self, student):
        """Return the answers of the latest attempt by `student` that contains answers."""
        submission = self.find_submission(student)
        attempts = submission.attempts if submission else []
        return next((answers for answers in reversed(attempts) if answers != DAMAGED), None)

    def get_auto_score(self, student, question):
        answers = self.get_answers(student) or {}
        is_correct = answers.get(question) == self.correct_answers[question]
        return self.max_scores[question] if is_correct else 0

    def get_basis(self, student, subject):
        """Return the answer, automatic score and maximum used to detect a stale adjustment."""
        if subject not in self.max_scores:
            return (self.max_score,) if subject == "override" else ()
        answer = (self.get_answers(student) or {}).get(subject)
        return answer, self.get_auto_score(student, subject), self.max_scores[subject]

    def list_adjustments(self, student, subject):
        """Return the adjustments to `subject`, ordered by owner: class, submission, `student`."""
        owners = ["*", self.find_submission(student), student]
        return [a for o in owners for a in self.adjustments if (a.owner, a.subject) == (o, subject)]

    def find_adjustment(self, student, subject):
        return next(reversed(self.list_adjustments(student, subject)), None)

    def is_stale(self, student, adjustment):
        return adjustment.basis != self.get_basis(student, adjustment.subject)

    def has_former_group_adjustment(self, student):
        submission = self.find_submission(student)
        dissolved = [
            other
            for other in self.submissions
            if submission and not other.members and other.former_members & {*submission.members}
        ]
        whole_scores = (a for a in self.adjustments if a.subject in ("total", "override"))
        return any(adjustment.owner in dissolved for adjustment in whole_scores)

    def compute_grade(self, student):
        """Return the final score of `student`, or the status `waiting`, `rejected` or `missing`."""
        is_autograded = self.get_answers(student) is not None
        manual = {question: self.find_adjustment(student, question) for question in self.max_scores}
        if override := self.find_adjustment(student, "override"):
            scores = [None if self.is_stale(student, override) else override.points]
        elif is_autograded or any(manual.values()):
            scores = []
            for question, adjustment in manual.items():
                if not self.max_scores[question]:
                    scores.append(0)
                elif adjustment:
                    scores.append(None if self.is_stale(student, adjustment) else adjustment.points)
                else:
                    scores.append(self.get_auto_score(student, question) if is_autograded else None)
        else:
            return "rejected" if self.find_submission(student) else "missing"
        if None in scores or self.has_former_group_adjustment(student):
            return "waiting"
        totals = [total.points for total in self.list_adjustments(student, "total")]
        return max(sum(scores) + sum(totals), 0)
