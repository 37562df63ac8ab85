"""What the fitted models imply, from their posterior draws, to set beside the data."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.figures.latents import courses_of
from lvoc.fitting.latents import latents
from lvoc.fitting.prediction import replay
from lvoc.models import Model
from lvoc.progress import Progress
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.settings import Settings
from lvoc.task.design import Design
from lvoc.task.plan import POOLED_TYPES
from lvoc.task.table import levels_of

if TYPE_CHECKING:
    from lvoc.stats.diffusion.fit import DiffusionFit

STATISTICS = {
    "error_rate": "Share of errors",
    "consistent_q10": "Correct RT, 10th percentile (s)",
    "consistent_q50": "Correct RT, median (s)",
    "consistent_q90": "Correct RT, 90th percentile (s)",
    "inconsistent_q50": "Error RT, median (s)",
}
REPLICATES, ROWS_AT_ONCE = 200, 1_000_000
FEWEST_FOR_A_QUANTILE = 5
MODEL_REPLICATES, MOST_REPLAYED = 100, 200


def predictive_checks(
    fit: "DiffusionFit", data: pd.DataFrame, seed: int, progress: Progress
) -> pd.DataFrame:
    """For the diffusion model's cells: what was observed, and the replicates' median and range."""
    cells = dict(sorted(data.groupby(["trial_type", "group"], observed=True).indices.items()))

    def describe(rt: NDArray[np.float64], upper: NDArray[np.bool_]) -> list[float]:
        return [value for rows in cells.values() for value in _statistics(rt[rows], upper[rows])]

    observed = describe(data["rt"].to_numpy(), (data["response"] == 1).to_numpy())
    replicates: list[list[float]] = []
    while (done := len(replicates)) < REPLICATES:
        progress("Checking the diffusion model", done, REPLICATES)
        count = min(max(ROWS_AT_ONCE // len(data), 1), REPLICATES - done)
        copies = fit.predict(count, seed * REPLICATES + done)
        rt, upper = np.full((count, len(data)), np.inf), np.zeros((count, len(data)), bool)
        rt[copies["replicate"], copies["row"]] = copies["rt"]
        upper[copies["replicate"], copies["row"]] = copies["response"] == 1
        replicates += map(describe, rt, upper)

    keys = [(name, group, statistic) for name, group in cells for statistic in STATISTICS]
    checks = pd.DataFrame(keys, columns=["trial_type", "group", "statistic"])
    checks["observed"] = observed
    quantiles = pd.DataFrame(replicates).quantile([0.5, 0.025, 0.975])
    checks[["predicted", "low", "high"]] = quantiles.T.to_numpy()
    return checks.assign(inside=checks["observed"].between(checks["low"], checks["high"]))


def _statistics(rt: NDArray[np.float64], upper: NDArray[np.bool_]) -> list[float]:
    in_time = np.isfinite(rt)
    right, wrong = rt[in_time & upper], rt[in_time & ~upper]

    def quantiles(times: NDArray[np.float64], *shares: float) -> list[float]:
        if len(times) < FEWEST_FOR_A_QUANTILE:
            return [np.nan] * len(shares)
        return list(np.quantile(times, shares))

    share = len(wrong) / in_time.sum() if in_time.any() else np.nan
    return [share, *quantiles(right, 0.1, 0.5, 0.9), *quantiles(wrong, 0.5)]


def model_checks(
    sample: Sample, fits: pd.DataFrame, models: list[Model], settings: Settings, progress: Progress
) -> pd.DataFrame:
    """A row per model, cell and statistic: the participants' mean, observed and as replayed."""
    trials, fits = _replayed(sample, fits, settings.seed)
    runs = dict(list(trials.groupby("participant", observed=True)))
    parts, by_name = [], {model.name: model for model in models}
    for done, fit in enumerate(fits.to_dict("records")):
        progress("Checking the fitted models", done, len(fits))
        own = runs[fit["participant"]]
        played = replay(own, fit, MODEL_REPLICATES, settings.seed, model=by_name[fit["model"]])
        parts.append(_cell_means(own, played, sample.design).assign(model=fit["model"]))
    if not parts:
        return pd.DataFrame()
    keys = ["model", "statistic", "trial_type", "level"]
    means = pd.concat(parts).dropna(subset=0).groupby(keys, sort=False).mean()
    checks = means[[0]].set_axis(["observed"], axis="columns")
    spread = means.drop(columns=0).quantile([0.5, 0.025, 0.975], axis="columns").T
    checks[["predicted", "low", "high"]] = spread.to_numpy()
    checks["inside"] = checks["observed"].between(checks["low"], checks["high"])
    return checks.reset_index()


def _cell_means(own: pd.DataFrame, played: pd.DataFrame, design: Design) -> pd.DataFrame:
    """A row per cell and statistic, with the participant in column 0 and then each replay."""

    def stacked(column: str) -> NDArray[np.float64]:
        both = [table[column].to_numpy(float, na_value=np.nan) for table in (own, played)]
        return np.concatenate(both).reshape(-1, len(own))

    errors = 1 - stacked("goal_consistent")
    times = np.where(np.isnan(errors), np.nan, stacked("rt_ms"))
    if "reshown" in own:
        times[:, own["reshown"].fillna(0).to_numpy() == 1] = np.nan
    tested = own["phase"].isin(design.test_phases).to_numpy()
    types = own["trial_type"].astype("str").replace(POOLED_TYPES)
    cells = pd.MultiIndex.from_arrays([types, levels_of(own)], names=["trial_type", "level"])
    values = {"error_rate": errors, "rt_ms": times}
    means = {
        name: pd.DataFrame(each.T, cells)[tested].groupby(cells.names).mean()
        for name, each in values.items()
    }
    return pd.concat(means, names=["statistic"]).reset_index()


def latent_courses(
    sample: Sample, fits: pd.DataFrame, model: Model, settings: Settings, progress: Progress
) -> pd.DataFrame:
    """The model's variables through the experiment, as `courses_of` averages them."""
    trials, fits = _replayed(sample, fits, settings.seed)
    if fits.empty or not model.latents:
        return pd.DataFrame()
    own = fits[fits["model"] == model.name]
    rows = latents(
        trials, own, settings.seed, model=model, workers=settings.workers, progress=progress
    )
    return courses_of(rows, [latent.name for latent in model.latents])


def _replayed(sample: Sample, fits: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials and fits of up to MOST_REPLAYED of those whom every model could fit."""
    refused = fits.loc[fits["status"] == "refused", "participant"]
    people = fits.loc[~fits["participant"].isin(refused), "participant"].unique()
    people = np.random.default_rng(seed).permutation(np.asarray(people))[:MOST_REPLAYED]
    trials = sample.trials
    return trials[trials["participant"].isin(people)], fits[fits["participant"].isin(people)]
