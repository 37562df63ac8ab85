"""Stimulus-response learning, the 2021 paper's rival to LVOC.

The paper's model says nothing of time, so a shifted Wald process times every key alike.
"""

import numpy as np

from lvoc.models.model import Latent, Model
from lvoc.models.parameter import Parameter
from lvoc.models.responses import TIMING, Softmax, softmax
from lvoc.models.trial import Outcome, Record, Stimulus
from lvoc.task.design import COLOR_COUNT
from lvoc.task.scoring import NONE


def _features(trial: Stimulus | Outcome) -> tuple[tuple[int, int, int, int], int]:
    """The rows of the ink, the word and the cues, and how many of those the design has."""
    rows = trial.ink, 8 + trial.word, 16 + trial.cue1, 20 + trial.cue2
    return rows, 2 + (trial.cue1 != NONE) + (trial.cue2 != NONE)


def _support(state: Record, trial: Stimulus | Outcome, key: int) -> float:
    (ink, word, cue1, cue2), count = _features(trial)
    support: float = state.links[ink, key] + state.links[word, key]
    if count > 2:
        support += state.links[cue1, key] + (state.links[cue2, key] if count > 3 else 0.0)
    return support


class StimulusResponse(Model):
    """Associates each ink, word and cue with the keys that paid for it."""

    name, title = "sr", "Stimulus-response"
    parameters = (
        Parameter(
            "learning_rate",
            "The Rescorla-Wagner learning rate.",
            *(0.1, 0, 1),
            prior=(0, 1, 0.1, 1.5),
            recovery=(0.05, 0.5),
            log_scale=True,
        ),
        Parameter(
            "inverse_temperature",
            "The softmax's gain on associations, per point.",
            *(1, 0, 100),
            prior=(0, 20, 1, 1.3),
            recovery=(0.3, 2.0),
            log_scale=True,
        ),
        *TIMING,
    )
    state = {"links": np.zeros((24, COLOR_COUNT)), "strengths": np.zeros(COLOR_COUNT)}
    latents = (Latent("prediction_error", "The points less those expected of the key.", True),)

    @staticmethod
    def respond(state: Record, p: Record, trial: Stimulus) -> Softmax:
        for key in range(COLOR_COUNT):
            state.strengths[key] = p.inverse_temperature * _support(state, trial, key)
        return softmax(state.strengths, p)

    @staticmethod
    def learn(state: Record, p: Record, trial: Outcome) -> None:
        state.prediction_error = 0.0
        if trial.response != NONE:
            state.prediction_error = trial.points - _support(state, trial, trial.response)
            rows, count = _features(trial)
            # Cues share the step, so that the support moves as far as it does without them.
            step = p.learning_rate * state.prediction_error * 2 / count
            for feature in range(count):
                state.links[rows[feature], trial.response] += step
