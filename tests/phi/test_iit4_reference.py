import math

import numpy as np
import pytest

from animatry import phi
from animatry.phi._iit4 import winners
from animatry.phi._iit4.relations import Distinctions
from animatry.phi._iit4.sets import locate
from animatry.phi._iit4.sides import sides
from animatry.phi.effort import MODEST
from animatry.phi.substrate import subsets, system
from animatry.progress import ignore
from tests.phi import plain_iit4
from tests.phi.cases import reference

# The order in which PyPhi was observed to list tied purviews, by the size of the network.
PYPHI_ORDER = {
    1: "1",
    2: "1 2 3",
    3: "3 4 6 7 2 5 1",
    4: "3 10 4 6 7 11 9 13 14 12 2 5 15 1 8",
    5: "27 4 24 11 30 5 10 21 23 16 2 29 7 22 3 20 6 17 13 15 1 8 19 25 9 14 18 26 12 28 31",
    6: "27 63 4 51 24 45 32 11 59 30 5 33 38 57 55 36 10 50 52 21 23 16 2 48 29 35 60 7 41 62 22 "
    "54 3 20 6 17 58 53 34 42 13 44 43 15 47 1 8 40 19 25 46 9 14 18 26 12 56 28 37 61 31 49 39",
}


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-9)


def analyse(case):
    return phi.iit4(case["tpm"], case["state"], case["nodes"])


def pyphi_purview(rows, order, entries):
    """The purview that PyPhi takes among a mechanism's winners, given as purviews and entries."""
    winning = {z: sorted(entry for purview, entry in rows if purview == z) for z in order}
    tied = [z for z in order if winning[z]]
    if tied and entries[tied[0]] in winning[tied[0]]:
        return tied[0]
    congruent = [z for z in tied if winning[z][0] == entries[z]]
    return max(congruent, key=int.bit_count, default=0)


def pyphi_structure(case):
    """Our winners, with the recorded states and PyPhi's choice among ties."""
    candidate = system(case["tpm"], case["state"], nodes=case["nodes"])
    units = subsets(candidate.nodes)
    masks = {sum(1 << unit for unit in subset): mask for mask, subset in enumerate(units)}
    order = [masks[z] for z in map(int, PYPHI_ORDER[len(case["state"])].split()) if z in masks]
    phis, rows, sizes, start = winners.search(
        sides(candidate), [set(range(len(units)))] * 2, MODEST, ignore
    )
    states = [plain_iit4.number(case[side]) for side in ("cause_state", "effect_state")]
    purviews = np.zeros((2, len(units)), np.int64)
    for side, mechanism in np.unique(rows[:, :2], axis=0).tolist():
        own = rows[(rows[:, :2] == (side, mechanism)).all(axis=1), 2:].tolist()
        purviews[side, mechanism] = pyphi_purview(own, order, locate(start, sizes, states[side]))
    structure = Distinctions(phis.min(axis=0), *purviews, states[0] ^ states[1])
    found = {
        mechanism: (value, units[cause], units[effect])
        for mechanism, value, cause, effect in zip(units, *structure[:3], strict=True)
        if cause and effect
    }
    return structure, found


def recorded_distinctions(case):
    return {
        tuple(d["mechanism"]): (
            close(d["phi"]),
            *(tuple(d[f"{s}_purview"]) for s in ("cause", "effect")),
        )
        for d in case["distinctions"]
    }


@pytest.mark.parametrize("case", reference("iit4"))
def test_default_tie_rule(case):
    result, expected = analyse(case), case | case.get("rule_l", {})
    assert result.phi_s == close(case["phi_s"])
    assert list(result.cause_state) == expected["cause_state"]
    assert list(result.effect_state) == expected["effect_state"]
    assert result.relation_count == expected["relation_count"]
    assert result.relation_phi == close(expected["sum_phi_relations"])
    assert result.phi == close(expected["big_phi"])
    if case["stable"]:
        found = {
            d.mechanism: (d.phi, d.cause_purview, d.effect_purview) for d in result.distinctions
        }
        assert found == recorded_distinctions(case)


@pytest.mark.parametrize("case", reference("iit4"))
def test_pyphis_tie_rule(case):
    structure, found = pyphi_structure(case)
    assert found == recorded_distinctions(case)
    assert structure.relation_count() == case["relation_count"]
    assert structure.sums().relations == close(case["sum_phi_relations"])
    assert structure.sums().phi == close(case["big_phi"])


@pytest.mark.parametrize("case", reference("iit4", lambda case: "complexes" in case))
def test_complexes(case):
    found = phi.complexes(case["tpm"], case["state"], measure="iit4")
    expected = {tuple(each["nodes"]): close(each["phi_s"]) for each in case["complexes"]}
    assert {each.nodes: each.phi_s for each in found} == expected


@pytest.mark.parametrize("case", reference("iit4", lambda case: "phi_s_2026_pyphi" in case))
def test_pyphis_reading_of_the_2026_cap(case):
    """PyPhi takes the surprisal of the present state, where the paper takes the specified one."""
    result = analyse(case)
    twin = plain_iit4.Candidate(case["tpm"], case["state"], result.nodes)
    forward = [
        twin.forward(side, twin.units, twin.units, twin.present) for side in plain_iit4.SIDES
    ]
    surprisals = [-math.log2(f) if f else 0 for f in forward]
    capped = min(result.phi_s, result.cause_information, result.effect_information, *surprisals)
    assert capped == close(case["phi_s_2026_pyphi"])


@pytest.mark.parametrize("case", reference("iit4", lambda case: "paper" in case))
def test_the_least_phi_gives_every_value_printed_in_the_paper(case):
    result = phi.iit4(case["tpm"], case["state"], case["nodes"], ties="least_phi")
    phis = [each.phi for each in result.distinctions]
    ours = {
        "phi_s": result.phi_s,
        "ii_cause": result.cause_information,
        "ii_effect": result.effect_information,
        "distinction_count": len(phis),
        "distinction_phis": phis,
        "sum_phi_distinctions": sum(phis),
        "relation_count": result.relation_count,
        "sum_phi_relations": result.relation_phi,
        "big_phi": result.phi,
    }
    if result.phi_s:
        cut = result.under_cut(result.partition)
        ours |= {"phi_cause": cut.cause_phi, "phi_effect": cut.effect_phi}
    assert result.tied == analyse(case).tied == (not case["stable"])
    for key, texts in case["paper"].items():
        for value, text in zip(np.ravel(ours[key]), np.ravel(texts), strict=True):
            decimals = str(text).partition(".")[2]
            assert value == pytest.approx(
                float(text), abs=10.0 ** -len(decimals) if decimals else 0
            ), key


@pytest.mark.parametrize("case", reference("macro", lambda case: case["kind"] == "kary"))
def test_units_with_more_than_two_states(case):
    result = phi.iit4(case["tables"], case["state"], case["nodes"], sizes=case["sizes"])
    assert (result.phi_s, result.phi) == close((case["phi_s"], case["big_phi"]))
    assert list(result.cause_state) == case["cause_state"]
    assert list(result.effect_state) == case["effect_state"]
    assert result.relation_count == case["relation_count"]
    assert result.relation_phi == close(case["sum_phi_relations"])
    found = {d.mechanism: (d.phi, d.cause_purview, d.effect_purview) for d in result.distinctions}
    assert found == recorded_distinctions(case)
