"""lvoc simulate: write the trials of simulated participants."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lvoc.files import written_whole
from lvoc.models import BUILT_IN, Model
from lvoc.models.model import Spread
from lvoc.progress import Progress
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.model_options import (
    MODELS_HELP,
    ModelType,
    preset_option,
    set_option,
    spread_option,
)
from lvoc_app.cli.options import (
    output_table,
    seed_option,
    study_option,
    workers_option,
)
from lvoc_app.cli.outputs import SIMULATED_TRIALS

if TYPE_CHECKING:
    import pandas as pd

    from lvoc_app.studies.spec import StudySpec

ROWS_PER_WRITE = 500_000

_PARAMETERS = "\n\n".join(
    f"{name}: {', '.join(each.name for each in model.parameters)}"
    for name, model in BUILT_IN.items()
    if model.parameters
)


@click.command("simulate", epilog=f"The parameters of each model:\n\n{_PARAMETERS}")
@click.option(
    "-n",
    "count",
    type=click.IntRange(min=1),
    default=30,
    show_default=True,
    help="Participants, over all groups.",
)
@click.option("--model", type=ModelType(), default="lvoc", show_default=True, help=MODELS_HELP)
@preset_option
@set_option
@spread_option
@study_option
@seed_option
@workers_option
@output_table(SIMULATED_TRIALS)
def command(
    count: int,
    model: Model,
    preset: str,
    parameters: dict[str, float],
    spread: Spread,
    study: "StudySpec | None",
    seed: int | None,
    workers: int | None,
    output: Path,
) -> None:
    """Simulate participants and write their trials.

    The file is a trial table, as CSV, or as Parquet if its name ends in .parquet. Every row is
    marked as simulated, and has the model's control signal and drift.
    """
    model.values(1, parameters)  # a name such as seed would pass for an argument
    with progress_display("Loading the models") as progress, written_whole(output) as scratch:
        from lvoc.models.simulation import simulate

        design = study.design if study else None
        trials = simulate(
            model,
            count,
            seed,
            preset,
            design=design,
            spread=spread,
            workers=workers,
            progress=progress,
            **parameters,
        )
        if output.suffix == ".parquet":
            trials.to_parquet(scratch)
        else:
            _write_csv(trials, scratch, progress)
    click.echo(
        f"Wrote {len(trials):,} simulated trials of {count:,} participants to {output}", err=True
    )


def _write_csv(trials: "pd.DataFrame", path: Path, progress: Progress) -> None:
    """Arrow writes ten times as fast as pandas."""
    import pyarrow as pa
    from pyarrow import csv

    table = pa.Table.from_pandas(trials, preserve_index=False)
    # Arrow quotes all text or none, and only a design's JSON needs it.
    quoting = "needed" if "design" in trials else "none"
    options = csv.WriteOptions(include_header=False, quoting_style=quoting)
    with path.open("wb") as file:
        file.write(",".join(table.column_names).encode() + b"\n")
        for first in range(0, len(table), ROWS_PER_WRITE):
            progress("Writing", first, len(table))
            csv.write_csv(table.slice(first, ROWS_PER_WRITE), file, options)
