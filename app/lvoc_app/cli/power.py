"""lvoc power: how many participants a study needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lvoc.models import PRESETS
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.model_options import ModelType, assignments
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


def _sizes(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[int] | None:
    return [click.INT(n, param, ctx) for text in texts for n in text.split(",")] or None


@click.command("power")
@click.option(
    "-n",
    "sizes",
    multiple=True,
    metavar="N[,N]...",
    callback=_sizes,
    help="Sample sizes, over all groups. The default is 5, 10, 20, 40 and 80 in each group.",
)
@click.option(
    "--smallest-effect",
    type=float,
    metavar="SLOPE",
    help="Plan for this much maltransfer, in log odds per percentage point (the paper found 0.03).",
)
@click.option("--model", type=ModelType(), help="Take the effects from this model's agents.")
@click.option("--preset", type=click.Choice(list(PRESETS)), help="The model's parameter values.")
@click.option(
    "--set",
    "values",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments,
    help="Change an assumption, such as wr_control=0.01, both_rate=0.2 or type_sd=0.8 "
    "(assumptions.csv lists them all), a planned contrast's effect, or a model's parameter.",
)
@click.option(
    "--spread",
    "spreads",
    multiple=True,
    metavar="NAME=SD",
    callback=assignments,
    help="The SD between people of a model's parameter. The default is the model's usual one.",
)
@click.option("--fits", type=INPUT_FILE, help="Let people differ as in this table from lvoc fit.")
@click.option(
    "--test",
    "tests",
    multiple=True,
    metavar="NAME",
    help="Run only this test of the report, such as both, maltransfer (its answer) or a planned "
    "contrast. Repeat it for others.",
)
@click.option(
    "--simulations",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    help="Studies to simulate at each size, and as many again without an effect.",
)
@study_option
@seed_option
@workers_option
@cluster_option
@output_folder_option
def command(
    study: "StudySpec | None", output: Path, tests: tuple[str, ...], **options: Any
) -> None:
    """Estimate power at several sample sizes.

    Simulates studies, runs the tests of lvoc analyze on each, and writes report.html, power.csv,
    power.svg and power.pdf, with the false-positive rate when groups do not differ. The effects
    are the published slopes, unless you give a smallest effect of interest or a model.
    """
    with progress_display() as progress:
        from lvoc.reports.power import power

        if study:
            options |= {"design": study.design, "plan": study.plan}
        result = power(output=output, tests=tests or None, progress=progress, **options)
    click.echo(f"{result}\n\nWrote {output / 'report.html'}")
