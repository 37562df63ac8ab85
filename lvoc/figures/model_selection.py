"""Which model each person follows, and how common each model is in the population."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import softmax

from lvoc.figures.panels import say_empty
from lvoc.figures.style import GREY, INK, PAGE_INCHES, PALETTE, new_figure, styled
from lvoc.fitting.comparison import evidence_table
from lvoc.models import BUILT_IN
from lvoc.stats.selection import model_selection
from lvoc.task.outcomes import is_simulated

DECISIVE = 0.95  # the protected exceedance probability at which one model is called the best
CAPTION = (
    "The models compared. In A, each column is one participant, and its colours show how probable "
    "each model is for that person if all were equally probable beforehand. B estimates the share "
    "of the population that follows each model, with its 90% interval. C gives the protected "
    "exceedance probability: the probability that a model is the most common one, allowing that "
    "all may be equally common. The dashed lines mark equal shares. Look for one model whose bar "
    f"in C is above {DECISIVE}."
)
_MOST_OUTLINED = 60


@styled()
def model_selection_figure(fits: pd.DataFrame, titles: Mapping[str, str] | None = None) -> Figure:
    """From a fits table of two or more models. `titles` are those of your own, by name."""
    evidence = evidence_table(fits)
    height = max(2.2, 0.9 + 0.27 * evidence.shape[1])
    figure = new_figure(PAGE_INCHES, height, simulated=is_simulated(fits))
    if evidence.empty or evidence.shape[1] < 2:
        return say_empty(figure, "Nobody has been fitted with two or more models yet")
    # A model keeps its colour, wherever it ranks.
    colors = dict(zip(fits["model"].unique(), [*PALETTE, GREY, INK] * len(fits), strict=False))
    found = model_selection(evidence).sort_values("frequency", ascending=False, kind="stable")
    people, frequency, exceedance = figure.subplots(1, 3, width_ratios=(2, 1, 1))
    _people(people, evidence[found.index], colors)

    places, bars = np.arange(len(found)), [colors[name] for name in found.index]
    for axes, column, title, label in (
        (frequency, "frequency", "B  Frequency", "Share of the population"),
        (exceedance, "protected_exceedance", "C  Most common", "Protected exceedance"),
    ):
        axes.barh(places, found[column], 0.65, color=bars)
        axes.axvline(1 / len(found), color=GREY, linestyle="--", linewidth=0.7)
        axes.set(xlim=(0, 1), xticks=(0, 0.5, 1), ylim=(len(found) - 0.5, -0.5), xlabel=label)
        axes.set_title(title, loc="left")
        axes.tick_params(axis="y", length=0)
    frequency.hlines(places, found["frequency_low"], found["frequency_high"], INK, linewidth=1)
    frequency.set_yticks(places, titles_of(found.index, titles))
    exceedance.set_yticks([])
    for place, chance in enumerate(found["protected_exceedance"]):
        text = "> 0.99" if chance > 0.99 else "< 0.01" if chance < 0.01 else f"{chance:.2f}"
        inside = chance > 0.6
        exceedance.annotate(
            text,
            (chance, place),
            (-3 if inside else 3, 0),
            textcoords="offset points",
            ha="right" if inside else "left",
            va="center",
            size=7,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
        )
    return figure


def titles_of(names: Iterable[str], own: Mapping[str, str] | None = None) -> list[str]:
    """Tables hold models' names, and readers see their titles."""
    known = {name: model.title for name, model in BUILT_IN.items()} | dict(own or {})
    return [known.get(name, name) for name in names]


def _people(axes: Axes, evidence: pd.DataFrame, colors: Mapping[str, str]) -> None:
    chances = softmax(evidence.to_numpy(), axis=1)
    chances = chances[np.lexsort((-chances.max(axis=1), chances.argmax(axis=1)))]
    edges, tops = np.arange(len(chances) + 1) + 0.5, chances.cumsum(axis=1)
    for name, top, own in zip(evidence, tops.T, chances.T, strict=True):
        axes.stairs(top, edges, baseline=top - own, fill=True, color=colors[name], linewidth=0)
    if len(chances) <= _MOST_OUTLINED:
        axes.vlines(edges[1:-1], 0, 1, "white", linewidth=0.6)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1), yticks=(0, 0.5, 1))
    axes.set(xlabel="Participants, ordered by their best model", ylabel="Probability of each model")
    axes.set_title("A  Each participant", loc="left")
