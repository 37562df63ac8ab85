"""Links, screening and endings."""

import math
from dataclasses import replace
from datetime import UTC, datetime

from lvoc_app.database.documents import read_document
from lvoc_app.runs.oversight import withdraw
from lvoc_app.studies.store import change_study, set_state
from tests.browser.studies import ServedStudy, quick_spec

PROLIFIC = {"recruiter": "prolific"}
CREDIT = "https://school.example/webstudy_credit.aspx?credit_token=SECRET&survey_code="
SONA = {"recruiter": "sona", "finished_url": CREDIT + "{id}"}
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Mobile/15E148 Safari/604.1"


def test_prolific_ids_give_one_run_each_and_open_nothing(new_study, new_person):
    study = new_study(recruiting=PROLIFIC)
    person = new_person(study.stored.spec.recruiting.link(study.link))
    assert "incomplete" in person.at("bad_link")
    link = f"{study.link}?PROLIFIC_PID=5f8a&STUDY_ID=s1&SESSION_ID=x2&other=3"
    twin = person.open(link).in_new_tab(link)
    twin.at("consent")
    person.enrol().at("ready")
    twin.on("consent", "Tab", "Enter")
    twin.on("keys", *twin.design.keys)
    person.at("taken_over")

    stranger = new_person(link)
    assert "already started" in stranger.at("already_enrolled")
    stranger.open(f"{study.link}#token={'a' * 43}").at("bad_link")

    twin.on("instructions", "Tab", "Enter")
    code = twin.finish(("ready", 5), ("break", 5))
    assert twin.return_address() == f"https://app.prolific.com/submissions/complete?cc={code}"
    run = study.run()
    assert (run.recruiter_id, run.recruiter_parameters) == (
        "5f8a",
        {"STUDY_ID": "s1", "SESSION_ID": "x2"},
    )
    assert study.change(read_document, run.consent_digest) == study.stored.spec.texts.consent


def test_sona_credits_no_run_that_is_unfinished(new_study, new_person):
    study = new_study(recruiting=SONA, screening={"color_blindness": True})
    person = new_person(f"{study.link}?id=11")
    person.on("consent", "Tab", "Tab", "Enter")
    assert (person.code("declined"), person.return_address()) == (study.code("declined"), None)

    person.open(f"{study.link}?id=12").on("consent", "Tab", "Enter")
    person.on("vision", "Tab", "ArrowDown", "Enter")
    assert person.code("color_blindness") == study.code("screened_out")
    person.page.reload()
    person.at("color_blindness")
    assert "SECRET" not in person.page.content()
    assert (study.runs(), study.leavers()) == ([], ["declined", "color_blindness"])

    person.open(f"{study.link}?id=13").on("consent", "Tab", "Enter")
    person.on("vision", "Tab", "Space", "Enter")
    person.on("keys", *person.design.keys)
    person.on("instructions", "Tab", "Enter")
    person.start("ready").play(5).at("break")
    assert "SECRET" not in person.page.content()


def test_keys_that_change_under_an_open_page_are_checked_again(new_study, new_person):
    study = new_study()
    person, spec = new_person(study.link), study.stored.spec
    design = spec.design.changed(keys=[f"Digit{number}" for number in range(1, 9)])
    study.change(change_study, spec.name, spec.changed(design=design))
    person.on("consent", "Tab", "Enter")
    person.on("keys", *spec.design.keys)
    person.on("failed", "Tab", "Enter")
    person.on("keys", *design.keys)
    person.at("instructions")


def test_phones_and_latecomers_take_no_place(new_study, new_person):
    study = new_study()
    phone = new_person(study.link, user_agent=IPHONE, viewport={"width": 390, "height": 800})
    assert phone.code("phone") == study.code("screened_out")
    study.change(set_state, study.stored.name, "closed")
    latecomer = new_person(study.link)
    latecomer.at("full")
    latecomer.page.reload()
    latecomer.at("full")
    assert latecomer.in_new_tab(study.link).code("full") == study.code("full")
    assert (study.runs(), study.leavers()) == ([], ["phone", "full"])


def test_a_broken_key_screens_out_and_is_forgotten_once_it_works(new_study, new_person):
    study = new_study(recruiting=PROLIFIC)
    person = new_person(f"{study.link}?PROLIFIC_PID=sticky")
    person.on("consent", "Tab", "Enter")
    person.on("keys", "Tab", "Enter")
    assert (person.code("keyboard"), study.leavers()) == (study.code("screened_out"), ["keyboard"])
    person.page.reload()
    person.enrol().at("ready")
    assert study.leavers() == []


def test_a_known_id_is_told_its_state_before_consent_in_a_full_study(new_study, new_person):
    study = new_study(recruiting=PROLIFIC, plan={"target_size": 1})
    link = f"{study.link}?PROLIFIC_PID=Kim"
    person = new_person(link).enrol()
    elsewhere = new_person(link.replace("Kim", "kim"))
    elsewhere.at("already_enrolled")
    again = person.in_new_tab(link.replace("Kim", "KIM"))
    again.on("instructions", "Tab", "Enter")
    again.finish(("ready", 5), ("break", 5))
    elsewhere.page.reload()
    elsewhere.at("already_ended")
    study.change(withdraw, study.run())
    elsewhere.page.reload()
    elsewhere.at("already_withdrawn")
    assert study.leavers() == ["withdrawn"]


def test_a_follow_up_says_when_to_come_back(new_study, new_person):
    first = new_study(recruiting=PROLIFIC)
    follows = {"follows": first.stored.name, "follow_after_hours": 48}
    second = new_study(recruiting=PROLIFIC | follows)
    person = new_person(f"{second.link}?PROLIFIC_PID=twice", timezone_id="UTC")
    person.at("not_eligible")
    person.open(f"{first.link}?PROLIFIC_PID=twice").enrol().finish(("ready", 5), ("break", 5))
    opens = datetime.fromtimestamp(math.ceil(first.run().ended_at / 60) * 60 + 48 * 3600, UTC)
    said = person.open(f"{second.link}?PROLIFIC_PID=twice").at("too_early")
    assert f"{opens:%A, %B} {opens.day}" in said


def test_someone_from_another_study_is_turned_away(new_study, new_person):
    first, second = (
        new_study(recruiting=PROLIFIC, screening={"other_studies": True}) for _ in range(2)
    )
    person = new_person(f"{first.link}?PROLIFIC_PID=veteran").enrol()
    person.open(f"{second.link}?PROLIFIC_PID=VETERAN")
    assert person.code("other_study") == second.code("screened_out")
    assert second.runs() == []


def test_a_pilot_link_starts_a_run_each_time_but_a_reload_resumes(new_study, new_person):
    study = new_study(recruiting=PROLIFIC)
    link = study.ticket_link("pilot")
    person = new_person(link).enrol()
    person.start("ready").play(5).at("break")
    person.page.reload()
    assert person.finish(("break", 5)) == "PILOT"
    assert "Pilot run" in person.page.inner_text("header")
    person.open(link).enrol().at("ready")
    assert [run.kind for run in study.runs()] == ["pilot", "pilot"]


def test_under_a_sub_path(serve, server_settings, new_person):
    prefix = "/labs/stroop"
    settings = replace(server_settings, public_url=f"http://127.0.0.1{prefix}")
    study = ServedStudy(serve(quick_spec(), settings, worker=False), "stroop")
    person, asked = new_person("about:blank"), []
    person.page.on("request", lambda request: asked.append(request.url))
    person.open(f"{study.server.url}{prefix}/").enrol().finish(("ready", 5), ("break", 5))
    person.page.wait_for_selector("[data-debrief] p")
    assert study.played() == person.pressed
    assert [url for url in asked if not url.startswith(f"{study.server.url}{prefix}/")] == []
