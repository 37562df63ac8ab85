"""Win-stay, lose-shift."""

from lvoc.models.control import Signals, either
from lvoc.models.model import Model
from lvoc.models.responses import DIFFUSION, DRIFTS, Diffusion, diffusion, drift_toward_ink
from lvoc.models.trial import Outcome, Record, Stimulus


class WinStayLoseShift(Model):
    """Keeps full control or none after a paid trial, and switches after an unpaid one."""

    name, title = "wsls", "Win-stay, lose-shift"
    parameters = (*DRIFTS, *DIFFUSION)
    state = {"chance_of_control": 0.5}
    _back_end = "lvoc.models.fast.wsls"

    @property
    def exact(self) -> bool:
        """Only the first signal is hidden, and its own back end follows both possibilities."""
        return self._back_end == WinStayLoseShift._back_end or super().exact

    @staticmethod
    def choose(state: Record, p: Record, trial: Stimulus) -> Signals:
        return either(state.chance_of_control)

    @staticmethod
    def respond(state: Record, p: Record, trial: Stimulus, control: float) -> Diffusion:
        return diffusion(drift_toward_ink(control, p), p)

    @staticmethod
    def learn(state: Record, p: Record, trial: Outcome, control: float) -> None:
        state.chance_of_control = control if trial.paid else 1 - control
