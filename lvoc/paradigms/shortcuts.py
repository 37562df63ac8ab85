"""lvoc's own simulate, log_likelihood, fit and replay, for a paradigm and the names of rules."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting import likelihood, participants, prediction
from lvoc.models import simulation
from lvoc.models.general.controller import Controller, check_rows
from lvoc.models.general.paradigm import Task
from lvoc.models.general.parameters import COMMON
from lvoc.models.general.table import checked_table, runs_of
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.progress import Progress, silent

PARTICLES = 512


def simulate(
    paradigm: Task,
    model: str = "lvoc",
    n: int = 30,
    *,
    seed: Seed = None,
    like: pd.DataFrame | None = None,
    progress: Progress = silent,
    **parameters: Any,
) -> pd.DataFrame:
    """A table of the trials of n simulated participants, each in a fresh order.

    With `like`, a table of trials, each of its participants' own orders is played n times.
    """
    controller = Controller(paradigm, model)
    given = _used(parameters, controller)
    if not isinstance(n, int) or n < 1:
        raise InputError(f"n must be a whole number, 1 or more, not {n!r}")
    check_rows(n * (controller.arrays.stimuli.length if like is None else len(like)))
    if like is None:
        return simulation.simulate(controller, n, seed, progress=progress, **given)
    values, rng = controller.values(n, given), stream(seed_sequence(seed), "simulate")
    runs = runs_of(controller.arrays.stimuli, checked_table(like), scored=False)
    return pd.concat([controller.replay(values, like, run, rng) for run in runs], ignore_index=True)


def log_likelihood(
    paradigm: Task,
    trials: pd.DataFrame,
    model: str = "lvoc",
    *,
    seed: Seed = None,
    particles: int = PARTICLES,
    **parameters: Any,
) -> float:
    """An estimate of the log density of the responses and their times (in seconds), summed."""
    controller = Controller(paradigm, model)
    given = _used(parameters, controller)
    return likelihood.log_likelihood(trials, controller, seed, particles=particles, **given)


def fit(
    paradigm: Task,
    trials: pd.DataFrame,
    free: Mapping[str, tuple[float, float]],
    models: str | Sequence[str] = "lvoc",
    *,
    seed: int | None = None,
    most_particles: int = PARTICLES,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    **fixed: float,
) -> pd.DataFrame:
    """The fits table. `free` gives the lowest and highest value of each parameter to estimate."""
    rules = [models] if isinstance(models, str) else list(dict.fromkeys(models))
    controllers = [Controller(paradigm, rule) for rule in rules]
    fits = participants.fit(
        trials,
        controllers,
        seed,
        fixed=_used(fixed, *controllers),
        priors=free,
        most_particles=most_particles,
        workers=workers,
        cluster=cluster,
        progress=progress,
    )
    ids = {str(who): who for who in trials["participant"].unique()}
    return fits.assign(participant=fits["participant"].map(ids))


def predict(
    paradigm: Task, trials: pd.DataFrame, fits: pd.DataFrame, n: int = 100, *, seed: Seed = None
) -> pd.DataFrame:
    """Each fit's simulated trials: its participant's stimuli, played n times."""
    if not {"participant", "model", "status"} <= set(fits) or (fits["status"] == "refused").all():
        raise InputError("fits must be a table that fit returned, with at least one fit in it")
    tables = [
        prediction.replay(trials, row, n, seed, model=Controller(paradigm, row["model"]))
        for _, row in fits[fits["status"] != "refused"].iterrows()
    ]
    return pd.concat(tables, ignore_index=True)


def _used(given: Mapping[str, Any], *controllers: Controller) -> dict[str, Any]:
    """Without the common parameters that only other rules read, so that one call serves all."""
    known = {parameter.name for each in controllers for parameter in each.parameters}
    return {name: value for name, value in given.items() if name in known or name not in COMMON}
