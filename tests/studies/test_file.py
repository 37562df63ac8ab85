import re
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lvoc.errors import InputError
from lvoc.task.examples import EXAMPLES
from lvoc_app.studies.file import LARGEST_FILE, example_toml, load_study, study_toml
from lvoc_app.studies.form import parse_typed, typed_values
from lvoc_app.studies.form_fields import all_settings
from lvoc_app.studies.spec import StudySpec

UNUSUAL = {
    "title": "Étude № 2",
    "blind": True,
    "design": {"phases": ["transfer"], "groups": [10], "counterbalance": True},
    "plan": {"alpha": 0.00001, "last_day": "2030-01-31", "target_size": 300},
    "recruiting": {"recruiter": "connect", "keep_parameters": ["a", "b"], "full_code": "FULL"},
    "payment": {"fee": "6.50", "bonus_per_point": "0.0000001", "bonus_cap": 3},
    "screening": {"quiz": False},
}
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0{}"), min_size=1).filter(
    str.strip
)


def loaded(text, encoding="utf-8"):
    return load_study(BytesIO(text.encode(encoding)))


@given(texts)
@example('\n"""quoted\\\n\r\n\t\x7f\x1b"')
def test_any_study_survives_its_file_and_its_form(text):
    spec = StudySpec.parse(UNUSUAL | {"texts": {"consent": text}})
    assert loaded(study_toml(spec)) == spec
    assert parse_typed(typed_values(spec)) == spec


def test_the_file_explains_every_setting():
    text = study_toml(StudySpec())
    comments = " ".join(re.findall(r"^# (.*)", text, re.MULTILINE))
    for setting in all_settings():
        if setting.name == "design.orders":  # it needs blocks of one's own
            continue
        if setting.shape != "rows":
            assert re.search(rf"^(# )?{setting.key} = ", text, re.MULTILINE)
        assert setting.field.description in comments
    assert loaded(text) == StudySpec()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_with_questionnaires_survives_its_file_and_its_form(name):
    probe = example_toml(name).replace(
        '# [[questionnaires]]\n# preset = "strategy"', '[[questionnaires]]\npreset = "strategy"'
    )
    spec = loaded(probe)
    assert spec.design == EXAMPLES[name].design and len(spec.questionnaires) == 1
    assert loaded(study_toml(spec)) == spec
    assert parse_typed(typed_values(spec)) == spec


def test_a_file_saved_on_windows_reads_the_same():
    spec = StudySpec.parse(UNUSUAL)
    assert loaded(study_toml(spec).replace("\n", "\r\n"), "utf-8-sig") == spec


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[design]\ngroups = [0, 33]\ntransfer_trials = 10", "design.groups: 33% of 10"),
        (b"[design]\ndeadline = 1", "design.deadline: there is no such name"),
        (b"[payment]\nbonus_per_point = -1", "payment.bonus_per_point: give an amount above 0"),
        (b"[payment]\nfee = 1.005", "payment.fee: .* 2 decimal places"),
        (b"", "is empty"),
        (b"\xef\xbb\xbf# only a comment\r\n", "is empty"),
        (b"[design]\nbackground = 'grey'", "design.background: give a colour such as #ff9300"),
        (b"[design]\nblank_ms = 0.5", "design.blank_ms: give a whole number"),
        (b"[design.max_in_a_row]\ntype = 1", 'block "transfer", max_in_a_row: .* type = 1'),
        (b"[design]\ngroups = [0, 'x']", "design.groups 2: give a whole number"),
        (
            b"[[questionnaires]]\nname = 'q'\nitems = [{ name = 'a', kind = 'text' }]",
            "questionnaires 1, items 1, text: this must be given",
        ),
        (b"\n\ntitle = Mine", "not valid TOML.*line 3.*\n +title = Mine\nPut each text in quot"),
        ("title = “Mine”".encode(), "straight quotation marks"),
        (b"[payment]\nfee = 6,50", "decimal point"),
        (b"[plan]\n[plan]", "has this already"),
        ('title = "É"'.encode("cp1252"), "Save it as UTF-8"),
        ('title = "É"'.encode("utf-16"), "Save it as UTF-8"),
        pytest.param(b"a = " + b"[" * 5000, "nested too deeply", id="deep"),
        pytest.param(b"#" * (LARGEST_FILE + 1), "at most", id="large"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        load_study(BytesIO(content))


def test_every_design_in_the_manual_is_valid():
    page = (Path(__file__).parents[2] / "docs" / "designs.md").read_text(encoding="utf-8")
    designs = {loaded(text).design for text in re.findall(r"```toml\n(.*?)```", page, re.DOTALL)}
    assert len(designs - {StudySpec().design}) == page.count("```toml") > 0
