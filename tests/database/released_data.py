"""Put a released version's stored data in place, in its own schema, as that version left it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData

from lvoc.progress import silent
from lvoc_app.database.backup import copy_rows
from lvoc_app.database.connection import Database, database_url, scratch_database
from lvoc_app.server.restore import advance_sequences
from lvoc_app.settings import shipped

DUMPS = sorted((Path(__file__).parent / "released").glob("*.sql"))


def load_released(revision, settings):
    settings.data.mkdir()
    file = settings.data / "lvoc.sqlite3"
    (dump,) = (each for each in DUMPS if each.stem == revision)
    with closing(sqlite3.connect(file)) as old:
        old.executescript(dump.read_text() + "PRAGMA journal_mode = WAL;")
    if not settings.database_url:
        return
    with (
        scratch_database(file) as old,
        closing(Database(database_url(settings))) as postgres,
        old.reading() as source,
        postgres.writing() as target,
    ):
        config, schema = Config(attributes={"connection": target}), MetaData()
        config.set_main_option("script_location", str(shipped("migrations")))
        command.upgrade(config, revision)
        schema.reflect(source, only=lambda name, _: name != "alembic_version")
        for column in (column for table in schema.tables.values() for column in table.columns):
            if hasattr(column.type, "none_as_null"):
                column.type.none_as_null = True
        copy_rows(schema, source, target, silent)
        advance_sequences(schema, target)
    file.unlink()
