"""Store and score responses. A run's trials are append-only, and never have a gap."""

import json
import time
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Text, bindparam, cast, select

from lvoc.task.design import Design
from lvoc_app.database.connection import upsert
from lvoc_app.database.documents import digest_of
from lvoc_app.database.prepared import PreparedChange, PreparedQuery
from lvoc_app.database.tables import blocks, conflicts, runs, studies, trials
from lvoc_app.errors import Refusal
from lvoc_app.runs.access import LOCKED, Run, is_cut_short, locked_run
from lvoc_app.runs.blocks import BLOCK_COLUMNS, StoredBlock, block_from
from lvoc_app.runs.messages import Details, Receipt, Response
from lvoc_app.runs.progression import leave_block
from lvoc_app.runs.redaction import redacted_answers

# All that a save needs of a run and its current block, in one statement.
_PLAYING = PreparedQuery(
    LOCKED.with_only_columns(
        *runs.c["id", "kind", "state", "session", "design_digest"],
        cast(runs.c.key_map, Text).label("key_map"),
        *runs.c["block", "saved", "rewarded_saved", "points"],
        studies.c.purged_at,
        *BLOCK_COLUMNS,
    ).where(blocks.c.run_id == runs.c.id, blocks.c.slot == runs.c.slot)
)
_INSERT_TRIALS = PreparedChange(trials.insert())
_UPDATE_RUN = runs.update().where(runs.c.id == bindparam("run_id"))
_COUNT_TRIALS = PreparedChange(
    _UPDATE_RUN, ["stage", "seen_at", "saved", "rewarded_saved", "points"]
)
# The same for each of a run's hundreds of saves.
_digest, _key_map = lru_cache(4096)(digest_of), lru_cache(4096)(json.loads)


def record(connection: Connection, token: str, responses: list[Response]) -> Receipt:
    """All or nothing: a refusal leaves the transaction to be rolled back."""
    run = _playing(connection, token)
    if is_cut_short(run):
        raise Refusal(410, "study_over", "This study has ended, and takes no more trials.")
    block, now = block_from(connection, run.design_digest, run), time.time()
    design, size = block.legend.design, block.size
    rows: list[dict[str, Any]] = []
    repeats = []
    for index, sent in sorted(enumerate(responses), key=lambda item: _place(item[1])):
        field, expected = f"responses.{index}", (run.block, run.saved + len(rows))
        if _place(sent) < expected:
            repeats.append((field, sent))
        elif _place(sent) == expected and sent.position < size:
            rows.append(_scored(run, block, sent, field) | {"saved_at": now})
        else:
            raise _not_due(field, sent)
    if rows:
        _INSERT_TRIALS.execute(connection, rows)
        counters = {
            "saved": run.saved + len(rows),
            "rewarded_saved": run.rewarded_saved + len(rows) * (block.phase != "training"),
            "points": run.points + sum(row["points"] for row in rows),
        }
        _COUNT_TRIALS.execute(
            connection, [{"run_id": run.id, "stage": block.phase, "seen_at": now, **counters}]
        )
    differing = _set_aside_conflicts(connection, run, design, repeats) if repeats else 0
    saved = run.saved + len(rows)
    if rows and saved == size:
        run = leave_block(connection, locked_run(connection, token), design)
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
    if run.state == "active" and not is_cut_short(run):
        connection.execute(_UPDATE_RUN, {"run_id": run.id, "session": run.session + 1})


def note_details(connection: Connection, token: str, details: Details) -> None:
    run = locked_run(connection, token)
    given = {name: value for name, value in details.model_dump().items() if value is not None}
    if run.kind != "agent" and given.keys() & {"agent_parameters", "agent_seed"}:
        raise Refusal(422, "invalid", "Only an agent has parameters and a seed.", "body")
    if "demographics" in given:
        given["demographics"] = redacted_answers(given["demographics"], run, ["first_language"])
    if given:
        connection.execute(_UPDATE_RUN, {"run_id": run.id, **given})


def _playing(connection: Connection, token: str) -> Run:
    opener = {"digest": _digest(token)}
    if run := _PLAYING.first(connection, opener):
        return run
    # There is no such run, or PostgreSQL waited for its lock while it moved to another block.
    locked_run(connection, token)
    return _PLAYING.first(connection, opener)


def _place(response: Response) -> tuple[int, int]:
    return response.block, response.position


def _not_due(field: str, sent: Response) -> Refusal:
    message = f"Block {sent.block}, position {sent.position} is not due; no trial can be skipped."
    return Refusal(409, "not_due", message, f"{field}.position")


def _pressed(design: Design, phase: str, sent: Response) -> tuple[str | None, float | None]:
    """The key and RT as they count: a press past the deadline is a time-out."""
    late = phase != "training" and (sent.rt_ms or 0) >= design.deadline_ms
    return (None, None) if late else (sent.key, sent.rt_ms)


def _scored(run: Run, block: StoredBlock, sent: Response, field: str) -> dict[str, Any]:
    training, key_map = block.phase == "training", _key_map(run.key_map)
    if sent.key is not None and sent.key not in key_map:
        raise Refusal(422, "invalid", f"{sent.key} is not a response key.", f"{field}.key")
    if sent.key is None and training:
        raise Refusal(422, "invalid", "Training has no time-outs.", f"{field}.key")
    if (sent.key is None) != (sent.rt_ms is None):
        raise Refusal(422, "invalid", "Give both key and rt_ms, or neither.", f"{field}.rt_ms")
    key, rt_ms = _pressed(block.legend.design, block.phase, sent)
    response, (shown, points) = key_map.get(key), block.trial(sent.position)
    return {
        **vars(sent),
        **shown._asdict(),
        "run_id": run.id,
        "phase": block.phase,
        "trial": block.trials_before + sent.position + 1,
        "phase_trial": block.phase_trials_before + sent.position + 1,
        "key": key,
        "response": response,
        "rt_ms": rt_ms,
        "points": points[response],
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
