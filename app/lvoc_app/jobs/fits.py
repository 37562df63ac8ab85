"""Fit a run in two steps, so that the main model keeps up when many runs finish at once."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

import lvoc
from lvoc.errors import InputError
from lvoc.figures import participant
from lvoc.figures.participant_values import value_figure
from lvoc.fitting.columns import FIT_COLUMNS, fit_columns
from lvoc.models import Model
from lvoc.progress import Progress
from lvoc.task.outcomes import error_rates
from lvoc_app.database.connection import Database
from lvoc_app.database.derived import DRAWS, LATENTS, jobs, stored_fits
from lvoc_app.database.tables import runs
from lvoc_app.exports.tables import fit_inputs
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.models import descriptions, is_fitted_with, models_for
from lvoc_app.jobs.outcomes import Outcome, drawn, packed, records
from lvoc_app.runs.table import trials_of
from lvoc_app.studies.store import study_numbered

REPLAYS = 200


class _Work(NamedTuple):
    trials: pd.DataFrame
    inputs: str
    models: list[Model]
    seed: int
    main_fit: dict[str, Any] | None  # if the stored result has one that is still right

    def fit(self, models: Sequence[Model], progress: Progress) -> list[dict[str, Any]]:
        fits = lvoc.fit(self.trials, models, self.seed, workers=1, progress=progress)
        return records(fits)


def fit_main_model(database: Database, job: Claim, progress: Progress) -> Outcome:
    work = _work(database, job)
    fits = work.fit(work.models[:1], progress)
    return _outcome(work, fits, _replays(work, fits[0]), {})._replace(then="details")


def fit_other_models(database: Database, job: Claim, progress: Progress) -> Outcome:
    """The main model's rivals, its trial-wise variables, and the figures of the run's page."""
    work = _work(database, job)
    fits = [work.main_fit] if work.main_fit else []
    if lacking := work.models[len(fits) :]:
        fits += work.fit(lacking, progress)
    progress("Drawing", 0, 1)
    replays = _replays(work, fits[0])
    figures = {
        "learning": participant.learning_figure(work.trials, replays),
        "errors": participant.type_error_figure(work.trials, replays),
        "times": participant.rt_figure(work.trials, replays),
    }
    files, main = {}, work.models[0]
    if replays is not None and main.latents:
        traced = lvoc.latents(work.trials, pd.DataFrame(fits[:1]), work.seed, model=main, workers=1)
        traced = traced[traced["phase"] != "training"]
        names = [latent.name for latent in main.latents]
        figures["latents"] = participant.latent_figure(traced, names)
        kept = traced[["participant", "model", "trial", *names]]
        kept.attrs.clear()
        files[LATENTS] = packed(kept.to_parquet(index=False))
    if replays is not None and main.learns_values:
        figures["values"] = _values(work, fits[0])
    return _outcome(work, fits, replays, files | drawn(figures), figures=list(figures))


def _work(database: Database, job: Claim) -> _Work:
    with database.reading() as connection:
        run = connection.execute(runs.select().where(runs.c.id == job.run_id)).first()
        if run is None:
            raise InputError("The run was withdrawn.")
        study = study_numbered(connection, run.study_id)
        played = trials_of(connection, study, [run])
        last = connection.execute(jobs.select().where(jobs.c.id == job.id)).first()
        models, inputs = models_for(study.spec.plan, job.own_models), fit_inputs(run)
        holds = last and last.inputs == inputs and is_fitted_with(last.result, models[:1])
        main_fit = stored_fits(connection, last)[0] if holds else None
    # An excluded run is fitted too: the fit helps to judge it, and it may be restored.
    return _Work(played.drop(columns="exclusion"), inputs, models, job.arguments["seed"], main_fit)


def _replays(work: _Work, fit: dict[str, Any]) -> pd.DataFrame | None:
    if fit["status"] == "refused":
        return None
    return lvoc.replay(work.trials, fit, REPLAYS, work.seed, model=work.models[0])


def _values(work: _Work, fit: dict[str, Any]) -> Figure:
    trials = work.trials[work.trials["phase"] != "training"]
    before = trials[~trials["phase"].isin(lvoc.design_of(trials).test_phases).cummax()]
    moments = {"As transfer begins": before} if 0 < len(before) < len(trials) else {}
    moments["After the last trial"] = trials
    values = {
        title: lvoc.learned_values(rows, fit, work.seed, model=work.models[0])
        for title, rows in moments.items()
    }
    return value_figure(trials, values)


def _outcome(
    work: _Work,
    fits: list[dict[str, Any]],
    replays: pd.DataFrame | None,
    files: dict[str, bytes],
    **more: Any,
) -> Outcome:
    draws = {fit["model"]: fit.pop("draws", None) for fit in fits}
    result = {
        "fits": fits,
        "predicted": [] if replays is None else _mean_error_rates(replays),
        "models": descriptions(work.models),
        "meanings": {
            "fits": {c.name: c.meaning for c in fit_columns(work.models) if c not in FIT_COLUMNS},
            "latents": {latent.name: latent.meaning for latent in work.models[0].latents},
        },
    }
    return Outcome(work.inputs, result | more, files | {DRAWS: packed(json.dumps(draws).encode())})


def _mean_error_rates(trials: pd.DataFrame) -> list[dict[str, Any]]:
    cells = error_rates(trials, everybody=True).groupby(["level", "trial_type"], observed=True)
    return records(cells["error_rate"].mean().reset_index())
