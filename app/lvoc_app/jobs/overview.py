"""A study's Figure 4 and model comparison, from what its runs' fits have stored."""

import json

import pandas as pd
from sqlalchemy import Connection, select

from lvoc.figures.behavior import error_rate_figure
from lvoc.figures.style import rendered
from lvoc.fitting.columns import FIT_COLUMNS
from lvoc.fitting.comparison import compare
from lvoc.progress import Progress
from lvoc.task.outcomes import error_rates
from lvoc_app.database.connection import Database
from lvoc_app.database.derived import jobs
from lvoc_app.database.tables import runs
from lvoc_app.exports.selection import Selection, in_batches
from lvoc_app.exports.tables import fit_inputs, frame_of
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.outcomes import Outcome, packed, records, stored_file
from lvoc_app.jobs.stamps import overview_inputs, overview_runs
from lvoc_app.runs.table import trials_of
from lvoc_app.studies.store import study_numbered

Rates = dict[str, dict[str, float]]  # by participant, and then by trial type

_UNFITTED = "unfitted.json"


def draw_overview(database: Database, job: Claim, progress: Progress) -> Outcome:
    assert job.study_id
    with database.reading() as connection:
        study = study_numbered(connection, job.study_id)
        selection = overview_runs(connection, study, job.arguments["kind"])
        inputs = overview_inputs(connection, selection)
        query = select(
            *runs.c["id", "participant", "group", "rewarded_saved"], *jobs.c["inputs", "result"]
        )
        query = query.outerjoin(jobs, jobs.c.run_id == runs.c.id).where(selection.where)
        everyone = connection.execute(query.order_by(runs.c.id)).all()
        fitted = {run.participant: run.result for run in everyone if run.inputs == fit_inputs(run)}
        waiting = {run.participant: run.id for run in everyone if run.participant not in fitted}
        unfitted = _unfitted_rates(connection, job, selection, waiting, progress)
    progress("Drawing", 0, 1)
    groups = {run.participant: run.group for run in everyone}
    observed = unfitted | {name: result["observed"] for name, result in fitted.items()}
    predicted = {name: result["predicted"] for name, result in fitted.items()}
    figure = error_rate_figure(
        _rate_table(observed, groups).assign(kind=selection.kind), _rate_table(predicted, groups)
    )
    fits = [fit | {"participant": name} for name, each in fitted.items() for fit in each["fits"]]
    result = {
        "runs": len(everyone),
        "fitted": sum(map(bool, predicted.values())),
        "comparison": records(compare(frame_of(fits, FIT_COLUMNS))) if fits else [],
    }
    files = {"figure4.svg": rendered(figure), _UNFITTED: json.dumps(unfitted).encode()}
    return Outcome(inputs, result, {name: packed(content) for name, content in files.items()})


def _unfitted_rates(
    connection: Connection,
    job: Claim,
    selection: Selection,
    waiting: dict[str, int],
    progress: Progress,
) -> Rates:
    """A finished run never changes, so one in a long queue for its fit is read only once."""
    known: Rates = json.loads(stored_file(connection, job.id, _UNFITTED) or "{}")
    unread, done = [run_id for name, run_id in waiting.items() if name not in known], 0
    for batch in in_batches(connection, unread, selection.design):
        rates = error_rates(trials_of(connection, selection.study, batch))
        for cell in rates.itertuples():
            known.setdefault(cell.participant, {})[cell.trial_type] = cell.error_rate
        done += len(batch)
        progress("Reading trials", done, len(unread))
    return {name: known.get(name, {}) for name in waiting}


def _rate_table(rates: Rates, groups: dict[str, int]) -> pd.DataFrame:
    rows = [(groups[name], *cell) for name, cells in rates.items() for cell in cells.items()]
    table = pd.DataFrame(rows, columns=["group", "trial_type", "error_rate"])
    return table.astype({"group": int, "error_rate": float})
