"""From what a researcher asks for to the studies that are simulated."""

import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.fitting.comparison import compare, included
from lvoc.fitting.files import FitsSource, read_fits
from lvoc.models import DEFAULT_PRESET, ModelSource, resolve
from lvoc.models.seeds import seed_sequence, stream
from lvoc.progress import Progress, silent
from lvoc.reports.hypotheses import DEFAULT_TESTS, chosen_tests, planned_tests
from lvoc.reports.key_history import has_key_confound
from lvoc.reports.power.agents import Agents, agents_of, spreads_in_log_odds
from lvoc.reports.power.effects import Effects
from lvoc.reports.power.result import Power
from lvoc.reports.power.studies import ANSWER, Scenario, power_table, specs_of
from lvoc.task.design import PAPER, Design
from lvoc.task.plan import Plan
from lvoc.task.table_design import check_design

PER_GROUP = (5, 10, 20, 40, 80)
MOST_PARTICIPANTS = 10_000
MOST_SIZES = 50
MOST_SIMULATIONS = 100_000


def power(
    sizes: int | Iterable[int] | None = None,
    output: Path | str | None = None,
    *,
    smallest_effect: float | None = None,
    model: ModelSource | None = None,
    preset: str | None = None,
    values: Mapping[str, float] | None = None,
    spreads: Mapping[str, float] | None = None,
    fits: FitsSource | None = None,
    tests: Iterable[str] | None = None,
    simulations: int = 200,
    design: Design | None = None,
    plan: Plan | None = None,
    seed: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Power:
    """The power and false-positive rate of each test, at each total number of participants.

    Effects are the published slopes; or `smallest_effect`, in log odds per percentage point; or
    whatever a `model` does. `values` changes any of `Effects`, the effect of a planned contrast,
    or the model's parameters. `tests` defaults to those that hold their level, and the plan's.
    People differ as `Effects` says, or by `spreads` (SDs of the model's parameters), or as they do
    in `fits`, a table from `lvoc.fit`. With `output`, the report is written to that folder.
    """
    check_design(design)
    design, plan = design or PAPER, plan or Plan()
    plan.check(design)
    sizes, tests = _sizes(sizes, design), _tests(tests, design, plan, model is not None)
    if not isinstance(simulations, int | np.integer) or not 1 <= simulations <= MOST_SIMULATIONS:
        raise InputError(f"simulations must be from 1 to {MOST_SIMULATIONS:,}, not {simulations}")
    seed = secrets.randbelow(10**9) if seed is None else seed
    rng = stream(seed_sequence(seed), "differences")
    values, fitted = values or {}, _fits_table(fits)

    source: Effects | Agents
    if model is not None:
        if smallest_effect is not None:
            raise InputError("effects come from a model or from a smallest effect, not from both")
        source = agents_of(resolve(model), preset or DEFAULT_PRESET, values, spreads or {}, fitted)
        basis = f"the {source.model.title} model"
    else:
        if preset is not None or spreads:
            raise InputError(
                "a preset and spreads belong to a model, so name one; without a model, "
                "set person_sd, type_sd or learning_sd"
            )
        source, basis = _effects(smallest_effect, design)
        planned = planned_tests(plan)
        own = {name: value for name, value in values.items() if name not in planned}
        own_and_planned = own | {
            "planned": [(spec, values[name]) for name, spec in planned.items() if name in values]
        }
        source.changed(**own_and_planned)  # a mistake should not wait for the agents below
        if fitted is not None:
            progress("Measuring how the fitted participants differ", 0, 1)
            best = resolve(compare(fitted)["model"].iloc[0], among=[])
            agents = agents_of(best, DEFAULT_PRESET, {}, {}, fitted)
            source = source.changed(**spreads_in_log_odds(agents, design, rng))
        source = source.changed(**own_and_planned)
    if values:
        basis += f", with {', '.join(f'{name} = {value}' for name, value in values.items())}"
    if fitted is not None:
        basis += "; people differ as in the fits table"

    if output is not None:
        # Fail before the work, not after it.
        Path(output).expanduser().mkdir(parents=True, exist_ok=True)
    scenario = Scenario(source, design, tests, plan, seed)
    table = power_table(scenario, sizes, int(simulations), workers, cluster, progress)
    result = Power(table, scenario, basis)
    if output is not None:
        progress("Drawing the curves", 0, 1)
        result.write(output)
    return result


def _sizes(sizes: int | Iterable[int] | None, design: Design) -> list[int]:
    if sizes is None:
        return [each * len(design.groups) for each in PER_GROUP]
    given = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    least = 2 * len(design.groups)
    if not 1 <= len(given) <= MOST_SIZES:
        raise InputError(f"give from 1 to {MOST_SIZES} sample sizes, not {len(given)}")
    for n in given:
        if not isinstance(n, int | np.integer) or not least <= n <= MOST_PARTICIPANTS:
            raise InputError(
                f"a sample size is a whole number from {least} (two in each group) to "
                f"{MOST_PARTICIPANTS:,}, not {n!r}"
            )
    return sorted(set(map(int, given)))


def _tests(
    tests: Iterable[str] | None, design: Design, plan: Plan, learning: bool
) -> tuple[str, ...]:
    """Only a model's agents learn, so only they have a history of keys worth adjusting for."""
    specs = specs_of(plan)
    needs_model = {name for name, spec in specs.items() if spec.adjusts_for_keys}
    if tests is None:
        usual = [name for name in (ANSWER, *DEFAULT_TESTS) if name not in needs_model]
        if has_key_confound(design) and not learning:
            usual.remove(ANSWER)
        tests = [name for name in usual if specs[name].suits(design)] + list(planned_tests(plan))
    names = tuple(chosen_tests(tests, specs))
    if not names:
        raise InputError(f"name a test; there are {', '.join(specs)}")
    needs_model |= {ANSWER} if has_key_confound(design) else set()
    if not learning and (wrong := [name for name in names if name in needs_model]):
        raise InputError(
            f"the test {wrong[0]} allows for what people learn about the keys, so it needs a model "
            "that learns; name one with --model"
        )
    return names


def _effects(smallest: float | None, design: Design) -> tuple[Effects, str]:
    if smallest is None:
        if design.factor == PAPER.factor or len(design.levels) == 1:
            return Effects(), "the published slopes"
        stretch = np.ptp(PAPER.levels) / np.ptp(design.levels)
        basis = f"the published slopes, rescaled to the range of {design.factor}"
        return Effects().rescaled(float(stretch)), basis
    if not 0 < smallest <= 1:
        raise InputError(
            f"the smallest effect is in log odds per unit of {design.factor}, "
            f"above 0 and at most 1 (the paper found {Effects().both}), not {smallest}"
        )
    return Effects().smallest(smallest), f"a smallest effect of interest of {smallest}"


def _fits_table(fits: FitsSource | None) -> pd.DataFrame | None:
    return None if fits is None else included(read_fits(fits, ["model"]))
