import numpy as np
import pytest

from lvoc.models.general import sequence
from lvoc.models.general.arrays import Arrays
from lvoc.models.general.belief import MEANS
from lvoc.models.general.controller import Controller
from lvoc.models.general.parameters import RULES
from lvoc.paradigms import SequenceParadigm, simulate


class Detour(SequenceParadigm):
    """The prior makes it look, then answer. Looking costs 1 and answering pays 5."""

    signals = ("look", "answer")

    def parameters(self):
        return {"prior_sd": 0.1, "time_cost": 0, "lapse": 0, "rt_sd": 0}

    def stimuli(self):
        return [{"item": 1, "count": 20}]

    def features(self, trial, signal, tried):
        return ["again" if tried else signal]

    def prior_means(self, p):
        return {"look": 1000, "again": -1000}

    def ends(self, trial, signal):
        return signal == "answer"

    def reward(self, trial, signal, p):
        return 5 if signal == "answer" else -1


def after_one_trial(paradigm):
    arrays, record = Arrays(paradigm), np.empty((3, 1, 1))
    task, state, settings = arrays.at(RULES["lvoc"], Controller(paradigm).named({}))
    order, rng = np.zeros((1, 1), np.int32), np.random.default_rng(0)
    sequence.play(task, state[None], order, settings, rng, record)
    assert record[:, 0, 0] == pytest.approx([0.3 + 2 * 0.1, 1, 2])
    return dict(zip(arrays.weights, state[MEANS], strict=True))


def test_sarsa_regresses_reward_plus_the_next_value_and_reward_alone_at_the_end():
    class Hopeful(Detour):
        def prior_means(self, p):
            return super().prior_means(p) | {"answer": 3}

    x, prior = np.array([[1, 1, 0], [1, 0, 1]]), np.array([0, 1000, 3])
    errors = np.array([-1 + 3, 5]) - x @ prior
    expected = prior + np.linalg.solve(100 * np.eye(3) + x.T @ x, x.T @ errors)
    weights = after_one_trial(Hopeful())
    assert [weights[name] for name in ("constant", "look", "answer")] == pytest.approx(expected)


def test_nothing_is_learned_without_feedback():
    class Unseen(Detour):
        def feedback(self, trial):
            return False

    assert after_one_trial(Unseen()) == {"constant": 0, "look": 1000, "again": -1000, "answer": 0}


@pytest.mark.parametrize("model", ["lvoc", "rw", "wsls"])
def test_a_trial_that_never_ends_stops_as_an_error(model):
    class Endless(Detour):
        def ends(self, trial, signal):
            return False

    trials = simulate(Endless(), model, n=1, seed=0)
    assert (trials["signals"] == sequence.MOST_SIGNALS).all()
    assert not trials["correct"].any()
