"""The paper's Figures 6 and 7: drift toward the paying task, in the data and in a model.

A table of drifts has the columns `group`, `trial_type` (with `either` as one type) and `drift`,
and may have `sd`, the half-length of the error bar.
"""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from lvoc.figures.panels import draw_means, draw_people, type_panels
from lvoc.figures.style import GREY, PAGE_INCHES, TYPE_COLORS, new_figure, styled
from lvoc.task.design import Design
from lvoc.task.outcomes import is_simulated


@styled()
def drift_figure(
    drifts: pd.DataFrame,
    participants: pd.DataFrame | None = None,
    model: pd.DataFrame | None = None,
    *,
    model_name: str = "LVOC",
    simulated: bool = False,
    design: Design | None = None,
) -> Figure:
    """Figure 6: the groups' and the participants' drifts, above those of a model."""
    simulated = simulated or is_simulated(drifts)
    figure = new_figure(PAGE_INCHES, 2.7 if model is None else 5.2, simulated=simulated)
    rows = figure.subfigures(1 if model is None else 2, squeeze=False)[:, 0]
    groups = sorted(drifts["group"].unique())
    for name, axes in _row(rows[0], "Diffusion model of the data", groups, drifts, design).items():
        if participants is not None:
            people = participants[participants["trial_type"] == name]
            draw_people(axes, groups, people["group"], people["drift"], TYPE_COLORS[name])
        draw_means(axes, groups, _means(drifts, name))
    if model is not None:
        _model_row(rows[1], model_name, groups, model)
        rows[1].axes[0].sharey(rows[0].axes[0])
        rows[0].axes[0].autoscale(axis="y")
    return figure


@styled()
def model_drift_figure(
    model: pd.DataFrame, model_name: str = "LVOC with its own global prior"
) -> Figure:
    """Figure 7: a model's drifts alone."""
    figure = new_figure(PAGE_INCHES, 2.7)
    _model_row(figure, model_name, sorted(model["group"].unique()), model)
    return figure


def _model_row(row: FigureBase, name: str, groups: Sequence[int], model: pd.DataFrame) -> None:
    for kind, axes in _row(row, f"{name} (simulated)", groups, model).items():
        draw_means(axes, groups, _means(model, kind), model=True, color=TYPE_COLORS[kind])


def _row(
    row: FigureBase,
    title: str,
    groups: Sequence[int],
    drifts: pd.DataFrame,
    design: Design | None = None,
) -> dict[str, Axes]:
    panels = type_panels(row, groups, drifts["trial_type"], design)
    for axes in panels.values():
        axes.axhline(0, color=GREY, linewidth=0.5, linestyle=":")
    next(iter(panels.values())).set_ylabel("Drift toward the paying task")
    row.suptitle(title)
    return panels


def _means(drifts: pd.DataFrame, trial_type: str) -> pd.DataFrame:
    cells = drifts[drifts["trial_type"] == trial_type].set_index("group").sort_index()
    return pd.DataFrame({"mean": cells["drift"], "spread": cells.get("sd", 0.0)})
