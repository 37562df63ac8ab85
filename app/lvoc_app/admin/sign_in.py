"""Signing in and out."""

import re

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from werkzeug.security import check_password_hash

from lvoc_app.admin.blueprint import blueprint, has_token
from lvoc_app.admin.sessions import end_session, start_session
from lvoc_app.database.credentials import PASSWORD_HASH, read_secret
from lvoc_app.web import count_attempt, database

MOST_FAILURES = 10
_ADMIN_PAGE = re.compile(r"/admin/[\w/?&=%+.~-]*", re.ASCII)


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if not current_user.is_authenticated:
        if request.method != "POST":
            return render_template("admin/sign_in.html")
        if not has_token():
            stale = "This page was too old, or the browser refuses cookies. Please try again."
            return render_template("admin/sign_in.html", mistake=stale), 400
        if not _admit(request.form.get("password", "")):
            return render_template("admin/sign_in.html", mistake="That is not the password."), 403
    wanted = request.args.get("next", "")
    ours = _ADMIN_PAGE.fullmatch(wanted)
    return redirect(request.script_root + wanted if ours else url_for("admin.studies"), 303)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    with database().writing() as connection:
        end_session(connection)
    return redirect(url_for("admin.sign_in"), 303)


@blueprint.get("/session")
def session_check() -> ResponseReturnValue:
    """An open page asks this on coming into view, and hides itself if the session has ended."""
    return "", 204


def _admit(password: str) -> bool:
    # Counted before the slow check, so that guesses sent together cannot outrun the limit.
    with database().writing() as connection:
        count_attempt(connection, "sign-in", MOST_FAILURES)
        password_hash = read_secret(connection, PASSWORD_HASH)
    if not check_password_hash(password_hash, password):
        return False
    with database().writing() as connection:
        count_attempt(connection, "sign-in", MOST_FAILURES, step=-1)
        start_session(connection, password_hash)
    return True
