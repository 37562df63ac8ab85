"""How often the report says "There is maltransfer", and whether its tests hold their level.

Each share is of simulated studies of 30 people, who differ by each model's usual spreads.
"""

from collections.abc import Iterator

import numpy as np

import lvoc
from benchmarks.measure import Row
from lvoc.reports.hypotheses import TESTS
from lvoc.reports.power.effects import Effects
from lvoc.reports.power.studies import simulated_study
from lvoc.reports.regressions import Responses
from lvoc.task.design import PAPER
from lvoc.task.examples import example_design

STUDIES, NULL_STUDIES = 200, 1000
NO_PULLS = dict.fromkeys(
    ("key_weight", "association_weight", "habit_weight", "discouragement"), 0.0
)
KEY_VALUES_ALONE = NO_PULLS | {"key_weight": 3.2, "key_rate": 0.095}
SLOW_LINKS = NO_PULLS | {"association_weight": 3.0, "association_rate": 0.02, "drift": -0.5}
# A name, the model, its preset and other values, and whether it learns about control.
AGENTS: list[tuple[str, str, str | None, dict[str, float], bool]] = [
    ("keys", "keys", None, {}, False),
    ("keys with key values alone", "keys", None, KEY_VALUES_ALONE, False),
    ("keys with slow links alone", "keys", None, SLOW_LINKS, False),
    ("sr", "sr", None, {}, False),
    ("sr, learning fast", "sr", None, {"learning_rate": 0.4}, False),
    ("lvoc", "lvoc", None, {}, True),
    ("lvoc, published values", "lvoc", "published", {}, True),
    ("hybrid", "hybrid", None, {}, True),
]


def run() -> Iterator[Row]:
    yield from answers()
    yield from levels()


def answers() -> Iterator[Row]:
    for design in ("paper", "cued"):
        for name, model, preset, values, learns_control in AGENTS:
            answer, unadjusted = lvoc.power(
                30,
                model=model,
                preset=preset,
                values=values,
                design=example_design(design),
                tests=["maltransfer", "both_vs_wr_control_slopes"],
                simulations=STUDIES,
                seed=0,
                workers=1,
            ).table["power"]
            row = Row(f"{name}, on {design}", f"{answer:.1%}", f"contrast alone: {unadjusted:.1%}")
            if not learns_control:
                row = row._replace(target="≤ 5%", met=answer <= 0.05)
            elif (model, design) == ("lvoc", "cued"):
                row = row._replace(target="≥ 80%", met=answer >= 0.8)
            yield row


def levels() -> Iterator[Row]:
    specs = {name: TESTS[name] for name in ("both_vs_wr_control_slopes", "both", "interaction")}
    rng, significant = np.random.default_rng(0), []
    for _ in range(NULL_STUDIES):
        study = Responses(simulated_study(Effects(), PAPER, 30, rng, null=True), PAPER)
        tables = (study.test(specs, "error", 0.05, corrected=how) for how in (True, False))
        significant.append([table["p"] < 0.05 for table in tables])
    for name, ours, plain in zip(specs, *np.mean(significant, axis=0), strict=True):
        yield Row(f"False positives of {name}", f"{ours:.1%}", f"z test: {plain:.1%}")
