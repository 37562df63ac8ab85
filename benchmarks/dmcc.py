"""The manual's recipe on six real people: the time of one person's fit, and what the fits predict.

The item-specific effect is how much faster correct incongruent trials are in mostly incongruent
inks. It is simulated from the separate fits, and from pooled ones without and with an effort cost.
"""

import contextlib
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import lvoc
from benchmarks.measure import Row, shared
from lvoc import paradigms

REPEATS = 1000


def recipe() -> dict[str, Any]:
    """What the recipe defines before it fits."""
    manual = (Path(__file__).parents[1] / "docs" / "paradigms.md").read_text("utf-8")
    names: dict[str, Any] = {}
    with contextlib.chdir(shared("data")):
        exec(re.findall(r"```py\n(.*?)fits = ", manual, re.DOTALL)[0], names)
    return names


def run() -> Iterator[Row]:
    names = recipe()
    paradigm, trials, free = names["ItemSpecific"](), names["trials"], names["free"]

    def effect(table: pd.DataFrame) -> str:
        found = names["item_effect"](table)
        return f"{found.mean():.0f} ± {found.sem():.0f} ms, above 0 in {(found > 0).sum()}"

    def predicted(fits: pd.DataFrame) -> str:
        return effect(paradigms.predict(paradigm, trials, fits, REPEATS, seed=1))

    yield Row("Effect in the people", effect(trials))
    paradigms.fit(paradigm, trials.head(50), free, seed=1, workers=1)  # compiles
    start = time.process_time()
    fits = paradigms.fit(paradigm, trials, free, seed=1, workers=1)
    seconds, ok = (time.process_time() - start) / len(fits), (fits["status"] == "ok").sum()
    ours = f"{seconds:.1f} CPU s; {ok} of {len(fits)} converged"
    yield Row("One person's fit", ours, target="at most 4.2 s", met=seconds <= 4.2)
    yield Row("Effect from separate fits", predicted(fits))
    for label, more in (("pooled with an effort cost", {"effort_cost": (-5, 5)}), ("pooled", {})):
        model = paradigms.Controller(paradigm)
        pooled = lvoc.fit_population(
            trials, model, seed=1, priors=free | more, most_particles=1024, workers=1
        )
        evidence = pooled.separate["log_evidence"].round(1).tolist()
        yield Row(f"Effect, {label}", predicted(pooled.participants))
        yield Row(f"Converged, {label}", " ".join([str(pooled.converged), *pooled.notes]))
        yield Row(f"Separate log evidences, {label}", str(evidence))
        for name, (mean, low, high) in pooled.summary[["mean", "low", "high"]].iterrows():
            yield Row(f"{name}, {label}", f"{mean:.2f} [{low:.2f}, {high:.2f}]")
