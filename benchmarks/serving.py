"""A scratch `lvoc serve` on loopback, and the requests that a browser would send to it."""

import http.client
import json
import os
import random
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

PASSWORD = AGENT_KEY = secrets.token_hex(16)
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith("LVOC_")
} | {
    "LVOC_ADMIN_PASSWORD": PASSWORD,
    "LVOC_AGENT_KEY": AGENT_KEY,
}
LVOC = [sys.executable, "-m", "lvoc_app"]


class Request(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: bytes = b""


class Served(NamedTuple):
    port: int
    process: Any

    def web_workers(self) -> list[Any]:
        return [p for p in self.process.children() if "lvoc_app.server.keeper" not in p.cmdline()]

    def web_cpu_seconds(self) -> float:
        """Of gunicorn's master and workers, to the nanosecond; the fit worker is left out."""
        workers = self.web_workers()
        threads = (
            t for p in (self.process, *workers) for t in Path(f"/proc/{p.pid}/task").iterdir()
        )
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(
    command: Sequence[str | Path], port: int, ready: str, **options: Any
) -> Iterator[Served]:
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, **options)
    try:
        while True:
            with suppress(ConnectionError):
                send(http.client.HTTPConnection("127.0.0.1", port), Request("GET", ready, {}))
                break
            if process.poll() is not None:
                raise RuntimeError(f"{command} did not start")
            time.sleep(0.05)
        yield Served(port, process)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.wait()


@contextmanager
def lvoc_serving(data: Path | str) -> Iterator[Served]:
    port = free_port()
    command = [*LVOC, "serve", "--data", str(data), "--port", str(port)]
    with serving(command, port, "/healthz", env=ENVIRONMENT) as served:
        yield served


def send(connection: http.client.HTTPConnection, request: Request) -> bytes:
    connection.request(request.method, request.path, request.body, request.headers)
    reply = connection.getresponse()
    content = reply.read()
    if reply.status != 200:
        raise RuntimeError(f"{request.path}: {reply.status} {content[:200]!r}")
    return content


def run_requests(played: int = 0) -> Generator[Request, bytes, None]:
    """A simulated run, a save per trial as in the browser; each request is sent its reply.

    The first `played` trials go a block at a time, to start someone midway.
    """
    headers = {"Authorization": f"Bearer {secrets.token_hex(16)}", "X-Agent-Key": AGENT_KEY}
    reply = yield Request("POST", "/api/v1/studies/stroop/runs", headers, b'{"agent":"benchmark"}')
    del headers["X-Agent-Key"]
    clock = 60_000.0
    while (run := json.loads(reply)["run"])["block"]:
        keys = {color: key for key, color in run["setup"]["key_map"].items()}
        responses = []
        for position, trial in enumerate(run["block"]["trials"]):
            rt_ms = 350 + random.gammavariate(3, 160)
            slip = trial["word"] and random.random() < 0.3
            responses.append(
                {
                    "block": run["block"]["number"],
                    "position": position,
                    "key": keys[trial["word" if slip else "answer"]],
                    "rt_ms": round(rt_ms, 1),
                    "onset_ms": round(clock := clock + rt_ms + 1100, 1),
                    "frame_ms": 16.7,
                }
            )
        together, played = responses[:played], max(0, played - len(responses))
        for batch in [together] * bool(together) + [[one] for one in responses[len(together) :]]:
            body = json.dumps({"responses": batch}, separators=(",", ":")).encode()
            yield Request("POST", "/api/v1/run/responses", headers, body)
        reply = yield Request("GET", "/api/v1/run", headers)
