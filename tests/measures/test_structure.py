import numpy as np
import pytest

import animatry
from animatry import phi
from animatry.brains import Ctrnn, Markov
from animatry.brains.network import Network
from animatry.engine import Evaluator, draw
from animatry.measures import causal_structure
from animatry.tasks import Blocks
from tests.tasks.test_blocks import Best

TASK = Blocks(task=4)


def gate(reads, writes, entries):
    """The bytes of one gate, which gives entry r for row r."""
    genome = np.zeros(24 + (2 ** len(reads) + 1) * 2 ** len(writes) + 1, int)
    genome[:4] = 42, 213, len(writes) - 1, len(reads) - 1
    genome[8 : 8 + len(reads)], genome[12 : 12 + len(writes)] = reads, writes
    genome[24 + (np.arange(len(entries)) + 1) * 2 ** len(writes)] = entries
    return genome


def animat(*gates, hidden=4):
    return Markov(hidden=hidden).build(2, 2, genome=np.concatenate([*gates, np.zeros(9, int)]))


def copy(source, target):
    return gate([source], [target], [0, 1])


def test_the_papers_best_animat():
    best = Best().build(2, 2, genome=b"0")
    [weighted] = causal_structure(TASK, best).to_numpy()
    # The authors' program gives 7 and 1.435226. The rest are from a plain IIT 3.0 that holds the
    # background at its present state, as PyPhi 1.2 does; the authors have Φ = 1.129777.
    np.testing.assert_allclose(weighted[:3], [7, 1.435223, 1.125599], atol=2e-6)
    np.testing.assert_allclose(weighted[3:], [2.567, 3.786], atol=5e-4)

    [plain] = causal_structure(TASK, best, counts="transitions").to_numpy()
    np.testing.assert_array_equal(plain[:3], weighted[:3])
    totals = plain[3:] * 54  # the number of its distinct transitions
    np.testing.assert_allclose(totals, totals.round())
    assert (plain[3:] != weighted[3:]).all()


def test_worked_circuits():
    blank, reflex, relay = animat(), animat(copy(0, 6)), animat(copy(0, 2), copy(2, 6))
    found = causal_structure(TASK, [blank, reflex, relay]).to_numpy()
    np.testing.assert_array_equal(found, [[0] * 5, [0] * 5, [1, 0.5, 0, 0, 0]])

    # Two units that copy each other are a complex in any state, with a concept each.
    pair = causal_structure(TASK, animat(copy(2, 3), copy(3, 2)))
    alone = phi.iit3([[0, 0], [0, 1], [1, 0], [1, 1]], (0, 0)).phi
    assert pair.to_numpy().tolist() == [[2, 1, alone, 2, 2]]


def test_idle_units_change_nothing():
    relay = copy(0, 2), copy(2, 6)
    unread, never_on = (copy(2, 3), copy(3, 4)), (gate([5, 2], [6], [0, 0, 1, 0]),)
    found = causal_structure(TASK, [animat(*relay, *x) for x in ((), unread, never_on)])
    assert len(found.drop_duplicates()) == 1


def test_visits_are_those_of_the_trials():
    """Against a plain loop over every update, with no node removed."""
    one = animat(gate([0, 3], [2], [0, 1, 1, 1]), gate([1, 2], [3, 5], [0, 0, 2, 3]), hidden=2)
    table = Markov(hidden=2).table(one)[np.arange(64) % 16]
    tpm = (table[:, None] >> np.arange(6) & 1).astype(float)
    tpm[:, :2] = 0.5
    trials = Evaluator(TASK).record(one, draw(TASK, 128, 0)).trials(0)
    met = [
        (*now[:2], *units, 0, 0)
        for trial in trials
        for now, units in zip(trial, [(0, 0), *trial[:-1, 4:]], strict=True)
    ]
    rows, (distinct, visits) = [], np.unique(np.array(met, int), axis=0, return_counts=True)
    for state in distinct:
        concepts = phi.iit3(tpm, tpm[state @ 2 ** np.arange(6)] == 1).concepts
        try:
            main = phi.major_complex(tpm, state, nodes=(2, 3))
            rest = main.phi, len(main.nodes), len(main.concepts)
        except phi.UnreachableState:
            rest = 0, 0, 0
        rows.append([len(concepts), sum(each.phi for each in concepts), *rest])
    expected = np.average(rows, axis=0, weights=visits)
    assert expected.all()
    np.testing.assert_allclose(causal_structure(TASK, one).to_numpy()[0], expected, atol=1e-5)


def test_only_the_budget_limits_a_brain():
    chain = animat(*(copy(i, i + 1) for i in range(1, 10)), hidden=8)
    # Each of the eight units copies one node and is copied by another, which gives φ = ½.
    assert causal_structure(TASK, chain).to_numpy().tolist() == [[8, 4, 0, 0, 0]]
    assert causal_structure(TASK, chain, hours=1e-9).isna().all(axis=None)


@pytest.mark.parametrize(
    ("controller", "message"),
    [
        (Network.build(2, 2), "use the measure phi"),
        (Ctrnn().random(2, 2), "binary units"),
        (Markov(hidden=13).random(2, 2), "at most 16"),
    ],
)
def test_other_controllers_are_refused(controller, message):
    with pytest.raises(ValueError, match=message):
        causal_structure(TASK, controller)


def test_an_experiment_refuses_it_before_any_run():
    with pytest.raises(ValueError, match="binary units"):
        animatry.Experiment(name="x", task=TASK, measures=["structure"])
