"""A population's fit on a page, for its own report and for the study's."""

from pathlib import Path

import pandas as pd

from lvoc import __version__
from lvoc.figures.population import CAPTIONS, effects_figure, population_figure
from lvoc.fitting.population import PopulationFit
from lvoc.reports.html import Page
from lvoc.task.outcomes import is_simulated

_HEADINGS = {"meaning": "What", "mean": "Estimate", "low": "From", "high": "To"}


def write_report(population: PopulationFit, folder: Path | str) -> Path:
    about = f"{population.model}, fitted to {len(population.participants):,} people."
    page = Page(
        "The population",
        f"{about} Seed {population.seed}, lvoc {__version__}.",
        simulated=is_simulated(population.participants),
    )
    show_population(page, population)
    page.attach("separate_fits", population.separate)
    return page.write(folder)


def show_population(page: Page, population: PopulationFit) -> None:
    page.text(
        "A hierarchical model fits everybody at once. It estimates each parameter's mean and its "
        "spread between people, and it carries the uncertainty of each person's estimate into "
        "those results. Each person's own estimate is drawn toward the others' as far as their "
        "trials leave room for it."
    )
    for note in population.notes:
        (page.text if population.converged else page.warning)(note)
    page.figure("population", population_figure(population), CAPTIONS["population"])
    if population.predictors:
        page.figure("population_effects", effects_figure(population), CAPTIONS["effects"])
    summary: pd.DataFrame = population.summary
    page.table(
        "population",
        summary.reset_index().assign(converged=population.converged),
        "Posterior means and 90% intervals, in each parameter's own units.",
        shown=summary[list(_HEADINGS)].rename(columns=_HEADINGS),
        whole=True,
    )
    page.attach("population_fits", population.participants)
    page.attach("population_draws", population.draws)
