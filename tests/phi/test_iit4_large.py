"""IIT 4.0 past the sizes that can be enumerated: threads, budgets and known answers."""

import json
import math

import numpy as np
import pytest

from animatry import phi
from animatry.budget import OverBudget
from animatry.phi import _iit4
from animatry.phi._iit4 import candidate
from animatry.phi.quantities import IIT4, IIT4_STRUCTURE
from animatry.phi.substrate import system
from animatry.phi.tpms import state_table
from tests.phi.cases import random_system, relabel, side_by_side


def excitatory(n, seed=0):
    """Dense, uneven and integrated."""
    weights = np.random.default_rng(seed).uniform(0, 2 / n, (n, n))
    return phi.tpm_from_weights(weights, gain=4, off=-1), (1,) * n


def copy_ring(n):
    return np.roll(state_table(n), 1, axis=1), (1,) + (0,) * (n - 1)


def test_a_ring_of_copies_is_cut_in_two_places():
    result = phi.iit4(*copy_ring(13), measure="iit4", workers=1)
    assert result.phi == pytest.approx(2)
    assert result.under_cut(result.partition).phi == pytest.approx(2)
    assert (result.cause_state[-1], result.effect_state[1]) == (1, 1)


@pytest.mark.parametrize(("n", "measure"), [(12, "iit4"), (8, "iit4_structure")])
def test_threads_change_no_bit_and_the_order_of_units_nothing(n, measure):
    one, three = (phi.iit4(*excitatory(n), measure=measure, workers=k) for k in (1, 3))
    assert (one.phi, one.partition) == (three.phi, three.partition)
    order = np.random.default_rng(0).permutation(n).tolist()
    assert phi.iit4(*relabel(*excitatory(n), order), measure=measure).phi == pytest.approx(one.phi)
    assert one.under_cut(one.partition).phi == pytest.approx(one.phi_s)
    assert one.phi_s > 0


@pytest.mark.parametrize("seed", range(6))
def test_the_screen_and_the_jobs_agree_with_one_whole_search(seed, monkeypatch):
    tpm, state = excitatory(7, seed)
    state = (*state[: 7 - seed // 2], *[0] * (seed // 2))
    monkeypatch.setattr(candidate, "_UNITS_SCREENED", 99)
    whole = phi.iit4(tpm, state, measure="iit4")
    monkeypatch.setattr(candidate, "_UNITS_ALONE", 4)
    monkeypatch.setattr(candidate, "_UNITS_A_JOB", 3)
    in_jobs = phi.iit4(tpm, state, measure="iit4")
    assert in_jobs.phi == pytest.approx(whole.phi, abs=1e-12)
    assert in_jobs.under_cut(in_jobs.partition).phi == pytest.approx(whole.phi, abs=1e-12)


def test_two_halves_apart_show_the_cut_between_them():
    result = phi.iit4(*side_by_side(excitatory(4), excitatory(4, 1)), measure="iit4")
    assert (result.phi, result.reason) == (0, "the system is not strongly connected")
    assert {block.units for block in result.partition} == {(0, 1, 2, 3), (4, 5, 6, 7)}


def test_only_the_budget_refuses():
    tpm, state = excitatory(12)
    with pytest.raises(OverBudget, match=r'12 units would take about.*"iit4".*raise hours='):
        phi.iit4(tpm, state, hours=1e-3)
    with pytest.raises(OverBudget, match="raise gigabytes="):
        phi.iit4(tpm, state, gigabytes=0.05)
    result = phi.iit4(tpm, state, measure="iit4", hours=1e-3)
    assert "over the budget" in repr(result)
    assert json.loads(result.to_json())["structure_phi"] is None
    with pytest.raises(OverBudget, match="Read only phi_s"):
        result.to_frame()


def test_the_estimate_knows_which_systems_are_quick():
    def seconds(pair, quantity):
        return _iit4.cost(system(*pair), quantity).seconds

    apart = side_by_side(random_system(0, 7), random_system(1, 7))
    assert seconds(excitatory(14), IIT4) > 5 * seconds(apart, IIT4)
    assert seconds(excitatory(9), IIT4_STRUCTURE) > 3 * seconds(copy_ring(9), IIT4_STRUCTURE)


def test_a_phi_too_large_for_a_float_keeps_its_logarithm():
    from animatry.phi._iit4.relations import Distinctions

    # Every mechanism of 11 units has φ = 1 over the first unit alone.
    purviews = np.r_[0, np.ones(2047, np.int64)]
    structure = Distinctions(np.ones(2048), purviews, purviews, 0)
    assert structure.relation_count() == 2**2047 - 1
    assert structure.sums().phi == math.inf
    assert math.log2(int(structure.sums().exact)) == pytest.approx(2047)
