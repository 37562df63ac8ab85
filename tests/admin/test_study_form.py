import re
from io import BytesIO

import pytest

from lvoc.errors import InputError
from lvoc.task.examples import EXAMPLES
from lvoc_app.studies.file import load_study
from lvoc_app.studies.form import typed_values
from lvoc_app.studies.store import change_study
from tests.admin.browsing import STUDY, arrive, box, boxes_of, prolific_spec, study_in, text_of
from tests.serving import everything

SETTINGS = f"{STUDY}/settings"


@pytest.fixture
def spec():
    return prolific_spec(recruiting={"recruiter": "prolific", "finished_code": "DONE"})


def version(page):
    return re.search(r'name="version" value="(\w+)"', page.text)[1]


def test_the_form_has_a_box_for_every_setting(admin, spec):
    pages = (admin.get(f"/admin/new-study?example={name}") for name in ("paper", "within"))
    assert set(typed_values(spec)) <= {
        name for page in pages for name in re.findall(r' name="([^"]+)"', page.text)
    }


def test_a_new_study_is_a_draft_that_opens_once_it_has_chosen_a_bonus(admin, database):
    page = "/admin/studies/second"
    admin.post("/admin/new-study", {"name": "second", "design.groups": "10 40"})
    assert study_in(database, "second").spec.design.groups == (10, 40)
    assert "payment.bonus_per_point: choose a rate" in text_of(admin.post(f"{page}/open"))
    assert study_in(database, "second").state == "draft"
    admin.post(f"{page}/settings", {"payment.bonus_per_point": "0.005"})
    for state in ("open", "closed", "open"):
        admin.post(f"{page}/{state}")
        assert study_in(database, "second").state == state
    again = admin.post("/admin/new-study", {"name": "second"})
    assert "name : there is already a study called second" in text_of(again)


def test_mistakes_are_named_and_all_that_was_typed_is_kept(admin, database, spec):
    typed = {
        "title": '"><b>Mine</b>',
        "design.mapping_trials": "17",
        "design.colors.2.ink": "yellowish",
        "plan.last_day": "31/12/2030",
        "payment.bonus_per_point": "0,005",
        "texts.consent": "\nFirst </textarea>\n\nSecond",
    }
    reply = admin.post(SETTINGS, typed)
    assert reply.status_code == 422 and study_in(database).spec == spec
    assert {name: box(reply, name) for name in typed} == typed
    assert re.findall(r'<li><a href="#([^"]+)"', reply.text) == list(typed)[1:5]


def test_a_live_run_freezes_the_design_but_not_the_texts(admin, http, database, spec):
    arrive(http, "ada")
    assert re.search(r'id="design.deadline_ms"[^>]* disabled', admin.get(SETTINGS).text)
    reply = admin.post(SETTINGS, {"design.deadline_ms": "2000", "plan.alpha": "0.1"})
    assert "design.deadline_ms : frozen" in text_of(reply) and "plan.alpha : frozen" in text_of(
        reply
    )
    admin.post(SETTINGS, {"texts.next": "Weiter"})
    assert study_in(database).spec.texts.next == "Weiter"
    log = admin.text(f"{STUDY}/log")
    assert (
        "Changed settings texts.next was Continue and is now Weiter" in log
        and spec.fingerprint in log
    )


def test_a_colleagues_change_is_not_overwritten_unawares(admin, database, spec):
    mine = {"version": version(admin.get(SETTINGS)), "title": spec.title, "payment.fee": "seven"}
    admin.post(SETTINGS, {"title": "Theirs"})
    mine |= {"version": version(admin.post(SETTINGS, mine)), "payment.fee": "7"}
    warned = admin.post(SETTINGS, mine)
    assert "title : the study was changed elsewhere" in text_of(warned)
    assert study_in(database).spec.title == "Theirs"
    admin.post(SETTINGS, mine | {"version": version(warned)})
    assert study_in(database).spec.payment.fee == 7


def test_a_copy_has_the_design_but_not_the_codes(admin, database, spec):
    assert "A copy of" not in admin.text("/admin/new-study")
    assert "A copy of stroop" in admin.text("/admin/new-study?copy=stroop")
    admin.post("/admin/new-study?copy=stroop")
    copy = study_in(database, "stroop-copy")
    assert (copy.state, copy.spec.fingerprint) == ("draft", spec.fingerprint)
    assert copy.spec.recruiting == spec.recruiting.changed(finished_code=None)


def test_a_downloaded_file_can_be_edited_and_uploaded(admin, database, spec):
    def upload(path, content):
        return admin.post(path, {"file": (BytesIO(content), "study.toml")})

    saved = admin.get(f"{STUDY}/study.toml").data
    assert load_study(BytesIO(saved)) == spec
    upload(SETTINGS, saved.replace(b"fee = 6", b"fee = 7.25"))
    assert study_in(database).spec.payment.fee == 7.25
    upload("/admin/new-study", saved.replace(b'name = "stroop"', b'name = "other"'))
    assert study_in(database, "other").spec == spec.changed(name="other")
    assert "desing: there is no such name" in text_of(upload(SETTINGS, b"[desing]"))


def test_a_downloaded_file_is_uploaded_under_a_new_name(admin, database, spec):
    saved = admin.get(f"{STUDY}/study.toml").data
    admin.post("/admin/new-study", {"file": (BytesIO(saved), "a.toml"), "new_name": "second"})
    assert study_in(database, "second").spec == spec.changed(name="second")
    renamed = BytesIO(saved.replace(b"fee = 6", b"fee = 5"))
    admin.post("/admin/studies/second/settings", {"file": (renamed, "a.toml")})
    assert [study_in(database, name).spec.payment.fee for name in ("stroop", "second")] == [6, 5]


@pytest.mark.on_both_databases
def test_only_a_draft_is_renamed_or_deleted(admin, http, database):
    arrive(http, "ada").play()
    admin.post("/admin/new-study?copy=stroop")
    before = everything(database)
    assert "only a draft can be renamed" in text_of(admin.post(SETTINGS, {"name": "other"}))
    assert "Only a draft" in text_of(admin.post(f"{STUDY}/delete", {"confirmation": "stroop"}))
    draft = "/admin/studies/stroop-copy/settings"
    assert "already a study called" in text_of(admin.post(draft, {"name": "stroop"}))
    assert everything(database) == before
    admin.post(draft, {"name": "renamed"})
    arrive(http, study="renamed", agent="lvoc").play()
    assert "Nothing was deleted" in text_of(admin.post("/admin/studies/renamed/delete"))
    admin.post("/admin/studies/renamed/delete", {"confirmation": "renamed"})
    after = everything(database)
    assert [row.name for row in after["studies"]] == ["stroop"]
    for table in ("runs", "trials", "tokens", "jobs", "log"):
        assert after[table] == before[table]


def test_a_questionnaire_is_built_in_the_form(admin, database):
    def press(page, command, typed=None):
        return admin.post(SETTINGS, boxes_of(page) | (typed or {}) | command)

    item = "questionnaires.0.items.0"
    page = press(admin.get(SETTINGS), {"edit": "add questionnaires"})
    typed = {"questionnaires.0.name": "mood", f"{item}.name": "calm", f"{item}.text": "Calm, now?"}
    page = press(page, {"edit": "preset strategy"}, typed)
    assert study_in(database).spec.questionnaires == ()
    page = press(page, {})
    assert "questionnaires 1, items : calm is a rating, so it needs" in text_of(page)
    press(page, {}, {f"{item}.options": "No, not at all\r\nYes\r\n"})
    mood, probe = study_in(database).spec.questionnaires
    assert mood.options_of(mood.items[0]) == {1: "No, not at all", 2: "Yes"}
    assert probe == probe.parse({"preset": "strategy"})


def test_after_a_live_run_questionnaires_can_only_be_reworded(admin, http, database):
    admin.post(SETTINGS, boxes_of(admin.post(SETTINGS, {"edit": "preset strategy"})))
    arrive(http, "ada")
    item = "questionnaires.0.items.4"
    for box_name, text in ((f"{item}.reverse", "yes"), ("questionnaires", "0")):
        assert "only their wording can change" in text_of(admin.post(SETTINGS, {box_name: text}))
    admin.post(SETTINGS, {f"{item}.text": "I knew what paid."})
    assert study_in(database).spec.questionnaires[0].items[4].text == "I knew what paid."


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_goes_through_the_form_whole(admin, database, example):
    sent = boxes_of(admin.get(f"/admin/new-study?example={example}"))
    admin.post("/admin/new-study", sent | {"name": "mine"})
    assert study_in(database, "mine").spec.design == EXAMPLES[example].design
    page = "/admin/studies/mine/settings"
    assert "Nothing had changed" in text_of(admin.post(page, boxes_of(admin.get(page))))


def test_the_papers_blocks_are_written_out_and_their_mistakes_marked(admin, database, spec):
    sent = boxes_of(admin.post(SETTINGS, {"edit": "write-out design.blocks"}))
    row = "design.blocks.2.stimuli.1"
    for cell, text in (("pays", "sometimes"), ("inks", "mauve"), ("stake", "5, 10")):
        page = admin.post(SETTINGS, sent | {f"{row}.{cell}": text})
        assert re.findall(r'name="([^"]+)"[^>]* aria-invalid', page.text) == [f"{row}.{cell}"]
    admin.post(SETTINGS, sent | {f"{row}.pays": "wr, wr, cn"})
    saved, paper = study_in(database).spec.design.blocks, spec.design.played_blocks
    assert saved[:2] == paper[:2] and saved[2].stimuli[1].pays == ("wr", "wr", "cn")


def test_limits_on_repeats_that_cannot_be_met_are_refused(admin, database, spec):
    reply = admin.post(
        SETTINGS, {f"design.max_in_a_row.{what}": "1" for what in ("type", "task", "word", "ink")}
    )
    assert reply.status_code == 422 and study_in(database).spec == spec
    assert re.search(r'href="#design.max_in_a_row', reply.text)


def test_no_message_is_the_validators_own(admin):
    boxes = boxes_of(admin.post(SETTINGS, {"edit": "preset strategy"}))
    kept = ("csrf_token", "version", "questionnaires", "questionnaires.0.items", "design.colors")
    page = admin.post(SETTINGS, boxes | {name: "?" for name in boxes if name not in kept})
    assert page.text.count('class="mistake"') > 50
    assert not re.findall(
        r"should (?:match|be|have)|Input |\[a-z",
        " ".join(re.findall(r'class="mistake">(.*?)</p>', page.text)),
    )


def test_a_contrast_is_added_in_the_form_and_checked_against_the_design(admin, database):
    row = "plan.contrasts.0"
    sent = boxes_of(admin.post(SETTINGS, {"edit": "add plan.contrasts"}))
    sent |= {f"{row}.name": "stakes", f"{row}.slope": "group"}
    for text in ("trial_type = both", 'trial_type = "bath"', 'colour = "red"'):
        page = admin.post(SETTINGS, sent | {f"{row}.trials": text})
        assert re.findall(r'name="([^"]+)"[^>]* aria-invalid', page.text) == [f"{row}.trials"]
    page = admin.post(SETTINGS, sent | {f"{row}.trials": 'trial_type = "both", stake = [10]'})
    (contrast,) = study_in(database).spec.plan.contrasts
    assert contrast.trials == {"trial_type": ("both",), "stake": (10,)}
    assert "Nothing had changed" in text_of(admin.post(SETTINGS, boxes_of(page)))


def test_the_longest_questionnaires_still_go_through_the_form(admin, database, spec):
    items = [{"name": f"item_{at}", "text": "Wie sehr stimmen Sie zu? " * 8} for at in range(125)]
    asked = [{"name": name, "rating_options": ["Nein", "Ja"], "items": items} for name in "abcd"]
    with database.writing() as connection:
        change_study(connection, "stroop", spec.changed(questionnaires=asked))
    assert "Nothing had changed" in text_of(admin.post(SETTINGS, boxes_of(admin.get(SETTINGS))))
    with pytest.raises(InputError, match="the limit is 500"):
        spec.changed(questionnaires=[*asked, {"preset": "strategy"}])


@pytest.mark.parametrize("spec", [prolific_spec(design=EXAMPLES["probabilistic"].design)])
def test_removing_every_block_goes_back_to_the_papers(admin, database):
    page = admin.get(SETTINGS)
    for _ in range(3):
        page = admin.post(SETTINGS, boxes_of(page) | {"edit": "remove design.blocks.0"})
    admin.post(SETTINGS, boxes_of(page))
    assert study_in(database).spec.design == EXAMPLES["paper"].design
