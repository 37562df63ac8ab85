"""Gaussian approximations that guide the proposals. A poor one costs time, never correctness.

They nest: the scales (sv and the spreads), the means given the scales, and each participant given
both. They take the group as a `point`, in which it is nearer to Gaussian: the logarithm of a,
the square roots of the scales, and the rest as it is.
"""

import math
from typing import NamedTuple

from lvoc.compiled import inlined, subroutine
from lvoc.stats.diffusion.chain import Scratch
from lvoc.stats.diffusion.gaussians import factorise
from lvoc.stats.diffusion.likelihood import Floats, Model
from lvoc.stats.diffusion.priors import HALF_NORMAL, LOG_GAMMA


class Guide(NamedTuple):
    information: Floats  # a participant's log likelihood has the gradient pull − information·x
    pull: Floats
    units: Floats  # by mean: what turns its spread into the spread of its participants' slots
    scales_root: Floats
    scales_shift: Floats


@subroutine
def to_point(value: float, family: float) -> float:
    if family == HALF_NORMAL:
        return math.sqrt(value)
    return math.log(value) if family == LOG_GAMMA else value


@subroutine
def from_point(value: float, family: float) -> float:
    """A negative root gives a negative scale, which the prior refuses."""
    if family == HALF_NORMAL:
        return value * abs(value)
    return math.exp(value) if family == LOG_GAMMA else value


@inlined
def _prior_precision(model: Model, guide: Guide, mean: int, point: Floats) -> float:
    return float(guide.units[mean] / point[model.spread_of[mean]] ** 2) ** 2


@subroutine
def approximate_participant(
    model: Model, guide: Guide, person: int, point: Floats, root: Floats, shift: Floats
) -> float:
    """Fill in the Gaussian of a participant's own slots given the group; return log det root."""
    own, parent, information = model.own[person], model.parent[person], guide.information[person]
    for row in range(own):
        precision = _prior_precision(model, guide, parent[row], point)
        shift[row] = guide.pull[person, row] + precision * point[parent[row]]
        for column in range(own, len(parent)):
            if parent[column] >= 0:
                shift[row] -= information[row, column] * point[parent[column]] ** 4
        for column in range(row + 1):
            root[row, column] = information[row, column]
        root[row, row] += precision
    return factorise(root, shift, own)


@subroutine
def approximate_means(model: Model, guide: Guide, point: Floats, scratch: Scratch) -> float:
    """Likewise for the means given the scales, with the participants integrated out.

    With D a participant's prior precision and B = root⁻¹·D, they add D − BᵀB to the precision.
    The means in `point` are set to zero.
    """
    precision, pull, root, b = scratch.means_root, scratch.means_shift, scratch.root, scratch.square
    for row in range(len(pull)):
        family, mean, sd = model.prior[row, 0], model.prior[row, 1], model.prior[row, 2]
        for column in range(row):
            precision[row, column] = 0.0
        precision[row, row] = (mean / sd if family == LOG_GAMMA else 1 / sd) ** 2
        pull[row], point[row] = precision[row, row] * to_point(mean, family), 0.0
    for person in range(len(model.own)):
        approximate_participant(model, guide, person, point, root, scratch.shift)
        own, parent = model.own[person], model.parent[person]
        for column in range(own):
            mean = parent[column]
            diagonal = _prior_precision(model, guide, mean, point)
            precision[mean, mean] += diagonal
            for row in range(column, own):
                entry = diagonal if row == column else 0.0
                for k in range(column, row):
                    entry -= root[row, k] * b[column, k]
                b[column, row] = entry / root[row, row]
                pull[mean] += b[column, row] * scratch.shift[row]
            for other in range(column + 1):
                entry = 0.0
                for row in range(column, own):
                    entry += b[column, row] * b[other, row]
                precision[max(mean, parent[other]), min(mean, parent[other])] -= entry
    return factorise(precision, pull, len(pull))
