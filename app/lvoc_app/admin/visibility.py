"""Which runs a page shows, and what blind mode keeps from it."""

from typing import Any

from flask import request
from sqlalchemy import ColumnElement, Connection, and_, func, select

from lvoc_app.database.tables import runs
from lvoc_app.errors import Refusal
from lvoc_app.exports.request import RUN_KINDS
from lvoc_app.studies.store import Study

# These say which task someone chose, which is the outcome.
REVEALING_FLAGS = ("one_task", "knew_rule")


def view_of(connection: Connection, study: Study) -> dict[str, Any]:
    """A page's `study`, `kind`, `kind_counts` and `blind`, from the `kind` query argument."""
    query = select(runs.c.kind, func.count()).where(runs.c.study_id == study.id)
    found = {row[0]: row[1] for row in connection.execute(query.group_by(runs.c.kind))}
    kind = request.args.get("kind") or next((kind for kind in RUN_KINDS if kind in found), "live")
    if kind not in RUN_KINDS:
        raise Refusal(422, "invalid", f"kind: choose one of {', '.join(RUN_KINDS)}")
    counts = {kind: found.get(kind, 0) for kind in RUN_KINDS}
    return {"study": study, "kind": kind, "kind_counts": counts, "blind": study.hides(kind)}


def runs_of(study: Study, kind: str) -> ColumnElement[bool]:
    return and_(runs.c.study_id == study.id, runs.c.kind == kind)


def shown_flags(flags: dict[str, str] | None, blind: bool) -> dict[str, str]:
    hidden = REVEALING_FLAGS if blind else ()
    return {flag: evidence for flag, evidence in (flags or {}).items() if flag not in hidden}
