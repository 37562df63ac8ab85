"""The null model, which learns nothing of control."""

from lvoc.models import pulls
from lvoc.models.model import Model
from lvoc.models.parameter import Parameter, revised
from lvoc.models.responses import DIFFUSION, Diffusion, diffusion
from lvoc.models.trial import Outcome, Record, Stimulus

_DRIFT = Parameter(
    "drift",
    "The drift toward the ink before any pull; it is negative toward the word.",
    *(-1.3, -30, 30),
    prior=(-8, 8, -0.5, 0.3),
    recovery=(-1.8, 0),
    spread=0.2,
)


class Keys(Model):
    """Learns only which keys pay and were pressed lately, and nothing about control."""

    name, title = "keys", "Keys alone"
    parameters = revised(
        (_DRIFT, *DIFFUSION, *pulls.PARAMETERS),
        threshold={"default": 1.6},
        association_weight={"default": 1.7},
        association_rate={"default": 0.32},
        habit_weight={"default": 2.7},
        habit_rate={"default": 0.59},
        key_weight={"default": 0.73},
        key_rate={"default": 0.49, "prior": (0, 1, 0.25, 1.2), "recovery": (0.1, 0.6)},
        discouragement={"default": 2.5, "fitted": True},
        discouragement_rate={"default": 0.18, "fitted": True},
    )
    state = pulls.STATE
    latents = pulls.LATENTS

    @staticmethod
    def respond(state: Record, p: Record, trial: Stimulus) -> Diffusion:
        return diffusion(pulls.vigour(state, p) * (p.drift + pulls.toward_ink(state, p, trial)), p)

    @staticmethod
    def learn(state: Record, p: Record, trial: Outcome) -> None:
        pulls.update(state, p, trial)
