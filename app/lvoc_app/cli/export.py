from contextlib import closing
from pathlib import Path

import click

from lvoc.errors import InputError
from lvoc_app.cli.options import data_option, output_file
from lvoc_app.cli.outputs import Content, guard_content
from lvoc_app.exports.request import CHOICES, ExportRequest

_FORMAT_OF_SUFFIX = {".parquet": "parquet", ".zip": "psych-ds"}


@click.command("export")
@data_option
@click.option("--study", metavar="NAME", help="The study's name, if the server has several.")
@click.option(
    "--kind",
    type=click.Choice(CHOICES["kind"]),
    default="live",
    show_default=True,
    help="Whose runs to export.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(CHOICES["format"]),
    help="psych-ds is a zip for sharing, without clock times or free text. "
    "The default follows the file's suffix (.parquet, .zip), and is otherwise csv.",
)
@click.option(
    "--table",
    type=click.Choice(CHOICES["table"]),
    help="For csv and parquet. latents are a model's trial-wise variables, and all is a zip "
    "of every table, with the design. The default is trials.",
)
@click.option(
    "--excluded",
    type=click.Choice(CHOICES["excluded"]),
    default="keep",
    show_default=True,
    help="What to do with excluded runs. Those kept are marked in the exclusion column.",
)
@click.option(
    "--design",
    metavar="ID",
    help="Take the pilots or agents that played an earlier design. The default is the latest.",
)
@output_file(None)
def command(
    data: Path | None,
    study: str | None,
    kind: str,
    form: str | None,
    table: str | None,
    excluded: str,
    design: str | None,
    output: Path,
) -> None:
    """Write a study's data, also while the server runs. No export holds a recruiter's IDs."""
    from lvoc.files import written_whole
    from lvoc_app.cli.display import progress_display
    from lvoc_app.database.schema import open_database
    from lvoc_app.exports.export import export
    from lvoc_app.exports.selection import selection_for
    from lvoc_app.settings import load_settings
    from lvoc_app.studies.store import all_studies

    suffix = output.suffix.lower()
    form = form or ("csv" if table and suffix == ".zip" else _FORMAT_OF_SUFFIX.get(suffix, "csv"))
    if form == "psych-ds" and table not in (None, "all"):
        raise InputError("A Psych-DS archive holds every table; leave out --table.")
    table = table or ("all" if suffix == ".zip" else "trials")
    with closing(open_database(load_settings(data))) as database, database.reading() as connection:
        names = [each.name for each in all_studies(connection)]
        if study not in names and (study or len(names) != 1):
            raise InputError(f"Choose a study with --study: {', '.join(names)}.")
        request = ExportRequest(study or names[0], kind, form, table, excluded, design)
        if suffix in (".csv", *_FORMAT_OF_SUFFIX) and suffix != f".{request.suffix}":
            raise InputError(f"This export is a .{request.suffix} file; do not name it {suffix}.")
        guard_content(output, _content(request))
        selection = selection_for(connection, request)
        with (
            progress_display("Exporting") as progress,
            written_whole(output) as scratch,
            scratch.open("wb") as file,
        ):
            file.writelines(export(connection, selection, request, progress))
        unfitted = selection.missing_fits(connection) if request.holds_fits else None
    count = len(selection.run_ids)
    whose = "" if kind == "all" else f" {kind}"
    click.echo(f"Wrote {count:,}{whose} run{'s' * (count != 1)} to {output}.", err=True)
    if not selection.designs and kind != "all":
        click.echo("Live, pilot and agent runs are exported apart: choose with --kind.", err=True)
    for other, runs in selection.other_designs.items():
        click.echo(f"Left out {runs:,} that played another design: --design {other}", err=True)
    if unfitted:
        click.echo(f"{unfitted} The server fits runs while it is running.", err=True)


def _content(request: ExportRequest) -> Content:
    what = {"all": "all tables", "latents": "trial-wise variables"}.get(
        request.table, request.table
    )
    what = "an archive" if request.format == "psych-ds" else what
    return Content(what, frozenset(request.kinds), frozenset({request.study}))
