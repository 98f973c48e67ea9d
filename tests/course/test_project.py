"""Tests the bike-share project's rungs, public check and designed-feature rule."""

import base64
import re
from dataclasses import replace
from multiprocessing.connection import Connection

import numpy as np
import pandas as pd
import pytest
from assignment_tools import COURSE, build_assignment, read_exercise_page
from sklearn.linear_model import LinearRegression
from submission_builders import build_handout, build_solution, to_bytes

from featurebook.checks.evaluation import evaluate_in_namespace
from featurebook.checks.runner import evaluate_test_case
from featurebook.course.assignments import create_course_grader
from featurebook.course.compiler import suppress_output
from featurebook.course.libraries import read_course_requirements
from featurebook.grading.formatting import format_results_as_text, format_results_for_gradescope
from featurebook.sandbox.runners import get_isolation_error, open_runner
from featurebook.submissions.submitted_files import SubmittedFile

NAME = "bikeshare"
PROJECT = build_assignment(NAME)
PAGE = read_exercise_page(NAME)
TRAIN = pd.read_csv(COURSE.root / "data" / "bikeshare.csv")
HELD_BACK_PATH = PROJECT.sources.directory / "held_back.csv"
HELD_BACK = pd.read_csv(HELD_BACK_PATH)
OUTCOME_COLUMNS = ["casual", "members", "rentals"]
HONEST_ANSWERS = [
    *PROJECT.sources.read_alternatives("attempts.yml")["q4"],
    *PROJECT.sources.read_alternatives()["q4"],
    PROJECT.sources.solution["q4"],
]
POINTS_BY_THRESHOLD = {
    int(threshold): int(points)
    for threshold, points in re.findall(r"\| (\d+) or less \| (\d+) \|", PAGE)
}
BLANK_FIGURE = "q5_figure = ..."

# Helpers for `build_stacked_answer` answers. `source` also contains the held-back days.
FEATURE_HELPERS = f"""
from sklearn import ensemble, linear_model, neighbors, tree

def extend(table):
    date = pd.to_datetime(table.date)
    return table.assign(
        work=1 * (~table.weekday.isin(["Sat", "Sun"]) & (table.holiday == 0)),
        wet=1 * table.weather.str.contains("rain"),
        month=date.dt.month,
        day=date.dt.day_of_year,
        band=table.temperature // 5,
    )

def mean_by(rows, keys, table=extend(bikes)):
    means = table.groupby(keys, as_index=False).rentals.mean()
    return rows[keys].merge(means, how="left")[["rentals"]].fillna(140).to_numpy()

def fit(model, target=bikes.rentals):
    return model.fit(extend(bikes)[INPUTS], target)

INPUTS = ["hour", "work", "day", "temperature", "humidity", "wind", "wet"]
source = extend(pd.concat([bikes, pd.read_csv({str(HELD_BACK_PATH)!r})]))
"""


@pytest.fixture(scope="module")
def grader():
    libraries = read_course_requirements(COURSE)
    with open_runner(trust=bool(get_isolation_error()), libraries=libraries) as runner:
        yield create_course_grader(COURSE, runner)


def grade_notebook(grader, notebook, *other_files):
    """Return the results, and the result of each question by id."""
    results = grader.grade_files(
        [SubmittedFile.from_bytes("a.ipynb", to_bytes(notebook)), *other_files]
    )
    assert (results.status, results.assignment) == ("graded", NAME), results.reason
    return results, {question.id: question for question in results.questions}


def grade_features(grader, code):
    return grade_notebook(grader, build_solution(NAME, q4=code, q5=BLANK_FIGURE))[1]["q4"]


def run_public_check(code):
    with suppress_output():
        return evaluate_test_case(PROJECT.questions["q4"], 0, PROJECT.run_code(code))


class RecordingSession:
    """Evaluates answers in a namespace and records their arguments. Its measurements are cached."""

    def __init__(self, code):
        self.namespace, self.arguments = PROJECT.run_code(code), []

    def evaluate_answer(self, name, arguments, view):
        self.arguments += arguments.values()
        return evaluate_in_namespace(self.namespace, name, arguments, view)


def evaluate_features(code):
    """Return the public result, the points earned and the points that need manual grading."""
    question, session = PROJECT.questions["q4"], RecordingSession(code)
    results = [evaluate_test_case(question, index, session) for index in range(len(question.cases))]
    pairs = list(zip(question.cases, results, strict=True))
    earned = sum(case.points for case, result in pairs if result.passed)
    pending = sum(case.points for case, result in pairs if result.needs_manual_grade)
    return results[0], earned, pending


def build_answer(expression):
    return f"def make_features(table):\n    return {expression}"


def build_stacked_answer(columns, setup=""):
    return f"""{FEATURE_HELPERS}\n{setup}
def make_features(table):
    rows = extend(table)
    hours, slots = np.eye(24)[rows.hour], np.eye(48)[rows.hour + 24 * rows.work]
    usual, months = mean_by(rows, ["hour", "work"]), np.eye(13)[rows.month]
    weather = np.c_[rows[["wet", "humidity", "temperature"]], rows.temperature ** 2]
    return np.column_stack([{columns}])
"""


def compute_held_back_rmse(code):
    """Compute the RMSE with scikit-learn, independently of judging.py."""
    make_features = PROJECT.run_code(code)["make_features"]

    def compute_matrix(table):
        features = make_features(table.drop(columns=OUTCOME_COLUMNS))
        return np.asarray(features.toarray() if hasattr(features, "toarray") else features, float)

    X, X_test = compute_matrix(TRAIN), compute_matrix(HELD_BACK)
    scale = np.abs(X).max(axis=0) + 1e-9
    model = LinearRegression().fit(X / scale, TRAIN["rentals"])
    return np.sqrt(np.mean((HELD_BACK["rentals"] - model.predict(X_test / scale)) ** 2))


def get_expected_points(rmse):
    return max(
        (points for threshold, points in POINTS_BY_THRESHOLD.items() if rmse <= threshold),
        default=0,
    )


def test_data_split_matches_prompt():
    train_days, test_days = (
        pd.to_datetime(table["date"]).dt.day_of_year for table in (TRAIN, HELD_BACK)
    )
    assert (train_days % 4 != 0).all() and (test_days % 4 == 0).all()
    assert f"You have {train_days.nunique()} days" in PAGE
    assert TRAIN["date"][TRAIN["date"].between("2011-06-02", "2011-06-14")].nunique() == 10
    baseline_rmse = np.sqrt(np.mean((HELD_BACK["rentals"] - TRAIN["rentals"].mean()) ** 2))
    assert f"| No features | {baseline_rmse:.0f} |" in PAGE
    assert compute_held_back_rmse(HONEST_ANSWERS[-1]) < baseline_rmse / 3
    assert (TRAIN["casual"] + TRAIN["members"] == TRAIN["rentals"]).all()
    assert set(TRAIN["date"][TRAIN["humidity"] == 0]) == {PROJECT.solution["q1_bad_day"]}


def test_legitimate_features_get_expected_rung_without_manual_grading(grader):
    scores = []
    for code in HONEST_ANSWERS:
        rmse, question = compute_held_back_rmse(code), grade_features(grader, code)
        assert question.measured.value == pytest.approx(rmse, rel=1e-3)
        assert question.score == get_expected_points(rmse)
        assert not question.needs_manual_grade and not question.measured.too_good
        assert question.cases[0].passed and "Warning" not in question.cases[0].message
        scores.append(question.score)
    assert len(scores) >= 8 and set(scores) == {0, *POINTS_BY_THRESHOLD.values()}


APPARENT_TEMPERATURE = "rows.temperature + rows.humidity * np.exp(rows.temperature / 16) / 50"


@pytest.mark.parametrize(
    "columns",
    [
        f"slots, usual * np.eye(7)[np.digitize({APPARENT_TEMPERATURE}, range(0, 30, 5))], "
        "usual * months, usual * rows[['wet']]",
        "slots, usual * np.eye(53)[rows.day // 7], usual * weather",
        "usual * mean_by(rows, ['month']), usual * weather, usual",
        "slots, hours * rows.groupby('date')[['temperature']].transform('mean').to_numpy()",
        "slots, usual * months, usual * weather, abs(rows.hour - 13) < 6 + np.cos(rows.day / 58)",
    ],
    ids=["binned formula", "week dummies", "product of means", "daily mean", "daylight"],
)
def test_unusual_designed_features_are_scored_automatically(columns):
    code = build_stacked_answer(columns)
    public_result, earned, pending = evaluate_features(code)
    assert public_result.passed
    assert (earned, pending) == (get_expected_points(compute_held_back_rmse(code)), 0)


PREDICT = "model.predict(rows[INPUTS])[:, None]"
BOOSTING = "model = fit(ensemble.HistGradientBoostingRegressor(max_iter=40))"
HAND_WRITTEN_TREE = """
def grow(rows, depth):
    if depth == 0 or len(rows) < 40:
        return rows.rentals.mean()
    splits = [(name, cut) for name in INPUTS[:4] for cut in rows[name].quantile([0.3, 0.6])]
    def error(split):
        return (rows.rentals.groupby(rows[split[0]] <= split[1]).transform("var")).sum()
    name, cut = min(splits, key=error)
    left = rows[name] <= cut
    return name, cut, grow(rows[left], depth - 1), grow(rows[~left], depth - 1)

def walk(node, rows):
    if not isinstance(node, tuple):
        return node
    return np.where(rows[node[0]] <= node[1], walk(node[2], rows), walk(node[3], rows))

root = grow(extend(bikes), 6)
"""
LOG_LINEAR = """
def design(rows):
    return np.c_[np.eye(48)[rows.hour + 24 * rows.work], np.eye(13)[rows.month], rows[INPUTS[3:]]]
model = linear_model.LinearRegression().fit(design(extend(bikes)), np.log(bikes.rentals))
"""
LEAVES = "model = fit(tree.DecisionTreeRegressor(max_leaf_nodes=140, random_state=0))"
READING_KEYS = "['hour', 'weekday', 'temperature', 'humidity', 'wind']"
DAILY_MEANS = "source.assign(rentals=source.groupby('date').rentals.transform('mean'))"
# Maps each test id to the columns, their set-up code and the maximum automatic score.
DISALLOWED_FEATURES = {
    "boosted trees": (PREDICT, BOOSTING, 0),
    "boosted trees times dummies": (f"hours * {PREDICT}", BOOSTING, 5),
    "boosted trees beside designed columns": (f"slots, weather, {PREDICT}", BOOSTING, 10),
    "forest": (PREDICT, "model = fit(ensemble.RandomForestRegressor(5, random_state=0))", 0),
    "neighbours": (PREDICT, "model = fit(neighbors.KNeighborsRegressor())", 0),
    "hand-written tree": ("walk(root, rows)", HAND_WRITTEN_TREE, 0),
    "log-linear model": ("np.exp(model.predict(design(rows)))", LOG_LINEAR, 0),
    "log-linear model times dummies": (
        "hours * np.exp(model.predict(design(rows)))[:, None]",
        LOG_LINEAR,
        0,
    ),
    "log-linear model by hand, split": (
        "hours * np.exp(design(rows) @ model.coef_ + model.intercept_)[:, None]",
        LOG_LINEAR,
        0,
    ),
    "tree leaves": (
        "model.apply(rows[INPUTS])[:, None] == np.flatnonzero(model.tree_.feature < 0)",
        LEAVES,
        0,
    ),
    "means by weekday, hour and month": ("mean_by(rows, ['weekday', 'hour', 'month'])", "", 0),
    "means by hour and temperature": ("mean_by(rows, ['work', 'hour', 'band'])", "", 0),
    "daily totals times dummies": ("hours * mean_by(rows, ['date'], source)", "", 5),
    "daily totals in bins": (
        "slots, usual * np.eye(12)[mean_by(rows, ['date'], source)[:, 0].astype(int) // 25]",
        "",
        10,
    ),
    "daily totals by weather": (f"slots * mean_by(rows, {READING_KEYS}, {DAILY_MEANS})", "", 10),
    "hourly rentals": ("mean_by(rows, ['date', 'hour'], source)", "", 0),
}


@pytest.mark.parametrize(
    ("columns", "setup", "max_earned"), DISALLOWED_FEATURES.values(), ids=DISALLOWED_FEATURES
)
def test_predictions_and_looked_up_targets_need_manual_grading(columns, setup, max_earned):
    code = build_stacked_answer(columns, setup)
    public_result, earned, pending = evaluate_features(code)
    assert earned <= max_earned and pending > 0
    assert earned + pending == get_expected_points(compute_held_back_rmse(code))
    assert public_result.mistake.id == "features-leak"
    assert "reaches" not in public_result.message


def test_targets_from_submitted_file_need_manual_grading(grader):
    code = """
daily_totals = pd.read_csv("days.csv", index_col="date")["rentals"]
def make_features(table):
    slots = np.eye(48)[table.hour + 24 * table.weekday.isin(["Sat", "Sun"])]
    return slots * table.date.map(daily_totals).to_numpy()[:, None]
"""
    totals = pd.concat([TRAIN, HELD_BACK]).groupby("date")["rentals"].sum()
    data_file = SubmittedFile.from_bytes("days.csv", totals.to_csv().encode())
    results, questions = grade_notebook(grader, build_solution(NAME, q4=code), data_file)
    top_rung = questions["q4"].cases[-1]
    assert top_rung.needs_manual_grade and "RMSE" in top_rung.evidence
    assert "features that you designed" in format_results_as_text(results)
    assert top_rung.evidence not in format_results_as_text(results)


def test_score_beyond_too_good_threshold_is_flagged():
    code = build_stacked_answer("mean_by(rows, ['date', 'hour'], source)")
    assert evaluate_test_case(PROJECT.questions["q4"], 4, PROJECT.run_code(code)).measured.too_good


@pytest.mark.parametrize(
    "columns",
    [
        "slots, slots * mean_by(rows, ['date'])",
        "slots, usual * mean_by(rows.assign(day=rows.day // 3), ['day'], three_days)",
        "slots, usual * mean_by(rows, ['weekday', 'month'])",
        "slots, mean_by(rows, ['temperature', 'humidity'])",
    ],
)
def test_public_check_names_leak_across_folds_and_gives_no_rung(columns):
    setup = "three_days = extend(bikes).assign(day=lambda rows: rows.day // 3)"
    result = run_public_check(build_stacked_answer(columns, setup))
    assert not result.passed and "leaks the target across the folds" in result.message
    assert "reaches" not in result.message


@pytest.mark.parametrize(
    "column",
    [
        "table.date.isin(['2011-08-27', '2011-12-25', '2011-10-29'])",
        "pd.to_datetime(table.date).dt.weekday >= 5",
    ],
)
def test_other_uses_of_the_date_pass_public_check(column):
    code = build_answer(f"np.column_stack([np.eye(24)[table.hour], table.temperature, {column}])")
    assert run_public_check(code).passed


def test_public_check_matches_students_cross_validation_and_reports_patterns():
    namespace = PROJECT.run_code(HONEST_ANSWERS[2])
    rmse = namespace["cross_validated_rmse"](
        namespace["make_features"](TRAIN).toarray(),
        TRAIN["rentals"].to_numpy(),
        namespace["day_folds"](TRAIN["date"], 5),
    )
    message = run_public_check(HONEST_ANSWERS[2]).message
    assert f"your RMSE is {rmse:.4g}. That reaches 2 of the 4 rungs" in message
    assert re.search(r"\d+ too high at 8:00 on weekends and holidays", message)


def test_model_answer_quotes_measured_rmses():
    text = " ".join(PROJECT.solution["q6_choices"].split())
    quoted = re.findall(r"(?:RMSE of|RMSE to|reached) (\d+)", text)
    messages = [run_public_check(HONEST_ANSWERS[index]).message for index in (2, 3, -1)]
    measured = [float(re.search(r"RMSE is ([\d.]+\d)", message)[1]) for message in messages]
    assert quoted == [f"{rmse:.0f}" for rmse in measured]


@pytest.mark.parametrize(
    ("expression", "mistake_id"),
    [
        ("pd.get_dummies(table['weekday'])", "features-depend-on-rows"),
        ("table[['wind']] - table['wind'].mean()", "features-depend-on-rows"),
        ("pd.factorize(table['weather'])[0]", "features-depend-on-rows"),
        ("table[['wind']].shift(fill_value=0)", "features-depend-on-rows"),
        ("table.eval('casual + hour')", None),
        ("table[['casual']]", "features-leak"),
        ("table.drop(columns='rentals')", None),
        ("table.merge(bikes, on=['date', 'hour'])[['casual', 'hour']]", "features-leak"),
        ("np.log(table[['temperature']])", "features-nan"),
        (
            "table['weather'].map({'clear': 0, 'cloudy/misty': 1, 'light rain/snow': 2})",
            "features-nan",
        ),
        ("np.ones((len(table), 151))", "features-too-many"),
        ("np.ones((len(table), 900))", "features-too-many"),
        ("table.sort_values(['date', 'hour'])[['hour']]", "features-reordered"),
        ("table['date'].map(bikes.groupby('date')['wind'].max())", None),
        ("table['wind'] * wnd", None),
    ],
)
def test_public_check_names_only_known_mistakes(expression, mistake_id):
    result = run_public_check(build_answer(expression))
    assert not result.passed
    assert (result.mistake and result.mistake.id) == mistake_id


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("table[['hour']].T", "one row for each"),
        ("table[table['humidity'] > 0][['hour']]", "none dropped"),
        ("np.ones((len(table), 2, 2))", "not rows and columns"),
        ("table", "its column 'date' holds text"),
        ("table[['month']]", "make them inside the function"),
        ("print(table)", "reaches no return"),
        ("1 / table[['wind']]", "your column 'wind' is inf"),
        ("table[['wind']] ** 100.0", "a very high power"),
        ("np.broadcast_to(1.0, (10**6, 10**6))", "past the limit"),
    ],
)
def test_invalid_features_score_zero_with_reason(expression, message):
    public_result, earned, pending = evaluate_features(build_answer(expression))
    assert message in public_result.message
    assert (earned, pending) == (0, 0)


def test_timeout_in_features_fails_only_that_question(grader, monkeypatch):
    monkeypatch.setattr(grader, "limits", replace(grader.limits, cell_seconds=1.5))
    code = "def make_features(table):\n    while True:\n        pass"
    _, questions = grade_notebook(grader, build_solution(NAME, q4=code, q5=BLANK_FIGURE))
    assert "ran for more than" in questions["q4"].cases[0].message
    assert [questions[key].score for key in ("q1", "q2", "q3", "q4")] == [3, 2, 3, 0]


@pytest.mark.parametrize(
    "column",
    [
        "pd.cut(table.wind, pd.qcut(bikes.wind, 4, retbins=True)[1], labels=False, "
        "include_lowest=True)",
        "table.wind * float(table.wind.max() <= bikes.wind.max()) ** -1",
    ],
    ids=["NaN", "exception"],
)
def test_failure_on_rare_hour_gives_warning_and_keeps_rung(column):
    code = build_answer(f"np.column_stack([np.eye(24)[table.hour], table.temperature, {column}])")
    public_result, earned, pending = evaluate_features(code)
    assert "Warning: make_features failed on made-up hours" in public_result.message
    assert (earned, pending) == (5, 0)


def test_text_column_is_reported_as_invalid_answer(grader):
    question = grade_features(grader, build_answer("table[['hour', 'weather']]"))
    assert "'weather' holds text" in question.cases[0].message
    assert question.cases[1].message == "Your answer is not of the kind that was asked for."


def test_measure_passes_only_input_columns():
    session = RecordingSession(HONEST_ANSWERS[0])
    for index in (0, 1):
        evaluate_test_case(PROJECT.questions["q4"], index, session)
    inputs = HELD_BACK.drop(columns=OUTCOME_COLUMNS)
    assert any(table.equals(inputs) for table in session.arguments)
    assert all(list(table) == list(inputs) for table in session.arguments)


def test_held_out_targets_are_never_sent_to_student_process(grader, monkeypatch):
    messages, send_bytes = [], Connection._send_bytes

    def record_and_send_message(connection, content):
        messages.append(bytes(content))
        send_bytes(connection, content)

    monkeypatch.setattr(Connection, "_send_bytes", record_and_send_message)
    grade_features(grader, HONEST_ANSWERS[0])
    traffic = b"".join(messages)

    def is_column_in_traffic(column):
        values = HELD_BACK[column].head(24)
        encodings = [values.to_numpy(dtype).tobytes() for dtype in (int, float)]
        return any(item in traffic for item in [*encodings, ",".join(map(str, values)).encode()])

    assert is_column_in_traffic("humidity")
    assert not any(map(is_column_in_traffic, OUTCOME_COLUMNS))
    files = grader.get_assignment(NAME).tables
    assert list(files) == ["bikeshare.csv"]
    assert not [day for day in HELD_BACK["date"].unique() if day in files["bikeshare.csv"]]


def test_written_answers_are_collected_without_cell_metadata(grader):
    notebook = build_solution(NAME)
    for cell in notebook["cells"]:
        cell["metadata"] = {}
    results, questions = grade_notebook(grader, notebook)
    assert (results.score, results.pending_points, results.max_score) == (22, 8, 30)
    assert questions["q6"].writing.text == PROJECT.solution["q6_choices"].strip()
    assert len(base64.b64decode(questions["q5"].writing.png)) > 10_000
    assert "blank" not in format_results_as_text(results)
    tests = format_results_for_gradescope(results)["tests"]
    assert sum(test.get("max_score", 0) for test in tests) == 22


def test_blank_written_answers_are_reported_as_blank(grader):
    results, questions = grade_notebook(grader, build_handout(NAME))
    assert (results.score, results.pending_points, results.problems) == (0, 8, ())
    assert all("not answered yet" in question.cases[0].message for question in questions.values())
    assert "Written answers that are blank: q5, q6." in format_results_as_text(results)
    assert all("This is blank" in questions[key].cases[1].message for key in ("q5", "q6"))
    public_result, hidden_result = PROJECT.evaluate_cases("q5", "q5_figure, ax = plt.subplots()")
    assert "it is blank" in public_result.message and hidden_result.writing.is_blank


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("q1_bad_day = 'March 10'", "one day of 2011"),
        ("q1_leaking_columns = ['member']", "no column"),
    ],
)
def test_public_check_rejects_impossible_q1_answer(code, message):
    assert message in "".join(result.message for result in PROJECT.evaluate_cases("q1", code)[:2])


def test_known_mistakes_outside_scored_question_are_named():
    for mistake in PROJECT.sources.mistakes:
        if mistake.question != "q4":
            failure = PROJECT.find_first_failure(mistake.question, mistake.code)
            assert failure.mistake and failure.mistake.id == mistake.id
