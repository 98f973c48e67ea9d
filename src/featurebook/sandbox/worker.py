"""The worker process's request loop: runs cells, then evaluates answers on request.

Requests arrive pickled, because the grader is trusted. Replies are JSON, because the worker is not.
"""

import functools
import os
import re
import sys
import tempfile
from json import dumps
from multiprocessing.connection import Connection
from os import _exit, getpid
from pathlib import Path
from pickle import loads

from featurebook.checks.evaluation import evaluate_in_namespace, find_referenced_names
from featurebook.checks.serialization import MAX_MESSAGE_LENGTH
from featurebook.checks.variants import load_student_parameters, normalize_student_id
from featurebook.sandbox import portable_pickle  # noqa: F401  A sandboxed worker cannot import it.
from featurebook.sandbox.definition_history import DefinitionHistory
from featurebook.sandbox.missing_resources import pop_missing_resource
from featurebook.sandbox.path_redirection import set_redirection_root
from featurebook.sandbox.scratch_directories import DATA_DIRECTORY, TEMPORARY_DIRECTORY
from featurebook.sandbox.shell import NotebookShell, initialize_namespace
from featurebook.sandbox.table_fallback import register_fallback_files

OUTPUT_REFERENCE = re.compile(r"Out\[|_(?<!\w_)\d")


class _RequestHandler:
    """Handles the grader's requests, and is the shell's `StatementSupervisor`."""

    def __init__(self, connection: Connection, shell: NotebookShell, data_directory: Path) -> None:
        self._data_directory = data_directory
        self._parameter_ids: list[str] = []  # The last argument of `my_numbers`, if it was called.
        self._connection, self._shell, self._pid = connection, shell, getpid()
        self._namespace = shell.user_ns
        shell.supervisor = self

    def load_parameters(self, student: object) -> object:
        """Record the id `student` and return its parameters. Bound to `my_numbers`."""
        self._parameter_ids = [normalize_student_id(student)]
        return load_student_parameters(self._data_directory, student)

    def run_cells(
        self,
        cells: list[tuple[str, int, set[tuple[int, int]]]],
        functions: list[str],
        variables: list[str],
        continue_on_error: bool,
        inspects_figures: bool,
    ) -> None:
        """Run `cells`, each a tuple of source, execution count and statement positions to skip."""
        code = "\n".join(source for source, *_ in cells)
        self._shell.renderer.defer_rendering(code, inspects_figures=inspects_figures)
        keeps_outputs = bool(OUTPUT_REFERENCE.search(code))  # Populating `Out` uses memory.
        self._functions, self.continue_on_error = functions, continue_on_error
        self._history = DefinitionHistory(self._namespace, functions, variables)
        self._list_candidates = functools.cache(self._history.list_candidates)
        inputs = self._namespace["In"]
        for source, execution_count, skipped_statements in cells:
            self._shell.displayhook.prompt_count = execution_count if keeps_outputs else 0
            inputs += [*[""] * (execution_count - len(inputs)), source]
            self._skipped_statements = skipped_statements
            self._has_failed = self.needs_second_run = False
            self._shell.run_cell(source)
            self._shell.renderer.finish_cell()
            self.send_reply(
                done=True, needs_second_run=self.needs_second_run, parameter_ids=self._parameter_ids
            )

    def describe_functions(self) -> None:
        """Reply with the global names that each candidate of each function refers to."""
        self.send_reply(**{name: self._list_references(name) for name in self._functions})

    def evaluate_queries(self, queries: list[tuple[str, int, bytes]]) -> None:
        """Reply with the outcome of each query: a name, a candidate index and the arguments."""
        self._shell.renderer.resume_rendering()
        for name, candidate_index, pickled_arguments in queries:
            candidates = self._list_candidates(name.partition(".")[0])
            with self._history.restore_values(candidates[candidate_index % len(candidates)]):
                outcome = evaluate_in_namespace(self._namespace, name, *loads(pickled_arguments))
                self.send_reply(**vars(outcome), missing_resource=pop_missing_resource())

    def start_statement(self, line: int, column: int, last_line: int) -> bool:
        is_skipped = (line, column) in self._skipped_statements
        self._has_failed |= is_skipped
        if is_skipped or (self._has_failed and not self.continue_on_error):
            return False
        self.send_reply(line=line, column=column, last_line=last_line)
        return True

    def finish_statement(self, error: BaseException | None, line: int) -> None:
        self._history.record_changes()
        missing_resource = pop_missing_resource()
        if missing_resource and not isinstance(error, ImportError):
            self.send_reply(missing_resource=missing_resource)
        if error is None:
            return
        self._has_failed = True
        if type(error) is Exception and error.__cause__:  # `%run` wraps a missing file's error.
            error = error.__cause__
        message = str(error.msg if isinstance(error, SyntaxError) else error)
        self.send_reply(
            line=line,
            error_types=[error_type.__name__ for error_type in type(error).__mro__],
            text=message[:MAX_MESSAGE_LENGTH],
            undefined_name=error.name if isinstance(error, NameError) else "",
        )

    def send_reply(self, /, **reply: object) -> None:
        if getpid() != self._pid:  # A child forked by student code must not send replies.
            _exit(0)
        self._connection.send_bytes(dumps(reply).encode())

    def _list_references(self, name: str) -> list[tuple[str, ...]]:
        references = []
        for values in self._list_candidates(name):
            with self._history.restore_values(values):
                references.append(find_referenced_names(self._namespace, name))
        return references


def serve_requests(connection: Connection, shell: NotebookShell, scratch_directory: Path) -> None:
    """Enter `scratch_directory`, then handle the grader's requests until it kills this process."""
    temporary_directory = str(scratch_directory / TEMPORARY_DIRECTORY)
    data_directory = scratch_directory / DATA_DIRECTORY
    os.environ["HOME"] = str(scratch_directory)
    os.environ["TMPDIR"] = tempfile.tempdir = temporary_directory
    os.chdir(scratch_directory)
    set_redirection_root(scratch_directory)
    sys.path += ["", str(scratch_directory), temporary_directory]
    sys.dont_write_bytecode = True  # Bytecode is stale if its source changes within a second.
    # The course's tables sort first, so a student's own file with the same name overrides it.
    files = (path for path in scratch_directory.rglob("*") if path.is_file())
    register_fallback_files(sorted(files, key=lambda path: (path.parent != data_directory, path)))
    handler = _RequestHandler(connection, shell, data_directory)
    initialize_namespace(data_directory, handler.load_parameters)
    handler.send_reply(ready=True)
    while True:
        method_name, *arguments = connection.recv()
        getattr(handler, method_name)(*arguments)
