"""The posterior draws that each row of a fits table carries."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.fitting.files import FitsSource, not_fits, read_fits

if TYPE_CHECKING:
    from xarray import DataTree

Floats = NDArray[np.float64]

DRAWS = 200
_DIGITS = 4  # counted from the first in which the draws of a parameter differ


def as_json(draws: Mapping[str, NDArray[Any]]) -> str:
    rounded = {}
    for name, values in draws.items():
        width = np.ptp(values) or 1.0
        rounded[name] = values.round(_DIGITS - 1 - int(np.floor(np.log10(width)))).tolist()
    return json.dumps(rounded, separators=(",", ":"))


def draws_of(fit: Mapping[str, Any] | pd.Series, count: int | None = None) -> dict[str, Floats]:
    """Every parameter's values in `count` posterior draws, the fixed parameters' too.

    The stored draws are in random order, and are repeated if there are too few. A row that has no
    draws gives its posterior means.
    """
    count = DRAWS if count is None else count
    values = fixed_values(fit) | _estimated(fit)
    return {name: np.resize(value, count) for name, value in values.items()}


def fixed_values(fit: Mapping[str, Any] | pd.Series) -> dict[str, Any]:
    """The parameters that a fit held at a number."""
    if not isinstance(settings := fit.get("settings"), str):
        return {}
    try:
        fixed = json.loads(settings)["fixed"].items()
        return {name: float(value) for name, value in fixed if not isinstance(value, str)}
    except (ValueError, TypeError, KeyError, AttributeError):
        raise not_fits(f"the settings of {fit.get('participant')} are damaged") from None


def means_of(fit: Mapping[str, Any] | pd.Series) -> dict[str, Any]:
    names = (name.removesuffix("_low") for name in list(fit.keys()) if name.endswith("_low"))
    return {name: fit[name] for name in names if pd.notna(fit.get(name))}


def _estimated(fit: Mapping[str, Any] | pd.Series) -> dict[str, Any]:
    if not isinstance(stored := fit.get("draws"), str):
        if not (means := means_of(fit)):
            raise InputError(f"the fit of {fit.get('participant')} has no estimates")
        return means
    try:
        return {name: np.array(each, np.float64) for name, each in json.loads(stored).items()}
    except (ValueError, TypeError, AttributeError):
        raise not_fits(f"the draws of {fit.get('participant')} are damaged") from None


def to_arviz(fits: FitsSource, model: str | None = None) -> "DataTree":
    """One model's draws as ArviZ data, with the dimensions chain, draw and participant.

    `model` is a name in the table, and is needed if the table has several. Refused fits are left
    out. The draws are resampled from weighted ones, so judge them by the table's
    `effective_samples` and not by ArviZ's diagnostics for chains.
    """
    from arviz_base import from_dict

    table = read_fits(fits, ("participant", "model", "draws"))
    names = table["model"].unique().tolist()
    if model not in names and (model is not None or len(names) != 1):
        raise InputError(f"choose a model of the fits table: {', '.join(names)}")
    rows = table[(table["model"] == (model or names[0])) & table["draws"].notna()]
    drawn = [_estimated(row) for row in rows.to_dict("records")]
    if not drawn or any(each.keys() != drawn[0].keys() for each in drawn):
        raise InputError("the table needs some fits with draws, all of the same parameters")
    posterior = {name: np.stack([each[name] for each in drawn], axis=1)[None] for name in drawn[0]}
    return from_dict(
        {"posterior": posterior},
        coords={"participant": rows["participant"].tolist()},
        dims={name: ["participant"] for name in posterior},
    )
