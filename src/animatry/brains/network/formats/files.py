"""Our own network file, and the choice between it and other programs'."""

import json
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.dataclasses import dataclass

from animatry import memory
from animatry.brains.network.activations import LINEAR, NAMES, activation_code
from animatry.brains.network.anatomy import CONNECTION_ARRAYS, Anatomy
from animatry.brains.network.formats import anji, neat_python
from animatry.brains.network.schedule import schedule
from animatry.storage import write_text

VERSION = 1
_BYTES_A_BYTE = 8  # of a file, while it is read


class _Neuron(BaseModel, extra="forbid"):
    activation: str
    bias: float = 0.0


@dataclass(slots=True, config=ConfigDict(extra="forbid"))  # lighter than a model
class _Connection:
    source: Annotated[int, Field(ge=0, lt=2**31)]
    target: Annotated[int, Field(ge=0, lt=2**31)]
    weight: float
    delayed: bool = False


class _File(BaseModel, extra="forbid"):
    format: Literal["animatry network"] = "animatry network"
    version: Literal[1] = 1
    about: dict[str, Any] = {}
    inputs: int = Field(ge=1, le=2**24)
    outputs: int
    cycles: int = Field(1, le=1000)
    primed: bool = False
    neurons: list[_Neuron]  # outputs, then hidden
    connections: list[_Connection]


def save(network: Anatomy, path: str | PathLike[str]) -> None:
    n = network
    neurons = zip(n.activation[n.inputs :], n.bias[n.inputs :], strict=True)
    connections = zip(*(getattr(n, name).tolist() for name in CONNECTION_ARRAYS), strict=True)
    file = _File(
        about=dict(n.about),
        inputs=n.inputs,
        outputs=n.outputs,
        cycles=n.cycles,
        primed=n.primed,
        neurons=[_Neuron(activation=NAMES[code], bias=bias) for code, bias in neurons],
        connections=[_Connection(*connection) for connection in connections],
    )
    write_text(Path(path), file.model_dump_json(indent=1) + "\n")


def load(path: str | PathLike[str], other: Callable[[Any], Any] = lambda _: None) -> Any:
    """An `Anatomy`, unless `other` makes something of the file's JSON."""
    path = Path(path)
    if path.exists() and not path.is_file():  # a device may never end
        raise ValueError(f"{path} is not a file")
    # No fixed limit, because whatever was evolved and saved must load.
    memory.require(
        _BYTES_A_BYTE * path.stat().st_size, f"reading {path}", "Is it a network's file?"
    )
    contents = path.read_bytes()
    try:
        if path.suffix.lower() == ".xml":
            network = anji.parse(contents)
        elif (found := other(document := json.loads(contents))) is not None:
            return found
        else:
            network = _parse(document)
        schedule(network.packed(), np.dtype(float))  # refuses a loop with no delay
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(
            f"{path} is not JSON, and its name does not end in .xml: {error}"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return network


def require_known_version(document: Mapping[str, Any], kind: str, newest: int) -> None:
    if isinstance(version := document.get("version"), int) and version > newest:
        raise ValueError(
            f"{kind} format {version} is not one that this animatry reads "
            f"(up to {newest}); upgrade animatry"
        )


def _parse(document: Any) -> Anatomy:
    if isinstance(document, dict) and document.get("format") == "animatry controller":
        raise ValueError("this is a controller of another brain: read it with load_controller")
    if isinstance(document, dict) and "network_type" in document:
        return neat_python.parse(document)
    if not isinstance(document, dict) or document.get("format") != "animatry network":
        raise ValueError("this is not a network saved by animatry or exported by neat-python")
    require_known_version(document, "network", VERSION)
    file = _File.model_validate({"version": None} | document)
    return Anatomy(
        file.inputs,
        file.outputs,
        np.array([LINEAR] * file.inputs + [activation_code(n.activation) for n in file.neurons]),
        np.array([0.0] * file.inputs + [n.bias for n in file.neurons]),
        np.array([c.source for c in file.connections]),
        np.array([c.target for c in file.connections]),
        np.array([c.weight for c in file.connections]),
        np.array([c.delayed for c in file.connections]),
        cycles=file.cycles,
        primed=file.primed,
        about=file.about,
    )
