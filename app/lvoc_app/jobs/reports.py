"""The long jobs: a study's report, and a reproduction for the gallery."""

from pathlib import Path

import lvoc
from lvoc.errors import InputError
from lvoc.models import resolve
from lvoc.progress import Progress
from lvoc_app.database.connection import Database
from lvoc_app.exports.selection import select_runs
from lvoc_app.exports.tables import log_of, whole_table
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.models import models_for
from lvoc_app.jobs.outcomes import Outcome, packed
from lvoc_app.jobs.scratch import scratch_folder
from lvoc_app.jobs.stamps import report_inputs
from lvoc_app.studies.store import study_numbered


def write_report(database: Database, job: Claim, progress: Progress) -> Outcome:
    """The analysis of the table that the default export holds."""
    assert job.study_id
    with database.reading() as connection:
        study = study_numbered(connection, job.study_id)
        selection = select_runs(connection, study, job.arguments["kind"])
        if not selection.run_ids:
            raise InputError("There are no runs to analyse.")
        inputs = report_inputs(connection, selection, job.own_models)
        trials = whole_table(connection, selection, "trials", progress)
        fits = whole_table(connection, selection, "fits")
        people = whole_table(connection, selection, "participants")
        departures = log_of(connection, selection)
    # By its file, so that the command which the report gives for repeating it names that file.
    files_of = {resolve(source).name: source for source in job.own_models}
    models = models_for(study.spec.plan, job.own_models)
    with scratch_folder(database, job) as folder:
        analysis = lvoc.analyze(
            trials,
            folder,
            design=selection.design,
            plan=study.spec.plan,
            fingerprint=selection.fingerprint,
            departures=departures,
            models=[files_of.get(model.name, model.name) for model in models],
            fits=fits,
            people=people,
            seed=job.arguments["seed"],
            workers=1,
            progress=progress,
        )
        files = _files(folder) | {analysis.file_name: packed(analysis.standalone.encode())}
    said = ("answer", "warnings", "summary", "file_name")
    return Outcome(inputs, {name: getattr(analysis, name) for name in said}, files)


def write_reproduction(database: Database, job: Claim, progress: Progress) -> Outcome:
    name = job.arguments["name"]
    with scratch_folder(database, job) as folder:
        lvoc.reproduce(name, folder, seed=job.arguments["seed"], workers=1, progress=progress)
        files = _files(folder)
    return Outcome(name, {"figures": [file for file in files if file.endswith(".svg")]}, files)


def _files(folder: Path) -> dict[str, bytes]:
    return {file.name: packed(file.read_bytes()) for file in sorted(folder.glob("[!.]*"))}
