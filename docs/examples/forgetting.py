"""LVOC with forgetting: a model with a hidden state, built from lvoc's parts.

lvoc simulate --model docs/examples/forgetting.py:Forgetting --set forgetting=0.05 -o trials.csv
lvoc fit trials.csv --model docs/examples/forgetting.py:Forgetting --model lvoc -o fits.csv
"""

import lvoc
from lvoc.models import (
    COSTS,
    DIFFUSION,
    DRIFTS,
    belief,
    diffusion,
    drift_toward_ink,
    effort,
    worth_its_effort,
)

FORGETTING = lvoc.Parameter(
    "forgetting",
    "The share of the way that the belief moves back toward its prior on each trial.",
    default=0.02,
    low=0,
    high=1,
    prior=(0, 0.6, 0.02, 1.5),
    recovery=(0.003, 0.15),
    log_scale=True,
)


class Forgetting(lvoc.Model):
    """LVOC whose belief drifts back toward its prior."""

    title = "LVOC with forgetting"
    parameters = (FORGETTING, *belief.PARAMETERS, *DRIFTS, *DIFFUSION, *COSTS)
    state = belief.STATE | {"previous": 0.0}
    latents = belief.LATENTS

    @staticmethod
    def choose(state, p, trial):
        value, scale, freedom = belief.predict(state, p, trial)
        return worth_its_effort(value - p.effort_cost, scale, freedom, state.previous)

    @staticmethod
    def respond(state, p, trial, control):
        return diffusion(drift_toward_ink(control, p), p)

    @staticmethod
    def learn(state, p, trial, control):
        payoff = trial.points - p.time_cost * trial.rt - effort(control, state.previous)
        belief.update(state, p, trial, control, payoff)
        state.previous = control

        # mean ← kept·mean + (1 − kept)·prior mean, and covariance likewise with kept².
        kept = 1 - p.forgetting
        belief.keep(state, kept, kept**2)
