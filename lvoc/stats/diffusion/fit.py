"""Fit the hierarchical diffusion model, and read its posterior."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import lvoc.ddm
from lvoc.errors import InputError
from lvoc.progress import Progress, silent
from lvoc.stats.bayes import savage_dickey
from lvoc.stats.diffusion.diagnostics import MAX_RHAT, MIN_ESS, bulk_ess, hdi, rhat
from lvoc.stats.diffusion.layout import DependsOn, Layout, lay_out
from lvoc.stats.diffusion.likelihood import OUTLIER_SECONDS, Floats
from lvoc.stats.diffusion.priors import GROUP, density_of_no_difference
from lvoc.stats.diffusion.sampler import CHAINS, Draws, sample_posterior

if TYPE_CHECKING:
    from xarray import DataTree

MIN_DRAWS = 16
PARTICIPANT_RHAT = 1.05  # looser than the group's, since there are many and their draws are thinned
FROM_SLOT = {"v": np.positive, "z": expit, "a": np.exp, "t": np.positive, "sv": np.sqrt}


def hierarchical_ddm(
    data: pd.DataFrame,
    depends_on: DependsOn | None = None,
    include: Iterable[str] = ("z",),
    outlier: float = 0.05,
    seed: int | None = None,
    *,
    deadline: float | None = None,
    max_draws: int = 16_384,
    workers: int | None = None,
    progress: Progress = silent,
) -> "DiffusionFit":
    """Sample HDDM's model until every group-level R-hat ≤ 1.01 and ESS ≥ 400.

    `data` has the columns subj_idx, rt (seconds) and response (1 at the upper bound, 0 at the
    lower). `depends_on` maps a parameter to the columns whose conditions it varies with, within or
    between participants. `include` adds z and sv to a, v and t. `outlier` is the share of trials
    taken to be uniform noise. With a `deadline` in seconds, a row without rt is a time-out. If
    `max_draws` in each of four chains are not enough, `converged` is false and `notes` say so.
    """
    if max_draws < MIN_DRAWS:
        raise InputError(f"max_draws must be at least {MIN_DRAWS}, not {max_draws}.")
    if seed is not None and seed < 0:
        raise InputError(f"seed must be a whole number from 0, not {seed}.")
    layout = lay_out(data, depends_on or {}, include, outlier, deadline)
    return DiffusionFit(layout, sample_posterior(layout, seed, max_draws, workers, progress))


class Contrast(NamedTuple):
    """The posterior of a difference, with its 95% HDI and Savage-Dickey BF₁₀."""

    mean: float
    sd: float
    hdi_low: float
    hdi_high: float
    p_positive: float
    bayes_factor: float


class DiffusionFit:
    """`draws` has a column, and `summary` a row, for each group-level parameter.

    As in HDDM, z is a fraction of a, while z_std is on the logit scale.
    """

    def __init__(self, layout: Layout, draws: Draws) -> None:
        self._layout, self._people = layout, draws.people
        values = np.concatenate(draws.group)
        values = np.where(np.array(layout.kinds) == "z", expit(values), values)
        index = pd.MultiIndex.from_product(
            map(range, draws.group.shape[:2]), names=["chain", "draw"]
        )
        self.draws = pd.DataFrame(values, index, layout.names)
        low, high = hdi(values)
        columns = {"mean": values.mean(axis=0), "sd": values.std(axis=0, ddof=1)}
        columns |= {"hdi_low": low, "hdi_high": high, **draws.diagnostics._asdict()}
        self.summary = pd.DataFrame(columns, layout.names)
        self.converged = bool(draws.diagnostics.converged.all())
        self._unconverged = self.summary[~draws.diagnostics.converged]

    @cached_property
    def participants(self) -> pd.DataFrame:
        """A row for each participant and condition of a parameter; `name` is its group's row."""
        layout = self._layout
        parent = layout.model.parent
        person, slot = np.nonzero(np.arange(parent.shape[1]) < layout.model.own[:, None])
        kinds = np.array(layout.kinds)[parent[person, slot]]
        values = self._people[:, :, person, slot].astype(np.float64)
        for kind, natural in FROM_SLOT.items():
            values[..., kinds == kind] = natural(values[..., kinds == kind])
        low, high = hdi(np.concatenate(values))
        return pd.DataFrame(
            {
                "subj_idx": layout.subjects[person],
                "parameter": kinds,
                "name": np.array(layout.names)[parent[person, slot]],
                "mean": values.mean(axis=(0, 1)),
                "sd": values.std(axis=(0, 1), ddof=1),
                "hdi_low": low,
                "hdi_high": high,
                "ess": bulk_ess(values),
                "rhat": rhat(values),
            }
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Whatever a reader of the numbers must know, the gravest first."""
        notes, failed = [], self._unconverged
        if not self.converged:
            notes.append(
                f"The sampler did not converge, so do not rely on these estimates. With "
                f"{len(self.draws) // CHAINS:,} draws in each of {CHAINS} chains, "
                f"{', '.join(failed.index)} missed R-hat ≤ {MAX_RHAT} or ESS ≥ {MIN_ESS} (the "
                f"worst are {failed['rhat'].max():.3f} and "
                f"{failed[['ess', 'tail_ess']].min(axis=None):.0f})."
            )
        unsettled = self.participants.query(f"rhat > {PARTICIPANT_RHAT}")["subj_idx"].unique()
        if len(unsettled):
            notes.append(
                f"The chains disagree (R-hat > {PARTICIPANT_RHAT}) on the own parameters of "
                f"these participants: {', '.join(map(str, unsettled))}."
            )
        if lone := self.participants["name"].drop_duplicates(keep=False).tolist():
            notes.append(
                f"Only one participant informs {', '.join(lone)}, so the priors weigh heavily."
            )
        return (*notes, *self._layout.notes)

    def contrast(self, first: str, second: str) -> Contrast:
        """`first` minus `second`, two conditions of one parameter, such as "v(HC)" and "v(LC)"."""
        kinds = dict(zip(self._layout.names, self._layout.kinds, strict=True))
        for name in (first, second):
            if name not in kinds:
                raise InputError(f"There is no {name!r}. There are: {', '.join(kinds)}.")
        if first == second or kinds[first] != kinds[second]:
            raise InputError(f"{first} and {second} are not two conditions of one parameter.")
        pair = self.draws[[first, second]].to_numpy()
        difference = pair @ [1, -1]
        on_prior_scale = logit(pair) @ [1, -1] if kinds[first] == "z" else difference
        low, high = hdi(difference).tolist()
        return Contrast(
            mean=float(difference.mean()),
            sd=float(difference.std(ddof=1)),
            hdi_low=low,
            hdi_high=high,
            p_positive=float((difference > 0).mean()),
            bayes_factor=savage_dickey(
                on_prior_scale, density_of_no_difference(GROUP[kinds[first]])
            ),
        )

    def predict(
        self, replicates: int = 100, seed: int | None = None, outliers: bool = False
    ) -> pd.DataFrame:
        """Simulated copies of the data, each from one posterior draw of every participant.

        The columns are replicate, row (the trial's position in the data), rt and response. They
        come from the diffusion alone, unless `outliers` adds the model's share of uniform noise.
        A trial that misses the fit's deadline has neither an rt nor a response.
        """
        if replicates < 1:
            raise InputError(f"replicates must be at least 1, not {replicates}.")
        layout, rng = self._layout, np.random.default_rng(seed)
        order = np.argsort(layout.rows)
        starts = layout.model.block_start  # a block's trials share every parameter
        person, slots = layout.person[starts[:-1]], layout.model.block_slots
        block = np.repeat(np.arange(len(slots)), np.diff(starts))[order]
        people = np.concatenate(self._people)
        rt = np.empty((replicates, len(order)))
        response = np.empty(rt.shape, np.int8)
        for k, draw in enumerate(rng.choice(len(people), replicates, replicates > len(people))):
            values: Floats = people[draw][person[:, None], slots] * (slots >= 0).astype(np.float64)
            v, z, a, t, sv = (
                FROM_SLOT[kind](x)[block] for kind, x in zip(GROUP, values.T, strict=True)
            )
            decision, response[k] = lvoc.ddm.sample(v, a, z, sv, seed=rng)
            rt[k] = t + decision
        if outliers:
            noise = rng.random(rt.shape) < layout.model.outlier
            rt[noise] = rng.uniform(0, OUTLIER_SECONDS, noise.sum())
            response[noise] = rng.integers(2, size=noise.sum())
        columns: dict[str, np.ndarray] = {
            "replicate": np.repeat(np.arange(replicates), len(order)),
            "row": np.tile(layout.rows[order], replicates),
            "rt": rt.ravel(),
            "response": response.ravel(),
        }
        if np.isfinite(layout.model.deadline):
            late = rt.ravel() >= layout.model.deadline
            columns |= {name: np.where(late, np.nan, columns[name]) for name in ("rt", "response")}
        return pd.DataFrame(columns, copy=False)

    def to_arviz(self) -> "DataTree":
        """The group-level draws as ArviZ data, with a variable for each row of `summary`."""
        from arviz_base import from_dict  # takes a second to import

        by_chain = {
            name: draws.to_numpy().reshape(CHAINS, -1) for name, draws in self.draws.items()
        }
        return from_dict({"posterior": by_chain})

    def __repr__(self) -> str:
        return "\n".join([*self.notes, self.summary.round(3).to_string()])
