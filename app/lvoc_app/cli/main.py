"""The `lvoc` command. Each subcommand is the `command` of the module that bears its name."""

import errno
from importlib import import_module
from typing import Any

import click

from lvoc import __version__
from lvoc.errors import InputError

# Listed here so that `lvoc --help` imports none of them.
COMMANDS = {
    "serve": "Serve the experiment and the admin pages.",
    "demo": "Serve a scratch study that simulated agents play.",
    "study": "Write a commented study file, or check one.",
    "agents": "Play simulated participants against a server.",
    "export": "Write a study's data as CSV, Parquet or Psych-DS.",
    "backup": "Copy a server's data to one file, also while it runs.",
    "restore": "Fill an empty data folder or database from a backup.",
    "password": "Reset the admin password.",
    "worker": "Run fits and reports (lvoc serve starts one itself).",
    "simulate": "Simulate participants and write their trials.",
    "check": "Check a model of your own.",
    "fit": "Fit models to each participant of a trial table.",
    "population": "Fit one model to everybody at once, with predictors.",
    "latents": "Write a fitted model's variables for every trial.",
    "recover": "Check how well fits recover known parameters and models.",
    "analyze": "Write the paper's whole analysis as a report.",
    "power": "Estimate power at several sample sizes.",
    "reproduce": "Reproduce the modelling of the 2021 and 2018 papers.",
}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"lvoc_app.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for alike in get_close_matches(args[0], COMMANDS, 1):
                ctx.fail(f"There is no command {args[0]!r}. Did you mean {alike}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            if sentence := _explanation(error):
                raise click.ClickException(sentence) from None
            raise


def _explanation(error: Exception) -> str | None:
    """What to tell the user, or None for a bug."""
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The disk is full. Free some space, and try again."
    if isinstance(error, InputError | OSError):
        return str(error)
    from lvoc_app.database.trouble import TROUBLE, explained

    return explained(error) if isinstance(error, TROUBLE) else None


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lvoc")
def main() -> None:
    """Run, model and analyse the maltransfer Stroop experiment."""
