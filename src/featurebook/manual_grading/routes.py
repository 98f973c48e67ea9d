"""The URLs of the manual grading pages. Student content is served only as text or as a PNG."""

import base64
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import flask
from werkzeug.wrappers import Response

from featurebook.checks.model import Criterion
from featurebook.errors import UserError
from featurebook.gradebook.adjustments_csv import TYPES_BY_SUBJECT, parse_points
from featurebook.gradebook.answers import find_defining_cells
from featurebook.gradebook.scorecard import compute_rubric_score
from featurebook.gradebook.scoring import Grade
from featurebook.loopback import create_loopback_app
from featurebook.manual_grading import view_models
from featurebook.manual_grading.authentication import require_token
from featurebook.manual_grading.service import (
    AboveMaximumError,
    Decision,
    EditConflictError,
    GradingSession,
    ManualGradingService,
    get_version,
    hash_adjustments,
    list_adjustments,
)
from featurebook.reports.feedback import render_grade_feedback
from featurebook.reports.warnings import describe_adjustment
from featurebook.submissions.submitted_files import get_base_name
from featurebook.templating import render_template

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src {}; connect-src 'self'; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
TEMPLATE_FUNCTIONS = {
    "describe_adjustment": describe_adjustment,
    "find_defining_cells": find_defining_cells,
    "get_version": get_version,
    "hash_adjustments": hash_adjustments,
    "list_adjustments": list_adjustments,
    "view_models": view_models,
}

T = TypeVar("T")


def create_app(service: ManualGradingService, token: str | None) -> flask.Flask:
    """Create the app. Unless `token` is None, every request must present it."""
    static_directory = Path(__file__).with_name("static")
    app = create_loopback_app("featurebook.manual_grading", static_folder=static_directory)
    if token is not None:
        require_token(app, token)
    _add_class_routes(app, service)
    _add_question_routes(app, service)
    _add_student_routes(app, service)

    @app.errorhandler(UserError)
    @app.errorhandler(OSError)
    def report_error(error: Exception) -> tuple[str | dict[str, Any], int]:
        if flask.request.is_json or flask.request.headers.get("Accept") == "application/json":
            details = {
                "isAboveMaximum": isinstance(error, AboveMaximumError),
                "isConflict": isinstance(error, EditConflictError),
            }
            return {"error": str(error), **details}, 409
        return _render_page("grading-error.html", None, message=str(error)), 409

    @app.after_request
    def set_security_headers(response: Response) -> Response:
        scripts = "'unsafe-inline'" if flask.request.endpoint == "show_report" else "'self'"
        response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY.format(scripts)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response

    return app


def _add_class_routes(app: flask.Flask, service: ManualGradingService) -> None:
    @app.get("/")
    def show_class() -> str:
        with service.open_session() as session:
            grades = list(session.grades.values())
        applied_ids = {a.id for grade in grades for a in grade.scorecard.adjustments}
        return _render_page(
            "grading-class.html",
            session,
            grades=grades,
            assignments=sorted({g.assignment for g in grades if g.scorecard.is_autograded}),
            unapplied=[
                adjustment
                for adjustment in session.adjustments.values()
                if adjustment.id not in applied_ids and not adjustment.target.is_class
            ],
        )

    @app.post("/")
    def adjust_class() -> Response:
        form = flask.request.form
        with service.open_session() as session:
            if "undo" in form:
                session.undo_adjustment(form.get("undo", 0, type=int))
            else:
                if form["assignment"] not in {g.assignment for g in session.grades.values()}:
                    flask.abort(404)
                session.add_class_total(form["assignment"], _read_form(form, "total"))
        return flask.redirect("/", 303)

    @app.get("/report.html")
    def show_report() -> Response:
        return flask.send_file(service.directory.path.resolve() / "report.html")


def _add_question_routes(app: flask.Flask, service: ManualGradingService) -> None:
    @app.get("/question/<assignment>/<question_id>")
    def show_question(assignment: str, question_id: str) -> str:
        with service.open_session() as session:
            grades = view_models.list_queued_answers(session, assignment, question_id)
        return _render_page(
            "grading-question.html",
            session,
            question_id=question_id,
            grades=_get_value_or_404(grades or None),
            state=view_models.build_queue_state(session, assignment, question_id),
            shows_names="names" in flask.request.args,
        )

    @app.route("/question/<assignment>/<question_id>/scores", methods=["GET", "POST"])
    def handle_scores_request(assignment: str, question_id: str) -> dict[str, Any]:
        error = ""
        with service.open_session() as session:
            try:
                if flask.request.method == "POST":
                    _save_queue_request(session, assignment, question_id, flask.request.get_json())
            except (EditConflictError, AboveMaximumError) as rejection:
                error = str(rejection)
        return view_models.build_queue_state(session, assignment, question_id) | {"error": error}


def _add_student_routes(app: flask.Flask, service: ManualGradingService) -> None:
    def load_grade(key: str) -> tuple[GradingSession, Grade]:
        with service.open_session() as session:
            return session, _get_value_or_404(session.grades.get(key))

    @app.get("/student/<key>")
    def show_student(key: str) -> str:
        session, grade = load_grade(key)
        return _render_page("grading-student.html", session, grade=grade)

    @app.post("/student/<key>")
    def adjust_student(key: str) -> Response:
        form = flask.request.form
        with service.open_session() as session:
            if "undo" in form:
                session.undo_adjustment(form.get("undo", 0, type=int))
            else:
                _save_student_form(session, _get_value_or_404(session.grades.get(key)), form)
        # A group member's individual page exists only while the member has individual adjustments.
        return flask.redirect(f"/student/{key}" if key in session.grades else "/", 303)

    @app.get("/student/<key>/<question_id>.png")
    def show_figure(key: str, question_id: str) -> Response:
        _, grade = load_grade(key)
        question = _get_value_or_404(grade.scorecard.questions.get(question_id)).question
        png = base64.b64decode(_get_value_or_404(question.writing).png)
        return flask.Response(png, mimetype="image/png")

    @app.get("/student/<key>/file/<sha256>")
    def show_file(key: str, sha256: str) -> str | Response:
        session, grade = load_grade(key)
        attempts = _get_value_or_404(grade.submission).attempts
        names = {file.sha256: file.name for attempt in attempts for file in attempt.files}
        name = _get_value_or_404(names.get(sha256))
        path = service.directory.get_copy_path(sha256).resolve()
        if "download" in flask.request.args:
            download_name = "".join(filter(str.isprintable, get_base_name(name)))
            return flask.send_file(
                path, "application/octet-stream", as_attachment=True, download_name=download_name
            )
        parts = view_models.extract_file_text(name, path.read_bytes())
        return _render_page("grading-file.html", session, grade=grade, name=name, parts=parts)

    @app.get("/feedback/<slug>.html")
    def show_feedback(slug: str) -> str:
        with service.open_session() as session:
            grades = {grade.slug: grade for grade in session.grades.values()}
        return render_grade_feedback(_get_value_or_404(grades.get(slug)))


def _save_student_form(session: GradingSession, grade: Grade, form: Mapping[str, str]) -> None:
    subject = form["subject"]
    question = grade.scorecard.questions.get(subject)
    if not question and subject not in TYPES_BY_SUBJECT:
        flask.abort(404)
    if "confirm" in form:
        session.confirm_adjustment(grade, subject, form["version"])
        return
    decision = _read_form(form, subject)
    if question and question.manual_score == decision.points:  # Only the reason has changed.
        decision = replace(decision, rubric=question.earned_items)
    session.save_decision(grade, decision)


def _read_form(form: Mapping[str, str], subject: str) -> Decision:
    is_file_choice = subject == "file"
    return Decision(
        subject=subject,
        version=form["version"],
        points=None if is_file_choice else _require_points(form["points"]),
        reason=form.get("reason", "").strip().replace("\r\n", "\n"),
        file_name=form["file"] if is_file_choice else "",
        is_extra_credit="extra_credit" in form,
    )


def _save_queue_request(
    session: GradingSession, assignment: str, question_id: str, body: Mapping[str, Any]
) -> None:
    if "rubricItem" in body:
        item = Criterion(body["rubricItem"], _require_points(body["points"]))
        session.set_rubric_points(assignment, question_id, item)
        return
    grade = _get_value_or_404(session.grades.get(body["key"]))
    question = _get_value_or_404(grade.scorecard.questions.get(question_id))
    if body.get("isConfirmation"):
        session.confirm_adjustment(grade, question_id, body["version"])
        return
    points = None if body["points"] is None else _require_points(body["points"])
    rubric = session.rubrics.get((assignment, question_id), [])
    earned = tuple(item for item in rubric if item.text in body["earned"])
    saved_texts = {item.text for item in question.earned_items}
    if saved_texts and saved_texts == set(body["earned"]) and points == question.manual_score:
        # Only the comment changed. Keep the saved items, whose text may differ from the rubric.
        earned = question.earned_items
    elif earned:
        points = compute_rubric_score(question.question, earned)
    decision = Decision(
        subject=question_id,
        version=body["version"],
        points=points,
        reason=body["reason"].strip(),
        rubric=earned,
        is_extra_credit=bool(body.get("isExtraCredit")),
    )
    session.save_decision(grade, decision, for_group=True)


def _render_page(template: str, session: GradingSession | None, **values: object) -> str:
    return render_template(template, **TEMPLATE_FUNCTIONS, session=session, **values)


def _require_points(text: object) -> float:
    if (points := parse_points(str(text))) is None:
        raise UserError(f"'{text}' is not a number such as 1.5.")
    return points


def _get_value_or_404(value: T | None) -> T:
    return flask.abort(404) if value is None else value
