"""What the benchmarks of the rollout share: a world, networks for it, and a race with the peers."""

import os
import time
from importlib.util import find_spec

import numpy as np

from animatry import Network
from animatry.brains.network import Population
from animatry.engine import Evaluator, draw
from animatry.lanes.registers import vector_registers
from animatry.tasks import Reaching
from animatry.tasks.reaching_settings import FIRST_GEOMETRY
from benchmarks.peers import START, STEPS, scalar

TASK = Reaching(**FIRST_GEOMETRY)  # the world that the peers are written for


def population(hidden, connections, count):
    """Weights are mild, so that episodes are not chaotic and contenders can be seen to agree."""
    rng, inner, networks = np.random.default_rng(1), range(11, 11 + hidden), []
    for _ in range(count):
        links = [(i, o) for i in range(9) for o in (9, 10)]
        links += [link for h in inner for link in ((rng.integers(9), h), (h, rng.integers(9, 11)))]
        loops = rng.choice(hidden**2, connections - len(links), replace=False) if hidden else []
        looped = [(11 + k // hidden, 11 + k % hidden) for k in loops]
        now, later = ([(*link, rng.normal(0, 0.2)) for link in part] for part in (links, looped))
        networks.append(
            Network.build(9, 2, now, delayed=later, hidden=hidden, activation="sigmoid")
        )
    return networks


def keep_to_one_core():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(f"One core, {8 * vector_registers().bytes}-bit vectors")


def timed(call, clock=time.process_time, repeats=3):
    """The least time of a warm call, and its result."""
    result, times = np.asarray(call()), []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times), result


def step_time(call, clock=time.process_time, repeats=3):
    """Nanoseconds for an agent-step of a call that scores episodes, and those scores."""
    seconds, result = timed(call, clock, repeats)
    return seconds / result.size / STEPS * 1e9, result


def starts(episodes):
    drawn = draw(TASK, episodes)
    return np.column_stack([drawn.start[drawn.fields.index(name)] for name in START])


def ours(networks, episodes, device="cpu"):
    """The task is traced once, as in an experiment, and as the peers are compiled once."""
    packed, evaluator = Population.of(networks), Evaluator(TASK, device=device)
    drawn = draw(TASK, episodes)
    return lambda: evaluator.evaluate(packed, drawn)["squared_distance"]


def peers(networks, episodes, pairs=2000, dense=False, forms=(False, True), scalar_too=True):
    """Each peer's name and call. They get as many of the networks as make about so many pairs."""
    some, begun = list(networks[: max(1, pairs // episodes)]), starts(episodes)
    if find_spec("jax"):
        from benchmarks.peers.dense_jax import dense_jax

        for unrolled in forms:
            name = "JAX, fused sums" if unrolled else "JAX, matrix products"
            yield name, dense_jax(some, begun, unrolled)
    if scalar_too:
        yield "scalar Numba", scalar.numba_loop(some, begun, dense)


def agreement(name, result, expected):
    """The share of a peer's episodes that agree with ours to 1%, if that is nearly all."""
    agree = np.isclose(result, expected[: len(result), : result.shape[1]], rtol=0.01).mean()
    assert agree > 0.9, f"{name} does not compute the same thing: {agree:.1%} agree"
    return agree
