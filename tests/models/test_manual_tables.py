"""The manual's tables and listing are those of the models. Run this module to print the tables."""

from pathlib import Path

from lvoc.models import BUILT_IN

DOCS = Path(__file__).parents[2] / "docs"
MODELS = [model for model in BUILT_IN.values() if model.parameters]
NAMES = list(dict.fromkeys(each.name for model in MODELS for each in model.parameters))


def table(headings, rows):
    lines = ["| " + " | ".join(cells) + " |" for cells in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def number(value, digits=3):
    return f"{float(f'{value:.{digits}g}'):g}".replace("-", "−")


def versions(name):
    return {m.name: each for m in MODELS for each in m.parameters if each.name == name}


def meanings():
    firsts = (next(iter(versions(name).values())) for name in NAMES)
    rows = [(f"`{p.name}`", p.meaning, f"{number(p.low)} to {number(p.high)}") for p in firsts]
    return table(("Parameter", "Meaning", "Range"), rows)


def defaults():
    def cell(p):
        text = f"`{p.default}`" if isinstance(p.default, str) else number(p.default)
        return f"**{text}**" if p.fitted else text

    rows = [
        (
            f"`{name}`",
            *(cell(versions(name)[m.name]) if m.name in versions(name) else "" for m in MODELS),
        )
        for name in NAMES
    ]
    return table(("Parameter", *(f"`{model.name}`" for model in MODELS)), rows)


def priors():
    rows = []
    for name in NAMES:
        by_prior = {}
        for model, parameter in versions(name).items():
            by_prior.setdefault(parameter.prior, []).append(f"`{model}`")
        for place, (prior, models) in enumerate(by_prior.items()):
            label = f"`{name}`" + f" in {', '.join(models)}" * (place > 0)
            middle = " to ".join(number(prior.value_at(z), 2) for z in (-1.645, 1.645))
            rows.append(
                (
                    label,
                    f"{number(prior.low)} to {number(prior.high)}",
                    number(prior.median),
                    middle,
                )
            )
    return table(("Parameter", "Bounds", "Median", "Central 90%"), rows)


def test_the_manual_has_every_parameters_facts():
    for made in (meanings, defaults, priors):
        assert made() in (DOCS / "models.md").read_text("utf-8")


def test_the_recipe_is_the_example_file():
    listing = (DOCS / "examples" / "q_learning.py").read_text("utf-8")
    assert listing in (DOCS / "own-models.md").read_text("utf-8")


if __name__ == "__main__":
    print(meanings(), defaults(), priors(), sep="\n\n")
