"""What Lieder et al. (2018) report for each experiment, and what they left free to fit.

The numbers are outputs of the paper's own LVOC simulations, not human means.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from lvoc.models.general.paradigm import Task
from lvoc.paradigms import Braem2012, Bugg2008, Bugg2011, Krebs2010, Lin2016
from lvoc.reports.lieder import measures

Bounds = Mapping[str, tuple[float, float]]

RT_SHARE, DIFFERENCE_SHARE = 0.05, 0.30


class Target(NamedTuple):
    paper: float = math.nan
    margin: float = math.nan  # how far from the paper's value still counts as reproducing it
    effect: bool = False  # it should be above 0 on every seed
    fitted: bool = False


class Experiment(NamedTuple):
    paradigm: Task
    caption: str
    measure: Callable[[measures.Sample], measures.Measures]
    targets: Mapping[str, Target]
    free: Mapping[str, Bounds]  # by model
    participants: int  # in each of the last search's simulations, and on each fresh seed
    assumptions: tuple[str, ...]
    # Other readings of the paper to run with Table 2's parameters, by their labels.
    readings: Mapping[str, Mapping[str, float]] = {}
    stake: float = 0.0  # the least that is paid on a trial with feedback


def _level(paper: float, share: float) -> Target:
    return Target(paper, share * paper, fitted=True)


def _difference(paper: float) -> Target:
    return Target(paper, DIFFERENCE_SHARE * paper, effect=True, fitted=True)


def _contrast(
    names: tuple[str, str], rt: tuple[float, float], errors: tuple[float, float]
) -> dict[str, Target]:
    targets = {}
    for what, values, share in (("RT", rt, RT_SHARE), ("Errors", errors, DIFFERENCE_SHARE)):
        for name, value in zip(names, values, strict=True):
            targets[f"{what}, {name}"] = _level(value, share)
        targets[f"{what} gain"] = _difference(round(values[1] - values[0], 2))
    return targets


def _free(shared: Bounds, lvoc: Bounds, simpler: Bounds) -> dict[str, Bounds]:
    """The simpler models get one cost parameter for LVOC's two, and may flip more often.

    `relative_cost` stands in for `cost_offset` or `control_cost`; see `lieder.refit`.
    """
    shared = {"intrinsic_reward": (0.1, 50.0), **shared}
    wsls = {**shared, "flip": (0.0, 0.2), "relative_cost": (0.003, 3.0), **simpler}
    return {
        "lvoc": {"cost_slope": (0.5, 30.0), "relative_cost": (0.03, 30.0), **shared, **lvoc},
        "rw": {**wsls, "learning_rate": (0.002, 0.6)},
        "wsls": wsls,
    }


# Our neutral RTs were chosen to suit LVOC, so in fairness the simpler models choose their own.
_NEUTRAL = {"naming_ms": (450.0, 740.0), "reading_ms": (450.0, 740.0)}
_STROOP = _free({"noise": (0.5, 4.5)}, {"flip": (0.0, 0.05)}, _NEUTRAL)
_SIMPLER = "The simpler models' control is on or off, and they also fit the two neutral RTs."
_ITEMS = ("mostly incongruent", "mostly congruent")
_ALL_TRIALS = "Mean RTs include errors, and there is no deadline."

EXPERIMENTS = {
    "lin2016": Experiment(
        Lin2016(),
        "Mean RT in bins of 12 trials. In training the target is always in the green circle.",
        measures.lin2016,
        {
            "RT gain over training": Target(effect=True),
            "RT cost of an unpredicted place": Target(effect=True),
            "RT cost lost during the test": Target(effect=True),
            "RT rise at the predicted place during the test": Target(effect=True),
        },
        {"rw": {"learning_rate": (0.002, 0.6)}},
        400,
        (
            "There are 96 training and 96 test trials; the paper gives no counts.",
            "The circles stand at 3, 6, 9 and 12 o'clock, with their colours shuffled each trial.",
            "LVOC has no fitted parameters. Rescorla-Wagner has the paper's fitted learning rate, "
            "0.0927; it is also refitted, to LVOC's curve, for want of the human one.",
            "Win-Stay Lose-Shift, which has no parameters, is paid for finding the target.",
        ),
    ),
    "krebs2010": Experiment(
        Krebs2010(),
        "Stroop trials whose ink pays or does not. An arrowhead is off the scale.",
        measures.krebs2010,
        _contrast(("rewarded", "unrewarded"), (541, 691), (4.9, 11.8)),
        _STROOP,
        300,
        (
            "There are 960 trials, half of them congruent. Results are for incongruent trials.",
            "The paper takes its drifts from neutral RTs that it does not print. Here naming "
            "takes 520 ms and reading 510 ms, chosen with the paper's results in view.",
            _SIMPLER,
            _ALL_TRIALS,
        ),
    ),
    "braem2012": Experiment(
        Braem2012(),
        "How much slower a congruent trial is after an incongruent one than after another.",
        measures.braem2012,
        {
            "RT adaptation after reward": _difference(7.0),
            "RT adaptation at sensitivity 0": Target(0.6),
            "RT adaptation gained with sensitivity": _difference(7.4),
            "RT adaptation beyond that after no reward": Target(effect=True),
        },
        _free({"noise": (1.0, 5.2), "threshold": (5.0, 12.0)}, {}, {}),
        300,
        (
            "There are 672 trials, half of them congruent. Adaptation is the RT on congruent "
            "trials after a correct incongruent trial less that after a correct congruent one. "
            "People showed 27 ms.",
            "Changing control costs what exerting it does. The paper names a reconfiguration "
            "cost for this experiment only, and prints no parameters for it.",
            "The flip probability is Table 2's 0.8%; the text says 0.",
            "The target alone takes 520 ms; the paper does not print its neutral RT.",
            _ALL_TRIALS,
        ),
        {"Table 2, no reconfiguration": {"reconfiguration": 0}},
        stake=1.0,
    ),
    "bugg2008": Experiment(
        Bugg2008(),
        "Words that are usually incongruent, or usually not. An arrowhead is off the scale.",
        measures.bugg2008,
        _contrast(_ITEMS, (655, 722), (2.85, 4.3))
        | {"RT gain added by the font": Target(0.0, 0.1 * 67)},
        _STROOP,
        2000,
        (
            "There are 232 trials. Results are for incongruent trials, over both font conditions.",
            "The paper takes its drifts from neutral RTs that it does not print. Here naming "
            "takes 620 ms and reading 510 ms, chosen with the paper's results in view.",
            _SIMPLER,
            "The paper says that the font adds nothing, and no fit aims at that. The margin is a "
            "tenth of its 67 ms gain.",
            _ALL_TRIALS,
        ),
    ),
    "bugg2011": Experiment(
        Bugg2011(),
        "Test trials, by how the animal appeared in training. An arrowhead is off the scale.",
        measures.bugg2011,
        _contrast(_ITEMS, (685, 709), (3.2, 4.8))
        | {
            "RT on congruent trials, mostly incongruent": _level(530, RT_SHARE),
            "RT on congruent trials, mostly congruent": _level(527, RT_SHARE),
            "RT cost on congruent trials": _difference(3.0),
        },
        _STROOP,
        1000,
        (
            "There are 416 training and 216 test trials, and learning goes on in the test. "
            "Results are for incongruent test trials unless they say otherwise.",
            "The paper fits picture naming to 750 ms, but under Equation 12 accurate incongruent "
            "trials are no faster than that, and it reports 685 ms. Here naming takes 560 ms and "
            "reading 510 ms, chosen with the paper's results in view.",
            _SIMPLER,
            _ALL_TRIALS,
        ),
        {"Table 2, 750 ms naming": {"naming_ms": 750.0}},
    ),
}
