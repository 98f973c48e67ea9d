"""Finds why a test case failed: a dependency, a known mistake, a propagated error or rounding."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

import numpy as np

from .comparison import (
    MAX_ROUNDED_DECIMALS,
    is_correct,
    is_equal_outcome,
    is_equal_value,
    is_rounded,
)
from .evaluation import evaluate_answer
from .messages import describe_failed_call, describe_hidden_failure, describe_mistake
from .model import Mistake, Outcome, Parameters, Question, TestCall, TestCase, TestCaseResult
from .serialization import is_finite_number, iter_leaves, serialize_value

ROUNDING_HINTS: dict[Callable[[float], int], str] = {
    round: "This looks like the right answer, rounded too far. Give as many digits as the question "
    "asks for, and do not round inside a function.",
    math.trunc: "This looks like the right answer with its last digits cut off, or worked out from "
    "rounded numbers. Round only at the end, and to the nearest.",
}
WRONG_FORMAT_MESSAGE = "This is not in the form that was asked for. See the public check."
MIN_EVIDENCE_BITS = 10  # The probability of a chance match is then about 2**-10.
MAX_SIMPLE_DENOMINATOR = 10

Observations = list[tuple[TestCall, Outcome]]


def diagnose_failure(
    question: Question, case: TestCase, call: TestCall, actual: Outcome, env: Any
) -> TestCaseResult:
    """Return the result of `case`, whose `call` failed with `actual`, with the likeliest cause."""
    if case.hidden:
        description = describe_hidden_failure(actual, case.hint)
    else:
        description = describe_failed_call(call, actual)
    if actual.cause or actual.is_unanswered:
        return _build_failure(description)
    calls = question.get_calls(hidden=case.hidden)
    format_checks = [other for other in calls if other.is_format_check and other.name == call.name]
    if not all(is_correct(check, actual) for check in format_checks):
        return _build_failure(WRONG_FORMAT_MESSAGE)

    # A hidden case's description is its generic hint, which a diagnosis replaces.
    preamble = "" if case.hidden else description
    failed_dependencies = _find_failed_dependencies(question, case, call, actual, env)
    dependency_hints = [_describe_dependency(failed, call) for failed in failed_dependencies]
    # A variable may have been computed by hand, so other diagnoses take precedence.
    if failed_dependencies and not call.is_variable:
        return _build_failure(preamble, *dependency_hints, lesson=failed_dependencies[0].lesson)
    if actual.kind == "stopped":  # Further calls would time out too.
        return _build_failure(description, lesson=question.lesson)

    calls = [other for other in (*calls, *question.confirmation_calls) if not other.is_format_check]
    parameters = question.variants[0].parameters if question.variants else {}
    if mistake := _find_unique_mistake(question, call, actual, calls, parameters, env):
        return _build_failure(
            preamble,
            describe_mistake(mistake),
            *dependency_hints,
            lesson=mistake.lesson,
            mistake=None if failed_dependencies else mistake,
        )
    if call.follows and (
        sources := _find_error_sources(call, actual, _evaluate_calls(calls, env), parameters)
    ):
        names = " and ".join(sources)
        return _build_failure(f"This follows correctly from your {names}, so fix that first.")
    if failed_dependencies:
        return _build_failure(description, *dependency_hints, lesson=failed_dependencies[0].lesson)
    if rounding_hint := _find_rounding_hint(call, actual, calls, env):
        return _build_failure(preamble, rounding_hint)
    return _build_failure(description, lesson=case.lesson or question.lesson, is_undiagnosed=True)


def estimate_evidence_bits(outcome: Outcome) -> int:
    """Estimate, in bits, how unlikely unrelated code is to produce exactly `outcome`."""
    if outcome.kind != "value":
        return MIN_EVIDENCE_BITS
    bits = 3 if isinstance(outcome.value, list | dict) else 0
    for leaf in iter_leaves(outcome.value):
        if leaf in (0, 1):
            bits += 1
        elif leaf in range(-10, 11):
            bits += 4
        else:
            bits += MIN_EVIDENCE_BITS
    return bits


def evaluate_formula(expression: str, answers: dict[str, Any], parameters: Parameters) -> Any:
    """Evaluate a `follows` expression. Return None if it needs a missing answer or is undefined."""
    namespace = {"np": np, "mine": SimpleNamespace(**parameters), **answers}
    try:
        with np.errstate(all="ignore"):
            return serialize_value(eval(expression, namespace))
    except (ArithmeticError, NameError, ValueError):
        return None


def _build_failure(*paragraphs: str, **fields: Any) -> TestCaseResult:
    return TestCaseResult(passed=False, message="\n".join(filter(None, paragraphs)), **fields)


def _evaluate_calls(calls: list[TestCall], env: Any) -> Observations:
    """Evaluate `calls` up to the first that is stopped, omitting unanswered variables."""
    observations = []
    for call in calls:
        actual = evaluate_answer(env, call, suppress_stdout=True)
        if not (call.is_variable and actual.is_unanswered):
            observations.append((call, actual))
        if actual.kind == "stopped":
            break
    return observations


def _find_failed_dependencies(
    question: Question, case: TestCase, call: TestCall, actual: Outcome, env: Any
) -> list[Question]:
    """Return the earlier questions that this answer uses and that fail their own tests."""
    failed = []
    for dependency in question.dependencies:
        if call.is_variable:
            is_used = not case.builds_on or dependency.id in case.builds_on
        else:
            is_used = dependency.names[0] in actual.referenced_names
        if is_used and not all(
            is_correct(other, evaluate_answer(env, other, suppress_stdout=True))
            for other in dependency.get_calls(hidden=case.hidden)
        ):
            failed.append(dependency)
    return failed


def _describe_dependency(dependency: Question, call: TestCall) -> str:
    verb = "may use" if call.is_variable else "uses"
    return (
        f"This {verb} your {dependency.names[0]}, which does not pass {dependency.id}. "
        "Fix that first."
    )


def _find_unique_mistake(
    question: Question,
    call: TestCall,
    actual: Outcome,
    calls: list[TestCall],
    parameters: Parameters,
    env: Any,
) -> Mistake | None:
    """Return the known mistake that explains the outcomes of all `calls`, if it is unique."""
    if not any(is_equal_outcome(call, actual, wrong) for wrong in call.mistakes.values()):
        return None
    observations = _evaluate_calls(calls, env)
    evidence_bits = sum(estimate_evidence_bits(outcome) for _, outcome in observations)
    if not call.is_variable and evidence_bits < MIN_EVIDENCE_BITS:
        return None

    def is_explained(mistake: Mistake, other: TestCall, outcome: Outcome) -> bool:
        if mistake.id in other.mistakes:
            return is_equal_outcome(other, outcome, other.mistakes[mistake.id])
        return is_correct(other, outcome) or bool(
            other.follows and _find_error_sources(other, outcome, observations, parameters)
        )

    matches = [
        mistake
        for mistake in question.mistakes
        if mistake.id in call.mistakes
        and all(is_explained(mistake, other, outcome) for other, outcome in observations)
    ]
    if len(matches) != 1 or _is_possible_coincidence(call, actual, call.mistakes[matches[0].id]):
        return None
    return matches[0]


def _is_possible_coincidence(call: TestCall, actual: Outcome, mistake_outcome: Outcome) -> bool:
    """Return whether a number matches a mistake only by tolerance, and may have another origin.

    `call.within` allows for rounding. A number with more than `MAX_ROUNDED_DECIMALS` decimals was
    not rounded, and a fraction with a denominator up to `MAX_SIMPLE_DENOMINATOR` may be the exact
    result of another mistake: 2 / 5 is within 0.005 of log10(5 / 2).
    """
    value = actual.value
    if not call.is_variable or not is_finite_number(value):
        return False
    if is_equal_value(replace(call, within=0), value, mistake_outcome.value):
        return False
    fraction = Fraction(value).limit_denominator(MAX_SIMPLE_DENOMINATOR)
    is_simple_fraction = abs(value) < 10 and math.isclose(fraction, value)
    return is_simple_fraction or round(value, MAX_ROUNDED_DECIMALS) != value


def _find_error_sources(
    call: TestCall, actual: Outcome, observations: Observations, parameters: Parameters
) -> list[str]:
    """Return the names of the wrong answers from which `call.follows` gives `actual`, if any."""
    inputs = compile(call.follows, "follows", "eval").co_names
    wrong_inputs = [
        other.name
        for other, outcome in observations
        if other.name in inputs and not is_correct(other, outcome)
    ]
    if not wrong_inputs:
        return []
    answers = {
        other.name: outcome.value
        for other, outcome in observations
        if is_finite_number(outcome.value)
    }
    # The inputs may have been rounded too, so the tolerance is doubled.
    loose_call = replace(call, within=2 * call.within)
    derived = evaluate_formula(call.follows, answers, parameters)
    return wrong_inputs if is_equal_value(loose_call, actual.value, derived) else []


def _find_rounding_hint(call: TestCall, actual: Outcome, calls: list[TestCall], env: Any) -> str:
    """Return a hint if one rounding mode explains every failed call to the same answer."""
    own_calls = [other for other in calls if other.name == call.name]
    for to_integer, hint in ROUNDING_HINTS.items():
        if is_rounded(call, actual, to_integer) and all(
            is_correct(other, outcome) or is_rounded(other, outcome, to_integer)
            for other, outcome in _evaluate_calls(own_calls, env)
        ):
            return hint
    return ""
