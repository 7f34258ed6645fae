"""All that decides what a condition evolves, up to any given generation."""

from typing import Any

from pydantic import BaseModel

FOUNDERS = "the networks of start_from"
"""Their key in an identity's `code`."""


class Identity(BaseModel):
    seed: int
    settings: dict[str, Any]
    """By dotted key."""
    versions: dict[str, int] = {}
    """The `results_version` of each part."""
    code: dict[str, str] = {}
    """Digests of the user's functions, classes and variables, and of the founders."""
    files: dict[str, str] = {}
    """Digests of the data files that this code reads."""
    unread: list[str] = []
    """The parts whose source was not all to be had. Only their behaviour can vouch for them."""
