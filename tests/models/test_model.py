import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lvoc
from lvoc import InputError, Parameter
from lvoc.models import BUILT_IN, LVOC, Prior, resolve, revised

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def test_given_values_change_the_preset_and_followers_follow():
    values = resolve("lvoc").values(2, {"prior_sd": [1, 2], "pair_prior_sd": 0.5}, "published")
    assert values["global_prior_sd"].tolist() == [1, 2]
    assert values["pair_prior_sd"].tolist() == [0.5, 0.5]
    assert values["drift_automatic"].tolist() == [3.22, 3.22]


@pytest.mark.parametrize(
    ("model", "preset", "given", "message"),
    [
        ("lvok", "published", {}, "no model 'lvok'; choose from lvoc"),
        ("lvoc", "best", {}, "no preset 'best'"),
        ("lvoc", "published", {"habit_weight": 1}, "lvoc has no parameter 'habit_weight'"),
        ("random", "published", {"lapse": 1}, "it has none"),
        ("wsls", "published", {"lapse": 1.5}, "lapse must be from 0 to 1, not 1.5"),
        ("lvoc", "published", {"threshold": [1, np.nan, 1]}, "not nan"),
        ("lvoc", "published", {"threshold": [1, 2]}, "each of 3 participants, not 2"),
        ("sr", "published", {"learning_rate": "high"}, "must be a number"),
    ],
)
def test_bad_values_are_named(model, preset, given, message):
    with pytest.raises(InputError, match=message):
        resolve(model).values(3, given, preset)


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"name": "learning rate"}, "a word such as learning_rate"),
        ({"default": 2}, "rate must be from 0 to 1, not 2"),
        ({"prior": (0, 2)}, "rate must be from 0 to 1, not 2"),
        ({"prior": (1, 0)}, "the lowest first"),
        ({"prior": 0.5}, "a prior is .lowest, highest."),
        ({"recovery": (0, 0.5), "log_scale": True}, "from above 0 on a log scale"),
    ],
)
def test_a_parameter_with_contradictory_facts_is_refused(facts, message):
    sound = {"name": "rate", "meaning": "A rate.", "default": 0.5, "low": 0, "high": 1}
    with pytest.raises(InputError, match=message):
        Parameter(**sound | facts)


@given(st.floats(-4, 4), st.floats(0.05, 0.95), st.floats(0.1, 2))
def test_a_priors_score_and_value_are_inverses(score, share, spread):
    prior = Prior.of((-3, 7, -3 + 10 * share, spread))
    assert prior.value_at(0) == pytest.approx(prior.median, abs=1e-9)
    assert prior.score_of(prior.value_at(score)) == pytest.approx(score, abs=1e-6)


def test_a_spread_gives_each_agent_values_of_its_own_and_says_which():
    short = lvoc.Design(phases=("transfer",), transfer_trials=20, groups=(0,))
    trials = lvoc.simulate(n=2000, seed=0, design=short, spread={"nondecision": 0.2}, lapse=0)
    people = trials.groupby("participant").agg({"nondecision_true": "first", "rt_ms": "min"})
    assert people["nondecision_true"].agg(["mean", "std"]).tolist() == pytest.approx(
        [0.4, 0.2], abs=0.02
    )
    assert (people["rt_ms"].dropna() > 1000 * people.dropna()["nondecision_true"]).all()
    assert people.corr().iloc[0, 1] > 0.8


def test_a_follower_keeps_up_with_a_scattered_leader():
    model, rng = resolve("lvoc"), np.random.default_rng(0)
    assert model.spreads(0.1)["threshold"] == pytest.approx(0.227)
    assert set(model.spreads(True)) == set(model.fitted)
    people = model.scattered(model.values(5, {"pair_prior_sd": 0.1}), model.spreads(True), rng)
    assert len(set(people["prior_sd"])) == 5
    np.testing.assert_array_equal(people["global_prior_sd"], people["prior_sd"])
    assert set(people["pair_prior_sd"]) == {0.1}


@pytest.mark.parametrize(
    ("spread", "message"),
    [(15, "a share from 0 to 1"), ({"drift_noise": 1}, "cannot have a spread"), ({"x": 1}, "'x'")],
)
def test_a_bad_spread_is_named(spread, message):
    with pytest.raises(InputError, match=message):
        lvoc.simulate(n=1, spread=spread)


def test_a_subclass_keeps_the_fast_back_end_only_while_it_keeps_the_steps():
    class Costly(LVOC):
        parameters = revised(LVOC.parameters, effort_cost={"default": 100})

    class Stubborn(LVOC):
        @staticmethod
        def learn(state, p, trial, control):
            pass

    class Mixed(type("Mixin", (), {"learn": Stubborn.learn}), LVOC):
        pass

    class Timeless(LVOC):
        parameters = LVOC.parameters[:-1]

    assert Costly().back_end is LVOC().back_end
    assert LVOC().back_end not in [kind().back_end for kind in (Stubborn, Mixed, Timeless)]
    assert lvoc.simulate(Costly, 2, seed=0)["control"].mean() < 0.01


def test_a_name_from_data_never_loads_a_file():
    source = f"{EXAMPLES}/q_learning.py:QLearner"
    assert resolve("QLearner", among=[source]) is resolve(source)
    with pytest.raises(InputError, match="there is no model"):
        resolve(source, among=[])


def test_a_model_cannot_pass_for_a_built_in_one():
    with pytest.raises(InputError, match="a built-in model's name"):
        resolve(type("wsls", (LVOC,), {}))


def test_a_files_model_reaches_a_process_that_lacks_the_file_and_the_compiler(tmp_path):
    (file := tmp_path / "mine.py").write_bytes((EXAMPLES / "q_learning.py").read_bytes())
    model = resolve(f"{file}:QLearner")
    file.unlink()
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).digest, 'numba' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(model), stdout=-1)
    assert done.stdout.decode().split() == [model.digest, "False"]


def test_every_built_in_model_has_a_digest_and_a_title_of_its_own():
    for fact in ("digest", "title", "about"):
        assert len({getattr(model, fact) for model in BUILT_IN.values()}) == len(BUILT_IN)


def test_a_file_saved_on_windows_is_the_same_model(tmp_path):
    text = (EXAMPLES / "q_learning.py").read_text("utf-8")
    (tmp_path / "q.py").write_text(text, "utf-8-sig", newline="\r\n")
    assert (
        resolve(f"{tmp_path}/q.py:QLearner").digest
        == resolve(f"{EXAMPLES}/q_learning.py:QLearner").digest
    )
