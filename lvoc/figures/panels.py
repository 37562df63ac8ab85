"""The marks that the paper's figures share: a panel per trial type, and a place per group."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from math import ceil
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from matplotlib.figure import Figure, FigureBase

from lvoc.figures.style import GREY, INK, MARKERS, PALETTE, TYPE_COLORS
from lvoc.task.design import PAPER, Design
from lvoc.task.outcomes import ANALYSED_TYPES, type_name

MOST_COLUMNS, ROW_INCHES = 5, 1.9
MOST_DOTS = 60  # more participants in a group than this are drawn as a violin


def say_empty(figure: Figure, why: str = "No transfer trials yet") -> Figure:
    figure.text(0.5, 0.5, why, ha="center", va="center", color=GREY)
    return figure


def factor_label(design: Design | None = None) -> str:
    """The axis label of what the design varies."""
    design = design or PAPER
    if (design.factor, design.factor_unit) == (PAPER.factor, PAPER.factor_unit):
        return "EITHER frequency (% of transfer trials)"
    return design.factor + (f" ({design.factor_unit})" if design.factor_unit else "")


def types_in(types: Iterable[str]) -> list[str]:
    """Each trial type once, the paper's first and in its order."""
    present = list(pd.Series(types).dropna().unique())
    own = sorted(name for name in present if name not in ANALYSED_TYPES)
    return [name for name in ANALYSED_TYPES if name in present] + own


def type_looks(types: Iterable[str]) -> dict[str, tuple[str, str]]:
    """A colour and a marker for each trial type, where several share a panel."""
    names = types_in(types)
    taken = {TYPE_COLORS[name] for name in names if name in TYPE_COLORS}
    spare = cycle(sorted(PALETTE, key=taken.__contains__))
    markers = cycle(MARKERS + "X")  # one more than the colours, so that the pairs do not repeat
    return {name: (TYPE_COLORS.get(name) or next(spare), next(markers)) for name in names}


def panel_grid(figure: FigureBase, count: int, **sharing: bool) -> list[Axes]:
    """Panels in rows of equal length. The figure grows to hold any rows after the first."""
    rows = ceil(count / MOST_COLUMNS)
    grid = figure.subplots(rows, ceil(count / rows), squeeze=False, **sharing)  # type: ignore[call-overload]
    for spare in grid.flat[count:]:
        spare.remove()
    if whole := figure.get_figure(root=True):
        whole.set_figheight(whole.get_figheight() + ROW_INCHES * (rows - 1))
    return list(grid.flat[:count])


def type_panels(
    figure: FigureBase, groups: Sequence[int], types: pd.Series, design: Design | None = None
) -> dict[str, Axes]:
    """Panels on one scale, one for each trial type that occurs."""
    names = types_in(types)
    panels = dict(zip(names, panel_grid(figure, len(names), sharey=True), strict=True))
    for name, axes in panels.items():
        axes.set_title(fill(type_name(name), 15))
        group_axis(axes, groups)
    figure.supxlabel(factor_label(design))
    return panels


def group_axis(axes: Axes, groups: Sequence[int]) -> None:
    axes.set_xticks(range(len(groups)), [str(group) for group in groups])
    axes.set_xlim(-0.55, len(groups) - 0.45)
    if len(groups) > 5:
        axes.tick_params(axis="x", labelsize=6, labelrotation=90)


def draw_people(
    axes: Axes,
    groups: Sequence[int],
    group: pd.Series,
    values: pd.Series,
    color: str,
    shift: float = 0.0,
) -> None:
    for place, each in enumerate(groups):
        sample = np.sort(values[group == each].dropna().to_numpy())
        if len(sample) > MOST_DOTS and sample[0] < sample[-1]:
            violin = axes.violinplot(sample, [place + shift], widths=0.6, showextrema=False)
            for body in violin["bodies"]:  # type: ignore[attr-defined]
                body.set(facecolor=color, alpha=0.55)
        else:
            sample = sample[:MOST_DOTS]
            # Steps of the golden ratio spread neighbours evenly, and the same way every time.
            jitter = 0.4 * ((0.5 + 0.618 * np.arange(len(sample))) % 1 - 0.5)
            dots = {"color": color, "alpha": 0.65, "markeredgewidth": 0, "markersize": 3.5}
            axes.plot(place + shift + jitter, sample, "o", **dots)  # type: ignore[arg-type]


def draw_means(
    axes: Axes,
    groups: Sequence[int],
    means: pd.DataFrame,
    shift: float = 0.0,
    *,
    model: bool = False,
    color: str | None = None,
) -> ErrorbarContainer:
    """`mean` ± `spread`, indexed by group. A model's marks are hollow and dashed."""
    color = color or (GREY if model else INK)
    return axes.errorbar(
        np.searchsorted(groups, means.index) + shift,
        means["mean"].to_numpy(),
        means["spread"].fillna(0).to_numpy(),
        fmt="D--" if model else "o-",
        color=color,
        markerfacecolor="white" if model else color,
        linewidth=1,
        zorder=3,
    )
