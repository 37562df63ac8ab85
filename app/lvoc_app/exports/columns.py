"""The columns of each exported table, and the codebook that is made from them."""

import pandas as pd

from lvoc.fitting.columns import FIT_COLUMNS
from lvoc.task.columns import COLUMNS, CORE, EXPORT, TIMING, Column

Columns = tuple[Column, ...]


def _as_in_trials(*names: str) -> Columns:
    return tuple(COLUMNS[name] for name in names)


PARTICIPANTS = (
    *_as_in_trials("participant", "kind", "group", "study", "run_state", "exclusion"),
    Column("exclusion_reason", "str", "Why the run was excluded or restored.", private=True),
    Column("agent_model", "str", "The model that played an agent's run; empty for a person."),
    Column("stage", "str", "The phase of the last stored trial, or instructions."),
    Column("rewarded_trials", "int64", "The trials stored, training aside."),
    Column("total_points", "int64", "The points earned in all phases."),
    Column("duration_s", "float64", "Seconds from enrolling to the end; empty until it ends."),
    Column("resumes", "int64", "How often the run was reloaded or taken over by another tab."),
    Column("quiz_attempts", "Int64", "Attempts at the quiz on the instructions."),
    Column("flags", "str", "The quality flags raised when the run ended, between spaces."),
    Column(
        "roles",
        "str",
        "The run's colours by role, between spaces: both, ink only, word only, neither, "
        "two paid controls and two unpaid controls.",
    ),
    Column("key_colors", "str", "The colours of the eight keys, left to right, between spaces."),
    Column("age", "Int64", "The age given, in years."),
    Column("gender", "str", "female, male, nonbinary or other, if given."),
    Column("handedness", "str", "left, right or both, if given."),
    Column("first_language", "str", "The first language, as typed.", private=True),
    Column("browser", "str", "How the browser described itself.", private=True),
    Column("screen_width", "Int64", "The screen's width in CSS pixels."),
    Column("screen_height", "Int64", "The screen's height in CSS pixels."),
    Column("pixel_ratio", "float64", "Device pixels per CSS pixel."),
    Column("display_frame_ms", "float64", "The display's frame period, measured at the start."),
    Column("clock_step_ms", "float64", "The smallest step of the browser's clock."),
    Column("started_at", "str", "When the run enrolled (ISO 8601, UTC).", private=True),
    Column("ended_at", "str", "When the run ended (ISO 8601, UTC).", private=True),
)

LOG = (
    Column("at", "str", "When it was done (ISO 8601, UTC).", private=True),
    Column("action", "str", "What a researcher did by hand, to a run or to the whole study."),
    COLUMNS["participant"],
    Column("reason", "str", "The reason that the researcher gave.", private=True),
)

CODEBOOK = (
    Column("table", "str", "The table that holds the column."),
    Column("column", "str", "The column's name."),
    Column("type", "str", "text, integer or number."),
    Column("meaning", "str", "What the column holds."),
)

TABLES: dict[str, Columns] = {
    "trials": (*CORE, *TIMING, *EXPORT),
    "participants": PARTICIPANTS,
    "fits": (
        *FIT_COLUMNS,
        Column("version", "str", "The version of lvoc that made the fit."),
    ),
    "log": LOG,
}

# The archive for sharing has no clock times or free text, and the log is little else.
SHARED_TABLES = {
    name: tuple(column for column in columns if not column.private)
    for name, columns in TABLES.items()
    if name != "log"
}


def type_of(column: Column) -> str:
    return {"float64": "number", "int64": "integer", "Int64": "integer"}.get(column.dtype, "text")


def codebook(tables: dict[str, Columns]) -> pd.DataFrame:
    rows = [
        (table, column.name, type_of(column), column.meaning)
        for table, columns in tables.items()
        for column in columns
    ]
    return pd.DataFrame(rows, columns=[column.name for column in CODEBOOK])
