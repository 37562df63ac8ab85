"""One run's page, and what a researcher can do to a run."""

from flask import flash, redirect, render_template, session, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection, func, select

from lvoc_app.admin.blueprint import blueprint, refusal_shown, require_typed
from lvoc_app.admin.privacy import erasure_news
from lvoc_app.admin.progress import status
from lvoc_app.admin.visibility import shown_flags
from lvoc_app.database.documents import read_document, stored_design
from lvoc_app.database.tables import answers, conflicts, log, payments, runs, trials
from lvoc_app.runs import oversight
from lvoc_app.runs.access import Run, add_token, run_named
from lvoc_app.runs.answers import questionnaires_of
from lvoc_app.runs.flags import flags_of, signs_of_a_program
from lvoc_app.runs.table import trials_of
from lvoc_app.studies.questionnaires import Answers, Questionnaire
from lvoc_app.studies.store import Study, study_numbered, write_log
from lvoc_app.web import database, public_link


@blueprint.get("/runs/<participant>")
def run(participant: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = run_named(connection, participant)
        study = study_numbered(connection, found.study_id)
        blind = study.hides(found.kind)
        phases = select(trials.c.phase, func.count(), func.sum(trials.c.points))
        phases = phases.where(trials.c.run_id == found.id).group_by(trials.c.phase)
        entries = log.select().where(log.c.run_id == found.id).order_by(log.c.id)
        resent = select(func.count()).where(conflicts.c.run_id == found.id)
        return render_template(
            "admin/run.html",
            study=study,
            run=found,
            kind=found.kind,
            blind=blind,
            design=stored_design(connection, found.design_digest),
            status=connection.scalar(select(status()).where(runs.c.id == found.id)),
            phases={row[0]: row[1:] for row in connection.execute(phases)},
            flags=shown_flags(_flags(connection, study, found), blind),
            answered=_answered(connection, found),
            entries=connection.execute(entries).all(),
            paid=connection.execute(payments.select().where(payments.c.run_id == found.id)).all(),
            conflicts=connection.scalar(resent),
            consent=read_document(connection, found.consent_digest or ""),
            longest_reason=oversight.LONGEST_REASON,
        )


@blueprint.post("/runs/<participant>/re-entry")
def re_entry(participant: str) -> ResponseReturnValue:
    with database().writing() as connection:
        found = run_named(connection, participant, lock=True)
        study = study_numbered(connection, found.study_id)
        token = add_token(connection, found)
        write_log(connection, study.id, "made a re-entry link", run_id=found.id)
    # Only the token's hash is stored, so the next page gets it from the admin's cookie.
    session["re_entry"] = [participant, token]
    return redirect(url_for("admin.re_entry_link", participant=participant), 303)


@blueprint.get("/runs/<participant>/re-entry")
def re_entry_link(participant: str) -> ResponseReturnValue:
    made_for, token = session.get("re_entry", ("", ""))
    if made_for != participant:
        return redirect(url_for("admin.run", participant=participant, _anchor="manage"), 303)
    with database().reading() as connection:
        found = run_named(connection, participant)
        study = study_numbered(connection, found.study_id)
    link = public_link("participant.study_page", study=study.name, _anchor=f"token={token}")
    return render_template("admin/re_entry.html", study=study, run=found, link=link)


@blueprint.post("/runs/<participant>/withdraw")
def withdraw(participant: str) -> ResponseReturnValue:
    with refusal_shown():
        require_typed(participant, "erased")
        return _withdraw(participant)
    return redirect(url_for("admin.run", participant=participant), 303)


def _withdraw(participant: str) -> ResponseReturnValue:
    with database().writing() as connection:
        found = run_named(connection, participant)
        study = study_numbered(connection, found.study_id)
        farewell = oversight.withdraw(connection, found)
        if found.kind == "live":
            write_log(connection, study.id, "withdrew a run")
    code = f" The person's completion code is {farewell.code}." if found.kind == "live" else ""
    flash(erasure_news("The run, with everything computed from it,") + code)
    return redirect(url_for("admin.runs", study=study.name, kind=found.kind), 303)


def _flags(connection: Connection, study: Study, run: Run) -> dict[str, str]:
    """Flags are stored when a run ends; until then they come from the trials so far."""
    if run.flags is not None:
        return signs_of_a_program(connection, [run])[run.id] | dict(run.flags)
    return flags_of(connection, run, trials_of(connection, study, [run]), study)


def _answered(connection: Connection, run: Run) -> list[tuple[Questionnaire, Answers | None]]:
    """Each questionnaire in the words that this run was given, with its answers if it has any."""
    query = select(answers.c.questionnaire, answers.c.given).where(answers.c.run_id == run.id)
    given = {row.questionnaire: row.given for row in connection.execute(query)}
    return [(each, given.get(each.name)) for each in questionnaires_of(connection, run)]
