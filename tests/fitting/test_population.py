import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

import lvoc
from lvoc import InputError
from lvoc.fitting import population as module
from lvoc.fitting.population import fit_population
from tests.fitting.toys import Coins, tosses


def study(seed, n=60, effect=0.4, spread=0.3, trials=60):
    """`even` rises with the score; `odd` is the same for everybody."""
    rng = np.random.default_rng(seed)
    score = rng.normal(50, 10, n)
    even = expit(0.5 + effect * (score - 50) / 10 + spread * rng.standard_normal(n))
    table = tosses(even, 0.3, trials, rng)
    people = pd.DataFrame({"participant": table["participant"].unique(), "score": score})
    return table, people.assign(even=even)


@pytest.mark.parametrize("spread", [0, 0.6])
def test_the_posterior_is_that_of_numerical_integration(spread):
    table, _ = study(0, n=25, effect=0, spread=spread)
    found = fit_population(table, Coins, seed=0, fixed={"odd": 0.3}, workers=1)

    heads = table[::2].groupby("participant")["response"].sum().to_numpy()
    nodes, weights = np.polynomial.hermite_e.hermegauss(41)
    means, sds = np.meshgrid(np.linspace(-0.5, 1.5, 81), np.linspace(0.005, 1.6, 81))
    chances = expit(means.reshape(-1, 1) + sds.reshape(-1, 1) * nodes)
    joint = stats.binom.logpmf(heads[:, None, None], 30, chances) + np.log(weights / weights.sum())
    people = logsumexp(joint, axis=2)
    log_posterior = people.sum(axis=0) - (means**2 + sds**2).ravel() / 2
    posterior = np.exp(log_posterior - logsumexp(log_posterior))
    mean = np.average(chances, axis=1, weights=weights)
    sd = np.sqrt(np.average((chances - mean[:, None]) ** 2, axis=1, weights=weights))
    for name, values in (("even", mean), ("even:sd", sd)):
        ends = np.quantile(values, [0.05, 0.95], weights=posterior, method="inverted_cdf")
        cells = found.summary.loc[name, ["mean", "low", "high"]].tolist()
        assert cells == pytest.approx([posterior @ values, *ends], abs=0.12 * np.ptp(ends)), name
    own = (np.exp(joint - people[..., None]) * chances).sum(axis=2) @ posterior
    assert found.participants["even"].to_numpy() == pytest.approx(own, abs=0.02)
    assert found.converged


def test_effects_are_in_the_parameters_units_and_people_come_nearer_the_truth():
    table, people = study(1)
    found = fit_population(table, Coins, ["score"], people[::-1], seed=1, workers=1)
    assert list(found.summary.index) == [
        f"{name}{term}" for name in ("even", "odd") for term in ("", ":sd", ":score")
    ]
    effect, none = found.summary.loc["even:score"], found.summary.loc["odd:score"]
    assert 0 < effect["low"] < np.polyfit(people["score"], people["even"], 1)[0] < effect["high"]
    assert abs(none["mean"]) < none["high"] - none["low"]
    for name, truth, gain in (("even", people["even"], 0.85), ("odd", 0.3, 0.5)):
        together, alone = (
            np.square(fits[name] - truth).mean() for fits in (found.participants, found.separate)
        )
        assert together < gain * alone
    alone = lvoc.fit(table, Coins, seed=1, workers=1)
    pd.testing.assert_frame_equal(found.separate, alone)
    drawn = found.to_arviz().posterior["even:score"]
    assert float(drawn.mean()) == pytest.approx(effect["mean"])


def test_labels_are_compared_with_the_first():
    rng = np.random.default_rng(2)
    table = tosses(np.repeat([0.3, 0.5, 0.8], 8), 0.5, 400, rng)
    table["site"] = np.repeat(["a", "b", "c"], 8 * 400)
    summary = fit_population(table, Coins, "site", seed=2, workers=1).summary
    assert summary.loc[["even:site[b]", "even:site[c]"], "mean"].tolist() == pytest.approx(
        [0.2, 0.5], abs=0.05
    )


def test_who_is_left_out_is_counted():
    table, people = study(3, n=12)
    table["exclusion"] = table["participant"].map({"p000": "manual", "p001": "restored"})
    people.loc[3, "score"] = np.nan
    found = fit_population(table[:-50], Coins, "score", people.drop(4), seed=3, workers=1)
    assert found.people["participant"].tolist() == [f"p{k:03}" for k in (1, 2, 5, 6, 7, 8, 9, 10)]
    assert [note.rpartition(": ")[2] for note in found.notes] == [
        "1 of 12.",
        "1 of 12.",
        "2 of 12.",
    ]


def test_it_says_when_it_has_not_converged(monkeypatch):
    class Noisy(Coins):
        exact = False

        def log_likelihood(self, values, run, rng, particles):
            return rng.normal(0, 40, len(values))

    table, _ = study(4, n=4)
    found = fit_population(table, Noisy, seed=4, workers=1)
    assert not found.converged
    assert "100% of the people did not" in found.notes[0]
    monkeypatch.setattr(module, "_SETTLED", 0)
    assert "still moving" in repr(fit_population(table, Coins, seed=4, workers=1))


def test_a_cluster_gives_the_same_population():
    from distributed import LocalCluster

    table, people = study(5, n=6)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp", processes=False, **options) as cluster:
        remote = fit_population(table, Coins, "score", people, 5, cluster=cluster.scheduler_address)
    local = fit_population(table, Coins, "score", people, 5, workers=1)
    pd.testing.assert_frame_equal(remote.summary, local.summary)
    pd.testing.assert_frame_equal(remote.participants, local.participants)


@pytest.mark.parametrize(
    ("change", "predictors", "message"),
    [
        (lambda people: people, ["response"], "changes within participant p000"),
        (lambda people: people.assign(score=1), ["score"], "same for everybody"),
        (lambda people: people.assign(b=2 * people["score"]), ["score", "b"], "follows from"),
        (lambda people: people[:3], ["score"], "needs 4 or more people"),
    ],
)
def test_bad_predictors_are_named(change, predictors, message):
    table, people = study(6, n=6)
    with pytest.raises(InputError, match=message):
        fit_population(table, Coins, predictors, change(people))
