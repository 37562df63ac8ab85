import json
import re

import pytest
from markupsafe import Markup

from lvoc.task.examples import example_design
from lvoc_app.participant.preview import every_screen
from lvoc_app.studies.texts import Texts
from tests.serving import study_spec

NAMES = set(Texts.model_fields) - {"language", "right_to_left"}
FRAME = {"full_screen", "reference", "pilot", "no_script", "stage", "withdraw"}
VARIANTS = {"answer_needed", "whole_number_needed", "finished_blind", "break_points_since"}
UNUSED = {"no_bonus", "cues", "chance", "number_needed"}


@pytest.fixture
def spec():
    """A study with every screen, in which each text is its own name."""
    return study_spec(
        texts={name: f"§{name}§" for name in NAMES},
        title="§",
        demographics="optional",
        payment={"bonus_per_point": "0.001", "bonus_cap": "4"},
        recruiting={"recruiter": "prolific"},
    )


def named_in(html):
    return set(re.findall(r"§(\w+)§", html.replace("\\u00a7", "§")))


def test_the_page_uses_every_text_and_has_no_words_of_its_own(http, spec):
    html = http.get("/s/stroop").text
    assert named_in(html) == NAMES - UNUSED - {"debrief"}
    assert re.findall(r"[A-Za-z]{2,}", re.sub(r"§\w+§", "", Markup(html).striptags())) == []


def test_the_preview_shows_every_screen_in_order(app, spec):
    spec = spec.changed(recruiting=spec.recruiting.changed(follows="earlier"))
    with app.test_request_context():
        html = every_screen(spec)
    assert named_in(html) == NAMES - FRAME - VARIANTS - UNUSED
    order = ["consent", "keys", "instructions", "quiz_tasks", "training", "ready", "age", "debrief"]
    assert sorted(order, key=lambda name: html.index(f"§{name}§")) == order


def test_the_preview_is_true_of_the_design(app, spec):
    spec = spec.changed(
        design=example_design("cued"), texts={}, questionnaires=[{"preset": "strategy"}]
    )
    with app.test_request_context():
        html = every_screen(spec)
    looks = {(each["cues"]["frame"], each["cues"]["font"]) for each in pictures_in(html)}
    assert {("box", "italic"), ("oval", "plain"), ("underline", "spaced")} <= looks
    assert ("underline", "plain") not in looks
    assert html.index("Take a break") < html.index("How you played") < html.index("About you")
    assert "You earned 600 points in the last part" in html.striptags()  # 3 in 4 of 160 × 5
    assert "1200 points from part 3 on, and 2400 in all" in html.striptags()


def pictures_in(html):
    pictures = map(json.loads, re.findall(r"data-picture='(.*?)'", html))
    return [each for each in pictures if len(each.get("cues") or ()) == 2]


def test_the_preview_leaves_out_what_a_study_does_not_show(app, spec):
    spec = spec.changed(
        design={"phases": ["transfer"]},
        screening={"quiz": False, "phones": False},
        demographics="none",
        payment={"bonus_per_point": "none"},
    )
    with app.test_request_context():
        shown = named_in(every_screen(spec))
    assert "no_bonus" in shown
    assert not shown & {"training", "repeat", "quiz_title", "phone", "age", "bonus", "practice"}
