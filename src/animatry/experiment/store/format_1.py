"""Reading folders in format 1.

A run's whole history lay in its checkpoint, and each derived file had a fixed name and a stamp.
"""

import csv
from contextlib import suppress
from pathlib import Path
from typing import Any

from animatry.experiment.identity import FOUNDERS, digest, placeless
from animatry.experiment.store.arrays import Arrays, load_if_whole


def upgraded(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A manifest as format 2 holds it. Its digests of bytecode say nothing any more."""
    identities, seed = {}, document["header"]["seed"]
    for name, condition in document["conditions"].items():
        evolved = condition.pop("evolved")
        identities[name] = {
            "seed": seed,
            "settings": {k: placeless(x) for k, x in evolved.items() if not k.startswith("the ")},
            "code": {FOUNDERS: evolved.get(FOUNDERS, digest([]))},
            "unread": ["task", "optimiser", "fitness"],
        }
    finished = _finished(folder / "tables" / "runs.csv")
    return document | {
        "identities": identities,
        "finished": finished,
        "tabled": finished is not None,
    }


def _finished(table: Path) -> dict[str, dict[int, int]] | None:
    """Only the tables show what was finished, as an extension overwrote the manifest."""
    if not table.is_file():
        return None
    finished: dict[str, dict[int, int]] = {}
    with table.open(encoding="utf-8-sig", newline="") as file, suppress(KeyError, ValueError):
        rows = list(csv.DictReader(file))
        for row in rows:
            if row["status"] == "complete":
                finished.setdefault(row["condition"], {})[int(row["run"])] = int(row["generations"])
        return finished if finished or all(row["status"] == "failed" for row in rows) else None
    return None


def rows(run: Path, key: str) -> Arrays | None:
    arrays = derived(run, "rows")
    return arrays if arrays and arrays.pop(".key", None) == key else None


def derived(run: Path, name: str) -> Arrays | None:
    return load_if_whole(run / f"{name}.npz")


def derived_files(run: Path) -> list[Path]:
    names = "rows.npz", "tests.npz", "replays.npz", "measure-*.npz"
    return [path for name in names for path in run.glob(name)]
