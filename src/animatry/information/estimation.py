"""One quantity of some signals: its amounts, and those of surrogates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Cost
from animatry.information.estimators.discrete import Discrete
from animatry.information.estimators.estimator import Estimator, Joint
from animatry.information.options import Options
from animatry.information.quantities import Quantity
from animatry.information.rows import Trials, Unestimable, too_few
from animatry.information.sample import Sample
from animatry.information.units import per_nat
from animatry.information.value import Baseline
from animatry.progress import Monitor
from animatry.signals import surrogates

_MOVED = "moved"


class Immovable(ValueError):
    """The trials are too few to shuffle, or too short to shift."""


@dataclass(frozen=True)
class Estimate:
    """What was found, before it is dressed as a result.

    Attributes:
        amounts: The value and any parts of it, in the options' unit.
        chance: (surrogates, amounts).
    """

    quantity: Quantity
    options: Options
    estimator: str
    rows: int
    amounts: NDArray[np.float64]
    chance: NDArray[np.float64]
    facts: dict[str, Any]
    doubts: list[str]

    def baseline(self, amount: int = 0) -> Baseline | None:
        if not len(self.chance):
            return None
        name = surrogates.name(self.options.surrogate)
        return Baseline(name, self.chance[:, amount], float(self.amounts[amount]))

    def as_value(self) -> dict[str, Any]:
        """The fields of a `Value`."""
        details = {**self.quantity.settings, "bins": self.options.bins, **self.facts}
        details["note"] = ". ".join(self.doubts) or None
        return {
            "value": float(self.amounts[0]),
            "measure": self.quantity.measure,
            "estimator": self.estimator,
            "unit": self.options.unit,
            "rows": self.rows,
            "baseline": self.baseline(),
            "details": {name: fact for name, fact in details.items() if fact is not None},
        }


def estimate(quantity: Quantity, signals: Mapping[str, Trials], options: Options) -> Estimate:
    estimator, prepared = options.prepared(signals)
    quantity, title = quantity.under(estimator), quantity.measure.replace("_", " ")
    if quantity.span > max(map(len, first := next(iter(signals.values())))):
        raise too_few(first, quantity.span, 0, 2, title)
    sample = quantity.sample(prepared)
    sample.rows.require(estimator.least_rows(sample), title)
    work = quantity.estimates * (1 + options.surrogates)
    cost = estimator.cost(sample, work, options.budget)
    if options.surrogates:
        rows, moved = len(sample), sample.widths[0]
        copies = Cost(options.surrogates * rows * (1e-8 + 2e-9 * moved), 8 * rows * (4 + moved))
        cost = Cost(cost.seconds + copies.seconds, cost.size + copies.size)
    options.budget.require(
        cost,
        f"{title} of {len(sample):,} rows of {sum(sample.widths):,} columns",
        "Use fewer samples, channels, lags or surrogates, or another estimator",
    )

    with Monitor(title, work, visible=options.progress) as monitor:

        def learnt(rows: Sample) -> Joint:
            if estimator.reports_progress:
                return estimator.joint(rows, monitor.advance)
            monitor.advance(quantity.estimates)
            return estimator.joint(rows)

        joint = learnt(sample)
        if options.estimator is None and isinstance(estimator, Discrete) and joint.doubts:
            raise Unestimable(
                f'{joint.doubts[0]}. For measurements, give bins= or estimator="ksg". To count '
                'them all the same, give estimator="discrete" or "miller_madow"'
            )
        amounts = quantity.amounts(joint)
        made = _surrogates(quantity, signals, sample, estimator, options)
        chance = [quantity.amounts(learnt(each)) for each in made]
    scale = per_nat(options.unit)
    return Estimate(
        *(quantity, options, estimator.name, len(sample)),
        *(scale * np.array(amounts), scale * np.array(chance)),
        *(joint.facts, list(dict.fromkeys(joint.doubts))),
    )


def _surrogates(
    quantity: Quantity,
    signals: Mapping[str, Trials],
    sample: Sample,
    estimator: Estimator,
    options: Options,
) -> Iterator[Sample]:
    """Samples in which the first variable has lost its relation to the others."""
    if not options.surrogates:
        return
    rng, kind = np.random.default_rng(options.seed), options.surrogate
    if kind in ("shift", "trials"):
        # Whole rows move, so no history is made up where the two ends of a trial would meet.
        kept = sample.rows.kept()
        present, ends = (
            np.concatenate(kept),
            np.cumsum([len(mask) for mask in kept[:-1]], dtype=int),
        )
        numbers = np.where(present, np.cumsum(present) - 1.0, np.nan)[:, None]
        sample, trials = estimator.condensed(sample), np.split(numbers, ends)
        for _ in range(options.surrogates):
            try:
                order = np.concatenate(surrogates.make(trials, kind, rng))[present, 0]
            except ValueError as fault:
                raise Immovable(*fault.args) from None
            yield sample.reordered(order.astype(np.intp))
        return
    if kind == "phase" and isinstance(estimator, Discrete) and options.bins is None:
        raise ValueError(
            'new phases would not leave symbols: use the surrogate "shift" or "trials"'
        )
    [(name, lags)], others = quantity.variables[0].items(), quantity.variables[1:]
    apart = Quantity(quantity.measure, [{_MOVED: lags}, *others])
    for _ in range(options.surrogates):
        moved = surrogates.make(signals[name], kind, rng, [range(signals[name][0].shape[1])])
        same, prepared = options.prepared({**signals, _MOVED: moved})
        if same != estimator:
            raise ValueError(
                f'the surrogates are not of the kind that "{estimator.name}" was chosen for'
            )
        yield apart.sample(prepared)
