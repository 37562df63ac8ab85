"""Small Gaussians in place: x is standardised as rootᵀ·x − shift, where root·rootᵀ is precision."""

import math

from numpy.random import Generator

from lvoc.compiled import subroutine
from lvoc.stats.diffusion.likelihood import Floats

TAILS = 6  # the proposals have this many degrees of freedom more than they have dimensions


@subroutine
def factorise(root: Floats, shift: Floats, size: int) -> float:
    """Turn a precision, and its product with the mean, into root and shift; return log det root."""
    log_det = 0.0
    for row in range(size):
        diagonal, pull = root[row, row], shift[row]
        for column in range(row):
            entry = root[row, column]
            for k in range(column):
                entry -= root[row, k] * root[column, k]
            entry /= root[column, column]
            root[row, column] = entry
            diagonal -= entry * entry
            pull -= entry * shift[column]
        root[row, row] = math.sqrt(diagonal)
        shift[row] = pull / root[row, row]
        log_det += 0.5 * math.log(diagonal)
    return log_det


@subroutine
def standardise(x: Floats, root: Floats, shift: Floats, size: int, normal: Floats) -> None:
    for row in range(size):
        normal[row] = -shift[row]
        for k in range(row, size):
            normal[row] += root[k, row] * x[k]


@subroutine
def restore(normal: Floats, root: Floats, shift: Floats, size: int, x: Floats) -> None:
    """The inverse of `standardise`."""
    for row in range(size - 1, -1, -1):
        value = normal[row] + shift[row]
        for k in range(row + 1, size):
            value -= root[k, row] * x[k]
        x[row] = value / root[row, row]


@subroutine
def propose(normal: Floats, size: int, step: float, rng: Generator, proposal: Floats) -> float:
    """A Crank-Nicolson step that leaves a Student t unchanged; return the log Hastings ratio.

    A step of 1 is an independent draw, and a small one is a random walk.
    """
    df = TAILS + size
    before, after, chi_square = float(df), float(df), 0.0
    for k in range(size):
        before += normal[k] ** 2
    for _ in range(df + size):
        chi_square += rng.standard_normal() ** 2
    keep, noise = math.sqrt(1 - step * step), step * math.sqrt(before / chi_square)
    for k in range(size):
        proposal[k] = keep * normal[k] + noise * rng.standard_normal()
        after += proposal[k] ** 2
    return (df + size) / 2 * math.log(after / before)
