"""Reading trials and writing the report, as the study grows.

Simulated participants of the paper's design, who differ from each other, in CPU seconds on one
worker with the kernels compiled. Reading is set beside `pandas.read_csv`, which parses the same
file but checks and scores nothing. Each report runs in a process of its own, whose peak memory
includes the trials. The whole report has the default models; the quick one fits no models.
"""

import resource
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

import lvoc
from benchmarks.fitting import reference_seconds
from benchmarks.measure import Row, cpu_seconds
from lvoc.reports.slow_sections import SLOW_SECTIONS
from lvoc.task.columns import MINIMAL

SIZES = (30, 300, 3000)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        csv, parquet = Path(scratch, "trials.csv"), Path(scratch, "trials.parquet")
        trials = lvoc.simulate(n=3000, seed=0)
        trials[list(MINIMAL)].to_csv(csv, index=False)
        trials.to_parquet(parquet)
        for path, peer in ((csv, pd.read_csv), (parquet, pd.read_parquet)):
            ours, theirs = (cpu_seconds(partial(read, path)) for read in (lvoc.read_trials, peer))
            work = f"Read, check and score {len(trials):,} rows of {path.suffix[1:]}"
            yield Row(work, f"{ours:.2f} s", f"pandas, reading only: {theirs:.2f} s")
    yield from reports("quick", tuple(SLOW_SECTIONS))
    yield from reports("whole", ())


def reports(name: str, skip: tuple[str, ...], sizes: tuple[int, ...] = SIZES) -> Iterator[Row]:
    smaller = None
    for n in sizes:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, megabytes = process.submit(_report, n, skip).result()
        row = Row(f"The {name} report, {n:,} participants", f"{seconds:.1f} s, {megabytes:,} MB")
        if smaller:
            row = row._replace(ratio=f"{seconds / smaller:.1f}× a tenth's time")
        elif not skip:
            unit = reference_seconds()
            peer = f"{unit:.2f} s (one reference likelihood)"
            ratio = seconds / unit
            row = row._replace(peer=peer, ratio=f"{ratio:.0f}×", target="≤ 40×", met=ratio <= 40)
        yield row
        smaller = seconds


def _report(n: int, skip: tuple[str, ...]) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as scratch:
        report = partial(lvoc.analyze, output=scratch, skip=skip, seed=0, workers=1)
        report(lvoc.simulate(n=3, seed=0))  # loads the libraries and the kernels
        seconds = cpu_seconds(partial(report, lvoc.simulate(n=n, seed=0, spread=True)), repeats=1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
