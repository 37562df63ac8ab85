"""lvoc recover: check that fits return known parameters and models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lvoc.models import Model
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.model_options import ModelType, parameter_options, particles_option
from lvoc_app.cli.options import (
    cluster_option,
    output_folder_option,
    seed_option,
    study_option,
    workers_option,
)

if TYPE_CHECKING:
    from lvoc_app.studies.spec import StudySpec


@click.command("recover")
@click.option(
    "--model",
    "models",
    type=ModelType(),
    multiple=True,
    help="A model to simulate and fit: a built-in one, or your own as FILE.py:NAME. Repeat it for "
    "several. The default is lvoc, wsls and sr.",
)
@click.option("-n", default=300, show_default=True, help="Participants of the first model.")
@click.option(
    "--rivals",
    type=int,
    help="Participants of each other model. The default is -n, or a third of it without --model.",
)
@parameter_options
@particles_option
@study_option
@seed_option
@workers_option
@cluster_option
@output_folder_option
def command(
    models: tuple[Model, ...], study: "StudySpec | None", output: Path, **options: Any
) -> None:
    """Check how well fits recover known parameters and models.

    This simulates participants of each model on the study's design, with parameters drawn from
    wide ranges, and fits every model to each. It reports how well the estimates match the true
    values, and how often the true model is found. The default size takes some minutes, so try
    -n 30 first.
    """
    with progress_display("Loading the models") as progress:
        progress("Loading the models", 0, 1)
        from lvoc.reports.recovery import recover

        design = study.design if study else None
        result = recover(output, models=models or None, design=design, progress=progress, **options)
    shown = result.parameters.reindex(columns=["model", "parameter", "r", "coverage", "bias"])
    click.echo(f"Simulated data, seed {result.seed}\n")
    for table in (shown, result.confusion):
        click.echo(table.to_string(index=False, float_format="{:.3f}".format) + "\n")
    click.echo("\n".join([*result.findings, f"Wrote {output / 'report.html'}"]))
