"""The figures and the model comparison of a study's Results page, from its runs' stored fits."""

import io
import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from sqlalchemy import Connection, select

from lvoc.errors import InputError
from lvoc.figures import behavior, latents, model_selection
from lvoc.fitting.columns import FIT_COLUMNS
from lvoc.fitting.comparison import compare, criterion_of
from lvoc.models import Model
from lvoc.progress import Progress
from lvoc.task.outcomes import error_rates, is_simulated
from lvoc.task.table_design import with_design
from lvoc_app.database.connection import Database
from lvoc_app.database.derived import LATENTS, jobs, stored_file
from lvoc_app.database.tables import runs
from lvoc_app.exports.selection import Selection, in_batches, select_runs
from lvoc_app.exports.tables import fit_inputs, frame_of
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.models import is_fitted_with, models_for
from lvoc_app.jobs.outcomes import Outcome, drawn, packed, records
from lvoc_app.jobs.stamps import overview_inputs
from lvoc_app.runs.table import trials_of
from lvoc_app.studies.store import study_numbered

Cells = list[dict[str, Any]]  # one run's error_rate by level and trial_type
Fitted = Any  # a run, with its fit job's ID, state, inputs and result

MOST_TRACED = 60  # runs whose trial-wise variables are averaged
_OBSERVED = "observed.json"
_CELL = ["level", "trial_type", "error_rate"]
_MODEL_MARKS = "The open marks are the fitted model, playing each person's own trials."


def draw_overview(database: Database, job: Claim, progress: Progress) -> Outcome:
    assert job.study_id
    with database.reading() as connection:
        study = study_numbered(connection, job.study_id)
        selection = select_runs(connection, study, job.arguments["kind"]).analysed(connection)
        inputs = overview_inputs(connection, selection, job.own_models)
        query = select(
            *runs.c["id", "participant", "group", "rewarded_saved"],
            *jobs.c["state", "inputs", "result"],
            jobs.c.id.label("job_id"),
        )
        query = query.outerjoin(jobs, jobs.c.run_id == runs.c.id).where(selection.where)
        everyone = connection.execute(query.order_by(runs.c.id)).all()
        observed = _observed(connection, job, selection, everyone, progress)
        try:
            models, problem = models_for(study.spec.plan, job.own_models), None
        except InputError as error:
            models, problem = [], str(error)
        current = [run for run in everyone if models and run.inputs == fit_inputs(run)]
        modelled = [run for run in current if is_fitted_with(run.result, models[:1])]
        compared = [run for run in modelled if is_fitted_with(run.result, models)]
        courses = _courses(connection, selection, compared, models[0]) if compared else None
    progress("Drawing", 0, 1)
    predicted = [cell for run in modelled for cell in _predicted(run)]
    figures = {
        "errors": behavior.error_rate_figure(
            _rates([cell for cells in observed.values() for cell in cells], selection),
            _rates(predicted, selection),
            models[0].title if models else "",
            design=selection.design,
        )
    }
    caption = behavior.error_rate_caption(selection.design)
    captions = {"errors": f"{caption} {_MODEL_MARKS}" if predicted else caption}
    result: dict[str, Any] = {
        "runs": len(everyone),
        "fitted": sum(bool(run.result["predicted"]) for run in modelled),
        "titles": {model.name: model.title for model in models},
        "problem": problem,
        "captions": captions,
    }
    if compared:
        rows = [fit for run in compared for fit in run.result["fits"]]
        fits = frame_of([fit for fit in rows if fit["model"] in result["titles"]], FIT_COLUMNS)
        result |= {"comparison": records(compare(fits)), "criterion": criterion_of(fits)}
        if len(models) > 1:
            figures["selection"] = model_selection.model_selection_figure(fits, result["titles"])
            captions["selection"] = model_selection.CAPTION
    if courses:
        figures["latents"], captions["latents"] = courses, latents.CAPTION
        result["latents"] = {latent.name: latent.meaning for latent in models[0].latents}
    files = drawn(figures) | {_OBSERVED: packed(json.dumps(observed).encode())}
    refit = [run.id for run in current if not is_fitted_with(run.result, models)]
    return Outcome(inputs, result, files, refit=refit)


def _observed(
    connection: Connection,
    job: Claim,
    selection: Selection,
    everyone: Sequence[Fitted],
    progress: Progress,
) -> dict[str, Cells]:
    """Trials are append-only, so a run is read again only when it has more of them."""
    known: dict[str, Cells] = json.loads(stored_file(connection, job.id, _OBSERVED) or "{}")
    keys = {run.participant: f"{run.id} {fit_inputs(run)}" for run in everyone}
    unread, done = [run.id for run in everyone if keys[run.participant] not in known], 0
    for batch in in_batches(connection, unread, selection.design):
        rates = error_rates(trials_of(connection, selection.study, batch), everybody=True)
        for name, cell in zip(rates["participant"], records(rates[_CELL]), strict=True):
            known.setdefault(keys[name], []).append(cell)
        done += len(batch)
        progress("Reading trials", done, len(unread))
    return {key: known.get(key, []) for key in keys.values()}


def _predicted(run: Fitted) -> Cells:
    cells = run.result["predicted"]
    if isinstance(cells, dict):  # as schema 0002 stored it, when the level was always the group
        return [dict(zip(_CELL, (run.group, *cell), strict=True)) for cell in cells.items()]
    return list(cells)


def _rates(cells: Cells, selection: Selection) -> pd.DataFrame:
    table = pd.DataFrame(cells, columns=_CELL).astype({"level": int, "error_rate": float})
    return with_design(table.assign(group=table["level"], kind=selection.kind), selection.design)


def _courses(
    connection: Connection, selection: Selection, fitted: list[Fitted], model: Model
) -> Figure | None:
    """From runs that are evenly spaced in their order of arrival."""
    count = min(len(fitted), MOST_TRACED)
    chosen = [fitted[place * len(fitted) // count] for place in range(count)]
    files = [stored_file(connection, run.job_id, LATENTS) for run in chosen]
    if not any(files):
        return None
    traced = pd.concat(pd.read_parquet(io.BytesIO(file)) for file in files if file)
    batches = in_batches(connection, [run.id for run in chosen], selection.design)
    trials = pd.concat(trials_of(connection, selection.study, batch) for batch in batches)
    rows = trials[trials["phase"] != "training"].merge(traced, on=["participant", "trial"])
    courses = latents.courses_of(rows, [latent.name for latent in model.latents])
    return latents.latent_course_figure(courses, simulated=is_simulated(trials))
