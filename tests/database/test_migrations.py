import shutil
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy.exc import DBAPIError

from lvoc import InputError
from lvoc_app.database.connection import Database, sqlite_url
from lvoc_app.database.schema import migrate, open_database, revision_of
from lvoc_app.database.tables import metadata
from lvoc_app.settings import ServerSettings, shipped
from tests.serving import everything

pytestmark = pytest.mark.on_both_databases

REBUILD_RUNS = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "next", "{head}"
def upgrade():
    with op.batch_alter_table("runs") as runs:
        runs.alter_column("stage", nullable=True)
    {more}
"""


def scripts_with_one_more(database, folder, more=""):
    scripts = shutil.copytree(shipped("migrations"), folder / "migrations")
    text = REBUILD_RUNS.format(head=revision_of(database), more=more)
    (scripts / "versions" / "next.py").write_text(text)
    return scripts


def test_the_migrations_give_the_declared_tables(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_rebuilding_a_table_loses_no_row_and_leaves_a_backup(player, database, tmp_path):
    player.play()
    before, head = everything(database), revision_of(database)
    migrate(database, tmp_path, scripts_with_one_more(database, tmp_path))
    assert (revision_of(database), everything(database)) == ("next", before)
    with closing(Database(sqlite_url(tmp_path / f"before-upgrade-from-{head}.sqlite3"))) as backup:
        assert everything(backup) == before
    with pytest.raises(InputError, match="newer lvoc"):
        migrate(database)
    player.call("DELETE", "/run")
    assert not everything(database)["trials"]  # foreign keys are on again


def test_a_failed_migration_changes_nothing(player, database, tmp_path):
    player.play()
    before, head = everything(database), revision_of(database)
    failing = 'op.execute("DELETE FROM trials"); op.execute("SELECT nonsense")'
    with pytest.raises(DBAPIError):
        migrate(database, tmp_path, scripts_with_one_more(database, tmp_path, failing))
    assert (revision_of(database), everything(database)) == (head, before)


def test_commits_are_durable(database):
    pragmas = ["PRAGMA journal_mode", "PRAGMA synchronous", "PRAGMA fullfsync"]
    asked = pragmas if database.file else ["SHOW synchronous_commit"]
    with database.writing() as connection:
        answers = [connection.exec_driver_sql(question).scalar() for question in asked]
    assert answers == (["wal", 2, 1] if database.file else ["on"])


def test_a_folder_that_no_server_has_used_is_an_error(server_settings):
    with pytest.raises(InputError, match="no lvoc data"):
        open_database(server_settings)
    assert not server_settings.data.exists()


def test_a_bad_address_is_explained_without_its_password(backend, tmp_path):
    url = {
        "sqlite": "mysql://a:secret@b/c",
        "postgres": f"postgresql://a:secret@/b?host={tmp_path}",
    }
    with pytest.raises(InputError) as refusal:
        open_database(ServerSettings(tmp_path, url[backend]), create=True)
    assert "secret" not in str(refusal.value)
