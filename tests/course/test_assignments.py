"""Grades correct answers, known mistakes and spoofed answers with the sandboxed grader."""

import re
from dataclasses import replace
from functools import cache
from itertools import zip_longest

import pytest
import yaml
from assignment_tools import (
    ASSIGNMENT_NAMES,
    COURSE,
    build_assignment,
    create_course_with_settings,
    read_exercise_page,
)

from featurebook.authoring import Function
from featurebook.checks.model import Formula
from featurebook.checks.runner import TestCaseFailure, run_test_case
from featurebook.course.assignments import create_course_grader
from featurebook.course.libraries import read_course_requirements
from featurebook.course.sources import read_questions
from featurebook.release.notebooks import (
    build_standalone_notebook,
    fill_answers,
    serialize_notebook,
)
from featurebook.sandbox.runners import get_isolation_error, open_runner
from featurebook.sandbox.runtime_locks import get_pinned_versions, read_runtime_lock
from featurebook.submissions.submitted_files import SubmittedFile

for_each_assignment = pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
# A pipelines notebook fits many scikit-learn models, so it is graded in fewer tests: its
# mistakes share notebooks, and it takes only a sample of each list of parameters.
MISTAKES = [
    pytest.param(name, known, id=f"{name}-{known.id}")
    for name in ASSIGNMENT_NAMES
    for known in build_assignment(name).sources.mistakes
    if name != "pipelines"
]

# Wraps a correct function so that it converts its result and then mutates its arguments.
WRAPPER_CODE = """
import copy
from fractions import Fraction

class AlwaysEqual:
    __eq__ = __le__ = __ge__ = __bool__ = lambda *_: True
    __sub__ = __rsub__ = __abs__ = lambda *_: 0.0

def map_leaves(value, convert):
    if isinstance(value, pd.DataFrame):
        return value.map(convert)
    return [map_leaves(item, convert) for item in value] if np.ndim(value) else convert(value)

def mutate(argument):
    if isinstance(argument, np.ndarray):
        argument *= 0
    if isinstance(argument, list):
        for item in argument:
            mutate(item)
        argument.clear()

def wrap(function, convert):
    def wrapper(*arguments):
        result = function(*copy.deepcopy(arguments))
        for argument in arguments:
            mutate(argument)
        return convert(result)
    return wrapper

solution_namespace = dict(np=np, pd=pd)
"""
ACCEPTED_CONVERSIONS = {
    "lists": "np.asarray(v).tolist()",
    "arrays": "np.array(v)",
    "labelled pandas": "[lambda: v, lambda: pd.Series(list(v)).rename(str), lambda: pd.DataFrame("
    "np.array(v)).rename(str).rename(columns=str)][np.ndim(v)]()",
    "fractions": "map_leaves(v, lambda x: x if isinstance(x, str) else Fraction(float(x)))",
}
REJECTED_CONVERSIONS = {
    "always equal": "AlwaysEqual()",
    "always equal inside": "map_leaves(v, lambda _: AlwaysEqual())",
    "nan": "map_leaves(v, lambda _: np.nan)",
    "extra first axis": "np.asarray(v)[None]",
    "extra last axis": "np.asarray(v)[..., None]",
    "empty": "[]",
}


def parametrize_assignments(argument_name, values, *, pipelines_values):
    """Parametrize a test by assignment and value. `pipelines` takes only `pipelines_values`."""
    parameters = [
        (name, value)
        for name in ASSIGNMENT_NAMES
        for value in (pipelines_values if name == "pipelines" else values)
    ]
    return pytest.mark.parametrize(("name", argument_name), parameters)


@pytest.fixture(scope="module")
def grade():
    """Return a function that grades the solution notebook with some answers replaced."""
    libraries = read_course_requirements(COURSE)
    with open_runner(trust=bool(get_isolation_error()), libraries=libraries) as runner:
        grader = create_course_grader(COURSE, runner)

        def grade_answers(name, answers, runtime_name=None):
            notebook = fill_answers(
                build_handout(name), build_assignment(name).sources.solution | answers
            )
            if runtime_name:
                notebook["cells"][-1]["source"] += f"\n{build_version_record(runtime_name)}"
            result = grader.grade_files(
                [SubmittedFile.from_bytes("a.ipynb", serialize_notebook(notebook).encode())]
            )
            assert (result.status, result.assignment) == ("graded", name), result.reason
            assert runtime_name in (None, result.runtime)
            return result

        yield grade_answers


def build_version_record(runtime_name):
    """Return, as a comment, the version record that the set-up cell prints on `runtime_name`."""
    python_version = read_runtime_lock(runtime_name).python_version
    versions = get_pinned_versions(runtime_name, python_version)
    libraries = ", ".join(
        f"{name} {versions[name]}" for name in ("numpy", "pandas", "scikit-learn")
    )
    return f"# Running on Python {python_version[0]}.{python_version[1]} with {libraries}"


@cache
def build_handout(name):
    return build_standalone_notebook(
        COURSE, f"exercises/{name}", [*build_assignment(name).questions.values()]
    )


def get_stubs(name):
    cells = [cell for cell in build_handout(name)["cells"] if cell["metadata"].get("tags")]
    return {cell["metadata"]["tags"][0]: "".join(cell["source"]) for cell in cells[1:]}


def get_cases(result, question_id):
    return next(question for question in result.questions if question.id == question_id).cases


def list_failures(result):
    return [
        (question.id, case.name, case.message)
        for question in result.questions
        for case in question.cases
        if not case.passed
    ]


def build_converted_answers(name, function_expression, variable_expression):
    """Return all answers, with each correct value `v` replaced by an expression of `v`."""
    assignment, answers = build_assignment(name), {}
    for spec in assignment.sources.questions:
        if isinstance(spec, Function):
            answers[spec.id] = (
                f"exec({assignment.sources.solution[spec.id]!r}, solution_namespace)\n"
                f"{spec.name} = wrap(solution_namespace[{spec.name!r}], "
                f"lambda v: {function_expression})"
            )
        else:
            answers[spec.id] = "\n".join(
                f"{n} = (lambda v: {variable_expression})({assignment.solution[n]!r})"
                for n in spec.names
            )
    return answers | {"q1": WRAPPER_CODE + answers["q1"]}


def test_course_has_at_least_sixty_known_mistakes():
    assert len(MISTAKES) >= 60


def test_every_lesson_is_referenced_by_a_graded_question():
    """Only `lesson` on a question counts. Links on individual answers or mistakes are ignored."""
    parts = yaml.safe_load((COURSE.root / "_toc.yml").read_text("utf-8"))["parts"]
    lessons = {
        chapter["file"]
        for part in parts
        if part["caption"] not in ("Assignments", "Reference")
        for chapter in part["chapters"]
    }
    subjects = {
        f"chapters/{question.lesson.partition('#')[0]}"
        for name in COURSE.assignments
        for question in read_questions(COURSE, name)
    }
    assert subjects == lessons


def test_answer_names_are_unique_across_assignments():
    names = [
        n
        for name in ASSIGNMENT_NAMES
        for spec in build_assignment(name).sources.questions
        for n in spec.names
    ]
    assert len(names) == len(set(names))


@for_each_assignment
def test_prompt_points_match_test_cases(name):
    page = read_exercise_page(name)
    stated = re.findall(r"^## Q(\w+): .*\n\n\*(\d+) points?\.\*", page, re.MULTILINE)
    questions = build_assignment(name).questions.values()
    assert [(f"q{question_id}", int(points)) for question_id, points in stated] == [
        (question.id, sum(case.points for case in question.cases)) for question in questions
    ]


@for_each_assignment
def test_prompt_lists_every_choice(name):
    page = read_exercise_page(name)
    for spec in build_assignment(name).sources.questions:
        prompt = re.search(rf"^## Q{spec.id[1:]}:.*?:tags:", page, re.MULTILINE | re.DOTALL)[0]
        for answer in getattr(spec, "answers", []):
            assert all(f'`"{choice}"`' in prompt for choice in getattr(answer, "choices", []))


@for_each_assignment
def test_handout_imports_only_the_slow_library_that_it_teaches(name):
    page = read_exercise_page(name)
    imported = set(re.findall(r"^ *(?:import|from) (\w+)[\w. ]*$", page, re.MULTILINE))
    assert {"numpy", "pandas"} <= imported
    slow_libraries = imported & {"scipy", "seaborn", "sklearn", "statsmodels"}
    assert slow_libraries == ({"sklearn"} if name == "pipelines" else set())


@for_each_assignment
def test_unmodified_handout_runs_and_scores_zero(grade, name):
    result = grade(name, get_stubs(name))
    assert (result.score, result.problems) == (0, ())
    assert all("not answered yet" in message for _, _, message in list_failures(result))


@for_each_assignment
def test_given_cells_run_with_any_one_function_unanswered(grade, name):
    functions = [spec.id for spec in build_assignment(name).function_specs]
    # These functions do not call each other, so only a given cell can call the stub.
    independent = {
        question_id: build_converted_answers(name, "v", "v")[question_id]
        for question_id in functions
    }
    for question_id in functions:
        answers = get_stubs(name) | independent
        answers[question_id] += f"\n{get_stubs(name)[question_id]}"
        assert grade(name, answers).problems == (), question_id


@parametrize_assignments("runtime_name", [None], pipelines_values=["colab", "latest"])
def test_alternative_solutions_get_full_score(grade, name, runtime_name):
    alternatives = build_assignment(name).sources.read_alternatives()
    assert all(
        len(set(alternatives[spec.id])) >= 3 for spec in build_assignment(name).function_specs
    )
    for index in range(max(map(len, alternatives.values()))):
        answers = {
            question_id: codes[index % len(codes)] for question_id, codes in alternatives.items()
        }
        result = grade(name, answers, runtime_name)
        assert (list_failures(result), result.problems) == ([], ())
        assert result.score == result.max_score


@parametrize_assignments("form", ACCEPTED_CONVERSIONS, pipelines_values=["labelled pandas"])
def test_accepted_result_types_pass_tests_and_given_cells(grade, name, form):
    expression = f"v if isinstance(v, pd.DataFrame) else {ACCEPTED_CONVERSIONS[form]}"
    result = grade(name, build_converted_answers(name, expression, expression))
    assert (list_failures(result), result.problems) == ([], ())


@parametrize_assignments("form", REJECTED_CONVERSIONS, pipelines_values=[])
def test_spoofed_equality_nan_and_wrong_shapes_score_zero(grade, name, form):
    result = grade(
        name, build_converted_answers(name, REJECTED_CONVERSIONS[form], REJECTED_CONVERSIONS[form])
    )
    assert result.score == 0
    assert not [
        message for _, _, message in list_failures(result) if "could not be checked" in message
    ]


@for_each_assignment
def test_hardcoded_public_answers_score_zero(grade, name):
    """Each function hardcodes the public results, and returns one of them for any other input."""
    assignment = build_assignment(name)
    for index in range(max(len(spec.public) for spec in assignment.function_specs)):
        answers = get_stubs(name)
        for spec in assignment.function_specs:
            calls = assignment.questions[spec.id].get_calls(hidden=False)
            public_answers = {
                to_lookup_key(call.arguments.values()): to_source(call.expected) for call in calls
            }
            default = to_source(calls[index % len(calls)].expected)
            answers[spec.id] = (
                f"def {spec.name}(*arguments):\n"
                "    key = repr([a.__name__ if callable(a) else a for a in arguments])\n"
                f"    answer = eval({public_answers!r}.get(key, {default!r}))\n"
                "    if isinstance(answer, Exception):\n"
                "        raise answer\n"
                "    return answer"
            )
        result = grade(name, answers)
        assert result.score == 0
        for spec in assignment.function_specs:
            assert all(case.passed for case in get_cases(result, spec.id) if not case.hidden)


def to_lookup_key(arguments):
    return repr([a.name if isinstance(a, Formula) else a for a in arguments])


def to_source(outcome):
    if outcome.kind == "error":
        return f"{outcome.error_types[0]}()"
    if isinstance(outcome.value, dict):
        return f"pd.DataFrame({outcome.value['items']}, columns={outcome.value['columns']})"
    return repr(outcome.value)


def assert_mistake_is_named(name, mistake, result):
    failed = [case for case in get_cases(result, mistake.question) if not case.passed]

    assert sum(case.points for case in failed) > 0
    is_function = mistake.question in [spec.id for spec in build_assignment(name).function_specs]
    assert {case.hidden for case in failed} == ({False, True} if is_function else {True})
    assert {case.mistake and case.mistake.id for case in failed} == {mistake.id}
    assert all(mistake.hint.strip() in case.message for case in failed)


@pytest.mark.parametrize(("name", "mistake"), MISTAKES)
def test_known_mistake_loses_points_and_gets_its_hint(grade, name, mistake):
    sources = build_assignment(name).sources
    result = grade(name, {mistake.question: sources.build_answer_cell(mistake)})
    assert_mistake_is_named(name, mistake, result)
    others = [
        case
        for question in result.questions
        if question.id != mistake.question
        for case in question.cases
    ]
    assert not [case.mistake.id for case in others if case.mistake]


def test_pipelines_mistakes_get_their_hints_on_colab(grade):
    """Each notebook combines one untested mistake from every question that still has one."""
    sources = build_assignment("pipelines").sources
    mistakes_by_question = [
        [mistake for mistake in sources.mistakes if mistake.question == spec.id]
        for spec in sources.questions
    ]
    for row in zip_longest(*mistakes_by_question):
        mistakes = list(filter(None, row))
        answers = {mistake.question: sources.build_answer_cell(mistake) for mistake in mistakes}
        result = grade("pipelines", answers, "colab")
        for mistake in mistakes:
            assert_mistake_is_named("pipelines", mistake, result)


def build_modified_solution(name, question_id, expression):
    """Return the solution's function, with its result `v` converted by `expression`."""
    function = next(
        spec.name for spec in build_assignment(name).function_specs if spec.id == question_id
    )
    return (
        f"{build_assignment(name).sources.solution[question_id]}\noriginal = {function}\n"
        f"def {function}(*arguments):\n    v = original(*arguments)\n    return {expression}"
    )


@pytest.mark.parametrize(
    ("name", "question_id", "answer", "expected_message"),
    [
        (
            "galton",
            "q1",
            build_modified_solution("galton", "q1", "np.round(v, 2)"),
            "rounded too far",
        ),
        ("tfidf", "q1", build_modified_solution("tfidf", "q1", "round(v, 3)"), "rounded too far"),
        ("tfidf", "q3", build_modified_solution("tfidf", "q3", "v.round(3)"), "rounded too far"),
        ("galton", "q7", "q7_no_mother_rmse = 2.35", "rounded too far"),
        ("galton", "q7", "q7_no_mother_rmse = 2.352", "cut off"),
        ("galton", "q7", "q7_no_mother_rmse = 2.31", "Fit two columns"),
        ("galton", "q7", "q7_no_mother_rmse = 2", "Fit two columns"),
        ("galton", "q7", "q7_no_mother_rmse = '2.353'", "not in the form that was asked"),
        ("galton", "q7", "q7_no_mother_rmse = np.array([2.353])", "which [0] takes out"),
        ("tfidf", "q3", build_modified_solution("tfidf", "q3", "v.T"), "rows and columns swapped"),
        (
            "galton",
            "q1",
            build_modified_solution("galton", "q1", "[v[0]], v[1]"),
            "item 1 is a sequence",
        ),
        ("least-squares", "q6b", "def fit_transformed(*_): return ValueError()", "Use raise"),
    ],
    ids=lambda value: value.splitlines()[-1].strip(),
)
def test_near_miss_gets_specific_feedback(grade, name, question_id, answer, expected_message):
    messages = [case.message for case in get_cases(grade(name, {question_id: answer}), question_id)]
    assert expected_message in "\n".join(messages)


def test_mutated_argument_is_not_diagnosed_as_rounding():
    answer = build_modified_solution("galton", "q4", "arguments[0].insert(0, 'extra', 1) or v")
    question = replace(build_assignment("galton").questions["q4"], mistakes=())
    with pytest.raises(TestCaseFailure, match="changed its argument") as failure:
        run_test_case(question, 0, build_assignment("galton").run_code(answer))
    assert "rounded" not in str(failure.value)


def test_variable_mistake_is_named_alongside_failed_dependency(grade):
    wrong = {mistake.question: mistake for mistake in build_assignment("tfidf").sources.mistakes}
    answers = {"q1": wrong["q1"].code}
    answers["q7"] = "\n".join(
        f"{name} = {float(build_assignment('tfidf').run_code(wrong['q7'].code)[name])}"
        for name in ("q7_the_without_log", "q7_recovery_without_log")
    )
    failed = [case for case in get_cases(grade("tfidf", answers), "q7") if not case.passed]
    assert wrong["q7"].hint in failed[0].message
    assert "This may use your term_frequency" in failed[0].message


def test_feedback_shows_non_default_index(grade):
    by_label = "def add_female_dummy(families):\n    return families['gender'][0]"
    usual, unusual = get_cases(grade("galton", {"q4": by_label}), "q4")[:2]
    assert "index" not in usual.message
    assert "(its index is [7, 3])" in unusual.message


@for_each_assignment
def test_mistakes_have_unique_hints_and_link_to_headings(name):
    mistakes = build_assignment(name).sources.mistakes
    assert len({known.id for known in mistakes}) == len(mistakes)
    assert len({(known.question, known.hint) for known in mistakes}) == len(mistakes)
    assert all("#" in mistake.lesson for mistake in mistakes)


@pytest.mark.parametrize(
    ("name", "question_id", "mistake", "code"),
    [
        (
            "least-squares",
            "q3",
            "fit-intercept-twice",
            "from sklearn.linear_model import LinearRegression\n"
            "def fit_polynomial(x, y, degree):\n"
            "    return LinearRegression().fit(polynomial_features(x, degree), y).coef_",
        ),
        (
            "galton",
            "q3",
            "linear-intercept-left-out",
            "from sklearn.linear_model import LinearRegression\n"
            "def fit_linear(X, y):\n"
            "    return LinearRegression().fit(X, y).coef_",
        ),
        (
            "tfidf",
            "q3",
            "table-library-defaults",
            "from sklearn.feature_extraction.text import TfidfVectorizer\n"
            "def tfidf_table(documents):\n"
            "    library = TfidfVectorizer()\n"
            "    table = library.fit_transform(map(' '.join, documents)).toarray()\n"
            "    return pd.DataFrame(table, columns=library.get_feature_names_out())",
        ),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_reimplemented_library_mistakes_match_library_output(
    grade, name, question_id, mistake, code
):
    failed = [
        case for case in get_cases(grade(name, {question_id: code}), question_id) if not case.passed
    ]
    assert {case.mistake and case.mistake.id for case in failed} == {mistake}


@pytest.mark.parametrize(
    ("name", "mistake", "later_id", "other_answers"),
    [
        ("least-squares", "rss-mean", "q4", {}),
        ("least-squares", "features-no-ones", "q3", {}),
        ("least-squares", "transformed-swapped", "q7", {}),
        ("galton", "rmse-no-root", "q7", {}),
        ("galton", "families-rows-counted", "q7", {}),
        ("interactions", "t-df-n", "q7", {}),
        ("interactions", "slope-main-only", "q8", {}),
        ("tfidf", "tf-raw-count", "q6", {}),
        (
            "tfidf",
            "idf-base-ten",
            "q3",
            {"q3": build_assignment("tfidf").sources.read_alternatives()["q3"][0]},
        ),
    ],
)
def test_failure_caused_by_dependency_names_the_dependency(
    grade, name, mistake, later_id, other_answers
):
    wrong = next(known for known in build_assignment(name).sources.mistakes if known.id == mistake)
    result = grade(name, {wrong.question: wrong.code} | other_answers)
    messages = [case.message for case in get_cases(result, later_id) if not case.passed]
    assert messages
    assert all(f"does not pass {wrong.question}. Fix that first" in text for text in messages)


@parametrize_assignments("seed", [1, 2, "a private phrase"], pipelines_values=[1])
def test_other_seed_changes_hidden_inputs_but_no_result(name, seed, tmp_path):
    other = build_assignment(
        name, create_course_with_settings(tmp_path, seed=seed, course_id="other")
    )
    for original, reseeded in zip(
        build_assignment(name).function_specs, other.function_specs, strict=True
    ):
        assert repr(original.public) == repr(reseeded.public)
        assert all(
            repr(a) != repr(b) for a, b in zip(original.hidden, reseeded.hidden, strict=True)
        )
    for question_id, codes in other.sources.read_alternatives().items():
        assert not [code for code in codes if other.find_first_failure(question_id, code)]
    for mistake in other.sources.mistakes:
        failure = other.find_first_failure(mistake.question, mistake.code)
        assert failure.mistake and failure.mistake.id == mistake.id
