"""Compiles the author's question specs into test cases, with expected values from the solution."""

import contextlib
import io
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from featurebook.authoring import (
    Answers,
    AnswerSpec,
    Arguments,
    Choice,
    Function,
    Number,
    QuestionSpec,
    Scored,
    Written,
)
from featurebook.checks.comparison import is_correct, is_equal_value
from featurebook.checks.diagnosis import evaluate_formula
from featurebook.checks.messages import describe_failed_call
from featurebook.checks.model import (
    AnswerFormat,
    JudgingFunction,
    Lesson,
    Mistake,
    Outcome,
    Parameters,
    Question,
    ScoringConfig,
    TestCall,
    TestCase,
    Variant,
)
from featurebook.checks.runner import STUDENT_ID_CALL
from featurebook.checks.serialization import get_kind
from featurebook.checks.variants import BOOK_VARIANT
from featurebook.checks.views import render_figure
from featurebook.course.expected_values import (
    InvalidSolutionError,
    compute_expected_outcomes,
    generate_perturbed_calls,
    require_serializable_arguments,
)
from featurebook.course.layout import Course
from featurebook.course.settings import read_settings
from featurebook.course.sources import AssignmentSources, Namespace
from featurebook.errors import UserError

PLACEHOLDER_OUTCOME = Outcome("value")  # A call's `expected` until the solution has been run.


@contextlib.contextmanager
def suppress_output() -> Iterator[None]:
    """Suppress the warnings, prints and figure windows of the author's code."""
    previous_backend = os.environ.get("MPLBACKEND")
    os.environ["MPLBACKEND"] = "agg"
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        os.environ.pop("MPLBACKEND", None)
        if previous_backend:
            os.environ["MPLBACKEND"] = previous_backend


def build_questions(course: Course, sources: AssignmentSources) -> list[Question]:
    """Compile all of an assignment's questions. Raise `UserError` for an authoring error."""
    compiler = _QuestionCompiler(course, sources)
    questions: list[Question] = []
    earlier_functions: list[Question] = []
    with suppress_output():
        for spec in sources.questions:
            try:
                question = compiler.compile_question(spec)
                dependencies = _select_dependencies(spec, earlier_functions)
            except UserError as error:
                raise UserError(f"{sources.name} {spec.id}: {error}") from error
            questions.append(replace(question, dependencies=dependencies))
            if isinstance(spec, Function):  # A dependency is only tested, and never diagnosed.
                earlier_functions.append(_strip_mistakes(question))
    return questions


def strip_hidden_data(question: Question) -> Question:
    """Return a copy of `question` without the hidden data that a handout must not contain.

    A known mistake is kept only if a public call can trigger it, because the hint for a variable
    could reveal its value.
    """
    public_ids = {
        mistake_id for call in question.get_calls(hidden=False) for mistake_id in call.mistakes
    }
    confirmation_calls = [
        replace(
            call, mistakes={key: item for key, item in call.mistakes.items() if key in public_ids}
        )
        for call in question.confirmation_calls
    ]
    mistakes = [
        mistake for mistake in question.mistakes if question.scoring or mistake.id in public_ids
    ]
    return replace(
        question,
        cases=tuple(case for case in question.cases if not case.hidden),
        mistakes=tuple(mistakes),
        confirmation_calls=tuple(confirmation_calls),
        dependencies=tuple(map(strip_hidden_data, question.dependencies)),
        scoring=replace(question.scoring, hidden_arguments={}) if question.scoring else None,
        rubric=(),
        variants=(),
    )


@dataclass
class _QuestionCompiler:
    course: Course
    sources: AssignmentSources

    @cached_property
    def solutions(self) -> list[Namespace]:
        """The solution's namespace for each variant."""
        return [
            self.sources.run_solution(index) for index in range(len(self.sources.variants) or 1)
        ]

    def compile_question(self, spec: QuestionSpec) -> Question:
        mistakes = tuple(
            Mistake(
                id=mistake.id,
                title=mistake.title,
                hint=mistake.hint.strip(),
                lesson=_resolve_lesson(self.course, mistake.lesson),
            )
            for mistake in self.sources.mistakes
            if mistake.question == spec.id
        )
        question = Question(
            id=spec.id,
            title=spec.title,
            lesson=_resolve_lesson(self.course, spec.lesson),
            names=tuple(spec.names),
            cases=(),
            mistakes=mistakes,
        )
        match spec:
            case Scored():  # `spec.measure` returns the mistake ids, which `release` verifies.
                return self._compile_scored(spec, question)
            case Written():
                question = _compile_written(spec, question)
            case Function():
                question = self._compile_function(spec, question)
            case Answers():
                question = self._compile_answers(spec, question)
        _require_mistakes_lose_points(question)
        return question

    def _run_mistakes(self, spec: QuestionSpec, solution: Namespace) -> dict[str, Namespace]:
        return {
            mistake.id: mistake.run_code(solution)
            for mistake in self.sources.mistakes
            if mistake.question == spec.id
        }

    def _get_view(self, name: str) -> JudgingFunction | None:
        return self.sources.get_judging_function(name) if name else None

    def _compile_function(self, spec: Function, question: Question) -> Question:
        if not spec.public or not spec.hidden or not all(case.calls for case in spec.hidden):
            raise UserError("a function needs at least one public call and one hidden case.")
        solution = self.solutions[BOOK_VARIANT]
        mistake_namespaces = self._run_mistakes(spec, solution)
        template = TestCall(
            spec.name,
            PLACEHOLDER_OUTCOME,
            view=self._get_view(spec.view),
            within=spec.within,
            ignore=tuple(spec.ignore),
            keeps_arguments=spec.keeps_arguments,
        )

        def compile_call(arguments: Arguments) -> TestCall:
            require_serializable_arguments(arguments)
            call = replace(template, arguments=arguments)
            return compute_expected_outcomes(call, solution, mistake_namespaces, spec.may_raise)

        public_cases = [
            TestCase(f"Example {number}", calls=(compile_call(arguments),))
            for number, arguments in enumerate(spec.public, 1)
        ]
        hidden_cases = [
            TestCase(
                case.name,
                calls=tuple(map(compile_call, case.calls)),
                hidden=True,
                points=case.points,
                hint=case.hint,
            )
            for case in spec.hidden
        ]
        _reject_guessable_cases(hidden_cases, public_cases)
        confirmation_calls = list(map(compile_call, spec.confirm))
        if mistake_namespaces:
            for arguments in generate_perturbed_calls(spec.public):
                with contextlib.suppress(InvalidSolutionError):  # Skips out-of-domain arguments.
                    confirmation_calls.append(compile_call(arguments))
        return replace(
            question,
            cases=(*public_cases, *hidden_cases),
            confirmation_calls=tuple(confirmation_calls),
        )

    def _compile_answers(self, spec: Answers, question: Question) -> Question:
        templates = list(map(self._build_variable_call, spec.answers))

        def compile_calls(solution: Namespace, *, with_mistakes: bool) -> list[TestCall]:
            namespaces = self._run_mistakes(spec, solution) if with_mistakes else {}
            return [compute_expected_outcomes(call, solution, namespaces) for call in templates]

        book_calls = compile_calls(self.solutions[BOOK_VARIANT], with_mistakes=True)
        format_checks = list(map(_build_format_check, spec.answers, book_calls))
        public_cases = [TestCase(f"Form of {call.name}", calls=(call,)) for call in format_checks]
        hidden_cases = list(map(self._build_variable_case, spec.answers, book_calls))
        has_variants = False
        for solution in self.solutions:
            calls = compile_calls(solution, with_mistakes=False)
            _validate_answers(calls, format_checks, dict(vars(solution["mine"])))
            has_variants |= [call.expected for call in calls] != [
                call.expected for call in book_calls
            ]
        if not has_variants:
            return replace(question, cases=(*public_cases, *hidden_cases))

        variants = [
            Variant(parameters, tuple(compile_calls(solution, with_mistakes=True)))
            for parameters, solution in zip(self.sources.variants, self.solutions, strict=True)
        ]
        requires_student_id = read_settings(self.course).require_student
        if requires_student_id:
            public_cases.append(TestCase("Your id", calls=(STUDENT_ID_CALL,)))
        return replace(
            question,
            cases=(*public_cases, *hidden_cases),
            variants=tuple(variants),
            requires_student_id=requires_student_id,
        )

    def _build_variable_call(self, answer: AnswerSpec) -> TestCall:
        call = TestCall(answer.name, PLACEHOLDER_OUTCOME)
        match answer:
            case Number():
                return replace(call, within=answer.within, follows=answer.follows)
            case Choice():
                return replace(call, ignore=("case",))
        view = self._get_view(answer.view)
        return replace(call, within=answer.within, ignore=tuple(answer.ignore), view=view)

    def _build_variable_case(self, answer: AnswerSpec, call: TestCall) -> TestCase:
        return TestCase(
            answer.name,
            calls=(call,),
            hidden=True,
            points=answer.points,
            hint=answer.hint,
            lesson=_resolve_lesson(self.course, answer.lesson) if answer.lesson else None,
            builds_on=tuple(answer.builds_on),
        )

    def _compile_scored(self, spec: Scored, question: Question) -> Question:
        require_serializable_arguments(spec.public | spec.hidden)
        scoring = ScoringConfig(
            name=spec.name,
            measure=self.sources.get_judging_function(spec.measure),
            label=spec.label,
            thresholds=tuple(float(rung.threshold) for rung in spec.rungs),
            higher_is_better=spec.higher_is_better,
            too_good=spec.too_good,
            public_arguments=spec.public,
            hidden_arguments=spec.hidden,
        )
        direction = "more" if spec.higher_is_better else "less"
        hidden_cases = [
            TestCase(
                f"{spec.label} of {rung.threshold:g} or {direction}",
                calls=(),
                hidden=True,
                points=rung.points,
                hint=rung.hint,
            )
            for rung in spec.rungs
        ]
        public_case = TestCase("A trial", calls=())
        return replace(question, cases=(public_case, *hidden_cases), scoring=scoring)


def _compile_written(spec: Written, question: Question) -> Question:
    if spec.figure:
        call = TestCall(spec.name, AnswerFormat("figure"), view=render_figure)
    else:
        call = TestCall(spec.name, AnswerFormat("text"))
    public_case = TestCase(f"Form of {spec.name}", calls=(call,))
    # The points are in the rubric and not in this case, because stock otter cannot defer them.
    hidden_case = TestCase("Figure" if spec.figure else "Written answer", calls=(), hidden=True)
    rubric = tuple(replace(criterion, points=float(criterion.points)) for criterion in spec.rubric)
    return replace(question, cases=(public_case, hidden_case), rubric=rubric)


def _build_format_check(answer: AnswerSpec, call: TestCall) -> TestCall:
    if isinstance(answer, Number):
        answer_format = AnswerFormat("number")
    elif isinstance(answer, Choice):
        answer_format = AnswerFormat("choice", choices=tuple(answer.choices))
    elif isinstance(call.expected, Outcome) and get_kind(call.expected.value) == "DataFrame":
        answer_format = AnswerFormat("table")
    else:
        answer_format = AnswerFormat("any")
    return TestCall(answer.name, answer_format, view=call.view)


def _select_dependencies(spec: QuestionSpec, functions: list[Question]) -> tuple[Question, ...]:
    """Return the questions in `functions` whose failure can cause `spec` to fail."""
    if isinstance(spec, Function):
        return tuple(functions)
    if not isinstance(spec, Answers):
        return ()
    dependency_ids = set(spec.builds_on).union(*(answer.builds_on for answer in spec.answers))
    if unknown_ids := dependency_ids - {question.id for question in functions}:
        raise UserError(f"builds_on has {min(unknown_ids)}, which is not an earlier function's id.")
    return tuple(question for question in functions if question.id in dependency_ids)


def _strip_mistakes(question: Question) -> Question:
    cases = [
        replace(case, calls=tuple(replace(call, mistakes={}) for call in case.calls))
        for case in question.cases
    ]
    return replace(question, cases=tuple(cases), mistakes=(), confirmation_calls=())


def _require_mistakes_lose_points(question: Question) -> None:
    hidden_calls = [call for case in question.cases if case.hidden for call in case.calls]
    for mistake in question.mistakes:
        if not any(mistake.id in call.mistakes for call in hidden_calls):
            raise UserError(
                f"the mistake {mistake.id} loses no points. Add a hidden case for it, or remove "
                "it from mistakes.yml."
            )


def _reject_guessable_cases(hidden_cases: list[TestCase], public_cases: list[TestCase]) -> None:
    """Raise `UserError` if always returning one public expected value passes a hidden case."""
    for case in hidden_cases:
        for public_case in public_cases:
            outcome = public_case.calls[0].expected
            if isinstance(outcome, Outcome) and all(
                is_correct(call, outcome) for call in case.calls
            ):
                raise UserError(
                    f"repeating a public answer passes the hidden case '{case.name}'. "
                    "Add a call with another result to it."
                )


def _validate_answers(
    calls: list[TestCall], format_checks: list[TestCall], parameters: Parameters
) -> None:
    """Raise `UserError` unless each expected value passes its format check and `follows`."""
    earlier_answers: dict[str, object] = {}
    for call, format_check in zip(calls, format_checks, strict=True):
        expected = call.expected
        assert isinstance(expected, Outcome)
        if not is_correct(format_check, expected):
            raise UserError(f"in solution.py, {describe_failed_call(format_check, expected)}")
        if call.follows:
            derived = evaluate_formula(call.follows, earlier_answers, parameters)
            if not is_equal_value(call, derived, expected.value):
                raise UserError(
                    f"{call.follows} does not give the solution's {call.name}. It may use the "
                    "question's earlier answers, mine and np."
                )
        earlier_answers[call.name] = expected.value


def _resolve_lesson(course: Course, reference: str) -> Lesson:
    """Resolve `page` or `page#heading-anchor`, where the page is in `chapters/`."""
    page_name, _, anchor = reference.partition("#")
    page = f"chapters/{page_name}"
    headings = course.read_headings(page) if (course.root / f"{page}.md").is_file() else {}
    if not headings or (anchor and anchor not in headings):
        suggestion = f" Its headings are {', '.join(headings)}." if headings else ""
        raise UserError(f"there is no lesson '{reference}' in chapters/.{suggestion}")
    title = next(iter(headings.values()))
    if anchor:
        title += f" > {headings[anchor]}"
    return Lesson(title, course.get_page_url(page, anchor))
