"""The sets of units that could be complexes. Neither theory finds any other set integrated."""

import numpy as np
from numpy.typing import NDArray

from animatry.phi.quantities import IIT4_STRUCTURE, Quantity
from animatry.phi.substrate import System


def candidates(network: System, quantity: Quantity) -> NDArray[np.intp]:
    """The masks, over `network.nodes`, of the sets that are strongly connected."""
    from animatry.phi._subsets.connectivity import connected_sets, wiring_among

    if quantity is IIT4_STRUCTURE:
        raise ValueError('complexes are chosen by φ_s, not by Φ: use measure="iit4"')
    n, nodes = len(network.state), np.array(network.nodes, np.int64)
    tpm = np.ascontiguousarray(network.tpm).reshape(len(network.tpm), n, -1)
    feeds = wiring_among(tpm, np.array(network.sizes or [2] * n, np.int64), nodes)
    if network.cm is not None:
        feeds &= network.cm[nodes[:, None], nodes]
    return connected_sets((1 << np.arange(len(nodes))) @ feeds).nonzero()[0]
