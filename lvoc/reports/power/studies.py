"""Run the report's tests on many simulated studies, and count how often each is significant."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from lvoc.models.seeds import stream
from lvoc.parallel import map_all
from lvoc.progress import Progress
from lvoc.reports.hypotheses import TESTS, Spec, planned_tests
from lvoc.reports.power.agents import Agents
from lvoc.reports.power.effects import Effects
from lvoc.reports.questions import MALTRANSFER, sign_of
from lvoc.reports.regressions import Responses
from lvoc.task.block_checks import BY_GROUP
from lvoc.task.blocks import in_group
from lvoc.task.design import Design
from lvoc.task.plan import Plan

Floats = NDArray[np.float64]

PARTICIPANTS_PER_BATCH = 1500
MOST_STUDIES_PER_BATCH = 25
ANSWER = "maltransfer"  # no single test, but whether the report would say that there is maltransfer
_SIGNS = {"yes": 1, "opposite": -1, "untestable": np.nan}


def specs_of(plan: Plan) -> dict[str, Spec]:
    answer = TESTS[MALTRANSFER.model]._replace(label="The answer “There is maltransfer”")
    return {ANSWER: answer} | TESTS | planned_tests(plan)


class Scenario(NamedTuple):
    source: Effects | Agents
    design: Design
    tests: tuple[str, ...]
    plan: Plan
    seed: int

    @property
    def specs(self) -> dict[str, Spec]:
        every = specs_of(self.plan)
        return {name: every[name] for name in self.tests}

    def has_null(self, spec: Spec) -> bool:
        """Equal groups are no null for a test within people, and a model has no switch for one."""
        by_group = {"group"} if self.design.varies_within else {"group", "level"}
        compares_groups = spec.slope in by_group or by_group & set(spec.against or ())
        return isinstance(self.source, Effects) or bool(compares_groups)


class _Batch(NamedTuple):
    n: int
    null: bool
    studies: range


def power_table(
    scenario: Scenario,
    sizes: Sequence[int],
    simulations: int,
    workers: int | None,
    cluster: str | None,
    progress: Progress,
) -> pd.DataFrame:
    """A row for each test and sample size."""
    batches = []
    for n in sizes:
        step = int(np.clip(PARTICIPANTS_PER_BATCH // n, 1, MOST_STUDIES_PER_BATCH))
        for first in range(0, simulations, step):
            studies = range(first, min(first + step, simulations))
            batches += [_Batch(n, False, studies), _Batch(n, True, studies)]
    # Mixing the sizes keeps the progress even.
    batches.sort(key=lambda batch: batch.studies.start)
    counts = [0, *accumulate(len(batch.studies) for batch in batches)]
    results = map_all(
        partial(_run, scenario),
        batches,
        stage="Testing studies of each size, with and without effects",
        workers=workers,
        cluster=cluster,
        progress=lambda stage, done, _: progress(stage, counts[done], counts[-1]),
    )
    found = np.empty((len(scenario.tests), len(sizes), 2, simulations, 3))
    for (n, null, studies), result in zip(batches, results, strict=True):
        found[:, sizes.index(n), int(null), studies.start : studies.stop] = result.swapaxes(0, 1)
    return pd.DataFrame(
        {"test": name, "n": n, **_rates(scenario, name, *found[place, size])}
        for place, name in enumerate(scenario.tests)
        for size, n in enumerate(sizes)
    )


def _run(scenario: Scenario, batch: _Batch) -> Floats:
    """Each study's estimate, standard error and significant sign (or 0) in each test."""
    source, design, tests, plan, seed = scenario
    specs = scenario.specs
    if batch.null:
        specs = {name: spec for name, spec in specs.items() if scenario.has_null(spec)}
    answered = specs.pop(ANSWER, None)
    specs |= {name: TESTS[name] for name in (MALTRANSFER.model, MALTRANSFER.means) if answered}
    adjustment = {str(MALTRANSFER.adjusted): TESTS[str(MALTRANSFER.adjusted)]}
    results = np.full((len(batch.studies), len(tests), 3), np.nan)
    if not specs:
        return results
    # A table costs about as much for one small study as for many, so the batch shares one.
    rng = stream(np.random.SeedSequence(seed), batch.n, batch.null, batch.studies.start)
    every_block = any(spec.names_a_block for spec in specs.values())
    everybody = batch.n * len(batch.studies)
    trials = simulated_study(source, design, everybody, rng, batch.null, every_block)
    responses = Responses(trials, design)
    for found, first in zip(results, range(0, everybody, batch.n), strict=True):
        people = range(first, first + batch.n)
        run = partial(responses.test, outcome="error", alpha=plan.alpha, people=people)
        table = run(specs)
        numbers: dict[str, tuple[float | None, ...]] = {
            name: (test["estimate"], test["se"], sign_of(test, plan.alpha))
            for name, test in table.to_dict("index").items()
        }
        if answered:
            if MALTRANSFER.unadjusted(table, plan.alpha) == "yes":  # only then is it worth its time
                table = pd.concat([table.drop(list(adjustment), errors="ignore"), run(adjustment)])
            verdict = MALTRANSFER.verdict(table, plan.alpha)
            numbers[ANSWER] = (*numbers[MALTRANSFER.model][:2], _SIGNS.get(verdict, 0))
        found[:] = [numbers.get(name, (None,) * 3) for name in tests]
    return results


def simulated_study(
    source: Effects | Agents,
    design: Design,
    n: int,
    rng: np.random.Generator,
    null: bool = False,
    every_block: bool = False,
) -> pd.DataFrame:
    """In a `null` study everybody plays the middle group's schedule, and groups are labels only."""
    played = _middle_group(design) if null else design
    if isinstance(source, Effects):
        source = source.without_effects() if null else source
        trials = source.simulate(played, n, rng, every_block=every_block)
    else:
        trials = source.simulate(played, n, rng)
    if null:
        return trials.assign(group=np.resize(design.groups, n)[trials["participant"].cat.codes])
    return trials


@lru_cache(maxsize=4)
def _middle_group(design: Design) -> Design:
    place = len(design.groups) // 2
    blocks = [
        block.changed(
            stimuli=[
                row.changed(
                    **{name: in_group(by, place) for name in BY_GROUP if (by := getattr(row, name))}
                )
                for row in block.stimuli
            ]
        )
        for block in design.blocks
    ]
    return design.changed(groups=(design.groups[place],), blocks=blocks)


def _rates(scenario: Scenario, name: str, real: Floats, null: Floats) -> dict[str, float]:
    """A study that cannot be tested counts as not significant."""
    spec, (estimate, se, sign) = scenario.specs[name], real.T
    tested, estimated = ~np.isnan(sign), ~np.isnan(estimate)
    has_null = tested.any() and not np.isnan(null[:, 2]).all()
    false_positives = _share("false_positive", np.abs(null[:, 2]) == 1)
    return {
        **_share("power", sign == spec.direction),
        "opposite": float((sign == -spec.direction).mean()),
        **(false_positives if has_null else dict.fromkeys(false_positives, np.nan)),
        "not_estimable": float(1 - tested.mean()),
        "median_estimate": float(np.median(estimate[estimated])) if estimated.any() else np.nan,
        "median_se": float(np.median(se[estimated])) if estimated.any() else np.nan,
        "simulations": len(sign),
    }


def _share(name: str, events: NDArray[np.bool_]) -> dict[str, float]:
    """With Wilson's 95% interval."""
    share, weight = float(events.mean()), float(ndtri(0.975)) ** 2 / len(events)
    centre = (share + weight / 2) / (1 + weight)
    margin = (weight * (share * (1 - share) + weight / 4)) ** 0.5 / (1 + weight)
    low, high = min(max(centre - margin, 0.0), share), max(min(centre + margin, 1.0), share)
    return {name: share, f"{name}_low": low, f"{name}_high": high}
