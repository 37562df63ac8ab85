import re

import pytest

from lvoc.task.design import TRIAL_TYPES
from lvoc_app.database.tables import runs
from lvoc_app.runs.access import Ticket, issue_ticket
from lvoc_app.studies.store import create_study
from tests.admin.browsing import Researcher
from tests.serving import Player, everything, stored, study_spec

# A new route fails the walk until it has a guard or is named here.
PUBLIC = {
    "static",
    "healthz",
    "api.openapi",
    "api.arrive",
    "api.leave",
    "admin.sign_in",
    "participant.home",
    "participant.study_page",
}


def every_request(app, database):
    values = {"study": "stroop", "participant": stored(database, runs)[0].participant}
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<any\((\w+).*?>", r"\1", rule.rule)
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda part: values.get(part[1], "1"), path)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield rule.endpoint, method, path


def test_every_route_has_its_guard(app, http, player, database):
    before, found = everything(database), list(every_request(app, database))
    assert {endpoint for endpoint, _, _ in found} > PUBLIC
    for endpoint, method, path in found:
        if endpoint in PUBLIC:
            continue
        # A run's token must be worth nothing on the admin pages.
        admin = path.startswith("/admin")
        headers = {"Authorization": f"Bearer {player.token}"} if admin else {}
        reply = http.request(method, path, headers=headers, json={})
        if admin:
            assert reply.headers.get("Location", "").startswith("/admin/sign-in"), endpoint
        else:
            assert reply.status_code in (401, 403), endpoint
    assert everything(database) == before


def test_every_admin_change_needs_the_forms_token(app, player, database):
    admin = Researcher(app).sign_in()
    before = everything(database)
    changes = [
        (method, path)
        for endpoint, method, path in every_request(app, database)
        if path.startswith("/admin") and method != "GET" and endpoint != "admin.sign_in"
    ]
    assert {admin.client.open(path, method=method).status_code for method, path in changes} == {400}
    assert everything(database) == before


def test_a_token_opens_its_own_run_alone(http, player, database):
    other = Player(http)
    other.enrol()
    other.play(blocks=1)
    other.call("DELETE", "/run")
    assert player.status()["run"]["block"]["number"] == 1
    stranger = Player(http)
    for method, path, body in [
        ("GET", "/run", None),
        ("POST", "/run/sessions", None),
        ("POST", "/run/responses", {"responses": player.answers()}),
        ("PATCH", "/run", {}),
        ("DELETE", "/run", None),
    ]:
        assert stranger.call(method, path, body).status_code == 401
    assert player.token not in str(everything(database))


def test_a_run_is_never_told_its_group_a_trial_type_or_a_later_block(player):
    sizes = []
    while (status := player.status())["run"]["block"]:
        assert not any(word in str(status) for word in ("group", "roles", "seed", *TRIAL_TYPES))
        assert str(status).count("'answer'") == len(status["run"]["block"]["trials"])
        sizes.append(len(status["run"]["block"]["trials"]))
        player.play(blocks=1)
    assert sizes == [8, 16, 16, 10, 10]


def test_nobody_passes_as_an_agent_or_a_pilot(http, database):
    with database.writing() as connection:
        elsewhere = issue_ticket(create_study(connection, study_spec(name="b")), Ticket("pilot"))
    enrol = "/studies/stroop/runs"
    for key in ({}, {"X-Agent-Key": "wrong"}):
        assert Player(http).call("POST", enrol, {"agent": "a"}, key).status_code == 403
    for ticket in ("pilot", elsewhere):
        assert Player(http).enrol(ticket=ticket).status_code == 403
    assert Player(http).enrol(kind="pilot").status_code == 422
    assert not stored(database, runs)


@pytest.mark.parametrize("path", ["/s/stroop", "/admin/sign-in", "/nothing"])
def test_pages_have_a_strict_content_security_policy(http, path):
    policy = http.get(path).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_only_cookie_is_the_admins(http, scheme):
    assert "Set-Cookie" not in http.get("/s/stroop").headers
    cookie = http.get(f"{scheme}://lvoc.test/admin/sign-in").headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=Lax", "Path=/admin"} <= set(cookie.split("; "))
    assert ("Secure" in cookie) == (scheme == "https")


def test_proxy_headers_are_ignored_unless_trusted(http):
    reply = http.get("/admin/sign-in", headers={"X-Forwarded-Proto": "https"})
    assert "Secure" not in reply.headers["Set-Cookie"]
