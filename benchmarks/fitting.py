"""The CPU time of one fit with its transfer score, by model, by design and by who played."""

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
        ("LVOC on 10× the trials", "lvoc", AGENTS, TENFOLD, "lvoc", 15),
        ("LVOC on the cued design", "lvoc", AGENTS, lvoc.example_design("cued"), "lvoc", None),
    ):
        yield _row(work, *_fits(model, agents, design), base[peer], peer, most)
    for player in ("hybrid", "keys"):
        trials = lvoc.simulate(player, AGENTS, 0, spread=True)
        seconds, fits = _timed(trials, "lvoc", PAPER, 0)
        yield _row(f"LVOC on agents of {player}", seconds, fits, base["lvoc"], "lvoc", None)
        gaps = (fits["log_evidence"] - _timed(trials, "lvoc", PAPER, 1)[1]["log_evidence"]).abs()
        yield Row(
            "Their evidence with another seed",
            f"off by {gaps.mean():.2f}, at most {gaps.max():.2f}",
        )


def _row(
    work: str, seconds: float, fits: pd.DataFrame, base: float, peer: str, most: int | None
) -> Row:
    ratio, rough = seconds / base, int(fits["status"].eq("unconverged").sum())
    times = f"{seconds:.2f} s, {rough} of {len(fits)} unconverged", f"{base:.2f} s ({peer})"
    target = f"{most}× at most, converged" if most else "converged"
    return Row(work, *times, f"{ratio:.1f}×", target, ratio <= (most or ratio) and not rough)


def _fits(model: str, agents: int = AGENTS, design: Design = PAPER) -> tuple[float, pd.DataFrame]:
    """To the model's own agents, from the recovery ranges."""
    (specification,), rng = specify(model), np.random.default_rng(0)
    true = {name: ends.draw(agents, rng) for name, ends in ranges(specification).items()}
    trials = lvoc.simulate(model, agents, 0, design=design, **true)  # type: ignore[arg-type]
    return _timed(trials, model, design, 0)


def _timed(
    trials: pd.DataFrame, model: str, design: Design, seed: int
) -> tuple[float, pd.DataFrame]:
    """The mean time of a fit, after compiling."""
    lvoc.fit(trials[:100], model, design=design)
    start = time.process_time()
    fits = lvoc.fit(trials, model, seed, design=design, workers=1)
    return (time.process_time() - start) / len(fits), fits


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
