"""Units with more than two states."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from animatry import phi
from animatry.phi.tpms import state_by_state, value_table
from tests.phi import plain_iit4
from tests.phi.cases import KINDS, random_system


def random_tables(seed, sizes, kind="dense"):
    """A table for each unit, and a reachable state."""
    rng, states = np.random.default_rng([seed, *sizes]), math.prod(sizes)
    tables = [rng.dirichlet(np.ones(size), states) for size in sizes]
    if kind != "dense":
        draws = {"counted": 4, "logic": 1}[kind]
        tables = [rng.multinomial(draws, table) / draws for table in tables]
    past = rng.integers(states)
    return tables, tuple(int(table[past].argmax()) for table in tables)


def joint(tables, sizes):
    return state_by_state(phi.as_tpm(tables, sizes=sizes), sizes)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("sizes", "nodes", "seed"),
    [((3, 3), (0, 1), seed) for seed in range(3)]
    + [((2, 4), (0, 1), 0), ((5,), (0,), 0), ((3, 2, 3), (0, 1, 2), 0), ((2, 3, 4), (0, 2), 0)],
)
def test_against_plain_enumeration(sizes, nodes, seed, kind):
    tables, state = random_tables(seed, sizes, kind)
    if len(nodes) < len(sizes):
        tables = [0.9 * table + 0.1 / table.shape[1] for table in tables]
    phi_s, revised, big_phi, relations, distinctions = plain_iit4.iit4(
        [table.tolist() for table in tables], state, nodes, sizes
    )
    result = phi.iit4(tables, state, nodes, sizes=sizes)
    assert (result.phi_s, result.phi) == pytest.approx((phi_s, big_phi), abs=1e-9)
    assert {r.mechanisms: r.phi for r in result.relations(7)} == pytest.approx(relations)
    assert {each.mechanism: each.phi for each in result.distinctions} == pytest.approx(distinctions)
    capped = phi.iit4(tables, state, nodes, sizes=sizes, measure="iit4_2026")
    assert capped.phi == pytest.approx(revised, abs=1e-9)


@pytest.mark.parametrize("size", [3, 4, 12])
def test_two_units_that_copy_each_other_hold_the_logarithm_of_their_states(size):
    a, b = value_table((size, size)).T
    result = phi.iit4([np.eye(size)[b], np.eye(size)[a]], (size - 1, 1), sizes=size)
    assert result.phi_s == pytest.approx(2 * math.log2(size))
    assert result.cause_state == result.effect_state == (1, size - 1)
    assert json.loads(result.to_json())["sizes"] == [size, size]


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_of_units_nor_the_names_of_values_matter(seed):
    sizes, rng = (3, 2, 4, 3), np.random.default_rng(seed)
    tables, state = random_tables(seed, sizes)
    order = rng.permutation(4)
    new_sizes = [sizes[unit] for unit in order]
    meaning = [rng.permutation(size) for size in new_sizes]  # The old value of each new one.
    old = [meaning[place][value_table(new_sizes)[:, place]] for place in np.argsort(order)]
    rows = np.ravel_multi_index(old, sizes, order="F")
    renamed = [tables[unit][rows][:, values] for unit, values in zip(order, meaning, strict=True)]
    new_state = [list(v).index(state[unit]) for unit, v in zip(order, meaning, strict=True)]
    before = phi.iit4(tables, state, sizes=sizes)
    after = phi.iit4(renamed, new_state, sizes=new_sizes)
    assert (after.phi_s, after.phi) == pytest.approx((before.phi_s, before.phi))
    assert after.relation_count == before.relation_count
    assert before.phi_s or before.phi


def test_sizes_of_two_are_the_binary_case():
    tpm, state = random_system(0, 3)
    tables = [np.column_stack([1 - column, column]) for column in tpm.T]
    expected = phi.iit4(tpm, state).phi
    assert phi.iit4(tables, state, sizes=2).phi == pytest.approx(expected)
    assert phi.batch([tpm], [state], measure="iit4_structure", sizes=2) == expected


@pytest.mark.parametrize("sizes", [(3,), (3, 2), (3, 3, 3)])
def test_every_call_takes_every_form(sizes):
    tables, state = random_tables(1, sizes)
    options = {"sizes": sizes, "measure": "iit4"}
    states = value_table(sizes).tolist()
    expected = [phi.iit4(tables, each, **options).phi for each in states]
    assert max(expected) > 0
    for form in tables, joint(tables, sizes), phi.as_tpm(tables, sizes=sizes):
        assert phi.all_states(form, **options).phi == pytest.approx(expected)
        assert phi.batch(form, states, **options) == pytest.approx(expected)
        assert phi.batch([form] * len(states), states, **options) == pytest.approx(expected)
    parts = plain_iit4.subsets(range(len(sizes)))
    best = max(phi.iit4(tables, state, nodes, **options).phi for nodes in parts)
    assert phi.major_complex(tables, state, **options).phi == best
    repertoire = phi.inspect(tables, state, **options).effect_repertoire(range(len(sizes)))
    assert repertoire.probabilities == pytest.approx(joint(tables, sizes)[states.index([*state])])


@pytest.mark.parametrize(
    "call",
    [
        lambda tpm: phi.all_states(tpm, sizes=3),
        lambda tpm: phi.batch(tpm, [(0, 0)], sizes=3),
        lambda tpm: phi.complexes(tpm, (0, 0), sizes=3),
        lambda tpm: phi.inspect(tpm, (0, 0), sizes=3),
        lambda tpm: phi.iit3(tpm, (0, 0)),
    ],
)
def test_iit3_refuses_them(call):
    tables, _ = random_tables(0, (3, 3))
    for form in tables, joint(tables, (3, 3)):
        with pytest.raises(ValueError, match=r"only IIT 4.0 takes|only units with two states"):
            call(form)


@pytest.mark.parametrize(
    ("sizes", "state", "message"),
    [
        ((3, 3), (0, 0), "have 9 states, but the TPM has 6 rows"),
        ((2, 3), (0, 0), "tables of shapes"),
        ((3, 2.5), (0, 0), "whole numbers"),
        ((6, 1), (0, 0), "at least 2"),
        ((3, 2), (0, 2), r"from 0 up to \[2, 1\]"),
    ],
)
def test_mistakes_are_named(sizes, state, message):
    with pytest.raises(ValueError, match=message):
        phi.iit4(random_tables(0, (3, 2))[0], state, sizes=sizes)


@pytest.mark.parametrize("kind", ["dense", "logic"])
@pytest.mark.parametrize("sizes", [(3, 2), (3, 3), (4, 2)])
def test_files(tmp_path, sizes, kind):
    tables, _ = random_tables(0, sizes, kind)
    expected, path = pytest.approx(phi.as_tpm(tables, sizes=sizes)), tmp_path / "tpm.csv"
    np.save(tmp_path / "tpm.npy", phi.as_tpm(tables, sizes=sizes))
    assert phi.read_tpm(tmp_path / "tpm.npy", sizes=sizes).tpm == expected

    names = [f"{a}{b}" for a, b in value_table(sizes)]
    table = pd.DataFrame(joint(tables, sizes), names, names)
    for header, index in np.ndindex(2, 2):
        table.to_csv(path, header=bool(header), index=bool(index))
        assert phi.read_tpm(path, sizes=sizes).tpm == expected
    table[names[::-1]].to_csv(path)
    assert phi.read_tpm(path, sizes=sizes).tpm == expected

    table.loc[sorted(names), sorted(names)].to_csv(path)
    with pytest.raises(ValueError, match="give order="):
        phi.read_tpm(path, sizes=sizes)
    read = phi.read_tpm(path, sizes=sizes, order="big", factorise=True)
    assert (read.tpm, read.loss) == (expected, pytest.approx(0, abs=1e-12))
    table.loc[names[::-1], names[::-1]].to_csv(path)
    with pytest.raises(ValueError, match="out of order"):
        phi.read_tpm(path, sizes=sizes)
