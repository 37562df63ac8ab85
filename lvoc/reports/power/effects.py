"""Simulated studies whose errors follow a mixed logistic model, by default the published one."""

from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, InstanceOf
from scipy.special import expit, logit

from lvoc.reports.hypotheses import Spec
from lvoc.reports.regressions import Selector
from lvoc.settings import Settings
from lvoc.task.columns import KINDS
from lvoc.task.design import PAPER, Design
from lvoc.task.outcomes import ANALYSED_TYPES, transfer_outcomes
from lvoc.task.published import REGRESSIONS
from lvoc.task.schedule import Schedule, deal_places, draw_schedules, phase_trials
from lvoc.task.scoring import NONE
from lvoc.task.table import named, trial_table
from lvoc.task.table_design import with_design

RATES_AT = 20  # the paper's only group with every trial type
RT_SD_WITHIN = 0.35  # of log RT

_TYPES = (*ANALYSED_TYPES, "other")

Slope = Annotated[float, Field(ge=-1, le=1)]
Rate = Annotated[float, Field(gt=0, lt=1)]
Spread = Annotated[float, Field(ge=0, le=10)]


class Effects(Settings):
    """The slopes are the paper's. It prints no error rates or spreads, so those are inferred.

    BOTH errors near one half in the 50% group (its drift "nearly reversed") and the two printed
    contrasts give three rates; the slope over all trials gives the others roughly. The spreads
    give about the printed standard errors of the main slopes with 30 participants.
    """

    both: Slope = Field(REGRESSIONS["both"].beta, description="BOTH slope")
    neither: Slope = Field(REGRESSIONS["neither"].beta, description="NEITHER slope")
    either: Slope = Field(REGRESSIONS["either"].beta, description="EITHER slope")
    wr_control: Slope = Field(REGRESSIONS["wr_control"].beta, description="WR CONTROL slope")
    cn_control: Slope = Field(REGRESSIONS["cn_control"].beta, description="CN CONTROL slope")
    other: Slope = Field(0, description="Slope on any other trials")
    both_learning: Slope = Field(
        REGRESSIONS["both_learning"].beta, description="Change in log odds per BOTH trial seen"
    )
    both_rate: Rate = Field(0.27, description="BOTH error rate")
    neither_rate: Rate = Field(0.23, description="NEITHER error rate")
    either_rate: Rate = Field(0.31, description="EITHER error rate")
    wr_control_rate: Rate = Field(0.16, description="WR CONTROL error rate")
    cn_control_rate: Rate = Field(0.07, description="CN CONTROL error rate")
    other_rate: Rate = Field(0.2, description="Error rate on any other trials")
    person_sd: Spread = Field(0.3, description="SD between people, in log odds on all trials")
    type_sd: Spread = Field(0.6, description="Further SD between people, for each trial type")
    learning_sd: Spread = Field(0.04, description="SD between people in both_learning")
    rt_ms: float = Field(900, ge=100, le=30_000, description="Median RT, the same in every group")
    rt_sd: float = Field(0.15, ge=0, le=1, description="SD between people in log RT")
    lost_rate: float = Field(0.012, ge=0, le=0.9, description="Share of trials with no usable key")
    # Each planned contrast that has an effect of its own, in log odds or milliseconds.
    planned: tuple[tuple[InstanceOf[Spec], float], ...] = ()

    @property
    def spread(self) -> float:
        """The SD between people on one trial type, in log odds."""
        return float(np.hypot(self.person_sd, self.type_sd))

    def smallest(self, slope: float) -> Self:
        """Maltransfer of this size where features are shared, and none on control trials."""
        return self.changed(both=slope, neither=slope, either=-slope, wr_control=0, cn_control=0)

    def rescaled(self, times: float) -> Self:
        return self.changed(
            **{name: np.clip(times * getattr(self, name), -1, 1) for name in _TYPES}
        )

    def without_effects(self) -> Self:
        """No slopes, no learning, and no difference between trial types."""
        rates = {f"{name}_rate": self.both_rate for name in _TYPES}
        planned = [(spec, 0.0) for spec, _ in self.planned]
        return self.rescaled(0).changed(**rates, both_learning=0, planned=planned)

    def simulate(
        self, design: Design, n: int, rng: np.random.Generator, *, every_block: bool = False
    ) -> pd.DataFrame:
        """The test blocks of `n` participants, dealt to the design's groups in turn."""
        groups, turns = deal_places(design, np.arange(n))
        drawn = draw_schedules(design, groups, turns, rng)
        phases = design.rewarded_phases if every_block else design.test_phases
        kept = np.isin(drawn.phase, [design.phase_names.index(name) for name in phases])
        who, trial = np.nonzero(kept)
        shown = Schedule._make(column[kept] for column in drawn)

        def table(response: NDArray[np.integer], rt_ms: NDArray[np.float64]) -> pd.DataFrame:
            trials = trial_table(
                design,
                participant=named(who, [f"s{k + 1}" for k in range(n)]),
                kind=named(np.full(len(who), KINDS.index("simulated")), KINDS),
                group=groups[who],
                trial=trial + 1,
                phase_trial=phase_trials(drawn.phase)[kept],
                shown=shown,
                response=response,
                rt_ms=rt_ms,
            )
            return with_design(trials, design)

        rt_ms = self.rt_ms * np.exp(rng.normal(rng.normal(0, self.rt_sd, n)[who], RT_SD_WITHIN))
        rows = transfer_outcomes(table(shown.ink, rt_ms), everybody=True, phases=phases)
        log_odds = self._log_odds(rows, who, design, rng)
        selector = Selector(rows, design)
        for spec, effect in self.planned:
            dose = 1.0 * selector.chosen(spec.trials)
            if spec.slope and dose.any():
                dose *= (rows[spec.slope] - rows[spec.slope][dose > 0].mean()).to_numpy()
            if spec.outcome == "error":
                differences = rng.normal(0, self.type_sd, n) / max(np.ptp(dose), 1)
                log_odds += (effect + differences[who]) * dose
            else:
                rt_ms = np.maximum(rt_ms + effect * dose, 1)
        names_ink = (shown.cn_pays == 1) ^ (rng.random(len(who)) < expit(log_odds))
        lost = (rng.random(len(who)) < self.lost_rate) | (rt_ms > design.deadline_ms)
        return table(np.where(lost, NONE, np.where(names_ink, shown.ink, shown.word)), rt_ms)

    def _log_odds(
        self, rows: pd.DataFrame, who: NDArray[np.intp], design: Design, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        codes, n = rows["trial_type"].cat.codes.to_numpy(), who[-1] + 1
        types = np.minimum(codes, len(ANALYSED_TYPES))  # no type is -1, which is "other" too
        slopes = np.array([getattr(self, name) for name in _TYPES])
        log_odds = logit([getattr(self, f"{name}_rate") for name in _TYPES])[types]
        log_odds += slopes[types] * (rows["level"].to_numpy() - rates_at(design))
        log_odds += rng.normal(0, self.person_sd, n)[who]
        log_odds += rng.normal(0, self.type_sd, (n, codes.max() + 2))[who, codes]
        both = types == ANALYSED_TYPES.index("both")
        seen = both * (rows["seen"].to_numpy() - (np.bincount(who, both)[who] + 1) / 2)
        return np.asarray(
            log_odds + rng.normal(self.both_learning, self.learning_sd, n)[who] * seen
        )


def rates_at(design: Design) -> float:
    """The level at which a typical person has the stated error rates."""
    return RATES_AT if design.factor == PAPER.factor else float(np.median(design.levels))
