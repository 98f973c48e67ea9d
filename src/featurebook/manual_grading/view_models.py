"""View models of grading queues, answers and submitted files."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from featurebook.gradebook.rubrics import describe_rubric_mismatch
from featurebook.gradebook.scorecard import QuestionGrade
from featurebook.gradebook.scoring import Grade
from featurebook.limits import Limits
from featurebook.manual_grading.service import GradingSession, get_version
from featurebook.submissions.notebook_reader import InvalidSubmissionError, read_cells

# Characters per cell or file. The setup cell embeds entire data tables.
MAX_DISPLAYED_LENGTH = 20_000


@dataclass(frozen=True)
class GradingQueue:
    """The answers to one question that are graded manually."""

    assignment: str
    question_id: str
    title: str
    answer_count: int
    pending_count: int


def list_queues(session: GradingSession) -> list[GradingQueue]:
    """Return a queue for each question that has an answer to grade manually."""
    question_ids: dict[str, dict[str, None]] = defaultdict(dict)
    for grade in session.grades.values():
        question_ids[grade.assignment].update(dict.fromkeys(grade.scorecard.questions))
    queues = []
    for assignment, ids in question_ids.items():
        for question_id in ids:
            grades = list_queued_answers(session, assignment, question_id)
            if questions := [grade.scorecard.questions[question_id] for grade in grades]:
                queue = GradingQueue(
                    assignment=assignment,
                    question_id=question_id,
                    title=questions[0].question.title,
                    answer_count=len(questions),
                    pending_count=sum(question.needs_manual_grade for question in questions),
                )
                queues.append(queue)
    return queues


def list_queued_answers(session: GradingSession, assignment: str, question_id: str) -> list[Grade]:
    """Return the answers to `question_id` that need or have a manual score."""
    return [
        grade
        for grade in session.list_answers(assignment, question_id)
        if not grade.scorecard.override and _is_queued(grade.scorecard.questions[question_id])
    ]


def _is_queued(grade: QuestionGrade) -> bool:
    question = grade.question
    return bool(
        grade.max_score and (question.writing or question.needs_manual_grade or grade.is_stale)
    )


def build_queue_state(session: GradingSession, assignment: str, question_id: str) -> dict[str, Any]:
    """Return the JSON state that question.js receives on page load and after each save."""
    answers = {}
    comments_by_id = {}
    max_score = 0.0
    for grade in session.list_answers(assignment, question_id):
        question = grade.scorecard.questions[question_id]
        adjustment = question.adjustment
        shows_rubric = question.is_scored_by_rubric or question.is_stale
        answers[grade.url_key] = {
            "points": adjustment.points if adjustment else None,
            "earned": [item.text for item in adjustment.rubric]
            if adjustment and shows_rubric
            else [],
            "reason": adjustment.reason if adjustment else "",
            "version": get_version(grade, question_id),
            "isStale": question.is_stale,
            "needsManualGrade": question.question.needs_manual_grade,
            "autoScore": question.question.score,
            "maxScore": question.max_score,
        }
        max_score = question.max_score
        if adjustment:
            comments_by_id[adjustment.id] = adjustment.reason.splitlines()
    comments = (line for id_ in sorted(comments_by_id) for line in comments_by_id[id_] if line)
    rubric = session.rubrics.get((assignment, question_id), [])
    return {
        "answers": answers,
        "rubric": [{"text": item.text, "points": item.points} for item in rubric],
        "rubricWarning": describe_rubric_mismatch(rubric, max_score),
        "comments": list(dict.fromkeys(comments)),
        "exportError": session.export_error,
    }


def reflow_text(text: str) -> str:
    """Join hard-wrapped lines, preserving lists, paragraphs and lines under 50 characters."""
    return re.sub(r"(?<=[^\n]{50})\n[ \t]*(?=[^\W\d]|\d+[^.)\d])", " ", text)


def extract_file_text(name: str, content: bytes) -> list[str]:
    """Return a notebook's cells (code first), a text file's truncated text, or `[]` if binary."""
    try:
        cells = read_cells(name, content, Limits())
    except InvalidSubmissionError:
        text = content[: MAX_DISPLAYED_LENGTH + 1].decode(errors="replace")
        return [] if "\0" in text or content.startswith(b"%PDF") else [text]
    return [
        *cells.code,
        *(f"[{kind} cell {number}]\n{text}" for number, kind, text in cells.text_cells),
    ]
