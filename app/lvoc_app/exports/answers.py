"""Questionnaire answers and scale scores, as columns of the table of participants."""

from typing import Any, Literal

from sqlalchemy import Connection, select

from lvoc.task.columns import Column
from lvoc_app.database.tables import answers, runs
from lvoc_app.exports.selection import Selection
from lvoc_app.runs.access import Run
from lvoc_app.runs.answers import questionnaires_of
from lvoc_app.studies.questionnaires import Questionnaire, differ_only_in_wording

_DTYPES: dict[str, Literal["Int64", "float64", "str"]] = {
    "integer": "Int64",
    "number": "float64",
    "string": "str",
}


class AnswerSheet:
    """Pilots may have answered an earlier version of a questionnaire, whose codes meant
    something else. Such a version gets columns of its own, which end in __v2, __v3 and so on.
    """

    def __init__(self, connection: Connection, selection: Selection) -> None:
        self._versions = {each.name: [each] for each in selection.study.spec.questionnaires}
        self._asked: dict[tuple[str, str], tuple[Questionnaire, str]] = {}
        digests = select(runs.c.questionnaires_digest).where(selection.where).order_by(runs.c.id)
        for run in dict.fromkeys(connection.execute(digests)):
            for each in questionnaires_of(connection, run):
                suffix = _suffix(self._place_of(each))
                self._asked[run.questionnaires_digest, each.name] = each, suffix

    @property
    def columns(self) -> list[Column]:
        return [
            Column(name + _suffix(place), _DTYPES[kind], meaning, private=free_text)
            for versions in self._versions.values()
            for place, version in enumerate(versions)
            for name, kind, meaning, free_text in version.columns()
        ]

    def cells(self, connection: Connection, batch: list[Run]) -> dict[int, dict[str, Any]]:
        digests = {run.id: run.questionnaires_digest for run in batch}
        cells: dict[int, dict[str, Any]] = {run_id: {} for run_id in digests}
        for row in connection.execute(answers.select().where(answers.c.run_id.in_(digests))):
            asked, suffix = self._asked[digests[row.run_id], row.questionnaire]
            cells[row.run_id] |= {
                name + suffix: cell for name, cell in asked.cells(row.given).items()
            }
        return cells

    def _place_of(self, asked: Questionnaire) -> int:
        versions = self._versions.setdefault(asked.name, [])
        for place, version in enumerate(versions):
            if differ_only_in_wording((version,), (asked,)):
                return place
        versions.append(asked)
        return len(versions) - 1


def _suffix(place: int) -> str:
    return f"__v{place + 1}" if place else ""
