"""The published protocols for XOR and pole balancing, for anything that asks and is told."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from animatry.engine import Evaluator, Task, draw
from animatry.evolution import Controller
from animatry.tasks import Poles, Xor

PASS_MARK = 200  # of the generalisation test's 625 starts


@dataclass(frozen=True)
class Protocol:
    task: Task
    published: int
    """NEAT's mean evaluations."""
    limit: int = 50_000
    """Evaluations after which a run has failed."""
    damping: bool = False
    """Gruau's fitness over 1,000 steps. Each generation's best then faces the long run and the
    generalisation test, neither of which counts as an evaluation."""

    @property
    def controller(self):
        if isinstance(self.task, Xor):
            return Controller(recurrent=False, output_activation="sigmoid")
        return Controller(recurrent=not self.task.velocities)

    def start(self, optimiser, seed):
        return optimiser.start(len(self.task.inputs), 1, self.controller, seed=seed)

    def judge(self, networks):
        """Each network's fitness, and one that solves the task if there is any."""
        if self.damping:
            fitness = scores(self.task.replace(steps=1000), networks)["damping"][:, 0]
            best = networks[int(fitness.argmax())]
            lasts = scores(self.task, best)["solved"].all
            return fitness, best if lasts() and generalisation(
                self.task, best
            ) >= PASS_MARK else None
        result = scores(self.task, networks)
        if isinstance(self.task, Xor):
            fitness, solved = self.task.factors(result)["closeness"], result["correct"].all(axis=1)
        else:
            fitness, solved = result["balanced"][:, 0], result["solved"][:, 0]
        return fitness, networks[int(solved.argmax())] if solved.any() else None

    def run(self, search):
        """The evaluations used, in whole generations and survivors included; and the solution."""
        evaluations, solution = 0, None
        while solution is None and evaluations < self.limit:
            networks = search.ask()
            fitness, solution = self.judge(networks)
            search.tell(fitness)
            evaluations += len(networks)
        return evaluations, solution


# With a start of 1°, Stanley and Miikkulainen (2002); with 4°, Gomez and others (2008).
PROTOCOLS = {
    "XOR": Protocol(Xor(), 4755),
    "one pole": Protocol(Poles(poles=1), 743),
    "one pole, no velocities": Protocol(Poles(poles=1, velocities=False), 1523),
    "two poles, 1°": Protocol(Poles(start_angle=1), 3600),
    "two poles, 4°": Protocol(Poles(), 3600),
    "two poles, no velocities, 1°": Protocol(
        Poles(velocities=False, start_angle=1), 33_184, limit=200_000, damping=True
    ),
}


def generalisation(task, network):
    """From how many of the 625 starts the network balances for 1,000 steps."""
    return int(np.sum(scores(task.replace(starts="grid", steps=1000), network)["solved"]))


def scores(task, networks):
    evaluator, episodes = _prepared(task)
    return evaluator.evaluate(networks, episodes)


@cache
def _prepared(task):
    return Evaluator(task), draw(task)
