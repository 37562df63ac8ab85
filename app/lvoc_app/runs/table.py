"""Stored trials as the trial table, for exports, fits and quality flags alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from lvoc.task.columns import TIMING
from lvoc.task.table import coded, schedule_of, trial_table
from lvoc.task.table_design import with_design
from lvoc_app.database.documents import stored_design
from lvoc_app.database.tables import trials
from lvoc_app.runs.access import Run
from lvoc_app.studies.store import Study

_STORED = [column for column in trials.c if column.name not in ("position", "points")]
_PLAIN = [c for c in _STORED if c.name not in ("cue1", "cue2", "payable", "jitter_ms")]


def trials_of(connection: Connection, study: Study, runs: Sequence[Run]) -> pd.DataFrame:
    """The core, timing and export columns of some runs that were played with one design.

    Memory grows with the runs, so an export passes a few at a time.
    """
    design = stored_design(connection, runs[0].design_digest) if runs else study.spec.design
    runs = sorted(runs, key=lambda run: run.id)
    query = (
        select(*(_STORED if design.is_extended else _PLAIN))
        .where(trials.c.run_id.in_([run.id for run in runs]))
        .order_by(*trials.primary_key)
    )
    with connection.execute(query) as result:
        # The driver's plain tuples load more than twice as fast as SQLAlchemy's rows.
        stored = pd.DataFrame(result.cursor.fetchall(), columns=list(result.keys()))
    owner = np.searchsorted([run.id for run in runs], stored["run_id"].to_numpy(np.int64))

    def of_run(values: list[str | None]) -> pd.Categorical:
        return pd.Categorical(pd.array(values, "str")).take(owner)

    table = trial_table(
        design,
        participant=of_run([run.participant for run in runs]),
        kind=of_run([run.kind for run in runs]),
        group=np.array([run.group for run in runs], np.int64)[owner],
        trial=stored["trial"],
        phase_trial=stored["phase_trial"],
        shown=schedule_of(stored, design),
        response=coded(stored["response"], design.color_names),
        rt_ms=stored["rt_ms"].astype(float),
    )
    saved_at = (stored["saved_at"].to_numpy(float) * 1000).astype("datetime64[ms]")
    table = table.assign(
        **{column.name: getattr(design, column.name) for column in TIMING},
        study=of_run([study.name] * len(runs)),
        plan=of_run([study.spec.plan.as_cell()] * len(runs)),
        run_state=of_run([run.state for run in runs]),
        exclusion=of_run([run.exclusion for run in runs]),
        block=stored["block"].astype(int),
        key=pd.Categorical(stored["key"], design.keys),
        **stored[["reshown", "hidden", "trusted"]].astype(int),
        **stored[["onset_ms", "frame_ms"]].astype(float),
        dropped_frames=stored["dropped_frames"].astype(int),
        saved_at=pd.array(np.datetime_as_string(saved_at, timezone="UTC"), "str"),
    )
    return with_design(table, design)
