"""Studies in the database: creating, changing, opening and closing them."""

import secrets
import time
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection

from lvoc.errors import InputError
from lvoc_app.database.connection import upsert
from lvoc_app.database.documents import digest_of, store_document
from lvoc_app.database.tables import log, payments, studies
from lvoc_app.errors import Refusal
from lvoc_app.studies.form_fields import changed_settings
from lvoc_app.studies.spec import StudySpec

State = Literal["draft", "open", "closed"]


@dataclass(frozen=True)
class Study:
    id: int
    name: str
    state: State
    spec: StudySpec
    secret: str
    created_at: float
    frozen_at: float | None
    closed_at: float | None
    file_digest: str | None

    @property
    def blind(self) -> bool:
        """Whether live outcomes are hidden now."""
        return self.spec.blind and self.closed_at is None


def all_studies(connection: Connection) -> list[Study]:
    return [_study(row) for row in connection.execute(studies.select().order_by(studies.c.id))]


def study_named(connection: Connection, name: str, *, lock: bool = False) -> Study:
    # PostgreSQL rejects text with a NUL, which no name has.
    return _one(connection, studies.c.name == name.replace("\0", "?"), lock)


def study_numbered(connection: Connection, study_id: int, *, lock: bool = False) -> Study:
    return _one(connection, studies.c.id == study_id, lock)


def create_study(connection: Connection, spec: StudySpec) -> Study:
    insert = upsert(connection, studies).values(
        name=spec.name,
        state="draft",
        spec=spec.model_dump_json(),
        secret=secrets.token_hex(32),
        created_at=time.time(),
    )
    row = connection.execute(insert.on_conflict_do_nothing().returning(studies)).first()
    if row is None:
        raise InputError(f"name: there is already a study called {spec.name}")
    store_document(connection, spec.texts.consent)
    return _study(row)


def change_study(connection: Connection, name: str, spec: StudySpec) -> Study:
    study = study_named(connection, name, lock=True)
    if spec.name != name:
        raise InputError("name: links hold a study's name, so it cannot change; copy the study")
    changed = changed_settings(study.spec, spec)
    frozen = [name for name in changed if name.split(".")[0] in ("design", "plan", "blind")]
    if study.frozen_at and frozen:
        raise InputError(
            "\n".join(f"{name}: frozen, since a live run exists; copy the study" for name in frozen)
        )
    paid = payments.select().where(payments.c.study_id == study.id)
    if "payment.currency" in changed and connection.execute(paid.limit(1)).first():
        raise InputError("payment.currency: payment lists were made in it, so it cannot change")
    if study.state == "open":
        _check_ready(spec)
    if changed and study.frozen_at:
        write_log(connection, study.id, "changed settings", ", ".join(changed))
    _update(connection, study, spec=spec.model_dump_json())
    # Kept from now on, since someone may consent to a page that was loaded before the next change.
    store_document(connection, spec.texts.consent)
    return study_named(connection, name)


def apply_file(connection: Connection, spec: StudySpec) -> None:
    """Add or update a file's study. An unchanged file leaves later edits in the form alone."""
    digest = digest_of(spec.model_dump_json(exclude_unset=True))
    study = next((study for study in all_studies(connection) if study.name == spec.name), None)
    if study and study.file_digest == digest:
        return
    study = change_study(connection, spec.name, spec) if study else create_study(connection, spec)
    _update(connection, study, file_digest=digest)
    if study.state == "draft" and spec.payment.bonus_per_point is not None:
        set_state(connection, spec.name, "open")


def set_state(connection: Connection, name: str, state: Literal["open", "closed"]) -> Study:
    study = study_named(connection, name, lock=True)
    if state == study.state:
        return study
    if state == "open":
        _check_ready(study.spec)
    # Closing before anyone has taken part reveals nothing, so the study stays blind.
    closed_at = study.closed_at or (time.time() if state == "closed" and study.frozen_at else None)
    _update(connection, study, state=state, closed_at=closed_at)
    opened = "reopened" if study.closed_at else "opened"
    write_log(connection, study.id, opened if state == "open" else "closed")
    return study_named(connection, name)


def freeze(connection: Connection, study: Study) -> None:
    if not study.frozen_at:
        _update(connection, study, frozen_at=time.time())


def write_log(
    connection: Connection, study_id: int, action: str, reason: str = "", run_id: int | None = None
) -> None:
    entry = {"study_id": study_id, "run_id": run_id, "action": action, "reason": reason}
    connection.execute(log.insert().values(at=time.time(), **entry))


def _check_ready(spec: StudySpec) -> None:
    if spec.payment.bonus_per_point is None:
        raise InputError(
            'payment.bonus_per_point: choose a rate, or "none", before the study opens'
        )


def _update(connection: Connection, study: Study, **values: Any) -> None:
    connection.execute(studies.update().where(studies.c.id == study.id).values(**values))


def _one(connection: Connection, which: ColumnElement[bool], lock: bool) -> Study:
    query = studies.select().where(which)
    row = connection.execute(query.with_for_update(key_share=True) if lock else query).first()
    if row is None:
        raise Refusal(404, "no_such_study", "This server has no study of that name.")
    return _study(row)


def _study(row: Any) -> Study:
    stored = {field.name: getattr(row, field.name) for field in fields(Study)}
    return Study(**stored | {"spec": _parsed(row.spec)})


@lru_cache(maxsize=256)
def _parsed(spec: str) -> StudySpec:
    return StudySpec.model_validate_json(spec)
