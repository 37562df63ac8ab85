"""Do queued jobs in the test's own process, and players for them to work on."""

import random
from pkgutil import resolve_name

from lvoc.progress import silent
from lvoc_app.agents import play
from lvoc_app.database.derived import jobs
from lvoc_app.jobs import leases
from lvoc_app.jobs.worker import FIGURES, FITS, LONG
from lvoc_app.runs.access import run_named
from tests.serving import AGENT_KEY, stored

TASKS = {**FITS, **FIGURES, **LONG}


def do_jobs(database, *tasks, own_models=()):
    """Returns how many there were."""
    count = 0
    while job := leases.claim(database, tasks):
        outcome = resolve_name(TASKS[job.task])(
            database, job._replace(own_models=own_models), silent
        )
        with database.writing() as connection:
            leases.finish(connection, job, outcome)
        count += 1
    return count


def jobs_of(database, task):
    return [job for job in stored(database, jobs) if job.task == task]


def act_on(database, action, participant, *arguments):
    """Exclude, restore or withdraw."""
    with database.writing() as connection:
        action(connection, run_named(connection, participant), *arguments)


class Wavering:
    """Names the ink or reads the word by chance."""

    def __init__(self, setup, seed):
        self.rng = random.Random(seed)

    def respond(self, word, ink):
        return self.rng.choice([word, ink]), round(350 + self.rng.gammavariate(3, 150), 3)

    def learn(self, points):
        pass


def play_agents(server, n, agent=Wavering, **options):
    return play(server, agent, n, **{"key": AGENT_KEY, "seed": 1, "concurrency": 1} | options)
