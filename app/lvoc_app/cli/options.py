"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from lvoc_app.studies.spec import StudySpec

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _read_study(
    ctx: click.Context, param: click.Parameter, path: Path | None
) -> "StudySpec | None":
    if path is None:
        return None
    from lvoc_app.studies.file import read_study

    return read_study(path)


def assignments(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float]:
    """The callback of an option that takes NAME=NUMBER."""
    parameters = {}
    for text in texts:
        name, _, value = text.partition("=")
        try:
            parameters[name.strip()] = float(value)
        except ValueError:
            raise click.BadParameter(f"{text!r} is not NAME=NUMBER, as in prior_sd=0.5") from None
    return parameters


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
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), help="The same seed gives the same result."
)
workers_option = click.option(
    "--workers", type=click.IntRange(min=1), help="Cores to use. The default is all of them."
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Do the work on the Dask scheduler at this address."
)
output_file_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.",
)
output_table_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_table_file,
    help="The .csv or .parquet file to write.",
)
output_folder_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
