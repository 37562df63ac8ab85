"""The general model's parameters, and their form for the kernels. Times are in seconds."""

import math
from typing import NamedTuple, get_type_hints

from lvoc.compiled import kernel
from lvoc.models.general.paradigm import Parameters
from lvoc.models.parameter import Parameter

LVOC, RW, WSLS = range(3)  # the rules, as the kernels know them
LAPSE_SECONDS = 3.0

# Part of a trial. It allocates nothing, so it need not count references, which would cost more
# than its arithmetic does.
step = kernel(forceinline=True, _nrt=False, fastmath={"reassoc", "contract"})

# (name, meaning, default, lowest, highest, the prior's bounds or None for a whole number)
_Facts = tuple[str, str, float, float, float, tuple[float, float] | None]
_BELIEF: list[_Facts] = [
    # A stimulus has about six active weights, and 95% of their sum lies within ±5 cents.
    ("prior_sd", "The prior SD of each weight.", 5 / 1.96 / math.sqrt(6), 0, 1e4, (0.05, 10)),
    ("samples", "How many draws from the belief are averaged.", 2, 1, 1000, None),
]
_INTENSITY: list[_Facts] = [
    ("cost_slope", "How steeply the cost of control rises.", 2, 1e-6, 100, (0.5, 30)),
    ("cost_offset", "The logarithm of the cost at no control.", -2, -100, 100, (-12, 3)),
    ("effort_cost", "A person's own price of full control.", 0, -1e6, 1e6, (-5, 5)),
    ("reconfiguration", "If 1, changing control also costs.", 0, 0, 1, None),
    ("learns_cost", "If 1, the cost is subtracted from what is learned.", 0, 0, 1, None),
    ("step_size", "The size of a step toward the best control.", 0.01, 1e-9, 1e6, (0.001, 1)),
    ("step_limit", "The most steps on one trial.", math.inf, 0, math.inf, None),
    ("tolerance", "The step at which the ascent stops.", 0, 0, 1, (0, 0.1)),
]
_PRICE: list[_Facts] = [("control_cost", "The price of full control.", 0, 0, 1e6, (0, 10))]
_RATE: list[_Facts] = [
    ("learning_rate", "Each error's share that is learned.", 0.1, 0, 1, (0, 0.5))
]
_DIFFUSION: list[_Facts] = [
    ("threshold", "The distance between the diffusion's bounds.", 2, 1e-6, 1e3, (0.5, 12)),
    ("noise", "The SD of the diffusion's noise.", 1, 1e-6, 1e3, (0.3, 6)),
]
_SEQUENCE: list[_Facts] = [
    ("signal_time", "The seconds that each signal takes.", 0.1, 0, 100, (0.02, 0.5)),
    ("rt_sd", "The SD of the noise on a response time.", 0.05, 0, 100, (0.01, 0.5)),
]
_SHARED: list[_Facts] = [
    ("time_cost", "The reward lost each second.", 800 / 3600, 0, 1e6, (0.02, 30)),  # $8 an hour
    ("nondecision", "The seconds outside the decision.", 0.3, 0, 100, (0.1, 0.9)),
    ("flip", "The chance of the opposite of the intended response.", 0, 0, 0.5, (0, 0.2)),
    ("lapse", "The chance of a guess at any time within 3 s.", 0.01, 0, 1, (0.001, 0.3)),
]
COMMON = {
    name: Parameter(
        name, meaning, default, low, high, prior=prior, fitted=False, whole=prior is None
    )
    for part in (_BELIEF, _INTENSITY, _PRICE, _RATE, _DIFFUSION, _SEQUENCE, _SHARED)
    for name, meaning, default, low, high, prior in part
}


class Rule(NamedTuple):
    """A way of choosing control."""

    title: str
    code: int
    facts: list[_Facts]  # of the parameters that are its own
    cost: str  # the parameter that sets how much control costs
    has_belief: bool = False  # about the value of any intensity; or else it has a few signals

    def unused(self, is_sequence: bool) -> set[str]:
        """The common parameters that it never reads in this kind of paradigm."""
        others = {facts[0] for rule in RULES.values() for facts in rule.facts}
        idle = [*_INTENSITY, *_PRICE, *_DIFFUSION] if is_sequence else _SEQUENCE
        return others - {facts[0] for facts in self.facts} | {facts[0] for facts in idle}


RULES = {
    "lvoc": Rule("LVOC", LVOC, [*_BELIEF, *_INTENSITY], "cost_offset", has_belief=True),
    "rw": Rule("Rescorla-Wagner", RW, [*_PRICE, *_RATE], "control_cost"),
    "wsls": Rule("Win-Stay Lose-Shift", WSLS, _PRICE, "control_cost"),
}


class Settings(NamedTuple):
    model: int
    samples: int
    cost_slope: float
    cost_offset: float
    effort_cost: float
    reconfiguration: bool
    learns_cost: bool
    time_cost: float
    step_size: float
    step_limit: float
    tolerance: float
    learning_rate: float
    control_cost: float
    threshold: float
    noise: float
    nondecision: float
    flip: float
    lapse: float
    signal_time: float
    rt_sd: float


_TYPES = get_type_hints(Settings)


def settings(rule: Rule, p: Parameters) -> Settings:
    values = {**vars(p), "model": rule.code}
    return Settings(*(kind(values[name]) for name, kind in _TYPES.items()))
