import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.fitting import simulation_search
from lvoc.models.general.controller import Controller
from lvoc.paradigms import Krebs2010, simulate
from lvoc.reports.lieder import refit, targets
from lvoc.reports.lieder.measures import Sample, averaged, expected_outcome
from lvoc.reports.lieder.targets import EXPERIMENTS


def measured(name, model, values, n, seed):
    sample = Sample(model, values, n, np.random.default_rng(seed))
    return averaged(EXPERIMENTS[name].measure(sample))


def test_expected_outcomes_are_the_means_of_drawn_ones():
    trials = simulate(Krebs2010(), n=100, seed=0, noise=3.0)
    rt, error = expected_outcome(
        trials["drift"].to_numpy(), Controller(Krebs2010()).named({"noise": 3.0})
    )
    for gap in (trials["rt_ms"] / 1000 - rt, 1 - trials["correct"] - error):
        assert abs(gap.mean()) < 4 * gap.sem()


def test_full_control_takes_the_neutral_naming_time():
    trials = simulate(Krebs2010(), n=30, seed=0, noise=4.0, naming_ms=600)
    assert trials.query("control == 1")["rt_ms"].mean() == pytest.approx(600, abs=6)


@pytest.mark.parametrize("seed", [11, 12, 13])
def test_search_speeds_up_and_its_bias_fades_with_nothing_fitted(seed):
    found = measured("lin2016", "lvoc", {}, 100, seed)
    assert min(found[name] for name in EXPERIMENTS["lin2016"].targets) > 1


def test_a_refit_reaches_the_papers_values_on_fresh_seeds():
    experiment, trials = EXPERIMENTS["krebs2010"]._replace(participants=100), []
    rng, steps = np.random.default_rng(0), []
    values = refit.refit(
        experiment, "lvoc", rng, trials, workers=1, stage="", progress=lambda *at: steps.append(at)
    )
    found = measured("krebs2010", "lvoc", values, 1000, 1)
    for name, target in experiment.targets.items():
        assert found[name] == pytest.approx(target.paper, abs=target.margin), name
    assert len(steps) > 10


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_reproduction_writes_all_three_models_beside_the_paper(name, tmp_path, monkeypatch):
    small = EXPERIMENTS[name]._replace(participants=12)
    monkeypatch.setitem(targets.EXPERIMENTS, name, small)
    monkeypatch.setattr(simulation_search, "EXPLORING", ((4, 0.1),))
    monkeypatch.setattr(refit, "ROUNDS", 1)
    page = lvoc.reproduce(name, tmp_path, seed=0, workers=1).read_text("utf-8")
    assert "not human means" in page
    assert "Simulated data" in (tmp_path / f"{name}.svg").read_text("utf-8")

    values, runs = (pd.read_csv(tmp_path / f"{each}.csv") for each in (name, "parameters"))
    assert set(values["model"]) == set(runs["model"]) == {"lvoc", "rw", "wsls"}
    assert set(small.targets) <= set(values["measure"])
    assert np.isfinite(values[["value", "se"]]).all(axis=None)
    judged = values.dropna(subset="margin")
    near = (judged["value"] - judged["paper"]).abs() <= judged["margin"]
    assert near.tolist() == judged["within_margin"].tolist()
    refits = runs[runs["parameters"] == "refit"].set_index("model")
    refits = refits.drop(columns=["parameters", "misfit", "kind"])
    assert refits.count(axis=1).to_dict() == {m: len(free) for m, free in small.free.items()}
