"""The concepts and the main complex of a brain of binary units (Albantakis et al. 2014)."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from animatry import phi
from animatry.brains import Phenotype
from animatry.brains.controllers import AnyController
from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.measures.activity import recorded_trials, require_episodes
from animatry.measures.measure import Measure, as_sequence
from animatry.phi._iit3.severed import IIT3System
from animatry.phi.candidates import candidates
from animatry.phi.complexes import search
from animatry.phi.costs import expected, of_subsets
from animatry.phi.effort import Effort
from animatry.phi.quantities import IIT3
from animatry.phi.substrate import System, system
from animatry.phi.tpms import Floats, influences, state_table

if TYPE_CHECKING:
    import pandas as pd

Ints = NDArray[np.int64]
QUANTITIES = ("concepts", "sum_phi", "phi", "complex_size", "complex_concepts")
_MOST_NODES = 16  # before the idle ones are removed
_EPISODES = 100  # of a task that does not list its cases
_REMEMBERED = 2**12  # states of circuits. Relatives often have the same circuit
_SAMPLED = 4  # states, from which the cost of all is judged
_CHECKED = Effort(Budget(math.inf, math.inf))  # One thread, for a brain that has been let through
_NEEDS = "a causal structure needs a brain of binary units, such as markov"


class CausalStructure(Measure):
    """IIT 3.0's account of a brain of binary units, averaged over the states that it meets.

    The columns end in `_concepts` and `_sum_phi` for the whole brain, with its sensors and motors,
    and in `_phi`, `_complex_size` and `_complex_concepts` for its main complex.
    """

    suffixes: ClassVar[Sequence[str]] = tuple(f"_{name}" for name in QUANTITIES)
    rehearsed: ClassVar[bool] = True

    counts: Literal["visits", "transitions"] = "visits"
    """How the two numbers of concepts and the size of the complex are averaged. With `visits`, each
    state counts as often as it is met, as it always does for Φ and Σφ. With `transitions`, each
    distinct transition counts once."""
    episodes: int | None = Field(None, ge=1, le=100_000)
    """How many episodes make the test run. By default there are 100, or all the cases of a task
    that lists them."""
    hours: float = Field(HOURS, gt=0)
    """Nothing is computed for a brain that is expected to take more than this many hours of CPU
    time."""
    gigabytes: float = Field(GIGABYTES, gt=0)
    """Nothing is computed for a brain that is expected to take more memory than this."""

    def _episodes(self, task: Task) -> range:
        return range(self.episodes or task.cases or _EPISODES)

    def check(self, task: Task) -> None:
        require_episodes(task, self._episodes(task))

    def __call__(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> Floats:
        brains = [_Logic.of(each) for each in networks]
        runs = zip(brains, recorded_trials(task, networks, self._episodes(task), seed), strict=True)
        return np.reshape([self._averages(*run) for run in runs], (-1, len(QUANTITIES)))

    def _averages(self, brain: "_Logic", trials: list[Floats]) -> Floats:
        circuit, nodes = brain.working()
        before, continued = brain.states(trials)
        states, place, visits = np.unique(before, return_inverse=True, return_counts=True)
        present, following = (
            _numbers(bits[:, nodes]).tolist()
            for bits in (states[:, None] >> np.arange(brain.nodes) & 1, brain.tpm[states] == 1)
        )
        if not _affordable(circuit, present, following, Budget(self.hours, self.gigabytes)):
            return np.full(len(QUANTITIES), np.nan)
        whole = np.array([_whole_brain(circuit, state) for state in following])
        main = np.array([_main_complex(circuit, state) for state in present])
        means: Floats = visits @ np.hstack([whole, main]) / visits.sum()
        if self.counts == "transitions":
            # A state fixes what the brain does next, but not what it senses next.
            pairs = np.unique((np.roll(place, 1) * len(states) + place)[continued])
            means[0] = whole[:, 0].mean()
            means[3:] = main[pairs % len(states), 1:].mean(axis=0) if len(pairs) else np.nan
        return means


def causal_structure(
    task: Task,
    controllers: AnyController | Iterable[AnyController],
    *,
    seed: Seed = 0,
    **settings: Any,
) -> "pd.DataFrame":
    """A row for each controller, with the columns `concepts`, `sum_phi`, `phi`, `complex_size` and
    `complex_concepts`. See `CausalStructure` for their meanings and the settings."""
    import pandas as pd

    measure = CausalStructure.from_arguments(**settings)
    measure.check(task)
    return pd.DataFrame(measure(task, as_sequence(controllers), seed), columns=list(QUANTITIES))


@dataclass(frozen=True)
class _Circuit:
    """A brain's working nodes, in a form that can be a cache's key."""

    table: bytes
    nodes: int
    units: tuple[int, ...]

    @property
    def tpm(self) -> Floats:
        return np.frombuffer(self.table).reshape(-1, self.nodes)

    def bits(self, state: int) -> Ints:
        return np.asarray(state >> np.arange(self.nodes) & 1)

    def system(self, state: int) -> System:
        return system(self.tpm, self.bits(state))


@dataclass(frozen=True)
class _Logic:
    """A brain as a TPM over its sensors, its units and its motors, in that order."""

    tpm: Floats
    sensors: int
    rest: Floats
    """Its units before the first step."""

    @classmethod
    def of(cls, brain: AnyController) -> "_Logic":
        if not isinstance(brain, Phenotype):
            raise ValueError(f"{_NEEDS}; for a network use the measure phi")
        stepper, sensors, first_unit = brain.start(), brain.inputs, brain.inputs + brain.outputs
        if stepper.noisy or stepper.other_fields:
            raise ValueError(f"{_NEEDS}, that draws no noise and keeps nothing but its units")
        if brain.neurons > _MOST_NODES:
            raise ValueError(f"{_NEEDS}, with at most {_MOST_NODES} sensors, units and motors")
        read, units = state_table(sensors + brain.hidden), slice(first_unit, brain.neurons)
        before = np.tile(stepper.first, (len(read), 1))
        before[:, units] = read[:, sensors:]
        after = stepper.advance(before, read[:, :sensors])
        written = np.hstack([after[:, units], after[:, sensors:first_unit]])
        if not (_binary(written) and _binary(stepper.first[units])):
            raise ValueError(f"{_NEEDS}; this one's units or outputs are not all 0 or 1")
        tpm = np.hstack([np.full((len(read), sensors), 0.5), written])
        return cls(np.tile(tpm, (2**brain.outputs, 1)), sensors, stepper.first[units])

    @property
    def nodes(self) -> int:
        return int(self.tpm.shape[1])

    def working(self) -> tuple[_Circuit, Ints]:
        """Without units that never turn on or that nothing reads, which are held at 0, and without
        sensors and motors that nothing joins, which could be in no purview."""
        tpm, nodes, first_motor = self.tpm, np.arange(self.nodes), self.sensors + len(self.rest)
        while len(nodes):
            feeds = influences(tpm)
            works = np.where(
                nodes < first_motor, feeds.any(axis=1) & tpm.any(axis=0), feeds.any(axis=0)
            )
            if works.all():
                break
            kept = np.flatnonzero(works)
            tpm, nodes = tpm[np.ix_(state_table(len(kept)) @ (1 << kept), kept)], nodes[kept]
        units = np.flatnonzero((nodes >= self.sensors) & (nodes < first_motor))
        return _Circuit(tpm.tobytes(), len(nodes), tuple(units.tolist())), nodes

    def states(self, trials: list[Floats]) -> tuple[Ints, NDArray[np.bool_]]:
        """The state just before each update, and whether an update preceded it in its trial."""
        activity, lengths = np.concatenate(trials), np.array([len(trial) for trial in trials])
        if not _binary(sensed := activity[:, : self.sensors]):
            raise ValueError("a causal structure needs a task whose inputs are all 0 or 1")
        continued = np.ones(len(activity), bool)
        continued[(lengths.cumsum() - lengths)[lengths > 0]] = False
        units = np.roll(activity[:, self.nodes - len(self.rest) :], 1, axis=0)
        units[~continued] = self.rest
        return _numbers(np.hstack([sensed, units])), continued


def _binary(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def _numbers(bits: NDArray[Any]) -> Ints:
    return np.asarray(bits @ 2.0 ** np.arange(bits.shape[1])).astype(np.int64)


def _affordable(
    circuit: _Circuit, present: list[int], following: list[int], budget: Budget
) -> bool:
    """Whether the budget allows the complexes of the present states and the concepts of the next.
    A few states stand for all, and nothing that is remembered is taken into account."""
    from animatry.phi._iit3 import costs

    count, nodes, units = len(present), circuit.nodes, len(circuit.units)
    # Concepts cost less than the Φ of two units fewer.
    if not units or IIT3.surely_within(budget, max(units, nodes - 2), 2 * count):
        return True
    met, next_met = sorted(set(present)), sorted({_standing_for(circuit, s) for s in following})
    loads, concepts = [], Cost()
    for state in (sample := met[:: -(-len(met) // _SAMPLED)]):
        network = circuit.system(state).part(circuit.units)
        for load in of_subsets(network, candidates(network, IIT3)):
            loads.append(load._replace(number=load.number * len(met) / len(sample)))
    if next_met[-1] >= 0:
        one = costs.cost(circuit.system(next_met[-1]), cuts=False)
        concepts = Cost(len(next_met) * one.seconds, one.size)
    return budget.allows(concepts) and budget.allows(concepts + expected(loads, IIT3))


def _standing_for(circuit: _Circuit, state: int) -> int:
    """Sensors have no causes and motors no effects, so the units' state alone decides the concepts.
    One state that can be reached stands for all that have the same units on; -1 if there is none.
    """
    reached, units = circuit.tpm == 1, list(circuit.units)
    alike = (reached[:, units] == circuit.bits(state)[units]).all(axis=1)
    return int(_numbers(reached[alike])[0]) if alike.any() else -1


def _whole_brain(circuit: _Circuit, state: int) -> tuple[int, float]:
    """The number of concepts and their Σφ, in a state that an update has led to."""
    if not circuit.units or (state := _standing_for(circuit, state)) < 0:
        return 0, 0.0
    return _concepts(circuit, state)


@lru_cache(_REMEMBERED)
def _concepts(circuit: _Circuit, state: int) -> tuple[int, float]:
    concepts = IIT3System(circuit.system(state), effort=_CHECKED).concepts
    return len(concepts), sum(concept.phi for concept in concepts)


@lru_cache(_REMEMBERED)
def _main_complex(circuit: _Circuit, state: int) -> tuple[float, int, int]:
    """Its Φ, size and number of concepts. They are 0 where no candidate's state has a cause."""
    if len(circuit.units) > 1:
        with suppress(phi.UnreachableState):
            found = search(circuit.system(state).part(circuit.units), IIT3, False, _CHECKED)[0]
            assert isinstance(found, phi.IIT3Result)
            return found.phi, len(found.nodes), len(found.concepts)
    return 0.0, 0, 0
