"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lvoc.files import forced
from lvoc_app.cli import outputs

if TYPE_CHECKING:
    from lvoc_app.studies.spec import StudySpec

Command = Callable[..., None]


class _InputFile(click.Path):
    """Notes each file that a command reads, so that its output cannot replace one."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        if ctx:
            ctx.meta.setdefault("inputs", []).append(path)
        return path


INPUT_FILE = _InputFile(exists=True, dir_okay=False, path_type=Path)


def _read_study(
    ctx: click.Context, param: click.Parameter, path: Path | None
) -> "StudySpec | None":
    if path is None:
        return None
    from lvoc_app.studies.file import read_study

    return read_study(path)


def _own_models(
    ctx: click.Context, param: click.Parameter, sources: tuple[str, ...]
) -> tuple[str, ...]:
    """Loaded here, so that a mistake stops the start. The worker loads them again by path."""
    by_name: dict[str, str] = {}
    for source in sources:
        from lvoc.models import resolve

        file, _, name = source.rpartition(":")
        if not file.endswith(".py"):
            raise click.BadParameter(
                f"{source!r} is not FILE.py:NAME. To fit a built-in model, name it in the "
                "study's plan.models."
            )
        model, whole = resolve(source), f"{Path(file).expanduser().resolve()}:{name}"
        if by_name.setdefault(model.name, whole) != whole:
            raise click.BadParameter(f"two of these models are called {model.name}")
    return tuple(by_name.values())


def _table_file(ctx: click.Context, param: click.Parameter, path: Path) -> Path:
    """Excel and gzip refuse a CSV file that bears their suffix."""
    if path.suffix.lower() not in ("", ".csv", ".txt") and path.suffix != ".parquet":
        raise click.BadParameter(f"the name must end in .csv or .parquet, not {path.suffix}")
    return path


study_option = click.option(
    "--study",
    type=INPUT_FILE,
    callback=_read_study,
    help="A study file (see lvoc study). The default is the data's own design, or the paper's.",
)
data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="The server's data folder. The default is a private folder of this user's.",
)
models_option = click.option(
    "--model",
    "models",
    multiple=True,
    metavar="FILE.py:NAME",
    callback=_own_models,
    help="A model of your own to fit to finished runs. Repeat it for others.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), help="The same seed gives the same result."
)
workers_option = click.option(
    "--workers", type=click.IntRange(min=1), help="Cores to use. The default is all of them."
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Do the work on the Dask scheduler at this address."
)


def output_file(content: outputs.Content | None) -> Callable[[Command], Command]:
    """-o and --force. Without `content`, the command calls `guard_content` once it knows."""
    return _output(content, click.Path(dir_okay=False, path_type=Path), help="The file to write.")


def output_table(content: outputs.Content) -> Callable[[Command], Command]:
    file = click.Path(dir_okay=False, path_type=Path)
    return _output(content, file, callback=_table_file, help="The .csv or .parquet file to write.")


def _output(
    content: outputs.Content | None, kind: click.Path, **option: Any
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @wraps(command)
        def guarded(output: Path, force: bool, **arguments: Any) -> None:
            ctx = click.get_current_context()
            before = forced.set(force)
            ctx.call_on_close(lambda: forced.reset(before))
            outputs.guard_file(output, ctx.meta.get("inputs", ()))
            if content:
                outputs.guard_content(output, content)
            outputs.guard_folder(output, str(ctx.command.name))
            command(output=output, **arguments)
            outputs.note_command(output, str(ctx.command.name))

        forcing = click.option(
            "--force", is_flag=True, help="Replace an input, or data of another kind."
        )
        return click.option("-o", "--output", required=True, type=kind, **option)(forcing(guarded))

    return decorate


output_folder_option = _output(
    None, click.Path(file_okay=False, path_type=Path), help="The folder to write to."
)
