"""The main model fitted to everybody at once, with the plan's predictors."""

from collections.abc import Iterable
from typing import NamedTuple

from lvoc.errors import InputError
from lvoc.fitting.population import PopulationFit, fit_population
from lvoc.fitting.predictors import PeopleSource, people_table
from lvoc.models import Model
from lvoc.progress import Progress
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.settings import SKIPPED, Settings
from lvoc.reports.analysis.wording import listed
from lvoc.reports.html import Page
from lvoc.reports.population import show_population

NOT_ASKED = (
    "It is fitted when the plan names models or predictors, or with lvoc analyze --predictor group."
)


class Request(NamedTuple):
    predictors: list[str]  # the plan's, and then those that were added
    added: list[str]
    people: PeopleSource | None


def request(
    sample: Sample, predictors: Iterable[str], people: PeopleSource | None, settings: Settings
) -> Request:
    """A mistake in what was given fails here. One in a frozen plan only warns, later."""
    given = [predictors] if isinstance(predictors, str) else list(predictors)
    added = [name for name in dict.fromkeys(given) if name not in sample.plan.predictors]
    if added and "population" not in settings.skip and not sample.trials.empty:
        people_table(sample.trials, people, added)
    return Request([*sample.plan.predictors, *added], added, people)


def fit(
    sample: Sample, models: list[Model], asked: Request, settings: Settings, progress: Progress
) -> PopulationFit | str:
    """The fit, or the reason that there is none."""
    if "population" in settings.skip:
        return SKIPPED
    if not asked.predictors and not sample.plan.models:
        return NOT_ASKED
    if sample.trials.empty:
        return "Nobody is analysed."
    try:
        return fit_population(
            sample.trials,
            models[0],
            asked.predictors,
            asked.people if asked.predictors else None,
            settings.seed,
            predict_transfer="participant-fits" not in settings.skip,
            workers=settings.workers,
            cluster=settings.cluster,
            progress=progress,
        )
    except InputError as reason:
        return f"It could not be fitted: {reason}."


def warnings(fitted: PopulationFit | str) -> list[str]:
    if isinstance(fitted, str):
        return [] if fitted in (SKIPPED, NOT_ASKED) else [f"There is no population fit. {fitted}"]
    doubt = "The population fit did not converge, so do not rely on its estimates."
    return [] if fitted.converged else [doubt]


def write(page: Page, sample: Sample, fitted: PopulationFit | str, model: Model) -> None:
    page.heading("How people differ")
    if isinstance(fitted, str):
        page.text(f"There is no population fit. {fitted}")
        return
    page.text(f"This section uses the model {model.title}.")
    if unplanned := [name for name in fitted.predictors if name not in sample.plan.predictors]:
        page.text(f"The plan does not name {listed(unplanned)}, so those effects are exploratory.")
    show_population(page, fitted)
