"""Keyboards, tabs and screens as they come."""

import io

import pytest
from PIL import Image

from lvoc.task.design import PAPER

AZERTY = dict(zip(PAPER.keys, "qsdfjklm", strict=True))
HIDE = """(hidden) => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def study(new_study):
    return new_study()


def send_key(person, code, key, **details):
    """A trusted key event that Playwright's US keyboard cannot make."""
    session = person.page.context.new_cdp_session(person.page)
    for kind in ("keyDown", "keyUp"):
        session.send("Input.dispatchKeyEvent", {"type": kind, "code": code, "key": key, **details})


def test_keys_go_by_position_and_are_labelled_as_the_keyboard_has_them(study, new_person):
    person = new_person(study.link)
    person.on("consent", "Tab", "Enter")
    person.at("keys")
    for code, key in list(AZERTY.items())[:7]:
        send_key(person, code, key)
    send_key(person, "KeyQ", "a")
    assert study.runs() == []
    send_key(person, "Semicolon", "m")
    person.on("instructions")
    person.page.reload()
    person.on("instructions", "Tab", "Enter")
    person.at("ready")
    labels = person.page.locator("[data-screen=ready] .label").all_text_contents()
    assert labels == list("QSDFJKLM")
    person.start("ready")
    for code, key in [("KeyA", "q"), ("KeyS", "S"), ("KeyD", "Process"), ("KeyF", "а")]:
        person.see()
        send_key(person, code, key)
    person.play(1).at("break")
    assert [row.key for row in study.trials()[:4]] == ["KeyA", "KeyS", "KeyD", "KeyF"]


def test_only_the_first_fresh_press_after_onset_counts(new_study, new_person):
    study = new_study(design={"blank_ms": 400})
    person = new_person(study.link).enrol().start("ready")
    keyboard = person.page.keyboard
    person.page.evaluate("""() => { window.unprevented = [];
        addEventListener("keydown", (e) => setTimeout(() => e.defaultPrevented
            || unprevented.push(e.code)), true); }""")
    person.see()
    keyboard.down("KeyA")
    person.see()
    for _ in range(3):
        keyboard.down("KeyA")  # held, so these are repeats
    person.press("KeyX", "Control+KeyK", "KeyS")
    keyboard.up("KeyA")

    person.see()
    send_key(
        person, "KeyD", "d", timestamp=person.page.evaluate("performance.timeOrigin") / 1000 + 0.01
    )
    person.press("KeyF")

    person.see()
    person.page.evaluate("""() => ["KeyJ", "KeyK"].forEach((code) =>
        dispatchEvent(new KeyboardEvent("keydown", {code, cancelable: true})))""")
    person.see()
    person.press("KeyL")
    person.at("break")
    assert [row.key for row in study.trials()] == ["KeyA", "KeyS", "KeyF", "KeyJ", "KeyL"]
    assert [row.trusted for row in study.trials()] == [True, True, True, False, True]
    assert person.page.evaluate("unprevented") == ["KeyX", "ControlLeft", "KeyK"]


def test_the_rt_is_the_events_own_time_however_late_it_is_handled(study, new_person):
    person = new_person(study.link).enrol().start("ready")
    person.see()
    origin, pressed_at = person.page.evaluate("[performance.timeOrigin, performance.now() + 1]")
    person.page.wait_for_timeout(300)
    person.page.evaluate("addEventListener('keydown', (e) => window.stamp ??= e.timeStamp)")
    send_key(person, "KeyA", "a", timestamp=(origin + pressed_at) / 1000)
    stamp = person.page.evaluate("stamp")
    person.play(4).at("break")
    first = study.trials()[0]
    assert first.onset_ms + first.rt_ms == pytest.approx(stamp, abs=0.11)
    assert stamp < pressed_at + 100


def test_a_key_counts_although_a_stalled_page_hears_of_the_rendering_after_it(study, new_person):
    person = new_person(study.link).enrol()
    # The order of a busy computer: the key's time, then the rendering's task, then the key's.
    person.page.evaluate("""() => { let rendered; scheduler.postTask = (task) => rendered = task;
        addEventListener("keydown", () => rendered?.(), true); }""")
    person.start("ready").play(5).at("break")
    assert study.played() == person.pressed
    assert all(row.rt_ms > 0 and row.dropped_frames for row in study.trials())


def test_a_hidden_tab_or_a_lost_focus_pauses_and_marks_the_trial(study, new_person):
    person = new_person(study.link).enrol().start("ready").play(1)
    interruptions = [
        lambda: person.page.evaluate(HIDE, True),
        lambda: person.page.evaluate("dispatchEvent(new Event('blur'))"),
        lambda: person.press("Escape"),
    ]
    for interrupt in interruptions:
        stimulus = person.see()
        interrupt()
        person.on("paused", "KeyA")
        person.page.evaluate(HIDE, False)
        assert person.start("paused").see() == stimulus
        person.answer(stimulus)
    person.play(1).at("break")
    assert study.played() == person.pressed
    assert (study.marked("hidden"), study.marked("reshown")) == ([1, 2], [1, 2, 3])


def test_full_screen_is_offered_and_a_refusal_changes_nothing(study, new_person):
    person = new_person(study.link).enrol()
    person.on("ready", "Tab", "Tab", "Enter")
    person.page.evaluate("until(() => Boolean(document.fullscreenElement))")
    person.start("ready").play(5).at("break")
    person.page.evaluate("""async () => { await document.exitFullscreen();
        Element.prototype.requestFullscreen = () => Promise.reject(new TypeError("Denied")); }""")
    person.press("Tab", "Tab", "Enter")
    assert person.finish(("break", 5)) == study.code("finished")


def test_the_stimulus_keeps_its_ink_and_the_devices_resolution(study, new_person):
    person = new_person(study.link, device_scale_factor=2, forced_colors="active").enrol()
    _, ink = person.start("ready").see()
    person.page.set_viewport_size({"width": 900, "height": 500})
    person.page.evaluate("until(() => document.querySelector('canvas').width === 1800)")
    assert "144px" in person.drawn()[-1]["font"]
    assert person.page.inner_text("main").strip() == "The task's display"
    assert person.page.evaluate("document.documentElement.translate") is False
    pixels = Image.open(io.BytesIO(person.page.screenshot())).convert("RGB")
    commonest = [f"#{bytes(rgb).hex()}" for _, rgb in sorted(pixels.getcolors(10**6))[:-3:-1]]
    assert commonest == [PAPER.background, PAPER.colors[PAPER.color_names.index(ink)].ink]
