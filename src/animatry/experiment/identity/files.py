"""The data files that the user's code reads, found by watching it."""

import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from animatry.engine.faults import is_library

WRITTEN = ""
"""In place of a digest, for a log or a cache that the code itself writes."""
_NOT_DATA = (".py", ".pyc", ".nbi", ".nbc")
_watchers: ContextVar[tuple[tuple[dict[str, bool], frozenset[FrameType]], ...]] = ContextVar(
    "watchers", default=()
)


class DataFiles:
    """Files by their place in a project, or by their whole path if they lie outside it."""

    def __init__(self, project: Path, digests: Mapping[str, str] | None = None) -> None:
        self.project = project.resolve()
        self.digests = dict(digests or {})

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Add the files that the user's code opens inside this block."""
        _install_hook()
        written: dict[str, bool] = {}
        token = _watchers.set((*_watchers.get(), (written, frozenset(_frames(sys._getframe())))))
        try:
            yield
        finally:
            _watchers.reset(token)
        for name, was_written in written.items():
            path = Path(name).resolve()
            if path.is_file() and not (is_library(name) or path.parts[1] in ("proc", "sys")):
                inside = path.is_relative_to(self.project)
                key = (path.relative_to(self.project) if inside else path).as_posix()
                if self.digests.get(key) != WRITTEN:
                    self.digests[key] = WRITTEN if was_written else _digest(path)

    @property
    def inputs(self) -> list[str]:
        """The files that the code reads, and does not write."""
        return [name for name, held in self.digests.items() if held != WRITTEN]

    def changed_since(self, before: Mapping[str, str]) -> Iterator[str]:
        """The files of an earlier record that no longer hold what they did."""
        now = _by_content(self.digests)
        for name, held in before.items():
            if held != WRITTEN and (Path(name).name, held) not in now:
                path = self.project / name
                if not path.is_file():
                    yield f"the data file {name} is gone"
                elif _digest(path) != held:
                    yield f"the data file {name} changed"

    def added_to(self, before: Mapping[str, str]) -> Iterator[str]:
        """The files that an earlier record lacks."""
        known = {Path(name).name for name, held in before.items() if held == WRITTEN}
        for name, held in self.digests.items():
            moved = (Path(name).name, held) in _by_content(before)
            if held != WRITTEN and not (name in before or moved or Path(name).name in known):
                yield f"the data file {name} is new"


def _by_content(digests: Mapping[str, str]) -> set[tuple[str, str]]:
    return {(Path(name).name, held) for name, held in digests.items()}


def _digest(path: Path) -> str:
    status = path.stat()
    return _digest_when(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _digest_when(path: Path, *_: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_audit)


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not (watchers := _watchers.get()) or isinstance(arguments[0], int):
        return
    name, writes = os.fsdecode(arguments[0]), bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if name.endswith(_NOT_DATA):
        return
    for written, outside in watchers:
        if _is_users_doing(sys._getframe(1), outside):
            name = str(Path(name).absolute())
            written[name] = written.get(name, False) or writes


def _is_users_doing(innermost: FrameType, outside: frozenset[FrameType]) -> bool:
    """Whether the user's code asked for this, other than by importing a library."""
    for frame in _frames(innermost):
        if frame in outside or frame.f_code.co_filename.startswith("<frozen importlib"):
            return False
        if not is_library(frame.f_code.co_filename):
            return True
    return False


def _frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back
