"""Say what reproduces and what does not, from a table of results with a column for each model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lvoc.fitting.calibration import AGENTS, play
from lvoc.fitting.simulation_search import Values
from lvoc.reports.analysis.wording import listed
from lvoc.reports.bustamante.candidates import CANDIDATES, FOLDS, MAIN
from lvoc.reports.bustamante.measurement import human_results
from lvoc.task.design import TRIAL_TYPES
from lvoc.task.published import RESULTS, Z_95

MOST = 17  # of the twenty results, which a model must meet to be said to reproduce them
CLEAR_LEAD = 10  # in misfit


def distances(results: pd.DataFrame) -> pd.DataFrame:
    """Each result's distance from the people's, in their standard errors."""
    printed = pd.DataFrame(RESULTS.values(), list(RESULTS))
    return results.loc[printed.index].sub(printed["value"], axis=0).div(printed["se"], axis=0)


def scores(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each column: how many results it `met`, and its `misfit`."""
    away = distances(results)
    return pd.DataFrame({"met": (away.abs() <= Z_95).sum(), "misfit": (away**2).sum(skipna=False)})


def predictions(results: pd.DataFrame) -> pd.DataFrame:
    """Each main model's results, each from the calibration that was not shown it."""
    return pd.DataFrame(
        {
            name: pd.concat(
                results.loc[list(own), f"{name} without {fold}"] for fold, own in FOLDS.items()
            )
            for name in MAIN
        }
    )


def claims(results: pd.DataFrame) -> Iterator[tuple[bool, str]]:
    """Whether each claim holds, with the evidence."""
    missed, score = ~(distances(results).abs() <= Z_95), scores(results)
    labels, count = human_results()["label"], len(RESULTS)
    for name in (*MAIN, "published"):
        met = score.loc[name, "met"]
        text = f"{CANDIDATES[name].title} meets {met} of the people's {count} results."
        if met < count:
            text += f" It misses: {'; '.join(labels[missed[name]])}."
        yield met >= MOST, text
    for name in ("global_published", "global"):
        changes = results.loc[["wr_control_0_to_20", "wr_control_20_to_50"], name]
        yield (
            not missed.loc[changes.index, name].any(),
            "The paper reports that its global variant makes WR CONTROL drift fall from group to "
            f"group, as people's did, by about 0.38 at each step. With {_source(name)} it changes "
            f"by {listed(f'{change:+.2f}'.replace('-', '−') for change in changes)}.",
        )
    for rival in ("wsls", "sr"):
        ours, theirs = score.loc[["lvoc", rival], "misfit"]
        yield (
            ours + CLEAR_LEAD < theirs,
            f"The paper reports that LVOC fits better than the {CANDIDATES[rival].title.lower()} "
            f"model. Calibrated, their misfits are {ours:.0f} and {theirs:.0f}; lower is better.",
        )


def role_of_control(values: Values, rng: np.random.Generator) -> str:
    """Whether the hybrid errs on BOTH trials for the paper's reason, which is too much control."""
    records = play("hybrid", values, AGENTS, rng)
    both, others = (
        records["control"][records["trial_type"] == TRIAL_TYPES.index(name)].mean()
        for name in ("both", "wr_control")
    )
    verdict = (
        "So part of its excess of errors on BOTH trials comes from control, as the paper proposes."
        if both > others + 0.01
        else "So its excess of errors on BOTH trials comes from the pulls on the keys, and not "
        "from too much control, which is the paper's explanation."
    )
    return (
        f"On a scale from 0 to 1, the hybrid exerts a mean control of {both:.2f} on BOTH trials "
        f"and {others:.2f} on WR CONTROL trials. {verdict} Full control gives it a drift of only "
        f"{values['drift_controlled']:.2f} toward the ink, against {values['drift_automatic']:.2f} "
        "toward the word without control."
    )


def _source(name: str) -> str:
    return "calibrated values" if CANDIDATES[name].free else "the paper's values"
