"""The paper's fit of LVOC to the groups' drift rates, against its alternatives."""

from typing import TYPE_CHECKING

import pandas as pd

from lvoc.errors import InputError
from lvoc.figures.drifts import model_drift_figure
from lvoc.figures.model_selection import titles_of
from lvoc.progress import Progress
from lvoc.reports.analysis.diffusion import Diffusion
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.settings import SKIPPED, Settings
from lvoc.reports.html import Page
from lvoc.task import published

if TYPE_CHECKING:
    from lvoc.fitting.group import GroupFit

STRONG_LEAD = 6  # in BIC points (Kass & Raftery, 1995)
_PUBLISHED_BICS = {"drifts": published.DRIFT_BICS, "responses": published.RESPONSE_BICS}


def fit(
    sample: Sample, diffusion: Diffusion | str, settings: Settings, progress: Progress
) -> "GroupFit | str":
    """The fit, or the reason that there is none."""
    if "group-fit" in settings.skip:
        return SKIPPED
    if isinstance(diffusion, str):
        return "It is fitted to the diffusion model's drifts, and there are none."
    if not diffusion.fit.converged:
        return "It is fitted to the diffusion model's drifts, which did not converge."
    from lvoc.fitting.group import Population, fit_group
    from lvoc.fitting.group.diffusion import OUTLIER

    if settings.outlier != OUTLIER:
        return f"It needs the diffusion model's usual share of outliers, which is {OUTLIER}."
    means, groups = diffusion.fit.summary["mean"], diffusion.drifts["group"].unique()
    population = Population(
        threshold=means[[f"a({group})" for group in groups]].mean(),
        threshold_sd=means["a_std"],
        drift_noise=means["sv"],
        nondecision=means["t"],
        start=means["z"],
    )
    try:
        return fit_group(
            diffusion.drifts[["group", "trial_type", "drift"]],
            population,
            trials=sample.trials,
            seed=settings.seed,
            workers=settings.workers,
            progress=progress,
        )
    except InputError as reason:
        return f"The fit was refused: {reason}."


def predicted(fitted: "GroupFit | str") -> pd.DataFrame | None:
    return None if isinstance(fitted, str) else fitted.predicted()


def write(page: Page, fitted: "GroupFit | str") -> None:
    page.heading("The group LVOC fit")
    if isinstance(fitted, str):
        page.text(f"There is no group fit, and so no Figure 7. {fitted}")
        return

    page.text(
        "As in the paper, each model's parameters are those at which simulated experiments best "
        "match the groups' drifts. The simulated people's drifts, thresholds and non-decision time "
        "are measured by the same diffusion model as the participants' were. The stimulus-response "
        "model has no drift, so it is compared with LVOC on the error rates."
    )
    table = fitted.comparison
    titled = table.assign(model=titles_of(table["model"]))
    for target, fits in titled.groupby("fitted_to"):
        page.text(_winner(str(target), fits))
    printed = [_PUBLISHED_BICS[row.fitted_to].get(row.model) for row in table.itertuples()]
    shown = pd.DataFrame(
        {
            "Model": titled["model"],
            "Fitted to": table["fitted_to"],
            "BIC": table["bic"],
            "± noise": table["bic_se"],
            "Published BIC": pd.Series(printed, dtype=float),
            "Converged": table["converged"],
            "Parameters": [_parameters(row) for _, row in table.iterrows()],
        }
    )
    page.table(
        "group_fit",
        table.assign(published_bic=printed),
        "The BIC scores a fit, with a penalty for each parameter; lower is better. Compare BICs "
        "only within one kind of target; the published ones show the paper's "
        "ranking. Noise is the standard error from simulation, and brackets hold 90% intervals. "
        "The population fit estimates parameters more precisely, since it sees every trial.",
        shown=shown,
        formats=dict.fromkeys(["BIC", "± noise", "Published BIC"], ",.1f"),
    )
    page.notes(f"{r.model}, on {r.fitted_to}: {r.note}" for r in titled.itertuples() if r.note)
    page.attach("group_fit_predictions", fitted.cells)
    page.figure(
        "figure7",
        model_drift_figure(fitted.predicted("lvoc-global")),
        "Figure 7. The drifts of the fitted global variant, which learns the general value of "
        "control at a rate of its own. Each bar is the standard deviation between simulated "
        "experiments. The paper reports that WR CONTROL falls from left to right.",
    )


def _parameters(row: pd.Series) -> str:
    names = [name for name in row.dropna().index if f"{name}_low" in row]
    return "; ".join(
        f"{name} {row[name]:z.2f}"
        + f" [{row[f'{name}_low']:z.2f}, {row[f'{name}_high']:z.2f}]" * pd.notna(row[f"{name}_low"])
        for name in names
    ).replace("-", "−")


def _winner(target: str, fits: pd.DataFrame) -> str:
    if (fits["observations"] <= fits["free_parameters"]).any():
        return f"There are too few {target} to compare the models on."
    ranked = fits.sort_values("bic")
    best, second = ranked.iloc[0], ranked.iloc[1]
    lead = second["bic"] - best["bic"]
    if lead < max(STRONG_LEAD, 2 * (best["bic_se"] ** 2 + second["bic_se"] ** 2) ** 0.5):
        return (
            f"On the {target}, {best['model']} fits best, but a lead of {lead:,.1f} BIC points is "
            f"too small to choose it over {second['model']}."
        )
    doubt = "" if fits["converged"].all() else " Not every search converged, so this may be wrong."
    return (
        f"On the {target}, {best['model']} fits best, {lead:,.1f} BIC points ahead of "
        f"{second['model']}.{doubt}"
    )
