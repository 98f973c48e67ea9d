"""Evaluates a scored question.

The author's measure runs in the test's process and calls the student's function, so the hidden
targets never reach the student's process.
"""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from .evaluation import evaluate_answer
from .messages import describe_hidden_failure, describe_missing_value, describe_mistake
from .model import Measured, Outcome, Question, ScoringConfig, TestCall, TestCase, TestCaseResult
from .views import InvalidAnswerError, decode_matrix, encode_matrix


@dataclass(frozen=True)
class Measurement:
    """A measure's return value: a score, a (score, remarks) pair, or a dict of these fields."""

    score: float
    remarks: str = ""  # Shown in the public check.
    # If set, the thresholds that only `score` reaches need manual grading.
    verified_score: float | None = None
    review_reason: str = ""  # Shown to the student, so it must not quote their code or its output.
    review_evidence: str = ""  # Shown to staff only.


class StudentCallError(Exception):
    """Raised in a measure when the student's function returns no numbers.

    `error` is the name of the student's exception, or "" if the call raised none.
    """

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.error = outcome.error_types[0] if outcome.error_types else ""
        super().__init__(f"{self.error}: {outcome.text}" if self.error else outcome.text)


class StudentFunction:
    """A callable proxy for the student's function, passed to a measure."""

    def __init__(self, name: str, env: Any) -> None:
        # The global and attribute names that the function uses transitively. Updated on each call.
        self.referenced_names: set[str] = set()
        self._name, self._env = name, env

    def __call__(self, *args: Any) -> Any:
        arguments = {str(index): argument for index, argument in enumerate(args)}
        call = TestCall(self._name, Outcome("value"), arguments=arguments, view=encode_matrix)
        actual = evaluate_answer(self._env, call)
        self.referenced_names.update(actual.referenced_names)
        if actual.kind != "value":
            raise StudentCallError(actual)
        try:
            return decode_matrix(actual.value)
        except (TypeError, ValueError):  # The student's code has altered the reply.
            error_types = (InvalidAnswerError.__name__,)
            invalid = Outcome("error", error_types=error_types, text="it is not numbers.")
            raise StudentCallError(invalid) from None


# Cached by `env` and question id, so that all thresholds of a question share one measurement.
_HIDDEN_MEASUREMENTS: WeakKeyDictionary[Any, dict[str, Measurement | TestCaseResult]] = (
    WeakKeyDictionary()
)


def evaluate_scored_case(
    question: Question, config: ScoringConfig, index: int, env: Any
) -> TestCaseResult:
    """Return the result of the case at `index`: 0 is the public check, and n the nth threshold."""
    case = question.cases[index]
    if not case.hidden:
        measurement = _run_measure(question, config, env, case)
        if isinstance(measurement, TestCaseResult):
            return measurement
        message = (
            f"On the data that you have, your {config.label} is {measurement.score:.4g}. That "
            f"{_describe_progress(config, measurement.score)}\n{measurement.remarks}"
        )
        return TestCaseResult(passed=True, message=message.strip())

    # A namespace is never cached, because its functions can be redefined.
    cache = {} if isinstance(env, dict) else _HIDDEN_MEASUREMENTS.setdefault(env, {})
    if question.id not in cache:
        cache[question.id] = _run_measure(question, config, env, case)
    measurement = cache[question.id]
    if isinstance(measurement, TestCaseResult):
        return measurement
    return _evaluate_threshold(question, config, index, measurement)


def _evaluate_threshold(
    question: Question, config: ScoringConfig, index: int, measurement: Measurement
) -> TestCaseResult:
    score, verified_score = measurement.score, measurement.verified_score
    is_too_good = config.too_good is not None and _is_threshold_met(config, score, config.too_good)
    measured = Measured(config.label, score, config.thresholds, is_too_good)
    met_count = _count_thresholds_met(config, score)
    if index > met_count:
        hint = question.cases[met_count + 1].hint
        message = (
            f"Your {config.label} on the hidden data {_describe_progress(config, score)} {hint}"
        )
        return TestCaseResult(
            passed=False, message=message.strip(), lesson=question.lesson, measured=measured
        )
    if verified_score is not None and index > _count_thresholds_met(config, verified_score):
        return TestCaseResult(
            passed=False,
            message=f"{measurement.review_reason} These points need manual grading.".strip(),
            needs_manual_grade=True,
            measured=measured,
            evidence=measurement.review_evidence,
        )
    return TestCaseResult(passed=True, measured=measured)


def _is_threshold_met(config: ScoringConfig, score: float, threshold: float) -> bool:
    return score >= threshold if config.higher_is_better else score <= threshold


def _count_thresholds_met(config: ScoringConfig, score: float) -> int:
    return sum(_is_threshold_met(config, score, threshold) for threshold in config.thresholds)


def _describe_progress(config: ScoringConfig, score: float) -> str:
    met_count = _count_thresholds_met(config, score)
    text = f"reaches {met_count} of the {len(config.thresholds)} rungs."
    if met_count < len(config.thresholds):
        direction = "more" if config.higher_is_better else "less"
        text += f" The next needs {config.thresholds[met_count]:g} or {direction}."
    return text


def _run_measure(
    question: Question, config: ScoringConfig, env: Any, case: TestCase
) -> Measurement | TestCaseResult:
    """Return the measurement, or the failed result if the answer cannot be measured."""
    student_function = StudentFunction(config.name, env)
    kwargs = config.hidden_arguments if case.hidden else config.public_arguments
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _parse_measurement(config.measure(student_function, **kwargs), config.label)
    except StudentCallError as error:
        reason = describe_missing_value(config.name, error.outcome)
        message = describe_hidden_failure(error.outcome) if case.hidden else reason
        return TestCaseResult(passed=False, message=message, evidence=reason)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        return _build_rejection(question, error, hidden=case.hidden)


def _parse_measurement(result: Any, label: str) -> Measurement:
    if isinstance(result, dict):
        measurement = Measurement(**result)
    elif isinstance(result, tuple):
        measurement = Measurement(*result)
    else:
        measurement = Measurement(result)
    score = float(measurement.score)
    if not math.isfinite(score):
        raise ValueError(f"Your {label} is {score}. Look for NaN or a huge number.")
    return replace(measurement, score=score)


def _build_rejection(question: Question, error: Exception, *, hidden: bool) -> TestCaseResult:
    """Convert a measure's `ValueError(reason)` or `ValueError(reason, mistake_id)` to a result."""
    reason = str(error.args[0]) if type(error) is ValueError and error.args else repr(error)
    mistake = next((known for known in question.mistakes if error.args[1:] == (known.id,)), None)
    # `reason` can quote the student's code, which has received the hidden data.
    message = "This could not be scored on the hidden data." if hidden else reason
    if mistake:
        message += f"\n{describe_mistake(mistake)}"
    lesson = mistake.lesson if mistake else question.lesson
    return TestCaseResult(
        passed=False, message=message, lesson=lesson, mistake=mistake, evidence=reason
    )
