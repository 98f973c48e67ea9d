"""The search page, in a browser."""

import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

# Listed explicitly, so that the test does not share an error with search.js's spelling rules.
AMERICAN_SPELLINGS = {
    "centr": "center",
    "standardis": "standardiz",
    "regularis": "regulariz",
    "normalis": "normaliz",
    "generalis": "generaliz",
    "tokenis": "tokeniz",
    "neighbour": "neighbor",
    "modelling": "modeling",
}
SEARCH_SCRIPT = """(query) => {
  const form = document.getElementById("search");
  form.q.value = query;
  form.dispatchEvent(new Event("input"));
  return [...document.querySelectorAll("#search-results a")].map((a) => a.getAttribute("href"));
}"""


@pytest.fixture(scope="module")
def tab(browser, site_url):
    tab = browser.new_page(base_url=site_url, viewport={"width": 375, "height": 700})
    yield tab
    tab.close()


def open_search(tab, query=""):
    tab.goto(f"search.html?q={query}")
    tab.evaluate("async () => { await MathJax.startup.promise }")


def list_query_variants(term):
    names = {term, *(name.strip() for name in re.split("[()]", term) if name)}
    pattern = "|".join(AMERICAN_SPELLINGS)
    return names | {
        re.sub(pattern, lambda match: AMERICAN_SPELLINGS[match[0]], name.lower()) for name in names
    }


def test_every_glossary_term_ranks_its_entry_in_top_three(tab, site):
    glossary = BeautifulSoup((site / "chapters/glossary.html").read_text("utf-8"), "html.parser")
    terms = {term.text.rstrip("#"): term["id"] for term in glossary.select("dl.glossary > dt")}
    assert len(terms) > 50
    assert "centering" in list_query_variants("Centring")
    open_search(tab)
    # Disable MathJax typesetting, which is slow and does not affect ranking.
    tab.evaluate("() => { MathJax.typesetPromise = null }")
    failures = {
        query: result_urls[:3]
        for term, anchor in terms.items()
        for query in list_query_variants(term)
        if f"chapters/glossary.html#{anchor}"
        not in (result_urls := tab.evaluate(SEARCH_SCRIPT, query))[:3]
    }
    assert failures == {}


@pytest.mark.parametrize(
    ("query", "lesson"),
    [
        ("p-value", "t-statistics"),
        ("p values", "t-statistics"),
        ("TF-IDF", "tfidf"),
        ("tfidf", "tfidf"),
        ("intercept", "galton-line"),
        ("centering", "transformed-least-squares"),
        ("what is a residual?", "rmse"),
        ("over-fitting", "train-test"),
        ("overfitti", "train-test"),
        ("get_dummies", "dummies"),
    ],
)
def test_query_ranks_lesson_in_top_three_with_plain_excerpt(tab, query, lesson):
    open_search(tab, query)
    results = tab.locator("#search-results li")
    top_urls = [link.get_attribute("href") for link in results.get_by_role("link").all()[:3]]
    assert any(url.startswith(f"chapters/{lesson}.html") for url in top_urls), top_urls
    assert len(results.first.locator("p").inner_text().split()) > 8
    assert re.findall(r"\\[a-z(]+|[{}]", " ".join(results.all_inner_texts())) == []


@pytest.mark.parametrize("result_index", [0, 1])
def test_result_link_scrolls_to_its_heading(tab, result_index):
    open_search(tab, "p-value")
    link = tab.locator("#search-results a").nth(result_index)
    title = link.inner_text()
    link.click()
    tab.wait_for_url("**/chapters/*")
    tab.evaluate("async () => { await MathJax.startup.promise }")
    heading = tab.locator("dt:target, :target > h2")
    expect(heading).to_contain_text(title)
    expect(heading).to_be_in_viewport(ratio=1)
    # The trial click fails if the header bar covers the heading.
    heading.click(trial=True, timeout=2000)


@pytest.mark.parametrize(
    "query", ["zzzz", "random forest", "<img src=x id=injected> zzzz", "(((", "\\"]
)
def test_query_without_match_shows_empty_status(tab, query):
    open_search(tab)
    assert tab.evaluate(SEARCH_SCRIPT, query) == []
    expect(tab.locator("#search-status")).to_contain_text("Nothing found")


@pytest.mark.parametrize(
    ("query", "section"),
    [
        ("CI", "t-statistics.html#confidence-intervals"),
        ("CV", "cross-validation.html#k-folds"),
        ("LOOCV", "cross-validation.html#choosing-a-degree"),
        ("OHE", "pipelines.html#unseen-categories"),
        ("L1", "ridge-words.html#what-lasso-does-differently"),
        ("L2", "ridge-words.html#a-penalty-on-large-weights"),
        ("OLS", "galton-line.html#what-makes-a-line-the-best"),
        ("t-test", "t-statistics.html#the-t-statistic"),
        ("z-score", "features.html#standardising-within-a-group"),
        ("z scores", "features.html#standardising-within-a-group"),
        ("R2", "residuals.html#r-squared"),
        ("heteroskedasticity", "residuals.html#a-funnel-and-a-log-target"),
    ],
)
def test_glossary_synonym_gives_entry_then_lesson_without_correction(tab, query, section):
    open_search(tab)
    entry_url, lesson_url, *_ = tab.evaluate(SEARCH_SCRIPT, query)
    assert entry_url.startswith("chapters/glossary.html#term-")
    assert lesson_url == f"chapters/{section}"
    expect(tab.locator("#search-status")).not_to_contain_text("Corrected")


def test_abbreviation_is_expanded_within_longer_query(tab):
    open_search(tab)
    expected_urls = tab.evaluate(SEARCH_SCRIPT, "cross-validation pipeline")
    assert expected_urls[0] in tab.evaluate(SEARCH_SCRIPT, "CV pipeline")[:3]


@pytest.mark.parametrize(
    ("query", "typo", "correction"),
    [
        ("cross validaton", "validaton", "validation"),
        ("colinearity", "colinearity", "collinearity"),
        ("lassso", "lassso", "lasso"),
        ("intercation", "intercation", "interaction"),
        ("rigde regression", "rigde", "ridge"),
        ("polynomail", "polynomail", "polynomial"),
    ],
)
def test_typo_is_corrected_and_reported(tab, query, typo, correction):
    open_search(tab)
    expected_urls = tab.evaluate(SEARCH_SCRIPT, query.replace(typo, correction))
    assert expected_urls[0].startswith("chapters/glossary.html#term-")
    assert tab.evaluate(SEARCH_SCRIPT, query) == expected_urls
    expect(tab.locator("#search-status")).to_contain_text(f"Corrected “{typo}” to “{correction}”.")
