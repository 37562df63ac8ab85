"""A run's quality flags: those that its trials show, and those that only the server knows."""

import pandas as pd

from lvoc.task import quality
from lvoc_app.runs.access import Run
from lvoc_app.studies.store import Study

MOST_RESUMES = 2
FLAG_TITLES = {**quality.FLAGS, "resumes": "Many resumes", "automated": "Automated browser"}


def flags_of(run: Run, trials: pd.DataFrame, study: Study) -> dict[str, str]:
    """Each flag raised, with its evidence. `trials` are the run's own."""
    raised = quality.flags(trials, study.spec.plan)
    found = dict(zip(raised["flag"], raised["evidence"], strict=True))
    if run.session - 1 > MOST_RESUMES:
        found["resumes"] = f"resumed {run.session - 1} times"
    if (run.environment or {}).get("webdriver"):
        found["automated"] = "the browser said that a program controls it"
    return found
