"""The reaching task beside its peers, per core.

    uv run --with jax --with neat-python python -m benchmarks.rollout [--cuda]

With --cuda (and "jax[cuda12]" and the `cuda` extra) it compares the two rollouts on a GPU.
Peers that are not installed are left out.
"""

import sys
import time
from importlib.util import find_spec

from animatry import evaluate
from animatry.brains.network import Population
from animatry.brains.network.activations import ACTIVATIONS
from animatry.engine import draw
from animatry.engine.traced import trace
from animatry.lanes.trace import Graph
from benchmarks import limits
from benchmarks.limits import FLOAT32
from benchmarks.peers import scalar
from benchmarks.reaching import (
    TASK,
    agreement,
    keep_to_one_core,
    ours,
    peers,
    population,
    starts,
    step_time,
)

EPISODES, LANES = 100, 112
SIZES = {"minimal": (0, 18), "grown": (10, 50)}  # hidden neurons, connections


def contenders(networks, gpu):
    packed, device = Population.of(networks), "cuda" if gpu else "cpu"
    options = {"episodes": EPISODES, "workers": 1, "device": device}
    yield "animatry", ours(packed, EPISODES, device)
    yield "with tracing each time", lambda: evaluate(TASK, packed, **options)["squared_distance"]
    pairs = EPISODES * (len(networks) if gpu else 20)
    yield from peers(networks, EPISODES, pairs, scalar_too=not gpu)
    if find_spec("neat") and not gpu:
        yield "neat-python", scalar.neat_python(networks[:4], starts(EPISODES)[:5])


def bounds():
    """Count a step's vector operations, and time the ones that bound it on this processor."""
    multiply, store = limits.multiply_add(), limits.store()
    print(
        f"\nA vector multiply-add takes {multiply * 1e9:.3f} ns, and a store {store * 1e9:.3f} ns."
    )
    design, graph = trace(TASK, draw(TASK), FLOAT32).design, Graph(FLOAT32)
    sigmoid, _ = graph.finish({1: ACTIVATIONS["sigmoid"](graph.load(0))})
    for name, (hidden, connections) in SIZES.items():
        programs = [design.programs.sense, design.programs.act, *[sigmoid] * (2 + hidden)]
        ops = [n.op for p in programs for n in p.nodes if n.operands and n.op != "view"]
        products = ops.count("fma") + ops.count("multiply") + connections
        stores = sum(len(program.stores) for program in programs)
        vectors = LANES / limits.LANES / EPISODES
        print(
            f"{name}: {len(ops) + connections} operations a step, {products} of them products, and "
            f"{stores} stores. Products alone need {products * multiply * vectors * 1e9:.2f} ns an "
            f"agent-step, and stores alone {stores * store * vectors * 1e9:.2f} ns."
        )


def main():
    gpu = "--cuda" in sys.argv
    if gpu:
        print("On the GPU")
    else:
        keep_to_one_core()
    print(f"{'':9}{'contender':24}{'ns a step':>10}{'ratio':>8}  episodes that agree to 1%")
    for size, shape in SIZES.items():
        networks, first = population(*shape, 12_000 if gpu else 100), None
        for name, call in contenders(networks, gpu):
            each, result = step_time(call, time.perf_counter if gpu else time.process_time)
            first = first or (each, result)
            agree = agreement(name, result, first[1])
            print(f"{size:9}{name:24}{each:10.4g}{each / first[0]:8.1f}  {agree:.1%}", flush=True)
            if gpu and name == "animatry":
                same = evaluate(TASK, networks[:100])["squared_distance"] == result[:100]
                print(f"{'':9}{1e9 / each:.2e} agent-steps a second; the CPU's bits: {same.all()}")
    if not gpu:
        bounds()


if __name__ == "__main__":
    main()
