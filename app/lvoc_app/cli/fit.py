"""lvoc fit: fit models to each participant of a trial table."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lvoc.files import written_whole
from lvoc.fitting.columns import STATUSES
from lvoc.models import BUILT_IN, Model
from lvoc.reports.comparison import HEADINGS, shown
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.model_options import ModelType, parameter_options, particles_option
from lvoc_app.cli.options import (
    INPUT_FILE,
    cluster_option,
    output_table,
    seed_option,
    study_option,
    workers_option,
)
from lvoc_app.cli.outputs import FITS

if TYPE_CHECKING:
    import pandas as pd

    from lvoc_app.studies.spec import StudySpec


def read_with_exclusions(trials: Path, study: "StudySpec | None", model: Model) -> "pd.DataFrame":
    """The trial table, in which a study's plan has marked whom it excludes."""
    from lvoc.task.quality import plan_exclusions

    table = model.table(trials, study.design if study else None)
    if study and "exclusion" not in table:  # an export's own decisions stand
        excluded = dict.fromkeys(plan_exclusions(table, study.plan), "rule")
        table["exclusion"] = table["participant"].astype("str").map(excluded)
    return table


def _models(ctx: click.Context, param: click.Parameter, names: tuple[str, ...]) -> list[Model]:
    every = [model for model in BUILT_IN.values() if model.fitted]
    named = (every if name == "all" else [ModelType().convert(name, param, ctx)] for name in names)
    return [model for models in named for model in models]


@click.command("fit")
@click.argument("trials", type=INPUT_FILE)
@click.option(
    "--model",
    "models",
    metavar="MODEL",
    multiple=True,
    default=["lvoc"],
    show_default=True,
    callback=_models,
    help=f"A model to fit: {', '.join(name for name in BUILT_IN if BUILT_IN[name].fitted)}, all "
    "of those, or your own as FILE.py:NAME. Repeat it to compare several.",
)
@parameter_options
@click.option(
    "--predict-transfer/--no-predict-transfer",
    default=True,
    help="Whether to fit the mapping phases alone too, and score how they predict transfer.",
)
@particles_option
@study_option
@seed_option
@workers_option
@cluster_option
@output_table(FITS)
def command(
    trials: Path,
    models: list[Model],
    fixed: dict[str, float],
    free: tuple[str, ...],
    priors: dict[str, list[float]],
    predict_transfer: bool,
    most_particles: int | None,
    study: "StudySpec | None",
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    output: Path,
) -> None:
    """Fit models to each participant of a trial table.

    TRIALS is an export, a simulation, or any table with the minimal columns. The output has a
    row for each participant and model, with scores, estimates and their 90% intervals, as CSV
    or (if its name ends in .parquet) Parquet. Read the status and note before the estimates.
    """
    with progress_display("Reading the trials") as progress, written_whole(output) as scratch:
        from lvoc.fitting.files import write_fits
        from lvoc.fitting.participants import fit

        scratch.touch()  # a folder that cannot be written should fail now, not after the fits
        fits = fit(
            read_with_exclusions(trials, study, models[0]),
            models,
            seed,
            fixed=fixed,
            free=free,
            priors=priors,
            predict_transfer=predict_transfer,
            most_particles=most_particles,
            workers=workers,
            cluster=cluster,
            progress=progress,
        )
        write_fits(fits, scratch)
    click.echo(_summary(fits, output), err=True)


def _summary(fits: "pd.DataFrame", output: Path) -> str:
    from lvoc.fitting.comparison import compare

    counts = fits["status"].value_counts()
    statuses = ", ".join(f"{counts[status]:,} {status}" for status in STATUSES if status in counts)
    lines = [
        f"Wrote {len(fits):,} fits ({statuses}) with the seed {fits['seed'].iloc[0]} to {output}"
    ]
    if fits["kind"].isin(("simulated", "agent")).any():
        lines.append("The trials include simulated participants.")
    totals = compare(fits)
    if len(totals) > 1 and (compared := totals["participants"].iloc[0]):
        cells = {HEADINGS[name]: totals[name].map(shown, column=name) for name in HEADINGS}
        table = totals[[]].assign(Model=totals["model"], **cells).to_string(index=False)
        lines += [
            f"\nTotals over {compared:,} participants (higher is better, except for the BIC):",
            table,
        ]
    return "\n".join(lines)
