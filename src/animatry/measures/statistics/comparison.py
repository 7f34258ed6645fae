"""The table of differences between conditions."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from animatry.measures.statistics.columns import ResultsLike, share_fitness
from animatry.measures.statistics.groups import Group, groups_of
from animatry.statistics.effects import effect_size, runs_needed
from animatry.statistics.intervals import ALPHA, SHARE, UNBOUNDED, Interval, interval_of
from animatry.statistics.samples import Samples, Undefined
from animatry.statistics.significance import (
    RESAMPLES,
    fewest_runs,
    holm,
    least_p,
    p_value,
    unseen_outcome_p,
    welch_p,
)

_FITNESSES = ("fitness", "validation_fitness")
_COLUMNS = (
    *("condition", "against", "difference", "low", "high", "g", "g_low", "g_high", "runs_needed"),
    *("p", "p_holm", "runs", "runs_against", "dropped", "dropped_against", "note"),
)


def compare(
    table: pd.DataFrame | ResultsLike,
    column: str,
    pairs: Sequence[tuple[Any, Any]] | None = None,
    resamples: int = RESAMPLES,
    *,
    paired: str | None = None,
) -> pd.DataFrame:
    """Differences between conditions in one column of a table, or of the champions of `Results`.

    The rows of a run are averaged first, since relatives are no independent evidence. `paired`
    names a column, such as "run" or "subject", whose values match across the conditions.

    Gives, for each pair (by default all), the difference and Hedges' g with their intervals, p
    before and after Holm's correction, the runs that an effect of that size needs, the runs that
    were used and dropped on each side, and a note on whatever is dropped or undefined. Only
    `Results` knows of runs that failed.
    """
    if paired in ("condition", column):
        raise ValueError(
            f"runs cannot be paired by {paired!r}: name a column whose values match across the "
            'conditions, such as "run" or "subject"'
        )
    groups, rows = groups_of(table, column, paired or "run"), []
    for first, second in _pairs(list(groups), pairs):
        unlike = None
        fitness = column in _FITNESSES and not isinstance(table, pd.DataFrame)
        if fitness and not share_fitness(table, [first, second]):
            unlike = Undefined("the conditions are not known to share a fitness")
        rows.append(_row(groups[first], groups[second], resamples, bool(paired), unlike))
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    return frame.assign(p_holm=holm(frame["p"]))


def _pairs(names: list[Any], pairs: Sequence[tuple[Any, Any]] | None) -> list[tuple[Any, Any]]:
    if len(names) < 2:
        found = f"only the condition {names[0]!r}" if names else "no rows"
        raise ValueError(
            f"there is nothing to compare: the table has {found}. To compare experiments, load "
            "finished folders together, as animatry.load([first, second])"
        )
    if pairs is None:
        return [(second, first) for first, second in combinations(names, 2)]
    chosen = list(pairs)
    for pair in chosen:
        if np.shape(pair) != (2,) or pair[0] == pair[1]:
            raise ValueError(f"pairs is a list of pairs of different conditions, but has {pair!r}")
        if unknown := [name for name in pair if name not in names]:
            known = ", ".join(map(repr, names))
            raise ValueError(f"the table has no condition {unknown[0]!r}, only {known}")
    return chosen


def _row(
    first: Group, second: Group, resamples: int, paired: bool, unlike: Undefined | None
) -> dict[str, Any]:
    if paired:
        first, second = first.paired_with(second), second.paired_with(first)
    a = first.values.to_numpy()
    b = (second.values.reindex(first.values.index) if paired else second.values).to_numpy()
    notes = [*first.remarks(), *second.remarks()]
    if obstacle := unlike or _obstacle(first, second):
        difference, g, p = Interval(obstacle), Interval(obstacle), float(obstacle)
    else:
        samples, widest = Samples.of_two(a, b, paired), first.range[1] - first.range[0]
        difference = interval_of(samples, samples.signs).within(-widest, widest)
        maybe_shares = first.range in (SHARE, UNBOUNDED)
        g = effect_size(a, b, paired=paired)
        p = p_value(a, b, resamples, paired=paired, maybe_shares=maybe_shares)
        if maybe_shares and unseen_outcome_p(Samples.of([a, b])) > ALPHA:
            notes.append("runs that are all 0, or all 1, may hide a rare other outcome")
        if too_few := not samples.obstacle and least_p(samples) > ALPHA:
            notes.append(f"so few runs cannot give a p below {least_p(samples):.2g}")
        if (welch_p(samples) if too_few else p) > ALPHA:
            # Skew and ties mislead t intervals, so none may exclude the 0 that the test allows.
            difference, g = _reaching_zero(difference), _reaching_zero(g)
        if first.capped or second.capped:
            difference = _of_lower_bounds(difference, first, second)
            g = Interval(Undefined("the spread of lower bounds is unknown"))
    # The t test alone may do with fewer runs than the permutation test can pass with.
    needed = np.maximum(runs_needed(g.estimate, paired=paired), fewest_runs(paired=paired))
    numbers = (*difference, *g, needed, p, math.nan)
    counts = (len(a), len(b), *(sum(group.dropped.values()) for group in (first, second)))
    notes += [f"undefined: {why}" for why in dict.fromkeys([difference.reason, g.reason]) if why]
    values = (first.name, second.name, *map(float, numbers), *counts, "; ".join(notes))
    return dict(zip(_COLUMNS, values, strict=True))


def _obstacle(*groups: Group) -> Undefined | None:
    """Why there is not even a difference, if that is so."""
    if empty := [str(group.name) for group in groups if group.values.empty]:
        return Undefined(f"there is no run of {' or '.join(empty)} to compare")
    infinite = {group.name: int(np.isinf(group.values).sum()) for group in groups}
    if where := [f"{count} of the runs of {name}" for name, count in infinite.items() if count]:
        return Undefined(f"the value is infinite in {' and '.join(where)}")
    if all(group.capped == len(group.values) for group in groups):
        return Undefined("every count is at its limit")
    return None


def _reaching_zero(interval: Interval) -> Interval:
    estimate, low, high = interval
    return interval if math.isnan(low) else Interval(estimate, min(low, 0.0), max(high, 0.0))


def _of_lower_bounds(difference: Interval, first: Group, second: Group) -> Interval:
    if first.capped and second.capped:
        return Interval(Undefined("two lower bounds have no known difference"))
    return difference._replace(**{"high": math.inf} if first.capped else {"low": -math.inf})
