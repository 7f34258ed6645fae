"""What a results folder says of itself."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from animatry.engine.fitness import labels_of
from animatry.experiment.experiment import Experiment
from animatry.experiment.identity import Identity, digest
from animatry.experiment.protocol import Header
from animatry.experiment.store import format_1
from animatry.machine import cores
from animatry.storage import write_text

FORMAT = 2
MANIFEST = "manifest.json"
_PACKAGES = ("animatry", "numba", "llvmlite", "numpy", "scipy", "pandas", "moocore")


class StoredCondition(BaseModel):
    settings: dict[str, Any]
    scores: list[str]
    measures: list[str]
    versions: dict[str, int] = {}
    """The `results_version` of each measure; 1 if it is not given."""
    objectives: list[str] = []
    behaviour: list[str] = []
    """These two name the columns of a front, an archive and the behaviours."""
    cases: int | None = None
    """How many fixed cases the task lists, or 0 if it draws its episodes. None is unknown."""
    grid: dict[str, Any]
    key: str = Field(pattern=r"^\w+$")
    """Names each run's outcome under these settings."""


class StoredReading(BaseModel):
    about: str
    changes: dict[str, Any]
    basis: str
    """What its own plan's `basis` must be, if its results are not to be out of date."""


class Plan(BaseModel):
    """An experiment as it was asked for."""

    header: Header
    study: dict[str, Any]
    conditions: dict[str, StoredCondition]
    units: dict[str, str]
    """Of the scores that have one."""
    readings: dict[str, StoredReading] = {}
    basis: str = ""

    @staticmethod
    def of(experiment: Experiment) -> "Plan":
        conditions = {
            name: StoredCondition(
                settings=c.settings,
                scores=list(c.scores),
                measures=c.measure_columns,
                versions={key: measure.results_version for key, measure in c.measures.items()},
                objectives=labels_of("objective", c.protocol.objectives),
                behaviour=labels_of("behaviour", c.protocol.behaviour),
                cases=c.task.cases or 0,
                grid=experiment.grid[name],
                key=c.key,
            )
            for name, c in experiment.conditions.items()
        }
        units = {k: x for c in experiment.conditions.values() for k, x in c.task.units.items()}
        readings = {
            name: StoredReading(
                about=reading.about,
                changes=experiment.shown_changes(name),
                basis=experiment.basis_of(name),
            )
            for name, reading in experiment.readings.items()
        }
        plan = Plan(
            header=experiment.header,
            study=experiment.study,
            conditions=conditions,
            units=units,
            readings=readings,
            basis=experiment.basis,
        )
        return Plan.model_validate_json(plan.model_dump_json())  # to compare with one that is read


class Manifest(Plan):
    """Its own plan is the one that the tables are of, or will be of if none has been finished."""

    format: int = FORMAT
    finished: dict[str, dict[int, int]] | None = None
    """Once every run of the plan has ended: the generations of each that is complete."""
    tabled: bool = False
    """Whether the tables of the finished plan have all been written."""
    extension: Plan | None = None
    """A later plan, which takes this one's place only when it is finished in turn."""
    identities: dict[str, Identity] = {}
    """Of every condition that the folder has held."""
    environments: list[dict[str, Any]] = Field(min_length=1)
    """Each set of versions and hardware that a command has run under."""

    @property
    def own(self) -> Plan:
        return Plan(**{name: getattr(self, name) for name in Plan.model_fields})

    @property
    def latest(self) -> Plan:
        """What was last asked for."""
        return self.extension or self.own

    @property
    def edition(self) -> str:
        """Names the tables, so that a report can say which it is of."""
        return digest([self.own.model_dump_json(), self.finished])

    def but(self, plan: Plan | None = None, **changes: Any) -> "Manifest":
        return self.model_copy(update=dict(plan or {}) | changes)

    def write(self, folder: Path) -> None:
        write_text(folder / MANIFEST, self.but(format=FORMAT).model_dump_json(indent=1) + "\n")

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            raise ValueError(f"{folder} is not a results folder: it has no {MANIFEST}")
        try:
            document = json.loads(path.read_bytes())
            if (found := document["format"]) in (1, FORMAT):
                document = format_1.upgraded(document, folder) if found == 1 else document
                manifest = cls.model_validate(document)
                for name in [*manifest.conditions, *manifest.latest.conditions, *manifest.readings]:
                    Header(name=name)  # it is about to be used as a path
                return manifest
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError, LookupError, TypeError):
            raise ValueError(f"{path} is damaged") from None
        raise ValueError(
            f"{folder} has results format {found}, and this animatry reads up to {FORMAT}; "
            "upgrade animatry"
        )


def reading_folder(folder: Path, reading: str) -> Path:
    return folder / "readings" / reading


def environment() -> dict[str, Any]:
    from llvmlite.binding import get_host_cpu_name

    return {
        "python": platform.python_version(),
        **{package: version(package) for package in _PACKAGES},
        "system": platform.system(),
        "processor": f"{platform.machine()} {get_host_cpu_name()}",
        "cores": cores(),
    }
