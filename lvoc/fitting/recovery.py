"""Simulate participants with known parameters and models, fit them, and count what comes back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lvoc.fitting.comparison import winners
from lvoc.fitting.participants import fit_specified
from lvoc.fitting.specification import Specification
from lvoc.models.seeds import seed_sequence, stream
from lvoc.progress import Progress, silent
from lvoc.task.design import Design

UNDECIDED = "undecided"  # some model's fit was refused
_CENTRAL_SCORES = np.array([-1.28, 1.28])  # the central 80% of a prior


class Range(NamedTuple):
    low: float
    high: float
    scale: str  # linear or log

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if self.scale == "log":
            return np.exp(rng.uniform(np.log(self.low), np.log(self.high), count))
        return rng.uniform(self.low, self.high, count)


def ranges(specification: Specification) -> dict[str, Range]:
    """Where the true values of the free parameters are drawn.

    That is a parameter's recovery range, or the centre of its prior if it has no such range or has
    been given another prior. The lapse rate keeps its default, since people lapse so rarely.
    """
    found = {}
    for name, prior in specification.priors.items():
        parameter = specification.model.parameter(name)
        usual = prior == parameter.prior
        ends = parameter.recovery if usual else None
        if ends or not (usual and name == "lapse"):
            low, high = ends or map(float, prior.value_at(_CENTRAL_SCORES))
            found[name] = Range(low, high, "log" if parameter.log_scale and low > 0 else "linear")
    return found


def simulate_and_fit(
    specifications: Sequence[Specification],
    counts: Mapping[str, int],
    seed: int,
    *,
    design: Design | None = None,
    most_particles: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Every model's fits to `counts[name]` agents of each, with `generated_by` and NAME_true."""
    root, tables, truths = seed_sequence(seed), [], []
    for specification in specifications:
        model = specification.model
        if not (count := counts[model.name]):
            continue
        rng = stream(root, "recovery", model.name)
        true = {name: ends.draw(count, rng) for name, ends in ranges(specification).items()}
        values, agents = model.values(count, specification.fixed | true), rng.integers(2**63)
        trials = model.simulate(
            values, seed_sequence(agents), design=design, workers=workers, progress=silent
        )
        places, ids = pd.factorize(trials["participant"])
        who = pd.Index([f"{model.name}-{each}" for each in ids])
        tables.append(trials.assign(participant=pd.Categorical.from_codes(places, who)))
        truths.append(pd.DataFrame(true, who).add_suffix("_true").assign(generated_by=model.name))
    fits = fit_specified(
        pd.concat(tables, ignore_index=True),
        specifications,
        seed,
        design=design,
        predict_transfer=False,
        most_particles=most_particles,
        workers=workers,
        cluster=cluster,
        progress=progress,
    )
    fits = fits.drop(columns=["transfer_log_likelihood", "draws"])
    return fits.join(pd.concat(truths), on="participant")


def own_fits(fits: pd.DataFrame, model: str) -> pd.DataFrame:
    """A model's fits to its own agents. Doubtful fits stay in; a refusal has no estimates."""
    own = (fits["model"] == model) & (fits["generated_by"] == model)
    return fits[own & (fits["status"] != "refused")]


def parameter_recovery(fits: pd.DataFrame, specifications: Sequence[Specification]) -> pd.DataFrame:
    """A row for each varied parameter of each model; `r` is on the scale it was drawn on."""
    rows, generators = [], set(fits["generated_by"])
    for specification in (each for each in specifications if each.model.name in generators):
        own = own_fits(fits, specification.model.name)
        for name, ends in ranges(specification).items():
            true, estimate, low, high = (own[name + end] for end in ("_true", "", "_low", "_high"))
            logged = ends.scale == "log"
            rows.append(
                {
                    "model": specification.model.name,
                    "parameter": name,
                    "from": ends.low,
                    "to": ends.high,
                    "scale": ends.scale,
                    "participants": len(own),
                    "r": _r(np.log(true), np.log(estimate)) if logged else _r(true, estimate),
                    "r_linear": _r(true, estimate),
                    "coverage": true.between(low, high).mean(),
                    "bias": (estimate - true).mean(),
                    "median_width": (high - low).median(),
                    "flagged": own["unidentified"].str.contains(rf"\b{name}\b").mean(),
                }
            )
    return pd.DataFrame(rows)


def confusion(fits: pd.DataFrame, criterion: str = "best") -> pd.DataFrame:
    """A row for each generating model: how many of its agents each fitted model wins."""
    source = fits.groupby("participant", sort=False)["generated_by"].first()
    best = winners(fits).set_index("participant")[criterion]
    counts = pd.crosstab(source, best.fillna(UNDECIDED)).reindex(
        index=source.unique(), columns=[*fits["model"].unique(), UNDECIDED], fill_value=0
    )
    recovered = [counts.loc[model, model] / counts.loc[model].sum() for model in counts.index]
    return counts.assign(recovered=recovered).rename_axis(columns=None).reset_index()


def _r(true: pd.Series, estimate: pd.Series) -> float:
    return float(true.corr(estimate, min_periods=3))
