"""A study as a commented TOML file."""

import textwrap
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from lvoc.errors import InputError
from lvoc.settings import Settings
from lvoc_app.studies.form_fields import Setting, sections
from lvoc_app.studies.spec import StudySpec

LARGEST_FILE = 900_000
_HEAD = """\
# A study for lvoc. A setting that is left out has its default; the default design is the paper's.
# Check it:  lvoc study FILE
# Serve it:  lvoc serve --study FILE"""
_UNSET = {"date": "2030-12-31", "number": "NUMBER", "text": '"TEXT"'}


def read_study(path: Path) -> StudySpec:
    with path.open("rb") as file:
        return load_study(file)


def load_study(file: IO[bytes]) -> StudySpec:
    content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise InputError(f"A study file has at most {LARGEST_FILE:,} bytes.")
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("The study file is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError("The study file is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"The study file is not valid TOML: {error}") from None
    return StudySpec.parse(values)


def study_toml(spec: StudySpec) -> str:
    """Every setting with its meaning; one that is unset is commented out."""
    paragraphs = [_HEAD]
    for section in sections():
        if section.name:
            paragraphs.append(f"\n[{section.name}]\n# {section.description}")
        paragraphs += ["\n".join(_lines(each, each.value_in(spec))) for each in section.settings]
    return "\n\n".join(paragraphs) + "\n"


def _lines(setting: Setting, value: Any) -> Iterator[str]:
    notes = [setting.field.description, setting.limits]
    if setting.shape in ("choice", "choices"):
        notes.append(f"Choose from {', '.join(setting.choices)}.")
    comment = " ".join(filter(None, notes))
    yield textwrap.fill(comment, 100, initial_indent="# ", subsequent_indent="# ")
    if value is None:
        yield f"# {setting.key} = {_UNSET[setting.shape]}"
    elif setting.shape == "rows":
        yield from (f"{setting.key} = [", *(f"  {_toml(row)}," for row in value), "]")
    else:
        yield f"{setting.key} = {_toml(value)}"


def _toml(value: Any) -> str:
    import tomlkit  # only writing needs it

    if isinstance(value, Settings):
        return "{ " + ", ".join(f"{name} = {_toml(cell)}" for name, cell in value) + " }"
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, str) and "\n" in value:
        lines = (_toml(line)[1:-1] for line in value.split("\n"))
        return '"""\n' + "\n".join(lines) + '"""'
    return str(tomlkit.item(value).as_string())
