"""Store and score responses. A run's trials are append-only, and never have a gap."""

import time
from typing import Any

from sqlalchemy import Connection, bindparam, select

from lvoc.task.design import Design
from lvoc.task.schedule import TRIAL_TYPES
from lvoc.task.scoring import NONE, points_for
from lvoc_app.database.connection import upsert
from lvoc_app.database.documents import stored_design
from lvoc_app.database.tables import conflicts, runs, trials
from lvoc_app.errors import Refusal
from lvoc_app.runs.access import Run, locked_run
from lvoc_app.runs.blocks import StoredBlock, stored_block
from lvoc_app.runs.messages import Details, Receipt, Response
from lvoc_app.runs.progression import leave_block

_INSERT_TRIALS = trials.insert()
_UPDATE_RUN = runs.update().where(runs.c.id == bindparam("run_id"))


def record(connection: Connection, token: str, responses: list[Response]) -> Receipt:
    """All or nothing: a refusal leaves the transaction to be rolled back."""
    run = locked_run(connection, token)
    design, block = stored_design(connection, run.design_digest), stored_block(connection, run)
    size, now = len(block.stimuli), time.time()
    rows: list[dict[str, Any]] = []
    repeats = []
    for index, sent in sorted(enumerate(responses), key=lambda item: _place(item[1])):
        field, expected = f"responses.{index}", (run.block, run.saved + len(rows))
        if _place(sent) < expected:
            repeats.append((field, sent))
        elif _place(sent) == expected and sent.position < size:
            rows.append(_scored(run, design, block, sent, field) | {"saved_at": now})
        else:
            raise _not_due(field, sent)
    if rows:
        connection.execute(_INSERT_TRIALS, rows)
        counters = {
            "saved": run.saved + len(rows),
            "rewarded_saved": run.rewarded_saved + len(rows) * (block.phase != "training"),
            "points": run.points + sum(row["points"] for row in rows),
        }
        connection.execute(
            _UPDATE_RUN, {"run_id": run.id, "stage": block.phase, "seen_at": now, **counters}
        )
    differing = _set_aside_conflicts(connection, run, design, repeats) if repeats else 0
    saved = run.saved + len(rows)
    if rows and saved == size:
        run = leave_block(connection, run, design)
        saved = run.saved
    return Receipt(
        block=run.block,
        saved=saved,
        ended=run.state != "active",
        session=run.session,
        conflicts=differing,
    )


def resume(connection: Connection, token: str) -> None:
    """Hand the run to the tab that asks."""
    run = locked_run(connection, token)
    if run.state == "active":
        values = {"run_id": run.id, "session": run.session + 1, "seen_at": time.time()}
        connection.execute(_UPDATE_RUN, values)


def note_details(connection: Connection, token: str, details: Details) -> None:
    run = locked_run(connection, token)
    given = {name: value for name, value in details.model_dump().items() if value is not None}
    connection.execute(_UPDATE_RUN, {"run_id": run.id, "seen_at": time.time(), **given})


def _place(response: Response) -> tuple[int, int]:
    return response.block, response.position


def _not_due(field: str, sent: Response) -> Refusal:
    message = f"Block {sent.block}, position {sent.position} is not due; no trial can be skipped."
    return Refusal(409, "not_due", message, f"{field}.position")


def _pressed(design: Design, phase: str, sent: Response) -> tuple[str | None, float | None]:
    """The key and RT as they count: a press past the deadline is a time-out."""
    late = phase != "training" and (sent.rt_ms or 0) >= design.deadline_ms
    return (None, None) if late else (sent.key, sent.rt_ms)


def _scored(
    run: Run, design: Design, block: StoredBlock, sent: Response, field: str
) -> dict[str, Any]:
    training = block.phase == "training"
    if sent.key is not None and sent.key not in run.key_map:
        raise Refusal(422, "invalid", f"{sent.key} is not a response key.", f"{field}.key")
    if sent.key is None and training:
        raise Refusal(422, "invalid", "Training has no time-outs.", f"{field}.key")
    if (sent.key is None) != (sent.rt_ms is None):
        raise Refusal(422, "invalid", "Give both key and rt_ms, or neither.", f"{field}.rt_ms")
    key, rt_ms = _pressed(design, block.phase, sent)
    names, response = design.color_names, run.key_map.get(key)
    _, kind, word, ink, cn_pays, stake = block.stimuli[sent.position].tolist()
    return vars(sent) | {
        "run_id": run.id,
        "phase": block.phase,
        "trial": block.trials_before + sent.position + 1,
        "phase_trial": block.phase_trials_before + sent.position + 1,
        "trial_type": None if kind == NONE else TRIAL_TYPES[kind],
        "word": None if word == NONE else names[word],
        "ink": names[ink],
        "rewarded_task": None if training else "cn" if cn_pays else "wr",
        "stake": stake,
        "key": key,
        "response": response,
        "rt_ms": rt_ms,
        "points": points_for(word, ink, cn_pays, stake, names.index(response) if key else NONE),
    }


def _set_aside_conflicts(
    connection: Connection, run: Run, design: Design, repeats: list[tuple[str, Response]]
) -> int:
    first = repeats[0][1]
    query = select(*trials.c["block", "position", "phase", "key", "rt_ms"]).where(
        trials.c.run_id == run.id,
        trials.c.block >= first.block,
        (trials.c.block > first.block) | (trials.c.position >= first.position),
    )
    stored = {(row.block, row.position): row for row in connection.execute(query)}
    differing = []
    for field, sent in repeats:
        if (row := stored.get(_place(sent))) is None:
            raise _not_due(field, sent)
        if _pressed(design, row.phase, sent) != (row.key, row.rt_ms):
            place = {"run_id": run.id, "block": sent.block, "position": sent.position}
            differing.append(place | {"sent": sent.model_dump()})
    if differing:
        connection.execute(upsert(connection, conflicts).on_conflict_do_nothing(), differing)
    return len(differing)
