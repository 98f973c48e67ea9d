"""Serves a Flask app on the loopback interface, with checks of the Host and Origin headers."""

import logging
import socket
from typing import Any

import flask
import waitress

from featurebook.errors import UserError


def create_loopback_app(name: str, **options: Any) -> flask.Flask:
    """Create a Flask app that rejects foreign host names and cross-origin POST requests."""
    app = flask.Flask(name, **options)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]  # Prevents DNS rebinding.

    @app.before_request
    def reject_cross_origin_post() -> None:
        request = flask.request
        if request.method == "POST" and request.origin not in (None, request.host_url.rstrip("/")):
            flask.abort(403, "Only this site's own pages may send to it.")

    return app


def open_listener(port: int) -> tuple[socket.socket, str]:
    """Bind a loopback socket, and return it with its URL. A `port` of 0 selects a free port."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(
            f"Cannot use port {port}: {error.strerror}. Choose one with --port."
        ) from error
    return listener, f"http://127.0.0.1:{listener.getsockname()[1]}/"


def serve_app(app: flask.Flask, listener: socket.socket) -> None:
    """Serve `app` on `listener` until `KeyboardInterrupt`."""
    # waitress logs a warning whenever a request is queued, which is normal here.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.serve(app, sockets=[listener], threads=8, _quiet=True)
