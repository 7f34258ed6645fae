"""However pairs are dealt into blocks, each gives the bits that it gives alone."""

from dataclasses import replace

import numpy as np
import pytest

from animatry import Network, Task
from animatry.brains.network import Population
from animatry.brains.network.activations import NAMES
from animatry.brains.network.merging import Merger, merged_size
from animatry.brains.network.schedule import schedule
from animatry.brains.network.writes import END_OF_EDGES, END_OF_WRITES, FORM, TILED
from animatry.engine import Evaluator, draw, evaluation
from animatry.engine.backends import cpu
from animatry.engine.backends.layout import Layout, Work, choose_layout
from animatry.engine.design import Needs
from animatry.evolution import Controller, Genetic, Neat
from animatry.lanes.registers import AVX2, AVX512, NEON, SSE
from tests import plain
from tests.brains.own import Leaky
from tests.engine.test_worlds import Chase

INPUTS, OUTPUTS = 5, 2
WILD = 4  # the input that is sometimes infinite or NaN
FLOAT32, NEEDS = np.dtype(np.float32), Needs(30, 0, 0)


class Hostile(Task):
    """Offers the values that an absent edge could leak, and keeps all that the outputs reveal."""

    inputs, outputs = ("x", "late", "tiny", "negative zero", "wild"), ("a", "b")
    steps: int = 300

    def start(self, rng, episodes):
        wild = rng.choice([4.0, 4.0, 4.0, 0.0, -0.0, -1.0], (episodes, self.steps))
        own = {"x": rng.normal(size=episodes), "life": rng.uniform(0.2, 3, episodes)}
        return own | {"wild": wild, "total": 0.0, "signs": 0.0, "nans": 0.0, "done": False}

    def sense(self, s):
        tiny = np.where(s.step % 2 == 0, 1e-45, -1e-45)  # products of it round to a signed zero
        return s.x, s.delayed(s.x, 3), tiny, np.copysign(0.0, -1 - s.life), 1 / np.sqrt(s.wild)

    def act(self, s, outputs):
        a, b = (np.where(np.isnan(x), 0.25, np.clip(x, -2, 2)) for x in outputs)
        s.x = 0.9 * s.x + a - b + 0.1 * s.normal()
        s.total += a + 3 * b
        s.signs += np.copysign(1.0, a) + np.copysign(1000.0, b)
        s.nans += np.isnan(outputs[0]) | np.isnan(outputs[1])
        s.done = abs(s.total) > 20 * s.life

    def score(self, s):
        return {name: getattr(s, name) for name in ("x", "total", "signs", "nans", "step")}


HOSTILE = Hostile()


@pytest.fixture
def scores(monkeypatch):
    def run(networks, episodes, layout, precision="float32", workers=1, task=HOSTILE):
        monkeypatch.setattr(evaluation, "choose_layout", lambda *_: layout)
        result = Evaluator(task, precision).evaluate(networks, draw(task, episodes), workers)
        return np.array(list(result.values()), float)

    return run


def assert_same_bits(one, other):
    np.testing.assert_array_equal(one.view(np.int64), other.view(np.int64))


def strangers(rng, count, cycles=1):
    networks = []
    for _ in range(count):
        hidden, connections = rng.integers(8), rng.integers(30)
        activation = rng.choice([None, "tanh", "linear"])
        network = plain.random_network(rng, INPUTS, OUTPUTS, hidden, connections, activation)
        source, bias = network.source, network.bias
        if rng.random() < 0.8:
            source = np.where(source == WILD, 0, source)
        if rng.random() < 0.3:  # nothing but zeros flows
            source, bias = np.where(source < INPUTS, 2 + source % 2, source), 0 * bias
        primed = rng.random() < 0.3
        networks.append(network.replace(source=source, bias=bias, primed=primed, cycles=cycles))
    return Population.of(networks)


def relatives(preset, generations):
    neat = Neat(preset=preset, population=90, activations=NAMES[:4], restart=0)
    search = neat.start(INPUTS, OUTPUTS, Controller(recurrent=True), seed=1)
    for _ in range(generations):
        search.tell(search.ask().connections + 3.0 * search.ask().hidden)
    return search.ask()


def dense(rng, hidden, count):
    search = Genetic(population=count).start(
        INPUTS, OUTPUTS, Controller(hidden=hidden, recurrent=True)
    )
    networks = search.ask()
    weight = rng.normal(0, 0.4, len(networks.weight))
    return replace(
        networks, weight=weight, source=np.where(networks.source == WILD, 0, networks.source)
    )


@pytest.mark.parametrize("seed", range(8))
def test_strangers_merged_give_the_bits_that_each_gives_alone(scores, seed):
    rng = np.random.default_rng(seed)
    networks = strangers(rng, 150, cycles=1 + seed // 6)
    episodes = [1, 1, 2, 3, 5, 17, 1, 4][seed]
    alone = scores(networks, episodes, Layout(1))
    assert_same_bits(scores(networks, episodes, Layout(64, True), workers=1 + seed % 2), alone)
    some = rng.permutation(150)[: rng.integers(2, 70)]
    assert_same_bits(scores(networks.take(some), episodes, Layout(64, True)), alone[:, some])
    _, total, signs, nans, steps = alone
    assert 0 < (nans > 0).mean() < 0.3
    assert len(np.unique(signs[total == 0])) > 3  # so the signs of zeros are being seen
    assert steps.min() < 30 < steps.max() == HOSTILE.steps


def assert_each_as_alone(scores, controllers, **options):
    """One controller needs no merging, so the same kernel serves, and only one is compiled."""
    layout = Layout(32, True)
    together = scores(controllers, 2, layout, **options)
    for i in range(0, len(controllers), 4):
        alone = scores(controllers[i : i + 1], 2, layout, **options)
        assert_same_bits(alone, together[:, i : i + 1])
    return together


@pytest.mark.slow
def test_in_float64_too(scores):
    assert_each_as_alone(scores, strangers(np.random.default_rng(0), 100), precision="float64")


def test_clones_of_merged_networks_keep_their_own_states(scores):
    rng = np.random.default_rng(0)
    networks = [plain.random_network(rng, 2, 2, rng.integers(5), 12, "tanh") for _ in range(40)]
    assert_each_as_alone(scores, networks, task=Chase())


def test_traced_brains_that_begin_again_in_other_blocks_keep_their_genes(scores):
    class Tame(Hostile):
        def sense(self, s):
            return s.x, s.life, 0.0, 0.0, 0.0

    *_, steps = assert_each_as_alone(scores, Leaky().random(INPUTS, OUTPUTS, 200), task=Tame())
    assert np.median(steps) < HOSTILE.steps / 4 < steps.max()


@pytest.mark.parametrize("preset", ["default", "anji"])
def test_relatives_merged_give_their_own_bits(scores, preset):
    networks = relatives(preset, 12)
    assert_same_bits(scores(networks, 1, Layout(64, True)), scores(networks, 1, Layout(1)))
    assert len(set(networks.hidden)) > 2


def test_edges_that_agree_in_their_order_merge_into_their_union():
    rng = np.random.default_rng(0)
    links = np.column_stack([rng.permutation(30), np.full(30, 30), np.ones(30)])
    networks = Population.of(Network.build(30, 1, links[rng.random(30) < 0.5]) for _ in range(16))
    merger = Merger(networks, schedule(networks, FLOAT32)[0], 16, 1)
    merger.merge(np.arange(16, dtype=np.int32))
    assert merger.merged.writes[0, END_OF_EDGES] == 30
    present = ~np.isnan(merger.merged.weights[: 30 * 16].reshape(30, 16))
    assert (present.sum(axis=0) == networks.connections).all()


def test_a_merged_block_stays_within_its_memory():
    rng = np.random.default_rng(0)
    for count in rng.integers(1, 17, 200):
        networks = strangers(rng, count)
        merger = Merger(networks, schedule(networks, FLOAT32)[0], 16, 1)
        merger.merge(np.minimum(np.arange(16), count - 1).astype(np.int32))
        (plan,), writes = merger.merged[:2]
        used = max(plan[END_OF_WRITES], writes[plan[END_OF_WRITES] - 1, END_OF_EDGES])
        assert used <= merged_size(networks, 16)


@pytest.mark.parametrize("hidden", [4, 11])
def test_tiles_give_the_bits_of_one_write_after_another(scores, monkeypatch, hidden):
    networks = dense(np.random.default_rng(hidden), hidden, 70)
    plan, alike = schedule(networks, FLOAT32)
    assert alike
    assert (plan.writes[:, FORM] == TILED).sum() == hidden // 4
    tiled = [scores(networks, 3, layout) for layout in (Layout(1), Layout(112), Layout(64, True))]
    plan.writes[:, FORM] = 0
    monkeypatch.setattr(evaluation, "schedule", lambda *_: (plan, alike))
    for result in tiled:
        assert_same_bits(result, scores(networks, 3, Layout(1)))


def test_a_chain_is_not_summed_side_by_side():
    shared = [(i, n, 0.1) for n in range(3, 7) for i in (0, 1, 0, 1)]
    chain = Network.build(2, 1, [*shared, *[(n - 1, n, 1.0) for n in range(3, 7)]], hidden=4)
    assert not schedule(chain.packed(), FLOAT32)[0].writes[:, FORM].any()


def test_episodes_that_outlast_their_block_are_run_again_in_fewer_blocks(scores, monkeypatch):
    passes, run = [], cpu._run
    monkeypatch.setattr(cpu, "_run", lambda w, *rest: passes.append(len(w.order)) or run(w, *rest))
    scores(strangers(np.random.default_rng(0), 500), 1, Layout(64, True))
    assert passes[0] == 500
    assert 0 < passes[1] <= 250


def test_networks_with_other_cycles_or_a_nan_are_not_merged():
    networks = strangers(np.random.default_rng(0), 200)
    work = Work(200, 1, 300, FLOAT32, AVX512, NEEDS, 20, alike=False)
    assert choose_layout(work, True, networks).mixed
    assert not choose_layout(work, False, networks).mixed
    for changes in {"cycles": np.arange(200) % 2 + 1}, {"weight": networks.weight * np.nan}:
        assert not choose_layout(work, True, replace(networks, **changes)).mixed


@pytest.mark.parametrize(
    ("controllers", "episodes", "steps", "edges", "alike", "expected"),
    [
        (256, 1, 400, 60, False, Layout(64, True)),
        (256, 100, 400, 60, False, Layout(112)),
        (5000, 4, 1, 10, False, Layout(16)),  # too short to repay merging
        (1, 1, 400, 60, True, Layout(1)),
        (128, 1, 4000, 4800, True, Layout(32, True)),  # any wider, and its weights leave the cache
        (128, 64, 4000, 4800, True, Layout(64)),
    ],
)
def test_the_layout_suits_the_work(controllers, episodes, steps, edges, alike, expected):
    work = Work(controllers, episodes, steps, FLOAT32, AVX512, NEEDS, edges, alike)
    assert choose_layout(work) == expected


@pytest.mark.parametrize(("registers", "width"), [(AVX512, 112), (AVX2, 56), (NEON, 56), (SSE, 28)])
def test_a_block_takes_at_most_half_of_the_registers(registers, width):
    assert choose_layout(Work(256, 100, 400, FLOAT32, registers, NEEDS, 60, False)).width == width
    assert registers.holding(width, FLOAT32) <= registers.file / 2


def test_a_small_call_borrows_a_compiled_layout_until_such_calls_prove_common():
    large = Work(100, 100, 1000, FLOAT32, AVX512, Needs(20, 0, 0), 20, alike=False)
    small, design = large._replace(controllers=1, episodes=1), object()
    wide = choose_layout(large, design=design)
    chosen = [choose_layout(small, design=design) for _ in range(1000)]
    assert chosen[0] == wide != choose_layout(small) == chosen[-1]
    single = large._replace(episodes=1)
    assert choose_layout(single, design=design) == choose_layout(single) != wide
