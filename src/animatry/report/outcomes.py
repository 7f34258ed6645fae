"""The tables that every experiment gets: its champions, and how its conditions differ."""

import math

import pandas as pd

from animatry.experiment.store.manifest import StoredCondition
from animatry.experiment.store.results import Results
from animatry.formatting import brief
from animatry.measures.statistics import compare
from animatry.measures.statistics.columns import share_fitness
from animatry.measures.statistics.groups import Group, groups_of
from animatry.report.findings import Table
from animatry.report.units import scale_of, shown_label
from animatry.statistics.intervals import SHARE

# The endings of columns that only qualify a measure.
_CAVEATS = (
    "_at_limit",
    "_coverage",
    "_baseline",
    "_row_share",
    "_rows",
    "_side",
    "_units",
    "_upper_bound",
    "_windows",
)
_IN_WORDS = {"g": "Hedges' g", "runs_needed": "runs needed", "p_holm": "corrected p"}
_MOST_OUTCOMES = 12
_MOST_SHOWN = 7
_MOST_CONDITIONS_PAIRED = 5


def measured(condition: StoredCondition) -> list[str]:
    """The columns of its measures, but for caveats. A measure's own name may end as one does."""
    return [c for c in condition.measures if c in condition.versions or not c.endswith(_CAVEATS)]


def outcomes(results: Results) -> list[str]:
    """The columns to compare, the main one first."""
    conditions = results.manifest.conditions.values()
    owned = [[*c.scores, *measured(c)] for c in conditions]
    usual = list(dict.fromkeys(column for columns in owned for column in columns))
    usual.sort(key=lambda column: not all(column in columns for columns in owned))
    if share_fitness(results, results.conditions):
        usual.insert(0, "fitness")
    chosen = dict.fromkeys(results.manifest.header.outcomes or usual)
    return [column for column in chosen if column in results.champions][:_MOST_OUTCOMES]


def summary(results: Results) -> Table:
    """Each condition's mean of each outcome."""
    groups = {column: groups_of(results, column).values() for column in outcomes(results)}
    rows = pd.DataFrame(
        [
            (group.name, column, *group.mean, len(group.values), _note(group))
            for column, each in groups.items()
            for group in each
        ],
        columns=["condition", "outcome", "mean", "low", "high", "runs", "note"],
    )
    complete = results.champions["condition"].value_counts()
    counts = [complete.get(name, 0) for name in results.conditions]
    shown = pd.DataFrame({"condition": results.conditions, "runs (complete)": counts})
    for column in list(groups)[:_MOST_SHOWN]:
        scale, heading = scale_of(results, column), shown_label(results, column)
        cells = [_cell(*pair, scale) for pair in zip(groups[column], counts, strict=True)]
        shown.insert(shown.shape[1], heading, cells, allow_duplicates=True)
    caption = (
        f"{_how_scored(results)} Each cell is the mean over runs, with its 95% interval in "
        "brackets. One run gives no interval, and nor do a few equal ones. An interval stops at 0 "
        "if no controller's value was ever negative."
    )
    if shares := [name for name, each in groups.items() if next(iter(each)).range == SHARE]:
        caption += f" These never passed 1 either, and are taken as shares: {', '.join(shares)}."
    if unshown := list(groups)[_MOST_SHOWN:]:
        caption += f" The file also has {', '.join(unshown)}."
    return Table("summary", "The champions' means", caption, rows, shown)


def differences(results: Results) -> list[Table]:
    """How the conditions differ in the main outcome, if there are several."""
    if len(results.conditions) < 2:
        return []
    column = outcomes(results)[0]
    rows = compare(results, column, _pairs(results))
    caption = (
        "Each difference is the mean of the condition minus the mean of the one under “against”, "
        "so it is positive if the condition has more. Each run counts once. p is the larger of a "
        "permutation test's and Welch's, and Holm's method corrects it for the rows of this table."
    )
    # The page has the counts of runs in the table above, and those that were dropped in the note.
    shown = rows.drop(columns=["runs", "runs_against", "dropped", "dropped_against"])
    shown[["difference", "low", "high"]] *= scale_of(results, column)
    if not rows["note"].any():
        shown = shown.drop(columns="note")
    title = f"Differences in {shown_label(results, column)}"
    return [Table("comparisons", title, caption, rows, shown.rename(columns=_IN_WORDS))]


def _how_scored(results: Results) -> str:
    cases = {condition.cases for condition in results.manifest.conditions.values()}
    if cases == {0}:
        return (
            "Each run's champion was chosen on validation episodes, and is scored here on fresh "
            "test episodes."
        )
    if None in cases or 0 in cases:
        return (
            "Each run's champion is scored on fresh episodes, or on those of its training if its "
            "task has only fixed cases."
        )
    return (
        "The task has fixed cases, so each champion was trained, chosen and scored on the same "
        "ones. These scores do not show how it would fare in others."
    )


def _note(group: Group) -> str:
    undefined = [f"undefined: {reason}"] if (reason := group.mean.reason) else []
    return "; ".join([*group.remarks(), *undefined])


def _cell(group: Group, runs: int, scale: float) -> str:
    interval, counted = group.mean.times(scale), len(group.values)
    if group.capped:
        return f"≥ {brief(interval.estimate)} (a lower bound: {group.capped} at the limit)"
    if math.isinf(interval.estimate):
        return f"{interval} ({interval.reason})"
    return f"{interval} in {counted} of them" if 0 < counted < runs else str(interval)


def _pairs(results: Results) -> list[tuple[str, str]] | None:
    """Conditions against the first at their own point of the grid, if there are several at each."""
    names, complete = results.conditions, set(results.champions["condition"])
    points: dict[str, list[str]] = {}
    # A condition with no complete run cannot be the one that the others are held against.
    ranked = sorted(names, key=lambda name: name not in complete)
    for name in ranked:
        points.setdefault(repr(results.manifest.conditions[name].grid), []).append(name)
    if 1 < len(points) < len(names):
        return [(name, first) for first, *others in points.values() for name in others]
    return None if len(names) <= _MOST_CONDITIONS_PAIRED else [(n, ranked[0]) for n in ranked[1:]]
