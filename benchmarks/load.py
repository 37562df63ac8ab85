"""1,000 simulated participants at a person's pace, while fits run and 3,000 runs are exported.

Each has a connection of its own and saves a trial every 1.9 s on average (an RT of 0.8 s, the
feedback and the blank). They start at random points of the task, so runs finish and are fitted
throughout. The load generator shares the server's cores. A save's time runs from the moment it
was due, so a stall counts against every save that it delays.
"""

import asyncio
import random
import resource
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.measure import Row
from benchmarks.populating import admin_client, fit_counts, populated
from benchmarks.serving import Request, Served, lvoc_serving, run_requests

PARTICIPANTS, STORED_RUNS, ARRIVAL_SECONDS, QUIET_SECONDS = 1000, 3000, 40, 60
IN_FLIGHT = 4  # runs that finished too late in the minute to be fitted within it
DOWNLOAD = "/admin/studies/stroop/download?kind=live"


def run() -> Iterator[Row]:
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with populated(STORED_RUNS) as data, lvoc_serving(data) as server:
        yield from asyncio.run(_measure(server, data))


async def _measure(server: Served, data: Path) -> list[Row]:
    saves: list[float] = []
    errors: list[str] = []
    people = [asyncio.create_task(_play(server.port, saves, errors)) for _ in range(PARTICIPANTS)]
    await asyncio.sleep(ARRIVAL_SECONDS + 2)
    saves.clear()
    before = fit_counts(data)
    await asyncio.sleep(QUIET_SECONDS)
    finished, main, whole = np.subtract(fit_counts(data), before)
    fitted = f"{main} by the main model, {whole} by all, as {finished} finished"
    rows = [
        _latency("Saves while runs were fitted", saves),
        Row(
            "Runs fitted in a minute",
            fitted,
            "",
            "",
            "all by the main model",
            bool(main >= finished - IN_FLIGHT),
        ),
    ]
    saves.clear()
    seconds, megabytes, peak = await asyncio.to_thread(_export, server)
    rows.append(_latency(f"Saves while {megabytes:.0f} MB were exported in {seconds:.0f} s", saves))
    rows.append(Row("The export's peak memory", f"{peak:.0f} MB", "", "", "300 MB", peak < 300))
    rows.append(
        Row("Failed requests", f"{len(errors)} {' '.join(errors[:1])}", "", "", "0", not errors)
    )
    for person in people:
        person.cancel()
    return rows


def _latency(work: str, saves: list[float]) -> Row:
    median, slow, worst = np.percentile(saves, [50, 99, 100]) * 1000
    ours = f"median {median:.1f} ms, 99% {slow:.0f} ms, worst {worst:.0f} ms of {len(saves):,}"
    return Row(work, ours, "", "", "99% in 250 ms", slow <= 250)


async def _play(port: int, saves: list[float], errors: list[str]) -> None:
    await asyncio.sleep(random.uniform(0, ARRIVAL_SECONDS))
    requests: Any = run_requests(played=random.randrange(600))
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        reply = None
        while True:
            try:
                request = requests.send(reply)
            except StopIteration:
                requests, reply = run_requests(), None  # the next person takes the place
                continue
            paced = request.body.count(b"position") == 1
            wait = 1.45 + random.gammavariate(3, 0.15) if paced else 0
            due = time.perf_counter() + wait
            await asyncio.sleep(wait)
            reply = await _exchange(reader, writer, request)
            saves += [time.perf_counter() - due] * paced
    except (OSError, EOFError) as error:
        errors.append(repr(error))


async def _exchange(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, request: Request
) -> bytes:
    """Bare HTTP, since a full client costs more CPU than the server that it measures."""
    headers = request.headers | {"Host": "localhost", "Content-Length": str(len(request.body))}
    lines = [f"{request.method} {request.path} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
    writer.write("\r\n".join(lines).encode() + request.body)
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(head.split(b"Content-Length: ")[1].split()[0]))
    if not head.startswith(b"HTTP/1.1 200"):
        raise OSError(body[:200])
    return body


def _export(server: Served) -> tuple[float, float, float]:
    """Seconds, megabytes, and the peak megabytes of the web process's growth and its children."""
    (web,) = server.web_workers()
    before, start, size, peak = web.memory_info().rss, time.perf_counter(), 0, 0
    with admin_client(server) as admin, admin.stream("GET", DOWNLOAD) as reply:
        for chunk in reply.raise_for_status().iter_bytes(1_000_000):
            size += len(chunk)
            with suppress(psutil.NoSuchProcess):
                used = sum(p.memory_info().rss for p in (web, *web.children(recursive=True)))
                peak = max(peak, used - before)
    return time.perf_counter() - start, size / 1e6, peak / 1e6
