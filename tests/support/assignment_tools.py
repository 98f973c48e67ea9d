"""Compiles the course's assignments, and evaluates answers in this process, without a sandbox."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from featurebook.authoring import Answers, Function
from featurebook.checks.runner import evaluate_test_case
from featurebook.course.compiler import build_questions, suppress_output
from featurebook.course.layout import Course
from featurebook.course.sources import AssignmentSources, read_sources

COURSE = Course(Path(__file__).parents[2])
# Every assignment except the project.
ASSIGNMENT_NAMES = ["galton", "interactions", "least-squares", "pipelines", "tfidf"]


@dataclass(frozen=True)
class CompiledAssignment:
    sources: AssignmentSources
    questions: dict  # Keyed by question id.
    solution: dict  # The namespace of solution.py.

    @property
    def function_specs(self):
        return [spec for spec in self.sources.questions if isinstance(spec, Function)]

    @property
    def answers_specs(self):
        return [spec for spec in self.sources.questions if isinstance(spec, Answers)]

    def run_code(self, code):
        """Run `code` in a copy of the solution's namespace, and return the copy."""
        namespace = dict(self.solution)
        with suppress_output():
            exec(code, namespace)
        return namespace

    def evaluate_cases(self, question_id, code):
        """Return the result of every case of a question, with `code` as its answer."""
        question, namespace = self.questions[question_id], self.run_code(code)
        with suppress_output():
            return [
                evaluate_test_case(question, index, namespace)
                for index in range(len(question.cases))
            ]

    def find_first_failure(self, question_id, code):
        """Return the result of the first case in which `code` loses points, or None."""
        question, namespace = self.questions[question_id], self.run_code(code)
        with suppress_output():
            for index, case in enumerate(question.cases):
                if case.points:
                    result = evaluate_test_case(question, index, namespace)
                    if not result.passed:
                        return result
        return None


@cache
def build_assignment(name, course=COURSE):
    sources = read_sources(course, name)
    questions = {question.id: question for question in build_questions(course, sources)}
    return CompiledAssignment(sources, questions, sources.run_solution())


def read_exercise_page(name):
    return (COURSE.root / "exercises" / f"{name}.md").read_text("utf-8")


def create_course_with_settings(directory, **settings):
    """Return a course in `directory` with the bundled assignments and the given `settings`."""
    (directory / "autograder").mkdir(parents=True)
    assignment_paths = [f"autograder/{name}" for name in ASSIGNMENT_NAMES]
    for path in ["_config.yml", "chapters", "data", *assignment_paths]:
        (directory / path).symlink_to(COURSE.root / path)
    (directory / "autograder" / "settings.yml").write_text(yaml.safe_dump(settings))
    return Course(directory)
