import re

import pytest

from lvoc_app.studies.recruiting import ENDINGS
from lvoc_app.studies.store import create_study, set_state, study_named
from tests.serving import Player, study_spec

CREDIT = "https://school.example/credit?credit_token=SECRET&survey_code={id}"


@pytest.fixture
def spec():
    recruiting = {"recruiter": "sona", "finished_url": CREDIT}
    return study_spec(recruiting=recruiting, texts={"debrief": "The **rule** was"})


def add_study(database, name, state=None):
    with database.writing() as connection:
        create_study(connection, study_spec(name=name))
        if state:
            set_state(connection, name, state)


def test_the_root_leads_to_the_only_open_study(http, database):
    add_study(database, "draft")
    assert http.get("/?id=12&a=%25b").headers["Location"] == "/s/stroop?id=12&a=%25b"
    add_study(database, "second", "open")
    reply = http.get("/")
    assert reply.status_code == 404
    assert "stroop" not in reply.text


def test_the_page_gives_nothing_away_and_sets_no_cookie(http, database, spec):
    reply = http.get("/s/stroop?id=12")
    with database.reading() as connection:
        secret = study_named(connection, "stroop").secret
    codes = [spec.recruiting.departure(ending, "12", secret).code for ending in ENDINGS]
    for hidden in (*codes, secret, "SECRET", "rule", "ink_only", "group", "mapping_", "transfer"):
        assert hidden not in reply.text
    assert "Set-Cookie" not in reply.headers


def test_the_debrief_takes_a_finished_run_of_that_study(http, database):
    add_study(database, "second")
    player = Player(http)
    player.enrol(parameters={"id": "12"}).raise_for_status()
    headers = {"Authorization": f"Bearer {player.token}"}
    assert http.get("/s/stroop/debrief").status_code == 401
    assert http.get("/s/stroop/debrief", headers=headers).status_code == 403
    player.play()
    assert http.get("/s/second/debrief", headers=headers).status_code == 401
    html = http.get("/s/stroop/debrief", headers=headers).json()["html"]
    assert html == "<p>The <strong>rule</strong> was</p>\n"


def test_a_browser_checks_every_file_again_so_an_upgrade_leaves_none_stale(http):
    files = set(re.findall(r'"(/static/[^"]+)"', http.get("/s/stroop").text))
    assert len(files) > 15
    for file in files:
        reply = http.get(file).raise_for_status()
        assert reply.headers["Cache-Control"] == "no-cache"
        assert http.get(file, headers={"If-None-Match": reply.headers["ETag"]}).status_code == 304
