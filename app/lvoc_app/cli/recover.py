"""lvoc recover: check that fits return known parameters and models."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lvoc_app.cli.display import progress_display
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
@click.option("-n", default=300, show_default=True, help="Participants to simulate with lvoc.")
@click.option(
    "--rivals",
    type=int,
    help="Participants to simulate with each of wsls and sr. The default is a third of -n.",
)
@study_option
@seed_option
@workers_option
@cluster_option
@output_folder_option
def command(
    n: int,
    rivals: int | None,
    study: "StudySpec | None",
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    output: Path,
) -> None:
    """Check how well fits recover known parameters and models.

    Simulates participants whose parameters are drawn from wide ranges, fits lvoc, wsls and sr to
    each, and reports the correlations, the coverage of the 90% intervals and which model wins.
    The default size takes many minutes; try -n 30 first.
    """
    with progress_display("Loading the models") as progress:
        progress("Loading the models", 0, 1)
        from lvoc.reports.recovery import recover

        result = recover(
            output,
            n,
            rivals=rivals,
            design=study.design if study else None,
            seed=seed,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
    parameters = result.parameters[result.parameters["model"] == "lvoc"]
    click.echo(f"Simulated data, seed {result.seed}\n")
    for table in (parameters[["parameter", "scale", "r", "coverage", "bias"]], result.confusion):
        click.echo(table.to_string(index=False, float_format="{:.3f}".format) + "\n")
    click.echo("\n".join([*result.findings, f"Wrote {output / 'report.html'}"]))
