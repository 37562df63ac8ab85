from pathlib import Path

import click

from lvoc_app.cli.options import INPUT_FILE, data_option


@click.command("restore")
@click.argument("backup", type=INPUT_FILE)
@data_option
@click.option(
    "--current",
    metavar="FOLDER",
    help="The data folder, or the PostgreSQL address, that has been in use since the backup. "
    "The default is the one that the backup was made from.",
)
def command(backup: Path, data: Path | None, current: str | None) -> None:
    """Fill an empty data folder or database from BACKUP.

    Withdrawals, purges and payment lists made since the backup are kept, if the current database
    can be read. A backup of SQLite can be restored to PostgreSQL, and the other way round.
    """
    from lvoc_app.cli.display import progress_display
    from lvoc_app.server.restore import restore
    from lvoc_app.settings import load_settings

    with progress_display("Checking the backup") as progress:
        restored = restore(backup, load_settings(data), progress, current)
    click.echo(f"Restored {restored.runs:,} runs. The admin password is the one from the backup.")
    if restored.current:
        kept = ", ".join(f"{n:,} {what}{'s' * (n != 1)}" for what, n in restored.kept.items())
        click.echo(
            f"Kept from {restored.current}, as made since the backup: {kept or 'nothing'}.\n"
            "Delete that database once all is well, since later withdrawals will not reach it."
        )
    else:
        click.echo(
            "The database that has been in use since the backup could not be read. Anyone who has "
            "withdrawn since is back in the data, and anyone paid since is shown as unpaid. If "
            "that database still exists, restore again to a new folder and name it with --current.",
            err=True,
        )
