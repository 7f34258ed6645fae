"""Φ of controllers built by hand, whose causal structure is known."""

import numpy as np
import pytest

from animatry import Network, Task, phi
from animatry.measures import controller_phi
from animatry.measures.interventions import interventional_tpm
from animatry.measures.loops import recurrent_parts


class Noise(Task):
    inputs, outputs = ("first", "second"), ("unused",)
    steps: int = 2000

    def start(self, rng, episodes):
        return {}

    def sense(self, s):
        return s.normal(), s.normal()

    def act(self, s, outputs):
        pass

    def score(self, s):
        return {"steps": s.step}


A, B = 3, 4
SWAP = [[0, 0], [0, 1], [1, 0], [1, 1]]  # each copies the other
GENTLE = 1 / 1024  # an input scale that leaves most neurons unsaturated


def test_intervening_recovers_a_copy_loop():
    # Started with A on and B off, the pair swaps for ever and never visits 00 or 11.
    network = Network.build(2, 1, [(0, A, 1.0)], delayed=[(A, B, 20), (B, A, 20)], hidden=2)
    trial = network.start().run([[9, 0], [-50, 0], *[[0, 0]] * 50])[2:]
    assert len(np.unique(trial[:, [A, B]] > 0, axis=0)) == 2
    assert interventional_tpm(network, [A, B], [trial], trial[:, [A, B]] > 0).tolist() == SWAP


def test_a_same_step_connection_acts_within_the_one_update():
    # B copies A at once, and A inverts the old B: both next values depend on B alone.
    network = Network.build(2, 1, [(0, A, 1.0), (A, B, 20)], delayed=[(B, A, -20)], hidden=2)
    trial = network.start().run([[9, 0], *[[0, 0]] * 50])
    tpm = interventional_tpm(network, [A, B], [trial], trial[:, [A, B]] > 0)
    assert tpm.tolist() == [[1, 1], [1, 1], [0, 0], [0, 0]]


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
def test_a_common_input_fakes_counted_phi_but_not_interventional(measure):
    links = [(0, A, 1.0), (0, B, 1.0), (1, A, 0.5), (1, B, -0.5)]
    late = [(0, A, 1.0), (0, B, 1.0), (A, B, 1e-9), (B, A, 1e-9)]
    apart = Network.build(2, 1, links, delayed=late, hidden=2)
    coupled = Network.build(
        2, 1, [(0, A, 1.0), (1, B, 1.0)], delayed=[(A, B, 2), (B, A, 2)], hidden=2
    )
    counted, surrogate, intervened = (
        controller_phi(Noise(), [apart, coupled], tpm=tpm, measure=measure)
        for tpm in ("counted", "surrogate", "interventional")
    )
    assert intervened[0] == 0
    assert counted[0] > 3 * surrogate[0]
    assert intervened[1] > 0.4
    assert intervened[1] == pytest.approx(counted[1], rel=0.25)


def test_counted_phi_is_that_of_the_recorded_hidden_neurons():
    from animatry import record
    from animatry.tasks import Vehicle

    rng, hidden = np.random.default_rng(3), range(4, 8)
    network = Network.build(
        2,
        2,
        [(a, b, rng.uniform(-1, 1)) for h in hidden for a, b in ((0, h), (1, h), (h, 2), (h, 3))],
        delayed=[(a, b, rng.uniform(-2, 2)) for a in hidden for b in hidden],
        hidden=4,
    )
    activity = record(
        Vehicle(steps=1000, input_scale=GENTLE), network, precision="float64"
    ).activity[0, 0, :, 4:]
    states = (activity > np.median(activity, axis=0) + 1e-6).astype(int)
    index = states @ [1, 2, 4, 8]
    rows = [states[1:][index[:-1] == s] for s in range(16)]
    tpm = [row.mean(axis=0) if len(row) else [0.5] * 4 for row in rows]
    values = phi.batch(tpm, states)
    assert np.nanmean(values) > 0.1
    literal = [(row.sum(axis=0) + (999 - len(row)) / 2) / 999 for row in rows]
    by_run = controller_phi(Vehicle(input_scale=GENTLE), [network], steps=1000, divide_by="run")
    assert by_run == pytest.approx([np.nanmean(phi.batch(literal, states))], abs=1e-5)
    expected = {"weighted": np.nanmean(values), "last": values[-1], "greatest": np.nanmax(values)}
    visits = np.bincount(index)
    expected["frequent"] = values[visits[index] == visits.max()].mean()
    for state, value in expected.items():
        assert controller_phi(
            Vehicle(input_scale=GENTLE), [network], steps=1000, tpm="counted", state=state
        ) == pytest.approx([value])


def test_parts_are_strongly_connected_and_a_large_one_is_not_computed():
    ring = [(0, 3, 1.0), *((3 + i, 3 + (i + 1) % 6, 1.0) for i in range(6))]
    chain, large = (Network.build(2, 1, delayed=links, hidden=6) for links in (ring[:-1], ring))
    two = Network.build(
        2, 1, delayed=[(3, 4, 1), (4, 3, 1), (4, 5, 1), (5, 2, 1), (2, 5, 1)], hidden=3
    )
    assert sorted(recurrent_parts(two)) == [[2, 5], [3, 4]]
    assert controller_phi(Noise(), [large])[0] > 0
    for limit in {"most_units": 5}, {"hours": 1e-9}:
        np.testing.assert_array_equal(controller_phi(Noise(), [chain, large], **limit), [0, np.nan])
