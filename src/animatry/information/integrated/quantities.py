"""The Gaussian measures by name, with what each costs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from animatry.information.integrated.system import Floats, Parts, System


@dataclass(frozen=True)
class Quantity:
    """A measure of integration.

    Attributes:
        bounds: For each partition a lower bound, an upper bound, and the hint that would tighten
            them, given a hint for each.
        seconds: The coefficients of 1, n, n² and n³ in the time for one cut of n channels.
        exhaustive: The most channels at which, by default, every cut is tried.
        near: A short cut to bounds on cuts that lie near one, with NaN where it offers none.
    """

    name: str
    title: str
    bounds: Callable[[System, Parts, Floats], Floats]
    seconds: tuple[float, float, float, float]
    exhaustive: int = 16
    near: Callable[[System, Parts, Parts, float], Floats] | None = None


def _outright(measure: Callable[[System, Parts], Floats]) -> Callable[..., Floats]:
    def bounds(system: System, parts: Parts, hints: Floats) -> Floats:
        values = measure(system, parts)
        return np.column_stack([values, values, hints])

    return bounds


QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        Quantity(
            "mutual_information",
            "mutual information between parts",
            _outright(System.mutual_information),
            (0, 1e-7, 2e-9, 5e-12),
        ),
        Quantity(
            "stochastic_interaction",
            "stochastic interaction",
            _outright(System.stochastic_interaction),
            (0, 1.5e-7, 2.5e-9, 6e-12),
        ),
        Quantity(
            "whole_minus_sum",
            "whole minus sum",
            _outright(System.whole_minus_sum),
            (0, 2e-7, 3e-9, 7e-12),
        ),
        Quantity("phi_r", "Φ_R", _outright(System.phi_r), (0, 3e-7, 6e-9, 2e-11)),
        Quantity(
            "phi_star",
            "Φ*",
            System.phi_star,
            (2e-6, 2e-7, 1.2e-8, 1.3e-10),
            near=System.phi_star_near,
        ),
        Quantity("phi_g", "Φ_G", _outright(System.phi_g), (2e-5, 5e-6, 3e-7, 3e-9), 12),
    )
}
_SHORT = {
    "mi": "mutual_information",
    "si": "stochastic_interaction",
    "wms": "whole_minus_sum",
}


def named(measure: str) -> Quantity:
    if not isinstance(measure, str) or _SHORT.get(measure, measure) not in QUANTITIES:
        raise ValueError(f"there is no measure {measure!r}; there are {', '.join(QUANTITIES)}")
    return QUANTITIES[_SHORT.get(measure, measure)]
