"""The share of an action's causes that lies within a controller."""

import numpy as np
import pytest

import animatry
from animatry import Network, phi
from animatry.brains import Markov
from animatry.budget import OverBudget
from animatry.measures import action_causes, action_chain
from animatry.measures.activity import recorded_trials
from animatry.measures.counterfactuals import Counterfactuals
from animatry.tasks import Blocks
from tests.brains.own import Listen
from tests.conftest import slow_except
from tests.measures.test_any_brain import KINDS, lively

TASK = Listen()
FEW = {"actions": 30, "depth": 3, "episodes": 4}


def causes(one, **settings):
    return action_causes(TASK, one, **FEW | settings).iloc[0].tolist()


def agent_of(one):
    [trials] = recorded_trials(TASK, [one], range(2), 0)
    return Counterfactuals(TASK, one, trials, 1e-6, 0)


def network(links=(), delayed=(), **more):
    return Network.build(2, 2, links, delayed=delayed, hidden=2, **more)


class Wayward(animatry.Brain):
    """It has no units. Each gene lets its output follow something else."""

    def genes(self, inputs, outputs):
        return {name: animatry.Gene((), 0, 1) for name in ("sensor", "memory", "clock", "noise")}

    def start(self, g):
        return {"last": 0.0}

    def step(self, g, s, x):
        mixed = g.sensor * x[0] + g.memory * s.last + g.clock * np.tanh(s.step - 15)
        s.last = x[1]
        return mixed + g.noise * s.normal(), 0.0


def wayward(**genes):
    return Wayward().build(2, 2, **dict.fromkeys(("sensor", "memory", "clock", "noise"), 0) | genes)


@pytest.mark.parametrize(
    "reflex",
    [
        network([(0, 2, 1), (1, 3, -1)]),
        network([(0, 4, 1), (1, 4, 1), (4, 5, 2), (5, 2, 1)]),
        network(delayed=[(0, 2, 1)]),
        network(delayed=[(0, 4, 1), (4, 2, 1)]).replace(cycles=2, primed=True),
        network([(0, 2, 1)], [(4, 2, 1), (4, 4, 0.5)]),
        network([(0, 2, 1)], [(4, 4, -3)], bias=[0, 0, 0.1, 0]),
    ],
    ids=["direct", "layered", "late", "cycled", "beside a silent unit", "beside an oscillator"],
)
def test_a_reflex_has_nothing_from_within(reflex):
    assert causes(reflex) == [0, 0, 0]


def test_an_oscillator_has_everything_from_within():
    oscillator = network([(4, 2, 1)], [(4, 5, 2), (5, 4, -2)], bias=[0, 0, 0.1, 0])
    assert causes(oscillator)[:2] == causes(oscillator, shares="shapley")[:2] == [1, 1]
    assert causes(network(delayed=[(2, 2, -3)], bias=[0.1, 0, 0, 0])) == [1, 1, 0]


def test_a_line_of_delays_counts_each_step():
    line = network([(0, 4, 1)], [(4, 5, 1), (5, 2, 1)])
    chain = action_chain(TASK, line, step=10, episodes=4)
    assert [step.causes[0].purviews for step in chain.steps] == [((5,),), ((4,),), ((0,),)]
    assert chain.hidden_ratio[:2] == pytest.approx((1, 2 / 3))
    assert len(action_chain(TASK, line, step=1, episodes=4).steps) <= 2


def test_a_controller_that_never_moves_has_no_ratio():
    np.testing.assert_array_equal(causes(network()), [np.nan, np.nan, 1])
    assert "no cause" in repr(action_chain(TASK, network()))


def test_private_fields_and_the_clock_are_within_and_noise_is_no_cause():
    assert causes(wayward(sensor=1), actions=10)[:2] == [0, 0]
    assert causes(wayward(clock=1), actions=10)[:2] == [1, 1]
    assert causes(wayward(sensor=1, noise=0.3), actions=10)[:2] == [0, 0]
    assert causes(wayward(noise=1), actions=10)[2] == 1
    remembered = action_chain(TASK, wayward(memory=1), step=5, episodes=4)
    assert remembered.labels[4:] == ("last", "step")
    assert remembered.hidden_ratio[:2] == pytest.approx((1, 0.5))


def test_negating_a_neuron_changes_nothing():
    def signed(s):
        links = [(0, 4, 2 * s), (1, 5, 1), (4, 2, s), (5, 2, 1), (5, 3, -1)]
        return network(links, [(4, 5, -2 * s), (5, 4, 1.5 * s), (4, 4, 0.7)])

    assert causes(signed(1)) == pytest.approx(causes(signed(-1)))
    assert 0 < causes(signed(1))[0] < 1


def tangle():
    rng = np.random.default_rng(1)
    links = [(0, 4, 1), (4, 5, -2), (5, 2, 1), (1, 3, 1)]
    delayed = [(a, b, rng.normal()) for a, b in ((1, 4), (5, 4), (2, 5), (4, 3))]
    return network(links, delayed).replace(cycles=2)


@pytest.mark.parametrize(
    "name",
    ["network", *slow_except(["ctrnn", "markov"], (name for name in KINDS if name != "dice"))],
)
def test_each_table_holds_the_update_that_took_place_and_every_source(name, monkeypatch):
    one = tangle() if name == "network" else lively(name)
    agent, blind = agent_of(one), agent_of(one)
    everything = list(range(len(agent.labels)))
    monkeypatch.setattr(blind, "_wired_to", lambda targets: everything)
    targets = agent.switching([unit for unit in everything if unit not in agent.sensors])
    assert targets
    for target in targets:
        for moment in 0, 7, len(agent.after) - 1:
            table = agent.table(agent.settings(moment, (target,)), (target,))
            sources = agent.sources((target,))
            state = sum(1 << bit for bit, u in enumerate(sources) if agent.before[moment, u])
            assert table[state, 0, int(agent.after[moment, target])] == 1
        if len(all_sources := blind.sources((target,))) < 12:
            whole = blind.table(blind.settings(moment, (target,)), (target,))
            bits = np.arange(len(whole))[:, None] >> [all_sources.index(u) for u in sources] & 1
            assert (whole == table[bits @ (1 << np.arange(len(sources)))]).all()


def test_a_binary_brain_has_the_chain_of_its_own_table():
    task = Blocks()

    def busy(one):
        activity = np.concatenate(animatry.record(task, one, episodes=task.cases).trials())
        return activity.std(axis=0).all()

    one = next(filter(busy, Markov(length=6000).random(2, 2, 200, seed=0)))
    first, stepper = one.start().first, one.start()
    states = np.arange(256)[:, None] >> np.arange(8) & 1
    before = np.tile(first, (256, 1))
    before[:, :8] = states
    tpm = stepper.advance(before, states[:, :2])[:, :8]
    for episode in 0, 50:
        ours = action_chain(task, one, episode=episode, step=20)
        run = np.maximum(ours.states[::-1], 0)
        exact = phi.causal_chain(tpm, run, sensors=[0, 1], motors=[2, 3])
        assert ours.shares.any()
        np.testing.assert_allclose(ours.shares, exact.shares)


def test_a_budget_can_leave_the_direct_ratio_without_the_chain():
    one = lively("gru")
    direct, chain, undefined = causes(one, depth=20, hours=0.03 / 3600)
    assert [direct, undefined] == causes(one)[::2]
    assert np.isnan(chain)
    with pytest.raises(OverBudget, match="hours="):
        action_chain(TASK, one, hours=1e-9)


def test_a_chain_must_be_of_a_step_that_happened():
    with pytest.raises(ValueError, match="no step 40: the episode has"):
        action_chain(TASK, network(), step=40)
    with pytest.raises(ValueError, match="no episode 20: the test run has 20"):
        action_chain(TASK, network(), episode=20)
