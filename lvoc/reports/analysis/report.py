"""The whole analysis of a study, as one report."""

import re
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting.files import FitsSource
from lvoc.models import ModelSource
from lvoc.progress import Progress, silent
from lvoc.reports.analysis import (
    answer,
    behavior,
    checks,
    diffusion,
    flow,
    methods,
    participant_fits,
    population,
)
from lvoc.reports.analysis import group_fit as group
from lvoc.reports.analysis.sample import select
from lvoc.reports.analysis.settings import Settings
from lvoc.reports.html import Page
from lvoc.reports.key import key_html
from lvoc.reports.slow_sections import SLOW_SECTIONS
from lvoc.task.design import Design
from lvoc.task.plan import Plan
from lvoc.task.reading import read_trials


class Analysis(NamedTuple):
    path: Path  # report.html
    answer: list[str]  # the opening paragraphs
    warnings: list[str]  # what a reader must know before believing them
    tables: dict[str, pd.DataFrame]  # by the names of their CSV files
    summary: str  # who was analysed, and whether they are simulated
    participants: int  # how many were analysed
    file_name: str  # for passing the report on: it has the study and the date
    standalone: str  # the page without links to its folder's files


def analyze(
    trials: pd.DataFrame | Path | str,
    output: Path | str,
    *,
    design: Design | None = None,
    plan: Plan | None = None,
    fingerprint: str | None = None,
    study: str | None = None,
    departures: pd.DataFrame | None = None,
    kind: str | None = None,
    models: ModelSource | Iterable[ModelSource] = (),
    fits: FitsSource | None = None,
    predictors: Iterable[str] = (),
    people: pd.DataFrame | Path | str | None = None,
    group_fit: bool = False,
    outlier: float = 0.05,
    skip: Iterable[str] = (),
    seed: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Analysis:
    """Write report.html into the folder `output`, with each table as CSV and figure as SVG and PDF.

    `trials` is anything that `read_trials` takes. The `plan`, its `fingerprint` and the `study`'s
    name default to what an export carries. `departures` is a log of manual actions, with their
    reasons. One `kind` of run is analysed: people, if there are any.

    `models` are compared after those that the plan names, and `fits` are stored fits to reuse.
    `predictors` join the plan's in the population fit; each is `group` or a column of `people`.
    `group_fit` adds the paper's fit to the groups' drifts. `outlier` is the diffusion model's share
    of stray responses, and `skip` leaves out any of diffusion, participant-fits and population.
    """
    seed = secrets.randbelow(10**9) if seed is None else seed
    skip = [skip] if isinstance(skip, str) else list(skip)
    skip += [] if group_fit else ["group-fit"]
    settings = Settings.checked(seed, outlier, tuple(dict.fromkeys(skip)), workers, cluster)
    progress("Reading the trials", 0, 1)
    sample = select(read_trials(trials, design), kind, plan, fingerprint, study)
    asked = participant_fits.request(sample, models, fits, settings)
    explained = population.request(sample, predictors, people, settings)
    output = Path(output).expanduser()
    if output.is_file():
        raise InputError(f"{output} is a file; the report needs a folder")
    output.mkdir(parents=True, exist_ok=True)

    tests = behavior.run_tests(sample, progress)
    fitted = diffusion.fit(sample, settings, progress)
    learner = group.fit(sample, fitted, settings, progress)
    spread = population.fit(sample, asked.models, explained, settings, progress)
    made = None if isinstance(spread, str) else spread.separate
    comparison = participant_fits.fit(sample, asked, made, settings, progress)

    progress("Drawing the figures", 0, 3)
    today = datetime.now(UTC).date().isoformat()
    page = Page(
        "Maltransfer of cognitive control" + (f": {sample.study}" if sample.study else ""),
        f"{sample.summary}. Written on {today} (UTC).",
        simulated=sample.simulated,
    )
    opening = answer.paragraphs(sample, tests.corrected)
    warnings = [
        *sample.warnings,
        *diffusion.warnings(fitted),
        *participant_fits.warnings(comparison),
        *population.warnings(spread),
    ]
    answer.write(page, opening, warnings)
    page.heading("Key to the terms")
    page.markup(key_html(sample.design))
    page.text(answer.READING_NUMBERS)
    flow.write(page, sample, departures)
    behavior.write(page, sample, tests, group.predicted(learner))
    progress("Drawing the figures", 1, 3)
    checks.write(page, sample, tests)
    diffusion.write(page, sample, fitted, group.predicted(learner))
    progress("Drawing the figures", 2, 3)
    if group_fit:
        group.write(page, learner)
    participant_fits.write(page, sample, comparison)
    population.write(page, sample, spread, asked.models[0])
    methods.write(page, sample, tests, fitted, comparison, spread, asked.models[0])
    sources = {"trials": trials, "fits": fits, "people": people}
    methods.write_provenance(page, sample, settings, asked, explained, sources)

    inputs = {
        name: Path(source).expanduser().resolve()
        for name, source in sources.items()
        if isinstance(source, Path | str)
    }
    written = {Path(output, f"{name}.csv").resolve() for name in page.tables}
    for name in ("trials", "people"):
        if inputs.get(name) in written:
            raise InputError(
                f"a table of the report would replace {sources[name]}; choose another folder"
            )
    slow = [pattern for section in settings.skip for pattern in SLOW_SECTIONS[section]]
    path = page.write(output, spare=inputs.values(), keep=slow)
    name = re.sub(r"[^\w-]+", "-", sample.study or "lvoc", flags=re.ASCII)
    return Analysis(
        path,
        list(map(str, opening)),
        warnings,
        page.tables,
        sample.summary,
        len(sample.analysed),
        f"{name}-{sample.kind}-report-{today}.html",
        page.html(links=False),
    )
