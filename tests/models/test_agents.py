import numpy as np
import pytest

import lvoc
from lvoc import Design, InputError
from lvoc.models import BUILT_IN
from lvoc.models.agents import make_agent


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
    live = [points_earned(make_agent(model, seed=k), schedules[k]) for k in range(30)]
    assert abs(np.mean(live) - simulated.mean()) < 4 * simulated.std() / 30**0.5


def test_a_seed_repeats_and_a_time_out_has_no_key():
    assert make_agent(seed=1).respond("red", "blue") == make_agent(seed=1).respond("red", "blue")
    hurried = make_agent(design=Design(deadline_ms=300), lapse=0)
    assert hurried.respond("red", "blue") == (None, 300)


def test_misuse_is_named():
    agent = make_agent()
    with pytest.raises(InputError, match="once after each response"):
        agent.learn(5)
    with pytest.raises(InputError, match="'mauve' is not among the colours"):
        agent.respond("mauve", "red")
    agent.respond("red", "blue")
    with pytest.raises(InputError, match="no trial pays 500"):
        agent.learn(500)
