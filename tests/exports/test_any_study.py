"""Exports of designs other than the paper's, and of questionnaires."""

import io
import re

import pandas as pd
import pytest

import lvoc
from lvoc_app.database.tables import runs, trials
from lvoc_app.runs.access import Ticket, issue_ticket
from lvoc_app.runs.oversight import purge_recruiter_ids
from lvoc_app.studies.store import change_study, study_named
from tests.exports.psych_ds import checked_tables
from tests.exports.test_export import members
from tests.jobs.working import do_jobs
from tests.serving import Player, everything, stored, study_spec

STIMULI = [
    {"type": "both", "font": "italic", "frame": "box", "pays": "wr", "trials": 4, "chance": 0.5},
    {"type": "neither", "font": "plain", "frame": "oval", "pays": "cn", "trials": [4, 4]},
]
DESIGN = {
    "groups": [0, 1],
    "training_trials": 8,
    "blank_jitter_ms": 300,
    "orders": [["one", "two"], ["two", "one"]],
    "blocks": [
        {"name": name, "test": True, "breaks": 0, "level": level, "stimuli": STIMULI}
        for name, level in (("one", 10), ("two", 20))
    ],
}


def mood(*options):
    items = [
        {"name": "calm", "text": "I felt calm."},
        {"name": "tense", "text": "I felt tense.", "reverse": True},
        {"name": "what", "kind": "text", "text": "What else?"},
    ]
    scales = [{"name": "ease", "items": ["calm", "tense"]}]
    return [{"name": "mood", "rating_options": options, "items": items, "scales": scales}]


@pytest.mark.on_both_databases
@pytest.mark.parametrize("spec", [study_spec(DESIGN)], ids=["cues"])
def test_a_design_s_own_columns_are_exported_and_read_back(http, database, lvoc_export, spec):
    for player in (Player(http) for _ in range(3)):
        player.enrol()
        player.play(lambda trial: trial["ink"])
    played = pd.DataFrame(stored(database, trials)).query("phase != 'training'")
    numbers = {run.participant: run.id for run in stored(database, runs)}

    def enrolled(names):
        return names.astype(str).map(numbers)

    for name in ("trials.csv", "trials.parquet", "shared.zip"):
        table = lvoc.read_trials(lvoc_export(name).path)
        assert lvoc.design_of(table) == spec.design
        rewarded = table[table["phase"] != "training"].sort_values(
            "participant", key=enrolled, kind="stable"
        )
        assert (
            rewarded[["font", "frame", "payable", "jitter_ms", "points"]].to_numpy().tolist()
            == played[["cue1", "cue2", "payable", "jitter_ms", "points"]].to_numpy().tolist()
        )
    people = pd.read_csv(lvoc_export("people.csv", "--table", "participants").path)
    orders = played.groupby("run_id")["phase"].agg(lambda names: " ".join(names.unique()))
    assert list(people["block_order"]) == list(orders) and orders.nunique() == 2
    book = pd.read_csv(lvoc_export("book.csv", "--table", "codebook").path)
    assert {"font", "frame", "payable", "jitter_ms", "level"} < set(book["column"])


@pytest.mark.on_both_databases
@pytest.mark.parametrize("spec", [study_spec(questionnaires=mood("No", "Yes"))], ids=["mood"])
def test_answers_are_exported_by_version_and_free_text_is_not_shared(http, database, lvoc_export):
    def answer(enrolment, **answers):
        player = Player(http)
        player.enrol(**enrolment)
        player.play()
        player.fill_in("mood", **answers).raise_for_status()
        return player

    with database.reading() as connection:
        ticket = issue_ticket(study_named(connection, "stroop"), Ticket("pilot"))
    answer({"ticket": ticket}, calm=2, tense=1)
    with database.writing() as connection:
        change_study(connection, "stroop", study_spec(questionnaires=mood("No", "Partly", "Yes")))
    answer({}, calm=3, tense=2, what="=1+1\0")
    answer({}, calm=1, what="I regret this").call("DELETE", "/run")
    files = members(lvoc_export("all.zip", "--table", "all", "--kind", "all").path)
    people = pd.read_csv(io.BytesIO(files["participants.csv"])).filter(like="mood__")
    assert [row.dropna().to_dict() for _, row in people.iterrows()] == [
        {"mood__calm__v2": 2, "mood__tense__v2": 1, "mood__ease__v2": 2},
        {"mood__calm": 3, "mood__tense": 2, "mood__what": "'=1+1\ufffd", "mood__ease": 2.5},
    ]
    book = pd.read_csv(io.BytesIO(files["codebook.csv"])).set_index("column")["meaning"]
    assert "2 = Partly" in book["mood__calm"] and "2 = Yes" in book["mood__calm__v2"]
    assert "regret" not in str(everything(database))
    shared = b"".join(members(lvoc_export("shared.zip").path).values())
    assert b"mood__ease" in shared and b"mood__what" not in shared and b"1+1" not in shared


CUED = study_spec(
    lvoc.example_design("cued"),
    name="cued-2",
    plan={"models": ["keys"]},
    recruiting={"id_parameter": "id", "keep_parameters": ["class"]},
    questionnaires=[{"preset": "strategy"}],
)


@pytest.mark.parametrize("spec", [CUED], ids=["cued"])
def test_a_cued_study_with_a_questionnaire_is_shared_by_the_rules(http, database, lvoc_export):
    player = Player(http, "cued-2")
    player.enrol(parameters={"id": "lovelace", "class": "Zürich 9"})
    player.play()
    player.fill_in(
        "strategy", approach="Ask Ada", knew=4, surprised=2, explain=4
    ).raise_for_status()
    do_jobs(database, "fit", "details")
    files = members(lvoc_export("shared.zip").path)
    tables = checked_tables(files)
    assert list(tables) == ["trials", "participants", "fits", "latents"] and all(tables.values())
    assert {"font", "frame", "design"} < set(tables["trials"][0])
    assert tables["participants"][0]["strategy__awareness"] == "4"
    assert not re.search(rb"lovelace|rich 9|Ask Ada|\d\d:\d\d:\d\d", b"".join(files.values()))
    people = pd.read_csv(lvoc_export("people.csv", "--table", "participants").path)
    assert list(people.loc[0, ["link_class", "strategy__approach"]]) == ["Zürich 9", "Ask Ada"]


SEATED = study_spec(recruiting={"id_parameter": "id", "keep_parameters": ["seat", "arm"]})


@pytest.mark.on_both_databases
@pytest.mark.parametrize("spec", [SEATED], ids=["seated"])
def test_a_parameter_that_repeats_short_ids_is_withheld_but_one_that_meets_an_id_is_not(
    http, database, lvoc_export
):
    for who, arm in (("1", "1"), ("2", "1"), ("ab", "2")):
        Player(http).enrol(parameters={"id": who, "seat": f"seat-{who.upper()}", "arm": arm})
    people = pd.read_csv(lvoc_export("people.csv", "--table", "participants").path)
    assert people.filter(like="link_").to_dict("list") == {"link_arm": [1, 1, 2]}
    with database.writing() as connection:
        purge_recruiter_ids(connection, study_named(connection, "stroop"))
    assert [run.link_parameters for run in stored(database, runs)] == [{"arm": a} for a in "112"]
