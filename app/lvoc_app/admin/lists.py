"""The long lists, a page at a time: a study's runs, and its log."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from flask import render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import ColumnElement, Connection, Select, false, func, or_, select

from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.progress import STANDINGS, standing, status
from lvoc_app.admin.visibility import runs_of, shown_flags, view_of
from lvoc_app.database.tables import log
from lvoc_app.database.tables import runs as run_table
from lvoc_app.runs.flags import FLAG_TITLES
from lvoc_app.studies.store import study_named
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
    asked = {name: request.args.get(name, "") for name in ("q", "group", "state", "flag")}
    with database().reading() as connection:
        found = study_named(connection, study)
        view = view_of(connection, found)
        flags = shown_flags(FLAG_TITLES, view["blind"])
        ours = runs_of(found, view["kind"])
        groups = sorted(connection.scalars(select(run_table.c.group).where(ours).distinct()))
        query = run_rows().where(ours, *_filters(asked, groups, flags))
        page = _page(connection, query.order_by(run_table.c.id.desc()))
    return render_template(
        "admin/runs.html",
        **view,
        page=page,
        asked=asked,
        groups=groups,
        standings=STANDINGS,
        flags=flags,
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
    return select(*run_table.c[*shown, "points", "flags", "exclusion", "seen_at"], status())


def _filters(
    asked: dict[str, str], groups: list[int], flags: dict[str, str]
) -> Iterator[ColumnElement[bool]]:
    """A choice that the page does not offer, such as a hidden flag, matches nothing."""
    if text := asked["q"].replace("\0", "?").strip()[:LONGEST_SEARCH]:
        searched = run_table.c["participant", "recruiter_id", "agent_model"]
        yield or_(*(column.icontains(text, autoescape=True) for column in searched))
    if asked["group"]:
        yield run_table.c.group.in_([group for group in groups if str(group) == asked["group"]])
    if asked["state"]:
        yield standing() == asked["state"] if asked["state"] in STANDINGS else false()
    if asked["flag"]:
        wanted = (flag for flag in flags if asked["flag"] in (flag, "any"))
        yield or_(false(), *(run_table.c.flags[flag].as_string().is_not(None) for flag in wanted))


def _page(connection: Connection, query: Select[*tuple[Any, ...]]) -> Page:
    counting = select(func.count()).select_from(query.order_by(None).subquery())
    total = connection.execute(counting).scalar_one()
    last = max(1, -(-total // PAGE_SIZE))
    number = min(max(request.args.get("page", 1, type=int), 1), last)
    rows = connection.execute(query.limit(PAGE_SIZE).offset((number - 1) * PAGE_SIZE)).all()
    return Page(rows, number, last, total)
