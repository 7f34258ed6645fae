"""Information step by step: across trials at one time, so that time itself can tell nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Cost
from animatry.information import plots
from animatry.information.options import Options
from animatry.information.quantities import Quantity
from animatry.information.rows import Unestimable
from animatry.information.sample import Sample
from animatry.information.units import per_nat
from animatry.information.value import Baseline, Value
from animatry.result import aligned, frame

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]

_ROWS_PER_SYMBOL = 2
_SPARE_ROWS = 8  # With barely enough, chance alone fits one variable to another.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Course(Value):
    """An amount at each of some steps. The `value` is their mean, weighted by their rows.

    Attributes:
        values: NaN where too few trials last that long.
        counts: The rows at each step, which are 0 there.
        baselines: Of each step that has a value, if surrogates were asked for.
        parts: Those of a decomposition at each step, by name.
    """

    steps: NDArray[np.int64]
    values: Floats
    counts: NDArray[np.int64]
    baselines: dict[int, Baseline]
    parts: dict[str, Floats]

    def mean(self, values: Floats) -> float:
        """The mean of an amount that there is at each step, weighted by the steps' rows."""
        return _mean(values, self.counts).item()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"steps": self._rows()}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each step."""
        rows = [row | {"unit": self.unit, "estimator": self.estimator} for row in self._rows()]
        return frame(self.measure, rows, list(rows[self.counts.argmax()]))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The amount through time, above the range of its surrogates."""
        chance = {step: baseline.interval for step, baseline in self.baselines.items()}
        lines = {"data": self.values} | self.parts
        return plots.course(self.steps, lines, chance, f"{self._title} ({self.unit})", ax)

    def __repr__(self) -> str:
        names = ["step", "value", *self.parts, *["baseline"] * bool(self.baselines), "rows"]
        rows = [[row.get(name, "") for name in names] for row in self._rows()]
        return "\n".join([super().__repr__(), "", *aligned([names, *rows])])

    def _rows(self) -> list[dict[str, Any]]:
        columns = {"step": self.steps, "value": self.values, **self.parts, "rows": self.counts}
        return [
            {name: column[place].item() for name, column in columns.items()}
            | (self.baselines[step].to_row() if step in self.baselines else {})
            for place, step in enumerate(self.steps.tolist())
        ]


def needed_steps(quantity: Quantity, steps: Sequence[int]) -> list[int]:
    """Those at which the signals must be known, for amounts at `steps`."""
    return sorted({step - lag for step in steps for lag in quantity.lags})


def course(
    quantity: Quantity,
    signals: Mapping[str, Floats],
    steps: Sequence[int],
    options: Options,
    exact: bool = False,
) -> Course:
    """Surrogates shuffle the trials of the first variable, in the same way at every step.

    Args:
        signals: Each (trials, `needed_steps`, channels), with NaN where a trial has ended.
        exact: Whether the trials are all that there can be, so that counts of them have no bias.
    """
    place = {step: index for index, step in enumerate(needed_steps(quantity, steps))}
    trials = len(next(iter(signals.values())))
    estimator, _ = options.prepared({n: [x.reshape(-1, x.shape[2])] for n, x in signals.items()})
    quantity, title = quantity.under(estimator), quantity.measure.replace("_", " ")
    keys = np.random.default_rng(options.seed).random((options.surrogates, trials))
    amounts = np.full((len(steps), 1 + options.surrogates, 1 + len(quantity.parts)), np.nan)
    counts, doubts, least = np.zeros(len(steps), np.int64), list[str](), 0
    for index, step in enumerate(steps):
        variables = [
            [signals[n][:, place[step - lag]] for n in terms if n in signals for lag in terms[n]]
            for terms in quantity.variables
        ]
        kept = ~np.isnan(np.hstack([block for blocks in variables for block in blocks])).any(axis=1)
        sample = Sample.of([[block[kept] for block in blocks] for blocks in variables])
        if len(sample) < (least := estimator.least_rows(sample) + _SPARE_ROWS):
            continue
        if not counts.any():
            work = quantity.estimates * len(steps) * (1 + options.surrogates)
            options.budget.require(
                estimator.cost(sample, work, options.budget) + Cost(3e-4 * work),
                f"{title} at {len(steps):,} steps of {trials:,} trials",
                "Use fewer steps, trials, channels or surrogates",
            )
        joint, sample = estimator.joint(sample), estimator.condensed(sample)
        thinned = counts.any() and 2 * len(sample) < counts.max() and not exact
        if thinned and (
            joint.doubts or _ROWS_PER_SYMBOL * joint.facts.get("symbols", 0) > len(sample)
        ):
            continue  # The few trials that are left would cast doubt on the whole course.
        amounts[index, 0], counts[index] = quantity.amounts(joint), len(sample)
        for copy, order in enumerate(keys[:, kept].argsort(axis=1), 1):
            amounts[index, copy] = quantity.amounts(estimator.joint(sample.reordered(order)))
        if joint.doubts and not doubts:
            doubts.append(f"at step {step:,}, {joint.doubts[0]}")
    if not counts.any():
        raise Unestimable(
            f"too few samples: {title} needs at least {least:,} trials that last until one of the "
            f"steps, the first of which is {steps[0]:,}, and there are {trials:,} trials in all"
        )
    amounts *= per_nat(options.unit)

    def baseline(copies: Floats) -> Baseline:
        return Baseline("trials", copies[1:, 0], float(copies[0, 0]))

    means = _mean(amounts, counts)
    details = {**quantity.settings, "note": ". ".join(doubts) or None}
    found = np.flatnonzero(counts * options.surrogates).tolist()
    return Course(
        value=float(means[0, 0]),
        measure=quantity.measure,
        estimator=estimator.name,
        unit=options.unit,
        rows=int(counts.sum()),
        baseline=baseline(means) if options.surrogates else None,
        details={name: fact for name, fact in details.items() if fact is not None},
        steps=np.array(steps),
        values=amounts[:, 0, 0],
        counts=counts,
        baselines={steps[index]: baseline(amounts[index]) for index in found},
        parts=dict(zip(quantity.parts, amounts[:, 0, 1:].T, strict=True)),
    )


def _mean(amounts: Floats, counts: NDArray[np.int64]) -> Floats:
    return np.asarray(np.average(amounts[counts > 0], axis=0, weights=counts[counts > 0]))
