"""Records each function's last definition, and the values of the global names that it used.

A later cell may write `rss = rss(y, y_hat)` or `np = 5`. The earlier bindings are preserved.
"""

import builtins
import contextlib
import copy
import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from featurebook.checks.evaluation import find_referenced_names
from featurebook.limits import MB

Values = dict[str, Any]

ABSENT = object()
MUTABLE_TYPES = (list, dict, set, np.ndarray, pd.Series, pd.DataFrame)


@dataclass
class _Definition:
    function: object
    container_copies: Values  # Copied at definition time, since containers are mutable.
    snapshots: list[Values] = field(default_factory=list)  # The first and last two snapshots.

    def add_snapshot(self, current: Values) -> None:
        if not self.snapshots or _has_changed(self.snapshots[-1], current):
            self.snapshots = [*self.snapshots[:1], *self.snapshots[1:][-1:], current]
        for snapshot in self.snapshots:  # A helper may be defined below the function that calls it.
            snapshot.update(current | snapshot)


class DefinitionHistory:
    """Tracks the answers in `namespace` while the cells run."""

    def __init__(self, namespace: Values, functions: list[str], variables: list[str]) -> None:
        self._namespace, self._functions, self._variables = namespace, functions, variables
        self._definitions: dict[str, _Definition] = {}
        self._last_values: Values = {}
        self._watched: Values = dict.fromkeys(functions, ABSENT)

    def record_changes(self) -> None:
        """Record the names that the last statement defined or rebound."""
        namespace = self._namespace
        self._last_values |= {key: namespace[key] for key in self._variables if key in namespace}
        changed = {
            key
            for key, previous in self._watched.items()
            if namespace.get(key, ABSENT) is not previous
        }
        for name in self._functions if changed else ():
            definition = self._definitions.get(name)
            references = find_referenced_names(namespace, name)
            current = self._look_up_values([name, *references])
            # Another answer's name may have been rebound to a result.
            for reference in (self._definitions.keys() & references) - {name}:
                if not callable(current.get(reference)):
                    current[reference] = self._definitions[reference].function
            if name in changed and self._is_definition(namespace.get(name), definition):
                definition = self._definitions[name] = _Definition(
                    current[name], _copy_small_containers(current)
                )
            if definition and definition.function is namespace.get(name):
                definition.add_snapshot(current)
            self._watched |= {key: namespace.get(key, ABSENT) for key in (name, *references)}

    def list_candidates(self, name: str) -> list[Values]:
        """Return each candidate of an answer, as values to restore. The final state is first."""
        if name not in self._namespace and name in self._last_values:
            return [{name: self._last_values[name]}]
        if not (definition := self._definitions.get(name)):
            return [{}]
        earlier = [
            snapshot
            for snapshot in reversed(definition.snapshots)
            if _has_changed(snapshot, self._look_up_values(list(snapshot)))
        ]
        if definition.container_copies:
            earlier.append(definition.snapshots[0] | definition.container_copies)
        return [{}, *earlier] if callable(self._namespace.get(name)) else earlier

    @contextlib.contextmanager
    def restore_values(self, values: Values) -> Iterator[None]:
        """Bind `values` in the namespace for the duration of the `with` block."""
        final = {name: self._namespace[name] for name in values if name in self._namespace}
        self._namespace.update(values)
        try:
            yield
        finally:
            for name in values:
                self._namespace.pop(name, None)
            self._namespace.update(final)

    def _look_up_values(self, names: list[str]) -> Values:
        values = {key: self._namespace.get(key, vars(builtins).get(key, ABSENT)) for key in names}
        return {name: value for name, value in values.items() if value is not ABSENT}

    def _is_definition(self, value: object, last: _Definition | None) -> bool:
        """Return whether `value` supersedes `last`. An import never replaces a student function."""
        return callable(value) and (
            not last
            or self._is_student_function(value)
            or not self._is_student_function(last.function)
        )

    def _is_student_function(self, function: Any) -> bool:
        inner = inspect.getattr_static(function, "__wrapped__", None)
        return any(
            inspect.isfunction(candidate) and candidate.__globals__ is self._namespace
            for candidate in (function, inner)
        )


def _has_changed(earlier: Values, current: Values) -> bool:
    return any(current.get(name, ABSENT) is not value for name, value in earlier.items())


def _copy_small_containers(values: Values) -> Values:
    small = {
        key: value
        for key, value in values.items()
        if type(value) in MUTABLE_TYPES and sys.getsizeof(value) < MB
    }
    return {name: copy.copy(value) for name, value in small.items()}
