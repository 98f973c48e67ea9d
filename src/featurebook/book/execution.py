"""Executes the lessons in parallel, and stores their outputs in MyST-NB's cache.

MyST-NB itself executes notebooks sequentially, and keeps cached outputs after their data changes.
"""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from jupyter_cache import get_cache  # type: ignore[import-untyped]
from jupyter_cache.base import CacheBundleIn, JupyterCacheAbstract  # type: ignore[import-untyped]
from jupyter_client.kernelspec import KernelSpecManager
from myst_nb.core import read  # type: ignore[import-untyped]
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util.display import status_iterator

from featurebook.book import digests
from featurebook.book.build import exit_on_user_error
from featurebook.course.layout import Course
from featurebook.errors import UserError
from featurebook.templating import render_template

# Emitted while the kernels run and the main thread is otherwise idle.
EXECUTION_STARTED_EVENT = "lesson-execution-started"
PLOTLY_MIME_TYPE = "application/vnd.plotly.v1+json"
ANSI_COLOR_PATTERN = re.compile(r"\x1b\[[\d;]*m")
# One single-threaded kernel per core avoids thread oversubscription.
KERNEL_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "PLOTLY_RENDERER": "plotly_mimetype"}


def select_cache_directory(app: Sphinx, config: Config) -> None:
    """Key the cache directory by the execution digest, and delete caches for other digests."""
    cache_root = Path(app.outdir).parent / ".jupyter_cache"
    cache_directory = cache_root / digests.compute_execution_digest(Course(Path(app.srcdir)))
    if cache_root.exists() and not cache_directory.exists():
        shutil.rmtree(cache_root)
    config.nb_execution_cache_path = str(cache_directory)


@exit_on_user_error()
def execute_lessons(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Execute and cache the uncached notebooks among `pages`, and report every failure."""
    cache = get_cache(app.config.nb_execution_cache_path)
    notebooks = _read_executable_notebooks(app, pages)
    error_messages = []
    with ThreadPoolExecutor(os.cpu_count()) as executor:
        timeout = app.config.nb_execution_timeout
        paths_by_future = {
            executor.submit(_execute_notebook, notebook, path.parent, timeout): path
            for path, notebook in notebooks.items()
            if not _is_cached(notebook, cache)
        }
        if paths_by_future:
            app.emit(EXECUTION_STARTED_EVENT)
        for future in status_iterator(
            as_completed(paths_by_future),
            summary="executing lessons... ",
            length=len(paths_by_future),
            stringify_func=lambda future: paths_by_future[future].name,
        ):
            path = paths_by_future[future]
            try:
                bundle = CacheBundleIn(future.result(), str(path))
            except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
                error_messages.append(f"{path}: {ANSI_COLOR_PATTERN.sub('', str(error))}")
            else:
                cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
    if error_messages:
        raise UserError("\n".join(sorted(error_messages)))


def _read_executable_notebooks(app: Sphinx, pages: list[str]) -> dict[Path, NotebookNode]:
    notebooks = {}
    for page in pages:
        path = Path(app.env.doc2path(page))
        if any(map(path.match, app.config.nb_execution_excludepatterns)):
            continue
        text = path.read_text(encoding="utf-8")
        if read.is_myst_markdown_notebook(text):
            notebooks[path] = read.read_myst_markdown_notebook(text, path=path)
    return notebooks


def _is_cached(notebook: NotebookNode, cache: JupyterCacheAbstract) -> bool:
    try:
        cached_notebook = cache.get_cache_bundle(cache.match_cache_notebook(notebook).pk).nb
    except KeyError:
        return False
    # The cache key covers only the code, but a hit also restores the cells' tags and alt text.
    metadata = [cell.metadata for cell in notebook.cells if cell.cell_type == "code"]
    return [cell.metadata for cell in cached_notebook.cells] == metadata


def _execute_notebook(notebook: NotebookNode, directory: Path, timeout: int) -> NotebookNode:
    """Execute `notebook` in place, and replace its Plotly outputs with lazily rendered HTML."""
    client = NotebookClient(
        notebook, timeout=timeout, record_timing=False, extra_arguments=["--log-level=ERROR"]
    )
    # With no kernel directories, `python3` resolves to this interpreter, not a user kernelspec.
    client.create_kernel_manager().kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
    client.execute(cwd=str(directory), env=os.environ | KERNEL_ENVIRONMENT)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if figure := output.get("data", {}).get(PLOTLY_MIME_TYPE):
                output.data = {"text/html": render_template("view-3d.html", figure=figure)}
    return notebook


def setup(app: Sphinx) -> None:
    """Register the extension with Sphinx."""
    app.add_event(EXECUTION_STARTED_EVENT)
    app.connect("config-inited", select_cache_directory)
    app.connect("env-before-read-docs", execute_lessons)
