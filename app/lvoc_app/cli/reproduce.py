"""lvoc reproduce: the modelling of the 2021 and 2018 papers."""

from pathlib import Path

import click

from lvoc.reports.reproductions import REPRODUCTIONS, reproduce
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.options import output_folder_option, seed_option, workers_option

_NAMES = "\n".join(f"{name:16}{each.title}" for name, each in REPRODUCTIONS.items())


@click.command("reproduce", epilog=f"\b\n{_NAMES}")
@click.argument("name", type=click.Choice([*REPRODUCTIONS, "all"]), metavar="NAME")
@output_folder_option
@seed_option
@workers_option
@click.option(
    "--recalibrate",
    is_flag=True,
    help="For bustamante2021, search for the models' values again, which takes many minutes.",
)
def command(
    name: str, output: Path, seed: int | None, workers: int | None, recalibrate: bool
) -> None:
    """Reproduce the modelling of the 2021 and 2018 papers.

    Writes CSV tables, SVG figures and a report.html that says what reproduces and what does not.
    NAME is one of those below, or "all", which gives each its own folder. The seed is 0 unless
    you give another.
    """
    folders = {each: output / each for each in REPRODUCTIONS} if name == "all" else {name: output}
    for each, folder in folders.items():
        with progress_display(each) as progress:
            report = reproduce(
                each, folder, seed=seed, workers=workers, recalibrate=recalibrate, progress=progress
            )
        click.echo(f"{REPRODUCTIONS[each].title}: {report}")
