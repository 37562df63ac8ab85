"""Signs that a run is not what it seems, and the plan's rule for leaving a run out.

A flag is evidence for a researcher to weigh; only the plan's thresholds exclude anybody. Data that
no person could have given are refused.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.task.first_sights import first_sights
from lvoc.task.plan import Plan
from lvoc.task.scoring import CHOICES, CN, OTHER, TIMEOUT, WR
from lvoc.task.table import coded
from lvoc.task.table_design import design_of

FLAGS = {
    "timeouts": "Time-outs",
    "other_keys": "Other keys",
    "fast": "Very fast responses",
    "one_task": "One task throughout",
    "confused_colors": "Two colours confused in training",
    "hidden": "Hidden tab",
    "frames": "Poor frame timing",
    "scripted": "Scripted key events",
    "knew_rule": "Knew the rule before any feedback",
}

# A greater share of rewarded trials raises the flag, as does a stricter threshold in the plan.
FLAGGED_ABOVE = {"timeouts": 0.05, "other_keys": 0.10, "fast": 0.05, "one_task": 0.95}
FEWEST_TRIALS = 16  # a share of fewer says little
SLOW_FRAME_MS, LATE_FRAMES, POOR_FRAMES_ABOVE = 25, 2, 0.10
FEWEST_SWAPS, SWAPPED_SHARE = 5, 0.25
FEWEST_FIRST_SIGHTS, FIRST_SIGHTS_PAID = 7, 0.9  # guesses pass in at most 1.1% of runs
COPIED_RESPONSES = 10  # no two people agree on so many stimuli, keys and times in a row
SECONDS_BELOW, FEWEST_TIMES = 10, 5  # nobody's median response time is under 10 ms
MOST_NAMED = 5

Finding = tuple[int, str, str]  # the participant's place, the flag, the evidence


class _Runs:
    """A trial table as arrays, with each row's participant as a place in `names`."""

    def __init__(self, trials: pd.DataFrame) -> None:
        self.trials = trials
        self.who, names = pd.factorize(trials["participant"])
        self.names = np.asarray(names, object)
        self.rewarded = (trials["phase"] != "training").to_numpy()

    def count(self, rows: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(self.who[rows], minlength=len(self.names))

    def numbers(self, column: str) -> NDArray[np.float64]:
        """A column that the table lacks is all NaN, so no comparison holds."""
        if column not in self.trials:
            return np.broadcast_to(np.nan, len(self.who))
        return np.asarray(self.trials[column].to_numpy(float, na_value=np.nan))


def flags(trials: pd.DataFrame, plan: Plan | None = None) -> pd.DataFrame:
    """A row for each flag raised: `participant`, `flag` (a key of FLAGS) and `evidence`."""
    plan, runs = plan or Plan(), _Runs(trials)
    found = sorted(
        [
            *_shares_above(runs, plan, FLAGGED_ABOVE),
            *_confused_colors(runs),
            *_apparatus(runs),
            *_knew_rule(runs),
        ],
        key=lambda finding: finding[0],
    )
    rows = [(runs.names[place], flag, evidence) for place, flag, evidence in found]
    return pd.DataFrame(rows, columns=["participant", "flag", "evidence"])


def plan_exclusions(trials: pd.DataFrame, plan: Plan) -> dict[str, str]:
    """The participants whom the plan leaves out, each with the reason."""
    runs, limits = _Runs(trials), _limits(plan)
    reasons: dict[str, list[str]] = {}
    for place, flag, evidence in _shares_above(runs, plan, {}):
        reason = f"{evidence}, where the plan allows {100 * limits[flag]:g}%"
        reasons.setdefault(runs.names[place], []).append(reason)
    return {name: "; ".join(each) for name, each in reasons.items()}


def plan_rules(plan: Plan) -> list[str]:
    """The plan's thresholds that can exclude somebody, in words."""
    counted = {
        "timeouts": "time-outs",
        "other_keys": "keys for neither the ink nor the word",
        "fast": f"responses in under {plan.fast_ms} ms",
        "one_task": "the same task",
    }
    return [
        f"{counted[flag]} on more than {100 * limit:g}% of rewarded trials"
        for flag, limit in _limits(plan).items()
        if limit < 1
    ]


def refuse_impossible(trials: pd.DataFrame) -> None:
    """Refuse times in seconds, and one person under several IDs. Either would mislead a test."""
    timed = (trials["phase"] != "training") & trials["rt_ms"].notna()
    columns = ["participant", "phase", "trial", "word", "ink", "response", "rt_ms"]
    rows = trials.filter(columns)[timed.to_numpy()].sort_values("trial", kind="stable")
    blocks = rows.groupby(["participant", "phase"], observed=True)
    times = blocks["rt_ms"].agg(["median", "size"])
    in_seconds = times[(times["median"] < SECONDS_BELOW) & (times["size"] >= FEWEST_TIMES)]
    if len(in_seconds):
        people, phases = (in_seconds.index.unique(part) for part in ("participant", "phase"))
        raise InputError(
            f"rt_ms seems to be in seconds in {_some(phases)} for {_some(people)}, where the "
            f"median is {in_seconds['median'].median():.3g}; multiply those times by 1000, "
            "or exclude the runs if a script played them"
        )
    first = blocks.head(COPIED_RESPONSES).round({"rt_ms": 0})
    marks = pd.util.hash_pandas_object(first.drop(columns="participant"), index=False)
    starts = marks.groupby([first["participant"], first["phase"]], observed=True).agg(
        ["sum", "size"]
    )
    starts = starts[starts["size"] == COPIED_RESPONSES].reset_index()
    copies = starts[starts.duplicated("sum", keep=False)]
    if len(copies):
        same = copies[copies["sum"] == copies["sum"].iloc[0]]
        raise InputError(
            f"participants {_some(same['participant'])} are copies of one another, with the same "
            f"stimuli, keys and times in {same['phase'].iloc[0]}. In all, "
            f"{copies['participant'].nunique():,} IDs share their trials with another; keep one ID "
            "for each person"
        )


def _some(names: Iterable[object]) -> str:
    every = list(map(str, names))
    more = f" and {len(every) - MOST_NAMED:,} more" if len(every) > MOST_NAMED else ""
    return ", ".join(every[:MOST_NAMED]) + more


def _limits(plan: Plan) -> dict[str, float]:
    return {
        "timeouts": plan.max_timeout_rate,
        "other_keys": plan.max_other_key_rate,
        "fast": plan.max_fast_rate,
        "one_task": plan.max_one_task_rate,
    }


def _of(count: int, total: int, what: str = "rewarded trials") -> str:
    return f"{count} of {total} {what} ({count / total:.1%})"


def _shares_above(runs: _Runs, plan: Plan, also: dict[str, float]) -> Iterator[Finding]:
    choice = coded(runs.trials["choice"], CHOICES)
    fast = (runs.numbers("rt_ms") < plan.fast_ms) & (runs.numbers("reshown") != 1)
    counted = (
        ("timeouts", "Timed out", choice == TIMEOUT),
        ("other_keys", "Pressed a key for neither the ink nor the word", choice == OTHER),
        ("fast", f"Responded in under {plan.fast_ms} ms", fast),
        ("one_task", "Named the ink", choice == CN),
        ("one_task", "Read the word", choice == WR),
    )
    totals, limits = runs.count(runs.rewarded), _limits(plan)
    for flag, did, rows in counted:
        counts = runs.count(rows & runs.rewarded)
        share = counts / np.maximum(totals, 1)
        above = (share > limits[flag]) | ((share > also.get(flag, 1)) & (totals >= FEWEST_TRIALS))
        for place in np.flatnonzero(above).tolist():
            yield place, flag, f"{did} on {_of(counts[place], totals[place])}"


def _confused_colors(runs: _Runs) -> Iterator[Finding]:
    """Two inks that take each other's key often, and more often than all the other wrong keys."""
    training = ~runs.rewarded & runs.trials["response"].notna().to_numpy()
    if not training.any():
        return
    both = np.concatenate([runs.trials[part][training].to_numpy() for part in ("ink", "response")])
    codes, colors = pd.factorize(both, sort=True)
    pressed = np.zeros((len(runs.names), len(colors), len(colors)), int)
    np.add.at(pressed, (runs.who[training], *codes.reshape(2, -1)), 1)
    shown = pressed.sum(axis=2)
    wrong = shown - pressed.diagonal(axis1=1, axis2=2)
    a, b = np.triu_indices(len(colors), 1)
    swaps, totals = pressed[:, a, b] + pressed[:, b, a], shown[:, a] + shown[:, b]
    confused = (swaps >= np.maximum(FEWEST_SWAPS, SWAPPED_SHARE * totals)) & (
        2 * swaps > wrong[:, a] + wrong[:, b]
    )
    for place in np.flatnonzero(confused.any(axis=1)).tolist():
        pairs = (
            f"{colors[a[pair]]} and {colors[b[pair]]} on "
            + _of(swaps[place, pair], totals[place, pair], "training trials in those inks")
            for pair in np.flatnonzero(confused[place])
        )
        yield place, "confused_colors", "Confused " + ", and ".join(pairs)


def _apparatus(runs: _Runs) -> Iterator[Finding]:
    poor = (runs.numbers("frame_ms") > SLOW_FRAME_MS) | (
        runs.numbers("dropped_frames") > LATE_FRAMES
    )
    slow = f"The display ran below {1000 // SLOW_FRAME_MS} Hz or lost over {LATE_FRAMES} frames"
    counted = (
        ("hidden", "The tab was hidden or lost the focus", runs.numbers("hidden") == 1, 0),
        ("frames", slow, poor, POOR_FRAMES_ABOVE),
        ("scripted", "A script made the key event", runs.numbers("trusted") == 0, 0),
    )
    totals = np.bincount(runs.who)
    for flag, happened, rows, limit in counted:
        counts = runs.count(rows)
        for place in np.flatnonzero(counts > limit * totals).tolist():
            yield place, flag, f"{happened} on {_of(counts[place], totals[place], 'trials')}"


def _knew_rule(runs: _Runs) -> Iterator[Finding]:
    """Being paid at first sight, where no earlier feedback could point to the paying task."""
    if runs.trials.empty:
        return
    first = first_sights(runs.trials, runs.who, design_of(runs.trials))
    sights, paid = runs.count(first), runs.count(first & (runs.numbers("goal_consistent") == 1))
    knew = (sights >= FEWEST_FIRST_SIGHTS) & (paid >= FIRST_SIGHTS_PAID * sights)
    for place in np.flatnonzero(knew).tolist():
        what = "first sights of a rule, where a guess is right half the time"
        yield (
            place,
            "knew_rule",
            f"Chose the paying task on {paid[place]} of {sights[place]} {what}",
        )
