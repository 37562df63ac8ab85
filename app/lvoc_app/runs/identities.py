"""What the server knows of a recruiter's ID. IDs compare without letter case."""

import hmac
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from lvoc_app.database.tables import runs, withdrawn_ids
from lvoc_app.runs.access import Run
from lvoc_app.studies.store import Study, all_studies

Standing = Literal["active", "ended", "withdrawn"]


class History(NamedTuple):
    """A person's part in the server's studies, as seen from one of them."""

    standing: Standing | None = None  # in that study
    own_run: Run | None = None
    first_session: Run | None = None  # their finished run of the study that this one follows
    knows_the_task: bool = False  # from a study that this one does not follow


def id_digest(study: Study, recruiter_id: str) -> str:
    """What stays of a withdrawn ID until the purge: enough to know it again, and no more."""
    message = f"id {recruiter_id.lower()}".encode()
    return hmac.digest(study.secret.encode(), message, "sha256").hex()


def history_of(connection: Connection, study: Study, recruiter_id: str | None) -> History:
    if recruiter_id is None:
        return History()
    studies = {each.id: each for each in all_studies(connection)}
    same_id = func.lower(runs.c.recruiter_id) == recruiter_id.lower()
    played = connection.execute(runs.select().where(same_id, runs.c.kind == "live")).all()
    digests = [id_digest(each, recruiter_id) for each in studies.values()]
    withdrawals = select(withdrawn_ids.c.study_id).where(withdrawn_ids.c.digest.in_(digests))
    recruiters = {
        number: studies[number].spec.recruiting.recruiter
        for number in connection.scalars(withdrawals)
        if number in studies
    } | {run.study_id: run.recruiter for run in played}

    own = next((run for run in played if run.study_id == study.id), None)
    standing: Standing | None = "withdrawn" if study.id in recruiters else None
    if own:
        standing = "active" if own.state == "active" else "ended"
    followed = _followed(study, list(studies.values()))
    finished = (run for run in played if run.state == "finished" and run.study_id in followed[:1])
    # The same ID at another recruiter is someone else's.
    knows_the_task = any(
        recruiter == study.spec.recruiting.recruiter and number not in (study.id, *followed)
        for number, recruiter in recruiters.items()
    )
    return History(standing, own, next(finished, None), knows_the_task)


def _followed(study: Study, studies: list[Study]) -> list[int]:
    """The study that this one follows, then the one that it follows in turn, and so on."""
    named = {each.name: each for each in studies}
    chain = []
    while earlier := named.pop(study.spec.recruiting.follows or "", None):
        chain.append(earlier.id)
        study = earlier
    return chain
