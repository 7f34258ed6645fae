"""What an experiment found, in a few sentences and one figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.formatting import brief, spread
from animatry.measures.statistics.groups import groups_of
from animatry.report.effects import LOOKS, MOST_LINES, Effect, claims_figure, effects_figure
from animatry.report.findings import Claim, Plate
from animatry.report.outcomes import outcomes
from animatry.report.style import shortened
from animatry.report.units import scale_of, shown_label
from animatry.statistics.intervals import ALPHA, Interval, mean
from animatry.statistics.samples import Samples
from animatry.statistics.significance import fewest_runs, least_p

_FIGURE = "effects"
_MOST_STATED = 3
_MOST_NAMED = 2  # claims with one verdict
_MOST_DRAWN = 120
_VERBS = {
    "reproduced": "reproduce",
    "not reproduced": "do not reproduce",
    "inconclusive": "can neither confirm nor refute",
}


@dataclass(frozen=True)
class Answer:
    """The top of a report."""

    headline: str
    sentences: Sequence[str] = ()
    plate: Plate | None = None
    pair: Sequence[str] = ()
    """The two conditions that it compares first, if it compares any."""


def answer(results: Results, claims: Sequence[Claim], comparisons: pd.DataFrame | None) -> Answer:
    """From a study's claims if there are any, or else from the table of differences."""
    if results.champions.empty:
        return Answer("No run is complete, so there is no answer yet.")
    if claims:
        return _of_claims(claims)
    if len(results.conditions) == 1:
        return _of_one_condition(results)
    if comparisons is None or not _share_an_outcome(results):
        return Answer(
            "The conditions do not share a main outcome, so they are not compared.",
            ["Each one's own results are in the table of champions."],
        )
    found = _Differences(results, comparisons).answer()
    return replace(found, sentences=[*found.sentences, *_valueless(results, outcomes(results)[0])])


def _valueless(results: Results, column: str) -> list[str]:
    """Which complete runs a mean of the column leaves out, among the conditions that have it."""
    table = results.champions
    owned = table["condition"].isin(_owners(results, column))
    lacking = table.loc[owned & table[column].isna(), "condition"]
    if lacking.empty:
        return []
    counts = [f"{n} in “{name}”" for name, n in lacking.value_counts(sort=False).items()]
    named = len(results.conditions) > 1 and len(counts) <= _MOST_STATED
    which = _joined(counts) if named else len(lacking)
    return [f"Runs whose champion has no value of {column} are left out: {which}."]


def _of_claims(claims: Sequence[Claim]) -> Answer:
    groups = {verdict: [c for c in claims if c.verdict == verdict] for verdict in LOOKS}
    tally = _joined([f"{len(own)} {_be(own)} {verdict}" for verdict, own in groups.items() if own])
    headline = f"Of the paper's {len(claims)} claims, {tally}."
    if len(groups[claims[0].verdict]) == len(claims):
        headline = f"Each of the paper's {len(claims)} claims is {claims[0].verdict}."
    sentences: list[str] = []
    for verdict, own in groups.items():
        named = [f"“{claim.claim}”" for claim in own[:_MOST_NAMED]]
        named += [f"{len(own) - len(named)} more"] * (len(own) > len(named))
        if 0 < len(own) < len(claims):
            subject = "They" if sentences else "These runs"
            sentences.append(f"{subject} {_VERBS[verdict]} {_joined(named)}.")
    rows = [(c.id, c.statistic, *c.interval, c.above, c.below, c.verdict) for c in claims]
    columns = ["id", "statistic", "estimate", "low", "high", "above", "below", "verdict"]
    plate = Plate(
        _FIGURE,
        "The claims",
        "Each row has a claim's statistic and its 95% interval, on a scale of its own. The claim "
        "holds in the shaded part.",
        partial(claims_figure, claims),
        partial(pd.DataFrame, rows, columns=columns),
    )
    return Answer(headline, sentences, plate)


def _of_one_condition(results: Results) -> Answer:
    (name,), runs = results.conditions, len(results.champions)
    main, *others = (outcomes(results) or ["fitness"])[:_MOST_STATED]

    def level(column: str) -> str:
        found = groups_of(results, column)[name].mean.times(scale_of(results, column))
        return f"{shown_label(results, column)} is {_in_words(found)}"

    log = results.generations.merge(results.champions[RUN])
    ends = log.groupby("run")["best_fitness"].agg(["first", "last"])
    effects = [
        Effect("best of the first generation,\nin training", mean(ends["first"])),
        Effect("best of the last generation,\nin training", mean(ends["last"])),
        Effect("champion,\nin its test", groups_of(results, "fitness")[name].mean),
    ]
    first, last = (brief(effect.interval.estimate) for effect in effects[:2])
    valued = results.champions[main].count()
    whose = f"Over {valued} runs, the champions' mean" if valued > 1 else "The champions' mean"
    whose = whose if runs > 1 else "The champion's"
    sentences = [f"The {_joined([level(column) for column in others])}."] if others else []
    sentences += [x for column in (main, *others) for x in _valueless(results, column)]
    sentences.append(
        f"In training, the best fitness went from {first} in the first generation to {last} in the "
        f"last, a change of {_in_words(mean(ends['last'] - ends['first']))}."
    )
    if runs == 1:
        sentences.append("One run cannot show how much of this is chance.")
    rows = [(name.replace("\n", " "), *interval) for name, interval, _ in effects]
    plate = Plate(
        _FIGURE,
        "What evolution gained",
        "The mean fitness over runs, with its 95% interval if the runs give one.",
        partial(effects_figure, effects, "fitness", differences=False),
        partial(pd.DataFrame, rows, columns=["fitness_of", "mean", "low", "high"]),
    )
    return Answer(f"{whose} {level(main)}.", sentences, plate)


def _share_an_outcome(results: Results) -> bool:
    return len(_owners(results, outcomes(results)[0])) > 1


def _owners(results: Results, column: str) -> list[str]:
    """The conditions whose champions are given that column."""
    common, conditions = ("fitness", "hidden", "connections"), results.manifest.conditions
    return [name for name, c in conditions.items() if column in (*common, *c.scores, *c.measures)]


class _Differences:
    """The answer that a table from `compare` gives. It says no more than the corrected tests do."""

    def __init__(self, results: Results, table: pd.DataFrame) -> None:
        self.results, self.table, self.column = results, table, outcomes(results)[0]
        self.name, self.scale = shown_label(results, self.column), scale_of(results, self.column)
        known = table[table["difference"].notna()]
        self.known = known.assign(clear=known["p_holm"] <= ALPHA)
        self.tested = self.known[self.known["p"].notna()]

    def answer(self) -> Answer:
        if self.known.empty:
            return Answer(f"The conditions cannot be compared in {self.name}.", self._untested())
        if self.tested.empty:
            headline = f"These runs cannot tell a difference in {self.name} from chance."
            return Answer(headline, [*self._untested(), *self._extremes()], self._plate())
        total, clear = len(self.tested), int(self.tested["clear"].sum())
        rows = sorted(self.tested.itertuples(), key=lambda x: (not x.clear, -abs(x.difference)))
        if total == 1:
            headline, sentences = self._stated(rows[0]), []
        else:
            shows = f"{clear} show{'s' * (clear == 1)}" if clear else "none shows"
            shows = "each shows" if clear == total else shows
            headline = f"Of {total} comparisons in {self.name}, {shows} a clear difference."
            stated = rows if clear and total <= _MOST_STATED else rows[: min(clear, 2)]
            sentences = [*map(self._stated, stated)] or [self._largest(rows[0])]
            sentences += self._extremes() if total > _MOST_STATED else []
        sentences += [*self._limits(), *self._untested()]
        return Answer(
            headline, sentences, self._plate(), (str(rows[0].against), str(rows[0].condition))
        )

    def _largest(self, row: Any) -> str:
        size = _in_words(self._interval(row), self._p(row))
        return f"The largest is “{row.condition}” minus “{row.against}”, which is {size}."

    def _p(self, row: Any) -> str:
        return f"corrected p = {row.p_holm:.2g}" if len(self.tested) > 1 else f"p = {row.p:.2g}"

    def _stated(self, row: Any) -> str:
        first, second, p = f"“{row.condition}”", f"“{row.against}”", self._p(row)
        if not row.clear:
            return (
                f"There is no clear difference in {self.name} between {first} and {second}: the "
                f"first minus the second is {_in_words(self._interval(row), p)}."
            )
        side, sign = ("higher", 1) if row.difference > 0 else ("lower", -1)
        size = _in_words(self._interval(row).times(sign), p)
        return f"The {self.name} is {side} in {first} than in {second}, by {size}."

    def _interval(self, row: Any) -> Interval:
        return Interval(row.difference, row.low, row.high).times(self.scale)

    def _extremes(self) -> list[str]:
        groups = groups_of(self.results, self.column)
        compared = self.known[["against", "condition"]].stack().unique()
        means = pd.Series({name: self.scale * groups[name].mean.estimate for name in compared})
        if means.min() == means.max():
            return [f"Its mean is {brief(means.min())} in every condition that is compared."]
        ends = (f"{brief(means[name])} in “{name}”" for name in (means.idxmin(), means.idxmax()))
        return [f"The conditions' means range from {' to '.join(ends)}."]

    def _limits(self) -> list[str]:
        """What it does not mean that a difference is unclear."""
        if self.tested["clear"].all():
            return []
        total, sizes = len(self.tested), self.tested[["runs", "runs_against"]].drop_duplicates()

        def can_pass(*runs: int) -> bool:
            return total * least_p(Samples.of([np.arange(n) for n in runs])) <= ALPHA

        if not any(can_pass(*pair) for pair in sizes.itertuples(index=False)):
            tests = f"any of {total} comparisons" if total > 1 else "a comparison"
            return [
                f"The runs are too few for {tests} to be clear, however large the difference. That "
                f"takes at least {fewest_runs(total)} runs of each condition."
            ]
        return ["Where a difference is not clear, its interval shows how large it may still be."]

    def _untested(self) -> list[str]:
        if (rows := self.table[self.table["p"].isna()]).empty:
            return []
        if (rows[["runs", "runs_against"]] == 1).all(axis=None) and self.tested.empty:
            return ["There is only one run of each condition, and a test takes several."]
        reason = rows["note"].iloc[0].partition("undefined: ")[2].partition("; ")[0]
        if len(self.table) == 1:
            return [f"That is because {reason}."] if reason else []
        why = f" For “{rows['condition'].iloc[0]}”, that is because {reason}." if reason else ""
        return [f"{len(rows)} of the {len(self.table)} comparisons cannot be tested.{why}"]

    def _plate(self) -> Plate:
        rows = self.known.iloc[spread(len(self.known), _MOST_DRAWN)]
        against, *others = rows["against"].unique()
        short = partial(shortened, most=30)
        effects = [
            Effect(
                short(row.condition) + f"\nminus {short(row.against)}" * bool(others),
                self._interval(row),
                row.clear,
            )
            for row in rows.itertuples()
        ]
        quantity = f"difference in {self.name}" + f"\nfrom {short(against)}" * (not others)
        caption = (
            "Each dot is a difference between the champions' means, and is filled if it is clear. "
            "Its bar is the 95% interval, which is not corrected for the number of comparisons."
        )
        if len(rows) < len(self.known):
            caption += f" These are {len(rows)} of {len(self.known):,}, taken at even steps."
        if len(rows) * (1 + bool(others)) > MOST_LINES:
            caption += " Only some are named here, but the table of differences has the same order."
        draw = partial(effects_figure, effects, quantity, differences=True)
        return Plate(_FIGURE, "The effects", caption, draw, lambda: self.table)


def _in_words(interval: Interval, test: str = "") -> str:
    """Such as "0.3 (95% interval 0.1 to 0.5; p = 0.01)"."""
    estimate, low, high = interval
    if not math.isfinite(estimate):
        return "undefined" if math.isnan(estimate) else "infinite"
    middle, *ends = interval.texts
    bound, span = "", "" if math.isnan(low) else f"95% interval {' to '.join(ends)}"
    if math.isinf(low) or math.isinf(high):
        bound, span = "at least " if math.isinf(high) else "at most ", "a count reached its limit"
    remarks = "; ".join(filter(None, [span, test]))
    return bound + middle + f" ({remarks})" * bool(remarks)


def _be(things: Sequence[object]) -> str:
    return "is" if len(things) == 1 else "are"


def _joined(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
