"""The grader that the command line, Gradescope and the Submit page all use."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from featurebook.checks.model import Question
from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.grading.assignment import Assignment
from featurebook.grading.otter_api import OtterTest, load_test
from featurebook.grading.results import GradingResults, replace_surrogates
from featurebook.grading.runtime_selection import grade_on_selected_runtime
from featurebook.limits import Limits
from featurebook.sandbox.runners import Runner
from featurebook.submissions.notebook_parser import AssignmentManifest, ParsedNotebook
from featurebook.submissions.notebook_reader import InvalidSubmissionError
from featurebook.submissions.selection import find_notebook
from featurebook.submissions.submitted_files import SubmittedFile

GRADER_PACKAGES = ("checks", "grading", "sandbox", "submissions")


@dataclass(frozen=True)
class _LoadedAssignment:
    assignment: Assignment
    tests: list[OtterTest]
    digest: str


class Grader:
    """Grades submissions, loading each assignment on first use. Safe to share between threads."""

    def __init__(
        self,
        manifests: Sequence[AssignmentManifest],
        load_assignment: Callable[[str], Assignment],
        limits: Limits,
        runner: Runner,
    ) -> None:
        self.manifests, self.limits = manifests, limits
        self._load_assignment, self._runner = load_assignment, runner
        self._loaded_assignments: dict[str, _LoadedAssignment] = {}
        self._lock = threading.Lock()
        # Tests fit models in this process, and idle BLAS threads would busy-wait on workers' cores.
        threadpool_limits(1)

    def grade_files(
        self, files: Iterable[SubmittedFile], assignment: str | None = None
    ) -> GradingResults:
        """Grade the notebook among `files`. If `assignment` is set, reject other assignments."""
        try:
            return self.grade_notebook(self.find_notebook(files, assignment))
        except InvalidSubmissionError as error:
            return GradingResults("rejected", replace_surrogates(str(error)))

    def find_notebook(
        self, files: Iterable[SubmittedFile], assignment: str | None = None
    ) -> ParsedNotebook:
        """Return the notebook to grade among `files`. Raises `InvalidSubmissionError`."""
        return find_notebook(files, self.manifests, self.limits, assignment)

    def grade_notebook(self, notebook: ParsedNotebook) -> GradingResults:
        """Grade a parsed notebook. An internal error gives the status `error`."""
        try:
            loaded = self._get_loaded_assignment(notebook.manifest.name)
            return grade_on_selected_runtime(
                self._runner, notebook, loaded.assignment, loaded.tests, self.limits
            )
        except UserError:
            raise
        except Exception as error:
            logging.getLogger(__name__).debug("Grading %r failed", notebook.file, exc_info=True)
            reason = (
                "The grader failed, which is not the fault of this work. Grade it again. "
                f"{type(error).__name__}: {error}"
            )
            return GradingResults("error", replace_surrogates(reason), notebook.manifest.name)

    def get_assignment(self, name: str) -> Assignment:
        """Return the compiled assignment. Raises `UserError` if its sources are invalid."""
        return self._get_loaded_assignment(name).assignment

    def get_questions(self, name: str) -> list[Question]:
        """Return the assignment's questions, hidden cases included."""
        return [test.question for test in self._get_loaded_assignment(name).tests]

    def compute_fingerprint(self, notebook: ParsedNotebook) -> str:
        """Return a digest of the grader, runtimes, limits, assignment and `notebook` contents."""
        return compute_digest(
            self._environment_digest,
            self._get_loaded_assignment(notebook.manifest.name).digest,
            repr(
                (notebook.file, notebook.notes, notebook.misplaced_answers, notebook.saved_outputs)
            ),
            *(compute_digest(*item) for item in sorted(notebook.support_files.items())),
            *notebook.cells,
        )

    def load_slow_libraries(self) -> None:
        """Start importing `SLOW_MODULES` in the background, before any notebook needs them."""
        self._runner.load_slow_libraries()

    def _compute_runtime_fingerprint(self) -> str:
        return self._runner.runtimes.compute_fingerprint()

    @cached_property
    def _environment_digest(self) -> str:
        package = Path(__file__).parents[1]
        paths = sorted(path for name in GRADER_PACKAGES for path in (package / name).rglob("*.py"))
        sources = (path.read_text(encoding="utf-8") for path in paths)
        return compute_digest(self._compute_runtime_fingerprint(), repr(self.limits), *sources)

    def _get_loaded_assignment(self, name: str) -> _LoadedAssignment:
        with self._lock:
            if name not in self._loaded_assignments:
                assignment = self._load_assignment(name)
                tests = [
                    load_test(question_id, assignment.tests[question_id])
                    for question_id in assignment.question_ids
                ]
                digest = compute_digest(repr(assignment))
                self._loaded_assignments[name] = _LoadedAssignment(assignment, tests, digest)
            return self._loaded_assignments[name]
