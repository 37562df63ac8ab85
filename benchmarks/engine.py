"""The engine beside a plain NumPy implementation of the same model, and beside ssm-simulators.

Every figure is the least CPU time of a few repeats on one core, after compiling. Both sides draw
their own schedules. The likelihoods are those of three simulated participants, and their
precision is the root mean square over the three of the SD across seeds. A fit includes its
intervals, its BIC, and the second fit that predicts transfer.

ssm-simulators needs Python 3.12: `python3.12`, or the interpreter that LVOC_HSSM_PYTHON names.
"""

import importlib.util
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd

import lvoc
from benchmarks.measure import Row, cpu_seconds, peer_python, shared
from lvoc.models import simulate_summaries
from lvoc.task.design import PAPER
from lvoc.task.table import coded

AGENTS, REFERENCE_AGENTS = 6000, 150
SEEDS, REFERENCE_SEEDS = 40, 8
DRAWS = 1_000_000
# v, a and z: the model's own process, and one with a weak drift and a biased start.
PROCESSES = ((1.4, 2.27, 0.5), (0.5, 2.0, 0.4))

# ssm-simulators measures `a` from the centre to a bound. Its time step is its default, 1 ms.
_PEER_SAMPLER = """
import json, sys, time
from ssms.basic_simulators.simulator import simulator
v, a, z = json.loads(sys.argv[1])
times = []
for _ in range(3):
    start = time.process_time()
    simulator({"v": v, "a": a / 2, "z": z, "t": 0.0}, model="ddm", n_samples=100_000)
    times.append(time.process_time() - start)
print(100_000 / min(times))
"""


def run() -> Iterator[Row]:
    spec = importlib.util.spec_from_file_location("reference", shared("reference/lvoc_numpy.py"))
    assert spec and spec.loader
    reference = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(reference)
    yield from _simulation(reference)
    yield from _fitting(reference)
    yield from _sampling()


def _rates(work: str, ours: float, peer: float, target: int) -> Row:
    ratio = ours / peer
    return Row(
        work, f"{ours:,.0f}/s", f"{peer:,.0f}/s", f"{ratio:,.0f}×", f"{target}×", ratio >= target
    )


def _simulation(reference: ModuleType) -> Iterator[Row]:
    per_group, rng = REFERENCE_AGENTS // len(PAPER.groups), np.random.default_rng(0)
    seconds = cpu_seconds(
        lambda: reference.transfer_table(reference.Parameters(), per_group, rng), 2
    )
    peer = REFERENCE_AGENTS * PAPER.rewarded_trials / seconds
    for work, function, target in (
        ("Simulated trials, as summaries", simulate_summaries, 300),
        ("Simulated trials, as a table", lvoc.simulate, 100),
    ):
        seconds = cpu_seconds(partial(function, n=AGENTS, preset="published", workers=1))
        yield _rates(work, AGENTS * PAPER.rewarded_trials / seconds, peer, target)


def _fitting(reference: ModuleType) -> Iterator[Row]:
    trials = lvoc.read_trials(shared("data/participants.csv"))
    truths = json.loads(shared("data/participants.json").read_text())
    ours, theirs = [], []
    for name, truth in truths.items():
        own, parameters = trials[trials["participant"] == name], truth["parameters"]
        ours.append(_repeated(partial(lvoc.log_likelihood, own, "lvoc", **parameters), SEEDS))
        theirs.append(_repeated(_reference_likelihood(reference, own, parameters), REFERENCE_SEEDS))
    (seconds, variance), (peer, peer_variance) = np.mean(ours, axis=0), np.mean(theirs, axis=0)
    yield Row(
        "One likelihood",
        f"{seconds * 1000:.1f} ms, SD {variance**0.5:.2f}",
        f"{peer * 1000:,.0f} ms, SD {peer_variance**0.5:.2f} (256 particles)",
        f"{peer / seconds:,.0f}×",
        "300×, as precise",
        bool(peer / seconds >= 300 and variance <= peer_variance),
    )
    seconds = cpu_seconds(lambda: lvoc.fit(trials, seed=0, workers=1), 2) / len(truths)
    yield Row(
        "One participant's LVOC fit",
        f"{seconds:.2f} s",
        f"{peer:.2f} s a likelihood",
        f"{seconds / peer:.2f} likelihoods",
        "at most 0.3",
        bool(seconds <= 0.3 * peer),
    )


def _repeated(estimate: Callable[[int], float], seeds: int) -> tuple[float, float]:
    """The time of one estimate, and the variance across seeds."""
    found: list[float] = []
    seconds = cpu_seconds(lambda: found.append(estimate(len(found))), seeds)
    return seconds, float(np.var(found, ddof=1))


def _reference_likelihood(
    reference: ModuleType, trials: pd.DataFrame, parameters: dict[str, float]
) -> Callable[[int], float]:
    shown = np.zeros(len(trials), reference.TRIAL)
    shown["word"], shown["ink"] = (
        coded(trials[name], reference.COLORS) for name in ("word", "ink")
    )
    shown["cn_pays"], shown["stake"] = trials["rewarded_task"] == "cn", trials["stake"]
    responses = coded(trials["response"], reference.COLORS)
    times = trials["rt_ms"].fillna(PAPER.deadline_ms).to_numpy() / 1000
    values = reference.Parameters(**parameters)
    return lambda seed: reference.log_likelihood(
        shown, responses, times, values, np.random.default_rng(seed), 256
    )


def _sampling() -> Iterator[Row]:
    newer = os.environ.get("LVOC_HSSM_PYTHON", "python3.12")
    python = peer_python("ssm-simulators", "ssm-simulators==0.15.*", python=newer)
    for process in PROCESSES:
        peer = subprocess.check_output([python, "-c", _PEER_SAMPLER, json.dumps(process)])
        seconds = cpu_seconds(partial(lvoc.ddm.sample, *process, size=DRAWS))
        work = "Diffusion draws, v = {}, a = {}, z = {}".format(*process)
        yield _rates(work, DRAWS / seconds, float(peer), 20)
