"""`featurebook serve` and its Submit page."""

import http.client
import io
import re
import socket
import subprocess
import zipfile
from urllib.parse import urlsplit
from urllib.request import urlopen

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from browsers import only_chromium
from playwright.sync_api import expect
from published import extract_all_text
from submission_builders import (
    FEATUREBOOK,
    ROOT,
    build_handout,
    build_solution,
    build_with_cells,
    build_with_mistake,
    run_featurebook,
    to_bytes,
)

from featurebook.sandbox.runners import get_isolation_error

pytestmark = pytest.mark.skipif(get_isolation_error(), reason="This machine has no sandbox.")

# Dispatches a drop event. Returns false if a listener called preventDefault.
DROP_FILES_SCRIPT = """(files) => {
  const feedback = document.querySelector("#submit-form iframe:not([hidden])")?.contentDocument;
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  const drop = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
  return (feedback ?? document).body.dispatchEvent(drop);
}"""


@pytest.fixture(scope="module")
def server(site):
    command = [FEATUREBOOK, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        process.url = re.search(r"http\S+", process.stdout.readline())[0]
        yield process
        process.terminate()


@pytest.fixture
def tab(browser, server):
    tab = browser.new_page()
    tab.goto(f"{server.url}submit.html")
    yield tab
    tab.close()


def test_dropped_notebook_gets_score_and_lesson_link(tab, server):
    tab.evaluate(
        DROP_FILES_SCRIPT,
        {"hw (1).ipynb": to_bytes(build_with_mistake("transformed-swapped")).decode()},
    )
    status = tab.locator("#submit-form [role=status]")
    expect(status).to_have_text(re.compile(r"hw \(1\).ipynb scored \d+ of \d+"), timeout=60_000)
    feedback = tab.frame_locator("#submit-form iframe")
    expect(feedback.locator("body")).to_contain_text("alpha and gamma swapped")
    lesson_url = feedback.get_by_role("link").first.get_attribute("href")
    assert lesson_url.startswith(f"{server.url}chapters/")
    assert tab.request.get(lesson_url).ok
    axe_options = {
        "runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"],
        "iframes": False,
    }
    assert Axe().run(tab, options=axe_options).response["violations"] == []

    # The feedback iframe now fills the viewport, so it receives the second drop.
    assert not tab.evaluate(
        DROP_FILES_SCRIPT, {"corrected.ipynb": to_bytes(build_solution()).decode()}
    )
    expect(status).to_have_text(re.compile(r"corrected.ipynb scored (\d+) of \1\."), timeout=60_000)
    expect(feedback.locator("body")).not_to_contain_text("alpha and gamma swapped")


@only_chromium
def test_feedback_follows_site_theme(browser, server):
    # Playwright's color scheme emulation would override the iframe's own, so it is disabled.
    with browser.new_page(color_scheme="null") as tab:
        tab.goto(f"{server.url}submit.html")
        tab.evaluate(DROP_FILES_SCRIPT, {"a.ipynb": to_bytes(build_solution()).decode()})
        heading = tab.frame_locator("#submit-form iframe").locator("h1")
        expect(heading).to_be_visible(timeout=60_000)
        for theme in ("dark", "light"):
            tab.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
            text_color = r"rgb\(2\d\d," if theme == "dark" else r"rgb\(\d\d?,"
            expect(heading).to_have_css("color", re.compile(text_color))


def test_multiple_files_are_graded_as_one_submission(tab):
    notebooks = {"blank.ipynb": build_handout(), "done.ipynb": build_solution()}
    tab.evaluate(
        DROP_FILES_SCRIPT,
        {name: to_bytes(notebook).decode() for name, notebook in notebooks.items()},
    )
    expected_summary = re.compile(
        r"done.ipynb scored .*\sThe 2 files were treated as one submission"
    )
    expect(tab.locator("#submit-form [role=status]")).to_have_text(expected_summary, timeout=60_000)


def test_lesson_notebook_is_rejected(tab, site):
    tab.evaluate(
        DROP_FILES_SCRIPT, {"a.ipynb": (site / "downloads/chapters/rmse.ipynb").read_text("utf-8")}
    )
    status = tab.locator("#submit-form [role=status]")
    expect(status).to_contain_text("is a lesson's notebook", timeout=60_000)


def test_slow_grading_shows_elapsed_time_and_explanation(tab):
    tab.clock.install()
    tab.evaluate("() => { window.fetch = () => new Promise(() => {}) }")
    tab.evaluate(DROP_FILES_SCRIPT, {"endless.ipynb": "{}"})
    tab.clock.run_for(6000)
    expect(tab.get_by_role("progressbar")).to_be_visible()
    expect(tab.locator("#submit-form")).to_contain_text(re.compile(r"\d s\. .* may be in a loop"))


def test_downloads_link_to_server_port(server):
    with urlopen(f"{server.url}downloads/exercises/galton.ipynb") as response:
        notebook = response.read()
    with urlopen(f"{server.url}downloads/featurebook-notebooks.zip") as response:
        archive = response.read()
    assert zipfile.ZipFile(io.BytesIO(archive)).read("assignments/galton.ipynb") == notebook
    assert set(re.findall(r"http://127[\d.:]+/", extract_all_text([archive]))) == {server.url}


def test_not_found_page_offers_search(tab, server):
    assert tab.goto(f"{server.url}chapters/rsme.html").status == 404
    tab.get_by_role("searchbox").fill("RMSE")
    tab.keyboard.press("Enter")
    expect(tab.locator("#search-results li").first).to_contain_text("Root mean squared error")


def test_student_text_is_escaped(tab):
    content = to_bytes(build_with_cells("raise ValueError('<img src=x id=injected>')"))
    file = {"name": "<b>.ipynb", "mimeType": "text/plain", "buffer": content}
    tab.locator("#submit-form input").set_input_files(file)
    feedback = tab.frame_locator("#submit-form iframe")
    expect(feedback.locator("body")).to_contain_text("<img src=x id=injected>", timeout=60_000)
    expect(feedback.locator("#injected")).to_have_count(0)
    expect(tab.locator("#submit-form [role=status]")).to_contain_text("<b>.ipynb scored")


def test_non_notebook_file_is_rejected_with_reason(tab):
    tab.evaluate(DROP_FILES_SCRIPT, {"hw.ipynb": "%PDF-1.4"})
    expect(tab.locator("#submit-form [role=status]")).to_contain_text("is a PDF", timeout=60_000)


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/", {}, 200),
        ("GET", "/", {"Host": "elsewhere.example"}, 400),
        ("GET", "/submit.html", {"Host": "elsewhere.example"}, 400),
        ("POST", "/grade", {"Host": "elsewhere.example"}, 400),
        ("POST", "/grade", {"Origin": "http://elsewhere.example"}, 403),
        ("POST", "/grade", {"Origin": "http://127.0.0.1:1"}, 403),
        ("POST", "/grade", {"Origin": "null"}, 403),
        ("GET", "/../../autograder/settings.yml", {}, 404),
        ("GET", "/downloads/chapters/glossary.ipynb", {}, 404),
    ],
)
def test_rejects_untrusted_hosts_origins_and_unpublished_paths(
    server, method, path, headers, status
):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
    connection.request(method, path, headers=headers)
    assert connection.getresponse().status == status


def test_server_listens_on_loopback_only(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert {
        connection.laddr.ip for connection in sockets if connection.status == psutil.CONN_LISTEN
    } == {"127.0.0.1"}


def test_port_in_use_error_suggests_port_option():
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        process = run_featurebook(
            "serve", "--port", str(occupied_socket.getsockname()[1]), cwd=ROOT
        )
    assert (process.returncode, "Choose one with --port" in process.stderr) == (1, True)


def test_static_host_shows_instructions_without_form(browser, site_url):
    tab = browser.new_page()
    tab.goto(f"{site_url}submit.html")
    expect(tab.locator("article")).to_contain_text("where your instructor collects work")
    expect(tab.locator("article input")).to_have_count(0)
    tab.close()
