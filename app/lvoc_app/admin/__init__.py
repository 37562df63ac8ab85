"""The admin pages, on one blueprint."""

from lvoc_app.admin.pages import register

__all__ = ["register"]
