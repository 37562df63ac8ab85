"""The recovery study's report: do fits return the parameters and the model behind the data?"""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from scipy.special import bdtr

from lvoc import __version__
from lvoc.errors import InputError
from lvoc.figures.recovery import confusion_figure, recovery_figure
from lvoc.fitting.columns import INTERVAL
from lvoc.fitting.participants import checked_seed
from lvoc.fitting.recovery import confusion, own_fits, parameter_recovery, simulate_and_fit
from lvoc.fitting.specification import Fixed, Free, Priors, specify
from lvoc.models import DEFAULT_MODELS, ModelSource
from lvoc.progress import Progress, silent
from lvoc.reports.html import Page
from lvoc.task.design import Design

FEWEST, MOST = 3, 20_000
GOOD_R, FAIR_R, MOST_WINS = 0.9, 0.7, 0.9
_BY_CHANCE = 0.05  # of calling any of a model's coverages too low, if none is


class Recovery(NamedTuple):
    parameters: pd.DataFrame
    confusion: pd.DataFrame  # by the log evidence
    fits: pd.DataFrame
    findings: list[str]
    seed: int


def recover(
    output: Path | str | None = None,
    n: int = 300,
    *,
    models: ModelSource | Iterable[ModelSource] | None = None,
    rivals: int | None = None,
    fixed: Fixed = None,
    free: Free = None,
    priors: Priors = None,
    design: Design | None = None,
    seed: int | None = None,
    most_particles: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Recovery:
    """Simulate `n` agents of the first model and `rivals` of each other, and fit all to all.

    Without `models`, they are lvoc, wsls and sr, and `rivals` is n/3; with them, it is n. `fixed`,
    `free` and `priors` are those of `fit`, and hold for the agents too. If `output` names a
    folder, report.html is written there with its tables and figures.
    """
    if not isinstance(output, Path | str | None):
        raise InputError("the first argument is a folder for the report; name models as models=")
    if not isinstance(n, int) or not FEWEST <= n <= MOST:
        raise InputError(f"n must be a whole number from {FEWEST} to {MOST:,}, not {n}")
    if rivals is None:
        rivals = math.ceil(n / 3) if models is None else n
    if not isinstance(rivals, int) or not 0 <= rivals <= MOST:
        raise InputError(f"rivals must be a whole number from 0 to {MOST:,}, not {rivals}")
    specifications = specify(DEFAULT_MODELS if models is None else models, fixed, free, priors)
    seed = checked_seed(seed)
    if output is not None:
        Path(output).expanduser().mkdir(parents=True, exist_ok=True)  # fail before the work
    counts = {each.model.name: rivals if at else n for at, each in enumerate(specifications)}
    fits = simulate_and_fit(
        specifications,
        counts,
        seed,
        design=design,
        most_particles=most_particles,
        workers=workers,
        cluster=cluster,
        progress=progress,
    )
    parameters, wins = parameter_recovery(fits, specifications), confusion(fits)
    result = Recovery(parameters, wins, fits, findings(parameters, wins, fits), seed)
    if output is not None:
        progress("Writing the report", 0, 1)
        _page(result, counts).write(output)
    return result


def findings(parameters: pd.DataFrame, wins: pd.DataFrame, fits: pd.DataFrame) -> list[str]:
    """What the study shows, in a few sentences for each model."""
    lines = [_about_parameters(str(name), rows) for name, rows in _by_model(parameters)]
    if len(models := fits["model"].unique()) > 1:
        lines += [_about_wins(row, list(models)) for _, row in wins.iterrows()]
    statuses = fits.loc[fits["model"] == fits["generated_by"], "status"].value_counts()
    counted = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    return [
        *lines,
        f"The fits of each model to its own agents ended as follows: {counted}. Only refused fits "
        "are left out of the correlations and the coverage.",
    ]


def _by_model(parameters: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return list(parameters.groupby("model", sort=False)) if len(parameters) else []


def _about_parameters(model: str, rows: pd.DataFrame) -> str:
    r, count = rows.set_index("parameter")["r"].dropna(), rows["participants"].iloc[0]
    if r.empty:
        return f"There are too few fits of {model} to say how well its parameters are recovered."
    grades = {
        "well": r[r >= GOOD_R],
        "roughly": r[(r >= FAIR_R) & (r < GOOD_R)],
        "poorly": r[r < FAIR_R],
    }
    said = [
        f"{grade}: {', '.join(f'{name} (r = {value:.2f})' for name, value in own.items())}."
        for grade, own in grades.items()
        if len(own)
    ]
    coverage = rows["coverage"]
    sentences = [
        f"The fits of {model} recover these parameters " + " They recover these ".join(said),
        f"Their {INTERVAL:.0%} intervals hold the true value for {coverage.min():.0%} to "
        f"{coverage.max():.0%} of the {count:,} agents.",
    ]
    chances = bdtr((coverage * count).round(), count, INTERVAL)
    if len(narrow := rows["parameter"][chances < _BY_CHANCE / len(rows)]):
        sentences.append(f"For {', '.join(narrow)}, that is lower than chance explains.")
    return " ".join(sentences)


def _about_wins(row: pd.Series, models: list[str]) -> str:
    model, share = row["generated_by"], row["recovered"]
    others = row[models].drop(model).astype(int)
    sentence = f"{model} is found to be the best model for {share:.0%} of its own agents."
    if share >= MOST_WINS or not others.any():
        return sentence
    return f"{sentence} It is most often mistaken for {others.idxmax()}."


def _page(result: Recovery, counts: Mapping[str, int]) -> Page:
    agents = ", ".join(f"{count:,} {model}" for model, count in counts.items() if count)
    about = f"Agents: {agents}; {result.fits['observations'].max():,} trials each."
    page = Page(
        "Recovery study", f"{about} Seed {result.seed}, lvoc {__version__}.", simulated=True
    )
    page.text(
        "A recovery study simulates participants, called agents, whose model and parameters are "
        "known. It fits them as it would fit people, and counts how much of the truth comes back. "
        "People are less tidy than agents, so these results are a best case."
    )
    page.items(result.findings)
    page.heading("Parameters")
    page.table(
        "parameters",
        result.parameters,
        "True values are drawn evenly over their range on the given scale. The correlation r of "
        "estimates with true values is on that scale too. Coverage is the share of 90% intervals "
        "that hold the true value, and bias is the mean of the estimate minus the true value. "
        "Flagged is the share of fits that call the parameter not identified.",
        formats={"coverage": ".1%", "flagged": ".1%", "from": ".3g", "to": ".3g", "bias": "+.3f"},
        whole=True,
    )
    for number, (model, summary) in enumerate(_by_model(result.parameters), 1):
        page.figure(
            f"recovery_{model if re.fullmatch(r'[A-Za-z0-9_-]+', model) else number}",
            recovery_figure(own_fits(result.fits, model), summary),
            f"The fits of {model} to its own agents. A well recovered parameter lies on the line.",
        )
    if len(counts) > 1:
        _compare_models(page, result)
    page.attach("fits", result.fits)
    return page


def _compare_models(page: Page, result: Recovery) -> None:
    page.heading("Models")
    page.figure(
        "confusion",
        confusion_figure(result.confusion),
        "Which model is found to be the best for the agents of each model. If the design tells "
        "the models apart, all agents lie on the diagonal.",
    )
    for name, criterion, score in (
        ("confusion", "best", "log evidence, which is the rule that lvoc goes by"),
        ("confusion_by_bic", "bic", "BIC"),
        ("confusion_by_choices", "choice", "likelihood of the keys alone, with no penalty"),
    ):
        caption = f"For how many agents each model has the best {score}."
        page.table(name, confusion(result.fits, criterion), caption, formats={"recovered": ".1%"})
