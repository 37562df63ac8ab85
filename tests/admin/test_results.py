"""The pages of results, with the worker's jobs done in the test's own process."""

import io
import re
import subprocess
import sys
import zipfile
from functools import partial

import pandas as pd
import pytest

import lvoc
from lvoc.task.outcomes import error_rates
from lvoc_app.database.derived import job_files, jobs
from lvoc_app.exports.export import export
from lvoc_app.exports.request import ExportRequest
from lvoc_app.exports.selection import selection_for
from lvoc_app.jobs import leases
from lvoc_app.runs.oversight import exclude, withdraw
from lvoc_app.studies.store import set_state
from tests.admin.browsing import text_of
from tests.jobs.working import act_on, do_jobs, jobs_of, play_agents
from tests.serving import stored, study_spec

STUDY = "/admin/studies/stroop"
RESULTS, REPORT = f"{STUDY}/results?kind=agent", f"{STUDY}/report?kind=agent"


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
    fits = pd.read_parquet(exported(database, "fits", tmp_path / "fits.parquet"))
    again = lvoc.fit(
        lvoc.read_trials(exported(database, "trials", tmp_path / "t.parquet")), ["wsls"], 0
    )
    assert list(fits["model"]) == ["lvoc", "lvoc-global", "wsls", "sr"]
    assert fits.loc[2, ["bic", "threshold"]].tolist() == again.loc[0, ["bic", "threshold"]].tolist()
    text, own = admin.text(page), fits.iloc[0]
    assert f"{own.threshold:.2f} {own.threshold_low:.2f} to {own.threshold_high:.2f}" in text
    assert all(f"{bic:,.1f}" in text for bic in fits["bic"])
    figures = images(admin, page)
    assert [figure.mimetype for figure in figures] == ["image/svg+xml"] * 4
    assert all("Simulated data" in figure.text for figure in figures)
    assert "waiting its turn" in text_of(admin.post(f"{page}/fit"))
    assert jobs_of(database, "fit")[0].arguments["seed"] == 1


def test_a_partial_run_is_fitted_on_request_and_goes_out_of_date(admin, player, database):
    page = f"/admin/runs/{player.status()['run']['participant']}"
    assert "no rewarded trials to fit" in text_of(admin.post(f"{page}/fit"))
    player.play(blocks=1)
    player.send(player.answers()[:3])
    assert "Fit this partial run" in admin.text(page)
    admin.post(f"{page}/fit")
    do_jobs(database, "fit")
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


def test_the_overview_and_report_follow_fits_exclusions_and_withdrawals(
    admin, http, database, tmp_path, monkeypatch
):
    monkeypatch.setattr(lvoc, "analyze", partial(lvoc.analyze, skip=("diffusion", "group-fit")))
    first, second, third = (run.participant for run in play_agents(http, 3))
    assert "Drawing the figure" in admin.text(RESULTS)
    do_jobs(database, "overview")
    assert "for 3 runs" in admin.text(RESULTS)
    assert do_jobs(database, "overview") == 0

    do_jobs(database, "fit")
    act_on(database, exclude, first, "fell asleep")
    assert "Out of date" in admin.text(RESULTS)
    do_jobs(database, "overview")
    text = admin.text(RESULTS)
    assert "Out of date" not in text
    kept = [job.result for job in jobs_of(database, "fit")[1:]]
    assert "Totals over 2 runs" in text
    assert f"LVOC {sum(result['fits'][0]['bic'] for result in kept):,.0f} " in text
    assert "LVOC (simulated)" in images(admin, RESULTS)[0].text
    trials = exported(database, "trials", tmp_path / "trials.parquet")
    rates = error_rates(lvoc.read_trials(trials)).query("participant == @second")
    assert kept[0]["observed"] == dict(zip(rates["trial_type"], rates["error_rate"], strict=True))

    assert "waiting its turn" in text_of(admin.post(REPORT))
    do_jobs(database, "report")
    assert "Read the report" in admin.text(REPORT)
    report = f"{STUDY}/report/agent/report.html"
    assert "fell asleep" in admin.text(report)
    assert "Out of date" not in admin.text(report)
    lvoc.analyze(trials, tmp_path, seed=0, skip=("diffusion", "group-fit", "participant-fits"))
    with zipfile.ZipFile(io.BytesIO(admin.get(f"{STUDY}/report/agent/all.zip").data)) as archive:
        assert archive.read("regressions.csv") == (tmp_path / "regressions.csv").read_bytes()

    act_on(database, exclude, second, "so did this one")
    assert "Out of date" in admin.text(REPORT)
    assert "Out of date" in admin.text(report)
    act_on(database, withdraw, third)
    assert admin.get(report).status_code == 404
    assert {job.run_id for job in stored(database, jobs)} == {1, 2}
    assert {file.job_id for file in stored(database, job_files)} == {1, 2}


@pytest.mark.parametrize("spec", [study_spec(blind=True)])
def test_blindness_hides_every_result_until_the_study_closes(admin, player, database):
    page = f"/admin/runs/{player.play()['run']['participant']}"
    do_jobs(database, "fit")
    assert "Models compared" not in admin.text(page)
    for name in ("results", "report", "exports"):
        assert "Hidden until the study closes" in admin.text(f"{STUDY}/{name}")
    for path in (
        f"{page}/figures/errors.svg",
        f"{STUDY}/results/figure4.svg",
        f"{STUDY}/report/live/report.html",
    ):
        assert admin.get(path).status_code == 403
    assert admin.post(f"{STUDY}/report").status_code == 403
    assert [job.task for job in stored(database, jobs)] == ["fit"]
    with database.writing() as connection:
        set_state(connection, "stroop", "closed")
    assert "Models compared" in admin.text(page)
    assert "Simulated data" not in admin.get(f"{page}/figures/errors.svg").text


def test_empty_pages_say_what_to_do(admin, database):
    for name in ("results", "report"):
        assert "let simulated agents play" in admin.text(f"{STUDY}/{name}")
    assert "There are no runs" in text_of(admin.post(f"{STUDY}/report"))
    assert stored(database, jobs) == []


def test_the_gallery_computes_on_demand(admin, database):
    assert "Compute lin2016" in admin.text("/admin/gallery")
    assert admin.get("/admin/gallery/lin2016/report.html").status_code == 404
    assert admin.post("/admin/gallery/unknown").status_code == 404
    admin.post("/admin/gallery/lin2016")
    assert do_jobs(database, "reproduction") == 1
    assert "Compute lin2016" not in admin.text("/admin/gallery")
    assert "Simulated data" in admin.text("/admin/gallery/lin2016/report.html")
    assert [figure.mimetype for figure in images(admin, "/admin/gallery")] == ["image/svg+xml"]


def test_pages_the_worker_and_agents_import_no_compiler_or_plotting():
    script = (
        "import sys, flask, lvoc_app.admin, lvoc_app.agents, lvoc_app.jobs.worker;"
        "sys.modules['lvoc_app.admin'].register(flask.Flask('x'));"
        "assert 'lvoc_app.admin.results' in sys.modules;"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
