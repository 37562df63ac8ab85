"""An agent that pays no attention."""

from lvoc.models.model import Model
from lvoc.models.responses import Obeyed, Timing
from lvoc.models.trial import Record, Stimulus


class Guessing(Model):
    """Presses any key at any time before the deadline."""

    name, title = "random", "Random"

    @staticmethod
    def respond(state: Record, p: Record, trial: Stimulus) -> Obeyed:
        return Obeyed(0.5, Timing(drift=1.0, threshold=1.0, nondecision=0.0, lapse=1.0))
