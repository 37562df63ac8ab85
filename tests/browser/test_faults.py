"""After each fault, the stored trials equal the keys that were pressed, once each."""

import threading

import httpx
import pytest

from lvoc_app.database.tables import runs, trials
from tests.browser.person import BLOCK_STORAGE, Person

WITH_ID = {"recruiting": {"id_parameter": "id"}}
FILL_STORAGE = """() => { Storage.prototype.setItem = () => {
    throw new DOMException("Full.", "QuotaExceededError"); }; }"""


@pytest.fixture
def study(new_study):
    return new_study(**WITH_ID)


@pytest.fixture
def link(study, network):
    return network.route(f"{study.link}?id=ann")


@pytest.fixture
def person(new_person, link):
    return new_person(link).enrol()


def assert_complete(study, person, code):
    assert code == study.code("finished")
    assert study.played() == person.pressed
    assert len(person.pressed) == 10


def test_offline_for_a_whole_block(study, network, person):
    person.at("ready")
    network.cut()
    person.start("ready").play(5)
    assert "check your connection" in person.stranded()
    assert study.played() == []
    network.mend()
    assert_complete(study, person, person.finish(("break", 5)))


def test_every_reply_is_lost_once_after_its_commit(study, network, link, new_person):
    answered = []

    def lose_every_other(path, forward):
        answered.append(forward())
        return None if len(answered) % 2 else answered[-1]

    network.fault = lose_every_other
    person = new_person(link).enrol()
    assert_complete(study, person, person.finish(("ready", 5), ("break", 5)))
    assert len(answered) >= 12


def test_requests_are_delayed_repeated_and_reordered(study, network, person):
    held, release = [], threading.Event()

    def disorder(path, forward):
        if not path.endswith("/responses"):
            return forward()
        held.append(forward)
        if len(held) == 1:  # outlasts the block, so feedback cannot be waiting for it
            release.wait(60)
            return httpx.Response(504, text="<h1>Gateway time-out</h1>")
        reply = forward()
        for earlier in reversed(held):
            earlier().raise_for_status()
        return reply

    network.fault = disorder
    person.start("ready").play(5).at("waiting")
    release.set()
    assert_complete(study, person, person.finish(("break", 5)))
    assert len(held) >= 3


def test_reloads_during_a_stimulus_and_at_a_break(study, person):
    before = study.run()
    stimulus = person.start("ready").play(2).see()
    person.page.reload()
    assert person.start("paused").see() == stimulus
    person.answer(stimulus)
    person.play(2).at("break")
    person.page.reload()
    assert_complete(study, person, person.finish(("break", 5)))
    after = study.run()
    assert (after.session, after.group, after.key_map) == (3, before.group, before.key_map)
    assert study.marked("reshown") == [2]
    person.page.reload()
    assert person.code("finished") == study.code("finished")


def test_a_reload_during_feedback_keeps_the_unsent_trial(new_study, network, new_person):
    study = new_study(design={"phases": ["training", "transfer"], "training_wrong_ms": 10_000})
    person = new_person(network.route(study.link)).enrol().start("training")
    network.cut()
    person.play(1, lambda word, ink: "blue" if ink == "red" else "red")
    person.page.evaluate("until(() => drawn.at(-1).text.startsWith('The right key'))")
    person.page.reload()
    person.stranded()
    network.mend()
    person.start("paused").play(1).see()
    person.page.reload()
    person.at("paused")
    assert study.played() == person.pressed
    assert study.marked("reshown") == []


def test_the_tab_is_closed_with_unsent_trials_and_reopened(study, network, link, person):
    person.start("ready")
    network.cut()
    person.play(3).see()
    later = person.in_new_tab("about:blank")
    person.page.close()
    network.mend()
    assert_complete(study, later, later.open(link).finish(("paused", 2), ("break", 5)))
    assert study.marked("reshown") == [3]


def test_a_second_tab_takes_over_and_the_first_can_take_it_back(study, link, person):
    person.start("ready").play(2).see()
    second = person.in_new_tab(link)
    assert "another tab" in person.at("taken_over")
    person.press("KeyA")
    second.start("paused").play(3).at("break")
    person.page.bring_to_front()
    person.on("taken_over", "Tab", "Enter")
    second.at("taken_over")
    assert_complete(study, person, person.finish(("break", 5)))


def test_another_browser_takes_over_by_a_reentry_link(study, person, new_person):
    person.start("ready").play(5).at("break")
    other = new_person(study.reentry_link())
    other.on("keys", *other.design.keys)
    assert "token" not in other.page.url
    other.pressed = list(person.pressed)
    other.start("break").play(5).at("finished")
    person.start("break").play(1, lambda word, ink: word).at("taken_over")
    assert_complete(study, other, other.code("finished"))
    assert study.marked("reshown") == [5]


def test_storage_is_blocked(study, network, link, page):
    page.add_init_script(BLOCK_STORAGE)
    page.on("dialog", lambda dialog: dialog.accept())
    person = Person(page).open(link).enrol().start("ready").play(1)
    network.cut()
    person.play(2).see()
    page.reload()
    person.stranded()
    network.mend()
    assert_complete(study, person, person.finish(("paused", 2), ("break", 5)))
    assert study.run().environment["storage"] is False


def test_storage_fills_up(study, network, person):
    person.page.on("dialog", lambda dialog: dialog.accept())
    person.start("ready")
    network.cut()
    person.play(1).page.evaluate(FILL_STORAGE)
    person.play(2).see()
    person.page.reload()
    network.mend()
    assert_complete(study, person, person.finish(("paused", 2), ("break", 5)))


def test_no_code_until_the_last_upload_succeeds(study, network, person):
    last = person.start("ready").play(5).start("break").play(4).see()
    full_disk = {"error": {"code": "unavailable", "message": "Try again.", "field": None}}
    network.fault = lambda path, forward: httpx.Response(503, json=full_disk)
    person.answer(last)
    person.stranded()
    assert study.code("finished") not in person.page.content()
    network.fault = lambda path, forward: httpx.Response(200, text="<p>Sign in to the Wi-Fi</p>")
    person.page.reload()
    person.stranded()
    assert study.run().state == "active"
    network.mend()
    assert_complete(study, person, person.code("finished"))


def test_the_next_person_delivers_what_was_left_unsent(study, network, link, person):
    person.start("ready")
    network.cut()
    person.play(3).see()
    person.open("about:blank")
    network.mend()
    person.open(link.replace("ann", "bob")).at("consent")
    assert study.played() == person.pressed


def test_after_a_restore_the_run_goes_back_and_marks_what_is_shown_again(study, person):
    person.start("ready").play(5).at("break")
    run = study.run()

    def restore(connection):
        connection.execute(trials.delete().where(trials.c.run_id == run.id, trials.c.position > 2))
        back = {"slot": 0, "block": 1, "saved": 3, "rewarded_saved": 3}
        connection.execute(runs.update().where(runs.c.id == run.id), back)

    study.change(restore)
    person.start("break").play(1).on("failed", "Tab", "Enter")
    del person.pressed[3:]
    assert_complete(study, person, person.finish(("paused", 2), ("break", 5)))
    assert study.marked("reshown")[:3] == [3, 4, 5]
