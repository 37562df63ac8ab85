"""Every admin page, added to the app."""

from flask import Flask

from lvoc_app.admin import (  # noqa: F401  (importing declares their routes and filters)
    design,
    exclusions,
    lists,
    overview,
    payments,
    privacy,
    protocol,
    recruiting,
    results,
    run,
    sign_in,
    studies,
    study_form,
    wording,
)
from lvoc_app.admin.blueprint import blueprint, login_manager


def register(app: Flask) -> None:
    """Add the pages to the app."""
    # A form may stay open for hours; its token lasts as long as the cookie.
    app.config["WTF_CSRF_TIME_LIMIT"] = None
    app.config["MAX_FORM_MEMORY_SIZE"] = None  # a study's form may be as large as any request
    login_manager.init_app(app, add_context_processor=False)
    app.register_blueprint(blueprint)
