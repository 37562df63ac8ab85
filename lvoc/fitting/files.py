"""The fits table as a file: Parquet if the name says so, and otherwise CSV."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting.columns import FIT_COLUMNS, fit_columns
from lvoc.task.reading.layouts import Layout
from lvoc.task.reading.tables import read_table
from lvoc.task.spreadsheets import as_text_in_spreadsheets

FitsSource: TypeAlias = pd.DataFrame | Path | str

_KEYS = ("participant", "model")
_LAYOUT = Layout("fits", _KEYS, _KEYS, [each.name for each in fit_columns([])], reads_others=True)
_TEXT = {column.name for column in FIT_COLUMNS if column.dtype == "str"}
_NUMBERS = {column.name for column in FIT_COLUMNS} - _TEXT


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
            fits = read_table(source, _LAYOUT, _TEXT)
    except (ValueError, TypeError, OSError) as error:
        raise not_fits(error) from None
    if absent := [name for name in needed if name not in fits]:
        raise not_fits(f"there is no column {', '.join(absent)}")
    for name in _NUMBERS.intersection(fits.select_dtypes("str")):
        if len(odd := fits[name][pd.to_numeric(fits[name], errors="coerce").isna()].dropna()):
            raise not_fits(f"{name} is {odd.iloc[0]!r}, not a number")
    return fits


def not_fits(reason: object) -> InputError:
    return InputError(f"the fits are not a table from lvoc fit: {reason}")
