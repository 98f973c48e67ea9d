"""The contents of the built site's files."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from site_pages import ARCHIVE_PATHS, NOTEBOOKS, PAGES, ROOT


@cache
def parse_html(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def find_short_alt_texts(html):
    """Return alt texts under six words. Sphinx's default is the file name, which is one word."""
    texts = [image.get("alt", "") for image in html.select("article img")]
    texts += [view["aria-label"] for view in html.select(".view-3d")]
    return [text for text in texts if len(text.split()) < 6]


@pytest.mark.parametrize("name", PAGES)
def test_every_plot_has_alt_text(site, name):
    assert find_short_alt_texts(parse_html(site / f"{name}.html")) == []


@pytest.mark.parametrize("alt", ["", 'alt=""', 'alt="../_images/4715.png"', 'alt="A plot"'])
def test_alt_text_check_detects_missing_description(alt):
    assert find_short_alt_texts(BeautifulSoup(f"<article><img {alt}></article>", "html.parser"))


@pytest.mark.parametrize("name", PAGES)
def test_links_and_assets_are_relative_and_resolve(site, name):
    path = site / f"{name}.html"
    for tag in parse_html(path).select("[href], [src]"):
        link = urlsplit(tag.get("href") or tag.get("src") or "")
        if link.scheme or link.netloc:
            assert tag.name == "a", f"{tag} loads from another host."
            continue
        target = (path.parent / unquote(link.path)).resolve() if link.path else path
        assert target.is_relative_to(site.resolve()) and target.is_file(), tag
        if link.fragment:
            assert parse_html(target).find(id=link.fragment), tag


@pytest.mark.parametrize("name", PAGES)
def test_pages_with_code_have_download_link_below_title(site, name):
    links = parse_html(site / f"{name}.html").select("h1 + .download-notebook a[download]")
    expected = [("Download notebook", f"../downloads/{name}.ipynb")] if name in NOTEBOOKS else []
    assert [(link.text.strip(), link["href"]) for link in links] == expected
    for link in links:
        assert "Open in Colab" in link.parent.text
        assert link["download"] == ARCHIVE_PATHS[name].partition("/")[2]


def test_only_pages_assets_and_downloads_are_published(site):
    pages = {f"{name}.html" for name in [*PAGES, "search", "404"]}
    downloads = {f"downloads/{name}.ipynb" for name in NOTEBOOKS}
    downloads |= {"downloads/environment.yml", "downloads/featurebook-notebooks.zip"}
    files = {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()}
    assets = {name for name in files if re.match(r"_images/.*\.(png|svg)|_static/|slides/", name)}
    assert files - assets == pages | downloads | {".buildinfo", "objects.inv"}
    assert not [name for name in assets if name.endswith((".py", ".md", ".ipynb"))]


@pytest.mark.parametrize("name", PAGES)
def test_pages_do_not_contain_build_directory_path(site, name):
    assert f"{ROOT}/" not in parse_html(site / f"{name}.html").get_text()
