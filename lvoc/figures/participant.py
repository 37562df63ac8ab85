"""One participant beside a fitted model.

`trials` are one participant's, and `replays` are the model's runs of the same schedule, from
`lvoc.replay`. Without replays, the participant is drawn alone.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from lvoc.figures.panels import say_empty, types_in
from lvoc.figures.style import BLUE, GREY, INK, TYPE_COLORS, new_figure, styled
from lvoc.task.outcomes import is_simulated, transfer_outcomes, type_name
from lvoc.task.table_design import design_of

WIDE_INCHES, HALF_INCHES = 8.6, 4.2
WINDOW = 15  # trials of one task, around each point of a learning curve
BAND = (0.05, 0.95)
RT_BINS = 30

_PAPER_PHASES = {"mapping_color": "Colour mapping", "mapping_word": "Word mapping"}
_TASKS = {"cn": "Naming pays", "wr": "Reading pays"}
_BAND_STYLE: Any = {"color": BLUE, "alpha": 0.22, "linewidth": 0}

Floats = NDArray[np.float64]


@styled()
def learning_figure(trials: pd.DataFrame, replays: pd.DataFrame | None = None) -> Figure:
    """The moving share of goal-consistent responses in each phase, by the task that pays."""
    figure = new_figure(WIDE_INCHES, 3.3, simulated=is_simulated(trials))
    rewarded = trials[trials["phase"] != "training"].sort_values("trial")
    if rewarded.empty:
        return say_empty(figure, "No rewarded trials yet")
    own = rewarded["goal_consistent"].to_numpy(float, na_value=np.nan)[None]
    number = rewarded["trial"].to_numpy()
    model = None if replays is None else _consistent_by_replay(replays, number)
    panels = figure.subplots(2, 1, sharex=True)
    for axes, (task, name) in zip(panels, _TASKS.items(), strict=True):
        for phase in rewarded["phase"].unique():
            at = ((rewarded["phase"] == phase) & (rewarded["rewarded_task"] == task)).to_numpy()
            if model is not None and at.any():
                _draw_band(axes, number[at], _moving_share(model[:, at]))
            axes.plot(number[at], _moving_share(own[:, at])[0], color=INK)
        axes.set(ylim=(-0.04, 1.04), yticks=(0, 0.5, 1), ylabel=name)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    titles = _spans(rewarded)
    training = trials[trials["phase"] == "training"].sort_values("trial")
    if len(training):
        right = (training["choice"] == "cn").to_numpy(float)[None]
        panels[0].plot(np.arange(-len(training), 0), _moving_share(right)[0], color=INK)
        titles["Training"] = (-len(training), 0)
    _mark_phases(panels, titles)
    figure.supylabel("Share of responses that do the task that pays")
    return _with_legend(figure, trials, replays, band=True)


@styled()
def type_error_figure(trials: pd.DataFrame, replays: pd.DataFrame | None = None) -> Figure:
    """Goal-inconsistent responses by trial type, with the range of the model's replays."""
    figure = new_figure(HALF_INCHES, 3.1, simulated=is_simulated(trials))
    own = _error_rates(trials).droplevel("participant")
    if own.empty:
        return say_empty(figure, "No responses in transfer")
    axes, types = figure.subplots(), types_in(own.index)
    places = np.arange(len(types))
    if replays is not None:
        rates = _error_rates(replays).groupby("trial_type", observed=True)["error_rate"]
        low, high = (rates.quantile(share).reindex(types) for share in BAND)
        axes.bar(places, high - low, 0.5, bottom=low, **_BAND_STYLE)
        axes.hlines(rates.mean().reindex(types), places - 0.25, places + 0.25, color=BLUE)
    axes.plot(places, own.loc[types, "error_rate"].to_numpy(), "o", color=INK, markersize=6)
    labels = [f"{type_name(name)}\nn = {own.loc[name, 'responses']}" for name in types]
    axes.set_xticks(places, labels, fontsize=6.5, rotation=90 * (len(types) > 6))
    axes.set(xlim=(-0.5, len(types) - 0.5), ylim=(-0.04, 1.04))
    axes.set_ylabel("Errors")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _with_legend(figure, trials, replays, band=True, marker="o", linestyle="")


@styled()
def rt_figure(trials: pd.DataFrame, replays: pd.DataFrame | None = None) -> Figure:
    """RTs of ink naming and of word reading, as shares of all rewarded trials."""
    figure = new_figure(HALF_INCHES, 3.1, simulated=is_simulated(trials))
    timed = trials[trials["phase"] != "training"]
    if "reshown" in timed:
        timed = timed[timed["reshown"] != 1]
    if timed["rt_ms"].isna().all():
        return say_empty(figure, "No timed responses")
    # A long deadline must not squeeze the distribution into a few bins.
    longest = min(design_of(trials).deadline_ms, max(1.2 * timed["rt_ms"].max(), 100))
    edges = np.linspace(0, longest, RT_BINS + 1)

    def shares(table: pd.DataFrame, choice: str) -> Floats:
        counts = np.histogram(table.loc[table["choice"] == choice, "rt_ms"], edges)[0]
        return np.asarray(counts / len(table))

    panels = figure.subplots(2, 1, sharex=True, sharey=True)
    titles = {"cn": "Named the ink", "wr": "Read the word"}
    for axes, (choice, title) in zip(panels, titles.items(), strict=True):
        axes.stairs(shares(timed, choice), edges, fill=True, color=GREY, alpha=0.55)
        if replays is not None:
            axes.plot((edges[:-1] + edges[1:]) / 2, shares(replays, choice), color=BLUE)
        count = int((timed["choice"] == choice).sum())
        axes.set_title(f"{title} (n = {count:,})", pad=3)
    panels[1].set(xlabel="Response time (ms)", xlim=(0, longest))
    figure.supylabel("Share of rewarded trials")
    panels[0].yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    panels[0].yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    return _with_legend(figure, trials, replays, band=False, color=GREY, alpha=0.55, linewidth=7)


@styled()
def latent_figure(traced: pd.DataFrame, variables: Sequence[str]) -> Figure:
    """A panel for each variable of `lvoc.latents`, with a dot for each rewarded trial."""
    figure = new_figure(WIDE_INCHES, 1 + 0.9 * len(variables), simulated=is_simulated(traced))
    panels = figure.subplots(len(variables), 1, sharex=True, squeeze=False)[:, 0]
    is_both, names = traced["trial_type"] == "both", traced["rewarded_task"] == "cn"
    kinds = {
        _TASKS["cn"]: (names & ~is_both, BLUE, "o"),
        _TASKS["wr"]: (~names & ~is_both, GREY, "o"),
        "BOTH trials": (is_both, TYPE_COLORS["both"], "D"),
    }
    for axes, variable in zip(panels, variables, strict=True):
        for label, (chosen, color, marker) in kinds.items():
            if chosen.any():
                own = traced[chosen]
                axes.plot(
                    own["trial"], own[variable], marker, color=color, ms=2, mew=0, label=label
                )
        axes.set_ylabel(variable.replace("_", "\n", 1).capitalize().replace("\nsd", " SD"))
        axes.yaxis.set_major_locator(MaxNLocator(3))
    _mark_phases(panels, _spans(traced))
    figure.align_ylabels()
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=3, markerscale=2.5)
    return figure


def _error_rates(trials: pd.DataFrame) -> pd.DataFrame:
    """By participant and trial type, over all the test blocks together."""
    outcomes = transfer_outcomes(trials, everybody=True).dropna(subset="error")
    cells = outcomes.groupby(["participant", "trial_type"], observed=True)["error"]
    return cells.agg(responses="size", error_rate="mean")


def _spans(rewarded: pd.DataFrame) -> dict[str, tuple[int, int]]:
    spans = rewarded.groupby("phase", observed=True)["trial"].agg(["min", "max"])
    return {
        _PAPER_PHASES.get(phase) or phase.replace("_", " ").capitalize(): (first - 1, last)
        for phase, first, last in spans.itertuples()
    }


def _consistent_by_replay(replays: pd.DataFrame, numbers: NDArray[np.int64]) -> Floats:
    """A row per replay and a column per trial; NaN where neither task was done."""
    replay = pd.factorize(replays["participant"])[0]
    table = np.full((replay.max() + 1, len(numbers)), np.nan)
    consistent = replays["goal_consistent"].to_numpy(float, na_value=np.nan)
    table[replay, np.searchsorted(numbers, replays["trial"].to_numpy())] = consistent
    return table


def _moving_share(consistent: Floats) -> Floats:
    """Along each row, over the responses present in a centred window."""
    places, half = np.arange(consistent.shape[1]), WINDOW // 2
    first, last = np.maximum(places - half, 0), np.minimum(places + half + 1, len(places))
    both = np.stack([np.nan_to_num(consistent), np.isfinite(consistent)])
    running = np.pad(both.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    hits, counts = running[..., last] - running[..., first]
    return np.asarray(hits / np.where(counts, counts, np.nan))


def _draw_band(axes: Axes, trial: NDArray[np.int64], shares: Floats) -> None:
    known = np.isfinite(shares).any(axis=0)
    if known.any():
        trial, shares = trial[known], shares[:, known]
        axes.fill_between(trial, *np.nanquantile(shares, BAND, axis=0), **_BAND_STYLE)
        axes.plot(trial, np.nanmean(shares, axis=0), color=BLUE, linewidth=1)


def _mark_phases(panels: Any, spans: dict[str, tuple[int, int]]) -> None:
    start, end = min(span[0] for span in spans.values()), max(span[1] for span in spans.values())
    for title, (first, last) in spans.items():
        above = {"transform": panels[0].get_xaxis_transform(), "ha": "center", "weight": "bold"}
        narrow = last - first < len(title) * (end - start) / 95
        panels[0].text((first + last) / 2, 1.06, title, rotation=60 * narrow, **above)
        for axes in panels if first > start else ():
            axes.axvline(first, color=GREY, linewidth=0.6, linestyle=":")
    ticks = MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]).tick_values(0, end)
    panels[-1].set(xticks=ticks, xlim=(start, end + 1), xlabel="Rewarded trial")


def _with_legend(
    figure: Figure, trials: pd.DataFrame, replays: pd.DataFrame | None, band: bool, **mark: Any
) -> Figure:
    if replays is not None:
        model = Line2D([], [], color=BLUE)
        mark.setdefault("color", INK)
        handles: Any = [Line2D([], [], **mark), (Patch(**_BAND_STYLE), model) if band else model]
        labels = ["Agent" if is_simulated(trials) else "Participant"]
        labels += ["Fitted model (simulated)" + ", with 90% of its runs" * band]
        figure.legend(handles, labels, loc="outside lower center", ncols=2)
    return figure
