"""The brains that experiments and files know by name."""

from animatry.brains.brain import Brain
from animatry.brains.ctrnn import Ctrnn
from animatry.brains.gru import Gru
from animatry.brains.markov import Markov
from animatry.brains.phasor import Phasor
from animatry.brains.plastic import Plastic

BRAINS: dict[str, type[Brain]] = {
    brain.name: brain for brain in (Ctrnn, Gru, Plastic, Phasor, Markov)
}
