from pathlib import Path

import click

from lvoc_app.cli.options import data_option


@click.command("password")
@data_option
@click.option("--ask", is_flag=True, help="Type the new password instead of getting a random one.")
def command(data: Path | None, ask: bool) -> None:
    """Reset the admin password and sign everyone out, also while the server runs."""
    from contextlib import closing

    from lvoc_app.database.credentials import new_password, set_password
    from lvoc_app.database.schema import open_database
    from lvoc_app.settings import load_settings

    settings = load_settings(data)
    with closing(open_database(settings)) as database:
        password = (
            click.prompt("New password", hide_input=True, confirmation_prompt=True)
            if ask
            else new_password()
        )
        with database.writing() as connection:
            set_password(connection, password)
    click.echo("The password is changed." if ask else f"Password  {password}")
    click.echo("Everyone is signed out.")
    if settings.admin_password:
        click.echo("LVOC_ADMIN_PASSWORD is set, and replaces it at the next start.", err=True)
