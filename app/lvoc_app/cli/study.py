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
    help="Write a new file with every setting and its meaning: FILE's study, or an example.",
)
@click.option(
    "--example",
    metavar="NAME",
    help="Start from an example: paper, stakes, probabilistic, within or cued.",
)
def command(file: Path | None, output: Path | None, example: str | None) -> None:
    """Write a commented study file, or check FILE and print a summary with its fingerprint.

    Without FILE or --output, the example is printed. The default example is the paper's study.
    """
    from lvoc.files import written_whole
    from lvoc_app.studies.file import example_toml, read_study, study_toml

    if file and example:
        raise InputError("Give FILE or --example, not both. To write an example, add -o FILE.")
    if file and not output:
        click.echo(_summary(read_study(file)))
        return
    text = study_toml(read_study(file)) if file else example_toml(example or "paper")
    if not output:
        click.echo(text.encode(), nl=False)
        return
    if output.is_file():
        raise InputError(f"{output} exists, and was left as it is. Check it without -o.")
    with written_whole(output) as scratch:
        scratch.write_text(text, encoding="utf-8")
    click.echo(f"Wrote {output}. Edit it, then check it with: lvoc study {output}")


def _summary(spec: "StudySpec") -> str:
    from lvoc.settings import counted_from_one
    from lvoc_app.admin.advice import advice_on

    design, size, currency = spec.design, spec.plan.target_size, spec.payment.currency
    cost = f"at most {spec.largest_payment:,.2f} {currency} a person"
    phases = ["training"] * design.has_training + list(design.rewarded_phases)
    levels = ", ".join(map(design.level_label, design.levels))
    lines = {
        "Study": f"{spec.name}: {spec.title}",
        "Levels" if design.varies_within else "Groups": f"{levels} ({design.factor})",
        "Trials": ", ".join(f"{design.trials_in(phase)} {phase}" for phase in phases),
        "Orders": f"{len(design.orders)}, dealt in turn" if len(design.orders) > 1 else "",
        "Cues": "; ".join(f"{name} ({', '.join(looks)})" for name, looks in design.cues),
        "Trial types": ", ".join(design.tested_types),
        "Recruiter": spec.recruiting.recruiter,
        "Cost": cost + (f", {size * spec.largest_payment:,.2f} for {size:,}" if size else ""),
        "Fingerprint": spec.fingerprint,
    }
    notes = [("Note", f"{counted_from_one(name)}: {why}") for name, why in advice_on(spec)]
    return "\n".join(f"{label:13}{text}" for label, text in [*lines.items(), *notes] if text)
