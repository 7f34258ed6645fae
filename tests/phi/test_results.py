"""The public calls on worked cases, and what their results can be turned into."""

import json
import subprocess
import sys
from concurrent.futures import CancelledError
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from animatry import phi, progress
from tests.phi.cases import (
    OR_AND_XOR,
    gates,
    random_system,
    reference,
    relabel,
    side_by_side,
    states,
)

BOTH_AND = gates(2, lambda a, b: (a & b, a & b))
SWAP = gates(2, lambda a, b: (b, a))


def test_two_units_that_copy_each_other():
    three, four = phi.iit3(SWAP, (1, 0)), phi.iit4(SWAP, (1, 0))
    assert three.phi == 1
    assert [(c.mechanism, c.phi, c.cause_purview) for c in three.concepts] == [
        ((0,), 0.5, (1,)),
        ((1,), 0.5, (0,)),
    ]
    assert three.concepts[0].cause_repertoire.tolist() == [0, 1]
    assert (four.phi_s, four.cause_state, four.effect_state) == (2, (0, 1), (0, 1))
    revised = phi.iit4(SWAP, (1, 0), variant="2026")
    assert (revised.variant, revised.phi_s, revised.phi) == ("2026", 0, four.phi)
    assert "certain" in revised.reason


def test_a_chain_is_not_strongly_connected():
    chain = gates(3, lambda a, b, c: (0.5, a, b))
    for cm in (None, np.eye(3, k=1)):
        result = phi.iit3(chain, (1, 0, 0), cm)
        assert (result.phi, result.cut) == (0, None)
        assert "not strongly connected" in str(result)


@pytest.mark.parametrize(("nodes", "reason"), [((), "empty"), (["B"], "single unit")])
def test_the_reason_for_a_trivial_zero(nodes, reason):
    result = phi.iit3(*random_system(0, 3), np.ones((3, 3)), nodes)
    assert result.phi == 0
    assert reason in json.loads(result.to_json())["reason"]


@pytest.mark.parametrize("measure", ["iit3", "iit4", "iit4_2026", "iit4_structure"])
def test_an_unreachable_state_is_an_error_alone_and_undefined_in_a_batch(measure):
    with pytest.raises(phi.UnreachableState, match="A,B = 10"):
        (phi.iit3 if measure == "iit3" else phi.iit4)(BOTH_AND, (1, 0))
    values = phi.batch(BOTH_AND, states(2), measure=measure)
    assert np.isnan(values).tolist() == [False, True, True, False]


@pytest.mark.parametrize("workers", [1, 3])
def test_a_batch_equals_single_calls(workers):
    systems = [random_system(seed, 2 + seed % 4) for seed in range(12)]
    single = {
        "iit3": [phi.iit3(*each).phi for each in systems],
        "iit4": [phi.iit4(*each).phi_s for each in systems],
        "iit4_2026": [phi.iit4(*each, variant="2026").phi_s for each in systems],
        "iit4_structure": [phi.iit4(*each).phi for each in systems],
    }
    for measure, values in single.items():
        assert (
            phi.batch(*zip(*systems, strict=True), measure=measure, workers=workers).tolist()
            == values
        )


@pytest.mark.parametrize("case", reference("iit3", lambda case: case["kind"] == "tie_order"))
def test_a_tie_is_flagged_with_its_range(case):
    system = np.array(case["tpm"]), case["state"]
    result = phi.iit3(*system)
    values = [phi.iit3(*relabel(*system, order)).phi for order in permutations(range(3))]
    assert "order of the units" in str(result)
    least, greatest, complete = result.phi_range()
    assert complete
    assert least <= min(values) < max(values) <= greatest
    assert result.phi_range(seconds=1e-9) == (result.phi, result.phi, False)


def test_ties_between_purviews_of_different_size_open_a_range():
    result = phi.iit3(OR_AND_XOR, (1, 0, 0))
    least, greatest, complete = result.phi_range(any_size=True)
    assert complete
    assert least < result.phi <= greatest
    assert result.concepts[0].tied_causes == ((1,), (2,))  # An OR that is on says as much of each.
    assert "larger purviews" in str(result)


def test_overlapping_candidates_are_listed_on_request():
    system = side_by_side((OR_AND_XOR, (1, 0, 0)), (SWAP, (0, 1)))
    assert [each.nodes for each in phi.complexes(*system)] == [(0, 1, 2), (3, 4)]
    assert (0, 2) in [each.nodes for each in phi.complexes(*system, overlapping=True)]
    assert phi.major_complex(*system, nodes="D").nodes == ()


@pytest.mark.parametrize("measure", ["iit3", "iit4", "iit4_2026", "iit4_structure"])
def test_one_name_is_one_quantity(measure):
    tpm, state = random_system(3, 3)
    single = phi.iit3(tpm, state) if measure == "iit3" else phi.iit4(tpm, state, measure=measure)
    every = phi.all_states(tpm, measure=measure)
    assert (
        single.phi == every.phi[states(3).index(state)] == phi.batch(tpm, [state], measure=measure)
    )
    results = [single, every]
    if measure != "iit4_structure":
        results.append(major := phi.major_complex(tpm, state, measure=measure))
        assert major.phi > 0
        assert measure == "iit3" or major.phi == major.phi_s
    assert {(r.to_dict()["measure"], r.to_dict()["quantity"]) for r in results} == {
        (measure, every.to_dict()["quantity"])
    }
    assert {name for each in results for name in each.to_frame()["measure"]} == {measure}


def test_a_batch_takes_one_tpm_in_any_form():
    forms = SWAP, SWAP.reshape(2, 2, 2, order="F"), np.eye(4)[[0, 2, 1, 3]], pd.DataFrame(SWAP)
    for tpm in forms:
        assert phi.batch(tpm, states(2)[:2]).tolist() == [1, 1]
    assert phi.batch([[[0], [1]], [[0], [0]]], [[1], [0]], measure="iit4").tolist() == [1, 0]


def test_connections_that_cm_omits_are_named():
    assert "A -> B" in str(phi.iit3(SWAP, (1, 0), [[1, 0], [1, 1]]))
    assert phi.iit3(SWAP, (1, 0), [[0, 1], [1, 0]]).to_dict()["averaged_out"] == []


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
def test_an_unreachable_state_is_not_reported_as_having_no_complex(measure):
    with pytest.raises(phi.UnreachableState):
        phi.major_complex(BOTH_AND, (1, 0), measure=measure)


@pytest.mark.parametrize("measure", ["iit3", "iit4", "iit4_structure"])
@pytest.mark.parametrize("slip", [1e-20, 1e-80])
def test_an_unlikely_state_is_reachable(measure, slip):
    found, exact = (
        phi.all_states(np.where(OR_AND_XOR, 1, each), measure=measure).phi for each in (slip, 0)
    )
    assert np.isnan(exact).sum() == 2
    assert found[~np.isnan(exact)] == pytest.approx(exact[~np.isnan(exact)])
    assert np.isfinite(found).all()
    if measure == "iit3":  # IIT 4.0 has no such limit, for any noise breaks its ties.
        assert found == pytest.approx(phi.all_states(np.where(OR_AND_XOR, 1, 1e-12)).phi, abs=1e-5)


@pytest.mark.parametrize("measure", ["iit3", "iit4", "iit4_2026", "iit4_structure"])
@pytest.mark.parametrize("n", [1, 3])
@pytest.mark.parametrize("chance", [0, 0.3, 1])
def test_units_that_hear_nothing_have_no_phi(measure, n, chance):
    found = phi.all_states(np.full((2**n, n), chance), measure=measure).phi
    assert found[~np.isnan(found)].tolist() == [0] * (2**n if chance == 0.3 else 1)


def test_a_small_part_of_a_large_network_is_analysed():
    network = side_by_side(random_system(0, 10), (SWAP, (1, 0)))
    assert phi.iit3(*network, nodes=(10, 11)).phi == 1
    assert phi.iit4(*network, nodes=(10, 11)).phi_s == pytest.approx(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: phi.iit3(SWAP, (1, 0, 0)), "each of the 2 units"),
        (lambda: phi.iit3(SWAP, (1, -1)), "a 0 or 1"),
        (lambda: phi.iit3(SWAP, (1, 0), nodes=(0, 2)), "no unit 2"),
        (lambda: phi.iit3(SWAP, (1, 0), nodes=(0, "A")), "listed twice"),
        (lambda: phi.iit3(SWAP, (1, 0), cm=[[0, 0.5], [1, 0]]), "connectivity matrix"),
        (lambda: phi.iit3(SWAP, (1, 0), labels="AA"), "different labels"),
        (lambda: phi.iit4(SWAP, (1, 0), variant="2020"), "variant"),
        (lambda: phi.iit4(SWAP, (1, 0), measure="iit3"), "call iit3"),
        (lambda: phi.iit4(SWAP, (1, 0), measure="iit4", variant="2026"), "iit4_2026"),
        (lambda: phi.iit3(gates(2, lambda a, b: (a, a)), (0, 0), [[1, 0], [1, 0]]), "transposed"),
        (lambda: phi.independence_loss(SWAP), "state-by-state"),
        (lambda: phi.independence_loss(np.full((4, 4), np.nan)), "row 0, column 0"),
        (lambda: phi.independence_loss(-np.eye(4)), "row 0, column 0"),
        (lambda: phi.complexes(SWAP, (1, 0), np.eye(2), measure="iit4"), "no connectivity"),
        (lambda: phi.batch([SWAP], states(2)), "1 TPMs but 4 states"),
        (lambda: phi.batch([SWAP, 2 * SWAP], states(2)[:2]), "item 1 .* outside"),
        (lambda: phi.batch(SWAP, states(2), measure="phi"), "one of iit3"),
        (lambda: phi.batch(SWAP, states(2), workers=0), "workers"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("make", "measure", "title"),
    [
        (lambda: phi.iit3(OR_AND_XOR, (1, 0, 0)), "iit3", "IIT 3.0"),
        (lambda: phi.iit4(OR_AND_XOR, (1, 0, 0)), "iit4_structure", "IIT 4.0"),
        (
            lambda: phi.major_complex(np.full((4, 2), 0.5), (0, 0), measure="iit4"),
            "iit4",
            "IIT 4.0",
        ),
        (lambda: phi.all_states(OR_AND_XOR, measure="iit4_2026"), "iit4_2026", "(2026)"),
        (lambda: phi.from_recording(np.tile(states(2), (9, 1))), "iit3", "IIT 3.0"),
    ],
)
def test_every_form_of_a_result_names_its_measure(make, measure, title):
    result = make()
    data = json.loads(result.to_json(), parse_constant=pytest.fail)
    ax = result.plot(Figure().subplots())
    assert data["measure"] == measure
    assert "phi" in data
    assert set(result.to_frame()["measure"]) <= {measure}
    assert title in str(result).splitlines()[0]
    assert title in ax.get_title() + ax.get_xlabel()


def test_the_plot_shows_each_concept_with_the_users_labels():
    result = phi.iit3(OR_AND_XOR, (1, 0, 0), labels=["$\\x", "y$", "é"])
    ax = result.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    causes, effects = ([bar.get_width() for bar in bars] for bars in ax.containers)
    assert causes == (-result.to_frame()["cause_phi"]).tolist()
    assert effects == result.to_frame()["effect_phi"].tolist()
    assert ax.get_yticklabels()[-1].get_text() == "$\\x,y$,é"


def test_a_long_call_shows_progress_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_PATIENCE", -1)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    phi.iit3(SWAP, (1, 0), progress=False)
    assert capsys.readouterr() == ("", "")
    phi.iit3(SWAP, (1, 0))
    shown = capsys.readouterr()
    assert "IIT 3.0" in shown.err
    assert not shown.out


def test_an_interrupt_stops_the_other_threads_at_their_next_step():
    with pytest.raises(KeyboardInterrupt), progress.Monitor("work") as monitor:
        raise KeyboardInterrupt
    with pytest.raises(CancelledError):
        monitor.advance(0.1)


def test_importing_and_estimating_load_nothing_heavy():
    code = "import sys, animatry.phi as p; p.estimate([[0, 1], [1, 0]]).tpm; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "matplotlib", "numba"}.intersection(loaded)
