"""Where the chains start, and how their draws improve the guide."""

import numpy as np

from lvoc.stats.diffusion.chain import Chain
from lvoc.stats.diffusion.guide import Guide
from lvoc.stats.diffusion.layout import Layout
from lvoc.stats.diffusion.likelihood import Floats, log_likelihood
from lvoc.stats.diffusion.priors import LOG_GAMMA

# Roughly what one trial tells of v, logit z, log a and t.
INFORMATION_PER_TRIAL = (0.5, 0.5, 3.0, 60.0)
SV_RIDGE = 0.02  # a sum of squares of sv² that weighs as much as the guide so far
START = {"v_std": 0.5, "z_std": 0.05, "a_std": 0.3, "t_std": 0.1, "sv": 0.7}


def start_chain(layout: Layout, rng: np.random.Generator) -> Chain:
    """Rough estimates, scattered wider than the posterior so that R-hat can see a stuck chain."""
    model, person = layout.model, layout.person
    by_person = np.split(model.rt, np.flatnonzero(np.diff(person)) + 1)
    # One stray fast key must not set t, unless the model has no outliers to explain it.
    fastest = np.array([np.quantile(rt, model.outlier) for rt in by_person])
    t = fastest * rng.uniform(0.6, 0.9)
    decision = np.array([np.median(rt) for rt in by_person]) - t
    a = 2.4 * np.sqrt(decision) * rng.uniform(0.8, 1.25)

    people = np.zeros(model.parent.shape)
    balance, trials = np.zeros_like(people), np.full_like(people, 2.0)
    drifts = (person, layout.slots[:, 0])
    np.add.at(balance, drifts, (2.0 * model.upper - 1) * (model.rt < model.deadline))
    np.add.at(trials, drifts, 1)
    people[drifts] = 2 * np.arctanh(balance / trials)[drifts] / a[person] + rng.normal(0, 0.2)
    people[person, layout.slots[:, 2]] = np.log(a)[person]
    people[person, layout.slots[:, 3]] = t[person]

    group = np.array([START.get(kind, 0.0) * rng.uniform(0.5, 1.5) for kind in layout.kinds])
    for place, kind in enumerate(layout.kinds):
        members = model.parent == place
        if kind == "sv":
            people[members] = group[place] ** 2
        elif kind == "z":
            group[place] = rng.normal(0, 0.1)
            people[members] = rng.normal(group[place], START["z_std"], members.sum())
        elif members.any():
            mean = people[members].mean()
            group[place] = np.exp(mean) if model.prior[place, 0] == LOG_GAMMA else mean
    likelihood = np.array([log_likelihood(model, *each) for each in enumerate(people)])
    return Chain(group, people, likelihood, np.full(len(people) + 2, 0.5))


def first_guide(layout: Layout, chains: list[Chain]) -> Guide:
    people = np.mean([chain.people for chain in chains], axis=0)
    information = np.zeros((*people.shape, people.shape[1]))
    for slots, amount in zip(layout.slots.T, INFORMATION_PER_TRIAL, strict=False):
        if slots[0] >= 0:
            np.add.at(information, (layout.person, slots, slots), amount)
    groups = np.array([chain.group for chain in chains])
    return Guide(information, _times(information, people), *_of_group(layout, groups))


def better_guide(
    layout: Layout, guide: Guide, groups: Floats, people: Floats, gradients: Floats
) -> Guide:
    """Regress each participant's gradient on their draws (indexed by draw, participant and slot).

    By Stein's identity this matches the posterior's covariance, even where the likelihood is far
    from Gaussian, and with much less noise than the draws alone would.
    """
    width = people.shape[2]
    centre, pull = people.mean(axis=0), gradients.mean(axis=0)
    x, gradient = (people - centre).swapaxes(0, 1), (gradients - pull).swapaxes(0, 1)
    squares = x.mT @ x
    own = np.arange(width) < layout.model.own[:, None]
    # A slot that hardly moved keeps its guide. Otherwise, with sv near zero, its slopes would be
    # noise, which adds up over participants.
    ridge = np.eye(width) * (1e-4 * squares + np.where(own, 1e-12, SV_RIDGE)[:, None])
    information = np.linalg.solve(
        squares + ridge, ridge @ guide.information.mT - x.mT @ gradient
    ).mT

    both_own = own[:, :, None] & own[:, None, :]
    values, axes = np.linalg.eigh((information + information.mT) / 2 * both_own)
    information = np.where(both_own, axes * np.maximum(values, 0)[:, None] @ axes.mT, information)
    return Guide(information, pull + _times(information, centre), *_of_group(layout, groups))


def _of_group(layout: Layout, draws: Floats) -> tuple[Floats, Floats, Floats]:
    is_mean = layout.model.spread_of >= 0
    units = np.where(layout.model.prior[:, 0] == LOG_GAMMA, draws.mean(axis=0), 1.0)
    scales = np.sqrt(draws[:, ~is_mean])
    covariance = np.cov(scales.T)
    noise = len(covariance) / (len(covariance) + len(draws) / 2)
    covariance = (1 - noise) * covariance + noise * np.diag(np.diag(covariance) + 1e-10)
    root = np.linalg.cholesky(np.linalg.inv(covariance))
    return units, root, scales.mean(axis=0) @ root


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]
