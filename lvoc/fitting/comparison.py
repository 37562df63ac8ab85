"""Compare models over a study, from its fits table."""

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting.files import FitsSource, read_fits
from lvoc.stats.selection import model_selection
from lvoc.task.inclusion import EXCLUDED

# Each criterion's column in the fits table, and the sign that makes higher better.
CRITERIA = {
    "evidence": ("log_evidence", 1),
    "bic": ("bic", -1),
    "choice": ("choice_log_likelihood", 1),
    "transfer": ("transfer_log_likelihood", 1),
}
_NEEDED = ("participant", "model", "bic", "observations", "status")
_SELECTION = ("frequency", "frequency_low", "frequency_high", "exceedance", "protected_exceedance")


def criterion_of(fits: pd.DataFrame) -> str:
    """What decides the best model: the log evidence, or the BIC if some fit has no evidence."""
    complete = "log_evidence" in fits and fits["log_evidence"][fits["bic"].notna()].notna().all()
    return "evidence" if complete else "bic"


def winners(fits: FitsSource) -> pd.DataFrame:
    """A row for each participant: the `best` model, and the best by each of the four scores.

    A cell is empty unless every model in the table has that score for the same trials.
    """
    table = read_fits(fits, _NEEDED)
    best = {
        name: (sign * _scores(table, column)).idxmax(axis="columns").astype("str")
        for name, (column, sign) in CRITERIA.items()
    }
    everyone = pd.Index(table["participant"].unique(), name="participant")
    return pd.DataFrame({"best": best[criterion_of(table)], **best}).reindex(everyone).reset_index()


def evidence_table(fits: pd.DataFrame) -> pd.DataFrame:
    """The log evidence of included participants by models. Without it, −BIC/2 stands in."""
    if criterion_of(fits) == "evidence":
        return _scores(included(fits), "log_evidence")
    return -_scores(included(fits), "bic") / 2


def included(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table["exclusion"].isin(EXCLUDED)] if "exclusion" in table else table


def compare(fits: FitsSource) -> pd.DataFrame:
    """A row for each model, the best total first: its scores, its wins and its frequency.

    Totals are over the included participants whom every model has scored, counted in
    `participants` and, for the transfer score, in `transfer_participants`. The last five columns
    are those of `lvoc.stats.model_selection`.
    """
    everyone = read_fits(fits, _NEEDED)
    models, kept = pd.Index(everyone["model"].unique(), name="model"), included(everyone)
    evidence, best = evidence_table(everyone), winners(kept)
    table = pd.DataFrame({"participants": len(evidence)}, index=models)
    table["log_likelihood"] = _scores(kept, "log_likelihood").sum(min_count=1)
    for name, (column, _) in CRITERIA.items():
        table[column] = _scores(kept, column).sum(min_count=1)
        table[f"{name}_wins"] = best[name].value_counts().reindex(models, fill_value=0)
    table.insert(5, "bic_above_best", table["bic"] - table["bic"].min())
    table["transfer_participants"] = best["transfer"].count()
    unconverged = kept["status"].eq("unconverged").groupby(kept["model"]).sum()
    table["unconverged"] = unconverged.reindex(models, fill_value=0)
    table["wins"] = table[f"{criterion_of(everyone)}_wins"]
    table[list(_SELECTION)] = np.nan
    if len(evidence) and evidence.shape[1] > 1:
        table.update(model_selection(evidence))
    order = evidence.sum().reindex(models).sort_values(ascending=False, kind="stable")
    return table.loc[order.index].reset_index()


def _scores(fits: pd.DataFrame, column: str) -> pd.DataFrame:
    """Participants by models, for those whom every model has scored on as many observations."""
    if fits.duplicated(["participant", "model"]).any():
        raise InputError("the fits table has two rows for one participant and model")
    scored = fits.reindex(columns=["participant", "model", column])
    wide = scored.pivot(index="participant", columns="model", values=column).astype(float).dropna()
    alike = fits.groupby("participant")["observations"].nunique() == 1
    return wide.loc[alike.reindex(wide.index)]
