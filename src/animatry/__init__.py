"""A laboratory for evolving embodied neural controllers and measuring what evolved."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from animatry import brains as brains
    from animatry import information as information
    from animatry import phi as phi
    from animatry.api.checks import check as check
    from animatry.api.controllers import export_network as export_network
    from animatry.api.controllers import load_controller as load_controller
    from animatry.api.controllers import replay as replay
    from animatry.api.experiments import reproduce as reproduce
    from animatry.api.experiments import run as run
    from animatry.api.projects import new as new
    from animatry.api.reports import load as load
    from animatry.api.reports import write_report as write_report
    from animatry.brains import Brain as Brain
    from animatry.brains import Bytes as Bytes
    from animatry.brains import Gene as Gene
    from animatry.brains.network import Network as Network
    from animatry.engine import Each as Each
    from animatry.engine import Script as Script
    from animatry.engine import Shared as Shared
    from animatry.engine import State as State
    from animatry.engine import Task as Task
    from animatry.engine import evaluate as evaluate
    from animatry.engine import record as record
    from animatry.experiment import Experiment as Experiment

# Imported on first use, so that `animatry --help` need not wait for Numba.
_HOMES = {
    **dict.fromkeys(("Brain", "Bytes", "Gene"), "brains"),
    "Network": "brains.network",
    "Experiment": "experiment",
    **dict.fromkeys(("Each", "Script", "Shared", "State", "Task"), "engine"),
    **dict.fromkeys(("evaluate", "record"), "engine"),
    **dict.fromkeys(("reproduce", "run"), "api.experiments"),
    **dict.fromkeys(("load", "write_report"), "api.reports"),
    **dict.fromkeys(("export_network", "load_controller", "replay"), "api.controllers"),
    "check": "api.checks",
    "new": "api.projects",
}
__all__ = ["brains", "information", "phi", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in ("brains", "information", "phi"):
        return import_module(f"animatry.{name}")
    if name in _HOMES:
        return getattr(import_module(f"animatry.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'animatry' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
