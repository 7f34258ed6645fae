"""What evolved: loops, modularity, lesions, prediction and Φ. `statistics` compares runs."""

from animatry.measures.causes import Causes, action_causes, action_chain
from animatry.measures.damage import lesion
from animatry.measures.exact_phi import Phi, controller_phi
from animatry.measures.foresight import Foresight, foresight, foresight_course
from animatry.measures.gaussian import GaussianIntegration, gaussian_integration
from animatry.measures.information import Information, controller_information
from animatry.measures.lesions import MemoryLesion, lesion_table
from animatry.measures.loops import Loops, count_loops
from animatry.measures.measure import Measure
from animatry.measures.modularity import Modularity, modularity, modules
from animatry.measures.predictability import Predictability, predictability
from animatry.measures.prediction import Prediction, lead_course, prediction
from animatry.measures.structure import CausalStructure, causal_structure

MEASURES: dict[str, type[Measure]] = {
    "loops": Loops,
    "modularity": Modularity,
    "phi": Phi,
    "integration": GaussianIntegration,
    "structure": CausalStructure,
    "causes": Causes,
    "memory": MemoryLesion,
    "prediction": Prediction,
    "predictability": Predictability,
    "information": Information,
    "foresight": Foresight,
}
"""The built-in measures, by their names in an experiment."""

__all__ = [
    "MEASURES",
    "CausalStructure",
    "Causes",
    "Foresight",
    "GaussianIntegration",
    "Information",
    "Loops",
    "Measure",
    "MemoryLesion",
    "Modularity",
    "Phi",
    "Predictability",
    "Prediction",
    "action_causes",
    "action_chain",
    "causal_structure",
    "controller_information",
    "controller_phi",
    "count_loops",
    "foresight",
    "foresight_course",
    "gaussian_integration",
    "lead_course",
    "lesion",
    "lesion_table",
    "modularity",
    "modules",
    "predictability",
    "prediction",
]
