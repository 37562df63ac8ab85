import os
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lvoc.errors import InputError

if TYPE_CHECKING:
    from lvoc_app.settings import ServerSettings

STUDY, SHORT_STUDY = "demo", "try"
SHORT_DESIGN = {"training_trials": 16, "mapping_trials": 16, "transfer_trials": 20}
MODELS = ("hybrid", "lvoc", "keys")  # the first plays, and all are fitted
STOP_SECONDS = 10


@click.command("demo")
@click.option(
    "-n", "count", type=click.IntRange(1, 3000), default=30, show_default=True, help="Agents."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port on 127.0.0.1. The default is any free one.",
)
def command(count: int, port: int) -> None:
    """Serve a scratch study that simulated agents play; results appear as they finish.

    It ignores every LVOC_ setting, so it cannot touch a real study. Ctrl-C erases it all.
    """
    click.echo("Starting a scratch server...")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        _demonstrate(count, port)
    except KeyboardInterrupt:
        click.echo("\nStopped, and erased the demo's data.")


def _demonstrate(count: int, port: int) -> None:
    from lvoc_app.agents import model_agents, play
    from lvoc_app.cli.display import progress_display
    from lvoc_app.settings import ServerSettings

    with tempfile.TemporaryDirectory(prefix="lvoc-demo-") as folder:
        password, key = secrets.token_hex(5), secrets.token_hex(16)
        settings = ServerSettings(Path(folder), admin_password=password, agent_key=key)
        ticket = _add_studies(settings)
        with _server(settings.data, port) as (server, address):
            click.echo(
                "\nOpen the admin page in your browser, and sign in with the password.\n"
                f"\nAdmin     {address}/admin/studies/{STUDY}/results?kind=agent"
                f"\nPassword  {password}"
                f"\nTry it    {address}/s/{SHORT_STUDY}#ticket={ticket}"
                "\n          (a short pilot run, of about three minutes)\n"
            )
            with progress_display("Loading the models") as progress:
                agents = model_agents(MODELS[0], spread=True)
                play(address, agents, count, key=key, study=STUDY, progress=progress)
            click.echo(f"{count} simulated agents have played. Their fits appear as they finish.")
            click.echo("Ctrl-C stops the demo and erases it.")
            server.wait()
            raise InputError("The demo's server stopped.")


def _add_studies(settings: "ServerSettings") -> str:
    """The paper's study, and a short one. Returns a pilot's ticket to the latter."""
    from lvoc_app.runs.access import Ticket, issue_ticket
    from lvoc_app.server.startup import prepare
    from lvoc_app.studies.spec import StudySpec

    plan = {"models": MODELS, "predictors": ["group"]}
    paper = StudySpec.parse({"name": STUDY, "plan": plan, "payment": {"bonus_per_point": "none"}})
    short = paper.changed(
        name=SHORT_STUDY, title="Short colour and word study", design=SHORT_DESIGN
    )
    prepare(settings, paper)
    return issue_ticket(prepare(settings, short).studies[-1], Ticket("pilot"))


@contextmanager
def _server(data: Path, port: int) -> Iterator[tuple["subprocess.Popen[str]", str]]:
    environment = {name: text for name, text in os.environ.items() if not name.startswith("LVOC_")}
    environment["TMPDIR"] = str(data)  # so that what jobs write is erased with the rest
    serve = [sys.executable, "-P", "-m", "lvoc_app", "serve", f"--data={data}", f"--port={port}"]
    with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            listening = next((line for line in server.stdout if line.startswith("Listening")), "")
            if not listening:
                raise InputError("The demo's server did not start.")
            yield server, listening.split()[-1]
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C must not cut this short
            server.terminate()
            try:
                # The output ends when the last of the server's processes has.
                server.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                server.kill()
