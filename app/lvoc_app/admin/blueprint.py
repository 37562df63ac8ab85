"""The one blueprint under /admin. Every route needs a sign-in, and every change a CSRF token."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, current_user
from flask_wtf.csrf import generate_csrf, validate_csrf
from wtforms import ValidationError

from lvoc.errors import InputError
from lvoc_app.admin.sessions import admin_with
from lvoc_app.errors import Refusal

blueprint = Blueprint("admin", __name__, url_prefix="/admin")

login_manager = LoginManager()
login_manager.session_protection = None  # a laptop changes its address between rooms
login_manager.user_loader(admin_with)


def is_poll() -> bool:
    """Whether the page's script, and not a person, asks."""
    return "X-Poll" in request.headers


def has_token() -> bool:
    """Whether the form that was sent came from a page that this browser was given."""
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        return False
    return True


def require_typed(word: str, nothing_was: str) -> None:
    """What cannot be undone is confirmed by typing its object's name."""
    if request.form.get("confirmation", "").strip() != word:
        raise InputError(f"Nothing was {nothing_was}. To confirm, type {word}.")


@contextmanager
def refusal_shown() -> Iterator[None]:
    """Show a refused action's reason on the next page. Put it outside the transaction."""
    try:
        yield
    except Refusal:
        raise
    except InputError as error:
        flash(str(error), "error")


@blueprint.before_request
def _guard() -> ResponseReturnValue | None:
    signed_in = current_user.is_authenticated
    confirmed = request.method in ("GET", "HEAD", "OPTIONS") or has_token()
    if request.endpoint == "admin.sign_in" or (signed_in and confirmed):
        return None
    if is_poll() and not signed_in:
        return "", 401
    # Only a form of our own is offered again: another site's could ask for anything.
    ours = confirmed or request.headers.get("Sec-Fetch-Site") == "same-origin"
    typed = [pair for pair in request.form.items(multi=True) if pair[0] != "csrf_token"]
    if ours and typed and not request.files:
        return render_template("admin/unsent.html", unsent=typed), 403
    if not signed_in:
        wanted = request.full_path.rstrip("?") if request.method == "GET" else None
        return redirect(url_for("admin.sign_in", next=wanted), 303)
    raise Refusal(
        400,
        "stale_form",
        "Nothing was changed, because this form is from an earlier visit, or the browser refuses "
        "cookies. Go back, reload the page and try again.",
    )


@blueprint.context_processor
def _for_every_page() -> dict[str, Any]:
    return {
        "csrf_token": generate_csrf,
        "is_poll": is_poll(),
        "signed_in": current_user.is_authenticated,
    }


@blueprint.errorhandler(Refusal)
@blueprint.errorhandler(InputError)
def _refused(error: InputError) -> ResponseReturnValue:
    status = error.status if isinstance(error, Refusal) else 422
    return render_template("admin/refused.html", reason=str(error)), status
