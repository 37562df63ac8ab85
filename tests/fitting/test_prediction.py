import numpy as np
import pytest

import lvoc
from lvoc import Design, InputError
from lvoc.fitting.prediction import learned_values, replay
from lvoc.models import LVOC

DEFAULTS = {name: LVOC().parameter(name).default for name in LVOC().fitted}
FIT = {"participant": "s004", "model": "lvoc", **DEFAULTS, "prior_sd": 2}
DESIGN = Design(counterbalance=True)


@pytest.fixture(scope="module")
def trials():
    return lvoc.simulate(n=4, seed=0, design=DESIGN, prior_sd=2)


def test_agents_replay_the_participants_own_partial_schedule(trials):
    partial = trials.query("trial <= 400")
    played, own = replay(partial, FIT, n=70, seed=1), partial.query("participant == 's004'")
    for name in ("group", "trial", "phase_trial", "word", "ink", "rewarded_task", "stake"):
        assert played[name].tolist() == own[name].tolist() * 70
    assert played.groupby("participant")["rt_ms"].sum().is_unique
    assert played.equals(replay(partial, FIT, n=70, seed=1))
    assert replay(partial, FIT | {"nondecision": 1.5}, n=2)["rt_ms"].median() > 1500


def test_values_rise_where_control_paid_and_spread_to_unseen_pairs(trials):
    values = learned_values(trials.query("phase != 'transfer'"), FIT, seed=2)
    roles, by_pair = DESIGN.rotated(1).roles, values.set_index(["ink", "word"])
    assert (len(values), values["trials"].sum()) == (56, 320)
    paid, unpaid = (
        by_pair.loc[ink].query("trials > 0")["value"] for ink in (roles.both, roles.neither)
    )
    assert paid.mean() > 1 > unpaid.max()
    both, neither = (
        by_pair.loc[roles.ink_only, roles.both],
        by_pair.loc[roles.neither, roles.ink_only],
    )
    assert both["trials"] == neither["trials"] == 0
    assert both["value"] > neither["value"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"participant": "nobody"}, "the fit's one participant"),
        ({"status": "refused", "note": "Too short."}, "Too short"),
        ({"model": "wsls"}, "learns no value of control"),
        ({"threshold": np.nan}, "no value for threshold"),
    ],
)
def test_what_cannot_be_predicted_is_named(trials, changes, message):
    with pytest.raises(InputError, match=message):
        learned_values(trials, FIT | changes)
