import pytest

from lvoc.settings import Settings
from lvoc.task.design import Color, Design, Roles
from lvoc.task.plan import Plan
from lvoc_app.database.documents import digest_of
from lvoc_app.studies.fingerprint import design_text, fingerprint_of
from lvoc_app.studies.spec import StudySpec

CASES = {
    "paper": {},
    "resized": {
        "design": {
            "phases": ["mapping_word", "transfer"],
            "transfer_trials": 40,
            "groups": [50, 5],
        },
        "plan": {"alpha": 0.005, "target_size": 90, "last_day": "2031-02-03"},
    },
    "recast": {
        "design": {"counterbalance": True, "roles": {"both": "blue", "ink_only": "red"}},
    },
    "translated": {
        "design": {
            "font": " Noto Sans ",
            "training_max_error_rate": 0.00001,
            "colors": [
                {"name": name, "word": f"{name.upper()} ß緑", "ink": f"#AB{at}0C{at}"}
                for at, name in enumerate(
                    ["red", "blue", "yellow", "green", "white", "orange", "brown", "pink"]
                )
            ],
        },
        "plan": {"max_fast_rate": 0.00001, "max_timeout_rate": 0},
    },
}
# Each case's fingerprint and the start of its design's digest, as the first release gave them.
RELEASED = {
    "paper": ("a37dba45d7ae2e76", "bba0e89779fa4366"),
    "resized": ("8dbcb6b623f5a922", "1ba7982203fd6cf3"),
    "recast": ("4c12cda8a8692f62", "0efa44dbc57fad0e"),
    "translated": ("d439ee5f8f2f13ec", "e981d2b8e8dcba9b"),
}


class Jitter(Settings):
    least: int = 0
    most: int = 0


class LaterColor(Color):
    outline: bool = False


class LaterRoles(Roles):
    spare: str | None = None


class LaterDesign(Design):
    wobble: Jitter = Jitter()
    colors: tuple[LaterColor, ...] = tuple(LaterColor(**vars(each)) for each in Design().colors)
    roles: LaterRoles = LaterRoles()


class LaterPlan(Plan):
    notes: tuple[str, ...] = ()


def hashes(design, plan):
    return fingerprint_of(design, plan), digest_of(design_text(design))[:16]


@pytest.mark.parametrize("case", CASES)
def test_released_fingerprints_and_design_digests_stand(case):
    spec = StudySpec.parse(CASES[case])
    assert hashes(spec.design, spec.plan) == RELEASED[case]
    assert spec.fingerprint == RELEASED[case][0]
    assert Design.model_validate_json(design_text(spec.design)) == spec.design


@pytest.mark.parametrize("case", CASES)
def test_settings_that_are_added_later_change_nothing_at_their_defaults(case):
    design, plan = (CASES[case].get(part, {}) for part in ("design", "plan"))
    assert hashes(LaterDesign.parse(design), LaterPlan.parse(plan)) == RELEASED[case]


def test_a_later_setting_counts_once_it_is_used():
    colors = [vars(each) | {"outline": True} for each in Design().colors]
    uses = [{}, {"wobble": {"most": 5}}, {"roles": {"spare": "red"}}, {"colors": colors}]
    designs = [LaterDesign.parse(each) for each in uses]
    fingerprints, digests = zip(*(hashes(each, Plan()) for each in designs), strict=True)
    assert len(set(fingerprints)) == len(set(digests)) == len(uses)
    assert [LaterDesign.model_validate_json(design_text(each)) for each in designs] == designs
    assert fingerprint_of(Design(), LaterPlan(notes=("one-sided",))) != RELEASED["paper"][0]


def test_the_defaults_that_a_fingerprint_leaves_out_stay_what_they_are():
    """They are written out here, so a changed default would enter the hashes."""
    row = {"type": "both", "frame": ["box", "oval"], "pays": "wr", "trials": 8}
    blocks = [
        {"name": "learn", "test": False, "stimuli": [row]},
        {"name": "test", "test": True, "breaks": 0, "stake": 10, "chance": 1, "stimuli": [row]},
    ]
    design = {
        "blocks": blocks,
        "blank_jitter_ms": 0,
        "factor": "EITHER frequency",
        "factor_unit": "%",
    }
    contrast = {"name": "mine", "slope": "group", "outcome": "error", "expect": "higher"}
    plan = {"contrasts": [contrast], "include_unfinished": False}
    spec = StudySpec.parse({"design": design, "plan": plan})
    assert hashes(spec.design, spec.plan) == ("0c3259dcd2801097", "e4a4598ae4efdac6")
