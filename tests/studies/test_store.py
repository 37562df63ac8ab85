import pytest

from lvoc.errors import InputError
from lvoc_app.database.tables import studies
from lvoc_app.studies.store import (
    apply_file,
    change_study,
    create_study,
    delete_draft,
    set_state,
    study_named,
)
from tests.serving import study_spec


@pytest.fixture
def connection(database):
    with database.writing() as connection:
        yield connection


def edit_in_form(connection, **values):
    change_study(connection, "stroop", study_named(connection, "stroop").spec.changed(**values))


def test_a_changed_file_leaves_other_edits_from_the_form_alone(connection, spec):
    edit_in_form(connection, texts={"consent": "The approved form."})
    kept = "Kept in stroop as on its Settings page, although the file differs: texts.consent."
    assert apply_file(connection, spec) == [kept]
    news = apply_file(connection, study_spec(title="From the file"))
    assert news == ["Changed in stroop, as the file now says: title.", kept]
    stored = study_named(connection, "stroop").spec
    assert (stored.title, stored.texts.consent) == ("From the file", "The approved form.")
    apply_file(connection, spec)
    assert study_named(connection, "stroop").spec.title == spec.title


def test_a_file_that_changes_an_edited_setting_is_refused_until_they_agree(connection):
    edit_in_form(connection, title="From the form")
    with pytest.raises(InputError, match=r"edited on its Settings page: title\."):
        apply_file(connection, study_spec(title="From the file", blind=True))
    assert not study_named(connection, "stroop").spec.blind
    apply_file(connection, study_spec(title="From the form", blind=True))
    assert study_named(connection, "stroop").spec.blind


def test_a_file_does_not_replace_a_study_that_was_made_in_the_form(connection):
    create_study(connection, study_spec(name="mine", title="From the form"))
    with pytest.raises(InputError, match="title"):
        apply_file(connection, study_spec(name="mine"))


def test_a_purged_study_does_not_reopen(connection):
    set_state(connection, "stroop", "closed")
    connection.execute(studies.update().values(purged_at=1))
    with pytest.raises(InputError, match="cannot reopen"):
        set_state(connection, "stroop", "open")


def test_a_follow_up_opens_only_after_a_study_that_knows_its_people(connection):
    def follower_of(name):
        recruiting = {"recruiter": "prolific", "follows": name}
        return create_study(
            connection, study_spec(name=f"after-{name}", recruiting=recruiting)
        ).name

    create_study(connection, study_spec(name="first", recruiting={"recruiter": "prolific"}))
    for name, message in (("typo", "no study called typo"), ("stroop", "holds no recruiter IDs")):
        with pytest.raises(InputError, match=message):
            set_state(connection, follower_of(name), "open")
    assert set_state(connection, follower_of("first"), "open").state == "open"
    with pytest.raises(InputError, match="after-first follows this study"):
        delete_draft(connection, "first")
