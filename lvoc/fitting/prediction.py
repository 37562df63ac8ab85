"""What a participant's fit implies: their schedule played again, and what they have learned."""

from collections.abc import Mapping
from itertools import permutations, product
from typing import Any

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting.draws import draws_of, fixed_values
from lvoc.models import Model, ModelSource, Run, Values, resolve
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.models.simulation import check_size
from lvoc.models.trial import OBSERVED, PROBE
from lvoc.task.design import COLOR_COUNT, Design
from lvoc.task.reading import TrialSource
from lvoc.task.table import named
from lvoc.task.table_design import design_of

Fit = Mapping[str, Any]  # one row of a fits table, as a Series or a dict

DRAWS, PARTICLES = 32, 48  # over which a person's hidden states are averaged


def replay(
    trials: TrialSource,
    fit: Fit,
    n: int = 200,
    seed: Seed = None,
    *,
    model: ModelSource | None = None,
    design: Design | None = None,
) -> pd.DataFrame:
    """The trial table of `n` agents on one participant's own schedule.

    Each takes a draw from the fit's posterior, makes its own responses and learns from those.
    `trials` may hold others too. `model` is needed if the fit's is not built in.
    """
    check_size(n)
    own = model_of(fit, model)
    table, run = _own_run(own, trials, fit, design)
    rng = stream(seed_sequence(seed), run.participant)
    return own.replay(posterior_values(own, fit, n), table, run, rng)


def learned_values(
    trials: TrialSource,
    fit: Fit,
    seed: Seed = None,
    *,
    model: ModelSource | None = None,
    design: Design | None = None,
) -> pd.DataFrame:
    """The value of control that a fit says the participant holds after these trials.

    A row for each `ink` and `word` that differ: the expected `value` in points, and the `trials`
    on which it was shown. In a design with cues, a row for each combination of their levels
    instead. Pass only the mapping phases for the values before transfer.
    """
    own = model_of(fit, model)
    if not own.learns_values:
        raise InputError(f"{own.name} learns no value of control")
    table, run = _own_run(own, trials, fit, design)
    design = design_of(table)
    levels = [range(size) if size else [-1] for size in design.cue_sizes]
    stimuli = [(*a, *b) for a in permutations(range(COLOR_COUNT), 2) for b in product(*levels)]
    probes, features = np.zeros(len(stimuli), OBSERVED), ["ink", "word", "cue1", "cue2"]
    probes[features], probes["choice"] = stimuli, PROBE
    probed = run._replace(trials=np.concatenate([run.trials, probes]))
    rng = stream(seed_sequence(seed), run.participant)
    trace = own.trace(posterior_values(own, fit, DRAWS), probed, rng, PARTICLES)
    value = trace[len(run.trials) :, [latent.name for latent in own.latents].index("value")]

    colors = {part: (part, design.color_names) for part in features[:2]}
    by = dict(zip(features[2:], design.cues, strict=False)) or colors
    values = pd.DataFrame(probes).assign(value=value).groupby(list(by))[["value"]].mean()
    shown = pd.DataFrame(run.trials).groupby(list(by)).size()
    values = values.assign(trials=shown.reindex(values.index, fill_value=0)).reset_index()
    labels = {name: named(values[field], names) for field, (name, names) in by.items()}
    return pd.DataFrame(labels).join(values[["value", "trials"]])


def model_of(fit: Fit, model: ModelSource | None) -> Model:
    """The fit's model. A table never names code to run, so a researcher's own must be given."""
    try:
        return resolve(fit["model"], among=[] if model is None else [model])
    except InputError:
        if model is not None:
            raise InputError(f"the fit is of {fit['model']}, not {resolve(model).name}") from None
        raise InputError(
            f"the fit is of {fit['model']}, which is not built in, so give that model too, as in "
            f"FILE.py:{fit['model']}"
        ) from None


def posterior_values(model: Model, fit: Fit, count: int) -> Values:
    """`count` draws of the model's parameters from a fit."""
    if fit.get("status") == "refused":
        raise InputError(fit.get("note") or "this participant could not be fitted")
    # A row that was written by hand has a plain number for each parameter.
    stated = {
        each.name: fit[each.name] for each in model.parameters if pd.notna(fit.get(each.name))
    }
    drawn = (
        draws_of(fit, count) if isinstance(fit.get("draws"), str) else fixed_values(fit) | stated
    )
    if absent := [name for name in model.fitted if name not in drawn]:
        raise InputError(f"the fit has no value for {absent[0]}")
    return model.values(count, drawn)


def _own_run(
    model: Model, trials: TrialSource, fit: Fit, design: Design | None
) -> tuple[pd.DataFrame, Run]:
    table = model.table(trials, design)
    if "participant" in fit:
        table = table[table["participant"].astype("str") == str(fit["participant"])]
    runs = model.runs(table, design) if len(table) else []
    if len(runs) != 1 or not len(runs[0].trials):
        raise InputError("the table must hold rewarded trials of the fit's one participant")
    return table, runs[0]
