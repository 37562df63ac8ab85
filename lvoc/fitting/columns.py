"""Every column of the fits table, declared once; codebooks and the docs come from here."""

from collections.abc import Collection, Iterable

from lvoc.errors import InputError
from lvoc.models import BUILT_IN, ModelSource, Parameter, resolve
from lvoc.task.columns import COLUMNS, Column

INTERVAL = 0.9
TAILS = ((1 - INTERVAL) / 2, (1 + INTERVAL) / 2)
STATUSES = ("ok", "unidentified", "unconverged", "refused")

_BEFORE = (
    Column("participant", "str", COLUMNS["participant"].meaning),
    Column("model", "str", "The name of the model that was fitted."),
    Column(
        "log_likelihood",
        "float64",
        "The log density of the keys and their times (in seconds) at the best parameters found. "
        "Higher is better.",
    ),
    Column(
        "bic",
        "float64",
        "The Bayesian information criterion: the number of fitted parameters × log(observations) "
        "− 2 × log_likelihood. Lower is better.",
    ),
)
_AFTER = (
    Column(
        "log_evidence",
        "float64",
        "The log of the likelihood averaged over the priors, which charges a model for its "
        "flexibility. It decides which model is best. Higher is better.",
    ),
    Column(
        "log_evidence_error",
        "float64",
        "The standard error of log_evidence: about how much it changes with the seed.",
    ),
    Column(
        "choice_log_likelihood",
        "float64",
        "The log probability of the keys alone at the best parameters, each given all that "
        "happened before it. Higher is better.",
    ),
    Column(
        "transfer_log_likelihood",
        "float64",
        "The log density with which a fit to the mapping phases alone predicts the keys and "
        "times that follow them. It is empty unless the run has both parts. Higher is better.",
    ),
    Column("observations", "int64", "The rewarded trials fitted, time-outs included."),
    Column(
        "effective_samples",
        "float64",
        "The number of independent posterior draws that the fit's weighted draws are worth.",
    ),
    Column(
        "status",
        "str",
        "ok; unidentified (the data say little of some parameter); unconverged (the estimates "
        "are rough); or refused (nothing could be fitted).",
    ),
    Column("unidentified", "str", "The parameters that the data say little of, space-separated."),
    Column("note", "str", "What a reader of this fit should know, in plain words."),
    Column("kind", "str", COLUMNS["kind"].meaning),
    Column("group", "Int64", COLUMNS["group"].meaning),
    Column("exclusion", "str", COLUMNS["exclusion"].meaning),
    Column("seed", "int64", "The seed that repeats this fit."),
    Column("version", "str", "The version of lvoc that made this fit."),
    Column(
        "digest",
        "str",
        "A fingerprint of this participant's trials, the model and the settings. It shows "
        "whether the fit still belongs to a trial table.",
    ),
    Column(
        "settings",
        "str",
        "As JSON, the values of the parameters that were not fitted, and the priors of those "
        "that were (lowest, highest, median and spread).",
    ),
    Column("draws", "str", "As JSON, equally weighted posterior draws of the fitted parameters."),
)


def _estimate_columns(parameter: Parameter) -> tuple[Column, ...]:
    name = parameter.name
    end = f"end of the central {INTERVAL:.0%} posterior interval of {name}."
    return (
        Column(name, "float64", f"{parameter.meaning} This is the posterior mean."),
        Column(f"{name}_low", "float64", f"The lower {end}"),
        Column(f"{name}_high", "float64", f"The upper {end}"),
    )


def fit_columns(
    models: Iterable[ModelSource], estimated: Collection[str] | None = None
) -> tuple[Column, ...]:
    """The columns of these models' fits, in order.

    `estimated` names the parameters that have columns: by default, those that the models fit.
    """
    parameters: dict[str, Parameter] = {}
    for model in map(resolve, models):
        for parameter in model.parameters:
            if parameter.name in (model.fitted if estimated is None else estimated):
                parameters.setdefault(parameter.name, parameter)
    estimates = (column for each in parameters.values() for column in _estimate_columns(each))
    columns = (*_BEFORE, *estimates, *_AFTER)
    names = [column.name for column in columns]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the fits table has a column {twice[0]} already; rename that parameter")
    return columns


FIT_COLUMNS = fit_columns(BUILT_IN.values())
