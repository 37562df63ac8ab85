from pathlib import Path
from typing import TYPE_CHECKING

import click

from lvoc.errors import InputError
from lvoc_app.cli.options import INPUT_FILE

if TYPE_CHECKING:
    from lvoc_app.studies.spec import StudySpec


@click.command("study")
@click.argument("file", required=False, type=INPUT_FILE)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a new file with every setting and its meaning: FILE's study, or the paper's.",
)
def command(file: Path | None, output: Path | None) -> None:
    """Write a commented study file, or check FILE and print its fingerprint.

    With neither FILE nor --output, the paper's study is printed.
    """
    from lvoc.files import written_whole
    from lvoc_app.studies.file import read_study, study_toml
    from lvoc_app.studies.spec import StudySpec

    spec = read_study(file) if file else StudySpec()
    if output:
        if output.is_file():
            raise InputError(f"{output} exists, and was left as it is. Check it without -o.")
        with written_whole(output) as scratch:
            scratch.write_text(study_toml(spec), encoding="utf-8")
        click.echo(f"Wrote {output}. Edit it, then check it with: lvoc study {output}")
    elif file:
        click.echo(_summary(spec))
    else:
        click.echo(study_toml(spec).encode(), nl=False)


def _summary(spec: "StudySpec") -> str:
    from lvoc_app.admin.advice import advice_on

    design, size, currency = spec.design, spec.plan.target_size, spec.payment.currency
    cost = f"at most {spec.largest_payment:,.2f} {currency} a person"
    lines = {
        "Study": f"{spec.name}: {spec.title}",
        "Groups": ", ".join(f"{group}%" for group in design.groups),
        "Trials": ", ".join(f"{design.trials_in(phase)} {phase}" for phase in design.phases),
        "Recruiter": spec.recruiting.recruiter,
        "Cost": cost + (f", {size * spec.largest_payment:,.2f} for {size:,}" if size else ""),
        "Fingerprint": spec.fingerprint,
    }
    notes = [("Note", note) for note in advice_on(spec)]
    return "\n".join(f"{label:13}{text}" for label, text in [*lines.items(), *notes])
