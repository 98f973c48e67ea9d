"""Converts a feedback page to the file types that students submit."""

import json
import re
from collections.abc import Callable

from bs4 import BeautifulSoup

from featurebook.file_io import create_zip


def convert_to_html(page: str) -> bytes:
    """Encode the page as UTF-8."""
    return page.encode(errors="replace")


def convert_to_notebook(page: str) -> bytes:
    """Return a notebook with one Markdown cell that contains the `<main>` element of `page`."""
    body = page.partition("<main>")[2].rpartition("</main>")[0].strip()
    body = body.replace('<p class="prose">', '<p style="white-space: pre-line">')
    # A single line is one HTML block, so Jupyter parses none of it as Markdown or as TeX.
    source = f"<div>{body}</div>".replace("\n", "&#10;").replace("\r", "").replace("$", "&#36;")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": [{"cell_type": "markdown", "metadata": {}, "source": source}],
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    return json.dumps(notebook).encode()


def convert_to_zip(page: str) -> bytes:
    """Return a zip that contains `page` as `feedback.html`."""
    return create_zip({"feedback.html": convert_to_html(page)})


def convert_to_comments(page: str) -> bytes:
    """Return the page's text as Python comments."""
    main = BeautifulSoup(page, "html.parser").select("main")[0]
    for link in main.select("a[href]"):
        link.append(f" ({link['href']})")
    for heading in main.select("h2, h3"):
        heading.string = "\0" + " ".join(heading.get_text().split())
    text = re.sub(r"\n\s*\n", "\n", main.get_text().strip()).replace("\0", "\n")
    return "".join(f"# {line}\n" for line in text.splitlines()).encode(errors="replace")


# By file extension, in order of preference.
FEEDBACK_CONVERTERS: dict[str, Callable[[str], bytes]] = {
    ".html": convert_to_html,
    ".ipynb": convert_to_notebook,
    ".zip": convert_to_zip,
    ".py": convert_to_comments,
    ".txt": convert_to_comments,
    ".json": convert_to_notebook,
}
