"""The API from the client's side. Every call is safe to repeat, so an outage is waited out."""

import math
import random
import threading
import time
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from lvoc.errors import InputError
from lvoc_app.runs.messages import Studies

Reply = TypeVar("Reply", bound=BaseModel)

FIRST_CONTACT_SECONDS = 5.0  # a mistyped address must not be waited on for ever
LONGEST_WAIT_SECONDS = 2.0
WHERE_THE_KEY_IS = "The admin pages show it, under Export, with the command to run."
_PASSING = (408, 429, 502, 503, 504)


class Stopped(Exception):
    """The caller gave up while an agent was playing or waiting."""


class Api:
    """Threads may share one."""

    def __init__(self, http: httpx.Client, key: str) -> None:
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"The agent key must be plain ASCII. {WHERE_THE_KEY_IS}")
        self.http, self.key = http, key.strip()
        self.stopping = threading.Event()
        self.away = False  # whether the last call went unanswered

    def choose_study(self, name: str | None) -> str:
        """The study asked for, else the only one, else the only one that is open."""
        listing = self.call(Studies, "GET", "/studies", patience=FIRST_CONTACT_SECONDS).studies
        names = [study.name for study in listing]
        if name in names:
            return name
        open_now = [study.name for study in listing if study.state == "open"]
        if name is None and 1 in (len(names), len(open_now)):
            return (open_now or names)[0]
        raise InputError(f"Choose a study (--study) from the server's: {', '.join(names)}.")

    def call(
        self,
        reply: type[Reply],
        method: str,
        path: str,
        token: str | None = None,
        body: Any = None,
        patience: float = math.inf,
    ) -> Reply:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if path.startswith("/studies"):
            headers["X-Agent-Key"] = self.key
        give_up_at, wait = time.monotonic() + patience, 0.05
        while not self.stopping.is_set():
            try:
                response = self.http.request(method, f"/api/v1{path}", json=body, headers=headers)
                trouble = f"status {response.status_code}"
                if response.status_code not in _PASSING:
                    self.away = False
                    return self._read(response, reply)
            except httpx.TransportError as error:
                trouble = str(error) or type(error).__name__
            self.away = True
            if time.monotonic() > give_up_at:
                raise InputError(f"No server answers at {self.http.base_url} ({trouble}).")
            # Unequal waits keep a crowd of agents from returning all at once.
            self.stopping.wait(wait * random.uniform(0.5, 1))
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)
        raise Stopped

    def _read(self, response: httpx.Response, reply: type[Reply]) -> Reply:
        try:
            if response.is_success:
                return reply.model_validate_json(response.content)
            problem = response.json()["error"]
            hint = f" {WHERE_THE_KEY_IS}" if problem["code"] == "bad_agent_key" else ""
            message = f"The server refused: {problem['message']}{hint}"
        except (ValidationError, ValueError, KeyError, TypeError):
            message = (
                f"{self.http.base_url} did not answer as lvoc does (status "
                f"{response.status_code}). Give the server's base address, without /admin or /s."
            )
        raise InputError(message)
