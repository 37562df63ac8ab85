import re
from dataclasses import replace

import pytest

from lvoc_app.admin.sign_in import MOST_FAILURES
from lvoc_app.database.tables import sign_ins
from lvoc_app.server.factory import create_app
from tests.admin.browsing import STUDY, Researcher, arrive, box, boxes_of, study_in, text_of
from tests.serving import PASSWORD, everything


def admin_routes(app, participant):
    values = {"study": "stroop", "participant": participant}

    def filled(part):
        choices = re.match(r"any\((\w+)", part[1])
        return choices[1] if choices else values.get(part[1].rpartition(":")[2], "1")

    return [
        (method, re.sub(r"<(.+?)>", filled, rule.rule))
        for rule in app.url_map.iter_rules()
        if rule.rule.startswith("/admin") and rule.endpoint != "admin.sign_in"
        for method in rule.methods & {"GET", "POST"}
    ]


def test_every_route_needs_a_sign_in_and_every_change_a_token(app, visitor, admin, http, database):
    routes, before = admin_routes(app, arrive(http).participant), everything(database)
    assert len(routes) > 25
    for method, path in routes:
        reply = visitor.client.open(path, method=method, data={"csrf_token": visitor.token()})
        assert (reply.status_code, reply.location.split("?")[0]) == (303, "/admin/sign-in"), path
        if method == "POST":
            for token in ("", visitor.token()):
                assert admin.post(path, {"csrf_token": token}).status_code == 400, path
    assert everything(database) == before
    assert visitor.get(STUDY, headers={"X-Poll": "1"}).status_code == 401


def test_signing_in_leads_to_the_wanted_page_if_it_is_ours(visitor):
    form = visitor.get(f"{STUDY}/runs?kind=pilot").location
    reply = visitor.post(form, {"password": PASSWORD}, follow_redirects=False)
    assert reply.location == f"{STUDY}/runs?kind=pilot"
    for wanted in ("//elsewhere.invalid/admin/", "https://elsewhere.invalid", "/admin/\n"):
        assert visitor.get("/admin/sign-in", query_string={"next": wanted}).location == "/admin/"


@pytest.mark.on_both_databases
def test_signing_out_ends_that_session_even_for_a_copied_cookie(app, admin, visitor):
    colleague = Researcher(app).sign_in()
    cookie = admin.client.get_cookie("lvoc_admin", path="/admin")
    visitor.client.set_cookie("lvoc_admin", cookie.value, path="/admin")
    assert visitor.get(STUDY).status_code == 200
    admin.post("/admin/sign-out")
    assert [each.get(STUDY).status_code for each in (admin, visitor, colleague)] == [303, 303, 200]


def test_a_session_expires(admin, database):
    with database.writing() as connection:
        connection.execute(sign_ins.update().values(expires_at=1))
    assert admin.get(STUDY).status_code == 303


def test_only_failed_attempts_count_towards_the_limit(admin, visitor, monkeypatch):
    monkeypatch.setattr("lvoc_app.web.WINDOW_SECONDS", 10**10)  # no window ends during the test
    Researcher(admin.client.application).sign_in()
    for _ in range(MOST_FAILURES):
        reply = visitor.post("/admin/sign-in", {"password": "a wrong one"})
        assert reply.status_code == 403
    assert "That is not the password" in text_of(reply)
    assert visitor.post("/admin/sign-in", {"password": PASSWORD}).status_code == 429
    assert admin.get(STUDY).status_code == 200


def test_under_a_sub_path_every_link_stays_under_it(server_settings, database):
    settings = replace(server_settings, public_url="http://lab.test/tasks")
    admin = Researcher(create_app(settings, database))
    form = admin.get(f"/tasks{STUDY}/recruiting").location
    token = re.search(r'csrf_token" value="(.+?)"', admin.get(form).text)[1]
    data = {"password": PASSWORD, "csrf_token": token}
    page = admin.client.post(form, data=data, follow_redirects=True)
    assert box(page, "link") == "http://lab.test/tasks/s/stroop"
    links = re.findall(r'(?:href|src|action|data-session)="(/[^/"]*)', page.text)
    assert set(links) == {"/tasks"}


def test_a_form_sent_after_the_sign_in_ended_is_kept_and_can_be_sent_again(admin, database):
    typed = {"csrf_token": admin.token(), "texts.consent": 'An hour\'s work:\n"<b>"'}
    with database.writing() as connection:
        connection.execute(sign_ins.delete())
    kept = admin.client.post(f"{STUDY}/settings", data=typed)
    assert "Not saved yet" in text_of(kept) and "Colour and word study" not in kept.text
    assert study_in(database).spec.texts.consent != typed["texts.consent"]
    admin.sign_in().client.post(f"{STUDY}/settings", data=boxes_of(kept))
    assert study_in(database).spec.texts.consent == typed["texts.consent"]


def test_only_a_form_from_these_pages_is_offered_again(admin, visitor):
    for browser in (admin, visitor):
        for site, offered in (("same-origin", True), ("cross-site", False)):
            headers = {"Sec-Fetch-Site": site}
            reply = browser.client.post(f"{STUDY}/settings", data={"title": "New"}, headers=headers)
            assert ('value="New"' in reply.text) == offered
    assert "New" not in admin.text(STUDY)


def test_a_second_sign_in_tab_takes_the_right_password(visitor):
    second_tab = {"csrf_token": visitor.token(), "password": PASSWORD}
    visitor.sign_in()
    assert visitor.client.post("/admin/sign-in", data=second_tab).location == "/admin/"
    visitor.post("/admin/sign-out")
    assert visitor.post("/admin/sign-in", second_tab | {"csrf_token": ""}).status_code == 400
    assert visitor.get(STUDY).status_code == 303
    visitor.client.post("/admin/sign-in", data=second_tab)
    assert visitor.get(STUDY).status_code == 200
