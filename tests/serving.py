"""A real `lvoc serve` on loopback, and a scripted participant for any client."""

import os
import re
import secrets
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import httpx
import psutil

from lvoc_app.database.connection import Database, database_url
from lvoc_app.database.documents import digest_of
from lvoc_app.database.tables import metadata, trials
from lvoc_app.runs.oversight import decide
from lvoc_app.server.startup import prepare
from lvoc_app.studies.spec import StudySpec

PASSWORD, AGENT_KEY = "a test password", "a-test-agent-key"
_WITHOUT_WORKER = """import contextlib, runpy, lvoc_app.server.keeper as keeper
keeper.background_worker = contextlib.nullcontext
runpy.run_module("lvoc_app", run_name="__main__")"""
SHORT = {"training_trials": 8, "mapping_trials": 16, "transfer_trials": 20}


def study_spec(design=SHORT, **settings):
    """A study that can open, by default with 8 + 52 trials."""
    return StudySpec.parse({"design": design, "payment": {"bonus_per_point": "none"}} | settings)


def stored(database, table=trials):
    with database.reading() as connection:
        return connection.execute(table.select().order_by(*table.primary_key)).all()


def exclude(connection, run, reason):
    decide(connection, [run], reason, excluding=True)


def everything(database):
    return {table.name: stored(database, table) for table in metadata.sorted_tables}


class Server:
    """`lvoc serve` in a process group of its own. Starting again keeps the port.

    Leave the `worker` out of a test that needs no job done, since a fit costs more than the test.
    """

    def __init__(
        self, settings, spec=None, arguments=(), environment=None, prepared=True, worker=True
    ):
        settings.data.mkdir(exist_ok=True)
        if prepared:
            prepare(settings, spec)
        self.settings, self.arguments, self.port = settings, arguments, 0
        self.program = ["-m", "lvoc_app"] if worker else ["-c", _WITHOUT_WORKER]
        self.log = settings.data / f"{secrets.token_hex(4)}.log"
        given = {
            "LVOC_DATABASE_URL": settings.database_url or "",
            "LVOC_PUBLIC_URL": settings.public_url or "",
            "LVOC_PROXIES": str(settings.proxies),
        }
        self.environment = os.environ | given | (environment or {})

    def start(self):
        command = [sys.executable, *self.program, "serve", "--data", self.settings.data]
        with self.log.open("a") as log:
            start = log.tell()
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port), *self.arguments],
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        while not (found := re.search(r"Listening +(\S+:(\d+))", self.log.read_text()[start:])):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.05)
        self.url, self.port = found[1], int(found[2])
        httpx.get(f"{self.url}/healthz", timeout=120).raise_for_status()
        return self

    def kill(self):
        """kill -9 the server and everything that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def web_workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if not _is_keeper(child)]

    def background_processes(self):
        """The fit worker and all that it started."""
        children = psutil.Process(self.process.pid).children()
        return [p for child in children if _is_keeper(child) for p in child.children(True)]

    @contextmanager
    def database(self):
        with closing(Database(database_url(self.settings))) as database:
            yield database


def _is_keeper(process):
    with suppress(psutil.NoSuchProcess):
        return "lvoc_app.server.keeper" in process.cmdline()


def eventually(condition, seconds=240):
    give_up_at = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(0.05)
    return result


class Player:
    """Plays through the API with an httpx client. `pressed` holds what it sent."""

    def __init__(self, http, study="stroop"):
        self.http, self.study, self.pressed = http, study, []
        self.token = secrets.token_urlsafe(32)

    def call(self, method, path, body=None, headers=None):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        return self.http.request(method, f"/api/v1{path}", json=body, headers=headers)

    def enrol(self, **body):
        headers = {"X-Agent-Key": AGENT_KEY} if "agent" in body else None
        body = {"consent": digest_of(StudySpec().texts.consent)} | body
        return self.call("POST", f"/studies/{self.study}/runs", body, headers)

    def arrive(self, **body):
        return self.call("POST", f"/studies/{self.study}/arrivals", body)

    def fill_in(self, questionnaire, **answers):
        body = {"questionnaire": questionnaire, "answers": answers}
        return self.call("POST", "/run/answers", body)

    def status(self):
        return self.call("GET", "/run").raise_for_status().json()

    def answers(self, choose=lambda trial: trial["answer"]):
        """Responses to the rest of the current block; `choose` gives a colour, or None."""
        run = self.status()["run"]
        keys = {color: key for key, color in run["setup"]["key_map"].items()}
        block = run["block"]
        return [
            {"block": block["number"], "position": at, "key": key, "rt_ms": key and 400.5 + at}
            for at, trial in enumerate(block["trials"])
            for key in [keys.get(choose(trial))]
        ][block["saved"] :]

    def send(self, responses):
        return self.call("POST", "/run/responses", {"responses": responses})

    def play(self, choose=lambda trial: trial["answer"], blocks=100):
        """Play some blocks, or to the end; return the status."""
        for _ in range(blocks):
            responses = self.answers(choose)
            self.pressed += responses
            if self.send(responses).raise_for_status().json()["ended"]:
                break
        return self.status()
