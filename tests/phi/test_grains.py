"""What must hold of any grain, what the results show, and what is refused."""

import json
import pickle
from contextlib import suppress
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pytest

from animatry import phi
from animatry.budget import OverBudget, forecast
from animatry.phi._macro import layouts
from animatry.phi.tpms import state_by_state
from tests.phi.cases import KINDS, flip, gates, random_system, relabel, side_by_side, states

NOISY_AND = 0.3 + 0.7 * gates(4, lambda a, b, c, d: (c & d, c & d, a & b, a & b))
OFF = (0, 0, 0, 0)
PAIRS = [{"units": ["A", "B"], "on": [2]}, {"units": ["C", "D"], "on": 2}]
BOXES = [{"units": [0, 3], "output": 3}, {"units": [1]}, {"units": [2, 4], "output": "C"}]


@pytest.mark.parametrize("kind", KINDS)
def test_groups_of_one_give_the_ordinary_phi(kind):
    for seed, n in np.ndindex(6, 4):
        tpm, state = random_system(seed, n + 1, kind)
        ordinary, result = phi.iit3(tpm, state), phi.macro(tpm, state)
        assert result.phi == pytest.approx(ordinary.phi, abs=1.1e-6)
        assert [each.phi for each in result.concepts] == [each.phi for each in ordinary.concepts]


@pytest.mark.parametrize("kind", KINDS)
def test_intrinsic_units_of_one_give_ordinary_iit4(kind):
    def outcome(call, *arguments):
        try:
            result = call(*arguments)
        except phi.UnreachableState:
            return [-1]
        return [result.phi_s, result.structure_phi, result.relation_count]

    for seed in range(10):
        (tpm, state), nodes = random_system(seed, 4, kind), [(0, 1, 3), (0, 1, 2, 3)][seed % 2]
        units = [{"units": [unit]} for unit in nodes]
        expected = outcome(phi.iit4, tpm, state, nodes)
        assert outcome(phi.intrinsic, tpm, state, units) == pytest.approx(expected)


def test_intrinsic_units_follow_the_rule_for_ties():
    """The middle of Fig. 8 in Albantakis et al. (2023), which prints 3.64."""
    tpm, state = np.array(states(3))[[1, 2, 7, 6, 0, 3, 4, 5]], (1, 0, 0)
    options = {"units": [{"units": [unit]} for unit in range(3)], "measure": "iit4_structure"}
    for ties, expected in ("least_phi", 3.643), ("largest_purview", 3.747):
        single = phi.intrinsic(tpm, state, ties=ties, **options).phi
        [batched] = phi.grain_batch(tpm, [state], ties=ties, **options)
        assert single == batched == pytest.approx(expected, abs=5e-4)


def test_the_micro_level_is_held_to_the_search_s_budget():
    tpm, state = random_system(0, 6)
    search = partial(phi.best_grain, tpm, state, over="boxes", steps=1)
    assert np.isnan(search(hours=1.01 * forecast(search)[0].seconds / 3600).micro_value)


def test_neither_names_nor_order_nor_signs_change_the_phi_of_boxes():
    logic, state = random_system(2, 5, "logic")
    tpm = 0.9 * logic + 0.1 * random_system(2, 5)[0]
    expected = phi.macro(tpm, state, boxes=BOXES, steps=2)
    assert expected.phi > 0
    assert phi.macro(tpm, state, boxes=BOXES[::-1], steps=2).to_json() == expected.to_json()
    order = (3, 0, 4, 2, 1)
    moved = phi.macro(*relabel(tpm, state, order), boxes=[
        {"units": ["A", "D"], "output": "D"}, {"units": "B"}, {"units": ["C", "E"], "output": "C"}
    ], steps=2, labels=["ABCDE"[unit] for unit in order])  # fmt: skip
    others = [phi.macro(*flip(tpm, state, unit), boxes=BOXES, steps=2) for unit in (0, 3)]
    hidden_elsewhere = phi.macro(tpm, (1 - state[0], *state[1:]), boxes=BOXES, steps=2)
    for other in (moved, hidden_elsewhere, *others):
        assert other.phi == pytest.approx(expected.phi, abs=1.1e-6)


def test_a_group_s_complement_only_exchanges_on_and_off():
    result = phi.macro(NOISY_AND, OFF, groups=[{"units": [0, 1], "on": [0, 1]}, PAIRS[1]])
    assert (result.phi, result.macro_state) == (0.597213, (1, 0))


@pytest.mark.parametrize("options", [{"over": "both"}, {"by": "iit4"}, {"by": "ei"}])
def test_relabelling_changes_no_search(options):
    tpm, state = random_system(5, 4)
    found = [
        phi.best_grain(tpm, None if options.get("by") == "ei" else state, **options)
        for tpm, state in ((tpm, state), relabel(tpm, state, (2, 0, 3, 1)))
    ]
    assert found[0].candidates == found[1].candidates
    assert found[0].values == pytest.approx(found[1].values, abs=1.1e-6)


@pytest.mark.parametrize("n", range(1, 7))
def test_the_candidates_are_counted_as_they_are_listed(n):
    lists = {"groups": layouts.groupings, "boxes": layouts.boxings, "both": layouts.grouped_boxings}
    for kind, listed in lists.items():
        assert tuple(np.bincount(listed(n).sizes(), minlength=n + 1)) == layouts.census(n, kind)
    assert sum(layouts.census(n, "groups")) == [1, 3, 16, 88, 551, 3894][n - 1]


def test_every_grain_that_ties_is_reported_however_few_are_asked_for():
    found = phi.best_grain(
        *side_by_side(*[(gates(2, lambda a, b: (b, a)) * 0.9, (0, 0))] * 2), top=1
    )
    assert found.tied
    assert {grain.nodes for grain in found.grains} == {(0, 1), (2, 3)}
    assert "within 1e-6 of the best" in repr(found)


def test_nothing_emerges_from_noise_or_from_constants():
    for tpm in (np.full((8, 3), 0.3), np.zeros((8, 3))):
        assert phi.effective_information(tpm).ei == 0
        for found in (
            phi.best_grain(tpm, by="ei"),
            phi.best_grain(tpm, (0, 0, 0), over="both"),
            phi.best_grain(tpm, (0, 0, 0), by="iit4"),
        ):
            assert (found.value, found.emergence, found.grain, found.best) == (0, 0, None, None)
            assert found.to_frame().empty
            assert "no grain beats the micro level" in repr(found)


def test_why_phi_is_zero():
    tpm, state = random_system(0, 5)
    idle = phi.macro(tpm, state, boxes=BOXES)
    assert (idle.phi, idle.reason) == (0, "the cut makes no difference")
    assert idle.cut_phis()[idle.cut] == 0
    assert phi.macro(tpm, state, nodes=[2]).reason == "a single unit cannot be cut"
    parity = gates(2, lambda a, b: (a ^ b, a ^ b))
    blank = phi.macro(parity, (0, 0), groups=[{"units": [0, 1], "on": 1}])
    assert (blank.reason, blank.cut_phis()) == ("the system has no concepts", {})


def test_a_certain_macro_unit_is_exactly_certain():
    # Either unit may turn on, but one of them always does, so their OR cannot be off.
    tpm = np.array([[0.1, 1], [1, 0.7], [0.3, 1], [1, 0.9]])
    either = [{"units": [0, 1], "on": [1, 2]}]
    assert (phi.macro(tpm, (1, 1), groups=either).macro_tpm == 1).all()
    assert (phi.intrinsic(tpm, (1, 1), either).cause_tpm == 1).all()


def test_any_matrix_has_effective_information_and_any_states_can_merge():
    # Hoel 2017: three states that mix freely, and one that stays as it is.
    matrix = np.array([[1, 1, 1, 0]] * 3 + [[0, 0, 0, 3]]) / 3
    result = phi.effective_information(matrix, macro_states="aaab")
    assert (result.micro.ei, result.ei) == pytest.approx((2 - 0.75 * np.log2(3), 1))
    assert phi.effective_information(np.eye(5)[[1, 2, 3, 4, 0]]).micro == pytest.approx(
        (np.log2(5), 1, 0, 5)
    )


def test_both_forms_of_a_tpm_and_of_a_grain_give_one_effective_information():
    tpm, _ = random_system(0, 10, "counted")
    groups = [{"units": range(start, 10, 3), "on": [0, 2]} for start in range(3)]
    tallies = [tuple(sum(s[start::3]) in (0, 2) for start in range(3)) for s in states(10)]
    expected = phi.effective_information(tpm, groups)
    for other in (
        phi.effective_information(state_by_state(tpm), groups),
        phi.effective_information(tpm, macro_states=tallies),
    ):
        assert (*other.micro, *other.macro) == pytest.approx((*expected.micro, *expected.macro))


def test_results_print_plot_and_convert():
    labels = ["A", "B", "C", "D$"]
    pairs = [PAIRS[0], {"units": [2, 3], "on": 2}]
    for result, rows in (
        (phi.effective_information(NOISY_AND, pairs, labels=labels), 2),
        (phi.macro(NOISY_AND, OFF, groups=pairs, labels=labels), 2),
        (phi.intrinsic(NOISY_AND, OFF, pairs, labels=labels), None),
        (phi.best_grain(NOISY_AND, OFF, top=1, labels=labels), 1),
        (phi.best_grain(NOISY_AND, by="ei", top=1, labels=labels), 1),
        (phi.best_grain(NOISY_AND, (1, 1, 1, 1), by="iit4", labels=labels), None),
    ):
        assert "D$" in repr(pickle.loads(pickle.dumps(result)))
        table = result.to_frame()
        assert set(table["measure"]) == {json.loads(result.to_json())["measure"]}
        assert len(table) == rows or rows is None
        assert result.plot().patches
        plt.close("all")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [[0, 1], [2, 3]]}, "a dict for each macro unit"),
        ({"groups": PAIRS[0]}, "a dict for each macro unit"),
        ({"groups": PAIRS[:1]}, "no group holds C, D"),
        ({"groups": PAIRS, "nodes": [0, 1, 2]}, "D is in a group, but is not in nodes"),
        ({"groups": [*PAIRS, {"units": "A"}]}, "A is in more than one group"),
        ({"groups": [{"units": [0, 1, 2, 3]}]}, 'A\\+B\\+C\\+D needs "on"'),
        ({"groups": [{"units": [0, 1, 2, 3], "on": [5]}]}, "of 0 to 4, not \\[5\\]"),
        ({"groups": [{"units": [0, 1, 2, 3], "on": range(5)}]}, "but not all"),
        ({"groups": [{"units": [0, 1, 2, 3], "output": 1}]}, "but not 'output'"),
        ({"groups": [{"units": []}]}, "one or more units"),
        ({"groups": [{"units": 1.5}]}, "there is no unit 1.5"),
        ({"groups": [{"units": "E"}]}, "there is no unit 'E'"),
        ({"groups": PAIRS, "steps": 2}, "needs boxes"),
        ({"boxes": [{"units": [0, 1, 2, 3]}]}, 'one of its units as "output"'),
        ({"boxes": [{"units": [0, 1], "output": 2}]}, 'one of its units as "output"'),
        ({"boxes": [{"units": range(4), "output": 0}], "steps": 1.5}, "a whole number"),
        ({"boxes": [{"units": range(4), "output": 0}], "groups": PAIRS}, "B .* no box's output"),
        ({"nodes": []}, "at least one unit"),
        ({"workers": 0}, "workers"),
    ],
)
def test_a_wrong_grain_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        phi.macro(NOISY_AND, OFF, **options)


@pytest.mark.parametrize(
    ("history", "units", "message"),
    [
        (OFF, [{"units": [0, 1]}], 'has no "map", so it needs "on"'),
        (OFF, [{"units": [0, 1], "map": [0, 1]}], "each of the 2\\*\\*2 sequences"),
        (OFF, [{"units": [0], "map": [1, 1]}], "both values"),
        (OFF, [{"units": [0], "steps": 2, "on": 2}], "a history of 2 states, not 1"),
        (OFF, [{"units": [0], "mediators": [1]}, {"units": [1]}], "B is used twice"),
        ([(1, 1, 1, 1), OFF], [{"units": [0], "steps": 2, "on": 2}], "1111 never leads to 0000"),
        ([(0, 2, 0, 0), OFF], PAIRS, "needs a 0 or 1"),
    ],
)
def test_wrong_intrinsic_units_are_refused(history, units, message):
    with pytest.raises(ValueError, match=message):
        phi.intrinsic(NOISY_AND, history, units)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: phi.best_grain(NOISY_AND), "needs a state"),
        (lambda: phi.best_grain(NOISY_AND, OFF, by="ei"), "takes no state"),
        (lambda: phi.best_grain(NOISY_AND, OFF, by="iit4", over="boxes"), "takes no over"),
        (lambda: phi.best_grain(NOISY_AND, OFF, steps=[1, 2]), 'over="boxes"'),
        (lambda: phi.best_grain(NOISY_AND, OFF, top=0), "top must be"),
        (lambda: phi.best_grain(np.zeros((4, 2)), (1, 1)), "unreachable"),
        (lambda: phi.best_grain(np.zeros((4, 2)), (1, 1), by="iit4"), "unreachable"),
        (lambda: phi.best_grain(np.eye(3), by="ei"), "not those of binary units"),
        (lambda: phi.effective_information([[0.5, 1], [0.5, 0]]), "looks transposed"),
        (lambda: phi.effective_information([[1]]), "at least two states"),
        (lambda: phi.effective_information(np.eye(3), macro_states=[0, 1]), "each of the 3"),
    ],
)
def test_a_wrong_request_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_only_the_budget_limits_the_size():
    tpm, state = random_system(0, 13)
    box = [{"units": range(13), "output": 0}]
    for call in (
        lambda: phi.best_grain(tpm, by="ei"),
        lambda: phi.best_grain(tpm, state),
        lambda: phi.best_grain(tpm, state, over="boxes"),
        lambda: phi.best_grain(tpm, state, by="iit4", hours=1e-3),
        lambda: phi.macro(tpm, state),
        lambda: phi.macro(tpm, state, boxes=box, steps=10**9),
        lambda: phi.effective_information(tpm, gigabytes=1e-3),
        lambda: phi.intrinsic(tpm, state, [{"units": [unit]} for unit in range(13)], hours=1e-4),
    ):
        with pytest.raises(OverBudget):
            call()


def test_a_batch_gives_what_single_calls_give():
    every = states(4)
    tpms = [random_system(seed, 4, KINDS[seed % 3])[0] for seed in range(16)]
    boxes = [{"units": [0, 1], "output": 1}, {"units": [2, 3], "output": 2}]
    lasting = [{"units": [0], "steps": 2, "on": 2}, PAIRS[1]]
    for call, measure, items, grain in (
        (phi.macro, "iit3", every, {"boxes": boxes, "steps": 2}),
        (partial(phi.intrinsic, measure="iit4"), "iit4", every, {"units": PAIRS}),
        (phi.intrinsic, "iit4_structure", [(OFF, each) for each in every], {"units": lasting}),
    ):
        for tables in (tpms, tpms[1]):
            expected = np.full(16, np.nan)
            for item, state in enumerate(items):
                with suppress(phi.UnreachableState):
                    expected[item] = call(tpms[item if tables is tpms else 1], state, **grain).phi
            found = phi.grain_batch(tables, items, measure=measure, **grain)
            np.testing.assert_array_equal(found, expected)
            assert (found > 0).any()
    expected = [phi.effective_information(tpm, PAIRS).ei for tpm in tpms]
    assert phi.grain_batch(tpms, measure="ei", groups=PAIRS).tolist() == expected
    assert not len(phi.grain_batch([], []))
    with pytest.raises(phi.DependentUnits, match="item 1 of the batch"):
        phi.grain_batch([NOISY_AND, tpms[0]], [OFF, OFF], groups=PAIRS)
    with pytest.raises(ValueError, match="takes units, but not groups"):
        phi.grain_batch(tpms, every, measure="iit4", groups=PAIRS)


def test_a_grain_is_described_in_words():
    units = [
        {"units": [0, 1], "map": [0, 0, 1, 1]},
        {"units": [2], "steps": 2, "map": [0, 1, 0, 0], "mediators": "D"},
    ]
    result = phi.intrinsic(NOISY_AND, [OFF, OFF], units)
    assert "A+B on with B | C by 0100 over 2 steps through D" in repr(result)
    result = phi.macro(
        *random_system(0, 5), None, None, [{"units": [1, 2, 3], "on": [1, 3]}], BOXES
    )
    assert "B | C+E via C | A+D via D, 1 step; then B+C+D on at 1 or 3" in repr(result)
