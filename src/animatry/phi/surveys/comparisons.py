"""Means and tests of a survey's table, in which the subject is the unit."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from animatry.phi.surveys.entries import natural
from animatry.statistics.effects import effect_size
from animatry.statistics.families import paired_family
from animatry.statistics.intervals import interval_of, mean
from animatry.statistics.samples import Samples
from animatry.statistics.significance import RESAMPLES, holm, least_p, p_value

Key = tuple[Any, ...]
Windows = Mapping[str, list[float]]  # Each subject's values in order of time, with NaN if lost.

_ANALYSIS = ("set", "lag", "threshold", "length")
_TEST = (
    *("first", "second", "of", "paired", "subjects", "windows", "mean_first", "mean_second"),
    *("difference", "low", "high", "g", "p", "p_corrected", "p_least", "lost_first", "lost_second"),
    *("left_out", "cause"),
)


@dataclass(frozen=True)
class Design:
    """A table's columns of subjects, of conditions, and of the choices that make an analysis."""

    table: pd.DataFrame
    subjects: list[str]
    conditions: list[str]
    analysis: list[str]

    @classmethod
    def of(cls, table: pd.DataFrame, factors: Mapping[str, str]) -> "Design":
        subjects = [name for name, role in factors.items() if role == "subject"]
        conditions = [name for name in factors if name not in subjects]
        return cls(table, subjects, conditions, [name for name in _ANALYSIS if name in table])

    def values(self, of: str) -> dict[Key, dict[Key, Windows]]:
        """By analysis and then by condition. A file that was not read may have no condition."""
        found: Any = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        keys = map(self._keys, (self.analysis, self.conditions, self.subjects))
        for analysis, condition, subject, value in zip(*keys, self.table[of], strict=True):
            if all(condition) or not math.isnan(value):
                found[analysis][condition][", ".join(subject)].append(value)
        return {
            analysis: {key: dict(own[key]) for key in sorted(own, key=natural)}
            for analysis, own in found.items()
        }

    def means(self, of: str) -> dict[Key, dict[Key, list[float]]]:
        """The mean of each subject who has any value."""
        return {
            analysis: {
                key: [fmean(kept) for kept in map(_kept, windows.values()) if kept]
                for key, windows in own.items()
            }
            for analysis, own in self.values(of).items()
        }

    def summary(self, of: str) -> pd.DataFrame:
        """A row for each analysis and condition, with the interval of the subjects' mean."""
        names = [name for name in ("phi", "baseline", "excess") if name in self.table]
        means, rows = {name: self.means(name) for name in names}, []
        for analysis, own in self.values(of).items():
            for key, windows in own.items():
                kept = sum(len(_kept(values)) for values in windows.values())
                counts = len(means[of][analysis][key]), kept, sum(map(len, windows.values())) - kept
                centres = (_mean(means[name][analysis][key]) for name in names)
                _, low, high = map(float, mean(means[of][analysis][key]))
                rows.append((*analysis, *key, *counts, *centres, low, high))
        columns = [*self.analysis, *self.conditions, "subjects", "windows", "lost", *names]
        return pd.DataFrame(rows, columns=[*columns, "low", "high"])

    def tests(self, of: str) -> pd.DataFrame:
        """A row for each analysis and pair of conditions. The pairs share the 5% equally."""
        values = self.values(of)
        conditions = sorted({key for own in values.values() for key in own}, key=natural)
        everyone = sorted({", ".join(key) for key in self._keys(self.subjects)}, key=_natural)
        families = [
            self._family(values, pair, everyone)
            for pair in (_neighbours(conditions) if self.subjects else ())
        ]
        shares = sum(any(not row["cause"] for row in family) for family in families)
        rows = [row | {"of": of} for family in families for row in family]
        for row in rows:
            for name in "p_corrected", "p_least":
                row[name] = float(np.minimum(row[name] * shares, 1))
        return pd.DataFrame(rows, columns=[*self.analysis, *_TEST])

    def _family(
        self, values: Mapping[Key, Mapping[Key, Windows]], pair: Sequence[Key], everyone: list[str]
    ) -> list[dict[str, Any]]:
        """The tests of two conditions, which are paired unless that would leave them smaller."""
        sides = [[own.get(key, {}) for key in pair] for own in values.values()]
        these, those = ({name for both in sides for name in both[side]} for side in (0, 1))
        paired = len(these & those) >= max(min(len(these - those), len(those - these)), 1)
        anywhere = {name for own in values.values() for side in own.values() for name in side}
        rows: list[dict[str, Any]] = []
        means = []
        for analysis, (first, second) in zip(values, sides, strict=True):
            expected = {*first, *second, *set(everyone) - anywhere}
            row, both = _comparison(first, second, everyone, expected, paired)
            names = {"first": ", ".join(pair[0]), "second": ", ".join(pair[1]), "paired": paired}
            rows.append(dict(zip(self.analysis, analysis, strict=True)) | names | row)
            means.append(both)
        if paired:
            p, corrected = paired_family(means)
        else:
            p = np.array([p_value(*both, maybe_shares=False) for both in means])
            corrected = holm(p.tolist())
        count = 1 if paired else np.count_nonzero(~np.isnan(p))
        for row, own, strict in zip(rows, p, corrected, strict=True):
            row["p_least"] = math.nan if math.isnan(own) else row["p_least"] * count
            few = "fewer than two subjects have values in " + ("both" if paired else "each")
            row |= {"p": own, "p_corrected": strict, "cause": few * math.isnan(own)}
        return rows

    def _keys(self, names: list[str]) -> list[Key]:
        columns = (self.table[name].tolist() for name in names)
        return list(zip(*columns, strict=True)) or [()] * len(self.table)


def _comparison(
    first: Windows, second: Windows, everyone: list[str], expected: set[str], paired: bool
) -> tuple[dict[str, Any], tuple[Any, Any]]:
    """A test's row but for its p, and every subject's mean in each condition."""
    means, used = np.full((2, len(everyone)), np.nan), 0
    for place, subject in enumerate(everyone):
        own = [_kept(side.get(subject, [])) for side in (first, second)]
        if paired:
            # A mean of fewer windows is more skewed, and could not be swapped with the other.
            own = [values[: min(map(len, own))] for values in own]
        elif all(own):
            own = [[], []]  # The groups must be independent.
        means[:, place], used = list(map(_mean, own)), used + sum(map(len, own))
    present = ~np.isnan(means).all(axis=0)
    samples = Samples.of_two(means[0], means[1], paired)
    row = {
        "subjects": int(present.sum()),
        "windows": used,
        "p_least": max(least_p(samples), (1 if paired else 2) / (1 + RESAMPLES)),
        "g": float(effect_size(means[0], means[1], paired=paired).estimate),
        "left_out": "; ".join(
            name
            for name, has in zip(everyone, present, strict=True)
            if name in expected and not has
        ),
    }
    interval = map(float, interval_of(samples, samples.signs))
    row |= zip(("difference", "low", "high"), interval, strict=True)
    for name, side, centres in zip(("first", "second"), (first, second), means, strict=True):
        row[f"mean_{name}"] = _mean(_kept(centres.tolist()))
        row[f"lost_{name}"] = sum(len(values) - len(_kept(values)) for values in side.values())
    return row, (means[0], means[1])


def _neighbours(conditions: Sequence[Key]) -> list[tuple[Key, Key]]:
    """The pairs that differ in one factor alone, or else all."""
    pairs = list(combinations(conditions, 2))
    return [
        (a, b) for a, b in pairs if sum(x != y for x, y in zip(a, b, strict=True)) == 1
    ] or pairs


def _natural(text: str) -> list[Any]:
    return natural([text])


def _kept(values: list[float]) -> list[float]:
    return [value for value in values if not math.isnan(value)]


def _mean(values: list[float]) -> float:
    return fmean(values) if values else math.nan
