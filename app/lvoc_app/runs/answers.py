"""A run's questionnaires: which are due, and storing their answers, each once."""

import time
from functools import lru_cache

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from lvoc.errors import InputError
from lvoc_app.database.documents import read_document, store_document
from lvoc_app.database.tables import answers, runs
from lvoc_app.errors import Refusal
from lvoc_app.runs.access import Run, is_cut_short, locked_run
from lvoc_app.runs.messages import AnswerReceipt, Answers
from lvoc_app.runs.redaction import redacted_answers
from lvoc_app.studies.questionnaires import Questionnaire, Questionnaires

_STORED: TypeAdapter[Questionnaires] = TypeAdapter(Questionnaires)


def store_questionnaires(connection: Connection, asked: Questionnaires) -> str | None:
    """The digest under which a run keeps its questions, which later edits leave alone."""
    return store_document(connection, _STORED.dump_json(asked).decode()) if asked else None


def questionnaires_of(connection: Connection, run: Run) -> Questionnaires:
    if run.questionnaires_digest is None:
        return ()
    return _parsed(read_document(connection, run.questionnaires_digest))


def questionnaires_due(connection: Connection, run: Run) -> list[Questionnaire]:
    """Those that an opened run has reached and not yet answered."""
    if run.questionnaires_digest is None or run.state == "screened_out" or is_cut_short(run):
        return []
    stored = select(answers.c.questionnaire).where(answers.c.run_id == run.id)
    answered = set(connection.scalars(stored))
    return [
        each
        for each in questionnaires_of(connection, run)
        if each.name not in answered and _is_reached(run, each)
    ]


def record_answers(connection: Connection, token: str, sent: Answers) -> AnswerReceipt:
    """The first answers to a questionnaire stand, so sending again is harmless."""
    run = locked_run(connection, token)
    reached = {q.name: q for q in questionnaires_of(connection, run) if _is_reached(run, q)}
    if sent.questionnaire not in reached:
        message = "This run has not been asked a questionnaire of that name."
        raise Refusal(409, "not_due", message, "questionnaire")
    try:
        given = reached[sent.questionnaire].checked(sent.answers)
    except InputError as error:
        first = f"answers.{str(error).splitlines()[0]}"
        raise Refusal(422, "invalid", first, first.partition(":")[0]) from None
    free_text = [item.name for item in reached[sent.questionnaire].items if item.kind == "text"]
    given = redacted_answers(given, run, free_text)
    place = {"run_id": run.id, "questionnaire": sent.questionnaire}
    stored = connection.scalar(select(answers.c.given).filter_by(**place))
    if stored is None:
        connection.execute(answers.insert().values(given=given, saved_at=time.time(), **place))
        connection.execute(runs.update().where(runs.c.id == run.id).values(seen_at=time.time()))
    return AnswerReceipt(conflict=stored not in (None, given))


def _is_reached(run: Run, questionnaire: Questionnaire) -> bool:
    return questionnaire.when == "before" or run.state == "finished"


@lru_cache(maxsize=64)
def _parsed(text: str) -> Questionnaires:
    return _STORED.validate_json(text)
