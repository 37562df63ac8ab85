"""Simulate one of the 2018 paper's experiments with each model, beside the paper's values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lvoc.figures.lieder import run_label
from lvoc.fitting.simulation_search import Values
from lvoc.models.general.parameters import RULES
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.parallel import map_all
from lvoc.progress import Progress, silent
from lvoc.reports.lieder.measures import Sample, averaged
from lvoc.reports.lieder.refit import misfit, refit
from lvoc.reports.lieder.targets import RT_SHARE, Experiment, Target

SEEDS = 10  # so an effect that is not there passes on all of them about once in a thousand


class Run(NamedTuple):
    model: str
    parameters: str  # where they come from
    values: Values  # those that differ from the paradigm's defaults, which are the printed ones


class Results(NamedTuple):
    values: pd.DataFrame  # a row for each run and measure
    runs: pd.DataFrame  # a row for each run: its misfit and its free parameters
    trials: int  # simulated in all


def results(
    experiment: Experiment, *, seed: Seed, workers: int | None = None, progress: Progress = silent
) -> Results:
    """Every value comes from fresh seeds, which no search has seen."""
    root, trials = seed_sequence(seed), list[int]()

    def check(run: Run) -> pd.DataFrame:
        def measure(number: int) -> dict[str, float]:
            rng = stream(root, "check", run.model, run.parameters, number)
            sample = Sample(run.model, run.values, experiment.participants, rng, trials=trials)
            return averaged(experiment.measure(sample))

        stage = f"Simulating {run_label(run.model, run.parameters)}"
        by_seed = map_all(
            measure, range(SEEDS), stage=stage, workers=workers, progress=progress, threads=True
        )
        return _summary(pd.DataFrame(by_seed), experiment, run)

    if "lvoc" in experiment.free:
        runs = [Run("lvoc", "Table 2", {})]
        runs += [Run("lvoc", label, dict(each)) for label, each in experiment.readings.items()]
    else:
        runs = [Run(model, "as printed", {}) for model in RULES]
    tables = [check(run) for run in runs]
    aims = experiment if "lvoc" in experiment.free else _aimed_at_curve(experiment, tables[0])
    for model in experiment.free:
        rng, stage = stream(root, "refit", model), f"Refitting {RULES[model].title}"
        values = refit(aims, model, rng, trials, workers=workers, stage=stage, progress=progress)
        runs.append(Run(model, "refit", values))
        tables.append(check(runs[-1]))
    rows = [_describe(run, table, aims) for run, table in zip(runs, tables, strict=True)]
    return Results(pd.concat(tables, ignore_index=True), pd.DataFrame(rows), sum(trials))


def _aimed_at_curve(experiment: Experiment, lvoc: pd.DataFrame) -> Experiment:
    """Where the paper prints no numbers, the alternatives are fitted to LVOC's own curve."""
    curve = lvoc[lvoc["measure"].str.startswith("curve")].set_index("measure")["value"]
    targets = {name: Target(value, RT_SHARE * value, fitted=True) for name, value in curve.items()}
    return experiment._replace(targets=targets)


def _summary(by_seed: pd.DataFrame, experiment: Experiment, run: Run) -> pd.DataFrame:
    targets = pd.DataFrame([experiment.targets.get(name, Target()) for name in by_seed])
    value = by_seed.mean().to_numpy()
    near = (value - targets["paper"]).abs() <= targets["margin"]
    return pd.DataFrame(
        {
            "model": run.model,
            "parameters": run.parameters,
            "measure": by_seed.columns,
            "unit": np.where(by_seed.columns.str.startswith("Errors"), "%", "ms"),
            "value": value,
            "se": by_seed.sem().to_numpy(),
            "paper": targets["paper"],
            "margin": targets["margin"],
            "within_margin": near.astype("boolean").where(targets["margin"].notna()),
            "seeds_with_effect": pd.Series((by_seed > 0).sum().to_numpy(), dtype="Int64").where(
                targets["effect"]
            ),
        }
    )


def _describe(run: Run, table: pd.DataFrame, experiment: Experiment) -> dict[str, float | str]:
    found = dict(zip(table["measure"], table["value"], strict=True))
    stand_in = {"relative_cost": RULES[run.model].cost}
    free = [stand_in.get(name, name) for name in experiment.free.get(run.model, {})]
    printed: Mapping[str, Any] = experiment.paradigm.parameters()
    return {
        "model": run.model,
        "parameters": run.parameters,
        "misfit": misfit(found, experiment.targets),
        **{name: printed.get(name, np.nan) for name in free},
        **run.values,
    }
