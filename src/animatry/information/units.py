"""The units of information. Everything is computed in nats, and converted once."""

import math
from typing import Literal

Unit = Literal["bits", "nats"]

_PER_NAT = {"bits": 1 / math.log(2), "nats": 1.0}


def per_nat(unit: Unit) -> float:
    """What to multiply nats by. Call it before the work, so that a wrong unit costs nothing."""
    if unit not in _PER_NAT:
        raise ValueError(f'unit must be "bits" or "nats", not {unit!r}')
    return _PER_NAT[unit]
