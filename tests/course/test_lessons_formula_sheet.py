"""The lessons on categories, interactions and curves, and the reference pages."""

import re
from fractions import Fraction
from functools import cache

import jupytext
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from bs4 import BeautifulSoup
from site_pages import ROOT

# Values from the course's sources, in output order. `|` separates groups of adjacent values.
EXPECTED_OUTPUTS = {
    "dummies": "40 15 | 40 40 55 55 | 20 25 17 8",
    "reference-category": "3 4 3 2 3 3 | 20.033469 7.569472 10.417164",
    "interactions": "6.750220 0.019101 0.028860 0.001086 | 0.0191 0.0011 20 0.0411 0.0408",
    "t-statistics": (
        "0.0011 0.000 20.73 | 0.0000524 20.73 | 3 196 | -2.3 0.000052 | 0.000074"
        "| 0.393 0.0287 | 0.393 0.0364"
    ),
    "group-lines": (
        "0 20 30 10 | 4 28 50 22 | 200.6232 | 6.2182 | 476.6758 | -1.9992 | -0.0652 0.0607 -1.074"
    ),
    "polynomials": "1 2 4 15 | 4 3 2 1 | 1 9385.916 2 7442.029 3 7426.436",
    "transformed-least-squares": (
        "2/3 2/3 | -2/3 -2/3 | 1/3 -1/6 | 1/3 5/6 | 2/3 2/3 1 0 | 0 1 1 | 0 -1/2 1/2 1/2"
    ),
    "any-transformation": "7929.141 | 1812.989955 3.935517 5.4",
}
LESSONS = [*EXPECTED_OUTPUTS, "train-test"]

auto = pd.read_csv(ROOT / "data/auto.csv")
ads = pd.read_csv(ROOT / "data/advertising.csv")
credit = pd.read_csv(ROOT / "data/credit.csv")
galton = pd.read_csv(ROOT / "data/galton.csv")


def parse_numbers(text):
    return [Fraction(n) for n in re.findall(r"-?\d+(?:[./]\d+)?", text)]


@cache
def read_markdown(name):
    """Return a lesson's Markdown cells, which exclude the numbers that practice generates."""
    cells = jupytext.read(ROOT / f"chapters/{name}.md").cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


@cache
def parse_article(site, name):
    html = (site / f"chapters/{name}.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser").select_one("article.bd-article")


def assert_prose_contains(built_page, *phrases):
    assert [phrase for phrase in phrases if phrase not in built_page.prose] == []


@pytest.mark.parametrize("name", EXPECTED_OUTPUTS)
def test_outputs_contain_reference_values_in_order(page, name):
    remaining_output = " ".join(
        ["", *map(str, parse_numbers(page(f"chapters/{name}").outputs)), ""]
    )
    for value_group in EXPECTED_OUTPUTS[name].split("|"):
        _, match, after = remaining_output.partition(
            " ".join(["", *map(str, parse_numbers(value_group)), ""])
        )
        assert match, f"{value_group.strip()} is missing or out of order"
        remaining_output = " " + after


@pytest.mark.parametrize("name", LESSONS)
def test_precise_numbers_in_prose_are_rounded_outputs(page, name):
    computed = [abs(n) for n in parse_numbers(page(f"chapters/{name}").outputs)]
    lesson = read_markdown(name).split("## Practice")[0]
    years = {"1970", "1982"}
    for quoted in set(re.findall(r"\d+\.\d+|\b\d{4,}\b", lesson)) - years:
        tolerance = Fraction(1, 2 * 10 ** len(quoted.partition(".")[2]))
        assert any(abs(n - Fraction(quoted)) <= tolerance for n in computed), quoted


@pytest.mark.parametrize("name", LESSONS)
def test_outputs_contain_no_raw_repr_or_unrounded_number(page, name):
    outputs = page(f"chapters/{name}").outputs
    assert not re.findall(r"np\.\w+\(|dtype|<Axes|Text\(|Fraction\(|NaN|\.\d{8}", outputs)


@pytest.mark.parametrize("name", LESSONS)
def test_lessons_define_no_functions(name):
    source = (ROOT / f"chapters/{name}.md").read_text(encoding="utf-8")
    assert not re.findall(r"\bdef \w+\(|\blambda\b", source)


def test_auto_description_matches_data(page):
    first, last = 1900 + auto["year"].min(), 1900 + auto["year"].max()
    assert_prose_contains(
        page("chapters/dummies"), f"{len(auto)} cars from the model years {first} to {last}"
    )
    assert_prose_contains(
        page("chapters/polynomials"), f"has {auto['horsepower'].max()} horsepower"
    )


def test_linear_fit_residual_signs_match_prose():
    is_above_line = smf.ols("mpg ~ horsepower", auto).fit().resid > 0
    weakest, between, strongest = is_above_line.groupby(
        pd.cut(auto["horsepower"], [0, 70, 170, 230])
    ).mean()
    assert weakest > 0.5 > between
    assert strongest > 0.9


def test_advertising_interpretation_matches_coefficients(page):
    b0, tv, radio, product = 1000 * smf.ols("sales ~ TV * radio", ads).fit().params
    assert_prose_contains(
        page("chapters/interactions"),
        f"each of {len(ads)} markets",
        f"about {b0:,.0f} units",
        f"TV goes with about {tv:.0f} more units.",
        f"radio goes with about {radio:.0f} more units.",
        f"about {product:.0f} unit more than it did",
        f"about {tv + 20 * product:.0f} more units in this market, over twice the {tv:.0f}",
        "nearly four times as steep",
    )
    assert 3.7 < (tv + 50 * product) / tv < 4


def test_t_statistics_prose_matches_advertising_data(page):
    fit = smf.ols("sales ~ TV * radio", ads).fit()
    lowest = fit.resid.nsmallest(4).index
    assert (ads.loc[lowest, "TV"] < ads["TV"].quantile(0.05)).all()
    assert ads["newspaper"].corr(ads["radio"]) > 0.3
    assert_prose_contains(
        page("chapters/t-statistics"),
        "spent almost nothing on TV",
        "more on newspapers tend to spend more on radio",
        f"interval from {6 - 2 * 2} to {6 + 2 * 2}",
    )


def test_credit_description_matches_data(page):
    students = (credit["Student"] == "Yes").sum()
    assert_prose_contains(
        page("chapters/group-lines"), f"{len(credit)} credit card", f"only {students} students"
    )


def test_train_test_example_matches_computation(page):
    x, train, test = np.arange(4), np.array([1, 4, 3, 8]), np.array([2, 1, 6, 8])
    line, cubic = (np.polyval(np.polyfit(x, train, degree), x) for degree in (1, 3))
    squares = [np.round((y - line) ** 2).astype(int) for y in (train, test)]
    assert_prose_contains(
        page("chapters/train-test"),
        *(f"{' + '.join(map(str, terms))} = {terms.sum()}" for terms in squares),
        f"scores {((test - cubic) ** 2).sum():.0f}, against the line",
    )


def test_simulations_match_theoretical_rss(page):
    built_page = page("chapters/train-test")
    # With unit noise and k coefficients, RSS averages n - k in training and n + k on fresh noise,
    # plus the model's squared bias.
    linear = re.search(r"line((?:\s+[\d.]+){2})\s+cubic((?:\s+[\d.]+){2})", built_page.outputs)
    assert parse_numbers(" ".join(linear.groups())) == pytest.approx([18, 22, 16, 24], abs=0.3)

    curved = re.findall(r"\b(0\.\d)\s+(\d\d\.\d)\s+(\d\d\.\d)", built_page.outputs)
    curvature, line, cubic = np.array(curved, dtype=float).T
    squared_bias = 20 * np.var(np.linspace(-2, 2, 20) ** 2) * curvature**2
    assert line == pytest.approx(22 + squared_bias, abs=0.3)
    assert cubic == pytest.approx(24, abs=0.3)
    assert list(line < cubic) == [True] * 3 + [False] * 3

    training, test = re.findall(r"cubic wins in \w+: (\d+)%", built_page.outputs)
    assert training == "100"
    assert 0 < int(test) < 50
    assert_prose_contains(built_page, f"still wins {test}% of the time")


def test_reciprocal_example_matches_computation(page):
    z = np.array([Fraction(1, x) for x in (2, 3, 6)])
    y = np.array([Fraction(y) for y in (8, 3, 4)])
    z_bar, y_bar = z.sum() / 3, y.sum() / 3
    s_zy, s_zz = (z - z_bar) @ (y - y_bar), (z - z_bar) @ (z - z_bar)
    zy, zz = (rf"\tfrac{{{s.numerator}}}{{{s.denominator}}}" for s in (s_zy, s_zz))
    gamma, alpha = smf.ols("mpg ~ I(1 / horsepower)", auto).fit().params
    assert_prose_contains(
        page("chapters/any-transformation"),
        rf"\bar z = {z_bar}",
        rf"\bar y = {y_bar}",
        rf"1 / \bar x = {3 / sum(1 / z)}",
        rf"{zy} \div {zz} = {s_zy / s_zz}",
        f"= {s_zy / s_zz}/x + {y_bar - s_zy / s_zz * z_bar}",
        f"more than {round(100 * alpha + gamma, -4):,.0f} miles per gallon",
    )


@pytest.mark.parametrize(
    ("name", "question", "answer"),
    [
        ("dummies", "30 - 8D", [30 - 8]),
        ("dummies", "day of the week", [7 - 1]),
        ("reference-category", "50 + 10D", [(50 - 4) - (50 + 10)]),
        ("reference-category", "seasons", [np.linalg.matrix_rank(np.c_[np.ones(4), np.eye(4)])]),
        ("interactions", "6X_2 - 2X_1X_2", [6 - 2 * 5]),
        ("t-statistics", "50 rows", [50 - (1 + 3) - 1]),
        ("group-lines", "what is the line", [8 + 4, 5 - 2]),
        ("group-lines", "same prediction", np.roots([-2, 4])),
        ("polynomials", "Which row", 3 ** np.arange(4)),
        ("transformed-least-squares", "x = 1, 2, 3", [np.mean(np.square([1, 2, 3]))]),
        ("transformed-least-squares", "(-2, 11)", np.polyfit([0, 4, 4], [1, 7, 11], 1)[:1]),
        ("any-transformation", "x = 9", [4 * np.sqrt(9) + 2]),
    ],
)
def test_quiz_answer_matches_computation(name, question, answer):
    (quiz,) = (text for text in read_markdown(name).split(":::{quiz}")[1:] if question in text)
    correct_choice = re.search(r"- \[x\] (.*)", quiz)[1].replace("−", "-")
    assert [float(n) for n in parse_numbers(correct_choice)] == pytest.approx(list(answer))


def test_formula_sheet_examples_match_computation(page):
    fit = smf.ols("sales ~ TV * radio", ads).fit()
    _, tv, _, product = fit.params
    q6 = smf.ols("y ~ I(x**2)", pd.DataFrame({"x": [0, 1, -1], "y": [0, 0.5, 1.5]})).fit()
    gamma, alpha, rss = (Fraction(n).limit_denominator(100) for n in (*q6.params, q6.ssr))
    zero, one = (20 + 2 * 4 + 10 * d + 3 * 4 * d for d in (0, 1))
    assert_prose_contains(
        page("chapters/formula-sheet"),
        f"gives 40 and {40 + 15}",
        f"gives 20, {20 + 5} and {20 - 3}, and a is {5 + 3} above b",
        rf"{tv:.4f} + {product:.4f} \times 20 = {round(tv, 4) + 20 * round(product, 4):.4f}",
        f"or {tv + 20 * product:.4f} from unrounded",
        f"{zero} and {one}, a gap of {one - zero}",
        f"on {len(ads)} rows leave {fit.df_resid:.0f}",
        f"predicts {np.polyval([2, 3, 1], 2)}",
        rf"\alpha = {alpha}\) and \(\gamma = {gamma}\)",
        rf"\text{{RSS}} = {rss}",
    )


def find_linked_section(site, entry):
    """Return the lesson section that is the target of an entry's first link."""
    name, _, anchor = entry.select_one("a.internal")["href"].partition(".html#")
    section = parse_article(site, name).select_one(f"section#{anchor}:has(> h2)")
    assert section, entry.get_text()
    return section


def test_every_formula_links_to_section(site):
    entries = parse_article(site, "formula-sheet").select("section li")
    assert entries and all(find_linked_section(site, entry) for entry in entries)


def test_every_term_has_anchor_and_links_to_section_that_uses_it(site):
    terms = parse_article(site, "glossary")("dt")
    assert len({term["id"] for term in terms}) == len(terms) > 0
    for term in terms:
        text = find_linked_section(site, term.find_next_sibling("dd")).get_text().lower()
        # Compare five-letter prefixes, so that "centring" matches "centre".
        stems = [word[:5] for word in re.findall(r"\w+", term.get_text().lower())]
        assert [stem for stem in stems if stem not in text] == [], term.get_text()


def test_glossary_is_sorted_alphabetically(site):
    terms = [
        re.sub(r"\W", " ", dt.get_text().lower()) for dt in parse_article(site, "glossary")("dt")
    ]
    assert terms
    assert terms == sorted(terms)


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_formula_sheet_prints_on_two_pages_with_margin(browser, site_url, paper):
    with browser.new_page() as tab:
        tab.goto(f"{site_url}chapters/formula-sheet.html")
        tab.wait_for_selector("mjx-container")
        tab.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(() => {})")
        tab.add_style_tag(content="article::after {content: 'end'; display: block; height: 3cm}")
        pdf = tab.pdf(format=paper)
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 2


def test_data_page_row_counts_match_tables(page):
    tables = (ROOT / "data").glob("*.csv")
    assert_prose_contains(
        page("chapters/data"),
        *(f"{path.name} has {len(pd.read_csv(path)):,} rows" for path in tables),
        f"in {galton['family'].nunique()} families",
    )
