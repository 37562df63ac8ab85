"""The papers' modelling that can be reproduced, by name. Listing them imports no engine."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from lvoc.errors import InputError
from lvoc.progress import Progress, silent

DEFAULT_SEED = 0


class Reproduction(NamedTuple):
    title: str
    summary: str
    package: str  # in lvoc.reports; its module `report` has `write_report`


REPRODUCTIONS = {
    "bustamante2021": Reproduction(
        "Maltransfer in the Stroop task (Bustamante et al., 2021)",
        "Three models, each tuned to give the human results that the paper prints.",
        "bustamante",
    ),
    "lin2016": Reproduction(
        "Learning where to search (Lin et al., 2016)",
        "Visual search speeds up as the target's location is learned.",
        "lieder",
    ),
    "krebs2010": Reproduction(
        "Reward and Stroop interference (Krebs et al., 2010)",
        "Responses to rewarded inks become faster and more accurate.",
        "lieder",
    ),
    "braem2012": Reproduction(
        "Reward and conflict adaptation (Braem et al., 2012)",
        "A reward on an incongruent flanker trial raises control on the next.",
        "lieder",
    ),
    "bugg2008": Reproduction(
        "Control tied to stimulus features (Bugg et al., 2008)",
        "Words and fonts that predict conflict come to draw control.",
        "lieder",
    ),
    "bugg2011": Reproduction(
        "Transfer of control to new pictures (Bugg et al., 2011)",
        "Control learned for a category of animal carries over to new pictures of it.",
        "lieder",
    ),
}


def reproduce(
    name: str,
    output: Path | str,
    *,
    seed: int | None = None,
    workers: int | None = None,
    recalibrate: bool = False,
    progress: Progress = silent,
) -> Path:
    """Write a reproduction's CSV tables, SVG figures and report.html, whose path this returns.

    Without a seed it uses `DEFAULT_SEED`, so that everyone gets the same figures. `recalibrate`
    repeats the searches whose results bustamante2021 otherwise takes as stored; the others always
    search.
    """
    if name not in REPRODUCTIONS:
        known = ", ".join(REPRODUCTIONS)
        raise InputError(f"there is no reproduction {name!r}; choose from {known}")
    output = Path(output)
    output.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work
    progress("Loading the models", 0, 1)
    report = import_module(f"lvoc.reports.{REPRODUCTIONS[name].package}.report")
    seed = DEFAULT_SEED if seed is None else seed
    options = {"recalibrate": True} if recalibrate and name == "bustamante2021" else {}
    report.write_report(name, output, seed=seed, workers=workers, progress=progress, **options)
    return output / "report.html"
