"""Get what a withdrawal or a purge deleted out of every file that the server keeps.

Deleted rows linger in both databases: in SQLite's write-ahead log and in the gaps of pages that
it has rebalanced, even under `secure_delete`, and in PostgreSQL's table files. So the tables are
written anew. An open export prevents that, and the erasure then stays pending and is retried.
"""

import logging
import shutil
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, Table, bindparam, func, inspect, literal_column, select, text

from lvoc.files import remove_leftovers
from lvoc_app.database.backup import UPGRADE_COPY
from lvoc_app.database.connection import Database, database_url, scratch_database
from lvoc_app.database.derived import jobs
from lvoc_app.database.tables import documents, erasures, log, metadata, runs, tokens
from lvoc_app.database.trouble import DAMAGED, TROUBLE, explained
from lvoc_app.settings import ServerSettings

RETRY_SECONDS = 3
PATIENCE_MS = 200  # saves queue behind a rewrite that waits for a reader
# Saves also wait while a rewrite lasts, so that of a larger database is put off until a lull.
SMALL_BYTES, LULL_SECONDS, LONGEST_DELAY_SECONDS = 20_000_000, 60, 3600


def note_erasure(connection: Connection) -> None:
    """Call in the transaction that deletes, so that not even a crash leaves it unfinished."""
    connection.execute(erasures.insert().values(at=time.time(), finished=False))


def erasure_pending(connection: Connection) -> bool:
    return bool(_pending(connection))


def finish_erasures(database: Database, data: Path) -> bool:
    """Try once. True if no file of the database, or in the data folder, holds a trace."""
    try:
        with database.reading() as connection:
            if not (pending := _pending(connection)):
                return True
            if not _may_rewrite(connection):
                return False
        if not (
            _rewrite_sqlite(database) if database.file else _rewrite_postgres(database, pending)
        ):
            return False
        _erase_in_folder(database, data)
        with database.writing() as connection:
            done = erasures.update().where(erasures.c.id.in_(pending))
            connection.execute(done.values(finished=True))
    except (*TROUBLE, OSError) as error:
        _warn_once(explained(error))
        return False
    return True


def keep_erasing(settings: ServerSettings) -> None:
    """Finish pending erasures, for as long as the process lives."""
    with closing(Database(database_url(settings))) as database:
        seen = 0
        while True:
            with suppress(*TROUBLE, OSError):  # the worker reports a database that is away
                if finish_erasures(database, settings.data) and not database.file:
                    # Another server may have finished one, and it cannot reach this folder.
                    with database.reading() as connection:
                        count = connection.scalar(select(func.count()).select_from(erasures)) or 0
                    if count != seen:
                        _erase_in_folder(database, settings.data)
                    seen = count
            time.sleep(RETRY_SECONDS)


def remove_scratch(data: Path) -> None:
    """Remove the copies of a database that a killed upgrade or restore left behind."""
    remove_leftovers(data, UPGRADE_COPY.format("*"))
    for copy in list(data.glob("tmp*/backup.sqlite3")):
        shutil.rmtree(copy.parent)


def erased_tokens(connection: Connection) -> set[str]:
    """A token outlives its run, and so tells any older copy which of its runs withdrew."""
    return set(connection.scalars(select(tokens.c.digest).where(tokens.c.run_id.is_(None))))


def runs_opened_by(connection: Connection, digests: set[str]) -> set[int]:
    owners = connection.execute(select(*tokens.c["digest", "run_id"]))
    return {run_id for digest, run_id in owners if run_id and digest in digests}


@cache
def _warn_once(why: str) -> None:
    logging.getLogger(__name__).warning("An erasure must wait, and will be tried again: %s", why)


def _pending(connection: Connection) -> Sequence[int]:
    return connection.scalars(select(erasures.c.id).where(~erasures.c.finished)).all()


def _may_rewrite(connection: Connection) -> bool:
    size = (
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        if connection.dialect.name == "sqlite"
        else "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
    )
    oldest = connection.scalar(select(func.min(erasures.c.at)).where(~erasures.c.finished)) or 0
    played_at = connection.scalar(select(func.max(runs.c.seen_at))) or 0
    return bool(
        connection.exec_driver_sql(size).scalar_one() < SMALL_BYTES
        or played_at < time.time() - LULL_SECONDS
        or oldest < time.time() - LONGEST_DELAY_SECONDS
    )


def _rewrite_sqlite(database: Database) -> bool:
    with database.maintaining() as connection:

        def emptied_log() -> bool:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy

        connection.exec_driver_sql(f"PRAGMA busy_timeout = {PATIENCE_MS}")
        if not emptied_log():  # or each retry would add the whole database to the log
            return False
        connection.exec_driver_sql("VACUUM")
        return emptied_log()


def _rewrite_postgres(database: Database, pending: Sequence[int]) -> bool:
    # A rewrite keeps the rows that an older transaction can still see. `relfrozenxid` then stays
    # behind the transaction that deleted them, which is the `xmin` of its row in `erasures`.
    newest = select(func.min(func.age(literal_column("xmin")))).where(erasures.c.id.in_(pending))
    frozen = text("SELECT age(relfrozenxid) FROM pg_class WHERE oid = to_regclass(:name)")
    gone = select(
        frozen.columns(literal_column("age")).scalar_subquery() < newest.scalar_subquery()
    )
    with database.maintaining() as connection:
        connection.exec_driver_sql(f"SET lock_timeout = {PATIENCE_MS}")
        for table in _erasable_tables():
            connection.exec_driver_sql(f"VACUUM FULL {table.name}")
            if not connection.scalar(gone, {"name": table.name}):
                return False
        connection.exec_driver_sql("VACUUM FULL pg_statistic")  # sample values from before 0003
    return True


def _erasable_tables() -> list[Table]:
    """`runs` is first, since every export holds it and so ends an attempt at once."""
    return [runs, *(t for t in metadata.sorted_tables if t not in (runs, erasures, documents))]


def _erase_in_folder(database: Database, data: Path) -> None:
    remove_scratch(data)
    for file in data.glob(UPGRADE_COPY.format("*")):
        try:
            with scratch_database(file) as copy:
                with database.reading() as current, copy.writing() as old:
                    _repeat_erasures(current, old)
                with copy.maintaining() as old:
                    old.exec_driver_sql("VACUUM")
        except TROUBLE as error:
            if explained(error) != DAMAGED:
                raise
            file.unlink()  # it can neither be cleaned nor restored


def _repeat_erasures(current: Connection, old: Connection) -> None:
    """The copy keeps its old schema, so this names only what every schema has."""
    if not inspect(old).has_table(runs.name):
        return
    for run_id in runs_opened_by(old, erased_tokens(current)):
        old.execute(runs.delete().where(runs.c.id == run_id))
    personal = runs.c["recruiter_id", "recruiter_parameters"]
    now = current.execute(select(runs.c.participant.label("whose"), *personal))
    if rows := [row._asdict() for row in now]:
        old.execute(runs.update().where(runs.c.participant == bindparam("whose")), rows)
    now = current.execute(select(log.c.at.label("when"), log.c.id.label("entry"), log.c.reason))
    if rows := [row._asdict() for row in now]:
        same = (log.c.id == bindparam("entry"), log.c.at == bindparam("when"))
        old.execute(log.update().where(*same), rows)
    decisions = select(log.c.reason).where(log.c.run_id == runs.c.id, log.c.reason != "")
    last_reason = decisions.order_by(log.c.id.desc()).limit(1).scalar_subquery()
    by_hand = runs.update().where(runs.c.exclusion.in_(("manual", "restored")))
    old.execute(by_hand.values(exclusion_reason=last_reason))
    if inspect(old).has_table(jobs.name):  # reports, which can be written again
        old.execute(jobs.delete().where(jobs.c.study_id.is_not(None), jobs.c.run_id.is_(None)))
