import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import LocalCluster

from lvoc.errors import InputError
from lvoc.reports.recovery import findings, recover
from lvoc.reports.recovery.study import (
    RANGES,
    confusion,
    parameter_recovery,
    simulate_and_fit,
    varied,
)
from lvoc.task.design import PAPER
from lvoc_app.cli.main import main


def invented_fits(n=20):
    """Exact estimates whose intervals miss for two agents, and a win for lvoc every time."""
    own = pd.DataFrame({"participant": [f"a{k:02}" for k in range(n)], "model": "lvoc", "bic": 1.0})
    for name in varied("lvoc"):
        true = np.linspace(*RANGES[name], n)
        own[name] = own[f"{name}_true"] = true
        own[f"{name}_low"] = true + np.where(np.arange(n) < 2, 0.01, -0.1)
        own[f"{name}_high"] = true + 0.1
    fits = pd.concat([own, own.assign(model="wsls", bic=2.0), own.assign(model="sr", bic=3.0)])
    fixed = {"generated_by": "lvoc", "status": "ok", "unidentified": "", "observations": 520}
    return fits.assign(**fixed, choice_log_likelihood=0.0).reset_index(drop=True)


def verdicts(fits):
    return findings(parameter_recovery(fits), confusion(fits), fits)[:4]


def test_targets_are_judged_from_the_fits():
    fits = invented_fits()
    summary = parameter_recovery(fits)
    assert summary[["r", "coverage"]].to_numpy() == pytest.approx(np.tile([1, 0.9], (6, 1)))
    assert all(line.startswith("Met") for line in verdicts(fits))

    fits["threshold"] *= -1
    fits["nondecision_low"] = 0.0
    fits.loc[20:21, "bic"] = 0.0
    fits.loc[42, "bic"] = np.nan
    assert confusion(fits).iloc[0].tolist() == ["lvoc", 17, 2, 0, 1, 0.85]
    misses = [line.partition("; ")[2] for line in verdicts(fits)]
    assert misses == [*2 * ["threshold has -1.000."], "nondecision has 100.0%.", "lvoc has 85.0%."]


def test_the_command_recovers_the_models_and_their_times(tmp_path):
    arguments = ["recover", "-n", "3", "--seed", "0", "--workers", "1", "-o", str(tmp_path)]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.exception
    assert "Simulated data, seed 0" in result.stdout
    assert pd.read_csv(tmp_path / "confusion.csv")["recovered"].tolist() == [1, 1, 1]
    own = pd.read_csv(tmp_path / "fits.csv").query("model == generated_by")
    assert len(own) == 5
    assert own["nondecision"].to_numpy() == pytest.approx(own["nondecision_true"], abs=0.06)
    assert "Simulated data" in (tmp_path / "recovery_lvoc.svg").read_text()


def test_a_cluster_gives_the_same_study():
    study = ({"lvoc": 1, "sr": 1}, PAPER.changed(mapping_trials=32, transfer_trials=20), 0, 1)
    steps = []
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp", processes=False, **options) as cluster:
        address = cluster.scheduler_address
        remote = simulate_and_fit(*study, address, lambda *step: steps.append(step))
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 6
    assert steps[-1] == ("Fitting", 6, 6)
    pd.testing.assert_frame_equal(remote, simulate_and_fit(*study, None, lambda *step: None))


@pytest.mark.parametrize(("sizes", "message"), [({"n": 2}, "n must"), ({"rivals": -1}, "rivals")])
def test_bad_sizes_are_named(tmp_path, sizes, message):
    with pytest.raises(InputError, match=message):
        recover(tmp_path, **sizes)
