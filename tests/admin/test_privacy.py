import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from lvoc_app.database.documents import digest_of
from lvoc_app.database.tables import leavers
from lvoc_app.runs.oversight import purge_recruiter_ids
from lvoc_app.runs.redaction import redacted
from lvoc_app.studies.store import create_study, study_named
from tests.admin.browsing import STUDY, arrive, prolific_spec, study_in, text_of
from tests.serving import eventually, everything, stored


@pytest.fixture
def spec():
    return prolific_spec()


@pytest.mark.on_both_databases
def test_ids_are_purged_only_once_nobody_needs_them(admin, http, database):
    def purge(confirmation="stroop"):
        return text_of(admin.post(f"{STUDY}/purge", {"confirmation": confirmation}))

    player = arrive(http, "lovelace")
    assert "Nothing was purged. Close the study" in purge()
    admin.post(f"{STUDY}/closed")
    assert "Nothing was purged. Wait for 1 person" in purge()
    player.play()
    assert "Nothing was purged. Hand out the 1 payment" in purge()
    admin.post(f"{STUDY}/payments/bonus", {"number": 1})
    assert "To confirm, type stroop" in purge("yes")
    assert "lovelace" in str(everything(database))
    assert "holds no recruiter IDs" in purge()
    assert "lovelace" not in str(everything(database))
    assert admin.get(f"{STUDY}/payments/1.csv").text == f"{player.participant},1.50\n"


def test_a_study_is_not_purged_while_its_follow_up_needs_the_ids(admin, http, database):
    arrive(http, "lovelace").call("DELETE", "/run")
    with database.writing() as connection:
        recruiting = {"recruiter": "prolific", "follows": "stroop"}
        create_study(connection, prolific_spec(name="again", recruiting=recruiting))
    admin.post(f"{STUDY}/closed")
    assert "Close again" in text_of(admin.post(f"{STUDY}/purge", {"confirmation": "stroop"}))
    admin.post("/admin/studies/again/closed")
    page = text_of(admin.post(f"{STUDY}/purge", {"confirmation": "stroop"}))
    assert "is erased" in page and "The same people take part in again" in page


@pytest.mark.on_both_databases
def test_each_run_keeps_the_consent_that_it_was_shown(admin, http):
    earlier = arrive(http, "ada")
    admin.post(f"{STUDY}/settings", {"texts.consent": "New <terms>.\r\nAgreed?"})
    later = arrive(http, "bob", consent=digest_of("New <terms>.\nAgreed?"))
    assert "New <terms>" in admin.text(later.page) and "New <terms>" not in admin.text(earlier.page)
    page = admin.text(f"{STUDY}/privacy")
    assert "Version 1 1 person agreed" in page and "Version 2 (current) 1 person agreed" in page


def test_ids_typed_into_a_reason_outlive_neither_a_withdrawal_nor_a_purge(admin, http, database):
    def exclude(player, reason):
        admin.post(f"{player.page}/exclude", {"reason": reason})

    first, second, third = (arrive(http, who) for who in ("lovelace", "babbage", "12"))
    exclude(second, "Babbage is lovelace and hopper, or turing; see messages_lovelace.pdf")
    later = arrive(http, "hopper")
    arrive(http, "turing")
    assert "turing" not in admin.get(f"{STUDY}/download?table=log").text
    assert "turing" not in admin.get(f"{STUDY}/download?table=participants").text
    for leaver in (first, later):
        admin.post(f"{leaver.page}/withdraw", {"confirmation": leaver.participant})
    exclude(third, "12 left with Hopper after the fire alarm at 12:30")
    assert not re.search("(?i)lovelace|hopper", str(everything(database)))
    with database.writing() as connection:
        purge_recruiter_ids(connection, study_in(database))
    assert not re.search("(?i)babbage|turing", str(everything(database)))
    left = "[recruiter ID] left with [recruiter ID] after the fire alarm at 12:30"
    assert left in admin.text(third.page)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("see messages_ADA7.pdf", "see messages_@.pdf"),
        ("a file called oldlovelace1815copy", "a file called old@copy"),
        ("ID 12, or was it 12?", "ID @, or was it @?"),
        ("mailed by 5a9d64f5f6dfdd0001eaa73d", "mailed by @"),
        ("12 trials, 12% and 12.5 s at 9:12 on 12/03, 112 in all", None),
        ("ada77 pressed 200 keys in 1000 ms [recruiter ID]", None),
    ],
)
def test_only_what_is_an_id_is_taken_out(text, kept):
    ids = {"ada7", "lovelace1815", "200", "1000", "recruiter"}
    assert redacted(text, ids, own=["12"]) == (kept or text).replace("@", "[recruiter ID]")


@pytest.mark.parametrize("backend", ["postgres"])
def test_a_withdrawal_during_a_purge_waits_its_turn(http, database):
    def someone_waits():
        with database.reading() as connection:
            waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
            return connection.exec_driver_sql(waiting).first()

    player = arrive(http, "ada")
    with ThreadPoolExecutor(2) as pool, database.writing() as connection:
        study = study_named(connection, "stroop", lock=True)
        replies = [pool.submit(player.call, "DELETE", "/run") for _ in range(2)]
        eventually(someone_waits)
        purge_recruiter_ids(connection, study)
    assert [reply.result().status_code for reply in replies] == [200, 200]
    assert len(stored(database, leavers)) == 1
