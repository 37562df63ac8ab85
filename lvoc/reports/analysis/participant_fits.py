"""Each model fitted to each participant, the models compared, and what the fits imply."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

import lvoc
from lvoc.errors import InputError
from lvoc.figures.latents import CAPTION as LATENTS
from lvoc.figures.latents import latent_course_figure
from lvoc.figures.model_selection import CAPTION, DECISIVE, model_selection_figure
from lvoc.figures.predictive import model_check_figure
from lvoc.fitting.comparison import compare, criterion_of
from lvoc.fitting.files import FitsSource, read_fits
from lvoc.fitting.provenance import stale_fits
from lvoc.models import DEFAULT_MODELS, Model, ModelSource, resolve
from lvoc.progress import Progress
from lvoc.reports.analysis.predictive import MOST_REPLAYED, latent_courses, model_checks
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.settings import SKIPPED, Settings
from lvoc.reports.analysis.wording import counted, for_reading, interval, listed
from lvoc.reports.html import Page

_NEEDED = ("participant", "model", "log_likelihood", "bic", "observations", "status")
_SCORES = {
    "model": "Model",
    "bic": "Total BIC",
    "bic_wins": "Best by BIC",
    "choice_log_likelihood": "Choices alone",
    "choice_wins": "Best by choices",
    "transfer_log_likelihood": "Transfer predicted",
    "transfer_wins": "Best by prediction",
}


class Request(NamedTuple):
    models: list[Model]  # the main one first
    sources: list[str]  # of those that were given, as the command line would name them
    stored: pd.DataFrame | None


class Fits(NamedTuple):
    models: list[Model]
    table: pd.DataFrame
    checks: pd.DataFrame
    courses: pd.DataFrame
    notes: list[str]
    warnings: list[str]

    @property
    def titles(self) -> dict[str, str]:
        return {model.name: model.title for model in self.models}


def request(
    sample: Sample,
    models: ModelSource | Iterable[ModelSource],
    fits: FitsSource | None,
    settings: Settings,
) -> Request:
    """The plan's models and then those given, or else the defaults. A mistake fails here."""
    sources = [models] if isinstance(models, str | Model | type) else list(models)
    given, planned = list(map(resolve, sources)), []
    if not {"participant-fits", "population"} <= set(settings.skip):
        for name in sample.plan.models:
            try:
                planned.append(resolve(name, among=given))
            except InputError as error:
                raise InputError(
                    f"plan.models: {error}. If it is your own, give its file: --model FILE.py:NAME"
                ) from None
    chosen = {model.name: model for model in planned + given or map(resolve, DEFAULT_MODELS)}
    if idle := [name for name, model in chosen.items() if not model.fitted]:
        raise InputError(f"the model {idle[0]} has no parameters to fit")
    named = [s if isinstance(s, str) else m.name for s, m in zip(sources, given, strict=True)]
    empty = fits is None or (isinstance(fits, pd.DataFrame) and fits.empty)
    return Request(list(chosen.values()), named, None if empty else read_fits(fits, _NEEDED))


def fit(
    sample: Sample,
    asked: Request,
    made: pd.DataFrame | None,
    settings: Settings,
    progress: Progress,
) -> Fits | str:
    """Stored fits where they are of these trials, else those just `made`, else new ones."""
    if "participant-fits" in settings.skip:
        return SKIPPED
    if sample.trials.empty:
        return "Nobody is analysed."
    people, names = sample.analysed["participant"], [model.name for model in asked.models]
    notes, warnings, parts = [], [], []
    if sample.plan.models and (added := [name for name in names if name not in sample.plan.models]):
        warnings.append(f"The comparison of models adds {listed(added)}, which the plan lacks.")
    for model in asked.models:
        kept, options = _reusable(asked.stored, model, sample, warnings)
        if len(kept):
            notes.append(f"For {model.name}, {counted(len(kept), 'stored fit')} could be reused.")
        elif made is not None:
            kept = made[made["model"] == model.name]
        parts += [kept] if len(kept) else []
        if len(lacking := people[~people.isin(kept["participant"])]):
            own = sample.trials[sample.trials["participant"].isin(lacking)]
            options |= {"workers": settings.workers, "cluster": settings.cluster}
            parts.append(lvoc.fit(own, [model], settings.seed, progress=progress, **options))
    if asked.stored is not None and (others := sorted(set(asked.stored["model"]) - set(names))):
        notes.append(f"The stored fits of {listed(others)} are not used; add them with --model.")
    if asked.stored is not None and criterion_of(asked.stored) != "evidence":
        notes.append("Stored fits without a log evidence and draws were made again.")
    order = pd.MultiIndex.from_product([people, names], names=["participant", "model"])
    table = pd.concat(parts).set_index(["participant", "model"]).reindex(order).reset_index()
    # The sample has settled who is included; a stored row may remember an older decision.
    table["exclusion"] = table["participant"].map(
        sample.analysed.set_index("participant")["exclusion"]
    )
    checks = model_checks(sample, table, asked.models, settings, progress)
    courses = latent_courses(sample, table, asked.models[0], settings, progress)
    return Fits(asked.models, table, checks, courses, notes, warnings)


def _reusable(
    stored: pd.DataFrame | None, model: Model, sample: Sample, warnings: list[str]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """One model's stored fits that still hold, and the options that make more of their kind."""
    if stored is None:
        return pd.DataFrame(columns=["participant"]), {}
    rows = stored.astype({"participant": "str"}).drop_duplicates(
        ["participant", "model"], keep="last"
    )
    rows = rows[rows["participant"].isin(sample.analysed["participant"])]
    rows = rows[(rows["model"] == model.name) & rows["bic"].notna()]
    stale = stale_fits(rows, sample.trials, models=[model]) != ""
    if stale.any():
        warnings.append(
            f"The stored {model.name} fits are not of these trials for "
            f"{counted(stale.sum(), 'participant')} (first {rows['participant'][stale].iloc[0]}), "
            "who were fitted again."
        )
    # A fit without one of the scores would leave that whole comparison empty.
    needed = ["log_evidence", "settings"]
    if sample.design.rewarded_phases[0] not in sample.design.test_phases:
        needed.append("transfer_log_likelihood")
    scored = rows.reindex(columns=needed).notna()
    rows = rows[~stale & scored["log_evidence"] & scored.any().all()]
    if rows.empty:
        return rows, {}
    options, *others = map(json.loads, rows["settings"].unique())
    if any(other != options for other in others):
        raise InputError(
            f"the stored {model.name} fits differ in their priors or fixed values, so they cannot "
            "stand as one model; give fits that were made with the same options"
        )
    return rows, options


def warnings(fits: Fits | str) -> list[str]:
    return [] if isinstance(fits, str) else fits.warnings


def write(page: Page, sample: Sample, fits: Fits | str) -> None:
    page.heading("Which model describes people best?")
    if isinstance(fits, str):
        page.text(f"There is no comparison of models. {fits}")
        return
    page.attach("participant_fits", fits.table)
    totals, statuses = compare(fits.table), fits.table["status"].value_counts()
    if not totals["participants"].iloc[0]:
        reasons = fits.table.loc[fits.table["status"] == "refused", "note"].unique()
        page.text("No participant could be fitted with every model.")
        page.items(reasons[:5])
        return
    page.text("Each of these models was fitted to every rewarded key and time of each participant.")
    page.items(f"{model.title} ({model.name} in files). {model.about}" for model in fits.models)
    if rough := statuses.get("unconverged", 0):
        page.warning(
            f"{counted(rough, 'fit')} did not converge, so the totals could change with the seed."
        )
    _write_comparison(page, fits, totals)
    page.notes(fits.notes)
    if refused := statuses.get("refused", 0):
        page.notes([f"{counted(refused, 'fit')} refused; participant_fits.csv has the reasons."])
    _write_checks(page, sample, fits)
    _write_parameters(page, fits.table, fits.models[0])
    _write_courses(page, sample, fits)


def _write_comparison(page: Page, fits: Fits, totals: pd.DataFrame) -> None:
    titled = totals.assign(model=totals["model"].map(fits.titles))
    if len(totals) > 1:
        best = titled.loc[totals["frequency"].idxmax()]
        exceedance = best["protected_exceedance"]
        chance = "over 0.99" if exceedance > 0.99 else f"{exceedance:.2f}"
        page.text(
            f"{best['model']} is the best model for {best['wins']:,} of "
            f"{counted(best['participants'], 'participant')}, and the probability that it is the "
            f"most common in the population is {chance}. This ranks "
            "only the models that were compared, and does not show that any of them is right.",
            lead=f"The most common model is {best['model']}."
            if exceedance >= DECISIVE
            else "No model clearly wins.",
        )
    ends = totals[["frequency_low", "frequency_high"]].itertuples(index=False)
    shown = pd.DataFrame(
        {
            "Model": titled["model"],
            "Log evidence": totals["log_evidence"],
            "Below the best": totals["log_evidence"].max() - totals["log_evidence"],
            "Best for": totals["wins"],
            "Frequency": totals["frequency"],
            "90% interval": [interval(low, high, ".0%") for low, high in ends],
            "Protected exceedance": totals["protected_exceedance"],
        }
    )
    page.table(
        "model_comparison",
        totals,
        "The log evidence says how well a model predicts the data once its flexibility is allowed "
        "for; it is summed over participants, and higher is better. Frequency is the estimated "
        "share of people whom the model describes. Protected exceedance is the probability that "
        "it is the most common model, allowing for the chance that all are equally common.",
        shown=shown,
        formats={"Log evidence": ",.0f", "Below the best": ",.0f", "Frequency": ".0%"}
        | {"Protected exceedance": ".3f"},
    )
    if len(totals) > 1:
        page.figure("model_selection", model_selection_figure(fits.table, fits.titles), CAPTION)
    page.table(
        "model_scores",
        totals[list(_SCORES)],
        "Three other scores, each with the number of participants for whom the model is best. BIC "
        "charges for each parameter, and lower is better. The other two are log likelihoods, "
        "where higher is better: of the choices without their times, and of the transfer phase "
        "as predicted by a fit that saw only the blocks before it.",
        shown=titled[list(_SCORES)].rename(columns=_SCORES),
        formats={heading: ",.0f" for name, heading in _SCORES.items() if name != "model"},
    )


def _of_whom(sample: Sample) -> str:
    few = len(sample.analysed) <= MOST_REPLAYED
    return "" if few else f" It uses {MOST_REPLAYED} participants, picked at random."


def _write_checks(page: Page, sample: Sample, fits: Fits) -> None:
    if fits.checks.empty:
        return
    page.heading("Do the fitted models behave as people did?", 3)
    inside = fits.checks.groupby("model", sort=False)["inside"].agg(["sum", "size"])
    counts = (f"{row['sum']} for {fits.titles[model]}" for model, row in inside.iterrows())
    page.text(
        "Each participant's trials were played again by simulated people, whose parameters were "
        f"drawn from that participant's fit. Of {inside['size'].max()} observed means, the number "
        f"within the middle 95% of those simulations is {listed(counts)}."
    )
    page.figure(
        "model_checks",
        model_check_figure(
            fits.checks, sample.design, titles=fits.titles, simulated=sample.simulated
        ),
        "Errors and response times as observed (black lines) and as each fitted model predicts "
        "them (marks, with bars for the middle 95%). Where a model is right, its bar crosses the "
        f"black line.{_of_whom(sample)}",
    )
    page.attach("model_checks", fits.checks)


def _write_parameters(page: Page, fits: pd.DataFrame, model: Model) -> None:
    own = fits[(fits["model"] == model.name) & (fits["status"] != "refused")]
    names = list(json.loads(own["settings"].iloc[0])["priors"])
    weak = own["unidentified"].fillna("").str.split().explode()
    table = own[names].quantile([0.5, 0.25, 0.75]).T
    table.columns = pd.Index(["median", "lower_quartile", "upper_quartile"])
    table["not_identified_for"] = weak.value_counts().reindex(table.index, fill_value=0)
    table["meaning"] = [model.parameter(name).meaning for name in names]
    table = table.reset_index(names="parameter")
    page.heading(f"The parameters of {model.title}", 3)
    page.table(
        f"{model.name}_parameters",
        table,
        f"The estimates of {counted(len(own), 'participant')}. A parameter is not identified for a "
        "person whose data say little about it, and the estimate then mostly reflects the prior.",
        shown=for_reading(table),
    )


def _write_courses(page: Page, sample: Sample, fits: Fits) -> None:
    if fits.courses.empty:
        return
    model = fits.models[0]
    page.heading(f"What {model.title} says happened on each trial", 3)
    page.figure(
        "latent_courses",
        latent_course_figure(fits.courses, simulated=sample.simulated),
        f"{LATENTS}{_of_whom(sample)} For every trial's values, run lvoc latents.",
    )
    page.notes(f"{latent.name}: {latent.meaning}" for latent in model.latents)
    page.attach("latent_courses", fits.courses)
