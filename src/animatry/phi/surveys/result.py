"""A survey's table, with its means, its tests and its report."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from animatry.formatting import brief
from animatry.phi.surveys import entries
from animatry.result import Result, aligned
from animatry.signals import rates, surrogates

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from animatry.phi.surveys.comparisons import Design

RESERVED = {
    *("measure", "file", "set", "lag", "threshold", "length", "window", "start", "transitions"),
    *("phi", "baseline", "excess", "p", "coverage", "cut", "cause"),
    *("subjects", "windows", "lost", "low", "high"),
}
LEVEL = 0.05
_MOST_LINES = 24
_MOST_CAUSES = 5


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Result):
    """A measure in every window of a dataset.

    Attributes:
        title: The measure in words.
        table: A row for each window, set, lag and threshold. One with no value has a `cause`.
        factors: The table's columns of subjects and conditions, with the role of each.
        sets: The channels of each set.
        rate: Samples a second, if that is known.
        surrogate: The kind of surrogate, of which each baseline has `surrogates`.
        options: Any further options of the measure, as text.
        notes: Choices that were made for the user.
    """

    measure: str
    title: str
    table: "pd.DataFrame"
    factors: dict[str, str]
    sets: dict[str, tuple[str, ...]]
    rate: float | None
    surrogate: str
    surrogates: int
    seed: int
    options: dict[str, str]
    notes: tuple[str, ...]

    @property
    def tested(self) -> str:
        """The column that `summary` gives an interval for, and that `tests` compares."""
        return "excess" if self.surrogates else "phi"

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """For each set, lag, threshold, length and condition, the mean of the subjects' means."""
        return self._titled(self._design.summary(self.tested))

    @cached_property
    def tests(self) -> "pd.DataFrame":
        """Each two conditions compared over subjects, with p corrected for all the rows."""
        return self.compare(self.tested)

    def compare(self, of: str) -> "pd.DataFrame":
        """The same tests of "phi", "baseline" or "excess"."""
        if of not in (known := [n for n in ("phi", "baseline", "excess") if n in self.table]):
            raise ValueError(f"this survey can compare {' or '.join(known)}, not {of!r}")
        return self._titled(self._design.tests(of))

    def to_frame(self) -> "pd.DataFrame":
        """A copy of `table`."""
        return self.table.copy()

    def to_dict(self) -> dict[str, Any]:
        plain = ("factors", "sets", "rate", "surrogate", "surrogates", "seed", "options")
        tables = {"summary": self.summary, "tests": self.tests, "table": self.table}
        return {
            "measure": self.measure,
            "quantity": self.title,
            **{name: getattr(self, name) for name in plain},
            "remarks": [*self.cautions(), *self.notes],
            **{name: table.to_dict("records") for name, table in tables.items()},
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each subject's mean, and each condition's with its interval.

        Of more than 24 analyses, those with the least p are drawn.
        """
        from animatry.phi.surveys.plots import conditions

        means, names = self._design.means(self.tested), self._design.analysis
        ranked = self.tests.sort_values(["p_corrected", "p"], kind="stable")
        keys = list(ranked[names].itertuples(index=False, name=None))
        chosen = list(dict.fromkeys([*keys, *means]))[:_MOST_LINES]
        found = {key for key, p in zip(keys, ranked["p_corrected"], strict=True) if p <= LEVEL}
        rows = [
            (self._named(dict(zip(names, key, strict=True))), key in found, means[key])
            for key in means
            if key in chosen
        ]
        part = f"\n{len(rows)} of {len(means):,} analyses" * (len(rows) < len(means))
        return conditions(rows, self._quantity + part, ax)

    def facts(self) -> list[tuple[str, str]]:
        """How the survey was made, as pairs of a heading and a text."""
        table, kept = self.table, int((self.table["cause"] == "").sum())
        facts = []
        for name, role in self.factors.items():
            levels = sorted(set(table[name]) - {""}, key=lambda text: entries.natural([text]))
            count = f"{len(levels):,} subject{'s' * (len(levels) > 1)}"
            facts.append((name, count if role == "subject" else _some(levels)))
        sets = [
            name if name == ",".join(own) else f"{name} ({_some(list(own))})"
            for name, own in self.sets.items()
        ]
        made = f"{self.surrogates} surrogates with the {surrogates.in_words(self.surrogate)}"
        return [
            *facts,
            ("sets", _some(sets, "; ")),
            ("lags", _some(list(map(self._time, table["lag"].unique())))),
            *[("thresholds", _some(list(map(str, table[n].unique())), "; ")) for n in self._split],
            ("length", _some(list(map(self._time, table["length"].unique())))),
            ("values", f"{kept:,}"),
            ("baseline", made if self.surrogates else "none"),
            *self.options.items(),
        ]

    def finding(self) -> str:
        """What the tests show, in a sentence."""
        if not (count := int(self.tests["p"].notna().sum())):
            return "No conditions are compared: that takes two conditions and several subjects."
        found = int((self.tests["p_corrected"] <= LEVEL).sum())
        paired = self.tests["paired"][self.tests["p"].notna()]
        kind = "paired" if paired.all() else "paired or unpaired" if paired.any() else "unpaired"
        return (
            f"{found:,} of {count:,} {kind} test{'s' * (count > 1)} of {self._quantity} "
            f"find{'s' * (1 in (found, count))} a difference, at 5% for all together."
        )

    def cautions(self) -> list[str]:
        """What is missing from the tests, or limits them."""
        lost, tests, cautions = self.table[self.table["cause"] != ""], self.tests, []
        if len(lost):
            cautions.append(
                f"{len(lost):,} of {len(self.table):,} rows have no value, and are in no mean or "
                "test. If that goes with the condition, what remains may be biased."
            )
        causes = Counter(lost["cause"])
        for cause, count in causes.most_common(_MOST_CAUSES):
            first = lost[lost["cause"] == cause].iloc[0]
            where = entries.in_words({name: first[name] for name in self.factors})
            cautions.append(f"In {f'{count:,} rows, such as ' * (count > 1)}{where}: {cause}.")
        if len(causes) > _MOST_CAUSES:
            cautions.append(f"The table has {len(causes) - _MOST_CAUSES:,} more causes.")
        if absent := {name for names in tests["left_out"] for name in names.split("; ") if name}:
            listed = _some(sorted(absent, key=lambda text: entries.natural([text])))
            cautions.append(f"Some tests leave out these subjects: {listed}.")
        if hopeless := int((tests["p_least"] > LEVEL).sum()):
            cautions.append(
                f"In {hopeless:,} of the tests no p can reach 0.05 once it is corrected, whatever "
                "the values: that needs more subjects, or fewer comparisons."
            )
        return cautions

    def __repr__(self) -> str:
        lines = [f"Survey of {self.title}", *aligned(self.facts())]
        names = [*self._varied, *self._design.conditions]
        values = [name for name in ("phi", "baseline", "excess") if name in self.table]
        lines += _lines(self.summary[[*names, "subjects", "windows", *values]])
        shown = "first", "second", "subjects", "difference", "low", "high", "p_corrected"
        tests = self.tests
        if len(tests) > _MOST_LINES:
            tests = tests.sort_values(["p_corrected", "p"], kind="stable")
        lines += _lines(tests[[*self._varied, *shown]]) if len(tests) else []
        closing = [f"  {text}" for text in (self.finding(), *self.cautions(), *self.notes)]
        return "\n".join([*lines, "", *closing])

    @cached_property
    def _design(self) -> "Design":
        from animatry.phi.surveys.comparisons import Design  # SciPy's statistics are slow to load

        return Design.of(self.table, self.factors)

    @cached_property
    def _varied(self) -> list[str]:
        return [name for name in self._design.analysis if self.table[name].nunique() > 1] or ["set"]

    @property
    def _split(self) -> list[str]:
        return ["threshold"] * ("threshold" in self.table)

    @property
    def _quantity(self) -> str:
        return self.title + " minus its baseline" * bool(self.surrogates)

    def _named(self, analysis: dict[str, Any]) -> str:
        return ", ".join(
            f"{name} " * (name != "set") + str(analysis[name]) for name in self._varied
        )

    def _time(self, count: int) -> str:
        return f"{count} ({rates.in_words(count, self.rate)})" if self.rate else str(count)

    def _titled(self, table: "pd.DataFrame") -> "pd.DataFrame":
        table.insert(0, "measure", self.measure)
        return table


def _some(texts: list[str], between: str = ", ", most: int = 8) -> str:
    return between.join(texts[:most]) + f" and {len(texts) - most:,} more" * (len(texts) > most)


def _lines(table: "pd.DataFrame") -> list[str]:
    rows = [
        [brief(cell) if isinstance(cell, float) else cell for cell in row]
        for row in table.head(_MOST_LINES).itertuples(index=False)
    ]
    more = [f"  and {len(table) - len(rows):,} more rows"] * (len(table) > len(rows))
    return ["", *aligned([list(table.columns), *rows]), *more]
