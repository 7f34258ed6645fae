"""Looking inside a system under IIT 3.0. The published values are those of PyPhi's tutorials."""

import json

import numpy as np
import pytest

from animatry import phi
from tests.phi import plain_iit3
from tests.phi.cases import KINDS, OR_AND_XOR, gates, random_system


def automaton(rule, n):
    """An elementary cellular automaton on a ring."""
    return gates(
        n, lambda *s: [rule >> 4 * s[i - 1] + 2 * s[i] + s[(i + 1) % n] & 1 for i in range(n)]
    )


def test_the_residue_of_two_gates_that_share_an_input():
    tpm = phi.tpm_from_gates({"A": "AND(C, D)", "B": "AND(D, E)", "C": "C", "D": "D", "E": "E"})
    inside = phi.inspect(tpm, (0,) * 5)
    assert [inside.information("cause", m, "CDE") for m in ("A", "B", "AB")] == [0.333333] * 2 + [
        0.5
    ]
    both = inside.minimum_partition("cause", "AB", "CDE")
    assert both.phi == 0.1
    assert both.parts == (((), (2,)), ((0, 1), (3, 4)))
    assert inside.minimum_partition("cause", "A", "CD").phi == 0.166667


def test_a_magic_cut_creates_a_concept():
    whole = phi.iit3(automaton(110, 3), (0, 0, 0))
    severed = whole.under_cut("AB")
    assert severed.phi == whole.phi == pytest.approx(1.35708, abs=1e-5)
    assert [each.phi for each in whole.concepts] == [0.125] * 3 + [0.5] * 3
    assert [each.phi for each in severed.concepts] == [0.125] * 3 + [0.5, 0.266667, 0.333333]
    assert (severed.created, severed.destroyed) == (((0, 1, 2),), ((0, 2),))
    assert whole.minimum_partition("cause", "ABC").phi == 0
    assert severed.minimum_partition("cause", "ABC").phi == 0.333333


def test_a_magic_cut_raises_the_sum_of_phi():
    whole = phi.iit3(automaton(154, 5), (1, 0, 0, 0, 0), nodes=["A", "B", "E"])
    severed = whole.under_cut(*whole.cut)
    assert severed.cut == ((0, 4), (1,))
    assert severed.phi == pytest.approx(0.217829, abs=1e-5)
    assert [each.phi for each in whole.concepts] == [0.25, 0.166667, 0.178571]
    assert [each.phi for each in severed.concepts] == [0.25, 0.166667, 0.214286]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_every_cut_against_plain_enumeration(seed, kind):
    tpm, state = random_system(seed, 3, kind)
    inside, (_, structures, _) = phi.inspect(tpm, state), plain_iit3.unfold(tpm, state)
    for senders, distance in plain_iit3.iit3(tpm, state)[0].items():
        severed = inside.under_cut(senders)
        assert severed.phi == pytest.approx(distance, abs=1.1e-6)
        expected = {mechanism: value for mechanism, (value, _) in structures[senders].items()}
        assert {each.mechanism: each.phi for each in severed.concepts} == expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [2, 4])
def test_a_concept_is_its_mechanism_over_its_purviews(n, kind):
    inside = phi.inspect(*random_system(1, n, kind))
    assert inside.concepts
    for concept in inside.concepts:
        for side in ("cause", "effect"):
            purview = getattr(concept, f"{side}_purview")
            found = inside.minimum_partition(side, concept.mechanism, purview)
            assert found.phi == getattr(concept, f"{side}_phi")
            assert np.asarray(found.whole) == pytest.approx(getattr(concept, f"{side}_repertoire"))
            moved = plain_iit3.emd(np.asarray(found.whole), np.asarray(found.partitioned))
            assert moved == pytest.approx(found.phi, abs=6e-7)


def test_every_form_of_a_cut():
    severed = phi.inspect(OR_AND_XOR, (1, 0, 0)).under_cut("A,B")
    assert json.loads(severed.to_json())["cut"] == {"senders": [0, 1], "receivers": [2]}
    assert severed.to_frame()["phi"].tolist() == [each.phi for each in severed.concepts]
    assert severed.plot().get_title() == "IIT 3.0 Φ under a cut = 1.916666"


@pytest.mark.parametrize("sides", [("",), ("ABC",), ("A", "B"), ("A", "AB")])
def test_a_cut_divides_the_whole_system(sides):
    with pytest.raises(ValueError, match="divides all of A,B,C"):
        phi.inspect(OR_AND_XOR, (1, 0, 0)).under_cut(*sides)
