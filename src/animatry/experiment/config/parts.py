"""The parts of a condition, such as its task and its brain, found by name and built."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from animatry.brains import BRAINS, Brain
from animatry.engine import Task
from animatry.evolution import OPTIMISERS, SELECTIONS, Controller, Optimiser, Selection
from animatry.experiment.config.document import NAMED, Flat, nested, section
from animatry.experiment.config.faults import Faults
from animatry.experiment.config.sources import is_source, load_class, source_file
from animatry.experiment.identity import DataFiles
from animatry.measures import MEASURES, Measure
from animatry.settings import Settings
from animatry.tasks import TASKS


class Family(NamedTuple):
    """What may fill one table of an experiment."""

    base: Any
    """The class that a user's own derives from."""
    built_in: Mapping[str, Any]


FAMILIES = {
    "task": Family(Task, TASKS),
    "controller": Family(Brain, {"network": Controller, **BRAINS}),
    "optimiser": Family(Optimiser, OPTIMISERS),
    "selection": Family(Selection, SELECTIONS),
    "measures": Family(Measure, MEASURES),
}


def is_built_in(part: object) -> bool:
    return any(type(part) in family.built_in.values() for family in FAMILIES.values())


class Parts:
    """Builds parts, charging what is wrong to `faults`. Files are relative to `folder`."""

    def __init__(self, folder: Path, faults: Faults) -> None:
        self._folder, self._faults = folder, faults
        self._loaded: dict[tuple[str, type], Any] = {}
        self._read_on_import: dict[type, dict[str, str]] = {}
        self._met = {table: [*FAMILIES[table].built_in.values()] for table in FAMILIES}
        self._left_behind: set[str] = set()
        self.names: dict[str, str] = {}
        """What each table of the present condition holds."""
        self.read: dict[str, DataFiles] = {}
        """The files that each of those has read."""
        self._read_by_each: list[dict[str, DataFiles]] = []

    def begin_condition(self) -> None:
        self.names, self.read = {}, {}
        self._read_by_each.append(self.read)

    @property
    def data_files(self) -> list[str]:
        """Those that any part of any condition has read."""
        every = (files for read in self._read_by_each for files in read.values())
        return sorted({name for files in every for name in files.inputs})

    @property
    def references(self) -> dict[str, str]:
        """For the name of each class that was loaded from a file, the text that asked for it."""
        return {kind.__name__: str(name) for (name, _), kind in self._loaded.items()}

    def overlay(self, base: Flat, changes: Flat) -> Flat:
        """`changes` over `base`. A part of another kind inherits only the settings that it has."""
        merged = dict(base)
        for table in NAMED:
            if (name := changes.get(f"{table}.name")) and (new := self.kind(table, name)):
                old = base.get(f"{table}.name")
                # A file that is replaced need not be there, and then its settings are unknown.
                gone = is_source(old) and not source_file(str(old), self._folder).exists()
                if old is not None and not gone:
                    self.kind(table, old)
                for key in section(base, table):
                    if key != "name" and key.partition(".")[0] not in new.model_fields:
                        del merged[f"{table}.{key}"]
                        if not gone:
                            self._left_behind.add(f"{table}.{key}")
        return merged | changes

    def check_left_behind(self) -> None:
        """A setting that no kind of part has is a slip, even if no condition inherits it."""
        for key in sorted(self._left_behind):
            table, setting, *_ = key.split(".")
            known = {name: None for kind in self._met[table] for name in kind.model_fields}
            if setting not in known:
                self._faults.unknown(key, known)

    @contextmanager
    def trying(self, table: str) -> Iterator[None]:
        """Charge faults to a part, and note the files that it reads."""
        files = self.read.setdefault(table, DataFiles(self._folder))
        with self._faults.of(table), files.watching():
            yield

    def build(self, table: str, flat: Flat, usual: Any = None) -> Any:
        """The part in a table, or None if it is faulty. `usual` is its name if none is given."""
        values = section(flat, table)
        name = values.pop("name", usual)
        if not (kind := self.kind(table, name)):
            return None
        known = [key for key, member in _family(table).built_in.items() if member is kind]
        self.names[table] = known[0] if known else kind.__name__
        self.read[table] = DataFiles(self._folder, self._read_on_import.get(kind))
        self._faults.elsewhere |= {f"{table}.{field}" for field in kind.model_fields}
        with self.trying(table):
            if isinstance(name, Settings):
                return _as_given(name, values)
            return self._faults.build(kind, nested(values, kind), f"{table}.")

    def kind(self, table: str, name: Any) -> Any:
        """The class that a name, a file, a class or an object stands for."""
        kind = self._found(table, name)
        if kind and kind not in (met := self._met[table.partition(".")[0]]):
            met.append(kind)
        return kind

    def _found(self, table: str, name: Any) -> Any:
        base, built_in = _family(table)
        kind = name if isinstance(name, type) else type(name)
        if issubclass(kind, (base, *built_in.values())):
            return kind
        if isinstance(name, str) and name in built_in:
            return built_in[name]
        if is_source(name):
            with self._faults.of(f"{table}.name"):
                if (name, base) not in self._loaded:
                    with (files := DataFiles(self._folder)).watching():
                        self._loaded[name, base] = load_class(str(name), base, self._folder)
                    self._read_on_import[self._loaded[name, base]] = files.digests
                return self._loaded[name, base]
            return None
        given = "none is given" if name is None else f"{name!r} is unknown"
        own = "" if base is Selection else "a .py file or "
        self._faults.add(f"{table}.name", f"{given}; name {own}one of {', '.join(built_in)}")
        return None


def _family(table: str) -> Family:
    return FAMILIES[table.partition(".")[0]]


def _as_given(part: Settings, values: Flat) -> Settings:
    """An object with private attributes, which building it afresh from `values` might lose."""
    changed = {key: x for key, x in values.items() if getattr(part, key, None) is not x}
    return part.replace(**changed) if changed else part
