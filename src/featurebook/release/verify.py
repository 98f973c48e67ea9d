"""Finds the authoring errors that block a release. `course/` raises the errors that block grading.

Each public function returns or yields error messages.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch

from sphinx_external_toc.parsing import parse_toc_yaml

from featurebook.authoring import Answers, Choice, Function, QuestionSpec, Scored
from featurebook.checks.model import Question, TestCaseResult
from featurebook.checks.runner import evaluate_test_case
from featurebook.checks.variants import STUDENT_VARIABLE
from featurebook.course.compiler import suppress_output
from featurebook.course.layout import Course
from featurebook.course.sources import AssignmentSources, Namespace
from featurebook.errors import wrap_author_errors
from featurebook.grading.results import GradingResults
from featurebook.release.notebooks import Notebook
from featurebook.submissions.definitions import find_definitions

SECTION_HEADING = re.compile(r"^#{1,2} ", re.MULTILINE)
STATED_POINTS = re.compile(r"^\*+(\d+(?:\.\d+)?) points?\b", re.MULTILINE)
UNDEFINED_NAME = re.compile(r"NameError: name '(\w+)' is not defined")


@dataclass(frozen=True)
class _AnswerCell:
    question_id: str
    stub: str
    prompt: str  # The Markdown since the last section heading or answer cell.


def find_inconsistencies(
    sources: AssignmentSources, questions: Sequence[Question], handout: Notebook
) -> Iterator[str]:
    """Yield the differences between the page, `questions.py` and `solution.py`."""
    answer_cells = _find_answer_cells(handout)
    referenced_ids = {
        *(cell.question_id for cell in answer_cells),
        *(mistake.question for mistake in sources.mistakes),
        *sources.solution,
    }
    for question_id in sorted(referenced_ids - {question.id for question in questions}):
        yield f"{question_id}: questions.py has no such question."
    for spec, question in zip(sources.questions, questions, strict=True):
        cells = [cell for cell in answer_cells if cell.question_id == spec.id]
        if len(cells) != 1 or spec.id not in sources.solution:
            yield (
                f"{spec.id}: it needs one entry in questions.py, one cell tagged {spec.id} "
                f"in the exercise, and a '# %% {spec.id}' part in solution.py."
            )
            continue
        yield from _find_stub_errors(spec, cells[0])
        yield from _find_prompt_errors(spec, question, cells[0])
    id_line = f'{STUDENT_VARIABLE} = ""'
    if sources.variants and not any(id_line in cell["source"] for cell in handout["cells"]):
        yield f"has a versions.py, so its page needs a cell that starts {id_line}."


def _find_answer_cells(handout: Notebook) -> list[_AnswerCell]:
    answer_cells, prompt = [], ""
    for cell in handout["cells"]:
        if cell["cell_type"] == "markdown":
            prompt = SECTION_HEADING.split(f"{prompt}\n{cell['source']}")[-1]
        elif tags := set(cell["metadata"].get("tags", [])) - {"setup"}:
            answer_cells += [_AnswerCell(tag, stub=cell["source"], prompt=prompt) for tag in tags]
            prompt = ""
    return answer_cells


def _find_stub_errors(spec: QuestionSpec, cell: _AnswerCell) -> Iterator[str]:
    stubs = [
        item for item in find_definitions(cell.stub) if item.is_stub or item.name in spec.names
    ]
    if isinstance(spec, Function):
        tested = {f"{spec.name}({', '.join(arguments)})" for arguments in spec.calls}
        defined = {f"{stub.name}({', '.join(stub.parameters or ())})" for stub in stubs}
    else:
        tested, defined = set(spec.names), {stub.name for stub in stubs}
    if defined != tested:
        yield (
            f"{spec.id}: the stub defines {', '.join(sorted(defined)) or 'nothing'}, "
            f"but the tests ask for {', '.join(sorted(tested))}."
        )


def _find_prompt_errors(spec: QuestionSpec, question: Question, cell: _AnswerCell) -> Iterator[str]:
    points = sum(case.points for case in question.cases)
    points += sum(criterion.points for criterion in question.rubric)
    stated = STATED_POINTS.findall(cell.prompt)
    # A dropped question has 0 points, and keeps the prompt that students were given.
    if points and stated and abs(float(stated[-1]) - points) > 1e-9:
        yield f"{spec.id}: the prompt says {stated[-1]} points, but questions.py gives {points:g}."
    if not isinstance(spec, Answers):
        return
    text = _normalize_text(f"{cell.prompt} {cell.stub}")
    for answer in spec.answers:
        for choice in answer.choices if isinstance(answer, Choice) else ():
            if _normalize_text(choice) not in text:
                yield (
                    f"{spec.id}: the prompt does not offer the choice '{choice}' of {answer.name}."
                )


def _normalize_text(text: str) -> str:
    return " ".join(text.casefold().split())


def find_misgraded_answers(sources: AssignmentSources, questions: Sequence[Question]) -> list[str]:
    """Return an error for each failing alternative and each mistake that `measure` misses."""
    questions_by_id = {question.id: question for question in questions}
    with suppress_output():
        solution = sources.run_solution()
        return [
            *_find_failing_alternatives(sources, questions_by_id, solution),
            *_find_undiagnosed_mistakes(sources, questions_by_id, solution),
        ]


def _find_failing_alternatives(
    sources: AssignmentSources, questions: dict[str, Question], solution: Namespace
) -> Iterator[str]:
    for question_id, alternatives in sources.read_alternatives().items():
        if question_id not in questions:
            continue
        for number, code in enumerate(alternatives, 1):
            namespace = dict(solution)
            source_name = f"answer {number} to {question_id} in alternatives.yml"
            with wrap_author_errors(source_name):
                exec(compile(code, source_name, "exec"), namespace)
            if failure := _find_first_failure(questions[question_id], namespace):
                yield f"{source_name} is marked wrong. {failure.evidence or failure.message}"


def _find_undiagnosed_mistakes(
    sources: AssignmentSources, questions: dict[str, Question], solution: Namespace
) -> Iterator[str]:
    scored_ids = {spec.id for spec in sources.questions if isinstance(spec, Scored)}
    for mistake in sources.mistakes:
        if mistake.question in scored_ids:
            result = evaluate_test_case(questions[mistake.question], 0, mistake.run_code(solution))
            if not result.mistake or result.mistake.id != mistake.id:
                yield f"{mistake.question}: its measure does not name {mistake.id}."


def _find_first_failure(question: Question, namespace: Namespace) -> TestCaseResult | None:
    """Return the first failed hidden case, using the book's variant."""
    book_question = replace(question, variants=())
    for index, case in enumerate(question.cases):
        if case.hidden:
            result = evaluate_test_case(book_question, index, namespace)
            if not result.passed and not result.writing:
                return result
    return None


def find_unpublished_lessons(course: Course, sources: AssignmentSources) -> Iterator[str]:
    """Yield an error for each feedback link to a page that `_toc.yml` does not list."""
    toc_path = course.root / "_toc.yml"
    with wrap_author_errors(toc_path):
        toc = parse_toc_yaml(toc_path)
    patterns = [pattern.removesuffix(".md") for pattern in (*toc, *toc.globs())]
    links = [(mistake.question, mistake.lesson) for mistake in sources.mistakes]
    for spec in sources.questions:
        links.append((spec.id, spec.lesson))
        if isinstance(spec, Answers):
            links += [(spec.id, answer.lesson) for answer in spec.answers if answer.lesson]
    pages = {(question_id, f"chapters/{link.partition('#')[0]}") for question_id, link in links}
    for question_id, page in sorted(pages):
        if not any(fnmatch(page, pattern) for pattern in patterns):
            yield f"{question_id}: its feedback links to {page}, which _toc.yml does not list."


def find_names_missing_from_page(
    sources: AssignmentSources, solution: GradingResults
) -> Iterator[str]:
    """Yield an error for each name that answers use but only `solution.py`'s preamble defines."""
    cases = [case for question in solution.questions for case in question.cases]
    messages = [*solution.problems, *(f"{case.message}\n{case.evidence}" for case in cases)]
    undefined_names = set(UNDEFINED_NAME.findall("\n".join(messages)))
    preamble = sources.read_solution_preamble()
    for definition in find_definitions(preamble):
        if definition.name in undefined_names:
            undefined_names.remove(definition.name)
            yield (
                f"solution.py defines {definition.name} above its first '# %%' line, at line "
                f"{definition.line}: {preamble.splitlines()[definition.line - 1].strip()}\n"
                f"Notebooks do not get those lines. Add it to exercises/{sources.name}.md, in a "
                "cell above its first use, or move it into the '# %%' part that uses it."
            )


def find_score_errors(solution: GradingResults, handout: GradingResults) -> Iterator[str]:
    """Yield errors unless both notebooks run, the solution passes, and the handout scores 0."""
    for label, results in (("solution", solution), ("handout", handout)):
        if results.status != "graded":
            yield f"the {label} was not graded. {results.reason}"
        for problem in results.problems:
            yield f"the {label} does not run. {problem}"
    for question in solution.questions:
        for case in question.cases:
            if not case.passed and not (case.needs_manual_grade and question.writing):
                yield f"{question.id}: the solution fails '{case.name}'. {case.message}"
                break
    for question in handout.questions:
        if question.score:
            yield f"{question.id}: the untouched handout earns {question.score:g}."
