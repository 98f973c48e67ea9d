"""Generates each exam version's questions from the course's private seed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil
from random import Random

from featurebook.course.layout import Course
from featurebook.course.practice_functions import (
    PRACTICE_DIRECTORY,
    draw_distinct_problems,
    draw_published_problems,
    load_practice_function,
)
from featurebook.course.settings import read_settings
from featurebook.digest import compute_digest
from featurebook.errors import UserError, wrap_author_errors
from featurebook.exams.bank import BankEntry
from featurebook.exams.forms import compute_judgement_form, compute_problem_form
from featurebook.exams.judgement import JudgementQuestion
from featurebook.exams.topics import QuestionSource
from featurebook.exams.versions import Candidate, ContentT, count_constant_answers, order_candidates
from featurebook.release.practice import Problem

NUMBER_PATTERN = re.compile(r"(?:[-−] ?)?\d+(?:\.\d+)?")
MAX_JUDGEMENT_DRAWS = 1000
MINUTES_PER_POINT = 2


@dataclass(frozen=True)
class ExamQuestion:
    """One version of a drill or of a judgement question."""

    title: str
    content: Problem | JudgementQuestion
    plot_svg: str = ""

    @property
    def is_judgement(self) -> bool:
        return isinstance(self.content, JudgementQuestion)

    @property
    def points(self) -> float:
        """The rubric's total, or one point for each blank of a drill."""
        if isinstance(self.content, JudgementQuestion):
            return self.content.points
        return len(self.content.blanks)


@dataclass(frozen=True)
class Paper:
    """One version of an exam."""

    version: int
    questions: Sequence[ExamQuestion]

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions)

    @property
    def default_minutes(self) -> int:
        """MINUTES_PER_POINT for each point, rounded up to a multiple of 5."""
        return 5 * ceil(self.points * MINUTES_PER_POINT / 5)

    @property
    def checksum(self) -> str:
        """A 4-character digest, printed on the paper and its answer key to detect a mismatch."""
        texts = (question.content.question + question.plot_svg for question in self.questions)
        return compute_digest(*texts)[:4].upper()


@dataclass(frozen=True)
class Exam:
    """An exam's papers, and warnings about questions with differing forms or constant answers."""

    papers: Sequence[Paper]
    warnings: Sequence[str]


def generate_exam(
    course: Course, sources: Sequence[QuestionSource], *, version_count: int, title: str
) -> Exam:
    """Generate the exam's versions.

    A question depends only on the seed, `title`, its source and its version number, so adding
    versions or sources changes no existing question.
    """
    exam_seed = compute_digest("exam", read_settings(course).seed, title)
    questions_by_source, warnings = [], []
    for source in sources:
        seed = compute_digest(exam_seed, source.name)
        if source.bank_entry:
            questions, source_warnings = _generate_judgement_versions(
                source.bank_entry, seed, version_count
            )
        else:
            questions, source_warnings = _generate_drill_versions(
                course, source.name, seed, version_count
            )
        questions_by_source.append(questions)
        warnings += source_warnings
    papers = [
        Paper(version=version, questions=questions)
        for version, questions in enumerate(zip(*questions_by_source, strict=True), 1)
    ]
    return Exam(papers=papers, warnings=warnings)


def _generate_drill_versions(
    course: Course, name: str, seed: str, version_count: int
) -> tuple[list[ExamQuestion], list[str]]:
    with wrap_author_errors(course.root / PRACTICE_DIRECTORY / "drills.py"):
        title, generate_problem = load_practice_function("drill", name, course)
        published_keys = set(
            map(_get_parameter_key, draw_published_problems(name, generate_problem))
        )
        candidates = (
            candidate
            for candidate in map(_to_candidate, draw_distinct_problems(generate_problem, seed))
            if candidate.parameter_key not in published_keys
        )
        versions = list(islice(order_candidates(candidates), version_count))
    if len(versions) < version_count:
        raise UserError(
            f"The drill `{name}` has unpublished problems for only {len(versions)} of "
            f"the {version_count} versions. Reduce --versions, exclude the drill with --topic, "
            f"or widen its parameter ranges in {PRACTICE_DIRECTORY}/drills.py."
        )
    questions = [ExamQuestion(title=title, content=version.content) for version in versions]
    return questions, list(_generate_version_warnings(name, versions))


def _generate_judgement_versions(
    entry: BankEntry, seed: str, version_count: int
) -> tuple[list[ExamQuestion], list[str]]:
    rng = Random(seed)
    draws = (entry.generate_question(rng) for _ in range(max(MAX_JUDGEMENT_DRAWS, version_count)))
    # Draws with equal text can differ in their plots, so each has its own parameter_key.
    candidates = (
        Candidate(
            content=draw,
            form=compute_judgement_form(draw),
            parameter_key=index,
            answers=draw.answers,
        )
        for index, draw in enumerate(draws)
    )
    versions = list(islice(order_candidates(candidates), version_count))
    questions = [
        ExamQuestion(
            title=entry.title,
            content=version.content,
            plot_svg=entry.render_plot(version.content.plot) if version.content.plot else "",
        )
        for version in versions
    ]
    return questions, list(_generate_version_warnings(entry.name, versions))


def _to_candidate(problem: Problem) -> Candidate[Problem]:
    return Candidate(
        content=problem,
        form=compute_problem_form(problem),
        parameter_key=_get_parameter_key(problem),
        answers=[
            blank.answer if isinstance(blank.answer, str) else float(blank.answer)
            for blank in problem.blanks
        ],
    )


def _get_parameter_key(problem: Problem) -> str:
    """Return a key that is equal for problems with the same numbers, in any order or wording."""
    return ",".join(sorted(NUMBER_PATTERN.findall(problem.question))) or problem.question


def _generate_version_warnings(name: str, versions: Sequence[Candidate[ContentT]]) -> Iterator[str]:
    same_form_count = sum(version.form == versions[0].form for version in versions)
    if same_form_count < len(versions):
        yield (
            f"`{name}` changes its wording or its kinds of numbers after version "
            f"{same_form_count}. Reduce --versions, or widen its parameter ranges."
        )
    if len(versions) > 1 and count_constant_answers(versions):
        yield f"`{name}` has an answer that is the same on every version."
