"""Fit models to the groups' drift rates, as in Bustamante et al.'s "Model fit to behavior"."""

from lvoc.fitting.group.fit import GroupFit, fit_group
from lvoc.fitting.group.targets import Population

__all__ = ["GroupFit", "Population", "fit_group"]
