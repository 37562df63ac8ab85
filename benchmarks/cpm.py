"""The manual's Q-learner, fitted to the same simulated choices by lvoc and by cpm-toolbox.

cpm gets its compiled RLRW model with its default priors, and lvoc gets priors with the same bounds,
means and SDs. cpm's separate fits are timed with its default options, and tuned: with its cheaper
Hessian and a start at the priors' centre. Its hierarchical fit is timed tuned, and with one chain
and a looser tolerance than its default.
"""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lvoc
from benchmarks.measure import Row, cpu_seconds, peer_python
from lvoc.models import resolve

PEOPLE, STUDIES = 60, 3
NAMES = ["learning_rate", "inverse_temperature"]
WORKS = {
    "default": "separate fits (cpm's defaults)",
    "separate": "separate fits (cpm tuned)",
    "together": "hierarchical fit (cpm tuned)",
}
MODEL = f"{Path(__file__).parents[1] / 'docs' / 'examples' / 'q_learning.py'}:QLearner"

_PEER = """
import json, sys, time, warnings
import numpy as np, pandas as pd
from cpm.applications.reinforcement_learning import RLRW
from cpm.hierarchical import EmpiricalBayes
from cpm.optimisation import FminBound, minimise

warnings.simplefilter("ignore")
np.random.seed(0)
data = pd.read_csv(sys.argv[1])

TUNED = {"hessian": "finite_differences", "initial_guess": [0.5, 5]}

def optimiser(data, options=TUNED):
    model = RLRW(data[data.ppt == 0], 16)
    for parameters in (model.parameters, model.__init_parameters__):
        parameters.update(values=np.zeros(16))
    return FminBound(
        model=model, data=data.groupby("ppt"), minimisation=minimise.LogLikelihood.bernoulli,
        prior=True, ppt_identifier="ppt", approx_grad=True, **options,
    )

def default(data):
    return separate(data, {})

def separate(data, options=TUNED):
    fits = optimiser(data, options)
    fits.optimise(display=False)
    return pd.DataFrame(fits.parameters), [fit["log_likelihood"] for fit in fits.fit]

def together(data):
    fits = EmpiricalBayes(optimiser(data), tolerance=1e-3, chain=1, quiet=True, start="prior_mean")
    fits.optimise()
    return fits.fit[fits.fit.iteration == fits.fit.iteration.max()], None

default(data[data.ppt < 2])
found = {}
for work in (default, separate, together):
    start = time.process_time()
    estimates, likelihoods = work(data)
    seconds = time.process_time() - start
    values = estimates[["alpha", "temperature"]].values.tolist()
    found[work.__name__] = [seconds, values, likelihoods]
print(json.dumps(found))
"""


def run() -> Iterator[Row]:
    python = peer_python("cpm-toolbox", "cpm-toolbox[numba]==0.26.*")
    model = resolve(MODEL)
    # Choices alone are compared, so the agents' timing is known and they never lapse.
    defaults = {each.name: each.default for each in model.parameters if each.name not in NAMES}
    options: dict[str, Any] = {"fixed": defaults | {"lapse": 0}, "seed": 0, "workers": 1}
    options["priors"] = {NAMES[0]: (0, 1, 0.5, 1.08), NAMES[1]: (0, 10, 5, 1.08)}
    truths, results = [], []
    for study in range(STUDIES):
        rng = np.random.default_rng(study)
        true = pd.DataFrame({NAMES[0]: rng.uniform(0.05, 0.6, PEOPLE)})
        true[NAMES[1]] = rng.uniform(1, 8, PEOPLE)
        trials = lvoc.simulate(model, PEOPLE, study, lapse=0, **true.to_dict("list"))
        theirs = _peer(python, trials)
        _check_same_model(trials, *theirs["separate"][1:])
        separate = partial(lvoc.fit, trials, model, predict_transfer=False, **options)
        together = partial(lvoc.fit_population, trials, model, **options)
        ours = {"separate": separate(), "together": together().participants}
        seconds = {"separate": cpu_seconds(separate, 1), "together": cpu_seconds(together, 1)}
        ours["default"], seconds["default"] = ours["separate"], seconds["separate"]
        truths.append(true)
        results.append({k: (seconds[k], ours[k][NAMES], *theirs[k][:2]) for k in ours})
    truth = pd.concat(truths).to_numpy()
    for key, work in WORKS.items():
        own, estimates, peer, peer_estimates = zip(*(each[key] for each in results), strict=True)
        ratio = sum(peer) / sum(own)
        times = f"{np.mean(own):.2f} s", f"{np.mean(peer):.2f} s"
        yield Row(f"Q-learner, {PEOPLE} people, {work}", *times, f"{ratio:.1f}×", "2×", ratio >= 2)
        both = np.vstack(estimates), np.vstack(peer_estimates)
        for at, name in enumerate(NAMES):
            errors = [np.sqrt(np.mean(np.square(each - truth)[:, at])) for each in both]
            r = [np.corrcoef(each[:, at], truth[:, at])[0, 1] for each in both]
            mine, its = (f"RMSE {e:.3f}, r {c:.3f}" for e, c in zip(errors, r, strict=True))
            ratio = errors[1] / errors[0]
            yield Row(f"Recovery of {name}, {work}", mine, its, f"{ratio:.2f}×", "1×", ratio >= 1)


def _peer(python: Path, trials: pd.DataFrame) -> dict[str, Any]:
    """Each ink is a bandit whose two arms are reading and naming."""
    answered = trials[trials["response"].notna()]
    ink, paid = answered["ink"].cat.codes, (answered["points"] > 0).astype(int)
    named = (answered["response"] == answered["ink"]).astype(int)
    columns = {"arm_0": 2 * ink + 1, "arm_1": 2 * ink + 2, "reward_0": paid, "reward_1": paid}
    table = pd.DataFrame(columns).assign(response=named, observed=named)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "choices.csv")
        table.assign(ppt=answered["participant"].cat.codes).to_csv(file, index=False)
        done = subprocess.run([python, "-c", _PEER, file], check=True, stdout=subprocess.PIPE)
    found: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return found


def _check_same_model(
    trials: pd.DataFrame, estimates: list[list[float]], likelihoods: list[float]
) -> None:
    """At cpm's estimates, the two log likelihoods may differ only by that of the times."""
    model, rng = resolve(MODEL), np.random.default_rng(0)
    for own, (rate, gain), theirs in zip(model.runs(trials), estimates, likelihoods, strict=True):
        values = model.values(2, {NAMES[0]: rate, NAMES[1]: [gain, 0], "lapse": 0})
        fitted, guessing = model.scores(values, own, rng, 1)[:, 0]
        if abs(fitted - guessing + own.responses * np.log(0.5) - theirs) > 1e-3:
            raise RuntimeError(f"the two Q-learners differ for {own.participant}")
