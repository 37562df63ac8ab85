"""Short studies on a running server, and what the server holds of them."""

from lvoc_app.database.tables import leavers, runs, trials
from lvoc_app.runs.access import Ticket, add_token, issue_ticket
from lvoc_app.studies.store import create_study, set_state, study_named
from tests.serving import study_spec

INSTANT = dict.fromkeys(("feedback_ms", "blank_ms", "training_correct_ms", "training_wrong_ms"), 0)
TEN_TRIALS = {"phases": ["transfer"], "transfer_trials": 10, "groups": [20], "deadline_ms": 30_000}
NO_QUESTIONS = {"color_blindness": False, "quiz": False, "other_studies": False}


def quick_spec(design=None, screening=None, **settings):
    """By default two blocks of five trials, with no wait between them and no questions before."""
    design, screening = INSTANT | TEN_TRIALS | (design or {}), NO_QUESTIONS | (screening or {})
    return study_spec(design, screening=screening, **settings)


class ServedStudy:
    def __init__(self, server, name):
        self.server, self.link = server, f"{server.url}/s/{name}"
        with server.database() as database, database.reading() as connection:
            self.stored = study_named(connection, name)

    @classmethod
    def opened(cls, server, spec):
        with server.database() as database, database.writing() as connection:
            create_study(connection, spec)
            set_state(connection, spec.name, "open")
        return cls(server, spec.name)

    def change(self, action, *arguments):
        with self.server.database() as database, database.writing() as connection:
            return action(connection, *arguments)

    def ticket_link(self, *ticket):
        return f"{self.link}#ticket={issue_ticket(self.stored, Ticket(*ticket))}"

    def reentry_link(self):
        return f"{self.link}#token={self.change(add_token, self.run())}"

    def code(self, ending):
        return self.stored.spec.recruiting.departure(ending, None, self.stored.secret).code

    def runs(self):
        return self._rows(runs.select().where(runs.c.study_id == self.stored.id).order_by("id"))

    def run(self):
        (only,) = self.runs()
        return only

    def leavers(self):
        found = self._rows(leavers.select().where(leavers.c.study_id == self.stored.id))
        return [row.reason for row in found]

    def trials(self, run=None):
        query = trials.select().where(trials.c.run_id == (run or self.run()).id)
        return self._rows(query.order_by(*trials.primary_key))

    def played(self, run=None):
        """The stored trials, in the form of `Person.pressed`."""
        return [(row.word, row.ink, row.key) for row in self.trials(run)]

    def marked(self, column):
        return [place for place, row in enumerate(self.trials()) if getattr(row, column)]

    def _rows(self, query):
        with self.server.database() as database, database.reading() as connection:
            return connection.execute(query).all()
