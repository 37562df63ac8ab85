"""Say in plain words how far a fit can be trusted."""

from typing import NamedTuple

import numpy as np

from lvoc.fitting.posterior import Posterior
from lvoc.models import Run

FEWEST_RESPONSES = 32
_BARELY_NARROWED = 0.8  # the posterior's SD over the prior's, in normal scores
_FAR_IN_THE_TAIL = 3.5  # a normal score of the prior
_MANY_LAPSES, _ONLY_LAPSES = 0.5, 0.9


class Verdict(NamedTuple):
    status: str
    unidentified: list[str]
    notes: list[str]


def refusal(run: Run) -> str | None:
    """Why nothing can be fitted, if that is so."""
    if run.responses < FEWEST_RESPONSES:
        return (
            f"This run was not fitted. A fit needs {FEWEST_RESPONSES} trials with a response, "
            f"not counting training, and this run has {run.responses}."
        )
    return None


def judge(posterior: Posterior) -> Verdict:
    sampler, likelihood = posterior.sampler, posterior.likelihood
    specification, run = likelihood.specification, likelihood.run
    names, moments = np.array(list(specification.priors)), sampler.moments()
    vague, notes = moments.sd > _BARELY_NARROWED, []
    if posterior.outdone:
        notes.append(
            "The search did not converge: it found values that explain the trials much better "
            "than these estimates do, but could not explore around them. Try narrower priors."
        )
    elif not posterior.converged:
        notes.append(
            "The search did not converge, so take the estimates, intervals and scores as rough. "
            "That can happen when a model suits a person badly."
        )
    if "lapse" in specification.priors:
        lapse = sampler.weights @ specification.values_at(sampler.scores)["lapse"]
        if lapse > _MANY_LAPSES:
            notes.append(f"About {lapse:.0%} of the keys look random to this model.")
            vague |= (lapse > _ONLY_LAPSES) & (names != "lapse")
    for doubt, affected in specification.model.doubts(run):
        notes.append(doubt)
        vague |= np.isin(names, affected)
    if vague.any():
        notes.append(
            f"The trials say little about {', '.join(names[vague])}, so the estimate mostly "
            "repeats the prior."
        )
    if (extreme := (np.abs(moments.mean) > _FAR_IN_THE_TAIL) & ~vague & (names != "lapse")).any():
        notes.append(f"The estimate of {', '.join(names[extreme])} is far outside the usual range.")
    if run.missing:
        notes.append(f"The model cannot learn from {run.missing} trials that the table skips.")
    status = "unconverged" if not posterior.converged else "unidentified" if vague.any() else "ok"
    return Verdict(status, names[vague].tolist(), notes)
