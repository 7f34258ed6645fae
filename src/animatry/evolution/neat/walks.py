"""What can be reached from where in a genome."""

import numpy as np
from numpy.typing import NDArray

from animatry.evolution.neat.genes import NEURON, Genes
from animatry.lanes.cache import helper

Flags = NDArray[np.uint8]
"""Scratch space with an entry for each marking."""
_FED, _HEARD = 1, 2  # a neuron that a walk reaches forwards, and backwards


@helper
def prune(genome: Genes, inputs: int, outputs: int, flags: Flags) -> int:
    """Drop whatever lies on no walk from an input to an output, and give the new size."""
    fixed = inputs + outputs
    for g in range(len(genome)):
        flags[genome[g].marking] = _FED if g < inputs else _HEARD if g < fixed else 0
    _spread(genome, flags, np.bool_(True))
    size = fixed
    for g in range(fixed, len(genome)):
        gene = genome[g]
        if gene.source == NEURON:
            useful = flags[gene.marking] == _FED | _HEARD
        else:
            useful = flags[gene.source] & _FED != 0 and flags[gene.target] & _HEARD != 0
        if useful:
            genome[size] = gene
            size += 1
    return size


@helper
def runs_backwards(
    genome: Genes, source: int, target: int, inputs: int, outputs: int, flags: Flags
) -> bool:
    """Whether such a connection would leave an output or close a loop of immediate ones."""
    if source < inputs + outputs:
        return source >= inputs
    for g in range(len(genome)):
        flags[genome[g].marking] = _FED if genome[g].marking == target else 0
    _spread(genome, flags, np.bool_(False))
    return bool(flags[source])


@helper
def _spread(genome: Genes, flags: Flags, through_delays: np.bool_) -> None:
    """Carry `_FED` forwards and `_HEARD` backwards along connections, as far as they go."""
    changed = True
    while changed:
        changed = False
        for g in range(len(genome)):
            gene = genome[g]
            if gene.source != NEURON and (through_delays or not gene.delayed):
                source, target = flags[gene.source], flags[gene.target]
                if source & ~target & _FED or target & ~source & _HEARD:
                    flags[gene.target] |= source & _FED
                    flags[gene.source] |= target & _HEARD
                    changed = True
