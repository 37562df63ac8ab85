"""Take recruiters' IDs out of free text and links, which are exported and outlive a purge."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, select

from lvoc_app.database.derived import jobs
from lvoc_app.database.tables import log, runs, withdrawn_ids
from lvoc_app.runs.access import Run
from lvoc_app.runs.identities import id_digest
from lvoc_app.studies.recruiting import UNMISTAKABLE_LENGTH, is_telling
from lvoc_app.studies.store import Study, study_numbered

MARK = "[recruiter ID]"

# Prolific's and Connect's IDs are known by their shape, also before they enrol.
_BY_SHAPE = re.compile(r"(?i)(?<![0-9a-f])(?:[0-9a-f]{32}|[0-9a-f]{24})(?![0-9a-f])")
_ALONE = r"(?<![^\W_]){}(?![^\W_])"
# A number is no ID within a time, a date or a decimal, or before a unit.
_UNITS = r"%|(?:ms|s|h|am|pm|sec|min|(?:second|minute|hour|day|trial|point|time|error|year)s?)\b"
_NUMBER_ALONE = r"(?<!\d[:.,/-])" + _ALONE + rf"(?![:.,/-]\d| ?(?:{_UNITS}))"


def redacted(text: str, ids: Collection[str], own: Collection[str] = ()) -> str:
    """`own` are the IDs of the run that the text is about, which count however short."""
    lowered = text.lower()
    found = {each for each in ids if each.lower() in lowered and is_telling(each)}
    longest_first = sorted({*found, *own}, key=lambda each: (-len(each), each))
    patterns = [re.escape(MARK), *map(_pattern, longest_first)]
    return _BY_SHAPE.sub(MARK, re.sub("|".join(patterns), MARK, text, flags=re.IGNORECASE))


def redacted_answers(given: dict[str, Any], run: Run, free_text: Iterable[str]) -> dict[str, Any]:
    """People paste their own ID into a comment, to be sure of their payment."""
    typed = {name: given[name] for name in free_text if given.get(name)}
    return given | {name: redacted(text, ids_of(run)) for name, text in typed.items()}


def redacted_reason(connection: Connection, about: Sequence[Run], reason: str) -> str:
    study = study_numbered(connection, about[0].study_id)
    enrolled = known_ids(connection)  # first, or one that withdraws meanwhile is in neither set
    words = {*re.findall(r"[^\W_]+", reason), *re.findall(r"\w[\w.@-]*\w", reason)}
    by_digest = {id_digest(study, word): word for word in words}
    barred = select(withdrawn_ids.c.digest).where(withdrawn_ids.c.digest.in_(by_digest))
    withdrawn = {by_digest[digest] for digest in connection.scalars(barred)}
    own = [each for run in about for each in _own(run) if each.lower() in reason.lower()]
    return redacted(reason, enrolled.union(withdrawn, *map(ids_of, about)), own)


def ids_of(run: Run) -> set[str]:
    """A link's other values, such as a condition's name, identify nobody and stay in a text."""
    kept, exported = run.recruiter_parameters or {}, run.link_parameters or {}
    return {*_own(run), *(value for name, value in kept.items() if name not in exported)}


def personal_parameters(connection: Connection, study: Study) -> set[str]:
    """The link's parameters that identify most of the people who have them.

    One link cannot show whether its 2 is the ID 2 or a condition, but a study's links can. These
    are withheld for everybody, since a gap would give an ID away too.
    """
    personal: Counter[str] = Counter()
    links = select(*runs.c["recruiter_id", "recruiter_parameters"]).filter_by(study_id=study.id)
    for recruiter_id, kept in connection.execute(links):
        harmless = study.spec.recruiting.shareable(kept or {}, recruiter_id, however_short=True)
        personal.update({name: -1 if name in harmless else 1 for name in kept or ()})
    return set(+personal)


def known_ids(connection: Connection) -> set[str]:
    query = select(runs.c.recruiter_id).where(runs.c.recruiter_id.is_not(None))
    return set(connection.scalars(query))


def redact_stored_reasons(connection: Connection, ids: Collection[str]) -> None:
    """Call as `ids` are erased: a reason may have named one before it enrolled, in any study."""
    given = select(*log.c["study_id", "reason"]).where(log.c.run_id.is_not(None)).distinct()
    for study_id, reason in connection.execute(given).all():
        if (clean := redacted(reason, ids)) != reason:
            for column in (log.c.reason, runs.c.exclusion_reason):
                same = column.table.update().where(column == reason)
                connection.execute(same.values({column: clean}))
            reports = (jobs.c.study_id == study_id, jobs.c.task == "report")
            connection.execute(jobs.delete().where(*reports))


def _own(run: Run) -> list[str]:
    return [run.recruiter_id] if run.recruiter_id else []


def _pattern(recruiter_id: str) -> str:
    if len(recruiter_id) >= UNMISTAKABLE_LENGTH:
        return re.escape(recruiter_id)
    return (_NUMBER_ALONE if recruiter_id.isdecimal() else _ALONE).format(re.escape(recruiter_id))
