"""Reads an assignment's private files from `autograder/NAME/`."""

import re
import runpy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType, SimpleNamespace
from typing import Any

from featurebook.authoring import Answers, QuestionSpec
from featurebook.checks.model import JudgingFunction, Parameters
from featurebook.checks.variants import BOOK_VARIANT
from featurebook.course.layout import Course, read_text_file, read_yaml, reject_conflict_markers
from featurebook.course.settings import read_settings
from featurebook.course.variants import create_random_state, draw_variants
from featurebook.digest import compute_digest
from featurebook.errors import UserError, wrap_author_errors

REQUIRED_FILES = ("questions.py", "solution.py", "mistakes.yml")
SECTION_MARKER = re.compile(r"^# %% (\S+)\n", re.MULTILINE)

Namespace = dict[str, Any]


@dataclass(frozen=True)
class KnownMistake:
    """One entry of `mistakes.yml`."""

    id: str
    question: str
    title: str
    hint: str
    lesson: str
    code: str

    def run_code(self, solution: Namespace) -> Namespace:
        """Run `code` in a copy of the `solution` namespace, and return the copy."""
        namespace = dict(solution)
        source_name = f"the code of {self.id} in mistakes.yml"
        with wrap_author_errors(source_name):
            exec(compile(self.code, source_name, "exec"), namespace)
        return namespace


@dataclass(frozen=True)
class AssignmentSources:
    """An assignment's questions, solution, known mistakes and variants."""

    name: str
    directory: Path
    questions: list[QuestionSpec]
    solution: dict[str, str]  # The code of each answer cell, by question id.
    mistakes: list[KnownMistake]
    variants: list[Parameters]  # Empty without a `versions.py`.

    @property
    def solution_path(self) -> Path:
        return self.directory / "solution.py"

    def run_solution(self, variant_index: int = BOOK_VARIANT) -> Namespace:
        """Run `solution.py` with a variant's parameters in `mine`, and return its namespace."""
        parameters = self.variants[variant_index] if self.variants else {}
        namespace = {
            "__file__": str(self.solution_path),
            "__name__": "solution",
            "mine": SimpleNamespace(**parameters),
        }
        with wrap_author_errors(self.solution_path):
            exec(self._compiled_solution, namespace)
        return namespace

    @cached_property
    def _compiled_solution(self) -> CodeType:
        return compile(self.solution_path.read_bytes(), self.solution_path, "exec")

    def read_solution_preamble(self) -> str:
        """Return the code above the first section marker, which is excluded from notebooks."""
        return SECTION_MARKER.split(read_text_file(self.solution_path))[0]

    def get_judging_function(self, name: str) -> JudgingFunction:
        """Return the function `name` of `judging.py`. Raise `UserError` if it is missing."""
        path = self.directory / "judging.py"
        with wrap_author_errors(path):
            if not path.is_file() or name not in runpy.run_path(str(path)):
                raise UserError(f"autograder/{self.name}/judging.py needs a function {name}.")
        return JudgingFunction(read_text_file(path), name)

    def read_alternatives(self, file_name: str = "alternatives.yml") -> dict[str, list[str]]:
        """Return alternative answers' code by question id, or {} if `file_name` is missing."""
        path = self.directory / file_name
        return dict(read_yaml(path) or {}) if path.exists() else {}

    def build_answer_cell(self, mistake: KnownMistake) -> str:
        """Return the answer cell of a student who makes only `mistake`."""
        spec = next(spec for spec in self.questions if spec.id == mistake.question)
        if isinstance(spec, Answers):  # The mistake's code sets only the wrong variables.
            return f"{self.solution[spec.id]}\n{mistake.code}"
        return mistake.code


def split_solution(code: str) -> dict[str, str]:
    """Return, by question id, the code of each `# %% ID` section of a `solution.py`."""
    _, *parts = SECTION_MARKER.split(code)
    return {
        question_id: section.strip()
        for question_id, section in zip(parts[::2], parts[1::2], strict=True)
    }


def compute_assignment_checksum(course: Course, name: str) -> str:
    """Return a checksum of the assignment's Python files.

    The checksum is published in handouts, so it must not depend on the private seed.
    """
    paths = sorted((course.root / "autograder" / name).glob("*.py"))
    return compute_digest(*(path.read_bytes().replace(b"\r\n", b"\n") for path in paths))[:8]


def read_sources(course: Course, name: str) -> AssignmentSources:
    """Read the assignment `name`. Raise `UserError` if a file is missing or invalid."""
    directory = course.root / "autograder" / name
    for file_name in REQUIRED_FILES:
        if not (directory / file_name).is_file():
            raise UserError(f"exercises/{name}.md needs autograder/{name}/{file_name}. Add it.")
    reject_conflict_markers(*directory.glob("*.py"), *directory.glob("*.yml"))
    solution = split_solution(read_text_file(directory / "solution.py"))
    try:
        mistakes = [KnownMistake(**entry) for entry in read_yaml(directory / "mistakes.yml") or []]
    except TypeError as error:
        raise UserError(
            f"Each entry of autograder/{name}/mistakes.yml needs exactly id, question, title, "
            f"hint, lesson and code: {error}"
        ) from error
    return AssignmentSources(
        name=name,
        directory=directory,
        questions=read_questions(course, name),
        solution=solution,
        mistakes=mistakes,
        variants=draw_variants(course, name),
    )


def read_questions(course: Course, name: str) -> list[QuestionSpec]:
    """Run the assignment's `questions.py` with the course's seed, and return its questions."""
    rng = create_random_state(read_settings(course).seed, name)
    path = course.root / "autograder" / name / "questions.py"
    with wrap_author_errors(path):
        try:
            specs = list(runpy.run_path(str(path))["questions"](rng))
        except TypeError as error:
            if "'any_column_order'" not in str(error):
                raise
            raise UserError(
                f'{path} uses any_column_order, which is now ignore=["column order"]. Run '
                "`featurebook upgrade` to migrate this course."
            ) from error
        question_ids = [spec.id for spec in specs]
    for question_id in question_ids:
        if question_ids.count(question_id) > 1:
            raise UserError(f"{path} has two questions with the id {question_id}. Change one.")
    return specs
