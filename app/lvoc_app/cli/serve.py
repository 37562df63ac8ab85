from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lvoc.errors import InputError
from lvoc_app.cli.options import data_option, models_option, study_option

if TYPE_CHECKING:
    from lvoc_app.studies.spec import StudySpec
    from lvoc_app.studies.store import Study


@click.command("serve")
@data_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@study_option
@models_option
@click.option(
    "--web-server",
    type=click.Choice(["gunicorn", "waitress"]),
    help="The default is waitress on Windows and macOS, and gunicorn elsewhere.",
)
def command(
    data: Path | None,
    host: str,
    port: int,
    study: "StudySpec | None",
    models: tuple[str, ...],
    web_server: Any,
) -> None:
    """Serve the experiment and the admin pages, and fit runs as they finish.

    --study adds the file's study, and opens it if its bonus is chosen. If a study of that name
    exists, it takes the settings that you have changed in the file, and keeps your edits in the
    admin form.
    """
    from lvoc_app.server.listener import chosen_web_server, listen, local_address, serve
    from lvoc_app.server.startup import prepare
    from lvoc_app.settings import load_settings

    settings = replace(load_settings(data), models=models)
    web_server = chosen_web_server(web_server)
    with listen(host, port) as listener:
        database, studies, new_password, news = prepare(settings, study)
        for sentence in (*news, *_lacking_models(studies, models)):
            click.echo(sentence, err=True)
        address = settings.public_url or local_address(listener)
        password = "as in LVOC_ADMIN_PASSWORD" if settings.admin_password else "unchanged"
        lines = {
            "Data": database.place,
            "Listening": local_address(listener),
            **dict(line for each in studies for line in _links(each, address)),
            **({"Your models": ", ".join(models)} if models else {}),
            "Admin": f"{address}/admin",
            "Password": f"{new_password}  (shown only this once)"
            if new_password
            else f"{password} (lvoc password resets it)",
        }
        width = max(map(len, lines)) + 2
        click.echo("\n".join(f"{label:{width}}{text}" for label, text in lines.items()))
        serve(settings, database, listener, web_server)


def _links(study: "Study", address: str) -> Iterator[tuple[str, str]]:
    """Whoever opens the participants' link is one, and the first of them freezes the design."""
    if study.state == "open":
        yield f"Study {study.name}", study.spec.recruiting.link(f"{address}/s/{study.name}")
    else:
        yield f"Study {study.name}", f"{study.state}; the admin page can open it"
    if not study.frozen_at:
        preview = f"{address}/admin/studies/{study.name}/preview"
        yield f"Pilot {study.name}", f"{preview}  (to try it yourself, use this one)"


def _lacking_models(studies: "Iterable[Study]", models: tuple[str, ...]) -> Iterator[str]:
    for study in (each for each in studies if each.state != "closed" and each.spec.plan.models):
        from lvoc_app.jobs.models import models_for

        try:
            models_for(study.spec.plan, models)
        except InputError as error:
            yield f"Warning: the runs of {study.name} cannot be fitted. {error}"
