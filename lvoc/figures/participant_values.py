"""What a participant's fitted model has learned."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from lvoc.figures.participant import WIDE_INCHES
from lvoc.figures.style import INK, new_figure, styled
from lvoc.task.outcomes import is_simulated


@styled()
def value_figure(trials: pd.DataFrame, values: Mapping[str, pd.DataFrame]) -> Figure:
    """The value of control by two features, with the BOTH stimuli of `trials` outlined.

    `values` has a panel's title and its table, from `lvoc.learned_values`.
    """
    figure = new_figure(WIDE_INCHES, 2.9, simulated=is_simulated(trials))
    most = max(1.0, *(table["value"].abs().max() for table in values.values()))
    panels = figure.subplots(
        1, len(values), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.05}
    )[0]
    for axes, (title, table) in zip(panels, values.items(), strict=True):
        features = list(table.columns.drop(["value", "trials"]))
        image = _draw_grid(axes, table, features, most)
        both = trials.loc[trials["trial_type"] == "both", features].astype("str")
        outlined = (
            table[features]
            .astype("str")
            .apply(tuple, axis=1)
            .isin(set(map(tuple, both.to_numpy())))
        )
        for across, down in _places(table[outlined], features):
            corner = (across - 0.5, down - 0.5)
            axes.add_patch(Rectangle(corner, 1, 1, fill=False, linewidth=1.5, clip_on=False))
        axes.set_title(title)
    figure.colorbar(image, ax=panels, label="Value of control (points)", aspect=25, pad=0.02)
    return figure


def _places(table: pd.DataFrame, features: list[str]) -> NDArray[np.intp]:
    """Each row's column and row in the grid. A design with one cue has a single row."""
    places = np.zeros((len(table), 2), np.intp)
    for axis, feature in enumerate(features):
        places[:, axis] = table[feature].cat.codes
    return places


def _draw_grid(axes: Axes, table: pd.DataFrame, features: list[str], most: float) -> AxesImage:
    places = _places(table, features)
    grid = np.full(places.max(axis=0)[::-1] + 1, np.nan)
    for (across, down), value in zip(places, table["value"], strict=True):
        grid[down, across], color = value, "white" if abs(value) > 0.65 * most else INK
        label = f"{value:z.1f}".replace("-", "−")
        axes.text(
            across, down, label, ha="center", va="center", size=7, color=color, in_layout=False
        )
    image = axes.imshow(grid, "RdBu_r", vmin=-most, vmax=most, aspect="auto", interpolation="none")
    axes.set_yticks([])
    for axis, feature in zip((axes.xaxis, axes.yaxis), features, strict=False):
        levels = table[feature].cat.categories
        labels = levels.str.upper() if feature == "word" else levels
        axis.set_ticks(range(len(levels)), labels, fontsize=6.5)
        axis.set_label_text(feature.capitalize())
    axes.label_outer()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return image
