"""Compile what a first fit and a first report need, while nobody is waiting for them."""

import lvoc
from lvoc.models import DEFAULT_MODELS
from lvoc.progress import Progress
from lvoc.stats.diffusion.fit import MIN_DRAWS
from lvoc_app.database.connection import Database
from lvoc_app.jobs.leases import Claim
from lvoc_app.jobs.outcomes import Outcome


def rehearse(database: Database, job: Claim, progress: Progress) -> Outcome:
    trials = lvoc.simulate(n=3, seed=0, design=lvoc.Design(mapping_trials=32, transfer_trials=20))
    one = trials[trials["participant"] == trials["participant"].iloc[0]]
    fits = lvoc.fit(one, DEFAULT_MODELS, 0, workers=1)
    lvoc.latents(one, fits, workers=1)
    for fit in fits.to_dict("records"):
        lvoc.replay(one, fit, 1)
    data = trials.assign(subj_idx=trials["participant"], rt=trials["rt_ms"] / 1000)
    data["response"] = data["goal_consistent"]
    lvoc.stats.hierarchical_ddm(data, deadline=3, max_draws=MIN_DRAWS, workers=1).predict(1)
    lvoc.fit_population(trials, "wsls", seed=0, workers=1)  # the quickest model will do
    return Outcome("", {}, {})
