"""Information in time series: what signals share, store and transfer, and their integration."""

# A module that holds kernels is imported where they are called, so that this need not load Numba.
from animatry.information.course import Course
from animatry.information.dynamics import (
    entropy,
    mutual_information,
    predictive_information,
    representation,
    sensor_motor,
    storage,
    transfer_entropy,
)
from animatry.information.integrated.atoms import Atoms, PairAtoms
from animatry.information.integrated.covariances import Covariances
from animatry.information.integrated.integration import integration
from animatry.information.integrated.phiid import phiid, phiid_pairs
from animatry.information.integrated.result import Integration
from animatry.information.parts import Decomposition, decomposition
from animatry.information.rank import Singular
from animatry.information.value import Baseline, Value

__all__ = [
    "Atoms",
    "Baseline",
    "Course",
    "Covariances",
    "Decomposition",
    "Integration",
    "PairAtoms",
    "Singular",
    "Value",
    "decomposition",
    "entropy",
    "integration",
    "mutual_information",
    "phiid",
    "phiid_pairs",
    "predictive_information",
    "representation",
    "sensor_motor",
    "storage",
    "transfer_entropy",
]
