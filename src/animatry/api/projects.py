"""Begin a project of your own."""

import shutil
from pathlib import Path

from animatry import studies
from animatry.storage import Location

_STARTER = Path(__file__).parent / "starter"


def new(folder: Location, study: str | None = None, *, brain: bool = False) -> list[Path]:
    """Write a small working task and its experiment into a folder, for you to edit.

    Returns the files, of which the experiment is the last. No file is ever overwritten.

    Args:
        study: Write only a copy of this study's experiment instead.
        brain: Also write a brain, with an experiment that runs it against a built-in one.
    """
    if study and brain:
        raise ValueError("a new project is either a study's copy or a brain, so ask for only one")
    if study:
        sources = {"experiment.toml": studies.experiment_file(study)}
    else:
        sources = {name: _STARTER / name for name in ["task.py", *["brain.py"] * brain]}
        sources["experiment.toml"] = _STARTER / ("brains.toml" if brain else "experiment.toml")
    copies = {Path(folder) / name: source for name, source in sources.items()}
    if taken := [path for path in copies if path.exists()]:
        raise FileExistsError(f"{taken[0]} already exists, and was left as it is")
    Path(folder).mkdir(parents=True, exist_ok=True)
    return [Path(shutil.copyfile(source, path)) for path, source in copies.items()]
