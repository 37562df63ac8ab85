"""Studies in the database: creating, changing, opening, closing and deleting them."""

import secrets
import time
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection

from lvoc.errors import InputError
from lvoc_app.database.connection import upsert
from lvoc_app.database.documents import read_document, store_document
from lvoc_app.database.tables import log, metadata, studies
from lvoc_app.errors import Refusal
from lvoc_app.studies.changes import changed_boxes, changed_settings, check_unfrozen, with_file
from lvoc_app.studies.payment import Payment
from lvoc_app.studies.spec import StudySpec

State = Literal["draft", "open", "closed"]


class Terms(NamedTuple):
    """The payment settings that were promised to those who enrolled before `until`."""

    until: float
    payment: Payment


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
    purged_at: float | None
    earlier_terms: tuple[Terms, ...]

    @property
    def blind(self) -> bool:
        """Whether the study is blind now."""
        return self.spec.blind and self.closed_at is None

    def hides(self, kind: str) -> bool:
        """Whether researchers are kept from the outcomes of runs of this kind, or of "all"."""
        return self.blind and kind in ("live", "all")

    def terms_for(self, enrolled_at: float) -> list[Payment]:
        """What a person was promised, and what the study pays now. They get the better."""
        promised = [terms.payment for terms in self.earlier_terms if enrolled_at < terms.until]
        return [*promised[:1], self.spec.payment]

    def bonus_for(self, points: int, enrolled_at: float) -> Decimal:
        return max(terms.bonus_for(points) for terms in self.terms_for(enrolled_at))


def all_studies(connection: Connection) -> list[Study]:
    return [_study(row) for row in connection.execute(studies.select().order_by(studies.c.id))]


def study_named(connection: Connection, name: str, *, lock: bool = False) -> Study:
    return _one(connection, studies.c.name == name, lock)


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
        raise _name_taken(spec.name)
    store_document(connection, spec.texts.consent)
    return _study(row)


def change_study(connection: Connection, name: str, spec: StudySpec) -> Study:
    """Give a study other settings. A draft can take another name too."""
    study = study_named(connection, name, lock=True)
    if spec.name != name:
        _check_new_name(connection, study, spec.name)
    if study.frozen_at:
        check_unfrozen(study.spec, spec)
        _record_change(connection, study, spec)
    if study.state == "open":
        _check_ready(spec)
        if spec.recruiting.follows != study.spec.recruiting.follows:
            _check_followed(connection, spec)
    _update(connection, study, name=spec.name, spec=spec.model_dump_json())
    # Kept from now on, since someone may consent to a page that was loaded before the next change.
    store_document(connection, spec.texts.consent)
    return study_named(connection, spec.name)


def apply_file(connection: Connection, spec: StudySpec) -> list[str]:
    """Add a file's study, or apply what has changed in the file. Returns what to tell the user."""
    study = next((study for study in all_studies(connection) if study.name == spec.name), None)
    digest = store_document(connection, spec.model_dump_json(exclude_unset=True))
    news: list[str] = []
    if study is None:
        study, is_new = create_study(connection, spec), True
    else:
        last = read_document(connection, study.file_digest or "")
        applied = _parsed(last) if last else None
        merged, news = with_file(study.spec, spec, applied)
        is_new = applied != spec
        if merged != study.spec:
            study = change_study(connection, spec.name, merged)
    _update(connection, study, file_digest=digest)
    if is_new and study.state == "draft" and study.spec.payment.bonus_per_point is not None:
        set_state(connection, spec.name, "open")
    return news


def set_state(connection: Connection, name: str, state: Literal["open", "closed"]) -> Study:
    study = study_named(connection, name, lock=True)
    if state == study.state:
        return study
    if state == "open":
        if study.purged_at:
            raise InputError(
                "This study cannot reopen. Its recruiter IDs were purged, so nothing would keep "
                "people from taking part again. To collect more data, copy the study."
            )
        _check_ready(study.spec)
        _check_followed(connection, study.spec)
    # Closing before anyone has taken part reveals nothing, so the study stays blind.
    closed_at = study.closed_at or (time.time() if state == "closed" and study.frozen_at else None)
    _update(connection, study, state=state, closed_at=closed_at)
    opened = "reopened" if study.closed_at else "opened"
    write_log(connection, study.id, opened if state == "open" else "closed")
    return study_named(connection, name)


def delete_draft(connection: Connection, name: str) -> None:
    """Delete a draft with its pilot and agent runs. Only an opened study has live ones."""
    study = study_named(connection, name, lock=True)
    if study.state != "draft":
        raise InputError("Only a draft can be deleted, and this study is no longer one.")
    _check_no_follower(connection, study, "deleted")
    for table in reversed(metadata.sorted_tables):
        if "study_id" in table.c:
            connection.execute(table.delete().where(table.c.study_id == study.id))
    connection.execute(studies.delete().where(studies.c.id == study.id))


def freeze(connection: Connection, study: Study) -> None:
    if not study.frozen_at:
        _update(connection, study, frozen_at=time.time())


def write_log(
    connection: Connection,
    study_id: int,
    action: str,
    reason: str = "",
    run_id: int | None = None,
    changes: dict[str, tuple[str, str]] | None = None,
) -> None:
    """`reason` is shown in reports. `changes`, the old and new values of settings, is not."""
    entry = {"study_id": study_id, "run_id": run_id, "action": action, "reason": reason}
    connection.execute(log.insert().values(at=time.time(), changes=changes, **entry))


def _record_change(connection: Connection, study: Study, spec: StudySpec) -> None:
    if changed := changed_settings(study.spec, spec):
        boxes = changed_boxes(study.spec, spec)
        write_log(connection, study.id, "changed settings", ", ".join(changed), changes=boxes)
    if spec.payment != study.spec.payment:
        terms = [*study.earlier_terms, Terms(time.time(), study.spec.payment)]
        stored = [[until, payment.model_dump(mode="json")] for until, payment in terms]
        _update(connection, study, earlier_terms=stored)


def _check_new_name(connection: Connection, study: Study, name: str) -> None:
    if study.state != "draft":
        raise InputError(
            "name: only a draft can be renamed, since the links that were handed out hold the "
            "name; copy the study instead"
        )
    if any(other.name == name for other in all_studies(connection)):
        raise _name_taken(name)
    _check_no_follower(connection, study, "renamed")


def _check_no_follower(connection: Connection, study: Study, what: str) -> None:
    for other in all_studies(connection):
        if other.spec.recruiting.follows == study.name:
            raise InputError(f"name: {other.name} follows this study, so it cannot be {what}")


def _check_followed(connection: Connection, spec: StudySpec) -> None:
    if not (name := spec.recruiting.follows):
        return
    first = next((each for each in all_studies(connection) if each.name == name), None)
    if first is None:
        raise InputError(f"recruiting.follows: this server has no study called {name}")
    if first.purged_at or not first.spec.recruiting.has_ids:
        raise InputError(
            f"recruiting.follows: {name} holds no recruiter IDs, "
            "so nobody could be recognised as one of its finishers"
        )


def _name_taken(name: str) -> InputError:
    return InputError(f"name: there is already a study called {name}; choose another name")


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
    terms = tuple(Terms(until, Payment.parse(each)) for until, each in row.earlier_terms or ())
    stored.update(spec=_parsed(row.spec), earlier_terms=terms)
    return Study(**stored)


@lru_cache(maxsize=256)
def _parsed(spec: str) -> StudySpec:
    return StudySpec.model_validate_json(spec)
