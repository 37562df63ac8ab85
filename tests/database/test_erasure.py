"""What is erased is in no file: these tests search the bytes."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import func

from lvoc_app.database import erasure
from lvoc_app.database.connection import Database, database_url
from lvoc_app.database.erasure import finish_erasures
from lvoc_app.database.schema import open_database
from lvoc_app.database.tables import log, runs, withdrawn_ids
from lvoc_app.runs.identities import id_digest
from lvoc_app.runs.oversight import purge_recruiter_ids, withdraw
from tests.admin.browsing import (
    STUDY,
    Researcher,
    arrive,
    fall_silent,
    prolific_spec,
    study_in,
    text_of,
)
from tests.database.released_data import load_released
from tests.serving import eventually, stored

WHO, OTHER = "lovelace1815", "babbage1791"


@pytest.fixture
def spec():
    return prolific_spec()


@pytest.fixture
def admin(app):
    return Researcher(app).sign_in()


@pytest.fixture
def files(server_settings, backend, request):
    """Everything in the data folder and in PostgreSQL's files of this database."""

    def read(database):
        folders = [server_settings.data]
        if backend == "postgres":
            with database.maintaining() as connection:
                connection.exec_driver_sql("CHECKPOINT")
                where = connection.scalar(func.pg_relation_filepath("runs"))
            folders.append(request.getfixturevalue("postgres").folder / "data" / Path(where).parent)
        # Closing a file drops this process's locks on it, so SQLite's are read by another.
        command = ["find", *folders, "-type", "f", "-exec", "cat", "{}", "+"]
        return subprocess.run(command, capture_output=True).stdout

    return read


def erase(admin, player):
    return text_of(admin.post(f"{player.page}/withdraw", {"confirmation": player.participant}))


@pytest.mark.on_both_databases
def test_a_withdrawal_leaves_only_a_hash_and_a_purge_nothing(
    admin, http, database, server_settings, files
):
    leaver, stayer = arrive(http, WHO), arrive(http, OTHER)
    leaver.play()
    admin.post(f"{leaver.page}/exclude", {"reason": "Said that she was unwell"})
    with database.maintaining() as connection:
        connection.exec_driver_sql("ANALYZE")  # PostgreSQL samples values
    gone = [each.encode() for each in (WHO, "unwell", leaver.participant)]
    assert all(each in files(database) for each in gone)
    assert "is erased" in erase(admin, leaver)
    assert not [each for each in gone if each in files(database)]
    digest = id_digest(study_in(database), WHO.upper())
    assert [row.digest for row in stored(database, withdrawn_ids)] == [digest]
    assert OTHER.encode() in files(database)
    stayer.play()
    admin.post(f"{STUDY}/closed")
    with database.writing() as connection:
        purge_recruiter_ids(connection, study_in(database))
    assert "not finished yet" in admin.text(f"{STUDY}/privacy")
    assert finish_erasures(database, server_settings.data)
    assert not [each for each in (OTHER, digest) if each.encode() in files(database)]


@pytest.mark.on_both_databases
@pytest.mark.parametrize("read", ["runs", "secrets"])
def test_while_a_reader_is_open_no_page_says_erased_and_the_server_retries(
    admin, http, database, server_settings, files, serve, read
):
    leaver = arrive(http, WHO)
    with database.reading() as export:
        export.exec_driver_sql(f"SELECT * FROM {read}").all()
        page = erase(admin, leaver)
        assert "still hold traces" in page and "is erased" not in page
        assert "not finished yet" in admin.text(f"{STUDY}/privacy")
        assert WHO.encode() in files(database)
    if read == "runs":
        serve(prepared=False)
    else:
        assert finish_erasures(database, server_settings.data)
    eventually(lambda: "so far is erased" in admin.text(f"{STUDY}/privacy"))
    assert WHO.encode() not in files(database)


def test_sqlite_keeps_no_copy_in_the_gaps_of_its_pages(http, database, server_settings, files):
    """Rows that grow make SQLite move others, and `secure_delete` misses where those were."""
    arrive(http, WHO)
    model = stored(database, runs)[0]._asdict()
    ids = {number: f"id{number:06}x" for number in range(2, 1500)}
    with database.writing() as connection:
        for number, who in ids.items():
            named = {"id": number, "participant": f"p{number}", "recruiter_id": who[::-1]}
            connection.execute(runs.insert(), model | named)
            grown = runs.update().where(runs.c.id == number - number * 7 % 5)
            connection.execute(grown.values(environment={"browser": "x" * (number * 37 % 400)}))
        leavers = connection.execute(runs.select().where(runs.c.id % 3 == 0)).all()
        for run in leavers:
            withdraw(connection, run)
    assert finish_erasures(database, server_settings.data)
    content = files(database)
    assert not [run.id for run in leavers if run.recruiter_id.encode() in content]


def test_a_large_database_is_rewritten_in_a_lull(
    admin, http, database, server_settings, monkeypatch
):
    monkeypatch.setattr(erasure, "SMALL_BYTES", 0)
    leaver, playing = arrive(http, WHO), arrive(http, OTHER)
    assert "still hold traces" in erase(admin, leaver)
    fall_silent(database, playing)
    assert finish_erasures(database, server_settings.data)


@pytest.mark.on_both_databases
def test_the_copy_from_an_upgrade_and_scratch_files_are_reached(server_settings, files):
    load_released("0002", server_settings)
    with closing(Database(database_url(server_settings))) as old, old.writing() as connection:
        for number, who in enumerate((WHO, OTHER), 1):
            connection.execute(runs.update().where(runs.c.id == number).values(recruiter_id=who))
        noted = {"exclusion": "manual", "exclusion_reason": f"see messages_{WHO}.pdf"}
        connection.execute(runs.update().where(runs.c.id == 2).values(noted))
        entry = {"study_id": 1, "run_id": 2, "at": 0, "action": "excluded"}
        connection.execute(log.insert().values(reason=noted["exclusion_reason"], **entry))
    data = server_settings.data
    with closing(open_database(server_settings)) as database:
        copy = data / "before-upgrade-from-0002.sqlite3"
        (data / "tmpabcd").mkdir()
        for killed in (f".0a1b2c3d.{copy.name}", "tmpabcd/backup.sqlite3"):
            shutil.copy(copy, data / killed)
        with database.writing() as connection:
            withdraw(connection, stored(database, runs)[0])
        assert finish_erasures(database, data)
        assert WHO.encode() not in files(database)
        with closing(sqlite3.connect(copy)) as kept:
            assert kept.execute("SELECT recruiter_id, exclusion_reason FROM runs").fetchall() == [
                (OTHER, "see messages_[recruiter ID].pdf")
            ]
            assert kept.execute("SELECT * FROM alembic_version").fetchall() == [("0002",)]
        with database.writing() as connection:
            purge_recruiter_ids(connection, study_in(database))
        assert finish_erasures(database, data)
        assert OTHER.encode() not in files(database)
