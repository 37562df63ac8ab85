"""The table of `lvoc.compare`, as the command line and the server's pages show it."""

import math

HEADINGS = {
    "log_evidence": "Log evidence",
    "wins": "Best for",
    "frequency": "Frequency",
    "protected_exceedance": "Protected exceedance",
    "bic": "BIC",
    "choice_log_likelihood": "Choices alone",
    "transfer_log_likelihood": "Transfer predicted",
}
_FORMATS = {"frequency": ".0%", "protected_exceedance": ".3f"}


def shown(value: float | None, column: str) -> str:
    if value is None or math.isnan(value):
        return "-"
    return format(value, _FORMATS.get(column, "z,.0f"))
