"""The experiment's procedure, as a participant meets it."""

from itertools import pairwise
from pathlib import Path

import pytest

from lvoc.task.design import PAPER
from tests.browser.person import Person
from tests.browser.studies import INSTANT

TRAINING = {"phases": ["training", "transfer"], "training_trials": 8}
PAPER_TIMES = {name: getattr(PAPER, name) for name in (*INSTANT, "deadline_ms")}


def wrong_key(word, ink):
    return "blue" if ink == "red" else "red"


def test_training_shows_the_keys_at_first_and_repeats_after_too_many_errors(new_study, new_person):
    study = new_study(design=TRAINING | {"training_max_error_rate": 0.25})
    person = new_person(study.link).enrol()
    person.start("training").play(5).play(3, wrong_key).at("repeat")
    drawn = person.drawn()
    stimuli = [shown for shown in drawn if shown.get("stimulus")]
    assert {shown["text"] for shown in stimuli} == {"XXXXX"}
    assert [shown["keys"] for shown in stimuli] == [True] * 4 + [False] * 4
    feedback = [after for shown, after in pairwise(drawn) if shown.get("stimulus")]
    labels = {code: code[-1] for code in PAPER.keys} | {"Semicolon": ";"}
    right = [f"The right key is {labels[person.keys[ink]]}" for _, ink, _ in person.pressed[5:]]
    assert [shown["text"] for shown in feedback] == ["correct"] * 5 + right
    assert [shown["keys"] for shown in feedback] == [True] * 4 + [False] + [True] * 3

    person.start("repeat").play(6).play(2, wrong_key).start("ready").play(5).at("break")
    assert not any(shown["keys"] for shown in person.drawn()[-15:])
    assert study.played() == person.pressed


def test_failing_every_round_of_training_ends_the_run_politely(new_study, new_person):
    study = new_study(design=TRAINING | {"training_rounds": 2})
    person = new_person(study.link).enrol()
    person.start("training").play(8, wrong_key).start("repeat").play(8, wrong_key)
    assert person.code("training_failed") == study.code("screened_out")
    assert study.run().state == "screened_out"


@pytest.mark.parametrize("hertz", [30, 144])
def test_feedback_and_its_durations_at_any_refresh_rate(new_study, page, hertz):
    study = new_study(design=TRAINING | PAPER_TIMES)
    page.add_init_script(path=Path(__file__).with_name("display.js"))
    page.add_init_script(f"window.hertz = {hertz}")
    person = Person(page).open(study.link).enrol()
    person.start("training").play(1, wrong_key).play(7).start("ready")
    person.play(2).play(2, lambda word, ink: word).play(1, lambda word, ink: None)
    page.evaluate("window.runOut = true")
    person.at("break")

    rows, drawn = study.trials(), person.drawn()
    assert study.played() == person.pressed
    assert rows[-1].rt_ms is None
    lasted = [after["at"] - shown["at"] for shown, after in pairwise(drawn)]
    onsets = [place for place, shown in enumerate(drawn) if shown.get("stimulus")]
    half_a_frame = 500 / hertz + 2
    assert [lasted[at + 1] for at in onsets] == pytest.approx(
        [1000, *[650] * 7, *[1000] * 5], abs=half_a_frame
    )
    assert [lasted[at - 1] for at in onsets] == pytest.approx([100] * 13, abs=half_a_frame)
    assert lasted[onsets[-1]] == pytest.approx(3000, abs=half_a_frame)

    feedback = [(drawn[at + 1]["text"], "bold" in drawn[at + 1]["font"]) for at in onsets[8:]]
    points = [("+10", True) if row.points else ("10", False) for row in rows[8:12]]
    assert feedback == [*points, ("Too slow", False)]
    environment = study.run().environment
    assert (environment["frame_ms"], environment["clock_step_ms"]) == (round(1000 / hertz, 1), 1)
    assert {(row.frame_ms, row.dropped_frames) for row in rows} == {(round(1000 / hertz, 1), 0)}


def test_a_wrong_answer_in_the_quiz_shows_the_instructions_again(new_study, new_person):
    study = new_study(screening={"quiz": True})
    person = new_person(study.link).enrol()
    right = {"tasks": "either", "plain": "missed", "bold": "earned", "deadline": "limited"}
    wrong = {"tasks": "ink", "plain": "earned", "bold": "missed", "deadline": "none"}

    def answer(answers):
        person.at("quiz")
        for name, value in answers.items():
            person.page.focus(f"[name=quiz-{name}][value={value}]")
            person.press("Space")
        person.press("Enter")

    for name, value in wrong.items():
        answer(right | {name: value})
        assert "answer was wrong" in person.at("instructions")
        person.press("Tab", "Enter")
    answer(right)
    person.at("ready")
    assert study.run().quiz_attempts == 5
    person.page.reload()
    person.at("ready")


def test_numbers_and_mistakes_are_told_in_the_studys_language(new_study, new_person):
    texts = {
        "language": "de",
        "instructions": "Sie haben **{deadline} Sekunden**.",
        "quiz_seconds": "{deadline} Sekunden",
        "answer_needed": "Bitte antworten Sie.",
    }
    payment = {"bonus_per_point": "0.00125", "currency": "EUR", "bonus_cap": "1200"}
    study = new_study(
        design={"deadline_ms": 2500}, screening={"quiz": True}, texts=texts, payment=payment
    )
    person = new_person(study.link, locale="en-US")
    person.on("consent", "Tab", "Enter")
    person.on("keys", *person.design.keys)
    instructions = person.at("instructions").replace("\N{NO-BREAK SPACE}", " ")
    assert all(each in instructions for each in ("2,5 Sekunden", "0,125 €", "1.200,00 €"))
    person.press("Tab", "Enter")
    person.on("quiz", "Tab", "Space", "Enter")
    assert "2,5 Sekunden" in person.at("quiz")
    assert person.at("quiz").count("Bitte antworten Sie.") == 3
    assert person.page.evaluate("document.activeElement.name") == "quiz-plain"


def test_a_translated_study_with_other_keys_and_demographics(new_study, page):
    words = ["ROT", "BLAU", "GELB", "GRÜN", "WEISS", "ORANGE", "BRAUN", "<b>ROSA</b>"]
    colors = [vars(color) | {"word": word} for color, word in zip(PAPER.colors, words, strict=True)]
    keys = ["KeyQ", "KeyW", "KeyE", "KeyR", "Digit7", "Comma", "Slash", "Quote"]
    study = new_study(
        design={"colors": colors, "keys": keys, "font": "3 Odd, serif"},
        texts={"language": "de", "finished": "{total} Punkte <i>", "debrief": "**Danke** <u>"},
        demographics="optional",
    )
    person = Person(page, study.stored.spec.design).open(study.link).enrol()
    person.start("ready").play(5).start("break").play(5).at("demographics")
    assert {shown["font"] for shown in person.drawn() if shown.get("stimulus")} == {
        "bold 72px sans-serif"
    }
    person.press("Tab", "3", "4", "Tab", "Tab", "Space", "Tab", "=", "1", "Enter")
    page.wait_for_selector("[data-debrief] strong")
    assert "50 Punkte <i>" in person.at("finished")
    assert "Danke <u>" in person.at("finished")
    assert study.played() == person.pressed
    assert study.run().demographics == {
        "age": 34,
        "gender": None,
        "handedness": "left",
        "first_language": "=1",
    }
    page.reload()
    person.at("finished")


def test_jitter_luck_and_positions_are_shown_as_they_are_stored(new_study, page):
    rows = [
        {"type": "lucky", "position": "left", "pays": "cn", "trials": 4, "stake": 7, "chance": 0.5},
        {"type": "sure", "position": "above", "pays": "cn", "trials": 2, "stake": 30},
    ]
    design = {"blocks": [{"name": "only", "test": True, "stimuli": rows}], "training_trials": 0}
    design |= {
        "blank_ms": 100,
        "blank_jitter_ms": 900,
        "phases": PAPER.phases,
        "transfer_trials": 200,
    }
    study = new_study(design=design)
    page.add_init_script(path=Path(__file__).with_name("display.js"))
    page.add_init_script("window.hertz = 60")
    person = Person(page).open(study.link)
    person.on("consent", "Tab", "Enter")
    person.on("keys", *person.design.keys)
    assert "neither of the two tasks earns" in person.at("instructions")
    person.press("Tab", "Enter")
    assert "74 points from part 1 on" in person.start("ready").play(6).at("finished")

    trials, drawn = study.trials(), person.drawn()
    onsets = [place for place, shown in enumerate(drawn) if shown.get("stimulus")]
    blanks = [drawn[at]["at"] - drawn[at - 1]["at"] for at in onsets]
    assert blanks == pytest.approx([100 + row.jitter_ms for row in trials], abs=500 / 60 + 2)
    assert len({row.jitter_ms for row in trials}) > 1
    places = {"left": [-180, 0], "above": [0, -108]}
    assert [drawn[at]["offset"] for at in onsets] == [places[row.cue1] for row in trials]
    assert [(drawn[at + 1]["text"], drawn[at + 1]["offset"]) for at in onsets] == [
        (f"+{row.stake}" if row.payable else "7", [0, 0]) for row in trials
    ]
