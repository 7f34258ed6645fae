"""What a controller's neurons and its world hold, share and pass on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from animatry.brains.controllers import AnyController
from animatry.budget import HOURS
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.information import Course, Decomposition, Value, quantities
from animatry.information.course import course, needed_steps
from animatry.information.estimation import estimate
from animatry.information.estimators.symbols import binned
from animatry.information.moves import Immovable
from animatry.information.options import COUNTING, EstimatorName, Options
from animatry.information.parts import decomposed
from animatry.information.quantities import PARTS, Quantity, Redundancy
from animatry.measures.reflex import Reflex
from animatry.measures.signals import (
    NO_VALUE,
    Channel,
    Names,
    OfSignals,
    Recorder,
    one_controller,
)
from animatry.phi.tpms import Floats

_LEAST_SHUFFLED = 4  # episodes
_MOST_SYMBOLS = 32
_TURNS = {"state": 0, "input": 1, "unit": 2, "output": 2}  # within a step
_ROLES = ("source", "target", "other", "given")
_LAGS = ("k", "l", "delta", "lag", "redundancy")


class _Form(NamedTuple):
    """What a measure takes: its signals, with their usual names or None, and its lags."""

    signals: dict[str, tuple[str, ...] | None]
    lags: tuple[str, ...] = ()


_UNITS, _INPUTS, _OUTPUTS = ("units",), ("inputs",), ("outputs",)
_FORMS = {
    "entropy": _Form({"source": _UNITS}),
    "mutual_information": _Form({"source": _UNITS, "target": None, "given": ()}, ("lag",)),
    "storage": _Form({"source": _UNITS}, ("k", "delta")),
    "transfer_entropy": _Form({"source": _INPUTS, "target": _UNITS, "given": ()}, _LAGS[:4]),
    "predictive_information": _Form({"source": _UNITS}, ("k",)),
    "sensor_motor": _Form({"source": _INPUTS, "target": _OUTPUTS}, ("lag",)),
    "representation": _Form({"source": _UNITS, "target": None, "given": _INPUTS}, ("lag",)),
    "decomposition": _Form({"source": None, "other": None, "target": None}, _LAGS[3:]),
}


class Information(OfSignals):
    """Information in bits, within or between named inputs, outputs, units and fields of the state.
    See information.md.

    The column's name ends with the measure. `_baseline` is the mean of surrogates, and a
    decomposition adds its four parts. Step by step, `_row_share` is the share of the rows that
    were there to use. A value that is infinite, or that the rows are too few to give, is NaN.
    """

    results_version: ClassVar[int] = 3

    measure: Literal[
        "entropy",
        "mutual_information",
        "storage",
        "transfer_entropy",
        "predictive_information",
        "sensor_motor",
        "representation",
        "decomposition",
    ] = "sensor_motor"
    """Which measure of information is taken."""
    source: Names | None = None
    """The signal that carries the information, or the only signal if the measure has just one. By
    default it is `units`, but it is `inputs` for transfer entropy and for sensor-motor
    information."""
    target: Names | None = None
    """The signal that the information is about. By default it is `units` for transfer entropy, and
    `outputs` for sensor-motor information."""
    other: Names | None = None
    """The second source of a decomposition."""
    given: Names | None = None
    """The signals that are taken to be known already, so that only information beyond theirs
    counts. By default there are none, but for representation they are `inputs`."""
    lag: int | None = Field(None, ge=0)
    """How many steps after the source the target is taken. By default it is 0. For transfer
    entropy, the default is the soonest that the source can act. That is 0 from the state to the
    inputs, and from either of those to the neurons, and otherwise it is 1."""
    k: int | None = Field(None, ge=1, le=10_000)
    """How many past values of the target, or of the only signal, are taken. By default there is
    1."""
    l: int | None = Field(None, ge=1, le=10_000)  # noqa: E741
    """How many past values of the source are taken, for transfer entropy. By default there is 1."""
    delta: int | None = Field(None, ge=1)
    """How many steps lie between two of those past values. By default there is 1."""
    redundancy: Redundancy | None = None
    """How a decomposition defines the information that both sources carry. It is `imin`, which is
    the default with plain counts, or `mmi`."""
    estimator: EstimatorName = "discrete"
    """How information is estimated from the samples. The default counts values in bins, because a
    controller without noise has finite information only in bins."""
    bins: int = Field(2, ge=2)
    """For an estimator that counts, each channel is cut into this many equally full bins. A channel
    that holds no more than 32 different whole numbers is not cut."""
    neighbours: int = Field(4, ge=1)
    """The estimator `ksg` measures the distance from each sample to a near neighbour. This says
    which one, where 1 is the nearest."""
    exclude: int = Field(0, ge=0)
    """For `ksg` with all steps pooled, two steps that are no further apart than this do not count
    as neighbours."""
    stepwise: bool = False
    """By default all the steps of all the episodes are pooled. If this is true, the measure is
    instead estimated across the episodes at each of some steps, and those values are averaged.
    Giving `at` also asks for that."""

    @model_validator(mode="after")
    def _settings_suit_the_measure(self) -> Self:
        form = _FORMS[self.measure]
        for name in (*_ROLES, *_LAGS):
            if getattr(self, name) is not None and name not in (*form.signals, *form.lags):
                takes = ", ".join([*form.signals, *form.lags])
                raise ValueError(f"{self.measure} has no {name}. It takes {takes}")
        if absent := [role for role, names in self._signals.items() if not names]:
            raise ValueError(f"{self.measure} needs the name of a signal as its {absent[0]}")
        if self.estimator not in COUNTING and self.bins != 2:
            raise ValueError(f'bins are for counting, and "{self.estimator}" does not count')
        if self._by_step and self.exclude:
            raise ValueError("step by step the rows are different episodes, so none is excluded")
        self._quantity.under(self._options(0, 1).prepared({"any": [np.zeros((1, 1))]})[0])
        return self

    @property
    def _signals(self) -> dict[str, tuple[str, ...]]:
        usual = _FORMS[self.measure].signals
        named = {r: usual[r] if getattr(self, r) is None else getattr(self, r) for r in usual}
        return {role: names or () for role, names in named.items() if names or role != "given"}

    @property
    def _by_step(self) -> bool:
        return self.stepwise or bool(self.at)

    @property
    def _quantity(self) -> Quantity:
        lags = self.model_dump(include=set(_LAGS), exclude_none=True)
        if self.measure == "representation":
            return quantities.representation(self.lag or 0)
        if self.measure == "sensor_motor":
            return quantities.mutual_information(self.lag or 0, self.measure)
        if self.measure == "decomposition":
            return quantities.decomposition(self.redundancy, self.lag or 0)
        return getattr(quantities, self.measure)(**lags)  # type: ignore[no-any-return]

    def _options(self, seed: Seed, episodes: int) -> Options:
        return self.options(
            seed,
            **self.model_dump(include={"estimator", "neighbours", "exclude"}),
            prune=True,
            surrogate="trials" if episodes >= _LEAST_SHUFFLED else "shift",
            surrogates=self.surrogates * (self.measure != "entropy"),
        )

    def columns(self, name: str) -> list[str]:
        suffixes = [self.measure, *self._quantity.parts]
        suffixes += ["baseline"] * (self.measure != "entropy") + ["row_share"] * self._by_step
        return [*(f"{name}_{suffix}" for suffix in suffixes), *self.step_columns(name)]

    def check(self, task: Task) -> None:
        super().check(task)
        self.chosen_steps(task, self._quantity)

    def as_fitness(
        self, task: Task, first: AnyController, *, grows: bool, penalised: bool
    ) -> float:
        """Nothing stands in where a search would gain by losing the value."""
        return 0.0 if self.estimator == "discrete" and not penalised else math.nan

    def __call__(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> Floats:
        run, width = self._recorder(task, seed), len(self.columns(""))
        return np.reshape(
            [self._row(run, one) or [math.nan] * width for one in networks], (-1, width)
        )

    def _row(self, run: Recorder, controller: AnyController) -> list[float]:
        try:
            found = self._value(run, controller)
        except NO_VALUE:
            return []
        if "note" in found.details:
            return []
        chance = [found.baseline.mean if found.baseline else math.nan] * (self.measure != "entropy")
        if not isinstance(found, Course):
            parts = [found[part] for part in PARTS] if isinstance(found, Decomposition) else []
            return [found.value, *parts, *chance]
        row_share = found.counts.mean() / len(run.episodes)
        parts = list(map(found.mean, found.parts.values()))
        return [found.value, *parts, *chance, row_share, *(found.values if self.at else ())]

    def _value(self, run: Recorder, controller: AnyController) -> Value:
        """The result for one controller. It has a note if it is not to be trusted."""
        channels = {role: run.channels(controller, names) for role, names in self._signals.items()}
        quantity, options = self._timed(channels), self._options(run.seed, len(run.episodes))
        chosen = self.chosen_steps(run.task, quantity)
        steps = needed_steps(quantity, chosen) if self._by_step else range(run.task.duration)
        signals = self._beyond_reflexes(run, controller, channels, steps)
        read = {role: self._as_read(values) for role, values in signals.items()}
        values, cut = {r: x for r, (x, _) in read.items()}, any(cut for _, cut in read.values())
        # If every case was counted, the rows are no sample.
        exact = bool(run.task.cases) and self.estimator == "discrete" and not cut
        if self._by_step:
            found: Value = course(quantity, values, chosen, options, exact)
        else:
            found = _pooled(quantity, values, options)
        details = {role: ", ".join(names) for role, names in self._signals.items()} | found.details
        if cut:
            details["bins"] = self.bins
        if exact:
            details.pop("note", None)
        return replace(found, details=details)

    def _timed(self, channels: dict[str, list[Channel]]) -> Quantity:
        """Within a step the state acts on the inputs, and they on the neurons. A transfer that
        looked a step back would miss that, and find only what lingers."""
        if self.measure != "transfer_entropy" or self.lag is not None:
            return self._quantity
        turns = {
            role: [_TURNS[c.label.partition(".")[0]] for c in cs] for role, cs in channels.items()
        }
        # A network may have no units, and they would have their turn all the same.
        last, first = max(turns["source"], default=2), min(turns["target"], default=2)
        if last >= first:
            return self._quantity
        at_once = quantities.transfer_entropy(self.k or 1, self.l or 1, self.delta or 1, lag=0)
        sent, told, known = at_once.variables
        waits = int(max(turns.get("given", []), default=0) >= first)
        return replace(at_once, variables=(sent, told, {**known, "given": [waits]}))

    def _beyond_reflexes(
        self,
        run: Recorder,
        controller: AnyController,
        channels: dict[str, list[Channel]],
        steps: Sequence[int],
    ) -> dict[str, Floats]:
        """The signals. Given the inputs, a source's neuron that has no memory tells nothing, and
        it is left out so that it cannot seem to."""
        inputs = run.channels(controller, _INPUTS)
        senses_known = "given" in channels and {*inputs} <= {*channels["given"]}
        if not senses_known or self.measure == "transfer_entropy":
            return run.record(controller, channels, steps)
        signals = run.record(controller, channels | {"sensed": inputs}, steps)
        sensed = signals.pop("sensed")
        if (live := ~np.isnan(sensed).any(axis=2)).any():
            afresh = Reflex(run.task, controller, 0, run.seed)(sensed[live], 0)
            for place, (_, field, entry) in enumerate(channels["source"]):
                values = signals["source"][..., place]
                if not field and abs(values[live] - afresh[:, entry[0]]).max() <= self.margin:
                    values *= 0
        return signals

    def _as_read(self, values: Floats) -> tuple[Floats, bool]:
        """A signal as the estimator takes it, and whether any of it was cut into bins. Step by
        step, each step has its own bins."""
        shape = (*values.shape[:2], max(values.shape[2], 1))
        if not self._by_step:
            values = values.reshape(shape[0] * shape[1], 1, values.shape[2])
        columns, was_cut = self.steadied(values).reshape(len(values), -1), False
        for column in columns.T if self.estimator in COUNTING else ():
            known = column[~np.isnan(column)]
            if (known != np.rint(known)).any() or len(np.unique(known)) > _MOST_SYMBOLS:
                # Where a neuron rests, its last digits must not decide its bin.
                rounded = np.rint(column / self.margin) if self.margin else column
                column[:], was_cut = binned([rounded[:, None]], self.bins)[0][:, 0], True
        return columns.reshape(shape), was_cut


def _pooled(quantity: Quantity, signals: dict[str, Floats], options: Options) -> Value:
    """Each episode is a trial, up to its last step with all the signals."""
    known = ~np.logical_or.reduce([np.isnan(x).any(axis=2) for x in signals.values()])
    ends = (known * np.arange(1, known.shape[1] + 1)).max(axis=1, initial=1)
    trials = {
        role: [episode[:end] for episode, end in zip(values, ends, strict=True)]
        for role, values in signals.items()
    }
    try:
        found = estimate(quantity, trials, options)
    except Immovable as fault:
        found = estimate(quantity, trials, replace(options, surrogates=0))
        found.facts["no_baseline"] = str(fault).partition(":")[0]
    return decomposed(found) if quantity.parts else Value(**found.as_value())


def controller_information(
    task: Task,
    controller: AnyController,
    measure: str,
    source: str | Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    *,
    seed: Seed = 0,
    hours: float = HOURS,
    **settings: Any,
) -> Value:
    """One measure of one controller at work, with its baseline. See `Information` for the settings.

    The result prints, plots and converts. It is a `Course` if `stepwise` or `at` is given, and
    otherwise a `Decomposition` for that measure. What an experiment would mark NaN is refused here
    with its cause, or comes with a warning.
    """
    named = {"measure": measure, "source": source, "target": target}
    checked = Information.from_arguments(**named, hours=hours, **settings)
    checked.check(task)
    return checked._value(
        checked._recorder(task, seed), one_controller(task, controller)
    ).announced(2)
