"""Serves the built site on loopback, with a Submit page that grades uploaded notebooks."""

import zipfile
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click
import flask
import platformdirs
from werkzeug.exceptions import HTTPException

from featurebook.book.build import NOTEBOOK_ARCHIVE_NAME, build_site
from featurebook.container import open_grader
from featurebook.course.layout import Course
from featurebook.errors import UserError
from featurebook.file_io import create_zip
from featurebook.grading.formatting import describe_blank_answers
from featurebook.limits import MB
from featurebook.loopback import create_loopback_app, open_listener, serve_app

if TYPE_CHECKING:
    from featurebook.grading.grader import Grader
    from featurebook.grading.results import GradingResults

# submit.md contains this element, which is empty on a static host.
SUBMIT_FORM_PLACEHOLDER = '<div id="submit-form"></div>'


def serve_course(course: Course, *, port: int, trust: bool, container: bool) -> None:
    """Build the site if it is outdated, and serve it until the process is interrupted."""
    listener, server_url = open_listener(port)
    output_directory = course.root
    if course.is_installed:
        output_directory = platformdirs.user_cache_path("featurebook")
    site_directory = build_site(course, output_directory)
    click.echo(f"Serving {server_url} (Ctrl-C stops it)")
    # Downloads keep a public URL, because a student may use them after this server stops.
    needs_new_links = course.is_unpublished and server_url != course.base_url
    course = replace(course, base_url_override=server_url)
    with ExitStack() as exit_stack, ThreadPoolExecutor(max_workers=1) as executor:
        grader_context = open_grader(
            course, trust=trust, container=container, private=[course.root], eager=True
        )
        grader_future = executor.submit(_start_grader, grader_context, course, exit_stack)
        app = create_app(site_directory, get_grader=grader_future.result)
        if needs_new_links:
            _add_download_routes(app, course, site_directory, executor)
        serve_app(app, listener)


def create_app(site_directory: Path, get_grader: Callable[[], "Grader"]) -> flask.Flask:
    """Create the Flask app. `get_grader` may block until the grader has started."""
    app = create_loopback_app("featurebook", static_folder=site_directory, static_url_path="")

    @app.get("/")
    def get_index_page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/submit.html")
    def get_submit_page() -> str:
        page_html = (site_directory / "submit.html").read_text(encoding="utf-8")
        return page_html.replace(SUBMIT_FORM_PLACEHOLDER, flask.render_template("submit-form.html"))

    @app.post("/grade")
    def grade_upload() -> dict[str, str]:
        from featurebook.reports.feedback import render_results_feedback
        from featurebook.submissions.submitted_files import SubmittedFile

        request = flask.request
        grader = get_grader()
        limit_mb = grader.limits.file_mb
        if (request.content_length or 0) > (limit_mb + 1) * MB:
            flask.abort(
                413, f"The limit is {limit_mb} MB. Clear the notebook's outputs and try again."
            )
        files = [
            SubmittedFile.from_bytes(upload.filename or "notebook", upload.read())
            for upload in request.files.getlist("file")
        ]
        result = grader.grade_files(files)
        if result.status != "graded":
            return {"summary": f"Not graded. {result.reason}"}
        summary = _format_score_summary(result, file_count=len(files))
        return {"summary": summary, "page": render_results_feedback(result)}

    @app.errorhandler(404)
    def handle_not_found(error: HTTPException) -> tuple[str, int]:
        return flask.render_template("not-found.html", root_path="/"), 404

    @app.errorhandler(403)
    @app.errorhandler(413)
    def handle_rejected_request(error: HTTPException) -> tuple[dict[str, str], int]:
        return {"summary": f"Not graded. {error.description}"}, error.code or 400

    @app.errorhandler(UserError)
    def handle_grader_error(error: UserError) -> tuple[dict[str, str], int]:
        return {"summary": f"Not graded. {error}"}, 503

    return app


def _start_grader(
    grader_context: AbstractContextManager["Grader"], course: Course, exit_stack: ExitStack
) -> "Grader":
    """Open the grader and compile every assignment, so that the first upload is graded quickly."""
    grader = exit_stack.enter_context(grader_context)
    for name in course.assignments:
        grader.get_assignment(name)
    return grader


def _format_score_summary(result: "GradingResults", *, file_count: int) -> str:
    summary = f"{result.file} scored {result.score:g} of {result.max_score:g}."
    if result.pending_points:
        summary += f" Points that need manual grading: {result.pending_points:g}."
    if blank_note := describe_blank_answers(result):
        summary += f" {blank_note}"
    if file_count > 1:
        summary += (
            f"\nThe {file_count} files were treated as one submission, and only that file was "
            "graded. To grade another, drop it alone."
        )
    return summary


def _add_download_routes(
    app: flask.Flask, course: Course, site_directory: Path, executor: Executor
) -> None:
    """Regenerate notebooks on request, because the built notebooks link to a different port."""

    @cache
    def regenerate_notebook(page: str) -> str:
        from featurebook.release.notebooks import build_download_json

        # The executor serializes these calls, which redirect stdout for the whole process.
        return executor.submit(build_download_json, course, page).result()

    @app.get("/downloads/<path:page>.ipynb")
    def get_notebook(page: str) -> flask.Response:
        app.send_static_file(f"downloads/{page}.ipynb").close()  # Raises 404 if it is unpublished.
        return flask.Response(regenerate_notebook(page), mimetype="application/x-ipynb+json")

    @app.get(f"/downloads/{NOTEBOOK_ARCHIVE_NAME}")
    def get_notebook_archive() -> flask.Response:
        downloads_directory = site_directory / "downloads"
        # Archive member names differ from page names, so members are matched by content.
        pages_by_content = {
            path.read_bytes(): path.relative_to(downloads_directory).with_suffix("").as_posix()
            for path in downloads_directory.rglob("*.ipynb")
        }
        members: dict[str, str | bytes] = {}
        with zipfile.ZipFile(downloads_directory / NOTEBOOK_ARCHIVE_NAME) as archive:
            for name in archive.namelist():
                content = archive.read(name)
                page = pages_by_content.get(content)
                members[name] = regenerate_notebook(page) if page else content
        return flask.Response(create_zip(members), mimetype="application/zip")
