import pytest

from lvoc_app.database.tables import runs
from tests.admin.browsing import STUDY, arrive, box, prolific_spec, text_of
from tests.serving import stored, study_spec

STATION = f"{STUDY}/station"
at_a_station = pytest.mark.parametrize(
    "spec", [study_spec(recruiting={"recruiter": "station"}, plan={"target_size": 2})]
)


def ticket_in(link):
    return link.partition("#ticket=")[2]


@pytest.mark.parametrize("spec", [prolific_spec()])
def test_the_link_and_the_codes_are_those_that_participants_meet(admin, http):
    page = admin.get(f"{STUDY}/recruiting")
    assert box(page, "link") == (
        "http://localhost/s/stroop?PROLIFIC_PID={{%PROLIFIC_PID%}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert "work only on this computer" in page.text
    assert arrive(http, "ada").play()["farewell"]["code"] == box(page, "code-finished")
    failed = arrive(http, "bob").play(lambda trial: "red")
    assert failed["farewell"]["code"] == box(page, "code-screened_out")
    assert admin.post(STATION).status_code == 422


def test_a_draft_can_be_previewed_without_freezing_it(admin, http, database):
    admin.post("/admin/new-study", {"name": "draft"})
    pilot = box(admin.get("/admin/studies/draft/recruiting"), "pilot")
    for link in (pilot, admin.get("/admin/studies/draft/preview").location):
        arrive(http, study="draft", ticket=ticket_in(link))
    assert [run.kind for run in stored(database, runs)] == ["pilot", "pilot"]
    assert admin.post("/admin/studies/draft/settings", {"design.groups": "0"}).status_code == 200
    assert "Pilot data" in admin.text("/admin/studies/draft")


@at_a_station
def test_starting_someone_at_the_station_signs_the_experimenter_out(admin, http, database):
    reply = admin.post(STATION, {"label": " 48213 "}, follow_redirects=False)
    assert reply.location.startswith("/s/stroop#ticket=")
    assert admin.get(STUDY).status_code == 303
    arrive(http, ticket=ticket_in(reply.location))
    assert [(run.kind, run.recruiter_id) for run in stored(database, runs)] == [("live", "48213")]


@at_a_station
def test_the_station_tells_the_experimenter_what_enrolment_would_refuse(admin, http):
    def start(label, station=STATION):
        return admin.post(station, {"label": label, "elsewhere": ""})

    first = arrive(http, ticket=ticket_in(box(start("48213"), "link")))
    assert f"already started, as run {first.participant}" in text_of(start("48213"))
    refused = start("=SUM(A1), x")
    assert refused.status_code == 422 and box(refused, "label") == "=SUM(A1), x"
    admin.post("/admin/new-study?copy=stroop")
    assert "not open" in text_of(start("48213", f"{STUDY}-copy/station"))
    admin.post(f"{STUDY}-copy/open")
    assert "took part in another study" in text_of(start("48213", f"{STUDY}-copy/station"))
    arrive(http, ticket=ticket_in(box(start(""), "link")))
    assert "the study is full" in text_of(start("third"))
