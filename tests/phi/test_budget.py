"""Requests are limited by their estimated cost alone, and large systems give the same answers."""

import tracemalloc

import numpy as np
import pytest

from animatry import phi
from animatry.budget import forecast
from animatry.phi._iit3 import costs
from animatry.phi._iit3.cuts import Search
from animatry.phi._iit3.workspace import SPENT
from animatry.phi.candidates import candidates
from animatry.phi.quantities import named
from animatry.phi.substrate import members, system
from animatry.phi.tpms import state_table
from animatry.progress import ignore
from tests.conftest import slow
from tests.phi.cases import KINDS, random_system, relabel, side_by_side, simulate, yeast


def ring(n, slip=0.05):
    return slip + (1 - 2 * slip) * np.roll(state_table(n), 1, axis=1), (0,) * n


def sparse(seed, n, *, noisy, looped=True):
    """Each unit hears two or three, among them the one before it if the system is `looped`."""
    rng, bits, tpm = np.random.default_rng([seed, n]), state_table(n), np.empty((2**n, n))
    for unit in range(n):
        heard = [unit - 1 if looped else rng.integers(n), *rng.choice(n, 2, replace=False)]
        table = rng.random(8) if noisy else rng.permutation(8) % 2
        tpm[:, unit] = table[bits[:, heard] @ (1, 2, 4)]
    return tpm, tuple((rng.random(n) < tpm[0]).astype(int).tolist())


CALLS = {
    "iit3": phi.iit3,
    "complexes": phi.complexes,
    "major_complex": phi.major_complex,
    "batch": lambda tpm, state, **budget: phi.batch(tpm, [state], **budget),
    "all_states": lambda tpm, _, **budget: phi.all_states(tpm, **budget),
    "time_average": lambda tpm, _, **budget: phi.time_average(
        phi.estimate(simulate(tpm, 200, 0)), **budget
    ),
    "from_recording": lambda tpm, _, **budget: phi.from_recording(simulate(tpm, 200, 0), **budget),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("keyword", ["hours", "gigabytes"])
def test_every_call_keeps_to_its_budget(name, keyword):
    with pytest.raises(phi.OverBudget, match=f"would take about .* raise {keyword}="):
        CALLS[name](*random_system(0, 3), **{keyword: 1e-9})


@pytest.mark.parametrize("name", list(CALLS)[:5])
def test_a_large_dense_system_is_refused_with_its_cost(name):
    with pytest.raises(phi.OverBudget, match=r"would take about \S+ (days|years)"):
        CALLS[name](*random_system(0, 13))


def test_cost_tells_what_the_calls_expect():
    tpm, state = random_system(0, 4)
    for told, call in (
        (phi.cost(tpm, state), "iit3"),
        (phi.cost(tpm), "all_states"),
        (phi.cost(tpm, state, complexes=True), "complexes"),
    ):
        assert forecast(lambda call=call, **budget: CALLS[call](tpm, state, **budget))[0] == told
    assert phi.cost(tpm).seconds > 8 * phi.cost(tpm, state).seconds


@pytest.mark.parametrize(
    "case",
    [random_system(0, 6, kind) for kind in KINDS]
    + [sparse(0, 8, noisy=True), sparse(0, 9, noisy=False)],
)
def test_a_sample_of_mechanisms_foretells_the_work_and_the_layout_the_memory(case):
    chosen = system(*case)
    foretold, size = costs.extrapolated(Search.of(chosen)), phi.cost(*case).size
    tracemalloc.start()
    search = Search.of(chosen)
    search.verdict(ignore)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1 / 3 < search.model.counters[SPENT] / 1e9 / foretold < 3
    assert 1 / 1.5 < peak / size < 1.5


def test_a_ring_has_the_same_phi_at_any_size():
    assert {phi.iit3(*ring(n)).phi for n in (3, 9, 14)} == {0.81}


@pytest.mark.parametrize("n", [9, slow(10)])
def test_units_beyond_the_eighth_are_like_the_others(n):
    tpm, state = sparse(3, n, noisy=False)
    tpm = 0.01 + 0.9 * tpm + 0.08 * ring(n)[0]  # This breaks the ties.
    one, other = phi.iit3(tpm, state), phi.iit3(*relabel(tpm, state, range(n)[::-1]))
    assert one.phi > 0
    assert not one.tied
    assert other.phi == pytest.approx(one.phi, abs=2e-6)
    assert one.under_cut(*one.cut).phi == one.phi


@pytest.mark.parametrize("kind", KINDS)
def test_threads_change_nothing(kind):
    first, second = (phi.iit3(*random_system(1, 6, kind), workers=count) for count in (1, 3))
    assert first.phi > 0
    assert (first.to_dict(), first.leeway) == (second.to_dict(), second.leeway)
    assert first.under_cut(*first.cut).phi == first.phi


def test_the_complex_of_the_yeast_leaves_out_its_start_signal():

    major = phi.major_complex(*yeast())
    assert major.nodes == tuple(range(1, 9))
    assert major.phi == pytest.approx(0.430838, abs=1e-6)


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
@pytest.mark.parametrize("seed", range(3))
def test_no_set_that_is_pruned_is_integrated(seed, measure):
    tpm, state = sparse(seed, 5, noisy=True, looped=False)
    network, call = system(tpm, state), getattr(phi, measure)
    pruned = set(range(1, 32)) - set(candidates(network, named(measure)).tolist())
    options = {"measure": measure} if measure == "iit4" else {}
    assert {call(tpm, state, nodes=members(m, network.nodes), **options).phi for m in pruned} == {0}


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
def test_the_complexes_of_a_large_sparse_network(measure):
    found = phi.complexes(*side_by_side(ring(9), ring(3)), measure=measure)
    assert {each.nodes for each in found} == {tuple(range(9)), (9, 10, 11)}


def test_a_summary_does_without_concepts_that_are_over_the_budget():
    result = phi.iit3(*side_by_side(random_system(0, 9), ring(2)), hours=1e-4)
    assert result.phi == 0
    assert "the concepts of 11 units would take" in repr(result)
