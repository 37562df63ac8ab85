from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from lvoc_app.cli.options import data_option, models_option


@click.command("worker")
@data_option
@models_option
def command(data: Path | None, models: tuple[str, ...]) -> None:
    """Run fits and reports until stopped.

    lvoc serve starts one itself. Any number can share a database, so with PostgreSQL
    (LVOC_DATABASE_URL) further machines can take work off the server.
    """
    from lvoc_app.database.schema import open_database
    from lvoc_app.jobs.worker import work
    from lvoc_app.settings import load_settings

    settings = replace(load_settings(data), models=models)
    open_database(settings)
    click.echo("Waiting for jobs. Ctrl-C stops, and hands back those in flight.", err=True)
    with suppress(KeyboardInterrupt):
        work(settings)
