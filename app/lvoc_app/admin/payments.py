"""The payment pages."""

from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from lvoc.errors import InputError
from lvoc_app.admin import ledger
from lvoc_app.admin.blueprint import blueprint, refusal_shown
from lvoc_app.admin.visibility import runs_of
from lvoc_app.database.tables import runs
from lvoc_app.errors import Refusal
from lvoc_app.studies.payment import cents
from lvoc_app.studies.store import study_named
from lvoc_app.web import database


@blueprint.get("/studies/<study>/payments")
def payments(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        finishers = select(runs.c.recruiter_id).where(
            runs_of(found, "live"), runs.c.state == "finished", runs.c.recruiter_id.is_not(None)
        )
        return render_template(
            "admin/payments.html",
            study=found,
            due={purpose: ledger.due(connection, found, purpose) for purpose in ledger.PURPOSES},
            overpaid=ledger.overpaid(connection, found),
            lists=ledger.lists_of(connection, found),
            number=ledger.next_number(connection, found),
            finishers=connection.scalars(finishers.order_by(runs.c.ended_at)).all(),
            largest=cents(found.spec.largest_payment),
        )


@blueprint.post("/studies/<study>/payments/<any(bonus, partial_fee):purpose>")
def hand_out(study: str, purpose: ledger.Purpose) -> ResponseReturnValue:
    number = request.form.get("number", 0, type=int)
    with refusal_shown():
        with database().writing() as connection:
            unblinds = purpose == "bonus" and study_named(connection, study).blind
            if unblinds and not request.form.get("unblind"):
                raise InputError("Bonuses reveal points. Confirm that to make the list.")
            ledger.hand_out(connection, study, purpose, number)
        return redirect(url_for("admin.payment_list", study=study, number=number), 303)
    return redirect(url_for("admin.payments", study=study), 303)


@blueprint.get("/studies/<study>/payments/<int:number>")
@blueprint.get("/studies/<study>/payments/<int:number>.<any(csv):form>")
def payment_list(study: str, number: int, form: str | None = None) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        made = {each.batch: each for each in ledger.lists_of(connection, found)}
        if number not in made:
            raise Refusal(404, "no_such_list", "This study has no payment list of that number.")
        lines = ledger.bulk_lines(connection, found, number)
    if form:
        name = f"{found.name}-payments-{number}.csv"
        return Response(
            "".join(f"{line}\n" for line in lines),
            mimetype="text/csv",
            headers={"Content-Disposition": f"attachment; filename={name}"},
        )
    return render_template("admin/payment_list.html", study=found, made=made[number], lines=lines)
