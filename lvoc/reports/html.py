"""One self-contained page of text, tables and figures, with each table and figure as a file."""

import base64
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatch
from importlib.resources import files
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from lvoc.figures.style import rendered
from lvoc.files import refuse_to_replace, written_whole
from lvoc.task.spreadsheets import as_text_in_spreadsheets

MOST_ROWS_SHOWN = 60
EARLIER_PAGE = "earlier_report.html"
_OWN_FILE = re.compile(r'<a class="lvoc-file" href="([\w-]+\.(?:csv|svg|pdf|png|html))">')
_OWN_LINK = re.compile(r'<a class="lvoc-file"[^>]*>([^<]*)</a>')
_KEPT = '<p class="warning" id="kept">'
Format = str | Callable[[Any], str]  # such as ".2f" or ".1%"


class Page:
    """Add blocks in reading order, then `write`. All text is escaped."""

    def __init__(self, title: str, subtitle: str = "", *, simulated: bool = False) -> None:
        self.title, self.subtitle, self.simulated = title, subtitle, simulated
        self.blocks: list[dict[str, Any]] = []
        self.tables: dict[str, pd.DataFrame] = {}
        self._files: dict[str, bytes] = {}
        self.kept: list[str] = []

    def heading(self, text: str, level: int = 2) -> None:
        self.blocks.append({"kind": "heading", "text": text, "level": level})

    def text(self, text: str, lead: str = "") -> None:
        """A paragraph, which may open with a `lead` in bold."""
        self.blocks.append({"kind": "text", "text": text, "lead": lead})

    def markup(self, html: Markup) -> None:
        self.blocks.append({"kind": "markup", "html": html})

    def warning(self, text: str) -> None:
        self.blocks.append({"kind": "warning", "text": text})

    def items(self, lines: Iterable[str]) -> None:
        if lines := list(lines):
            self.blocks.append({"kind": "items", "lines": lines})

    def notes(self, lines: Iterable[str]) -> None:
        """Small print below a table."""
        self.blocks += [{"kind": "note", "text": line} for line in lines]

    def code(self, text: str, folded_as: str = "") -> None:
        self.blocks.append({"kind": "code", "text": text, "summary": folded_as})

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str = "",
        *,
        shown: pd.DataFrame | None = None,
        formats: Mapping[str, Format] | None = None,
        whole: bool = False,
    ) -> None:
        """Show a table without its index, and keep it at full precision as `name`.csv.

        `shown` is a version for reading, which takes the table's place on the page. A long table
        is cut short there, unless it must be `whole`.
        """
        self.attach(name, table)
        shown = table if shown is None else shown
        head = shown if whole else shown.head(MOST_ROWS_SHOWN)
        columns = [
            [cell_text(value, (formats or {}).get(column)) for value in head[column]]
            for column in head
        ]
        self.blocks.append(
            {
                "kind": "table",
                "name": name,
                "caption": caption,
                "columns": [str(column).replace("_", " ") for column in head],
                "numeric": [pd.api.types.is_numeric_dtype(head[column]) for column in head],
                "rows": list(zip(*columns, strict=True)),
                "hidden": len(shown) - len(head),
            }
        )

    def attach(self, name: str, table: pd.DataFrame) -> None:
        """Keep a table as `name`.csv without showing it."""
        if self.simulated and "kind" not in table:
            table = table.assign(kind="simulated")
        self.tables[name] = table

    def figure(
        self, name: str, figure: Figure, caption: str, forms: Sequence[str] = ("svg", "pdf")
    ) -> None:
        """Show a figure, and keep it as `name`.svg and `name`.pdf."""
        svg = rendered(figure)
        # The first drawing laid the figure out, which is most of the cost of drawing it.
        figure.set_layout_engine("none")
        for form in forms:
            self._files[f"{name}.{form}"] = svg if form == "svg" else rendered(figure, form)
        self.blocks.append(
            {
                "kind": "figure",
                "caption": caption,
                "files": [f"{name}.{form}" for form in forms],
                "svg": base64.b64encode(svg).decode(),
                "width": round(128 * figure.get_figwidth()),
            }
        )

    @property
    def unshown(self) -> list[str]:
        """The files of the tables that are only attached."""
        shown = {block["name"] for block in self.blocks if block["kind"] == "table"}
        return [f"{name}.csv" for name in self.tables if name not in shown]

    def html(self, links: bool = True) -> str:
        """Without `links` to its files, the page can be passed on alone."""
        source = files("lvoc.reports").joinpath("html.jinja").read_text("utf-8")
        environment = Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined
        )
        return environment.from_string(source).render(page=self, links=links)

    def write(
        self, folder: Path | str, spare: Iterable[Path] = (), keep: Sequence[str] = ()
    ) -> Path:
        """Write the tables, the figures and, last, report.html, whose path this returns.

        What an earlier report in the folder links to, and this one lacks, is removed, so that no
        stale figure is taken for a new one. The files in `spare` are inputs, and are not removed.
        Files that match a pattern in `keep` stay too, with the page that explains them.
        """
        folder = Path(folder).expanduser()
        names, page = (
            {*self._files, *(f"{name}.csv" for name in self.tables)},
            folder / "report.html",
        )
        text = page.read_text("utf-8", "replace") if page.is_file() else ""
        earlier = {name for name in _OWN_FILE.findall(text) if (folder / name).exists()}
        if kept := {name for name in earlier - names if any(fnmatch(name, p) for p in keep)}:
            self.kept = [EARLIER_PAGE, *sorted(kept)]
            # A page that only lists the kept files is not the one that explains them.
            if kept & set(_OWN_FILE.findall(text.partition(_KEPT)[0])):
                self._files[EARLIER_PAGE] = _OWN_LINK.sub(r"\1", text).encode()
                names.add(EARLIER_PAGE)
        for name in sorted(names - earlier if _OWN_FILE.search(text) else {*names, page.name}):
            if (folder / name).exists():
                refuse_to_replace(folder / name, "something that no earlier report here wrote")
        inputs = {path.resolve() for path in spare}
        for name in earlier - names - set(self.kept):
            if (folder / name).resolve() not in inputs:
                (folder / name).unlink()
        for name, table in self.tables.items():
            with written_whole(folder / f"{name}.csv") as scratch:
                as_text_in_spreadsheets(table).to_csv(scratch, index=False)
        for name, content in {**self._files, "report.html": self.html().encode()}.items():
            with written_whole(folder / name) as scratch:
                scratch.write_bytes(content)
        return folder / "report.html"


def cell_text(value: Any, form: Format | None = None) -> str:
    """A value as a reader wants it: three significant digits unless told, and a true minus."""
    if pd.isna(value):
        return ""
    if callable(form):
        return form(value)
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return str(value)
    if form is None:
        form = ",.0f" if isinstance(value, Integral) or abs(float(value)) >= 100 else "#.3g"
    return format(value, form).replace("-", "−")
