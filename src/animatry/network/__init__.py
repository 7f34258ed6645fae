"""Controllers: their one form, their update step and their files."""

from animatry.network.network import Network
from animatry.network.population import Population

__all__ = ["Network", "Population"]
