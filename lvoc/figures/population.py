"""A population's parameters: how people differ, and what predicts their differences."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lvoc.figures.panels import draw_people, say_empty
from lvoc.figures.style import BLUE, GREY, INK, ORANGE, PAGE_INCHES, VERMILION, new_figure, styled
from lvoc.fitting.columns import TAILS
from lvoc.task.outcomes import is_simulated

if TYPE_CHECKING:
    from lvoc.fitting.population import PopulationFit

CAPTIONS = {
    "population": (
        "Each parameter in the population. People are ordered by their estimates, which are the "
        "blue dots with their 90% intervals. A grey ring is the same person's estimate when fitted "
        "alone, and the orange band is the 90% interval of the population's mean. Where blue dots "
        "climb steeply compared with their intervals, people really differ. Where they are pulled "
        "far from the rings toward the band, one person's trials say little about the parameter."
    ),
    "effects": (
        "What predicts each parameter. Each dot is one person's estimate when fitted alone, so "
        "the dots know nothing of the predictor. The line or the marks show the effect that the "
        "population's fit finds, with its 90% interval and with any other predictors held "
        "constant. An effect whose interval leaves out 0 is drawn in red. About one in ten will "
        "do so by chance alone."
    ),
}
_MOST_COLUMNS = 4
_MOST_INTERVALS = 150  # more people than this get thinner marks


@styled()
def population_figure(population: "PopulationFit") -> Figure:
    """A panel for each parameter."""
    summary, fits = population.summary, population.participants
    names = summary["parameter"].unique()
    figure, panels = _grid(population, len(names), legend=True)
    size, ranks = 2.5 if len(fits) <= _MOST_INTERVALS else 1, np.arange(len(fits)) + 1
    for name, axes in zip(names, panels, strict=True):
        own, mean = fits.sort_values(name), summary.loc[name]
        band = {"color": ORANGE, "alpha": 0.35, "linewidth": 0, "label": "Population mean"}
        axes.axhspan(mean["low"], mean["high"], **band)  # type: ignore[arg-type]
        axes.vlines(ranks, own[f"{name}_low"], own[f"{name}_high"], BLUE, lw=size / 4, alpha=0.4)
        alone = population.separate.loc[own.index, name]
        axes.plot(ranks, alone, "o", ms=size, mec=GREY, mfc="none", mew=0.5, label="Fitted alone")
        axes.plot(ranks, own[name], "o", ms=size, color=BLUE, mew=0, label="Fitted together")
        spread = summary.loc[f"{name}:sd", "mean"]
        _title(axes, name, f"mean {_number(mean['mean'])}, SD {_number(spread)}")
        axes.set_xticks([1, len(fits)])
    figure.supxlabel("Participants, ordered by their estimate")
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=3,
        markerscale=4 / size,
    )
    return figure


@styled()
def effects_figure(population: "PopulationFit") -> Figure:
    """A panel for each predictor and parameter."""
    summary = population.summary
    pairs = [
        (each, name) for each in population.predictors for name in summary["parameter"].unique()
    ]
    if not pairs:
        return say_empty(new_figure(), "The population was fitted without predictors")
    figure, panels = _grid(
        population, len(pairs) // len(population.predictors), len(population.predictors)
    )
    for (predictor, name), axes in zip(pairs, panels, strict=True):
        values, term = population.people[predictor], f"{name}:{predictor}"
        rows = summary[(summary.index == term) | summary.index.str.startswith(f"{term}[")]
        color = VERMILION if (rows["low"] * rows["high"] > 0).any() else INK
        draws = population.draws[name].to_numpy(), population.draws[rows.index].to_numpy()
        draw = _by_label if isinstance(values.dtype, pd.CategoricalDtype) else _by_number
        draw(axes, values, population.separate[name], *draws, color)
        effects = [
            f"{_number(row.mean)} [{_number(row.low)}, {_number(row.high)}]"
            for row in rows.itertuples()
        ]
        _title(axes, name, effects[0] if len(effects) == 1 else "")
        axes.set_xlabel(predictor)
    return figure


def _by_number(
    axes: Axes, x: pd.Series, y: pd.Series, means: np.ndarray, slopes: np.ndarray, color: str
) -> None:
    size = 3 if len(x) <= _MOST_INTERVALS else 1.5
    axes.plot(x, y, "o", ms=size, color=BLUE, alpha=0.5, mew=0)
    grid = np.linspace(x.min(), x.max(), 21)
    lines = means[:, None] + slopes * (grid - x.mean())
    axes.fill_between(grid, *np.quantile(lines, TAILS, axis=0), color=color, alpha=0.18, lw=0)
    axes.plot(grid, lines.mean(axis=0), color=color)
    if x.nunique() <= 4:
        axes.set_xticks(np.unique(x))


def _by_label(
    axes: Axes, x: pd.Series, y: pd.Series, means: np.ndarray, changes: np.ndarray, color: str
) -> None:
    labels = x.cat.remove_unused_categories().cat
    places = range(len(labels.categories))
    draw_people(axes, places, labels.codes, y, BLUE)
    offsets = np.hstack([np.zeros((len(means), 1)), changes])
    levels = means[:, None] + offsets - offsets[:, labels.codes].mean(axis=1, keepdims=True)
    low, high = np.quantile(levels, TAILS, axis=0)
    axes.vlines(places, low, high, color, zorder=3)
    axes.plot(places, levels.mean(axis=0), "D", color=color, zorder=3)
    axes.set_xticks(places, map(str, labels.categories), rotation=45 * (len(places) > 3))
    axes.set_xlim(-0.55, len(places) - 0.45)


def _grid(
    population: "PopulationFit", count: int, blocks: int = 1, legend: bool = False
) -> tuple[Figure, list[Axes]]:
    """`blocks` of `count` panels, each block beginning a row."""
    rows = math.ceil(count / _MOST_COLUMNS)
    columns = math.ceil(count / rows)
    width = min(PAGE_INCHES, max(2.3 * columns, 4.2))
    simulated = is_simulated(population.participants)
    figure = new_figure(width, 1.85 * rows * blocks + 0.3 + 0.4 * legend, simulated=simulated)
    if not population.converged:
        figure.text(0.01, 0.995, "This fit did not converge", color=VERMILION, size=7, va="top")
    places = (block * rows * columns + at + 1 for block in range(blocks) for at in range(count))
    return figure, [figure.add_subplot(rows * blocks, columns, place) for place in places]


def _title(axes: Axes, name: str, below: str) -> None:
    axes.set_title(name, pad=13)
    axes.annotate(
        below,
        (0.5, 1),
        (0, 3),
        "axes fraction",
        "offset points",
        ha="center",
        va="bottom",
        size=6.5,
    )


def _number(value: float) -> str:
    digits = 3 if abs(value) >= 0.1 else 2
    return np.format_float_positional(value, digits, fractional=False, trim="-").replace("-", "−")
