"""The tidy tables of an experiment, from its runs' folders."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from animatry.experiment.analysing import is_individual
from animatry.experiment.folder import DamagedFile
from animatry.experiment.run import Outcome, Run
from animatry.experiment.running import ERROR
from animatry.storage import write_text

NAMES = ("generations", "individuals", "champions", "runs")


def outcome_of(run: Run) -> Outcome | None:
    """What a run came to, if it is complete."""
    try:
        next(run.jobs())
    except StopIteration as finished:
        outcome: Outcome = finished.value
        return outcome
    except DamagedFile:
        pass  # driving the run reported it
    return None


def write_tables(folder: Path, runs: Sequence[Run]) -> None:
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in NAMES}
    for run in runs:
        outcome = outcome_of(run)
        tables = _of_outcome(run, outcome) if outcome else {}
        for name, columns in (tables | {"runs": _status(run, outcome)}).items():
            parts[name].append(
                pd.DataFrame({"condition": run.condition.name, "run": run.number} | columns)
            )
    for name, frames in parts.items():
        empty = pd.DataFrame(columns=["condition", "run", "generation"])
        write_table(folder, name, pd.concat(frames) if frames else empty)


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    (folder / "tables").mkdir(exist_ok=True)
    write_text(folder / "tables" / f"{name}.csv", table.to_csv(index=False, lineterminator="\n"))


def _status(run: Run, outcome: Outcome | None) -> dict[str, Any]:
    if outcome:
        notes = "; ".join(outcome.history.notes)
        return {"status": ["complete"], "generations": outcome.history.generations, "note": notes}
    if not (run.folder / ERROR).exists():
        return {"status": ["unfinished"], "generations": 0, "note": ""}
    cause = (run.folder / ERROR).read_text("utf-8").partition("\n")[0]
    return {"status": ["failed"], "generations": 0, "note": f"error: {cause}"}


def _of_outcome(run: Run, outcome: Outcome) -> dict[str, dict[str, Any]]:
    stored, condition = outcome.stored, run.condition
    sizes = {"hidden": stored.networks.hidden, "connections": stored.networks.connections}
    known = outcome.validation | sizes

    def rows(chosen: Any) -> dict[str, Any]:
        return {
            name: values[chosen]
            for name, values in ({"generation": stored.generation} | known).items()
        }

    sparse = [m.columns(n) for n, m in condition.measures.items() if m.of != "generations"]
    bests = rows(stored.rank == 0)
    generations = {"generation": bests.pop("generation")} | outcome.history.log
    generations["best_validation_fitness"] = bests.pop("fitness")
    generations |= {f"best_{n}": x for n, x in bests.items() if not any(n in c for c in sparse)}

    chosen = is_individual(condition, stored)
    individuals = {"generation": stored.generation[chosen], "rank": stored.rank[chosen]} | rows(
        chosen
    )
    champion = rows(np.array([outcome.champion]))
    champion |= outcome.test | {"validation_fitness": champion["fitness"]}
    return {"generations": generations, "individuals": individuals, "champions": champion}
