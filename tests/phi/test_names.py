"""Units go by their names, in whatever order a table has them."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest

from animatry import phi

GATES = {"C": "OR(B, A)", "B": "AND(C, A)", "A": "XOR(C, B)"}
NAMES, STATE, NEXT = list(GATES), (1, 0, 0), (0, 0, 1)
NAMED = phi.tpm_from_gates(GATES)
PLAIN = np.array(NAMED)
FRAME = pd.DataFrame(PLAIN, columns=NAMES)
PAIR = [{"units": ["A", "B"], "on": [2]}, {"units": ["C"]}]
RUN = pd.DataFrame([(1, 1, 0), STATE, NEXT], columns=NAMES)
CALLS = {
    "iit3": lambda tpm, **k: phi.iit3(tpm, STATE, nodes=["A", "B"], **k),
    "iit4": lambda tpm, **k: phi.iit4(tpm, STATE, ["A", "B"], **k),
    "all_states": phi.all_states,
    "actual": lambda tpm, **k: phi.actual(tpm, STATE, NEXT, targets=["A"], **k),
    "accounts": lambda tpm, **k: phi.accounts(tpm, [STATE], [NEXT], targets=["A"], **k),
    "chain": lambda tpm, **k: phi.causal_chain(tpm, RUN, sensors=["C"], motors=["A"], **k),
    "ei": lambda tpm, **k: phi.effective_information(tpm, PAIR, **k),
    "best_grain": lambda tpm, **k: phi.best_grain(tpm, by="ei", **k),
    "intrinsic": lambda tpm, **k: phi.intrinsic(tpm, STATE, PAIR, **k),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_gates_and_a_frame_s_columns_name_the_units(call):
    expected = call(PLAIN, labels=NAMES).to_json()
    assert call(NAMED).to_json() == call(FRAME).to_json() == expected


def test_names_survive_pickling_but_not_a_change_of_the_units():
    assert phi.inspect(pickle.loads(pickle.dumps(NAMED)), STATE).system.labels == tuple("CBA")
    assert phi.inspect(NAMED[:, ::-1], (0, 0, 0)).system.labels == tuple("ABC")
    assert type(NAMED.sum()) is np.float64


def test_states_and_runs_are_matched_by_name():
    turned = RUN[["A", "C", "B"]]
    assert phi.iit3(NAMED, turned.iloc[1]).phi == 1.916666
    assert phi.batch(NAMED, turned)[1] == phi.grain_batch(NAMED, turned)[1] == 1.916666
    account = phi.actual(NAMED, STATE, NEXT).to_json()
    assert phi.actual(NAMED, turned.iloc[1], turned.iloc[2]).to_json() == account
    assert phi.accounts(NAMED, turned[:-1], turned[1:])[1].to_json() == account
    chain = phi.causal_chain(NAMED, turned, sensors="C", motors="A")
    assert chain.to_json() == CALLS["chain"](NAMED).to_json()


def test_connections_and_weights_are_matched_by_name():
    ring = pd.DataFrame(np.roll(np.eye(3), 1, axis=1), index=list("xyz"), columns=list("xyz"))
    tpm = phi.tpm_from_weights(ring.loc[list("yxz")], pd.Series({"z": 0, "y": 0.5, "x": 0}))
    assert (tpm == phi.tpm_from_gates({"x": "z", "y": "x", "z": "y"})).all()
    assert phi.iit3(tpm, STATE, ring.loc[list("zyx"), list("yxz")]).phi == 1.0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: phi.iit3(NAMED, STATE, labels="ABC"), "has its units in the order"),
        (lambda: phi.iit3(PLAIN, RUN.iloc[1]), "the units may be in the order"),
        (lambda: phi.iit4(pd.DataFrame(np.eye(4))[[1, 0, 3, 2]], (0, 0)), "another order"),
        (lambda: phi.effective_information(pd.DataFrame(np.eye(3))[[2, 1, 0]]), "another order"),
        (lambda: phi.tpm_from_gates({"0": "1", "1": "0"}), "in a gate is a constant"),
        (
            lambda: phi.iit3(FRAME.set_axis(list(product((0, 1), repeat=3))), STATE),
            "order='big'.*as_tpm",
        ),
    ],
)
def test_an_order_that_is_in_doubt_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("units", ["AB", "A,B", "B, A", (1, 2)])
def test_every_call_takes_units_in_the_same_ways(units):
    assert phi.iit3(NAMED, STATE, nodes=units).nodes == (1, 2)
    account = phi.actual(NAMED, STATE, NEXT, sources=units, targets=units)
    assert account.transition.sides("effect") == ((1, 2), (1, 2))
    assert account.cause(units, units).alpha == account.cause([1, 2], [1, 2]).alpha
    found = phi.effective_information(NAMED, [{"units": units, "on": [2]}, {"units": "C"}])
    assert found.ei == phi.effective_information(NAMED, PAIR).ei


WITHOUT = np.array([[0, 1, 1], [1, 0, 1], [0, 1, 0]])  # A does not feed C.
WITH_CM = {
    "all_states": lambda cm: phi.all_states(NAMED, cm),
    "complex": lambda cm: phi.major_complex(NAMED, STATE, cm),
    "cut": lambda cm: phi.inspect(NAMED, STATE, cm).under_cut("C"),
    "partition": lambda cm: phi.inspect(NAMED, STATE, cm).minimum_partition("effect", "A"),
    "actual": lambda cm: phi.actual(NAMED, STATE, NEXT, cm),
    "nexus": lambda cm: phi.nexus(NAMED, STATE, NEXT, cm),
    "accounts": lambda cm: phi.accounts(NAMED, [STATE], [NEXT], cm),
    "chain": lambda cm: phi.causal_chain(NAMED, RUN, cm, sensors="B", motors="A"),
    "best_grain": lambda cm: phi.best_grain(NAMED, STATE, cm),
}


@pytest.mark.parametrize("call", WITH_CM.values(), ids=WITH_CM)
def test_every_result_lists_the_connections_that_cm_omits(call):
    found = call(WITHOUT)
    assert any("averaged out" in line and "A -> C" in line for line in str(found).splitlines())
    assert '"averaged_out": [[2, 0]]' in found.to_json()
    assert "averaged out" not in str(call(1 - np.eye(3)))


@pytest.mark.parametrize("form", ["{:.1f}", "{:e}"])
def test_states_of_a_file_may_be_named_as_floats(tmp_path, form):
    shift, names = np.roll(np.eye(6), 1, axis=1), [form.format(s) for s in (0, 10, 20, 1, 11, 21)]
    pd.DataFrame(shift, names, names).iloc[:, ::-1].to_csv(file := tmp_path / "tpm.csv")
    assert (phi.read_tpm(file, sizes=(3, 2)).tpm == phi.as_tpm(shift, sizes=(3, 2))).all()


@pytest.mark.parametrize("labelled", [False, True])
def test_a_column_that_is_missing_from_a_file_is_named(tmp_path, labelled):
    names = ["00", "10", "20", "01", "11", "21"]
    table = pd.DataFrame(np.full((6, 5), 1 / 6), names, names[:5]).assign(**{"": np.nan})
    table.to_csv(file := tmp_path / "tpm.csv", header=labelled, index=labelled)
    with pytest.raises(ValueError, match=f"column {6 + labelled} is empty"):
        phi.read_tpm(file, sizes=(3, 2))
