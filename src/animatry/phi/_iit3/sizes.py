"""What a layout alone says of the time and memory that its search takes."""

import numpy as np

from animatry.phi._iit3.layout import Layout
from animatry.phi._iit3.workspace import MOST_KEPT
from animatry.phi._subsets import Floats


def mechanism_seconds(layout: Layout) -> Floats:
    """A typical time to find each mechanism's concept, which grows with the units that it hears."""
    members = layout.mechanisms[:, None] >> np.arange(len(layout.inputs)) & 1
    heard = np.bitwise_count(np.bitwise_or.reduce(members * layout.inputs, axis=1))
    return np.asarray(2e-7 + 6e-8 * 3.0**heard + 1e-9 * 2.0 ** (heard + members.sum(axis=1)))


def room(layout: Layout) -> tuple[float, float]:
    """The bytes of the model with its cuts, and those of each thread's scratch."""
    n, vertices = len(layout.inputs), 2.0**layout.axes
    count, purviews, padded = len(layout.mechanisms), len(layout.purviews), -(-n // 8) * 8
    likelihoods = (3.0 ** np.bitwise_count(layout.inputs)).sum()
    shared = (12 + n) * 2.0**n + likelihoods + count * (9 + purviews / 2)
    causes: float = n * layout.table + len(layout.parts) * (purviews + 1) * padded
    weights = len(layout.parts) * layout.table
    causes += weights if weights <= MOST_KEPT else 2 * vertices
    cubes = vertices * (7 + layout.axes + vertices / 64)
    transport = count * (3 * count + 4 * padded + 23 + 2 * vertices * (layout.axes == n))
    return 8 * float(shared), 8 * (causes + cubes + transport)
