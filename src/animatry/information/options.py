"""The keywords that all measures of signals share, and the estimator that they come to."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, TypedDict, get_args

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.information.estimators.discrete import Discrete
from animatry.information.estimators.estimator import Estimator
from animatry.information.estimators.ksg import Ksg
from animatry.information.estimators.symbols import Bins, as_symbols, binned, checked_bins
from animatry.information.rows import Trials
from animatry.information.units import Unit, per_nat
from animatry.signals import surrogates
from animatry.signals.arrays import whole
from animatry.signals.axes import Axes
from animatry.signals.surrogates import Kind

EstimatorName = Literal["discrete", "miller_madow", "gaussian", "ksg"]
COUNTING = ("discrete", "miller_madow")


class Keywords(TypedDict, total=False):
    """See `Options`."""

    estimator: EstimatorName | None
    bins: Bins | None
    neighbours: int
    exclude: int
    prune: bool
    unit: Unit
    surrogates: int
    surrogate: Kind | None
    seed: int
    data: Any
    axes: Axes | None
    workers: int | None
    progress: bool
    hours: float
    gigabytes: float


@dataclass(frozen=True)
class Options:
    """How a measure is estimated.

    Attributes:
        estimator: "discrete", "miller_madow", "gaussian" or "ksg". By default it is "discrete" for
            symbols or with `bins`, unless they are too many to count, and otherwise "ksg".
        bins: Cut each channel into so many equally full bins, or at these thresholds.
        neighbours: For "ksg", the neighbour whose distance sets the scale.
        exclude: For "ksg", rows no more than this many samples apart are not neighbours.
        prune: For "gaussian", leave out channels that only repeat others, where such data would be
            refused as singular. That changes no information, and an infinite one is still refused.
        surrogates: How many make the baseline.
        surrogate: "shift", "trials", "phase", or a function of the moved signal's trials and a
            random generator, which returns new trials. By default it is "trials" if there are six
            or more, and otherwise "shift".
        seed: Of the surrogates, and of the noise with which "ksg" breaks ties.
        data: A recording, whose channels the signals then name.
        axes: Those of every signal that has several, as in "trial,channel,sample".
        workers: Threads, which change no value; by default one for each core.
    """

    estimator: EstimatorName | None = None
    bins: Bins | None = None
    neighbours: int = 4
    exclude: int = 0
    prune: bool = False
    unit: Unit = "bits"
    surrogate: Kind | None = None
    surrogates: int = 0
    seed: int = 0
    data: Any = None
    axes: Axes | None = None
    workers: int | None = None
    progress: bool = True
    hours: float = HOURS
    gigabytes: float = GIGABYTES

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        if unknown := keywords.keys() - (known := [field.name for field in fields(cls)]):
            raise TypeError(
                f"there is no keyword {min(unknown)}; there are also {', '.join(known)}"
            )
        return cls(**keywords)

    def __post_init__(self) -> None:
        if self.estimator not in (None, *get_args(EstimatorName)):
            names = ", ".join(f'"{name}"' for name in get_args(EstimatorName))
            raise ValueError(f"estimator must be one of {names}, not {self.estimator!r}")
        if self.bins is not None:
            object.__setattr__(self, "bins", checked_bins(self.bins))
            if self.estimator not in (None, *COUNTING):
                raise ValueError(f'bins are for counting, and "{self.estimator}" does not count')
        for name, least in ("neighbours", 1), ("exclude", 0), ("surrogates", 0), ("seed", 0):
            whole(name, getattr(self, name), least)
        if self.workers is not None:
            whole("workers", self.workers)
        per_nat(self.unit)
        if self.surrogate is not None:
            surrogates.check(self.surrogate)

    @property
    def budget(self) -> Budget:
        return Budget(self.hours, self.gigabytes)

    def prepared(self, signals: Mapping[str, Trials]) -> tuple[Estimator, Mapping[str, Trials]]:
        """The estimator for some signals, and the signals as it takes them."""
        if self.estimator in (None, *COUNTING) and (symbols := self._symbols(signals)):
            estimator: Estimator = Discrete(corrected=self.estimator == "miller_madow")
            signals = symbols
        elif self.estimator == "gaussian":
            from animatry.information.estimators.gaussian import Gaussian

            estimator = Gaussian(self.prune)
        else:
            return Ksg(int(self.neighbours), int(self.exclude), self.seed, self.workers), signals
        if (self.neighbours, self.exclude) != (Options.neighbours, Options.exclude):
            raise ValueError(
                f'neighbours and exclude belong to estimator="ksg", and this is "{estimator.name}"'
            )
        return estimator, signals

    def _symbols(self, signals: Mapping[str, Trials]) -> dict[str, Trials] | None:
        """None if a signal is continuous, and another estimator may take it."""
        found = {}
        for name, trials in signals.items():
            symbols = as_symbols(trials) if self.bins is None else binned(trials, self.bins)
            if symbols is None and self.estimator is None:
                return None
            if symbols is None:
                raise ValueError(
                    f'"{self.estimator}" counts symbols, and these values are continuous, so that '
                    'each would be a symbol of its own. Give bins=, or use "ksg" or "gaussian"'
                )
            found[name] = symbols
        return found
