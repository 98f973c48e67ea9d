"""Runs the steps of the two authoring guides in a copy of the course."""

import json
import re

import pytest
from assignment_tools import COURSE
from submission_builders import copy_course, run_featurebook

from featurebook.checks.runner import evaluate_test_case
from featurebook.course.compiler import build_questions, suppress_output
from featurebook.course.sources import read_sources
from featurebook.release.notebooks import fill_answers, serialize_notebook
from featurebook.sandbox.runners import get_isolation_error

GUIDE, OPEN_QUESTIONS_GUIDE = (
    (COURSE.root / "docs" / "guides" / name).read_text("utf-8")
    for name in ("writing-assignments.md", "open-questions.md")
)
EDIT_INSTRUCTION = re.compile(
    r"In `(\S+)`, put this (?:at the end|above (?:the last )?`(.+?)`):\n\n(`{3,})\w+\n(.*?)^\3$",
    re.MULTILINE | re.DOTALL,
)
EQUIVALENT_MISTAKE = "def mae(y, y_hat):\n    return abs(sum(y_hat) - sum(y)) / len(y)"


def find_code_block(language):
    return re.search(rf"^```{language}\n(.*?)^```$", GUIDE, re.MULTILINE | re.DOTALL)[1]


def run_command(command, directory):
    trust = ["--trust"] if " grade " in command and get_isolation_error() else []
    process = run_featurebook(*command.split()[1:], *trust, cwd=directory)
    assert process.returncode == 0, process.stderr
    return process.stdout


def apply_guide(guide, directory):
    """Apply the edits in `guide` to a copy of the course, then release and grade the solution."""
    course = copy_course(directory)
    for name, anchor, _, addition in EDIT_INSTRUCTION.findall(guide):
        (directory / name).touch()
        text = (directory / name).read_text("utf-8")
        offset = text.rindex("\n", 0, text.rindex(anchor)) + 1 if anchor else len(text)
        (directory / name).write_text(f"{text[:offset]}\n{addition}\n{text[offset:]}", "utf-8")
    release, grade = find_code_block("sh").splitlines()
    run_command(release, directory)
    assert re.search(r"scores `(.+?)`", guide)[1] in run_command(grade, directory)
    return course


def test_guide_adds_question_with_diagnosed_mistake(tmp_path):
    apply_guide(GUIDE, tmp_path)
    handout = json.loads((tmp_path / re.search(r"Hand out `(.+?)`", GUIDE)[1]).read_text("utf-8"))
    assert ['grader.check("q9")'] in [cell["source"] for cell in handout["cells"]]
    mistaken = serialize_notebook(fill_answers(handout, {"q9": EQUIVALENT_MISTAKE}))
    (tmp_path / "mistaken.ipynb").write_text(mistaken, "utf-8")
    feedback = run_command("featurebook grade mistaken.ipynb --out mistaken", tmp_path)
    assert "q9 Mean absolute error: 0 of 2" in feedback
    assert " ".join(find_code_block("text").split()) in " ".join(feedback.split())


@pytest.fixture(scope="module")
def evaluate_answer(tmp_path_factory):
    course = apply_guide(OPEN_QUESTIONS_GUIDE, tmp_path_factory.mktemp("course"))
    sources = read_sources(course, "galton")
    questions = {question.id: question for question in build_questions(course, sources)}

    def get_score_and_feedback(question_id, code):
        with suppress_output():
            exec(code, namespace := sources.run_solution())
            cases = questions[question_id].cases
            results = [
                (case, evaluate_test_case(questions[question_id], index, namespace))
                for index, case in enumerate(cases)
            ]
        return sum(case.points for case, result in results if result.passed), "\n".join(
            result.message for _, result in results
        )

    return get_score_and_feedback


OLS = "import statsmodels.formula.api as smf\nmother_model = smf.ols({!r}, galton).fit()"
GUESS = "def guess_height(c): return {}"
BETTER_GUESS = "21.7 + 0.393 * c.father + 0.318 * c.mother - 5.2 * (c.gender == 'female')"


@pytest.mark.parametrize(
    ("question_id", "code", "points", "feedback"),
    [
        ("q9", OLS.format("childHeight ~ mother"), 2, ""),
        ("q9", OLS.format("childHeight ~ mother - 1"), 1, "Likely mistake: no intercept"),
        ("q9", "mother_model = LinearRegression()", 1, "Checking mother_model raised NotFitted"),
        ("q9", "mean_heights = mean_heights[::-1]", 2, ""),
        ("q9", "mean_heights.index = mean_heights.index[::-1]", 1, "Group by gender first"),
        ("q10", "def residual_plot(y, h): return plt.scatter(h, y - h).axes", 1, ""),
        (
            "q10",
            "plt.scatter(7, 8)\ndef residual_plot(y, h): return plt.scatter(h, y - h).axes",
            1,
            "",
        ),
        ("q10", "def residual_plot(y, h): return plt.scatter(y, y - h).axes", 0, "yours shows"),
        ("q11", GUESS.format(BETTER_GUESS), 3, "reaches 2 of the 2 rungs"),
        ("q11", GUESS.format("69.2 - 4 * (c.gender == 'female')"), 1, "Which column helps most?"),
        ("q11", GUESS.format("[170] * len(c)"), 0, "Likely mistake: centimetres"),
        ("q11", GUESS.format("c.childHeight"), 0, "raised AttributeError"),
        ("q11", GUESS.format("67"), 0, "Return one number for each child"),
        ("q12", "q12_why = '\\n...\\n'", 0, "it is blank"),
    ],
)
def test_open_questions_are_graded_as_documented(
    evaluate_answer, question_id, code, points, feedback
):
    score, text = evaluate_answer(question_id, code)
    assert score == points
    assert feedback in text
