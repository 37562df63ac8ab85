"""The stored tables. Times are seconds since 1970, UTC. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    TypeDecorator,
    UniqueConstraint,
    false,
    types,
)

from lvoc.task.spreadsheets import without_nul

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


class Text(TypeDecorator[str]):
    """Text that is stored and compared without NUL, which PostgreSQL rejects."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and without_nul(value)


def required(name: str, *kind: Any, **options: Any) -> Column[Any]:
    return Column(name, *kind, nullable=False, **options)


def key(name: str, *kind: Any) -> Column[Any]:
    return Column(name, *kind, primary_key=True)


def erased_with(table: str) -> ForeignKey:
    return ForeignKey(f"{table}.id", ondelete="CASCADE")


secrets = Table("secrets", metadata, key("name", Text), required("value", Text))

sign_ins = Table("sign_ins", metadata, key("digest", Text), required("expires_at", Double))

# Requests counted for rate limits. A bucket is too coarse to identify an address.
attempts = Table(
    "attempts",
    metadata,
    key("bucket", Text),
    required("expires_at", Double),
    required("count", Integer),
)

# Texts that runs refer to by their hash: the design that was played, the consent that was shown.
documents = Table("documents", metadata, key("digest", Text), required("text", Text))

studies = Table(
    "studies",
    metadata,
    key("id", Integer),
    required("name", Text, unique=True),
    required("state", Text),  # draft, open or closed
    required("spec", Text),  # a StudySpec as JSON, with every default written out
    required("secret", Text),  # signs tickets and derives completion codes
    required("created_at", Double),
    Column("frozen_at", Double),
    Column("closed_at", Double),  # the first closing, which ends blindness for good
    Column("file_digest", Text),  # of the file that lvoc serve --study last applied
    Column("purged_at", Double),
    Column("earlier_terms", JSON(none_as_null=True)),  # payment settings that runs were promised
)

runs = Table(
    "runs",
    metadata,
    key("id", Integer),
    required("participant", Text, unique=True),
    required("study_id", Integer, ForeignKey("studies.id")),
    required("kind", Text),  # live, pilot or agent
    Column("agent_model", Text),
    Column("recruiter", Text),
    Column("recruiter_id", Text),
    Column("recruiter_parameters", JSON(none_as_null=True)),
    required("design_digest", Text, ForeignKey("documents.digest")),
    Column("consent_digest", Text, ForeignKey("documents.digest")),
    required("group", Integer),
    required("turn", Integer),  # of the counterbalancing
    required("roles", JSON),
    required("key_map", JSON),
    required("state", Text),  # active, finished or screened_out
    required("stage", Text),  # "instructions" until the first trial, then the current phase
    required("slot", Integer),  # the current row of `blocks`
    required("block", Integer),  # its number among the blocks played, from 1
    required("saved", Integer),  # its stored trials, which are always its first ones
    required("rewarded_saved", Integer),
    required("points", Integer),
    required("session", Integer),  # 1, plus one for each resume
    required("created_at", Double),
    required("seen_at", Double),
    Column("ended_at", Double),
    Column("environment", JSON(none_as_null=True)),
    Column("quiz_attempts", Integer),
    Column("demographics", JSON(none_as_null=True)),
    Column("flags", JSON(none_as_null=True)),  # name: evidence; set when the run ends
    Column("exclusion", Text),  # rule, manual or restored
    Column("exclusion_reason", Text),
    Column("agent_parameters", JSON(none_as_null=True)),
    Column("agent_seed", BigInteger),
    Column("person", Text),  # in a follow-up study, the `participant` of the person's first run
    Column("link_parameters", JSON(none_as_null=True)),  # those that identify nobody
    Column("address_bucket", Text),  # 16 keyed bits of the address, while the run is active
    Column("payment_decision", Text),  # pay or withhold, for a run that a flag holds off the lists
    Column("questionnaires_digest", Text, ForeignKey("documents.digest")),
    UniqueConstraint("recruiter_id", "study_id", "kind"),
    Index(None, "study_id", "kind"),
    sqlite_autoincrement=True,  # an erased run's number must never pass to another
)

# A token outlives its erased run, so that its browser can still be told the code to be paid with.
tokens = Table(
    "tokens",
    metadata,
    key("digest", Text),
    required("study_id", Integer, ForeignKey("studies.id")),
    Column("run_id", Integer, ForeignKey("runs.id", ondelete="SET NULL"), index=True),
    required("invited", Boolean, server_default=false()),  # it came from a re-entry link
)

# A run's schedule, with a slot for every training round that it might need.
blocks = Table(
    "blocks",
    metadata,
    key("run_id", Integer, erased_with("runs")),
    key("slot", Integer),
    required("phase", Text),
    required("trials_before", Integer),
    required("phase_trials_before", Integer),
    required("stimuli", LargeBinary),  # for each trial, a signed byte per field of a Schedule
)

trials = Table(
    "trials",
    metadata,
    key("run_id", Integer, erased_with("runs")),
    key("block", Integer),
    key("position", Integer),  # from 0
    required("phase", Text),
    required("trial", Integer),
    required("phase_trial", Integer),
    Column("trial_type", Text),
    Column("word", Text),
    required("ink", Text),
    Column("rewarded_task", Text),
    required("stake", Integer),
    Column("key", Text),
    Column("response", Text),
    Column("rt_ms", Double),
    required("points", Integer),
    required("reshown", Boolean),
    required("hidden", Boolean),
    required("trusted", Boolean),
    Column("onset_ms", Double),
    Column("frame_ms", Double),
    required("dropped_frames", Integer),
    required("saved_at", Double),
    # Empty where the design has no such thing.
    Column("cue1", Text),
    Column("cue2", Text),
    Column("payable", Boolean),
    Column("jitter_ms", Integer),
    sqlite_with_rowid=False,  # keeps a run's trials together on disk
)

answers = Table(
    "answers",
    metadata,
    key("run_id", Integer, erased_with("runs")),
    key("questionnaire", Text),  # its name among those of the run's `questionnaires_digest`
    required("given", JSON),  # item: answer; a skipped item is absent
    required("saved_at", Double),
)

# The first different answer to a trial that was already stored. It is kept, and never analysed.
conflicts = Table(
    "conflicts",
    metadata,
    key("run_id", Integer, erased_with("runs")),
    key("block", Integer),
    key("position", Integer),
    required("sent", JSON),
)

# One anonymous row for each person who left no run behind.
leavers = Table(
    "leavers",
    metadata,
    key("id", Integer),
    required("study_id", Integer, ForeignKey("studies.id"), index=True),
    required("kind", Text),
    required("reason", Text),  # withdrawn, declined, full, or why they were screened out
    Column("group", Integer),
    Column("stage", Text),
    Column("visit", Text),  # the hash of a browser's random number, so that reloads count once
    Index(None, "visit", "study_id", unique=True),
)

# Keyed hashes of the IDs that withdrew, until the purge. They are tied to no run or time.
withdrawn_ids = Table(
    "withdrawn_ids",
    metadata,
    key("study_id", Integer, ForeignKey("studies.id")),
    key("digest", Text),
    sqlite_with_rowid=False,
)

# A withdrawal or a purge. It is finished once no file holds what it deleted.
erasures = Table(
    "erasures", metadata, key("id", Integer), required("at", Double), required("finished", Boolean)
)

# What researchers did by hand.
log = Table(
    "log",
    metadata,
    key("id", Integer),
    required("study_id", Integer, ForeignKey("studies.id"), index=True),
    Column("run_id", Integer, erased_with("runs"), index=True),
    required("at", Double),
    required("action", Text),
    required("reason", Text),
    Column("changes", JSON(none_as_null=True)),  # settings' old and new values; never exported
)

payments = Table(
    "payments",
    metadata,
    key("id", Integer),
    required("study_id", Integer, ForeignKey("studies.id"), index=True),
    Column("run_id", Integer, ForeignKey("runs.id", ondelete="SET NULL")),
    required("purpose", Text),  # bonus or partial_fee
    required("batch", Integer),
    required("cents", Integer),
    required("at", Double),
    UniqueConstraint("run_id", "purpose"),
)
