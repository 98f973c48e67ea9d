"""Marks pages as outdated by content digest. Sphinx itself compares only modification times."""

from itertools import chain
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

from featurebook.book import digests
from featurebook.book.build import exit_on_user_error
from featurebook.course.layout import Course
from featurebook.digest import compute_digest


@exit_on_user_error()
def store_site_digests(app: Sphinx, config: Config) -> None:
    """Store the site-wide digests as config values, and delete the previous build's stamp."""
    course = Course(Path(app.srcdir))
    config.featurebook_read_digest = digests.compute_shared_digest(course)
    config.featurebook_write_digest = compute_digest(
        config.featurebook_read_digest, digests.compute_titles_digest(course)
    )
    config.featurebook_site_digest = digests.compute_site_digest(course)
    digests.get_stamp_path(Path(app.outdir)).unlink(missing_ok=True)


def store_page_digest(app: Sphinx, page: str, source: list[str]) -> None:
    """Store the digest of a page that Sphinx is reading in that page's metadata."""
    app.env.metadata[page]["digest"] = digests.compute_page_digest(Course(Path(app.srcdir)), page)


def find_outdated_pages(app: Sphinx, env: BuildEnvironment, *known_changes: set[str]) -> list[str]:
    """Return the pages whose current digest differs from the digest in their metadata."""
    course = Course(Path(app.srcdir))
    return [
        page
        for page in env.found_docs
        if env.metadata[page].get("digest") != digests.compute_page_digest(course, page)
    ]


def finalize_build(app: Sphinx, error: Exception | None) -> None:
    """After a successful HTML build, delete obsolete output and write the stamp."""
    if error or app.builder.name != "html":
        return
    _delete_obsolete_pages(app)
    _delete_obsolete_assets(app)
    dependencies = chain(
        *app.env.dependencies.values(), app.config.html_extra_path, app.config.html_static_path
    )
    dependency_paths = sorted({str(app.srcdir / path) for path in dependencies})
    digests.write_stamp(Path(app.outdir), app.config.featurebook_site_digest, dependency_paths)


def _delete_obsolete_pages(app: Sphinx) -> None:
    current_pages = {*app.env.found_docs, *app.config.html_additional_pages, "search", "genindex"}
    for path in app.outdir.rglob("*.html"):
        page = path.relative_to(app.outdir).with_suffix("").as_posix()
        # The theme writes `.pagename = ...` into each page, but not into slides or extra files.
        if page not in current_pages and f".pagename = '{page}'".encode() in path.read_bytes():
            path.unlink()


def _delete_obsolete_assets(app: Sphinx) -> None:
    registries = {
        app.outdir / "_images": app.env.images,
        app.outdir / "_downloads": app.env.dlfiles,
    }
    for directory, registry in registries.items():
        used_paths = {directory / file_name for _, file_name in registry.values()}
        for path in set(directory.rglob("*.*")) - used_paths:
            path.unlink()


def setup(app: Sphinx) -> None:
    """Register the extension with Sphinx."""
    # Sphinx rereads all pages when an "env" value changes, and rewrites them for an "html" value.
    app.add_config_value("featurebook_read_digest", default="", rebuild="env")
    app.add_config_value("featurebook_write_digest", default="", rebuild="html")
    app.add_config_value("featurebook_site_digest", default="", rebuild="")
    app.connect("config-inited", store_site_digests)
    app.connect("source-read", store_page_digest)
    app.connect("env-get-outdated", find_outdated_pages)
    app.connect("build-finished", finalize_build, priority=900)
