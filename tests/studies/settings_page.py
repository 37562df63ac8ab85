"""Write docs/settings.md from the settings' descriptions: python -m tests.studies.settings_page"""

from pathlib import Path

from lvoc_app.studies.form import typed_values
from lvoc_app.studies.form_fields import sections
from lvoc_app.studies.spec import StudySpec

PAGE = Path(__file__).parents[2] / "docs" / "settings.md"
HEAD = """\
# Study settings

Every setting of a study, as the study file and the admin form name it. One that is left out has
its default, and the default design is the paper's. [study.md](study.md) shows how to use them;
the server's own settings are in [deployment.md](deployment.md).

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

`design`, `plan` and `blind` freeze at the first live run, and `name` never changes. In the plan,
rates are shares of a run's rewarded trials, and a threshold of 1 excludes nobody. CN is colour
naming and WR is word reading. `lvoc study` prints the default texts.

`python -m tests.studies.settings_page` writes this page from the settings' descriptions.
"""


def default_of(setting):
    value = setting.value_in(StudySpec())
    if setting.shape == "rows":
        return ", ".join(f"{color.name} `{color.ink}`" for color in value)
    if setting.shape == "switch":
        return f"`{str(value).lower()}`"
    text = typed_values(StudySpec())[setting.name]
    return f"`{text}`" if text else "unset"


def meaning_of(setting):
    lead = "Each has a" if setting.shape == "rows" else "Choose from"
    choices = setting.choices and f"{lead} {', '.join(f'`{each}`' for each in setting.choices)}."
    return " ".join(filter(None, [setting.field.description, setting.limits, choices]))


def settings_page():
    lines = [HEAD]
    for section in sections():
        columns = ["Setting", *["Default"] * (section.name != "texts"), "Meaning"]
        heading = f"`[{section.name}]`" if section.name else "At the top of the file"
        lines += [f"## {heading}", "", section.description, ""]
        lines += [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
        for setting in section.settings:
            default = [default_of(setting)] if "Default" in columns else []
            lines.append(f"| {' | '.join([f'`{setting.key}`', *default, meaning_of(setting)])} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(settings_page(), encoding="utf-8")
