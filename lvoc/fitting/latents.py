"""A model's variables on each trial, worked out from the participant's own history."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.fitting.files import FitsSource, read_fits
from lvoc.fitting.prediction import DRAWS, PARTICLES, model_of, posterior_values
from lvoc.fitting.provenance import check_fits
from lvoc.models import Model, ModelSource, Run, belief, resolve
from lvoc.models.model import CONTROL_LATENTS
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.parallel import map_all
from lvoc.progress import Progress, silent
from lvoc.task.columns import Column
from lvoc.task.design import Design
from lvoc.task.reading import TrialSource
from lvoc.task.table import named

_VALUE, _VALUE_SD, _ERROR = belief.LATENTS
_STANDARD = (_VALUE, _VALUE_SD, *CONTROL_LATENTS, _ERROR)


def latents(
    trials: TrialSource,
    fits: FitsSource,
    seed: Seed = None,
    *,
    model: ModelSource | None = None,
    design: Design | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The trial table, with the model's variables averaged over each participant's posterior.

    `model` picks among several in `fits`, where the default is the first, and supplies one that
    is not built in. A variable is empty in training, for a participant without a fit, and where
    the model has no such thing.
    """
    fits, root = read_fits(fits, ("participant", "model")), seed_sequence(seed)
    if fits.empty:
        raise InputError("the fits table has no rows")
    own = model_of(fits.iloc[0], None) if model is None else resolve(model)
    if not (fits["model"] == own.name).any():
        known = ", ".join(fits["model"].unique())
        raise InputError(f"there is no fit of {own.name} in the table, which has {known}")
    table = own.table(trials, design)
    runs = {run.participant: run for run in own.runs(table, design)}
    fits = fits[(fits["model"] == own.name) & fits["participant"].astype("str").isin(runs)]
    if fits.empty:
        raise InputError("the fits are of other participants than the trials")
    if (twice := fits["participant"].duplicated()).any():
        raise InputError(f"{fits['participant'][twice].iloc[0]} has two fits of {own.name}")
    check_fits(fits, table, models=[own], design=design)
    rows = [row for row in fits.to_dict("records") if row.get("status") != "refused"]

    def trace(row: dict[str, object]) -> tuple[Run, NDArray[np.float64]]:
        run, values = runs[str(row["participant"])], posterior_values(own, row, DRAWS)
        return run, own.trace(values, run, stream(root, run.participant), PARTICLES)

    columns = {column.name: np.full(len(table), np.nan) for column in latent_columns(own)}
    traces = map_all(trace, rows, stage="Tracing", workers=workers, progress=progress, threads=True)
    for run, found in traces:
        for latent, values in zip(own.latents, found.T, strict=True):
            columns[latent.name][run.rows] = values
    name = named(np.zeros(len(table), np.int8), [own.name])
    return table.assign(model=name, **columns)


def latent_columns(model: Model) -> tuple[Column, ...]:
    """The five columns that every model's table has, and then the model's own."""
    by_name = {latent.name: latent for latent in (*_STANDARD, *model.latents)}
    return tuple(Column(name, "float64", latent.meaning) for name, latent in by_name.items())
