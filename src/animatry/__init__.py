"""A laboratory for evolving embodied neural controllers and measuring what evolved."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from animatry import phi
    from animatry.engine import Script, Task, evaluate, record
    from animatry.network import Network

# Imported on first use, so that `animatry --help` need not wait for Numba.
_HOMES = {
    "Network": "network",
    "Script": "engine",
    "Task": "engine",
    "evaluate": "engine",
    "record": "engine",
}
__all__ = ["Network", "Script", "Task", "evaluate", "phi", "record"]


def __getattr__(name: str) -> Any:
    if name == "phi":
        return import_module("animatry.phi")
    if name in _HOMES:
        return getattr(import_module(f"animatry.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'animatry' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
