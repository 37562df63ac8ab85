"""Power curves."""

from collections.abc import Mapping
from math import ceil
from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from lvoc.figures.style import BLUE, GREY, PAGE_INCHES, PURPLE, VERMILION, new_figure, styled

MOST_COLUMNS = 4
MOST_TICKS = 5
VISIBLE_OPPOSITE = 0.2


@styled()
def power_figure(
    table: pd.DataFrame, labels: Mapping[str, str], alpha: float, target: float
) -> Figure:
    """A panel for each test in `labels`, from the table that `lvoc.power` gives."""
    columns = ceil(len(labels) / ceil(len(labels) / MOST_COLUMNS))
    rows = ceil(len(labels) / columns)
    figure = new_figure(min(PAGE_INCHES, 1.2 + 2.4 * columns), 1.0 + 1.6 * rows, simulated=True)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    sizes = sorted(table["n"].unique())
    ticks = sizes[:: ceil(len(sizes) / MOST_TICKS)]
    for axes, (name, label) in zip(panels, labels.items(), strict=False):
        axes.set_title(
            fill(label, 24), fontsize=7 if columns == MOST_COLUMNS else 8.5, fontweight="normal"
        )
        axes.set(xscale="log", xlim=(sizes[0] / 1.2, sizes[-1] * 1.2), ylim=(-0.03, 1.03))
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_yticks([0, 0.2, 0.4, 0.6, 0.8, 1])
        _draw_test(axes, table[table["test"] == name], (alpha, target))
    for axes in panels[len(labels) :]:
        axes.remove()

    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    for axes in figure.axes[-columns:]:
        axes.set_xlabel("Participants in all")
    figure.supylabel("Significant studies")
    if entries:
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=min(columns + 1, 3)
        )
    return figure


def _draw_test(axes: Axes, rows: pd.DataFrame, guides: tuple[float, float]) -> None:
    if (rows["not_estimable"] == 1).all():
        axes.text(0.5, 0.5, "Not testable", ha="center", color=GREY, transform=axes.transAxes)
        return
    for level in guides:
        axes.axhline(level, color=GREY, linewidth=0.6, linestyle=":")
    for name, label, form, color in (
        ("power", "Power", "o-", BLUE),
        ("false_positive", "False positives (no effect)", "s--", VERMILION),
    ):
        if rows[name].notna().any():
            reach = [rows[name] - rows[f"{name}_low"], rows[f"{name}_high"] - rows[name]]
            marks = {"color": color, "markersize": 3, "elinewidth": 0.8, "capsize": 1.5}
            axes.errorbar(rows["n"], rows[name], reach, fmt=form, label=label, **marks)  # type: ignore[arg-type]
    if rows["opposite"].max() >= VISIBLE_OPPOSITE:
        axes.plot(rows["n"], rows["opposite"], "v:", color=PURPLE, label="Against the prediction")
