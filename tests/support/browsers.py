"""The `browser` fixture: Chromium, or Firefox with TEST_BROWSER=firefox."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

FIREFOX = os.environ.get("TEST_BROWSER") == "firefox"
EXECUTABLE_NAMES = ["firefox-esr", "firefox"] if FIREFOX else ["chromium", "chromium-browser"]
# These settings restrict each browser to loopback.
CHROMIUM_RULES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
FIREFOX_PREFERENCES = {"network.dns.forceResolve": "127.0.0.1"}

only_chromium = pytest.mark.skipif(FIREFOX, reason="Playwright cannot do this in Firefox.")


@pytest.fixture(scope="session")
def browser():
    if not (path := next(filter(None, map(shutil.which, EXECUTABLE_NAMES)), None)):
        fail_or_skip = pytest.fail if os.environ.get("REQUIRE_BROWSER") == "1" else pytest.skip
        fail_or_skip(f"Browser tests need `{EXECUTABLE_NAMES[0]}` on PATH.")
    with sync_playwright() as playwright:
        if FIREFOX:  # This channel controls a stock Firefox through WebDriver BiDi.
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=path, firefox_user_prefs=FIREFOX_PREFERENCES
            )
        else:
            yield playwright.chromium.launch(executable_path=path, args=[CHROMIUM_RULES])
