"""What is allowed in a study, but probably not meant."""

from lvoc_app.participant.inks import ink_warnings
from lvoc_app.studies.spec import StudySpec
from lvoc_app.studies.texts import Texts


def advice_on(spec: StudySpec) -> list[str]:
    plan, payment, groups = spec.plan, spec.payment, len(spec.design.groups)
    recruiter, size = spec.recruiting.recruiter, plan.target_size
    notes = {
        'payment.bonus_per_point is not chosen. The study opens once it has a rate, or "none".': (
            payment.bonus_per_point is None
        ),
        "texts.consent is the example. Put in the form that your ethics board approved.": (
            spec.texts.consent == Texts().consent
        ),
        "plan.target_size and plan.last_day are unset, so only closing the study stops it.": (
            not size and not plan.last_day
        ),
        f"plan.target_size does not divide evenly among {groups} groups.": size and size % groups,
        "payment.fee is 0, so partial runs are owed nothing and the cost leaves the fee out.": (
            recruiter in ("prolific", "connect") and not payment.fee
        ),
        "payment.currency is neither GBP nor USD, in which Prolific reads a bonus list.": (
            recruiter == "prolific" and payment.currency not in ("GBP", "USD")
        ),
    }
    return [note for note, applies in notes.items() if applies] + ink_warnings(spec.design)
