"""The file of one controller of a brain. It holds names and numbers, and never code."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from animatry.brains.architecture import Architecture
from animatry.brains.genotypes import Genotypes, genome_of
from animatry.brains.network.formats.files import require_known_version
from animatry.storage import write_text

FORMAT, VERSION = "animatry controller", 1
_Shape = list[Annotated[int, Field(ge=0, le=2**24)]]


class _Brain(BaseModel, extra="forbid"):
    name: str
    settings: dict[str, Any]
    inputs: int = Field(ge=1, le=2**24)
    outputs: int = Field(ge=1, le=2**24)
    shapes: list[tuple[str, _Shape | None]]
    weights: list[str]
    units: list[tuple[str, _Shape]]


class _File(BaseModel, extra="forbid"):
    format: Literal["animatry controller"] = "animatry controller"
    version: Literal[1]
    about: dict[str, Any] = {}
    brain: _Brain
    genes: dict[str, Any]
    """Nested lists, or bytes in hexadecimal."""
    clamped: dict[int, FiniteFloat] = {}
    forgetful: bool = False


def save(one: Genotypes, about: Mapping[str, Any], path: str | PathLike[str]) -> None:
    form = one.architecture
    genes = {
        name: values.tobytes().hex() if form.has_bytes else values.tolist()
        for name, values in form.named(one.genomes).items()
    }
    clamped, forgetful = one.clamps_of(0)
    file = _File(
        version=1,
        about=dict(about),
        brain=_Brain(**form.to_json()),
        genes=genes,
        clamped=clamped,
        forgetful=forgetful,
    )
    write_text(Path(path), file.model_dump_json(indent=1) + "\n")


def parse(document: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Phenotype`, without its brain's code."""
    require_known_version(document, "controller", VERSION)
    file = _File.model_validate(document)
    form = Architecture.from_json(file.brain.model_dump())
    genes = {n: bytes.fromhex(x) if isinstance(x, str) else x for n, x in file.genes.items()}
    for name, shape in form.shapes.items():
        if shape and name in genes and np.ndim(genes[name]) == 0:
            raise ValueError(f"the gene {name} has the shape {shape}, but is one number")
    neurons = form.inputs + form.outputs + sum(np.prod(x, dtype=int) for x in form.units.values())
    if strays := [neuron for neuron in file.clamped if not 0 <= neuron < neurons]:
        raise ValueError(f"neuron {strays[0]} is clamped, but there are {neurons}")
    own = {"clamped": file.clamped, "forgetful": file.forgetful, "about": file.about}
    return {"architecture": form, "genome": genome_of(form, genes), **own}
