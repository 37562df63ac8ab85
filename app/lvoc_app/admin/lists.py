"""The long lists, a page at a time: a study's runs, and its log."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from flask import render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import ColumnElement, Connection, Select, cast, false, func, or_, select

from lvoc.task.design import Design
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.progress import STANDINGS, standing, status
from lvoc_app.admin.visibility import runs_of, shown_flags, view_of
from lvoc_app.database.documents import stored_design
from lvoc_app.database.tables import Text, log
from lvoc_app.database.tables import runs as run_table
from lvoc_app.runs.flags import FLAG_TITLES
from lvoc_app.runs.oversight import LONGEST_REASON
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database

PAGE_SIZE = 50
LONGEST_SEARCH = 200

blueprint.add_app_template_filter(shown_flags)


class Page(NamedTuple):
    rows: Sequence[Any]
    number: int
    last: int
    total: int


@blueprint.get("/studies/<study>/runs")
def runs(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        view = view_of(connection, found)
        ours = runs_of(found, view["kind"])
        groups = sorted(connection.scalars(select(run_table.c.group).where(ours).distinct()))
        query = run_rows().where(matching(found, view["kind"]))
        page = _page(connection, query.order_by(run_table.c.id.desc()))
        designs = designs_of(connection, page.rows)
        elsewhere = {
            kind: connection.scalar(select(func.count()).where(matching(found, kind)))
            for kind in view["kind_counts"]
            if kind != view["kind"] and request.args.get("q")
        }
    return render_template(
        "admin/runs.html",
        **view,
        page=page,
        designs=designs,
        asked=search_terms(),
        elsewhere=elsewhere,
        groups=groups,
        standings=STANDINGS,
        flags=shown_flags(FLAG_TITLES, view["blind"]),
        longest_reason=LONGEST_REASON,
        longest_search=LONGEST_SEARCH,
    )


@blueprint.get("/studies/<study>/log")
def study_log(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        query = (
            select(log, run_table.c.participant, run_table.c.kind)
            .join_from(log, run_table, log.c.run_id == run_table.c.id, isouter=True)
            .where(log.c.study_id == found.id)
        )
        page = _page(connection, query.order_by(log.c.id.desc()))
    return render_template("admin/log.html", study=found, page=page)


def run_rows() -> Select[*tuple[Any, ...]]:
    """What a list of runs shows."""
    shown = ("participant", "recruiter_id", "agent_model", "group", "stage", "rewarded_saved")
    return select(
        *run_table.c[*shown, "points", "flags", "exclusion", "seen_at", "design_digest"], status()
    )


def designs_of(connection: Connection, rows: Sequence[Any]) -> dict[str, Design]:
    """By digest. Pilots and agents may have played designs that the study has since left."""
    return {row.design_digest: stored_design(connection, row.design_digest) for row in rows}


def search_terms() -> dict[str, str]:
    return {name: request.args.get(name, "") for name in ("q", "group", "state", "flag")}


def matching(study: Study, kind: str) -> ColumnElement[bool]:
    """The runs that the search finds. A choice not on offer, such as a hidden flag, finds none."""
    asked, found = search_terms(), runs_of(study, kind)
    if text := asked["q"].strip()[:LONGEST_SEARCH]:
        searched = run_table.c["participant", "recruiter_id", "agent_model"]
        found &= or_(*(column.icontains(text, autoescape=True) for column in searched))
    if asked["group"]:
        found &= cast(run_table.c.group, Text) == asked["group"]
    if asked["state"]:
        found &= standing() == asked["state"] if asked["state"] in STANDINGS else false()
    if asked["flag"]:
        offered = shown_flags(FLAG_TITLES, study.hides(kind))
        wanted = (flag for flag in offered if asked["flag"] in (flag, "any"))
        found &= or_(
            false(), *(run_table.c.flags[flag].as_string().is_not(None) for flag in wanted)
        )
    return found


def _page(connection: Connection, query: Select[*tuple[Any, ...]]) -> Page:
    counting = select(func.count()).select_from(query.order_by(None).subquery())
    total = connection.execute(counting).scalar_one()
    last = max(1, -(-total // PAGE_SIZE))
    number = min(max(request.args.get("page", 1, type=int), 1), last)
    rows = connection.execute(query.limit(PAGE_SIZE).offset((number - 1) * PAGE_SIZE)).all()
    return Page(rows, number, last, total)
