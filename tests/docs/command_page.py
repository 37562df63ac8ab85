"""Write docs/commands.md from the command line's own help: python -m tests.docs.command_page"""

from pathlib import Path

import click

from lvoc_app.cli.main import main

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
INTRODUCTION = """# Commands

Each section is the command's `--help`. In a checkout, `lvoc` is `.venv/bin/lvoc`. The server's
environment variables are under [Deployment](deployment.md#settings).
"""


def sections(context):
    command = context.command
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from sections(click.Context(command.get_command(context, name), context, name))


def text():
    root = click.Context(main, info_name="lvoc", terminal_width=96, **main.context_settings)
    return "\n".join([INTRODUCTION, *sections(root)])


if __name__ == "__main__":
    PAGE.write_text(text())
