import re

import pytest
from sqlalchemy import event

from lvoc_app.database.tables import runs
from tests.admin.browsing import STUDY, arrive, box, name_the_ink, prolific_spec, text_of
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


@pytest.mark.on_both_databases
def test_ticked_runs_or_all_that_a_search_finds_are_excluded_together(admin, add_runs, database):
    def excluded():
        return {run.participant for run in stored(database, runs) if run.exclusion == "manual"}

    add_runs(180)
    ticked = {"run": ["p0001", "p0002", "p0007"], "reason": "Scripts"}
    assert "Give a reason" in text_of(admin.post(f"{STUDY}/runs/exclude", ticked | {"reason": ""}))
    assert "You excluded 2 runs" in text_of(admin.post(f"{STUDY}/runs/exclude", ticked))
    assert excluded() == set(ticked["run"])
    admin.post(f"{STUDY}/runs/restore", ticked)
    everyone = f"{STUDY}/runs/exclude?kind=live&group=20&q=Id_"
    assert "now finds 60 runs" in text_of(admin.post(everyone, {"all": 59, "reason": "Scripts"}))
    assert excluded() == set()
    admin.post(everyone, {"all": 60, "reason": "Scripts"})
    assert excluded() == {f"p{at:04}" for at in range(1, 180, 3)}


def test_a_search_points_to_matches_of_another_kind(admin, http):
    arrive(http, "ada"), arrive(http, agent="lvoc")
    assert "Your search also finds 1 live run" in admin.text(f"{STUDY}/runs?kind=agent&q=ada")


def test_a_list_fits_prolifics_limits(admin, add_runs, database):
    add_runs(202)
    with database.writing() as connection:
        connection.execute(runs.update().where(runs.c.id == 5).values(recruiter="station"))
    lists = [admin.post(f"{STUDY}/payments/bonus", {"number": number}) for number in (1, 2, 3)]
    lines = [box(each, "lines").split() for each in lists]
    assert list(map(len, lines)) == [200, 1, 2] and lines[1] == ["Id_3,0.90"]
