"""Whether stored fits are still those of a trial table."""

import hashlib
import struct
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting.draws import means_of
from lvoc.fitting.files import FitsSource, read_fits
from lvoc.fitting.posterior import (
    FEWEST_SAMPLES,
    MOST_PARTICLES,
    Likelihood,
    best_scores,
    refine,
    search,
)
from lvoc.fitting.specification import specify
from lvoc.models import Model, ModelSource, Run, resolve
from lvoc.task.design import Design
from lvoc.task.reading import TrialSource

_NEEDED = ("participant", "model", "log_likelihood", "observations")
_SAME_NATS = 3.0  # two fits to the same trials differ by less, whatever their seeds
_NAMED = 3


def digest(model: Model, run: Run, settings: str) -> str:
    """A fingerprint of all that a fit depends on, but for the seed."""
    about = f"{model.digest}{settings}".encode() + struct.pack("<qd", run.mapping, run.deadline)
    return hashlib.sha256(about + run.trials.tobytes()).hexdigest()[:16]


def stale_fits(
    fits: FitsSource,
    trials: TrialSource,
    *,
    models: Iterable[ModelSource] = (),
    design: Design | None = None,
) -> pd.Series:
    """For each row of the fits, why it is not a fit of these trials, or "" if it is.

    `models` are those that the table names and that are not built in. A row without a digest is
    checked by computing its likelihood again.
    """
    table, own = read_fits(fits, _NEEDED), [resolve(model) for model in models]
    reasons = np.full(len(table), "", object)
    split: dict[object, dict[str, Run]] = {}  # models of one task share their runs
    for at, fit in enumerate(table.drop(columns="draws", errors="ignore").to_dict("records")):
        try:
            model = resolve(fit["model"], among=own)
        except InputError:
            reasons[at] = f"The model {fit['model']} is not built in, and its file was not given."
            continue
        if (task := type(model).runs) not in split:
            runs = model.runs(model.table(trials, design), design)
            split[task] = {run.participant: run for run in runs}
        reasons[at] = _reason(fit, model, split[task].get(str(fit["participant"])))
    return pd.Series(reasons, table.index, "str")


def check_fits(
    fits: FitsSource,
    trials: TrialSource,
    *,
    models: Iterable[ModelSource] = (),
    design: Design | None = None,
) -> None:
    """Refuse fits unless every row is of these trials."""
    table = read_fits(fits, _NEEDED)
    reasons = stale_fits(table, trials, models=models, design=design)
    if len(stale := table.assign(reason=reasons.array)[reasons.array != ""]):
        lines = [f"{row.participant}, {row.model}: {row.reason}" for row in stale.itertuples()]
        more = [f"There are {len(lines) - _NAMED:,} more."] if len(lines) > _NAMED else []
        opening = "some fits do not belong to these trials, so fit them again"
        raise InputError("\n".join([opening, *lines[:_NAMED], *more]))


def _reason(fit: Mapping[str, Any], model: Model, run: Run | None) -> str:
    if run is None:
        return "The trials have no such participant."
    if fit["observations"] != len(run.trials):
        return f"The fit is of {fit['observations']} trials, and the run has {len(run.trials)}."
    if pd.notna(fit.get("digest")):
        same = fit["digest"] == digest(model, run, str(fit.get("settings")))
        return "" if same else "The trials, the model or the settings have changed since the fit."
    if pd.isna(fit["log_likelihood"]):
        return "The fit has neither a digest nor a likelihood by which to check it."
    stored, rng = fit["log_likelihood"], np.random.default_rng(0)
    # Such a fit's filter had no guide, so it lies between our estimates without and with one.
    means = model.values(1, means_of(fit))
    runs = run, run, model.guided(means, run, rng).run
    at_means = [model.scores(means, each, rng, MOST_PARTICLES)[0, 0] for each in runs]
    # The means are a little worse than the best point.
    if min(at_means) - _SAME_NATS < stored - 1 < max(at_means) + _SAME_NATS:
        return ""
    # The means of a lopsided posterior can be much worse, so only a new fit can tell.
    likelihood = Likelihood(specify(model)[0], run, rng)
    posterior = refine(search(likelihood)[len(run.trials)], FEWEST_SAMPLES, MOST_PARTICLES)
    again = best_scores(posterior)[0]
    if fit.get("status") == "unconverged" and min(at_means) < stored < again + _SAME_NATS:
        return ""  # it stopped somewhere on the way to the peak
    if not abs(again - stored) < _SAME_NATS:
        return f"Its log likelihood is {stored:.1f}, and a fit to these trials gives {again:.1f}."
    drawn = likelihood.specification.values_at(posterior.sampler.resampled(FEWEST_SAMPLES, rng))
    for name, values in drawn.items():
        if not abs(values.mean() - fit.get(name, np.nan)) < values.std():
            return f"A fit to these trials gives another {name}, {values.mean():.3g}."
    return ""
