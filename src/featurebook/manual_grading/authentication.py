"""Token authentication: the token arrives as a query parameter and is stored in a cookie."""

import hmac
from urllib.parse import urlencode

import flask
from werkzeug.wrappers import Response

from featurebook.digest import compute_digest

FORBIDDEN_MESSAGE = "Open the link that `featurebook mark` printed. It includes the access token."


def require_token(app: flask.Flask, token: str) -> None:
    """Reject every request to `app` that has `token` in neither its query nor its cookie."""
    # Browsers share cookies between ports, so each server needs a unique cookie name.
    cookie_name = f"featurebook-{compute_digest(token)[:12]}"

    def is_valid(candidate: str) -> bool:
        return hmac.compare_digest(candidate.encode(errors="replace"), token.encode())

    @app.before_request
    def check_token() -> Response | None:
        request = flask.request
        if request.method == "GET" and is_valid(request.args.get("token", "")):
            # The redirect keeps the token out of the address bar.
            query = urlencode({key: value for key, value in request.args.items() if key != "token"})
            path = "/" + request.path.lstrip("/\\")
            response = flask.redirect(f"{path}?{query}" if query else path, 303)
            response.set_cookie(cookie_name, token, httponly=True, samesite="Lax")
            return response
        if not is_valid(request.cookies.get(cookie_name, "")):
            flask.abort(403, FORBIDDEN_MESSAGE)
        return None
