"""Custom questions: argument serialization, answer comparison and authoring errors."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies
from hypothesis.extra import pandas as pandas_strategies
from small_course import write_files

from featurebook.checks.comparison import is_equal_value
from featurebook.checks.json_codec import dumps, is_identical_value, loads
from featurebook.checks.model import Outcome, TestCall
from featurebook.checks.runner import TestCaseFailure
from featurebook.course.compiler import build_questions
from featurebook.course.layout import Course
from featurebook.course.otter_tests import render_otter_test
from featurebook.course.sources import read_sources
from featurebook.errors import UserError
from featurebook.grading.otter_api import load_test

IMPORTS = "import datetime, fractions, collections\nimport numpy as np\nimport pandas as pd\n"
QUESTIONS = """
from featurebook.authoring import *

def questions(rng):
    hidden = [Hidden("Other", [{{"x": {argument}, "n": 3}}], "Try again.")]
    return [Function("q1", "One", "sums", "f", [{{"x": {argument}, "n": 2}}], hidden, {options})]
"""


@pytest.fixture
def compile_question(tmp_path):
    """Return a factory that compiles a question and returns a predicate on answers to it."""

    def compile_predicate(solution, argument="1.5", options=""):
        files = {
            "_config.yml": "course: {url: 'https://course.example/'}",
            "chapters/sums.md": "# Sums",
            "autograder/settings.yml": "seed: 1\ncourse_id: a",
            "autograder/a/questions.py": IMPORTS
            + QUESTIONS.format(argument=argument, options=options),
            "autograder/a/solution.py": f"{IMPORTS}# %% q1\ndef f(x, n): return {solution}",
            "autograder/a/mistakes.yml": "",
        }
        course = Course(write_files(tmp_path, files))
        (question,) = build_questions(course, read_sources(course, "a"))
        text = render_otter_test(question, "featurebook.checks")
        assert text.isascii()

        def is_accepted(answer):
            exec(f"{IMPORTS}def f(x, n): return {answer}", namespace := {})
            try:
                return all(case.run(namespace).passed for case in load_test("q1", text).cases)
            except TestCaseFailure:
                return False

        return is_accepted

    return compile_predicate


SERIES, TABLE = "pd.Series([n, 9], {})", "pd.DataFrame({{'a': [n, 9]}}, {})"
PERFECT_FIT = "np.sum((np.polyval(np.polyfit(x, x / 3, 1), x) - x / 3) ** 2)"


@pytest.mark.parametrize(
    ("solution", "correct", "wrong"),
    [
        (
            "{'a': n, 'b': 1}",
            "{'b': 1.0, 'a': n}",
            ["{}", "{'a': 1, 'b': n}", "{'A': n, 'b': 1}", "[n, 1]"],
        ),
        ("{1: n}", "collections.Counter([1] * n)", ["{'1': n}", "{1: n, 2: 0}"]),
        ("{n, 9}", "frozenset([9, n])", ["{n}", "{n, 8}", "set()"]),
        (
            SERIES.format("['a', 'b']"),
            SERIES.format("['a', 'b'], float"),
            [SERIES.format("['b', 'a']"), "[n, 9]"],
        ),
        (SERIES.format("None"), "[n, 9]", [SERIES.format("[1, 0]"), "[9, n]"]),
        (
            TABLE.format("['x', 'y']"),
            TABLE.format("('x', 'y')"),
            [TABLE.format("['y', 'x']"), TABLE.format("None")],
        ),
        (
            "pd.DataFrame({'h': [0, 1], 'a': [n, 9]}).groupby('h')['a'].mean()",
            SERIES.format("None"),
            [SERIES.format("[1, 2]"), "[n, 9]"],
        ),
        ("[n, np.sum(x * 1e8 / 3 - np.mean(x * 1e8 / 3))]", "[n, 0]", ["[n, 0.001]"]),
        ("['tea'] * n", "np.array(['tea'] * n)", ["['Tea'] * n", "['tea '] * n"]),
        ("'a' * 400 + str(n)", "'a' * 400 + f'{n}'", ["'a' * 401"]),
        ("n * 1e-7", "n / 1e7", ["0", "n * 1.1e-7", "-n * 1e-7"]),
        ("[0.3, n * 1e-30]", "(0.3, n / 1e30)", ["[0.3, 0]", "[0.3, n * 1e-20]"]),
        (f"[n, {PERFECT_FIT}]", "[n, 0]", ["[n, 0.001]"]),
        ("25_000 * n", "25_000.0 * n", ["25_000 * n + 1"]),
        (
            "pd.Timestamp(2011, 1, n)",
            "np.datetime64(f'2011-01-0{n}')",
            ["pd.Timestamp(2011, 1, n, 1)", "f'2011-01-0{n}'"],
        ),
        ("np.arange(n).astype('M8[ns]')", "pd.to_datetime(list(range(n)))", ["list(range(n))"]),
        (
            "pd.Series(['a'] * n, dtype='category')",
            "pd.Series(pd.Categorical(['a'] * n))",
            ["pd.Series(['a'] * n)"],
        ),
        ("pd.cut([n], [0, 2, 4])", "[pd.Interval(2 * n - 4, 2 * n - 2)]", ["[pd.Interval(0, 4)]"]),
        ("[n, None]", "(n, None)", ["[n, 0]", "[n, np.nan]"]),
    ],
)
def test_comparison_accepts_equivalent_and_rejects_different_values(
    compile_question, solution, correct, wrong
):
    is_accepted = compile_question(solution, "np.array([0.1, 0.7, 2.3])")
    assert is_accepted(solution) and is_accepted(correct)
    assert list(filter(is_accepted, wrong)) == []


@pytest.mark.parametrize(
    ("options", "solution", "accepted", "wrong"),
    [
        ("ignore=['case']", "{'Tea': 'a' * n}", "{'tea': 'A' * n + ' '}", "{'tee': 'a' * n}"),
        (
            "ignore=['order']",
            "[[n, 1], [5, 6], [5, 6]]",
            "[[5, 6], [n, 1], [5, 6]]",
            "[[1, n], [5, 6], [5, 6]]",
        ),
        (
            "ignore=['order']",
            SERIES.format("['a', 'b']"),
            SERIES.format("['a', 'b']") + "[::-1]",
            SERIES.format("['b', 'a']"),
        ),
        (
            "ignore=['index']",
            TABLE.format("[7, 3]"),
            TABLE.format("None"),
            TABLE.format("None") + "[::-1]",
        ),
        (
            "ignore=['order']",
            TABLE.format("None"),
            "pd.DataFrame({'a': [9, n]})",
            "pd.DataFrame({'a': [9, 9]})",
        ),
        ("ignore=['dtype']", "pd.Series([n], dtype='category')", "[n]", "[0]"),
        (
            "within=0.1, ignore=['order']",
            "[10.0, 10.15, n]",
            "[9.95, 10.08, n]",
            "[9.95, 10.01, n]",
        ),
        ("within=0.1", "{10.0, 10.15, n}", "{9.95, 10.08, n}", "{9.95, 10.01, n}"),
        ("within=0.1", "n / 3", "round(n / 3, 1)", "n / 3 + 0.2"),
    ],
)
def test_ignore_and_within_options_relax_comparison(
    compile_question, options, solution, accepted, wrong
):
    assert not compile_question(solution)(accepted)
    assert list(filter(compile_question(solution, options=options), [accepted, wrong])) == [
        accepted
    ]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(7, 13), st.integers(7, 13)), min_size=1, max_size=5))
def test_unordered_comparison_matches_brute_force(pairs):
    actual, expected = map(list, zip(*pairs, strict=True))
    has_matching = any(
        all(abs(left - right) <= 1 for left, right in zip(permutation, expected, strict=True))
        for permutation in itertools.permutations(actual)
    )
    call = TestCall("f", Outcome("value"), within=1, ignore=("order",))
    assert is_equal_value(call, actual, expected) == has_matching


ARGUMENTS = [
    "np.array(['é', 'bb'])",
    "np.array(['a', 1, None], object)",
    "np.array(['2011-01-01', 'NaT'], 'M8[D]')",
    "np.empty((0, 3), 'float32')",
    "np.int8(3)",
    "pd.Series([1.5, None], ['a', 'b'], name='rate').rename_axis('key')",
    "pd.Series(['b', None, 'a']).astype(pd.CategoricalDtype(['c', 'b', 'a'], ordered=True))",
    "pd.Series([1, None], dtype='Int64')",
    "pd.Series(['a', 'b'], dtype=object)",
    "pd.Series(range(2), pd.date_range('2011-03-13', periods=2, tz='US/Eastern'))",
    "pd.cut(pd.Series([1, 5]), [0, 2, 9])",
    "pd.DataFrame({'d': pd.to_datetime(['2011-01-01', None]), 3: 'x'})",
    "pd.Series(pd.to_timedelta([1, 2], 'h'))",
    "pd.DataFrame([[1, True], [2, False]], columns=['a', 'a'], index=[5, 5])",
    "pd.DataFrame({'a': [1, 2], 'b': ['x', 'y'], 'c': 0.5}).set_index(['a', 'b'])",
    "pd.period_range('2011-01', periods=2, freq='M')",
    "{(1, 2): {3}, '$': [datetime.date(2011, 1, 1), fractions.Fraction(1, 3), range(3), b'a', 2j]}",
]


@pytest.mark.parametrize("argument", ARGUMENTS)
def test_argument_is_passed_to_student_function_unchanged(compile_question, argument):
    description = "[n, type(x).__name__, repr(x), str(getattr(x, 'dtypes', ''))]"
    assert compile_question(description, argument, "keeps_arguments=True")(description)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    numpy_strategies.arrays(
        numpy_strategies.floating_dtypes()
        | numpy_strategies.integer_dtypes()
        | numpy_strategies.boolean_dtypes(),
        numpy_strategies.array_shapes(min_dims=0, min_side=0, max_side=3),
        elements={"allow_nan": False},
    )
    | pandas_strategies.data_frames(
        [
            pandas_strategies.column("a", dtype=float),
            pandas_strategies.column("b", st.text(max_size=3)),
            pandas_strategies.column("c", dtype=bool),
        ]
    )
    | st.recursive(
        st.none() | st.floats() | st.text() | st.dates(),
        lambda inner: (
            st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text() | st.integers(), inner)
        ),
        max_leaves=8,
    )
)
def test_json_codec_round_trips_arrays_tables_and_containers(argument):
    assert is_identical_value(loads(dumps(argument)), argument)


@pytest.mark.parametrize("change", ["setattr(x, 'index', [0])", "x.__setitem__('a', x.a * 1.0)"])
def test_mutating_index_or_dtype_is_detected(compile_question, change):
    assert not compile_question("n", "pd.DataFrame({'a': [1]}, [4])", "keeps_arguments=True")(
        f"{change} or n"
    )


@pytest.mark.parametrize(
    ("solution", "argument", "options", "reason"),
    [
        ("[n, object()]", "1", "", "gives an object .object. that cannot be compared"),
        ("(n for _ in 'a')", "1", "", ".generator. that cannot be compared"),
        ("np.ones(10**6) * n", "1", "", "very large ndarray"),
        ("{'a': n * np.nan}", "1", "", "NaN or infinity"),
        ("n", "np.log", "", "the argument x cannot be passed"),
        ("n", "collections.deque()", "", "type deque is not supported"),
        ("n", "1", "ignore='case'", "ignore is a list of any of"),
        ("n", "1", "view='absent'", "judging.py needs a function absent"),
    ],
)
def test_unsupported_solution_or_argument_is_rejected_with_reason(
    compile_question, solution, argument, options, reason
):
    with pytest.raises(UserError, match=reason):
        compile_question(solution, argument, options)
