"""Integrated information decomposition, of two signals or of every pair of channels."""

import warnings
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.information import moments, rank
from animatry.information.estimators.discrete import Counts
from animatry.information.estimators.symbols import as_symbols
from animatry.information.integrated import lattice
from animatry.information.integrated.atoms import Atoms, PairAtoms
from animatry.information.integrated.covariances import Covariances
from animatry.information.integrated.data import Data, Shrinkage
from animatry.information.integrated.lattice import ATOMS
from animatry.information.moments import Floats
from animatry.information.rows import Trials
from animatry.information.sample import Sample
from animatry.information.series import Signal, lined_up
from animatry.information.units import Unit, per_nat
from animatry.information.value import Baseline, reaches
from animatry.machine import one_blas_thread
from animatry.progress import Monitor
from animatry.signals import surrogates as surrogate_data
from animatry.signals.axes import Axes
from animatry.signals.labels import Nodes
from animatry.signals.rates import Duration
from animatry.signals.recording import Recording
from animatry.signals.sources import Source, as_recording

AtomEstimator = Literal["gaussian", "plugin", "discrete"]

_OR_CUT = 'Use "plugin" to cut them at their means'
_ADVICE = "Take fewer channels, samples or surrogates"


def phiid(
    x: Signal,
    y: Signal,
    lag: Duration = 1,
    *,
    estimator: AtomEstimator = "gaussian",
    shrinkage: Shrinkage = None,
    unit: Unit = "bits",
    data: Any = None,
    axes: Axes | None = None,
    rate: float | None = None,
    surrogates: int = 0,
    surrogate: surrogate_data.Kind | None = None,
    seed: Any = 0,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    progress: bool = True,
) -> Atoms:
    """What the past of x and y tells of their present, in sixteen atoms, which can be negative.

    Redundancy is the minimum mutual information. Two unrelated signals that each remember
    themselves then have a synergy `sts` above 0, so it is no evidence that they interact.

    Args:
        x, y: Each a channel or a part of several; or, with `data`, the names of its channels.
        estimator: "gaussian"; "plugin", which cuts each column at its mean and counts; or
            "discrete", which counts symbols as they are.
        lag, rate, shrinkage, surrogates, surrogate: As for `integration`. Surrogates move x
            against y.
    """
    scale, budget, counts = per_nat(unit), Budget(hours, gigabytes), _counts(estimator, shrinkage)
    signals = lined_up({"x": x, "y": y}, data, axes)
    widths = {name: trials[0].shape[1] for name, trials in signals.items()}
    labels = [f"{name}[{i}]" if n > 1 else name for name, n in widths.items() for i in range(n)]
    both = Recording(list(map(np.hstack, zip(*signals.values(), strict=True))), tuple(labels))
    if data is not None and not isinstance(lag, Integral):
        rate = as_recording(data, np.ravel(np.array(x, object))[:1].tolist(), axes, rate=rate).rate
    given = Data.of(both, lag, shrinkage, surrogates, surrogate, seed, rate=rate)
    n = len(labels)
    if estimator == "discrete" and as_symbols(given.trials) is None:
        raise ValueError(f'"discrete" counts symbols, and these values are continuous. {_OR_CUT}')
    parts = np.split(np.arange(n), [widths["x"]])
    groups = [part.tolist() for part in parts]
    given.require_rows(0 if counts else n)
    each = Cost(1e-7 * given.rows * n, 40 * given.rows * n) if counts else Cost(2e-9 * n**3)
    budget.require(given.cost(each), f"ΦID of {n:,} channels", _ADVICE)

    def atoms(of: Data) -> Floats:
        if not counts:
            if of is given:
                given.require_more_than_rounding()
            rank.require_full_rank(of.joint, labels, warn=of is given, depth=1)
            return lattice.atoms(lattice.gaussian(of.joint, [*parts, *(n + p for p in parts)]))
        blocks = of.lagged.blocks()
        if estimator == "plugin":
            pairs = zip(blocks, lattice.means(of.lagged), strict=True)
            blocks = tuple((block > mean).view(np.uint8) for block, mean in pairs)
        joint = Counts(Sample.of([[block[:, p]] for block in blocks for p in parts]), False)
        for doubt in joint.doubts if of is given else ():
            warnings.warn(doubt, stacklevel=3)
        return lattice.atoms(joint.entropy)

    with one_blas_thread(), Monitor("ΦID", surrogates, visible=progress) as monitor:
        found = scale * atoms(given)
        given.warn_of_doubts(0 if counts else n)
        chance = scale * np.array(list(given.by_chance(atoms, groups, monitor.advance)))
    name = surrogate_data.name(given.surrogate)
    return Atoms(
        value=float(found.sum()),
        measure="phiid",
        estimator=estimator,
        unit=unit,
        rows=given.rows,
        details={"lag": given.lag} | ({"shrinkage": given.share} if shrinkage else {}),
        atoms=dict(zip(ATOMS, found.tolist(), strict=True)),
        baselines={
            atom: Baseline(name, values, value)
            for atom, values, value in zip(ATOMS, chance.T, found.tolist(), strict=False)
        },
    )


def phiid_pairs(
    series: Source | Covariances,
    lag: Duration = 1,
    *,
    estimator: AtomEstimator = "gaussian",
    shrinkage: Shrinkage = None,
    unit: Unit = "bits",
    axes: Axes | None = None,
    channels: Nodes | None = None,
    rate: float | None = None,
    surrogates: int = 0,
    surrogate: surrogate_data.Kind | None = None,
    seed: Any = 0,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    progress: bool = True,
) -> PairAtoms:
    """`phiid` of every pair of a recording's channels, all from the same rows.

    Only each pair need be of full rank, so an average reference is no obstacle. Any shrinkage is
    estimated once, for all the channels. Surrogates move each channel alone.
    """
    scale, budget, counts = per_nat(unit), Budget(hours, gigabytes), _counts(estimator, shrinkage)
    given = Data.of(series, lag, shrinkage, surrogates, surrogate, seed, axes, channels, rate)
    if (n := len(given.labels)) < 2:
        raise ValueError("ΦID needs at least two channels")
    if counts and given.covariances:
        raise ValueError("the plugin estimator counts samples, and these are covariances")
    given.require_rows(0 if counts else 2)
    if estimator == "discrete" and not _binary(given.trials):
        raise ValueError(
            f"all pairs are counted at once only if each channel has two values. {_OR_CUT}, or "
            "take each pair with phiid"
        )
    each = Cost(2e-6 * n**2, 1000 * n**2) + moments.cost(counts * given.rows, 2 * n)
    budget.require(given.cost(each), f"ΦID of all pairs of {n:,} channels", _ADVICE)
    x, y = np.triu_indices(n, 1)

    def atoms(of: Data) -> Floats:
        if counts:
            return lattice.atoms(lattice.counted(of.lagged, x, y))
        if of is given:
            closest = abs(of.joint[x, y]).argmax()
            given.require_more_than_rounding([x[closest], y[closest]])
        rank.require_pairs(of.joint, of.labels, warn=of is given)
        return lattice.atoms(lattice.gaussian(of.joint, [c[:, None] for c in (x, y, n + x, n + y)]))

    def matrices(values: Floats) -> dict[str, Floats]:
        grid = np.full((4, 4, n, n), np.nan)
        grid[..., x, y] = lattices = values.reshape(4, 4, -1)
        grid[..., y, x] = lattices[[0, 2, 1, 3]][:, [0, 2, 1, 3]]
        return dict(zip(ATOMS, grid.reshape(16, n, n), strict=True))

    with one_blas_thread(), Monitor("ΦID", surrogates, visible=progress) as monitor:
        found = scale * atoms(given)
        given.warn_of_doubts(0 if counts else 2)
        total, reached = np.zeros_like(found), np.ones_like(found)
        for chance in given.by_chance(atoms, [[channel] for channel in range(n)], monitor.advance):
            total += scale * chance
            reached += reaches(scale * chance, found)
    made = {"surrogate": surrogate_data.name(given.surrogate), "surrogates": given.surrogates}
    return PairAtoms(
        atoms=matrices(found),
        labels=given.labels,
        estimator=estimator,
        unit=unit,
        rows=given.rows or None,
        details={"lag": given.lag, "shrinkage": given.share} | (made if surrogates else {}),
        baselines=matrices(total / surrogates) if surrogates else {},
        p=matrices(reached / (1 + surrogates)) if surrogates else {},
    )


def _binary(trials: Trials) -> bool:
    channels = (
        np.concatenate([trial[:, c] for trial in trials]) for c in range(trials[0].shape[1])
    )
    return all(len(np.unique(values[~np.isnan(values)])) <= 2 for values in channels)


def _counts(estimator: AtomEstimator, shrinkage: Shrinkage) -> bool:
    if estimator not in get_args(AtomEstimator):
        raise ValueError(
            f'the estimator must be "gaussian", "plugin" or "discrete", not {estimator!r}'
        )
    if estimator != "gaussian" and shrinkage:
        raise ValueError("shrinkage is for the gaussian estimator")
    return estimator != "gaussian"
