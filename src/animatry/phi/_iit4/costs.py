"""What an IIT 4.0 analysis is expected to take."""

from animatry.budget import Cost
from animatry.phi.quantities import IIT4_STRUCTURE, Quantity
from animatry.phi.substrate import System


def cost(system: System, quantity: Quantity) -> Cost:
    """The CPU time and memory for one quantity of one system in one state."""
    n = min(len(system.nodes), 100)
    if quantity is IIT4_STRUCTURE:
        return Cost(1e-4 + 0.0035 * 5.5 ** (n - 6), 2 * 6.0**n)
    return Cost(3e-5 + 2e-4 * 3.5 ** (n - 6), 8 * 4.0**n)
