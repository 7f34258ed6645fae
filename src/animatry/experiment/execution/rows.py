"""A complete run's share of each table."""

from typing import Any

import numpy as np

from animatry.evolution.selection import ByFitness
from animatry.experiment.condition import Condition
from animatry.experiment.execution.analysis import is_individual
from animatry.experiment.execution.stagnation import stagnation
from animatry.experiment.store.arrays import Arrays, prefixed, under
from animatry.experiment.store.chronicle import NOT_KEPT, Chronicle


def rows_of(
    condition: Condition,
    stored: Chronicle,
    solved: bool,
    notes: tuple[str, ...],
    tests: Arrays,
    measured: Arrays,
) -> Arrays:
    """`tests` and `measured` have a value for each stored network."""
    sizes = {"hidden": stored.hidden, "connections": stored.connections}
    known = {"generation": stored.generation} | under(tests, "validation") | measured | sizes

    def rows(chosen: Any) -> Arrays:
        return {name: values[chosen] for name, values in known.items()}

    sparse = [m.columns(name) for name, m in condition.measures.items() if m.of != "generations"]
    bests = rows(stored.bests)
    del bests["generation"]
    if (missing := stored.bests == NOT_KEPT).any():
        bests = {name: np.where(missing, np.nan, values) for name, values in bests.items()}
    generations = {"generation": np.arange(len(stored.bests))} | stored.log
    generations["best_validation_fitness"] = bests.pop("fitness")
    generations |= {f"best_{n}": x for n, x in bests.items() if not any(n in c for c in sparse)}

    chosen = is_individual(condition, stored)
    individuals = {"generation": stored.generation[chosen], "rank": stored.rank[chosen]}
    champion = rows(tests["champion"][None])
    champion |= under(tests, "test") | {"validation_fitness": champion["fitness"]}
    if not np.isfinite(champion["fitness"]).all():
        notes = (*notes, "the champion's fitness is undefined on the test episodes")
    if isinstance(condition.selection, ByFitness) and not solved:
        notes += stagnation(generations, goal_missed=condition.protocol.stop_at is not None)
    status = {
        "status": "complete",
        "generations": len(stored.log["best_fitness"]),
        "note": "; ".join(notes),
    }
    return (
        prefixed(generations, "generations")
        | prefixed(individuals | rows(chosen), "individuals")
        | prefixed(champion, "champions")
        | prefixed({name: np.array([value]) for name, value in status.items()}, "runs")
    )
