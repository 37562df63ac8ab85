"""What a paradigm says about itself. Subclass one of the two kinds and fill in its methods.

Each method is called once per distinct stimulus, never per trial: the kernels get arrays. A `trial`
has the stimulus's entries as attributes, and `p` has the parameters.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from lvoc.models.parameter import Parameter

Trial = SimpleNamespace
Parameters = SimpleNamespace
# The names of the features that are present, or each feature's value.
Features = Iterable[str] | Mapping[str, float]


class Task(ABC):
    """What both kinds of paradigm have."""

    @abstractmethod
    def stimuli(self) -> Iterable[Mapping[str, Any]]:
        """A dict for each distinct stimulus, whose entries become columns of the trial table.

        `count` (default 1) is how often it is shown. Stimuli are shuffled within their `phase`, if
        they have one, and phases run in the order in which they first appear.
        """

    def parameters(self) -> Mapping[str, float | Parameter]:
        """The paradigm's own parameters with their defaults, and new defaults for the model's."""
        return {}

    def prior_means(self, p: Parameters) -> Mapping[str, float]:
        """Means other than 0, by weight: `constant`, `FEATURE`, `control`, `control:FEATURE`."""
        return {}

    def prior_sds(self, p: Parameters) -> Mapping[str, float]:
        """Prior SDs other than `p.prior_sd`, by weight. An SD of 0 fixes a weight at its mean."""
        return {}

    def feedback(self, trial: Trial) -> bool:
        """Whether the outcome is shown. Nothing is learned from a trial without feedback."""
        return True


class Paradigm(Task):
    """One control intensity per trial sets the drift of a diffusion toward the correct response."""

    # The intensities to choose among. If empty: all of [0, 1] for LVOC, 0 or 1 for the others.
    signals: Sequence[float] = ()

    @abstractmethod
    def features(self, trial: Trial) -> Features:
        """What the learner sees of the stimulus: f(s) in Equation 6."""

    @abstractmethod
    def drift(self, trial: Trial, control: float, p: Parameters) -> float:
        """The drift toward the correct response under an intensity of control in [0, 1]."""

    @abstractmethod
    def reward(self, trial: Trial, correct: bool, p: Parameters) -> float:
        """The utility of the outcome, before the costs of time and control."""


class SequenceParadigm(Task):
    """Discrete signals follow one another within a trial, until one of them ends it."""

    signals: Sequence[Any]

    @abstractmethod
    def features(self, trial: Trial, signal: Any, tried: bool) -> Features:
        """What the learner sees of one option; `tried` if it was chosen earlier in the trial."""

    @abstractmethod
    def ends(self, trial: Trial, signal: Any) -> bool:
        """Whether this signal finishes the trial, with the correct response."""

    @abstractmethod
    def reward(self, trial: Trial, signal: Any, p: Parameters) -> float:
        """The reward for one signal, less its cost."""
