"""What the measures and drawings promise for every brain. A new one joins by being built in."""

from functools import cache

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

from animatry import phi
from animatry.brains import BRAINS, Markov, Phasor
from animatry.engine import Evaluator, draw
from animatry.measures import (
    MemoryLesion,
    Phi,
    count_loops,
    lesion,
    lesion_table,
    modularity,
    modules,
)
from animatry.report import draw_network
from tests.brains.own import Leaky, Listen
from tests.conftest import slow_except

KINDS = {name: kind() for name, kind in BRAINS.items()}
KINDS |= {"own": Leaky(), "dice": Markov(gates="probabilistic", length=3000)}
KINDS["phasor"] = Phasor(directions=[[1]], offsets=[[0, 1]], full_turn=4)
TASK = Listen()
STIMULI = np.random.default_rng(0).uniform(-0.5, 1.5, (30, 2))
FIRST_UNIT = 4
each_brain = pytest.mark.parametrize("name", KINDS)


@cache
def lively(name):
    """The controller with the most neurons that vary."""
    some = KINDS[name].random(2, 2, 7, seed=1)
    return max(some, key=lambda one: (one.start().run(STIMULI).std(axis=0) > 0).sum())


def total(controller):
    return Evaluator(TASK).evaluate(controller, draw(TASK, 5))["total"].mean()


@each_brain
def test_loops_and_modularity_are_those_of_the_exported_graph(name):
    one = lively(name)
    graph = nx.DiGraph(one.to_networkx())
    assert count_loops(one) == len(list(nx.simple_cycles(graph))) >= (name != "dice")
    assert count_loops(lesion(one, memory=True)) == 0
    graph.remove_nodes_from(list(nx.isolates(graph)))
    assert modularity(one) == pytest.approx(nx.community.modularity(graph, modules(one), None))


@each_brain
def test_a_drawing_names_the_units_and_marks_the_delays(name):
    one = lively(name)
    ax = draw_network(one, Figure().subplots(), TASK.inputs, TASK.outputs)
    assert [text.get_text() for text in ax.texts] == [*TASK.inputs, *TASK.outputs, *one.unit_names]
    solid, dashed, _, _, bars, _ = ax.collections
    assert len(solid.get_segments()) + len(dashed.get_segments()) == len(one.wiring.source)
    assert len(bars.get_segments()) == 2 * one.wiring.delayed.sum() > 0
    assert one.to_dot().count("color=grey") == one.wiring.delayed.sum()
    assert f'label="{one.unit_names[-1]}"' in one.to_dot()


@each_brain
def test_a_lesion_holds_a_neuron_at_rest_or_wipes_the_memory(name):
    one = lively(name)
    activity = lesion(one, neurons=[0, one.unit_names[1]]).start().run(STIMULI)
    assert not activity[:, [0, FIRST_UNIT + 1]].any()
    assert activity[:, 1].tolist() == STIMULI[:, 1].tolist()
    if name != "dice":
        afresh = [one.run(stimulus[None])[0] for stimulus in STIMULI]
        np.testing.assert_allclose(lesion(one, memory=True).run(STIMULI), afresh, atol=1e-12)
    with pytest.raises(ValueError, match=r"is an output.*clamp"):
        lesion(one, neurons=[2])


@pytest.mark.parametrize("name", slow_except(["ctrnn", "markov"], [*BRAINS, "own"]))
def test_each_row_of_a_lesion_table_is_that_lesion(name):
    one = lively(name)
    table = lesion_table(TASK, one, episodes=5, controls=3)
    rows = dict(list(table.groupby("lesion")))
    assert rows["neuron"]["of"].tolist() == list(one.unit_names)
    assert len(rows.get("connection", ())) == len(one.architecture.weight_places)
    assert table["change"].abs().max() > 0.01

    memory, unit, others = rows["memory"].iloc[0], rows["neuron"].iloc[0], rows["neuron"].iloc[1:]
    assert memory["score"] == pytest.approx(total(lesion(one, memory=True)))
    assert np.isnan(memory["random_change"])
    assert "forgetting" in memory["note"]
    assert unit["score"] == pytest.approx(total(lesion(one, neurons=[unit["of"]])))
    assert unit["random_change"] == pytest.approx(others["change"].mean())
    assert unit["random_lower"] == (others["score"] <= unit["score"]).mean()
    for row in rows.get("connection", table[:0]).iloc[:2].itertuples():
        cut = lesion(one, connections=[row.of])
        assert cut.connections == one.connections - 1
        assert row.score == pytest.approx(total(cut), abs=1e-3)
        assert np.isfinite(row.random_change)

    [(intact, forgetful, random)] = MemoryLesion(episodes=5)(TASK, [one], 0)
    assert (forgetful, forgetful - intact) == (memory["score"], memory["change"])
    assert np.isnan(random)


def phi_of(one, **settings):
    """On given stimuli, which needs no kernel of a task."""
    return Phi(**settings).of_trials(one, [one.start().run(STIMULI)], 0)[0]


@each_brain
@pytest.mark.parametrize("tpm", ["interventional", "counted"])
def test_phi_needs_two_live_units_and_a_memory(name, tpm):
    def spared(one, units):
        return lesion(one, neurons=range(FIRST_UNIT + units, one.neurons))

    three = (spared(one, 3) for one in KINDS[name].random(2, 2, 300, seed=1))
    one = next(one for one in three if phi_of(one, tpm=tpm) > 0)
    assert phi_of(one, tpm=tpm) == phi_of(one, tpm=tpm)
    assert phi_of(spared(one, 1), tpm=tpm) == phi_of(lesion(one, memory=True), tpm=tpm) == 0


def test_a_markov_brain_has_the_phi_of_its_table():
    brain, compared = KINDS["markov"], 0
    sensors = (STIMULI[1:] > 0.5) @ [1, 2]
    for one in brain.random(2, 2, 150, seed=2):
        units = one.start().run(STIMULI)[:, FIRST_UNIT:].astype(int)
        live = np.flatnonzero(units.std(axis=0))
        graph = nx.DiGraph(one.to_networkx()).subgraph(FIRST_UNIT + live)
        if len(live) < 2 or not nx.is_strongly_connected(graph):
            continue
        # The table's nodes are two sensors and four units. Units that are not live stay put.
        states = np.tile(units[0], (2 ** len(live), 1))
        states[:, live] = np.arange(len(states))[:, None] >> np.arange(len(live)) & 1
        following = brain.table(one)[sensors + (states @ [4, 8, 16, 32])[:, None]]
        tpm = (following[..., None] >> 2 + live & 1).mean(axis=1)
        visited, visits = np.unique(units[:, live], axis=0, return_counts=True)
        reachable = (abs(tpm - visited[:, None]) < 1).all(axis=2).any(axis=1)
        each = [phi.iit3(tpm, tuple(state)).phi for state in visited[reachable]]
        own = np.average(each, weights=visits[reachable])
        assert phi_of(one, settling="kept") == pytest.approx(own, abs=1e-5)
        compared += own > 0
    assert compared >= 5
