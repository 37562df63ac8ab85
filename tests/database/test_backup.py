from contextlib import closing
from dataclasses import replace

import httpx
import pytest
from click.testing import CliRunner

from lvoc_app.cli.main import main
from lvoc_app.database.schema import open_database
from tests.serving import Player, everything


def lvoc(settings, *arguments):
    environment = {"LVOC_DATABASE_URL": settings.database_url}
    return CliRunner(env=environment).invoke(main, map(str, [*arguments, "--data", settings.data]))


@pytest.mark.on_both_databases
def test_a_running_server_is_backed_up_and_goes_on_in_the_other_database(
    serve, spec, server_settings, postgres, tmp_path
):
    url = None if server_settings.database_url else postgres.new_database()
    other = replace(server_settings, data=tmp_path / "other", database_url=url)
    server = serve(spec)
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
    with httpx.Client(base_url=serve(settings=other).url) as player.http:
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
