"""What must hold for any system, on seeded random ones."""

from itertools import permutations

import numpy as np
import pytest

from animatry import phi
from tests.phi.cases import KINDS, flip, gates, random_system, relabel, side_by_side

SIZES = [(n, seed) for n, count in ((3, 5), (4, 3), (5, 2), (6, 1)) for seed in range(count)]
everywhere = pytest.mark.parametrize(("n", "seed"), SIZES)
each_kind = pytest.mark.parametrize("kind", KINDS)


@everywhere
@each_kind
def test_flipping_a_unit_changes_nothing(n, seed, kind):
    system = random_system(seed, n, kind)
    flipped = flip(*system, unit=seed % n)
    assert phi.iit3(*flipped).phi == pytest.approx(phi.iit3(*system).phi, abs=1.1e-6)
    before, after = phi.iit4(*system), phi.iit4(*flipped)
    assert (after.phi_s, after.phi) == pytest.approx((before.phi_s, before.phi))


@everywhere
@each_kind
def test_relabelling_changes_nothing_unless_a_tie_is_flagged(n, seed, kind):
    system = random_system(seed, n, kind)
    other = relabel(*system, np.roll(np.random.default_rng(seed).permutation(n), 1).tolist())
    result = phi.iit3(*system)
    assert result.tied or phi.iit3(*other).phi == pytest.approx(result.phi, abs=1.1e-6)
    before, after = phi.iit4(*system), phi.iit4(*other)
    assert after.phi_s == pytest.approx(before.phi_s)
    if kind == "dense":
        assert not result.tied
        assert after.phi == pytest.approx(before.phi)


def test_the_range_over_ties_holds_every_relabelling():
    moved = 0
    for seed in range(150):
        system = random_system(seed, 3, "logic")
        result = phi.iit3(*system)
        values = {phi.iit3(*relabel(*system, order)).phi for order in permutations(range(3))}
        least, greatest, complete = result.phi_range()
        assert complete
        assert least <= min(values) <= max(values) <= greatest, seed
        moved += len(values) > 1
    assert moved >= 5


@each_kind
@pytest.mark.parametrize("sizes", [(1, 1), (1, 3), (2, 2), (3, 2)])
def test_a_disconnected_system_is_not_integrated(sizes, kind):
    system = side_by_side(*(random_system(seed, n, kind) for seed, n in enumerate(sizes)))
    three, four = phi.iit3(*system), phi.iit4(*system)
    assert (three.phi, four.phi_s) == (0, 0)
    assert three.reason == four.reason == "the system is not strongly connected"


def test_the_search_itself_finds_zero_for_a_nearly_disconnected_system():
    tpm, state = side_by_side(random_system(0, 2), random_system(1, 2))
    result = phi.iit3(tpm + 1e-9 * np.random.default_rng(0).random(tpm.shape), state)
    assert (result.phi, result.reason) == (0, "the cut makes no difference")
    assert result.cut == ((0, 1), (2, 3))


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
def test_complexes_of_separate_parts_are_those_of_each_part(measure):
    parts = random_system(3, 2), random_system(4, 3)
    expected = {
        tuple(unit + offset for unit in found.nodes): pytest.approx(found.phi)
        for offset, part in zip((0, 2), parts, strict=True)
        for found in phi.complexes(*part, measure=measure)
    }
    found = phi.complexes(*side_by_side(*parts), measure=measure)
    assert len(found) >= 2
    assert {each.nodes: each.phi for each in found} == expected


def test_the_largest_sizes():
    ring = gates(7, lambda *bits: np.roll(bits, 1))
    assert phi.iit3(ring, [1, 0, 0, 1, 0, 1, 1]).phi == 1  # As for a ring of any length.
    system = random_system(0, 8, "logic")
    before, after = phi.iit4(*system), phi.iit4(*relabel(*system, [7, 2, 5, 0, 6, 1, 3, 4]))
    assert after.phi_s == pytest.approx(before.phi_s)
    assert sorted(d.phi for d in after.distinctions) == pytest.approx(
        sorted(d.phi for d in before.distinctions)
    )
    assert before.phi_s > 0
