"""What the models predict for a study's design, before anyone has played it."""

from typing import Any

import pandas as pd

from lvoc.figures.behavior import error_rate_figure
from lvoc.figures.style import rendered
from lvoc.models import resolve
from lvoc.models.simulation import simulate
from lvoc.progress import Progress
from lvoc.task.design import Design
from lvoc.task.outcomes import error_rates
from lvoc_app.database.connection import Database
from lvoc_app.database.documents import digest_of
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.outcomes import Outcome, packed
from lvoc_app.studies.fingerprint import design_text
from lvoc_app.studies.store import study_numbered

# The theory, the model that behaves most like people, and the rival that learns no control.
MODELS = ("lvoc", "hybrid", "keys")
AGENTS_PER_GROUP = 96  # whole cycles of most counterbalancings
MOST_TRIALS = 500_000  # for each model, which bounds the memory that a long design takes


def simulate_design(database: Database, job: Claim, progress: Progress) -> Outcome:
    assert job.study_id
    with database.reading() as connection:
        design = study_numbered(connection, job.study_id).spec.design
    groups = len(design.groups)
    per_group = min(AGENTS_PER_GROUP, MOST_TRIALS // (groups * design.rewarded_trials))
    models, files = [], {}
    for done, name in enumerate(MODELS):
        model = resolve(name)
        progress(f"Simulating {model.title}", done, len(MODELS))
        trials = simulate(
            model, per_group * groups, job.arguments["seed"], design=design, workers=1
        )
        rates = error_rates(trials)
        files[f"{name}.svg"] = packed(rendered(error_rate_figure(rates)))
        about = {"name": name, "title": model.title, "about": model.about}
        models.append(about | _summary(trials, rates, design))
    result = {"agents": per_group * groups, "models": models}
    return Outcome(digest_of(design_text(design)), result, files)


def _summary(trials: pd.DataFrame, rates: pd.DataFrame, design: Design) -> dict[str, Any]:
    """`errors` has each trial type's mean at each level, or None where it does not occur."""
    means = rates.groupby(["trial_type", "level"], observed=True)["error_rate"].mean()
    errors = {
        name: [means.get((name, level)) for level in design.levels]
        for name in means.index.unique("trial_type")
    }
    points = trials.groupby("participant", observed=True)["points"].sum()
    return {"errors": errors, "points": round(points.mean())}
