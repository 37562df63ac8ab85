"""Erasures, questionnaires, follow-up studies and the trials of any design.

Columns are only added, so SQLite rebuilds no table.
"""

import json
import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_JSON = sa.JSON(none_as_null=True)
_NEW_COLUMNS: dict[str, dict[str, sa.types.TypeEngine[Any]]] = {
    "studies": {"purged_at": sa.Double(), "earlier_terms": _JSON},
    "runs": {
        "agent_parameters": _JSON,
        "agent_seed": sa.BigInteger(),
        "person": sa.Text(),
        "link_parameters": _JSON,
        "address_bucket": sa.Text(),
        "payment_decision": sa.Text(),
    },
    "trials": {
        "cue1": sa.Text(),
        "cue2": sa.Text(),
        "payable": sa.Boolean(),
        "jitter_ms": sa.Integer(),
    },
    "leavers": {"visit": sa.Text()},
    "log": {"changes": _JSON},
}
_ERASABLE_TEXT = (
    ("runs", "participant"),
    ("runs", "person"),
    ("runs", "recruiter_id"),
    ("runs", "exclusion_reason"),
    ("log", "reason"),
    ("withdrawn_ids", "digest"),
)


def upgrade() -> None:
    _add_columns()
    _add_tables()
    _fill_in()
    _keep_parameters_private()
    if op.get_bind().dialect.name == "postgresql":
        # The planner keeps sample values of each column. Restating the type drops those it has.
        for table, column in _ERASABLE_TEXT:
            op.execute(f"ALTER TABLE {table} ALTER {column} TYPE text")
            op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def _add_columns() -> None:
    for table, columns in _NEW_COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.add_column(
        "tokens", sa.Column("invited", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.execute(
        "ALTER TABLE runs ADD COLUMN questionnaires_digest TEXT "
        "CONSTRAINT fk_runs_questionnaires_digest REFERENCES documents (digest)"
    )
    op.create_index(
        op.f("ix_leavers_visit_study_id"), "leavers", ["visit", "study_id"], unique=True
    )


def _add_tables() -> None:
    op.create_table(
        "answers",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("questionnaire", sa.Text(), nullable=False),
        sa.Column("given", sa.JSON(), nullable=False),
        sa.Column("saved_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_answers_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "questionnaire", name=op.f("pk_answers")),
    )
    op.create_table(
        "withdrawn_ids",
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name=op.f("fk_withdrawn_ids_study_id")
        ),
        sa.PrimaryKeyConstraint("study_id", "digest", name=op.f("pk_withdrawn_ids")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "erasures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_erasures")),
    )


def _fill_in() -> None:
    # A study that was reopened after its purge, and took IDs again, has yet to be purged.
    op.execute(
        """UPDATE studies SET purged_at = (
            SELECT max(at) FROM log WHERE study_id = studies.id AND action = 'purged recruiter IDs'
        ) WHERE state = 'closed' AND NOT EXISTS (
            SELECT 1 FROM runs WHERE study_id = studies.id AND recruiter_id IS NOT NULL
        )"""
    )
    # Which of a run's tokens came from a re-entry link was not stored, so any of them may have.
    op.execute(
        """UPDATE tokens SET invited = true
        WHERE run_id IN (SELECT run_id FROM tokens GROUP BY run_id HAVING count(*) > 1)"""
    )
    # Earlier withdrawals and purges left traces in the files.
    op.execute(
        sa.text(
            """INSERT INTO erasures (at, finished) SELECT :now, false
            WHERE EXISTS (SELECT 1 FROM leavers WHERE reason = 'withdrawn')
            OR EXISTS (SELECT 1 FROM log WHERE action = 'purged recruiter IDs')"""
        ).bindparams(now=time.time())
    )


def _keep_parameters_private() -> None:
    """Kept parameters were never exported, so a stored study's may identify people."""
    studies = sa.table("studies", sa.column("id"), sa.column("spec"))
    for number, text in op.get_bind().execute(studies.select()).all():
        spec = json.loads(text)
        if kept := spec["recruiting"]["keep_parameters"]:
            spec["recruiting"] |= {"keep_parameters": [], "private_parameters": kept}
            op.execute(studies.update().where(studies.c.id == number).values(spec=json.dumps(spec)))
