"""Mutation tests of the hidden cases. Run with `-s` to see the counts."""

from pathlib import Path

import pytest
import yaml
from assignment_tools import ASSIGNMENT_NAMES, build_assignment
from mutation import generate_mutants
from random_calls import CALL_COUNTS, find_difference

from featurebook.course.compiler import suppress_output

UNLISTED_ANSWERS = yaml.safe_load(
    Path(__file__).with_name("unlisted_answers.yml").read_text("utf-8")
)
FUNCTIONS = [
    pytest.param(name, spec, id=spec.name)
    for name in ASSIGNMENT_NAMES
    for spec in build_assignment(name).function_specs
]


def find_difference_from_solution(assignment, spec, code):
    with suppress_output():
        return find_difference(
            spec, assignment.solution[spec.name], assignment.run_code(code)[spec.name]
        )


def has_full_score(assignment, spec, code):
    return assignment.find_first_failure(spec.id, code) is None


@pytest.mark.parametrize(("name", "spec"), FUNCTIONS)
def test_mutants_that_change_behaviour_lose_points(name, spec):
    assignment = build_assignment(name)
    programs = generate_mutants(assignment.sources.solution[spec.id])
    if spec.name in CALL_COUNTS:  # Sample every second program for a slow function.
        programs = programs[::2]
    survivors = [code for code in programs if has_full_score(assignment, spec, code)]
    print(f"{spec.name}: {len(programs)} mutants, of which {len(survivors)} survive")

    assert len(survivors) < len(programs) / 4
    assert not [code for code in survivors if find_difference_from_solution(assignment, spec, code)]


@pytest.mark.parametrize(("name", "spec"), FUNCTIONS)
def test_unlisted_wrong_answers_lose_points(name, spec):
    assignment = build_assignment(name)
    answers = UNLISTED_ANSWERS[name][spec.id]
    assert not [
        code for code in answers if not find_difference_from_solution(assignment, spec, code)
    ]
    assert not [code for code in answers if has_full_score(assignment, spec, code)]


GUARDED_FIT = """
def fit_transformed(x, y, g):
    z = g(x)
    if {}:
        raise ValueError
    return np.polyfit(z, y, 1)
"""


@pytest.mark.parametrize(
    ("name", "question_id", "code"),
    [
        ("least-squares", "q1", "def rss(y, y_hat): return sum(set((y - y_hat) ** 2))"),
        ("galton", "q2", "def rmse(y, h): return (sum(set((y - h) ** 2)) / len(y)) ** 0.5"),
        ("least-squares", "q6b", GUARDED_FIT.format("(z - z.mean()) @ (y - y.mean()) == 0")),
        ("least-squares", "q6b", GUARDED_FIT.format("len(set(abs(x))) == 1")),
    ],
)
def test_answers_that_fail_only_on_edge_cases_lose_points(name, question_id, code):
    assert build_assignment(name).find_first_failure(question_id, code)


@pytest.mark.parametrize(("name", "spec"), FUNCTIONS)
def test_random_comparison_separates_mistakes_from_alternatives(name, spec):
    """The mutation tests use `find_difference` to show that a surviving mutant is equivalent."""
    assignment = build_assignment(name)
    mistakes = [mistake for mistake in assignment.sources.mistakes if mistake.question == spec.id]
    alternatives = assignment.sources.read_alternatives()[spec.id]
    assert not [
        mistake.id
        for mistake in mistakes
        if not find_difference_from_solution(assignment, spec, mistake.code)
    ]
    assert not [
        code for code in alternatives if find_difference_from_solution(assignment, spec, code)
    ]
