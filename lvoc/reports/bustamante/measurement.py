"""Measure fresh agents as the 2021 paper measured people, beside its printed results."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lvoc.fitting.calibration import AGENTS, CHECKS, play, quick_results
from lvoc.fitting.group.fit import cells_of
from lvoc.fitting.group.targets import PER_GROUP
from lvoc.fitting.group.transfer import Transfer
from lvoc.fitting.simulation_search import Values
from lvoc.models.simulation import simulate, simulate_records
from lvoc.progress import Progress
from lvoc.reports.analysis.diffusion import papers_model
from lvoc.reports.bustamante.candidates import Candidate
from lvoc.reports.hypotheses import PAPER_TESTS
from lvoc.reports.regressions import regressions
from lvoc.task.design import PAPER
from lvoc.task.outcomes import TYPE_NAMES, transfer_outcomes
from lvoc.task.published import CHANGES, GROUPS, PARTICIPANTS, RESULTS, Z_95

QUICK_AGENTS = 4 * AGENTS
MOST_DRAWS = 256  # in each chain; only the contrasts' means and SDs are wanted, and they mix fast


class Measured(NamedTuple):
    results: pd.Series  # RESULTS, and then the CHECKS
    cells: pd.DataFrame
    errors: pd.Series | None = None  # the results' standard errors in a study of the paper's size
    quick: pd.Series | None = None  # what the approximations say of the same agents


def human_results() -> pd.DataFrame:
    """By result: its `measure`, `label`, the `human` value and its 95% interval."""
    about = [("regression", PAPER_TESTS[name].label) for name in RESULTS if name in PAPER_TESTS]
    for kind, lower, higher in CHANGES:
        what = f"{TYPE_NAMES[kind]} drift" if kind in TYPE_NAMES else "Threshold"
        about.append((f"{what.split()[-1].lower()}_change", f"{what}, {lower}% → {higher}%"))
    value, se, _ = np.transpose(list(RESULTS.values()))
    table = pd.DataFrame(about, pd.Index(RESULTS, name="result"), ["measure", "label"])
    return table.assign(human=value, human_low=value - Z_95 * se, human_high=value + Z_95 * se)


def measure_quickly(candidate: Candidate, values: Values, rng: np.random.Generator) -> Measured:
    return _approximately(play(candidate.model, candidate.held | values, QUICK_AGENTS, rng))


def measure_fully(
    model: str, values: Values, seed: int, workers: int | None, progress: Progress
) -> Measured:
    """With the mixed regressions and the hierarchical diffusion model that the report uses."""
    options: dict[str, Any] = {"spread": True, "workers": workers, **values}
    quick = _approximately(simulate_records(model, AGENTS, seed, **options))
    trials = simulate(model, AGENTS, seed, **options)
    sampling = {"seed": seed, "max_draws": MOST_DRAWS, "workers": workers, "progress": progress}
    _, fitted = papers_model(transfer_outcomes(trials), PAPER, **sampling)
    found = regressions(trials, PAPER_TESTS, corrected=False)[["estimate", "se"]].values.tolist()
    for kind, *pair in CHANGES:
        lower, higher = (f"a({g})" if kind == "threshold" else f"v({g}.{kind})" for g in pair)
        found.append(fitted.contrast(higher, lower)[:2])
    estimates, errors = (pd.Series(part, list(RESULTS)) for part in zip(*found, strict=True))
    results = pd.concat([estimates, quick.results[list(CHECKS)]])
    return Measured(results, quick.cells, errors * (AGENTS / PARTICIPANTS) ** 0.5, quick.results)


def _approximately(records: Any) -> Measured:
    cells = cells_of(Transfer.of(records, PAPER), GROUPS, np.full(len(GROUPS), PER_GROUP))
    return Measured(pd.Series(quick_results(records), [*RESULTS, *CHECKS]), cells)
