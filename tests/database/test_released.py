"""What each released schema stored must open, whole. Add a dump and its exports with each one."""

import io
import re
from contextlib import closing

import httpx
import pandas as pd
import pytest
from sqlalchemy import func

from lvoc_app.database.connection import Database, database_url
from lvoc_app.database.documents import digest_of
from lvoc_app.database.erasure import erasure_pending
from lvoc_app.database.schema import open_database, revision_of
from lvoc_app.database.tables import log, runs, studies, tokens
from lvoc_app.exports.export import export
from lvoc_app.exports.request import ExportRequest
from lvoc_app.exports.selection import selection_for
from lvoc_app.server.factory import create_app
from lvoc_app.server.startup import prepare
from lvoc_app.studies.store import study_named
from tests.admin.browsing import Researcher
from tests.database.released_data import DUMPS, load_released
from tests.serving import Player, stored, study_spec


def test_the_current_schema_has_its_dump(database):
    assert revision_of(database) == DUMPS[-1].stem


@pytest.mark.on_both_databases
@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_released_database_opens_whole_and_goes_on(dump, server_settings):
    load_released(dump.stem, server_settings)
    with closing(prepare(server_settings).database) as database:
        with database.reading() as connection:
            fingerprint = study_named(connection, "stroop").spec.fingerprint
        assert [fingerprint] == re.findall(r"Fingerprint: (\w+)", dump.read_text())
        app = create_app(server_settings, database)
        admin = Researcher(app).sign_in()
        files = list(dump.parent.glob(f"{dump.stem}-*.csv"))
        assert len(files) >= 4
        for file in files:
            request = ExportRequest("stroop", "agent", table=file.stem.split("-")[1])
            with database.reading() as connection:
                content = b"".join(export(connection, selection_for(connection, request), request))
            expected = pd.read_csv(file)
            exported = pd.read_csv(io.BytesIO(content))[expected.columns]
            pd.testing.assert_frame_equal(exported, expected, check_exact=True)
        page = admin.text(f"/admin/runs/{stored(database, runs)[0].participant}")
        assert "Kept for the test" in page
        assert "drift_controlled" in page
        with httpx.Client(transport=httpx.WSGITransport(app), base_url="http://lvoc.test") as http:
            partial = Player(http)
            partial.token = "a-token-of-a-simulated-partial-run"
            assert partial.status()["run"]["block"]["saved"] == 3
            assert partial.play()["farewell"]["ending"] == "finished"


@pytest.mark.on_both_databases
@pytest.mark.parametrize(("state", "purged_at"), [("closed", 5), ("open", None)])
def test_what_schema_0002_left_unsaid_is_worked_out(server_settings, state, purged_at):
    load_released("0002", server_settings)
    with closing(Database(database_url(server_settings))) as old, old.writing() as connection:
        connection.execute(studies.update().values(state=state))
        connection.execute(
            log.insert().values(study_id=1, at=5, action="purged recruiter IDs", reason="")
        )
        connection.execute(
            tokens.insert().values(digest="of a re-entry link", study_id=1, run_id=2)
        )
    with closing(open_database(server_settings)) as database, database.reading() as connection:
        assert study_named(connection, "stroop").purged_at == purged_at
        assert {(row.run_id, row.invited) for row in stored(database, tokens)} == {
            (1, False),
            (2, True),
        }
        assert erasure_pending(connection)


@pytest.mark.on_both_databases
def test_parameters_that_schema_0002_kept_stay_private(server_settings):
    file = study_spec(recruiting={"keep_parameters": ["pupil"]})
    digest = digest_of(file.model_dump_json(exclude_unset=True))
    load_released("0002", server_settings)
    with closing(Database(database_url(server_settings))) as old, old.writing() as connection:
        kept = func.replace(studies.c.spec, '"keep_parameters":[]', '"keep_parameters":["pupil"]')
        connection.execute(studies.update().values(spec=kept, file_digest=digest))
    for start_with in (None, file):
        recruiting = prepare(server_settings, start_with).studies[0].spec.recruiting
        assert (recruiting.keep_parameters, recruiting.private_parameters) == ((), ("pupil",))
