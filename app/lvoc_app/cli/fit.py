"""lvoc fit: fit models to each participant of a trial table."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lvoc.files import written_whole
from lvoc.fitting.columns import STATUSES
from lvoc.models import BUILT_IN, Model
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.options import (
    INPUT_FILE,
    assignments,
    cluster_option,
    output_table,
    seed_option,
    study_option,
    workers_option,
)
from lvoc_app.cli.outputs import FITS
from lvoc_app.cli.simulate import ModelType

if TYPE_CHECKING:
    import pandas as pd

    from lvoc_app.studies.spec import StudySpec

_HEADINGS = {
    "model": "model",
    "log_evidence": "log evidence",
    "bic": "BIC",
    "choice_log_likelihood": "choices alone",
    "transfer_log_likelihood": "transfer predicted",
    "wins": "best for",
    "frequency": "frequency",
    "protected_exceedance": "protected exceedance",
}


def _priors(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[float]]:
    priors = {}
    for text in texts:
        name, _, numbers = text.partition("=")
        try:
            priors[name.strip()] = [float(number) for number in numbers.split(",")]
        except ValueError:
            raise click.BadParameter(
                f"{text!r} is not NAME=LOW,HIGH, as in threshold=1,4"
            ) from None
    return priors


def parameter_options(command: Callable[..., None]) -> Callable[..., None]:
    """--fix, --free and --prior, which reach the command as fixed, free and priors."""
    fix = click.option(
        "--fix",
        "--fixed",
        "fixed",
        metavar="NAME=NUMBER",
        multiple=True,
        callback=assignments,
        help="Hold a parameter at this value. Repeat it for several.",
    )
    free = click.option(
        "--free",
        metavar="NAME",
        multiple=True,
        help="Estimate this parameter too, such as effort_cost. Repeat it for several.",
    )
    prior = click.option(
        "--prior",
        "priors",
        metavar="NAME=LOW,HIGH",
        multiple=True,
        callback=_priors,
        help="Estimate a parameter between these bounds. A median and a spread may follow them.",
    )
    return fix(free(prior(command)))


particles_option = click.option(
    "--most-particles",
    type=int,
    help="The most particles for a likelihood that is an estimate (256). More are slower, and may "
    "help a fit that does not converge.",
)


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
        table = totals[list(_HEADINGS)].to_string(
            index=False,
            header=list(_HEADINGS.values()),
            float_format="{:,.1f}".format,
            formatters=dict.fromkeys(["frequency", "protected_exceedance"], "{:.2f}".format),
            na_rep="-",
        )
        lines += [
            f"\nTotals over {compared:,} participants (higher is better, except for the BIC):",
            table,
        ]
    return "\n".join(lines)
