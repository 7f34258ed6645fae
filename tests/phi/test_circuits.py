"""TPMs from weights and from logic gates."""

import numpy as np
import pytest

from animatry import phi
from tests.phi.cases import OR_AND_XOR, gates, states, yeast


def test_the_circuit_of_the_2014_paper():
    tpm = phi.tpm_from_gates({"A": "OR(B, C)", "B": "AND(A,C)", "C": " XOR(A, B)"})
    assert tpm.tolist() == OR_AND_XOR.tolist()


@pytest.mark.parametrize(
    ("gate", "rule"),
    [
        ("NAND(A, B, C)", lambda a, b, c: not (a and b and c)),
        ("NOR(A, C)", lambda a, b, c: not (a or c)),
        ("XNOR(A, B, C)", lambda a, b, c: not a ^ b ^ c),
        ("MAJORITY(A, B, C)", lambda a, b, c: a + b + c >= 2),
        ("MAJORITY(A, B)", lambda a, b, c: a and b),
        ("AND(COPY(B), NOT(C), 1)", lambda a, b, c: b and not c),
    ],
)
def test_each_gate(gate, rule):
    tpm = phi.tpm_from_gates({"A": gate, "B": "C", "C": "0"})
    assert tpm.tolist() == gates(3, lambda *units: (rule(*units), units[2], 0)).tolist()


def test_noise_reverses_a_unit():
    tpm = phi.tpm_from_gates({"A": "B", "B": "1"}, noise=(0.25, 0))
    assert tpm.tolist() == [[0.25, 1], [0.25, 1], [0.75, 1], [0.75, 1]]


@pytest.mark.parametrize("off", [0, -1])
def test_noisy_units_follow_the_logistic_function(off):
    rng = np.random.default_rng(0)
    weights, thresholds = rng.normal(size=(3, 3)), rng.normal(size=3)
    sums = np.where(states(3), 1, off) @ weights
    tpm = phi.tpm_from_weights(weights, thresholds, gain=4, off=off)
    assert tpm == pytest.approx(1 / (1 + np.exp(-4 * (sums - thresholds))))


@pytest.mark.parametrize(
    ("rule", "expected"), [("off", [0, 0]), ("on", [1, 1]), ("keep", [0, 1]), ("random", [0.5] * 2)]
)
def test_a_sum_that_meets_its_threshold_but_for_rounding(rule, expected):
    weights = [[0, 0, 0.1], [0, 0, 0.2], [0, 0, 0]]
    third = phi.tpm_from_weights(weights, 0.3, at_threshold=rule)[:, 2]
    assert third[[3, 7]].tolist() == expected
    assert third.sum() == sum(expected)


def test_the_yeast_returns_to_rest_after_its_start_signal():
    tpm, rest = yeast()
    course = [(1, *rest[1:])]
    while course[-1] != rest:
        course.append(tuple(tpm[states(9).index(course[-1])]))
    assert len(course) == 9
    assert tuple(tpm[states(9).index(rest)]) == rest


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: phi.tpm_from_gates({}), "each unit's name and gate"),
        (lambda: phi.tpm_from_gates({"A": "OR(A, Z)"}), "gate of A, Z is none of the units"),
        (lambda: phi.tpm_from_gates({"A": "print(A)"}), "none of the gates"),
        (lambda: phi.tpm_from_gates({"A": "NOT(A, A)"}), "cannot have 2 inputs"),
        (lambda: phi.tpm_from_gates({"A": "A or A"}), "not of the form"),
        (lambda: phi.tpm_from_gates({"A": "A"}, noise=2), "probability"),
        (lambda: phi.tpm_from_weights([[1, 2]]), r"shape \(n, n\)"),
        (lambda: phi.tpm_from_weights([[np.nan]]), "finite"),
        (lambda: phi.tpm_from_weights([[1]], (0, 0)), "one threshold"),
        (lambda: phi.tpm_from_weights([[1]], gain=-1), "gain"),
        (lambda: phi.tpm_from_weights([[1]], gain=1, at_threshold="keep"), "half of the time"),
        (lambda: phi.tpm_from_weights(np.eye(60)), "60 units would take .* of memory"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
