"""From what a command is given to the keywords of a Python call."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, signature
from typing import Any


def given(**options: Any) -> dict[str, Any]:
    """The options that were given, so that the library's defaults apply to the others."""
    return {name: value for name, value in options.items() if value is not None}


def items(text: str | None) -> list[str] | None:
    return None if text is None else [item.strip() for item in text.split(",")]


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """Where a parameter is a dataclass, Typer sees its fields, and the command gets it whole."""
    declared = signature(command).parameters.values()
    bundles: dict[str, Any] = {
        each.name: each.annotation for each in declared if is_dataclass(each.annotation)
    }
    shown = [
        field.replace(kind=Parameter.KEYWORD_ONLY)
        for each in declared
        for field in (
            signature(each.annotation).parameters.values() if each.name in bundles else [each]
        )
    ]

    @wraps(command)
    def gathered(**options: Any) -> None:
        for name, bundle in bundles.items():
            own = {field: options.pop(field) for field in signature(bundle).parameters}
            options[name] = bundle(**own)
        command(**options)

    gathered.__signature__ = signature(command).replace(parameters=shown)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in shown}
    return gathered
