"""Writes the search page, the documents that it searches, and the 404 page.

Each section and each glossary entry is one document. `static/search.js` ranks them. Sphinx's own
search is disabled, because it ranks whole pages and shows raw TeX in its excerpts.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

from featurebook.course.layout import Course
from featurebook.templating import render_template

NON_PROSE_NODES = (nodes.raw, nodes.math_block, nodes.literal_block, nodes.comment, nodes.table)
NON_PROSE_CLASSES = {"practice", "cell", "toctree-wrapper", "glossary"}
DOCUMENTS_SCRIPT = "search-index.js"
SEARCH_SCRIPTS = (
    "base-stemmer.js",
    "porter-stemmer.js",
    "vendor/minisearch-7.3.1/minisearch.js",
    DOCUMENTS_SCRIPT,
    "search.js",
)

SearchDocument = dict[str, Any]


def disable_sphinx_search(app: Sphinx) -> None:
    """Disable the Sphinx builder's search index and search page."""
    app.builder.search = False  # type: ignore[attr-defined]


def store_search_documents(app: Sphinx, doctree: nodes.document) -> None:
    """Store a page's search documents in its metadata, which Sphinx caches."""
    documents = [*_build_section_documents(doctree), *_build_glossary_documents(doctree)]
    app.env.metadata[app.env.docname]["search_documents"] = documents


def write_search_documents(app: Sphinx, error: Exception | None) -> None:
    """Write all pages' documents as a script, which unlike JSON loads from a `file:` URL."""
    if error or app.builder.name != "html":
        return
    documents = [
        {"page": f"{page}.html", "pageTitle": _extract_text(app.env.titles[page]), **document}
        for page in app.env.collect_relations()
        for document in app.env.metadata[page].get("search_documents", [])
    ]
    script = f"const SEARCH_DOCUMENTS = {json.dumps(documents)};"
    Path(app.outdir, "_static", DOCUMENTS_SCRIPT).write_text(script, encoding="utf-8")


def write_not_found_page(app: Sphinx, error: Exception | None) -> None:
    """Write 404.html. Its links are root-relative, because the page is served at any path."""
    if error or app.builder.name != "html":
        return
    root_path = urlsplit(Course(Path(app.srcdir)).base_url).path
    page_html = render_template("not-found.html", root_path=root_path)
    Path(app.outdir, "404.html").write_text(page_html, encoding="utf-8")


def collect_search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Yield the name, context and template of the search page."""
    app.env.domaindata["math"]["has_equations"]["search"] = True  # Loads MathJax, for excerpts.
    body = render_template("search-page.html", scripts=SEARCH_SCRIPTS)
    yield "search", {"title": "Search", "body": body}, "page.html"


def _build_section_documents(doctree: nodes.document) -> Iterator[SearchDocument]:
    for section in doctree.findall(nodes.section):
        title, *body = (child for child in section.children if not isinstance(child, nodes.section))
        is_page_title = section.parent is doctree
        yield {
            "anchor": "" if is_page_title else section.get("slug") or section["ids"][0],
            "title": _extract_text(title),
            "text": _extract_text(*body),
            "keywords": _extract_keywords(body),
        }


def _build_glossary_documents(doctree: nodes.document) -> Iterator[SearchDocument]:
    """Yield a document for each glossary term.

    A term's names are its title, the parts of its title that parentheses or commas separate, and
    each emphasized phrase in its definition. Its lesson is the last section that it links to.
    """
    for item in doctree.findall(nodes.definition_list_item):
        definition = item[-1]
        synonyms = [_extract_text(phrase) for phrase in definition.findall(nodes.emphasis)]
        lesson_urls = [
            f"{link['reftarget']}.html#{link['reftargetid']}"
            for link in item.findall(pending_xref)
            if link.get("reftargetid")
        ]
        for term in item.findall(nodes.term):
            if not term["ids"]:  # A definition list outside a glossary.
                continue
            title = _extract_text(term)
            title_parts = [part.strip() for part in re.split("[(),]", title) if part.strip()]
            yield {
                "anchor": term["ids"][0],
                "title": title,
                "text": _extract_text(definition),
                "names": list(dict.fromkeys([*title_parts, title, *synonyms])),
                "lessonUrl": lesson_urls[-1] if lesson_urls else "",
            }


def _extract_text(*roots: nodes.Node) -> str:
    """Return the nodes' prose with normalized whitespace. Inline math keeps MathJax delimiters."""
    return " ".join("".join(map(_extract_raw_text, roots)).split())


def _extract_raw_text(node: nodes.Node) -> str:
    if not isinstance(node, nodes.Element):
        return node.astext()
    if isinstance(node, nodes.math):
        tex = node.astext()
        is_plain_text = re.fullmatch(r"[\w +=]+", tex) and "_" not in tex
        return tex if is_plain_text else rf"\({tex}\)"
    if isinstance(node, NON_PROSE_NODES) or NON_PROSE_CLASSES.intersection(node["classes"]):
        return " "
    children = (child for child in node.children if not isinstance(child, nodes.section))
    text = "".join(map(_extract_raw_text, children))
    return text if isinstance(node, nodes.Inline) else f"{text} "


def _extract_keywords(body: list[nodes.Node]) -> str:
    """Return the distinct words in code and tables, which are indexed but never excerpted."""
    words = set()
    for child in body:
        if not isinstance(child, nodes.Element) or "practice" in child["classes"]:
            continue
        blocks: list[nodes.Element] = list(child.findall(nodes.literal_block))
        for block in [*blocks, *child.findall(nodes.table)]:
            if "output" not in block["classes"]:
                words.update(re.findall(r"[^\W\d]\w+", block.astext()))
    return " ".join(sorted(words))


def setup(app: Sphinx) -> None:
    """Register the extension with Sphinx."""
    app.connect("builder-inited", disable_sphinx_search)
    app.connect("doctree-read", store_search_documents)
    app.connect("html-collect-pages", collect_search_page)
    app.connect("build-finished", write_search_documents)
    app.connect("build-finished", write_not_found_page)
