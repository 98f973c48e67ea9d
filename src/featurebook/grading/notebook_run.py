"""One run of a notebook, in a worker whose limits are enforced.

When a statement exceeds a limit or crashes Python, the worker is discarded and the notebook is
replayed in a new one, without that statement. Queries are sent in batches and their replies read
sequentially, since a round trip per query would add about 10% to a notebook's run time.
"""

import contextlib
import re
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from featurebook.checks.model import Outcome
from featurebook.grading.assignment import Assignment
from featurebook.grading.error_classification import is_missing_resource_error
from featurebook.grading.failures import FailedStatement
from featurebook.grading.protocol import (
    ProtocolError,
    Query,
    create_query,
    parse_reply,
    read_integer,
    read_outcome,
    read_references,
    read_string,
    read_strings,
)
from featurebook.limits import MB, Limits
from featurebook.sandbox.preloads import select_preloads
from featurebook.sandbox.processes import START_TIMEOUT_SECONDS, GraderError
from featurebook.sandbox.runners import Runner
from featurebook.sandbox.scratch_directories import DATA_DIRECTORY
from featurebook.sandbox.watchdog import POLL_SECONDS, Watchdog, describe_memory_violation
from featurebook.submissions.notebook_parser import ParsedNotebook

MAX_FAILURES = 300
NO_OP_CELL = re.compile(r'(grader\.check\("\w+"\))?')
CRASHED = "ended or crashed Python"


@dataclass(frozen=True)
class RunConfig:
    """The notebook and assignment to run, with the runner, runtime and limits to use."""

    runner: Runner
    runtime_name: str
    notebook: ParsedNotebook
    assignment: Assignment
    limits: Limits


class _Position(NamedTuple):
    """The start position of a statement. A `line` of 0 denotes the whole cell."""

    cell_number: int
    line: int = 0
    column: int = 0


class _WorkerStoppedError(Exception):
    """The worker was killed or has crashed. The message completes "Your code ..."."""


class NotebookRun:
    """Runs the cells and evaluates queries.

    An error ends its cell, as in Jupyter. A run that has a `previous_run` continues on error.
    """

    def __init__(self, config: RunConfig, previous_run: "NotebookRun | None" = None) -> None:
        self.hit_limit = False
        self.needs_second_run = False  # An error skipped a statement that might have succeeded.
        self.failures: list[FailedStatement] = []
        # Statements that accessed a missing library or file without raising an exception.
        self.guarded_failures: dict[_Position, FailedStatement] = {}
        self.missing_resources: dict[str, str] = {}  # Resources missing in calls, by answer name.
        self.parameter_ids: tuple[str, ...] = ()  # The last argument of `my_numbers`, if any.
        self.references: dict[str, list[tuple[str, ...]]] = {}  # See `read_references`.
        self._config, self._notebook, self._limits = config, config.notebook, config.limits
        self._continue_on_error = previous_run is not None
        self._stopped_statements: dict[_Position, FailedStatement] = (
            dict(previous_run._stopped_statements) if previous_run else {}
        )
        self._has_run_cells = False
        self._outcomes: dict[Query, Outcome] = {}
        self._prefetched_queries: list[Query] = []
        self._pending_queries: deque[Query] = deque()
        self._seconds_used = 0.0  # By workers that have been closed.
        self._worker_cleanup: contextlib.ExitStack | None = None

    @property
    def seconds_left(self) -> float:
        current_seconds = self._watchdog.seconds_used if self._worker_cleanup else 0
        return self._limits.submission_seconds - self._seconds_used - current_seconds

    def run_cells(self) -> None:
        """Run the notebook and set `failures`. A later replay could quote hidden inputs."""
        failures = self._ensure_worker() | self._stopped_statements
        self._has_run_cells = True
        self.failures = [self._extend_skipped_lines(failures[key]) for key in sorted(failures)]
        with contextlib.suppress(_WorkerStoppedError), self._limit_step(self._limits.case_seconds):
            self._worker.connection.send(("describe_functions",))
            self.references = read_references(self._receive_reply())
        # Variables are read first, since a function that the tests call could change one.
        queries = [create_query(name) for name in self._notebook.manifest.variables]
        self.prefetch_queries(queries)
        for query in queries:
            self.evaluate_query(query)

    def prefetch_queries(self, queries: Iterable[Query]) -> None:
        """Send `queries` in the same batch as the next query that is evaluated."""
        self._prefetched_queries = list(queries)

    def evaluate_query(self, query: Query) -> Outcome:
        """Return the outcome of `query`, which is evaluated at most once."""
        while query not in self._outcomes:
            batch = []
            if not self._pending_queries:
                self._ensure_worker()
                requested = dict.fromkeys([query, *self._prefetched_queries])
                batch = [other for other in requested if other not in self._outcomes]
                self._prefetched_queries = []
                self._pending_queries += batch
            next_query = self._pending_queries.popleft()
            self._outcomes[next_query] = self._receive_outcome(next_query, batch)
        return self._outcomes[query]

    def release_memory(self) -> None:
        """Close the worker if it uses over 25% of `memory_mb`. It is restarted on demand.

        Two workers above that threshold could exceed Gradescope's memory limit.
        """
        threshold = self._limits.memory_mb * MB / 4
        if self._worker_cleanup and self._watchdog.get_memory_usage() > threshold:
            self.close()

    def close(self) -> None:
        self._pending_queries.clear()
        if self._worker_cleanup:
            cleanup, self._worker_cleanup = self._worker_cleanup, None
            cleanup.close()
            # Counting at least `POLL_SECONDS` per worker bounds the number of restarts.
            self._seconds_used += max(self._watchdog.seconds_used, POLL_SECONDS)

    def _receive_outcome(self, query: Query, unsent_batch: list[Query]) -> Outcome:
        # A query with a view, such as a model or a table of features, uses `cell_seconds`.
        timeout = self._limits.cell_seconds if query.has_view else self._limits.case_seconds
        try:
            with self._limit_step(timeout):
                if unsent_batch:
                    queries = [
                        (unsent.name, unsent.candidate_index, unsent.pickled_arguments)
                        for unsent in unsent_batch
                    ]
                    self._worker.connection.send(("evaluate_queries", queries))
                outcome = read_outcome(reply := self._receive_reply())
                if description := read_string(reply.get("missing_resource")):
                    self.missing_resources[query.name.partition(".")[0]] = description
                if "MemoryError" in outcome.error_types:
                    raise _WorkerStoppedError(describe_memory_violation(self._limits))
                return outcome
        except _WorkerStoppedError as error:
            candidates = self.references.get(query.name.partition(".")[0])
            names = candidates[query.candidate_index] if candidates else ()
            return Outcome("stopped", text=f"Your code {error}.", referenced_names=names)

    def _ensure_worker(self) -> dict[_Position, FailedStatement]:
        """Replay the notebook until a worker completes every cell. Return the failed statements."""
        failures: dict[_Position, FailedStatement] = {}
        while not self._worker_cleanup and self.seconds_left > 0:
            cells = dict(self._list_cells_to_run())
            self._start_worker(list(cells.values()))
            for cell_number, (source, *_) in cells.items():
                if self._worker_cleanup:
                    self._monitor_cell(cell_number, source, failures)
        return failures

    def _list_cells_to_run(self) -> Iterator[tuple[int, tuple[str, int, set[tuple[int, int]]]]]:
        """Yield each cell's number with its source, execution count and statements to skip."""
        execution_count = 0
        for cell_number, source in enumerate(self._notebook.code, 1):
            if source.strip():
                execution_count += 1
            skipped = {
                (position.line, position.column)
                for position in self._stopped_statements
                if position.cell_number == cell_number
            }
            if NO_OP_CELL.fullmatch(source.strip()) or (0, 0) in skipped:
                continue
            # In Jupyter, a restart discards everything that a `%%time` cell has done.
            if skipped and not self._continue_on_error and source.lstrip().startswith("%%time"):
                self.needs_second_run = True
            else:
                yield cell_number, (source, execution_count, skipped)

    def _monitor_cell(
        self, cell_number: int, source: str, failures: dict[_Position, FailedStatement]
    ) -> None:
        """Read the worker's replies for one cell, and add its errors to `failures`."""
        position, lines = _Position(cell_number), range(1, source.count("\n") + 2)
        try:
            with self._limit_step(self._limits.cell_seconds):
                while "done" not in (reply := self._receive_reply()):
                    line = read_integer(reply.get("line"))
                    if description := read_string(reply.get("missing_resource")):
                        if not self._has_run_cells and len(self.guarded_failures) < MAX_FAILURES:
                            self.guarded_failures[position] = FailedStatement(
                                cell_number,
                                source,
                                lines.start,
                                description,
                                lines,
                                lacks_resource=True,
                            )
                    elif not (error_types := read_strings(reply.get("error_types"))):
                        column = read_integer(reply.get("column"), minimum=0)
                        position = _Position(cell_number, line, column)
                        lines = range(line, read_integer(reply.get("last_line")) + 1)
                    elif "MemoryError" in error_types:
                        # Restart the worker to free the statement's allocations for later cells.
                        raise _WorkerStoppedError(describe_memory_violation(self._limits))
                    elif len(failures) < MAX_FAILURES:
                        text = read_string(reply.get("text"))
                        failures[position] = FailedStatement(
                            cell_number,
                            source,
                            line,
                            message=f"{error_types[0]}: {text}",
                            skipped_lines=lines,
                            undefined_name=read_string(reply.get("undefined_name")),
                            error_type=error_types[0],
                            lacks_resource=is_missing_resource_error(error_types, text),
                        )
                self.needs_second_run |= bool(reply.get("needs_second_run"))
                self.parameter_ids = read_strings(reply.get("parameter_ids"))
        except _WorkerStoppedError as error:
            if position in self._stopped_statements:  # Stopped again, so skip the whole cell.
                position = _Position(cell_number)
            self._stopped_statements[position] = FailedStatement(
                cell_number,
                source,
                lines.start,
                message=f"This {error}, so it was stopped.",
                skipped_lines=lines,
                exceeded_limit=str(error) != CRASHED,
            )

    def _extend_skipped_lines(self, failure: FailedStatement) -> FailedStatement:
        """Extend `failure.skipped_lines` to the cell's end, unless the run continues on error."""
        if self._continue_on_error:
            return failure
        end = failure.cell_source.count("\n") + 2
        return replace(failure, skipped_lines=range(failure.skipped_lines.start, end))

    def _start_worker(self, cells: object) -> None:
        config, manifest = self._config, self._notebook.manifest
        files = self._notebook.support_files | {
            f"{DATA_DIRECTORY}/{name}": text.encode()
            for name, text in config.assignment.tables.items()
        }
        modules = [*select_preloads("\n".join(self._notebook.code)), *config.assignment.imports]
        with contextlib.ExitStack() as stack:
            self._worker = stack.enter_context(
                config.runner.start_worker(config.runtime_name, files, modules, self._limits)
            )
            # No student code has run yet, so this one reply can be trusted.
            has_replied = self._worker.connection.poll(START_TIMEOUT_SECONDS)
            reply = self._receive_reply() if has_replied else {}
            if "ready" not in reply:
                raise GraderError(f"the sandbox did not start. {reply.get('error', '')}")
            self._watchdog = Watchdog(self._worker, self._limits)
            stack.callback(self._watchdog.close)
            names = manifest.functions, manifest.variables
            options = self._continue_on_error, config.assignment.inspects_figures
            self._worker.connection.send(("run_cells", cells, *names, *options))
            self._worker_cleanup = stack.pop_all()

    def _receive_reply(self) -> dict[str, Any]:
        reply = parse_reply(self._worker.connection.recv_bytes(self._limits.reply_mb * MB))
        directory = self._worker.scratch_directory
        is_os_error = "OSError" in read_strings(reply.get("error_types"))
        if is_os_error and shutil.disk_usage(directory).free < MB:
            raise GraderError(f"the disk that holds {directory.parents[1]} is full")
        return reply

    @contextlib.contextmanager
    def _limit_step(self, timeout: float) -> Iterator[None]:
        """Enforce the limits on one exchange with the worker, and close it on a violation."""
        budget, seconds_left = self._limits.submission_seconds, self.seconds_left
        try:
            if seconds_left <= 0:
                raise _WorkerStoppedError(
                    f"came after the notebook had used all of its {budget:g} seconds"
                )
            if seconds_left <= budget / 2:  # Infinite loops must leave time for later answers.
                timeout /= 10
            with self._watchdog.monitor_step(timeout):
                try:
                    yield
                except (EOFError, OSError, ProtocolError):
                    raise _WorkerStoppedError(self._watchdog.violation or CRASHED) from None
                if self._watchdog.violation:
                    raise _WorkerStoppedError(self._watchdog.violation)
        except _WorkerStoppedError:
            self.hit_limit = True
            self.close()
            raise
