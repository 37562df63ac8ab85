"""Which runs an export or an analysis takes."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, func, select

from lvoc.errors import InputError
from lvoc.task.design import Design
from lvoc.task.inclusion import standings
from lvoc_app.database.derived import jobs
from lvoc_app.database.documents import digest_of, stored_design
from lvoc_app.database.tables import runs
from lvoc_app.errors import Refusal
from lvoc_app.exports.request import RUN_KINDS, ExportRequest
from lvoc_app.runs.access import Run
from lvoc_app.runs.places import included
from lvoc_app.runs.table import trials_of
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

    def analysed(self, connection: Connection) -> "Selection":
        """The runs that are in the tests, by the rule that the report applies to an export."""
        plan = self.study.spec.plan
        where = self.where & runs.c.state.in_(plan.analysed_states) & included()
        unfinished = _ids(connection, where & (runs.c.state != "finished"))
        admitted = []
        for batch in in_batches(connection, unfinished, self.design):
            judged = standings(trials_of(connection, self.study, batch), plan)
            names = set(judged.loc[judged["status"] == "analysed", "participant"])
            admitted += [run.id for run in batch if run.participant in names]
        where &= (runs.c.state == "finished") | runs.c.id.in_(admitted)
        return self._replace(run_ids=_ids(connection, where), where=where)

    def missing_fits(self, connection: Connection) -> str | None:
        """A sentence on the runs whose fits should be in an export, and are not."""
        query = select(jobs.c.state).join_from(runs, jobs, jobs.c.run_id == runs.c.id)
        states = list(connection.scalars(query.where(self.where, jobs.c.state != "done")))
        failed = states.count("failed")
        counts = {"still being fitted": len(states) - failed, "whose fitting failed": failed}
        if not states:
            return None
        which = " and ".join(f"{_runs(count)} {why}" for why, count in counts.items() if count)
        return f"The model fits are incomplete: some or all are missing for {which}."

    @property
    def missing_runs(self) -> str | None:
        """A sentence on the runs that are left out for their design."""
        if not self.other_designs:
            return None
        count, ids = _runs(sum(self.other_designs.values())), ", ".join(self.other_designs)
        return f"A table holds one design, so this leaves out {count} that played another ({ids})."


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
) -> Selection:
    """Pilots and agents may have played earlier designs; the default is the latest played."""
    require_sight(study, kind)
    kinds = RUN_KINDS if kind == "all" else [kind]
    where = and_(runs.c.study_id == study.id, runs.c.kind.in_(kinds))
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
    return Selection(study, kind, digest, design, designs, _ids(connection, where), where)


def selection_for(connection: Connection, request: ExportRequest) -> Selection:
    study = study_named(connection, request.study)
    return select_runs(connection, study, request.kind, request.excluded, request.design)


def in_batches(connection: Connection, run_ids: list[int], design: Design) -> Iterator[list[Run]]:
    """Whole runs, as many at a time as hold about `TRIALS_AT_ONCE` trials."""
    size = max(1, TRIALS_AT_ONCE // (design.rewarded_trials + design.training_trials))
    for start in range(0, len(run_ids), size):
        query = runs.select().where(runs.c.id.in_(run_ids[start : start + size]))
        yield list(connection.execute(query.order_by(runs.c.id)))


def _ids(connection: Connection, where: ColumnElement[bool]) -> list[int]:
    return list(connection.scalars(select(runs.c.id).where(where).order_by(runs.c.id)))


def _runs(count: int) -> str:
    return f"{count:,} run{'s' * (count != 1)}"
