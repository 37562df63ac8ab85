"""Fit a hierarchical model: each parameter's mean and spread over people, and what predicts it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting.columns import TAILS
from lvoc.fitting.comparison import included
from lvoc.fitting.hierarchy import Hierarchy, Site, site_of
from lvoc.fitting.participants import (
    MOST_FITS_ON_THREADS,
    Job,
    Row,
    checked_particles,
    checked_seed,
    estimates,
    fit_run,
    fits_table,
)
from lvoc.fitting.posterior import Posterior
from lvoc.fitting.predictors import Effect, PeopleSource, design_matrix, people_table
from lvoc.fitting.proposal import Floats, Normal
from lvoc.fitting.specification import Fixed, Free, Priors, specify
from lvoc.fitting.verdict import refusal
from lvoc.models import ModelSource, Prior
from lvoc.models.seeds import seed_sequence, stream
from lvoc.parallel import map_all
from lvoc.progress import Progress, silent
from lvoc.task.design import Design
from lvoc.task.inclusion import analysed
from lvoc.task.reading import TrialSource

if TYPE_CHECKING:
    from xarray import DataTree

DRAWS = 1000
_PERSON_SAMPLES, _ROUND_SAMPLES, _FINAL_SAMPLES, _FEWEST_SAMPLES = 120, 200, 600, 200
_MOST_ROUNDS, _MOST_PERSON_ROUNDS = 8, 15
_SETTLED = 0.4  # the most that a round may move an estimate, in its posterior SDs
# A site is fitted under a prior that is wider than the population by this share of the person's
# own uncertainty, since a likelihood's curve cannot be measured over next to no distance.
_WIDENING = 0.4
_MOST_UNCONVERGED = 0.1  # of the people
_NODES = 7  # of the Gauss-Hermite rule that averages over people
_SHRUNKEN = "The estimates and draws also use what the other people show about the population."


@dataclass(frozen=True, repr=False)
class PopulationFit:
    """What `fit_population` found. Read `converged` and `notes` before the `summary`."""

    model: str
    summary: pd.DataFrame  # rows NAME, NAME:sd and NAME:PREDICTOR, in the parameter's own units
    participants: pd.DataFrame  # a fits table, with estimates shrunken toward the population
    separate: pd.DataFrame  # the fits table of each person alone
    people: pd.DataFrame  # each participant's predictors
    predictors: tuple[str, ...]
    converged: bool
    notes: list[str]
    seed: int
    draws: pd.DataFrame  # a column for each row of the summary

    def to_arviz(self) -> "DataTree":
        """The draws as one chain, with a variable for each row of the summary."""
        from arviz_base import from_dict

        return from_dict(
            {"posterior": {name: row.to_numpy()[None] for name, row in self.draws.items()}}
        )

    def __repr__(self) -> str:
        table = self.summary[["mean", "low", "high"]].to_string(float_format="{:.3g}".format)
        title = f"{self.model} in {len(self.participants):,} people, with 90% intervals"
        return "\n".join([title, table, *self.notes])


class _Person(NamedTuple):
    row: Row  # of the separate fit
    posterior: Posterior
    uncertainty: Floats  # the separate fit's SDs, in normal scores
    site: Site


def fit_population(
    trials: TrialSource,
    model: ModelSource = "lvoc",
    predictors: str | Iterable[str] = (),
    people: PeopleSource | None = None,
    seed: int | None = None,
    *,
    fixed: Fixed = None,
    free: Free = None,
    priors: Priors = None,
    design: Design | None = None,
    predict_transfer: bool = False,
    most_particles: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> PopulationFit:
    """Fit one model to everybody at once. The other arguments are those of `fit`.

    `predictors` are columns that have one value for each person: of `people`, a table or file with
    the column `participant`, or else of the trials, such as `group`. People who are excluded, have
    too few responses or lack a predictor are left out, and the notes count them.
    """
    (specification,), seed = specify([model], fixed, free, priors), checked_seed(seed)
    model, most_particles = specification.model, checked_particles(most_particles)
    names = tuple(dict.fromkeys([predictors] if isinstance(predictors, str) else predictors))
    if "sd" in names:
        raise InputError("the summary has rows called NAME:sd already, so rename that predictor")
    table = model.table(trials, design)
    runs, about = model.runs(table, design), people_table(table, people, names)
    about, notes = _usable(
        about,
        {
            "are excluded or have not finished": ~about.index.isin(_analysed(table)),
            "have too few responses": [bool(refusal(run)) for run in runs],
            **{f"have no value of {name}": about[name].isna() for name in names},
        },
    )
    matrix, effects = design_matrix(about)
    each = partial(
        map_all,
        workers=workers,
        cluster=cluster,
        progress=progress,
        threads=len(about) <= MOST_FITS_ON_THREADS,
    )
    kept = (run for run in runs if run.participant in about.index)
    jobs = [Job(specification, run, seed, predict_transfer, most_particles) for run in kept]
    persons = each(_fitted_alone, jobs, stage="Fitting each person")
    rng = stream(seed_sequence(seed), "population")
    hierarchy, persons, settled = _pooled(persons, matrix, rng, each)
    rows = each(_shrunken, zip(persons, hierarchy.cavities(), strict=True), stage="Shrinking")

    participants = fits_table(rows, [specification], table)
    problems = _problems(hierarchy, settled, participants)
    if rough := participants["status"].eq("unconverged").sum():
        notes.append(f"The estimates of {rough:,} of the {len(rows):,} people are rough.")
    draws, meanings = _in_own_units(hierarchy, specification.priors, effects)
    return PopulationFit(
        model=model.name,
        summary=_summary(draws, meanings, hierarchy.sampler.effective_samples),
        participants=participants,
        separate=fits_table([person.row for person in persons], [specification], table),
        people=about.reset_index(),
        predictors=names,
        converged=not problems,
        notes=problems + notes,
        seed=seed,
        draws=draws,
    )


def _analysed(table: pd.DataFrame) -> pd.Series:
    """Only a server's export says who has finished."""
    kept = analysed(table) if "run_state" in table else included(table)
    return kept["participant"].drop_duplicates().astype("str")


def _usable(
    people: pd.DataFrame, reasons: dict[str, Sequence[bool]]
) -> tuple[pd.DataFrame, list[str]]:
    """Those to whom no reason applies, and a sentence for each reason that applies to some."""
    out, notes = np.zeros(len(people), bool), []
    for reason, applies in reasons.items():
        if count := (np.asarray(applies) & ~out).sum():
            notes.append(f"People who {reason} are left out: {count:,} of {len(people):,}.")
        out |= np.asarray(applies)
    return people[~out], notes


def _fitted_alone(job: Job) -> _Person:
    row, posterior = fit_run(job)
    if posterior is None:
        raise InputError(f"{job.run.participant}: {row['note']}")
    return _Person(row, posterior, posterior.sampler.shape.sd, site_of(posterior.sampler))


def _pooled(
    persons: list[_Person],
    matrix: Floats,
    rng: np.random.Generator,
    each: Callable[..., list[_Person]],
) -> tuple[Hierarchy, list[_Person], bool]:
    """Fit the population to the sites, and the sites under the population, until neither moves."""
    hierarchy = Hierarchy([person.site for person in persons], matrix, rng, _ROUND_SAMPLES)
    for number in range(1, _MOST_ROUNDS + 1):
        jobs = zip(persons, hierarchy.cavities(), strict=True)
        persons = each(_revisited, jobs, stage=f"Pooling, round {number}")
        before, sites = hierarchy.moments(), [person.site for person in persons]
        hierarchy = Hierarchy(sites, matrix, rng, _ROUND_SAMPLES, hierarchy.sampler.shape)
        after = hierarchy.moments()
        if settled := bool((np.abs(after.mean - before.mean) < _SETTLED * after.sd).all()):
            break
    hierarchy.extend(_FINAL_SAMPLES)
    return hierarchy, persons, settled


def _revisited(job: tuple[_Person, Normal]) -> _Person:
    person, (mean, covariance) = job
    _sample_under(Normal(mean, covariance + np.diag(_WIDENING * person.uncertainty) ** 2), person)
    return person._replace(site=site_of(person.posterior.sampler))


def _shrunken(job: tuple[_Person, Normal]) -> Row:
    person, cavity = job
    _sample_under(cavity, person)
    status = "unidentified" if person.row["unidentified"] else "ok"
    return (person.row | estimates(person.posterior)) | {
        "status": status if person.posterior.converged else "unconverged",
        "note": f"{_SHRUNKEN} {person.row['note']}".strip(),
    }


def _sample_under(prior: Normal, person: _Person) -> None:
    """Weigh the person's draws for another prior, and add to them if too few still count."""
    sampler, likelihood = person.posterior.sampler, person.posterior.likelihood
    if sampler.aim_at(prior).effective_samples < 2 * sampler.support:
        sampler.restart_at(person.site.under(prior))
    most = sampler.draws + _MOST_PERSON_ROUNDS * sampler.round
    sampler.run(likelihood, likelihood.rng, _PERSON_SAMPLES, most)


def _problems(hierarchy: Hierarchy, settled: bool, participants: pd.DataFrame) -> list[str]:
    rough = participants["status"].eq("unconverged").mean()
    failures = {
        f"its estimates were still moving after {_MOST_ROUNDS} rounds": not settled,
        "its sampler found too few effective draws": (
            hierarchy.sampler.effective_samples < _FEWEST_SAMPLES
        ),
        f"the fits of {rough:.0%} of the people did not": rough > _MOST_UNCONVERGED,
    }
    if not (reasons := [reason for reason, failed in failures.items() if failed]):
        return []
    return [
        f"The population's fit did not converge, because {' and '.join(reasons)}. Do not report "
        "its numbers. Fix some parameters, or try a model that suits these people better."
    ]


def _in_own_units(
    hierarchy: Hierarchy, priors: dict[str, Prior], effects: list[Effect]
) -> tuple[pd.DataFrame, list[str]]:
    """Draws of each row of the summary, and its meaning.

    Each is an average over these people's predictors of what the population gives such people.
    """
    coefficients, spreads = hierarchy.resampled(DRAWS)
    alike = " with the same predictors" if effects else ""
    draws, meanings = {}, []
    for at, (name, prior) in enumerate(priors.items()):
        moments = partial(_moments, prior, coefficients[:, :, at], spreads[:, at])
        draws[name], variance = moments(hierarchy.design)
        draws[f"{name}:sd"] = np.sqrt(variance)
        meanings += [f"The mean of {name} over people.", f"The SD of {name} between people{alike}."]
        for effect in effects:
            change = moments(effect.after)[0] - moments(effect.before)[0]
            draws[f"{name}:{effect.name}"] = change / effect.units
            meanings.append(f"The average change in {name} {effect.meaning}.")
    return pd.DataFrame(draws), meanings


def _moments(
    prior: Prior, coefficients: Floats, spreads: Floats, matrix: Floats
) -> tuple[Floats, Floats]:
    """For each draw, the mean and the variance given a row of `matrix`, averaged over rows."""
    rows, counts = np.unique(matrix, axis=0, return_counts=True)
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    centres, means, squares = rows @ coefficients.T, 0.0, 0.0
    for node, weight in zip(nodes, weights / weights.sum(), strict=True):
        values = prior.value_at(centres + node * spreads)
        means, squares = means + weight * values, squares + weight * values * values
    shares = counts / len(matrix)
    return shares @ means, shares @ np.maximum(squares - means * means, 0)


def _summary(draws: pd.DataFrame, meanings: list[str], effective: float) -> pd.DataFrame:
    low, high = np.quantile(draws, TAILS, axis=0)
    parts = [name.partition(":") for name in draws]
    return pd.DataFrame(
        {
            "mean": draws.mean(),
            "low": low,
            "high": high,
            "probability_positive": (draws > 0).mean(),
            "parameter": [parameter for parameter, _, _ in parts],
            "term": [term or "mean" for _, _, term in parts],
            "effective_samples": round(effective),
            "meaning": meanings,
        }
    ).rename_axis("name")
