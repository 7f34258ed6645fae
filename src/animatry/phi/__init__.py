"""Exact integrated information, from a transition probability matrix or from a recording."""

from animatry.phi.averages import TimeAverage, time_average
from animatry.phi.batches import batch
from animatry.phi.concepts import Concept, Cut, IIT3Result, PhiRange, iit3
from animatry.phi.condensation import complexes, major_complex
from animatry.phi.distinctions import Block, IIT4Result, iit4
from animatry.phi.estimation import Estimate, estimate, surrogate
from animatry.phi.systems import Distinction, UnreachableState
from animatry.phi.tpms import as_tpm, independence_loss

__all__ = [
    "Block",
    "Concept",
    "Cut",
    "Distinction",
    "Estimate",
    "IIT3Result",
    "IIT4Result",
    "PhiRange",
    "TimeAverage",
    "UnreachableState",
    "as_tpm",
    "batch",
    "complexes",
    "estimate",
    "iit3",
    "iit4",
    "independence_loss",
    "major_complex",
    "surrogate",
    "time_average",
]
