"""Each recruiter's round trip, against a stand-in on loopback that follows its documentation."""

import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

PROLIFIC = {"PROLIFIC_PID": "5a9d64f5f6dfdd0001eaa73d", "STUDY_ID": "64f1", "SESSION_ID": "0x7b"}
CONNECT = {"participantId": "9F2AC41B7D", "assignmentId": "a-41", "projectId": "p-7"}


class _Site(BaseHTTPRequestHandler):
    """Offers the study's link, and notes who comes back."""

    def do_GET(self):
        address = urlsplit(self.path)
        if address.path not in ("/", "/favicon.ico"):
            query = dict(parse_qsl(address.query))
            self.server.returns.append((address.path, query, self.headers.get("Referer")))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<a href="{escape(self.server.link)}">Take part</a>'.encode())

    def log_message(self, *message):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Site) as site:
        site.url, site.returns = f"http://localhost:{site.server_port}", []
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture
def come_from(site, new_person):
    def follow(link):
        site.link = link
        person = new_person(site.url)

        def to_the_stand_in(route):
            path = route.request.url.removeprefix("https://app.prolific.com")
            route.fulfill(status=302, headers={"Location": site.url + path})

        person.page.route("https://app.prolific.com/**", to_the_stand_in)
        person.page.get_by_role("link").click()
        return person

    return follow


def go_back(person):
    person.page.locator(".departure a:visible").press("Enter")
    person.page.get_by_role("link", name="Take part").wait_for()


def pasted_link(study):
    return study.stored.spec.recruiting.link(study.link)


def test_prolific_gets_a_code_for_a_finisher_and_for_a_screen_out(new_study, site, come_from):
    study = new_study(recruiting={"recruiter": "prolific"})
    link = pasted_link(study)
    for name, value in PROLIFIC.items():
        link = link.replace(f"{{{{%{name}%}}}}", value)
    person = come_from(link).enrol()
    person.finish(("ready", 5), ("break", 5))
    go_back(person)
    other = come_from(link.replace("5a9d", "77aa"))
    other.on("consent", "Tab", "Enter")
    other.on("keys", "Tab", "Enter")
    assert "return" not in other.at("keyboard")  # on Prolific, that word means going unpaid
    go_back(other)
    assert site.returns == [
        ("/submissions/complete", {"cc": study.code(ending)}, None)
        for ending in ("finished", "screened_out")
    ]
    run = study.run()
    assert {"PROLIFIC_PID": run.recruiter_id} | run.recruiter_parameters == PROLIFIC
    assert run.link_parameters == {"STUDY_ID": "64f1"}


def test_sona_credits_the_survey_code(new_study, site, come_from):
    credit = {"experiment_id": "31", "credit_token": "SECRET"}
    address = f"{site.url}/webstudy_credit.aspx?{urlencode(credit)}&survey_code={{id}}"
    study = new_study(recruiting={"recruiter": "sona", "finished_url": address})
    person = come_from(pasted_link(study).replace("%SURVEY_CODE%", "0042")).enrol()
    person.finish(("ready", 5), ("break", 5))
    go_back(person)
    assert site.returns == [("/webstudy_credit.aspx", credit | {"survey_code": "0042"}, None)]


def test_connect_gets_its_participant_back_with_the_runs_name(new_study, site, come_from):
    address = f"{site.url}/complete?code={{code}}&who={{id}}&run={{participant}}"
    study = new_study(recruiting={"recruiter": "connect", "finished_url": address})
    person = come_from(f"{pasted_link(study)}?{urlencode(CONNECT)}").enrol()
    code = person.finish(("ready", 5), ("break", 5))
    go_back(person)
    run = study.run()
    query = {"code": code, "who": CONNECT["participantId"], "run": run.participant}
    assert site.returns == [("/complete", query, None)]
    assert run.link_parameters == {"projectId": "p-7"}
