"""Every screen of a study on one printable page, from the templates of the real one."""

from flask import render_template
from markupsafe import Markup

from lvoc_app.participant.wording import screen_context
from lvoc_app.studies.spec import StudySpec


def every_screen(spec: StudySpec) -> Markup:
    """The screens in order, with example values. It holds the debrief: for researchers only."""
    design, payment = spec.design, spec.payment
    points = design.transfer_trials * design.transfer_stake * 3 // 4
    total = sum(design.trials_in(p) * design.stake_in(p) for p in design.rewarded_phases) * 3 // 4
    examples = {
        "points": points,
        "total": total,
        "bonus": f"{payment.bonus_for(total)} {payment.currency}",
        "key": screen_context(spec)["key_labels"][design.keys[0]],
        "code": "EXAMPLE",
    }
    context = screen_context(spec, examples)
    return Markup(render_template("participant/preview.html", preview=True, **context))
