"""The tidy tables of an experiment, gathered from its runs' folders."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from animatry.experiment.store.ancestry import LINEAGE
from animatry.experiment.store.arrays import DamagedFile, under
from animatry.experiment.store.manifest import Manifest, Plan
from animatry.experiment.store.run_folder import RunFolder
from animatry.storage import replacing

NAMES = ("generations", "individuals", "champions", "runs", LINEAGE)
RUN = ["condition", "run"]
"""The columns that say which run a row is of."""
Tables = dict[str, pd.DataFrame]


def gather(folder: Path, plan: Plan, partial: bool = False) -> Tables:
    """The rows of complete runs and, if `partial`, the generations so far of the others."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in NAMES}
    for name, condition in plan.conditions.items():
        for run in range(plan.header.runs):
            files = RunFolder.of(folder, name, run)
            if rows := files.rows(condition.key):
                tables: dict[str, Any] = {table: x for table in NAMES if (x := under(rows, table))}
            else:
                tables = _so_far(files, condition.settings["generations"], partial)
            for table, columns in tables.items():
                parts[table].append(pd.DataFrame({"condition": name, "run": run} | columns))
    empty = pd.DataFrame(columns=[*RUN, "generation"])
    return {name: pd.concat(x, ignore_index=True) if x else empty for name, x in parts.items()}


def _so_far(files: RunFolder, most: int, partial: bool) -> dict[str, Any]:
    tables, reached = {}, 0
    with suppress(DamagedFile):  # the run's error says so, or will when it is next tried
        if checkpoint := files.checkpoint():
            reached = min(checkpoint.generations, most)
            if partial:
                log = {name: x[:reached] for name, x in files.chronicle(checkpoint).log.items()}
                tables["generations"] = {"generation": np.arange(reached)} | log
    cause = (files.error or "").partition("\n")[0]
    status, note = ("failed", f"error: {cause}") if cause else ("unfinished", "")
    return tables | {"runs": {"status": [status], "generations": reached, "note": note}}


def publish(folder: Path) -> bool:
    """Make the latest plan, whose runs have all ended, the one that the tables are of.

    It is not done if a run that is in the tables would leave them, having failed since.
    """
    manifest = Manifest.read(folder)
    tables = gather(folder, plan := manifest.latest)
    if not _covers(finished := _complete(tables), manifest):
        return False
    manifest = manifest.but(plan, extension=None, finished=finished, tabled=False)
    manifest.write(folder)
    for name, runs in finished.items():
        for run in runs:
            RunFolder.of(folder, name, run).settle(plan.conditions[name].key)
    write_tables(folder, tables)
    manifest.but(tabled=True).write(folder)
    return True


def rewrite_tables(folder: Path) -> None:
    """Write the tables afresh from the runs, unless they hold runs whose own files are gone."""
    manifest = Manifest.read(folder)
    tables = gather(folder, manifest)
    if _covers(_complete(tables), manifest):
        write_tables(folder, tables)


def _complete(tables: Tables) -> dict[str, dict[int, int]]:
    complete: dict[str, dict[int, int]] = {}
    for row in tables["runs"].query("status == 'complete'").itertuples():
        complete.setdefault(row.condition, {})[int(row.run)] = int(row.generations)
    return complete


def _covers(complete: dict[str, dict[int, int]], manifest: Manifest) -> bool:
    earlier = (manifest.finished or {}).items()
    return all(runs.keys() <= complete.get(name, {}).keys() for name, runs in earlier)


def write_tables(folder: Path, tables: Tables) -> None:
    (folder / "tables").mkdir(exist_ok=True)
    for name, table in tables.items():
        if name == LINEAGE and table.empty:
            table_file(folder, name).unlink(missing_ok=True)
        else:
            with replacing(table_file(folder, name)) as file:
                table.to_csv(file, index=False, lineterminator="\n")


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    write_tables(folder, {name: table})


def table_file(folder: Path, name: str) -> Path:
    return folder / "tables" / f"{name}.csv"


def read_table(folder: Path, name: str) -> pd.DataFrame:
    if not (path := table_file(folder, name)).is_file():
        raise ValueError(f"{path} is not there. Finish the runs, or run `animatry report`")
    # In a table of controllers, a column called note would be one of the task's scores.
    notes = {} if name in ("champions", "individuals", LINEAGE) else {"note": ""}
    return pd.read_csv(
        path,
        dtype=dict.fromkeys(["condition", *notes], str),
        keep_default_na=False,  # a condition may be called NA or None
        na_values=[""],
    ).fillna(notes)
