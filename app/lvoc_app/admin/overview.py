"""A study at a glance: progress, balance, drop-out and flags."""

from flask import render_template
from flask.typing import ResponseReturnValue

from lvoc_app.admin.advice import advice_for
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.lists import designs_of, run_rows
from lvoc_app.admin.progress import STANDINGS, progress_of, typical_seconds
from lvoc_app.admin.visibility import runs_of, view_of
from lvoc_app.admin.wording import stages
from lvoc_app.database.tables import runs
from lvoc_app.runs.places import IDLE_SECONDS, has_room
from lvoc_app.studies.store import study_named
from lvoc_app.web import database, network

LATEST = 6


@blueprint.get("/studies/<study>")
def overview(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        view = view_of(connection, found)
        progress = progress_of(connection, found, view["kind"])
        seconds = typical_seconds(connection, found, view["kind"])
        stopped = not has_room(connection, found, network())
        latest = run_rows().where(runs_of(found, view["kind"])).order_by(runs.c.seen_at.desc())
        rows = connection.execute(latest.limit(LATEST)).all()
        designs = designs_of(connection, rows)
    # Pilots and agents may have played groups and phases that the design has since lost.
    design = found.spec.design
    reached = [*progress.playing_at, *(stage for _, stage in progress.left_at)]
    return render_template(
        "admin/overview.html",
        **view,
        progress=progress,
        groups=sorted({*design.groups, *(group for group, _ in progress.standings)}),
        stages=list(dict.fromkeys(["instructions", *stages(design), *reached])),
        standings=STANDINGS,
        typical_seconds=seconds,
        idle_seconds=IDLE_SECONDS,
        stopped=stopped,
        advice=advice_for(found),
        rows=rows,
        designs=designs,
    )
