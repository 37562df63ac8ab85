"""The paper's Figure 3: one participant's responses to a BOTH stimulus and to its features."""

from functools import reduce
from operator import and_, or_

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lvoc.errors import InputError
from lvoc.figures.behavior import ERRORS
from lvoc.figures.panels import panel_grid, say_empty
from lvoc.figures.style import GREY, PAGE_INCHES, TYPE_COLORS, new_figure, styled
from lvoc.task.design import Design
from lvoc.task.outcomes import error_rates, is_simulated
from lvoc.task.plan import POOLED_TYPES
from lvoc.task.table_design import design_of

_TASKS = {"cn": "naming", "wr": "reading"}


def typical_participant(trials: pd.DataFrame) -> str | None:
    """At the highest level, the one with the median error rate on BOTH trials.

    A rule picks the example, so that it is not picked for its looks. Longer runs come first.
    """
    rates = error_rates(trials)
    both = rates[rates["trial_type"] == "both"].astype({"participant": str})
    if both.empty:
        return None
    both = both[both["level"] == both["level"].max()]
    both = both[both["responses"] >= 0.8 * both["responses"].max()]
    return str(both.sort_values(["error_rate", "participant"])["participant"].iloc[len(both) // 2])


@styled()
def feature_history_figure(trials: pd.DataFrame, participant: str | int | None = None) -> Figure:
    """Figure 3: three-trial moving averages for a BOTH stimulus, and for each feature alone."""
    participant = typical_participant(trials) if participant is None else participant
    figure = new_figure(PAGE_INCHES, 2.7, simulated=is_simulated(trials))
    if participant is None:
        return say_empty(figure)
    own = trials[trials["participant"].astype("str") == str(participant)].sort_values("trial")
    if own.empty:
        raise InputError(f"there is no participant {participant}")
    both = own[own["trial_type"] == "both"]
    if both.empty:
        return say_empty(figure, "No BOTH trials yet")
    design = design_of(trials)
    features = _example(both, design)
    has = {part: own[part] == value for part, value in features.items()}
    names = {part: _feature_name(part, value) for part, value in features.items()}
    one, all_of = reduce(or_, has.values()), reduce(and_, has.values())
    tested = own["phase"].isin(design.test_phases)
    panels = []
    for phase in own.loc[~tested & (own["phase"] != "training"), "phase"].unique():
        shared = [names[part] for part in has if (has[part] & (own["phase"] == phase)).any()]
        title = f"{phase.replace('_', ' ').capitalize()}\n{' or '.join(shared)}"
        panels.append((title, (own["phase"] == phase) & one, GREY))
    either = tested & own["trial_type"].isin([*POOLED_TYPES, "either"]) & one
    panels += [
        (f"EITHER\n{' or '.join(names.values())}", either, TYPE_COLORS["either"]),
        (f"BOTH\n{', '.join(names.values())}", tested & all_of, TYPE_COLORS["both"]),
    ]
    panels = [panel for panel in panels if panel[1].any()]
    row = panel_grid(figure, len(panels), sharey=True)
    for axes, (title, chosen, color) in zip(row, panels, strict=True):
        rows = own[chosen]
        errors = 1 - rows["goal_consistent"].astype(float)
        smooth = errors.rolling(3, center=True, min_periods=1).mean()
        axes.plot(rows["trial"], smooth, "o-", color=color, markersize=2.5)
        pays = " or ".join(_TASKS[task] for task in rows["rewarded_task"].unique())
        axes.set_title(title, fontsize=8)
        axes.set_xlabel(f"Trial\n({pays} pays)")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    row[0].set(ylim=(-0.03, 1.03), ylabel=ERRORS)
    row[0].yaxis.set_major_formatter(PercentFormatter(1))
    group = f", in the {design.level_label(own['group'].iloc[0])} group" * (len(design.groups) > 1)
    figure.suptitle(f"Participant {participant}{group}")
    return figure


def _example(both: pd.DataFrame, design: Design) -> dict[str, str]:
    """A BOTH stimulus's features: its cues, or else the paper's RED in blue in these colours."""
    if design.cues:
        return {cue.name: str(both[cue.name].iloc[0]) for cue in design.cues}
    pairs = sorted(set(zip(both["word"], both["ink"], strict=True)))
    inks = {ink for _, ink in pairs}
    word, ink = next((pair for pair in pairs if pair[0] in inks), pairs[0])
    return {"word": str(word), "ink": str(ink)}


def _feature_name(part: str, value: str) -> str:
    return value.upper() if part == "word" else f"{value} {part}"
