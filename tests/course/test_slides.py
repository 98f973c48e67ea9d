"""The slide decks in a browser, served under a subpath, with all other hosts blocked."""

import gzip
import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from site_pages import LESSONS, ROOT

from featurebook.book.slides import list_decks
from featurebook.book.slides.rendering import REFERENCE_PATTERN
from featurebook.book.slides.source import parse_slide_sources
from featurebook.course.layout import Course

DECKS = list_decks(Course(ROOT))
MAX_SLIDES_PER_MEETING = 30  # 75 minutes, at 2.5 minutes a slide.
MIN_FONT_SIZE = 24  # In pixels of a 1280 px slide. Equal to 18 pt when projected.

# Returns the current slide's layout errors: overflow, small text, or unrendered math or images.
CHECK_SLIDE_SCRIPT = """(minFontSize) => {
  const body = Reveal.getCurrentSlide().querySelector(".body");
  const bounds = body.getBoundingClientRect();
  const boxes = [...body.querySelectorAll("*:not(mjx-math *, mjx-assistive-mml *, svg *, option)")];
  const overflow = (box) => box.width && (
    box.left < bounds.left - 2 || box.right > bounds.right + 2
    || box.top < bounds.top - 6 || box.bottom > bounds.bottom + 6);
  const small = (box) => box.matches("p, li, td, th, label, pre, div.math")
    && parseFloat(getComputedStyle(box).fontSize) < minFontSize;
  const unrendered = (box) => box.matches(".math:not(:has(mjx-math)), :has(mjx-merror)")
    || (box.matches("img") && !(box.naturalWidth && box.height >= 380));
  const image = body.querySelector(":scope > img")?.getBoundingClientRect();
  const overlap = (box) => image && !box.matches("img") && box.matches("table, mjx-math, pre span")
    && box.getBoundingClientRect().right > image.left && image.left > bounds.left;
  const tests = {
    overflow: (box) => overflow(box.getBoundingClientRect()), overlap, small, unrendered };
  return Object.entries(tests).filter(([, fails]) => boxes.some(fails)).map(([error]) =>
    `slide ${Reveal.getIndices().h + 1}, ${error}: ${body.textContent.trim().slice(0, 60)}`);
}"""
# Checks every slide with its answer visible, and every state of every explorer.
CHECK_DECK_SCRIPT = f"""async (minFontSize) => {{
  const errors = [], check = () => errors.push(...({CHECK_SLIDE_SCRIPT})(minFontSize));
  for (const [index, slide] of Reveal.getSlides().entries()) {{
    Reveal.slide(index, 0, 0);
    await Promise.allSettled([...slide.querySelectorAll("img")].map((image) => image.decode()));
    check();
    const form = slide.querySelector("form");
    for (const state of slide.querySelectorAll("template")) {{
      const names = [...new FormData(form).keys()];
      state.dataset.optionIndexes.split(",").forEach((value, n) => (form[names[n]].value = value));
      form.dispatchEvent(new Event("input"));
      const shown = form.querySelector(".explorer-summary p").textContent;
      if (shown !== state.content.querySelector("p").textContent) errors.push(form.id);
      check();
    }}
  }}
  return [...new Set(errors)];
}}"""


@pytest.fixture
def tab(browser, site_url):
    """Fail the test on any script error, missing file or request to another host."""
    with browser.new_page(base_url=site_url, viewport={"width": 1280, "height": 720}) as tab:
        errors = []
        tab.add_init_script("print = () => (window.printed = true)")
        tab.on("pageerror", lambda error: errors.append(error.message))
        tab.on("response", lambda response: response.status < 400 or errors.append(response.url))
        tab.on(
            "request",
            lambda request: request.url.startswith(site_url) or errors.append(request.url),
        )
        yield tab
    assert errors == []


def open_slide(tab, deck, selector=".title"):
    """Open the deck at the first slide that contains `selector`, and return that slide."""
    tab.goto(deck)
    tab.wait_for_selector(".reveal.ready")
    tab.evaluate(
        "(s) => Reveal.slide(Reveal.getSlides().findIndex((x) => x.querySelector(s)))", selector
    )
    return tab.locator("section.present")


def parse_html(path):
    """Parse a deck without its explorer states, which are most of the file."""
    text = re.sub(
        r"(?s)<template data-option-indexes.*?</template>", "", path.read_text(encoding="utf-8")
    )
    return BeautifulSoup(text, "html.parser")


def test_every_lesson_is_in_deck_linked_from_teaching_page(site):
    assert [lesson for part in DECKS.values() for lesson in part.lessons] == LESSONS
    links = {
        link["href"] for link in parse_html(site / "chapters/teaching.html").select("article a")
    }
    assert {f"../{deck}" for deck in DECKS} <= links
    assert {f"slides/{path.name}" for path in site.glob("slides/*")} == set(DECKS)


def read_slide_sources(lesson):
    return parse_slide_sources((ROOT / f"{lesson}.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("heading", "meeting_count", "is_short"), [("Three weeks", 9, False), ("One week", 3, True)]
)
def test_slide_counts_fit_teaching_plan(heading, meeting_count, is_short):
    teaching_text = (ROOT / "chapters/teaching.md").read_text(encoding="utf-8")
    plan = teaching_text.partition(f"\n## {heading}")[2].partition("\n## ")[0]
    meetings = [
        [f"chapters/{name}" for name in re.findall(r"\(([\w-]+)\.md\)", row.split("|")[1])]
        for row in re.findall(r"(?m)^\| (?:\[|Day).*", plan)
    ]
    assert len(meetings) >= meeting_count
    for lessons in meetings:
        sources = [source for lesson in lessons for source in read_slide_sources(lesson)]
        slide_count = sum(not (is_short and source.is_optional) for source in sources)
        assert slide_count <= MAX_SLIDES_PER_MEETING, lessons


@pytest.mark.parametrize("lesson", LESSONS)
def test_slide_text_copies_no_decimal_from_cell_output(site, lesson):
    # Excludes 0.000, which a slide may quote as a number format.
    decimal_pattern = re.compile(r"\b(?!0\.0+\b)\d+\.\d{2,}")
    page_html = (site / f"{lesson}.html").read_text(encoding="utf-8")
    outputs = re.findall(r'(?s)<div class="output .*?</(?:pre|table)>', page_html)
    text = " ".join(f"{source.title} {source.body}" for source in read_slide_sources(lesson))
    literal_decimals = set(decimal_pattern.findall(REFERENCE_PATTERN.sub("", text)))
    assert literal_decimals & set(decimal_pattern.findall(" ".join(outputs))) == set()


@pytest.mark.parametrize("deck", DECKS)
def test_deck_has_authored_slides_with_notes_and_valid_links(site, deck):
    html = parse_html(site / deck)
    for lesson in DECKS[deck].lessons:
        sources = read_slide_sources(lesson)
        links = html.select(f"footer a[href^='../{lesson}.html']")
        assert sources and len(links) == 1 + len(sources), lesson
    assert [s.text for s in html.select("section:has(.notes)") if not s.aside.text.strip()] == []
    pages = {link["href"].partition("#")[0] for link in html.select("a[href^='../']")}
    assert [page for page in pages if not (site / "slides" / page).is_file()] == []


@pytest.mark.parametrize("deck", DECKS)
@pytest.mark.slow
def test_deck_meets_size_limit_and_slides_fit_at_minimum_font_size(tab, site, site_url, deck):
    open_slide(tab, deck)
    resource_urls = tab.evaluate(
        "performance.getEntriesByType('resource').map((entry) => entry.name)"
    )
    files = {site / url.removeprefix(site_url) for url in [site_url + deck, *resource_urls]}
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) < 1_000_000
    assert tab.evaluate(CHECK_DECK_SCRIPT, MIN_FONT_SIZE) == []


def test_layout_check_detects_overflow_and_small_text(tab):
    body = open_slide(tab, "slides/interactions.html", ".body > p").locator(".body")
    body.evaluate("(body) => body.querySelector('p').append('word '.repeat(300))")
    assert "overflow" in tab.evaluate(CHECK_SLIDE_SCRIPT, MIN_FONT_SIZE)[0]
    body.evaluate("(body) => (body.style.fontSize = '12px')")
    assert "small" in tab.evaluate(CHECK_SLIDE_SCRIPT, MIN_FONT_SIZE)[0]


def test_short_deck_omits_optional_slides(tab):
    deck = "slides/categories.html"
    lessons = DECKS[deck].lessons
    sources = [source for lesson in lessons for source in read_slide_sources(lesson)]
    expected_count = sum(not source.is_optional for source in sources)
    assert 0 < expected_count < len(sources)
    open_slide(tab, f"{deck}?short")
    assert tab.evaluate("Reveal.getTotalSlides()") == 1 + len(lessons) + expected_count


def test_quiz_answer_appears_after_one_keypress(tab):
    slide = open_slide(tab, "slides/features.html", ".quiz")
    question, correct_choice = (
        slide.locator(".body > p").first.inner_text(),
        slide.locator(".choice.correct"),
    )
    expect(slide.locator(".answer")).to_be_hidden()
    expect(correct_choice).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    tab.keyboard.press("Space")
    expect(slide.locator(".answer")).to_be_visible()
    expect(correct_choice).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    expect(slide).to_contain_text(question)
    tab.keyboard.press("Space")
    expect(slide).not_to_contain_text(question)


def get_slide_index(tab):
    return tab.evaluate("Reveal.getIndices().h")


@pytest.mark.parametrize("keys", [["Space"], ["PageDown"], ["n"], ["Escape", "ArrowRight"]])
def test_focused_explorer_control_releases_navigation_keys(tab, keys):
    slide = open_slide(tab, "slides/interactions.html", "[type=range]")
    index, summary = get_slide_index(tab), slide.locator(".explorer-summary").inner_text()
    slide.locator("[type=range]").press("ArrowRight")
    assert slide.locator(".explorer-summary").inner_text() != summary
    assert get_slide_index(tab) == index
    for key in keys:
        tab.keyboard.press(key)
    assert get_slide_index(tab) == index + 1
    assert not tab.evaluate("Reveal.isOverview()")


def test_focused_explorer_menu_keeps_only_arrow_keys(tab):
    menu = open_slide(tab, "slides/words-as-features.html", "select").locator("select")
    index, option_index = get_slide_index(tab), int(menu.input_value())
    menu.press("ArrowDown")
    assert (get_slide_index(tab), int(menu.input_value())) == (index, option_index + 1)
    tab.keyboard.press("PageDown")
    assert get_slide_index(tab) == index + 1


@pytest.mark.parametrize("click_count", [1, 2])  # The second click changes no value.
def test_clicked_explorer_control_releases_arrow_keys(tab, click_count):
    slide = open_slide(tab, "slides/interactions.html", "[type=range]")
    index = get_slide_index(tab)
    for _ in range(click_count):
        slide.locator("[type=range]").click()
    tab.keyboard.press("ArrowRight")
    assert get_slide_index(tab) == index + 1


def test_tab_key_focuses_only_elements_of_current_slide(tab):
    open_slide(tab, "slides/interactions.html", "[type=range]")
    focused_slides = set()
    for _ in range(12):
        tab.keyboard.press("Tab")
        focused_slides.add(tab.evaluate("document.activeElement.closest('section')?.className"))
    assert focused_slides == {"present", None}


def test_speaker_view_shows_notes_with_math(tab):
    slide = open_slide(tab, "slides/features.html", ".notes .math")
    note_prefix = slide.locator(".notes p").first.text_content()[:20]
    with tab.expect_popup() as popup:
        tab.keyboard.press("s")
    notes = popup.value.locator(".speaker-controls-notes")
    expect(notes).to_contain_text(note_prefix, timeout=30_000)
    expect(notes.locator("math").first).to_be_visible()
    popup.value.close()


def test_printed_deck_has_page_for_each_slide_and_answer(tab):
    open_slide(tab, "slides/categories.html")
    pages = tab.locator(".slide-content, .answer").count()
    tab.get_by_role("link", name="Print").click()
    tab.wait_for_function("window.printed")
    assert (
        tab.evaluate("[...document.images].map((image) => image.naturalWidth > 0)")
        == [True] * tab.locator(".slide-content img").count()
    )
    pdf = tab.pdf(prefer_css_page_size=True)
    assert len(re.findall(rb"/Type /Page\b", pdf)) == pages
