"""A `cued` study with questionnaires, from the keys and the screen to the export."""

import csv
import io
import random

import numpy as np
import pytest
from PIL import Image

from lvoc.task.examples import example_design
from tests.browser.studies import INSTANT, NO_QUESTIONS, ServedStudy
from tests.serving import PASSWORD, study_spec

HOURS = {"name": "hours", "kind": "number", "text": "Hours of sleep", "minimum": 0, "maximum": 24}
SLEEP = {"name": "sleep", "when": "before", "required": True, "items": [HOURS]}
TRANSFER = {
    ("box", "italic"): ("both", "wr"),
    ("oval", "outline"): ("neither", "wr"),
    ("box", "outline"): ("either_color", "cn"),
    ("oval", "italic"): ("either_word", "cn"),
    ("none", "plain"): ("wr_control", "wr"),
    ("underline", "spaced"): ("cn_control", "cn"),
}


def shortened(design):
    """The 20% group's rows, with an eighth of their trials in transfer and fewer before."""
    blocks = [
        block.changed(
            stimuli=[
                row.changed(trials=row.trials[len(row.trials) // 2] // 8 if block.test else 4)
                for row in block.stimuli
            ]
        )
        for block in design.blocks
    ]
    short = {"groups": [20], "training_trials": 0, "deadline_ms": 30_000}
    return design.changed(blocks=blocks, **short, **INSTANT)


def font_seen(shown):
    if shown["pen"] == "strokeText":
        return "outline"
    return "spaced" if " " in shown["text"] else "italic" if "italic" in shown["font"] else "plain"


def frame_seen(page):
    """By where the screen's pixels have the frame's grey."""
    pixels = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
    rows, columns = np.nonzero((pixels == (0x80, 0x85, 0x8D)).all(axis=2))
    if len(rows) < 500:
        return "none"
    if np.ptp(rows) < 20:
        return "underline"
    return "box" if np.ptp(columns[rows == rows.min() + 2]) > 0.9 * np.ptp(columns) else "oval"


def download(page, table):
    with page.expect_download() as started:
        page.evaluate("(table) => location.assign(`download?table=${table}`)", table)
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_cued_study_with_questionnaires_is_exported_as_it_was_played(
    common_server, network, new_person, page, accessible
):
    design = shortened(example_design("cued"))
    spec = study_spec(
        design, name="cued", screening=NO_QUESTIONS, questionnaires=[SLEEP, {"preset": "strategy"}]
    )
    study, chance, seen = ServedStudy.opened(common_server, spec), random.Random(3), []
    person = new_person(network.route(study.link), viewport={"width": 800, "height": 400})
    person.on("consent", "Tab", "Enter")
    person.on("keys", *design.keys)
    person.on("questionnaire-sleep", "Tab", "7", "0", "Enter")
    assert "a number from 0 to 24" in person.at("questionnaire-sleep")
    person.press("Backspace", ",", "5", "Enter")
    person.on("instructions", "Tab", "Enter")
    assert "decide whether" not in person.page.content()
    for screen, trials in (("ready", 8), ("break", 8), ("break", 10), ("break", 10)):
        person.start(screen)
        for _ in range(trials):
            stimulus = person.see()
            seen.append((frame_seen(person.page), font_seen(person.drawn()[-1])))
            person.answer(stimulus, lambda word, ink: chance.choice([word, ink]))

    person.on("questionnaire-strategy", "Tab")
    person.page.keyboard.type("Boxes,\nmostly")
    person.press("Tab", "ArrowDown", "ArrowDown")
    person.page.reload()  # what was typed survives
    person.on("questionnaire-strategy", "Tab", "Tab", "Tab", "Tab", "ArrowDown")
    for steps in (3, 1, 4):
        person.press("Tab", *["ArrowDown"] * steps)
    accessible(person.page)
    network.cut()
    person.press("Enter", "Enter", "Enter")  # past the two questions that are left
    person.stranded()
    assert study.code("finished") not in person.page.content()
    later = person.in_new_tab("about:blank")
    person.page.close()
    network.mend()
    later.open(network.route(study.link)).on("returning", "Tab", "Enter")
    assert later.code("finished") == study.code("finished")

    page.goto(f"{study.server.url}/admin/studies/cued/exports")
    page.get_by_label("Admin password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Download trials (CSV)").wait_for()
    rows = download(page, "trials")
    assert [(row["word"], row["ink"], row["key"]) for row in rows] == person.pressed
    assert [(row["frame"], row["font"]) for row in rows] == seen
    assert [int(row["trial"]) for row in rows] == list(range(1, 37))
    assert set(seen[16:]) == set(TRANSFER)
    for at, (row, (frame, font)) in enumerate(zip(rows, seen, strict=True)):
        if at < 16:
            phase, names = (
                ("mapping_frame", frame == "box") if at < 8 else ("mapping_font", font == "italic")
            )
            kind, task, stake = "", "cn" if names else "wr", 5
        else:
            phase, (kind, task), stake = "transfer", TRANSFER[frame, font], 10
        paid = row["key"] == person.keys[row["ink" if task == "cn" else "word"]]
        assert (row["phase"], row["trial_type"], row["rewarded_task"]) == (phase, kind, task)
        assert (int(row["stake"]), int(row["points"])) == (stake, stake * paid)
    assert f"{sum(int(row['points']) for row in rows)} in all" in later.at("finished")

    (answers,) = download(page, "participants")
    expected = {
        "noticed": "yes",
        "basis": "combination",
        "knew": "4",
        "surprised": "2",
        "effort": "",
    }
    assert {name: answers[f"strategy__{name}"] for name in expected} == expected
    assert answers["strategy__approach"] == "Boxes,\nmostly"
    assert float(answers["sleep__hours"]) == 7.5
    assert float(answers["strategy__awareness"]) == pytest.approx((4 + 4 + 5) / 3)
