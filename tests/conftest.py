"""Shared fixtures: the built site, a browser and a small course for grading tests."""

import fcntl
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer

import pytest
from browsers import browser  # noqa: F401
from bs4 import BeautifulSoup
from small_course import grade, warm_runner  # noqa: F401
from submission_builders import run_featurebook

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class BuiltPage:
    outputs: str
    """The text of every cell's output."""
    prose: str
    """The text outside code cells, with each run of white space as one space."""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def block_network():
    """Provide environment variables for a proxy that rejects requests and fails the test."""
    requests = []

    def refuse_request(connection, *args):
        requests.append(connection.recv(200))

    with TCPServer(("127.0.0.1", 0), refuse_request) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_address[1]}"
        yield os.environ | {"http_proxy": address, "https_proxy": address, "no_proxy": ""}
        proxy.shutdown()
    assert not requests, "The build must not use the network."


@pytest.fixture(scope="session")
def site():
    """Return the directory of the built site. A lock serializes concurrent builds."""
    build = ROOT / "_build"
    build.mkdir(exist_ok=True)
    command = [Path(sys.executable).with_name("jupyter-book"), "build", ".", "-W"]
    with (build / "tests.lock").open("w") as lock, block_network() as env:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    if process.returncode:
        pytest.fail(f"The site did not build:\n{process.stderr[-6000:]}", pytrace=False)
    return build / "html"


@pytest.fixture(scope="session")
def page(site):
    """Return a function that reads a built page by name."""

    @cache
    def read_page(name):
        html = (site / f"{name}.html").read_text(encoding="utf-8")
        article = BeautifulSoup(html, "html.parser").select_one("article.bd-article")
        for tag in article.select("script, style"):
            tag.decompose()
        outputs = "\n".join(output.get_text() for output in article.select(".cell_output"))
        for cell in article.select("div.cell"):
            cell.decompose()
        return BuiltPage(outputs, " ".join(article.get_text().split()))

    return read_page


@pytest.fixture(scope="session")
def site_url(site, tmp_path_factory):
    """Serve the site on loopback under a subpath, like GitHub Pages. The URL ends with `/`."""
    host = tmp_path_factory.mktemp("host")
    (host / "course").symlink_to(site)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=host)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/course/"
        server.shutdown()


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    out = tmp_path_factory.mktemp("release")
    process = run_featurebook("release", "--out", out, cwd=ROOT)
    assert process.returncode == 0, process.stderr
    return out
