"""Make a database ready to serve: its schema, its secrets and a study."""

from typing import NamedTuple

from sqlalchemy import select

from lvoc_app.database.connection import Database
from lvoc_app.database.credentials import settle_secrets
from lvoc_app.database.schema import open_database
from lvoc_app.database.tables import secrets
from lvoc_app.settings import ServerSettings
from lvoc_app.studies.payment import Payment
from lvoc_app.studies.spec import StudySpec
from lvoc_app.studies.store import Study, all_studies, apply_file


class Prepared(NamedTuple):
    database: Database
    studies: list[Study]
    new_password: str | None
    news: list[str]  # what became of edits in the form, now that the file was applied


def prepare(settings: ServerSettings, spec: StudySpec | None = None) -> Prepared:
    """Add or update the study given. A first start without one gets the paper's, with no bonus."""
    database = open_database(settings, create=True)
    try:
        with database.writing() as connection:
            password = settle_secrets(connection, settings)
            connection.execute(select(secrets.c.name).with_for_update())  # one server at a time
            if spec is None and not all_studies(connection):
                spec = StudySpec(payment=Payment(bonus_per_point="none"))
            news = apply_file(connection, spec) if spec else []
            return Prepared(database, all_studies(connection), password, news)
    finally:
        database.close()
