"""Write docs/settings.md from the settings' descriptions: python -m tests.studies.settings_page"""

from pathlib import Path

from lvoc_app.studies.form_fields import sections

PAGE = Path(__file__).parents[2] / "docs" / "settings.md"
HEAD = """\
# Study settings

This page lists every setting of a study, under the name that it has in the study file and on the
Settings page. A setting that you leave out keeps its default, and the default design is the
paper's. [study.md](study.md) shows how to use the settings. The server's own are in
[deployment.md](deployment.md).

```toml
name = "replication"

[design]
groups = [0, 20, 50]

[plan]
target_size = 300
last_day = 2030-12-31

[payment]
bonus_per_point = 0.001
```

A heading in double brackets, such as `[[questionnaires]]`, is a list: repeat it in the file for
each entry. Some settings **freeze** when the first real participant starts, which means that they
can no longer change: everything under `design` and `plan`, `blind`, and the currency. CN stands
for colour naming (pressing the ink's key) and WR for word reading (pressing the word's key). To
see the default texts, run `lvoc study`. The paper's phases (mapping and transfer) and trial types
(such as EITHER) are explained in [experiment.md](experiment.md).

`python -m tests.studies.settings_page` writes this page from the settings' descriptions.
"""


def default_of(setting):
    value = setting.field.default
    if setting.field.is_required():
        return "required"
    if setting.is_fixed_list:
        return ", ".join(f"{color.name} `{color.ink}`" for color in value)
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if value is None or value in ((), {}):
        return "unset"
    return f"`{', '.join(map(str, value)) if isinstance(value, tuple) else value}`"


def meaning_of(setting):
    choices = setting.choices and f"Choose from {', '.join(f'`{c}`' for c in setting.choices)}."
    kinds = setting.kinds and f"Only for {' and '.join(setting.kinds)} items."
    return " ".join(filter(None, [setting.field.description, setting.limits, choices, kinds]))


def table(heading, description, settings):
    columns = ["Setting", *["Default"] * ("texts" not in heading), "Meaning"]
    yield from (f"## {heading}", "", description, "")
    yield from (f"| {' | '.join(columns)} |", "|---" * len(columns) + "|")
    for setting in settings:
        default = [default_of(setting)] if "Default" in columns else []
        yield f"| {' | '.join([f'`{setting.key}`', *default, meaning_of(setting)])} |"
    yield ""
    for setting in settings:
        if setting.inner:
            yield from table(
                f"`[[{setting.name}]]`", f"Each {setting.noun} has these settings.", setting.inner
            )


def settings_page():
    lines = [HEAD]
    for section in sections():
        heading = f"`[{section.name}]`" if section.name else "At the top of the file"
        lines += table(heading, section.description, section.settings)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(settings_page(), encoding="utf-8")
