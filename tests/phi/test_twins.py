"""The compiled searches against plain enumeration and a linear program."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import eye_array, hstack

from animatry import phi
from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._iit3.emd import emd, plan_cost
from animatry.phi._iit3.layout import lay_out
from animatry.phi._iit3.pointers import joined
from animatry.phi._iit3.workspace import new_model, new_scratch
from tests.phi import plain_iit3, plain_iit4
from tests.phi.cases import KINDS, random_system


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("n", "seed"), [(n, s) for n, k in ((2, 6), (3, 8), (4, 1)) for s in range(k)]
)
def test_iit3(n, seed, kind):
    tpm, state = random_system(seed, n, kind)
    result = phi.iit3(tpm, state)
    distances, concepts = plain_iit3.iit3(tpm, state)
    assert result.phi == pytest.approx(min(distances.values()), abs=1.1e-6)
    if result.cut:
        assert result.phi == pytest.approx(distances[result.cut.senders], abs=1.1e-6)
    assert [each.mechanism for each in result.concepts] == list(concepts)
    for each in result.concepts:
        value, purviews, point = concepts[each.mechanism]
        assert (each.phi, (each.cause_purview, each.effect_purview)) == (value, purviews)
        ours = each.cause_repertoire, each.effect_repertoire
        for repertoire, purview, extended in zip(ours, purviews, point, strict=True):
            marginal = extended.sum(axis=plain_iit3.without(range(n), purview))
            assert repertoire == pytest.approx(marginal.ravel(order="F"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("size", "nodes", "seed"),
    [(2, (0, 1), seed) for seed in range(6)]
    + [(3, (0, 1, 2), seed) for seed in range(6)]
    + [(4, (0, 3), 0), (3, (1,), 0)],
)
def test_iit4(size, nodes, seed, kind):
    tpm, state = random_system(seed, size, kind)
    if len(nodes) < size:
        tpm = 0.05 + 0.9 * tpm  # So that the state is reachable against any background.
    phi_s, revised, big_phi, relations, distinctions = plain_iit4.iit4(tpm.tolist(), state, nodes)
    result = phi.iit4(tpm, state, nodes)
    assert result.phi_s == pytest.approx(phi_s, abs=1e-9)
    assert result.phi == pytest.approx(big_phi, abs=1e-9)
    assert result.relation_count == len(relations)
    assert {r.mechanisms: r.phi for r in result.relations(7)} == pytest.approx(relations)
    assert {each.mechanism: each.phi for each in result.distinctions} == pytest.approx(distinctions)
    assert phi.iit4(tpm, state, nodes, variant="2026").phi_s == pytest.approx(revised, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "seed"), [(3, 1), (4, 0), (4, 1), (4, 2), (5, 0)])
def test_the_partition_of_iit4_loses_phi_s(n, seed, kind):
    tpm, state = random_system(seed, n, kind)
    tpm = 0.2 * tpm + 0.8 * np.roll(phi.tpms.state_table(n), 1, axis=1)  # A ring, so φ_s > 0.
    result = phi.iit4(tpm, state)
    twin = plain_iit4.Candidate(tpm.tolist(), state, range(n))
    pair = [dict(enumerate(bits)) for bits in (result.cause_state, result.effect_state)]
    kept = {
        (i, j)
        for a in result.partition
        for b in result.partition
        if a == b or (a.severed, b.severed) == ("inputs", "outputs")
        for i in a.units
        for j in b.units
    }
    sides = zip(plain_iit4.SIDES, pair, strict=True)
    lost = min(twin.loss(side, twin.units, twin.units, z, kept) for side, z in sides)
    assert result.phi_s == pytest.approx(lost) == pytest.approx(twin.phi_s(pair))
    assert result.phi_s > 0


@lean_helper
def levelled(model, scratch, surplus, k, ceiling):
    work = joined(model, scratch)
    for vertex in range(len(surplus)):
        work.surplus[vertex] = surplus[vertex]
    return emd(work, k, ceiling), plan_cost(work, k, 0.0), plan_cost(work, k, np.inf)


@kernel
def distances(layout, surplus, k, ceiling):
    model = new_model(layout)
    return levelled(model, new_scratch(model), surplus, k, ceiling)


@pytest.mark.parametrize("k", range(1, 10))
def test_emd_against_a_linear_program(k):
    rng, layout = np.random.default_rng(k), lay_out(np.full(k, 2**k - 1), np.arange(2))
    vertices, identity = np.arange(2**k), eye_array(2**k, format="csr")
    incidence = hstack([identity - identity[vertices ^ 1 << axis] for axis in range(k)])
    copies = max(8 >> k, 1)  # A repertoire fills at least one vector.
    for concentration in [0.05, 1, 20] * (15 if k < 6 else 1):
        p, q = rng.dirichlet(np.full(2**k, concentration), size=2)
        cost = linprog(np.ones(k * 2**k), A_eq=incidence, b_eq=1e4 * (p - q)).fun / 1e4
        surplus = np.tile(p - q, copies) / copies
        exact, close, rough = distances(layout, surplus, k, np.inf)
        assert exact == pytest.approx(cost, abs=1e-9)
        assert cost - 1e-9 <= close <= rough + 1e-9
        assert cost / 2 <= distances(layout, surplus, k, cost / 2)[0] <= cost + 1e-9
