"""A test client that reads and posts admin pages as a browser does."""

import html
import re
from html.parser import HTMLParser

from lvoc_app.database.tables import runs
from lvoc_app.runs.places import IDLE_SECONDS
from lvoc_app.studies.store import study_named
from tests.serving import PASSWORD, Player, study_spec

STUDY = "/admin/studies/stroop"


class Researcher:
    def __init__(self, app):
        self.client = app.test_client()

    def get(self, path, **options):
        return self.client.get(path, **options)

    def text(self, path):
        """What a page that loads says."""
        response = self.get(path)
        assert response.status_code == 200, response.text
        return text_of(response)

    def token(self):
        page = self.get("/admin/sign-in", follow_redirects=True, headers={"X-Poll": "1"})
        return re.search(r'name="csrf_token" value="([^"]+)"', page.text)[1]

    def post(self, path, data=None, follow_redirects=True):
        data = {"csrf_token": self.token()} | (data or {})
        return self.client.post(path, data=data, follow_redirects=follow_redirects)

    def sign_in(self, password=PASSWORD):
        assert self.post("/admin/sign-in", {"password": password}).status_code == 200
        return self


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def arrive(http, recruiter_id=None, study="stroop", **enrolment):
    """Someone who has enrolled, through Prolific if given an ID. `page` is the run's."""
    if recruiter_id:
        enrolment["parameters"] = {"PROLIFIC_PID": recruiter_id}
    player = Player(http, study)
    player.participant = player.enrol(**enrolment).raise_for_status().json()["run"]["participant"]
    player.page = f"/admin/runs/{player.participant}"
    return player


def fall_silent(database, player):
    with database.writing() as connection:
        run = runs.update().where(runs.c.participant == player.participant)
        connection.execute(run.values(seen_at=runs.c.seen_at - IDLE_SECONDS - 1))


def prolific_spec(**settings):
    """A whole run has 60 trials and 360 points."""
    payment = {"currency": "GBP", "fee": 6, "bonus_per_point": 0.005, "bonus_cap": 1.5}
    return study_spec(**{"recruiting": {"recruiter": "prolific"}, "payment": payment} | settings)


def name_the_ink(trial):
    """Half of the rewarded trials pay for it."""
    return trial["ink"]


def box(response, name):
    """What the input or text area with this id holds."""
    found = re.search(
        rf'<input id="{name}"[^>]* value="([^"]*)"|<textarea id="{name}"[^>]*>\n?([^<]*)',
        response.text,
    )
    return html.unescape(found[1] or found[2] or "")


def study_in(database, name="stroop"):
    with database.reading() as connection:
        return study_named(connection, name)


class _Boxes(HTMLParser):
    def __init__(self):
        super().__init__()
        self.sent, self.name, self.in_area = {}, None, False

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag in ("input", "textarea", "select"):
            self.name = None if "disabled" in given else given.get("name")
            self.in_area = tag == "textarea"
        ticked = given.get("type") != "checkbox" or "checked" in given
        if self.name and "value" in given and ("selected" in given or (tag == "input" and ticked)):
            self.sent.setdefault(self.name, []).append(given["value"])

    def handle_data(self, text):
        if self.in_area and self.name:
            self.sent[self.name] = [text.removeprefix("\n")]
        self.in_area = False


def boxes_of(response):
    """What a browser would send from the page's forms."""
    parser = _Boxes()
    parser.feed(response.text)
    return parser.sent
