"""The participant pages."""

from flask import Flask

from lvoc_app.participant.pages import blueprint


def register(app: Flask) -> None:
    """Add the pages to the app."""
    app.register_blueprint(blueprint)
