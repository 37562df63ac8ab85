"""Compile what a first fit and a first report need, while nobody is waiting for them."""

import lvoc
from lvoc.models import DEFAULT_MODELS
from lvoc.progress import Progress
from lvoc.stats.diffusion.fit import MIN_DRAWS
from lvoc_app.database.connection import Database
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.outcomes import Outcome


def rehearse(database: Database, job: Claim, progress: Progress) -> Outcome:
    trials = lvoc.simulate(n=2, seed=0, design=lvoc.Design(mapping_trials=16, transfer_trials=20))
    data = trials.assign(subj_idx=trials["participant"], rt=trials["rt_ms"] / 1000)
    data["response"] = data["goal_consistent"]
    lvoc.stats.hierarchical_ddm(data, deadline=3, max_draws=MIN_DRAWS, workers=1).predict(1)
    for model in DEFAULT_MODELS:
        lvoc.log_likelihood(trials, model, workers=1)
    return Outcome("", {}, {})
