from contextlib import suppress
from pathlib import Path

import click

from lvoc_app.cli.options import data_option


@click.command("worker")
@data_option
def command(data: Path | None) -> None:
    """Run fits and reports until stopped.

    lvoc serve starts one itself. Any number can share a database, so with PostgreSQL
    (LVOC_DATABASE_URL) further machines can take work off the server.
    """
    from lvoc_app.database.schema import open_database
    from lvoc_app.jobs.worker import work
    from lvoc_app.settings import load_settings

    settings = load_settings(data)
    open_database(settings)
    click.echo("Waiting for jobs. Ctrl-C stops, and hands back those in flight.", err=True)
    with suppress(KeyboardInterrupt):
        work(settings)
