"""Fit models to each participant, and build the fits table."""

import secrets
from collections.abc import Iterable, Sequence
from math import log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lvoc import __version__
from lvoc.errors import InputError
from lvoc.fitting.columns import TAILS, fit_columns
from lvoc.fitting.draws import DRAWS, as_json
from lvoc.fitting.likelihood import check_particles
from lvoc.fitting.posterior import (
    FEWEST_SAMPLES,
    MOST_PARTICLES,
    Likelihood,
    Posterior,
    best_scores,
    search,
)
from lvoc.fitting.provenance import digest
from lvoc.fitting.rivals import challenged
from lvoc.fitting.specification import Fixed, Free, Priors, Specification, specify
from lvoc.fitting.verdict import judge, refusal
from lvoc.models import ModelSource, Run
from lvoc.models.seeds import seed_sequence, stream
from lvoc.parallel import map_all
from lvoc.progress import Progress, silent
from lvoc.task.design import Design
from lvoc.task.reading import TrialSource

EFFECTIVE_SAMPLES = 200
# Threads start at once; processes take seconds to, but do not take turns in the sampler's Python.
MOST_FITS_ON_THREADS = 150

Row = dict[str, Any]


class Job(NamedTuple):
    specification: Specification
    run: Run
    seed: int
    predict_transfer: bool
    most_particles: int

    def stream(self, *names: object) -> np.random.Generator:
        root = seed_sequence(self.seed)
        return stream(root, self.run.participant, self.specification.model.name, *names)


def fit(
    trials: TrialSource,
    models: ModelSource | Iterable[ModelSource] = ("lvoc",),
    seed: int | None = None,
    *,
    fixed: Fixed = None,
    free: Free = None,
    priors: Priors = None,
    design: Design | None = None,
    predict_transfer: bool = True,
    most_particles: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The fits table: a row for each participant and model.

    `trials` is anything that `read_trials` takes. A model is a name, a `Model` or "FILE.py:NAME".
    `fixed` holds parameters at values, `free` names further ones to estimate, and `priors` gives
    some another prior, as (low, high[, median[, spread]]). A row depends only on these, the seed,
    and that participant's ID and trials. `predict_transfer=False` skips the transfer score.
    """
    return fit_specified(
        trials,
        specify(models, fixed, free, priors),
        checked_seed(seed),
        design=design,
        predict_transfer=predict_transfer,
        most_particles=most_particles,
        workers=workers,
        cluster=cluster,
        progress=progress,
    )


def fit_specified(
    trials: TrialSource,
    specifications: Sequence[Specification],
    seed: int,
    *,
    design: Design | None,
    predict_transfer: bool,
    most_particles: int | None = None,
    workers: int | None,
    cluster: str | None,
    progress: Progress,
) -> pd.DataFrame:
    most_particles, model = checked_particles(most_particles), specifications[0].model
    table = model.table(trials, design)
    runs = model.runs(table, design)
    jobs = [
        Job(specification, run, seed, predict_transfer, most_particles)
        for run in runs
        for specification in specifications
    ]
    _columns(specifications)  # a clash of names should fail now, not after the fits
    rows = map_all(
        _row,
        jobs,
        stage="Fitting",
        workers=workers,
        cluster=cluster,
        progress=progress,
        threads=len(jobs) <= MOST_FITS_ON_THREADS,
    )
    return fits_table(rows, specifications, table)


def checked_seed(seed: int | None) -> int:
    """A fresh one if there is none, since the table records it."""
    if seed is None:
        return secrets.randbits(31)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise InputError(f"a fit's seed is a whole number from 0 and below 2**63, not {seed!r}")
    return int(seed)


def checked_particles(most: int | None) -> int:
    check_particles("most_particles", most)
    return most or MOST_PARTICLES


def fits_table(
    rows: Sequence[Row], specifications: Sequence[Specification], trials: pd.DataFrame
) -> pd.DataFrame:
    people = trials.drop_duplicates("participant")
    about = people.reindex(columns=["kind", "group", "exclusion"])
    about.index = people["participant"].astype("str")
    about["group"] = pd.to_numeric(about["group"], errors="coerce")
    columns = _columns(specifications)
    table = pd.DataFrame(rows, columns=[name for name in columns if name not in about])
    return table.join(about, on="participant")[list(columns)].astype(columns)


def _columns(specifications: Sequence[Specification]) -> dict[str, str]:
    estimated = {name for each in specifications for name in each.priors}
    columns = fit_columns([each.model for each in specifications], estimated)
    return {column.name: column.dtype for column in columns}


def _row(job: Job) -> Row:
    return fit_run(job)[0]


def fit_run(job: Job) -> tuple[Row, Posterior | None]:
    """One row of the fits table, and its posterior unless the run is refused."""
    specification, run = job.specification, job.run
    count, settings = len(run.trials), specification.settings
    row: Row = {
        "participant": run.participant,
        "model": specification.model.name,
        "observations": count,
        "seed": job.seed,
        "version": __version__,
        "digest": digest(specification.model, run, settings),
        "settings": settings,
    }
    if reason := refusal(run):
        return row | {"status": "refused", "unidentified": "", "note": reason}, None

    rough = search(Likelihood(specification, run, job.stream()))
    posterior = challenged(rough[count], rough.values(), EFFECTIVE_SAMPLES, job.most_particles)
    responses, choices = best_scores(posterior)
    if not (np.isfinite(responses) and posterior.sampler.possible):
        reason = (
            "This run was not fitted, because the model calls some response impossible at all "
            "the values that were tried. A lapse rate above 0 allows for stray responses."
        )
        return row | {"status": "refused", "unidentified": "", "note": reason}, None
    status, unidentified, notes = judge(posterior)
    row |= estimates(posterior)
    if job.predict_transfer and run.mapping:
        row["transfer_log_likelihood"] = _transfer_score(job, rough, posterior, notes)
    return row | {
        "log_likelihood": responses,
        "bic": len(specification.priors) * log(count) - 2 * responses,
        "log_evidence": posterior.sampler.log_evidence,
        "log_evidence_error": posterior.sampler.log_evidence_error,
        "choice_log_likelihood": choices,
        "status": status,
        "unidentified": " ".join(unidentified),
        "note": " ".join(notes),
    }, posterior


def estimates(posterior: Posterior) -> Row:
    """The cells of a row that describe the parameters' posterior."""
    sampler, likelihood = posterior.sampler, posterior.likelihood
    specification, rng = likelihood.specification, likelihood.rng
    row: Row = {"effective_samples": round(sampler.effective_samples)}
    for name, values in specification.values_at(sampler.scores).items():
        order = np.argsort(values)
        weights = sampler.weights[order]
        low, high = np.interp(TAILS, np.cumsum(weights) - weights / 2, values[order])
        row |= {name: sampler.weights @ values, f"{name}_low": low, f"{name}_high": high}
    return row | {"draws": as_json(specification.values_at(sampler.resampled(DRAWS, rng)))}


def _transfer_score(
    job: Job, rough: dict[int, Posterior], whole: Posterior, notes: list[str]
) -> float:
    """log p(transfer | mapping), which is the whole run's log evidence less the mapping's.

    What a reader should know of it is added to `notes`.
    """
    mapping = job.run.head(job.run.mapping)
    if job.run.mapping == len(job.run.trials):
        notes.append("The run ends before the transfer phase, so there is nothing to predict.")
        return np.nan
    if refusal(mapping):
        notes.append("There are too few mapping trials to predict transfer from.")
        return np.nan
    heads = [head for length, head in rough.items() if length <= job.run.mapping]
    posterior = challenged(heads[-1], [*heads, whole], FEWEST_SAMPLES, job.most_particles)
    if not posterior.converged:
        notes.append(
            "The fit to the mapping phases did not converge, so the transfer score is rough."
        )
    return whole.sampler.log_evidence - posterior.sampler.log_evidence
