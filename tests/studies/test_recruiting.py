from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvoc.errors import InputError
from lvoc_app.studies.recruiting import ENDINGS, Recruiting

ADDRESS = "https://lab.example/s/stroop"
CREDIT = "https://school.example/webstudy_credit.aspx?credit_token=T&survey_code={id}"
PROLIFIC = Recruiting(recruiter="prolific")
SONA = Recruiting(recruiter="sona", finished_url=CREDIT)


@pytest.mark.parametrize(
    ("recruiting", "query"),
    [
        (
            PROLIFIC,
            "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        ),
        (SONA, "?id=%SURVEY_CODE%"),
        (Recruiting(recruiter="connect"), ""),
        (Recruiting(id_parameter="who"), "?who={ID}"),
    ],
)
def test_the_link_to_paste_is_refused_until_it_is_filled_in(recruiting, query):
    link = recruiting.link(ADDRESS)
    assert link == ADDRESS + query
    with pytest.raises(InputError, match=recruiting.required_parameter):
        recruiting.identify(dict(parse_qsl(urlsplit(link).query)))


def test_only_the_named_parameters_are_kept():
    connect = Recruiting(recruiter="connect", keep_parameters=("wave",))
    sent = {"participantId": "A1", "assignmentId": "b-2", "projectId": "{x}", "wave": "3", "y": "4"}
    assert connect.identify(sent) == ("A1", {"assignmentId": "b-2", "wave": "3"})
    assert Recruiting().identify(sent) == (None, {})


@pytest.mark.parametrize("value", ["undefined", "null", "NULL", "Undefined"])
def test_what_a_script_writes_for_a_missing_value_is_no_id(value):
    with pytest.raises(InputError, match="not filled in"):
        PROLIFIC.identify({"PROLIFIC_PID": value})


def test_parameters_that_identify_a_person_are_not_shareable():
    kept = ("wave", "mail", "again", "PROLIFIC_PID", "item")
    recruiting = PROLIFIC.changed(keep_parameters=kept, private_parameters=("pupil",))
    link = {"PROLIFIC_PID": "1234", "STUDY_ID": "s1", "SESSION_ID": "x9", "pupil": "kim"}
    link |= {"wave": "2", "mail": "kim@school.example", "again": "id-1234", "item": "91234"}
    found, parameters = recruiting.identify(link)
    assert parameters == link
    shareable = {"STUDY_ID": "s1", "wave": "2", "item": "91234"}
    assert recruiting.shareable(parameters, found) == shareable
    inside = {"again": "x5F8A9B0C1Dy", "pupil": "kim77", "item": "of-kim77"}
    assert recruiting.shareable(inside, "5f8a9b0c1d") == {}


def test_a_condition_is_exported_even_where_it_equals_a_short_id():
    lab = Recruiting(id_parameter="id", keep_parameters=("id", "cond"), private_parameters=("pc",))
    found, parameters = lab.identify({"id": "2", "cond": "2", "pc": "2"})
    assert lab.shareable(parameters, found) == {"cond": "2"}


def test_a_kept_value_need_not_look_like_an_id():
    def kept(value):
        return Recruiting(keep_parameters=("x",)).identify({"x": value})[1].get("x")

    for value in ("PSY 101", "-3", "-0.5", "1,2", "Zürich", "12:30", "a/b"):
        assert kept(value) == value
    for value in ("", "null", "{{%X%}}", "%X%", "${e://X}", "=1+1", "-1+1", "a;=1", "a\nb", "a\0"):
        assert kept(value) is None


@given(st.text(max_size=8) | st.from_regex(r"[\w=,+@-]{1,4}\n?", fullmatch=True))
def test_an_id_is_safe_in_a_bonus_list_or_is_refused(value):
    try:
        found, _ = PROLIFIC.identify({"PROLIFIC_PID": value})
    except InputError:
        return
    assert found[0].isalnum()
    assert not set(found) & set(',\n\0 "')


def test_each_ending_of_each_study_has_a_code_of_its_own():
    found = [PROLIFIC.departure(ending, None, secret) for ending in ENDINGS for secret in "ab"]
    assert len({code for code, _ in found}) == 10
    for code, url in found:
        assert url == f"https://app.prolific.com/submissions/complete?cc={code}"
    assert PROLIFIC.changed(full_code="FULL1").departure("full", None, "a").code == "FULL1"


def test_sona_gives_credit_only_for_finishing():
    urls = [SONA.departure(ending, "123", "a").url for ending in ENDINGS]
    assert urls == [CREDIT.replace("{id}", "123"), None, None, None, None]
    assert SONA.departure("finished", None, "a").url is None


def test_a_stations_label_cannot_change_the_return_address():
    station = Recruiting(recruiter="station", finished_url="https://lab.example/?p={id}")
    assert station.departure("finished", "a&b {code}", "s").url.endswith("=a%26b%20%7Bcode%7D")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"recruiter": "sona"}, "finished_url: paste SONA's"),
        ({"recruiter": "sona", "finished_url": CREDIT[:-4] + "XXXX"}, "finished_url: paste"),
        ({"full_url": "javascript:alert(1)"}, "full_url: give a whole address"),
        ({"full_url": "https://[lab"}, "full_url: "),
        ({"finished_url": CREDIT}, "finished_url: {id} is not a placeholder"),
        ({"full_url": "https://lab.example/{participant}"}, "full_url: {participant} is not"),
        ({"follows": "first"}, "follows: people are known again by their ID"),
        ({"finished_code": "SAME", "declined_code": "SAME"}, "declined_code: it must differ"),
    ],
)
def test_a_mistake_names_its_setting(values, message):
    with pytest.raises(InputError, match=message):
        Recruiting.parse(values)
