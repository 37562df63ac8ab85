"""Simulated studies of 60 people: do a population's intervals hold the truth, and at what cost?

Each parameter is normal on the scale of its prior, as the fit assumes. One rises with a score,
and the score has no effect on the others. A second predictor has no effect at all.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import lvoc
from benchmarks.measure import Row
from lvoc.models import resolve

PEOPLE, EFFECT = 60, 0.15  # the effect is in SDs of the prior, for one SD of the score
Q_LEARNER = f"{Path(__file__).parents[1] / 'docs' / 'examples' / 'q_learning.py'}:QLearner"


class Setting(NamedTuple):
    title: str
    model: str
    spreads: dict[str, float]  # of the free parameters, in SDs of their priors; the first rises
    studies: int


_LVOC = (
    "threshold",
    "prior_mean",
    "prior_sd",
    "drift_controlled",
    "drift_automatic",
    "nondecision",
)
SETTINGS = (
    Setting("Q-learner", Q_LEARNER, {"learning_rate": 0.3, "inverse_temperature": 0.3}, 80),
    Setting(
        "Q-learner, alike people", Q_LEARNER, {"learning_rate": 0, "inverse_temperature": 0}, 40
    ),
    Setting("LVOC", "lvoc", dict.fromkeys(_LVOC, 0.25) | {"lapse": 0}, 1),
)


def run() -> Iterator[Row]:
    for setting in SETTINGS:
        yield from _recovery(setting)
    seconds = [_study(SETTINGS[0], 0, people)["together"] for people in (PEOPLE, 10 * PEOPLE)]
    ratio, times = seconds[1] / seconds[0], (f"{seconds[1]:.1f} s", f"{seconds[0]:.1f} s")
    yield Row(
        f"Q-learner, {10 * PEOPLE} people against {PEOPLE}", *times, f"{ratio:.1f}×", "linear"
    )


def _recovery(setting: Setting) -> Iterator[Row]:
    _study(setting, 0, 6)  # compiles
    found = pd.DataFrame([_study(setting, seed, PEOPLE) for seed in range(setting.studies)])
    title = f"{setting.title}, {found['converged'].sum()} of {setting.studies} converged"
    for name, work in (("real", "the real effect"), ("null", "null effects"), ("means", "means")):
        held = np.concatenate(found[name])
        cell = f"{held.mean():.1%} of {len(held)}"
        met = bool(0.85 <= held.mean() <= 0.95)
        yield Row(f"{title}: 90% intervals of {work}", cell, target="85% to 95%", met=met)
    errors = np.sqrt(np.mean(found["errors"].tolist(), axis=0))
    ratios = errors[0] / errors[1]
    cell = ", ".join(f"{name} {r:.2f}" for name, r in zip(setting.spreads, ratios, strict=True))
    work = f"{setting.title}: people's RMSE over that of separate fits"
    yield Row(work, cell, target="below 1", met=bool((ratios < 1).all()))
    together, alone = found["together"].mean(), found["alone"].mean()
    times, ratio = (f"{together:.1f} s", f"{alone:.1f} s (separate fits)"), together / alone
    yield Row(f"{setting.title}: time", *times, f"{ratio:.1f}×", "4× at most", ratio <= 4)


def _study(setting: Setting, seed: int, count: int) -> dict[str, Any]:
    model, rng, names = resolve(setting.model), np.random.default_rng(seed), list(setting.spreads)
    score, others = rng.standard_normal(count), rng.standard_normal((2000, 1))
    true, means = {}, {}
    for name, spread in setting.spreads.items():
        parameter, slope = model.parameter(name), EFFECT * (name == names[0])
        assert parameter.prior
        value_at, centres = parameter.prior.value_at, parameter.prior.score_of(parameter.default)
        centres += slope * score
        true[name] = value_at(centres + spread * rng.standard_normal(count))
        everyone = centres + spread * np.vstack([others, -others])
        means[name] = value_at(everyone).mean()
        if slope:
            effect = (value_at(everyone + slope / 2) - value_at(everyone - slope / 2)).mean()
    trials = lvoc.simulate(model, count, seed, workers=1, **true)
    people = pd.DataFrame({"participant": trials["participant"].unique(), "score": score})
    fixed: Any = {name: model.parameter(name).default for name in model.fitted if name not in true}
    stages: dict[str, float] = {}

    def note(stage: str, done: int, total: int) -> None:
        stages[stage] = time.process_time()

    start = time.process_time()
    found = lvoc.fit_population(
        trials, model, ["score", "group"], people, seed, fixed=fixed, workers=1, progress=note
    )
    together = time.process_time() - start

    def held(truths: dict[str, float]) -> list[bool]:
        rows = found.summary.loc[list(truths)]
        return list(pd.Series(truths).between(rows["low"], rows["high"]))

    nulls = [f"{name}:{predictor}" for name in names for predictor in found.predictors][1:]
    return {
        "real": held({f"{names[0]}:score": effect}),
        "null": held(dict.fromkeys(nulls, 0)),
        "means": held(means),
        "errors": [
            np.square(fits[names] - pd.DataFrame(true)).mean().to_numpy()
            for fits in (found.participants, found.separate)
        ],
        "converged": found.converged,
        "together": together,
        "alone": next(iter(stages.values())) - start,  # its first stage is the separate fits
    }
