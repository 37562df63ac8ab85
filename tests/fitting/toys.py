"""Models of made-up tasks whose likelihoods are written out, so that right answers are known."""

import numpy as np
import pandas as pd

from lvoc.models import Model, Parameter, Run

TRIAL = np.dtype([("response", np.int64)])


class Coins(Model):
    """Even trials toss one coin, and odd trials another."""

    parameters = tuple(
        Parameter(name, "The chance of heads.", 0.5, 0, 1, prior=(0, 1, 0.5, 1.0))
        for name in ("even", "odd")
    )
    exact, digest = True, "coins"

    def table(self, trials, design=None):
        return trials

    def runs(self, table, design=None):
        responses = table["response"].to_numpy()
        return [
            Run(str(name), rows, responses[rows].astype(TRIAL), len(rows), 0, 0, 1.0)
            for name, rows in table.groupby("participant", sort=False).indices.items()
        ]

    def doubts(self, run):
        return []

    def scores(self, values, run, rng, particles, *, with_choices=False):
        found = self.log_likelihood(values, run, rng, particles)
        return np.column_stack([found, np.full(len(values), np.nan)])

    def log_likelihood(self, values, run, rng, particles):
        found = 0
        for name, tosses in (("even", run.trials[::2]), ("odd", run.trials[1::2])):
            heads, chance = tosses["response"].sum(), values[name]
            found = found + heads * np.log(chance) + (len(tosses) - heads) * np.log1p(-chance)
        return found


def tosses(even, odd, trials, rng):
    chances = np.tile(np.column_stack(np.broadcast_arrays(even, odd)), trials // 2)
    ids = np.repeat([f"p{number:03}" for number in range(len(chances))], trials)
    return pd.DataFrame({"participant": ids, "response": rng.binomial(1, chances).ravel()})
