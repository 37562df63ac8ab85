import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import lvoc
from lvoc import Design, InputError, ddm
from lvoc.models import resolve
from lvoc.models.control import best_control, effort
from lvoc.models.runs import runs_of
from lvoc.task.columns import MINIMAL
from lvoc.task.design import PAPER
from lvoc.task.scoring import CN, NONE, OTHER, TIMEOUT, WR

DIFFUSION = {"drift_controlled": 1.2, "drift_automatic": 2, "threshold": 2, "nondecision": 0.3}


def test_matches_an_independent_filter(shared):
    trials = lvoc.read_trials(shared / "data" / "participants.csv")
    for name, truth in json.loads((shared / "data" / "participants.json").read_text()).items():
        own = trials[trials["participant"] == name]
        found = lvoc.log_likelihood(own, seed=0, particles=4096, **truth["parameters"])
        assert found == pytest.approx(truth["log_likelihood"], abs=0.75)


def response_chance(trial, control, lapse, sv, deadline=3):
    drift = 1.2 * control - 2 * (1 - control)
    ended = ddm.cdf(deadline - 0.3, [[True], [False]], drift, 2, sv=sv)
    if trial["choice"] == TIMEOUT:
        return (1 - lapse) * (1 - ended.sum(0))
    meant = 0 * drift if trial["choice"] == OTHER else ended[trial["choice"]]
    if not trial["timed"]:
        return (1 - lapse) * meant + lapse / 8
    if trial["choice"] != OTHER:
        meant = np.exp(ddm.logpdf(trial["rt"] - 0.3, trial["choice"] == CN, drift, 2, sv=sv))
    return (1 - lapse) * meant + lapse / 8 / deadline


@pytest.mark.parametrize("sv", [0, 0.8])
@pytest.mark.parametrize(
    ("choice", "timed"), [(CN, True), (WR, True), (OTHER, True), (TIMEOUT, False), (WR, False)]
)
def test_two_trials_match_integration_over_the_hidden_signals(choice, timed, sv):
    """A narrow prior near the cost of control makes partial signals common."""
    run = runs_of(lvoc.simulate(n=1, seed=0), PAPER)[0]
    trials = run.trials[[0, 0]]
    trials["choice"], trials["timed"] = [CN, choice], [True, timed]
    trials["rt"], trials["points"] = [0.9, 1.4], 0
    quantiles, mean, variance = (np.arange(250) + 0.5) / 250, 0.2, 4 * 0.1**2
    firsts = [best_control(v, 0.0) for v in stats.t.ppf(quantiles, 2, mean, variance**0.5)]
    expected = 0
    for first, count in zip(*np.unique(firsts, return_counts=True), strict=True):
        error = -0.44 * 0.9 - effort(first, 0.0) - first * mean
        spread = 1 + first**2 * variance
        scale = (variance / spread * (1 + error**2 / spread / 2) / 1.5) ** 0.5
        values = stats.t.ppf(quantiles, 3, mean + first * variance * error / spread, scale)
        seconds = np.array([best_control(value, first) for value in values])
        chance = response_chance(trials[0], np.array([first]), 0.05, sv)[0] * count / 250
        expected += chance * response_chance(trials[1], seconds, 0.05, sv).mean()

    given = DIFFUSION | {"prior_mean": 0.05, "prior_sd": 0.1, "lapse": 0.05, "drift_noise": sv}
    values, rng = resolve("lvoc").values(100, given), np.random.default_rng(0)
    found = resolve("lvoc").scores(values, run._replace(trials=trials), rng, 128)[:, 0]
    assert logsumexp(found) - np.log(100) == pytest.approx(np.log(expected), abs=0.01)


def test_wsls_is_the_mixture_of_its_two_starts():
    trials = lvoc.simulate("wsls", 1, seed=1, lapse=0.1, **DIFFUSION).assign(reshown=0)
    trials.loc[::50, "reshown"] = 1
    observed = runs_of(trials, PAPER)[0].trials
    paths = [
        sum(
            np.log(response_chance(t, np.array([c]), 0.1, 0)[0])
            for t, c in zip(observed, path, strict=True)
        )
        for path in (trials["control"], 1 - trials["control"])
    ]
    found = lvoc.log_likelihood(trials, "wsls", lapse=0.1, **DIFFUSION)
    assert found == pytest.approx(logsumexp(paths) - np.log(2))


def test_wsls_finds_its_place_again_after_missing_trials():
    trials = lvoc.simulate("wsls", 1, seed=1)
    without_one = trials.drop(trials.query("points == 0 and trial > 250").index[0])
    whole, gapped = (lvoc.log_likelihood(table, "wsls") for table in (trials, without_one))
    assert gapped == pytest.approx(whole, abs=8)


def test_sr_is_rescorla_wagner_with_wald_times():
    given = {"learning_rate": 0.2, "inverse_temperature": 0.5, "wald_drift": 1, "lapse": 0.03}
    trials = lvoc.simulate("sr", 1, seed=2, wald_threshold=1.5, **given)
    wald = stats.invgauss(1 / 1.5, loc=0.4, scale=1.5**2)
    inks, words, expected = np.zeros((8, 8)), np.zeros((8, 8)), 0
    for word, ink, key, points, rt in runs_of(trials, PAPER)[0].trials[
        ["word", "ink", "response", "points", "rt"]
    ]:
        if key == NONE:
            expected += np.log(0.97 * wald.sf(3))
            continue
        support = inks[ink] + words[word]
        chance = np.exp(0.5 * support[key] - logsumexp(0.5 * support))
        expected += np.log(0.97 * chance * wald.pdf(rt) + 0.03 / 24)
        inks[ink, key] += 0.2 * (points - support[key])
        words[word, key] += 0.2 * (points - support[key])
    assert trials["response"].isna().any()
    assert lvoc.log_likelihood(trials, "sr", wald_threshold=1.5, **given) == pytest.approx(expected)


@pytest.mark.parametrize("model", ["lvoc", "wsls", "sr"])
def test_the_chances_of_the_next_trials_choices_sum_to_one(model):
    design = Design(deadline_ms=1500)
    run = runs_of(lvoc.simulate(model, 1, seed=3, design=design), design)[0]
    trials, values = run.trials[:40].copy(), resolve(model).values(1, {"lapse": 0.1}, "published")
    chances = []
    for key in range(NONE, 8):
        known = {trials[-1]["ink"]: CN, trials[-1]["word"]: WR, NONE: TIMEOUT}
        trials["response"][-1], trials["choice"][-1] = key, known.get(key, OTHER)
        trials["timed"][-1] = key != NONE
        before, after = (
            resolve(model).scores(values, head, np.random.default_rng(0), 512, with_choices=True)
            for head in map(run._replace(trials=trials).head, (39, 40))
        )
        chances.append(np.exp(after[0, 1] - before[0, 1]))
    assert sum(chances) == pytest.approx(1, abs=0.002)


def test_participants_add_up_whoever_else_is_there_and_in_any_row_order():
    trials = lvoc.simulate(n=3, seed=4)
    apart = [lvoc.log_likelihood(own, seed=5) for _, own in trials.groupby("participant")]
    assert lvoc.log_likelihood(trials.sample(frac=1, random_state=0), seed=5) == pytest.approx(
        sum(apart)
    )


def test_an_impossible_response_has_no_likelihood_and_lapses_explain_anything():
    trials = lvoc.simulate("random", 1, seed=6)
    for model in ("lvoc", "wsls", "sr"):
        assert lvoc.log_likelihood(trials, model, lapse=0) == -np.inf
        assert lvoc.log_likelihood(trials, model, lapse=1) == pytest.approx(
            -520 * np.log(24), abs=0.3
        )
    assert lvoc.log_likelihood(trials, "random") == pytest.approx(-520 * np.log(24))


def test_bad_arguments_are_named():
    trials = lvoc.simulate(n=1, seed=7)
    with pytest.raises(InputError, match="particles must be"):
        lvoc.log_likelihood(trials, particles=0)
    with pytest.raises(InputError, match="cannot be read"):
        lvoc.log_likelihood("trials.csv")
    with pytest.raises(InputError, match="no trials"):
        lvoc.log_likelihood(trials[:0])


def test_a_file_or_a_plain_table_scores_as_the_trial_table_does(tmp_path):
    trials, path = lvoc.simulate(n=2, seed=1), tmp_path / "trials.csv"
    trials.to_csv(path, index=False)
    minimal = pd.read_csv(path)[list(MINIMAL)]
    for source in (
        path,
        minimal,
        minimal.set_index(["participant", "trial"]),
        pd.read_csv(path, dtype=str, keep_default_na=False),
        trials.drop(columns="phase_trial"),
        trials.assign(participant=trials["participant"].cat.codes),
    ):
        assert lvoc.log_likelihood(source, "sr") == lvoc.log_likelihood(trials, "sr")
    with pytest.raises(InputError, match="these are seconds"):
        lvoc.log_likelihood(minimal.assign(rt_ms=minimal["rt_ms"] / 1000), "sr")


def test_labelled_values_follow_their_participants_in_any_order_of_rows():
    trials = lvoc.simulate(n=2, seed=1)
    expected = pytest.approx(lvoc.log_likelihood(trials, "wsls", threshold=[1.5, 3]))
    by_id = {"s001": 1.5, "s002": 3}
    for threshold in (by_id, pd.Series(by_id), [3, 1.5], pd.Series([3, 1.5])):
        for table in (trials[::-1], trials[::-1][list(MINIMAL)]):
            assert lvoc.log_likelihood(table, "wsls", threshold=threshold) == expected
    with pytest.raises(InputError, match="no value for participant s002"):
        lvoc.log_likelihood(trials, "wsls", threshold={"s001": 2})


def test_a_longer_deadline_survives_a_merge_and_is_not_mixed_with_the_papers():
    design = lvoc.Design(deadline_ms=6000)
    slow = lvoc.simulate(n=1, seed=1, design=design, threshold=4)
    read = lvoc.read_trials(slow[list(MINIMAL)], design)
    merged = read.merge(pd.DataFrame({"participant": ["s001"], "age": [30]}))
    assert lvoc.log_likelihood(merged, "wsls") == lvoc.log_likelihood(slow, "wsls")
    others = lvoc.simulate(n=1, seed=2).assign(participant="other")
    with pytest.raises(InputError, match="deadline_ms is 3000 and 6000"):
        lvoc.log_likelihood(pd.concat([others, slow]), "wsls")


def test_a_design_must_be_a_design():
    with pytest.raises(InputError, match="design must be"):
        lvoc.simulate(design={"deadline_ms": 2000})
    with pytest.raises(InputError, match="design must be"):
        lvoc.log_likelihood(lvoc.simulate(n=1), design="study.toml")


def test_the_sum_does_not_depend_on_the_workers():
    trials = lvoc.simulate(n=24, seed=0)
    assert len({lvoc.log_likelihood(trials, seed=1, workers=workers) for workers in (1, 2)}) == 1
