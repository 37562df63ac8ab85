"""Simulated studies whose participants are a model's agents, who differ from one another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import lvoc
from lvoc import stats
from lvoc.errors import InputError
from lvoc.fitting.draws import fixed_values, means_of
from lvoc.models import Model, Values
from lvoc.task.design import PAPER, Design
from lvoc.task.outcomes import transfer_outcomes

MEASURED_AGENTS = 600


@dataclass(frozen=True, eq=False)
class Agents:
    """Each agent takes a random one of `people`, and scatters its values by `spreads` (SDs)."""

    model: Model
    people: Values
    spreads: Mapping[str, float]

    def simulate(self, design: Design, n: int, rng: np.random.Generator) -> pd.DataFrame:
        values = self.model.scattered(rng.choice(self.people, n), self.spreads, rng)
        own: dict[str, Any] = {each.name: values[each.name] for each in self.model.parameters}
        return lvoc.simulate(
            self.model, n, int(rng.integers(2**63)), design=design, workers=1, **own
        )


def agents_of(
    model: Model,
    preset: str,
    values: Mapping[str, float],
    spreads: Mapping[str, float],
    fits: pd.DataFrame | None,
) -> Agents:
    """People come from the fits table, or else are the preset. `values` replace either's."""
    fitted = pd.DataFrame(index=[0]) if fits is None else _fitted(fits, model)
    given = {**{name: fitted[name].to_numpy() for name in fitted}, **values}
    usual = model.spreads(True, given, preset) if fits is None else {}
    people = model.values(len(fitted), given, preset)
    return Agents(model, people, usual | model.spreads(spreads, given, preset))


def _fitted(fits: pd.DataFrame, model: Model) -> pd.DataFrame:
    names = [parameter.name for parameter in model.parameters if parameter.name in fits]
    own = fits[fits["model"] == model.name]
    own = own[own[names].notna().any(axis="columns")]
    if len(own) < 2:
        raise InputError(
            f"differences between people need at least two fits of {model.name}, and the table has "
            f"{len(own)}; its models are {', '.join(map(str, fits['model'].unique()))}"
        )
    if "settings" in own:
        return pd.DataFrame(fixed_values(fit) | means_of(fit) for fit in own.to_dict("records"))
    return own[names].dropna(axis="columns", how="all").dropna()


def spreads_in_log_odds(
    agents: Agents, design: Design, rng: np.random.Generator
) -> dict[str, float]:
    """How these agents differ, in the terms of `Effects`, from BOTH and WR CONTROL errors."""
    if not {"both", "wr_control"} <= set(design.tested_types):
        design = PAPER
    trials = transfer_outcomes(agents.simulate(design, MEASURED_AGENTS, rng))
    trials = trials[trials["trial_type"].isin(["both", "wr_control"])]
    trials = trials.assign(side=np.where(trials["trial_type"] == "both", 0.5, -0.5))
    try:
        levels = ["level"] * (len(design.levels) > 1)
        terms = [*levels, "side", *(f"{name}:side" for name in levels)]
        types = stats.mixed_logistic(trials, "error", terms, "participant", ["side"]).random_sd
        both = trials[trials["side"] > 0]
        course = stats.mixed_logistic(both, "error", [*levels, "seen"], "participant", ["seen"])
    except stats.NotEstimable as reason:
        raise InputError(f"the fits give no usable differences between people: {reason}") from None
    # The mean of two types has the variance person² + type²/2, and their difference 2·type².
    type_variance = types["side"] ** 2 / 2
    return {
        "person_sd": float(np.sqrt(max(types["Intercept"] ** 2 - type_variance / 2, 0))),
        "type_sd": float(np.sqrt(type_variance)),
        "learning_sd": float(course.random_sd["seen"]),
    }
