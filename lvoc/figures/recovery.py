"""What a recovery study found: estimates against true values, and best models against true."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from lvoc.figures.panels import say_empty
from lvoc.figures.style import BLUE, COLUMN_INCHES, INK, PAGE_INCHES, VERMILION, new_figure, styled

COLUMNS = 3


@styled()
def recovery_figure(fits: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """A panel for each row of `summary`; `fits` has NAME, NAME_low, NAME_high and NAME_true."""
    rows = math.ceil(len(summary) / COLUMNS)
    figure = new_figure(PAGE_INCHES, 2.3 * rows + 0.6, simulated=True)
    if fits.empty:
        return say_empty(figure, "Every fit was refused")
    size = 2 if len(fits) > 100 else 3
    for place, row in enumerate(summary.itertuples(), 1):
        axes, name = figure.add_subplot(rows, COLUMNS, place), row.parameter
        true, estimate, low, high = (fits[name + end] for end in ("_true", "", "_low", "_high"))
        covered = true.between(low, high)
        for chosen, color, marker, label in (
            (covered, BLUE, "o", "The 90% interval covers the true value"),
            (~covered, VERMILION, "^", "It does not"),
        ):
            axes.vlines(true[chosen], low[chosen], high[chosen], color, linewidth=0.4, alpha=0.25)
            axes.plot(true[chosen], estimate[chosen], marker, color=color, ms=size, label=label)
        ends = [true.min(), true.max()]
        axes.plot(ends, ends, color=INK, linewidth=0.7)
        axes.set(xscale=row.scale, yscale=row.scale)
        axes.set_title(f"{name}\nr = {row.r:.2f}, coverage {row.coverage:.0%}")
        for axis in (axes.xaxis, axes.yaxis) if row.scale == "log" else ():
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
    figure.supxlabel("True value")
    figure.supylabel("Posterior mean and 90% interval")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


@styled()
def confusion_figure(confusion: pd.DataFrame) -> Figure:
    """The share of each model's agents for which each model is the best."""
    counts = confusion.set_index("generated_by").drop(columns="recovered")
    if not counts.iloc[:, -1].any():
        counts = counts.iloc[:, :-1]  # nobody is undecided
    shares = counts.div(counts.sum(axis="columns"), axis="index").to_numpy()
    width = max(COLUMN_INCHES, 1.1 + 0.6 * counts.shape[1])
    figure = new_figure(width, 1.1 + 0.5 * len(counts), simulated=True)
    axes = figure.subplots()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.15, edgecolor="white")
    for (row, column), share in np.ndenumerate(shares):
        text, color = f"{share:.0%}\n({counts.iat[row, column]:,})", "white" if share > 0.7 else INK
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=color)
    axes.set_xticks(np.arange(counts.shape[1]) + 0.5, counts.columns)
    axes.set_yticks(np.arange(len(counts)) + 0.5, counts.index)
    axes.set(xlabel="Best model for the agent", ylabel="Model that the agent follows")
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
