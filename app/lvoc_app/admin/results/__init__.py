"""The pages of outcomes: figures, fits, reports and exports. Importing declares their routes."""

from lvoc_app.admin.results import exports, gallery, overview, report, run  # noqa: F401
