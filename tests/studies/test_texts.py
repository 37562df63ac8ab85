import pytest

from lvoc.errors import InputError
from lvoc_app.studies.spec import StudySpec
from lvoc_app.studies.texts import Texts


def test_the_defaults_pass_their_own_checks():
    assert Texts.parse(Texts().model_dump()) == Texts()


def test_texts_that_are_left_in_english_are_listed():
    assert Texts(language="en-GB").untranslated() == []
    left = Texts(language="de", next="Weiter").untranslated()
    assert {"consent", "answer_needed", "withdrawn_id"} <= set(left)
    assert not {"next", "language", "right_to_left", "training_stimulus"} & set(left)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"break_points": "{punkte}"}, "texts.break_points: {punkte} is not .* use {points}"),
        ({"consent": "In {minutes} minutes"}, "texts.consent: .* it takes none"),
        ({"ready": "{deadline.__class__}"}, "texts.ready: "),
        ({"next": " "}, "texts.next: give a text"),
        ({"language": 'de" onload="'}, "texts.language: "),
    ],
)
def test_a_mistake_names_its_text(texts, message):
    with pytest.raises(InputError, match=message):
        StudySpec.parse({"texts": texts})
