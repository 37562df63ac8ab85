"""The server's cost of a saved trial, beside psiTurk 3.3.1 saving after every trial.

Both run under gunicorn on SQLite, and serve whole runs of 600 trials over a kept-alive
connection, taking turns at each request. The cost is all of the web processes' CPU time,
enrolment and the run's end included, over the trials saved. psiTurk gets its history in the form
that psiturk.js sends, with the same fields of each trial as lvoc gets.
"""

import json
import tempfile
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, suppress
from http.client import HTTPConnection
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.measure import Row, peer_python
from benchmarks.serving import Request, Served, free_port, lvoc_serving, run_requests, send, serving

ROUNDS, TRIALS = 9, 600


def run() -> Iterator[Row]:
    python = peer_python("psiturk", "psiturk==3.3.1", "cryptography==38.0.4", "setuptools<81")
    with (
        tempfile.TemporaryDirectory() as scratch,
        lvoc_serving(Path(scratch, "data")) as lvoc,
        _psiturk(python, Path(scratch)) as peer,
    ):
        whole = [
            _in_turn(_costs(lvoc, run_requests()), _costs(peer, _psiturk_requests(number)))
            for number in range(ROUNDS)
        ]
        ends = _in_turn(*(_costs(lvoc, run_requests(played)) for played in (80, TRIALS - 50)))
    ours, theirs = np.median([[side.sum(0) for side in both] for both in whole], axis=0)
    ratio = theirs / ours
    each = [peer[:, 0].sum() / own[:, 0].sum() for own, peer in whole]
    cells = (f"{ours[0] / TRIALS:.2f} ms", f"{theirs[0] / TRIALS:.2f} ms", f"{ratio[0]:.1f}×")
    yield Row(
        f"Server CPU per saved trial (runs: {min(each):.1f}× to {max(each):.1f}×)",
        *cells,
        "5×",
        ratio[0] >= 5,
    )
    first, last = (np.median(costs[:50, 0]) for costs in ends)
    cells = (f"{last:.2f} against {first:.2f} ms", "", f"{last / first:.2f}")
    yield Row(
        "The last 50 rewarded saves against the first 50", *cells, "1", bool(last / first < 1.1)
    )
    cells = (f"{ours[1] / 1e6:.3f} MB", f"{theirs[1] / 1e6:.0f} MB", f"{ratio[1]:.0f}×")
    yield Row("Request bodies per participant", *cells, "0.25 MB", ours[1] < 250_000)


def _costs(server: Served, requests: Generator[Request, Any, None]) -> Iterator[tuple[float, int]]:
    """Each request's server CPU in ms, and its body's size."""
    reply = None
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection, suppress(StopIteration):
        while True:
            request, before = requests.send(reply), server.web_cpu_seconds()
            reply = send(connection, request)
            yield 1000 * (server.web_cpu_seconds() - before), len(request.body)


def _in_turn(*runs: Iterator[tuple[float, int]]) -> list[NDArray[np.float64]]:
    """Alternate the runs' requests, so that the machine's noise falls on all alike."""
    sides = zip(*zip_longest(*runs), strict=True)
    return [np.array([cost for cost in side if cost]) for side in sides]


def _psiturk(python: Path, folder: Path) -> AbstractContextManager[Served]:
    (folder / "config.txt").write_text("[Server Parameters]\nlogin_username = a\n")
    (folder / "templates").mkdir()
    for page in ("exp", "thanks-mturksubmit", "closepopup", "complete", "default"):
        (folder / "templates" / f"{page}.html").touch()
    port = free_port()
    options = ["-k", "gevent", "--log-level", "error", "-b", f"127.0.0.1:{port}"]
    command = [str(python.with_name("gunicorn")), *options, "psiturk.experiment:app"]
    return serving(command, port, "/", cwd=folder)


def _psiturk_requests(number: int) -> Generator[Request, Any, None]:
    yield Request("GET", f"/exp?hitId=h&assignmentId=a&workerId=w{number}&mode=live", {})
    who = f"w{number}:a"
    history: list[dict[str, Any]] = []
    for trial in range(TRIALS):
        fields = {"block": 2, "position": trial, "key": "KeyA", "rt_ms": 812.3}
        history.append(
            {
                "uniqueid": who,
                "current_trial": trial,
                "dateTime": 1_800_000_000_000 + trial,
                "trialdata": fields | {"onset_ms": 123456.7, "frame_ms": 16.7},
            }
        )
        model = {"id": who, "currenttrial": trial + 1, "data": history, "questiondata": {}}
        body = json.dumps(model, separators=(",", ":")).encode()
        yield Request("PUT", f"/sync/{who}", {"Content-Type": "application/json"}, body)
