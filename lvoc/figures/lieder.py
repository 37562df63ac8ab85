"""Figures 1 to 4 of Lieder et al. (2018), each from the table of values that `reproduce` writes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lvoc.figures.style import BLUE, GREY, INK, PALETTE, VERMILION, new_figure, styled
from lvoc.models.general.parameters import RULES

_STROOP_PANELS = {
    "RT, ": ("Incongruent trials", "RT (ms)"),
    "Errors, ": ("Incongruent trials", "Errors (%)"),
    "RT on congruent trials, ": ("Congruent trials", "RT (ms)"),
}


def run_label(model: str, parameters: str) -> str:
    return f"{RULES[model].title}, {parameters}"


@styled()
def search_figure(values: pd.DataFrame) -> Figure:
    """RT over training and test, with a panel for each model."""
    runs = _runs(values)
    figure = new_figure(height=2.7, simulated=True)
    row = figure.subplots(1, len(runs), sharey=True)
    for axes, (label, run) in zip(row, runs.items(), strict=True):
        for place, color in (("predicted", BLUE), ("unpredicted", VERMILION)):
            curve = _curve(run, f"curve {place} ")
            name = "Target in green" if place == "predicted" else "Target elsewhere"
            axes.plot(curve.index, curve["value"], "o-", color=color, label=name, markersize=2.5)
        test = curve.index[0] - (curve.index[1] - curve.index[0]) / 2
        axes.axvline(test, color=GREY, linewidth=0.7, linestyle=":")
        axes.set(title=label.replace(", ", "\n"), xlabel="Trial", xlim=(0, 2 * test))
        axes.set_xticks(np.linspace(0, 2 * test, 5).round())
        for at, phase in ((0.25, "training"), (0.75, "test")):
            axes.text(at, 0.02, phase, transform=axes.transAxes, ha="center", color=GREY)
    row[0].set(ylabel="RT (ms)", ylim=(300, None))
    row[0].legend(loc="upper left", frameon=True, edgecolor="white", framealpha=1)
    return figure


@styled()
def contrast_figure(values: pd.DataFrame) -> Figure:
    """RTs and errors in two conditions, with a row for the paper and one for each model."""
    runs = _runs(values)
    paper = next(iter(runs.values()))["paper"]
    panels = {start: paper[paper.index.str.startswith(start)] for start in _STROOP_PANELS}
    panels = {start: cells for start, cells in panels.items() if len(cells)}
    figure = new_figure(height=1.3 + 0.36 * len(runs), simulated=True)
    row = figure.subplots(1, len(panels), sharey=True)
    for axes, (start, cells) in zip(row, panels.items(), strict=True):
        pairs = np.array([cells, *(run["value"][cells.index] for run in runs.values())])
        # A model that is far off would flatten the rest, so it stops at the edge.
        edge = cells.max() * (3 if start == "Errors, " else 1.5)
        _draw_pairs(axes, pairs, cells.index.str.removeprefix(start), edge)
        axes.set(title=_STROOP_PANELS[start][0], xlabel=_STROOP_PANELS[start][1])
    row[0].set_yticks(range(len(runs) + 1), ["The paper's LVOC", *runs])
    row[0].set_ylim(len(runs) + 0.6, -0.6)
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@styled()
def adaptation_figure(values: pd.DataFrame) -> Figure:
    """Conflict adaptation after reward and after none, and against reward sensitivity."""
    runs = _runs(values)
    figure = new_figure(height=3.2, simulated=True)
    left, right = figure.subplots(1, 2, sharey=True)
    for (label, run), color in zip(runs.items(), PALETTE, strict=False):
        rewarded = run["value"]["RT adaptation after reward"]
        unrewarded = rewarded - run["value"]["RT adaptation beyond that after no reward"]
        left.plot(
            ["unrewarded", "rewarded"], [unrewarded, rewarded], "o-", color=color, label=label
        )
        curve = _curve(run, "curve sensitivity ")
        right.errorbar(curve.index, curve["value"], curve["se"], fmt="o-", color=color)
    paper, marks = run["paper"], {"marker": "D", "color": INK, "markerfacecolor": "white"}
    ends = paper["RT adaptation at sensitivity 0"], paper["RT adaptation gained with sensitivity"]
    left.plot(1, paper["RT adaptation after reward"], ls="", label="The paper's LVOC", **marks)
    right.plot([0, 1], np.cumsum(ends), ls="", **marks)
    left.set(xlabel="Previous trial", ylabel="Conflict adaptation (ms)", xlim=(-0.3, 1.3))
    right.set(xlabel="Reward sensitivity", title="After a rewarded trial")
    left.set_title("At full reward sensitivity")
    for axes in (left, right):
        axes.axhline(0, color=GREY, linewidth=0.5, zorder=0)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _runs(values: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups = values.groupby(["model", "parameters"], sort=False)
    ordered = sorted(groups, key=lambda group: RULES[group[0][0]].code)
    return {run_label(*key): rows.set_index("measure") for key, rows in ordered}


def _curve(run: pd.DataFrame, start: str) -> pd.DataFrame:
    curve = run[run.index.str.startswith(start)]
    return curve.set_axis(curve.index.str.removeprefix(start).astype(float))


def _draw_pairs(axes: Axes, pairs: np.ndarray, names: Sequence[str], edge: float) -> None:
    shown, form = np.minimum(pairs, edge), ".1f" if edge < 100 else ".0f"
    axes.axhspan(-0.5, 0.5, color="#efefef", zorder=0)
    for side, (name, color) in enumerate(zip(names, (BLUE, VERMILION), strict=True)):
        heights, inside = np.arange(len(pairs)) + 0.36 * (side - 0.5), pairs[:, side] <= edge
        axes.axvline(pairs[0, side], color=color, linewidth=0.6, linestyle=":", zorder=1)
        axes.plot(shown[inside, side], heights[inside], "os"[side], color=color, label=name)
        axes.plot(shown[~inside, side], heights[~inside], ">", color=color)
        for value, at, height in zip(pairs[:, side], shown[:, side], heights, strict=True):
            text = format(value, form)
            axes.annotate(
                text, (at, height), (5, 0), textcoords="offset points", va="center", size=7
            )
    span = np.ptp(shown)
    axes.set_xlim(shown.min() - 0.08 * span, shown.max() + 0.25 * span)
    axes.tick_params(axis="y", length=0)
