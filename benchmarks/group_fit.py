"""Does the group fit recover known parameters, and do its 90% intervals cover them?

Each study is 30 simulated LVOC agents, whose true values are drawn from the recovery ranges. Their
trials go through the hierarchical diffusion model, and its estimates through the group fit.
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

STUDIES = 8
NAMES = ("prior_mean", "prior_sd", "drift_controlled", "drift_automatic", "threshold")


def study(seed: int) -> pd.DataFrame:
    rng, model = np.random.default_rng(seed), lvoc.models.resolve("lvoc")
    truth: dict[str, Any] = {
        name: rng.uniform(*model.parameter(name).recovery or ()) for name in NAMES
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
    row = fit_group(drifts, people, models=model, seed=seed, workers=1).comparison.iloc[0]
    found = {end or "fit": [row[name + end] for name in NAMES] for end in ("", "_low", "_high")}
    return pd.DataFrame(found, NAMES).assign(true=truth, seconds=time.process_time() - start)


def run() -> Iterator[Row]:
    studies = pd.concat(map(study, range(STUDIES)))
    for name in NAMES:
        own = studies.loc[name]
        covered, error = own["true"].between(own["_low"], own["_high"]), own["fit"] - own["true"]
        yield Row(
            name,
            f"r = {own['fit'].corr(own['true']):.2f}, mean error {error.mean():+.2f}, "
            f"covered in {covered.sum()} of {len(own)}",
        )
    yield Row("One fit", f"{studies['seconds'].mean():.0f} CPU s")
