"""The site in a browser, served under a subpath, with all other hosts blocked."""

import gzip
import re
from functools import cache

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsers import only_chromium
from playwright.sync_api import expect
from site_pages import PAGES, ROOT

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 700}
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# The axe rules whose result depends on the theme or the viewport width.
COLOR_RULES = ["color-contrast", "link-in-text-block"]
WIDTH_RULES = ["scrollable-region-focusable", "target-size", "button-name"]
VIEWS_3D = [name for name in PAGES if "show_3d(" in (ROOT / f"{name}.md").read_text("utf-8")]
ENABLE_DARK_THEME_SCRIPT = "document.documentElement.dataset.theme = 'dark'"

# Opens every <details>, and keeps one code span of each class, which halves axe's run time.
PREPARE_FOR_AXE_SCRIPT = """() => {
  document.querySelectorAll("article details").forEach((details) => (details.open = true));
  const spans = document.querySelectorAll("pre > span");
  const spansByClass = Object.groupBy(spans, (span) => span.className);
  for (const [, ...duplicates] of Object.values(spansByClass)) {
    duplicates.forEach((span) => span.replaceWith(span.textContent));
  }
  document.body.normalize();
}"""

# Excludes MathJax's glyphs, which have no text. Preloading would resolve `@import` URLs wrongly.
RUN_AXE_SCRIPT = """async (runOnly) => {
  document.getAnimations().forEach((animation) => animation.finish());
  const rules = { "label-content-name-mismatch": { enabled: runOnly.includes("wcag21a") } };
  const options = { runOnly, rules, preload: false, resultTypes: ["violations"] };
  const { violations } = await axe.run({ exclude: ["mjx-math"] }, options);
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 120)} ${node.failureSummary}`));
}"""

# Returns the elements that overflow the article, except inside a horizontally scrolling container.
FIND_OVERFLOWS_SCRIPT = """() => {
  const isScrollable = (box) => box && (
    (box.matches("pre, .output, .pst-scrollable-table-container")
      && /auto|scroll/.test(getComputedStyle(box).overflowX)
      && box.getBoundingClientRect().right <= innerWidth)
    || isScrollable(box.parentElement));
  const edge = document.querySelector(".bd-article-container").getBoundingClientRect().right + 1;
  // MathJax clips its assistive MathML to one pixel, so that element is never visible.
  const excluded = "mjx-assistive-mml, mjx-assistive-mml *, mjx-math *, svg *";
  return [...document.querySelectorAll(`article *:not(${excluded})`)]
    .filter((box) => box.checkVisibility() && box.getBoundingClientRect().right > edge)
    .filter((box) => !isScrollable(box.parentElement))
    .map((box) => `${box.tagName} ${box.parentElement.textContent.slice(0, 80)}`);
}"""

# Returns the pairs of visible text lines, images, icons and fields that overlap.
FIND_OVERLAPS_SCRIPT = """(scope) => {
  const container = document.querySelector(scope);
  const atomicSelector = "mjx-container, img, svg, canvas, select, input, i, .js-plotly-plot";
  const parts = [];
  const addBoxes = (owner, boxes) => {
    if (!owner.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return;
    const clippingParent = owner.closest("pre, .output, .pst-scrollable-table-container");
    const edge = (clippingParent ?? container).getBoundingClientRect().right;
    for (const box of boxes) if (box.width > 1 && box.left < edge) parts.push({ owner, box });
  };
  for (const owner of container.querySelectorAll(atomicSelector)) {
    if (!owner.parentElement.closest(atomicSelector)) addBoxes(owner, owner.getClientRects());
  }
  const range = new Range();
  const texts = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { parentElement, data } = texts.currentNode;
    range.selectNode(texts.currentNode);
    if (!data.trim() || parentElement.closest(atomicSelector)) continue;
    addBoxes(parentElement, range.getClientRects());
  }
  // The line boxes of large text overlap by a few pixels although their glyphs do not.
  const isOverlapping = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.4 * Math.min(a.height, b.height);
  const describePart = ({ owner }) => `${owner.tagName} ${owner.textContent.slice(0, 40)}`;
  return parts.flatMap((a, index) =>
    parts.slice(index + 1)
      .filter((b) => isOverlapping(a.box, b.box))
      .map((b) => `${describePart(a)} / ${describePart(b)}`));
}"""


@pytest.fixture(scope="module")
def shared_page(browser, site_url):
    """Yield a page shared by all tests, because each new page recompiles every script."""
    shared_page = browser.new_page(base_url=site_url, reduced_motion="reduce")
    yield shared_page
    shared_page.close()


@pytest.fixture
def tab(shared_page, site_url):
    """Fail the test on any console error, missing file or request to another host."""
    errors = []
    listeners = {
        "pageerror": lambda error: errors.append(error.message),
        "console": lambda line: line.type == "error" and errors.append((line, line.location)),
        "request": lambda request: request.url.startswith(site_url) or errors.append(request.url),
    }
    shared_page.set_viewport_size(DESKTOP)
    shared_page.emulate_media(media="null", color_scheme="light")
    for event, listener in listeners.items():
        shared_page.on(event, listener)
    yield shared_page
    shared_page.evaluate("localStorage.clear()")
    shared_page.goto("about:blank")
    for event, listener in listeners.items():
        shared_page.remove_listener(event, listener)
    assert errors == []


def open_page(tab, name):
    tab.goto("search.html?q=slope" if name == "search" else f"{name}.html")
    tab.evaluate(
        "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready }"
    )


def find_violations(tab, rules):
    """Return axe's violations of `rules`, which are rule ids or tags."""
    return tab.evaluate(RUN_AXE_SCRIPT, rules)


@cache
def get_compressed_size(path):
    return len(gzip.compress(path.read_bytes(), compresslevel=6))


@pytest.mark.parametrize("name", [*PAGES, "search"])
@pytest.mark.slow
def test_page_meets_size_accessibility_and_mobile_layout_requirements(
    tab, site, site_url, name, record_property
):
    open_page(tab, name)
    resource_urls = tab.evaluate(
        "performance.getEntriesByType('resource').map((entry) => entry.name)"
    )
    files = {url.removeprefix(site_url).partition("?")[0] for url in [tab.url, *resource_urls]}
    size = sum(get_compressed_size(site / file) for file in files)
    record_property("first_view_bytes", size)
    assert 100_000 < size < 1_000_000

    assert tab.locator(".math:not(:has(math)), mjx-merror").all_text_contents() == []
    tab.evaluate(PREPARE_FOR_AXE_SCRIPT)
    tab.evaluate(Axe().axe_script)
    errors = find_violations(tab, WCAG)
    tab.evaluate(ENABLE_DARK_THEME_SCRIPT)
    errors += find_violations(tab, COLOR_RULES)
    tab.set_viewport_size(PHONE)
    # The theme makes a newly scrollable element focusable 300 ms after a resize.
    tab.wait_for_timeout(500)
    errors += find_violations(tab, WIDTH_RULES) + tab.evaluate(FIND_OVERFLOWS_SCRIPT)
    errors += tab.evaluate(FIND_OVERLAPS_SCRIPT, ".bd-article-container")
    assert not errors, "\n".join(errors)
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_overflow_check_detects_wide_equation(tab):
    tab.set_viewport_size(PHONE)
    open_page(tab, "chapters/rmse")
    tab.locator("div.math").first.evaluate(
        "(box, tex) => { box.textContent = tex; MathJax.typeset([box]) }",
        rf"\[{'a + ' * 20} b\]",
    )
    assert tab.evaluate(FIND_OVERFLOWS_SCRIPT)


def test_overlap_check_detects_overlapping_text(tab):
    open_page(tab, "submit")
    tab.locator("article li").nth(1).evaluate("item => item.style.marginTop = '-1.5em'")
    assert tab.evaluate(FIND_OVERLAPS_SCRIPT, "article")


def test_mobile_search_has_no_overlap_and_finds_lesson(tab):
    tab.set_viewport_size(PHONE)
    open_page(tab, "submit")
    tab.locator(".search-button__button:visible").first.click()
    tab.keyboard.type("Galton")
    assert tab.evaluate(FIND_OVERLAPS_SCRIPT, "#pst-search-dialog") == []
    tab.keyboard.press("Enter")
    tab.locator("#search-results a[href*='chapters/galton-data.html']").first.click()
    expect(tab).to_have_url(re.compile(r"/course/chapters/galton-data\.html"))


def test_mobile_contents_dialog_closes_and_scrolls_to_heading(tab):
    tab.set_viewport_size(PHONE)
    open_page(tab, "submit")
    tab.locator(".secondary-toggle:visible").click()
    tab.locator("dialog[open]").get_by_role("link", name="Studying on your own").click()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    expect(tab.get_by_role("heading", name="Studying on your own")).to_be_in_viewport()


def test_mobile_menu_opens_and_links_to_lesson(tab):
    tab.set_viewport_size(PHONE)
    open_page(tab, "index")
    link = tab.locator(".bd-sidebar-primary a[href='chapters/rmse.html']")
    expect(link).to_be_hidden()
    tab.locator(".primary-toggle:visible").click()
    link.click()
    expect(tab).to_have_url(re.compile(r"/course/chapters/rmse\.html"))


def test_dark_mode_persists_across_pages(tab):
    open_page(tab, "index")
    tab.locator(".theme-switch-button:visible").click()
    open_page(tab, "chapters/rmse")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")


def test_download_link_saves_notebook(tab, site):
    open_page(tab, "chapters/rmse")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download notebook").click()
    assert download.value.suggested_filename == "07-rmse.ipynb"
    assert (
        download.value.path().read_bytes() == (site / "downloads/chapters/rmse.ipynb").read_bytes()
    )


@pytest.mark.parametrize("name", VIEWS_3D)
def test_3d_view_loads_lazily_and_follows_theme(tab, name):
    tab.set_viewport_size(PHONE)
    open_page(tab, name)
    assert tab.evaluate("typeof Plotly") == "undefined"
    view = tab.locator(".view-3d").first
    view.scroll_into_view_if_needed()
    expect(view.locator("canvas").first).to_be_visible(timeout=60_000)
    tab.evaluate(ENABLE_DARK_THEME_SCRIPT)
    tab.wait_for_function(
        "document.querySelector('.view-3d-plot').layout.paper_bgcolor === '#121212'"
    )
    assert tab.evaluate(FIND_OVERFLOWS_SCRIPT) == []
    expect(view.locator(".modebar-btn")).to_have_count(0)
    plot = view.locator(".view-3d-plot")
    axis, hover_template = plot.evaluate(
        "p => [p.layout.scene.xaxis.title.text, p.data[0].hovertemplate]"
    )
    assert hover_template.startswith(f"{axis}: ")


@only_chromium
def test_touch_drag_rotates_3d_view_by_30_degrees_per_50_pixels(browser, site_url):
    azimuth_script = """plot => {
      const { x, y } = plot._fullLayout.scene._scene.getCamera().eye;
      return (Math.atan2(y, x) * 180) / Math.PI;
    }"""
    with browser.new_page(base_url=site_url, viewport=PHONE, has_touch=True) as tab:
        open_page(tab, "chapters/two-parents")
        plot = tab.locator(".view-3d-plot").first
        plot.scroll_into_view_if_needed()
        expect(plot.locator("canvas").first).to_be_visible(timeout=60_000)
        tab.wait_for_function("document.querySelector('.view-3d-plot').layout.paper_bgcolor")
        initial_azimuth = plot.evaluate(azimuth_script)
        box = plot.bounding_box()
        devtools = tab.context.new_cdp_session(tab)
        for offset in range(0, 51, 10):
            touch_point = {"x": box["x"] + 100 + offset, "y": box["y"] + box["height"] / 2}
            event = {"type": "touchMove" if offset else "touchStart", "touchPoints": [touch_point]}
            devtools.send("Input.dispatchTouchEvent", event)
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        tab.evaluate(ENABLE_DARK_THEME_SCRIPT)  # A theme change must not reset the camera.
        tab.wait_for_timeout(500)
        assert initial_azimuth - plot.evaluate(azimuth_script) == pytest.approx(30, abs=1)


@only_chromium
@pytest.mark.parametrize("name", VIEWS_3D)
def test_3d_view_is_replaced_by_static_image_in_print(tab, name):
    tab.emulate_media(media="print")
    tab.goto(f"{name}.html")
    expect(tab.locator(".cell:has(.view-3d) ~ .cell img").first).to_be_visible()
    expect(tab.locator(".view-3d").first).to_be_hidden()


@only_chromium
def test_dark_mode_prints_dark_text(tab):
    tab.emulate_media(color_scheme="dark")
    open_page(tab, "submit")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    tab.evaluate(
        "addEventListener('beforeprint', () => textColor = getComputedStyle(document.body).color)"
    )
    tab.pdf()
    assert max(map(int, re.findall(r"\d+", tab.evaluate("textColor")))) < 80, (
        "The printed text color is too light."
    )
