import subprocess
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest

from tests.faults.crowd import BRIEF, assert_export_equals_pressed, crowd, trials_stored
from tests.postgres import Postgres
from tests.serving import Server, eventually


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=96m,mode=1777", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("a disk that can be filled is a tmpfs, which only root can mount")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.on_both_databases
def test_a_full_disk_refuses_saves_which_succeed_later(server_settings, small_disk, tmp_path):
    with ExitStack() as stack:
        url = f"sqlite:///{small_disk}/lvoc.sqlite3"
        if server_settings.database_url:
            url = stack.enter_context(closing(Postgres(within=small_disk))).new_database()
        server = Server(replace(server_settings, database_url=url), BRIEF).start()
        stack.callback(server.kill)
        playing = stack.enter_context(crowd(server, 20))
        eventually(lambda: trials_stored(server))
        ballast = small_disk / "ballast"
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(96 * 2**20))
        eventually(lambda: "The database failed" in server.log.read_text())
        assert not playing.done()
        ballast.unlink()
        assert_export_equals_pressed(server, playing.result(), tmp_path)
