"""Which runs an export or an analysis takes."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, func, select

from lvoc.errors import InputError
from lvoc.task.design import Design
from lvoc_app.database.documents import digest_of, stored_design
from lvoc_app.database.tables import runs
from lvoc_app.errors import Refusal
from lvoc_app.exports.request import RUN_KINDS, ExportRequest
from lvoc_app.runs.access import Run
from lvoc_app.runs.places import included
from lvoc_app.studies.fingerprint import design_text
from lvoc_app.studies.store import Study, study_named

TRIALS_AT_ONCE = 20_000
DESIGN_ID_LENGTH = 8


class Selection(NamedTuple):
    """Runs of one study that played one design, since a trial table has only one."""

    study: Study
    kind: str
    digest: str
    design: Design
    designs: dict[str, int]  # the runs of this kind by design ID, the latest played first
    run_ids: list[int]
    where: ColumnElement[bool]

    @property
    def design_id(self) -> str:
        return self.digest[:DESIGN_ID_LENGTH]

    @property
    def fingerprint(self) -> str:
        return self.study.spec.model_copy(update={"design": self.design}).fingerprint

    @property
    def other_designs(self) -> dict[str, int]:
        return {name: count for name, count in self.designs.items() if name != self.design_id}

    def batches(self, connection: Connection) -> Iterator[list[Run]]:
        return in_batches(connection, self.run_ids, self.design)


def require_sight(study: Study, kind: str) -> None:
    if study.hides(kind):
        message = f"{study.name} is blind: its live runs' outcomes are hidden until it closes."
        raise Refusal(403, "blind", message)


def select_runs(
    connection: Connection,
    study: Study,
    kind: str = "live",
    excluded: str = "keep",
    design_id: str | None = None,
    *,
    finished: bool = False,
) -> Selection:
    """Pilots and agents may have played earlier designs; the default is the latest played."""
    require_sight(study, kind)
    kinds = RUN_KINDS if kind == "all" else [kind]
    where = and_(runs.c.study_id == study.id, runs.c.kind.in_(kinds))
    if finished:
        where &= runs.c.state == "finished"
    by_design = select(runs.c.design_digest, func.count()).where(where)
    by_design = by_design.group_by(runs.c.design_digest).order_by(func.max(runs.c.id).desc())
    played = {digest: count for digest, count in connection.execute(by_design)}  # noqa: C416
    designs = {digest[:DESIGN_ID_LENGTH]: count for digest, count in played.items()}
    if design_id and design_id not in designs:
        known = ", ".join(designs) or "none"
        raise InputError(f"No such run played the design {design_id}. They played: {known}.")
    digest = next((each for each in played if each.startswith(design_id or "")), None)
    design = stored_design(connection, digest) if digest else study.spec.design
    digest = digest or digest_of(design_text(design))
    where &= runs.c.design_digest == digest
    if excluded != "keep":
        where &= included() if excluded == "drop" else ~included()
    run_ids = list(connection.scalars(select(runs.c.id).where(where).order_by(runs.c.id)))
    return Selection(study, kind, digest, design, designs, run_ids, where)


def selection_for(connection: Connection, request: ExportRequest) -> Selection:
    study = study_named(connection, request.study)
    return select_runs(connection, study, request.kind, request.excluded, request.design)


def in_batches(connection: Connection, run_ids: list[int], design: Design) -> Iterator[list[Run]]:
    """Whole runs, as many at a time as hold about `TRIALS_AT_ONCE` trials."""
    size = max(1, TRIALS_AT_ONCE // (design.rewarded_trials + design.training_trials))
    for start in range(0, len(run_ids), size):
        query = runs.select().where(runs.c.id.in_(run_ids[start : start + size]))
        yield list(connection.execute(query.order_by(runs.c.id)))
