"""The windows that a survey has finished, kept in a file so that it can go on after a stop."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from animatry.phi.surveys.gauges import Gauge, Measurement
from animatry.signals.recording import Recording
from animatry.storage import Location

_HEADING = b"animatry survey checkpoint"
_DIGEST = "_digest"  # Where a row holds it until its value comes. The table has no such column.


class Checkpoint:
    """A line for each value, under a digest of its samples and of all else that it depends on.
    So a value is never taken for that of other data or options. With no path, nothing is kept."""

    def __init__(self, path: Location | None, gauge: Gauge) -> None:
        self._path, self._known = None if path is None else Path(path), dict[str, Measurement]()
        self._method = version("animatry"), gauge.name, gauge.surrogate, gauge.surrogates
        self._options = sorted(gauge.options.items())
        if self._path is None:
            return
        if callable(gauge.surrogate):
            raise ValueError(
                "a checkpoint could not tell if your surrogate function had changed: leave it out"
            )
        with self._path.open("a+b") as file:
            file.seek(0)
            if (first := file.readline(2 * len(_HEADING))).strip() != _HEADING:
                if first:
                    raise ValueError(f"{path} is not a survey's checkpoint: name a new file")
                file.write(_HEADING)
            for line in file:
                with suppress(ValueError):  # A stop may have cut a line short.
                    digest, self._known[digest] = json.loads(line)

    def recall(self, row: dict[str, Any], window: Recording, *choices: Any) -> Measurement | None:
        """The value of a window, if it is known. The row is marked, for `keep`."""
        if self._path is None:
            return None
        layout = [(trial.shape, trial.dtype.str) for trial in window.trials]
        facts = self._method, self._options, window.labels, layout, choices
        digest = hashlib.sha256(json.dumps(facts, default=_plain).encode())
        for trial in window.trials:
            digest.update(trial.tobytes())
        row[_DIGEST] = digest.hexdigest()
        return self._known.get(row[_DIGEST])

    def keep(self, rows: Sequence[dict[str, Any]], measurements: Sequence[Measurement]) -> None:
        """A cause is not kept, since it may be a budget that has since been raised."""
        if self._path is not None:
            with self._path.open("a", encoding="utf-8") as file:
                for row, measurement in zip(rows, measurements, strict=True):
                    if "cause" not in measurement:
                        file.write("\n" + json.dumps([row[_DIGEST], measurement]))


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)
