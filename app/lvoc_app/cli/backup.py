from contextlib import closing
from pathlib import Path

import click

from lvoc_app.cli.options import data_option, output_file
from lvoc_app.cli.outputs import BACKUP


@click.command("backup")
@data_option
@output_file(BACKUP)
def command(data: Path | None, output: Path) -> None:
    """Copy a server's data to one file, also while it runs.

    The file is an SQLite database, whichever database the server uses. It holds recruiter IDs
    and the server's secrets, so keep it private.
    """
    from lvoc_app.cli.display import progress_display
    from lvoc_app.database.backup import snapshot
    from lvoc_app.database.schema import open_database
    from lvoc_app.settings import load_settings

    with (
        closing(open_database(load_settings(data))) as database,
        progress_display("Copying") as progress,
    ):
        snapshot(database, output, progress)
    click.echo(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")
