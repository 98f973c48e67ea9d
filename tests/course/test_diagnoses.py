"""Diagnoses have no false positives. Run with `-s` to see the counts."""

import itertools
from pathlib import Path

import pytest
import yaml
from assignment_tools import ASSIGNMENT_NAMES, build_assignment
from mutation import generate_mutants
from random_calls import CALL_COUNTS, find_difference

from featurebook.authoring import Answers, Number
from featurebook.checks.diagnosis import evaluate_formula
from featurebook.checks.serialization import serialize_value
from featurebook.course.compiler import suppress_output

UNLISTED_ANSWERS = yaml.safe_load(
    Path(__file__).with_name("unlisted_answers.yml").read_text("utf-8")
)
FUNCTIONS = [
    pytest.param(name, spec, id=spec.name)
    for name in ASSIGNMENT_NAMES
    for spec in build_assignment(name).function_specs
]
NUMERIC_QUESTIONS = [
    pytest.param(name, spec, id=f"{name}-{spec.id}")
    for name in ASSIGNMENT_NAMES
    for spec in build_assignment(name).sources.questions
    if isinstance(spec, Answers) and any(isinstance(answer, Number) for answer in spec.answers)
]
THRESHOLDS = [0, 0.5, 1, 1.5, 1.645, 1.9, 1.95, 1.97, 1.99, 2.01, 2.1, 2.576, 3]
RULES = ["abs(t) > {}", "abs(t) >= {}", "t > {}", "abs(t) < {}", "t > {0} and t < -{0}", "t < -{}"]


def evaluate_cases(name, question_id, code):
    return build_assignment(name).evaluate_cases(question_id, code)


def find_named_mistakes(name, question_id, code):
    return {
        result.mistake.id for result in evaluate_cases(name, question_id, code) if result.mistake
    }


def generate_near_misses(name, spec):
    """Yield constant functions, shifted thresholds, and mutants of each known mistake."""
    signature = f"def {spec.name}({', '.join(spec.public[0])}):\n    return "
    yield from (signature + value for value in ("0", "1", "True", "False", "None", "[]", "(0, 0)"))
    if spec.name == "rejects_zero":
        yield from (signature + rule.format(x) for rule in RULES for x in THRESHOLDS)
    for mistake in build_assignment(name).sources.mistakes:
        if mistake.question == spec.id:
            yield from generate_mutants(mistake.code)[::15]


@pytest.mark.parametrize(("name", "spec"), FUNCTIONS)
def test_diagnosed_code_behaves_as_the_named_mistake(name, spec):
    assignment = build_assignment(name)
    mistakes = {mistake.id: mistake.code for mistake in assignment.sources.mistakes}
    mutants = generate_mutants(assignment.sources.solution[spec.id])
    if spec.name in CALL_COUNTS:  # Sample every tenth mutant of a slow function.
        programs = [*mutants[::10], *UNLISTED_ANSWERS[name][spec.id]]
    else:
        programs = [*mutants, *UNLISTED_ANSWERS[name][spec.id], *generate_near_misses(name, spec)]
    pairs = [
        (code, mistake_id)
        for code in programs
        for mistake_id in find_named_mistakes(name, spec.id, code)
    ]
    print(f"{spec.name}: {len(programs)} programs, of which {len(pairs)} are named")

    def find_difference_from_mistake(code, mistake_id):
        functions = (assignment.run_code(c)[spec.name] for c in (mistakes[mistake_id], code))
        with suppress_output():
            return find_difference(spec, *functions)

    assert [pair for pair in pairs if find_difference_from_mistake(*pair)] == []


@pytest.mark.parametrize(("name", "spec"), NUMERIC_QUESTIONS)
def test_propagated_error_is_diagnosed_only_for_known_mistake(name, spec):
    assignment = build_assignment(name)
    correct = {answer.name: assignment.solution[answer.name] for answer in spec.answers}
    mistake_namespaces = {
        mistake.id: assignment.run_code(mistake.code) for mistake in assignment.sources.mistakes
    }
    numbers = [answer for answer in spec.answers if isinstance(answer, Number)]
    errors = [
        lambda x: x + 1,
        lambda x: x - 1,
        lambda x: 2 * x + 3,
        lambda x: 4 * x - 7,
        float.__neg__,
    ]
    for wrong_answer, apply_error in itertools.product(numbers, errors):
        values = correct | {wrong_answer.name: apply_error(float(correct[wrong_answer.name]))}
        carried = [a for a in numbers[numbers.index(wrong_answer) + 1 :] if a.follows]
        for answer in carried:
            values[answer.name] = evaluate_formula(
                answer.follows, values, assignment.sources.variants[0]
            )
        code = "\n".join(f"{key} = {serialize_value(value)!r}" for key, value in values.items())
        hidden = dict(zip(values, evaluate_cases(name, spec.id, code)[-len(values) :], strict=True))
        for answer in carried:
            result = hidden[answer.name]
            assert result.passed or result.mistake or "follows correctly" in result.message, code
        for mistake_id in {result.mistake.id for result in hidden.values() if result.mistake}:
            assert mistake_namespaces[mistake_id][wrong_answer.name] == pytest.approx(
                values[wrong_answer.name], abs=0.01
            ), code


Q6 = "q6_t_against_one = -1.5\nq6_terms_to_keep = 'all three'\n"
Q6C = "q6c_s_zy, q6c_s_zz, q6c_alpha, q6c_gamma, q6c_rss = "
UNSTABLE_SORT = """
def top_words(scores, k):
    return list(scores.index[np.argsort(-scores.to_numpy(), kind="heapsort")][:k])
"""


@pytest.mark.parametrize(
    ("name", "question_id", "code", "carried_count"),
    [
        ("interactions", "q6", Q6 + "q6_columns, q6_degrees_of_freedom = 6, 53", 1),
        ("least-squares", "q6c", Q6C + "18, 36, 0.5, 5.25, 40.25", 3),
        ("least-squares", "q6a", "q6_alpha, q6_gamma, q6_rss = 0, 2 / 3, 7 / 6", 2),
        ("tfidf", "q1", "def term_frequency(w, tokens): return tokens.count(w) / len(w)", 0),
        ("tfidf", "q4", UNSTABLE_SORT, 0),
    ],
)
def test_partial_match_of_known_mistake_is_not_diagnosed(name, question_id, code, carried_count):
    results = evaluate_cases(name, question_id, code)
    assert not all(result.passed for result in results)
    assert not [result.message for result in results if "Likely mistake" in result.message]
    assert (
        sum("follows correctly from your" in result.message for result in results) == carried_count
    )


def test_equivalent_mistakes_share_one_title():
    code = "def rmse(y, y_hat): return np.mean(np.abs(y - y_hat))"
    assert evaluate_cases("galton", "q2", code)[0].mistake.title.startswith(
        "the mean absolute error"
    )


GROUP_MEANS = """
def fit_transformed(x, y, g):
    means = pd.Series(y).groupby(g(x)).mean()
    if len(means) == 1:
        raise ValueError
    return np.polyfit(means.index, means, 1)
"""
WITH_DUMMY = """
def add_female_dummy(families):
    {}
    return families.assign(**{{{}: families["gender"].str.lower() == "female"}})
"""
DUMMY = "'gender=female'"


@pytest.mark.parametrize(
    ("name", "question_id", "code", "expected_message"),
    [
        ("least-squares", "q6b", GROUP_MEANS, "may repeat"),
        (
            "galton",
            "q4",
            WITH_DUMMY.format("families.index = range(len(families))", DUMMY),
            "changed its",
        ),
        (
            "galton",
            "q4",
            WITH_DUMMY.format("families = families.replace('male', 'MALE')", DUMMY),
            "letter case",
        ),
        (
            "galton",
            "q4",
            WITH_DUMMY.format("pass", "'gender_female'"),
            "has 'gender_female' instead",
        ),
        ("tfidf", "q5", "q5_idf_rain = 0.91", "cut off"),
        ("least-squares", "q6a", "q6_gamma = 0,", "A comma makes a tuple"),
    ],
)
def test_near_miss_loses_points_and_gets_specific_feedback(
    name, question_id, code, expected_message
):
    results = evaluate_cases(name, question_id, code)
    assert expected_message in "\n".join(result.message for result in results)
    assert build_assignment(name).find_first_failure(question_id, code)


def test_feedback_aligns_columns_when_their_order_is_ignored():
    code = (
        build_assignment("tfidf")
        .sources.solution["q3"]
        .replace("return tf *", "return 2 * tf.iloc[:, ::-1] *")
    )
    lines = evaluate_cases("tfidf", "q3", code)[0].message.splitlines()
    actual, expected = (
        line.split()[-4:] for line in lines if "returned" in line or "expected" in line
    )
    assert actual == expected


@pytest.mark.parametrize(
    ("value", "mistake_id"),
    [
        ("2 / 5", None),  # The document fraction, within 0.005 of the base-10 logarithm.
        ("np.log(1.49)", None),
        ("0.398", "hand-base-ten"),
        ("np.log10(5 / 2)", "hand-base-ten"),
        ("0.51", "hand-uses-for-documents"),
    ],
)
def test_number_that_matches_a_mistake_only_by_tolerance_is_not_named(value, mistake_id):
    failure = build_assignment("tfidf").find_first_failure("q5", f"q5_idf_rain = {value}")
    assert (failure.mistake and failure.mistake.id) == mistake_id


@pytest.mark.parametrize("condition", ["False", "np.ptp(g(x)) < 0.1"], ids=["never", "too often"])
def test_exception_hint_states_necessary_and_sufficient_condition(condition):
    code = f"""
def fit_transformed(x, y, g):
    if {condition}:
        raise ValueError
    return (0, 0) if np.ptp(g(x)) == 0 else np.polyfit(g(x), y, 1)
"""
    message = evaluate_cases("least-squares", "q6b", code)[-1].message
    assert "Raise ValueError when every g(x) is the same, and only then." in message


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ("raise NotImplementedError", "not answered yet"),
        ("raise NotImplementedError('later')", "not answered yet"),
        ("return (families.gender == 'female') / True", "it raised     NotImplementedError"),
        ("return unfinished_helper()", "in unfinished_helper"),
        ("if families is not None: raise NotImplementedError", "it raised     NotImplementedError"),
    ],
)
def test_not_implemented_error_is_a_stub_only_as_the_whole_body(body, expected_message):
    helper = "def unfinished_helper(): raise NotImplementedError"
    code = f"{helper}\ndef add_female_dummy(families):\n    {body}"
    assert expected_message in evaluate_cases("galton", "q4", code)[0].message
