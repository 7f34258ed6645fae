"""Macro units against their plain twin, and the searches against trying every grain in turn."""

from contextlib import suppress
from functools import cache

import numpy as np
import pytest

from animatry import phi
from animatry.budget import OverBudget
from animatry.phi._macro import by_phi, threads
from tests.phi import plain_grains as plain
from tests.phi.cases import KINDS, random_system, simulate, states


def random_grain(rng, n):
    """Boxes of the n units in order of output, and groups of their places."""

    def choose(options):
        options = list(options)
        return options[rng.integers(len(options))]

    boxes = [(units, choose(units)) for units in choose(plain.partitions(tuple(range(n))))]
    blocks = choose(p for p in plain.partitions(tuple(range(len(boxes)))) if len(p) < 4)
    counts = (choose(plain.subsets(range(1, len(block) + 1), 1)) for block in blocks)
    return list(zip(blocks, counts, strict=True))[::-1], sorted(boxes, key=lambda box: box[1])


def coupled(seed, n):
    """Noisy units in pairs that drive each other, so that some sets are admissible."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(0, 0.2, (n, n)) + np.equal.outer(*[rng.permutation(n) // 2] * 2)
    weights *= rng.uniform(0.5, 2) - 0.7 * np.eye(n)
    tpm = 1 / (1 + np.exp(-(2 * np.array(states(n)) - 1) @ weights))
    return tpm, tuple(rng.integers(2, size=n).tolist())


@pytest.mark.parametrize("kind", KINDS)
def test_every_cut_of_boxes_and_groups(kind):
    compared = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        n, steps = 3 + seed % 2, 2 + seed % 3
        (tpm, state), (groups, boxes) = random_system(seed, n, kind), random_grain(rng, n)
        named = [phi.Group([boxes[place][1] for place in places], on) for places, on in groups]
        with suppress(phi.UnreachableState):
            result = phi.macro(
                tpm, state, None, None, named, map(phi.Box._make, boxes), steps, True
            )
            macro_tpm, distances = plain.macro(tpm, state, groups, boxes, steps)
            np.testing.assert_allclose(result.macro_tpm, macro_tpm, atol=1e-12)
            if result.concepts:
                assert list(result.cut_phis().values()) == pytest.approx(distances, abs=1.1e-6)
                assert result.phi == pytest.approx(min(distances), abs=1.1e-6)
                compared += 1
    assert compared > 4


def test_every_grouping_s_effective_information_when_units_are_dependent():
    matrix = np.random.default_rng(0).dirichlet(np.full(16, 0.2), 16)
    expected = {
        groups: plain.effective_information(plain.group_matrix(matrix, groups))
        for groups in plain.groupings((0, 1, 2, 3))
    }
    found = phi.best_grain(matrix, by="ei", top=None)
    assert {grain.groups: ei for grain, ei in found.ranking} == pytest.approx(expected)
    assert found.micro_value == pytest.approx(plain.effective_information(matrix))
    for grain, ei in found.ranking[::9]:
        assert phi.effective_information(matrix, grain.groups).ei == pytest.approx(ei)


def every_grain(units, over, steps):
    groups = [{"groups": list(map(phi.Group._make, each))} for each in plain.groupings(units)]
    boxes = [
        {"boxes": list(map(phi.Box._make, each)), "steps": duration}
        for each in plain.boxings(units)
        for duration in steps
    ]
    if over != "both":
        return groups if over == "groups" else boxes
    mixed = [
        each | outer
        for each in boxes
        if len(each["boxes"]) > 1
        for outer in every_grain(tuple(sorted(b.output for b in each["boxes"])), "groups", ())
    ]
    return groups + boxes * (len(units) > 1) + mixed


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("over", "factorise"), [("groups", False), ("groups", True), ("boxes", False), ("both", True)]
)
def test_bounds_lose_no_grain(kind, over, factorise):
    tpm, state = random_system(3, 5, kind)
    nodes, cm = (0, 1, 3, 4), 1 - np.eye(5, k=1) if kind == "counted" else None
    steps, values = (1,) if over == "groups" else (1, 3), []
    for units in plain.subsets(nodes, 1):
        for grain in every_grain(units, over, steps):
            with suppress(phi.UnreachableState, phi.DependentUnits):
                values.append(phi.macro(tpm, state, cm, units, **grain, factorise=factorise).phi)
    expected = sorted(filter(None, values), reverse=True)
    for top in (1, 7, None):
        options = {"over": over, "steps": steps, "factorise": factorise, "top": top}
        found = phi.best_grain(tpm, state, cm, nodes, **options)
        count = top and max(top, sum(value > expected[0] - 1.5e-6 for value in expected))
        assert (found.candidates, found.values.tolist()) == (len(values), expected[:count])
    for grain, value in found.ranking[::17]:
        assert phi.macro(tpm, state, cm, **grain.to_dict(), factorise=True).phi == value


def test_dependent_groups_do_not_count_against_the_budget():
    tpm, state = coupled(0, 6)
    hours = by_phi._cost(6, by_phi._forecast(6, "groups", (1,))[1], (1,), 5).seconds / 3600
    with pytest.raises(OverBudget):
        phi.best_grain(tpm, state, factorise=True, hours=hours)
    assert phi.best_grain(tpm, state, hours=hours).ranking == phi.best_grain(tpm, state).ranking


def test_neither_threads_nor_the_length_of_jobs_change_a_value(monkeypatch):
    tpm, state = coupled(1, 5)
    boxes = [{"units": "A"}, {"units": [1, 2], "output": 2}, {"units": [3, 4], "output": 3}]

    def results(workers):
        one = phi.macro(tpm, state, boxes=boxes, steps=2, workers=workers)
        searches = [
            phi.best_grain(tpm, state, over="boxes", workers=workers),
            phi.best_grain(tpm, state, by="iit4", workers=workers),
            phi.best_grain(tpm, by="ei", workers=workers),
        ]
        return one.to_json(), one.cut_phis(workers=workers), [each.ranking for each in searches]

    expected = results(1)
    monkeypatch.setattr(threads, "JOB_SECONDS", 1e-4)
    assert results(3) == expected


@pytest.mark.parametrize("kind", ["dense", "counted"])
@pytest.mark.parametrize(
    "shapes",
    [
        [((0, 2), 2, (1,))],
        [((3,), 2, (0, 2)), ((1,), 1, ())],
        [((2, 0), 1, ()), ((1,), 2, (3,))],
        [((0,), 3, (2,)), ((1,), 2, ())],
    ],
)
def test_the_tpms_of_intrinsic_units(kind, shapes):
    n = 1 + max(max(units + mediators) for units, _, mediators in shapes)
    rng, (tpm, _) = np.random.default_rng(n), random_system(1, n, kind)
    history = simulate(tpm, 4, 0).tolist()
    units = [
        phi.IntrinsicUnit(units, steps, rng.permutation(2 ** (len(units) * steps)) % 2, mediators)
        for units, steps, mediators in shapes
    ]
    result = phi.intrinsic(tpm, history, units)
    state, causes, effects = plain.intrinsic(tpm, history, units)
    assert result.macro_state == state
    np.testing.assert_allclose([result.cause_tpm, result.effect_tpm], [causes, effects], atol=1e-12)


def test_the_search_for_intrinsic_units():
    systems = [coupled(seed, 4) for seed in range(3)]
    systems += [random_system(seed, 3, kind) for seed in range(6) for kind in KINDS]
    majority = np.array([[0.1 + 0.8 * (sum(s) > 1)] * 3 for s in states(3)])
    rotation = np.array([np.roll(s, 1) for s in states(3)]) * 0.9 + 0.05
    sizes = set()
    for tpm, state in [*systems, (majority, (1, 1, 1)), (rotation, (1, 0, 0))]:

        @cache
        def phi_s(system, tpm=tpm, state=state):
            with suppress(phi.UnreachableState):
                return phi.intrinsic(tpm, state, [{"units": u, "map": m} for u, m in system]).phi_s

        def table(ranked):
            return {tuple((u.units, u.map) for u in grain.units): value for grain, value in ranked}

        admissible, values, complexes = plain.intrinsic_search(len(state), phi_s)
        found = phi.best_grain(tpm, state, by="iit4", top=None)
        assert (list(found.admissible), found.candidates) == (admissible, len(values))
        assert table(found.ranking) == pytest.approx({s: v for s, v in values.items() if v})
        assert set(table(found.complexes)) == set(complexes)
        sizes.update(map(len, admissible))
    assert sizes >= {2, 3}
