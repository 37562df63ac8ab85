"""The paper's Figures 2, 4 and 5, and a planned contrast: what people did in the test blocks."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lvoc.figures.panels import (
    draw_means,
    draw_people,
    factor_label,
    group_axis,
    panel_grid,
    say_empty,
    type_panels,
)
from lvoc.figures.style import (
    BLUE,
    COLUMN_INCHES,
    GREY,
    INK,
    PAGE_INCHES,
    TYPE_COLORS,
    VERMILION,
    new_figure,
    styled,
)
from lvoc.task.design import Design
from lvoc.task.outcomes import error_rates, is_simulated, reward_rates, transfer_outcomes
from lvoc.task.table import levels_of
from lvoc.task.table_design import design_of

ERRORS = "Errors (wrong task chosen)"
MOST_PLACES = 5  # a slope over more values than this is drawn in bins
_MARKS = (
    "Each dot is one participant, or a violin shows them all if they are many. Black marks are "
    "means, with bars of one standard error."
)
_ERROR_RATES = f"How often people chose the task that did not pay, for each type of trial. {_MARKS}"
CAPTIONS = {
    "reward_rate": "Points earned per second on the tested trials. "
    f"{_MARKS} If maltransfer grows from left to right, it costs points and the means fall.",
    "error_rates": f"{_ERROR_RATES} Maltransfer shows as more errors on BOTH trials than on WR "
    "CONTROL trials, although reading the word pays on either.",
    "both_course": "Errors on BOTH trials, from the first that a person met to the last. The line "
    "is the mean over participants, smoothed over three trials, and the band is one standard "
    "error. A falling line means that people are learning to read these words after all.",
    "feature_history": "One typical participant's errors on one BOTH stimulus (the last panel) "
    "and on stimuli that share one of its features, smoothed over three trials. Look for few "
    "errors where naming the ink pays, followed by many once the same features pay for reading.",
    "contrast": "Large marks are means over participants, with bars of one standard error.",
}


def error_rate_caption(design: Design) -> str:
    if {"both", "wr_control"} <= set(design.tested_types):
        return CAPTIONS["error_rates"]
    return f"{_ERROR_RATES} Look for the types on which errors are highest; guessing gives 50%."


@styled()
def reward_rate_figure(trials: pd.DataFrame, design: Design | None = None) -> Figure:
    """Figure 2: each participant's reward rate, and each group's mean ± SEM."""
    rates = reward_rates(trials, design)
    figure = new_figure(COLUMN_INCHES, 2.7, simulated=is_simulated(trials))
    if rates.empty:
        return say_empty(figure)
    axes, groups = figure.subplots(), _groups(rates)
    draw_people(axes, groups, rates["level"], rates["reward_rate"], BLUE)
    draw_means(axes, groups, _means(rates, "reward_rate"))
    group_axis(axes, groups)
    axes.set(
        xlabel=factor_label(design_of(trials, design)), ylabel="Reward rate (points per second)"
    )
    return figure


@styled()
def error_rate_figure(
    data: pd.DataFrame,
    model: pd.DataFrame | None = None,
    model_name: str = "LVOC",
    *,
    design: Design | None = None,
) -> Figure:
    """Figure 4: goal-inconsistent responses by trial type and group, with means ± SEM.

    `data` and `model` are each a trial table, or a table with the columns `group`, `trial_type`
    and `error_rate` (and `kind` and `level`), such as `error_rates` gives.
    """
    rates = _rates(data)
    figure = new_figure(PAGE_INCHES, 2.9, simulated=is_simulated(data))
    if rates.empty:
        return say_empty(figure)
    predicted = rates[:0] if model is None else _rates(model)
    groups, shift = _groups(rates, predicted), 0.0 if predicted.empty else 0.17
    design = design_of(rates, design) if "design" in rates.attrs else design
    for name, axes in type_panels(figure, groups, rates["trial_type"], design).items():
        cells = rates[rates["trial_type"] == name]
        draw_people(axes, groups, cells["level"], cells["error_rate"], TYPE_COLORS[name], -shift)
        handles: list[Any] = [draw_means(axes, groups, _means(cells, "error_rate"), -shift)]
        if not predicted.empty:
            means = _means(predicted[predicted["trial_type"] == name], "error_rate")
            handles.append(draw_means(axes, groups, means, shift, model=True))
        axes.set_ylim(-0.03, 1.03)
    figure.axes[0].set_ylabel(ERRORS)
    figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    if not predicted.empty:
        labels = ["Data", f"{model_name} (simulated)"]
        figure.legend(handles, labels, loc="outside upper center", ncols=2)
    return figure


@styled()
def both_course_figure(trials: pd.DataFrame) -> Figure:
    """Figure 5: the three-trial moving average of errors on BOTH trials, mean ± SEM by group."""
    outcomes = transfer_outcomes(trials)
    both = outcomes[outcomes["trial_type"] == "both"]
    groups = _groups(both)
    width = PAGE_INCHES if len(groups) > 1 else COLUMN_INCHES
    figure = new_figure(width, 2.5, simulated=is_simulated(trials))
    if both.empty:
        return say_empty(figure)
    design, panels = design_of(outcomes), panel_grid(figure, len(groups), sharex=True, sharey=True)
    for axes, (level, rows) in zip(panels, both.groupby("level"), strict=True):
        seen = rows.groupby("participant", observed=True).cumcount() + 1
        errors = rows.assign(seen=seen).pivot(index="seen", columns="participant", values="error")
        smooth = _moving_average(errors)
        mean, sem = smooth.mean(axis=1), smooth.sem(axis=1)
        band: dict[str, Any] = {"color": TYPE_COLORS["both"], "alpha": 0.35, "linewidth": 0}
        axes.fill_between(smooth.index, mean - sem, mean + sem, **band)
        axes.plot(mean, color=INK, marker="o" if len(mean) == 1 else "")
        axes.axhline(0.5, color=GREY, linewidth=0.5, linestyle=":")
        axes.set_title(f"{design.level_label(level)} (n = {errors.shape[1]:,})")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    panels[0].set(ylim=(-0.03, 1.03), ylabel=ERRORS)
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.suptitle(factor_label(design))
    figure.supxlabel("BOTH trials seen")
    return figure


@styled()
def contrast_figure(
    rows: pd.DataFrame,
    outcome: str,
    labels: Sequence[str],
    slope: tuple[str, str] | None = None,
    *,
    simulated: bool = False,
) -> Figure:
    """A planned contrast, from trials with `participant`, `contrast` (1 or 0) and the outcome.

    `labels` names the one or two kinds of trial, and `slope` is a column with its axis label.
    """
    figure = new_figure(1.4 * COLUMN_INCHES, 2.8, simulated=simulated)
    axes, labels = figure.subplots(), [fill(label, 30) for label in labels]
    places = rows[slope[0]] if slope else 1 - rows["contrast"]
    if places.nunique() > MOST_PLACES:
        places = places.groupby(pd.cut(places, MOST_PLACES)).transform("mean").round()
    keys = [rows["contrast"], places.astype(int).rename("level"), rows["participant"]]
    people = rows[outcome].groupby(keys, observed=True).mean().reset_index()
    groups = _groups(people)
    group_axis(axes, groups)
    for side, label, color in zip((1, 0), labels, (VERMILION, BLUE), strict=False):
        own = people[people["contrast"] == side]
        shift = 0.1 * (0.5 - side) if slope and len(labels) > 1 else 0.0
        if not slope:
            draw_people(axes, groups, own["level"], own[outcome], color)
        marks = draw_means(axes, groups, _means(own, outcome), shift, color=color if slope else INK)
        marks.set_label(label)
    if slope:
        axes.set_xlabel(slope[1][0].upper() + slope[1][1:])
        figure.legend(loc="outside upper center", ncols=2)
    else:
        axes.set_xticks([0, 1], labels)
    axes.set_ylabel(ERRORS if outcome == "error" else "Response time (ms)")
    if outcome == "error":
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _moving_average(errors: pd.DataFrame) -> pd.DataFrame:
    """Down each column, over the responses present. `rolling` would loop over the columns."""
    padded = np.pad(errors.to_numpy(), ((1, 1), (0, 0)), constant_values=np.nan)
    windows = np.stack([padded[:-2], padded[1:-1], padded[2:]])
    counts = np.isfinite(windows).sum(axis=0)
    return pd.DataFrame(np.nansum(windows, axis=0) / np.where(counts, counts, np.nan), errors.index)


def _rates(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(level=levels_of(table)) if "error_rate" in table else error_rates(table)


def _groups(*tables: pd.DataFrame) -> Sequence[int]:
    return sorted({int(level) for table in tables for level in table["level"].unique()})


def _means(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    return rows.groupby("level")[column].agg(mean="mean", spread="sem")
