import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lvoc
from lvoc.fitting import calibration
from lvoc.fitting.calibration import calibrate, play, quick_results, standardised
from lvoc.models import resolve
from lvoc.models.simulation import simulate_records
from lvoc.reports.bustamante import measurement
from lvoc.reports.bustamante.candidates import CANDIDATES, FOLDS, MAIN, stored_values
from lvoc.reports.bustamante.findings import claims, predictions, scores
from lvoc.reports.regressions import regressions
from lvoc.task import published
from lvoc.task.published import RESULTS, Z_95
from lvoc_app.cli.main import main


@pytest.mark.parametrize("name", ["hybrid", "keys"])
def test_the_preset_is_the_stored_calibration(name):
    preset, wanted = resolve(name).values(), MAIN[name].held | stored_values()[name]
    assert {key: preset[key][0] for key in wanted} == wanted


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_hybrids_agents_behave_like_the_papers_people(seed):
    records = simulate_records("hybrid", 450, seed, spread=True)
    results = quick_results(records)
    ink, word, time_outs, _ = results[len(RESULTS) :]
    assert (np.abs(standardised(results)) < Z_95).sum() >= 17
    assert min(ink, word) > 0.7
    assert time_outs < 0.01


def test_the_quick_slopes_are_the_mixed_regressions():
    quick = quick_results(simulate_records("hybrid", 450, 1, spread=True))
    mixed = regressions(lvoc.simulate("hybrid", 450, 1, spread=True), published.REGRESSIONS)
    for value, (name, estimate) in zip(quick, mixed["estimate"].items(), strict=False):
        assert value == pytest.approx(estimate, abs=0.35 * RESULTS[name].se), name


def test_calibrating_mends_a_spoiled_preset(monkeypatch):
    monkeypatch.setattr(calibration, "AGENTS", 120)
    monkeypatch.setattr(calibration, "LAST_ROUNDS", 4)
    rng, spoiled = np.random.default_rng(0), {"habit_weight": 1.5, "drift_automatic": 2.5}
    mended = calibrate("hybrid", spoiled, {}, rng, starts=[spoiled], explorations=0)
    before, after = (
        np.square(standardised(quick_results(play("hybrid", values, 450, rng)))).sum()
        for values in (spoiled, mended)
    )
    assert before > 60
    assert after < 30


def test_findings_follow_the_numbers():
    human = measurement.human_results()["human"]
    results = pd.DataFrame(dict.fromkeys(CANDIDATES, human)).assign(wsls=0.0, sr=0.0)
    assert all(holds for holds, _ in claims(results))

    results.loc[["both", "neither", "wr_control", "both_0_to_20"], "hybrid"] = [0, 0, np.nan, 0]
    results.loc["wr_control_0_to_20", "global"] = 0.2
    failures = [text for holds, text in claims(results) if not holds]
    assert len(failures) == 2
    assert (
        "meets 16 of the people's 20 results. It misses: BOTH; NEITHER; WR CONTROL;" in failures[0]
    )
    assert "calibrated values it changes by +0.20" in failures[1]


def test_each_result_is_predicted_by_the_calibration_that_left_it_out():
    assert sorted(sum(FOLDS.values(), ())) == sorted(RESULTS)
    results = pd.DataFrame(dict.fromkeys(CANDIDATES, measurement.human_results()["human"]))
    for name, candidate in CANDIDATES.items():
        results.loc[list(candidate.left_out), name] = 9.0
    assert scores(predictions(results))["met"].tolist() == [0, 0, 0]


def test_the_command_writes_the_report(tmp_path, monkeypatch):
    for name, value in {"AGENTS": 15, "QUICK_AGENTS": 60, "MOST_DRAWS": 16}.items():
        monkeypatch.setattr(measurement, name, value)
    monkeypatch.setattr(published, "PARTICIPANTS", 9)
    result = CliRunner().invoke(main, ["reproduce", "bustamante2021", "-o", str(tmp_path)])
    assert result.exit_code == 0, result.exception
    for number in range(2, 8):
        assert "simulated" in (tmp_path / f"figure{number}.svg").read_text().lower()
    table = pd.read_csv(tmp_path / "bustamante2021.csv", index_col="result")
    assert table.loc["both", "human"] == 0.03
    assert table.loc[list(RESULTS), list(MAIN)].notna().all(axis=None)
    met = table["hybrid"].between(table["human_low"], table["human_high"]).sum()
    assert f"Hybrid meets {met} of" in (tmp_path / "report.html").read_text()
    assert json.loads((tmp_path / "calibrations.json").read_text()) == stored_values()
