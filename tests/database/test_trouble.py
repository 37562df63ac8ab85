import errno
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner
from sqlalchemy.exc import OperationalError

from lvoc_app.cli.main import main
from lvoc_app.database import backup, connection
from lvoc_app.database.connection import Database, database_url
from lvoc_app.database.tables import log, runs
from lvoc_app.server.startup import prepare
from lvoc_app.settings import ServerSettings
from lvoc_app.studies.store import write_log
from tests.serving import stored

TRY_THE_LOCK = (
    "import filelock, os, sys; "
    "print(filelock.lock_descriptor(os.open(sys.argv[1], os.O_RDONLY), blocking=False))"
)


def damage(database):
    """Overwrite the first page of the trials, which no simple query reads."""
    with database.maintaining() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'trials'"
        page = connection.exec_driver_sql(query).scalar_one()
    with database.file.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)


def test_a_damaged_database_is_named_by_healthz_the_start_and_commands(
    player, http, database, server_settings, tmp_path
):
    player.play(blocks=1)
    assert http.get("/healthz").status_code == 200
    damage(database)
    assert http.get("/healthz").status_code == 503
    assert player.call("GET", "/run").status_code == 503
    for command in (["serve", "--port", 0], ["export", "-o", tmp_path / "trials.csv"]):
        result = CliRunner().invoke(main, map(str, [*command, "--data", server_settings.data]))
        assert result.exit_code == 1 and "The database is damaged" in result.output


@pytest.mark.parametrize("failing", ["file", "database"])
def test_a_full_disk_gets_a_sentence(database, server_settings, tmp_path, monkeypatch, failing):
    def fill(*_):
        if failing == "file":
            raise OSError(errno.ENOSPC, "No space left on device")
        with database.writing() as full:
            full.exec_driver_sql("PRAGMA max_page_count = 1")
            write_log(full, 1, "grew", "x" * 100_000)

    monkeypatch.setattr(backup, "snapshot", fill)
    arguments = ["backup", "--data", server_settings.data, "-o", tmp_path / "copy"]
    assert "The disk is full" in CliRunner().invoke(main, map(str, arguments)).output


def test_no_commit_or_checkpoint_overlaps_another_process_s(database, server_settings, monkeypatch):
    """Which rules out SQLite's WAL-reset bug. An automatic checkpoint runs inside its COMMIT."""

    def is_free():
        command = [sys.executable, "-c", TRY_THE_LOCK, f"{database.file}.lock"]
        return subprocess.check_output(command, text=True).strip() == "True"

    during_commit = []
    with database.writing() as writing:
        driver = writing.connection.driver_connection
        driver.set_trace_callback(lambda sql: sql == "COMMIT" and during_commit.append(is_free()))
        write_log(writing, 1, "wrote")
    driver.set_trace_callback(None)
    assert during_commit == [False]
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0)
    with closing(Database(database_url(server_settings))) as other:
        with database.maintaining(), pytest.raises(OperationalError, match="busy"), other.writing():
            pass
        with other.writing():
            pass
    assert is_free()


def test_a_backup_that_was_copied_into_place_is_served_in_wal_mode(database, tmp_path):
    (tmp_path / "copied").mkdir()
    backup.snapshot(database, tmp_path / "copied" / "lvoc.sqlite3")
    with closing(sqlite3.connect(prepare(ServerSettings(tmp_path / "copied")).database.file)) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.on_both_databases
def test_nul_is_stored_and_compared_alike_on_both_databases(database):
    with database.writing() as writing:
        write_log(writing, 1, "a\0b")
        assert not writing.execute(runs.select().where(runs.c.participant.icontains("\0"))).all()
    assert stored(database, log)[-1].action == "a\N{REPLACEMENT CHARACTER}b"
