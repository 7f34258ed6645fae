"""How an experiment was made: its settings, and the command that repeats it."""

import shlex
from collections.abc import Mapping

import pandas as pd

from animatry.experiment.config.writing import assignment
from animatry.experiment.recipe import Recipe
from animatry.experiment.store.results import Results

_MOST_NAMED = 60  # conditions that share a value


def argument(key: str, value: object) -> str:
    """What follows `--set` in a shell, to give a setting this value."""
    return shlex.quote(assignment(key, value))


def command(results: Results, recipe: Recipe) -> str:
    """What repeats the experiment, from the files of its recipe."""
    readings = ["--readings"] if results.readings else []
    return shlex.join(["animatry", "run", *recipe.arguments, *readings])


def settings_table(results: Results, classes: Mapping[str, str]) -> pd.DataFrame:
    """Each setting once, with the conditions named only where they differ.

    `classes` has the file of each class of the user's, which is what `--set` takes.
    """
    values: dict[str, dict[str, list[str]]] = {}
    for name in results.conditions:
        for key, value in results.settings(name).items():
            given = classes.get(value, value) if key.endswith(".name") else value
            values.setdefault(key, {}).setdefault(argument(key, given), []).append(name)

    def listed(names: list[str]) -> str:
        more = [f"and {len(names) - _MOST_NAMED:,} more"] * (len(names) > _MOST_NAMED)
        everywhere = len(names) == len(results.conditions)
        return "all" if everywhere else "; ".join(names[:_MOST_NAMED] + more)

    rows = [(text, listed(names)) for each in values.values() for text, names in each.items()]
    return pd.DataFrame(rows, columns=["setting", "conditions"])
