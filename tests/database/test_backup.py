from contextlib import closing
from dataclasses import replace

import httpx
import pytest
from click.testing import CliRunner

from lvoc_app.admin import ledger
from lvoc_app.cli.main import main
from lvoc_app.database.schema import open_database
from lvoc_app.database.tables import payments, runs, withdrawn_ids
from lvoc_app.runs.identities import id_digest
from tests.admin.browsing import STUDY, Researcher, arrive, fall_silent, prolific_spec, study_in
from tests.serving import Player, everything, stored


def lvoc(settings, *arguments):
    environment = {"LVOC_DATABASE_URL": settings.database_url}
    return CliRunner(env=environment).invoke(main, map(str, [*arguments, "--data", settings.data]))


@pytest.mark.on_both_databases
def test_a_running_server_is_backed_up_and_goes_on_in_the_other_database(
    serve, spec, server_settings, postgres, tmp_path
):
    url = None if server_settings.database_url else postgres.new_database()
    other = replace(server_settings, data=tmp_path / "other", database_url=url)
    server = serve(spec, worker=False)
    with httpx.Client(base_url=server.url) as http, server.database() as database:
        player = Player(http)
        player.enrol()
        player.play(blocks=2)
        assert lvoc(server_settings, "backup", "-o", tmp_path / "copy").exit_code == 0
        before = everything(database)
    assert (tmp_path / "copy").stat().st_mode & 0o077 == 0
    assert "Restored 1 runs" in lvoc(other, "restore", tmp_path / "copy").output
    with closing(open_database(other)) as restored:
        assert {name: sorted(rows, key=str) for name, rows in everything(restored).items()} == {
            name: sorted(rows, key=str) for name, rows in before.items()
        }
    with httpx.Client(base_url=serve(settings=other, worker=False).url) as player.http:
        assert player.play()["farewell"]["ending"] == "finished"
        assert Player(player.http).enrol().is_success


def test_a_restore_never_overwrites(player, database, server_settings, tmp_path):
    lvoc(server_settings, "backup", "-o", tmp_path / "copy")
    player.play()
    before = everything(database)
    assert "never overwrites" in lvoc(server_settings, "restore", tmp_path / "copy").output
    assert "itself" in lvoc(server_settings, "backup", "-o", database.file).output
    assert everything(database) == before


@pytest.mark.parametrize("kept", [0, 10, 9000])
def test_a_cut_backup_is_refused(database, server_settings, tmp_path, kept):
    copy = tmp_path / "copy"
    lvoc(server_settings, "backup", "-o", copy)
    copy.write_bytes(copy.read_bytes()[:kept])
    result = lvoc(replace(server_settings, data=tmp_path / "new"), "restore", copy)
    assert "not a whole lvoc backup" in result.output


@pytest.mark.on_both_databases
@pytest.mark.parametrize("spec", [prolific_spec()], ids=["prolific"])
def test_a_restore_keeps_withdrawals_payments_and_purges_made_since(
    app, http, database, server_settings, tmp_path, monkeypatch
):
    def restore(folder, *more):
        settings = replace(server_settings, data=tmp_path / folder, database_url=None)
        return lvoc(settings, "restore", tmp_path / "copy", *more), settings

    monkeypatch.setattr("lvoc_app.runs.flags.CLOCK_TOLERANCE", 1)  # or their pay is held back
    admin = Researcher(app).sign_in()
    leaver, paid = arrive(http, "lovelace1815"), arrive(http, "babbage")
    paid.play(blocks=2)
    fall_silent(database, paid)
    lvoc(server_settings, "backup", "-o", tmp_path / "copy")
    leaver.call("DELETE", "/run")
    for finisher in (paid, arrive(http, "hopper")):
        finisher.play()
    admin.post(f"{STUDY}/payments/bonus", {"number": 1})
    result, settings = restore("first")
    assert "1 payment list, 1 withdrawal" in result.output
    assert not [f for f in settings.data.iterdir() if b"lovelace1815" in f.read_bytes()]
    with closing(open_database(settings)) as restored:
        (run,) = stored(restored, runs)
        assert [(row.run_id, row.batch) for row in stored(restored, payments)] == [
            (run.id, 1),
            (None, 1),
        ]
        with restored.reading() as connection:  # a drop-out again, but paid as a finisher
            assert not ledger.accounts(connection, study_in(restored))
        barred = {id_digest(study_in(restored), who) for who in ("lovelace1815", "hopper")}
        assert {row.digest for row in stored(restored, withdrawn_ids)} == barred
    admin.post(f"{STUDY}/closed")
    admin.post(f"{STUDY}/purge", {"confirmation": "stroop"})
    result, settings = restore("second")
    assert "1 purge" in result.output
    assert not [f for f in settings.data.iterdir() if b"babbage" in f.read_bytes()]
    assert "1 withdrawal" in restore("third", "--current", tmp_path / "first")[0].output
    assert "no readable database" in restore("fourth", "--current", tmp_path / "no")[0].output


def test_a_restore_says_so_when_the_current_database_is_lost(
    player, database, server_settings, tmp_path
):
    lvoc(server_settings, "backup", "-o", tmp_path / "copy")
    database.close()
    database.file.write_bytes(b"not a database" * 1000)
    result = lvoc(replace(server_settings, data=tmp_path / "new"), "restore", tmp_path / "copy")
    assert "Restored 1 runs" in result.output and "could not be read" in result.output
