"""The hierarchical diffusion fit: its parameters, Table 4's contrasts, and whether to trust it."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from lvoc import stats
from lvoc.errors import InputError
from lvoc.figures.drifts import drift_figure
from lvoc.figures.predictive import predictive_figure
from lvoc.progress import Progress
from lvoc.reports.analysis import wording
from lvoc.reports.analysis.predictive import STATISTICS, predictive_checks
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.settings import SKIPPED, Settings
from lvoc.reports.html import Page
from lvoc.task import published
from lvoc.task.design import PAPER, Design
from lvoc.task.outcomes import type_name

if TYPE_CHECKING:
    from lvoc.stats.diffusion.fit import DiffusionFit

FEWEST_PARTICIPANTS, FEWEST_TRIALS = 2, 50
THRESHOLD_ARTEFACT = (
    "A change in the fitted threshold does not show that people's caution differs. The model gives "
    "each cell one drift, but a person who switches between the two tasks has two, and the fitted "
    "threshold absorbs the misfit. Simulated groups with the very same threshold differ here too."
)
_MEANINGS = {
    "t": "Non-decision time (s)",
    "z": "Start point (0.5 is unbiased)",
    "sv": "SD of drift between trials",
    "v_std": "SD of drift between participants",
    "a_std": "SD of threshold between participants",
    "t_std": "SD of non-decision time between participants",
    "z_std": "SD of the start point's logit between participants",
}


class Diffusion(NamedTuple):
    fit: "DiffusionFit"
    drifts: pd.DataFrame  # trial_type, group, name, drift, sd
    checks: pd.DataFrame
    outlier: float


def fit(sample: Sample, settings: Settings, progress: Progress) -> Diffusion | str:
    """The fit, or the reason that there is none."""
    if "diffusion" in settings.skip:
        return SKIPPED
    outcomes = sample.outcomes
    timed = outcomes["analysed_rt_ms"] > 0
    people = outcomes.loc[timed, "participant"].nunique()
    if people < FEWEST_PARTICIPANTS or timed.sum() < FEWEST_TRIALS:
        return (
            f"A hierarchical model needs at least {FEWEST_PARTICIPANTS} participants and "
            f"{FEWEST_TRIALS} timed transfer trials."
        )
    progress("Preparing the diffusion model", 0, 1)
    options = {"outlier": settings.outlier, "seed": settings.seed, "workers": settings.workers}
    try:
        data, fitted = papers_model(outcomes, sample.design, progress=progress, **options)
    except InputError as reason:
        return str(reason)
    cells = data.groupby(["trial_type", "group"], observed=True)["response"].mean()
    drifts = (1 - cells).rename("error_rate").reset_index()
    drifts["name"] = [f"v({group}.{name})" for name, group in cells.index]
    drifts[["drift", "sd"]] = fitted.summary.loc[drifts["name"], ["mean", "sd"]].to_numpy()
    checks = predictive_checks(fitted, data, settings.seed, progress)
    return Diffusion(fitted, drifts, checks, settings.outlier)


def papers_model(
    outcomes: pd.DataFrame, design: Design, **options: Any
) -> tuple[pd.DataFrame, "DiffusionFit"]:
    """The rows that the paper's diffusion model takes, and its fit to them."""
    usable = (outcomes["analysed_rt_ms"] > 0) | (outcomes["choice"] == "timeout")
    outcomes = outcomes[usable].reset_index(drop=True)
    data = outcomes[["trial_type"]].assign(
        group=outcomes["level"],
        subj_idx=outcomes["participant"],
        rt=outcomes["analysed_rt_ms"] / 1000,
        response=1 - outcomes["error"],
    )
    varying, deadline = {"v": ["group", "trial_type"], "a": "group"}, design.deadline_ms / 1000
    return data, stats.hierarchical_ddm(data, varying, ("z", "sv"), deadline=deadline, **options)


def warnings(diffusion: Diffusion | str) -> list[str]:
    if isinstance(diffusion, str) or diffusion.fit.converged:
        return []
    return [
        "The diffusion model's sampler did not converge, so do not rely on its estimates. The "
        "answer does not depend on them."
    ]


def contrasts(diffusion: Diffusion) -> pd.DataFrame:
    """Table 4: each group minus the next lower one that has the trial type.

    A threshold's row has no test, since the model finds differences there that do not exist.
    """
    groups = sorted(diffusion.drifts["group"].unique())
    changes = [
        ("threshold", *pair, "a({})", published.THRESHOLD_CHANGES.get(pair))
        for pair in pairwise(groups)
    ]
    for name in diffusion.drifts["trial_type"].unique():
        having = diffusion.drifts.loc[diffusion.drifts["trial_type"] == name, "group"]
        changes += [
            (name, *pair, f"v({{}}.{name})", published.DRIFT_CHANGES.get((name, *pair)))
            for pair in pairwise(having)
        ]
    rows = [
        {"parameter": name, "lower_group": lower, "higher_group": higher}
        | diffusion.fit.contrast(pattern.format(higher), pattern.format(lower))._asdict()
        | dict(zip(("published_low", "published_high"), printed or (None, None), strict=True))
        for name, lower, higher, pattern, printed in changes
    ]
    table = pd.DataFrame(rows).assign(note="")
    if rows:
        untested = ["hdi_low", "hdi_high", "sd", "p_positive", "bayes_factor"]
        thresholds = table["parameter"] == "threshold"
        table.loc[thresholds, untested], table.loc[thresholds, "note"] = np.nan, THRESHOLD_ARTEFACT
    return table


def write(
    page: Page, sample: Sample, diffusion: Diffusion | str, model: pd.DataFrame | None
) -> None:
    page.heading("The diffusion model")
    if isinstance(diffusion, str):
        page.text(f"There is no diffusion fit. {diffusion}")
        return
    fitted, drifts, design = diffusion.fit, diffusion.drifts, sample.design
    page.text(
        "A diffusion model explains choices and their times together. Evidence builds up noisily "
        "until it reaches one of two bounds, which stand for the task that pays and the other "
        "task. The drift is the average speed toward the paying task, so a negative drift means "
        "mostly errors. The threshold is the distance between the bounds, and the non-decision "
        "time covers seeing the stimulus and pressing the key. The model is hierarchical: each "
        "participant has their own values, drawn from those of their group."
    )
    for note in fitted.notes:
        page.warning(note)
    if len(one_sided := drifts[drifts["error_rate"].isin([0, 1])]):
        cells = (_cell(c.trial_type, c.group, design) for c in one_sided.itertuples())
        page.warning(
            f"Every response went the same way on {wording.listed(cells)}, so there the size of "
            "the drift rests on the times alone."
        )
    people = fitted.participants.merge(drifts[["name", "group", "trial_type"]], on="name")
    page.figure(
        "figure6",
        drift_figure(
            drifts,
            people.rename(columns={"mean": "drift"}),
            model,
            simulated=sample.simulated,
            design=design,
        ),
        "Drift toward the paying task, for each type of trial. Dots are participants, and black "
        "marks are the estimated means, with bars of one posterior standard deviation. "
        + ("" if model is None else "The lower row is the group fit of LVOC. ")
        + "Look for drifts near or below zero, where people lean toward the wrong task. Compare "
        "the paper's Figure 6.",
    )
    _write_contrasts(page, diffusion, design)
    _write_parameters(page, diffusion, design)
    _write_checks(page, sample, diffusion.checks)


def _cell(trial_type: str, level: int, design: Design) -> str:
    return f"{type_name(trial_type)} at {design.level_label(level)}"


def _write_contrasts(page: Page, diffusion: Diffusion, design: Design) -> None:
    page.heading(f"Changes with {design.factor} (the paper's Table 4)", 3)
    table = contrasts(diffusion)
    if table.empty:
        page.text("With one group there is nothing to compare.")
        return
    if design.factor != PAPER.factor:
        table[["published_low", "published_high"]] = np.nan
    printed = table[["published_low", "published_high"]].astype(float).itertuples(index=False)
    ends = table[["lower_group", "higher_group"]].map(design.level_label).itertuples(index=False)
    clear = ((table["hdi_low"] > 0) | (table["hdi_high"] < 0)).astype(object)
    shown = pd.DataFrame(
        {
            "Parameter": [
                "Threshold [1]" if row.note else f"{type_name(row.parameter)} drift"
                for row in table.itertuples()
            ],
            "From → to": [f"{lower} → {higher}" for lower, higher in ends],
            "Change": table["mean"],
            "95% HDI": list(map(wording.interval, table["hdi_low"], table["hdi_high"])),
            "Excludes 0": clear.where(table["hdi_low"].notna(), "not tested"),
            "BF₁₀": table["bayes_factor"],
            "Published HDI": [wording.interval(low, high, ".2f") for low, high in printed],
        }
    )
    page.table(
        "diffusion_contrasts",
        table.assign(converged=diffusion.fit.converged),
        "Each change is the higher level minus the lower. The HDI (highest density interval) holds "
        "its 95% most credible values. The Bayes factor BF₁₀ is the Savage-Dickey ratio, which "
        "leans toward no change because the priors are wide.",
        shown=shown,
        formats={"Change": ".2f", "BF₁₀": wording.bayes_factor},
    )
    page.notes(
        [
            f"[1] {THRESHOLD_ARTEFACT} To test the groups' thresholds, give the population fit "
            "the predictor group."
        ]
    )


def _write_parameters(page: Page, diffusion: Diffusion, design: Design) -> None:
    page.heading("Parameters and convergence", 3)
    fitted, summary = diffusion.fit, diffusion.fit.summary
    levels = sorted(diffusion.drifts["group"].unique())
    meanings = {f"a({level})": f"Threshold at {design.level_label(level)}" for level in levels}
    for cell in diffusion.drifts.itertuples():
        meanings[cell.name] = f"Drift on {_cell(cell.trial_type, cell.group, design)}"
    meanings |= _MEANINGS
    table = summary.loc[[name for name in meanings if name in summary.index]]
    chains, draws = fitted.draws.index.levshape
    page.text(
        f"The sampler {'converged' if fitted.converged else 'did not converge'}. It ran {chains} "
        f"chains of {draws:,} draws. R-hat measures how far the chains disagree, and should be at "
        f"most 1.01; the largest is {summary['rhat'].max():.3f}. The effective sample size (ESS) "
        "counts how many independent draws they are worth, and should be at least 400; the "
        f"smallest is {summary[['ess', 'tail_ess']].min(axis=None):,.0f}."
    )
    shown = pd.DataFrame(
        {
            "Parameter": table.index.map(meanings),
            "Mean": table["mean"],
            "SD": table["sd"],
            "95% HDI": [wording.interval(r.hdi_low, r.hdi_high, ".2f") for r in table.itertuples()],
            "ESS": table["ess"],
            "Tail ESS": table["tail_ess"],
            "R-hat": table["rhat"],
        }
    )
    formats = {"Mean": ".2f", "SD": ".2f", "ESS": ",.0f", "Tail ESS": ",.0f", "R-hat": ".3f"}
    table = table.reset_index(names="parameter").assign(converged=fitted.converged)
    caption = "The estimates for the groups as a whole."
    page.table("diffusion", table, caption, shown=shown, formats=formats)
    people = fitted.participants.rename(columns={"subj_idx": "participant"})
    page.attach("diffusion_participants", people)


def _write_checks(page: Page, sample: Sample, checks: pd.DataFrame) -> None:
    page.heading("Does the diffusion model describe the data?", 3)
    known = checks.dropna(subset=["observed", "predicted"])
    missed = known[~known["inside"]]
    page.text(
        "The fitted model was used to simulate the study many times. Of the data's "
        f"{len(known)} error rates and response time percentiles, {len(known) - len(missed)} lie "
        "within the middle 95% of those simulations. A good model holds about 95% of them."
    )
    if len(missed) > 0.2 * len(known):
        page.warning(
            f"The diffusion model misses {len(missed) / len(known):.0%} of them, so read its "
            "parameters as a rough summary. One possible cause is that it has a single drift for "
            "each cell, where someone who switches between the two tasks has two."
        )
    page.figure(
        "predictive_checks",
        predictive_figure(known, STATISTICS, simulated=sample.simulated),
        "What the diffusion model predicts, against what was observed. Each mark is one trial type "
        "at one level, with a bar for the middle 95% of the simulations. Where the model is "
        "right, the bar crosses the dotted diagonal.",
    )
    page.attach("predictive_checks", checks)
