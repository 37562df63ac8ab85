"""What is allowed in a study, but probably not meant."""

from collections.abc import Collection, Iterator
from decimal import Decimal

from lvoc.models import BUILT_IN
from lvoc_app.participant.inks import ink_warnings
from lvoc_app.studies.probes import PROBES
from lvoc_app.studies.spec import StudySpec
from lvoc_app.studies.store import Study
from lvoc_app.studies.texts import Texts
from lvoc_app.web import settings

# The least that Prolific lets a study pay someone whom it screens out.
PROLIFIC_SCREEN_OUT = {"GBP": Decimal("0.10"), "USD": Decimal("0.14")}
MOST_NAMED = 12

Note = tuple[str, str]  # the setting to look at, and why


def advice_for(study: Study) -> list[Note]:
    """Once people have started, only untranslated texts are still worth a reminder."""
    if study.frozen_at:
        return list(_on_language(study.spec))
    return advice_on(study.spec, [source.rpartition(":")[2] for source in settings().models])


def advice_on(spec: StudySpec, own_models: Collection[str] = ()) -> list[Note]:
    inks = (("design.colors", warning) for warning in ink_warnings(spec.design))
    plan = _on_plan(spec, own_models)
    return [*_on_payment(spec), *plan, *_on_consent(spec), *_on_language(spec), *inks]


def _on_payment(spec: StudySpec) -> Iterator[Note]:
    payment, recruiter = spec.payment, spec.recruiting.recruiter
    if payment.bonus_per_point is None:
        yield (
            "payment.bonus_per_point",
            'Choose a bonus, or "none". Until then, the study cannot open.',
        )
    if recruiter in ("prolific", "connect") and not payment.fee:
        yield (
            "payment.fee",
            "The fee is 0, so people who stop early get nothing, and the cost shown is too low.",
        )
    if recruiter != "prolific":
        return
    if payment.currency not in PROLIFIC_SCREEN_OUT:
        yield "payment.currency", "Prolific reads a bonus list only in GBP or USD."
    elif payment.screen_out_fee < (least := PROLIFIC_SCREEN_OUT[payment.currency]):
        yield (
            "payment.screen_out_fee",
            (
                f"On Prolific, people who are screened out must be paid at least {least} "
                f"{payment.currency}. Set the amount there, and give the same amount here."
            ),
        )


def _on_plan(spec: StudySpec, own_models: Collection[str]) -> Iterator[Note]:
    plan, design = spec.plan, spec.design
    if not plan.target_size and not plan.last_day:
        yield (
            "plan.target_size",
            "There is no target size or last day, so people can join until you close the study.",
        )
    cycle = len(design.groups) * design.turns
    if plan.target_size and plan.target_size % cycle:
        what = "orders and colour roles" if design.turns > 1 else "groups"
        yield "plan.target_size", f"To fill the {what} evenly, choose a multiple of {cycle}."
    for name in plan.models:
        if name not in BUILT_IN and name not in own_models:
            yield (
                "plan.models",
                f"{name} is not a built-in model ({', '.join(BUILT_IN)}). If it is your own, "
                f"give --model FILE.py:{name} to lvoc serve and lvoc analyze.",
            )
    columns = [column for each in spec.questionnaires for column in each.columns()]
    known = ["group", *(column.name for column in columns if not column.free_text)]
    for name in plan.predictors:
        if name not in known:
            yield (
                "plan.predictors",
                f"The study does not measure {name}. It has {', '.join(known)}.",
            )


def _on_consent(spec: StudySpec) -> Iterator[Note]:
    if spec.texts.consent == Texts().consent:
        yield (
            "texts.consent",
            "This is still the example. Put in the consent form that your ethics board approved.",
        )


def _on_language(spec: StudySpec) -> Iterator[Note]:
    shipped = {item["text"] for probe in PROBES.values() for item in probe["items"]}
    for at, each in enumerate(spec.questionnaires):
        in_english = [item.name for item in each.items if item.text in shipped]
        if in_english and spec.texts.language.partition("-")[0] != "en":
            yield (
                f"questionnaires.{at}",
                f"These items are still in English: {', '.join(in_english)}.",
            )
    if not (untranslated := spec.texts.untranslated()):
        return
    more = len(untranslated) - MOST_NAMED
    named = ", ".join(untranslated[:MOST_NAMED]) + f" and {more} more" * (more > 0)
    yield (
        f"texts.{untranslated[0]}",
        f"The study's language is {spec.texts.language}, but these texts are still in English: "
        f"{named}. The Settings page marks each of them.",
    )
