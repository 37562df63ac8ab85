import csv
import gzip
import io
import re
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest

import lvoc
from lvoc.task.inclusion import analysed
from lvoc.task.table_design import design_of
from lvoc_app.database.derived import job_files, jobs
from lvoc_app.database.tables import runs
from lvoc_app.exports import selection
from lvoc_app.exports.columns import TABLES
from lvoc_app.exports.tables import fit_inputs, whole_table
from lvoc_app.studies.store import change_study, set_state, study_named
from tests.exports.psych_ds import checked_tables
from tests.jobs.working import act_on, play_agents
from tests.serving import SHORT, Player, exclude, stored, study_spec

RECRUITER_ID = "5f8a9b0c1d2e3f4a5b6c7d8e"
TYPED = '=HYPERLINK("x");@SUM(1), français'


@pytest.fixture
def people(http, database, monkeypatch):
    """One who finished, one who was excluded, and one who stopped early; and an agent."""
    monkeypatch.setattr(selection, "TRIALS_AT_ONCE", 120)  # two runs to a batch
    players = [Player(http) for _ in range(3)]
    for player, blocks in zip(players, (100, 100, 2), strict=True):
        player.participant = player.enrol().json()["run"]["participant"]
        player.play(blocks=1)
        player.play(lambda trial: None if trial["ink"] == "red" else trial["ink"], blocks - 1)
    details = {
        "demographics": {"age": 30, "first_language": TYPED},
        "environment": {"browser": "007"},
    }
    players[0].call("PATCH", "/run", details).raise_for_status()
    with database.writing() as connection:
        second = runs.update().where(runs.c.participant == players[1].participant)
        connection.execute(second.values(recruiter_id=RECRUITER_ID))
    act_on(database, exclude, players[1].participant, f"+{RECRUITER_ID} wrote in")
    play_agents(http, 1)
    return players


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.on_both_databases
def test_the_default_export_is_what_people_pressed(people, lvoc_export):
    table = pd.read_csv(lvoc_export("trials.csv").path)
    assert list(table) == [column.name for column in TABLES["trials"]]
    rows = table[["participant", "key", "rt_ms"]].astype(object)
    assert rows.where(rows.notna(), None).to_numpy().tolist() == [
        [player.participant, press["key"], press["rt_ms"]]
        for player in people
        for press in player.pressed
    ]
    assert set(table["kind"]) == {"live"}


@pytest.mark.parametrize(
    "spec", [study_spec(), study_spec(SHORT | {"counterbalance": True, "groups": [20]})]
)
def test_every_format_reads_as_the_database_does(people, lvoc_export, database, spec):
    with database.reading() as connection:
        chosen = selection.select_runs(connection, study_named(connection, "stroop"))
        direct = lvoc.read_trials(whole_table(connection, chosen, "trials"))
    for name, *options in (
        ["trials.csv"],
        ["trials.parquet"],
        ["shared.zip"],
        ["csv.zip", "--table", "all"],
        ["parquet.zip", "--format", "parquet"],
    ):
        read = lvoc.read_trials(lvoc_export(name, *options).path)
        expected = direct.drop(columns="saved_at") if name == "shared.zip" else direct
        pd.testing.assert_frame_equal(read, expected, check_categorical=False)
        assert name == "trials.csv" or design_of(read) == spec.design


def test_filters(people, lvoc_export):
    def exported(*options):
        return pd.read_csv(
            lvoc_export("p.csv", "--force", "--table", "participants", *options).path
        )

    kept, left_out, partial = (player.participant for player in people)
    assert list(exported("--excluded", "drop")["participant"]) == [kept, partial]
    assert list(exported("--excluded", "only")["participant"]) == [left_out]
    assert list(exported("--kind", "agent")["agent_model"]) == ["Wavering"]
    assert list(exported("--kind", "all")["kind"]) == ["live"] * 3 + ["agent"]
    assert exported("--kind", "pilot").empty
    assert list(exported()["rewarded_trials"]) == [52, 52, 16]


def test_typed_text_stays_text_and_recruiter_ids_stay_home(people, lvoc_export):
    files = members(lvoc_export("all.zip", "--table", "all").path)
    assert not [name for name, content in files.items() if RECRUITER_ID.encode() in content]
    table = pd.read_csv(io.BytesIO(files["participants.csv"]))
    assert table.loc[0, "first_language"] == """'=HYPERLINK("x");'@SUM(1), français"""
    assert table.loc[0, "browser"] == "'007"
    assert table.loc[1, "exclusion_reason"] == "'+[recruiter ID] wrote in"
    assert pd.to_datetime(table["started_at"]).notna().all()
    for separator in ",;":
        for name in ("participants.csv", "log.csv"):
            rows = csv.reader(files[name].decode("utf-8-sig").splitlines(), delimiter=separator)
            assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
    exact = pd.read_parquet(lvoc_export("p.parquet", "--table", "participants").path)
    assert exact.loc[0, "first_language"] == TYPED


def test_the_archive_follows_psych_ds_without_clock_times_or_free_text(people, lvoc_export):
    path = lvoc_export("shared.zip").path
    files = members(path)
    assert len(checked_tables(files)) == 4
    assert not re.search(rb"\d\d:\d\d:\d\d|HYPERLINK|wrote in", b"".join(files.values()))
    with zipfile.ZipFile(path) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


def test_r_reads_the_tables_as_they_are(people, lvoc_export, missing):
    if not shutil.which("Rscript"):
        missing("R is not installed; add it with: apt-get install r-base-core")
    paths = [lvoc_export(f"{name}.csv", "--table", name).path for name in TABLES]
    script = "for (f in commandArgs(TRUE)) {t <- read.csv(f); cat(names(t)[1], dim(t), '\\n')}"
    run = ["env", "LC_ALL=C.UTF-8", "Rscript", "-e", script, *paths]
    said = subprocess.run(run, capture_output=True, text=True, check=True)
    tables = [pd.read_csv(path) for path in paths]
    assert said.stdout.split() == [str(x) for t in tables for x in (t.columns[0], *t.shape)]


@pytest.mark.parametrize("spec", [study_spec(blind=True)])
def test_a_blind_study_exports_no_live_run_until_it_closes(people, lvoc_export, database):
    for kind in ("live", "all"):
        refused = lvoc_export("trials.csv", "--kind", kind, status=1)
        assert "blind" in refused.output
        assert not refused.path.exists()
    lvoc_export("agents.csv", "--kind", "agent")
    with database.writing() as connection:
        set_state(connection, "stroop", "closed")
    assert "3 live runs" in lvoc_export("trials.csv").output


def test_runs_of_an_earlier_design_are_exported_apart(http, database, lvoc_export):
    play_agents(http, 2)
    with database.writing() as connection:
        change_study(connection, "stroop", study_spec(SHORT | {"deadline_ms": 2000}))
    play_agents(http, 1)
    latest = lvoc_export("latest.parquet", "--kind", "agent")
    earlier_id = stored(database, runs)[0].design_digest[:8]
    assert f"Left out 2 that played another design: --design {earlier_id}" in latest.output
    shared = members(lvoc_export("latest.zip", "--kind", "all").path)
    assert b"leaves out 2 runs" in shared["dataset_description.json"]
    earlier = lvoc_export("earlier.parquet", "--kind", "agent", "--design", earlier_id)
    tables = [lvoc.read_trials(result.path) for result in (latest, earlier)]
    assert [design_of(table).deadline_ms for table in tables] == [2000, 3000]
    assert [table["participant"].nunique() for table in tables] == [1, 2]
    assert len({pd.read_parquet(each.path).attrs["fingerprint"] for each in (latest, earlier)}) == 2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("t.csv", ["--study", "other"], "--study: stroop"),
        ("t.csv", ["--format", "parquet"], "is a .parquet file"),
        ("t.csv", ["--design", "abc"], "played the design abc"),
        ("t.zip", ["--format", "psych-ds", "--table", "fits"], "holds every table"),
    ],
)
def test_mistakes_are_named(lvoc_export, name, options, message):
    result = lvoc_export(name, *options, status=1)
    assert message in result.output
    assert not result.path.exists()


@pytest.mark.on_both_databases
def test_an_export_says_which_fits_it_lacks_and_holds_a_researcher_s_columns(
    people, database, lvoc_export
):
    def archive():
        result = lvoc_export("shared.zip")
        files = {
            name.removesuffix("_data.csv").split("-")[-1]: data
            for name, data in members(result.path).items()
        }
        tables = {
            name: pd.read_csv(io.BytesIO(files[name]))
            for name in ("participants", "fits", "latents")
        }
        said = [result.output, *(files[name].decode() for name in files if name.endswith("json"))]
        return tables, files, said

    tables, _, said = archive()
    assert all("missing for 2 runs still being fitted" in text for text in said)
    assert list(tables["participants"]["fit_state"].fillna("")) == ["queued", "queued", ""]
    assert "incomplete" not in lvoc_export("trials.csv").output
    latents = pd.DataFrame({"participant": people[0].participant, "model": "Mine", "trial": [1, 2]})
    latents["hunch"] = [0.25, 0.5]
    result = {
        "fits": [{"model": "Mine", "observations": 52, "seed": 0, "whim": 0.125}],
        "meanings": {"fits": {"whim": "How fickle."}, "latents": {"hunch": "What seems to pay."}},
    }
    with database.writing() as connection:
        connection.execute(jobs.update().values(state="failed"))
        done = jobs.update().where(jobs.c.id == 1)
        connection.execute(
            done.values(state="done", inputs=fit_inputs(stored(database, runs)[0]), result=result)
        )
        file = {
            "job_id": 1,
            "name": "latents.parquet",
            "gzipped": gzip.compress(latents.to_parquet()),
        }
        connection.execute(job_files.insert(), file)
    tables, files, said = archive()
    assert all("missing for 1 run whose fitting failed" in text for text in said)
    assert list(tables["fits"]["whim"]) == [0.125]
    pd.testing.assert_frame_equal(tables["latents"], latents)
    assert (
        b"What seems to pay." in files["codebook.csv"] and b"How fickle." in files["codebook.csv"]
    )
    with database.writing() as connection:
        connection.execute(jobs.delete().where(jobs.c.state == "failed"))
    assert not [text for text in archive()[2] if "incomplete" in text]


@pytest.mark.parametrize(
    "spec", [study_spec(plan={"include_unfinished": u}) for u in (False, True)]
)
def test_the_analysed_runs_are_those_that_the_report_takes(people, http, lvoc_export, spec):
    nearly = Player(http)
    nearly.enrol()
    nearly.play(blocks=4)
    table = pd.read_csv(lvoc_export("p.csv", "--table", "participants").path)
    assert list(table["analysed"]) == [1, 0, 0, spec.plan.include_unfinished]
    taken = analysed(lvoc.read_trials(lvoc_export("trials.csv").path))["participant"]
    assert set(taken) == set(table.loc[table["analysed"] == 1, "participant"])


def test_agents_links_and_people_keep_their_exact_values(people, database, lvoc_export):
    agent = {"agent_parameters": {"prior_sd": 0.1}, "agent_seed": 2**62 + 1}
    person = {"link_parameters": {"arm": "007"}, "person": "pfirstrun"}
    person |= {
        "recruiter_parameters": {"SESSION_ID": "private"},
        "environment": {"browser": "a\0b"},
    }
    with database.writing() as connection:
        connection.execute(runs.update().where(runs.c.kind == "agent").values(agent))
        connection.execute(runs.update().where(runs.c.id == 1).values(person))
    path = lvoc_export("p.csv", "--table", "participants", "--kind", "all").path
    table = pd.read_csv(path, dtype=str)
    assert list(table.loc[3, list(agent)]) == ['{"prior_sd": 0.1}', str(2**62 + 1)]
    assert list(table["link_arm"].fillna("")) == ["007", "", "", ""]
    assert list(table["person"]) == ["pfirstrun", *table["participant"][1:]]
    assert b"private" not in path.read_bytes() and b"\0" not in path.read_bytes()
