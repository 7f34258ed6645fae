"""A search works, or is refused at once with a true estimate."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from animatry import Experiment
from animatry.brains.network.schedule import schedule
from animatry.evolution import ByteGenetic, Cma, Controller, Es, Genetic, MapElites, Neat
from tests.evolution.helpers import Point, Text, as_bytes, at_random, evolve


def peak_bytes(optimiser, problem, generations):
    inputs, outputs, controller, noisy = problem
    tracemalloc.start()
    try:
        search, fitness = optimiser.start(inputs, outputs, controller, noisy=noisy), at_random(0)
        for _ in range(generations):
            schedule(search.ask(), np.dtype(np.float32))
            search.tell(fitness(search.ask()))
        _ = search.state, search.best(optimiser.population)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("optimiser", "inputs", "outputs", "hidden", "noisy", "generations"),
    [
        (Neat(), 120, 120, 0, False, 3),
        (Neat(), 3000, 2, 0, False, 3),
        (Neat(population=2000), 2, 1, 0, True, 20),
        (Neat(preset="anji", population=200), 9, 2, 0, True, 80),
        (Genetic(), 5, 2, 50, False, 3),
        (Genetic(population=4), 5, 2, 200, True, 3),
        (Genetic(population=20_000), 1, 1, 0, True, 3),
        (Cma(), 5, 2, 60, False, 3),
        (Cma(population=4), 5, 2, 100, False, 3),
        (Cma(covariance="full"), 5, 2, 10, False, 3),
    ],
)
def test_the_estimate_is_true_within_a_factor_of_three(
    optimiser, inputs, outputs, hidden, noisy, generations
):
    peak_bytes(optimiser.replace(population=4), (2, 1, None, noisy), 2)  # loads the kernels
    problem = inputs, outputs, Controller(hidden=hidden), noisy
    assert (
        1 / 3 < optimiser.bytes_needed(*problem) / peak_bytes(optimiser, problem, generations) < 3
    )


@pytest.mark.parametrize(
    ("optimiser", "brain", "selection"),
    [
        (Es(), Point(size=5000), None),
        (ByteGenetic(), Text(initial=20_000, most=20_000), None),
        (Genetic(), Point(size=2000), "pareto"),
        (Genetic(), Point(size=2000), MapElites(cells=16)),
        (Cma(population=144), Point(size=100), "pareto"),
    ],
)
def test_so_is_that_for_brains_and_selections(optimiser, brain, selection):
    given, rng = (
        {"selection": selection, "objectives": 2, "behaviours": 2},
        np.random.default_rng(0),
    )
    for traced in False, True:  # the first loads the kernels
        tracemalloc.start() if traced else None
        search = optimiser.start(1, 1, brain, **given)
        for _ in range(8):
            traits = rng.random((len(search.ask()), 2))
            search.tell(traits[:, 0], traits, traits)
        _ = search.state, search.best(optimiser.population)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1 / 3 < optimiser.bytes_needed(1, 1, brain, **given) / peak < 3


CAPPED = """
import resource, time
import psutil
from animatry.evolution import *
from tests.evolution.helpers import evolve

for small in Neat(), Genetic(), Cma():
    evolve(small.start(2, 1), 2)
cap = psutil.Process().memory_info().vms + 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
wide, began = Controller(hidden=1000), time.process_time()
large = (Genetic(), wide), (Cma(covariance="full"), wide), (Neat(population=10**6), None)
for optimiser, shape in large:
    try:
        optimiser.start(120, 120, shape)
    except ValueError as error:
        print(error)
assert time.process_time() - began < 1
evolve(Neat().start(120, 120), 5)
evolve(Genetic(population=4).start(5, 2, wide), 2)
evolve(Cma(population=4).start(5, 2, wide), 2)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_under_a_cap_what_fits_runs_and_the_rest_is_refused_at_once():
    said = subprocess.check_output([sys.executable, "-c", CAPPED], text=True, timeout=200)
    genetic, cma, neat = said.splitlines()
    assert "1,000 hidden neurons" in genetic
    assert " GB of memory" in genetic
    assert " TB of memory" in cma
    assert '"diagonal"' in cma
    assert "population of 1,000,000" in neat


@pytest.mark.parametrize(
    ("optimiser", "cause"),
    [(Cma(covariance="full"), "TB of memory"), (Neat(), "max_hidden is 128")],
)
def test_an_experiment_that_cannot_start_is_refused_with_its_settings(optimiser, cause):
    with pytest.raises(ValueError, match=f"optimiser: .*{cause}"):
        Experiment(task="xor", optimiser=optimiser, controller={"hidden": 1000})


@pytest.mark.parametrize(
    ("inputs", "outputs", "hidden"), [(120, 120, 0), (300, 18, 0), (90, 60, 40)]
)
def test_neat_begins_within_its_cap_and_leaves_no_neuron_out(inputs, outputs, hidden):
    search = Neat().start(inputs, outputs, Controller(hidden=hidden))
    first = search.ask()[0]
    assert (
        2040 < len(set(zip(first.source, first.target, strict=True))) == first.connections <= 2048
    )
    assert len(set(first.source)) == inputs + hidden
    assert len(set(first.target)) == outputs + hidden
    assert "only some of them" in evolve(search, 1).notes()[-1]


def test_a_sparse_beginning_survives_resuming_and_restarting():
    def level(networks):
        return np.zeros(len(networks))

    neat = Neat(population=8, max_connections=20, restart=2)
    unbroken = evolve(neat.start(6, 6, seed=3), 12, level)
    resumed = neat.start(6, 6, seed=3, state=evolve(neat.start(6, 6, seed=3), 2, level).state)
    assert unbroken.log()["restarts"] > 0
    assert as_bytes(evolve(resumed, 10, level).state) == as_bytes(unbroken.state)
