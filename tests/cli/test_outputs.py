"""No command writes over the database, its own input, or data of another kind."""

import sqlite3
from contextlib import closing

import click
import pytest
from click.testing import CliRunner

from lvoc_app.cli.main import COMMANDS, main
from lvoc_app.cli.options import output_folder_option
from tests.serving import Player


@pytest.fixture
def lvoc(player, http, server_settings, tmp_path, monkeypatch):
    player.play()
    Player(http).enrol(agent="lvoc")
    monkeypatch.chdir(tmp_path)

    def run(line):
        data = f" --data {server_settings.data}" * line.startswith(("export", "backup"))
        return CliRunner().invoke(main, line + data)

    return run


@pytest.mark.parametrize(
    ("first", "second", "name", "said"),
    [
        ("export", "simulate -n 1", "a.csv", "trials of live runs in stroop"),
        ("export", "simulate -n 1", "a.parquet", "trials of live runs in stroop"),
        ("export", "export --kind agent", "a.csv", "writes trials of agent runs"),
        ("export --table participants", "export", "a.csv", "holds participants"),
        ("export --table all", "export --format psych-ds", "a.zip", "holds all tables"),
        ("export", "backup", "a.csv", "writes a backup"),
        ("backup", "export", "a", "holds a backup"),
    ],
)
def test_a_file_is_replaced_by_its_like_and_otherwise_only_by_force(
    lvoc, tmp_path, first, second, name, said
):
    assert [lvoc(f"{first} -o {name}").exit_code for _ in range(2)] == [0, 0]
    before = (tmp_path / name).read_bytes()
    assert said in lvoc(f"{second} -o {name}").output
    assert (tmp_path / name).read_bytes() == before
    if not second.startswith("simulate"):  # which would compile the models
        assert lvoc(f"{second} -o {name} --force").exit_code == 0
        assert (tmp_path / name).read_bytes() != before


@pytest.mark.parametrize("content", [b"participant,rt_ms\n1,500\n", b"\xff\xfe\0\1", b"PK\3\4"])
def test_a_file_from_elsewhere_is_kept(lvoc, tmp_path, content):
    (tmp_path / "ours.csv").write_bytes(content)
    assert "lvoc did not write" in lvoc("export -o ours.csv").output


def test_a_backup_does_not_replace_another_program_s_database(lvoc):
    with closing(sqlite3.connect("notes.sqlite3")) as theirs:
        theirs.execute("CREATE TABLE notes (text)")
    assert "lvoc did not write" in lvoc("backup -o notes.sqlite3").output


def test_an_input_is_kept_under_any_name(lvoc, tmp_path):
    lvoc("export -o trials.csv")
    (tmp_path / "link.csv").symlink_to("trials.csv")
    assert "own input" in lvoc("fit trials.csv -o link.csv").output


@pytest.mark.parametrize("ending", ["", "-wal", "-shm", ".lock"])
def test_not_even_force_replaces_the_database(lvoc, database, ending):
    for command in ("export", "backup"):
        assert "database itself" in lvoc(f"{command} --force -o {database.file}{ending}").output


def test_a_report_replaces_only_an_earlier_one_of_its_command(tmp_path):
    import pandas as pd

    from lvoc.reports.html import Page

    def run(name, *more):
        @click.command(name)
        @output_folder_option
        def command(output):
            page = Page(name)
            page.table("fits", pd.DataFrame({"a": [1]}))
            page.write(output)

        return CliRunner().invoke(command, ["-o", str(tmp_path), *more]).exception

    (tmp_path / "trials.csv").write_text("ours")
    (tmp_path / "fits.csv").write_text("ours")
    assert "fits.csv holds something" in str(run("power"))
    assert (tmp_path / "fits.csv").read_text() == "ours"
    assert [run("power", "--force"), run("power")] == [None, None]
    assert "the report of lvoc power" in str(run("recover"))


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"study"}))  # which never replaces a file
def test_every_command_that_writes_is_guarded(name):
    options = {option.name for option in main.get_command(None, name).params}
    assert ("output" in options) == ("force" in options)
