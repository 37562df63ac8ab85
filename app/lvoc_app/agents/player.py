"""Play whole runs, training included."""

import inspect
import math
import os
import secrets
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from numbers import Real
from typing import Any, NamedTuple, Protocol

import httpx

from lvoc.errors import InputError
from lvoc.models.seeds import seed_sequence
from lvoc.progress import Progress, silent
from lvoc_app.agents.client import WHERE_THE_KEY_IS, Api
from lvoc_app.runs.messages import Block, Receipt, Setup, Status, Stimulus

TRAINING_RT_MS = 600.0
PROGRESS_SECONDS = 0.2
TIMEOUT = httpx.Timeout(60, connect=5)


class Agent(Protocol):
    """An agent may also have `train(ink)`, which answers as `respond` does but cannot time out.

    Without it, training is answered correctly. A mapping called `parameters` is stored with
    the run. In a design with cues, `respond` also gets `cues`, as in {"font": "italic"}.
    """

    def respond(self, word: str, ink: str) -> tuple[str | None, float]:
        """The colour of the key to press, or None for none, and the RT in milliseconds."""

    def learn(self, points: int) -> None:
        """Take the points that the last response earned."""


MakeAgent = Callable[[Setup, int], Agent]  # from what a participant may know, and a seed


class Played(NamedTuple):
    participant: str
    ending: str  # finished, or screened_out
    points: int
    pressed: list[dict[str, Any]]  # block, position, key and rt_ms of each response, in order
    token: str


def play(
    server: str | httpx.Client,
    make_agent: MakeAgent,
    n: int = 30,
    *,
    name: str | None = None,
    key: str | None = None,
    study: str | None = None,
    seed: int | None = None,
    concurrency: int = 4,
    trial_by_trial: bool = False,
    pause_seconds: float = 0.0,
    progress: Progress = silent,
) -> list[Played]:
    """Play `n` runs at a server's base address, `concurrency` at a time.

    `name` is stored as the runs' model, and `key` defaults to LVOC_AGENT_KEY. A block is saved
    at once, or with `trial_by_trial` as a browser does; `pause_seconds` follows each save.
    """
    key = key or os.environ.get("LVOC_AGENT_KEY")
    if not key:
        raise InputError(f"Set LVOC_AGENT_KEY to the server's agent key. {WHERE_THE_KEY_IS}")
    if n < 1 or concurrency < 1:
        raise InputError("n and concurrency must be at least 1")
    name = name or getattr(make_agent, "__name__", "").strip("<_>")[:40] or "custom"
    seeds = seed_sequence(seed).generate_state(n).tolist()
    with ExitStack() as stack:
        http = stack.enter_context(_connect(server)) if isinstance(server, str) else server
        api = Api(http, key)
        enrolment = f"/studies/{api.choose_study(study)}/runs"

        def play_run(seed: int) -> Played:
            token = secrets.token_urlsafe(32)
            status = api.call(Status, "POST", enrolment, token, {"agent": name})
            assert status.run
            agent = make_agent(status.run.setup, seed)
            details = {"agent_parameters": _parameters(make_agent, agent), "agent_seed": seed}
            api.call(Status, "PATCH", "/run", token, details)
            player = _Player(api, token, status.run.setup, agent)
            return player.play(status, trial_by_trial, pause_seconds)

        pool = ThreadPoolExecutor(concurrency)
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(api.stopping.set)
        futures = [pool.submit(play_run, seed) for seed in seeds]
        waiting = set(futures)
        while waiting:
            done, waiting = wait(waiting, PROGRESS_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            progress("Waiting for the server" if api.away else "Playing", n - len(waiting), n)
        return [future.result() for future in futures]


def _parameters(make_agent: MakeAgent, agent: Agent) -> dict[str, bool | int | float | str]:
    """The agent's own `parameters`, or else the further arguments that it was made with."""
    given = getattr(agent, "parameters", None)
    if not isinstance(given, Mapping):
        further = list(inspect.signature(make_agent).parameters.values())[2:]
        given = {each.name: each.default for each in further if each.default is not each.empty}
        given |= getattr(make_agent, "keywords", {})
    return {str(name): _storable(value) for name, value in given.items()}


def _storable(value: object) -> bool | int | float | str:
    if isinstance(value, int):
        return value
    return float(value) if isinstance(value, Real) and math.isfinite(value) else str(value)[:200]


def _takes_cues(agent: Agent) -> bool:
    arguments = inspect.signature(agent.respond).parameters.values()
    return any(each.name == "cues" or each.kind is each.VAR_KEYWORD for each in arguments)


def _connect(url: str) -> httpx.Client:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InputError(f"{url} is not an address: {error}") from None
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError(f"Give the server's address as in http://127.0.0.1:8000, not {url}")
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    return httpx.Client(base_url=address, timeout=TIMEOUT, limits=limits)


class _Player:
    def __init__(self, api: Api, token: str, setup: Setup, agent: Agent) -> None:
        self.api, self.token, self.agent, self.deadline_ms = api, token, agent, setup.deadline_ms
        if setup.cues and not _takes_cues(agent):
            raise InputError(
                f"This study's stimuli have cues ({', '.join(setup.cues)}), so an agent needs "
                "respond(self, word, ink, cues=None)."
            )
        self.keys = {color: key for key, color in setup.key_map.items()}

    def play(self, status: Status, trial_by_trial: bool, pause_seconds: float) -> Played:
        pressed: list[dict[str, Any]] = []
        while status.run and (block := status.run.block):
            size = 1 if trial_by_trial else len(block.trials)
            for start in range(block.saved, len(block.trials), size):
                responses = [self._response(block, at) for at in range(start, start + size)]
                self.api.call(
                    Receipt, "POST", "/run/responses", self.token, {"responses": responses}
                )
                pressed += responses
                self.api.stopping.wait(pause_seconds)
            status = self.api.call(Status, "GET", "/run", self.token)
        if not (status.run and status.farewell):
            raise InputError("The run was withdrawn while its agent played.")
        points = sum((status.run.phase_points or {}).values())
        return Played(status.run.participant, status.farewell.ending, points, pressed, self.token)

    def _response(self, block: Block, position: int) -> dict[str, Any]:
        color, rt_ms = self._answer(block.trials[position])
        key = None if color is None else self.keys[color]
        return {"block": block.number, "position": position, "key": key, "rt_ms": rt_ms}

    def _answer(self, trial: Stimulus) -> tuple[str | None, float | None]:
        """The agent sees the stimulus and then its points, never the answer."""
        if trial.word is None:
            train = getattr(self.agent, "train", None)
            return self._checked(train(trial.ink)) if train else (trial.ink, TRAINING_RT_MS)
        cues = {"cues": trial.cues} if trial.cues else {}
        color, rt_ms = self._checked(self.agent.respond(trial.word, trial.ink, **cues))
        if rt_ms is None or rt_ms >= self.deadline_ms:
            color, rt_ms = None, None
        self.agent.learn(trial.stake * (color is not None and color == trial.answer))
        return color, rt_ms

    def _checked(self, answer: Any) -> tuple[str | None, float | None]:
        match answer:
            case (None, _):
                return None, None
            case (str() as color, Real() as rt) if color in self.keys and 0 <= float(rt) < math.inf:
                return color, float(rt)
        raise InputError(
            f"An agent must answer with a colour ({', '.join(self.keys)}) or None, and an RT in "
            f"milliseconds, not with {answer!r}."
        )
