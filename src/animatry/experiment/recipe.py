"""The command and the files that repeat an experiment."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from animatry.experiment.config.document import flatten
from animatry.experiment.config.parts import Parts
from animatry.experiment.config.sources import helpers_of
from animatry.experiment.config.writing import assignment, experiment_file

MOST_BYTES = 20 * 2**20
"""Of the files that are copied."""
_PRIVATE = re.compile(
    r"^\.|credential|secret|passw|(?<![a-z])(token|api.?key)(?![a-z])|\.(env|key|pem)$",
    re.IGNORECASE,
)
"""The name of a file or folder that is hidden, or that looks as if it held a password or a key."""


@dataclass(frozen=True)
class Recipe:
    """It is taken as the experiment is loaded, so that an edit during the run does not get in."""

    arguments: list[str] = field(default_factory=list)
    """Of `animatry run`, the experiment's file first. There are none if the experiment holds Python
    objects that no file or argument can stand for."""
    files: dict[str, bytes] = field(default_factory=dict)
    """By their relative paths: the experiment's file, and the user's code and data."""
    left_out: list[str] = field(default_factory=list)
    """Files that it also reads, but that are large, private or outside the project."""
    classes: dict[str, str] = field(default_factory=dict)
    """For the name of each class of the user's, how the experiment refers to it."""

    @classmethod
    def of(
        cls,
        document: Mapping[str, Any],
        parts: Parts,
        file: Path | None = None,
        changes: Mapping[str, Any] | None = None,
        quick: bool = False,
    ) -> "Recipe":
        """Of an experiment whose `parts` have been built, from its `file` or else its keywords."""
        changes = flatten(changes or {})
        try:
            text = file.read_bytes() if file else experiment_file(document).encode()
            arguments = [x for change in changes.items() for x in ("--set", assignment(*change))]
        except ValueError:
            return cls()
        folder = (file.parent if file else Path()).resolve()
        named = [Path(name) for name in _files_named([document, changes], folder)]
        # A file that is named as ../task.py keeps its place beside the experiment's folder, and
        # a link is copied to where the link is.
        near = [Path(os.path.normpath(folder / name)) for name in named if not name.is_absolute()]
        root = Path(os.path.commonpath([folder, *(path.parent for path in near)]))
        own = (folder / (file.name if file else "experiment.toml")).relative_to(root).as_posix()
        files, left_out = {own: text}, [str(name) for name in named if name.is_absolute()]
        helpers = [
            helper for path in near if path.suffix == ".py" for helper in helpers_of(path.resolve())
        ]
        for path in dict.fromkeys([*near, *helpers, *(folder / x for x in parts.data_files)]):
            place = path.relative_to(root) if path.is_relative_to(root) else path
            private = any(map(_PRIVATE.search, place.parts))
            room = MOST_BYTES - sum(map(len, files.values()))
            if place.is_absolute() or private or path.stat().st_size > room:
                left_out.append(place.as_posix())
            else:
                files[place.as_posix()] = path.read_bytes()
        arguments = [own, *["--quick"] * quick, *arguments]
        return cls(arguments, files, list(dict.fromkeys(left_out)), parts.references)


def _files_named(value: Any, folder: Path) -> Iterator[str]:
    """The settings that are the names of files, such as a task's or those of `start_from`."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _files_named(item, folder)
    elif isinstance(value, str | Path):
        stem, is_class, _ = str(value).partition(".py:")
        # Path.is_file would raise for text that is too long to be a name.
        if os.path.isfile(folder / (name := stem + ".py" * bool(is_class))):  # noqa: PTH113
            yield name
