import re

import pytest
from sqlalchemy import event

from lvoc_app.database.tables import runs
from tests.admin.browsing import STUDY, arrive, name_the_ink, prolific_spec, text_of
from tests.serving import stored


@pytest.fixture
def spec():
    return prolific_spec()


@pytest.fixture
def add_runs(http, database):
    arrive(http, "first").play(name_the_ink)
    first = stored(database, runs)[0]._asdict()

    def copy(at):
        return first | {
            "id": at + 2,
            "participant": f"p{at:04}",
            "recruiter_id": f"Id_{at}",
            "group": (0, 20, 50)[at % 3],
            "flags": {"hidden": "once"} if at % 100 == 0 else None,
            "exclusion": "manual" if at == 7 else None,
        }

    def add(count):
        with database.writing() as connection:
            connection.execute(runs.insert(), [copy(at) for at in range(count)])

    return add


@pytest.mark.on_both_databases
def test_three_thousand_runs_are_paged_searched_and_filtered(admin, add_runs):
    add_runs(2999)

    def listed(**asked):
        page = admin.get(f"{STUDY}/runs", query_string=asked)
        assert page.status_code == 200
        return re.findall(r"<code>p(\d{4})</code>", page.text)

    assert "3,000 runs, page 1 of 60" in admin.text(f"{STUDY}/runs")
    assert listed(page=2) == [f"{at:04}" for at in range(2948, 2898, -1)]
    assert listed(page=10**30) == listed(page=60) and listed(page="x") == listed(page=-1)
    assert listed(q=" iD_1234 ") == listed(q="P1234") == ["1234"]
    assert listed(state="excluded") == ["0007"]
    assert listed(flag="hidden", group=0) == [f"{at:04}" for at in range(2700, -1, -300)]
    assert len(listed(flag="any")) == 30
    for asked in ("%", "Id__", "\0", "' OR ''='", "9" * 40):
        assert [listed(**{name: asked}) for name in ("q", "group", "state", "flag")] == [[]] * 4
    assert "page=2&amp;kind=live&amp;q=Id_1&amp;" in admin.get(f"{STUDY}/runs?q=Id_1").text


def test_no_page_asks_the_database_more_often_for_more_runs(admin, add_runs, database):
    asked = []
    event.listen(database.engine, "before_cursor_execute", lambda *_: asked.append(1))

    def queries():
        asked.clear()
        for page in ("", "/runs", "/payments", "/privacy", "/log"):
            assert "stroop" in text_of(admin.get(STUDY + page))
        return len(asked)

    few = queries()
    add_runs(200)
    assert queries() == few
