"""Tables other than the experiment's trials, with columns of whatever type their cells suggest."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from lvoc.task.reading.cells import BLANK, Cells
from lvoc.task.reading.files import cells_of_file, mistakes_in
from lvoc.task.reading.layouts import Layout
from lvoc.task.spreadsheets import without_apostrophe


def read_table(path: Path | str, layout: Layout, text: Collection[str] = ()) -> pd.DataFrame:
    """A CSV, TSV, xlsx or Parquet file. The columns in `text` stay text, so 007 is not 7."""
    with mistakes_in(path):
        cells = cells_of_file(Path(path), layout)
        return pd.DataFrame({name: _column(cells, name, name in text) for name in cells.columns})


def _column(cells: Cells, name: str, is_text: bool) -> pd.Series:
    if not is_text and not cells.holds_text(name):
        return cells.table[name].to_pandas()
    missing = {""} if name == "participant" else BLANK
    written = cells.text(name, without_apostrophe, missing)
    if is_text:
        return pd.Series(written).astype("str")
    if not cells.holds_numbers(name):
        with suppress(ValueError):  # a score may be infinite, as no measurement is
            return pd.Series(written).astype(float)
        return pd.Series(written).astype("str")
    if set(written.categories.str.casefold()) <= {"true", "false"} and not written.isna().any():
        return pd.Series(cells.numbers(name) == 1)
    with suppress(pa.ArrowInvalid):  # whole numbers, such as seeds, keep every digit
        return cells.table[name].cast(pa.string()).cast(pa.int64()).to_pandas()
    return pd.Series(cells.numbers(name))
