"""The participant page's clock, beside jsPsych's stock keyboard plugin in the same Chromium.

Each plays the same trials: lvoc against a real server, saving as it goes, and jsPsych without
saving. Keys come at random moments; a trial without one times out. The busy page has its main
thread blocked half of the time, in tasks of up to 20 ms.

Chromium's own trace says when a frame was rendered: at the end of the first Commit after the
display was changed. A key's time is the one that the browser process stamped on it before it
reached the page. The onset error is the rendered frame's time minus the clock's start. The RT error
is the recorded RT minus the time from the rendered frame to the key; lvoc reads that same stamp,
so its RT error is its onset error. A duration runs from one rendered frame to another, and is
measured for the feedback, the blank and the stimuli that timed out.

A headless browser has no screen and no keyboard. The delays of the compositor, the display and
the keyboard's scanning are not in these figures; only a photodiode and a key actuator show them.
Other work on the machine can take the page's core just after it renders, and one such pause of a
millisecond raises an SD from 0.04 to 0.11. So run this alone; it waits for the server's own work.
"""

import json
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measure import PEERS, Row, Unavailable
from benchmarks.serving import Served, lvoc_serving
from lvoc_app.jobs.worker import REHEARSAL_SECONDS
from lvoc_app.server.startup import prepare
from lvoc_app.settings import ServerSettings
from lvoc_app.studies.spec import StudySpec

TRIALS, DEADLINE_MS, FEEDBACK_MS, BLANK_MS = 100, 600, 200, 100
LONGEST_TASK_MS = 20
FRAME_MS = 1000 / 60  # headless Chromium's
JSPSYCH = ("jspsych@8.3.0", "@jspsych/plugin-html-keyboard-response@2.2.0")
MARKS = Path(__file__).with_suffix(".js")
TRACED = ["blink.user_timing", "devtools.timeline", "disabled-by-default-devtools.timeline"]
STUDY = {
    "design": {
        "phases": ["transfer"],
        "transfer_trials": 2 * TRIALS,  # the first half is one block
        "deadline_ms": DEADLINE_MS,
        "feedback_ms": FEEDBACK_MS,
        "blank_ms": BLANK_MS,
    },
    "screening": {"color_blindness": False, "quiz": False},
    "payment": {"bonus_per_point": "none"},
}

Responses = list[dict[str, Any]]
Times = NDArray[np.float64]


class Errors(NamedTuple):
    onset: Times
    rt: Times
    duration: Times


def run() -> Iterator[Row]:
    peer, spec = _jspsych(), StudySpec.parse(STUDY)
    with tempfile.TemporaryDirectory() as data, sync_playwright() as playwright:
        prepare(ServerSettings(Path(data)), spec)
        launch = playwright.chromium.launch
        with lvoc_serving(data) as served, launch(executable_path=shutil.which("chromium")) as it:
            link = f"http://127.0.0.1:{served.port}/s/{spec.name}"
            _await_rest(served)
            for state in ("idle", "busy"):
                ours = _measure(it, state, lambda page: _play_ours(page, link, spec))
                theirs = _measure(it, state, lambda page: _play_jspsych(page, peer))
                yield from _compare(state, ours, theirs)


def _await_rest(served: Served) -> None:
    """A new server soon compiles what a report needs, which is no part of a participant's page."""

    def cpu_seconds() -> float:
        return float(sum(sum(each.cpu_times()[:2]) for each in served.process.children(True)))

    time.sleep(REHEARSAL_SECONDS)
    before = 0.0
    while (now := cpu_seconds()) > before + 0.2:
        before = now
        time.sleep(5)


def _compare(state: str, ours: Errors, theirs: Errors) -> Iterator[Row]:
    for work, our, their in (
        ("Clock start to rendered frame", ours.onset, theirs.onset),
        ("RT error", ours.rt, theirs.rt),
    ):
        ratio = our.std(ddof=1) / their.std(ddof=1)
        cells = (
            f"{ms.mean():.1f} ms (SD {ms.std(ddof=1):.2f}, n {len(ms)})" for ms in (our, their)
        )
        verdict = (f"{ratio:.2f} of its SD", "0.25 of its SD", bool(ratio <= 0.25))
        yield Row(f"{work}, {state} page", next(cells), next(cells), *verdict)
    errors = [np.abs(side.duration) for side in (ours, theirs)]
    cells = (
        f"{(ms <= FRAME_MS).sum()} of {len(ms)} within a frame (median {np.median(ms):.1f} ms off, "
        f"worst {ms.max():.1f})"
        for ms in errors
    )
    met = bool(errors[0].max() <= FRAME_MS)
    yield Row(f"Durations, {state} page", next(cells), next(cells), "", "within a frame", met)


def _measure(browser: Browser, state: str, play: Callable[[Page], Responses]) -> Errors:
    with browser.new_context() as context:
        context.add_init_script(path=MARKS)
        if state == "busy":
            context.add_init_script(f"setTimeout(() => keepBusy({LONGEST_TASK_MS}))")
        page = context.new_page()
        browser.start_tracing(page=page, categories=TRACED)
        responses = play(page)
        return _errors(json.loads(browser.stop_tracing())["traceEvents"], responses)


def _play_ours(page: Page, link: str, spec: StudySpec) -> Responses:
    saves: list[Any] = []
    page.on("request", lambda sent: saves.append(sent) if "/responses" in sent.url else None)
    page.goto(link)
    page.click("[value=agree]")
    page.wait_for_selector("[data-screen=keys]")
    for key in spec.design.keys:
        page.keyboard.press(key)
    page.click("[value=next]:visible")
    page.click("[value=start]:visible")
    _press_until(page, "document.body.dataset.showing === 'break'")
    sent = {one["position"]: one for save in saves for one in save.post_data_json["responses"]}
    return list(sent.values())


def _play_jspsych(page: Page, modules: Path) -> Responses:
    page.goto("data:text/html,<!doctype html><body>")
    page.add_style_tag(path=modules / "jspsych/css/jspsych.css")
    for package in JSPSYCH:
        page.add_script_tag(path=modules / package.rpartition("@")[0] / "dist/index.browser.js")
    times = {"deadline": DEADLINE_MS, "feedback": FEEDBACK_MS, "blank": BLANK_MS}
    page.evaluate("(times) => runJsPsych(times)", times | {"trials": TRIALS})
    _press_until(page, "globalThis.finished")
    responses: Responses = page.evaluate("responses")
    return responses


def _press_until(page: Page, done: str) -> None:
    chance = random.Random(0)
    while not page.evaluate(done):
        page.wait_for_timeout(chance.uniform(400, 1000))
        page.keyboard.press("KeyA")


def _errors(trace: list[dict[str, Any]], responses: Responses) -> Errors:
    def named(name: str) -> list[dict[str, Any]]:
        found = (event for event in trace if event["name"] == name and event["pid"] == pid)
        return sorted(found, key=lambda event: event["ts"])

    pid = next(event["pid"] for event in trace if event["name"] == "stimulus")
    # A mark has both the trace's time and the page's.
    origin = np.median([e["ts"] / 1000 - e["args"]["data"]["startTime"] for e in named("stimulus")])

    def times(name: str) -> Times:
        ends = np.array([event["ts"] + event.get("dur", 0) for event in named(name)])
        on_the_page: Times = ends / 1000 - origin
        return on_the_page

    def first(name: str, after: Times) -> Times:
        found = times(name)
        return found[np.searchsorted(found, after)]

    stimulus = times("stimulus")
    feedback = first("feedback", stimulus)
    changes = (stimulus, feedback, first("cleared", feedback[:-1]))
    onset, offset, blank = (first("Commit", change) for change in changes)
    pressed_at = np.array([float(key["args"]["data"]["detail"]) for key in named("key")])
    answering_key = pressed_at[np.searchsorted(times("key"), feedback) - 1]
    clock_start = np.array([response["onset_ms"] for response in responses])
    rt = np.array([response["rt_ms"] for response in responses], float)
    timed_out = np.isnan(rt)
    durations = (
        (offset - onset)[timed_out] - DEADLINE_MS,
        blank - offset[:-1] - FEEDBACK_MS,
        onset[1:] - blank - BLANK_MS,
    )
    rt_error = rt - (answering_key - onset)
    return Errors(onset - clock_start, rt_error[~timed_out], np.concatenate(durations))


def _jspsych() -> Path:
    folder = PEERS / "jspsych"
    if not (folder / "node_modules").exists():
        if not shutil.which("npm"):
            raise Unavailable("jsPsych needs npm")
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, *JSPSYCH], check=True)
    return folder / "node_modules"
