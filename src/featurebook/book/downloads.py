"""Publishes each code page's notebook and download links, and a zip of all notebooks.

The `featurebook.release` imports are deferred, because they import pandas, which a build with no
outdated page does not need.
"""

from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path, PurePosixPath

from docutils import nodes
from myst_nb.core.read import is_myst_markdown_notebook  # type: ignore[import-untyped]
from packaging.utils import canonicalize_name
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util.osutil import relative_uri

from featurebook.book.build import NOTEBOOK_ARCHIVE_NAME, exit_on_user_error
from featurebook.book.execution import EXECUTION_STARTED_EVENT
from featurebook.book.launch_links import build_launch_links
from featurebook.course.layout import Course
from featurebook.file_io import create_zip, write_file_atomically
from featurebook.sandbox.runtime_locks import get_pinned_versions, read_runtime_lock
from featurebook.templating import render_template

STUDENT_RUNTIME = "latest"


@exit_on_user_error()
def store_page_notebook(app: Sphinx, page: str, source: list[str]) -> None:
    """Build the page's notebook and store it in the page's metadata, which Sphinx caches."""
    text = source[0]
    is_notebook = "{code-cell}" in text and is_myst_markdown_notebook(text)
    if page == app.config.root_doc or not is_notebook:
        return
    from featurebook.release.leaks import reject_leaked_answers
    from featurebook.release.libraries import find_imported_libraries
    from featurebook.release.notebooks import build_download_json
    from featurebook.release.setup_cell import CHECKS_IMPORT, read_run_scripts

    course = Course(Path(app.srcdir))
    notebook_json = build_download_json(course, page)
    if page.startswith("exercises/"):
        reject_leaked_answers(course, page.removeprefix("exercises/"), notebook_json)
    code = "\n".join([CHECKS_IMPORT, text, *read_run_scripts(course, page, text).values()])
    app.env.metadata[page]["notebook"] = notebook_json
    app.env.metadata[page]["libraries"] = list(find_imported_libraries(code).values())


def preload_release_modules(app: Sphinx) -> None:
    """Import the release modules and cache the installed-package scan while lessons execute."""
    from featurebook.release.libraries import find_imported_libraries
    from featurebook.release.setup_cell import CHECKS_IMPORT

    find_imported_libraries(CHECKS_IMPORT)


def disable_theme_launch_buttons(app: Sphinx, config: Config) -> None:
    """Disable the theme's launch buttons, which link to the private source of a page."""
    config.html_theme_options["launch_buttons"] = {}


@exit_on_user_error()
def insert_notebook_links(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Insert the download link and the launch links below the page title."""
    if "notebook" not in app.env.metadata[page]:
        return
    notebook_path = f"downloads/{page}.ipynb"
    links_html = render_template(
        "notebook-links.html",
        download_url=relative_uri(page, notebook_path),
        file_name=_assign_archive_paths(_collect_notebooks(app.env))[page].name,
        launch_links=build_launch_links(Course(Path(app.srcdir)), notebook_path),
    )
    next(doctree.findall(nodes.section)).insert(1, nodes.raw("", links_html, format="html"))


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    """Write the notebooks, `environment.yml` and their zip, and delete obsolete notebooks."""
    if error:
        return
    notebooks = _collect_notebooks(app.env)
    conda_environment = _render_conda_environment(app.env)
    archive_members = {
        str(path): notebooks[page] for page, path in _assign_archive_paths(notebooks).items()
    }
    archive_members["environment.yml"] = conda_environment

    directory = Path(app.outdir) / "downloads"
    files = {directory / f"{page}.ipynb": text.encode() for page, text in notebooks.items()}
    files[directory / "environment.yml"] = conda_environment.encode()
    files[directory / NOTEBOOK_ARCHIVE_NAME] = create_zip(archive_members)
    for obsolete_path in set(directory.rglob("*.ipynb")) - set(files):
        obsolete_path.unlink()
    for path, content in files.items():
        write_file_atomically(path, content)


def _collect_notebooks(env: BuildEnvironment) -> dict[str, str]:
    """Return each notebook's JSON by page, in table-of-contents order."""
    pages = dict.fromkeys([*env.collect_relations(), *sorted(env.found_docs)])
    return {
        page: env.metadata[page]["notebook"] for page in pages if "notebook" in env.metadata[page]
    }


def _assign_archive_paths(pages: Iterable[str]) -> dict[str, PurePosixPath]:
    """Return each page's path in the zip. Lessons get a numeric prefix that preserves order."""
    archive_paths = {}
    lesson_count = 0
    for page in pages:
        file_name = f"{PurePosixPath(page).name}.ipynb"
        if page.startswith("exercises/"):
            archive_paths[page] = PurePosixPath("assignments", file_name)
        else:
            lesson_count += 1
            archive_paths[page] = PurePosixPath("lessons", f"{lesson_count:02}-{file_name}")
    return archive_paths


def _render_conda_environment(env: BuildEnvironment) -> str:
    """Render an `environment.yml` that matches the grader's `latest` runtime.

    A library that the runtime's lock file lacks is pinned to the installed version.
    """
    python_version = read_runtime_lock(STUDENT_RUNTIME).python_version
    locked_versions = get_pinned_versions(STUDENT_RUNTIME, python_version)
    libraries = {
        canonicalize_name(name)
        for metadata in env.metadata.values()
        for name in metadata.get("libraries", [])
    }
    versions = {}
    for library in sorted(libraries):
        with suppress(PackageNotFoundError):
            versions[library] = locked_versions.get(library) or version(library)
    return render_template("environment.yml", python_version=python_version, libraries=versions)


def setup(app: Sphinx) -> None:
    """Register the extension with Sphinx."""
    app.connect("config-inited", disable_theme_launch_buttons)
    app.connect(EXECUTION_STARTED_EVENT, preload_release_modules)
    app.connect("source-read", store_page_notebook)
    app.connect("doctree-resolved", insert_notebook_links)
    app.connect("build-finished", write_downloads)
