"""Fit a study's main model to all its analysed runs at once, with the plan's predictors."""

import lvoc
from lvoc.errors import InputError
from lvoc.figures.population import CAPTIONS, effects_figure, population_figure
from lvoc.progress import Progress
from lvoc.task.spreadsheets import as_text_in_spreadsheets
from lvoc_app.database.connection import Database
from lvoc_app.exports.selection import select_runs
from lvoc_app.exports.tables import whole_table
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.models import models_for
from lvoc_app.jobs.outcomes import Outcome, drawn, packed, records
from lvoc_app.jobs.stamps import population_inputs
from lvoc_app.studies.store import study_numbered


def fit_everybody(database: Database, job: Claim, progress: Progress) -> Outcome:
    assert job.study_id
    with database.reading() as connection:
        study = study_numbered(connection, job.study_id)
        selection = select_runs(connection, study, job.arguments["kind"]).analysed(connection)
        if not selection.run_ids:
            raise InputError("There are no runs to analyse.")
        inputs = population_inputs(connection, selection, job.own_models)
        trials = whole_table(connection, selection, "trials", progress)
        people = whole_table(connection, selection, "participants")
    plan, seed = study.spec.plan, job.arguments["seed"]
    model = models_for(plan, job.own_models)[0]
    fitted = lvoc.fit_population(
        trials, model, plan.predictors, people, seed, workers=1, progress=progress
    )
    figures = {"population": population_figure(fitted)}
    if fitted.predictors:
        figures["effects"] = effects_figure(fitted)
    summary = fitted.summary.reset_index(names="name")
    result = {
        "title": model.title,
        "participants": len(fitted.participants),
        "converged": fitted.converged,
        "notes": list(fitted.notes),
        "summary": records(summary),
        "captions": {name: CAPTIONS[name] for name in figures},
    }
    tables = {"population": summary, "participants": fitted.participants}
    files = {
        f"{name}.csv": packed(as_text_in_spreadsheets(table).to_csv(index=False).encode())
        for name, table in tables.items()
    }
    return Outcome(inputs, result, files | drawn(figures))
