import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import LocalCluster

from lvoc.errors import InputError
from lvoc.fitting.recovery import confusion, parameter_recovery, ranges
from lvoc.fitting.specification import specify
from lvoc.reports.recovery import findings, recover
from lvoc.task.design import Design
from lvoc_app.cli.main import main

LVOC = specify("lvoc")
Q_LEARNER = f"{Path(__file__).parents[2]}/docs/examples/q_learning.py:QLearner"


def invented_fits(n=20):
    """Exact estimates whose intervals miss for two agents, and a win for lvoc every time."""
    own = pd.DataFrame({"participant": [f"a{k:02}" for k in range(n)], "model": "lvoc", "bic": 1.0})
    for name, (low, high, _) in ranges(*LVOC).items():
        true = np.linspace(low, high, n)
        own[name] = own[f"{name}_true"] = true
        own[f"{name}_low"] = true + np.where(np.arange(n) < 2, 0.01, -0.1)
        own[f"{name}_high"] = true + 0.1
    fits = pd.concat([own, own.assign(model="wsls", bic=2.0), own.assign(model="sr", bic=3.0)])
    fixed = {"generated_by": "lvoc", "status": "ok", "unidentified": "", "observations": 520}
    return fits.assign(**fixed, choice_log_likelihood=0.0).reset_index(drop=True)


def said(fits):
    return " ".join(findings(parameter_recovery(fits, LVOC), confusion(fits), fits))


def test_the_findings_follow_from_the_fits():
    fits = invented_fits()
    summary = parameter_recovery(fits, LVOC)
    assert summary[["r", "coverage"]].to_numpy() == pytest.approx(np.tile([1, 0.9], (6, 1)))
    assert not re.search("poorly|chance|mistaken", said(fits))

    fits["threshold"] *= -1
    fits["nondecision_low"] = 9.0
    fits.loc[20:21, "bic"] = 0.0
    fits.loc[42, "bic"] = np.nan
    assert confusion(fits).iloc[0].tolist() == ["lvoc", 17, 2, 0, 1, 0.85]
    assert "poorly: threshold (r = -1.00)." in said(fits)
    assert "For nondecision, that is lower than chance explains." in said(fits)
    assert "85% of its own agents. It is most often mistaken for wsls." in said(fits)


def test_true_values_follow_what_is_fixed_and_freed():
    found = ranges(*specify("lvoc", {"threshold": 2}, ["effort_cost"], {"nondecision": (0.1, 0.2)}))
    assert "effort_cost" in found
    assert not {"threshold", "lapse"} & set(found)
    assert 0.1 < found["nondecision"].low < found["nondecision"].high < 0.2


def test_the_command_recovers_a_researchers_model(tmp_path):
    models = ["--model", Q_LEARNER, "--model", "wsls", "--fix", "lapse=0.02"]
    arguments = ["recover", *models, "-n", "3", "--seed", "0", "--workers", "1"]
    result = CliRunner().invoke(main, [*arguments, "-o", str(tmp_path)], catch_exceptions=False)
    assert "Simulated data, seed 0" in result.stdout
    assert pd.read_csv(tmp_path / "confusion.csv")["recovered"].tolist() == [1, 1]
    own = pd.read_csv(tmp_path / "fits.csv").query("model == generated_by")
    assert (len(own), "lapse" in own) == (6, False)
    assert own["nondecision"].to_numpy() == pytest.approx(own["nondecision_true"], abs=0.1)
    assert "Simulated data" in (tmp_path / "recovery_QLearner.svg").read_text()


def test_a_cluster_gives_the_same_study():
    design, steps = Design(mapping_trials=32, transfer_trials=20), []
    study = partial(recover, n=3, models=["wsls", "sr"], rivals=1, design=design, seed=0)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp", processes=False, **options) as cluster:
        remote = study(cluster=cluster.scheduler_address, progress=lambda *step: steps.append(step))
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 8
    assert steps[-1] == ("Fitting", 8, 8)
    pd.testing.assert_frame_equal(remote.fits, study(workers=1).fits)


@pytest.mark.parametrize(("sizes", "message"), [({"n": 2}, "n must"), ({"rivals": -1}, "rivals")])
def test_bad_sizes_are_named(tmp_path, sizes, message):
    with pytest.raises(InputError, match=message):
        recover(tmp_path, **sizes)
