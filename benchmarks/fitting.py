"""The CPU time of one fit with its transfer score, by model and by the length of the run."""

import importlib.util
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import lvoc
from benchmarks.measure import Row, cpu_seconds, shared
from lvoc.fitting.recovery import ranges
from lvoc.fitting.specification import specify
from lvoc.task.design import PAPER, Design

AGENTS, FEW = 12, 4
EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
TENFOLD = Design(mapping_trials=1600, transfer_trials=2000)


def run() -> Iterator[Row]:
    reference, base = reference_seconds(), {name: _fits(name)[0] for name in ("lvoc", "wsls")}
    ratio = base["lvoc"] / reference
    times = f"{base['lvoc']:.2f} s", f"{reference:.2f} s (one reference likelihood)"
    yield Row("One LVOC fit", *times, f"{ratio:.2f}×", "0.3× at most", ratio <= 0.3)
    for work, model, agents, design, peer, most in (
        ("A Q-learner", f"{EXAMPLES}/q_learning.py:QLearner", AGENTS, PAPER, "wsls", 3),
        ("hybrid", "hybrid", AGENTS, PAPER, "lvoc", 3),
        ("The forgetting model", f"{EXAMPLES}/forgetting.py:Forgetting", FEW, PAPER, "lvoc", 20),
        ("LVOC on 10× the trials", "lvoc", FEW, TENFOLD, "lvoc", 15),
    ):
        seconds, fits = _fits(model, agents, design)
        ratio, rough = seconds / base[peer], int(fits["status"].eq("unconverged").sum())
        times = f"{seconds:.2f} s, {rough} of {agents} unconverged", f"{base[peer]:.2f} s ({peer})"
        yield Row(work, *times, f"{ratio:.1f}×", f"{most}× at most", ratio <= most and not rough)


def _fits(model: str, agents: int = AGENTS, design: Design = PAPER) -> tuple[float, pd.DataFrame]:
    """The mean time over agents from the recovery ranges, after compiling."""
    (specification,), rng = specify(model), np.random.default_rng(0)
    true = {name: ends.draw(agents, rng) for name, ends in ranges(specification).items()}
    trials = lvoc.simulate(model, agents, 0, design=design, **true)  # type: ignore[arg-type]
    lvoc.log_likelihood(trials[:100], model, design=design)
    start = time.process_time()
    fits = lvoc.fit(trials, model, 0, design=design, workers=1)
    return (time.process_time() - start) / agents, fits


def reference_seconds() -> float:
    spec = importlib.util.spec_from_file_location("reference", shared("reference/lvoc_numpy.py"))
    assert spec and spec.loader
    reference, rng = importlib.util.module_from_spec(spec), np.random.default_rng(0)
    spec.loader.exec_module(reference)
    shown, values = reference.schedule(20, rng), reference.Parameters()
    responses, times, _ = (each[0] for each in reference.simulate(shown[None], values, rng))
    return cpu_seconds(
        lambda: reference.log_likelihood(shown, responses, times, values, rng, 256), 2
    )
