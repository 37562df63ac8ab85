"""What a person could have learned about the keys alone, as covariates for the tests.

In the paper's design, BOTH and WR CONTROL trials are answered on different keys, and those keys
have different histories of reward. Somebody who learns nothing but which keys pay therefore makes
more errors on BOTH trials too. Where the two types share their keys, so can somebody who links each
frame or font to keys, since the types' cues have different histories.
"""

from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd

from lvoc.task.design import COLOR_COUNT, Design
from lvoc.task.schedule import kinds
from lvoc.task.table import coded

RATES = (0.03, 0.1, 0.3)  # of learning; together they can stand for any rate in between
PULLS = tuple(
    f"key_{trace}_{speed}"
    for trace in ("value", "habit", "link", "worth")
    for speed in ("slow", "medium", "fast")
)


def key_history(trials: pd.DataFrame, design: Design) -> pd.DataFrame:
    """For rewarded trials, the pull of the ink's key minus that of the word's, before the response.

    A key's value is a running mean of whether it paid, and its habit is a running mean of whether
    it was pressed. Its link is how well the present ink, word and cues predict that it pays, by
    the Rescorla-Wagner rule, and its worth is the same for how far the points fall short of the
    highest stake. Each has a column for each of RATES.
    """
    who = pd.factorize(trials["participant"])[0]
    step = trials["trial"].groupby(who).rank(method="first").to_numpy(np.intp) - 1
    word, ink, response = (
        coded(trials[part], design.color_names) for part in ("word", "ink", "response")
    )
    points, rates = trials["points"].to_numpy(float)[:, None], np.array(RATES)
    paid = points > 0
    # Learning is linear, so the shortfall says what points would, and is 0 if stakes are equal.
    outcomes = np.stack([paid, points - paid * points.max(initial=0)], axis=1)

    # A time-out's code, -1, falls on a spare key that no stimulus refers to.
    people, keys = who.max(initial=0) + 1, COLOR_COUNT + 1
    values, habits = np.full((people, keys, len(RATES)), 0.5), np.zeros((people, keys, len(RATES)))
    features = np.array([ink, word, *(coded(trials[cue.name], cue.levels) for cue in design.cues)])
    links = np.zeros((len(features), people, features.max(initial=0) + 1, keys, 2, len(RATES)))
    every = np.arange(len(features))[:, None]
    pulls = np.empty((len(trials), 4, len(RATES)))
    order = np.argsort(step, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(step[order])) + 1):
        at, i, w, key = who[rows], ink[rows], word[rows], response[rows]
        shown = features[:, rows]
        to_ink, to_word, to_key = (links[every, at, shown, k].sum(0) for k in (i, w, key))
        pulls[rows, 0] = values[at, i] - values[at, w]
        pulls[rows, 1] = habits[at, i] - habits[at, w]
        pulls[rows, 2:] = to_ink - to_word
        values[at, key] += rates * (paid[rows] - values[at, key])
        habits *= 1 - rates
        habits[at, key] += rates
        # Cues share the step, so that a prediction moves as far as it does without them.
        links[every, at, shown, key] += rates * (outcomes[rows] - to_key) * 2 / len(features)
    return pd.DataFrame(pulls.reshape(len(trials), len(PULLS)), trials.index, list(PULLS))


@lru_cache(maxsize=16)
def has_key_confound(design: Design) -> bool:
    """Whether BOTH and WR CONTROL trials differ in their ink-word pairs, in any test block."""
    for group in design.groups:
        every = kinds(design, group)
        for phase in design.test_phases:
            shares = []
            for name in ("both", "wr_control"):
                own = [kind for kind in every if (kind.phase, kind.type) == (phase, name)]
                total, counts = sum(kind.trials for kind in own), Counter[tuple[str, str]]()
                for kind in own:
                    if kind.trials:
                        counts.update(dict.fromkeys(kind.pairs, kind.trials / len(kind.pairs)))
                shares.append({pair: round(count / total, 6) for pair, count in counts.items()})
            if shares[0] != shares[1]:
                return True
    return False
