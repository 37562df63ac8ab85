"""An export, from one snapshot of the database."""

import json
import re
from typing import Any

from sqlalchemy import Connection

from lvoc import __version__
from lvoc.progress import Progress, silent
from lvoc.task.published import CITATION
from lvoc_app.exports.columns import CODEBOOK, TABLES, Columns, codebook
from lvoc_app.exports.formats import Chunks, as_csv, as_parquet, as_zip
from lvoc_app.exports.request import ExportRequest
from lvoc_app.exports.selection import Selection
from lvoc_app.exports.tables import columns_of, frames_of

HUGE_TRIALS = 4_000_000  # fewer stay well under a plain zip's 2 GB


def export(
    connection: Connection,
    selection: Selection,
    request: ExportRequest,
    progress: Progress = silent,
) -> Chunks:
    shared = request.format == "psych-ds"
    form, design, plan = (
        "csv" if shared else request.format,
        selection.design,
        selection.study.spec.plan,
    )
    names = [request.table] if request.suffix != "zip" and request.table in TABLES else TABLES
    tables = {name: columns_of(connection, selection, name) for name in names}
    if shared:  # without clock times or free text, and the log is little else
        del tables["log"]
        tables = {name: tuple(c for c in tables[name] if not c.private) for name in tables}
    gaps = gaps_in(connection, selection, request)

    def chunks(table: str) -> Chunks:
        columns: Columns = tables.get(table, CODEBOOK)
        frames: Any = [codebook(tables)]
        if table in tables:
            frames = frames_of(connection, selection, table, columns, progress)
        if form == "csv":
            needs_quotes = design.is_extended or re.search('[",]', plan.as_cell())
            return as_csv(frames, columns, plain=table == "trials" and not needs_quotes)
        attrs = {"design": design.model_dump_json(), "fingerprint": selection.fingerprint}
        return as_parquet(frames, columns, attrs | ({"missing": " ".join(gaps)} if gaps else {}))

    if request.suffix != "zip":
        return chunks(request.table)
    registered = {
        "study": selection.study.name,
        "fingerprint": selection.fingerprint,
        "version": __version__,
        "missing": gaps,
        "design": design.model_dump(mode="json"),
        "plan": plan.model_dump(mode="json"),
    }
    members = {"design.json": _json(registered), f"codebook.{form}": chunks("codebook")}
    if shared:
        members["dataset_description.json"] = _json(_description(selection, tables, gaps))
    for table in tables:
        members[_shared_name(selection, table) if shared else f"{table}.{form}"] = chunks(table)
    trials = len(selection.run_ids) * (design.rewarded_trials + design.training_trials)
    return as_zip(members, huge=trials > HUGE_TRIALS)


def gaps_in(connection: Connection, selection: Selection, request: ExportRequest) -> list[str]:
    """What the export lacks that its user did not ask to leave out, in sentences."""
    unfitted = selection.missing_fits(connection) if request.holds_fits else None
    return [gap for gap in (selection.missing_runs, unfitted) if gap]


def _shared_name(selection: Selection, table: str) -> str:
    return f"data/study-{selection.study.name.replace('-', '')}_table-{table}_data.csv"


def _description(
    selection: Selection, tables: dict[str, Columns], gaps: list[str]
) -> dict[str, Any]:
    players = {
        "live": "participants",
        "pilot": "pilot participants",
        "agent": "simulated agents, not people",
        "all": "participants, pilots or simulated agents, as the column kind says",
    }
    meanings = {c.name: c.meaning for columns in tables.values() for c in columns}
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": selection.study.spec.title,
        "description": f"Trials, participants and model fits of {len(selection.run_ids)} runs of "
        f"the maltransfer Stroop experiment, played by {players[selection.kind]}. design.json "
        f"holds the design and the plan (fingerprint {selection.fingerprint}). "
        + " ".join((*gaps, f"Exported by lvoc {__version__}.")),
        "citation": CITATION,
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": meaning}
            for name, meaning in meanings.items()
        ],
    }


def _json(value: dict[str, Any]) -> Chunks:
    yield json.dumps(value, indent=2).encode() + b"\n"
