"""Computes a question's form: a hashable key that must be equal in all its versions.

Two problems have the same form if they differ only in numbers, and each number is of the same
kind: the same sign, and zero, an integer, a decimal of the same length or a fraction with the
same denominator.
"""

import re
from collections.abc import Hashable

from featurebook.exams.judgement import JudgementQuestion
from featurebook.release.practice import Blank, Problem, to_fraction

# A sign, a subscript or an exponent does not match, so `_mask_numbers` preserves it.
UNSIGNED_NUMBER_PATTERN = re.compile(
    r"(?<![_^\d])\d+(?:\.(?P<decimals>\d+)|/(?P<denominator>\d+))?"
)


def compute_problem_form(problem: Problem) -> Hashable:
    """Return the form of a drill's problem, including its answers and intermediate values."""
    solution_numbers = UNSIGNED_NUMBER_PATTERN.finditer(problem.solution)
    return (
        _mask_numbers(problem.question),
        tuple(_compute_blank_form(blank, problem.places) for blank in problem.blanks),
        frozenset(map(_classify_number, solution_numbers)) - {"zero"},
        problem.places,
    )


def compute_judgement_form(question: JudgementQuestion) -> Hashable:
    """Return the form of a judgement question, including its rubric's points."""
    return _mask_numbers(question.question), tuple(item.points for item in question.rubric)


def _compute_blank_form(blank: Blank, places: int) -> Hashable:
    # A special case, such as a value on a threshold, has a hint that other problems lack.
    hints = frozenset(map(_mask_numbers, blank.mistakes))
    if isinstance(blank.answer, str):
        return _mask_numbers(blank.label), hints, frozenset(map(_mask_numbers, blank.options))
    answer = to_fraction(blank.answer)
    exact_places = next(
        (count for count in range(places + 1) if (answer * 10**count).denominator == 1), None
    )
    return _mask_numbers(blank.label), hints, answer < 0, answer == 0, exact_places


def _mask_numbers(text: str) -> str:
    return UNSIGNED_NUMBER_PATTERN.sub(lambda match: f"<{_classify_number(match)}>", text)


def _classify_number(match: re.Match[str]) -> str:
    if match["decimals"]:
        return f"{len(match['decimals'])} decimal places"
    if match["denominator"]:
        return f"fraction of {match['denominator']}"
    return "integer" if int(match[0]) else "zero"
