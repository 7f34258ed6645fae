"""An experiment: a task, a brain, a search and measures, over conditions and independent runs."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from animatry.experiment.condition import Condition
from animatry.experiment.config.document import Flat, expand, flatten, section
from animatry.experiment.config.faults import Faults, SettingsError, folder_name_fault
from animatry.experiment.config.parts import Parts
from animatry.experiment.config.readings import Reading, readings_of
from animatry.experiment.config.resolver import Resolver
from animatry.experiment.identity import digest, placeless
from animatry.experiment.protocol import Header
from animatry.experiment.recipe import Recipe
from animatry.settings import Settings
from animatry.storage import read_bytes

QUICK = {"runs": 2, "generations": 10}
"""The most that `quick` allows, unless the experiment has a [quick] table."""


class Experiment:
    """Checked settings. The keywords are the keys of an experiment file, and `task`, `optimiser`,
    `controller` and each of `measures` may be objects."""

    header: Header
    """The settings that all the conditions share, such as the seed and the number of runs."""
    conditions: dict[str, Condition]
    """Each condition, by its name."""
    grid: dict[str, Flat]
    """Each condition's point on the grid."""
    study: Flat
    """The [study] table, which names the claims that the report is to judge."""
    readings: dict[str, Reading]
    """Each entry of the [readings] table, by its name."""
    basis: str
    """If this is a reading of another experiment: `basis_of` there."""
    recipe: Recipe
    """The command and the files that repeat it."""

    def __init__(self, **settings: Any) -> None:
        document = {"name": "experiment"} | settings
        parts = self._resolve(dict(document), {}, False, Path(), "Experiment")
        self.recipe = Recipe.of(document, parts)

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        changes: Mapping[str, Any] | None = None,
        quick: bool = False,
    ) -> "Experiment":
        """Read a TOML file, or a folder's experiment.toml. `changes` are by dotted key."""
        path = Path(path) / "experiment.toml" if Path(path).is_dir() else Path(path)
        try:
            document = tomllib.loads(read_bytes(path, 2**20).decode("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from None
        experiment = cls.__new__(cls)
        document = {"name": path.stem} | document
        parts = experiment._resolve(dict(document), changes or {}, quick, path.parent, path.name)
        experiment.recipe = Recipe.of(document, parts, path, changes, quick)
        return experiment

    def _resolve(
        self,
        document: Flat,
        changes: Mapping[str, Any],
        quick: bool,
        folder: Path,
        source: str,
        changer: str = "--set",
    ) -> Parts:
        changes = flatten(changes)
        self._given = dict(document), dict(changes), quick, folder.resolve(), source
        self.basis = ""
        faults = Faults(source, dict.fromkeys(changes, changer))
        resolver = Resolver(folder, faults)
        named, grid = document.pop("conditions", {}), document.pop("grid", {})
        shortcuts = document.pop("quick", None)
        self.readings = readings_of(
            document.pop("readings", {}), section(changes, "readings"), faults
        )
        changes = {key: x for key, x in changes.items() if not key.startswith("readings.")}
        if isinstance(named, Mapping) and isinstance(grid, Mapping):
            named, grid = _changed(named, grid, changes, faults)
        base = flatten(document)
        if quick and isinstance(shortcuts, Mapping):
            base = resolver.parts.overlay(base, flatten(shortcuts))
        base = resolver.parts.overlay(base, changes)
        caps = (
            {k: x for k, x in QUICK.items() if k not in changes} if quick and not shortcuts else {}
        )

        base = _capped(base, caps)
        self.study = section(base, "study")
        shared = {key: base.pop(key) for key in Header.model_fields if key in base}
        header = faults.build(Header, shared)
        if header and (fault := folder_name_fault(header.name)):
            faults.add("name", fault)
        base = {key: value for key, value in base.items() if not key.startswith("study.")}
        conditions, self.grid = {}, {}
        caps.pop("runs", None)
        for name, (own, point) in expand(named, grid, faults).items():
            for key in own.keys() & changes.keys():
                faults.add(key, "this varies by condition; set conditions.NAME.KEY or grid.KEY")
            for key in own.keys() & Header.model_fields.keys():
                faults.add(key, "this is shared by all conditions, so set it at the top")
                del own[key]
            flat = _capped(resolver.parts.overlay(base, own), caps)
            conditions[name] = resolver.condition(name, header.seed if header else 0, flat)
            self.grid[name] = {key: _plain(value) for key, value in point.items()}
        resolver.parts.check_left_behind()
        self.conditions = {name: condition for name, condition in conditions.items() if condition}
        columns = {column for c in self.conditions.values() for column in c.columns}
        if header and len(self.conditions) == len(conditions):
            for outcome in set(header.outcomes) - columns:
                faults.add("outcomes", f"{outcome!r} is none of {', '.join(sorted(columns))}")
        faults.raise_any()
        assert header
        self.header = header
        return resolver.parts

    def read_otherwise(self) -> "dict[str, Experiment]":
        """The experiment under each of its readings, all checked."""
        if not self.readings:
            raise SettingsError(f"{self.header.name} has no readings: add [readings.NAME] tables")
        document, changes, quick, folder, source = self._given
        document = {key: value for key, value in document.items() if key != "readings"}
        changes = {key: x for key, x in changes.items() if not key.startswith("readings.")}
        experiments = {}
        for name, reading in self.readings.items():
            runs = min(self.header.runs, reading.runs or self.header.runs)
            own = {"name": name, "runs": runs, "description": reading.about} | reading.changes
            experiment = experiments[name] = Experiment.__new__(Experiment)
            try:
                experiment._resolve(
                    dict(document), changes | own, quick, folder, source, f"readings.{name}"
                )
            except SettingsError as error:
                raise SettingsError(f"in the reading {name}:\n{error}") from None
            experiment.basis, experiment.recipe = self.basis_of(name), self.recipe
        return experiments

    def basis_of(self, reading: str) -> str:
        """A digest of what a reading departs from, and how."""
        settings = {
            name: {key: placeless(value) for key, value in condition.settings.items()}
            for name, condition in self.conditions.items()
        }
        return digest([self.header.seed, settings, self.shown_changes(reading)])

    def shown_changes(self, reading: str) -> Flat:
        """The settings that a reading changes, by dotted key, as plain values."""
        return {key: _plain(value) for key, value in self.readings[reading].changes.items()}

    def __repr__(self) -> str:
        return (
            f"<Experiment {self.header.name}: {self.header.runs} runs of {list(self.conditions)}>"
        )


def _changed(
    named: Mapping[str, Any], grid: Mapping[str, Any], changes: Flat, faults: Faults
) -> tuple[Flat, Flat]:
    """The conditions and the grid with their share of `changes`, which is taken out of it."""
    named, grid = dict(named), flatten(grid) | flatten(section(changes, "grid"))
    for key, value in section(changes, "conditions").items():
        name, _, setting = key.partition(".")
        if isinstance(named.get(name), Mapping) and setting:
            named[name] = flatten(named[name]) | {setting: value}
        else:
            faults.add(f"conditions.{key}", f"write conditions.NAME.KEY, with one of {list(named)}")
    for key in [key for key in changes if key.startswith(("grid.", "conditions."))]:
        del changes[key]
    return named, grid


def _capped(flat: Flat, caps: Mapping[str, int]) -> Flat:
    given = {key: flat.get(key, cap) for key, cap in caps.items()}
    return flat | {key: min(x, caps[key]) for key, x in given.items() if isinstance(x, int)}


def _plain(value: Any) -> Any:
    if isinstance(value, Settings):
        return type(value).__name__
    return value if isinstance(value, int | float | str) else getattr(value, "__name__", str(value))
