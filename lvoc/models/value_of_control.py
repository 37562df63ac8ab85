"""The Learned Value of Control, as Bustamante et al. (2021) apply it."""

from collections.abc import Sequence

from lvoc.models import belief
from lvoc.models.control import COSTS, DrawnValue, effort, worth_its_effort
from lvoc.models.model import Latent, Model
from lvoc.models.parameter import Parameter, revised
from lvoc.models.responses import DIFFUSION, DRIFTS, Diffusion, diffusion, drift_toward_ink
from lvoc.models.trial import Outcome, Record, Stimulus


class LVOC(Model):
    """Learns from a stimulus's features what control is worth, and exerts it where that pays."""

    name, title = "lvoc", "LVOC"
    parameters: Sequence[Parameter] = (*belief.PARAMETERS, *DRIFTS, *DIFFUSION, *COSTS)
    state = belief.STATE | {"previous": 0.0}
    latents: Sequence[Latent] = belief.LATENTS
    plateaus = ({"prior_mean": -1.5, "prior_sd": 0.15},)  # it never tries control
    _back_end = "lvoc.models.fast.learners"

    @staticmethod
    def choose(state: Record, p: Record, trial: Stimulus) -> DrawnValue:
        value, scale, freedom = belief.predict(state, p, trial)
        return worth_its_effort(value - p.effort_cost, scale, freedom, state.previous)

    @staticmethod
    def respond(state: Record, p: Record, trial: Stimulus, control: float) -> Diffusion:
        return diffusion(drift_toward_ink(control, p), p)

    @staticmethod
    def learn(state: Record, p: Record, trial: Outcome, control: float) -> None:
        payoff = trial.points - p.time_cost * trial.rt - effort(control, state.previous)
        belief.update(state, p, trial, control, payoff)
        state.previous = control


class GlobalLVOC(LVOC):
    """LVOC that learns at a speed of its own what control is worth in general."""

    name, title = "lvoc-global", "LVOC, global prior"
    parameters = revised(
        LVOC.parameters,
        prior_sd={"published": 64.9**-0.5},
        global_prior_sd={"default": 1.5, "published": 21.13**-0.5, "fitted": True},
    )
