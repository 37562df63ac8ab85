"""lvoc fit: fit models to each participant of a trial table."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lvoc.files import written_whole
from lvoc.fitting.columns import STATUSES
from lvoc.fitting.priors import FIT_MODELS
from lvoc_app.cli.display import progress_display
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

_HEADINGS = {
    "model": "model",
    "bic": "BIC",
    "bic_wins": "wins",
    "choice_log_likelihood": "choices alone",
    "choice_wins": "wins",
    "transfer_log_likelihood": "transfer predicted",
    "transfer_wins": "wins",
}


@click.command("fit")
@click.argument("trials", type=INPUT_FILE)
@click.option(
    "--model",
    "models",
    type=click.Choice([*FIT_MODELS, "all"]),
    multiple=True,
    default=["lvoc"],
    show_default=True,
    help="A model to fit. Repeat it to compare several.",
)
@click.option(
    "--predict-transfer/--no-predict-transfer",
    default=True,
    help="Whether to fit the mapping phases alone too, and score how they predict transfer.",
)
@study_option
@seed_option
@workers_option
@cluster_option
@output_table(FITS)
def command(
    trials: Path,
    models: tuple[str, ...],
    predict_transfer: bool,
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
        from lvoc.task.quality import plan_exclusions
        from lvoc.task.reading import read_trials

        scratch.touch()  # a folder that cannot be written should fail now, not after the fits
        table = read_trials(trials, study.design if study else None)
        if study and "exclusion" not in table:  # an export's own decisions stand
            excluded = dict.fromkeys(plan_exclusions(table, study.plan), "rule")
            table["exclusion"] = table["participant"].astype("str").map(excluded)
        fits = fit(
            table,
            FIT_MODELS if "all" in models else models,
            seed,
            predict_transfer=predict_transfer,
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
            index=False, header=list(_HEADINGS.values()), float_format="{:,.1f}".format, na_rep="-"
        )
        lines += [
            f"\nTotals over {compared:,} participants (lower BIC, higher scores are better):",
            table,
        ]
    return "\n".join(lines)
