import re

import pytest

from lvoc.task.examples import EXAMPLES, example_design
from lvoc_app.admin.design_picture import picture_of
from tests.admin.browsing import STUDY, arrive, box, fall_silent, prolific_spec, text_of
from tests.jobs.working import do_jobs
from tests.serving import SHORT, study_spec

DESIGN = f"{STUDY}/design"
ROWS = [
    {"type": "swapped", "inks": "red", "pays": ["cn", "wr"], "trials": 6, "stake": [1, 3]},
    {"type": "steady", "inks": "blue", "font": "italic", "pays": "wr", "trials": 4, "chance": 0.5},
]
OWN = {
    "groups": [1, 3],
    "factor": "Stake",
    "factor_unit": "points",
    "training_trials": 0,
    "blocks": [{"name": name, "test": True, "stimuli": ROWS} for name in ("full", "later")],
    "orders": [["full", "later"], ["later", "full"]],
}


def shown(entries):
    return {re.search(r'aria-label="(.+?)"', svg)[1] for each in entries for svg in each.pictures}


def test_the_picture_has_the_papers_stimuli_under_what_pays_for_them():
    colour_mapping, _, transfer = picture_of(example_design("paper"))
    inks = {
        task: {label.split()[-1] for label in shown(each)}
        for task, each in colour_mapping.entries.items()
    }
    assert inks == {"cn": {"red", "blue"}, "wr": {"yellow", "green"}}
    assert shown(transfer.entries["wr"][:1]) == {"RED in blue", "YELLOW in red", "YELLOW in blue"}


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_picture_accounts_for_every_trial_of_every_group(example):
    design = example_design(example)
    for row in picture_of(design):
        entries = [entry for each in row.entries.values() for entry in each]
        assert all(len(shown([entry])) == len(entry.pictures) for entry in entries)
        for group in design.groups:
            assert sum(entry.by_group[group].trials for entry in entries) == row.block.trials


@pytest.mark.parametrize("spec", [prolific_spec(design=OWN)])
def test_the_pages_speak_of_a_design_in_its_own_terms(admin, http, database):
    for page in (admin.text(DESIGN), admin.text(f"{STUDY}/protocol")):
        assert "6 trials, worth 3 points each. This holds only for 3 points." in page
        assert (
            "paid 50% of the time" in page
            and "EITHER trials" not in page.split("Design Setting")[0]
        )
    dropped, _, third = (arrive(http, name) for name in ("ada", "bob", "cy"))
    dropped.play(blocks=1), third.play()
    fall_silent(database, dropped)
    overview = admin.text(STUDY)
    assert "Stake Places held" in overview and "Left, 1 points Left, 3 points" in overview
    assert "Key training" not in overview and "Found the study full" not in overview
    assert re.search(r"Later 10 of 10 \d+ Full 10 of 10", admin.text(third.page))
    assert box(admin.post(f"{STUDY}/payments/partial_fee", {"number": 1}), "lines") == "ada,3.00"


@pytest.mark.parametrize("spec", [study_spec(SHORT | {"groups": [0, 50]})])
def test_a_design_is_simulated_until_it_changes(admin, database):
    assert "waiting its turn" in text_of(admin.post(f"{DESIGN}/simulate"))
    do_jobs(database, "simulation")
    page = admin.get(DESIGN)
    assert "Each model played the design 192 times" in text_of(page)
    assert re.search(r"EITHER LVOC \u2013 \d+%", text_of(page))
    figures = [admin.get(source) for source in re.findall(r'<figure><img src="(.+?)"', page.text)]
    assert len({figure.text for figure in figures}) == 3
    assert all(figure.mimetype == "image/svg+xml" for figure in figures)
    admin.post(f"{STUDY}/settings", {"design.deadline_ms": "2000"})
    assert "has changed since it was last simulated" in admin.text(DESIGN)
    assert "Each model played" not in admin.text(DESIGN)
