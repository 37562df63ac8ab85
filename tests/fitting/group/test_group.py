import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.errors import InputError
from lvoc.fitting import simulation_search
from lvoc.fitting.group import Population, fit, fit_group
from lvoc.fitting.group.diffusion import approximate_means
from lvoc.fitting.group.targets import replicated_means
from lvoc.fitting.group.transfer import Transfer
from lvoc.models.simulation import simulate_records
from lvoc.reports.analysis.diffusion import papers_model
from lvoc.task.design import PAPER
from lvoc.task.outcomes import ANALYSED_TYPES, transfer_outcomes

SHORT = PAPER.changed(mapping_trials=32, transfer_trials=40, groups=(10, 40))


@pytest.fixture(scope="module")
def people():
    """The diffusion model's summary of the default agents, 2% of whose trials time out."""
    outcomes = transfer_outcomes(lvoc.simulate("lvoc", 30, seed=0))
    return papers_model(outcomes, PAPER, seed=0, max_draws=128)[1].summary


@pytest.fixture
def brief_searches(monkeypatch):
    monkeypatch.setattr(simulation_search, "EXPLORING", ((12, 0.2), (6, 0.2)))
    monkeypatch.setattr(fit, "REFINING_ROUNDS", 2)
    monkeypatch.setattr(fit, "MOST_REWEIGHTINGS", 2)


def drifts_in(summary):
    cells = summary["mean"].filter(like="v(").reset_index(name="drift")
    cells[["group", "trial_type"]] = cells["index"].str.extract(r"v\((\d+)\.(\w+)\)")
    return cells.astype({"group": int})


def test_the_quick_means_are_the_hierarchical_models(people):
    quick = approximate_means(Transfer.of(simulate_records("lvoc", 30, 0), PAPER))
    names = [
        name
        for group in PAPER.groups
        for name in (*(f"v({group}.{kind})" for kind in ANALYSED_TYPES), f"a({group})")
    ]
    quick[-1] **= 0.5
    gaps = (pd.Series(quick, [*names, "z", "t", "sv"]) - people["mean"]) / people["sd"]
    assert gaps.count() == 19
    assert gaps.drop("sv").abs().max() < 0.6
    assert quick[-1] == pytest.approx(people.loc["sv", "mean"], abs=0.1)  # a mode beside a mean


def test_the_replicated_means_scatter_as_real_studies_of_that_size_do():
    def agents(count, seed):
        return Transfer.of(simulate_records("lvoc", count, seed, design=SHORT), SHORT)

    real = np.array([approximate_means(study) for study in agents(3000, 0).studies(30)])
    claimed = replicated_means(agents(1000, 1), np.full(2, 30.0))
    # Each SD is of 50 studies, so their ratio has a standard error of 14%. The last is of sv².
    ratios = claimed.std(0)[:-1] / real.std(0)[:-1]
    assert np.abs(np.log(ratios)).max() < 0.5


def test_it_recovers_the_parameters_behind_the_hierarchical_models_drifts(people):
    means = people["mean"]
    population = Population(
        means.filter(like="a(").mean(), means["a_std"], means["sv"], 0, means["t"], start=means["z"]
    )
    fitted = fit_group(drifts_in(people), population, models="lvoc", experiments=40, seed=0)
    row, truth = fitted.comparison.iloc[0], lvoc.models.resolve("lvoc").values()
    assert row["converged"]
    for name in ("prior_mean", "prior_sd", "drift_controlled", "drift_automatic", "threshold"):
        assert abs(row[name] - truth[name][0]) < row[f"{name}_high"] - row[f"{name}_low"], name
    # One study of 30 does not place drift_automatic this closely: its SD over studies is 7%.
    for name in ("drift_controlled", "threshold"):
        assert row[name] == pytest.approx(truth[name][0], rel=0.15)
    assert row["bic"] == pytest.approx(6 * np.log(17) - 2 * row["log_likelihood"])


def test_a_model_that_cannot_give_the_drifts_gets_no_intervals(people, brief_searches):
    drifts = drifts_in(people).query("trial_type in ['both', 'neither']")
    row = fit_group(drifts, models="wsls", experiments=10, seed=0).comparison.iloc[0]
    assert "not estimates" in row["note"]
    assert np.isnan(row["drift_controlled_low"])


@pytest.mark.parametrize("source", ["lvoc", "sr"])
def test_the_responses_favour_the_model_that_made_them(source, brief_searches):
    trials = lvoc.simulate(source, 200, seed=1, design=SHORT)
    agents = Transfer.of(simulate_records("lvoc", 200, 1, design=SHORT), SHORT)
    drifts = fit.cells_of(agents, SHORT.groups, np.ones(2))
    fitted = fit_group(drifts, trials=trials, models=["lvoc", "sr"], experiments=10, seed=0)
    bics = fitted.comparison.query("fitted_to == 'responses'").set_index("model")
    assert bics["bic"].idxmin() == source
    assert fitted.predicted("sr", "responses")["drift"].isna().all()


def test_one_cell_of_another_design_is_fitted_with_a_warning_on_any_cores(brief_searches):
    drifts = pd.DataFrame({"group": [40], "trial_type": ["both"], "drift": [0.2]})
    one, two = (
        fit_group(drifts, design=SHORT, models="wsls", experiments=2, seed=3, workers=workers)
        for workers in (1, 2)
    )
    pd.testing.assert_frame_equal(one.comparison, two.comparison)
    assert "1 observations cannot determine 2" in one.comparison.loc[0, "note"]
    assert set(one.cells["group"]) == {40}
    with pytest.raises(InputError, match="lvoc was not fitted to drifts"):
        one.predicted()


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([(30, "both", 1)], {}, "no group 30"),
        ([(0, "bth", 1)], {}, "no trial type 'bth'"),
        ([(0, "either", 1)], {}, "0% group has no either trials"),
        ([(0, "both", "fast")], {}, "must be a number"),
        ([(0, "both", np.inf)], {}, "must be a number"),
        ([(0, "both", 1), (0, "both", 2)], {}, "two drifts"),
        ([(0, "both", np.nan)], {}, "no drifts"),
        ([(0, "both", 1)], {"models": ["sr"]}, "needs the trials"),
        ([(0, "both", 1)], {"models": ["ddm"]}, "no model .ddm."),
        ([(0, "both", 1)], {"experiments": 0}, "experiments"),
        ([(0, "both", 1)], {"participants": 0}, "participants"),
        ([(0, "both", 1)], {"population": Population(threshold_sd=-1)}, "threshold_sd must"),
    ],
)
def test_bad_input_is_named(cells, options, message):
    with pytest.raises(InputError, match=message):
        fit_group(pd.DataFrame(cells, columns=["group", "trial_type", "drift"]), **options)
