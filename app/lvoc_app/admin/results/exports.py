"""Downloads of a study's data, and the way to get simulated data."""

import shlex
import threading
from contextlib import ExitStack, closing
from itertools import chain

from flask import Response, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from lvoc.errors import InputError
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.visibility import view_of
from lvoc_app.database.credentials import AGENT_KEY, read_secret
from lvoc_app.errors import Refusal
from lvoc_app.exports.download import ExportFailed, stream_export
from lvoc_app.exports.request import CHOICES, RUN_KINDS, ExportRequest
from lvoc_app.exports.selection import select_runs, selection_for
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database, settings

MOST_AT_ONCE = 4  # each holds one of the threads that saves need
_places = threading.BoundedSemaphore(MOST_AT_ONCE)


@blueprint.get("/studies/<study>/exports")
def exports(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        view = view_of(connection, found)
        if not view["blind"]:
            view["selection"] = selection = select_runs(connection, found, view["kind"])
            view["analysed"] = len(selection.analysed(connection).run_ids)
            view["unfitted"] = selection.missing_fits(connection)
            view["designs"] = _designs(connection, found)
        key = read_secret(connection, AGENT_KEY)
    address = settings().public_url or request.url_root.rstrip("/")
    arguments = shlex.join(["lvoc", "agents", address, "--study", found.name, "-n", "30"])
    command = f"LVOC_AGENT_KEY={shlex.quote(key)} {arguments}"
    return render_template("admin/results/exports.html", agent_key=key, command=command, **view)


@blueprint.get("/studies/<study>/download")
def download(study: str) -> ResponseReturnValue:
    given = {name: request.args[name] for name in (*CHOICES, "design") if request.args.get(name)}
    wanted = ExportRequest(study, **given)
    with database().reading() as connection:
        selection = selection_for(connection, wanted)  # refuses while a page can still say why
        notes = ["design", selection.design_id] * bool(selection.other_designs)
        notes += ["incomplete"] * bool(wanted.holds_fits and selection.missing_fits(connection))
    if wanted.kind == "all" and selection.other_designs and not wanted.design:
        raise InputError(
            "These runs played different designs, and a table holds only one. Go back to the "
            f"Export page and choose a design: {', '.join(selection.designs)}."
        )
    if not _places.acquire(blocking=False):
        raise Refusal(503, "busy", f"{MOST_AT_ONCE} downloads are under way. Try again after one.")
    with ExitStack() as stack:
        stack.callback(_places.release)
        chunks = stack.enter_context(closing(stream_export(database().engine.url, wanted)))
        try:
            response = Response(chain([next(chunks)], chunks), mimetype=wanted.media_type)
        except ExportFailed:
            raise Refusal(503, "failed", "The export failed. The server's log says why.") from None
        response.headers.set("Content-Disposition", "attachment", filename=wanted.file_name(*notes))
        response.headers["X-Accel-Buffering"] = "no"  # or nginx spools the data to its own disk
        response.call_on_close(stack.pop_all().close)
        return response


def _designs(connection: Connection, study: Study) -> dict[str, list[str]]:
    """Who played each design, of every kind of run that may be seen."""
    players: dict[str, list[str]] = {}
    for kind in (kind for kind in RUN_KINDS if not study.hides(kind)):
        for design_id, count in select_runs(connection, study, kind).designs.items():
            players.setdefault(design_id, []).append(f"{count:,} {kind}")
    return players
