"""One design value must carry a study from the server to the report, with no other hint."""

import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.models import BUILT_IN
from lvoc.task.columns import CORE, columns_for
from lvoc_app.agents import model_agents
from tests.admin.browsing import STUDY, Researcher
from tests.jobs.working import play_agents
from tests.serving import study_spec
from tests.task.designs import ODD


@pytest.fixture
def spec():
    return study_spec(ODD)


def test_agents_play_it_and_its_export_reads_back_alone(app, http, tmp_path):
    played = play_agents(http, 6, model_agents("lvoc"))
    admin = Researcher(app).sign_in()
    with admin.get(f"{STUDY}/download?kind=agent") as reply:
        (tmp_path / "trials.csv").write_bytes(reply.data)
    written, trials = (
        pd.read_csv(tmp_path / "trials.csv"),
        lvoc.read_trials(tmp_path / "trials.csv"),
    )

    assert lvoc.design_of(trials) == ODD
    columns = [column.name for column in (*CORE, *columns_for(ODD))]
    trials[columns].to_csv(tmp_path / "again.csv", index=False)
    by_trial = ["participant", "trial"]
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "again.csv").sort_values(by_trial, ignore_index=True),
        written[columns].sort_values(by_trial, ignore_index=True),
    )
    runs = written.groupby("participant")
    assert runs["points"].sum().to_dict() == {run.participant: run.points for run in played}
    assert set(runs["phase"].unique().map(tuple)) == set(ODD.orders)
    assert set(runs["block"].max()) == {len(ODD.parts(0))}
    assert set(written["payable"]) == {0, 1} and written["jitter_ms"].max() > 200

    for path in (f"{STUDY}/protocol", f"/admin/runs/{played[0].participant}"):
        page = admin.text(path).lower()
        assert "probe" in page and "mapping" not in page


@pytest.mark.parametrize("model", BUILT_IN)
def test_every_model_simulates_it_and_scores_it_from_a_csv_file(model, tmp_path):
    trials = lvoc.simulate(model, n=4, seed=1, design=ODD)
    trials.to_csv(tmp_path / "trials.csv", index=False)
    assert lvoc.read_trials(tmp_path / "trials.csv")["points"].equals(trials["points"])
    assert (trials["points"][trials["payable"] == 0] == 0).all()
    scores = lvoc.log_likelihood(trials, model, seed=1)
    assert np.isfinite(scores).all()
    assert np.allclose(lvoc.log_likelihood(tmp_path / "trials.csv", model, seed=1), scores)
