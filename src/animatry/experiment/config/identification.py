"""The identity of a condition whose parts have been tried."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from animatry.brains import Cohort
from animatry.brains.controllers import pack
from animatry.engine.fitness import FITNESS
from animatry.experiment.condition import Condition, dumped
from animatry.experiment.identity import (
    FOUNDERS,
    DataFiles,
    Fingerprint,
    Identity,
    digest,
    placeless,
)

# They decide what is done with a run's generations, but not what those are.
_FREE = ("generations", "validation_episodes", "test_episodes", "start_from", "lineage_of")
_UNNAMED_FUNCTION = "a Python function"


def identified(condition: Condition, files: Mapping[str, DataFiles]) -> Condition:
    """The condition with its identity. `files` has what each part read, by the part's name."""
    parts: dict[str, Any] = {key.rstrip("."): part for key, part in condition.parts.items() if key}
    definitions = condition.protocol.definitions
    coded = [key for key, each in definitions.items() if any(map(callable, each))]
    parts |= {key: definitions[key][0] if key == FITNESS else definitions[key] for key in coded}
    prints = {key: Fingerprint(part, f"the {key}") for key, part in parts.items()}

    def key_of(key: str) -> str:
        if not prints[key].whole:
            return uuid.uuid4().hex  # nothing shows that the code is what it was
        settings = {name: placeless(x) for name, x in dumped(parts[key]).items()}
        return digest([settings, parts[key].results_version, prints[key].lasting, read(key)])

    def read(key: str) -> dict[str, str]:
        return files[key].digests if key in files else {}

    def written(key: str, name: Callable[[Any], str]) -> Any:
        texts = [name(each) if callable(each) else each for each in definitions[key]]
        return texts[0] if key == FITNESS else texts

    named = {key: written(key, partial(_title, prints[key])) for key in coded}
    condition = replace(condition, names={**condition.names, **named})

    apart = [f"measures.{name}" for name in condition.measures.keys() - condition.in_training]
    deciding = [key for key in parts if key not in apart]
    settings = {
        key: placeless(value)
        for key, value in condition.settings.items()
        if key not in _FREE and not key.startswith(tuple(f"{name}." for name in apart))
        if not (key.startswith("measures.") and key.endswith(".of"))
    }
    code = {
        f"{name} in the {key}" if name != f"the {key}" else name: held
        for key in deciding
        for name, held in prints[key].lasting.items()
    }
    code[FOUNDERS] = digest([x.tolist() for x in _inherited(condition)])
    identity = Identity(
        seed=condition.seed,
        settings=settings | {key: written(key, lambda _: _UNNAMED_FUNCTION) for key in coded},
        versions={key: parts[key].results_version for key in deciding if key not in coded},
        code=code,
        files={name: held for key in deciding for name, held in read(key).items()},
        unread=[key for key in deciding if not prints[key].whole],
    )
    return replace(
        condition,
        identity=identity,
        measure_keys={name: key_of(f"measures.{name}") for name in condition.measures},
        picture_key=digest(Fingerprint(type(condition.task).picture, "the picture").digests),
    )


def _title(fingerprint: Fingerprint, function: Any) -> str:
    name = getattr(function, "__name__", type(function).__name__)
    named = f"the Python function {name} ({digest(fingerprint.lasting)[:6]})"
    return named if fingerprint.whole else _UNNAMED_FUNCTION


def _inherited(condition: Condition) -> list[Any]:
    """The arrays of the controllers that a condition starts from."""
    if not condition.founders:
        return []
    founders = pack(condition.founders)
    if isinstance(founders, Cohort):
        return [founders.genomes, founders.start]
    return list(founders.to_arrays().values())
