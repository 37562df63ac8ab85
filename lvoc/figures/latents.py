"""A model's trial-wise variables through the experiment, averaged over participants."""

from math import ceil

import pandas as pd
from matplotlib.figure import Figure

from lvoc.figures.panels import type_looks
from lvoc.figures.style import GREY, INK, PAGE_INCHES, new_figure, styled
from lvoc.task.outcomes import is_simulated, type_name
from lvoc.task.plan import POOLED_TYPES

UNTYPED = {"cn": "Naming the ink pays", "wr": "Reading the word pays"}
COLUMNS, STRETCHES = 3, 26
CAPTION = (
    "The model's hidden variables through the experiment, averaged over participants and over "
    "stretches of trials. Lines that move apart show the model learning to treat those trials "
    "differently."
)


def courses_of(rows: pd.DataFrame, variables: list[str]) -> pd.DataFrame:
    """From `lvoc.latents`, each variable's `mean` by kind of `trials` and stretch of `trial`."""
    rows = rows[rows["phase"] != "training"]
    kind = rows["trial_type"].astype("str").replace(POOLED_TYPES)
    kind = kind.fillna(rows["rewarded_task"].astype("str")).rename("trials")
    # In tens of trials, as blocks usually are, so that no stretch holds just a block's last few.
    stretch = (rows["trial"] - 1) // (10 * ceil(rows["trial"].max() / STRETCHES / 10))
    means = rows[["trial", *variables]].groupby([kind, stretch.rename("stretch")]).mean()
    return means.reset_index("trials").melt(["trials", "trial"], variables, "variable", "mean")


@styled()
def latent_course_figure(courses: pd.DataFrame, *, simulated: bool = False) -> Figure:
    """A panel for each `variable`, with a line for each kind of `trials`: its `mean` by `trial`.

    A kind is a trial type, or a key of UNTYPED for trials that have none.
    """
    variables = courses["variable"].unique()
    rows = ceil(len(variables) / COLUMNS)
    figure = new_figure(PAGE_INCHES, 0.8 + 2 * rows, simulated=simulated or is_simulated(courses))
    panels = list(figure.subplots(rows, ceil(len(variables) / rows), squeeze=False).flat)
    types = type_looks(courses.loc[~courses["trials"].isin(list(UNTYPED)), "trials"])
    looks = {"cn": (UNTYPED["cn"], INK, "-"), "wr": (UNTYPED["wr"], GREY, "--")}
    for name, (color, marker) in types.items():
        looks[name] = (type_name(name), color, f"{marker}-")
    lines = {}
    for axes, variable in zip(panels, variables, strict=False):
        for kind, (label, color, form) in looks.items():
            own = courses[(courses["variable"] == variable) & (courses["trials"] == kind)]
            if len(own):
                drawn = axes.plot(own["trial"], own["mean"], form, color=color, markersize=2.5)
                lines[label] = drawn[0]
        axes.set(
            title=variable.replace("_", " ").capitalize().replace(" sd", " SD"), xlabel="Trial"
        )
    for axes in panels[len(variables) :]:
        axes.remove()
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4)
    return figure
