"""What the names on a page mean, so that each exhibit can explain those that it uses."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from animatry.experiment.config.document import section
from animatry.experiment.store.manifest import StoredCondition
from animatry.experiment.store.results import Results

Terms = dict[str, str]
"""For each name, what completes the sentence "NAME is ..."."""


class Explained(NamedTuple):
    new: Terms
    again: Terms
    """Those that have been explained further up the page."""


class Glossary:
    """The terms of one page. It is asked from the top of the page down."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        """`terms` add to the general ones, or replace them."""
        self._terms, self._met = _written()["general"] | dict(terms), set[str]()
        names = "|".join(map(re.escape, sorted(self._terms, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<!\w)(?:best_|mean_)??({names})s?(?![\w=])")

    def used_in(self, labels: Iterable[str], prose: str = "") -> Explained:
        """The terms in some labels and a caption, in the order in which they appear.

        In prose, a plain word such as "nearest" is not taken for the score of that name.
        """
        used = self._among(labels)
        used |= {n: x for n, x in self._among([prose]).items() if not re.fullmatch("[a-z]+", n)}
        if "fitness" in used:  # whose formula has names of its own
            used |= self._among([used["fitness"]])
        again = {name: used.pop(name) for name in list(used) if name in self._met}
        self._met |= used.keys()
        return Explained(used, again)

    def _among(self, texts: Iterable[str]) -> Terms:
        return {name: self._terms[name] for name in self._pattern.findall("\n".join(texts))}


def terms_of(results: Results) -> Terms:
    """An experiment's fitness, and the scores and measures of its built-in parts."""
    terms: Terms = {}
    conditions = results.manifest.conditions.values()
    for condition in conditions:
        terms |= _written()["tasks"].get(condition.settings["task.name"], {})
        terms |= _of_measures(condition)
    formula, *others = {condition.settings["fitness"] for condition in conditions}
    which = "each condition has its own" if others else f"here it is {formula}"
    return terms | {"fitness": f"the number that evolution raises; {which}"}


def _of_measures(condition: StoredCondition) -> Terms:
    terms, settings = {}, section(condition.settings, "measures")
    kinds = {key[:-5]: kind for key, kind in settings.items() if key.endswith(".name")}
    for column in condition.measures:
        # Of the measures phi and phi_off, it is the second that has the column phi_off_iit3.
        name = max(filter(column.startswith, kinds), key=len, default="")
        endings = _written()["measures"].get(kinds.get(name), {})
        if meaning := endings.get(column.removeprefix(name), endings.get("*")):
            terms[column] = meaning
    return terms


@cache
def _written() -> dict[str, Any]:
    return tomllib.loads((files("animatry.report") / "terms.toml").read_text("utf-8"))
