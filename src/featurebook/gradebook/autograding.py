"""Grades stored submissions in parallel, and saves each submission's results on completion."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool

from tqdm import tqdm

from featurebook.digest import compute_digest
from featurebook.gradebook.answers import hash_answers
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.models import (
    OVERSIZED,
    UNREADABLE,
    AutogradeResult,
    StoredFile,
    Submission,
)
from featurebook.gradebook.outdated_parameters import reuse_autograded_questions
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.gradebook.submission_rows import insert_result
from featurebook.grading.grader import Grader
from featurebook.grading.results import GradingResults
from featurebook.limits import MB
from featurebook.lms.registry import LOCAL_FILES
from featurebook.sandbox.preloads import PACKAGES
from featurebook.submissions.candidates import Candidate, CandidateReader
from featurebook.submissions.code_structure import hash_code_structure
from featurebook.submissions.file_status import SelectionFlag
from featurebook.submissions.notebook_parser import ParsedNotebook
from featurebook.submissions.notebook_reader import (
    CLEAR_OUTPUTS,
    SAVE_AGAIN,
    InvalidSubmissionError,
)
from featurebook.submissions.selection import Selection, select_notebook
from featurebook.submissions.submitted_files import SubmittedFile

MAX_ALTERNATIVES = 4  # Maximum number of non-selected files graded per submission.
SLOW_IMPORT = re.compile(rf"(?:import|from) (?:{'|'.join(PACKAGES)})".encode())


@dataclass
class Autograder:
    """Grades submissions from their stored copies, reusing results whose inputs are unchanged."""

    grader: Grader
    directory: OutputDirectory
    course_root: str
    is_built_in_course: bool
    chosen_code: Collection[str] = ()  # The `code_sha256` of each manually selected file.
    reused_ids: set[int] = field(default_factory=set)

    def grade_submissions(
        self,
        submissions: Sequence[Submission],
        job_count: int,
        save: Callable[[Submission], None],
    ) -> list[Submission]:
        """Return `submissions` with current results. `save` is called in the calling thread."""
        pending = []
        finished = []
        for submission in submissions:
            inputs_sha256 = self._hash_inputs(submission)
            if submission.needs_autograding or submission.inputs_sha256 != inputs_sha256:
                pending.append(replace(submission, inputs_sha256=inputs_sha256))
            else:
                self.reused_ids.add(submission.id)
                finished.append(submission)
        if not pending:
            return finished
        # Submissions not in `slow_ids` are graded first, while the libraries are preloaded.
        slow_ids = {s.id for s in pending if len(pending) > 1 and self._has_slow_import(s)}
        if slow_ids:
            self.grader.load_slow_libraries()
        pending.sort(key=lambda submission: submission.id in slow_ids)
        is_hidden = True if len(pending) == 1 else None  # None disables the bar on a non-TTY.
        progress = tqdm(desc="Grading", total=len(pending), unit=" submission", disable=is_hidden)
        # Unlike an executor, this pool does not make Ctrl-C wait for a student's infinite loop.
        with ThreadPool(min(job_count, len(pending))) as pool, progress:
            for submission in pool.imap_unordered(self._grade_submission, pending):
                save(submission)
                finished.append(submission)
                progress.update()
        return finished

    def _hash_inputs(self, submission: Submission) -> str:
        """Return a digest of everything that selection and grading depend on."""
        manifests = self.grader.manifests
        fingerprints = [
            self.grader.compute_fingerprint(ParsedNotebook(manifest, "", []))
            for manifest in manifests
            if manifest.name == submission.assignment
        ]
        attempt_ids = [attempt.id for attempt in submission.attempts]
        chosen = [r.code_sha256 for r in submission.results if r.code_sha256 in self.chosen_code]
        settings = (self.course_root, self.is_built_in_course, manifests, self.grader.limits)
        return compute_digest(repr((attempt_ids, sorted(chosen), settings)), *fingerprints)

    def _has_slow_import(self, submission: Submission) -> bool:
        """Return whether a file matches `SLOW_IMPORT`. This affects only the grading order."""
        paths = (self.directory.get_copy_path(f.sha256) for f in submission.attempts[0].files)
        small_paths = (path for path in paths if path.is_file() and path.stat().st_size < MB)
        return any(SLOW_IMPORT.search(path.read_bytes()) for path in small_paths)

    def _grade_submission(self, submission: Submission) -> Submission:
        reader = CandidateReader(
            self.grader.manifests, self.grader.limits, submission.assignment or None
        )
        # Format version 1 stored no copies, so only the results of such an attempt remain.
        stored = [a for a in submission.attempts if any(file.sha256 for file in a.files)]
        has_choice = any(result.code_sha256 in self.chosen_code for result in submission.results)
        if submission.source == LOCAL_FILES and not has_choice:
            stored = stored[:1]  # Grade only a local file's latest attempt.
        attempts = [{f.path: self._open_copy(f) for f in attempt.files} for attempt in stored]
        selection = select_notebook(attempts, reader)

        def grade_selection(selected: Selection) -> AutogradeResult:
            candidate = selected.candidate
            attempt = stored[candidate.attempt_index] if candidate else submission.attempts[0]
            return replace(
                self._grade_notebook(selected, submission),
                path=candidate.submitted_path if candidate else attempt.files[0].path,
                is_late=attempt.is_late,
            )

        results = [grade_selection(selection)]
        for candidate in self._list_alternatives(selection):
            result = grade_selection(select_notebook(attempts, reader, chosen=candidate))
            results.append(replace(result, is_tied=selection.is_tied_with(candidate)))
        flags = {flag.value: note for flag, note in selection.flags.items()}
        results, flags = _keep_earlier_results(results, submission.results, flags)
        has_error = any(result.results.status == "error" for result in results)
        return replace(
            submission,
            needs_autograding=False,
            inputs_sha256="" if has_error else submission.inputs_sha256,
            course_root=self.course_root,
            is_built_in_course=self.is_built_in_course,
            flags=flags,
            file_statuses=[(c.path, c.status.value) for c in selection.candidates],
            results=tuple(results),
        )

    def _open_copy(self, file: StoredFile) -> SubmittedFile:
        path = self.directory.get_copy_path(file.sha256)
        if path.is_file():
            return replace(SubmittedFile.from_path(path, file.name), upload_order=file.upload_order)
        limit = self.grader.limits.file_mb
        problems = {
            OVERSIZED: f"is larger than the limit of {limit} MB. {CLEAR_OUTPUTS}",
            UNREADABLE: f"cannot be unzipped: it is damaged or has a password. {SAVE_AGAIN}",
        }

        def raise_error() -> bytes:
            problem = problems.get(file.sha256, "has no stored copy.")
            raise InvalidSubmissionError(f"{file.name} {problem}")

        return SubmittedFile(file.name, 0, raise_error, file.upload_order)

    def _list_alternatives(self, selection: Selection) -> list[Candidate]:
        """Return up to `MAX_ALTERNATIVES` non-selected candidates with distinct code, by rank."""
        versions: dict[str, Candidate] = {}
        for candidate in selection.candidates:
            if candidate.notebook and candidate.answer_count:
                versions.setdefault(_hash_cells(candidate.notebook), candidate)
        if selection.notebook:
            versions.pop(_hash_cells(selection.notebook), None)
        ranked = sorted(
            versions,
            key=lambda sha: (
                sha not in self.chosen_code,
                not selection.is_tied_with(versions[sha]),
            ),
        )
        return [versions[sha256] for sha256 in ranked[:MAX_ALTERNATIVES]]

    def _grade_notebook(self, selection: Selection, submission: Submission) -> AutogradeResult:
        if not (notebook := selection.notebook):
            rejected = GradingResults("rejected", selection.rejection, submission.assignment)
            return AutogradeResult(rejected, path="")
        fingerprint = self.grader.compute_fingerprint(notebook)
        for earlier in submission.results:
            if earlier.fingerprint == fingerprint and earlier.results.status == "graded":
                if earlier is submission.results[0]:
                    self.reused_ids.add(submission.id)
                return replace(earlier, is_tied=False)
        code_sha256 = self.directory.store_copy("\0".join(notebook.cells))
        same_code = [result for result in submission.results if result.code_sha256 == code_sha256]
        results = self.grader.grade_notebook(notebook)
        results = reuse_autograded_questions(results, [result.results for result in same_code])
        tests = self.grader.get_assignment(notebook.manifest.name).tests
        return AutogradeResult(
            results=results,
            path="",
            fingerprint=fingerprint,
            code_sha256=code_sha256,
            tests_sha256=compute_digest(*tests.values()),
            structure_sha256=hash_code_structure(notebook.cells, notebook.manifest.functions),
            answer_hashes=hash_answers(results, notebook.cells, next(iter(same_code), None)),
        )


def save_results(gradebook: Gradebook, submission: Submission) -> None:
    """Replace a submission's stored results, in one transaction."""
    with gradebook.transaction():
        gradebook.update(
            "submission",
            submission.id,
            needs_autograding=False,
            inputs_sha256=submission.inputs_sha256,
            course_root=submission.course_root,
            is_built_in_course=submission.is_built_in_course,
            flags_json=json.dumps(submission.flags),
            file_statuses_json=json.dumps(submission.file_statuses),
        )
        gradebook.execute("DELETE FROM autograde_result WHERE submission_id = ?", submission.id)
        for result in submission.results:
            insert_result(gradebook, submission.id, result)


def _hash_cells(notebook: ParsedNotebook) -> str:
    return compute_digest("\0".join(notebook.cells))


def _keep_earlier_results(
    results: list[AutogradeResult], earlier: Sequence[AutogradeResult], flags: Mapping[str, str]
) -> tuple[list[AutogradeResult], dict[str, str]]:
    """Return `results` plus the `earlier` results of files not regraded, and the updated flags."""
    current_code = {result.code_sha256 for result in results if result.results.questions}
    kept = [
        replace(result, is_tied=False)
        for result in earlier
        if result.results.questions and result.code_sha256 not in current_code
    ]
    selected = results[0].results
    if selected.status != "rejected" or not kept:
        return results + kept, dict(flags)
    note = f"Not used: {selected.reason}"
    notes = tuple(dict.fromkeys([*kept[0].results.notes, note]))
    fallback = replace(kept[0], results=replace(kept[0].results, notes=notes))
    return [fallback, *results[1:], *kept[1:]], {**flags, SelectionFlag.UNREADABLE_FILE.value: note}
