"""Keep a table's text as text where its CSV file is opened in a spreadsheet or in R."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = r"([=+\-@\t\r])"
# Where the list separator is a semicolon, one starts a new cell even within quotes.
INNER_FORMULA = r'([;\t\r\n])([\s"]*[=+\-@])'


def without_nul(text: str) -> str:
    """PostgreSQL refuses this character, and R and Excel cut a cell short at it."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def as_text_in_spreadsheets(table: "pd.DataFrame") -> "pd.DataFrame":
    """A leading apostrophe keeps Excel from running an ID or a reason as a formula."""
    text = table.select_dtypes(["str", "object", "category"])
    starts = f"^(){_FORMULA}"
    safe = {
        column: text[column]
        .astype(object)
        .replace("\0", without_nul("\0"), regex=True)
        .replace(starts, r"\1'\2", regex=True)
        .replace(INNER_FORMULA, r"\1'\2", regex=True)
        for column in text
    }
    return table.assign(**safe)


def without_apostrophe(cell: str) -> str:
    """A cell as it was before `as_text_in_spreadsheets`."""
    return re.sub(f"^'{_FORMULA}", r"\1", re.sub(INNER_FORMULA.replace(")(", ")'("), r"\1\2", cell))
