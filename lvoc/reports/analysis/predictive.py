"""What the fitted models imply, from their posterior draws, to set beside the data."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.figures.latents import courses_of
from lvoc.fitting.latents import latents
from lvoc.fitting.prediction import posterior_values
from lvoc.models import Model
from lvoc.models.seeds import seed_sequence, stream
from lvoc.progress import Progress
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.settings import Settings
from lvoc.task.plan import POOLED_TYPES
from lvoc.task.table import levels_of

if TYPE_CHECKING:
    from lvoc.stats.diffusion.fit import DiffusionFit

Floats = NDArray[np.float64]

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

    def describe(rt: Floats, upper: NDArray[np.bool_]) -> list[float]:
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


def _statistics(rt: Floats, upper: NDArray[np.bool_]) -> list[float]:
    in_time = np.isfinite(rt)
    right, wrong = rt[in_time & upper], rt[in_time & ~upper]

    def quantiles(times: Floats, *shares: float) -> list[float]:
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
    if fits.empty:
        return pd.DataFrame()
    cells = pd.MultiIndex.from_arrays(
        [trials["trial_type"].astype("str").replace(POOLED_TYPES), levels_of(trials)]
    )
    cell, cells = cells.factorize(sort=True)
    tested = trials["phase"].isin(sample.design.test_phases).to_numpy()
    timed = tested & (trials["reshown"].fillna(0).to_numpy() != 1 if "reshown" in trials else True)
    member = np.array([tested, timed])[..., None] & (cell[:, None] == np.arange(len(cells)))
    observed, root, parts = _outcomes(trials), seed_sequence(settings.seed), {}
    for done, model in enumerate(models):
        runs = {run.participant: run for run in model.runs(trials)}
        own = fits[fits["model"] == model.name].to_dict("records")
        people = np.empty((len(own), len(observed), 1 + MODEL_REPLICATES, len(cells)))
        for place, fit in enumerate(own):
            progress("Checking the fitted models", done * len(own) + place, len(fits))
            run, values = runs[fit["participant"]], posterior_values(model, fit, MODEL_REPLICATES)
            played = model.replay(values, trials, run, stream(root, run.participant))
            people[place] = _cell_means(observed[:, run.rows], played, member[:, run.rows])
        parts[model.name] = _over_people(people, cells)
    means = pd.concat(parts, names=["model", "statistic", "trial_type", "level"]).dropna(subset=0)
    checks = means[[0]].set_axis(["observed"], axis="columns")
    spread = means.drop(columns=0).quantile([0.5, 0.025, 0.975], axis="columns").T
    checks[["predicted", "low", "high"]] = spread.to_numpy()
    checks["inside"] = checks["observed"].between(checks["low"], checks["high"])
    return checks.reset_index()


def _outcomes(trials: pd.DataFrame) -> Floats:
    """A row of errors and a row of times, with NaN for time-outs and other keys."""
    errors = 1 - trials["goal_consistent"].to_numpy(float, na_value=np.nan)
    return np.array([errors, np.where(np.isnan(errors), np.nan, trials["rt_ms"])])


@np.errstate(invalid="ignore")  # a cell without responses has no mean
def _cell_means(own: Floats, played: pd.DataFrame, member: NDArray[np.bool_]) -> Floats:
    """[statistic, the participant and then each replay, cell]."""
    replays = _outcomes(played).reshape(len(own), -1, own.shape[1])
    values = np.concatenate([own[:, None], replays], axis=1)
    means: Floats = np.nan_to_num(values) @ member / (1.0 * np.isfinite(values) @ member)
    return means


@np.errstate(invalid="ignore")
def _over_people(people: Floats, cells: pd.MultiIndex) -> pd.DataFrame:
    """A row per statistic and cell. A person's replays count only where the person has a mean."""
    counted = np.isfinite(people) & np.isfinite(people[:, :, :1])
    means = np.where(counted, people, 0).sum(axis=0) / counted.sum(axis=0)
    tables = (pd.DataFrame(each.T, cells) for each in means)
    return pd.concat(dict(zip(("error_rate", "rt_ms"), tables, strict=True)))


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
    trials = sample.trials[sample.trials["participant"].isin(people)].reset_index(drop=True)
    return trials, fits[fits["participant"].isin(people)]
