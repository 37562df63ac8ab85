"""Other models beside the built-in ones, and the trial-wise variables beside a fit.

Each time is CPU time on one core, after compiling, for agents of the model itself who differ by
its usual spread. A fit includes its intervals, its evidence and the prediction of transfer.
Calibration is the largest gap, over tenths of the trials sorted by expected control, between
the mean control expected from the agents' fits and the mean control that they exerted.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import lvoc
from benchmarks.measure import Row, cpu_seconds
from lvoc.models import resolve, simulate_summaries

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
Q_LEARNER, FORGETTING = f"{EXAMPLES}/q_learning.py:QLearner", f"{EXAMPLES}/forgetting.py:Forgetting"
PEOPLE, AGENTS = 24, 1500
# Each model, with the one that it is held to and the greatest ratio of their times.
TARGETS: dict[str, tuple[str, int] | None] = {
    "lvoc": None,
    "wsls": None,
    "sr": None,
    "keys": None,
    "hybrid": ("lvoc", 3),
    Q_LEARNER: ("wsls", 3),
    FORGETTING: ("lvoc", 20),
}


def run() -> Iterator[Row]:
    seconds: dict[str, float] = {}
    for source, target in TARGETS.items():
        name = resolve(source).name
        seconds[name], tracing, gap = _fitting(source, "paper")
        if target:
            ratio = seconds[name] / seconds[target[0]]
            peer = f"{seconds[target[0]]:.3f} s for {target[0]}"
            cells = peer, f"{ratio:.1f}×", f"at most {target[1]}×"
            yield Row(f"One fit of {name}", f"{seconds[name]:.3f} s", *cells, ratio <= target[1])
        yield from _latents(name, seconds[name], tracing, gap)
    fitting, tracing, gap = _fitting("lvoc", "cued")
    yield Row("One fit of lvoc, with cues", f"{fitting:.3f} s")
    yield from _latents("lvoc, with cues", fitting, tracing, gap)
    for source in TARGETS:
        yield _simulation(source)


def _fitting(source: str, example: str) -> tuple[float, float, float]:
    """The seconds of a person's fit and of their trial-wise variables, and the calibration."""
    trials = lvoc.simulate(source, PEOPLE, 0, design=lvoc.example_design(example), spread=True)
    lvoc.fit(trials[:60], source, 0, workers=1)
    found: list[pd.DataFrame] = []
    fitting = cpu_seconds(lambda: found.append(lvoc.fit(trials, source, 0, workers=1)), 1)
    trace = partial(lvoc.latents, trials, found[0], 0, model=source, workers=1)
    tracing = cpu_seconds(lambda: found.append(trace()), 2)
    table = found[-1][["expected_control", "control"]]
    means = table.groupby(table["expected_control"].rank(method="first", pct=True) // 0.1001).mean()
    gap = (means["expected_control"] - means["control"]).abs().max()
    return fitting / PEOPLE, tracing / PEOPLE, gap


def _latents(name: str, fitting: float, tracing: float, gap: float) -> Iterator[Row]:
    share = tracing / fitting
    cells = f"{1000 * tracing:.1f} ms", f"{1000 * fitting:,.0f} ms a fit", f"{share:.0%}"
    yield Row(f"Trial-wise variables of {name}", *cells, "under 10%", share < 0.1)
    if pd.notna(gap):
        yield Row(f"Calibration of {name}", f"{gap:.3f}", "", "", "within 0.05", bool(gap < 0.05))


def _simulation(source: str) -> Row:
    rates = []
    for design in map(lvoc.example_design, ("paper", "cued")):
        seconds = cpu_seconds(partial(simulate_summaries, source, AGENTS, design=design, workers=1))
        rates.append(AGENTS * design.rewarded_trials / seconds / 1e6)
    work = f"Simulated trials of {resolve(source).name}"
    return Row(work, "{:.1f} million/s; with cues {:.1f}".format(*rates))
