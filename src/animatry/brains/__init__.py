"""Kinds of controller: the contract, the brains built on it, and weighted-sum networks."""

from animatry.brains.brain import Brain
from animatry.brains.catalogue import BRAINS
from animatry.brains.cohort import Cohort
from animatry.brains.ctrnn import Ctrnn
from animatry.brains.genes import Bytes, Gene
from animatry.brains.gru import Gru
from animatry.brains.markov import Markov
from animatry.brains.phasor import Phasor
from animatry.brains.phenotype import Phenotype
from animatry.brains.plastic import Plastic
from animatry.brains.script import Script

__all__ = [
    "BRAINS",
    "Brain",
    "Bytes",
    "Cohort",
    "Ctrnn",
    "Gene",
    "Gru",
    "Markov",
    "Phasor",
    "Phenotype",
    "Plastic",
    "Script",
]
