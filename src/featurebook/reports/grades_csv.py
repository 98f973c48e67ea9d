"""Formats `grades.csv`: a row for each submission, or for each member of a group."""

from collections.abc import Sequence

from featurebook.gradebook.scorecard import Scorecard
from featurebook.gradebook.scoring import Grade
from featurebook.lms.csv_io import escape_formula, format_csv

LEADING_COLUMNS = (
    *("submission", "student", "student_id", "assignment"),
    *("status", "score", "max_score"),
)
TRAILING_COLUMNS = ("late", "note", "feedback", "score_so_far")


def format_grades_csv(grades: Sequence[Grade]) -> str:
    """Return `grades` as CSV text, with one column per distinct question id."""
    question_ids = list(dict.fromkeys(id_ for g in grades for id_ in g.scorecard.questions))
    rows = [[*LEADING_COLUMNS, *question_ids, *TRAILING_COLUMNS]]
    for grade in grades:
        scorecard = grade.scorecard
        score_cells = [
            grade.assignment,
            scorecard.status,
            "" if scorecard.final_score is None else f"{scorecard.final_score:g}",
            f"{scorecard.max_score:g}" if scorecard.has_score else "",
            *(format_question_score(scorecard, id_) for id_ in question_ids),
            "yes" if grade.is_late else "",
            _format_note(scorecard),
            f"feedback/{grade.slug}.html",
            f"{scorecard.current_score:g}" if scorecard.pending_subjects else "",
        ]
        students = [(member.name, member.display_id) for member in grade.members] or [("", "")]
        rows += [[grade.label, *student, *score_cells] for student in students]
    return format_csv([escape_formula(cell) for cell in row] for row in rows)


def format_question_score(scorecard: Scorecard, question_id: str) -> str:
    """Return the score of `question_id`, `waiting` if pending, or an empty string if unscored."""
    question = scorecard.questions.get(question_id)
    if not question or not scorecard.has_question_scores:
        return ""
    if question.needs_manual_grade:
        return "waiting" if question_id in scorecard.pending_subjects else ""
    return f"{question.score:g}"


def _format_note(scorecard: Scorecard) -> str:
    adjustments = scorecard.adjustments if scorecard.has_score else []
    reasons = [f"{a.subject}: {a.reason}" for a in adjustments if a.reason]
    return " ".join(filter(None, [scorecard.results.reason, *scorecard.results.notes, *reasons]))
