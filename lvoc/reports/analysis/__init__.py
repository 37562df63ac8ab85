"""The whole analysis of a study. Each section has a module, and `report` puts them in order."""

from lvoc.reports.analysis.report import Analysis, analyze

__all__ = ["Analysis", "analyze"]
