import numpy as np
import pytest

import lvoc
from lvoc import Design, InputError
from lvoc.models import BUILT_IN
from lvoc.models.agents import ModelAgent


def points_earned(agent, schedule):
    earned = []
    for word, ink, task, stake in schedule:
        response, _ = agent.respond(word, ink)
        earned.append(stake * (response == (ink if task == "cn" else word)))
        agent.learn(earned[-1])
    return sum(earned)


@pytest.mark.parametrize("model", BUILT_IN)
def test_live_agents_earn_what_simulated_ones_do(model):
    design = Design(mapping_trials=64, transfer_trials=20, groups=(20,))
    trials = lvoc.simulate(model, 400, seed=0, design=design)
    simulated = trials.groupby("participant")["points"].sum()
    schedules = trials[["word", "ink", "rewarded_task", "stake"]].to_numpy().reshape(400, -1, 4)
    live = [points_earned(ModelAgent(model, k), schedules[k]) for k in range(30)]
    assert abs(np.mean(live) - simulated.mean()) < 4 * simulated.std() / 30**0.5


def test_a_seed_repeats_and_a_time_out_has_no_key():
    assert ModelAgent("lvoc", 1).respond("red", "blue") == ModelAgent("lvoc", 1).respond(
        "red", "blue"
    )
    hurried = ModelAgent("lvoc", deadline_ms=300, parameters={"lapse": 0})
    assert hurried.respond("red", "blue") == (None, 300)


def test_misuse_is_named():
    agent = ModelAgent("lvoc")
    with pytest.raises(InputError, match="once after each response"):
        agent.learn(5)
    with pytest.raises(InputError, match="'mauve' is not among the colours"):
        agent.respond("mauve", "red")
    agent.respond("red", "blue")
    with pytest.raises(InputError, match="no trial pays 500"):
        agent.learn(500)


def test_a_live_agent_learns_from_cues_and_refuses_a_level_that_it_was_not_told_of():
    cues, named = {"font": ("plain", "italic")}, []
    agent = ModelAgent("lvoc", 0, cues=cues, parameters={"prior_sd": 2, "drift_controlled": 3})
    for font in cues["font"] * 60:
        named.append(agent.respond("red", "blue", {"font": font})[0] == "blue")
        agent.learn(5 * (named[-1] == (font == "italic")))
    assert np.mean(named[61::2]) > 0.8 > 0.2 > np.mean(named[60::2])
    with pytest.raises(InputError, match="'bold' is not among the levels of font"):
        agent.respond("red", "blue", {"font": "bold"})
