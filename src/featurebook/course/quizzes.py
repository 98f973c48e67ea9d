"""Parses the body of a `quiz` directive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from textwrap import dedent

from featurebook.errors import UserError

CHECKBOX = re.compile(r"^[-*] \[([ xX])\] ", re.MULTILINE)


@dataclass(frozen=True)
class QuizOption:
    """One choice, with the explanation that is shown when it is selected."""

    letter: str
    text: str
    explanation: str
    is_correct: bool


@dataclass(frozen=True)
class Quiz:
    """A multiple-choice question with exactly one correct choice."""

    question: str
    choices: Sequence[QuizOption]


def parse_quiz(body: str) -> Quiz:
    """Parse a question followed by a task list. Raise `UserError` if `body` is malformed."""
    question, *parts = CHECKBOX.split(body)
    checked, items = [state != " " for state in parts[::2]], parts[1::2]
    if not question.strip() or len(items) < 2 or sum(checked) != 1:
        raise UserError(
            f"The quiz that begins {body.strip()[:40]!r} needs a question, then one `- [x]` choice"
            " and at least one `- [ ]` choice."
        )
    choices = []
    for letter, is_correct, item in zip(ascii_uppercase, checked, items, strict=False):
        text, _, explanation = dedent(f"  {item}").strip().partition("\n\n")
        if not explanation:
            raise UserError(f"The choice {text!r} needs an explanation. Add a second paragraph.")
        choices.append(QuizOption(letter, " ".join(text.split()), explanation, is_correct))
    return Quiz(question.strip(), choices)
