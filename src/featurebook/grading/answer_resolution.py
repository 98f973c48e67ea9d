"""Chooses which candidate of each answer is graded, and evaluates it for the tests.

An answer has up to three candidates: the notebook's final state when run as Jupyter would, a
function's last definition with the values that it used, and the final state when each cell
continues on error. The first is graded unless the public checks show that another is better. Only
the chosen candidate is scored, so that no student gets two attempts at the hidden cases.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from featurebook.checks.model import Outcome, TestCall
from featurebook.grading.failures import (
    FailedStatement,
    find_overwriting_stub,
    find_root_cause,
    select_reported_failures,
)
from featurebook.grading.notebook_run import NotebookRun, RunConfig
from featurebook.grading.protocol import create_query

PublicCheck = Callable[[], bool]  # Runs one public case, and returns whether it passed.


@dataclass(frozen=True)
class _Candidate:
    run: NotebookRun
    index: int = 0


@dataclass(frozen=True)
class _CandidateScore:
    passed_checks: frozenset[PublicCheck]
    progress: int  # The highest `_rank_outcome` of its outcomes.

    def is_better_than(self, other: "_CandidateScore") -> bool:
        if self.passed_checks > other.passed_checks:
            return True
        return not other.passed_checks and self.progress > other.progress


class AnswerResolver:
    """A proxy for the student's namespace, passed to the tests as `env`."""

    def __init__(self, config: RunConfig) -> None:
        self.failures: list[FailedStatement] = []
        self.outcomes: dict[str, list[Outcome]] = defaultdict(list)  # Keyed by answer name.
        self._config, self._notebook = config, config.notebook
        self._runs = [NotebookRun(config)]
        self._chosen: dict[str, _Candidate] = {}

    @property
    def hit_limit(self) -> bool:
        return any(run.hit_limit for run in self._runs)

    @property
    def seconds_left(self) -> float:
        return min(run.seconds_left for run in self._runs)

    @property
    def guarded_failures(self) -> list[FailedStatement]:
        """The statements that handled a missing library or file without raising an exception."""
        return list(self._runs[-1].guarded_failures.values())

    @property
    def parameter_ids(self) -> set[str]:
        """The id that each run last passed to `my_numbers`."""
        return {student_id for run in self._runs for student_id in run.parameter_ids}

    def get_missing_resource(self, name: str) -> str:
        """Describe the library or file missing in a call of `name`. May quote a hidden input."""
        return (
            self._chosen[name].run.missing_resources.get(name, "") if name in self._chosen else ""
        )

    def run_notebook(self) -> list[str]:
        """Run the cells, and return a description of each failure that the student should see."""
        first_run = self._runs[0]
        first_run.run_cells()
        if first_run.needs_second_run and first_run.seconds_left > 0:
            # A separate time budget preserves `first_run.seconds_left` for evaluating answers.
            limits = replace(self._config.limits, submission_seconds=first_run.seconds_left // 2)
            second_run = NotebookRun(replace(self._config, limits=limits), first_run)
            self._runs.append(second_run)
            self._activate_run(second_run).run_cells()
            if second_run.seconds_left <= 0:
                self._runs.pop().close()
        self.failures = self._runs[-1].failures
        return list(map(str, select_reported_failures(self.failures, first_run.failures)))

    def choose_candidates(self, checks: Mapping[str, list[PublicCheck]]) -> None:
        """Choose each answer's candidate, given the public checks for each name."""
        for name, own_checks in checks.items():
            self._chosen[name] = self._find_best_candidate(name, own_checks)
        self.outcomes.clear()

    def describe_ambiguous_variables(self) -> list[str]:
        """Return a note per variable whose value differs between runs. Call before hidden cases."""
        first_run, last_run = self._runs[0], self._runs[-1]
        if not first_run.failures or first_run is last_run:
            return []
        return [
            f"{name} has one value above an error and another below it. Jupyter stops a cell at "
            "its error, so the first is the one that is checked."
            for name in self._notebook.manifest.variables
            if self._chosen.get(name) == _Candidate(first_run)
            if (later := self._read_variable(last_run, name)).kind == "value"
            if repr(later.value) != repr(self._read_variable(first_run, name).value)
        ]

    def list_alternatives(self, names: Sequence[str]) -> Iterator["AnswerResolver"]:
        """Yield a resolver for each run's final state of `names`, except the chosen state."""
        for run in self._runs:
            alternative = copy.copy(self)
            alternative._chosen = self._chosen | dict.fromkeys(names, _Candidate(run))
            alternative.outcomes = defaultdict(list)
            if alternative._chosen != self._chosen:
                yield alternative

    def prefetch_queries(self, calls: Iterable[TestCall]) -> None:
        """Batch `calls` if there is one run. With two, the inactive worker would be unmonitored."""
        if len(self._runs) == 1:
            indexes = {name: candidate.index for name, candidate in self._chosen.items()}
            self._runs[0].prefetch_queries(
                create_query(call.name, indexes.get(call.name.partition(".")[0], 0), call.arguments)
                for call in calls
                if not call.view
            )

    def evaluate_answer(self, path: str, *arguments: Any) -> Outcome:
        """Evaluate the chosen candidate, as `evaluate_in_namespace` does in a namespace."""
        name = path.partition(".")[0]
        if name not in self._chosen:
            self._chosen[name] = self._find_defining_candidate(name)
        candidate = self._chosen[name]
        query = create_query(path, candidate.index, *arguments)
        outcome = self._add_cause(name, self._activate_run(candidate.run).evaluate_query(query))
        self.outcomes[name].append(outcome)
        return outcome

    def close(self) -> None:
        for run in self._runs:
            run.close()

    def _find_defining_candidate(self, name: str) -> _Candidate:
        first_run, last_run = self._runs[0], self._runs[-1]
        if first_run is last_run or self._read_variable(first_run, name).kind != "missing":
            return _Candidate(first_run)
        return _Candidate(last_run)

    def _read_variable(self, run: NotebookRun, name: str) -> Outcome:
        return self._activate_run(run).evaluate_query(create_query(name))

    def _find_best_candidate(self, name: str, checks: list[PublicCheck]) -> _Candidate:
        best, *others = (
            _Candidate(run, index)
            for run in self._runs
            for index in range(len(run.references.get(name, [()])))
        )
        if not others:
            return best
        best_score = self._score_candidate(name, best, checks)
        for candidate in others:
            if len(best_score.passed_checks) == len(checks):
                break
            score = self._score_candidate(name, candidate, checks)
            if score.is_better_than(best_score):
                best, best_score = candidate, score
        return best

    def _score_candidate(
        self, name: str, candidate: _Candidate, checks: list[PublicCheck]
    ) -> _CandidateScore:
        self._chosen[name] = candidate
        self.outcomes.clear()
        passed_checks = frozenset(check for check in checks if check())
        progress = max(map(_rank_outcome, self.outcomes[name]), default=0)
        return _CandidateScore(passed_checks, progress)

    def _activate_run(self, run: NotebookRun) -> NotebookRun:
        for other_run in self._runs:
            if other_run is not run:
                other_run.release_memory()
        return run

    def _add_cause(self, name: str, outcome: Outcome) -> Outcome:
        """Attach the earlier failure that explains a missing answer or a `NameError`."""
        if not outcome.undefined_name and outcome.kind not in ("missing", "stub"):
            return outcome
        cause = find_root_cause(outcome.undefined_name or name, self.failures)
        if not cause and outcome.kind == "stub":
            cause = find_overwriting_stub(name, self._notebook.code)
        return replace(outcome, cause=str(cause or self._notebook.misplaced_answers.get(name, "")))


def _rank_outcome(outcome: Outcome) -> int:
    """Return the rank of `outcome.kind`, from 0 (`missing`) to 4 (`value`)."""
    if outcome.kind == "error":
        return 2 if outcome.undefined_name else 3
    return {"missing": 0, "stub": 1, "stopped": 3, "value": 4}[outcome.kind]
