"""The pages of results, with the worker's jobs done in the test's own process."""

import io
import json
import re
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import lvoc
from lvoc.task.outcomes import error_rates
from lvoc_app.database.derived import job_files, jobs
from lvoc_app.exports.export import export
from lvoc_app.exports.request import ExportRequest
from lvoc_app.exports.selection import selection_for
from lvoc_app.jobs import leases
from lvoc_app.runs.oversight import withdraw
from lvoc_app.studies.store import set_state
from tests.admin.browsing import text_of
from tests.jobs.working import Wavering, act_on, do_jobs, jobs_of, play_agents
from tests.serving import exclude, stored, study_spec

STUDY = "/admin/studies/stroop"
RESULTS, REPORT = f"{STUDY}/results?kind=agent", f"{STUDY}/report?kind=agent"
SAME = ["bic", "threshold", "draws"]
QUICK = ("diffusion", "participant-fits", "population")
EXAMPLE = f"{Path(__file__).parents[2]}/docs/examples/q_learning.py:QLearner"


def images(admin, path):
    sources = re.findall(r'<figure>\s*<img src="([^"]+)"', admin.get(path).text)
    return [admin.get(source.replace("&amp;", "&")) for source in sources]


def exported(database, table, path):
    request = ExportRequest("stroop", "agent", "parquet", table)
    with database.reading() as connection:
        path.write_bytes(b"".join(export(connection, selection_for(connection, request), request)))
    return path


def fail_next(database, task):
    job = leases.claim(database, [task])
    with database.writing() as connection:
        leases.fail(connection, job, "<b>Out of luck</b>")


@pytest.mark.parametrize("backend", ["postgres"])
def test_a_run_is_shown_beside_the_fit_that_its_export_gives(admin, http, database, tmp_path):
    page = f"/admin/runs/{play_agents(http, 1)[0].participant}"
    assert "waiting its turn" in admin.text(page)
    do_jobs(database, "fit")
    assert "The parameters of LVOC" in admin.text(page)
    assert images(admin, page) == []
    assert "Fitted 1 Waiting for a fit 0" in admin.text(RESULTS)
    assert "still to come for 1 run" in admin.text(RESULTS)
    do_jobs(database, "details")
    fits = pd.read_parquet(exported(database, "fits", tmp_path / "fits.parquet"))
    again = lvoc.fit(
        lvoc.read_trials(exported(database, "trials", tmp_path / "t.parquet")), ["wsls"], 0
    )
    assert list(fits["model"]) == ["lvoc", "wsls", "sr"]
    assert fits.loc[1, SAME].tolist() == again.loc[0, SAME].tolist()
    text, own = admin.text(page), fits.iloc[0]
    assert f"{own.threshold:.2f} {own.threshold_low:.2f} to {own.threshold_high:.2f}" in text
    assert all(f"{bic:,.1f}" in text for bic in fits["bic"])
    figures = images(admin, page)
    assert [figure.mimetype for figure in figures] == ["image/svg+xml"] * 5
    assert all("Simulated data" in figure.text for figure in figures)
    traced = pd.read_parquet(exported(database, "latents", tmp_path / "latents.parquet"))
    expected = lvoc.latents(tmp_path / "t.parquet", fits, 0).query("phase != 'training'")
    assert traced["value"].tolist() == expected["value"].tolist()
    assert "waiting its turn" in text_of(admin.post(f"{page}/fit"))
    assert jobs_of(database, "fit")[0].arguments["seed"] == 1


def test_a_partial_run_is_fitted_on_request_and_goes_out_of_date(admin, player, database):
    page = f"/admin/runs/{player.status()['run']['participant']}"
    assert "no rewarded trials to fit" in text_of(admin.post(f"{page}/fit"))
    player.play(blocks=1)
    player.send(player.answers()[:3])
    assert "Fit this partial run" in admin.text(page)
    admin.post(f"{page}/fit")
    do_jobs(database, "fit", "details")
    assert "LVOC could not be fitted" in admin.text(page)
    assert len(images(admin, page)) == 3
    player.play(blocks=1)
    assert "rests on the first 3 trials; the run now has 16" in admin.text(page)
    player.play()
    assert [job.state for job in jobs_of(database, "fit")] == ["pending"]


def test_a_failed_fit_says_why_and_can_be_tried_again(admin, http, database):
    (played,) = play_agents(http, 1)
    fail_next(database, "fit")
    assert "The fit failed. <b>Out of luck</b>" in admin.text(f"/admin/runs/{played.participant}")
    assert f"The fit failed for {played.participant}" in admin.text(RESULTS)
    fail_next(database, "overview")
    assert "The figure failed" in admin.text(RESULTS)
    assert {job.state for job in stored(database, jobs)} == {"failed"}
    admin.post(f"{STUDY}/results/retry?kind=agent")
    assert {job.state for job in stored(database, jobs)} == {"pending"}


@pytest.mark.parametrize("backend", ["postgres"])
def test_the_overview_and_report_follow_fits_exclusions_and_withdrawals(
    admin, http, database, tmp_path, monkeypatch
):
    monkeypatch.setattr(lvoc, "analyze", partial(lvoc.analyze, skip=("diffusion",)))
    first, second, third = (run.participant for run in play_agents(http, 3))
    assert "Drawing the figure" in admin.text(RESULTS)
    do_jobs(database, "overview")
    assert "shows 3 participants" in admin.text(RESULTS)
    assert do_jobs(database, "overview") == 0

    do_jobs(database, "fit", "details")
    act_on(database, exclude, first, "fell asleep")
    assert "Out of date" in admin.text(RESULTS)
    do_jobs(database, "overview")
    text = admin.text(RESULTS)
    assert "Out of date" not in text
    kept = [job.result for job in jobs_of(database, "details") if job.run_id > 1]
    assert "Totals over 2 participants" in text
    total = sum(result["fits"][0]["log_evidence"] for result in kept)
    assert f"LVOC −{-total:,.0f} " in text
    assert f"/admin/runs/{second}#fit" in admin.get(RESULTS).text
    errors, selection, courses = images(admin, RESULTS)
    assert "LVOC (simulated)" in errors.text
    assert "Protected exceedance" in selection.text
    assert "Prediction error" in courses.text
    trials = exported(database, "trials", tmp_path / "trials.parquet")
    rates = error_rates(lvoc.read_trials(trials))["error_rate"]
    shown = admin.get(f"{STUDY}/results/overview/observed.json?kind=agent").data
    assert sorted(c["error_rate"] for run in json.loads(shown).values() for c in run) == sorted(
        rates
    )

    assert "Write the report for 2 participants" in admin.text(REPORT)
    assert "waiting its turn" in text_of(admin.post(REPORT))
    do_jobs(database, "report")
    report = f"{STUDY}/report/agent/report.html"
    assert "fell asleep" in admin.text(report)
    assert "Back to the admin pages" in admin.text(report)
    lvoc.analyze(trials, tmp_path, seed=0, skip=QUICK)
    with zipfile.ZipFile(io.BytesIO(admin.get(f"{STUDY}/report/agent/all.zip").data)) as archive:
        assert archive.read("regressions.csv") == (tmp_path / "regressions.csv").read_bytes()
    download = admin.get(
        re.search(r'href="([^"]+)" download>Download it', admin.get(REPORT).text)[1]
    )
    saved_as = download.headers["Content-Disposition"]
    assert re.search(r"=stroop-agent-report-\d{4}-\d\d-\d\d\.html$", saved_as)
    assert not re.findall(r'<a [^>]*href="(?!#|https:)', download.text)

    with database.writing() as connection:
        set_state(connection, "stroop", "closed")
    assert "Out of date" not in admin.text(REPORT)
    admin.post(f"/admin/runs/{second}/fit")
    do_jobs(database, "fit")
    assert "Out of date" in admin.text(REPORT)
    assert "Out of date" in admin.text(report)
    act_on(database, withdraw, third)
    assert admin.get(report).status_code == 404
    assert {job.run_id for job in stored(database, jobs)} == {1, 2}
    assert {file.job_id for file in stored(database, job_files)} == {1, 2}


def test_a_refused_fit_is_not_counted_as_fitted(admin, http, database):
    class Absent(Wavering):
        def respond(self, word, ink):
            return None, 3000

    play_agents(http, 1, Absent)
    do_jobs(database, "fit", "details")
    assert "Fitted 0 Waiting for a fit 0 Could not be fitted 1" in admin.text(RESULTS)


@pytest.mark.parametrize("spec", [study_spec(plan={"models": ["wsls"], "predictors": ["group"]})])
def test_the_population_is_fitted_as_the_plan_says(admin, http, database):
    first, *_ = play_agents(http, 9)
    admin.post(f"{STUDY}/results/population?kind=agent")
    do_jobs(database, "population")
    text = admin.text(RESULTS)
    assert "The estimates for Win-stay" in text
    table = admin.get(f"{STUDY}/results/population/population.csv?kind=agent").data
    effect = pd.read_csv(io.BytesIO(table), index_col="name").loc["threshold:group", "mean"]
    assert f"threshold:group {effect:.3g}".replace("-", "−") in text
    assert [figure.mimetype for figure in images(admin, RESULTS)] == ["image/svg+xml"] * 2
    act_on(database, exclude, first.participant, "fell asleep")
    assert "Fit the population again" in admin.text(RESULTS)


@pytest.mark.parametrize("spec", [study_spec(plan={"models": ["wsls"]})])
def test_a_researchers_model_reaches_runs_that_were_fitted_without_it(admin, http, database):
    page = f"/admin/runs/{play_agents(http, 1)[0].participant}"
    do_jobs(database, "fit", "details")
    admin.get(RESULTS)
    do_jobs(database, "overview", own_models=(EXAMPLE,))
    assert do_jobs(database, "fit", "details", own_models=(EXAMPLE,)) == 2
    model = lvoc.models.resolve(EXAMPLE)
    assert f"The parameters of {model.title}" in admin.text(page)
    assert model.parameter("learning_rate").meaning in admin.text(page)


@pytest.mark.parametrize("spec", [study_spec(plan={"models": ["wsls"]})])
def test_a_score_that_does_not_apply_is_a_dash(admin, http, database):
    """A model has no frequency unless there is another."""
    play_agents(http, 1)
    do_jobs(database, "fit", "details")
    admin.get(RESULTS)
    do_jobs(database, "overview")
    assert re.search(r"Win-stay, lose-shift −?\d+ 1 − − ", admin.text(RESULTS))


@pytest.mark.parametrize("spec", [study_spec(plan={"models": ["QLearner"]})])
def test_a_planned_model_that_the_server_lacks_is_named(admin, http, database):
    play_agents(http, 1)
    admin.get(RESULTS)
    do_jobs(database, "overview")
    assert "start the server with --model" in admin.text(RESULTS)


def test_a_run_without_trials_offers_no_report(admin, player):
    assert "No trials yet" in admin.text(f"{STUDY}/report")
    assert "There are no trials" in text_of(admin.post(f"{STUDY}/report"))


@pytest.mark.parametrize("spec", [study_spec(blind=True)])
def test_blindness_hides_every_result_until_the_study_closes(admin, player, database):
    page = f"/admin/runs/{player.play()['run']['participant']}"
    do_jobs(database, "fit", "details")
    assert "Models compared" not in admin.text(page)
    for name in ("results", "report", "exports"):
        assert "Hidden until the study closes" in admin.text(f"{STUDY}/{name}")
    for path in (
        f"{page}/figures/errors.svg",
        f"{STUDY}/results/overview/errors.svg",
        f"{STUDY}/report/live/report.html",
    ):
        assert admin.get(path).status_code == 403
    assert admin.post(f"{STUDY}/report").status_code == 403
    assert [job.task for job in stored(database, jobs)] == ["details"]
    with database.writing() as connection:
        set_state(connection, "stroop", "closed")
    assert "Models compared" in admin.text(page)
    assert "Simulated data" not in admin.get(f"{page}/figures/errors.svg").text


def test_empty_pages_say_what_to_do(admin, database):
    for name in ("results", "report"):
        assert "let simulated agents play" in admin.text(f"{STUDY}/{name}")
    assert "There are no trials" in text_of(admin.post(f"{STUDY}/report"))
    assert stored(database, jobs) == []


def test_the_gallery_computes_on_demand(admin, database):
    assert "Compute lin2016" in admin.text("/admin/gallery")
    assert admin.get("/admin/gallery/lin2016/report.html").status_code == 404
    assert admin.post("/admin/gallery/unknown").status_code == 404
    admin.post("/admin/gallery/lin2016")
    assert do_jobs(database, "reproduction") == 1
    assert "Compute lin2016" not in admin.text("/admin/gallery")
    text = admin.text("/admin/gallery/lin2016/report.html")
    assert "Simulated data" in text
    assert "Back to the model gallery" in text
    assert [figure.mimetype for figure in images(admin, "/admin/gallery")] == ["image/svg+xml"]


def test_pages_the_worker_and_agents_import_no_compiler_or_plotting():
    script = (
        "import sys, flask, lvoc_app.admin, lvoc_app.agents, lvoc_app.jobs.worker;"
        "sys.modules['lvoc_app.admin'].register(flask.Flask('x'));"
        "assert 'lvoc_app.admin.results' in sys.modules;"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
