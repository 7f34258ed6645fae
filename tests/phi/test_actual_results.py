"""What the calls of actual causation give and refuse."""

import json
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

from animatry import phi
from animatry.budget import OverBudget
from tests.phi.cases import gates

OR_AND = gates(2, lambda a, b: (a | b, a & b))
COINS = np.full((4, 2), 0.5)
AGENT = gates(3, lambda eye, trace, leg: (0.5, eye, eye & trace))
RUN = [(1, 0, 0), (1, 1, 0), (0, 1, 1)]


def every_result(tpm):
    given, labels = (tpm, (1, 0), (1, 0)), ["$a_$", "b"]
    account = phi.actual(*given, labels=labels)
    return [
        account,
        account.irreducibility(),
        account.effect([0, 1], 0),
        phi.nexus(*given, labels=labels),
        phi.accounts(tpm, [(1, 0), (0, 0)], [(1, 0), (1, 1)], irreducibility=True),
        phi.causal_chain(tpm, [(1, 0)] * 3, sensors=[], motors=[1], labels=labels),
    ]


@pytest.mark.parametrize("tpm", [OR_AND, COINS], ids=["gates", "no links"])
def test_every_result_prints_converts_and_draws(tpm):
    for result in every_result(tpm):
        assert json.loads(result.to_json())["measure"] == result.measure
        assert result.to_frame().columns[0] == "measure"
        assert "nan" not in repr(result)
        result.plot(Figure().subplots()).figure.draw_without_rendering()


def test_the_pictures_show_the_strengths_and_the_shares():
    account = phi.actual(OR_AND, (1, 0), (1, 0))
    widths = [bar.get_width() for bar in account.plot(Figure().subplots()).patches]
    assert widths == account.to_frame().alpha.tolist()
    chain = phi.causal_chain(AGENT, RUN, sensors=0, motors=2)
    lines, sensed, _, within, *_ = chain.plot(Figure().subplots()).collections
    assert sensed.get_offsets().tolist() == [[-1, 0], [-2, 0]]
    assert within.get_offsets().tolist() == [[-1, 1]]
    assert len(lines.get_segments()) == 3


def test_units_that_only_toss_coins_cause_nothing():
    account, cut, _, nexus, _, chain = every_result(COINS)
    assert (account.causes, account.effects, cut.both, nexus.nexus) == ((), (), 0, None)
    assert np.isnan(chain.hidden_ratio).all()
    with pytest.raises(ValueError, match="no nexus"):
        nexus.account()


def test_an_impossible_transition_names_the_unit():
    with pytest.raises(phi.ImpossibleTransition, match="gives B a chance of 0 of being on"):
        phi.actual(OR_AND, (1, 0), (1, 1))
    assert phi.actual(OR_AND, (1, 0), (1, 1), targets="A").causes
    assert phi.nexus(OR_AND, (1, 0), (1, 1)).impossible == (1,)
    with pytest.raises(phi.ImpossibleTransition):
        phi.nexus(OR_AND, (1, 0), (0, 1))
    with pytest.raises(phi.ImpossibleTransition, match="one row later"):
        phi.causal_chain(AGENT, [(0, 0, 0), (1, 1, 1)], sensors=0, motors=2)


def test_a_batch_marks_the_impossible_and_takes_any_sizes():
    many = phi.accounts([OR_AND, OR_AND, AGENT], [(1, 0), (1, 0), RUN[1]], [(1, 0), (0, 0), RUN[2]])
    np.testing.assert_allclose(many.cause_alpha, [1, np.nan, 3])
    assert many[1] is None
    assert len(phi.accounts(OR_AND, [], [])) == 0
    with pytest.raises(ValueError, match="item 1 of the batch"):
        phi.accounts(OR_AND, [(1, 0), (1, 2)], [(1, 0), (1, 0)])
    with pytest.raises(ValueError, match="2 earlier states and 1 later"):
        phi.accounts(OR_AND, [(1, 0), (1, 0)], [(1, 0)])


def test_faint_chances_still_count():
    [link] = phi.actual([[1e-200], [3e-200]], [1], [1]).causes
    assert link.alpha == pytest.approx(np.log2(1.5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sources": []}, "at least one source"),
        ({"targets": ["C"]}, "no unit 'C'"),
        ({"background": "noise"}, "'fixed' or 'noised'"),
        ({"partitions": "TRI"}, "'all' or 'two blocks'"),
        ({"workers": 0}, "at least 1"),
        ({"hours": 0}, "more than 0"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        phi.actual(OR_AND, (1, 0), (1, 0), **options)


def test_wrong_parts_are_named():
    account = phi.actual(OR_AND, (1, 0), (1, 0), sources="A")
    with pytest.raises(ValueError, match="B is not a source"):
        account.cause("A", "B")
    with pytest.raises(ValueError, match="A is on the same side of two pairs"):
        account.under_cut([("A", "A"), ("A", "B")])
    with pytest.raises(ValueError, match="no motor can be a sensor"):
        phi.causal_chain(AGENT, RUN, sensors=[0], motors=[0])
    with pytest.raises(ValueError, match="two or more steps"):
        phi.causal_chain(AGENT, RUN[:1], sensors=[0], motors=[2])


def test_only_the_budget_limits_the_size():
    state = [0] * 15
    dense = np.random.default_rng(0).random((2**15, 15))
    for call in phi.actual, phi.nexus:
        with pytest.raises(OverBudget, match=r"hours=.*gigabytes="):
            call(dense, state, state)
    assert phi.actual(dense, state, state, sources=range(10), targets=[0]).causes
    with pytest.raises(OverBudget):
        phi.causal_chain(dense, [state] * 2, sensors=[], motors=range(15))
    account = phi.actual(OR_AND, (1, 0), (1, 0))
    with pytest.raises(OverBudget):
        account.irreducibility(hours=1e-12)


def test_importing_the_calls_loads_no_kernel():
    code = "import sys; from animatry.phi import actual; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
