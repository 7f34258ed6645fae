"""Ways to select. Each sees ids and scores, and no gene, so it serves every kind of genome."""

from animatry.evolution.selection.contract import Keeper, Selection, Selector
from animatry.evolution.selection.map_elites import MapElites
from animatry.evolution.selection.novelty import Novelty
from animatry.evolution.selection.pareto import Pareto
from animatry.evolution.selection.simple import AtRandom, ByFitness

SELECTIONS: dict[str, type[Selection]] = {
    kind.name: kind for kind in (ByFitness, Pareto, Novelty, MapElites, AtRandom)
}
"""The selections, by their names in an experiment."""

__all__ = [
    "SELECTIONS",
    "AtRandom",
    "ByFitness",
    "Keeper",
    "MapElites",
    "Novelty",
    "Pareto",
    "Selection",
    "Selector",
]
