"""A Q-learner over two control signals: 0 reads the word, and 1 names the ink."""

import numpy as np

import lvoc
from lvoc.models import TIMING, Latent, either, obey


class QLearner(lvoc.Model):
    """Learns, for each ink, how often reading and naming pay."""

    title = "Q-learning"
    parameters = (
        lvoc.Parameter(
            "learning_rate",
            "The share of the way that a value moves toward each outcome.",
            default=0.3,
            low=0,
            high=1,
            prior=(0, 1),
            recovery=(0.05, 0.6),
        ),
        lvoc.Parameter(
            "inverse_temperature",
            "How strongly the signal with the higher value is preferred.",
            default=4,
            low=0,
            prior=(0, 20, 4),
            recovery=(1, 8),
        ),
        *TIMING,
    )
    state = {"q": np.zeros((8, 2))}  # a row for each ink, and a column for each signal
    latents = (
        Latent("value", "How much more naming is expected to pay than reading."),
        Latent("prediction_error", "The outcome less the value of the task done.", after=True),
    )

    @staticmethod
    def choose(state, p, trial):
        state.value = state.q[trial.ink, 1] - state.q[trial.ink, 0]
        return either(1 / (1 + np.exp(-p.inverse_temperature * state.value)))

    @staticmethod
    def respond(state, p, trial, control):
        return obey(control, p)

    @staticmethod
    def learn(state, p, trial):
        state.prediction_error = 0
        if trial.response == trial.ink or trial.response == trial.word:
            done = 1 if trial.response == trial.ink else 0
            state.prediction_error = trial.paid - state.q[trial.ink, done]
            state.q[trial.ink, done] += p.learning_rate * state.prediction_error
