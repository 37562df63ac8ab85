"""What is measured in each of the 2018 paper's experiments: one value per simulated participant."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lvoc.models.general.arrays import Arrays
from lvoc.models.general.belief import Floats
from lvoc.models.general.controller import Controller
from lvoc.models.general.interference import Integers
from lvoc.models.general.paradigm import Parameters, Task
from lvoc.models.general.parameters import RULES
from lvoc.paradigms.braem2012 import Braem2012, Braem2012Associative
from lvoc.paradigms.bugg2008 import Bugg2008
from lvoc.paradigms.bugg2011 import Bugg2011
from lvoc.paradigms.krebs2010 import Krebs2010
from lvoc.paradigms.lin2016 import Lin2016, Lin2016Associative

Mask = NDArray[np.bool_]
Measures = dict[str, Floats]

SEARCH_BIN = 12  # trials
SENSITIVITIES = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Played:
    """Arrays by participant and trial."""

    arrays: Arrays
    orders: Integers
    correct: Mask
    rt_ms: Floats
    error_percent: Floats

    def where(self, **entries: Any) -> Mask:
        trials = self.arrays.stimuli.trials
        return np.array([entries.items() <= vars(each).items() for each in trials])[self.orders]


@dataclass(frozen=True)
class Sample:
    """n participants who follow one model. `trials` gathers how many trials were simulated."""

    model: str
    parameters: dict[str, float]
    n: int
    rng: np.random.Generator
    fitting: bool = False  # so leave out what no target needs
    trials: list[int] = field(default_factory=list)

    def play(self, paradigm: type[Task], *options: Any, **changes: float) -> Played:
        controller = _controller(self.model, paradigm, *options)
        arrays, p = controller.arrays, controller.named(self.parameters | changes)
        orders = arrays.stimuli.shuffled(self.n, self.rng)
        records = np.concatenate(list(controller.play(p, orders, self.rng)), axis=1)
        record = dict(zip(arrays.recorded, records, strict=True))
        self.trials.append(orders.size)
        rt, error = record["rt_ms"], 1 - record["correct"]
        if "drift" in record:
            rt, error = expected_outcome(record["drift"], p)
        return Played(arrays, orders, record["correct"] == 1, 1000 * rt, 100 * error)


def averaged(measures: Measures) -> dict[str, float]:
    return {name: float(np.nanmean(values)) for name, values in measures.items()}


def expected_outcome(drift: Floats, p: Parameters) -> tuple[Floats, Floats]:
    """(mean RT, chance of an error) at a drift, without lapses (Bogacz et al., 2006).

    The learners learn from drawn outcomes, but these have the same means and far less noise.
    """
    bound = p.threshold / 2 / p.noise
    reach = drift * (bound / p.noise) + 1e-100
    lead = np.tanh(reach)
    return p.nondecision + bound**2 * lead / reach, 0.5 - (0.5 - p.flip) * lead


def lin2016(sample: Sample) -> Measures:
    played = sample.play(Lin2016 if RULES[sample.model].has_belief else Lin2016Associative)
    predicted = played.where(predicted=True)
    length, test, found = predicted.shape[1], predicted.shape[1] // 2, {}

    def rt(first: int, count: int, in_green: bool = True) -> Floats:
        during = slice(first, first + count)
        return _mean(played.rt_ms[:, during], predicted[:, during] == in_green)

    for first in range(0, length, SEARCH_BIN):
        middle = first + SEARCH_BIN // 2
        found[f"curve predicted {middle}"] = rt(first, SEARCH_BIN)
        if first >= test:
            found[f"curve unpredicted {middle}"] = rt(first, SEARCH_BIN, in_green=False)
    start, end = rt(0, SEARCH_BIN), rt(test - SEARCH_BIN, SEARCH_BIN)
    whole, early, late = (test, test), (test, test // 4), (length - test // 4, test // 4)
    costs = [rt(*part, in_green=False) - rt(*part) for part in (whole, early, late)]
    return found | {
        "RT, start of training": start,
        "RT, end of training": end,
        "RT gain over training": start - end,
        "RT cost of an unpredicted place": costs[0],
        "RT cost lost during the test": costs[1] - costs[2],
        "RT rise at the predicted place during the test": rt(*late) - rt(*early),
    }


def krebs2010(sample: Sample) -> Measures:
    played = sample.play(Krebs2010)
    cells = [played.where(congruent=False, rewarded=pays) for pays in (True, False)]
    return _contrast(played, ("rewarded", "unrewarded"), cells)


def braem2012(sample: Sample) -> Measures:
    paradigm, found = Braem2012 if RULES[sample.model].has_belief else Braem2012Associative, {}
    for sensitivity in (0.0, 1.0) if sample.fitting else SENSITIVITIES:
        played = sample.play(paradigm, reward_sensitivity=sensitivity)
        congruent, pays = played.where(congruent=True), played.where(rewarded=True)
        after = {
            f"RT after {outcome} {kind}": _mean(
                played.rt_ms[:, 1:], congruent[:, 1:] & (paid & matching & played.correct)[:, :-1]
            )
            for outcome, paid in (("rewarded", pays), ("unrewarded", ~pays))
            for kind, matching in (("congruent", congruent), ("incongruent", ~congruent))
        }
        effect = after["RT after rewarded incongruent"] - after["RT after rewarded congruent"]
        found[f"curve sensitivity {sensitivity}"] = effect
    unpaid = after["RT after unrewarded incongruent"] - after["RT after unrewarded congruent"]
    return found | {
        **after,
        "RT adaptation after reward": effect,
        "RT adaptation at sensitivity 0": found["curve sensitivity 0.0"],
        "RT adaptation gained with sensitivity": effect - found["curve sensitivity 0.0"],
        "RT adaptation beyond that after no reward": effect - unpaid,
        "RT, all trials": played.rt_ms.mean(1),
        "Errors, all trials": played.error_percent.mean(1),
    }


def bugg2008(sample: Sample) -> Measures:
    """Half of the participants have the font as a second cue; each pair counts as one value."""
    half = replace(sample, n=sample.n // 2)
    without, cued = (_item_contrast(half.play(Bugg2008, font_cue)) for font_cue in (False, True))
    return {name: (without[name] + cued[name]) / 2 for name in without} | {
        "RT gain, word alone": without["RT gain"],
        "RT gain, word and font": cued["RT gain"],
        "RT gain added by the font": cued["RT gain"] - without["RT gain"],
    }


def bugg2011(sample: Sample) -> Measures:
    played = sample.play(Bugg2011)
    usually_not, usually = (
        _mean(played.rt_ms, played.where(phase="test", congruent=True, mostly_incongruent=mostly))
        for mostly in (True, False)
    )
    return _item_contrast(played, phase="test") | {
        "RT on congruent trials, mostly incongruent": usually_not,
        "RT on congruent trials, mostly congruent": usually,
        "RT cost on congruent trials": usually_not - usually,
    }


def _item_contrast(played: Played, **entries: Any) -> Measures:
    cells = [played.where(congruent=False, mostly_incongruent=m, **entries) for m in (True, False)]
    return _contrast(played, ("mostly incongruent", "mostly congruent"), cells)


def _contrast(played: Played, names: tuple[str, str], cells: list[Mask]) -> Measures:
    found: Measures = {}
    for what, values in (("RT", played.rt_ms), ("Errors", played.error_percent)):
        better, worse = (_mean(values, cell) for cell in cells)
        found |= {f"{what}, {names[0]}": better, f"{what}, {names[1]}": worse}
        found[f"{what} gain"] = worse - better
    return found


def _mean(values: Floats, cell: Mask) -> Floats:
    """NaN for a participant with no trial in the cell."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.einsum("ij,ij->i", values, cell) / np.count_nonzero(cell, axis=1)
    return means


@cache
def _controller(rule: str, paradigm: type[Task], *options: Any) -> Controller:
    return Controller(paradigm(*options), rule)
