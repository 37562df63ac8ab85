"""Agents that play in the background while a test breaks things."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
from click.testing import CliRunner
from sqlalchemy import func, select

from lvoc_app.agents import play
from lvoc_app.cli.main import main
from lvoc_app.database.tables import trials
from tests.serving import AGENT_KEY, SHORT, study_spec

# A run has 34 trials in four blocks, and its one model is the quickest to fit.
_DESIGN = {"phases": ["training", "mapping_color", "transfer"], "transfer_trials": 10}
BRIEF = study_spec(SHORT | _DESIGN | {"groups": [0, 20]}, plan={"models": ["wsls"]})
TRIALS = BRIEF.design.training_trials + BRIEF.design.rewarded_trials


class Guesser:
    def __init__(self, setup, seed):
        self.chance = random.Random(seed)

    def respond(self, word, ink):
        return self.chance.choice([word, ink, ink, None]), self.chance.randrange(3000, 20_000) / 10

    def learn(self, points):
        pass


@contextmanager
def crowd(server, n):
    """Yield a future of what `n` agents pressed, all playing at once and saving each trial."""
    gave_up = []

    def stop_if_abandoned(*progress):
        assert not gave_up

    options = {"key": AGENT_KEY, "seed": 0, "concurrency": n, "trial_by_trial": True}
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(play, server.url, Guesser, n, progress=stop_if_abandoned, **options)
        finally:
            gave_up.append(True)


def trials_stored(server):
    with server.database() as database, database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(trials))


def assert_export_equals_pressed(server, played, folder):
    path, settings = folder / "trials.csv", server.settings
    arguments = ["export", "--data", settings.data, "--kind", "agent", "-o", path]
    runner = CliRunner(env={"LVOC_DATABASE_URL": settings.database_url})
    assert runner.invoke(main, map(str, arguments), catch_exceptions=False).exit_code == 0
    table = pd.read_csv(path)
    exported = {
        participant: rows[["block", "key", "rt_ms"]].astype(object).fillna(0).to_numpy().tolist()
        for participant, rows in table.groupby("participant")
    }
    assert exported == {
        run.participant: [
            [each["block"], each["key"] or 0, each["rt_ms"] or 0] for each in run.pressed
        ]
        for run in played
    }
    assert {run.ending for run in played} == {"finished"}
