"""Does the group fit recover known parameters, and do its 90% intervals cover them?

Each study is 30 simulated LVOC agents, whose true values are drawn from the recovery ranges, or are
the defaults in every study, which shows any bias. Their trials go through the hierarchical
diffusion model, and its estimates through the group fit.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import lvoc
from benchmarks.measure import Row
from lvoc.fitting.group import Population, fit_group
from lvoc.reports.analysis.diffusion import papers_model
from lvoc.task.design import PAPER
from lvoc.task.outcomes import transfer_outcomes

# By where the true values come from: the number of studies, and each fit's `experiments`.
STUDIES = {"drawn": (8, 100), "default": (16, 40)}
NAMES = ("prior_mean", "prior_sd", "drift_controlled", "drift_automatic", "threshold")


def study(seed: int, values: str) -> pd.DataFrame:
    rng, model = np.random.default_rng(seed), lvoc.models.resolve("lvoc")
    truth: dict[str, Any] = {
        each.name: rng.uniform(*each.recovery or ()) if values == "drawn" else each.default
        for each in map(model.parameter, NAMES)
    }
    outcomes = transfer_outcomes(lvoc.simulate(model, 30, seed, **truth))
    data, fitted = papers_model(outcomes, PAPER, seed=seed, max_draws=256, workers=1)
    means = fitted.summary["mean"]
    drifts = data[["group", "trial_type"]].drop_duplicates()
    drifts["drift"] = [means[f"v({group}.{kind})"] for group, kind in drifts.to_numpy()]
    people = Population(
        means.filter(like="a(").mean(), means["a_std"], means["sv"], 0, means["t"], start=means["z"]
    )
    start = time.process_time()
    options: dict[str, Any] = {"experiments": STUDIES[values][1], "seed": seed, "workers": 1}
    row = fit_group(drifts, people, models=model, **options).comparison.iloc[0]
    found = {end or "fit": [row[name + end] for name in NAMES] for end in ("", "_low", "_high")}
    return pd.DataFrame(found, NAMES).assign(true=truth, seconds=time.process_time() - start)


def run() -> Iterator[Row]:
    for values in STUDIES:
        yield from rows(values)


def rows(values: str) -> Iterator[Row]:
    studies = pd.concat(study(seed, values) for seed in range(STUDIES[values][0]))
    for name in NAMES:
        own = studies.loc[name]
        covered, error = own["true"].between(own["_low"], own["_high"]), own["fit"] - own["true"]
        r = f"r = {own['fit'].corr(own['true']):.2f}, " if values == "drawn" else ""
        yield Row(
            f"{name}, {values} values",
            f"{r}mean error {error.mean():+.2f} ± {error.sem():.2f}, "
            f"covered in {covered.sum()} of {len(own)}",
        )
    yield Row(f"One fit, {values} values", f"{studies['seconds'].mean():.0f} CPU s")
