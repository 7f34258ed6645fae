"""One mechanism's cause over one purview."""

from animatry.lanes.cache import kernel
from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.causes import cause_reach, least_partition, partition_phi
from animatry.phi._iit3.emd import millionths
from animatry.phi._iit3.pointers import joined
from animatry.phi._iit3.repertoires import enter, fill_bias, fill_factors
from animatry.phi._iit3.workspace import Model, Scratch, new_scratch
from animatry.phi._subsets import EMPTY


@kernel
def examine(model: Model, purview: int, partition: bool) -> tuple[int, int, int]:
    """For a model of one mechanism, in millionths: its cause information over the purview; or
    else its φ, with the mechanism and purview of the first part that gives that."""
    return _examine(model, new_scratch(model), purview, partition)


@deferred_helper
def _examine(model: Model, scratch: Scratch, purview: int, partition: bool) -> tuple[int, int, int]:
    work, mechanism = joined(model, scratch), model.mechanisms[1]
    enter(work, EMPTY)
    if not partition:
        fill_factors(work)
        return millionths(cause_reach(work, mechanism, purview)), 0, 0
    fill_bias(work, mechanism)
    least = least_partition(work, mechanism, purview, mechanism & -mechanism, EMPTY, EMPTY)
    m1, z1 = EMPTY, purview & -purview
    while partition_phi(work, mechanism, purview, m1, z1, least + 1) > least:
        z1 = (z1 - purview) & purview
        if not z1:
            m1 = (m1 - mechanism) & mechanism
    return least, m1, z1
