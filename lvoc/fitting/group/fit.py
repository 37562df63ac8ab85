"""The group fit: find the parameters at which agents, measured as the people were, match them.

An LVOC agent switches between two drifts, and a diffusion model with one drift does not return
their mean. So the agents' trials go through the diffusion model too.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from lvoc.errors import InputError
from lvoc.fitting.columns import INTERVAL
from lvoc.fitting.group.diffusion import TYPES, Floats, by_group
from lvoc.fitting.group.targets import (
    PER_GROUP,
    Population,
    Target,
    drift_grid,
    drift_target,
    group_sizes,
    mean_errors,
    replicated_means,
    response_target,
)
from lvoc.fitting.group.transfer import Transfer
from lvoc.fitting.simulation_search import Found, Ranges, Search, Values
from lvoc.models import Model, ModelSource, resolve
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.models.simulation import simulate_records
from lvoc.progress import Progress, silent
from lvoc.task.design import PAPER, TRIAL_TYPES, Design
from lvoc.task.outcomes import ANALYSED_TYPES, error_rates
from lvoc.task.table_design import design_of, with_design

MOST_EXPERIMENTS, MOST_SD = 10_000, 10
MOST_SEARCHED = 1000  # agents in each group, in a search's step
FEWEST_STUDIES, STUDIES_PER_NUMBER = 20, 6  # from which the numbers' covariance is estimated
SCORING_PARTS, REFINING_ROUNDS = 5, 4
FEWEST_REWEIGHTINGS, MOST_REWEIGHTINGS = 2, 4  # of the targets, by their errors at the point found
PRIOR_REACH = 2.6  # a parameter is searched within these SDs of its prior's median
FLOOR = 0.05  # of a typical error; agents that all behave alike must not make a likelihood infinite
# Each is fitted only if the population gives this fact. Like `lvoc.fit`, the fit otherwise allows
# for no drift noise: switching between two drifts mimics it, and freeing it inflates the drifts.
MEASURED = {
    "threshold": ("threshold", (0.6, 5.0)),
    "nondecision": ("nondecision", (0.1, 0.9)),
    "drift_noise": ("drift_noise_sd", (0.02, 2.0)),
}
_NOT_LEARNED = {*MEASURED, "lapse", "wald_drift", "wald_threshold"}


class GroupFit(NamedTuple):
    comparison: pd.DataFrame  # a row per model and `fitted_to`; BICs compare within the latter
    cells: pd.DataFrame  # each fit's drift, sd and error_rate by group and trial type

    def predicted(self, model: str = "lvoc", fitted_to: str = "drifts") -> pd.DataFrame:
        chosen = (self.cells["model"] == model) & (self.cells["fitted_to"] == fitted_to)
        if not chosen.any():
            raise InputError(f"{model} was not fitted to {fitted_to}")
        return self.cells[chosen].reset_index(drop=True)


class Agents(NamedTuple):
    model: Model
    design: Design
    population: Population
    sizes: Floats  # of the people's groups
    held: Values
    experiments: int

    def play(self, values: Values, per_group: float, rng: Generator) -> Transfer:
        given: dict[str, Any] = {"lapse": self.population.lapse} | self.held | values
        sds = {
            name: getattr(self.population, f"{name}_sd") for name in ("threshold", "drift_noise")
        }
        names = {parameter.name for parameter in self.model.parameters}
        given = {name: value for name, value in given.items() if name in names}
        spread = {name: sd for name, sd in sds.items() if sd and name in names}
        count, seed = max(round(per_group), 4) * len(self.sizes), int(rng.integers(2**63))
        records = simulate_records(
            self.model, count, seed, design=self.design, spread=spread, workers=1, **given
        )
        return Transfer.of(records, self.design)

    def replicate(self, target: Target, values: Values, rng: Generator) -> Floats:
        """The target's numbers, with a row for each of many simulated studies."""
        enough = STUDIES_PER_NUMBER * len(target.observed) * target.of_drifts
        count = max(2 * self.experiments, FEWEST_STUDIES, enough)
        agents = self.play(values, count * PER_GROUP, rng)
        if target.of_drifts:
            return np.nan_to_num(replicated_means(agents, self.sizes)) @ target.weights.T
        return np.array([target.measure(study) for study in agents.studies(PER_GROUP)])

    def covariance(self, target: Target, studies: Floats, per_group: float) -> Floats:
        """Of the people's numbers less those of `per_group` agents."""
        widening: float = 1 + self.sizes.mean() / per_group
        if not target.of_drifts:
            # With its own variances, a model whose agents are alike would win by mimicry.
            return np.diag(widening * target.typical_errors**2)
        # The inverse of a sample's covariance is too large by this (Hartlap et al., 2007).
        widening *= (len(studies) - 1) / (len(studies) - studies.shape[1] - 2)
        floor = np.diag((FLOOR * target.typical_errors) ** 2)
        return np.asarray(widening * np.cov(studies.T) + floor)


def fit_group(
    drifts: pd.DataFrame,
    population: Population | None = None,
    *,
    trials: pd.DataFrame | None = None,
    participants: int | None = None,
    design: Design | None = None,
    models: ModelSource | Iterable[ModelSource] | None = None,
    experiments: int = 100,
    seed: Seed = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> GroupFit:
    """Fit `models` to `drifts`, which has the columns group, trial_type and drift.

    Any subset of cells will do. `sr` has no drift, so it needs `trials`: it and `lvoc` are then
    also fitted to the responses. `participants` is the number behind each drift: by default each
    group's size in `trials`, or else ten.
    """
    design = (design or PAPER) if trials is None else design_of(trials, design)
    if design.varies_within or not set(design.tested_types) <= set(TRIAL_TYPES):
        raise InputError("a group fit needs the paper's trial types, varied between groups")
    if not 1 <= experiments <= MOST_EXPERIMENTS:
        raise InputError(f"experiments must be from 1 to {MOST_EXPERIMENTS:,}, not {experiments}")
    if participants is not None and not participants >= 1:
        raise InputError(f"participants must be at least 1, not {participants}")
    grid, population = drift_grid(drifts, design), _checked(population or Population())
    targets = {"drifts": drift_target(grid, population)}
    sizes = np.full(len(grid), float(participants or PER_GROUP))
    if trials is not None:
        rates = error_rates(with_design(trials, design))
        sizes = sizes if participants else group_sizes(grid, rates)
        targets["responses"] = response_target(grid, rates)

    measured = {name: ends for name, (fact, ends) in MEASURED.items() if getattr(population, fact)}
    root, fits, tables, found = seed_sequence(seed), [], [], dict[str, Values]()
    for model, fitted_to in _plan(models, trials is not None):
        rng, names = (
            stream(root, model.name, fitted_to),
            {"model": model.name, "fitted_to": fitted_to},
        )
        agents = Agents(model, design, population, sizes, found.get(model.name, {}), experiments)
        ranges = _ranges(model) | (measured if fitted_to == "drifts" else {})
        search = {"stage": f"Fitting {model.name} to the groups' {fitted_to}", "workers": workers}
        best = _search(agents, targets[fitted_to], ranges, rng, progress=progress, **search)
        fits.append(names | _scored(agents, targets[fitted_to], best, rng))
        found[model.name] = best.values
        played = agents.play(best.values, max(experiments // 2, FEWEST_STUDIES) * PER_GROUP, rng)
        table = cells_of(played, design.groups, sizes, _has_drift(model))
        table = table[table["group"].isin(grid.dropna(how="all").index)]
        tables.append(table.assign(**names, kind="simulated")[[*names, *table, "kind"]])
    return GroupFit(pd.DataFrame(fits), pd.concat(tables, ignore_index=True))


def cells_of(
    agents: Transfer, groups: Iterable[int], sizes: Floats, has_drift: bool = True
) -> pd.DataFrame:
    """A row for each group and trial type; `sd` is that of the drift of `sizes` such agents."""
    studies = by_group(replicated_means(agents, sizes))[..., :TYPES]
    drifts, rates = (studies.mean(0), studies.std(0, ddof=1)), mean_errors(agents)
    index = pd.MultiIndex.from_product(
        [list(groups), ANALYSED_TYPES], names=["group", "trial_type"]
    )
    table = pd.DataFrame(
        np.reshape(drifts, (2, -1)).T if has_drift else np.nan, index, ["drift", "sd"]
    )
    return table.assign(error_rate=rates).dropna(subset="error_rate").reset_index()


def _checked(population: Population) -> Population:
    for name, value in population._asdict().items():
        if name.endswith("_sd"):
            if not 0 <= value <= MOST_SD:
                raise InputError(f"{name} must be from 0 to {MOST_SD}, not {value}")
        elif name == "start":
            if value is not None and not 0 < value < 1:
                raise InputError(f"start is a share of the threshold, from 0 to 1, not {value}")
        elif value is not None:
            resolve("lvoc").parameter(name).checked(value)
    return population


def _has_drift(model: Model) -> bool:
    return any(parameter.name == "threshold" for parameter in model.parameters)


def _plan(
    models: ModelSource | Iterable[ModelSource] | None, with_responses: bool
) -> list[tuple[Model, str]]:
    """The paper's comparisons (its footnote 1), as pairs of a model and what it is fitted to."""
    if models is None:
        models = ["lvoc", "lvoc-global", "wsls", *["sr"] * with_responses]
    asked = [
        resolve(each) for each in ([models] if isinstance(models, str | Model | type) else models)
    ]
    if not asked or not all(_ranges(model) for model in asked):
        raise InputError("a group fit needs at least one model, each with parameters to fit")
    plan = [(model, "drifts") for model in asked if _has_drift(model)]
    if without := [model for model in asked if not _has_drift(model)]:
        if not with_responses:
            raise InputError(
                f"{without[0].name} has no drift, so it needs the trials to be fitted to"
            )
        plan += [(model, "responses") for model, _ in plan[:1]]
    return plan + [(model, "responses") for model in without]


def _ranges(model: Model) -> dict[str, tuple[float, float]]:
    return {
        each.name: (each.prior.value_at(-PRIOR_REACH), each.prior.value_at(PRIOR_REACH))
        for each in model.parameters
        if each.prior and each.fitted and each.name not in _NOT_LEARNED
    }


def _search(agents: Agents, target: Target, ranges: Ranges, rng: Generator, **how: Any) -> Found:
    """The numbers' covariance depends on the parameters, so it is measured again as they settle."""
    per_group = min(max(agents.sizes.max(), PER_GROUP) * agents.experiments / 10, MOST_SEARCHED)

    def simulate(values: Values, share: float, rng: Generator) -> Floats:
        return target.measure(agents.play(values, share * per_group, rng)) - target.observed

    search = Search(simulate, lambda gaps: gaps / target.typical_errors, rng, **how)
    found = search.refine(search.explore(ranges), REFINING_ROUNDS // 2)
    for done in range(1, MOST_REWEIGHTINGS + 1):
        studies = agents.replicate(target, found.values, rng)
        whiten = np.linalg.inv(np.linalg.cholesky(agents.covariance(target, studies, per_group)))
        found = search._replace(distances=whiten.dot).refine(found, REFINING_ROUNDS)
        if done >= FEWEST_REWEIGHTINGS and found.converged:
            break
    return found


def _scored(agents: Agents, target: Target, found: Found, rng: Generator) -> dict[str, Any]:
    """A row of the comparison, from fresh simulations: the search's own best was partly luck."""

    def score(studies: Floats) -> tuple[float, float]:
        gaps = target.observed - studies.mean(0)
        covariance = agents.covariance(target, studies, len(studies) * PER_GROUP)
        density = stats.multivariate_normal.logpdf(gaps, cov=covariance)
        return float(density), float(gaps @ np.linalg.solve(covariance, gaps))

    studies = agents.replicate(target, found.values, rng)
    (log_likelihood, misfit), free, count = score(studies), len(found.ranges), len(target.observed)
    part = np.arange(len(studies)) % SCORING_PARTS
    jackknife = [score(studies[part != left_out])[0] for left_out in range(SCORING_PARTS)]
    lows, highs = found.interval(INTERVAL)
    notes = [] if found.converged else ["The search did not converge: it was still improving."]
    if count <= free:
        notes.append(f"{count} observations cannot determine {free} parameters.")
    elif stats.chi2.sf(misfit, count - free) < 0.001:
        notes.append(
            "Even at its best this model is further from the data than chance would put it, so its "
            "parameters are not estimates of the participants', and have no intervals."
        )
        lows = highs = dict.fromkeys(lows, math.nan)
    if vague := [n for n, var in zip(lows, found.covariance.diagonal(), strict=True) if var > 0.5]:
        notes.append(f"The data say little of {', '.join(vague)}.")
    row = {
        "log_likelihood": log_likelihood,
        "free_parameters": free,
        "observations": count,
        "bic": free * math.log(count) - 2 * log_likelihood,
        "bic_se": 2 * np.sqrt((SCORING_PARTS - 1) * np.var(jackknife)),
        "misfit": misfit,
        "converged": found.converged,
        "note": " ".join(notes),
    }
    for name, value in found.values.items():
        row |= {name: value, f"{name}_low": lows[name], f"{name}_high": highs[name]}
    return row
