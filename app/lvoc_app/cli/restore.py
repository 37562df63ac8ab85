from pathlib import Path

import click

from lvoc_app.cli.options import INPUT_FILE, data_option


@click.command("restore")
@click.argument("backup", type=INPUT_FILE)
@data_option
def command(backup: Path, data: Path | None) -> None:
    """Fill an empty data folder or database from BACKUP.

    A backup of SQLite can be restored to PostgreSQL, and the other way round.
    """
    from lvoc_app.cli.display import progress_display
    from lvoc_app.database.restore import restore
    from lvoc_app.settings import load_settings

    with progress_display("Checking the backup") as progress:
        runs = restore(backup, load_settings(data), progress)
    click.echo(f"Restored {runs:,} runs. The admin password is the one from the backup.")
