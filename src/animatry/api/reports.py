"""Read an experiment's results, and write its report."""

import re
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock

from animatry.api.parts import Brains, brains_by_name
from animatry.brains import Brain
from animatry.experiment.identity import Fingerprint
from animatry.experiment.store.locks import exclusive
from animatry.experiment.store.manifest import MANIFEST, Manifest
from animatry.experiment.store.results import Results, labels_for
from animatry.experiment.store.tables import NAMES, rewrite_tables
from animatry.storage import Location, write_text

PARTIAL_PAGE = "report-partial.html"


def load(
    folder: Location | Sequence[Location] | Mapping[str, Location], brain: Brains = None
) -> Results:
    """An experiment's results, such as those in results/reaching, whether finished or not.

    Several folders are joined, and labelled by their names or by the keys of a mapping. A folder
    holds no code, so controllers of your own brain can be run only if `brain` is given: an object,
    a class, a file, or a list of those.
    """
    results = _opened(folder)
    if not (offered := brains_by_name(brain)):
        return results
    held = {c: results.settings(c).get("controller.name", "network") for c in results.conditions}
    if not offered.keys() & set(held.values()):
        raise ValueError(
            f"these results are of {', '.join(dict.fromkeys(held.values()))}, "
            f"not of {', '.join(offered)}"
        )
    brains = {condition: offered[name] for condition, name in held.items() if name in offered}
    for change in dict.fromkeys(x for c, b in brains.items() for x in _changes(results, c, b)):
        warnings.warn(f"{change}, so the controllers may not behave as they did", stacklevel=2)
    return results.with_brains(brains)


def _changes(results: Results, condition: str, brain: Any) -> list[str]:
    """How a brain's code differs from that with which a condition evolved."""
    identity = results.identity(condition)
    root = brain if isinstance(brain, Brain) else brain.model_construct()
    return [
        f"{name} has changed since the experiment"
        for name, held in Fingerprint(root, "it").lasting.items()
        if identity and identity.code.get(f"{name} in the controller", held) != held
    ]


def _opened(folder: Location | Sequence[Location] | Mapping[str, Location]) -> Results:
    if isinstance(folder, str | PathLike):
        return Results.load({"": Path(folder)})
    if isinstance(folder, Mapping):
        if not all(isinstance(label, str) and label for label in folder):
            raise ValueError("each folder's label must be some text")
        return Results.load({label: Path(path) for label, path in folder.items()})
    return Results.load(labels_for([Path(path) for path in folder]))


def write_report(folder: Location) -> list[Path]:
    """Rebuild the tables, figures and page of an experiment's folder, or of each inside it.

    An experiment that is still running, was stopped or is being extended gets only
    report-partial.html, which shows how far it is. That takes no lock and changes no other file.
    The one exception is an extension whose finished report is missing, which gets that as well.
    Returns the pages that were written.
    """
    folder = Path(folder)
    inside = [] if (folder / MANIFEST).exists() else sorted(folder.glob(f"*/{MANIFEST}"))
    every = [load(path.parent) for path in inside] or [load(folder)]
    pages = [page for results in every for page in _write_pages(results)]
    if any(page.name != PARTIAL_PAGE for page in pages):
        write_index(folder if inside else folder.resolve().parent)
    return pages


def _write_pages(results: Results) -> list[Path]:
    folder = results.folder
    lacks_report = results.extension is not None and not (folder / "report.html").exists()
    finished = [write_page(folder)] if lacks_report else []  # first, so that it can be linked to
    partial = _write_partial_page(results)
    return [*finished, partial] if partial else [_rebuild(folder)]


def _in_progress(results: Results) -> bool:
    """Runs may all have ended with no command to say so, as when they are gathered by hand."""
    if results.extension is not None:
        return True
    return not results.finished and "unfinished" in set(results.runs["status"])


def _write_partial_page(results: Results) -> Path | None:
    """Gives None if the experiment has finished, even if it did so in the meantime."""
    if not _in_progress(results):
        return None
    from animatry.report.in_progress import partial_page  # Matplotlib is slow to import

    path, extension = results.folder / PARTIAL_PAGE, results.extension
    write_text(path, partial_page(extension or results, extends=extension is not None))
    # A run deletes this page once it has finished, which may have been before the page was there.
    return path if _in_progress(load(results.folder)) else None


def _rebuild(folder: Path) -> Path:
    with exclusive(folder):
        remove_partial_page(folder)
        rewrite_tables(folder)
        return write_page(folder)


def remove_partial_page(folder: Path) -> None:
    (folder / PARTIAL_PAGE).unlink(missing_ok=True)


def write_page(folder: Path) -> Path:
    """The report of a folder's finished plan."""
    from animatry.report import page  # Matplotlib is slow to import
    from animatry.studies.findings import findings_of

    results = Results.load({"": folder}, partial=False)  # only complete runs are evidence
    with exclusive(folder):
        return page.write_page(results, findings_of(results))


def remove_stale_page(folder: Path) -> bool:
    """Delete a report that is of earlier tables, with its figures and tables, and say if so."""
    if not (path := folder / "report.html").exists():
        return False
    page = path.read_text("utf-8")
    if f'content="{Manifest.read(folder).edition}"' in page:
        return False
    for name in re.findall(r'id="exhibit-([\w-]+)"', page):
        tables = [] if name in NAMES else [f"tables/{name}.csv"]
        for file in *(f"figures/{name}.{kind}" for kind in ("png", "pdf", "csv")), *tables:
            (folder / file).unlink(missing_ok=True)
    (folder / "claims.json").unlink(missing_ok=True)
    path.unlink()
    return True


def write_index(parent: Path) -> None:
    """Experiments that end together may share the folder, so they take turns."""
    from animatry.report import page

    with FileLock(parent / ".index.lock"):
        page.write_index(parent)
