"""Tests quizzes, drills and explorers on the built site, in a browser with a mobile viewport."""

import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsers import FIREFOX
from playwright.sync_api import expect

from featurebook.course.layout import Course
from featurebook.course.practice_functions import draw_published_problems, load_practice_function

COURSE = Course(Path(__file__).parents[2])
LESSONS_BY_FORM_ID = {
    f"{directive}-{name}": lesson.stem
    for lesson in sorted(COURSE.root.glob("chapters/*.md"))
    for directive, name in re.findall(r"\{(drill|explorer)\} (\S+)", lesson.read_text("utf-8"))
}
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
EQUIVALENT_ANSWER_FORMATS = [
    *(
        "-1,5",
        "-1,500",
        "-1 1/2",
        "-1½",
        "(-3/2)",
        "-(3/2)",
        "(-3)/(2)",
        "3/(-2)",
        "-(1 1/2)",
        "-15e-1",
    ),
    *("-1.5 min", "-1.5mpg", "-3/2 miles per gallon", "-$1.50", "-150%", "α = -1.5", "≈ -1.5"),
]
HAS_OVERFLOW_SCRIPT = """form =>
  [...form.querySelectorAll("table, mjx-math, select, svg text")].some(
    part => part.getBoundingClientRect().right > form.getBoundingClientRect().right + 1)"""


@pytest.fixture
def open_form(browser, site_url):
    """Open the lesson that contains a drill or explorer, and return that form's locator."""
    tab = browser.new_page(viewport={"width": 375, "height": 800})
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.on(
        "request", lambda request: request.url.startswith(site_url) or errors.append(request.url)
    )

    def open_lesson(name):
        if name.startswith("explorer"):
            # Explorers have no math, and typesetting the lesson dominates the load time.
            tab.route("**/mathjax/*.js*", lambda route: route.fulfill(body=""))
        tab.goto(f"{site_url}chapters/{LESSONS_BY_FORM_ID[name]}.html")
        tab.evaluate("window.MathJax?.startup?.promise")
        return tab.locator(f"#{name}")

    yield open_lesson
    tab.close()
    assert not errors


def assert_accessible(tab, selector):
    for theme, rules in {"light": WCAG, "dark": ["color-contrast", "link-in-text-block"]}.items():
        tab.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        # Disable axe's `preload`, which resolves the theme's `@import` URLs incorrectly.
        results = Axe().run(tab, context=selector, options={"runOnly": rules, "preload": False})
        assert not results.violations_count, results.generate_report()


def load_problems(name):
    return draw_published_problems(name, load_practice_function("drill", name, COURSE)[1])


def test_quiz_shows_explanation_for_keyboard_selection(open_form):
    tab = open_form("drill-group-gap").page
    quiz = tab.locator(".quiz:has(label .math)").first
    visible_feedback = quiz.locator("[aria-live] .feedback:visible")
    expect(visible_feedback).to_have_count(0)
    quiz.get_by_role("radio").first.press("Space")
    headings = []
    for choice in quiz.locator(".quiz-choice").all():
        expect(visible_feedback).to_have_count(1)
        headings.append(choice.locator(".feedback:visible > strong").inner_text())
        tab.keyboard.press("ArrowDown")
    assert headings.count("Right.") == 1
    assert "\\(" not in quiz.text_content()
    assert_accessible(tab, ".quiz")
    if FIREFOX:  # Playwright supports neither the accessibility tree nor printing in Firefox.
        return

    tree = tab.context.new_cdp_session(tab).send("Accessibility.getFullAXTree")["nodes"]
    names = [node["name"]["value"] for node in tree if node["role"]["value"] == "radio"]
    assert min(map(len, names)) > len("A."), "a choice that is all math has no accessible name"
    tab.emulate_media(media="print")
    expect(quiz.locator(".quiz-key")).to_be_visible()
    assert quiz.locator(".quiz-key").inner_text() == f"Answer: {'ABCDE'[headings.index('Right.')]}"
    expect(tab.get_by_role("button", name="New numbers")).to_be_hidden()


def test_drill_is_operable_by_keyboard(open_form):
    drill = open_form("drill-t-decision")

    def press_keys(*keys):
        for key in keys:
            drill.page.keyboard.press(key)

    drill.locator("input").focus()
    for number, problem in enumerate(load_problems("t-decision")[:3], 1):
        t, decision = problem.blanks
        expect(drill).to_contain_text(f"Problem {number} of 24")
        press_keys(*str(t.answer), "Tab", decision.answer[0], "Tab", "Enter")
        expect(drill.get_by_role("status")).to_have_text(["Right.", "Right."])
        press_keys("Tab", "Tab", "Enter")
        expect(drill.get_by_text("The rule rejects when")).to_be_visible()
        press_keys("Shift+Tab", "Enter", "Tab")
        expect(drill.locator("input")).to_be_focused()
        expect(drill.locator("input")).to_be_empty()
    drill.page.reload()
    expect(drill).to_contain_text("Problem 4 of 24")


def test_drill_parses_answer_formats_and_identifies_mistakes(open_form):
    drill = open_form("drill-transformed-fit")
    number, alpha = next(
        (number, problem.blanks[0])
        for number, problem in enumerate(load_problems("transformed-fit"))
        if problem.blanks[0].answer == -1.5
    )
    for _ in range(number):
        drill.get_by_role("button", name="New numbers").click()
    field, status = drill.locator("input").first, drill.get_by_role("status").first
    inputs_by_feedback = {
        "Give an answer": [" "],
        "Right.": [
            "-3/2",
            "−1.5",
            " - 3 / 2 ",
            "3/-2",
            "-1.50",
            "–6/4",
            "-1.504",
            *EQUIVALENT_ANSWER_FORMATS,
        ],
        "cannot be read": [
            "abc",
            "3/0",
            "1.2.3",
            "<b>1</b>",
            "-",
            "-1.5 or 2",
            "-1.5 million",
            "-1 5",
            "(-3/2",
            "1-2.5",
            "-3(1/2)",
        ],
        "Close.": ["-1.52"],
        "upside down": ["-2/3", "-.67"],
        "line through": [str(next(iter(alpha.mistakes.values())))],
        "Go through the steps": ["1000", "1,000", "1 1/2", "(3/2)", "-11/2"],
    }
    for feedback, texts in inputs_by_feedback.items():
        for text in texts:
            field.fill(text)
            expect(status).to_be_empty()
            field.press("Enter")
            expect(status, text).to_contain_text(feedback)
    drill.locator("input").nth(1).fill("x")
    drill.locator("input").nth(2).fill("0")
    drill.get_by_role("button", name="Check").click()
    drill.locator("summary").click()
    expect(drill).not_to_contain_text("\\(")
    assert not drill.evaluate(HAS_OVERFLOW_SCRIPT)
    assert_accessible(drill.page, ".drill")


@pytest.mark.parametrize(
    ("name", "control", "keys", "expected_summary"),
    [
        ("reference-category", ":checked", ["ArrowLeft"], "the intercept is 30.45"),
        ("radio-budget", "[type=range]", ["ArrowRight"] * 4, "× 20 ≈ 0.0408"),
        ("group-gap", "[type=range]", ["Home"], "10D − 3XD"),
        ("degree", "[type=range]", ["End", "Shift+Tab", "ArrowRight"], "Curved truth, degree 9"),
        ("transformation", ":checked", ["ArrowLeft"], "RSS is 7,929"),
        ("top-words", "select", ["End"], "covid (1)"),
    ],
)
def test_explorer_is_operable_by_keyboard(open_form, name, control, keys, expected_summary):
    explorer = open_form(f"explorer-{name}")
    status, figures = explorer.get_by_role("status"), explorer.locator(".explorer-figures")
    expect(status).not_to_contain_text(expected_summary)
    before = figures.inner_html().strip()
    explorer.locator(control).focus()
    for key in keys:
        explorer.page.keyboard.press(key)
    expect(status).to_contain_text(expected_summary)
    assert (figures.inner_html().strip() != before) == (name != "top-words")
    for slider in explorer.get_by_role("slider").all():
        assert slider.get_attribute("aria-valuetext") in expected_summary.replace("− ", "−")
    assert not explorer.evaluate(HAS_OVERFLOW_SCRIPT)
    # These two explorers cover every control type and output type.
    if name in ("degree", "top-words"):
        assert_accessible(explorer.page, ".explorer")
