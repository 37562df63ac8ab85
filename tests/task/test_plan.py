import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvoc import InputError, Plan
from lvoc.task.design import PAPER
from lvoc.task.examples import example_design

BOTH, CONTROL = {"trial_type": "both"}, {"trial_type": "wr_control"}


def plan_with(**contrast):
    return Plan(contrasts=[{"name": "first", "slope": "seen"}, {"name": "mine", **contrast}])


@given(st.text(min_size=1, max_size=30))
def test_any_plan_survives_its_cell(text):
    plan = plan_with(trials={"word": text, "stake": [5, 10]}, against=CONTROL)
    plan = plan.changed(predictors=[text], models=["lvoc"], include_unfinished=True)
    assert Plan.from_cell(plan.as_cell()) == plan


@pytest.mark.parametrize(
    ("contrast", "message"),
    [
        ({"trials": {"colour": "red"}, "slope": "seen"}, "trials.colour: .* chosen by phase,"),
        ({"trials": BOTH, "against": {"stake": 20}}, "against.stake: .* no 20; it has 10, 5"),
        (
            {"trials": {"trial_type": "either", "group": 0}, "against": BOTH},
            "trials: .* no trial",
        ),
        ({"trials": {"stake": 5}, "against": BOTH}, "trials: .* no trial"),
        ({"trials": BOTH, "against": {"ink": "red"}}, "against: .* also in `trials`"),
        ({"trials": BOTH, "slope": "stake"}, "slope: .* a slope needs two"),
        ({"trials": {"frame": "box"}, "slope": "seen"}, "trials.frame"),
    ],
)
def test_a_contrast_that_the_design_cannot_serve_names_its_setting(contrast, message):
    with pytest.raises(InputError, match=f"^plan.contrasts 2, {message}"):
        plan_with(**contrast).check(PAPER)


def test_a_contrast_may_name_cues_other_blocks_and_levels():
    cued, within = example_design("cued"), example_design("within")
    frame = cued.cues[1].levels
    plan_with(trials={"frame": frame[0]}, against={"frame": frame[1]}).check(cued)
    plan_with(trials={"phase": "mapping_color"}, against={"phase": "mapping_word"}).check(PAPER)
    plan_with(trials=BOTH, slope="level").check(within)
    with pytest.raises(InputError, match="same group"):
        plan_with(trials=BOTH, slope="group").check(within)
    with pytest.raises(InputError, match=r"plan\.predictors: group"):
        Plan(predictors=["group"]).check(within)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": ["mine.py:Mine"]}, "models: .* never names a file"),
        ({"predictors": ["age", "age"]}, "predictors: age is named twice"),
        ({"contrasts": [{"name": "idle", "trials": BOTH}]}, "give `against`"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Plan(**settings)
