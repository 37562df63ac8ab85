"""A study as a commented TOML file."""

import re
import textwrap
import tomllib
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from lvoc.errors import InputError
from lvoc.settings import Settings
from lvoc.task.design import SHORTHAND
from lvoc.task.examples import EXAMPLES, example_design
from lvoc.task.schedule import check_drawable
from lvoc_app.studies.form_fields import Setting, sections
from lvoc_app.studies.spec import StudySpec

LARGEST_FILE = 900_000
_HEAD = """\
# A study for lvoc. A setting that is left out has its default; the default design is the paper's.
# Check it:  lvoc study FILE
# Serve it:  lvoc serve --study FILE"""
_WIDTH = 100
_UNSET = {"date": "2030-12-31", "number": "NUMBER"}
_FIRST_STEPS = {
    "design.blocks": "To see some, run: lvoc study --example cued",
    "questionnaires": "To ask about strategy after the task, take the # off these two lines.\n"
    '[[questionnaires]]\npreset = "strategy"',
}
# By what the faulty line, or else the parser's message, looks like; the first that fits is given.
_SLIPS = {
    r"[“”„‘’]": 'Use straight quotation marks ("), and a plain text editor.',
    r"\xa0": "The line has a no-break space, as text from a web page may. Type it again.",
    r"twice|overwrite": "The file has this already. Change the value there, and delete this line.",
    r"= *NUMBER": "Put a number in place of NUMBER.",
    r"= *-?\d+,\d": "Write a number with a decimal point, and without commas.",
    r"= *(True|False|TRUE|FALSE|yes|no)\b": "Write true or false, in lower case.",
    r"= *\[? *[^\W\d]": 'Put each text in quotation marks, as in "lvoc" or ["lvoc", "keys"].',
}


def example_study(name: str) -> StudySpec:
    design = example_design(name)
    return StudySpec(name=name, design=design) if design.blocks else StudySpec(design=design)


def read_study(path: Path) -> StudySpec:
    with path.open("rb") as file:
        return load_study(file)


def load_study(file: IO[bytes]) -> StudySpec:
    content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise InputError(f"A study file has at most {LARGEST_FILE:,} bytes.")
    try:
        values = tomllib.loads(text := content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("The study file is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError("The study file is nested too deeply.") from None
    except ValueError as error:
        raise InputError(
            f"The study file is not valid TOML: {error}{_advice(error, text)}"
        ) from None
    if not values:
        raise InputError("The study file is empty. Write one with: lvoc study -o study.toml")
    spec = StudySpec.parse(values)
    check_drawable(spec.design)
    return spec


def _advice(error: ValueError, text: str) -> str:
    """The line at which the parser stopped, and the usual cause."""
    if not (found := re.search(r"at line (\d+)", str(error))):
        return ""
    line = text.split("\n")[int(found[1]) - 1].strip(" \t\r")[:_WIDTH]
    causes = (cause for slip, cause in _SLIPS.items() if re.search(slip, f"{line} {error}"))
    return f"\n    {line}\n{next(causes, '')}".rstrip()


def example_toml(name: str) -> str:
    spec, example = example_study(name), EXAMPLES[name]
    return f"{_comment(f'{example.title}. {example.about}')}\n#\n{study_toml(spec)}"


def study_toml(spec: StudySpec) -> str:
    """Every setting with its meaning; one that is unset is commented out."""
    unused = [f"design.{key}" for key in (SHORTHAND if spec.design.blocks else ["orders"])]
    paragraphs = [_HEAD]
    last: list[str] = []
    for section in sections():
        if section.name:
            paragraphs.append(f"\n[{section.name}]\n{_comment(section.description)}")
        tables = []
        for setting in (each for each in section.settings if each.name not in unused):
            value = setting.value_in(spec)
            if _as_tables(setting, value):
                tables += [f"\n{_explained(setting, value)}", *_tables(setting, value)]
            else:
                paragraphs.append(f"{_explained(setting, value)}\n{_assignment(setting, value)}")
        # A table's own settings must come before the tables within it.
        (paragraphs if section.name else last).extend(tables)
    return "\n\n".join(paragraphs + last) + "\n"


def _as_tables(setting: Setting, rows: Any) -> bool:
    """Short rows read best one to a line; rows with prose or lists of their own, as [[tables]]."""
    if setting.shape != "rows":
        return False
    cells = [cell for row in rows for _, cell in row]
    return not rows or any(
        isinstance(part, Settings) or (isinstance(part, str) and len(part.split()) > 1)
        for cell in cells
        for part in (cell if isinstance(cell, tuple) else [cell])
    )


def _tables(setting: Setting, rows: Sequence[Settings]) -> Iterator[str]:
    for row in rows:
        given = _given(row)
        inner = [(each, given[each.key]) for each in setting.inner if each.key in given]
        lines = [_assignment(each, value) for each, value in inner if not _as_tables(each, value)]
        yield "\n".join([f"[[{setting.name}]]", *lines])
        for each, value in inner:
            if _as_tables(each, value):
                yield from _tables(each, value)


def _given(row: Settings) -> dict[str, Any]:
    """What differs from the defaults, in the shortest form that the row accepts."""
    written = row.model_dump(exclude_defaults=True)
    return {
        key: getattr(row, key) if isinstance(value, list | tuple | dict) else value
        for key, value in written.items()
    }


def _explained(setting: Setting, value: Any) -> str:
    lines = [_comment(_meaning(setting))]
    if setting.shape == "rows" and not value and setting.name in _FIRST_STEPS:
        lines += map(_comment, _FIRST_STEPS[setting.name].splitlines())
    elif setting.shape == "rows":
        lines += [f"# Each [[{setting.name}]] can have:"] * _as_tables(setting, value)
        lines += _legend(setting, "  ")
    return "\n".join(lines)


def _legend(setting: Setting, indent: str) -> Iterator[str]:
    for each in setting.inner:
        yield _comment(f"{each.key}: {_meaning(each)}", indent, "    ")
        yield from _legend(each, indent + "  ")


def _meaning(setting: Setting) -> str:
    choices = f"Choose from {', '.join(setting.choices)}." if setting.choices else ""
    return " ".join(filter(None, [setting.field.description, setting.limits, choices]))


def _comment(text: str, indent: str = "", hanging: str = "") -> str:
    start = f"# {indent}"
    return textwrap.fill(text, _WIDTH, initial_indent=start, subsequent_indent=start + hanging)


def _assignment(setting: Setting, value: Any) -> str:
    if value is None:
        return f"# {setting.key} = " + _UNSET.get(setting.shape, '"TEXT"')
    line = f"{setting.key} = {_toml(value)}"
    if setting.shape == "rows":
        members = _aligned([_given(row) for row in value])
    elif isinstance(value, tuple) and len(line) > _WIDTH:
        members = list(map(_toml, value))
    else:
        return line
    return "\n".join([f"{setting.key} = [", *(f"  {member}," for member in members), "]"])


def _aligned(rows: list[dict[str, Any]]) -> list[str]:
    """Inline tables, with their cells in columns as far as the rows have the same settings."""
    lines = [[f"{key} = {_toml(value)}," for key, value in row.items()] for row in rows]
    for place, keys in enumerate(zip(*rows, strict=False)):
        if len(set(keys)) > 1:
            break
        width = max(len(line[place]) for line in lines)
        for line in lines:
            line[place] = line[place].ljust(width)
    return ["{ " + " ".join(line).rstrip().removesuffix(",") + " }" for line in lines]


def _toml(value: Any) -> str:
    import tomlkit  # only writing needs it

    if isinstance(value, Settings):
        value = _given(value)
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{tomlkit.key(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, str) and "\n" in value:
        lines = (_toml(line)[1:-1] for line in value.split("\n"))
        return '"""\n' + "\n".join(lines) + '"""'
    return str(tomlkit.item(value).as_string())
