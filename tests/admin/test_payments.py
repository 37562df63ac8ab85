from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from lvoc_app.database.tables import payments
from tests.admin.browsing import (
    STUDY,
    Researcher,
    arrive,
    box,
    fall_silent,
    name_the_ink,
    prolific_spec,
    text_of,
)
from tests.serving import stored

PAYMENTS = f"{STUDY}/payments"


@pytest.fixture
def spec():
    return prolific_spec(plan={"target_size": 300})


def make_list(admin, number, purpose="bonus"):
    return admin.post(f"{PAYMENTS}/{purpose}", {"number": number})


@pytest.mark.on_both_databases
def test_each_finisher_is_on_one_list_whether_excluded_or_not(admin, http):
    assert "7.50 GBP Largest cost of 300 places 2,250.00 GBP" in admin.text(PAYMENTS)
    arrive(http, "capped").play()
    excluded, slow = arrive(http, "excluded"), arrive(http, "slow")
    excluded.play(name_the_ink)
    admin.post(f"{excluded.page}/exclude", {"reason": "One task"})
    arrive(http, "pointless").play(lambda trial: None if trial["word"] else trial["ink"])
    arrive(http, agent="lvoc").play()
    assert box(make_list(admin, 1), "lines") == "capped,1.50\nexcluded,0.90"
    assert "Nothing is due" in text_of(make_list(admin, 2))
    slow.play(name_the_ink)
    assert "No new list was made, since list 1" in text_of(make_list(admin, 1))
    assert box(make_list(admin, 2), "lines") == "slow,0.90"
    assert admin.get(f"{PAYMENTS}/1.csv").text == "capped,1.50\nexcluded,0.90\n"
    assert "Handed out on lists 3.30 GBP" in admin.text(PAYMENTS)
    assert box(admin.get(PAYMENTS), "finishers").split() == [
        "capped",
        "excluded",
        "pointless",
        "slow",
    ]
    assert admin.post(f"{STUDY}/settings", {"payment.currency": "USD"}).status_code == 422
    assert admin.get(f"{PAYMENTS}/{10**30}").status_code == 404


@pytest.mark.on_both_databases
def test_admins_who_click_together_get_one_list_between_them(app, http, database):
    arrive(http, "ada").play(), arrive(http, "bob").play()
    admins, together = [Researcher(app).sign_in() for _ in range(3)], Barrier(3)

    def click(admin):
        form = {"number": 1, "csrf_token": admin.token()}
        together.wait()
        return admin.client.post(f"{PAYMENTS}/bonus", data=form).location

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(click, admins)) == [PAYMENTS, PAYMENTS, f"{PAYMENTS}/1"]
    assert [row.cents for row in stored(database, payments)] == [150, 150]


@pytest.mark.on_both_databases
def test_a_partial_run_gets_its_share_and_no_more_than_a_finisher_in_all(admin, http, database):
    dropped, idle, playing = (arrive(http, name) for name in ("dropped", "idle", "playing"))
    dropped.play(blocks=1), playing.play(blocks=1)
    fall_silent(database, dropped), fall_silent(database, idle)
    arrive(http, "failed").play(lambda trial: "red")
    assert box(make_list(admin, 1, "partial_fee"), "lines") == "dropped,0.80\nfailed,2.40"
    assert "Nothing is due" in text_of(make_list(admin, 2, "partial_fee"))
    dropped.play()
    assert box(make_list(admin, 2), "lines") == "dropped,0.70"


def test_a_withdrawal_takes_the_id_off_a_list_and_leaves_the_total(admin, http):
    leaver = arrive(http, "leaver")
    leaver.play(), arrive(http, "stayer").play()
    make_list(admin, 1)
    admin.post(f"{leaver.page}/withdraw", {"confirmation": leaver.participant})
    page = admin.get(f"{PAYMENTS}/1")
    assert box(page, "lines") == "stayer,1.50" and "Total 3.00 GBP" in text_of(page)


def test_a_part_of_the_fee_that_the_bonus_cannot_make_up_for_is_shown(admin, http, database):
    early, late = arrive(http, "early"), arrive(http, "late")
    early.play(blocks=1), late.play(blocks=4)
    fall_silent(database, early), fall_silent(database, late)
    assert box(make_list(admin, 1, "partial_fee"), "lines") == "early,0.80\nlate,5.00"
    assert "overpays" not in admin.text(PAYMENTS)
    early.play(), late.play()
    assert "overpays by: late 3.50 GBP Bonuses due" in admin.text(PAYMENTS)


@pytest.mark.on_both_databases
def test_a_cut_spares_those_who_enrolled_before_it_and_a_rise_reaches_them(admin, http, database):
    early, dropped = arrive(http, "early"), arrive(http, "dropped")
    admin.post(f"{STUDY}/settings", {"payment.bonus_per_point": "0.001", "payment.fee": "3"})
    late = arrive(http, "late")
    early.play(name_the_ink), late.play(name_the_ink), dropped.play(blocks=1)
    fall_silent(database, dropped)
    assert "180 points 0.18 GBP" in admin.text(PAYMENTS)
    admin.post(f"{STUDY}/settings", {"payment.bonus_per_point": "0.002"})
    assert box(make_list(admin, 1), "lines") == "early,0.90\nlate,0.36"
    assert box(make_list(admin, 2, "partial_fee"), "lines") == "dropped,0.80"
    assert "payment.bonus_per_point was 0.005 and is now 0.001" in admin.text(f"{STUDY}/log")


def test_what_the_recruiter_pays_for_a_screen_out_is_not_paid_again(admin, http):
    admin.post(f"{STUDY}/settings", {"payment.screen_out_fee": "0.50"})
    arrive(http, "failed").play(lambda trial: "red")
    assert box(make_list(admin, 1, "partial_fee"), "lines") == "failed,1.90"
