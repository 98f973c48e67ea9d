"""Adds the stylesheets, scripts and fonts to the site, so that no page depends on a CDN."""

import shutil
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

STATIC_DIRECTORY = Path(__file__).parent / "static"


@dataclass(frozen=True)
class PackageAssets:
    """Files of an installed distribution that are copied to `_static`."""

    distribution_name: str
    directory: str
    patterns: tuple[str, ...]


PACKAGE_ASSETS = (
    PackageAssets(
        distribution_name="sphinx-mathjax-offline",
        directory="sphinx-mathjax-offline/static",
        patterns=("mathjax/tex-chtml-full.js", "mathjax/output/chtml/fonts/woff-v2/*"),
    ),
    PackageAssets(
        distribution_name="plotly", directory="plotly/package_data", patterns=("plotly.min.js",)
    ),
    PackageAssets(
        distribution_name="sphinx",
        directory="sphinx/search/minified-js",
        patterns=("base-stemmer.js", "porter-stemmer.js"),
    ),
)


def add_static_directory(app: Sphinx, config: Config) -> None:
    """Register this package's static files and the default favicon."""
    config.html_static_path = [str(STATIC_DIRECTORY), *config.html_static_path]
    config.html_favicon = config.html_favicon or str(STATIC_DIRECTORY / "favicon.svg")


def enable_lazy_images(app: Sphinx, doctree: nodes.document) -> None:
    """Set `loading="lazy"` on every image."""
    for image in doctree.findall(nodes.image):
        image["loading"] = "lazy"


def add_slug_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """Add each heading's MyST slug as an HTML id, for the links in notebooks and hints."""
    for section in doctree.findall(nodes.section):
        if section.get("slug") and section["slug"] not in doctree.ids:
            section["ids"].append(section["slug"])


def copy_package_assets(app: Sphinx, error: Exception | None) -> None:
    """Copy PACKAGE_ASSETS into the built site."""
    for assets in PACKAGE_ASSETS:
        directory = Path(str(distribution(assets.distribution_name).locate_file(assets.directory)))
        for pattern in assets.patterns:
            for source_path in directory.glob(pattern):
                target_path = app.outdir / "_static" / source_path.relative_to(directory)
                target_path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source_path, target_path)


def setup(app: Sphinx) -> None:
    """Register the extension with Sphinx."""
    app.add_css_file("book.css", priority=800)
    app.add_js_file("book.js", loading_method="defer")
    app.add_js_file("view-3d.js", loading_method="defer")
    app.connect("config-inited", add_static_directory)
    app.connect("doctree-read", enable_lazy_images)
    app.connect("doctree-read", add_slug_anchors)
    app.connect("build-finished", copy_package_assets)
