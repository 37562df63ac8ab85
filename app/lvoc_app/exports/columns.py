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
    Column("analysed", "int64", "1 if the run is in the report's tests, and otherwise 0."),
    Column(
        "fit_state",
        "str",
        "Whether the run's models are fitted: done, queued, failed, or outdated (the run has "
        "gone on since). It is empty for an unfinished run that nobody asked to have fitted.",
    ),
    Column(
        "person",
        "str",
        "An anonymous ID that a person keeps in every study that follows their first one. "
        "Join the studies' tables on it.",
    ),
    Column(
        "block_order", "str", "The blocks in the order that the run plays them, between spaces."
    ),
    Column("agent_parameters", "str", "The parameter values of an agent's model, as JSON."),
    Column("agent_seed", "Int64", "The seed of an agent's random choices."),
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

# What every study's tables have. Its design, questionnaires, links and models add more.
TABLES: dict[str, Columns] = {
    "trials": (*CORE, *TIMING, *EXPORT),
    "participants": PARTICIPANTS,
    "fits": FIT_COLUMNS,
    "latents": (
        COLUMNS["participant"],
        *(column for column in FIT_COLUMNS if column.name == "model"),
        COLUMNS["trial"],
    ),
    "log": LOG,
}
LINK_PREFIX = "link_"
_CLOCK_TIMES = ("at", "saved_at", "started_at", "ended_at")


def link_column(parameter: str) -> Column:
    meaning = f"The value of {parameter} in the link that the person arrived by."
    return Column(LINK_PREFIX + parameter, "str", meaning, private=True)


def is_free_text(column: Column) -> bool:
    """A link's values are checked on arrival, and must stay as they are to join other data."""
    from_a_link = column == link_column(column.name.removeprefix(LINK_PREFIX))
    return column.private and column.name not in _CLOCK_TIMES and not from_a_link


def type_of(column: Column) -> str:
    return {"float64": "number", "int64": "integer", "Int64": "integer"}.get(column.dtype, "text")


def codebook(tables: dict[str, Columns]) -> pd.DataFrame:
    rows = [
        (table, column.name, type_of(column), column.meaning)
        for table, columns in tables.items()
        for column in columns
    ]
    return pd.DataFrame(rows, columns=[column.name for column in CODEBOOK])
