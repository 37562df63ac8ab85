import re
from pathlib import Path

import pytest

from lvoc_app.exports.columns import TABLES, codebook, type_of

DOCS = Path(__file__).parents[2] / "docs" / "data.md"


def documented_rows(table):
    """The codebook's lines as docs/data.md must have them; an interval's ends are told once."""
    return [
        f"| `{column.name}`{' †' * column.private} | {type_of(column)} | {column.meaning} |"
        for column in TABLES[table]
        if not column.name.endswith(("_low", "_high"))
    ]


@pytest.mark.parametrize("table", TABLES)
def test_the_docs_hold_the_codebook(table):
    section = re.search(rf"^### {table}\n(.*?)(?=^#|\Z)", DOCS.read_text("utf-8"), re.S | re.M)[1]
    assert re.findall(r"^\| `.*", section, re.M) == documented_rows(table)


def test_a_name_means_the_same_in_every_table():
    book = codebook(TABLES)
    assert not book.duplicated(["table", "column"]).any()
    assert (book.groupby("column")[["type", "meaning"]].nunique() == 1).all(axis=None)
