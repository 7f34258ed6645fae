"""Exact integrated information, from a transition probability matrix or from a recording."""

from animatry.phi.averages import TimeAverage, time_average
from animatry.phi.batches import batch
from animatry.phi.concepts import Concept, Cut, IIT3Result, iit3
from animatry.phi.estimation import Estimate, estimate, surrogate
from animatry.phi.systems import UnreachableState
from animatry.phi.tpms import as_tpm, independence_loss

__all__ = [
    "Concept",
    "Cut",
    "Estimate",
    "IIT3Result",
    "TimeAverage",
    "UnreachableState",
    "as_tpm",
    "batch",
    "estimate",
    "iit3",
    "independence_loss",
    "surrogate",
    "time_average",
]
