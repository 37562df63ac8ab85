"""Reading trials and writing the report, as the study grows.

Simulated participants of the paper's design, in CPU seconds of one warm process. Reading is set
beside `pandas.read_csv`, which parses the same file but checks and scores nothing. The report
leaves out the diffusion model and the fits, which have their own benchmarks.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import lvoc
from benchmarks.measure import Row, cpu_seconds
from lvoc.reports.slow_sections import SLOW_SECTIONS
from lvoc.task.columns import MINIMAL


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

        smaller = None
        for n in (30, 300, 3000):
            study = lvoc.simulate(n=n, seed=0)
            report = partial(lvoc.analyze, study, Path(scratch, "report"), skip=SLOW_SECTIONS)
            seconds = cpu_seconds(report, repeats=2)
            row = Row(f"The quick report, {n:,} participants", f"{seconds:.1f} s")
            if smaller:
                growth = seconds / smaller
                row = row._replace(
                    ratio=f"{growth:.1f}× a tenth's time", target="≤ 10×", met=growth <= 10
                )
            yield row
            smaller = seconds
