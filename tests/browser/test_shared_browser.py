"""One person never reaches another's run in a browser that they share."""

import pytest

from tests.browser.person import BLOCK_STORAGE, Person

STATION = {"recruiter": "station"}


def back(person):
    """The page reloads itself on the way, which Playwright's own Back would take as a failure."""
    person.page.evaluate("history.back()")


def shows_no_run(person, screen):
    assert "ask the experimenter" in person.at(screen)
    assert (
        not person.page.locator("#withdraw, .code, [data-debrief] p").filter(visible=True).count()
    )


@pytest.mark.parametrize("storage", ["", BLOCK_STORAGE], ids=["stored", "blocked"])
def test_back_at_a_lab_station_leads_to_no_earlier_run(new_study, page, storage):
    study = new_study(recruiting=STATION)
    page.add_init_script(storage)
    person = Person(page).open(study.ticket_link("live", "first"))
    person.enrol().finish(("ready", 5), ("break", 5))
    person.open(f"{study.server.url}/admin/sign-in")
    person.open(study.ticket_link("live", "second")).at("consent")
    page.go_back()
    page.go_back()
    shows_no_run(person, "station")
    page.reload()
    shows_no_run(person, "station")
    page.go_forward()
    page.go_forward()
    person.enrol().at("ready")
    assert [run.rewarded_saved for run in study.runs()] == [10, 0]


def test_links_pasted_into_one_tab_retire_the_first_and_deliver_its_trials(
    new_study, network, new_person
):
    study = new_study(recruiting=STATION)
    first, second = (network.route(study.ticket_link("live", label)) for label in ("a", "b"))
    person = new_person(first).enrol().start("ready")
    network.fault = lambda path, forward: None if path.endswith("responses") else forward()
    person.play(3).see()
    person.open(second).enrol().at("ready")
    network.mend()
    back(person)
    shows_no_run(person, "station")
    person.press("Space", "KeyA")
    person.in_new_tab(first).at("already_enrolled")
    person.in_new_tab(study.link.replace(study.server.url, network.url)).at("station")
    person.in_new_tab(second).on("instructions", "Tab", "Enter")
    assert [study.played(run) for run in study.runs()] == [person.pressed, []]


def test_the_next_id_retires_an_open_tab_and_the_earlier_link(new_study, new_person):
    study = new_study(recruiting={"id_parameter": "id"})
    ann = new_person(f"{study.link}?id=ann").enrol()
    ann.at("ready")
    bob = ann.in_new_tab(f"{study.link}?id=bob").enrol()
    shows_no_run(ann, "retired")
    bob.in_new_tab(f"{study.link}?id=ann").at("already_enrolled")
    bob.page.reload()
    bob.at("instructions")


def test_a_link_without_an_id_asks_whose_run_it_holds(new_study, new_person):
    study = new_study()
    first = new_person(study.link).enrol()
    first.start("ready").play(5).at("break")
    again = first.in_new_tab(study.link)
    again.on("returning", "Tab", "Enter")
    again.at("break")
    other = first.in_new_tab(study.link)
    other.on("returning", "Tab", "Tab", "Enter")
    other.enrol().at("ready")
    shows_no_run(again, "retired")
    first.page.reload()
    shows_no_run(first, "retired")
    assert [run.rewarded_saved for run in study.runs()] == [5, 0]


def test_a_reentry_link_is_remembered_under_the_id_and_keeps_a_study_blind(new_study, new_person):
    payment = {"bonus_per_point": "0.01"}
    study = new_study(recruiting={"id_parameter": "id"}, blind=True, payment=payment)
    link = f"{study.link}?id=Ann"
    owner = new_person(link).enrol()
    owner.finish(("ready", 5), ("break", 5))
    assert "50 in all" in owner.at("finished")
    invited = new_person(study.reentry_link())
    invited.at("finished")
    invited = invited.in_new_tab(link)
    assert invited.code("finished") == study.code("finished")
    assert not any(word in invited.at("finished") for word in ("earned", "bonus"))
