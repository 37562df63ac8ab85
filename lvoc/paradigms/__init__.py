"""The general LVOC model of Lieder et al. (2018), on its five experiments or on your own."""

from lvoc.models.general.controller import Controller
from lvoc.models.general.paradigm import Paradigm, SequenceParadigm
from lvoc.paradigms.braem2012 import Braem2012
from lvoc.paradigms.bugg2008 import Bugg2008
from lvoc.paradigms.bugg2011 import Bugg2011
from lvoc.paradigms.krebs2010 import Krebs2010
from lvoc.paradigms.lin2016 import Lin2016
from lvoc.paradigms.shortcuts import fit, log_likelihood, predict, simulate

__all__ = [
    "Braem2012",
    "Bugg2008",
    "Bugg2011",
    "Controller",
    "Krebs2010",
    "Lin2016",
    "Paradigm",
    "SequenceParadigm",
    "fit",
    "log_likelihood",
    "predict",
    "simulate",
]
