"""Looking inside IIT 4.0, and its rules for ties, against plain enumeration."""

import json
from itertools import product

import pytest
from matplotlib.figure import Figure

from animatry import phi
from tests.phi import plain_iit4
from tests.phi.cases import KINDS, OR_AND_XOR, random_system
from tests.phi.test_multivalued import random_tables


def both(sizes, kind):
    if max(sizes) == 2:
        tpm, state = random_system(2, len(sizes), kind)
        twin = plain_iit4.Candidate(tpm.tolist(), state, range(len(sizes)))
    else:
        tpm, state = random_tables(2, sizes, kind)
        twin = plain_iit4.Candidate(
            [each.tolist() for each in tpm], state, range(len(sizes)), sizes
        )
    return phi.iit4(tpm, state, sizes=sizes), twin


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("sizes", [(2, 2, 2), (3, 2)])
def test_repertoires_and_minimum_partitions(sizes, kind):
    result, twin = both(sizes, kind)
    sets = plain_iit4.subsets(twin.units)
    for request in product(plain_iit4.SIDES, sets, sets):
        side, _, purview = request
        shares = [twin.selectivity(*request, z) for z in twin.states(purview)]
        assert result.repertoire(*request).probabilities == pytest.approx(shares)
        information, states = twin.specified(*request)
        assert result.information(*request) == pytest.approx(information, abs=1e-9)
        found = result.minimum_partition(*request)
        most = max(twin.small_phi(*request, z) for z in states)
        assert found.phi == pytest.approx(most, abs=1e-9)
        order = -1 if side == "cause" else 1
        kept = {edge for part in found.parts for edge in product(*part[::order])}
        specified = dict(zip(purview, found.state, strict=True))
        assert twin.loss(*request, specified, kept) == pytest.approx(most, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("sizes", [(2, 2, 2), (2, 3, 2)])
def test_chosen_cuts(sizes, kind):
    result, twin = both(sizes, kind)
    pair = [dict(enumerate(state)) for state in (result.cause_state, result.effect_state)]
    everything = set(product(range(3), repeat=2))
    for cut, severed in [
        ("A", {(0, 1), (0, 2)}),
        ("BC", {(1, 0), (2, 0)}),
        (
            [("A", "inputs"), ("B", "both"), ("C", "outputs")],
            {(1, 0), (2, 0), (0, 1), (2, 1), (1, 2)},
        ),
    ]:
        found = result.under_cut(cut)
        lost = [
            twin.loss(side, twin.units, twin.units, z, everything - severed)
            for side, z in zip(plain_iit4.SIDES, pair, strict=True)
        ]
        assert (found.cause_phi, found.effect_phi) == pytest.approx(lost, abs=1e-9)
        assert found.size == len(severed)


def test_each_rule_for_ties():
    decided = 0
    for seed in range(8):
        tpm, state = random_system(seed, 3, "logic")
        found = {}
        for rule in "least_phi", "largest_purview", "greatest_phi":
            found[rule] = result = phi.iit4(tpm, state, ties=rule)
            plain = plain_iit4.iit4(tpm.tolist(), state, (0, 1, 2), ties=rule)[2]
            assert result.phi == pytest.approx(plain, abs=1e-9)
        least, default, greatest = found.values()
        assert default.phi_range(any_size=True)[:2] == pytest.approx((least.phi, greatest.phi))
        if greatest.phi > least.phi + 1e-9:
            decided += 1
            assert all(each.tied for each in found.values())
            assert "settled for the least Φ" in repr(least)
    assert decided
    with pytest.raises(ValueError, match="ties must be one of"):
        phi.iit4(tpm, state, ties="paper")


def test_relations_stop_at_the_degree():
    result = phi.iit4(OR_AND_XOR, (1, 0, 0))
    everything = result.relations(3)
    assert len(everything) == result.relation_count
    assert sum(everything.sums) == pytest.approx(result.relation_phi)
    assert list(result.relations(2)) == [each for each in everything if each.degree <= 2]
    with pytest.raises(ValueError, match="at least 1"):
        result.relations(0)


@pytest.mark.parametrize("sizes", [(2, 2, 2), (3, 3)])
def test_everything_prints_plots_and_converts(sizes):
    result, _ = both(sizes, "logic")
    for each in (
        result,
        result.relations(),
        result.under_cut("A"),
        result.cause_repertoire("AB"),
        result.minimum_partition("effect", "AB"),
    ):
        assert repr(each).startswith("IIT 4.0")
        assert json.loads(each.to_json())["measure"] == "iit4_structure"
        assert len(each.to_frame())
        assert each.plot(Figure().subplots()).get_title()
