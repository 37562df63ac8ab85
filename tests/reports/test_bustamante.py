import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lvoc
from lvoc.fitting.group import search
from lvoc.fitting.group.cells import Population, Simulator
from lvoc.reports import bustamante
from lvoc.reports.bustamante import target
from lvoc.reports.bustamante.calibration import TARGETS, calibrate
from lvoc.reports.bustamante.findings import NAMES, claims
from lvoc.reports.bustamante.models import human_results
from lvoc.reports.regressions import regressions
from lvoc.task import published
from lvoc.task.design import PAPER
from lvoc_app.cli.main import main


def fresh(seed=0):
    return Simulator("lvoc", Population(), PAPER, np.random.default_rng(seed), 1)


def assert_lands(cells):
    changes = target.drift_changes(cells)
    assert len(target.REQUIRED) == 6
    for change in target.REQUIRED:
        low, high = published.DRIFT_CHANGES[change]
        assert low < changes[change] < high, change
    assert abs(target.both_at_50(cells.drift)) < 0.25


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_calibrated_preset_lands_in_table_4(seed):
    assert_lands(fresh(seed).run({}, 300))


def test_calibrating_from_the_papers_values_lands_in_table_4():
    cells = fresh(1).run(calibrate(fresh(), 40).values, 300)
    assert_lands(cells)
    preset = fresh(2).run({}, 300)
    assert TARGETS["lvoc"].misfit(cells) == pytest.approx(TARGETS["lvoc"].misfit(preset), abs=1.5)


def test_the_quick_slopes_are_the_mixed_regressions():
    quick = target.error_slopes(fresh().run({}, 100))
    mixed = regressions(lvoc.simulate(n=3000, seed=1), quick)["estimate"]
    assert quick == pytest.approx(mixed.to_dict(), abs=0.003)


def test_findings_follow_the_numbers():
    table = human_results().query("measure != 'threshold_change'")
    perfect = table.assign(**dict.fromkeys(NAMES, table["human"])).assign(wsls=0.0, sr=0.0)
    assert all(holds for holds, _ in claims(perfect))

    flawed = perfect.copy()
    flawed.loc[["both", "wr_control", "both_0_to_20"], "calibration"] = [0.001, -0.03, 0.0]
    flawed.loc["wr_control_0_to_20", "global"] = 0.2
    failures = "\n".join(text for holds, text in claims(flawed) if not holds)
    assert "5 of Table 4's 6 intervals" in failures
    assert "too small: BOTH (" in failures
    assert "wrong sign: WR CONTROL (" in failures
    assert "calibrated global variant: it changes by +0.20" in failures


def test_the_command_writes_the_report(tmp_path, monkeypatch):
    monkeypatch.setattr(bustamante, "EXPERIMENTS", 4)
    monkeypatch.setattr(published, "PARTICIPANTS", 9)
    monkeypatch.setattr(search, "ROUGH_EVALUATIONS", 1)
    monkeypatch.setattr(search, "FINE_EVALUATIONS", 1)
    monkeypatch.setattr(search, "FINE_ROUNDS", 1)
    result = CliRunner().invoke(main, ["reproduce", "bustamante2021", "-o", str(tmp_path)])
    assert result.exit_code == 0, result.exception
    for number in range(2, 8):
        assert "simulated" in (tmp_path / f"figure{number}.svg").read_text().lower()
    table = pd.read_csv(tmp_path / "bustamante2021.csv", index_col="result")
    assert table.loc["both", "human"] == 0.03
    assert table.loc["both", list(NAMES)].notna().all()
    assert table.loc["both_drift_50", "published"] == pytest.approx(-1.15, abs=0.1)
    assert np.isnan(table.loc["both_drift_50", "sr"])
    assert "have the wrong sign: WR CONTROL" in (tmp_path / "report.html").read_text()
