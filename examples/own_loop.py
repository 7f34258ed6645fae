"""Drive an optimiser from a loop of your own: NEAT learns to echo its input two steps late."""

import numpy as np

from animatry.evolution import Neat
from animatry.measures import count_loops

signal = np.random.default_rng(0).uniform(-0.5, 0.5, (60, 1))


def fitness(network):
    return -np.mean((network.run(signal)[2:] - signal[:-2]) ** 2)


search = Neat(population=100).start(inputs=1, outputs=1, seed=0)
for _ in range(60):
    search.tell([fitness(network) for network in search.ask()])

(best,), (score,) = search.best()
print(
    f"{best} with {count_loops(best)} loops explains {1 + score / signal.var():.0%} of the signal"
)
