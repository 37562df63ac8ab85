"""Posterior predictive checks: what a fitted model predicts for each cell, against the data."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from lvoc.figures.behavior import ERRORS
from lvoc.figures.model_selection import titles_of
from lvoc.figures.panels import type_looks, type_panels
from lvoc.figures.style import (
    GREY,
    INK,
    MARKERS,
    PAGE_INCHES,
    PALETTE,
    new_figure,
    styled,
)
from lvoc.task.design import Design
from lvoc.task.outcomes import is_simulated, type_name


@styled()
def predictive_figure(
    checks: pd.DataFrame, titles: Mapping[str, str], *, simulated: bool = False
) -> Figure:
    """A panel for each of up to five statistics, from `observed`, `predicted`, `low` and `high`."""
    figure = new_figure(PAGE_INCHES, 4.6, simulated=simulated or is_simulated(checks))
    looks = type_looks(checks["trial_type"])
    panels = list(figure.subplots(2, 3).flat)
    for statistic, title in titles.items():
        if (rows := checks[checks["statistic"] == statistic]).empty:
            continue
        axes = panels.pop(0)
        for name, cells in rows.groupby("trial_type", observed=True):
            color, marker = looks[name]
            axes.vlines(cells["observed"], cells["low"], cells["high"], color=color, linewidth=1)
            axes.plot(cells["observed"], cells["predicted"], marker, color=color)
        ends = (*axes.get_xlim(), *axes.get_ylim())
        span = (min(ends), max(ends))
        axes.plot(span, span, ":", color=GREY, linewidth=0.7, zorder=0)
        axes.set(xlim=span, ylim=span, xlabel="Observed", ylabel="Predicted")
        axes.set_title(title.replace(", ", ",\n"))
    for axes in panels:
        axes.set_axis_off()
    keys = [
        Line2D([], [], linestyle="", marker=marker, color=color, label=type_name(name))
        for name, (color, marker) in looks.items()
    ]
    panels[-1].legend(handles=keys, loc="center", ncols=1 + len(keys) // 11)
    return figure


@styled()
def model_check_figure(
    checks: pd.DataFrame,
    design: Design | None = None,
    *,
    titles: Mapping[str, str] | None = None,
    simulated: bool = False,
) -> Figure:
    """Errors above response times: the data, and the range that each fitted model predicts.

    `checks` has a row for each `model`, `statistic` (error_rate or rt_ms), `trial_type` and
    `level`, with `observed`, `predicted`, `low` and `high`.
    """
    figure = new_figure(PAGE_INCHES, 5.0, simulated=simulated or is_simulated(checks))
    levels, models = sorted(checks["level"].unique()), checks["model"].unique()
    shifts = 0.6 * ((np.arange(len(models)) + 0.5) / len(models) - 0.5)
    labels = {"error_rate": ERRORS, "rt_ms": "Mean response time (ms)"}
    parts = figure.subfigures(2, squeeze=False)[:, 0]
    for part, (statistic, label) in zip(parts, labels.items(), strict=True):
        rows = checks[checks["statistic"] == statistic]
        panels = type_panels(part, levels, rows["trial_type"], design)
        for name, axes in panels.items():
            cells = rows[rows["trial_type"] == name]
            cells = cells.assign(place=np.searchsorted(levels, cells["level"]))
            data = cells.drop_duplicates("level")
            axes.hlines(data["observed"], data["place"] - 0.42, data["place"] + 0.42, color=INK)
            for model, shift, color, marker in zip(models, shifts, cycle(PALETTE), cycle(MARKERS)):
                own = cells[cells["model"] == model]
                axes.vlines(own["place"] + shift, own["low"], own["high"], color=color, linewidth=1)
                axes.plot(own["place"] + shift, own["predicted"], marker, color=color, markersize=3)
        part.axes[0].set_ylabel(label)
    figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    keys = [Line2D([], [], color=INK, label="Data")] + [
        Line2D([], [], linestyle="", marker=marker, color=color, label=title)
        for title, color, marker in zip(titles_of(models, titles), cycle(PALETTE), cycle(MARKERS))
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=min(len(keys), 5))
    return figure
