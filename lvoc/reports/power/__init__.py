"""How many participants a study needs, by simulating it and running the report's own tests."""

from lvoc.reports.power.planning import power
from lvoc.reports.power.result import Power

__all__ = ["Power", "power"]
