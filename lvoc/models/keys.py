"""The null model, which learns nothing of control."""

from lvoc.models import pulls
from lvoc.models.model import Model
from lvoc.models.parameter import Parameter, revised
from lvoc.models.responses import DIFFUSION, Diffusion, diffusion
from lvoc.models.trial import Outcome, Record, Stimulus

_DRIFT = Parameter(
    "drift",
    "The drift toward the ink before any pull; it is negative toward the word.",
    *(-1.43, -30, 30),
    prior=(-8, 8, -0.5, 0.3),
    recovery=(-1.8, 0),
    spread=0.2,
)


class Keys(Model):
    """Learns only which keys pay and were pressed lately, and nothing about control."""

    name, title = "keys", "Keys alone"
    parameters = revised(
        (_DRIFT, *DIFFUSION, *pulls.PARAMETERS),
        threshold={"default": 1.61},
        association_weight={"default": 1.24},
        association_rate={"default": 0.398},
        habit_weight={"default": 0.866, "recovery": (0.5, 3)},
        habit_rate={"default": 0.581},
        key_weight={"default": 1.41},
        key_rate={"default": 0.744, "prior": (0, 1, 0.35, 1.3), "recovery": (0.1, 0.8)},
        discouragement={"default": 2.44, "fitted": True},
        discouragement_rate={"default": 0.128, "fitted": True, "recovery": (0.08, 0.4)},
    )
    state = pulls.STATE
    latents = pulls.LATENTS

    @staticmethod
    def respond(state: Record, p: Record, trial: Stimulus) -> Diffusion:
        return diffusion(pulls.vigour(state, p) * (p.drift + pulls.toward_ink(state, p, trial)), p)

    @staticmethod
    def learn(state: Record, p: Record, trial: Outcome) -> None:
        pulls.update(state, p, trial)
