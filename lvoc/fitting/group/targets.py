"""What a group fit aims at, and how the same is measured in simulated agents."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting.group.diffusion import SHARED, TYPES, Floats, approximate_means
from lvoc.fitting.group.transfer import Transfer
from lvoc.task.design import Design
from lvoc.task.outcomes import ANALYSED_TYPES

PER_GROUP = 10  # people in each group, as in the paper
FASTEST_DRIFT = 100
# Standard errors that are typical of ten people a group. The first, rough search uses them.
DRIFT_SE, THRESHOLD_SE, START_SE, NONDECISION_SE = 0.15, 0.05, 0.01, 0.015
VARIANCE_SE = 0.3
SMALLEST_RATE_SD = 0.05  # between people; a few of them may agree by chance


class Population(NamedTuple):
    """What the diffusion model says of the participants, beside their drifts. Any may be left out.

    Each estimate is a target: the diffusion model should say the same of the agents, whose
    threshold and non-decision time are fitted to that end. The SDs and `lapse` are used as given.
    """

    threshold: float | None = None
    threshold_sd: float = 0.0
    drift_noise: float | None = None
    drift_noise_sd: float = 0.0
    nondecision: float | None = None
    lapse: float = 0.01
    start: float | None = None  # HDDM's z


class Target(NamedTuple):
    """Numbers that were observed, each a weighted sum of what `measure` finds."""

    of_drifts: bool  # or else of error rates
    observed: Floats
    typical_errors: Floats
    weights: Floats

    def measure(self, agents: Transfer) -> Floats:
        """The agents' own such numbers."""
        values = approximate_means(agents) if self.of_drifts else mean_errors(agents)
        return self.weights @ np.nan_to_num(values)


def replicated_means(agents: Transfer, sizes: Floats) -> Floats:
    """`approximate_means` of many studies, scattered as they would be with groups of `sizes`.

    The model misdescribes agents who switch between two drifts, so its own standard errors are
    wrong by up to a factor of two either way. Only repeating the study shows the true ones.
    """
    studies = agents.studies(PER_GROUP)
    means = np.array([approximate_means(study) for study in studies])
    behind = np.append(np.repeat(sizes, TYPES + 1), [sizes.mean()] * SHARED)
    centre, simulated = means.mean(0), len(agents.group) / len(sizes) / len(studies)
    scattered: Floats = centre + (means - centre) * np.sqrt(simulated / behind)
    return scattered


def drift_target(grid: pd.DataFrame, population: Population) -> Target:
    cells = np.eye(len(grid) * (TYPES + 1) + SHARED)
    by_group, known = cells[:-SHARED].reshape(len(grid), TYPES + 1, -1), grid.notna().to_numpy()
    variance = population.drift_noise and population.drift_noise**2
    given = zip(grid.to_numpy(float)[known], by_group[:, :TYPES][known], strict=True)
    rows = [
        *((drift, DRIFT_SE, cell) for drift, cell in given),
        (population.threshold, THRESHOLD_SE, by_group[known.any(1), TYPES].mean(0)),
        (population.start, START_SE, cells[-3]),
        (population.nondecision, NONDECISION_SE, cells[-2]),
        (variance, VARIANCE_SE, cells[-1]),
    ]
    return Target(True, *map(np.array, zip(*(r for r in rows if r[0] is not None), strict=True)))


def response_target(grid: pd.DataFrame, rates: pd.DataFrame) -> Target:
    """The participants' mean error rates with their standard errors, in the cells with a drift."""
    own = rates.groupby(["group", "trial_type"], observed=True)["error_rate"]
    errors = np.fmax(own.std(), SMALLEST_RATE_SD) / own.size() ** 0.5
    means, errors = (
        each.unstack().reindex(index=grid.index, columns=grid.columns).where(grid.notna())
        for each in (own.mean(), errors)
    )
    if not (known := means.notna().to_numpy().ravel()).any():
        raise InputError("the trials have no responses in the cells that have a drift")
    observed, typical = (each.to_numpy(float).ravel()[known] for each in (means, errors))
    return Target(False, observed, typical, np.eye(grid.size)[known])


def mean_errors(agents: Transfer) -> Floats:
    """The mean of the agents' error rates for each group and trial type, or NaN without trials."""
    errors, responses = agents.counts()
    member = agents.group == np.arange(agents.group.max() + 1)[:, None]
    totals, counted = member @ (errors / np.maximum(responses, 1)), member @ np.sign(responses)
    means: Floats = totals / np.where(counted, counted, np.nan)
    return means.ravel()


def group_sizes(grid: pd.DataFrame, rates: pd.DataFrame) -> Floats:
    sizes = rates.groupby("group")["participant"].nunique().reindex(grid.index)
    if (absent := sizes.isna() & grid.notna().any(axis=1)).any():
        raise InputError(f"the trials have no responses from the {absent.idxmax()}% group")
    return np.array(sizes.fillna(sizes.mean()), float)


def drift_grid(drifts: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Checked drifts, with a row for each group and a column for each trial type."""
    columns = ["group", "trial_type", "drift"]
    if missing := [name for name in columns if name not in drifts]:
        raise InputError(f"the table of drifts has no column {missing[0]!r}")
    given: dict[int, dict[str, float]] = {}
    for group, kind, drift in drifts[columns].dropna(subset="drift").itertuples(index=False):
        if group not in design.groups:
            raise InputError(f"the design has no group {group!r}; it has {design.groups}")
        if kind not in ANALYSED_TYPES:
            raise InputError(f"there is no trial type {kind!r}; use {', '.join(ANALYSED_TYPES)}")
        counts = design.type_counts(int(group))
        if not any(counts[name] for name in counts if name.startswith(kind)):
            raise InputError(f"the {group}% group has no {kind} trials, so it has no such drift")
        if not abs(pd.to_numeric(drift, errors="coerce")) <= FASTEST_DRIFT:
            raise InputError(f"a drift must be a number within ±{FASTEST_DRIFT}, not {drift!r}")
        if kind in given.setdefault(int(group), {}):
            raise InputError(f"the {group}% group has two drifts for {kind}")
        given[int(group)][kind] = float(drift)
    if not given:
        raise InputError("there are no drifts to fit")
    grid = pd.DataFrame.from_dict(given, orient="index")
    return grid.reindex(index=design.groups, columns=ANALYSED_TYPES)
