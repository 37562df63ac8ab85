"""What each released schema stored must open, whole. Add a dump and its export with each one."""

import re
from contextlib import closing

import httpx
import pandas as pd
import pytest

from lvoc_app.database.schema import revision_of
from lvoc_app.database.tables import runs
from lvoc_app.server.factory import create_app
from lvoc_app.server.startup import prepare
from lvoc_app.studies.store import study_named
from tests.admin.browsing import Researcher
from tests.database.released_data import DUMPS, load_released
from tests.serving import Player, stored


def test_the_current_schema_has_its_dump(database):
    assert revision_of(database) == DUMPS[-1].stem


@pytest.mark.on_both_databases
@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_released_database_opens_whole_and_goes_on(dump, server_settings, tmp_path):
    load_released(dump.stem, server_settings)
    with closing(prepare(server_settings).database) as database:
        with database.reading() as connection:
            fingerprint = study_named(connection, "stroop").spec.fingerprint
        assert [fingerprint] == re.findall(r"Fingerprint: (\w+)", dump.read_text())
        app = create_app(server_settings, database)
        admin = Researcher(app).sign_in()
        with admin.get("/admin/studies/stroop/download?kind=agent") as reply:
            (tmp_path / "trials.csv").write_bytes(reply.data)
        expected = pd.read_csv(dump.with_suffix(".csv"))
        assert pd.read_csv(tmp_path / "trials.csv")[expected.columns].equals(expected)
        page = admin.text(f"/admin/runs/{stored(database, runs)[0].participant}")
        assert "Kept for the test" in page
        assert "drift_controlled" in page
        with httpx.Client(transport=httpx.WSGITransport(app), base_url="http://lvoc.test") as http:
            partial = Player(http)
            partial.token = "a-token-of-a-simulated-partial-run"
            assert partial.status()["run"]["block"]["saved"] == 3
            assert partial.play()["farewell"]["ending"] == "finished"
