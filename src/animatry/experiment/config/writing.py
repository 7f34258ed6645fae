"""Settings written out again, as an experiment file or as the arguments of `--set`."""

import json
import re
import tomllib
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from animatry.experiment.config.document import assignments, flatten
from animatry.experiment.config.parts import FAMILIES


def assignment(key: str, value: Any) -> str:
    """KEY=VALUE, as `assignments` reads it back. Raises ValueError if no text can say the value."""
    if value is None:
        return f"{key}=null"
    value = _named(value)
    if isinstance(value, str) and assignments([bare := f"{key}={value}"]) == {key: value}:
        return bare
    return f"{key}={_toml(value)}"


def experiment_file(document: Mapping[str, Any]) -> str:
    """The TOML of an experiment's keywords. Raises ValueError if they hold what TOML cannot."""
    rest = dict(document)
    conditions, grid = rest.pop("conditions", {}), flatten(rest.pop("grid", {}))
    readings = rest.pop("readings", {})
    lines = _lines(rest)
    # A class in a grid names its conditions, and so seeds them, otherwise than its name would.
    lines += [f"grid.{_dotted(key)} = {_toml(values)}" for key, values in grid.items()]
    tables = {f"conditions.{_key(name)}": table for name, table in conditions.items()}
    for name, reading in readings.items():
        if isinstance(reading, Mapping):
            tables[f"readings.{_key(name)}"] = reading
        else:
            lines += _lines({f"readings.{name}": reading})
    for heading, table in tables.items():
        lines += ["", f"[{heading}]", *_lines(table)]
    tomllib.loads(text := "\n".join(lines) + "\n")
    return text


def _lines(table: Mapping[str, Any]) -> list[str]:
    return [f"{_dotted(key)} = {_toml(_named(value))}" for key, value in flatten(table).items()]


def _named(value: Any) -> Any:
    """A built-in part by its name, and anything else as it is."""
    parts = (part for family in FAMILIES.values() for part in family.built_in.items())
    return next((name for name, kind in parts if kind is value), value)


def _dotted(key: str) -> str:
    return ".".join(map(_key, key.split(".")))


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: Any) -> str:
    match value.tolist() if hasattr(value, "tolist") else value:
        case float() as number:
            return repr(number)
        case str() | int() as plain:
            return json.dumps(plain, ensure_ascii=False)
        case PathLike() as path:
            return _toml(fspath(path))
        case list() | tuple() | range() as items:
            return f"[{','.join(map(_toml, items))}]"
        case Mapping() as table:
            return "{" + ",".join(f"{_key(key)}={_toml(x)}" for key, x in table.items()) + "}"
    raise ValueError(f"{value!r} cannot be written in TOML")
