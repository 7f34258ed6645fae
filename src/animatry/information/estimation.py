"""One quantity of some signals: its amounts, and those of surrogates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Cost
from animatry.information.estimators.discrete import Discrete
from animatry.information.estimators.estimator import Estimator, Joint
from animatry.information.estimators.symbols import binned
from animatry.information.moves import moved, usual_kind
from animatry.information.options import Options
from animatry.information.quantities import Quantity
from animatry.information.rows import Trials, Unestimable, too_few
from animatry.information.sample import Sample
from animatry.information.units import per_nat
from animatry.information.value import Baseline
from animatry.progress import Monitor
from animatry.signals import surrogates

_MOVED = "moved"
_SHUFFLE = "shuffle"
_SLIGHT_BIAS = 0.035  # nats, or a twentieth of a bit


@dataclass(frozen=True)
class Estimate:
    """What was found, before it is dressed as a result.

    Attributes:
        amounts: The value and any parts of it, in the options' unit.
        chance: (surrogates, amounts).
        surrogate: The name of their kind.
    """

    quantity: Quantity
    options: Options
    estimator: str
    rows: int
    amounts: NDArray[np.float64]
    chance: NDArray[np.float64]
    surrogate: str
    facts: dict[str, Any]
    doubts: list[str]

    def baseline(self, amount: int = 0) -> Baseline | None:
        if not len(self.chance):
            return None
        return Baseline(self.surrogate, self.chance[:, amount], float(self.amounts[amount]))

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
    kind: Any = None
    if options.surrogates:
        kind = _kind(quantity, sample, options.surrogate)
        rows, width = len(sample), sample.widths[0]
        copies = Cost(options.surrogates * rows * (1e-8 + 2e-9 * width), 8 * rows * (4 + width))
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
        slight = max(_SLIGHT_BIAS, amounts[0] / 3)
        if joint.bias > slight and not (options.surrogates or joint.doubts):
            joint.doubts.append(
                f"with {len(sample):,} rows, unrelated signals would give about "
                f"{per_nat(options.unit) * joint.bias:.2g} {options.unit}, so the value may be "
                "mostly bias. Give it a baseline with surrogates=, or take fewer channels, lags or "
                "symbols"
            )
        made = _surrogates(quantity, signals, sample, estimator, options, kind) if kind else ()
        chance = [quantity.amounts(learnt(each)) for each in made]
    scale = per_nat(options.unit)
    return Estimate(
        *(quantity, options, estimator.name, len(sample)),
        *(scale * np.array(amounts), scale * np.array(chance), surrogates.name(kind)),
        *(joint.facts, list(dict.fromkeys(joint.doubts))),
    )


def _kind(quantity: Quantity, sample: Sample, asked: surrogates.Kind | None) -> Any:
    kind = asked or usual_kind(sample.rows)
    if not quantity.variables[0].keys() & quantity.variables[1].keys():
        return kind
    if kind == "phase":
        raise ValueError(
            f"new phases keep a signal's memory, which is what {quantity.measure} measures: leave "
            "surrogate= out"
        )
    # Some shifts of a signal's past would lay it on its own present, or a whole cycle from it.
    return _SHUFFLE if kind == "shift" else kind


def _surrogates(
    quantity: Quantity,
    signals: Mapping[str, Trials],
    sample: Sample,
    estimator: Estimator,
    options: Options,
    kind: Any,
) -> Iterator[Sample]:
    """Samples in which the first variable has lost its relation to the others."""
    rng, copies = np.random.default_rng(options.seed), range(options.surrogates)
    if callable(kind):
        yield from (_made_by(kind, rng, quantity, signals, estimator, options) for _ in copies)
        return
    kept = sample.rows.kept()
    if kind == "phase":
        if isinstance(estimator, Discrete) and options.bins is None:
            raise ValueError(
                'new phases would not leave symbols: use the surrogate "shift" or "trials"'
            )
        uncut = np.hstack(quantity.sample(signals).variables[0])
        trials = np.split(uncut, np.cumsum([mask.sum() for mask in kept[:-1]], dtype=int))
        for _ in copies:
            first: Trials = [np.concatenate(moved(trials, kind, rng, [range(uncut.shape[1])]))]
            first = first if options.bins is None else binned(first, options.bins)
            yield Sample.of([first, *sample.variables[1:]], like=sample)
        return
    sample, present = estimator.condensed(sample), np.concatenate(kept)
    numbers = np.where(present, np.cumsum(present) - 1.0, np.nan)[:, None]
    trials = np.split(numbers, np.cumsum([len(mask) for mask in kept[:-1]], dtype=int))
    for _ in copies:
        if kind == _SHUFFLE:
            order = rng.permutation(len(sample))
        else:
            order = np.concatenate(moved(trials, kind, rng))[present, 0].astype(np.intp)
        yield sample.reordered(order)


def _made_by(
    maker: surrogates.Maker,
    rng: np.random.Generator,
    quantity: Quantity,
    signals: Mapping[str, Trials],
    estimator: Estimator,
    options: Options,
) -> Sample:
    [(name, lags)], others = quantity.variables[0].items(), quantity.variables[1:]
    made = surrogates.make(signals[name], maker, rng)
    same, prepared = options.prepared({**signals, _MOVED: made})
    if same != estimator:
        raise ValueError(
            f'the surrogates are not of the kind that "{estimator.name}" was chosen for'
        )
    return Quantity(quantity.measure, [{_MOVED: lags}, *others]).sample(prepared)
