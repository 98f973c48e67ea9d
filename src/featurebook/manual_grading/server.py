"""Serves the manual grading pages, and keeps the exports up to date in the background."""

import secrets
import signal
import threading
import webbrowser
from pathlib import Path

import click

from featurebook.class_grading import GradeOptions, open_gradebook, update_class
from featurebook.errors import UserError
from featurebook.gradebook.adjustments import get_revision
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.loopback import open_listener, serve_app
from featurebook.manual_grading.routes import create_app
from featurebook.manual_grading.service import ManualGradingService
from featurebook.reports.exports import write_exports

POLL_INTERVAL_SECONDS = 1


def serve_manual_grading(path: Path, port: int, *, open_browser: bool, use_token: bool) -> None:
    """Serve the class in `path` until Ctrl-C or SIGTERM, then write its exports once more."""
    directory = OutputDirectory(path)
    directory.require_class()
    with open_gradebook(directory):  # Migrates the gradebook, and raises if it is corrupt.
        service = ManualGradingService(directory)
    listener, url = open_listener(port)
    token = secrets.token_urlsafe(24) if use_token else None
    if token:
        url += f"?token={token}"
    _refresh_exports(service)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo(f"Manual grading at {url} (Ctrl-C stops it)")
    stop_event = threading.Event()
    watcher = threading.Thread(target=_watch_adjustments, args=(service, stop_event))
    try:
        watcher.start()
        if open_browser:  # A text-mode browser blocks until it is closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        serve_app(create_app(service, token), listener)
    finally:
        stop_event.set()
        watcher.join()
    click.echo(update_class(GradeOptions(out=path)).output)


def _watch_adjustments(service: ManualGradingService, stop_event: threading.Event) -> None:
    """Write the exports after each adjustment change, debounced by `POLL_INTERVAL_SECONDS`."""
    previous_state = exported_state = None
    while not stop_event.wait(POLL_INTERVAL_SECONDS):
        try:
            state = _read_adjustments_state(service.directory)
        except (UserError, OSError) as error:
            service.export_error = str(error)
            continue
        if state == previous_state and (state != exported_state or service.export_error):
            _refresh_exports(service)
            exported_state = state
        previous_state = state


def _read_adjustments_state(directory: OutputDirectory) -> tuple[int, int]:
    """Return the gradebook's revision, and the modification time of adjustments.csv."""
    path = directory.adjustments_path
    with directory.open_database() as gradebook:
        return get_revision(gradebook), path.stat().st_mtime_ns if path.exists() else 0


def _refresh_exports(service: ManualGradingService) -> None:
    directory = service.directory
    try:
        with directory.acquire_lock(), directory.open_database() as gradebook:
            write_exports(gradebook, service.loader)
        service.export_error = ""
    except (UserError, OSError) as error:
        if service.export_error != str(error):
            click.echo(f"grades.csv and the feedback are not up to date. {error}", err=True)
        service.export_error = str(error)
