"""The sets of units that could be complexes. Neither theory finds any other set integrated."""

import numpy as np
from numpy.typing import NDArray

from animatry.phi.quantities import IIT4_STRUCTURE, Quantity
from animatry.phi.substrate import System, Units


def candidates(network: System, quantity: Quantity) -> NDArray[np.intp]:
    """The masks, over `network.nodes`, of the sets that are strongly connected."""
    from animatry.phi._subsets.connectivity import connected_sets

    if quantity is IIT4_STRUCTURE:
        raise ValueError('complexes are chosen by φ_s, not by Φ: use measure="iit4"')
    nodes, levels = list(network.nodes), network.levels(tuple(range(len(network.state))))
    inputs = np.zeros(len(nodes), np.int64)
    columns = network.tpm.reshape(len(network.tpm), len(levels), -1)[:, nodes]
    for bit, sender in enumerate(nodes):
        below = int(np.prod(levels[:sender]))
        table = columns.reshape(-1, levels[sender], below, *columns.shape[1:])
        feeds = (table[:, 1:] != table[:, :1]).any(axis=(0, 1, 2, 4))
        inputs |= (feeds if network.cm is None else feeds & network.cm[sender, nodes]) << bit
    return np.flatnonzero(connected_sets(inputs))


def units_of(network: System, mask: int) -> Units:
    return tuple(node for bit, node in enumerate(network.nodes) if mask >> bit & 1)
