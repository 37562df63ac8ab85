import secrets

import httpx
import pytest
from playwright.sync_api import expect

from tests.admin.browsing import arrive, name_the_ink
from tests.browser.conftest import PATIENCE_MS
from tests.browser.person import Person
from tests.browser.studies import ServedStudy
from tests.serving import PASSWORD

PAID = {"recruiting": {"recruiter": "prolific"}, "payment": {"fee": 6, "bonus_per_point": 0.01}}


@pytest.fixture
def api(common_server):
    with httpx.Client(base_url=common_server.url, timeout=60) as client:
        yield client


def pages_of(study):
    return f"{study.server.url}/admin/studies/{study.stored.name}"


def sign_in(page, address):
    page.goto(address)
    page.locator("#password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Sign out", exact=True).wait_for()


def tab_to(page, selector):
    for _ in range(150):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {selector}")


def test_every_page_passes_axe_and_fits_a_laptop(page, accessible, new_study, api):
    def check(address=None):
        if address:
            assert page.goto(address).ok
        accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    study = new_study(blind=True, **PAID)
    home = pages_of(study)
    check(home)  # the sign-in page
    sign_in(page, home)
    check(), check(f"{home}/runs")
    player = arrive(api, "a" * 100, study.stored.name)
    player.play(name_the_ink)
    for path in (
        "",
        "/runs",
        "/design",
        "/protocol",
        "/recruiting",
        "/privacy",
        "/log",
        "/payments",
    ):
        check(home + path)
    page.get_by_label("Choose every run").check()
    page.get_by_role("button", name="Allow payment").click()
    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Make a list").dblclick()
    page.get_by_role("heading", name="Payment list 1").wait_for()
    check(), check(f"{study.server.url}/admin"), check(study.server.url + player.page)


def test_a_study_is_made_corrected_and_opened_by_keyboard(page, accessible, common_server):
    name = f"k{secrets.token_hex(4)}"
    sign_in(page, f"{common_server.url}/admin/new-study")
    tab_to(page, "#name")
    page.keyboard.type(name)
    tab_to(page, "#design summary")
    page.keyboard.press("Enter")
    tab_to(page, "[value=training]")
    page.keyboard.press("Space")
    tab_to(page, "[id='payment.bonus_per_point']")
    page.keyboard.type("half a cent\n")
    page.get_by_role("alert").wait_for()
    page.evaluate("document.querySelectorAll('details:not(#texts)').forEach(d => d.open = true)")
    accessible(page)
    tab_to(page, "[role=alert] a")
    page.keyboard.press("Enter")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("0.005\n")
    page.get_by_text("saved as a draft").wait_for()
    tab_to(page, "button.primary")
    page.keyboard.press("Enter")
    page.get_by_text("Its link is on the Recruiting page").wait_for()
    # Every other box went through the browser twice, and came back as it was.
    spec = ServedStudy(common_server, name).stored.spec
    design = {"phases": ["mapping_color", "mapping_word", "transfer"]}
    assert spec == spec.parse(
        {"name": name, "design": design, "payment": {"bonus_per_point": 0.005}}
    )


def test_the_overview_follows_the_study_and_keeps_the_focus(page, new_study, api):
    study = new_study(**PAID)
    player = arrive(api, "ada", study.stored.name)
    sign_in(page, pages_of(study))
    link = page.get_by_role("link", name=player.participant)
    link.focus()
    player.play()
    finished = page.locator(".stat", has_text="Finished and included").locator("dd")
    expect(finished).to_have_text("1", timeout=PATIENCE_MS)
    expect(link).to_be_focused()


def test_the_station_leaves_no_admin_page_within_reach(page, accessible, new_study):
    study = new_study(recruiting={"recruiter": "station"})
    sign_in(page, f"{pages_of(study)}/station")
    accessible(page)
    forgotten_tab = page.context.new_page()
    forgotten_tab.goto(f"{pages_of(study)}/runs")
    page.locator("#label").fill("48213")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{study.link}*")
    Person(page, study.stored.spec.design).enrol()
    assert study.run().recruiter_id == "48213"
    forgotten_tab.locator("#password").wait_for()
    page.on("dialog", lambda dialog: dialog.accept())
    page.go_back()
    page.locator("#password").wait_for()


def test_pages_fit_a_phone_and_their_cards_with_six_groups(new_page, new_study, api):
    overflowing = """() => [document.documentElement, ...document.querySelectorAll(".card")]
        .filter(box => box.scrollWidth > box.clientWidth + 1 && !box.matches(".scroll"))
        .map(box => box.innerText.slice(0, 40))"""
    study = new_study(design={"groups": [0, 10, 20, 30, 40, 50], "transfer_trials": 20}, **PAID)
    player = arrive(api, "a" * 24, study.stored.name)
    player.play(name_the_ink)
    home, page = pages_of(study), new_page()
    sign_in(page, home)
    paths = ("", "/runs", "/settings", "/design", "/protocol", "/recruiting", "/payments", "/log")
    for address in (*(home + path for path in paths), study.server.url + player.page):
        page.goto(address)
        page.evaluate(
            "document.querySelectorAll('details:not(#texts)').forEach(d => d.open = true)"
        )
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 720})
            assert page.evaluate(overflowing) == [], (address, width)


def test_typing_outlives_the_sign_in_and_is_hidden_meanwhile(page, new_study):
    def give_password(password=PASSWORD):
        page.locator("#password").fill(password)
        page.keyboard.press("Enter")

    study = new_study()
    sign_in(page, f"{pages_of(study)}/settings")
    page.locator("#title").fill("Typed before the break")
    page.context.clear_cookies()
    page.evaluate("dispatchEvent(new Event('focus'))")
    give_password("a wrong one")
    page.get_by_text("That is not the password").wait_for()
    assert study.stored.name not in page.locator("body").inner_html()
    give_password()
    expect(page.locator("#title")).to_have_value("Typed before the break", timeout=PATIENCE_MS)
    page.context.clear_cookies()
    page.get_by_role("button", name="Save", exact=True).click()
    give_password()
    page.get_by_role("button", name="Send the form again").click()
    page.get_by_text("You changed 1 setting").wait_for()
    assert (
        ServedStudy(study.server, study.stored.name).stored.spec.title == "Typed before the break"
    )


def test_a_questionnaire_is_built_with_the_forms_buttons(page, accessible, new_study):
    study, item = new_study(), "questionnaires.0.items"
    sign_in(page, f"{pages_of(study)}/settings#questionnaires")
    page.goto(f"{pages_of(study)}/settings#questionnaires")
    page.get_by_role("button", name="Add a questionnaire").click()
    page.fill("[id='questionnaires.0.name']", "sleep")
    page.get_by_role("button", name="Add an item").click()
    page.select_option(f"[id='{item}.1.kind']", "number")
    expect(page.locator(f"[id='{item}.1.options']")).to_be_hidden()
    for key, text in (("name", "hours"), ("text", "How long?"), ("maximum", "24")):
        page.fill(f"[id='{item}.1.{key}']", text)
    page.locator(f"[id='{item}.0'] > summary").click()
    accessible(page)
    page.locator(f"[value='remove {item}.0']").click()
    page.get_by_text("Item 1 hours").wait_for()
    page.press("[id='questionnaires.0.name']", "Enter")
    expect(page.get_by_text("You changed 1 setting")).to_be_in_viewport(timeout=PATIENCE_MS)
    (saved,) = ServedStudy(study.server, study.stored.name).stored.spec.questionnaires
    assert [(each.name, each.maximum) for each in saved.items] == [("hours", 24)]


def test_an_open_page_of_pilots_turns_to_the_first_live_run(page, new_study, api):
    study = new_study(**PAID)
    sign_in(page, f"{pages_of(study)}/recruiting")
    arrive(api, study=study.stored.name, ticket=page.input_value("#pilot").split("#ticket=")[1])
    page.goto(f"{pages_of(study)}/runs")
    expect(page.get_by_text("Pilot data")).to_be_visible()
    player = arrive(api, "ada", study.stored.name)
    page.get_by_role("link", name=player.participant).wait_for()
    expect(page.get_by_text("Pilot data")).to_have_count(0)
    page.locator("#q").fill("ada")
    page.keyboard.press("Enter")
    page.wait_for_url("**kind=live*")
    page.get_by_label("Choose every run").check()
    page.locator("#reason").fill("A test")
    page.get_by_role("button", name="Exclude").click()
    page.get_by_text("You excluded 1 run").wait_for()
