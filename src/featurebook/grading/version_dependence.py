"""Decides which failed cases might pass on other library versions, and so require a retry."""

import re
from collections.abc import Sequence

import pandas as pd

from featurebook.checks.model import Outcome
from featurebook.grading.answer_resolution import AnswerResolver
from featurebook.grading.case_runner import CaseResults
from featurebook.grading.failures import find_root_cause
from featurebook.grading.otter_api import OtterCase, OtterTest
from featurebook.submissions.definitions import find_definitions

# Error types that do not depend on library versions. A stopped statement has the type "".
VERSION_INDEPENDENT_ERRORS = ("", "NameError", "SyntaxError", "IndentationError", "TabError")
# Matches a library's error for a name, keyword or option that another version may support.
API_ERROR = re.compile(
    r"^(AttributeError|ImportError|ModuleNotFoundError|InvalidParameterError)"
    r"|keyword|argument|not understood|not allowed|[Ii]nvalid"
)


def find_library_errors(name: str, resolver: AnswerResolver) -> list[str]:
    """Return the messages of the possibly version-dependent errors that affect answer `name`."""
    messages = []
    for outcome in resolver.outcomes[name]:
        if outcome.kind == "error" and not outcome.undefined_name:
            messages.append(f"{outcome.error_types[0]}: {outcome.text}")
        elif outcome.cause:
            root = find_root_cause(outcome.undefined_name or name, resolver.failures)
            if root and root.error_type not in VERSION_INDEPENDENT_ERRORS:
                messages.append(root.message)
    return messages


def find_version_dependent_cases(
    tests: Sequence[OtterTest], results: CaseResults, resolver: AnswerResolver, cells: Sequence[str]
) -> list[OtterCase]:
    """Return the failed cases that other library versions might pass."""
    publicly_failed_ids = {
        test.question.id
        for test in tests
        if any(not case.hidden and not results[case].passed for case in test.cases)
    }
    dependent_cases = []
    for test in tests:
        failed_names = {
            name
            for dependency in test.question.dependencies
            if dependency.id in publicly_failed_ids
            for name in dependency.names
        }
        for case in test.cases:
            if results[case].passed or results[case].writing:
                continue
            errors = [error for name in case.names for error in find_library_errors(name, resolver)]
            outcomes = [
                outcome
                for name in case.names
                if not _is_literal(name, cells)
                for outcome in resolver.outcomes[name]
            ]
            if results[case].mistake:
                # Without pandas 3's copy-on-write, correct code can change its argument.
                is_dependent = _has_pandas_arguments(case) and _has_mutated_arguments(outcomes)
            elif _has_reference_to_any(failed_names, case, outcomes):
                # Attribute the failure to the failed dependency, unless it matches `API_ERROR`.
                is_dependent = any(map(API_ERROR.search, errors))
            else:
                is_dependent = bool(errors) or any(item.kind == "value" for item in outcomes)
            if is_dependent:
                dependent_cases.append(case)
    return dependent_cases


def _has_reference_to_any(names: set[str], case: OtterCase, outcomes: Sequence[Outcome]) -> bool:
    """Return whether the answer uses one of `names`. A variable is assumed to use all `names`."""
    if any(call.is_variable for call in case.calls):
        return bool(names)
    return any(names.intersection(outcome.referenced_names) for outcome in outcomes)


def _has_mutated_arguments(outcomes: Sequence[Outcome]) -> bool:
    return any(outcome.changed_arguments for outcome in outcomes)


def _has_pandas_arguments(case: OtterCase) -> bool:
    arguments = (value for call in case.calls for value in (call.arguments or {}).values())
    return any(isinstance(argument, pd.DataFrame | pd.Series) for argument in arguments)


def _is_literal(name: str, cells: Sequence[str]) -> bool:
    return all(
        definition.is_literal
        for cell in cells
        if name in cell
        for definition in find_definitions(cell)
        if definition.name == name
    )
