"""lvoc analyze"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lvoc.reports.slow_sections import SLOW_SECTIONS
from lvoc.task.columns import KINDS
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


@click.command("analyze")
@click.argument("trials", type=INPUT_FILE)
@output_folder_option
@study_option
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    help="The kind of run to analyse. The default is people, if there are any.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME|FILE.py:NAME",
    help="Compare this model, in place of the default ones or after the plan's. Repeat for others.",
)
@click.option("--fits", type=INPUT_FILE, help="Reuse the fits in this file, from lvoc fit.")
@click.option(
    "--predictor",
    "predictors",
    multiple=True,
    metavar="COLUMN",
    help="Fit the first model to everybody at once, and see how its parameters change with group "
    "or with this column of --people. Repeat for others.",
)
@click.option(
    "--people",
    type=INPUT_FILE,
    help="A table with a row for each participant, such as an export of the participants.",
)
@click.option("--group-fit", is_flag=True, help="Also fit LVOC to the groups, as the paper did.")
@click.option(
    "--outlier",
    type=click.FloatRange(0, 0.5),
    default=0.05,
    show_default=True,
    help="The share of responses that the diffusion model takes to be stray. The paper's was 0.",
)
@click.option(
    "--skip",
    type=click.Choice(list(SLOW_SECTIONS)),
    multiple=True,
    help="Leave out a slow section. Repeat for others.",
)
@click.option("--quick", is_flag=True, help="Leave out all the slow sections.")
@seed_option
@workers_option
@cluster_option
def command(
    trials: Path,
    output: Path,
    study: "StudySpec | None",
    skip: tuple[str, ...],
    quick: bool,
    **options: Any,
) -> None:
    """Write a study's whole analysis as a report, with its tables and figures.

    TRIALS is an export (CSV, Parquet or Psych-DS), or any CSV, TSV or xlsx file with the columns
    participant, group, trial, word, ink, response and rt_ms. With --study, the study's design and
    plan apply.
    """
    from lvoc_app.cli.display import progress_display

    with progress_display("Loading") as progress:
        from lvoc.reports.analysis import analyze

        analysis = analyze(
            trials,
            output,
            design=study.design if study else None,
            plan=study.plan if study else None,
            fingerprint=study.fingerprint if study else None,
            study=study.name if study else None,
            skip=SLOW_SECTIONS if quick else skip,
            progress=progress,
            **options,
        )
    for warning in analysis.warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"{analysis.summary}.\n")
    for sentence in analysis.answer:
        click.echo(click.wrap_text(sentence, 100) + "\n")
    click.echo(f"Wrote {analysis.path}")
