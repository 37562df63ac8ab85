"""LVOC beside learning at the level of keys."""

from lvoc.models import pulls
from lvoc.models.parameter import revised
from lvoc.models.responses import Diffusion, diffusion, drift_toward_ink
from lvoc.models.trial import Outcome, Record, Stimulus
from lvoc.models.value_of_control import LVOC


class Hybrid(LVOC):
    """Learns the value of control as LVOC does, and is also pulled toward some keys."""

    name, title = "hybrid", "Hybrid"
    parameters = revised(
        (*LVOC.parameters, *pulls.PARAMETERS),
        prior_mean={"default": 1.21},
        prior_sd={"default": 1.27},
        pair_prior_sd={"default": 0.01},
        drift_controlled={"default": 0.222, "prior": (0, 10, 0.8, 1.2), "recovery": (0.1, 1.5)},
        drift_automatic={"default": 1.42, "prior": (0, 10, 2, 0.7), "recovery": (1, 3)},
        threshold={"default": 1.73},
        association_weight={"default": 0.765},
        association_rate={"default": 0.632, "recovery": (0.2, 0.8)},
        habit_weight={"default": 5.5, "prior": (0, 20, 3, 1.2), "recovery": (1, 6)},
        habit_rate={"default": 0.105, "prior": (0, 1, 0.2, 1), "recovery": (0.05, 0.5)},
        key_weight={"fitted": False},
        key_rate={"fitted": False},
    )
    state = LVOC.state | pulls.STATE
    latents = (*LVOC.latents, *pulls.LATENTS)
    _back_end = LVOC._back_end

    @staticmethod
    def respond(state: Record, p: Record, trial: Stimulus, control: float) -> Diffusion:
        drift = drift_toward_ink(control, p) + pulls.toward_ink(state, p, trial)
        return diffusion(pulls.vigour(state, p) * drift, p)

    @staticmethod
    def learn(state: Record, p: Record, trial: Outcome, control: float) -> None:
        LVOC.learn(state, p, trial, control)
        pulls.update(state, p, trial)
