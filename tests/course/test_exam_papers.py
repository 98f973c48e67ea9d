"""Tests exams generated from the bundled course's drills and exam bank."""

import re
from random import Random

import numpy as np
import pytest
from matplotlib.figure import Figure
from published import extract_all_text
from submission_builders import ROOT, run_featurebook

from featurebook.course.layout import Course
from featurebook.exams.bank import BankEntry, load_bank
from featurebook.exams.papers import generate_exam
from featurebook.exams.topics import find_question_sources

COURSE = Course(ROOT)
SOURCES, SOURCE_WARNINGS = find_question_sources(COURSE)
BANK = {entry.name: entry for entry in load_bank(COURSE)}
A4_CONTENT_WIDTH = 658
SEED_COUNT = 10
NUMBER_PATTERN = re.compile(r"\d+(?:\.\d+)?")
REQUEST_PATTERN = re.compile(
    r"\?|\b(?:[Ff]ind|[Pp]redict|Test|Standardise|Cross-validate|encode|say)\b"
)


def mask_numbers(text):
    """Mask each number, preserving its sign, its number of decimal places and zero values."""

    def mask_number(match):
        return "0" if match[0] == "0" else "#" + "d" * len(match[0].partition(".")[2])

    return NUMBER_PATTERN.sub(mask_number, text)


def classify_answer(blank, places):
    if blank.options:
        return tuple(blank.options)
    is_exact = [abs(round(blank.answer, count) - blank.answer) < 1e-12 for count in (0, places)]
    return np.sign(float(blank.answer)), *is_exact


def describe_form(question):
    content = question.content
    if question.is_judgement:
        return mask_numbers(content.question), question.points
    blanks = [(mask_numbers(b.label), classify_answer(b, content.places)) for b in content.blanks]
    denominators = re.findall(r"\d/(\d+)", content.solution)
    return mask_numbers(content.question), tuple(blanks), frozenset(denominators)


def get_answers(question):
    content = question.content
    return content.answers if question.is_judgement else [b.answer for b in content.blanks]


def generate_versions(source, version_count, title):
    exam = generate_exam(COURSE, [source], version_count=version_count, title=title)
    assert exam.warnings == []
    return [paper.questions[0] for paper in exam.papers]


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
def test_versions_differ_only_in_numbers_and_every_answer_varies(source, monkeypatch):
    monkeypatch.setattr(BankEntry, "render_plot", lambda self, plot: "")  # Rendering is slow.
    for seed in range(SEED_COUNT):
        versions = generate_versions(source, 30 if seed == 0 else 4, title=f"Exam {seed}")
        assert len(set(map(describe_form, versions))) == 1
        for answers in zip(*map(get_answers, versions[:4]), strict=True):
            assert len(set(answers)) > 1, versions[0].content.question
        assert REQUEST_PATTERN.search(versions[0].content.question)
        if not source.bank_entry:
            assert len({version.content.question for version in versions}) == len(versions)


def test_bank_has_two_questions_of_each_kind_and_all_are_used():
    assert SOURCE_WARNINGS == []
    file_names = [source.bank_entry.path.stem for source in SOURCES if source.bank_entry]
    for kind in ("residual_plots", "leaks", "coefficients", "model_choice"):
        assert file_names.count(kind) >= 2


def parse_table(question):
    """Return the numbers in each row of a question's table, by the row's first cell."""
    rows = [line.strip("| ").split(" | ") for line in question.question.splitlines() if "|" in line]
    return {name: parse_integers(" ".join(cells)) for name, *cells in rows[2:]}


def parse_integers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def read_plotted_points(question):
    question.plot.draw(figure := Figure())
    return {ax.get_title(): np.array(ax.lines[-1].get_data()) for ax in figure.axes}


def solve_residual_patterns(question):
    curves, funnels = [], []
    for title, (fitted, residuals) in read_plotted_points(question).items():
        low, _, high = np.array_split(residuals, 3)
        if np.polyval(np.polyfit(fitted, residuals, 2), fitted).var() > 0.5 * residuals.var():
            curves.append(f"Curve: {title}")
        if high.std() > 2 * low.std():
            funnels.append(f"Funnel: {title}")
    return curves + funnels


def solve_residual_outlier(question):
    ((fitted, residuals),) = read_plotted_points(question).values()
    (index,) = np.flatnonzero(abs(residuals) > 3 * residuals.std())
    actual = fitted[index] + residuals[index]
    return ["Too low" if fitted[index] < actual else "Too high", f"{actual:g} orders"]


def solve_leak_in_time(question):
    horizon = parse_integers(question.question)[0]
    return [f"Feature {name}" for name, (lag,) in parse_table(question).items() if lag <= horizon]


def solve_leak_in_steps(question):
    training_count = parse_integers(question.question)[-1]
    return [
        f"Step {name}" for name, row in parse_table(question).items() if row[1] > training_count
    ]


def solve_dummy_with_product(question):
    _, _, magnitude, product, _, _, min_area, max_area, *_ = parse_integers(question.question)
    gap = min(product * area - magnitude for area in range(min_area, max_area + 1))
    return [f"The gap is at least {gap:+} dollars"]


def solve_coefficient_scales(question):
    table = parse_table(question)
    return [max(table, key=lambda name: np.prod(table[name]))]


def solve_training_or_validation(question):
    table = parse_table(question)
    return [min(table, key=lambda name: table[name][-1])]


def solve_shuffled_or_grouped(question):
    rmse, name = min((row[-1], name) for name, row in parse_table(question).items())
    return [name, f"RMSE about {rmse}"]


@pytest.mark.parametrize("name", BANK)
def test_bank_answers_are_derivable_from_printed_question(name):
    solve = globals()[f"solve_{name.replace('-', '_')}"]
    for seed in range(20):
        question = BANK[name].generate_question(Random(seed))
        assert solve(question) == question.answers, seed


def test_site_and_downloads_contain_no_bank_text(site):
    text = extract_all_text(path.read_bytes() for path in site.rglob("*") if path.is_file())
    for entry in BANK.values():
        question = entry.generate_question(Random(0))
        for source_text in (question.question, *(item.text for item in question.rubric)):
            longest_phrase = max(re.findall(r"[a-z ,]+", source_text), key=len)
            assert len(longest_phrase) < 35 or longest_phrase not in text


def test_paper_and_key_print_offline_with_rendered_math(browser, tmp_path):
    assert run_featurebook("exam", "--out", tmp_path, cwd=ROOT).returncode == 0
    tab = browser.new_page(offline=True, viewport={"width": A4_CONTENT_WIDTH, "height": 900})
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    file_urls = [(tmp_path / name).as_uri() for name in ("papers/paper-1.html", "keys/key-1.html")]
    for file_url in file_urls:
        tab.goto(file_url)
        tab.evaluate("MathJax.startup.promise")
        assert tab.locator("mjx-container > svg").count() > 20
        assert tab.locator("figure > svg").count() == 2
        assert tab.locator("[data-mml-node=merror]").count() == 0
        assert not re.search(r"[\\$]|\*\*|\|--|:::", tab.inner_text("main"))
        assert tab.evaluate("document.documentElement.scrollWidth") <= A4_CONTENT_WIDTH
        page_count = len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4")))
        assert 2 <= page_count <= tab.locator("section").count()
    tab.close()
    assert requests == file_urls
