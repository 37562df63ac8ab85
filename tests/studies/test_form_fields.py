import re
from io import BytesIO

from lvoc_app.studies.file import load_study
from lvoc_app.studies.form_fields import all_settings
from lvoc_app.studies.spec import StudySpec
from tests.studies.settings_page import PAGE, settings_page


def dotted(values, prefix=""):
    for key, value in values.items():
        yield from dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]


def test_every_setting_is_listed_and_described():
    described = {setting.name for setting in all_settings() if setting.field.description}
    assert described == set(dotted(StudySpec().model_dump()))


def test_every_setting_is_in_the_manual():
    written = PAGE.read_text(encoding="utf-8")
    assert written == settings_page(), "run: python -m tests.studies.settings_page"


def test_the_manuals_study_files_are_valid():
    pages = "".join(
        PAGE.with_stem(name).read_text("utf-8") for name in ("settings", "study", "questionnaires")
    )
    examples = re.findall(r"```toml\n(.*?)```", pages, re.DOTALL)
    assert len(examples) >= 3
    for example in examples:
        assert load_study(BytesIO(example.encode())) != StudySpec()
