"""Ties between purviews and between complexes are reported, with their true extent."""

from itertools import permutations

import numpy as np
import pytest

from animatry import phi
from tests.phi import plain_iit3
from tests.phi.cases import gates, random_system, relabel, side_by_side

AND_OR = gates(2, lambda a, b: (a & b, a | b)), (0, 0)
SWAP = gates(2, lambda a, b: (b, a)), (0, 0)
ORDERS = list(permutations(range(3)))


def test_the_range_that_hanson_and_walker_publish():
    result = phi.iit3(*AND_OR)
    assert result.phi_range(any_size=True, per_cut=True) == (
        0,
        pytest.approx(0.514, abs=5e-4),
        True,
    )
    assert result.phi_range(any_size=True) == (0, 0.430556, True)


@pytest.mark.parametrize(
    ("system", "any_size"),
    [(AND_OR, True), *((random_system(seed, 3, "logic"), False) for seed in range(12))],
)
def test_the_range_is_that_of_a_plain_enumeration(system, any_size):
    result = phi.iit3(*system)
    least, greatest, complete = result.phi_range(any_size=any_size)
    bound = result.phi_range(any_size=any_size, per_cut=True).greatest
    assert complete
    expected = plain_iit3.phi_range(*system, any_size)
    assert (least, greatest, bound) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("kind", ["logic", "counted"])
def test_the_range_of_a_structure_holds_every_relabelling(kind):
    moved = 0
    for seed in range(60):
        system = random_system(seed, 3, kind)
        result = phi.iit4(*system)
        values = [phi.iit4(*relabel(*system, order)).phi for order in ORDERS]
        least, greatest, complete = result.phi_range()
        assert complete
        assert least - 1e-9 <= min(values) <= max(values) <= greatest + 1e-9, seed
        if np.ptp(values) > 1e-9:
            moved += 1
            assert "order of the units" in str(result)
            assert result.phi_range(seconds=1e-9)[2] is False
    assert moved >= 2


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
def test_two_complexes_that_tie_name_each_other(measure):
    system = side_by_side(SWAP, SWAP)
    first, second = phi.complexes(*system, measure=measure)
    assert (first.tied_with, second.tied_with) == ((second.nodes,), (first.nodes,))
    major = phi.major_complex(*system, measure=measure)
    assert major.to_dict()["tied_with"] == (second.nodes,)
    assert "as a complex" in str(major)
    assert phi.major_complex(*SWAP, measure=measure).tied_with == ()


def test_overlapping_sets_that_cancel_are_named():
    star = gates(3, lambda a, b, c: (b & c, a, a))
    major = phi.major_complex(star, (0, 1, 1), measure="iit4")
    assert (major.nodes, major.cancelled) == ((), ((0, 1), (0, 2)))
    assert "A,B | A,C" in str(major)


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
def test_relabelling_changes_the_major_complex_only_with_a_warning(measure):
    for seed in (*range(60), 457, 877, 1045, 1215):  # In those four, the loser has the tie.
        system = random_system(seed, 3, "logic")
        found = {o: phi.major_complex(*relabel(*system, o), measure=measure) for o in ORDERS}
        if len({frozenset(o[unit] for unit in each.nodes) for o, each in found.items()}) > 1:
            assert all(each.tied or each.tied_with for each in found.values()), seed


def test_batches_and_complexes_take_the_rule_for_ties():
    middle = np.array([1, 2, 7, 6, 0, 3, 4, 5])[:, None] >> np.arange(3) & 1  # Fig. 8 of 2023.
    state, options = (1, 0, 0), {"measure": "iit4_structure", "ties": "least_phi"}
    found = [
        phi.batch(middle, [state], **options)[0],
        phi.all_states(middle, **options).phi[1],
        phi.major_complex(middle, state, measure="iit4", ties="least_phi").structure_phi,
        phi.complexes(middle, state, measure="iit4", ties="least_phi", overlapping=True)[
            0
        ].structure_phi,
    ]
    assert found == pytest.approx([3.642982] * 4)
    with pytest.raises(ValueError, match=r"IIT 4\.0 only"):
        phi.all_states(middle, ties="least_phi")
