"""The payment pages."""

from flask import Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lvoc.errors import InputError
from lvoc_app.admin import ledger
from lvoc_app.admin.blueprint import blueprint, refusal_shown
from lvoc_app.admin.progress import typical_seconds
from lvoc_app.admin.wording import counted
from lvoc_app.errors import Refusal
from lvoc_app.studies.payment import cents
from lvoc_app.studies.store import study_named
from lvoc_app.web import database


@blueprint.get("/studies/<study>/payments")
def payments(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        accounts = ledger.accounts(connection, found)
        ready = {purpose: ledger.ready(accounts, purpose) for purpose in ledger.PURPOSES}
        return render_template(
            "admin/payments.html",
            study=found,
            ready=ready,
            listed={purpose: len(ledger.next_list(owed)) for purpose, owed in ready.items()},
            held=[each for each in accounts if each.is_held],
            withheld=[each for each in accounts if each.decision == "withhold"],
            typical_seconds=typical_seconds(connection, found, "live"),
            overpaid=ledger.overpaid(connection, found),
            lists=ledger.lists_of(connection, found),
            number=ledger.next_number(connection, found),
            finishers=ledger.to_approve(connection, found),
            largest=cents(found.spec.largest_payment),
        )


@blueprint.post("/studies/<study>/payments/<any(bonus, partial_fee):purpose>")
def hand_out(study: str, purpose: ledger.Purpose) -> ResponseReturnValue:
    number = request.form.get("number", 0, type=int)
    with refusal_shown():
        with database().writing() as connection:
            unblinds = purpose == "bonus" and study_named(connection, study).blind
            if unblinds and not request.form.get("unblind"):
                raise InputError(
                    "No list was made. The study is blind, and bonuses reveal people's points. "
                    "Tick the box to make the list all the same."
                )
            ledger.hand_out(connection, study, purpose, number)
        return redirect(url_for("admin.payment_list", study=study, number=number), 303)
    return redirect(url_for("admin.payments", study=study), 303)


@blueprint.post("/studies/<study>/payments/<any(pay, withhold):decision>")
def decide_payment(study: str, decision: ledger.Decision) -> ResponseReturnValue:
    with refusal_shown():
        with database().writing() as connection:
            count = ledger.decide(connection, study, set(request.form.getlist("run")), decision)
        if not count:
            raise InputError("Nothing was changed. Tick the runs that your decision is for.")
        chosen = counted(count, "run")
        flash(f"You {'allowed' if decision == 'pay' else 'withheld'} payment for {chosen}.")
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
