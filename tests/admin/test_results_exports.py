import io

import httpx
import pandas as pd
import pytest

from lvoc_app.admin.results.exports import MOST_AT_ONCE
from lvoc_app.database.tables import runs
from lvoc_app.exports.download import BROKEN_OFF
from lvoc_app.studies.store import change_study
from tests.admin.browsing import arrive, text_of
from tests.jobs.working import play_agents
from tests.serving import AGENT_KEY, PASSWORD, SHORT, stored, study_spec

DOWNLOAD = "/admin/studies/stroop/download"


@pytest.mark.on_both_databases
def test_a_download_holds_what_was_pressed(admin, http):
    (played,) = play_agents(http, 1)
    with admin.get(f"{DOWNLOAD}?kind=agent&format=parquet") as response:
        assert "stroop-agent-trials.parquet" in response.headers["Content-Disposition"]
        table = pd.read_parquet(io.BytesIO(response.data))
    assert table[["key", "rt_ms"]].to_dict("records") == [
        {"key": press["key"], "rt_ms": press["rt_ms"]} for press in played.pressed
    ]


def test_an_empty_study_shows_how_to_get_data(admin):
    page = admin.get("/admin/studies/stroop/exports").text
    assert "No live runs yet" in " ".join(page.split())
    assert f"LVOC_AGENT_KEY={AGENT_KEY} lvoc agents http://localhost --study stroop" in page


@pytest.mark.parametrize("spec", [study_spec(blind=True)])
@pytest.mark.parametrize(
    ("query", "status"),
    [("", 403), ("kind=all", 403), ("format=xls", 422), ("kind=pilot&design=x", 422)],
)
def test_refusals_come_before_any_data(admin, query, status):
    assert admin.get(f"{DOWNLOAD}?{query}").status_code == status


def test_downloads_are_limited_and_an_abandoned_one_frees_its_place(admin, monkeypatch):
    monkeypatch.setattr(
        "lvoc_app.admin.results.exports.stream_export", lambda *_: (b"x" for _ in "ab")
    )
    under_way = [admin.get(DOWNLOAD) for _ in range(MOST_AT_ONCE)]
    assert "downloads are under way" in text_of(admin.get(DOWNLOAD))
    for response in under_way:
        response.close()
    with admin.get(DOWNLOAD) as response:
        assert response.data == b"xx"


def test_a_download_that_fails_midway_never_looks_whole(serve, http, database):
    play_agents(http, 1)
    with database.writing() as connection:
        connection.execute(runs.update().values(roles={"no such role": 1}))
        connection.exec_driver_sql("DELETE FROM jobs")
    received = io.BytesIO()
    with httpx.Client(base_url=serve().url, timeout=120) as browser:
        token = browser.get("/admin/sign-in").text.split('name="csrf_token" value="')[1]
        browser.post(
            "/admin/sign-in", data={"csrf_token": token.split('"')[0], "password": PASSWORD}
        )
        with (
            browser.stream("GET", f"{DOWNLOAD}?kind=agent&table=participants") as response,
            pytest.raises(httpx.TransportError),
        ):
            received.writelines(response.iter_bytes())
    assert received.getvalue().endswith(BROKEN_OFF)
    with pytest.raises(pd.errors.ParserError):
        pd.read_csv(io.BytesIO(received.getvalue()))


def test_runs_of_all_kinds_come_together_only_for_a_design_that_was_chosen(admin, http, database):
    play_agents(http, 2)
    with database.writing() as connection:
        change_study(connection, "stroop", study_spec(SHORT | {"deadline_ms": 2000}))
    arrive(http).play()
    earlier, _, later = (run.design_digest[:8] for run in stored(database, runs))
    page = admin.text("/admin/studies/stroop/exports?kind=live")
    assert f"{later}: 1 live" in page and f"{earlier}: 2 agent" in page
    assert "1 run still being fitted" in page
    assert "choose a design" in text_of(admin.get(f"{DOWNLOAD}?kind=all"))
    with admin.get(f"{DOWNLOAD}?kind=all&design={earlier}&table=fits") as response:
        assert f"-design-{earlier}-incomplete.csv" in response.headers["Content-Disposition"]
