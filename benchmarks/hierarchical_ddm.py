"""The hierarchical diffusion model beside HSSM, and its cost at ten times the participants.

Both fit cavanagh_theta.csv with drift by conflict, a, t and z by participant, and 5% outliers. The
figure is the bulk effective sample size of the slowest group-level parameter per CPU second,
warm-up included; importing and compiling are left out on both sides. HSSM keeps its own default
priors and sampler (PyMC's NUTS), and runs one short chain, so its figure is rough. The second row
leaves out HSSM's warm-up but not ours, which bounds what a longer run could gain it.

HSSM needs Python 3.12: `python3.12`, or the interpreter that LVOC_HSSM_PYTHON names.
"""

import json
import os
import subprocess
import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import lvoc
from benchmarks.measure import Row, cpu_seconds, peer_python, shared
from lvoc.stats import DiffusionFit, hierarchical_ddm
from lvoc.task.outcomes import transfer_outcomes

TARGET = 100
HSSM = """
import json, sys, time
import arviz, hssm, pandas

TUNE = DRAWS = 250
data = pandas.read_csv(sys.argv[1])[["subj_idx", "rt", "response", "conf"]]
data["response"] = 2 * data["response"] - 1
formulas = {name: f"{name} ~ 1 + (1|subj_idx)" for name in "atz"}
formulas["v"] = "v ~ 0 + conf + (0 + conf|subj_idx)"
include = [{"name": name, "formula": formula} for name, formula in formulas.items()]
clock = []
posterior = hssm.HSSM(data, include=include, p_outlier=0.05).sample(
    sampler="pymc", chains=1, cores=1, tune=TUNE, draws=DRAWS, random_seed=1, progressbar=False,
    callback=lambda trace, draw: clock.append(time.process_time()),
    idata_kwargs={"log_likelihood": False},
).posterior
sizes = {
    name: float(arviz.ess(posterior, var_names=[name])[name].min())
    for name in posterior.data_vars
    if not any("subj_idx__factor" in dimension for dimension in posterior[name].dims)
}
print(json.dumps({"ess": sizes, "all": clock[-1] - clock[0], "kept": clock[-1] - clock[TUNE]}))
"""


def hssm_run() -> dict[str, Any]:
    python = peer_python(
        "hssm", "hssm==0.5.*", python=os.environ.get("LVOC_HSSM_PYTHON", "python3.12")
    )
    command = [str(python), "-c", HSSM, str(shared("data/cavanagh_theta.csv"))]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def run() -> Iterator[Row]:
    yield from scaling()
    data = pd.read_csv(shared("data/cavanagh_theta.csv"))
    fits = [_timed(data, {"v": "conf"}, ("z",), seed) for seed in range(3)]
    ours = sum(fit.summary["ess"].min() for fit, _ in fits) / sum(seconds for _, seconds in fits)
    peer = hssm_run()
    for part, label in (("all", "warm-up included"), ("kept", "HSSM's warm-up left out")):
        rate = min(peer["ess"].values()) / peer[part]
        yield Row(
            f"Effective samples per CPU second, {label}",
            f"{ours:.0f}",
            f"HSSM {rate:.2f}",
            f"{ours / rate:,.0f}×",
            f"{TARGET}×",
            ours / rate >= TARGET,
        )


def scaling() -> Iterator[Row]:
    """The report's model, to convergence, on simulated agents whose parameters differ.

    Sampling is extended by half at a time, so the time to convergence moves in steps of that size.
    """
    costs = []
    for n in (30, 300):
        rng = np.random.default_rng(n)
        people: dict[str, Any] = {
            "threshold": rng.normal(2.2, 0.25, n),
            "nondecision": rng.normal(0.4, 0.05, n),
        }
        trials = transfer_outcomes(lvoc.simulate(n=n, seed=n, **people)).dropna(subset="error")
        data = trials.assign(
            subj_idx=trials["participant"], rt=trials["rt_ms"] / 1000, response=1 - trials["error"]
        )
        model = {"v": ["group", "trial_type"], "a": "group"}
        hierarchical_ddm(data[:400], model, ("z", "sv"), max_draws=16)  # compile
        tracemalloc.start()
        fit, seconds = _timed(data, model, ("z", "sv"), seed=0)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        costs.append((seconds, megabytes))
        draws = f"{len(fit.draws):,} draws{'' if fit.converged else ', not converged'}"
        yield Row(
            f"The report's model, {n} participants",
            f"{seconds:.1f} s, {megabytes:.0f} MB ({draws})",
        )
    for name, small, large in zip(("Time", "Peak memory"), *costs, strict=True):
        ratio = large / small
        yield Row(f"{name}, 300 against 30", "", "", f"{ratio:.1f}×", "about 10×", ratio <= 12)


def _timed(
    data: pd.DataFrame, model: Any, include: tuple[str, ...], seed: int
) -> tuple[DiffusionFit, float]:
    fits = []

    def work() -> None:
        fits.append(hierarchical_ddm(data, model, include, seed=seed, workers=1))

    seconds = cpu_seconds(work, repeats=1)
    return fits[0], seconds
