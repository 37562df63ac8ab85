"""Run this module to write docs/codebook.md anew: python -m tests.exports.test_columns"""

import re
from pathlib import Path

from lvoc.task.columns import DESIGNED
from lvoc_app.exports.columns import TABLES, codebook, type_of

PAGE = Path(__file__).parents[2] / "docs" / "codebook.md"


def with_current_tables(page):
    """Each section ends in its table. An interval's ends are explained once, in the text."""
    for name, columns in (TABLES | {"Columns that a design adds": DESIGNED}).items():
        rows = "".join(
            f"| `{column.name}`{' †' * column.private} | {type_of(column)} | {column.meaning} |\n"
            for column in columns
            if not column.name.endswith(("_low", "_high"))
        )
        found = re.search(
            rf"^#+ {name}\n.*?^\|---\|---\|---\|\n((?:\|[^\n]*\n)*)", page, re.S | re.M
        )
        page = page[: found.start(1)] + rows + page[found.end(1) :]
    return page


def test_the_docs_hold_the_codebook():
    page = PAGE.read_text("utf-8")
    assert page == with_current_tables(page), __doc__


def test_a_name_means_the_same_in_every_table():
    book = codebook(TABLES)
    assert not book.duplicated(["table", "column"]).any()
    assert (book.groupby("column")[["type", "meaning"]].nunique() == 1).all(axis=None)


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text("utf-8")), "utf-8")
