"""Fill an empty database from a backup, keeping the promises that were made since."""

import shutil
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL, Connection, MetaData, func, inspect, make_url, select
from sqlalchemy.exc import DBAPIError

from lvoc.errors import InputError
from lvoc.progress import Progress, silent
from lvoc_app.database.backup import copy_rows, origin
from lvoc_app.database.connection import (
    Database,
    database_url,
    scratch_database,
    sqlite_url,
    upsert,
)
from lvoc_app.database.erasure import erased_tokens, remove_scratch, runs_opened_by
from lvoc_app.database.schema import migrate, open_database, revision_of
from lvoc_app.database.tables import erasures, log, metadata, payments, runs, studies, withdrawn_ids
from lvoc_app.runs.identities import id_digest
from lvoc_app.runs.oversight import PURGED, bar_from_enrolling, purge_recruiter_ids, withdraw
from lvoc_app.settings import DATABASE_NAME, ServerSettings
from lvoc_app.studies.store import Study, all_studies, set_state


class Restored(NamedTuple):
    runs: int
    current: str | None  # the database that was read for what has happened since, if one could be
    kept: Counter[str]  # how many of each were kept from it: withdrawal, payment list and purge


def restore(
    backup: Path, settings: ServerSettings, progress: Progress = silent, current: str | None = None
) -> Restored:
    """Restore all or nothing, leaving the backup and the current database as they are.

    `current` is a data folder or a PostgreSQL address. The default is the backup's own source.
    """
    with closing(open_database(settings, create=True)) as database:
        with database.reading() as target:
            _require_empty(target)
        remove_scratch(settings.data)
        with (
            tempfile.TemporaryDirectory(dir=settings.data) as scratch,
            scratch_database(Path(scratch, "backup.sqlite3")) as copy,
        ):
            shutil.copyfile(backup, Path(scratch, "backup.sqlite3"))
            _check(copy, backup)
            migrate(copy)
            url = _named(current, settings) if current else _origin_of(copy, backup)
            read, kept = _catch_up(copy, url)
            if current and not read:
                raise InputError("--current names no readable database with this backup's studies.")
            with copy.reading() as source, database.writing() as target:
                _require_empty(target)
                copy_rows(metadata, source, target, progress)
                target.execute(erasures.update().values(finished=True))  # no trace was copied
                if not database.file:
                    advance_sequences(metadata, target)
                count = target.execute(select(func.count()).select_from(runs)).scalar_one()
    return Restored(count, read, kept)


def _require_empty(target: Connection) -> None:
    if any(target.execute(table.select().limit(1)).first() for table in metadata.sorted_tables):
        raise InputError(
            "This database is in use, and a restore never overwrites. "
            "Restore to a new --data folder or an empty PostgreSQL database."
        )


def _check(copy: Database, backup: Path) -> None:
    try:
        copy.check_whole()
        whole = revision_of(copy) is not None
    except DBAPIError:
        whole = False
    if not whole:
        raise InputError(f"{backup} is not a whole lvoc backup.")


def _named(current: str, settings: ServerSettings) -> URL:
    if "://" in current:
        return database_url(replace(settings, database_url=current))
    return sqlite_url(Path(current) if Path(current).is_file() else Path(current, DATABASE_NAME))


def _origin_of(copy: Database, backup: Path) -> URL:
    """A backup that names no source may lie in its data folder."""
    with copy.reading() as connection:
        if inspect(connection).has_table(origin.name):
            return make_url(connection.execute(origin.select()).scalar_one())
    return sqlite_url(backup.with_name(DATABASE_NAME))


def _catch_up(copy: Database, url: URL) -> tuple[str | None, Counter[str]]:
    """The current database may be of any schema, so only what all of them have is read."""
    kept: Counter[str] = Counter()
    try:
        with closing(Database(url)) as database:
            if database.file and not database.file.is_file():
                return None, kept
            with database.reading() as current, copy.writing() as old:
                found = current.execute(select(*studies.c["secret", "id"]))
                ids = {row.secret: row.id for row in found}
                if not (shared := [each for each in all_studies(old) if each.secret in ids]):
                    return None, kept
                for study in shared:
                    kept["payment list"] += _keep_payments(current, ids[study.secret], old, study)
                for run_id in runs_opened_by(old, erased_tokens(current)):
                    withdraw(old, old.execute(runs.select().where(runs.c.id == run_id)).one())
                    kept["withdrawal"] += 1
                for study in shared:
                    kept["purge"] += _keep_barred_ids(current, ids[study.secret], old, study)
            return database.place, +kept
    except (DBAPIError, ModuleNotFoundError):
        return None, Counter()


def _keep_payments(current: Connection, study_id: int, old: Connection, study: Study) -> int:
    """Copy the lists that the backup lacks, and count them."""
    last = old.scalar(select(func.max(payments.c.batch)).where(payments.c.study_id == study.id))
    facts = payments.c["purpose", "batch", "cents", "at"]
    later = (
        select(*runs.c["participant", "recruiter_id"], *facts)
        .select_from(payments.outerjoin(runs))
        .where(payments.c.study_id == study_id, payments.c.batch > (last or 0))
    )
    rows = current.execute(later.order_by(payments.c.id)).all()
    for participant, recruiter_id, *values in rows:
        run_id = old.scalar(select(runs.c.id).where(runs.c.participant == participant))
        row = dict(zip(facts.keys(), values, strict=True), study_id=study.id, run_id=run_id)
        old.execute(upsert(old, payments).on_conflict_do_nothing(), row)
        if recruiter_id and not run_id:  # their run is lost, but they must not earn a second bonus
            bar_from_enrolling(old, study.id, id_digest(study, recruiter_id))
    return len({row.batch for row in rows})


def _keep_barred_ids(current: Connection, study_id: int, old: Connection, study: Study) -> bool:
    """Copy the hashes of withdrawn IDs, or repeat the purge that erased them. True for a purge."""
    purges = select(log.c.id).where(log.c.study_id == study_id, log.c.action == PURGED)
    named = select(runs.c.id).where(runs.c.study_id == study_id, runs.c.recruiter_id.is_not(None))
    already = old.scalar(select(studies.c.purged_at).where(studies.c.id == study.id))
    if current.scalar(purges) and not current.scalar(named) and not already:
        set_state(old, study.name, "closed")
        purge_recruiter_ids(old, study)
        return True
    if inspect(current).has_table(withdrawn_ids.name):
        barred = select(withdrawn_ids.c.digest).where(withdrawn_ids.c.study_id == study_id)
        for digest in current.scalars(barred):
            bar_from_enrolling(old, study.id, digest)
    return False


def advance_sequences(schema: MetaData, connection: Connection) -> None:
    for table in schema.sorted_tables:
        if (counter := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, counter.name)
            connection.execute(select(func.setval(sequence, func.max(counter))))
