import pytest

from lvoc_app.database.tables import answers, runs
from lvoc_app.studies.store import change_study
from tests.serving import Player, everything, stored, study_spec

pytestmark = pytest.mark.on_both_databases

SLEEP = {"name": "hours", "kind": "number", "text": "Hours of sleep", "maximum": 24}
RULE = {"name": "rule", "kind": "text", "text": "Did <b>red</b> matter?"}
BEFORE = {"name": "sleep", "when": "before", "required": True, "items": [SLEEP]}


@pytest.fixture
def spec():
    return study_spec(questionnaires=[BEFORE, {"name": "probe", "items": [RULE]}])


def page(player, name):
    headers = {"Authorization": f"Bearer {player.token}"}
    return player.http.get(f"/s/stroop/{name}", headers=headers)


def test_the_code_and_the_debrief_wait_for_every_answer(http, player, database):
    assert player.status()["run"]["questionnaires"] == ["sleep"]
    assert "&lt;b&gt;red" not in page(player, "questionnaires").text + http.get("/s/stroop").text
    assert player.fill_in("probe", rule="early").status_code == 409
    status = player.play()
    assert (status["run"]["questionnaires"], status["farewell"]) == (["sleep", "probe"], None)
    assert "Did &lt;b&gt;red" in page(player, "questionnaires").json()["html"]
    player.fill_in("probe", rule="a\0b").raise_for_status()
    assert (player.status()["farewell"], page(player, "debrief").status_code) == (None, 403)
    player.fill_in("sleep", hours=7.5).raise_for_status()
    assert player.status()["farewell"]["ending"] == "finished"
    assert page(player, "debrief").is_success
    player.call("DELETE", "/run")
    assert not stored(database, answers)


def test_sending_again_never_overwrites(player, database):
    receipts = [player.fill_in("sleep", hours=hours).json() for hours in (7, 7, 3)]
    assert [receipt["conflict"] for receipt in receipts] == [False, False, True]
    assert [row.given for row in stored(database, answers)] == [{"hours": 7}]


def test_a_bad_answer_is_named_and_changes_nothing(player, database):
    before = everything(database)
    for sent in ({}, {"hours": 25}, {"hours": "7"}, {"hours": True}):
        reply = player.fill_in("sleep", **sent)
        assert reply.status_code == 422
        assert reply.json()["error"]["field"].startswith("answers.hours")
    assert everything(database) == before


def test_a_run_keeps_the_questions_that_it_began_with(player, database, spec):
    reworded = [BEFORE | {"items": [SLEEP | {"text": "Sleep"}]}, spec.questionnaires[1]]
    with database.writing() as connection:
        change_study(connection, "stroop", spec.changed(questionnaires=reworded))
    assert "Hours of sleep" in page(player, "questionnaires").text


def test_agents_and_those_who_fail_training_are_asked_nothing_more(http, player):
    agent = Player(http)
    agent.enrol(agent="random")
    assert agent.play()["farewell"]["ending"] == "finished"
    assert player.play(lambda trial: "red")["farewell"]["ending"] == "screened_out"


LINKED = {"id_parameter": "id", "keep_parameters": ["cond"], "private_parameters": ["pupil"]}


@pytest.mark.parametrize(
    "spec", [study_spec(recruiting=LINKED, questionnaires=[{"name": "probe", "items": [RULE]}])]
)
def test_free_text_loses_what_identifies_its_writer_and_nothing_else(http, database):
    player = Player(http)
    player.enrol(parameters={"id": "p07", "cond": "word", "pupil": "kim77"})
    player.play()
    player.fill_in("probe", rule="P07 (kim77) read the word").raise_for_status()
    player.call("PATCH", "/run", {"demographics": {"first_language": "Thai, p07"}})
    (answer,), (run,) = stored(database, answers), stored(database, runs)
    assert answer.given == {"rule": "[recruiter ID] ([recruiter ID]) read the word"}
    assert run.demographics["first_language"] == "Thai, [recruiter ID]"
