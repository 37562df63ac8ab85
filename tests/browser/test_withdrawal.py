"""Withdrawing, on a good connection and a bad one."""

import pytest

from lvoc_app.database.erasure import finish_erasures
from lvoc_app.database.tables import runs
from lvoc_app.runs.oversight import withdraw

BACK = "https://school.example/back?who={id}&run={participant}"


@pytest.fixture
def study(new_study):
    return new_study(recruiting={"id_parameter": "id", "withdrawn_url": BACK})


@pytest.fixture
def link(study, network):
    return network.route(f"{study.link}?id=21")


@pytest.fixture
def person(new_person, link):
    person = new_person(link).enrol().start("ready").play(2)
    person.press("Escape")
    person.at("paused")
    return person


@pytest.fixture
def assert_withdrawn(study, person):
    address = BACK.format(id=21, participant=study.run().participant)

    def check(tab=person):
        assert (tab.code("withdrawn"), tab.return_address()) == (study.code("withdrawn"), address)
        assert (study.runs(), study.leavers()) == ([], ["withdrawn"])
        kept = tab.page.evaluate("Object.keys(localStorage).join()")
        assert "queue" not in kept
        assert "letter" not in kept

    return check


def test_by_keyboard_after_going_back_once(study, person, assert_withdrawn, accessible):
    person.press("Tab", "Tab", "Tab", "Space")
    accessible(person.page)
    assert "scrambled form of your ID" in person.page.inner_text("dialog")
    person.press("Enter")  # the safe choice has the focus
    person.page.wait_for_selector("h1:focus")
    person.start("paused").play(3).at("break")
    person.withdraw()
    assert_withdrawn()
    assert "backups" in person.at("withdrawn")


def test_one_that_is_confirmed_offline_is_sent_on_return(network, link, person, assert_withdrawn):
    network.cut()
    person.withdraw()
    person.stranded()
    later = person.in_new_tab("about:blank")
    person.page.close()
    network.mend()
    assert_withdrawn(later.open(link))


def test_the_next_person_delivers_it_too(study, network, link, person):
    network.cut()
    person.withdraw()
    person.stranded()
    person.open("about:blank")
    network.mend()
    with person.page.expect_response(lambda reply: reply.request.method == "DELETE"):
        person.open(link.replace("id=21", "id=22"))
    assert study.runs() == []


def test_a_lost_reply_keeps_the_return_address(network, person, assert_withdrawn):
    def lose_the_reply(path, forward):
        forward()
        network.mend()

    network.fault = lose_the_reply
    person.withdraw()
    assert_withdrawn()


def test_the_researchers_withdrawal_ends_the_task(study, person, assert_withdrawn):
    person.start("paused").see()
    study.change(withdraw, study.run())
    person.press("KeyA")
    assert_withdrawn()


def test_the_page_says_erased_only_once_it_is_true(study, person):
    with study.server.database() as database:
        with database.reading() as export:
            export.execute(runs.select()).all()
            person.withdraw()
            assert "still removing" in person.at("withdrawn")
            assert "is erased" not in person.at("withdrawn")
        assert finish_erasures(database, study.server.settings.data)
    person.page.get_by_text("your data is erased").wait_for()
    assert "still removing" not in person.at("withdrawn")
