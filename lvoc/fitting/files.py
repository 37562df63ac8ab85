"""The fits table as a file: Parquet if the name says so, and otherwise CSV."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from lvoc.errors import InputError
from lvoc.task.spreadsheets import as_text_in_spreadsheets, without_apostrophe

FitsSource: TypeAlias = pd.DataFrame | Path | str


def write_fits(fits: pd.DataFrame, path: Path | str) -> None:
    if Path(path).suffix == ".parquet":
        fits.to_parquet(path)
    else:
        as_text_in_spreadsheets(fits).to_csv(path, index=False)


def read_fits(source: FitsSource, needed: Iterable[str] = ()) -> pd.DataFrame:
    """A fits table, or the file of one, which must have the `needed` columns."""
    try:
        if isinstance(source, pd.DataFrame):
            fits = source
        elif Path(source).suffix == ".parquet":
            fits = pd.read_parquet(Path(source))
        else:
            ids, text = {"participant": without_apostrophe}, {"digest": "str", "version": "str"}
            fits = pd.read_csv(Path(source), converters=ids, dtype=text)
    except (ValueError, TypeError, OSError) as error:
        raise not_fits(error) from None
    if absent := [name for name in needed if name not in fits]:
        raise not_fits(f"there is no column {', '.join(absent)}")
    return fits


def not_fits(reason: object) -> InputError:
    return InputError(f"the fits are not a table from lvoc fit: {reason}")
