"""lvoc population: fit one model to everybody at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lvoc.models import Model
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.fit import read_with_exclusions
from lvoc_app.cli.model_options import ModelType, parameter_options, particles_option
from lvoc_app.cli.options import (
    INPUT_FILE,
    cluster_option,
    output_folder_option,
    seed_option,
    study_option,
    workers_option,
)

if TYPE_CHECKING:
    from lvoc_app.studies.spec import StudySpec


@click.command("population")
@click.argument("trials", type=INPUT_FILE)
@click.option(
    "--model",
    type=ModelType(),
    default="lvoc",
    show_default=True,
    help="The model to fit: a built-in one, or your own as FILE.py:NAME.",
)
@click.option(
    "--predictor",
    "predictors",
    metavar="COLUMN",
    multiple=True,
    help="A column with one value for each person, such as group. Repeat it for several.",
)
@click.option(
    "--people",
    type=INPUT_FILE,
    help="A CSV, xlsx or Parquet table with the column participant and further predictors.",
)
@parameter_options
@particles_option
@study_option
@seed_option
@workers_option
@cluster_option
@output_folder_option
def command(
    trials: Path, model: Model, study: "StudySpec | None", output: Path, **options: Any
) -> None:
    """Estimate each parameter's mean and spread over people, and what predicts it.

    TRIALS is an export, a simulation, or any table with the minimal columns. The folder gets
    report.html, the summary as population.csv, and each person's estimates as population_fits.csv.
    """
    with progress_display("Reading the trials") as progress:
        from lvoc.fitting.population import fit_population
        from lvoc.reports.population import write_report
        from lvoc.task.outcomes import is_simulated

        output.mkdir(parents=True, exist_ok=True)  # fail before the work, not after it
        table = read_with_exclusions(trials, study, model)
        population = fit_population(table, model, progress=progress, **options)
        progress("Writing the report", 0, 1)
        report = write_report(population, output)
    if is_simulated(table):
        click.echo("The trials include simulated participants.")
    parameters = population.summary["parameter"]
    click.echo(f"{population}\n\nHow to read the rows, taking the first parameter's:")
    for name, meaning in population.summary["meaning"][parameters == parameters.iloc[0]].items():
        click.echo(f"  {name}: {meaning}")
    click.echo(f"\nWrote {report}, with the seed {population.seed}")
