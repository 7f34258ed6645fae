"""What caused a controller's actions, and how much of that came from within (Juel et al. 2019)."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from animatry.brains.controllers import AnyController
from animatry.budget import GIGABYTES, HOURS, Budget, Cost, OverBudget
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.lanes.state import TaskError
from animatry.measures.activity import recorded_trials, require_episodes, with_steps
from animatry.measures.counterfactuals import Counterfactuals
from animatry.measures.measure import Measure, as_sequence, require_controller
from animatry.phi._actual.chain import CausalChain, ChainStep, Tracing, trace
from animatry.phi._actual.pace import PacedEffort
from animatry.phi.substrate import Units
from animatry.phi.tpms import Floats

if TYPE_CHECKING:
    import pandas as pd

QUANTITIES = ("direct", "chain", "undefined")
_EPISODES = 20  # of a task that does not list its cases
_TABLES = 64  # that are remembered
_TRIAL = 10  # actions, from whose cost that of the rest is judged
_WHAT, _ADVICE = "tracing these causes", "Trace fewer steps with depth="


class Causes(Measure):
    """The share of the actual causes of a controller's actions that lies within it.

    The columns end in `_direct`, for the causes of the action itself; in `_chain`, for those and
    their own causes; and in `_undefined`, for the share of actions that have no cause.
    """

    suffixes: ClassVar[Sequence[str]] = tuple(f"_{name}" for name in QUANTITIES)
    rehearsed: ClassVar[bool] = True

    depth: int = Field(5, ge=1)
    """The most steps that a chain of causes is followed back."""
    actions: int = Field(200, ge=1)
    """How many steps of the test run have their action traced. If it has more steps, they are
    chosen at random."""
    shares: Literal["equal", "shapley"] = "equal"
    """How the strength of a causal link is divided among the units of its cause: in `equal` shares,
    or by what each unit adds, which is its `shapley` value."""
    episodes: int | None = Field(None, ge=1, le=100_000)
    """How many episodes make the test run. By default there are 20, or all the cases of a task that
    lists them."""
    steps: int | None = Field(None, ge=2)
    """The length of the test run, if it is not to be the task's own."""
    margin: float = Field(1e-6, ge=0)
    """Activity within this of a neuron's median counts as tied with it. Tied values join whichever
    side of the median has fewer samples."""
    hours: float = Field(0.02, gt=0)
    """A value is not computed if it is expected to take more than this many hours of CPU time for
    one controller."""
    gigabytes: float = Field(GIGABYTES, gt=0)
    """A value is not computed if it is expected to take more memory than this."""

    def _episodes(self, task: Task) -> range:
        return range(self.episodes or task.cases or _EPISODES)

    def _trials(
        self, task: Task, controllers: Iterable[AnyController], seed: Seed
    ) -> Iterator[list[Floats]]:
        return recorded_trials(
            with_steps(task, self.steps), controllers, self._episodes(task), seed
        )

    def check(self, task: Task) -> None:
        require_episodes(with_steps(task, self.steps), self._episodes(task))

    def as_fitness(
        self, task: Task, first: AnyController, *, grows: bool, penalised: bool
    ) -> float:
        """The worse end of the scale, so that it never pays to have no causes or too many."""
        return float(penalised)

    def __call__(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> Floats:
        runs = zip(networks, self._trials(task, networks, seed), strict=True)
        return np.reshape([self._of(task, *run, seed) for run in runs], (-1, len(QUANTITIES)))

    def _of(self, task: Task, one: AnyController, trials: list[Floats], seed: Seed) -> list[float]:
        direct = chain = undefined = math.nan
        # A brain may fail in a state that it never reaches by itself.
        with suppress(OverBudget, FloatingPointError, TaskError):
            agent = Counterfactuals(task, one, [t for t in trials if len(t)], self.margin, seed)
            tracer = _Tracer(
                agent, PacedEffort(Budget(self.hours, self.gigabytes), 1, progress=False)
            )
            moments = np.random.default_rng(seed).permutation(np.flatnonzero(agent.depths))
            direct, undefined = self._mean(tracer, moments[: self.actions].tolist(), 1)
            chain, _ = self._mean(tracer, moments[: self.actions].tolist(), self.depth)
        return [direct, chain, undefined]

    def _mean(self, tracer: "_Tracer", moments: list[int], depth: int) -> tuple[float, float]:
        """The mean hidden ratio where there is one, and the share of actions that have none."""
        ratios, begun = list[float](), tracer.spent
        for moment in moments:
            if len(ratios) == _TRIAL:
                tracer.require(Cost((tracer.spent - begun) * (len(moments) / _TRIAL - 1)))
            found = tracer.chain(moment, depth).hidden_ratio
            ratios.append(found.chain if self.shares == "equal" else found.chain_shapley)
        if not (defined := [ratio for ratio in ratios if not math.isnan(ratio)]):
            return math.nan, 1.0
        return float(np.mean(defined)), (len(ratios) - len(defined)) / len(ratios)


class _Tracer:
    """Chains through one controller's moments, which share their steps and one budget."""

    def __init__(self, agent: Counterfactuals, effort: PacedEffort) -> None:
        self._agent, self._effort, self.spent = agent, effort, 0.0
        self._tables: dict[object, Floats] = {}
        self._steps: dict[object, ChainStep] = {}

    def require(self, cost: Cost) -> None:
        self._effort.budget.require(Cost(self.spent) + cost, _WHAT, _ADVICE)

    def _spend(self, cost: Cost) -> None:
        self.require(cost)
        self.spent += cost.seconds

    def chain(self, moment: int, depth: int) -> CausalChain:
        agent = self._agent
        steps = trace(
            lambda back, targets: self._step(moment + 1 - back, targets),
            agent.sensors,
            agent.switching(agent.motors),
            min(depth, agent.depths[moment]),
        )
        states = np.vstack([agent.after[moment], agent.before[moment - np.arange(len(steps))]])
        states = states.astype(np.int64)
        states[0, agent.sensors] = -1  # Their next reading comes after the action.
        return CausalChain(agent.labels, agent.sensors, agent.motors, steps, states)

    def _step(self, moment: int, targets: Units) -> ChainStep:
        agent, sources = self._agent, self._agent.sources(targets)
        state = sum(1 << bit for bit, unit in enumerate(sources) if agent.before[moment, unit])
        settings, outcome = agent.settings(moment, targets), agent.after[moment, targets]
        key = agent.key(settings, targets)
        if (whole := (key, state, outcome.tobytes())) in self._steps:
            return self._steps[whole]
        if key not in self._tables:
            self._spend(agent.cost(targets))
            if len(self._tables) == _TABLES:
                self._tables.clear()
            self._tables[key] = agent.table(settings, targets)
        chances = self._tables[key][:, np.arange(len(targets)), outcome.astype(np.intp)]
        chances[:, chances[state] == 0] = 1  # Too rare for the draws of noise: it gets no link.
        work = Tracing(chances, state, sources, targets)
        self._spend(work.cost)
        self._steps[whole] = work.step(len(agent.labels), self._effort)
        return self._steps[whole]


def action_causes(
    task: Task,
    controllers: AnyController | Iterable[AnyController],
    *,
    seed: Seed = 0,
    **settings: Any,
) -> "pd.DataFrame":
    """A row for each controller, with the columns `direct`, `chain` and `undefined`. See `Causes`
    for their meanings and the settings."""
    import pandas as pd

    measure = Causes.from_arguments(**settings)
    measure.check(task)
    return pd.DataFrame(measure(task, as_sequence(controllers), seed), columns=list(QUANTITIES))


def action_chain(
    task: Task,
    controller: AnyController,
    *,
    episode: int = 0,
    step: int = -1,
    clone: int = 0,
    depth: int = 5,
    seed: Seed = 0,
    episodes: int | None = None,
    steps: int | None = None,
    margin: float = 1e-6,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> CausalChain:
    """The causal chain behind one action, which prints and plots.

    Args:
        episode: Which episode of the test run, counting from 0. All of them set the medians.
        step: Which of its steps; a negative one counts from its end.
        clone: Which of the controller's bodies, if the task has several.

    The other arguments are the settings of `Causes`.
    """
    require_controller(controller)
    measure = Causes.from_arguments(depth=depth, episodes=episodes, steps=steps, margin=margin)
    measure.check(task)
    effort = PacedEffort.of(hours, gigabytes)
    [trials] = measure._trials(task, [controller], seed)
    episode = _within(episode, len(trials) // task.bodies, "episode", "the test run")
    chosen = episode * task.bodies + _within(clone, task.bodies, "clone", "the task")
    moment = sum(map(len, trials[:chosen])) + _within(
        step, len(trials[chosen]), "step", "the episode"
    )
    agent = Counterfactuals(task, controller, [t for t in trials if len(t)], margin, seed)
    if not agent.depths[moment]:
        raise ValueError("a primed network's first step cannot be traced: choose a later one")
    return _Tracer(agent, effort).chain(moment, measure.depth)


def _within(index: int, count: int, noun: str, owner: str) -> int:
    if not (isinstance(index, int | np.integer) and -count <= index < count):
        raise ValueError(f"there is no {noun} {index!r}: {owner} has {count}, counting from 0")
    return index % count
