"""Excluding and restoring runs by hand, one at a time or many together."""

from collections.abc import Sequence
from typing import Any, Literal

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from lvoc.errors import InputError
from lvoc.task.inclusion import EXCLUDED
from lvoc_app.admin.blueprint import blueprint, refusal_shown
from lvoc_app.admin.lists import matching, search_terms
from lvoc_app.admin.visibility import view_of
from lvoc_app.admin.wording import counted
from lvoc_app.database.tables import runs
from lvoc_app.runs import oversight
from lvoc_app.runs.access import Run, run_named
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database

Decision = Literal["exclude", "restore"]


@blueprint.app_template_test("excluded")
def is_excluded(run: Run) -> bool:
    return run.exclusion in EXCLUDED


@blueprint.post("/runs/<participant>/<any(exclude, restore):decision>")
def decide(participant: str, decision: Decision) -> ResponseReturnValue:
    with refusal_shown():
        with database().writing() as connection:
            news = _apply(connection, [run_named(connection, participant, lock=True)], decision)
        flash(news)
    return redirect(url_for("admin.run", participant=participant), 303)


@blueprint.post("/studies/<study>/runs/<any(exclude, restore):decision>")
def decide_many(study: str, decision: Decision) -> ResponseReturnValue:
    with refusal_shown():
        with database().writing() as connection:
            chosen = _chosen(connection, study_named(connection, study, lock=True))
            news = _apply(connection, chosen, decision)
        flash(news)
    search: dict[str, Any] = {"kind": request.args.get("kind"), **search_terms()}
    return redirect(url_for("admin.runs", study=study, **search), 303)


def _chosen(connection: Connection, study: Study) -> Sequence[Run]:
    """The ticked runs, or all that the search finds if they are as many as the page said."""
    query = runs.select().order_by(runs.c.id).with_for_update()
    if "all" not in request.form:
        ticked = runs.c.participant.in_(request.form.getlist("run"))
        return connection.execute(query.where(runs.c.study_id == study.id, ticked)).all()
    kind = view_of(connection, study)["kind"]
    found = connection.execute(query.where(matching(study, kind))).all()
    if str(len(found)) != request.form["all"]:
        raise InputError(
            f"Nothing was changed, because the search now finds {counted(len(found), 'run')}, "
            "which is not what the page showed. Check them, and try again."
        )
    return found


def _apply(connection: Connection, chosen: Sequence[Run], decision: Decision) -> str:
    excluding = decision == "exclude"
    if not chosen:
        raise InputError("Nothing was changed. Tick the runs that your decision is for.")
    changing = [run for run in chosen if is_excluded(run) != excluding]
    if not changing:
        which = "This run is" if len(chosen) == 1 else "These runs are"
        raise InputError(f"{which} {'already' if excluding else 'not'} excluded.")
    oversight.decide(connection, changing, request.form.get("reason", ""), excluding=excluding)
    count = counted(len(changing), "run")
    if excluding:
        paid = " An excluded run frees its place, and is still paid."
        return f"You excluded {count}.{paid if changing[0].kind == 'live' else ''}"
    return f"You restored {count}. A restored run counts in every analysis again."
