"""Fit every model to one run, and draw the person beside LVOC."""

import pandas as pd

from lvoc.errors import InputError
from lvoc.figures import participant
from lvoc.figures.participant_values import value_figure
from lvoc.figures.style import rendered
from lvoc.fitting.participants import fit
from lvoc.fitting.prediction import learned_values, replay
from lvoc.fitting.priors import FIT_MODELS
from lvoc.progress import Progress
from lvoc.task.outcomes import error_rates
from lvoc_app.database.connection import Database
from lvoc_app.database.tables import runs
from lvoc_app.exports.tables import fit_inputs
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.outcomes import Outcome, packed, records
from lvoc_app.runs.table import trials_of
from lvoc_app.studies.store import study_numbered

REPLAYS = 200


def fit_run(database: Database, job: Claim, progress: Progress) -> Outcome:
    with database.reading() as connection:
        run = connection.execute(runs.select().where(runs.c.id == job.run_id)).first()
        if run is None:
            raise InputError("The run was withdrawn.")
        played = trials_of(connection, study_numbered(connection, run.study_id), [run])
    # An excluded run is fitted too: the fit helps to judge it, and it may be restored.
    trials, seed = played.drop(columns="exclusion"), job.arguments["seed"]
    fits = fit(trials, models=FIT_MODELS, seed=seed, workers=1, progress=progress)
    progress("Drawing", 0, 1)
    lvoc = fits[fits["model"] == "lvoc"].iloc[0]
    fitted = lvoc["status"] != "refused"
    replays = replay(trials, lvoc, n=REPLAYS, seed=seed) if fitted else None
    figures = {
        "learning": participant.learning_figure(trials, replays),
        "errors": participant.type_error_figure(trials, replays),
        "times": participant.rt_figure(trials, replays),
    }
    if fitted:
        mapping = trials[trials["phase"].isin(("mapping_color", "mapping_word"))]
        moments = {"After the last trial": trials}
        if len(mapping) and (trials["phase"] == "transfer").any():
            moments = {"As transfer begins": mapping} | moments
        values = {title: learned_values(rows, lvoc, seed=seed) for title, rows in moments.items()}
        figures["values"] = value_figure(trials, values)
    result = {
        "fits": records(fits),
        "figures": list(figures),
        "observed": mean_error_rates(trials),
        "predicted": {} if replays is None else mean_error_rates(replays),
    }
    files = {f"{name}.svg": packed(rendered(figure)) for name, figure in figures.items()}
    return Outcome(fit_inputs(run), result, files)


def mean_error_rates(trials: pd.DataFrame) -> dict[str, float]:
    rates = error_rates(trials).groupby("trial_type", observed=True)["error_rate"].mean()
    return {str(trial_type): float(rate) for trial_type, rate in rates.items()}
