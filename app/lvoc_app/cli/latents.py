"""lvoc latents: add a fitted model's trial-wise variables to a trial table."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lvoc.files import written_whole
from lvoc.models import Model
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.model_options import ModelType
from lvoc_app.cli.options import INPUT_FILE, output_table, seed_option, study_option, workers_option
from lvoc_app.cli.outputs import LATENTS

if TYPE_CHECKING:
    from lvoc_app.studies.spec import StudySpec


@click.command("latents")
@click.argument("trials", type=INPUT_FILE)
@click.option("--fits", type=INPUT_FILE, required=True, help="What lvoc fit wrote for TRIALS.")
@click.option(
    "--model",
    type=ModelType(),
    help="Which of the fitted models to use; the default is the first. Give a model of your own "
    "as FILE.py:NAME.",
)
@study_option
@seed_option
@workers_option
@output_table(LATENTS)
def command(
    trials: Path,
    fits: Path,
    model: Model | None,
    study: "StudySpec | None",
    seed: int | None,
    workers: int | None,
    output: Path,
) -> None:
    """Write a fitted model's variables for every trial.

    The output is the trial table with further columns: the value of control and its uncertainty,
    the control expected before the response and inferred after it, the prediction error, and
    any that the model declares. Each is averaged over the participant's posterior.
    """
    with progress_display("Reading the trials") as progress, written_whole(output) as scratch:
        from pyarrow import Table, csv

        from lvoc.fitting.latents import latents
        from lvoc.task.spreadsheets import as_text_in_spreadsheets

        design = study.design if study else None
        table = latents(
            trials, fits, seed, model=model, design=design, workers=workers, progress=progress
        )
        if output.suffix == ".parquet":
            table.to_parquet(scratch)
        else:
            safe = as_text_in_spreadsheets(table)
            csv.write_csv(Table.from_pandas(safe, preserve_index=False), scratch)
    name = table["model"].iloc[0]
    click.echo(f"Wrote {len(table):,} trials with the variables of {name} to {output}", err=True)
